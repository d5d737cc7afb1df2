//! Acceptance constraints for a generated task: round numbers, no near ties, an instructive event,
//! and the same number of steps for every student.

use crate::cluster::{Activation, Event, FittedModel, Outcome};
use crate::explain::Step;

/// Minimum difference between two outputs, or between a similarity and ρ, so that intermediate
/// rounding cannot change a decision.
const MIN_MARGIN: f64 = 0.04;
/// Initialisation, plus three iterations of which the last changes nothing.
const KMEANS_STEP_COUNT: usize = 7;
/// The number of neurons that an ART task must end with. `ART_RESET_COUNT` is the required number
/// of resets.
const ART_NEURON_COUNT: usize = 3;
const ART_RESET_COUNT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Topic {
    Kmeans,
    Kohonen,
    Art1,
    FuzzyArt,
}

/// The complete run of a task.
pub(super) struct Solution {
    pub steps: Vec<Step>,
    pub network: FittedModel,
    /// The final network's response to each row.
    pub responses: Vec<Activation>,
    /// 1-based cluster numbers, or 0 for a row that is labelled unknown.
    pub labels: Vec<usize>,
}

/// Whether every pair of `values` differs by at least `MIN_MARGIN`.
fn has_no_near_ties(values: &[f64]) -> bool {
    let is_separated = |(index, value): (usize, &f64)| {
        values[..index]
            .iter()
            .all(|other| (value - other).abs() >= MIN_MARGIN)
    };
    values.iter().enumerate().all(is_separated)
}

fn has_one_decimal(value: &f64) -> bool {
    const TOLERANCE: f64 = 1e-9;
    (value * 10.0 - (value * 10.0).round()).abs() < TOLERANCE
}

/// Whether a step is unambiguous and non-trivial on paper: no near ties, no singleton clusters,
/// round centroids, and updates that change the weights.
fn is_solvable_by_hand(event: &Event) -> bool {
    match event {
        Event::Start { .. } | Event::Conclude { .. } => true,
        Event::Assign {
            examples, sizes, ..
        } => {
            sizes.iter().all(|&size| size > 1)
                && examples
                    .iter()
                    .all(|(_, distances)| has_no_near_ties(distances))
        }
        Event::Update { centres, .. } => centres.values().iter().all(has_one_decimal),
        Event::Compete { outputs, .. } => has_no_near_ties(outputs),
        Event::Learn { before, after, .. } => before != after,
        Event::Choose(search) => has_no_near_ties(&search.outputs),
        Event::Test(search) => {
            has_no_near_ties(&[search.to_vigilance_test().similarity, search.rho])
        }
        _ => false,
    }
}

impl Solution {
    /// Whether the run is instructive for `topic`, is solvable by hand, has a clear winner for
    /// every row and leaves no neuron without rows.
    pub fn is_acceptable(&self, topic: Topic) -> bool {
        let has_clear_winner = |response: &Activation| {
            let mut outputs = response.outputs.clone();
            let best = outputs.swap_remove(response.winner);
            outputs
                .iter()
                .all(|&other| has_no_near_ties(&[best, other]))
                && response.vigilance_test.is_none_or(|test| {
                    test.passes && has_no_near_ties(&[test.similarity, test.rho])
                })
        };
        let is_instructive = match topic {
            // This implies that the second iteration changed something; otherwise it would have
            // been the last.
            Topic::Kmeans => self.steps.len() == KMEANS_STEP_COUNT,
            Topic::Kohonen => self.has_winner_change(),
            Topic::Art1 | Topic::FuzzyArt => self.has_expected_art_search(),
        };
        is_instructive
            && self.events().all(is_solvable_by_hand)
            && self.responses.iter().all(has_clear_winner)
            && (1..=self.network.len()).all(|neuron| self.labels.contains(&neuron))
    }

    fn events(&self) -> impl Iterator<Item = &Event> {
        self.steps.iter().map(|step| &step.event)
    }

    /// Whether the first row's initial winner differs from its final label, and both neurons win at
    /// least once.
    fn has_winner_change(&self) -> bool {
        let winners = Vec::from_iter(self.events().filter_map(|event| match event {
            Event::Compete { winner, .. } => Some(winner + 1),
            _ => None,
        }));
        winners[0] != self.labels[0] && winners.iter().any(|&winner| winner != winners[0])
    }

    /// Whether the run has the required numbers of neurons and resets, and a row after the first
    /// changes the weights of the neuron that accepts it.
    fn has_expected_art_search(&self) -> bool {
        let resets = self
            .events()
            .filter(|event| matches!(event, Event::Test(search) if !search.passes));
        let updates_weights = |event: &Event| match event {
            Event::Conclude {
                row,
                outcome: Outcome::Learned { before, after, .. },
                ..
            } => *row > 0 && before != after,
            _ => false,
        };
        self.network.len() == ART_NEURON_COUNT
            && resets.count() == ART_RESET_COUNT
            && self.events().any(updates_weights)
    }
}
