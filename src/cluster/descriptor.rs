//! The static description that each algorithm provides, and the inputs that create its learner.

use super::fitted_model::FittedModel;
use super::hyperparameters::Hyperparameters;
use super::learner::Learner;
use crate::dataset::Dataset;
use crate::error::{Parameter, ParameterError, StartError};
use crate::numeric::{Matrix, Points};
use crate::preprocess::{PreprocessingConfig, Scaling, scale_row};
use crate::{Result, Watch, limits};

pub(crate) struct AlgorithmDescriptor {
    pub description: &'static str,
    /// The algorithm's parameters, in the order of the parameter bar.
    pub parameters: &'static [Parameter],
    /// The parameters whose default depends on the neuron count or the row count.
    pub size_dependent_parameters: &'static [Parameter],
    /// The preprocessing for [`Scaling::Auto`]. If the algorithm does not use [`Parameter::Scale`],
    /// any other scaling selects the basic scaling of this configuration.
    pub auto_preprocessing: PreprocessingConfig,
    pub k_source: KSource,
    pub(super) resolve_params: ResolveParamsFn,
}

/// Fills in an algorithm's default hyperparameters for a row count, and returns the values that it
/// uses.
type ResolveParamsFn =
    fn(&mut Hyperparameters, usize) -> Result<Box<dyn ResolvedParams>, ParameterError>;

/// Where the number of clusters comes from when the user does not give it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum KSource {
    /// A sweep over k selects it.
    Sweep,
    /// The size of the algorithm's default lattice.
    DefaultLattice,
    /// Training creates categories as needed, adding to those of any initial model.
    Learned,
}

/// An algorithm with every hyperparameter resolved, ready to create a learner.
pub(super) trait ResolvedParams {
    /// Rejects values that are within their general ranges but invalid for this algorithm.
    fn validate(&self, _scaling: Scaling) -> Result<(), ParameterError> {
        Ok(())
    }

    fn create_learner(
        &self,
        data: &Dataset,
        start: Option<&InitialWeights>,
        watch: &Watch,
    ) -> Result<Box<dyn Learner>>;
}

/// User-supplied initial prototypes.
#[derive(Clone, Debug)]
pub(crate) enum InitialWeights {
    /// In original units. Each row has one value per feature, or one per weight of the algorithm.
    Values(Matrix),
    /// A saved model, on the same scale as the dataset.
    Model(FittedModel),
}

impl InitialWeights {
    /// The number of initial prototypes.
    pub fn len(&self) -> usize {
        match self {
            Self::Values(values) => values.len(),
            Self::Model(fitted) => fitted.len(),
        }
    }

    /// The prototypes as scaled points.
    pub(super) fn to_scaled_points(&self, data: &Dataset) -> Result<Matrix, StartError> {
        let features = data.features();
        match self {
            Self::Model(fitted) => Ok(fitted.compute_centres()),
            Self::Values(values) if values.width() == features.len() => Ok(Matrix::from_rows(
                features.len(),
                values.rows().map(|row| scale_row(features, row)),
            )),
            Self::Values(values) => Err(StartError::Width {
                given: values.width(),
                features: features.len(),
            }),
        }
    }
}

/// Returns an error if the prototype count or the total weight count exceeds its limit.
pub(super) fn check_model_size(
    prototype_count: usize,
    weights_per_prototype: usize,
) -> Result<(), ParameterError> {
    if prototype_count > limits::MAX_PROTOTYPES
        || prototype_count * weights_per_prototype > limits::MAX_WEIGHTS
    {
        return Err(ParameterError::TooLarge {
            prototypes: prototype_count,
            width: weights_per_prototype,
        });
    }
    Ok(())
}

/// Returns an error if `points` has fewer than `k` distinct rows.
pub(super) fn check_distinct_rows(k: usize, points: &Points) -> Result<(), ParameterError> {
    let distinct_count = points.count_distinct_rows(k);
    if distinct_count < k {
        return Err(ParameterError::TooFewRows {
            k,
            distinct: distinct_count,
        });
    }
    Ok(())
}
