//! Events: plain data that describes what each training step did.

use serde::Serialize;

use super::activation::VigilanceTest;
use super::seeding::Seeding;
use crate::numeric::Matrix;

/// A neuron is highlighted if its neighbourhood value h is at least this.
pub(crate) const MIN_HIGHLIGHT_STRENGTH: f64 = 0.01;

/// Receives events. With `None`, a learner skips building them.
pub(super) type EventSink<'a> = Option<&'a mut Vec<Event>>;

/// The type of a training step. `Display` writes the name that the log uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Phase {
    /// The initial prototypes are chosen.
    Start,
    /// The rows are partitioned into clusters round-robin.
    Split,
    /// Each row is assigned to its nearest prototype.
    Assign,
    /// An empty cluster is reseeded with one row.
    Reseed,
    /// Each prototype moves to the mean of its cluster.
    Update,
    /// Breathing k-means adds prototypes to a trial solution.
    Add,
    /// Lloyd's algorithm runs on the trial solution.
    Settle,
    /// The prototypes with the lowest utility are removed.
    Remove,
    /// The trial solution is accepted or rejected.
    Compare,
    /// Single rows change cluster by Hartigan's method.
    Transfer,
    /// The search switches from a sample to all rows.
    Widen,
    /// The neurons of a layer compete for a row.
    Compete,
    /// ART selects the neuron with the largest choice value that has not been reset.
    Choose,
    /// ART applies the vigilance test to that neuron.
    Test,
    /// Neurons update their weights for a row.
    Learn,
    /// ART creates a category for a row.
    Create,
    /// The E step of EM computes each Gaussian component's responsibility for each row.
    Expect,
    /// The M step of EM re-estimates each Gaussian component.
    Maximise,
    /// Neurons are connected through the mutual nearest-neighbour graph of the rows.
    Link,
    /// Clusters below the minimum size are merged into others.
    Gather,
    /// Two clusters are merged.
    Join,
    /// Two clusters are left unmerged.
    Cut,
}

