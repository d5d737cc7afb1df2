//! The snapshot that the engine sends to the UI. Rendering one never requires a pass over all rows.

use std::sync::Arc;

use super::cursor::HitResult;
use super::error::DisplayError;
use super::interpolation::AnimationMode;
use super::pixels;
use super::request::Request;
use super::som_view::SomViewData;
use super::summary::ResultSummary;
use crate::app::error_hints;
use crate::app::plot::{ClusterColours, Scene};
use crate::cluster::{Activation, Algorithm, Event, FittedModel, Phase, ScheduleValues, Status};
use crate::dataset::{Dataset, Selection};
use crate::explain::{
    Calculation, Line, PreprocessingStep, Step, describe_preprocessing_by_column,
    format_name_or_number, report,
};
use crate::numeric::SortedSample;
use crate::outliers::{OddCell, OddRows};
use crate::preprocess::{Feature, RowMap, compute_outer_fences};
use crate::selection::Sweep;
use crate::settings::Settings;
use crate::table::{ColumnSummary, Role, RowNameColumn, Table, Verdict};

#[derive(Clone)]
pub(in crate::app::tui) struct Snapshot {
    pub request: Request,
    /// False while the run is still advancing to the requested position.
    pub has_reached_position: bool,
    /// Whether the clusters are an approximation fitted to a sample.
    pub is_preview: bool,
    /// Whether this is the worker's last snapshot for the request.
    pub is_final: bool,
    pub dataset_info: Option<Arc<DatasetInfo>>,
    pub run_snapshot: Option<RunSnapshot>,
    pub summary: Option<Arc<ResultSummary>>,
    /// Why the request could not be completed.
    pub error: Option<DisplayError>,
    pub scene: Option<Arc<Scene>>,
    /// Row indices in the dataset pane's order, or `None` for all rows in table order.
    pub row_list: Option<Arc<Vec<u32>>>,
    pub hit_result: HitResult,
    /// Oldest first.
    pub log: Vec<Step>,
    pub view_data: ViewData,
}

/// A dataset's metadata, without its feature matrix.
pub(in crate::app::tui) struct DatasetInfo {
    pub table: Arc<Table>,
    pub features: Vec<Feature>,
    pub role_assignments: Vec<Verdict>,
    /// The preprocessing steps applied to each column.
    pub preprocessing_steps: Vec<Vec<PreprocessingStep>>,
    /// The table column of each feature.
    pub feature_columns: Vec<usize>,
    pub row_map: RowMap,
    pub class_column: Option<usize>,
    pub row_name_column: Option<RowNameColumn>,
    /// Column indices in the dataset pane's order: row names, class, features, then the rest.
    pub column_order: Vec<usize>,
    /// Approximate width in terminal cells needed to show all columns.
    pub display_width: usize,
    /// Each feature's scaled mean and standard deviation, excluding extreme values.
    pub moments: Vec<[f64; 2]>,
    pub pixel_features: Vec<Option<usize>>,
    pub used_row_count: usize,
    /// Whether further edits are known to leave the feature scaling unchanged.
    pub has_fixed_scale: bool,
    pub size_descriptions: [String; 2],
    pub notes: Vec<String>,
}

/// Estimates each feature's mean and standard deviation from a sample, excluding extreme values.
fn estimate_moments(data: &Dataset) -> Vec<[f64; 2]> {
    /// Sufficient precision for choosing among a few tints.
    const SAMPLE_SIZE: usize = 500;
    let sample = data
        .points
        .select_dense_rows(&crate::numeric::sample_indices(
            data.rows_used(),
            SAMPLE_SIZE,
            0,
        ));
    let estimate_for_feature = |index: usize| {
        let [low, high] =
            compute_outer_fences(sample.column(index)).unwrap_or([f64::MIN, f64::MAX]);
        let inliers = SortedSample::from_values(
            sample
                .column(index)
                .filter(|value| (low..=high).contains(value)),
        );
        inliers.map_or([0.0; 2], |inliers| {
            [inliers.mean(), inliers.variance().sqrt()]
        })
    };
    (0..sample.width()).map(estimate_for_feature).collect()
}

/// Whether the features are named red, green and blue (or r, g and b), in that order.
pub(in crate::app::tui) fn are_rgb_channels(features: &[Feature]) -> bool {
    const CHANNELS: [[&str; 2]; 3] = [["red", "r"], ["green", "g"], ["blue", "b"]];
    let mut pairs = features.iter().zip(CHANNELS);
    features.len() == CHANNELS.len()
        && pairs.all(|(feature, names)| names.contains(&&*feature.name.to_lowercase()))
}

