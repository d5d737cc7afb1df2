//! The hyperparameters of `refined` (breathing k-means), and their defaults.

use super::search::{BreathingKMeansLearner, Effort};
use crate::cluster::descriptor::{AlgorithmDescriptor, InitialWeights, ResolvedParams};
use crate::cluster::kmeans::{InitStrategy, KMEANS};
use crate::cluster::learner::Learner;
use crate::cluster::seeding::Seeding;
use crate::dataset::Dataset;
use crate::{Result, Watch};

/// Far more epochs than any search needs. It only guarantees termination.
const DEFAULT_MAX_EPOCHS: usize = 10_000;

pub(in crate::cluster) const REFINED: AlgorithmDescriptor = AlgorithmDescriptor {
    description: "breathing k-means: adds and removes prototypes to escape local optima",

    resolve_params: |hyperparameters, _| {
        Ok(Box::new(BreathingKMeansParams {
            k: hyperparameters.require_k()?,
            seeding: *hyperparameters.init.get_or_insert(Seeding::PlusPlus),
            seed: hyperparameters.resolve_seed(),
            max_epochs: *hyperparameters.epochs.get_or_insert(DEFAULT_MAX_EPOCHS),
        }))
    },
    ..KMEANS
};

struct BreathingKMeansParams {
    k: usize,
    seeding: Seeding,
    seed: u64,
    max_epochs: usize,
}

impl ResolvedParams for BreathingKMeansParams {
    fn create_learner(
        &self,
        data: &Dataset,
        start: Option<&InitialWeights>,
        _: &Watch,
    ) -> Result<Box<dyn Learner>> {
        let Self {
            k,
            seeding,
            seed,
            max_epochs,
        } = *self;
        let init_strategy =
            InitStrategy::Seeded { seeding, seed }.override_with_start(k, data, start)?;
        let mut learner =
            BreathingKMeansLearner::new(data.points.clone(), k, init_strategy, seed, Effort::Full);
        learner.max_epochs = max_epochs;
        Ok(Box::new(learner))
    }
}
