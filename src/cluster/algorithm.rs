//! The list of algorithms, and the configuration of a run.

use strum::VariantArray;

use super::art::{art1, fuzzy_art};
use super::descriptor::{AlgorithmDescriptor, InitialWeights, KSource};
use super::graph::MergeLearner;
use super::hyperparameters::{Hyperparameters, Join};
use super::kmeans::learner;
use super::learner::Learner;
use super::som::competitive;
use super::{breathing_kmeans, gmm, graph};
use crate::dataset::Dataset;
use crate::error::{Parameter, ParameterError};
use crate::preprocess::{PreprocessingConfig, Scaling};
use crate::{Result, Watch};

/// A clustering algorithm. `Display` writes the name that `--algorithm` accepts.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    VariantArray,
    strum::Display,
    strum::IntoStaticStr,
    serde::Serialize,
)]
#[serde(into = "&str")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Algorithm {
    /// See [`KMeans`](crate::KMeans).
    KMeans,
    /// See [`KCentroids`](crate::KCentroids).
    KCentroids,
    /// See [`Kohonen`](crate::Kohonen).
    Kohonen,
    /// See [`Som`](crate::Som).
    Som,
    /// See [`Art1`](crate::Art1).
    Art1,
    /// See [`FuzzyArt`](crate::FuzzyArt).
    #[strum(serialize = "fuzzy-art")]
    FuzzyArt,
    /// See [`Refined`](crate::Refined).
    #[default]
    Refined,
    /// See [`Mixture`](crate::Mixture).
    Mixture,
    /// See [`Linked`](crate::Linked).
    Linked,
}

/// Parameters that every algorithm accepts, even if it ignores them.
const COMMON_PARAMETERS: [Parameter; 5] = [
    Parameter::Start,
    Parameter::Order,
    Parameter::Epochs,
    Parameter::Seed,
    Parameter::Scale,
];

impl Algorithm {
    /// Every algorithm, in the order of its number key in the terminal UI.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The candidates for automatic algorithm selection, simplest first.
    pub(crate) const AUTO_CANDIDATES: [Self; 3] = [Self::Refined, Self::Mixture, Self::Linked];

    pub(crate) fn descriptor(self) -> &'static AlgorithmDescriptor {
        match self {
            Self::KMeans => &learner::KMEANS,
            Self::KCentroids => &learner::KCENTROIDS,
            Self::Kohonen => &competitive::KOHONEN,
            Self::Som => &competitive::SOM,
            Self::Art1 => &art1::ART1,
            Self::FuzzyArt => &fuzzy_art::FUZZY_ART,
            Self::Refined => &breathing_kmeans::REFINED,
            Self::Mixture => &gmm::MIXTURE,
            Self::Linked => &graph::LINKED,
        }
    }

    /// Its name, such as `fuzzy-art`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// A one-line description.
    #[doc(alias("description"))]
    pub fn about(self) -> &'static str {
        self.descriptor().description
    }

    /// Whether the algorithm uses `parameter`, and so shows it in the parameter bar.
    pub(crate) fn has_parameter(self, parameter: Parameter) -> bool {
        self.descriptor().parameters.contains(&parameter)
    }

    pub(crate) fn accepts_parameter(self, parameter: Parameter) -> bool {
        // `linked` has more prototypes than clusters, so initial prototypes cannot determine k.
        let is_rejected = self == Self::Linked && parameter == Parameter::Start;
        (COMMON_PARAMETERS.contains(&parameter) && !is_rejected) || self.has_parameter(parameter)
    }

    /// Whether the algorithm creates categories during training, as ART does.
    pub(crate) fn creates_categories(self) -> bool {
        self.descriptor().k_source == KSource::Learned
    }

    /// Returns the preprocessing that this algorithm uses for the `requested` scaling.
    pub(crate) fn preprocessing_config(self, requested: Option<Scaling>) -> PreprocessingConfig {
        let auto = self.descriptor().auto_preprocessing;
        match requested {
            None | Some(Scaling::Auto) => auto,
            Some(scaling) if self.has_parameter(Parameter::Scale) => {
                PreprocessingConfig::from_scaling(scaling)
            }
            Some(_) => PreprocessingConfig::from_scaling(auto.base_scaling),
        }
    }

    /// Returns `provided` with this algorithm's defaults for `row_count` rows filled in.
    pub(crate) fn resolve_defaults(
        self,
        provided: &Hyperparameters,
        row_count: usize,
    ) -> Result<Hyperparameters, ParameterError> {
        let mut hyperparameters = provided.clone();
        (self.descriptor().resolve_params)(&mut hyperparameters, row_count)?;
        Ok(hyperparameters)
    }

    /// Whether these hyperparameters and `scale` are valid for at least one dataset.
    pub(crate) fn are_parameters_valid(
        self,
        provided: &Hyperparameters,
        scale: Option<Scaling>,
    ) -> bool {
        let mut hyperparameters = Hyperparameters {
            k: provided.k.or(Some(1)),
            ..provided.clone()
        };
        let params = (self.descriptor().resolve_params)(&mut hyperparameters, 1);
        params
            .and_then(|params| params.validate(self.preprocessing_config(scale).base_scaling))
            .is_ok()
    }
}

/// The algorithm, hyperparameters and data, which together determine a run.
#[derive(Clone)]
pub(crate) struct RunConfig {
    pub algorithm: Algorithm,
    pub hyperparameters: Hyperparameters,
    /// The requested preprocessing. It has already been applied to `data`.
    pub preprocessing: PreprocessingConfig,
    pub data: Dataset,
    pub initial_weights: Option<InitialWeights>,
}

impl RunConfig {
    /// Fills in the hyperparameters' defaults, validates them for the algorithm, and creates the
    /// learner at step 0. The caller has checked their general ranges.
    pub fn create_learner(&mut self, watch: &Watch) -> Result<Box<dyn Learner>> {
        let params = (self.algorithm.descriptor().resolve_params)(
            &mut self.hyperparameters,
            self.data.rows_used(),
        )?;
        params.validate(self.preprocessing.base_scaling)?;
        let learner = params.create_learner(&self.data, self.initial_weights.as_ref(), watch)?;
        Ok(match self.hyperparameters.join {
            Some(Join::Into(cluster_count)) => Box::new(MergeLearner::new(
                learner,
                &self.data,
                cluster_count,
                self.hyperparameters.neighbour_count(),
            )),
            _ => learner,
        })
    }
}