impl DatasetInfo {
    pub fn row_title(&self, row: usize) -> String {
        format_name_or_number(self.row_name(row).as_deref(), row + 1)
    }

    pub fn row_name(&self, row: usize) -> Option<String> {
        self.table.row_name(self.row_name_column?, row)
    }

    pub(super) fn new(data: &Dataset, selection: &Selection) -> Self {
        /// Width of the border, cursor, row number and cluster label; and the minimum width of a
        /// column.
        const FIXED_WIDTH: usize = 15;
        const MIN_COLUMN_WIDTH: usize = 5;
        /// Number of leading rows used to estimate column widths.
        const WIDTH_SAMPLE_ROWS: usize = 8;
        let table = &selection.table;
        let rows =
            Vec::from_iter((0..table.len().min(WIDTH_SAMPLE_ROWS)).map(|row| table.cells(row)));
        let column_width = |(column, name): (usize, &str)| {
            rows.iter()
                .map(|cells| cells[column].len())
                .fold(name.len().max(MIN_COLUMN_WIDTH), usize::max)
                + 2
        };
        let row_name_column = selection.row_name_column;
        let class_column = selection.class_column();
        let mut column_order: Vec<usize> = (0..selection.column_roles.len()).collect();
        column_order.sort_by_key(|&column| {
            (
                Some(column) != row_name_column.map(|row_name_column| row_name_column.column),
                Some(column) != class_column,
                selection.column_roles[column].role != Role::Feature,
            )
        });
        Self {
            table: selection.table.clone(),
            features: data.features().to_vec(),
            role_assignments: selection.column_roles.clone(),
            preprocessing_steps: describe_preprocessing_by_column(data),
            feature_columns: selection.feature_columns.clone(),
            row_map: data.used.clone(),
            class_column,
            column_order,
            row_name_column,
            display_width: FIXED_WIDTH
                + table
                    .names()
                    .into_iter()
                    .enumerate()
                    .map(column_width)
                    .sum::<usize>(),
            moments: estimate_moments(data),
            pixel_features: pixels::map_pixels_to_features(selection),
            used_row_count: data.rows_used(),
            has_fixed_scale: data.unedited_points.is_some(),
            size_descriptions: report::format_dimensions(data),
            notes: error_hints::format_notes(data),
        }
    }
}

/// The state of a run at one step.
#[derive(Clone)]
pub(in crate::app::tui) struct RunSnapshot {
    pub algorithm: Algorithm,
    /// The effective settings, including defaults.
    pub settings: Settings,
    pub step: u64,
    pub epoch: usize,
    pub status: Status,
    pub schedule_values: Option<ScheduleValues>,
    pub animation_mode: AnimationMode,
    pub network: Arc<FittedModel>,
    pub labels: Arc<Vec<u32>>,
    pub cluster_sizes: Vec<usize>,
    pub unknown_count: usize,
    pub cluster_colours: ClusterColours,
    /// The event of the latest step, unless the run has ended.
    pub event: Option<Event>,
    pub sweep: Option<Arc<Sweep>>,
    /// The network's response to the probe.
    pub probe_response: Option<Activation>,
    /// If the network rejects the probe as unknown, the value most responsible.
    pub unknown_cause: Option<OddCell>,
}

/// One of several side-by-side plots.
pub(in crate::app::tui) struct Subplot {
    pub title: String,
    pub note: String,
    pub scene: Option<Scene>,
}

#[derive(Clone)]
pub(in crate::app::tui) struct Bitmaps {
    /// The network's response to the displayed row, and that row's scaled values.
    pub displayed_row: Option<(Activation, Vec<f64>)>,
    /// A sample of the training rows.
    pub rows: Vec<Bitmap>,
}

#[derive(Clone)]
pub(in crate::app::tui) struct Bitmap {
    pub point: usize,
    pub label: u32,
    /// Scaled feature values.
    pub values: Vec<f64>,
}

/// The additional data that the open view needs.
#[derive(Clone, Default)]
pub(in crate::app::tui) enum ViewData {
    #[default]
    None,
    Profile(Arc<Vec<Line>>),
    Sweep(Arc<Sweep>),
    Outliers(Arc<OddRows>),
    Map(Arc<SomViewData>),
    Explanation(Option<(Phase, Calculation)>),
    Bitmaps(Bitmaps),
    Columns(Arc<Vec<ColumnSummary>>),
    Subplots(Arc<Vec<Subplot>>),
}
