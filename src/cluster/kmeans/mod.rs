//! Lloyd's algorithm, and the k-means learner that runs it.

mod init_strategy;
pub(super) mod learner;
mod lloyd;

pub(super) use init_strategy::InitStrategy;
pub(super) use learner::KMEANS;
pub(super) use lloyd::{Lloyd, LloydPhase};
