//! `kohonen` and `som`: the hyperparameters of the two competitive layers, and their defaults.

use super::competitive_learner::{CompetitiveLearner, Schedule};
use crate::cluster::descriptor::{
    AlgorithmDescriptor, InitialWeights, KSource, ResolvedParams, check_model_size,
};
use crate::cluster::fitted_model::DecisionRule;
use crate::cluster::hyperparameters::{Decay, Hyperparameters};
use crate::cluster::lattice::{Lattice, Neighbourhood, NeighbourhoodKernel};
use crate::cluster::learner::Learner;
use crate::cluster::order::{PresentationOrder, RowOrder};
use crate::cluster::seeding::Seeding;
use crate::dataset::Dataset;
use crate::error::{Parameter, StartError};
use crate::numeric::{Matrix, normalise};
use crate::preprocess::{AutoLevel, PreprocessingConfig, Scaling};
use crate::{Result, Watch};

const DEFAULT_GRID: Lattice = Lattice {
    rows: 8,
    columns: 8,
};
/// Kohonen's rule of thumb.
const PRESENTATIONS_PER_NEURON: usize = 500;
/// Bounds on the default number of presentations: a small layer must still converge, and a large
/// one must not take minutes.
const MIN_PRESENTATIONS: usize = 3000;
const MAX_PRESENTATIONS: usize = 200_000;
/// Limits the default number of epochs on a very small table, where more passes add nothing.
const MAX_DEFAULT_EPOCHS: usize = 200;

pub(crate) const KOHONEN: AlgorithmDescriptor = AlgorithmDescriptor {
    description: "the neuron with the largest output wins, and turns towards the row",
    parameters: &[
        Parameter::K,
        Parameter::Radius,
        Parameter::Rate,
        Parameter::Normalise,
        Parameter::Grid,
        Parameter::Neighbourhood,
        Parameter::Decay,
        Parameter::Init,
        Parameter::Order,
        Parameter::Scale,
        Parameter::Seed,
        Parameter::Epochs,
        Parameter::Join,
    ],
    size_dependent_parameters: &[Parameter::Epochs],
    auto_preprocessing: PreprocessingConfig::auto(Scaling::Standard, AutoLevel::Full),
    k_source: KSource::Sweep,
    resolve_params: |hyperparameters, row_count| {
        let lattice = match hyperparameters.grid {
            Some(grid) => grid,
            None => Lattice::new_chain(hyperparameters.require_k()?),
        };
        let rule = DecisionRule::DotProduct {
            normalise: *hyperparameters.normalise.get_or_insert(true),
        };
        let radius = *hyperparameters.radius.get_or_insert(0.0);
        Ok(Box::new(CompetitiveParams::new(
            hyperparameters,
            row_count,
            rule,
            lattice,
            radius,
        )))
    },
};

pub(crate) const SOM: AlgorithmDescriptor = AlgorithmDescriptor {
    description: "a map on which the nearest neuron wins, and its neighbours learn too",
    parameters: &[
        Parameter::K,
        Parameter::Grid,
        Parameter::Radius,
        Parameter::Rate,
        Parameter::Neighbourhood,
        Parameter::Decay,
        Parameter::Init,
        Parameter::Order,
        Parameter::Scale,
        Parameter::Seed,
        Parameter::Epochs,
        Parameter::Join,
        Parameter::Ring,
    ],
    size_dependent_parameters: &[Parameter::Radius, Parameter::Epochs],
    auto_preprocessing: PreprocessingConfig::auto(Scaling::Range, AutoLevel::Full),
    k_source: KSource::DefaultLattice,
    resolve_params: |hyperparameters, row_count| {
        let lattice = match (hyperparameters.grid, hyperparameters.k) {
            (None, Some(k)) => Lattice::new_chain(k),
            _ => *hyperparameters.grid.get_or_insert(DEFAULT_GRID),
        };
        hyperparameters.ring.get_or_insert(false);
        // The initial radius covers half the lattice, which produces the global ordering of the
        // map.
        let radius = *hyperparameters
            .radius
            .get_or_insert(lattice.rows.max(lattice.columns) as f64 / 2.0);
        Ok(Box::new(CompetitiveParams::new(
            hyperparameters,
            row_count,
            DecisionRule::Nearest,
            lattice,
            radius,
        )))
    },
};

struct CompetitiveParams {
    rule: DecisionRule,
    lattice: Lattice,
    schedule: Schedule,
    seeding: Seeding,
    order: RowOrder,
    seed: u64,
}

impl CompetitiveParams {
    /// Reads the parameters from `hyperparameters`, and writes the default of each unset one back
    /// into it. `radius` is the initial neighbourhood radius.
    fn new(
        hyperparameters: &mut Hyperparameters,
        row_count: usize,
        rule: DecisionRule,
        lattice: Lattice,
        radius: f64,
    ) -> Self {
        let presentations =
            (PRESENTATIONS_PER_NEURON * lattice.len()).clamp(MIN_PRESENTATIONS, MAX_PRESENTATIONS);
        let default_epochs = presentations
            .div_ceil(row_count.max(1))
            .min(MAX_DEFAULT_EPOCHS);
        let schedule = Schedule {
            initial_kernel: NeighbourhoodKernel {
                radius,
                shape: *hyperparameters
                    .neighbourhood
                    .get_or_insert(Neighbourhood::Gaussian),
                is_ring: hyperparameters.ring == Some(true),
            },
            initial_rate: *hyperparameters.rate.get_or_insert(0.5),
            decay: *hyperparameters.decay.get_or_insert(Decay::Linear),
            total_presentations: *hyperparameters.epochs.get_or_insert(default_epochs) as u64
                * row_count as u64,
        };
        Self {
            rule,
            lattice,
            schedule,
            seeding: *hyperparameters.init.get_or_insert(Seeding::Rows),
            order: *hyperparameters.order.get_or_insert(RowOrder::Shuffle),
            seed: hyperparameters.resolve_seed(),
        }
    }

    /// Takes the weights from `start` or from the seeding method, and normalises them if the rule
    /// requires it.
    fn create_initial_weights(
        &self,
        data: &Dataset,
        start: Option<&InitialWeights>,
        watch: &Watch,
    ) -> Result<Matrix> {
        let mut weights = match start {
            Some(start) => start.to_scaled_points(data)?,
            None => {
                self.seeding
                    .select_prototypes(&data.points, self.lattice.len(), self.seed, watch)?
                    .0
            }
        };
        if self.rule.is_normalised() {
            for (neuron, weight) in weights.rows_mut().enumerate() {
                if normalise(weight) {
                    continue;
                }
                if start.is_some() {
                    return Err(StartError::AtOrigin(neuron + 1).into());
                }
                // A zero vector cannot be normalised, so use an arbitrary unit vector.
                weight[0] = 1.0;
            }
        }
        Ok(weights)
    }
}

impl ResolvedParams for CompetitiveParams {
    fn create_learner(
        &self,
        data: &Dataset,
        start: Option<&InitialWeights>,
        watch: &Watch,
    ) -> Result<Box<dyn Learner>> {
        check_model_size(self.lattice.len(), data.points.feature_count())?;
        let weights = self.create_initial_weights(data, start, watch)?;
        let order = PresentationOrder::new(data.rows_used(), self.order, self.seed);
        Ok(Box::new(CompetitiveLearner::new(
            data.points.clone(),
            self.rule.clone(),
            self.lattice,
            &weights,
            order,
            self.schedule,
        )))
    }
}
