//! `kmeans` and `kcentroids`: Lloyd's algorithm with two different initialisations.

use std::sync::Arc;

use super::init_strategy::InitStrategy;
use super::lloyd::Lloyd;
use crate::cluster::descriptor::{AlgorithmDescriptor, InitialWeights, KSource, ResolvedParams};
use crate::cluster::event::{EventSink, Phase};
use crate::cluster::fitted_model::FittedModel;
use crate::cluster::learner::{AdvanceResult, Learner, NextStep, Status, Stop};
use crate::cluster::order::{PresentationOrder, RowOrder};
use crate::cluster::seeding::Seeding;
use crate::dataset::Dataset;
use crate::error::Parameter;
use crate::numeric::{Matrix, PENDING, Points};
use crate::preprocess::{AutoLevel, PreprocessingConfig, Scaling};
use crate::{Result, Watch};

/// Far more iterations than Lloyd's algorithm needs to converge on typical data.
const DEFAULT_MAX_EPOCHS: usize = 1000;

pub(crate) const KMEANS: AlgorithmDescriptor = AlgorithmDescriptor {
    description: "rows go to the nearest prototype, and prototypes to their rows' mean",
    parameters: &[
        Parameter::K,
        Parameter::Init,
        Parameter::Scale,
        Parameter::Seed,
        Parameter::Epochs,
    ],
    size_dependent_parameters: &[],
    auto_preprocessing: PreprocessingConfig::auto(Scaling::Range, AutoLevel::Full),
    k_source: KSource::Sweep,
    resolve_params: |hyperparameters, _| {
        let seeding = *hyperparameters.init.get_or_insert(Seeding::Farthest);
        Ok(Box::new(KMeansParams {
            k: hyperparameters.require_k()?,
            init_strategy: InitStrategy::Seeded {
                seeding,
                seed: hyperparameters.resolve_seed(),
            },
            max_epochs: *hyperparameters.epochs.get_or_insert(DEFAULT_MAX_EPOCHS),
        }))
    },
};

pub(crate) const KCENTROIDS: AlgorithmDescriptor = AlgorithmDescriptor {
    description: "splits the rows round-robin into k clusters, then runs kmeans",
    parameters: &[
        Parameter::K,
        Parameter::Order,
        Parameter::Scale,
        Parameter::Seed,
        Parameter::Epochs,
    ],
    resolve_params: |hyperparameters, row_count| {
        let order = *hyperparameters.order.get_or_insert(RowOrder::Shuffle);
        Ok(Box::new(KMeansParams {
            k: hyperparameters.require_k()?,
            init_strategy: InitStrategy::RoundRobin(PresentationOrder::new(
                row_count,
                order,
                hyperparameters.resolve_seed(),
            )),
            max_epochs: *hyperparameters.epochs.get_or_insert(DEFAULT_MAX_EPOCHS),
        }))
    },
    ..KMEANS
};

struct KMeansParams {
    k: usize,
    init_strategy: InitStrategy,
    max_epochs: usize,
}

impl ResolvedParams for KMeansParams {
    fn create_learner(
        &self,
        data: &Dataset,
        start: Option<&InitialWeights>,
        _: &Watch,
    ) -> Result<Box<dyn Learner>> {
        Ok(Box::new(KMeansLearner {
            points: data.points.clone(),
            k: self.k,
            init_strategy: self
                .init_strategy
                .clone()
                .override_with_start(self.k, data, start)?,
            lloyd: None,
            epoch_count: 0,
            max_epochs: self.max_epochs,
        }))
    }
}

struct KMeansLearner {
    points: Arc<Points>,
    k: usize,
    init_strategy: InitStrategy,
    lloyd: Option<Lloyd>,
    epoch_count: usize,
    max_epochs: usize,
}

impl Learner for KMeansLearner {
    fn advance(&mut self, _: u64, event_sink: EventSink, watch: &Watch) -> Result<AdvanceResult> {
        // Seeding makes one pass per prototype. Counting that work triggers a checkpoint, so that a
        // step back does not repeat it.
        let passes = if self.lloyd.is_none() { self.k } else { 1 };
        match &mut self.lloyd {
            Some(lloyd) => self.epoch_count += usize::from(lloyd.step(event_sink, watch)?),
            None => {
                self.lloyd = Some(self.init_strategy.initialise_lloyd(
                    &self.points,
                    self.k,
                    event_sink,
                    watch,
                )?)
            }
        }
        Ok(AdvanceResult {
            step_count: 1,
            work: passes * self.lloyd.as_ref().map_or(0, Lloyd::estimate_step_work),
        })
    }

    fn status(&self) -> Status {
        let next = match (&self.lloyd, &self.init_strategy) {
            (None, InitStrategy::RoundRobin(_)) => NextStep::Phase(Phase::Split),
            (None, _) => NextStep::Phase(Phase::Start),
            (Some(lloyd), _) if lloyd.is_converged => NextStep::Stopped(Stop::Converged),
            _ if self.epoch_count >= self.max_epochs => NextStep::Stopped(Stop::Epochs),
            (Some(lloyd), _) => NextStep::Phase(lloyd.next_phase.to_phase()),
        };
        Status {
            epoch_count: self.epoch_count,
            next,
            progress: None,
        }
    }

    fn fitted_model(&self) -> FittedModel {
        FittedModel::from_centroids(match (&self.lloyd, &self.init_strategy) {
            (Some(_), InitStrategy::RoundRobin(_)) if self.epoch_count == 0 => {
                Matrix::new(self.points.feature_count())
            }
            (Some(lloyd), _) => lloyd.centres.clone(),
            (None, init_strategy) => init_strategy.provided_centres(self.points.feature_count()),
        })
    }

    fn compute_labels(&mut self, watch: &Watch) -> Result<Vec<u32>> {
        let has_stopped = matches!(self.status().next, NextStep::Stopped(_));
        match &mut self.lloyd {
            None => Ok(vec![PENDING; self.points.len()]),
            Some(lloyd) if has_stopped => lloyd.compute_final_labels(watch),
            Some(lloyd) => Ok(lloyd.get_or_compute_assignments(watch)?.labels.clone()),
        }
    }

    fn checkpoint_bytes(&self) -> usize {
        self.init_strategy.size_in_bytes() + self.lloyd.as_ref().map_or(0, Lloyd::checkpoint_bytes)
    }

    fn create_checkpoint(&self) -> Box<dyn Learner> {
        Box::new(Self {
            points: self.points.clone(),
            init_strategy: self.init_strategy.clone(),
            lloyd: self.lloyd.as_ref().map(Lloyd::create_checkpoint),
            ..*self
        })
    }
}
