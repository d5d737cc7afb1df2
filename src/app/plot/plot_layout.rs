//! Divides a canvas between the plot frame and its tick labels, and chooses the viewport.

use super::projection::{Point2, Projection2d};
use super::viewport::{Tick, Viewport};
use crate::cluster::{DecisionRule, Shape};

/// Height-to-width ratio of a terminal cell.
const CELL_ASPECT: usize = 2;
/// Leaves a blank line between y-axis labels.
const LINES_PER_TICK: usize = 2;
/// Fits a short number and a space.
const COLUMNS_PER_TICK: usize = 6;
/// Two ticks are needed to show the scale.
const MIN_TICKS: usize = 2;
/// Upper limits on the tick counts, to avoid clutter in a large frame.
const MAX_Y_TICKS: usize = 8;
const MAX_X_TICKS: usize = 10;
/// The y-axis labels take at most the canvas width divided by this.
const GUTTER_WIDTH_DIVISOR: usize = 3;

/// Above this ratio of the axis ranges, equal scales would flatten the data to a line.
const MAX_EQUAL_SCALE_ASPECT: f64 = 50.0;
/// Radius to keep in view around the unit circle, since the neuron numbers are drawn outside it.
const UNIT_CIRCLE_EXTENT: f64 = 1.2;

/// The grid of cells available for drawing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Canvas {
    pub columns: usize,
    pub lines: usize,
    /// Whether the tick labels must fit inside the grid.
    pub includes_tick_labels: bool,
    /// Whether the plot is for a projector, and must be legible from a distance.
    pub is_presentation_mode: bool,
}

impl Canvas {
    /// Whether each of `row_count` rows is drawn as a large labelled marker.
    fn has_large_rows(self, row_count: usize) -> bool {
        /// More large markers would crowd an 80×24 screen.
        const MAX_LARGE_ROWS: usize = 24;
        self.is_presentation_mode && row_count <= MAX_LARGE_ROWS
    }
}

pub(super) struct PlotLayout {
    pub viewport: Viewport,
    pub ticks: [Vec<Tick>; 2],
    pub gutter: usize,
    pub columns: usize,
    pub lines: usize,
    pub is_presentation_mode: bool,
    pub has_large_rows: bool,
}

impl PlotLayout {
    /// Lays out a frame that contains the rows, the shapes and the probe, or else the given
    /// `window`.
    pub fn new(
        projection: &Projection2d,
        shapes: &[Shape],
        probe: Option<Point2>,
        window: Option<[f64; 4]>,
        rule: &DecisionRule,
        canvas: Canvas,
    ) -> Self {
        let extra_points = shapes
            .iter()
            .flat_map(|shape| list_extent_points(projection, shape))
            .chain(probe);
        let unconstrained_viewport = Viewport::new(projection, extra_points, window);
        let has_origin = shapes
            .iter()
            .any(|shape| matches!(shape, Shape::Origin { .. }));
        // Equal scales are pointless for two features out of many, which do not preserve distances,
        // and for ART's boxes.
        let shows_distances =
            projection.axis_features().is_none() || projection.feature_count() == 2;
        let has_boxes = matches!(
            rule,
            DecisionRule::FuzzyArt { .. } | DecisionRule::Art1 { .. }
        );
        // The exception is a small teaching example, in which students compare the side lengths of
        // boxes.
        let is_distance_based =
            (!has_boxes || canvas.has_large_rows(projection.len())) && projection.len() > 0;
        let [x_range, high] = projection.bounds.map(|(low, high)| high - low);
        let is_elongated = projection.axis_features().is_some()
            && x_range.max(high) > MAX_EQUAL_SCALE_ASPECT * x_range.min(high)
            && x_range.min(high) > 0.0;
        let has_equal_scales = !projection.is_strip()
            && (has_origin || (is_distance_based && shows_distances && !is_elongated));
        let lines = canvas
            .lines
            .saturating_sub(usize::from(canvas.includes_tick_labels))
            .max(1);
        let viewport_for = |columns: usize| {
            let aspect = columns as f64 / (CELL_ASPECT * lines) as f64;
            if has_equal_scales {
                unconstrained_viewport.with_equal_scales(aspect)
            } else {
                unconstrained_viewport
            }
        };
        let max_y_ticks = (lines / LINES_PER_TICK).clamp(MIN_TICKS, MAX_Y_TICKS);
        let compute_y_ticks =
            |viewport: Viewport| viewport.compute_ticks(1, &projection.axes[1], max_y_ticks);

        let mut gutter = 0;
        if canvas.includes_tick_labels {
            let trial_ticks = compute_y_ticks(viewport_for(canvas.columns.max(1)));
            let max_label_width = trial_ticks
                .iter()
                .map(|tick| tick.label.len() + 1)
                .max()
                .unwrap_or(0);
            gutter = max_label_width.min(canvas.columns / GUTTER_WIDTH_DIVISOR);
        }
        let columns = canvas.columns.saturating_sub(gutter).max(1);
        let viewport = viewport_for(columns);
        let max_x_ticks = (columns / COLUMNS_PER_TICK).clamp(MIN_TICKS, MAX_X_TICKS);
        let ticks = [
            viewport.compute_ticks(0, &projection.axes[0], max_x_ticks),
            compute_y_ticks(viewport),
        ];
        Self {
            viewport,
            ticks,
            gutter,
            columns,
            lines,
            is_presentation_mode: canvas.is_presentation_mode,
            has_large_rows: canvas.has_large_rows(projection.len()),
        }
    }
}

/// Returns the points that the viewport must contain for `shape` to be visible.
fn list_extent_points(projection: &Projection2d, shape: &Shape) -> Vec<Point2> {
    match shape {
        Shape::Neuron { position, .. } => vec![projection.project(position)],
        Shape::Origin { has_unit_sphere } => {
            let radius = if *has_unit_sphere {
                UNIT_CIRCLE_EXTENT
            } else {
                0.0
            };
            let [x, y] = projection.origin();
            vec![[x - radius, y - radius], [x + radius, y + radius]]
        }
        _ => Vec::new(),
    }
}
