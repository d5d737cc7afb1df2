//! Supplementary columns: those that are not features, but can describe the clusters.

use super::training_data::Dataset;
use crate::Result;
use crate::numeric::Matrix;
use crate::preprocess::{Feature, FeatureEncoding};
use crate::table::{Column, ColumnType, Reason, Role, Verdict, sample_row_indices};

/// With more levels than this, no single level characterises a cluster.
const MAX_LEVELS: usize = 60;
/// With more columns than this, some would appear informative by chance.
const MAX_COLUMNS: usize = 200;

/// The values of the supplementary columns in a sample of the points.
pub(crate) struct SupplementaryColumns {
    pub features: Vec<Feature>,
    pub points: Vec<usize>,
    /// Unscaled, with NaN for a missing value.
    pub values: Matrix,
    /// For each feature: its column's index, and the encoded value that it indicates if it is one-hot.
    sources: Vec<(usize, Option<f64>)>,
}

/// A feature's value from an `encoded` cell.
fn get_feature_value(encoded: f64, indicated: Option<f64>) -> f64 {
    match indicated {
        Some(indicated) if !encoded.is_nan() => f64::from(encoded == indicated),
        _ => encoded,
    }
}

impl SupplementaryColumns {
    /// Calls `visit` with each of some `features`, given by their ascending indices, and its values in
    /// all points of `data`.
    pub fn visit_all_points(
        &self,
        data: &Dataset,
        features: &[usize],
        mut visit: impl FnMut(usize, Matrix),
    ) {
        let Some(selection) = data.selection() else {
            return;
        };
        for same_column in features.chunk_by(|a, b| self.sources[*a].0 == self.sources[*b].0) {
            let encoded = selection
                .table
                .encode_column(self.sources[same_column[0]].0);
            for &feature in same_column {
                let get_row = |point| {
                    [get_feature_value(
                        encoded[data.used.row(point)],
                        self.sources[feature].1,
                    )]
                };
                visit(
                    feature,
                    Matrix::from_rows(1, (0..data.rows_used()).map(get_row)),
                );
            }
        }
    }
}

/// Whether `column` is the class, or an unused column that is informative (unlike an ID or a
/// constant). A text column must also have at most `MAX_LEVELS` levels.
fn can_describe_clusters(column: &Column, column_role: &Verdict, inferred_reason: Reason) -> bool {
    use crate::table::Reason::{Code, Constant, Dates, Empty, FreeText, Id, RowNumber};
    let has_few_values = column.column_type != ColumnType::Text
        || column
            .level_count()
            .is_some_and(|levels| levels <= MAX_LEVELS);
    let is_uninformative = matches!(
        inferred_reason,
        Id | RowNumber | Code | Dates | FreeText | Constant | Empty | Reason::EarlierOutput
    );
    has_few_values
        && (column_role.role == Role::Class
            || (column_role.role == Role::LeftOut && !is_uninformative))
}

/// A one-hot feature for each number in a column's `sample`, with that number.
fn create_one_hot_features(column: &Column, sample: &[f64]) -> Vec<(Feature, Option<f64>)> {
    let mut codes = Vec::from_iter(sample.iter().copied().filter(|code| !code.is_nan()));
    codes.sort_by(f64::total_cmp);
    codes.dedup();
    Vec::from_iter(
        codes
            .into_iter()
            .map(|code| (Feature::one_hot(&column.name, code.to_string()), Some(code))),
    )
}

impl Dataset {
    /// Returns `None` if the table has no supplementary column.
    pub(crate) fn sample_supplementary_columns(&self) -> Result<Option<SupplementaryColumns>> {
        let Some(selection) = self.selection() else {
            return Ok(None);
        };
        let table = &selection.table;
        let is_eligible = |&column_index: &usize| {
            let column = &table.columns[column_index];
            column.column_type != ColumnType::Empty
                && can_describe_clusters(
                    column,
                    &selection.column_roles[column_index],
                    table.inferred_reason(column_index),
                )
        };
        let column_indices = Vec::from_iter(
            (0..table.columns.len())
                .filter(is_eligible)
                .take(MAX_COLUMNS),
        );
        let mut features = Vec::new();
        let mut columns = Vec::new();
        let mut sources = Vec::new();
        for (&column_index, sample) in column_indices
            .iter()
            .zip(table.sample_columns(&column_indices)?)
        {
            let column = &table.columns[column_index];
            let has_codes =
                selection.column_roles[column_index].role == Role::Class || column.is_nominal();
            let with_level = |(feature, level): (Feature, u32)| {
                let indicated = feature.is_one_hot().then_some(level.into());
                (feature, indicated)
            };
            let column_features = match column.column_type {
                ColumnType::Numeric if has_codes => create_one_hot_features(column, &sample),
                _ => Feature::from_column(column)?
                    .into_iter()
                    .zip(0..)
                    .map(with_level)
                    .collect(),
            };
            for (mut feature, indicated) in column_features {
                columns.push(Vec::from_iter(
                    sample
                        .iter()
                        .map(|&encoded| get_feature_value(encoded, indicated)),
                ));
                sources.push((column_index, indicated));
                if feature.encoding == FeatureEncoding::Number {
                    feature.min = column.stats.min;
                    feature.max = column.stats.max;
                }
                features.push(feature);
            }
        }
        if features.is_empty() {
            return Ok(None);
        }
        let mut supplementary = SupplementaryColumns {
            values: Matrix::new(features.len()),
            features,
            sources,
            points: Vec::new(),
        };
        for (sample_index, row) in sample_row_indices(table.len(), table.columns.len())
            .into_iter()
            .enumerate()
        {
            if let Some(point) = self.used.point(row) {
                supplementary.points.push(point);
                supplementary.values.push(&Vec::from_iter(
                    columns.iter().map(|column| column[sample_index]),
                ));
            }
        }
        Ok(Some(supplementary))
    }
}