/// What a step did.
///
/// Row indices count only the training rows, values are scaled, and all indices start at 0. An
/// `sse` is the sum of squared distances from rows to their prototypes after the step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The initial prototypes were chosen.
    Start {
        /// The initialisation method, or `None` if the user supplied the prototypes.
        seeding: Option<Seeding>,
        /// The rows that were copied as prototypes, if any.
        rows: Vec<usize>,
        /// The prototypes.
        centres: Matrix,
    },
    /// The rows were partitioned into clusters round-robin.
    Split {
        /// The number of rows in each cluster.
        sizes: Vec<usize>,
        /// Whether they were shuffled first.
        shuffled: bool,
    },
    /// Each row was assigned to its nearest prototype.
    Assign {
        /// The number of rows that changed cluster.
        moved: usize,
        /// The number of rows in each cluster.
        sizes: Vec<usize>,
        /// The sum of squared errors.
        sse: f64,
        /// The rows that changed cluster. Empty for a table of more than 100 rows.
        switched: Vec<usize>,
        /// Some rows, each with its squared distance to every prototype.
        examples: Vec<(usize, Vec<f64>)>,
    },
    /// An empty cluster was reseeded with the row farthest from its prototype.
    Reseed {
        /// That row.
        row: usize,
        /// The row's previous cluster.
        from: usize,
        /// The cluster that was empty.
        to: usize,
        /// Its squared distance to its old prototype.
        distance: f64,
    },
    /// Each prototype moved to the mean of its cluster.
    Update {
        /// The prototypes that moved.
        moved: Vec<usize>,
        /// The number of rows in each cluster.
        sizes: Vec<usize>,
        /// All prototypes after the update.
        centres: Matrix,
        /// The sum of squared errors.
        sse: f64,
    },
    /// Breathing k-means added prototypes to a trial solution.
    Add {
        /// The rows that were copied as prototypes.
        rows: Vec<usize>,
        /// The cluster of each of those rows.
        beside: Vec<usize>,
        /// The index of the first new prototype.
        first: usize,
    },
    /// Lloyd's algorithm ran on the trial solution until few rows changed cluster.
    Settle {
        /// The number of iterations.
        epochs: usize,
        /// The number of prototypes in the trial solution.
        groups: usize,
        /// The sum of squared errors.
        sse: f64,
    },
    /// The prototypes with the lowest utility were removed.
    Remove {
        /// Each removed prototype's index and utility: the increase in SSE without it.
        removed: Vec<(usize, f64)>,
    },
    /// The trial solution was compared with the best so far.
    Compare {
        /// The SSE of the trial solution.
        sse: f64,
        /// The lowest SSE before this trial.
        best: f64,
        /// Whether the trial solution was accepted.
        kept: bool,
    },
    /// Single rows changed cluster by Hartigan's method.
    Transfer {
        /// The number of transfers.
        moved: usize,
        /// The sum of squared errors.
        sse: f64,
    },
    /// The search switched from a sample to all rows.
    Widen {
        /// The sample size.
        sample: usize,
        /// The sum of squared errors on all rows.
        sse: f64,
    },
    /// The neurons of a layer competed for a row.
    Compete {
        /// That row.
        row: usize,
        /// The input vector: the scaled row, normalised if the rule requires it.
        input: Vec<f64>,
        /// The winner's weights.
        weights: Vec<f64>,
        /// Every neuron's output.
        outputs: Vec<f64>,
        /// The neuron that won.
        winner: usize,
        /// Whether outputs are w·x and the largest wins, or squared distances and the lowest does.
        by_output: bool,
        /// Each neuron's neighbourhood value h for the coming update.
        strengths: Vec<f64>,
    },
    /// The winner and its neighbours updated their weights.
    Learn {
        /// That row.
        row: usize,
        /// The input vector: the scaled row, normalised if the rule requires it.
        input: Vec<f64>,
        /// The neuron that won.
        winner: usize,
        /// The learning rate at this step.
        rate: f64,
        /// The neighbourhood radius at this step.
        radius: f64,
        /// Each neuron's neighbourhood value h. Empty if a zero input caused no update.
        strengths: Vec<f64>,
        /// The winner's weights before the update.
        before: Vec<f64>,
        /// The winner's weights after the update.
        after: Vec<f64>,
        /// Up to eight neighbours of the winner, those with the largest h.
        followers: Vec<Follower>,
        /// Whether weights are kept at length 1.
        normalised: bool,
    },
    /// ART selected the neuron with the largest choice value that has not been reset.
    Choose(Search),
    /// ART applied the vigilance test to that neuron.
    Test(Search),
    /// ART's search for a row ended.
    Conclude {
        /// That row.
        row: usize,
        /// The encoded input vector.
        input: Vec<f64>,
        /// How it ended.
        outcome: Outcome,
        /// Whether the network is Fuzzy ART, and not ART1.
        fuzzy: bool,
        /// The choice parameter: β of ART1, or α of Fuzzy ART.
        choice: f64,
    },
    /// The initial prototypes of `mixture` or `linked` were set to the means of their nearest rows.
    Cover {
        /// The prototypes.
        centres: Matrix,
        /// Whether they came from user-supplied prototypes rather than from k-means.
        is_given: bool,
    },
    /// The E step computed each Gaussian component's responsibility for each row.
    Expect {
        /// The mean log-likelihood of a row.
        likelihood: f64,
        /// The number of rows used. A large table is sampled.
        rows: usize,
        /// The number of rows whose largest responsibility is below 0.9.
        unsure: usize,
        /// The row whose largest responsibility is lowest.
        row: usize,
        /// Each component's responsibility for that row.
        chances: Vec<f64>,
    },
    /// The M step re-estimated each component's weight, mean and covariance.
    Maximise {
        /// The mixture weights.
        shares: Vec<f64>,
        /// The components' centres in scaled feature space.
        centres: Matrix,
    },
    /// Neurons were linked wherever a row of one and a row of the other are mutual nearest
    /// neighbours.
    Link {
        /// The number of neurons.
        neurons: usize,
        /// The number of linked pairs of neurons.
        links: usize,
        /// The number of nearest neighbours per row.
        neighbours: usize,
    },
    /// Each cluster below the minimum size was merged into the one best connected to it.
    Gather {
        /// The number of clusters remaining.
        groups: usize,
        /// The minimum cluster size in rows.
        fewest_rows: usize,
    },
    /// Two clusters were merged.
    Join {
        /// Their indices before the step, in ascending order.
        groups: [usize; 2],
        /// Their connectivity, or `None` if the decision did not use a link.
        bridge: Option<Bridge>,
    },
    /// Two clusters were left unmerged.
    Cut {
        /// Their indices, in ascending order.
        groups: [usize; 2],
        /// Their connectivity, or `None` if the decision did not use a link.
        bridge: Option<Bridge>,
    },
}

