//! Errors in loading or applying a saved model.

use super::flag::FlagError;
use crate::text::{format_count, format_thousands};

/// Why a model cannot be read or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The file is not an alike model.
    #[error("this is not an alike model")]
    NotAModel,
    /// A later version of alike saved it.
    #[error("the model has format version {found}, newer than the {known} that this alike reads")]
    Newer {
        /// The file's version.
        found: u64,
        /// The latest supported version.
        known: u64,
    },
    /// It is not the JSON of a model.
    #[error("the model is damaged: {0}")]
    Json(serde_json::Error),
    /// One of its settings is not valid.
    #[error("the model is damaged: {0}")]
    Setting(FlagError),
    /// Its contents fail validation.
    #[error("the model is damaged: {0}")]
    Flaw(Flaw),
    /// It has no prototypes.
    #[error("the model was saved before it had any prototype, so it can label nothing")]
    Untrained,
    /// A row to classify has the wrong length, or a value that is not finite.
    #[error("the model needs {features} finite numbers, and was given {row:?}")]
    BadRow {
        /// The model's number of features.
        features: usize,
        /// What it was given.
        row: Vec<f64>,
    },
    /// The values to classify do not make whole rows.
    #[error("{values} values do not make rows of {features}")]
    PartRow {
        /// How many were given.
        values: usize,
        /// The model's number of features.
        features: usize,
    },
    /// The file exceeds the size limit.
    #[error("the model file exceeds the limit of {} bytes", format_thousands(*.max_bytes as usize))]
    TooLarge {
        /// The limit, which applies after decompression.
        max_bytes: u64,
    },
    /// The array to classify does not have one column per feature.
    #[error("the model has {}, and the array has {}", format_count(*.features, "feature"), format_count(*.columns, "column"))]
    ColumnCount {
        /// The array's number of columns.
        columns: usize,
        /// The model's number of features.
        features: usize,
    },
}

/// The part of a saved model that fails validation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// The decision rule has an invalid parameter.
    #[error("its rule is out of range")]
    Rule,
    /// There are too many neurons, or they have the wrong number of weights.
    #[error("its weights do not fit its features")]
    Shape,
    /// A weight is too large to square.
    #[error("a weight is out of range")]
    Weight,
    /// The lattice has another number of neurons than the weights.
    #[error("its lattice does not fit its weights")]
    Lattice,
    /// A feature's scale would give non-finite values.
    #[error("a feature's scale is out of range")]
    Scale,
    /// The description of its source table is inconsistent.
    #[error("its table's columns are out of range")]
    Table,
    /// Its outlier model is invalid.
    #[error("its outlier model is out of range")]
    Usual,
    /// Two features come from the same cell in the same way.
    #[error("a feature occurs twice")]
    RepeatedFeature,
}
