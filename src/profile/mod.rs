//! The description of a result: cluster sizes, per-feature statistics and effect sizes.

mod feature_effects;
mod result;
mod statistics;
mod supplementary;

pub use feature_effects::{Spread, Trait};
pub(crate) use result::ProfileDetail;
pub use result::{Agreement, Cluster, Profile};
pub use statistics::Statistics;
