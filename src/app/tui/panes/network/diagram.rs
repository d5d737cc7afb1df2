//! The data of the network diagram: weights and activations at the current step, or for the probe.

use crate::app::tui::engine::{AnimationMode, DatasetInfo, RunSnapshot};
use crate::app::tui::view_model::ViewModel;
use crate::cluster::{
    Activation, DecisionRule, Event, FittedModel, MIN_HIGHLIGHT_STRENGTH, Outcome, Search,
    VigilanceTest, compute_bottom_up_weights,
};
use crate::text::format_significant;

/// Significant digits, few enough to fit on a link.
const LABEL_DIGITS: usize = 3;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum SignalDirection {
    #[default]
    Forward,
    /// ART's top-down pass: the winner sends its template to the inputs.
    Backward,
}

pub(super) struct Diagram<'a> {
    pub network: &'a FittedModel,
    dataset_info: &'a DatasetInfo,
    pub input: Option<&'a [f64]>,
    pub winner: Option<usize>,
    pub direction: SignalDirection,
    pub test: Option<VigilanceTest>,
    pub is_probe: bool,
    pub reset: &'a [usize],
    outputs: &'a [f64],
    strengths: &'a [f64],
    /// The previous weights of each neuron that the step changed.
    previous_weights: Vec<(usize, &'a [f64])>,
    /// The label next to the winner, such as "wins" or "learns".
    winner_status: &'static str,
}

/// Formats `value` with `LABEL_DIGITS` significant digits, showing a magnitude below 1e-4 as 0.
pub(super) fn format_compact(value: f64) -> String {
    // Smaller magnitudes are shown as 0, as they are of no use in a hand calculation.
    const MIN_MAGNITUDE: f64 = 1e-4;
    format_significant(
        if value.abs() < MIN_MAGNITUDE {
            0.0
        } else {
            value
        },
        LABEL_DIGITS,
    )
}

impl<'a> Diagram<'a> {
    /// `None` for a Gaussian mixture, which has no connection weights.
    pub fn new(view_model: &ViewModel<'a>, run_snapshot: &'a RunSnapshot) -> Option<Self> {
        let network = run_snapshot.network.base_model();
        let idle = Self {
            network,
            dataset_info: view_model
                .dataset_info()
                .filter(|_| !matches!(network.rule, DecisionRule::Mixture(_)))?,
            input: None,
            winner: None,
            direction: SignalDirection::Forward,
            test: None,
            is_probe: run_snapshot.probe_response.is_some(),
            reset: &[],
            outputs: &[],
            strengths: &[],
            previous_weights: Vec::new(),
            winner_status: "wins",
        };
        let is_joined = matches!(run_snapshot.network.rule, DecisionRule::Merged(_));
        Some(match (&run_snapshot.probe_response, &run_snapshot.event) {
            (Some(response), _) if view_model.is_question_slide() || is_joined => Self {
                input: Some(&response.input),
                ..idle
            },
            (Some(response), _) => idle.with_response(response),
            (None, Some(event)) if run_snapshot.animation_mode != AnimationMode::FastForward => {
                idle.with_event(event)
            }
            (None, _) => idle,
        })
    }

    /// Shows the input, outputs, winner and any vigilance test of the network's response to the
    /// probe.
    fn with_response(self, response: &'a Activation) -> Self {
        Self {
            input: Some(&response.input),
            winner: Some(response.winner),
            outputs: &response.outputs,
            test: response.vigilance_test,
            direction: if response.vigilance_test.is_some() {
                SignalDirection::Backward
            } else {
                SignalDirection::Forward
            },
            ..self
        }
    }

    /// Shows the input, outputs, winner and reset neurons of one round of ART's search.
    fn with_search(self, search: &'a Search) -> Self {
        Self {
            input: Some(&search.input),
            winner: Some(search.winner),
            outputs: &search.outputs,
            reset: &search.reset,
            ..self
        }
    }

    /// Shows the activity of a training step. Leaves the diagram unchanged if `event` is not a
    /// competition, search or learning step.
    fn with_event(self, event: &'a Event) -> Self {
        match event {
            Event::Compete {
                input,
                outputs,
                winner,
                ..
            } => Self {
                input: Some(input),
                winner: Some(*winner),
                outputs,
                ..self
            },
            Event::Learn {
                input,
                winner,
                strengths,
                before,
                followers,
                ..
            } => {
                let others = followers
                    .iter()
                    .map(|follower| (follower.neuron, &follower.before[..]));
                Self {
                    input: Some(input),
                    winner: Some(*winner),
                    strengths,
                    previous_weights: others.chain([(*winner, &before[..])]).collect(),
                    winner_status: "learns",
                    ..self
                }
            }
            Event::Choose(search) => self.with_search(search),
            Event::Test(search) => Self {
                direction: SignalDirection::Backward,
                test: Some(search.to_vigilance_test()),
                ..self.with_search(search)
            },
            Event::Conclude { input, outcome, .. } => {
                let (winner, previous_weights, status) = match outcome {
                    Outcome::Learned { neuron, before, .. } => {
                        (Some(*neuron), vec![(*neuron, &before[..])], "learns")
                    }
                    Outcome::Created { neuron } => (Some(*neuron), Vec::new(), "is new"),
                    Outcome::Full | Outcome::Blank => (None, Vec::new(), ""),
                };
                Self {
                    input: Some(input),
                    winner,
                    previous_weights,
                    winner_status: status,
                    ..self
                }
            }
            _ => self,
        }
    }

