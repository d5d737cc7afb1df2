//! Builds a dataset from the feature columns of a table.

use std::sync::Arc;

use super::source_table::Selection;
use super::training_data::Dataset;
use crate::error::ColumnError;
use crate::numeric::{Matrix, MixedMatrix, Points};
use crate::preprocess::{
    AutoLevel, Feature, FeatureEncoding, ImputationResult, MissingState, PreprocessingConfig,
    Preprocessor, RowMap, Scale, Scaling, auto, encode, fit, preprocessor, scaling,
};
use crate::table::{Columns, Missing, Reason, Roles, Table, Verdict};
use crate::watch::Stage;
use crate::{Result, Watch};

/// Where the features' bounds, imputed values and scales come from.
#[derive(Clone, Copy)]
enum ParameterSource {
    /// From a saved model, unchanged.
    Model,
    /// From the table before it was edited, where they were fitted with this configuration.
    UneditedTable(PreprocessingConfig),
    /// Fitted on this table's rows. Without a configuration, the values stay unscaled.
    Fitted(Option<PreprocessingConfig>),
}

impl Dataset {
    /// Builds an unscaled dataset from a table. Any option that `columns` leaves unset is inferred.
    pub fn from_table(table: impl Into<Arc<Table>>, columns: &Columns) -> Result<Self> {
        Self::from_selected_columns(table.into(), columns, None, &Watch::default())
    }

    /// As [`from_table`](Self::from_table), but preprocessed in place according to `config`.
    pub(crate) fn new(
        table: Arc<Table>,
        columns: &Columns,
        config: PreprocessingConfig,
        watch: &Watch,
    ) -> Result<Self> {
        Self::from_selected_columns(table, columns, Some(config), watch)
    }

    /// Builds a dataset with a saved model's `features`. They keep their scales unless `config` is
    /// given.
    pub(crate) fn from_model_features(
        table: Arc<Table>,
        columns: &Columns,
        features: Vec<Feature>,
        config: Option<PreprocessingConfig>,
        watch: &Watch,
    ) -> Result<Self> {
        let Roles {
            mut column_roles,
            features: inferred,
        } = table.resolve_roles(columns)?;
        let column_indices =
            encode::find_feature_columns(&features, &table.storage.layout().names)?;
        for column_index in inferred
            .into_iter()
            .filter(|column_index| !column_indices.contains(column_index))
        {
            column_roles[column_index] = Verdict::unused(Reason::NotInModel);
        }
        for &column_index in &column_indices {
            if column_roles[column_index].reason.scale_override().is_none() {
                column_roles[column_index] = Verdict::feature(Reason::InModel);
            }
        }
        let parameter_source =
            config.map_or(ParameterSource::Model, |_| ParameterSource::Fitted(config));
        Self::build(
            Selection {
                row_name_column: table.find_row_name_column(columns.row_names.as_ref())?,
                selected_rows: None,
                table,
                column_roles,
                feature_columns: column_indices,
            },
            features,
            parameter_source,
            columns.missing,
            watch,
        )
    }

    /// Builds the dataset of an `edited` copy of the table with the same features and scales, so
    /// that fitted prototypes stay valid.
    pub(crate) fn rebuild_after_edits(
        &self,
        edited: Arc<Table>,
        columns: &Columns,
        config: PreprocessingConfig,
        watch: &Watch,
    ) -> Result<Self> {
        let Some(source) = self.selection() else {
            return Self::new(edited, columns, config, watch);
        };
        let selection = Selection {
            row_name_column: source.row_name_column,
            selected_rows: None,
            table: edited,
            column_roles: source.column_roles.clone(),
            feature_columns: source.feature_columns.clone(),
        };
        let parameter_source = ParameterSource::UneditedTable(config);
        Ok(Self {
            unedited_points: Some(self.points.clone()),
            ..Self::build(
                selection,
                self.features.to_vec(),
                parameter_source,
                columns.missing,
                watch,
            )?
        })
    }

