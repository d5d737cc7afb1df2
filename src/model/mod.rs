//! The saved model: its file format, and prediction for new rows and tables.

mod chunk_reader;
mod classifier;
mod mixture_parameters;
mod model_file;
mod output_columns;
mod prediction_stats;
mod range_check;
mod table_prediction;

pub use classifier::{Bounds, Model};
pub(crate) use model_file::is_model_file;
pub use output_columns::Extras;
pub(crate) use output_columns::{OutlierScores, OutputColumns};
pub(crate) use prediction_stats::{PredictionStats, RowOccurrences};
pub(crate) use range_check::RangeExcess;
