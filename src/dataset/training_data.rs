//! The `Dataset` type, and the subsets and rescaled copies that are derived from one.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use super::class_labels::ClassLabels;
use super::jittered_sample::JitteredSample;
use super::sample::Sample;
use super::schema::Schema;
use super::source_table::Selection;
use super::{sample, warnings};
use crate::cache::get_or_try_init;
use crate::error::ColumnError;
use crate::note::Note;
use crate::numeric::{Matrix, Points};
use crate::preprocess::{
    AutoLevel, Feature, ImputationResult, MissingState, PreprocessingConfig, RowMap, auto, fit,
    preprocessor, scaling,
};
use crate::table::Verdict;
use crate::{Result, Watch};

/// The training data: the rows of a table or a slice that have enough observed features.
///
/// A clone shares its values with the original.
#[derive(Clone)]
pub struct Dataset {
    pub(crate) points: Arc<Points>,
    pub(crate) used: RowMap,
    /// Indices of the points whose position does not depend much on imputed values; `None` if all
    /// qualify.
    pub(super) reliable_points: Option<Arc<[u32]>>,
    pub(crate) features: Arc<[Feature]>,
    /// The imputer's unscaled centroids. Empty if nothing had to be imputed, and `None` if
    /// nearest-centroid imputation is disabled.
    pub(crate) imputation_centroids: Option<Arc<Matrix>>,
    /// The number of rows in the source, used or not.
    pub(super) source_row_count: usize,
    /// The configuration that the scales were fitted with. `None` if the features are unscaled or
    /// have a model's scales.
    pub(super) preprocessing: Option<PreprocessingConfig>,
    /// Whether the features' bounds were computed from these points, not taken from a model or a
    /// larger dataset.
    pub(super) has_fitted_bounds: bool,
    pub(super) selection: Option<Arc<Selection>>,
    /// The caller's original values, if the points are a scaled copy of them.
    pub(super) raw_points: Option<Arc<Points>>,
    /// The points before the table was edited, if the scales are unchanged since then.
    pub(crate) unedited_points: Option<Arc<Points>>,
    pub(super) class_labels: Arc<OnceLock<Option<ClassLabels>>>,
    pub(crate) sample: Arc<OnceLock<Arc<Sample>>>,
    pub(super) jittered_sample: Arc<OnceLock<Arc<JitteredSample>>>,
}

impl Dataset {
    /// The features, in the order of a prototype's values.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// The number of rows in the source, whether they are used or not.
    #[doc(alias("row_count"))]
    pub fn rows(&self) -> usize {
        self.source_row_count
    }

    /// The number of training rows.
    #[doc(alias("used_row_count"))]
    pub fn rows_used(&self) -> usize {
        self.points.len()
    }

    /// The source table and its column roles, if the dataset comes from a table.
    pub fn selection(&self) -> Option<&Arc<Selection>> {
        self.selection.as_ref()
    }

    /// The role of each of the table's columns. Empty without a table.
    #[doc(alias("column_roles"))]
    pub fn verdicts(&self) -> &[Verdict] {
        self.selection()
            .map_or(&[], |selection| &selection.column_roles)
    }

    /// Data-quality warnings, such as rows that were skipped or imputed. Empty without a table.
    #[doc(alias("warnings"))]
    pub fn notes(&self) -> Vec<Note> {
        match self.selection() {
            Some(selection) => {
                let imputation = warnings::ImputationMethod::from_features(
                    &self.features,
                    self.imputation_centroids.is_some(),
                );
                warnings::collect_notes(
                    selection,
                    &self.features,
                    imputation,
                    &self.used,
                    self.rows_used(),
                )
            }
            None => Vec::new(),
        }
    }