    /// Converts a dataset that was built from a copy of some `rows` of `full_table` into one that
    /// refers to `full_table`.
    pub(crate) fn into_subset_of(
        self,
        full_table: Arc<Table>,
        rows: Arc<[u32]>,
        columns: &Columns,
    ) -> Result<Self> {
        let Some(source) = self.selection() else {
            return Ok(self);
        };
        let used = (0..self.rows_used()).map(|point| rows[self.used.row(point)]);
        Ok(Self {
            used: RowMap::from(Some(used.collect())),
            source_row_count: full_table.len(),
            selection: Some(Arc::new(Selection {
                row_name_column: full_table.find_row_name_column(columns.row_names.as_ref())?,
                selected_rows: Some(rows),
                table: full_table,
                column_roles: source.column_roles.clone(),
                feature_columns: source.feature_columns.clone(),
            })),
            ..self
        })
    }

    fn from_selected_columns(
        table: Arc<Table>,
        columns: &Columns,
        config: Option<PreprocessingConfig>,
        watch: &Watch,
    ) -> Result<Self> {
        let mut roles = table.resolve_roles(columns)?;
        let auto_level = config.map_or(AutoLevel::None, |config| config.auto_level);
        if auto_level != AutoLevel::None && columns.features.is_none() && !roles.features.is_empty()
        {
            auto::select_features(&table, &mut roles, auto_level)?;
        }
        if config.is_some() && auto_level == AutoLevel::None && columns.log.is_some() {
            return Err(ColumnError::LogNeedsAuto.into());
        }
        let Roles {
            column_roles,
            features: feature_columns,
        } = roles;
        if feature_columns.is_empty() {
            let columns = table.storage.layout().names.clone();
            let reasons = column_roles
                .iter()
                .map(|column_role| column_role.reason.to_string())
                .collect();
            return Err(ColumnError::NoFeatures { columns, reasons }.into());
        }
        let mut features = Vec::new();
        for column_index in feature_columns {
            features.extend(Feature::from_column(&table.columns[column_index])?);
        }
        let column_indices =
            encode::find_feature_columns(&features, &table.storage.layout().names)?;
        let selection = Selection {
            row_name_column: table.find_row_name_column(columns.row_names.as_ref())?,
            selected_rows: None,
            table,
            column_roles,
            feature_columns: column_indices,
        };
        Self::build(
            selection,
            features,
            ParameterSource::Fitted(config),
            columns.missing,
            watch,
        )
    }

    /// Encodes the features, drops unusable rows, and then fits scales, clips, imputes and scales.
    fn build(
        selection: Selection,
        mut features: Vec<Feature>,
        parameter_source: ParameterSource,
        missing: Option<Missing>,
        watch: &Watch,
    ) -> Result<Self> {
        watch.report_progress(Stage::Scaling, None)?;
        let Selection {
            table,
            feature_columns: column_indices,
            ..
        } = &selection;
        let mut values = encode::encode_table(table, &features, column_indices, watch)?;
        let overrides = selection.collect_scale_overrides();
        let config = match parameter_source {
            ParameterSource::Model => None,
            ParameterSource::UneditedTable(config) => Some(config),
            ParameterSource::Fitted(config) => config,
        };
        if matches!(parameter_source, ParameterSource::Fitted(Some(config)) if config.auto_level != AutoLevel::None)
        {
            let codes = auto::detect_missing_codes(&values, &features, &overrides);
            preprocessor::add_missing_codes(&mut values, &mut features, &codes);
        }
        let missing = match parameter_source {
            ParameterSource::Model if preprocessor::has_imputed_means(&features) => Missing::Mean,
            _ => missing.unwrap_or_default(),
        };
        if let ParameterSource::Fitted(_) = parameter_source {
            reset_fitted_parameters(&values, &mut features, missing);
        }
        let is_complete = is_complete(&selection, &features);
        let used = if is_complete {
            RowMap::default()
        } else {
            drop_incomplete_rows(&selection, &mut values, &features, missing)?
        };
        watch.check_cancelled()?;
        let missing_state = match missing {
            Missing::Keep if !is_complete && values.has_missing() => MissingState::Present,
            Missing::Keep => MissingState::Allowed,
            Missing::Skip | Missing::Mean => MissingState::Forbidden,
        };
        if let ParameterSource::Fitted(_) = parameter_source {
            // The reader has already computed each column's bounds.
            if is_complete {
                copy_column_bounds(&selection, &mut features);
            } else {
                scaling::compute_bounds(&values, &mut features);
            }
            // Imputation needs comparable distances, so use min-max scaling even if no scaling was
            // requested.
            let default_config = PreprocessingConfig::from_scaling(Scaling::Range);
            fit::fit_scales(
                &values,
                &mut features,
                config.unwrap_or(default_config),
                &overrides,
                watch,
            )?;
        }
        let ImputationResult {
            imputation_centroids: centroids,
            reliable_rows,
        } = fit::clip_and_impute(&mut values, &mut features, missing_state, watch)?;
        if let ParameterSource::Fitted(None) = parameter_source {
            for feature in &mut features {
                feature.scale = Scale::IDENTITY;
            }
        }
        if scaling::has_scaled_feature(&features) {
            scaling::scale_values(&mut values, &features);
        }
        let centroids = centroids.unwrap_or_else(|| Matrix::new(features.len()));
        Ok(Self {
            points: Arc::new(Points::new(values)),
            used,
            reliable_points: reliable_rows.map(Arc::from),
            features: features.into(),
            imputation_centroids: (missing == Missing::Keep).then(|| Arc::new(centroids)),
            source_row_count: table.len(),
            preprocessing: config,
            has_fitted_bounds: matches!(parameter_source, ParameterSource::Fitted(_)),
            selection: Some(Arc::new(selection)),
            raw_points: None,
            unedited_points: None,
            class_labels: Arc::default(),
            sample: Arc::default(),
            jittered_sample: Arc::default(),
        })
    }
}

