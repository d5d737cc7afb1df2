//! Model selection: chooses the algorithm and the number of clusters, and tests their validity.

mod candidate;
mod clustering;
mod evaluator;
mod fisher_projection;
mod k_search;
mod latent_class;
mod null_reference;
mod pair_separation;
mod selector;
mod sweep;
mod validity;

pub use candidate::Candidate;
pub(crate) use evaluator::{ClusterEvaluator, ClusterGeometry};
pub use selector::Because;
pub(crate) use sweep::SweepTarget;
pub use sweep::{Alternative, Sweep};
pub use validity::{Evidence, Standing, Structure};
