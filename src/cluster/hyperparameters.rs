//! The optional hyperparameters of all algorithms, and their valid ranges.

use std::ops::RangeInclusive;

use super::lattice::{Lattice, Neighbourhood};
use super::order::RowOrder;
use super::seeding::Seeding;
use crate::error::{Parameter, ParameterError};
use crate::limits;

/// For k, the neurons of a grid, and ART's categories.
pub(crate) const PROTOTYPE_COUNT_RANGE: RangeInclusive<usize> = 1..=limits::MAX_PROTOTYPES;
/// For ρ and the learning rate.
pub(crate) const UNIT_RANGE: RangeInclusive<f64> = 0.0..=1.0;
/// For α. It may be 0, as in a calculation by hand.
pub(crate) const ALPHA_RANGE: RangeInclusive<f64> = 0.0..=1e6;
/// For β, which must be positive: at 0, ART1's bottom-up weights could be infinite, and Fuzzy ART's
/// weights would never change.
pub(crate) const BETA_RANGE: RangeInclusive<f64> = 1e-9..=1e6;
/// The upper bound exceeds the size of any allowed lattice.
pub(crate) const RADIUS_RANGE: RangeInclusive<f64> = 0.0..=1e6;
/// A feature's thermometer code must fit in one 64-bit word.
pub(crate) const BITS_RANGE: RangeInclusive<usize> = 1..=64;
/// Bounded so that the step count fits in 64 bits.
pub(crate) const EPOCHS_RANGE: RangeInclusive<usize> = 1..=1_000_000;

/// At the upper bound, all components have the pooled covariance for any allowed table size.
pub(crate) const SHRINKAGE_RANGE: RangeInclusive<f64> = 0.0..=1e9;
/// More neighbours would connect clusters that are visibly separated.
pub(crate) const NEIGHBOUR_COUNT_RANGE: RangeInclusive<usize> = 2..=200;
/// Enough to keep a cluster of uneven density connected, and few enough not to connect nearby
/// clusters.
pub(super) const DEFAULT_NEIGHBOUR_COUNT: usize = 15;

/// Whether the neurons of a trained network are merged into clusters, which become the labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias("MergeMode", "merge"))]
pub enum Join {
    /// Each neuron is its own cluster.
    Off,
    /// Merge into the number of clusters that a [`Sweep`](crate::Sweep) selects.
    Auto,
    /// Merge into this many clusters, or fewer if fewer neurons have rows.
    Into(usize),
}

/// Whether a competitive layer's learning rate and radius decrease during training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Decay {
    /// They decrease linearly towards 0.
    Linear,
    /// They are constant.
    None,
}

/// Each algorithm reads the fields that it uses, and fills in its own defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Hyperparameters {
    pub k: Option<usize>,
    pub rho: Option<f64>,
    pub alpha: Option<f64>,
    pub beta: Option<f64>,
    pub radius: Option<f64>,
    pub rate: Option<f64>,
    pub grid: Option<Lattice>,
    pub neighbourhood: Option<Neighbourhood>,
    pub ring: Option<bool>,
    pub decay: Option<Decay>,
    pub normalise: Option<bool>,
    pub bits: Option<usize>,
    pub max_categories: Option<usize>,
    pub pooling: Option<f64>,
    pub neighbours: Option<usize>,
    pub join: Option<Join>,
    pub init: Option<Seeding>,
    pub order: Option<RowOrder>,
    pub epochs: Option<usize>,
    pub seed: Option<u64>,
}

impl Hyperparameters {
    /// Returns k, or an error if neither the user nor a sweep has set it.
    pub(super) fn require_k(&self) -> Result<usize, ParameterError> {
        self.k.ok_or(ParameterError::Missing(Parameter::K))
    }

    /// The random seed, which defaults to 0 for every algorithm.
    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    pub(super) fn neighbour_count(&self) -> usize {
        self.neighbours.unwrap_or(DEFAULT_NEIGHBOUR_COUNT)
    }

    /// Stores the default seed if none is set, and returns the seed.
    pub(super) fn resolve_seed(&mut self) -> u64 {
        *self.seed.insert(self.seed())
    }
}
