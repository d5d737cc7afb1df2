//! Prototypes stored in feature-major blocks of eight, so that each SIMD instruction compares one
//! row with eight prototypes.

mod layout;
mod metric;
mod scores;
mod update;

pub(crate) use layout::PackedPrototypes;
pub(crate) use metric::Metric;
pub(crate) use scores::{LANES, Lane, Scores, find_min_cost};
pub(crate) use update::WeightUpdate;
