//! Derives an exercise's questions and expected answers from the steps of its run.

use super::generate::{Exercise, format_row_name, join_numbers};
use crate::cluster::{DecisionRule, Event, Outcome, compute_bottom_up_weights};
use crate::explain::Step;
use crate::numeric::find_first_max;
use crate::text::format_number;

pub(super) struct Question {
    /// Must not contain a colon, because a colon separates it from the answer.
    pub text: String,
    pub kind: AnswerKind,
    pub answer: Vec<f64>,
    pub calculation: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum AnswerKind {
    /// Neuron or cluster numbers, of one digit each.
    Neurons,
    Bits,
    Reals,
}

impl AnswerKind {
    pub fn format_answer(self, values: &[f64]) -> String {
        join_numbers(values, if self == Self::Bits { "" } else { " " })
    }
}

/// Accumulates the questions, and the calculation lines since the last question.
#[derive(Default)]
struct QuestionBuilder {
    questions: Vec<Question>,
    calculation: Vec<String>,
    /// The neurons (1-based) tried so far for the current row.
    tried_neurons: Vec<f64>,
}

impl QuestionBuilder {
    /// Adds a question, and attaches the calculation lines recorded since the previous one.
    fn add_question(&mut self, text: String, kind: AnswerKind, answer: Vec<f64>) {
        let calculation = std::mem::take(&mut self.calculation);
        self.questions.push(Question {
            text,
            kind,
            answer,
            calculation,
        });
    }

    /// Appends the text and working of `step` to the calculation of the next question.
    fn record_calculation(&mut self, step: &Step) {
        self.calculation
            .push(format!("{:<8} {}", step.phase, step.text));
        self.calculation
            .extend(step.working.iter().map(|line| format!("{:11}{line}", "")));
    }

    /// Records the calculation of `step`, and adds the questions that it gives rise to.
    fn process_step(&mut self, step: &Step) {
        let iteration = step.epoch;
        if let Event::Conclude { row, outcome, .. } = &step.event {
            if let Outcome::Created { neuron } = outcome {
                self.tried_neurons.push(*neuron as f64 + 1.0);
            }
            let tried_neurons = std::mem::take(&mut self.tried_neurons);
            self.add_question(
                format!(
                    "the neurons that {} tries, in order, ending with the one that takes it",
                    format_row_name(*row)
                ),
                AnswerKind::Neurons,
                tried_neurons,
            );
        }
        self.record_calculation(step);
        match &step.event {
            Event::Assign { examples, .. } => {
                let find_nearest_cluster = |(_, distances): &(usize, Vec<f64>)| {
                    let negated_distances = distances.iter().map(|distance| -distance);
                    find_first_max(negated_distances.enumerate())
                        .map_or(0.0, |(cluster, _)| cluster as f64 + 1.0)
                };
                self.add_question(
                    format!("each row's cluster in round {iteration}"),
                    AnswerKind::Neurons,
                    examples.iter().map(find_nearest_cluster).collect(),
                );
            }
            Event::Update { moved, centres, .. } if !moved.is_empty() => self.add_question(
                format!("both prototypes after round {iteration}"),
                AnswerKind::Reals,
                centres.values().to_vec(),
            ),
            Event::Compete { row, outputs, .. } => self.add_question(
                format!("both outputs for {}", format_row_name(*row)),
                AnswerKind::Reals,
                outputs.clone(),
            ),
            Event::Learn { row, after, .. } => self.add_question(
                format!("the winner's weights after {}", format_row_name(*row)),
                AnswerKind::Reals,
                after.clone(),
            ),
            Event::Choose(search) => self.tried_neurons.push(search.winner as f64 + 1.0),
            Event::Conclude {
                row,
                input,
                outcome,
                fuzzy,
                ..
            } => {
                let new_weights = if let Outcome::Learned { after, .. } = outcome {
                    after
                } else {
                    input
                };
                let (noun, kind) = if *fuzzy {
                    ("weights", AnswerKind::Reals)
                } else {
                    ("template", AnswerKind::Bits)
                };
                self.add_question(
                    format!(
                        "the {noun} of the neuron that has learned {}",
                        format_row_name(*row)
                    ),
                    kind,
                    new_weights.clone(),
                );
            }
            _ => {}
        }
    }
}

impl Exercise {
    /// Returns the questions about the training steps in order, followed by any about the trained
    /// network.
    pub(super) fn build_questions(&self) -> Vec<Question> {
        let mut builder = QuestionBuilder::default();
        for step in &self.solution.steps {
            builder.process_step(step);
        }
        let network = &self.solution.network;
        if let DecisionRule::Art1 { beta, .. } = network.rule {
            let max_weight = |template| {
                compute_bottom_up_weights(template, beta)
                    .into_iter()
                    .fold(0.0, f64::max)
            };
            let weights = Vec::from_iter(network.weights.rows().map(max_weight));
            builder
                .calculation
                .push("it is 1 / (β + |t|), wherever the template has a 1".into());
            builder.add_question(
                "each neuron's largest weight in the end".into(),
                AnswerKind::Reals,
                weights,
            );
        }
        // For k-means, the last assignment step has already asked for the final labels.
        if network.rule != DecisionRule::Nearest {
            for (row, response) in self.solution.responses.iter().enumerate() {
                let test = response
                    .vigilance_test
                    .map(|test| format!("; similarity {} ≥ ρ", format_number(test.similarity)));
                let (outputs, winner) =
                    (join_numbers(&response.outputs, ", "), response.winner + 1);
                builder.calculation.push(format!(
                    "{}: y = {outputs} → {winner}{}",
                    format_row_name(row),
                    test.unwrap_or_default()
                ));
            }
            let labels = self.labels().iter().map(|&label| label as f64).collect();
            builder.add_question(
                "each row's winner in the finished network".into(),
                AnswerKind::Neurons,
                labels,
            );
        }
        builder.questions
    }
}