/// The weight update of one lattice neighbour of the winner.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("NeighbourUpdate"))]
pub struct Follower {
    /// That neuron.
    pub neuron: usize,
    /// Its weights before the update.
    pub before: Vec<f64>,
    /// Its weights after the update.
    pub after: Vec<f64>,
}

/// The connectivity of two clusters in the mutual nearest-neighbour graph. One edge in a region of
/// median density has strength 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("MergeLink", "connectivity"))]
pub struct Bridge {
    /// The total strength of the edges between the clusters.
    pub strength: f64,
    /// The lower of the two clusters' internal connectivities: the estimated strength of a cut
    /// through the cluster's centre.
    pub inside: f64,
    /// The threshold below which `strength` is a bottleneck.
    pub needed: f64,
}

impl Bridge {
    /// Whether the link is too weak for a merge when the number of clusters is not fixed.
    pub fn is_bottleneck(self) -> bool {
        self.strength < self.needed
    }
}

/// One round of ART's category search: a choice and its vigilance test.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("ArtSearchRound"))]
pub struct Search {
    /// The row that is presented.
    pub row: usize,
    /// The encoded input vector.
    pub input: Vec<f64>,
    /// Whether the network is Fuzzy ART, and not ART1.
    pub fuzzy: bool,
    /// This round's neuron.
    pub winner: usize,
    /// Its weights.
    pub weights: Vec<f64>,
    /// Every neuron's choice value.
    pub outputs: Vec<f64>,
    /// The neurons that have already failed the vigilance test for this row.
    pub reset: Vec<usize>,
    /// |x∧w|.
    pub overlap: f64,
    /// |x|, the L1 norm of the input. The match ratio is `overlap / size`.
    pub size: f64,
    /// The choice parameter: β of ART1, or α of Fuzzy ART.
    pub choice: f64,
    /// The vigilance.
    pub rho: f64,
    /// Whether the neuron resonates.
    pub passes: bool,
}

impl Search {
    pub(crate) fn to_vigilance_test(&self) -> VigilanceTest {
        VigilanceTest {
            similarity: self.overlap / self.size,
            rho: self.rho,
            passes: self.passes,
        }
    }
}

/// How ART's search for a row ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("ArtSearchOutcome"))]
pub enum Outcome {
    /// A neuron passed the vigilance test, and its weights were updated.
    Learned {
        /// That neuron.
        neuron: usize,
        /// The learning rate.
        rate: f64,
        /// Its weights before the update.
        before: Vec<f64>,
        /// Its weights after the update.
        after: Vec<f64>,
    },
    /// No neuron passed the vigilance test, so a category was created from the row.
    Created {
        /// The new neuron.
        neuron: usize,
    },
    /// No neuron passed the vigilance test, and the category limit has been reached.
    Full,
    /// The row has no bit set.
    Blank,
}

/// The row and neurons to highlight after a step.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Highlight {
    pub row: Option<usize>,
    pub winner: Option<usize>,
    pub changed: Vec<usize>,
}