/// Whether every row has a number for every feature. If so, two passes over the rows are skipped.
fn is_complete(selection: &Selection, features: &[Feature]) -> bool {
    let table = &selection.table;
    let is_complete_column = |(feature, &column_index): (&Feature, &usize)| {
        feature.encoding == FeatureEncoding::Number
            && feature.missing_codes.is_empty()
            && table.columns[column_index].stats.number_count == table.len()
    };
    !table.is_empty()
        && features
            .iter()
            .zip(&selection.feature_columns)
            .all(is_complete_column)
}

/// Sets each feature's bounds from the statistics of its entire column.
fn copy_column_bounds(selection: &Selection, features: &mut [Feature]) {
    for (feature, &column_index) in features.iter_mut().zip(&selection.feature_columns) {
        let stats = &selection.table.columns[column_index].stats;
        feature.min = stats.min;
        feature.max = stats.max;
        feature.is_binary = stats.is_binary();
    }
}

/// Clears the imputed values and ranges that were fitted on another table, and computes the means
/// under `Missing::Mean`.
fn reset_fitted_parameters(values: &MixedMatrix, features: &mut [Feature], missing: Missing) {
    for feature in &mut *features {
        feature.imputed_value = None;
        feature.valid_range = None;
        feature.clip_range = None;
    }
    if missing == Missing::Mean {
        scaling::compute_bounds(values, features);
        scaling::set_imputed_means(values, features);
    }
}

/// Drops the rows that will not be imputed. Returns an error if no row remains.
fn drop_incomplete_rows(
    selection: &Selection,
    values: &mut MixedMatrix,
    features: &[Feature],
    missing: Missing,
) -> Result<RowMap> {
    let Selection {
        table,
        feature_columns: column_indices,
        ..
    } = selection;
    let preprocessor = Preprocessor::new(features, None);
    let used = match missing {
        Missing::Keep => preprocessor.drop_mostly_missing_rows(values, &table.scan_stats),
        Missing::Skip | Missing::Mean => {
            preprocessor.preprocess_or_drop_rows(values, &table.scan_stats)?
        }
    };
    if values.is_empty() && !table.is_empty() {
        let sparsest = column_indices
            .iter()
            .map(|&column_index| &table.columns[column_index])
            .max_by_key(|column| column.missing_count);
        let column = sparsest
            .map(|column| column.name.clone())
            .unwrap_or_default();
        return Err(ColumnError::AllRowsHaveGaps { column }.into());
    }
    Ok(used)
}
