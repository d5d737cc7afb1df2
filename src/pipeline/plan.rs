//! The configuration that is resolved before training, and the prototype count that it implies.

use std::sync::Arc;

use crate::cluster::{Algorithm, InitialWeights, RunConfig};
use crate::dataset::Dataset;
use crate::error::{Parameter, ParameterError, StartError};
use crate::preprocess::Scaling;
use crate::settings::Settings;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strictness {
    /// For commands and library callers: a setting that has no effect is an error.
    Strict,
    /// For the terminal UI: unused settings are ignored, and k is clamped to the number of distinct
    /// rows.
    Lenient,
}

pub(crate) struct Plan {
    /// If `is_auto_algorithm`, this is the simplest candidate. All candidates use the same scaling.
    pub algorithm: Algorithm,
    pub is_auto_algorithm: bool,
    pub data: Arc<Dataset>,
    /// The user's settings that the algorithm uses, overriding those of any initial model.
    pub settings: Settings,
    pub(crate) initial_weights: Option<InitialWeights>,
    pub(crate) strictness: Strictness,
}

impl Plan {
    pub fn scaling(&self) -> Scaling {
        self.algorithm
            .preprocessing_config(self.settings.scale)
            .to_scaling()
    }

    pub(super) fn to_run_config(&self) -> Result<RunConfig> {
        if self.data.rows_used() == 0 {
            return Err(ParameterError::NoRows.into());
        }
        Ok(RunConfig {
            algorithm: self.algorithm,
            hyperparameters: self.settings.hyperparameters.clone(),
            preprocessing: self.algorithm.preprocessing_config(self.settings.scale),
            data: Dataset::clone(&self.data),
            initial_weights: self.initial_weights.clone(),
        })
    }

    /// Returns the prototype count set by `--start`, `--grid` or `-k`. Fails if they disagree.
    pub(super) fn resolve_prototype_count(&self) -> Result<Option<usize>> {
        let hyperparameters = &self.settings.hyperparameters;
        let counts = [
            (
                Parameter::Start,
                self.initial_weights.as_ref().map(InitialWeights::len),
            ),
            (Parameter::Grid, hyperparameters.grid.map(|grid| grid.len())),
            (Parameter::K, hyperparameters.k),
        ];
        let mut counts = counts
            .into_iter()
            .filter_map(|(parameter, count)| Some((parameter, count?)));
        let Some((first, first_count)) = counts.next() else {
            return Ok(None);
        };
        if first == Parameter::Start && first_count == 0 {
            return Err(StartError::Empty.into());
        }
        if let Some((second, second_count)) = counts.find(|(_, count)| *count != first_count) {
            return Err(Error::from(ParameterError::CountsDiffer {
                first,
                first_count,
                second,
                second_count,
            }));
        }
        // A lattice may have more neurons than there are distinct rows.
        let needs_rows = first == Parameter::K && !self.algorithm.has_parameter(Parameter::Grid);
        if needs_rows && self.strictness == Strictness::Lenient {
            return Ok(Some(self.data.points.count_distinct_rows(first_count)));
        }
        Ok(Some(first_count))
    }
}