    pub fn input_count(&self) -> usize {
        self.network
            .rule
            .weights_per_neuron(self.dataset_info.features.len())
    }

    /// Returns the name of an input neuron: its feature's name, `1 − name` for a complement, or
    /// `bit N` for a thermometer code.
    pub fn format_input_name(&self, input: usize) -> String {
        let features = &self.dataset_info.features;
        match &self.network.rule {
            DecisionRule::Art1 { code, .. } if !code.is_all_binary() => {
                format!("bit {}", input + 1)
            }
            _ if input >= features.len() => {
                format!("1 − {}", features[input - features.len()].name)
            }
            _ => features[input].name.clone(),
        }
    }

    /// ρ, if it is an ART network.
    pub fn vigilance(&self) -> Option<f64> {
        match self.network.rule {
            DecisionRule::Art1 { rho, .. } | DecisionRule::FuzzyArt { rho, .. } => Some(rho),
            _ => None,
        }
    }

    /// The heading above the links, which says what they carry.
    pub fn heading(&self) -> &'static str {
        match (&self.network.rule, self.direction) {
            (DecisionRule::Art1 { .. }, SignalDirection::Backward) => {
                "◀── the template t comes back"
            }
            (DecisionRule::Art1 { .. }, SignalDirection::Forward) => {
                "weights w = t / (β + |t|) ──▶"
            }
            (_, SignalDirection::Backward) => "◀── the weights w come back",
            (_, SignalDirection::Forward) => "weights w ──▶",
        }
    }

    /// Whether the neuron is the winner or a neighbour that is notably updated.
    pub fn is_active(&self, neuron: usize) -> bool {
        self.winner == Some(neuron)
            || self
                .strengths
                .get(neuron)
                .is_some_and(|&strength| strength >= MIN_HIGHLIGHT_STRENGTH)
    }

    /// Whether to draw a link. ART1's zero-weight links are omitted, except for the winner's.
    pub fn has_link(&self, input: usize, neuron: usize) -> bool {
        self.winner == Some(neuron)
            || self
                .network
                .template(neuron)
                .is_none_or(|bits| bits[input] != 0.0)
    }

    /// The label of each of a neuron's links: its weight, or `old → new` if the step changed it.
    pub fn format_weight_labels(&self, neuron: usize) -> Vec<String> {
        let format_weights = |stored: &[f64]| -> Vec<String> {
            match (&self.network.rule, self.direction) {
                (DecisionRule::Art1 { beta, .. }, SignalDirection::Forward) => {
                    compute_bottom_up_weights(stored, *beta)
                        .into_iter()
                        .map(format_compact)
                        .collect()
                }
                _ => stored.iter().copied().map(format_compact).collect(),
            }
        };
        let current = format_weights(self.network.weights.row(neuron));
        let Some((_, before)) = self
            .previous_weights
            .iter()
            .find(|(changed, _)| *changed == neuron)
        else {
            return current;
        };
        let format_change = |(old, new): (String, String)| {
            if old == new {
                new
            } else {
                format!("{old} → {new}")
            }
        };
        format_weights(before)
            .into_iter()
            .zip(current)
            .map(format_change)
            .collect()
    }

    /// The neuron's output or neighbourhood strength at this step, and its status.
    pub fn format_neuron_labels(&self, neuron: usize) -> [String; 2] {
        let symbol = if self.network.rule.is_distance_based() {
            "d²"
        } else {
            "y"
        };
        let value = match (self.outputs.get(neuron), self.strengths.get(neuron)) {
            (Some(&output), _) => format!("{symbol} = {}", format_compact(output)),
            (_, Some(&strength)) => format!("h = {}", format_compact(strength)),
            _ => String::new(),
        };
        let status = match self.test {
            _ if self.reset.contains(&neuron) => "was reset",
            _ if self.winner != Some(neuron) && self.is_active(neuron) => "follows",
            _ if self.winner != Some(neuron) => "",
            Some(VigilanceTest { passes: true, .. }) => "resonates",
            _ => self.winner_status,
        };
        [value, status.into()]
    }

    /// ART1's template, if it is short enough to read.
    pub fn format_template(&self, neuron: usize) -> Option<String> {
        const MAX_TEMPLATE_BITS: usize = 8;
        let bits = self
            .network
            .template(neuron)
            .filter(|bits| bits.len() <= MAX_TEMPLATE_BITS)?;
        Some(format!(
            "t = {}",
            String::from_iter(bits.iter().copied().map(format_compact))
        ))
    }
}
