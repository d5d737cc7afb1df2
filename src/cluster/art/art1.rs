//! `art1`: its hyperparameters and initial templates.

use super::learner::{ArtLearner, ArtParams};
use crate::cluster::art_search::{CategorySearch, Templates, ThermometerCode};
use crate::cluster::descriptor::{AlgorithmDescriptor, InitialWeights, KSource, ResolvedParams};
use crate::cluster::fitted_model::DecisionRule;
use crate::cluster::learner::Learner;
use crate::dataset::Dataset;
use crate::error::{Parameter, StartError};
use crate::numeric::Matrix;
use crate::preprocess::{AutoLevel, PreprocessingConfig, Scaling};
use crate::{Result, Watch};

pub(crate) const ART1: AlgorithmDescriptor = AlgorithmDescriptor {
    description: "a binary row joins a template that is similar enough, or creates one",
    parameters: &[
        Parameter::Rho,
        Parameter::Beta,
        Parameter::Bits,
        Parameter::Order,
        Parameter::Seed,
        Parameter::Epochs,
        Parameter::MaxCategories,
        Parameter::Join,
    ],
    size_dependent_parameters: &[],
    auto_preprocessing: PreprocessingConfig::auto(Scaling::RangeOrBits, AutoLevel::KeepOutliers),
    k_source: KSource::Learned,
    resolve_params: |hyperparameters, _| {
        Ok(Box::new(Art1Params {
            common: ArtParams::from_hyperparameters(hyperparameters),
            beta: *hyperparameters.beta.get_or_insert(1.0),
            bits: *hyperparameters.bits.get_or_insert(8),
        }))
    },
};

struct Art1Params {
    common: ArtParams,
    beta: f64,
    bits: usize,
}

impl ResolvedParams for Art1Params {
    fn create_learner(
        &self,
        data: &Dataset,
        start: Option<&InitialWeights>,
        _: &Watch,
    ) -> Result<Box<dyn Learner>> {
        let code = ThermometerCode {
            bits: self.bits,
            is_binary: data
                .features()
                .iter()
                .map(|feature| feature.is_binary)
                .collect(),
        };
        let templates = Templates::new(&code, &create_initial_templates(&code, data, start)?);
        let category_search = CategorySearch::new(templates, self.common.rho, self.beta);
        ArtLearner::create_boxed(
            data,
            &self.common,
            DecisionRule::Art1 {
                rho: self.common.rho,
                beta: self.beta,
                code,
            },
            category_search,
        )
    }
}

/// Converts `start` to binary templates. Without `start`, returns one uncommitted template of all
/// ones.
fn create_initial_templates(
    code: &ThermometerCode,
    data: &Dataset,
    start: Option<&InitialWeights>,
) -> Result<Matrix, StartError> {
    let is_binary_template = |values: &Matrix| {
        values.width() == code.bit_count()
            && values.values().iter().all(|&bit| bit == 0.0 || bit == 1.0)
    };
    match start {
        None => Ok(Matrix::from_rows(
            code.bit_count(),
            [vec![1.0; code.bit_count()]],
        )),
        Some(InitialWeights::Model(fitted)) => match &fitted.rule {
            DecisionRule::Art1 { code: saved, .. } if saved == code => Ok(fitted.weights.clone()),
            _ => Err(StartError::OtherCode),
        },
        Some(InitialWeights::Values(values)) if is_binary_template(values) => Ok(values.clone()),
        Some(start) => Ok(Matrix::from_rows(
            code.bit_count(),
            start
                .to_scaled_points(data)?
                .rows()
                .map(|point| code.encode_unpacked(point)),
        )),
    }
}
