//! User-supplied initial prototypes: literal points, a table, or a saved model.

use std::sync::Arc;

use crate::cluster::{Algorithm, InitialWeights};
use crate::dataset::Dataset;
use crate::error::StartError;
use crate::model::{Model, is_model_file};
use crate::numeric::Matrix;
use crate::preprocess::{PreprocessingConfig, Scaling, unscale_row};
use crate::table::{ColumnList, Columns, Missing, Reading, Source, Table};
use crate::{Result, Watch};

/// The contents of a `--start` file.
#[derive(Clone)]
pub(super) enum InitFile {
    Table(Arc<Table>),
    Model(Arc<Model>),
}

impl InitFile {
    /// Loads `source` as a saved model if it is one, or else as a table with default options. Fails
    /// for a pipe.
    pub fn read(source: &Source, watch: &Watch) -> Result<Self> {
        match source {
            _ if source.is_pipe() => Err(StartError::NotFound(source.to_argument_string()).into()),
            Source::File(path) if is_model_file(path) => {
                Ok(Self::Model(Arc::new(Model::load(path)?)))
            }
            _ => Ok(Self::Table(Arc::new(Table::read_with_progress(
                source,
                &Reading::default(),
                watch,
            )?))),
        }
    }
}

/// Converts `points` to initial weights. They must be non-empty, finite and of equal length.
pub(crate) fn convert_points(points: &[Vec<f64>]) -> Result<InitialWeights, StartError> {
    let feature_count = points.first().map_or(0, Vec::len);
    if feature_count == 0 {
        Err(StartError::Empty)
    } else if points.iter().any(|point| point.len() != feature_count) {
        Err(StartError::Ragged)
    } else if !points.iter().flatten().all(|value| value.is_finite()) {
        Err(StartError::NotFinite)
    } else {
        Ok(InitialWeights::Values(Matrix::from_rows(
            feature_count,
            points,
        )))
    }
}

/// Converts a model's centres to initial weights in original units, for a run that computes its own
/// scaling.
pub(super) fn convert_model(model: &Model, algorithm: Algorithm) -> InitialWeights {
    // The same algorithm continues from the model's neurons, not from the clusters that they were
    // merged into.
    let fitted = if algorithm == model.algorithm() {
        model.fitted.base_model()
    } else {
        &model.fitted
    };
    let centres = fitted.compute_centres();
    let points = centres
        .rows()
        .map(|centre| unscale_row(&model.features, centre));
    InitialWeights::Values(Matrix::from_rows(model.features.len(), points))
}

/// Converts each row of `table` to an initial prototype over the features of `data`. Missing values
/// are an error.
pub(super) fn convert_table(
    table: &Arc<Table>,
    data: &Dataset,
    watch: &Watch,
) -> Result<InitialWeights> {
    let converted = data
        .schema()
        .map(|schema| schema.convert_units(table, watch))
        .transpose()?
        .flatten();
    let table = converted.map_or_else(|| table.clone(), Arc::new);
    let names = table.names();
    let columns = Columns {
        features: Some(ColumnList::of(&names, &find_feature_columns(&names, data)?)),
        missing: Some(Missing::Skip),
        ..Columns::default()
    };
    let points = Dataset::new(
        table.clone(),
        &columns,
        PreprocessingConfig::from_scaling(Scaling::None),
        watch,
    )?;
    if points.rows_used() < table.len() || points.features().len() != data.features().len() {
        return Err(StartError::Gaps((table.len() - points.rows_used()).max(1)).into());
    }
    Ok(InitialWeights::Values(
        points.points.to_dense().into_owned(),
    ))
}

/// Returns each feature's column index. Columns are matched by name, or by position if the counts
/// are equal and no name matches.
fn find_feature_columns(names: &[&str], data: &Dataset) -> Result<Vec<usize>, StartError> {
    let feature_names: Vec<&str> = data
        .features()
        .iter()
        .map(|feature| feature.name.as_str())
        .collect();
    if let Some(indices) = feature_names
        .iter()
        .map(|feature_name| names.iter().position(|name| name == feature_name))
        .collect()
    {
        return Ok(indices);
    }
    // Unnamed columns get the same generated names in every table, so those do not count as a
    // match.
    let has_common_names = feature_names
        .iter()
        .any(|name| names.contains(name) && !name.starts_with("column"));
    if names.len() == feature_names.len() && !has_common_names {
        return Ok((0..names.len()).collect());
    }
    Err(StartError::LacksColumns(
        feature_names.into_iter().map(String::from).collect(),
    ))
}