impl Event {
    /// The type of this step.
    pub fn phase(&self) -> Phase {
        match self {
            Self::Start { .. } | Self::Cover { .. } => Phase::Start,
            Self::Expect { .. } => Phase::Expect,
            Self::Maximise { .. } => Phase::Maximise,
            Self::Link { .. } => Phase::Link,
            Self::Gather { .. } => Phase::Gather,
            Self::Join { .. } => Phase::Join,
            Self::Cut { .. } => Phase::Cut,
            Self::Split { .. } => Phase::Split,
            Self::Assign { .. } => Phase::Assign,
            Self::Reseed { .. } => Phase::Reseed,
            Self::Update { .. } => Phase::Update,
            Self::Add { .. } => Phase::Add,
            Self::Settle { .. } => Phase::Settle,
            Self::Remove { .. } => Phase::Remove,
            Self::Compare { .. } => Phase::Compare,
            Self::Transfer { .. } => Phase::Transfer,
            Self::Widen { .. } => Phase::Widen,
            Self::Compete { .. } => Phase::Compete,
            Self::Choose(_)
            | Self::Conclude {
                outcome: Outcome::Blank,
                ..
            } => Phase::Choose,
            Self::Test(_) => Phase::Test,
            Self::Learn { .. }
            | Self::Conclude {
                outcome: Outcome::Learned { .. },
                ..
            } => Phase::Learn,
            Self::Conclude { .. } => Phase::Create,
        }
    }

    /// Maps the row indices of a k-means event, to convert sample indices to dataset indices.
    pub(super) fn remap_row_indices(&mut self, remap: impl Fn(usize) -> usize) {
        match self {
            Self::Start { rows, .. } | Self::Add { rows, .. } => {
                for row in rows {
                    *row = remap(*row);
                }
            }
            Self::Assign {
                examples, switched, ..
            } => {
                for row in examples.iter_mut().map(|(row, _)| row).chain(switched) {
                    *row = remap(*row);
                }
            }
            Self::Reseed { row, .. } => *row = remap(*row),
            _ => {}
        }
    }

    /// Returns the row that this step presented, its winner and the neurons that it changed, where
    /// they apply.
    pub(crate) fn to_highlight(&self) -> Highlight {
        let highlight_row = |row: &usize, winner: Option<&usize>, changed| Highlight {
            row: Some(*row),
            winner: winner.copied(),
            changed,
        };
        let highlight_neurons = |highlight_neurons| Highlight {
            changed: highlight_neurons,
            ..Highlight::default()
        };
        match self {
            Self::Start { centres, .. } | Self::Maximise { centres, .. } => {
                highlight_neurons((0..centres.len()).collect())
            }
            Self::Expect { row, .. } => highlight_row(row, None, Vec::new()),
            Self::Join {
                groups: clusters, ..
            } => highlight_neurons(vec![clusters[0]]),
            Self::Cut {
                groups: clusters, ..
            } => highlight_neurons(clusters.to_vec()),
            Self::Reseed { row, to, .. } => highlight_row(row, Some(to), vec![*to]),
            Self::Update { moved, .. } => highlight_neurons(moved.clone()),
            Self::Add { rows, first, .. } => {
                highlight_neurons((*first..first + rows.len()).collect())
            }
            Self::Compete { row, winner, .. }
            | Self::Choose(Search { row, winner, .. })
            | Self::Test(Search { row, winner, .. }) => {
                highlight_row(row, Some(winner), Vec::new())
            }
            Self::Learn {
                row,
                winner,
                strengths,
                ..
            } => highlight_row(
                row,
                Some(winner),
                (0..strengths.len())
                    .filter(|&neuron| strengths[neuron] >= MIN_HIGHLIGHT_STRENGTH)
                    .collect(),
            ),
            Self::Conclude {
                row,
                outcome:
                    Outcome::Learned {
                        neuron,
                        before,
                        after,
                        ..
                    },
                ..
            } => highlight_row(
                row,
                Some(neuron),
                if before == after {
                    Vec::new()
                } else {
                    vec![*neuron]
                },
            ),
            Self::Conclude {
                row,
                outcome: Outcome::Created { neuron },
                ..
            } => highlight_row(row, Some(neuron), vec![*neuron]),
            Self::Conclude { row, .. } => highlight_row(row, None, Vec::new()),
            _ => Highlight::default(),
        }
    }
}
