//! The clustering algorithms. Each is a [`Learner`]: a state machine that single-stepping, a
//! full-speed fit and a replay all drive in the same way.

mod activation;
mod algorithm;
mod art;
mod art_search;
pub(crate) mod breathing_kmeans;
mod cluster_names;
mod descriptor;
mod event;
mod fitted_model;
mod gaussian_mixture;
pub(crate) mod gmm;
mod graph;
pub(crate) mod hyperparameters;
mod kmeans;
mod label;
mod lattice;
mod learner;
mod order;
mod seeding;
mod shape;
mod som;

pub(crate) use activation::{Activation, VigilanceTest};
pub use algorithm::Algorithm;
pub(crate) use algorithm::RunConfig;
pub(crate) use cluster_names::ClusterNames;
pub(crate) use descriptor::{InitialWeights, KSource};
pub(crate) use event::MIN_HIGHLIGHT_STRENGTH;
pub use event::{Bridge, Event, Follower, Outcome, Phase, Search};
pub(crate) use fitted_model::{DecisionRule, FittedModel, compute_bottom_up_weights};
pub(crate) use gaussian_mixture::GaussianComponent;
pub(crate) use gmm::{PcaSpace, fit_trimmed_mixture};
pub(crate) use graph::MergeResult;
pub(crate) use hyperparameters::{
    ALPHA_RANGE, BETA_RANGE, BITS_RANGE, EPOCHS_RANGE, Hyperparameters, NEIGHBOUR_COUNT_RANGE,
    PROTOTYPE_COUNT_RANGE, RADIUS_RANGE, SHRINKAGE_RANGE, UNIT_RANGE,
};
pub use hyperparameters::{Decay, Join};
pub use label::Label;
pub use lattice::{Lattice, Neighbourhood};
pub use learner::Stop;
pub(crate) use learner::{Learner, NextStep, ScheduleValues, Status};
pub use order::RowOrder;
pub use seeding::Seeding;
pub(crate) use shape::{Guides, Shape, ShapeRole, build_shapes};