    /// Renames the features. The names must be distinct, and there must be one per feature.
    ///
    /// A model looks up columns by these names when it labels a table. If the dataset comes from a
    /// table, the model uses that table's column names instead.
    pub fn with_names(
        mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if names.len() != self.features.len() {
            return Err(ColumnError::WrongNameCount {
                names: names.len(),
                features: self.features.len(),
            }
            .into());
        }
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
            return Err(ColumnError::DuplicateName { name: name.clone() }.into());
        }
        for (feature, name) in Arc::make_mut(&mut self.features).iter_mut().zip(names) {
            if self.selection.is_none() {
                feature.column = name.clone();
            }
            feature.name = name;
        }
        Ok(self)
    }

    /// The name of a row, counted from 0, if it comes from a table that names its rows.
    pub fn row_name(&self, row: usize) -> Option<String> {
        self.selection()?.row_name(row)
    }

    /// Whether any feature has a scale other than the identity.
    pub(crate) fn is_scaled(&self) -> bool {
        scaling::has_scaled_feature(&self.features)
    }

    pub(crate) fn schema(&self) -> Option<Schema> {
        self.selection()
            .map(|selection| Schema::from_selection(selection))
    }

    pub(crate) fn class_labels(&self) -> Option<&ClassLabels> {
        let selection = self.selection()?;
        let read = || {
            ClassLabels::read(
                &selection.table,
                selection.class_column()?,
                &self.used,
                self.rows_used(),
            )
        };
        self.class_labels.get_or_init(read).as_ref()
    }

    /// Returns the indices of a sample of points for metrics that use all features without
    /// projection.
    pub(crate) fn sample_evaluation_rows(&self) -> Vec<usize> {
        sample::sample_evaluation_rows(&self.points, self.reliable_points.as_deref())
    }

    pub(crate) fn sample(&self, watch: &Watch) -> Result<Arc<Sample>> {
        let draw =
            || Sample::new(&self.points, self.reliable_points.as_deref(), watch).map(Arc::new);
        get_or_try_init(&self.sample, draw).cloned()
    }

    pub(crate) fn jittered_sample(&self, watch: &Watch) -> Result<Arc<JitteredSample>> {
        let create = || {
            Ok(Arc::new(JitteredSample::new(
                &*self.sample(watch)?,
                &self.features,
            )))
        };
        get_or_try_init(&self.jittered_sample, create).cloned()
    }

    /// Returns a dataset of the given `points`, with the same features and scales.
    pub(crate) fn subset(&self, points: &[usize]) -> Self {
        Self {
            points: Arc::new(Points::new(self.points.select_rows(points))),
            used: self.used.select(points),
            reliable_points: None,
            raw_points: None,
            unedited_points: None,
            has_fitted_bounds: false,
            class_labels: Arc::default(),
            sample: Arc::default(),
            jittered_sample: Arc::default(),
            ..self.clone()
        }
    }

    /// Returns the same rows preprocessed according to `config`. The points are shared unless they
    /// change.
    pub(crate) fn rescale(&self, config: PreprocessingConfig, watch: &Watch) -> Result<Self> {
        if self.preprocessing == Some(config) {
            return Ok(self.clone());
        }
        let overrides = match self.selection() {
            Some(selection) => selection.collect_scale_overrides(),
            None => vec![None; self.features.len()],
        };
        let mut features = self.features.to_vec();
        let mut values = Cow::Borrowed(&**self.points);
        if scaling::has_scaled_feature(&features) {
            scaling::unscale_values(scaling::try_to_mut(&mut values)?, &features);
        }
        let mut missing_state = if self.imputation_centroids.is_some() {
            MissingState::Allowed
        } else {
            MissingState::Forbidden
        };
        if config.auto_level != AutoLevel::None && missing_state == MissingState::Allowed {
            let codes = auto::detect_missing_codes(&values, &features, &overrides);
            if !codes.is_empty() {
                preprocessor::add_missing_codes(
                    scaling::try_to_mut(&mut values)?,
                    &mut features,
                    &codes,
                );
                missing_state = MissingState::Present;
            }
        }
        if !self.has_fitted_bounds || matches!(values, Cow::Owned(_)) {
            scaling::compute_bounds(&values, &mut features);
        }
        fit::fit_scales(&values, &mut features, config, &overrides, watch)?;
        let mut imputation = ImputationResult::default();
        if missing_state == MissingState::Present || fit::has_clipping(&features) {
            imputation = fit::clip_and_impute(
                scaling::try_to_mut(&mut values)?,
                &mut features,
                missing_state,
                watch,
            )?;
        }
        if scaling::has_scaled_feature(&features) {
            scaling::scale_values(scaling::try_to_mut(&mut values)?, &features);
        }
        let points = match values {
            Cow::Borrowed(_) => self.points.clone(),
            Cow::Owned(values) => Arc::new(Points::new(values)),
        };
        Ok(Self {
            points,
            features: features.into(),
            imputation_centroids: imputation
                .imputation_centroids
                .map(Arc::new)
                .or_else(|| self.imputation_centroids.clone()),
            reliable_points: intersect_rows(self.reliable_points.clone(), imputation.reliable_rows),
            raw_points: match (&self.selection, self.preprocessing) {
                (None, None) => Some(self.points.clone()),
                _ => self.raw_points.clone(),
            },
            unedited_points: None,
            preprocessing: Some(config),
            has_fitted_bounds: true,
            sample: Arc::default(),
            jittered_sample: Arc::default(),
            ..self.clone()
        })
    }
}

/// Returns the indices that are in both ascending lists, where `None` stands for all rows.
fn intersect_rows(first: Option<Arc<[u32]>>, second: Option<Vec<u32>>) -> Option<Arc<[u32]>> {
    let Some(mut rows) = second else {
        return first;
    };
    if let Some(first) = first {
        rows.retain(|row| first.binary_search(row).is_ok());
    }
    Some(rows.into())
}
