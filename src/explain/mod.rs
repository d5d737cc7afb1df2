//! Converts events and results to text. The modules that this one builds on produce no sentences,
//! and no code parses the sentences.

mod calculation;
mod cluster_summary;
mod display_names;
mod document;
mod event_log;
mod gmm_and_merge_steps;
mod notation;
mod phrases;
mod preprocessing;
mod prototypes;
pub(crate) mod report;
mod statistics_tables;
mod step;
mod validity;

pub(crate) use calculation::Calculation;
pub(crate) use cluster_summary::{HeatmapDetail, SummaryBuilder};
pub(crate) use display_names::{
    DisplayName, format_cluster_title, format_name_or_number, format_row_title,
};
pub(crate) use document::{Cell, CellStyle, Line, build_entry, join_sections};
pub(crate) use event_log::EventFormatter;
pub(crate) use phrases::{
    ShowNumbers, describe_distinguishing_features, describe_stop_reason, format_prediction,
};
pub(crate) use preprocessing::{PreprocessingStep, describe_preprocessing_by_column};
pub(crate) use prototypes::format_prototype_cells;
pub use step::Step;
pub(crate) use validity::{
    describe_algorithm_choice, describe_alternatives, describe_evidence, describe_sweep_evidence,
    format_short_verdict, format_sweep_verdict, list_warnings,
};
