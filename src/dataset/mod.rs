//! The preprocessed feature matrix, and how its rows and features map to the source table.

mod class_labels;
mod from_rows;
mod from_table;
mod jittered_sample;
mod raw_values;
mod row_source;
mod sample;
pub(crate) mod schema;
mod source_table;
mod supplementary_columns;
#[cfg(test)]
mod tests;
mod training_data;
mod warnings;

pub(crate) use class_labels::ClassLabels;
pub(crate) use jittered_sample::{CACHED_NEIGHBOUR_COUNT, JitteredSample};
pub(crate) use raw_values::RawValues;
pub(crate) use row_source::{RowMajorSlice, RowSource};
pub(crate) use sample::Sample;
pub(crate) use schema::Schema;
pub use source_table::Selection;
pub(crate) use supplementary_columns::SupplementaryColumns;
pub use training_data::Dataset;
pub(crate) use warnings::ImputationMethod;
