//! Formats an exercise and its worked solution as Markdown.

use super::constraints::Topic;
use super::generate::{Exercise, RHO, format_row_name, join_numbers};
use super::questions::Question;
use crate::app::report::markdown;

impl Exercise {
    /// Formats the problem statement, followed by a blank answer sheet.
    pub fn format_task(&self) -> String {
        let answer_sheet = self.format_answer_lines(|_| String::new());
        format!(
            "{}\n## Your answers\n\nWrite each after its colon, with blanks between the numbers, and \
             with three decimals or as a fraction.\n\n{answer_sheet}",
            self.format_problem_statement("Exercise")
        )
    }

    /// Formats the problem statement, the calculation for each question and a completed answer
    /// sheet.
    pub fn format_solution(&self) -> String {
        let mut solution = self.format_problem_statement("Solution") + "\n## The working\n";
        for Question {
            text,
            kind,
            answer,
            calculation,
        } in self.build_questions()
        {
            solution += &format!("\nFor {text}, **{}**\n", kind.format_answer(&answer));
            if !calculation.is_empty() {
                solution += &format!(
                    "\n{}\n",
                    markdown::format_code_block(&calculation).trim_end()
                );
            }
        }
        let answer_sheet = self.format_answer_lines(|question| {
            format!(" {}", question.kind.format_answer(&question.answer))
        });
        format!("{solution}\n## The answers\n\n{answer_sheet}")
    }

    /// Formats one numbered line per question, with the result of `answer` after its colon.
    fn format_answer_lines(&self, answer: impl Fn(&Question) -> String) -> String {
        let format_line = |(number, question): (usize, Question)| {
            format!("{number}. {}:{}\n", question.text, answer(&question))
        };
        (1..).zip(self.build_questions()).map(format_line).collect()
    }

    /// Formats the title, the table of rows and the algorithm's rules. `heading` is the first word
    /// of the title.
    fn format_problem_statement(&self, heading: &str) -> String {
        let columns = &self.task.columns;
        let mut text = format!(
            "# {heading} on {} for {}\n\n| row | {} |\n|---|{}\n",
            self.topic,
            markdown::escape_text(&self.student),
            columns.join(" | "),
            "--:|".repeat(columns.len())
        );
        for (row, values) in self.task.rows.iter().enumerate() {
            text += &format!(
                "| {} | {} |\n",
                format_row_name(row),
                join_numbers(values, " | ")
            );
        }
        text + "\n"
            + &String::from_iter(
                self.list_instructions()
                    .iter()
                    .map(|rule| format!("- {rule}\n")),
            )
    }

    /// Returns the initial conditions and the algorithm's rules, one list item each.
    fn list_instructions(&self) -> Vec<String> {
        let points = self
            .task
            .initial_prototypes
            .iter()
            .map(|point| format!("({})", join_numbers(point, ", ")));
        let start = Vec::from_iter(points).join(" and ");
        let presentation_rule = "Present each row once, from A on.".to_string();
        let search_rule = "The neuron with the largest output is tried first. If it fails the test it is reset, and the next \
                      largest is tried. If none is left, a new neuron with the next number takes the row, and ends its list.";
        match self.topic {
            Topic::Kmeans => vec![
                format!("Prototypes 1 and 2 begin at {start}."),
                "In each round, assign every row to the prototype with the smallest d² = Σ (x − c)². Then move each prototype to the mean of its rows.".into(),
                "Stop when a round changes nothing.".into(),
            ],
            Topic::Kohonen => vec![
                format!("Neurons 1 and 2 begin with the weights {start}."),
                format!("{presentation_rule} First divide it by its length."),
                "Each neuron's output is y = w·x, and the largest wins.".into(),
                "The winner alone learns, by w ← w + η·(x − w) with η = 0.5. Then divide its weights by their length.".into(),
            ],
            Topic::Art1 => vec![
                format!("ρ = {RHO} and β = 1. At first there is only neuron 1, whose template t is all ones."),
                presentation_rule,
                "A neuron's weights are w = t / (β + |t|), where |t| counts the ones. Its output is y = w·x.".into(),
                search_rule.into(),
                "The test is |x∧t| / |x| ≥ ρ. A neuron that passes learns by t ← x∧t, and a new one has t = x.".into(),
            ],
            Topic::FuzzyArt => vec![
                format!("ρ = {RHO}, α = 0 and β = 1. At first there is no neuron."),
                format!("{presentation_rule} Its input is X = (x, y, 1 − x, 1 − y)."),
                "A neuron's output is |X∧w| / |w|, where ∧ takes the smaller of each pair, and |w| is the sum.".into(),
                search_rule.into(),
                "The test is |X∧w| / |X| ≥ ρ. A neuron that passes learns by w ← X∧w, and a new one has w = X.".into(),
            ],
        }
    }
}
