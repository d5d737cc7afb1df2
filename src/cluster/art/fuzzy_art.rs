//! `fuzzy-art`: its hyperparameters and initial hyperboxes.

use super::learner::{ArtLearner, ArtParams};
use crate::cluster::art_search::{CategorySearch, FuzzyArtWeights, encode_box};
use crate::cluster::descriptor::{AlgorithmDescriptor, InitialWeights, KSource, ResolvedParams};
use crate::cluster::fitted_model::DecisionRule;
use crate::cluster::learner::Learner;
use crate::dataset::Dataset;
use crate::error::{Parameter, ParameterError, StartError};
use crate::numeric::Matrix;
use crate::preprocess::{AutoLevel, Feature, PreprocessingConfig, Scaling, scale_row};
use crate::{Result, Watch};

pub(crate) const FUZZY_ART: AlgorithmDescriptor = AlgorithmDescriptor {
    description: "each category is a box in feature space, and ρ limits its size",
    parameters: &[
        Parameter::Rho,
        Parameter::Alpha,
        Parameter::Beta,
        Parameter::Order,
        Parameter::Scale,
        Parameter::Seed,
        Parameter::Epochs,
        Parameter::MaxCategories,
        Parameter::Join,
    ],
    size_dependent_parameters: &[],
    auto_preprocessing: PreprocessingConfig::auto(Scaling::Range, AutoLevel::KeepOutliers),
    k_source: KSource::Learned,
    resolve_params: |hyperparameters, _| {
        Ok(Box::new(FuzzyArtParams {
            common: ArtParams::from_hyperparameters(hyperparameters),
            alpha: *hyperparameters.alpha.get_or_insert(0.001),
            learning_rate: *hyperparameters.beta.get_or_insert(1.0),
        }))
    },
};

struct FuzzyArtParams {
    common: ArtParams,
    alpha: f64,
    learning_rate: f64,
}

impl ResolvedParams for FuzzyArtParams {
    fn validate(&self, scaling: Scaling) -> Result<(), ParameterError> {
        if self.learning_rate > 1.0 {
            return Err(ParameterError::RateAboveOne(self.learning_rate));
        }
        if scaling == Scaling::Standard {
            return Err(ParameterError::StandardScale);
        }
        Ok(())
    }

    fn create_learner(
        &self,
        data: &Dataset,
        start: Option<&InitialWeights>,
        _: &Watch,
    ) -> Result<Box<dyn Learner>> {
        data.features().iter().try_for_each(check_unit_range)?;
        let weights = create_initial_weights(data, start)?;
        // The choice function divides by α + |w|, which must stay well above 0.
        if weights
            .rows()
            .any(|weights| weights.iter().sum::<f64>() < -self.alpha / 2.0)
        {
            return Err(StartError::BoxTooLarge.into());
        }
        let category_search = CategorySearch::new(
            FuzzyArtWeights::new(&weights, self.learning_rate),
            self.common.rho,
            self.alpha,
        );
        ArtLearner::create_boxed(
            data,
            &self.common,
            DecisionRule::FuzzyArt {
                rho: self.common.rho,
                alpha: self.alpha,
            },
            category_search,
        )
    }
}

/// Returns an error unless the feature's scaled values lie in [0, 1].
fn check_unit_range(feature: &Feature) -> Result<(), ParameterError> {
    if feature.scale.apply(feature.min) < 0.0 || feature.scale.apply(feature.max) > 1.0 {
        return Err(ParameterError::OutsideUnitRange {
            feature: feature.name.clone(),
            least: feature.format_value(feature.min),
            most: feature.format_value(feature.max),
        });
    }
    Ok(())
}

/// Converts `start` to complement-coded weights. Each of its rows is two box corners or one point.
fn create_initial_weights(
    data: &Dataset,
    start: Option<&InitialWeights>,
) -> Result<Matrix, StartError> {
    let features = data.features();
    let feature_count = features.len();
    let corners_to_weights = |corners: &[f64]| {
        encode_box(
            &scale_row(features, corners),
            &scale_row(features, &corners[feature_count..]),
        )
    };
    Ok(match start {
        None => Matrix::new(2 * feature_count),
        Some(InitialWeights::Model(fitted))
            if matches!(fitted.rule, DecisionRule::FuzzyArt { .. }) =>
        {
            fitted.weights.clone()
        }
        Some(InitialWeights::Values(values)) if values.width() == 2 * feature_count => {
            Matrix::from_rows(2 * feature_count, values.rows().map(corners_to_weights))
        }
        Some(start) => Matrix::from_rows(
            2 * feature_count,
            start
                .to_scaled_points(data)?
                .rows()
                .map(|point| encode_box(point, point)),
        ),
    })
}
