//! Compares, copies, validates and steps settings by key, independently of their types.

use super::flags::Key;
use super::sections::Settings;
use super::value_parser::Direction;
use crate::Result;
use crate::cluster::{Algorithm, Hyperparameters, Join};
use crate::error::{Parameter, ParameterError};
use crate::preprocess::Scaling;

impl Settings {
    /// Returns a setting to its default.
    pub fn unset(&mut self, key: Key) {
        self.copy_value(key, &Self::new());
    }

    pub(crate) fn is_set(&self, key: Key) -> bool {
        key.field().is_set(self)
    }

    pub(crate) fn differs_from(&self, other: &Self, key: Key) -> bool {
        !key.field().is_equal(self, other)
    }

    /// Copies the setting `key` from `source`.
    pub(crate) fn copy_value(&mut self, key: Key, source: &Self) {
        key.field().copy_value(self, source);
    }

    /// Returns a copy in which only the keys that satisfy `predicate` are set.
    pub(crate) fn filter_keys(&self, predicate: impl Fn(Key) -> bool) -> Self {
        let mut kept = Self::new();
        for &key in Key::ALL.iter().filter(|&&key| predicate(key)) {
            kept.copy_value(key, self);
        }
        kept
    }

    /// Returns these settings, with each unset one taken from `defaults`.
    pub(crate) fn with_defaults(&self, defaults: &Self) -> Self {
        let mut merged = self.clone();
        for &key in Key::ALL.iter().filter(|&&key| !self.is_set(key)) {
            merged.copy_value(key, defaults);
        }
        merged
    }

    /// Unsets the [dependents](Key::dependents) of `key`, after it has changed.
    pub(crate) fn unset_dependents(&mut self, key: Key) {
        for &dependent in key.dependents() {
            self.unset(dependent);
        }
    }

    /// Returns a copy with `key` one step up or down, or `None` if it has no such value.
    pub(crate) fn step_value(&self, key: Key, direction: Direction) -> Option<Self> {
        let mut stepped = self.clone();
        key.field().step_value(&mut stepped, direction)?;
        Some(stepped)
    }

    /// Returns a copy without the parameters that the named algorithm does not use.
    pub(crate) fn without_inapplicable(&self) -> Self {
        self.filter_keys(|key| {
            self.algorithm
                .is_none_or(|algorithm| key.applies_to(algorithm))
        })
    }

    /// Returns the named algorithm, or the one that a parameter specific to it implies. `None`
    /// leaves it to model selection.
    pub(crate) fn infer_algorithm(&self) -> Option<Algorithm> {
        let uses_all = |&algorithm: &Algorithm| {
            let applies_to_any_choice = |key: Key| {
                Algorithm::AUTO_CANDIDATES
                    .iter()
                    .any(|&other| key.applies_to(other))
            };
            Key::ALL.iter().all(|&key| {
                !self.is_set(key) || key.applies_to(algorithm) || !applies_to_any_choice(key)
            })
        };
        let possible: Vec<Algorithm> = Algorithm::AUTO_CANDIDATES
            .into_iter()
            .filter(uses_all)
            .collect();
        let is_unconstrained = possible.len() == Algorithm::AUTO_CANDIDATES.len();
        self.algorithm
            .or((!is_unconstrained).then(|| possible.first().copied().unwrap_or_default()))
    }

    /// Fails if a parameter is outside the range that its flag accepts.
    pub(crate) fn check_ranges(&self) -> Result<(), ParameterError> {
        let find_error = |key: &Key| {
            let violation = key.field().find_range_violation(self)?;
            Some(ParameterError::OutOfRange {
                parameter: key.parameter()?,
                value: violation.value,
                least: *violation.range.start(),
                most: *violation.range.end(),
            })
        };
        Key::ALL.iter().find_map(find_error).map_or(Ok(()), Err)
    }

    /// Fails if a parameter is set that `algorithm` does not use.
    pub(crate) fn check_used_by(&self, algorithm: Algorithm) -> Result<()> {
        let unused = Key::ALL
            .iter()
            .find(|&&key| self.is_set(key) && !key.applies_to(algorithm));
        match unused.and_then(|key| key.parameter()) {
            Some(parameter) => Err(ParameterError::Unused {
                algorithm: algorithm.name(),
                parameter,
            }
            .into()),
            None => Ok(()),
        }
    }

    /// Returns the algorithm's defaults that do not depend on the table.
    pub(crate) fn from_algorithm_defaults(algorithm: Algorithm) -> Self {
        let definition = algorithm.descriptor();
        let hyperparameters = algorithm
            .resolve_defaults(
                &Hyperparameters {
                    k: Some(1),
                    ..Hyperparameters::default()
                },
                1,
            )
            .unwrap_or_default();
        let complete = Self {
            hyperparameters: Hyperparameters {
                join: Some(Join::Off),
                ..hyperparameters
            },
            scale: Some(Scaling::Auto),
            ..Self::new()
        };
        let is_fixed = |parameter| {
            parameter != Parameter::K
                && algorithm.has_parameter(parameter)
                && !definition.size_dependent_parameters.contains(&parameter)
        };
        complete.filter_keys(|key| key.parameter().is_some_and(is_fixed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::Lattice;

    fn step_setting(key: Key, value: &str, direction: Direction) -> Option<String> {
        Settings::new()
            .with(key, value)
            .unwrap()
            .step_value(key, direction)?
            .get(key)
    }

    #[test]
    fn unparsed_values_are_checked_against_their_flag_range() {
        let get_message = |set_value: fn(&mut Hyperparameters)| {
            let mut settings = Settings::new();
            set_value(&mut settings.hyperparameters);
            settings.check_ranges().err().map(|error| error.to_string())
        };
        assert_eq!(get_message(|values| values.seed = Some(u64::MAX)), None);
        assert_eq!(get_message(|values| values.rho = Some(1.0)), None);
        assert_eq!(
            get_message(|values| values.rho = Some(f64::NAN)).unwrap(),
            "rho must be from 0 to 1, not NaN"
        );
        assert_eq!(
            get_message(|values| values.bits = Some(65)).unwrap(),
            "bits must be from 1 to 64, not 65"
        );
        assert_eq!(
            get_message(|values| values.join = Some(Join::Into(0))).unwrap(),
            "join must be from 1 to 100000, not 0"
        );
        assert_eq!(
            get_message(|values| values.grid = Some(Lattice {
                rows: 400,
                columns: 300
            }))
            .unwrap(),
            "grid must be from 1 to 100000, not 120000"
        );
    }

    #[test]
    fn stepping_gives_round_values_and_stops_at_range_bounds() {
        assert_eq!(
            step_setting(Key::Rho, "0.6", Direction::Up).as_deref(),
            Some("0.65")
        );
        assert_eq!(
            step_setting(Key::Rho, "0.62", Direction::Down).as_deref(),
            Some("0.6")
        );
        assert_eq!(step_setting(Key::Rho, "1", Direction::Up), None);
        assert_eq!(step_setting(Key::K, "1", Direction::Down), None);
        assert_eq!(
            step_setting(Key::Epochs, "100", Direction::Down).as_deref(),
            Some("99")
        );
        assert_eq!(
            step_setting(Key::Alpha, "0.001", Direction::Up).as_deref(),
            Some("0.01")
        );
        assert_eq!(
            step_setting(Key::Grid, "1x3", Direction::Up).as_deref(),
            Some("2x3")
        );
    }
}
