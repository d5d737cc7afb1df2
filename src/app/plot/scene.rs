//! The contents of a plot, independent of the output format.

use std::sync::Arc;

use super::colour_mapping::ColourMapping;
use super::palette::ColourRole;
use super::plot_layout::PlotLayout;
use super::projection::{Point2, Projection2d};
use super::raster;
use super::raster::Cell;
use super::viewport::{Tick, Viewport, clip_segment};

/// A neuron with a smaller update strength barely moves, and is not highlighted.
pub(super) const MIN_HIGHLIGHT_ACTIVATION: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stroke {
    pub endpoints: [Point2; 2],
    pub colour_role: ColourRole,
    pub line_style: LineStyle,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LineStyle {
    Solid,
    /// Twice as thick.
    Bold,
    Dashed,
    /// A side of an axis-aligned box, drawn with box-drawing characters in a terminal.
    BoxDrawing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MarkerKind {
    Neuron {
        index: usize,
        is_dead: bool,
        activation: f64,
    },
    Origin,
    /// An arrowhead, with its direction in radians, anticlockwise from the positive x-axis.
    ArrowHead {
        angle: f64,
    },
    /// The row that is being presented.
    CurrentRow,
    Probe,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Marker {
    pub position: Point2,
    pub kind: MarkerKind,
    pub colour_role: ColourRole,
}

/// Text drawn next to a position in frame coordinates.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TextLabel {
    pub position: Point2,
    pub text: String,
    pub colour_role: ColourRole,
}

pub(crate) struct Scene {
    pub projection: Arc<Projection2d>,
    pub viewport: Viewport,
    pub ticks: [Vec<Tick>; 2],
    /// The number of columns to the left of the frame, for tick labels.
    pub gutter: usize,
    pub columns: usize,
    pub lines: usize,
    pub cells: Vec<Cell>,
    /// The colour of the winning cluster in each cell. Empty unless decision regions are shown.
    pub regions: Vec<Option<ColourRole>>,
    pub strokes: Vec<Stroke>,
    /// In drawing order.
    pub markers: Vec<Marker>,
    /// In descending priority. Labels that do not fit are omitted.
    pub labels: Vec<TextLabel>,
    pub legend: Vec<(ColourRole, String)>,
    /// Set if some boxes are omitted.
    pub(super) boxes: Option<BoxCount>,
    pub(super) has_colours: bool,
    pub(super) is_presentation_mode: bool,
    /// Whether each row is drawn as a large labelled marker.
    pub(super) has_large_rows: bool,
}

#[derive(Clone, Copy)]
pub(super) struct BoxCount {
    pub drawn: usize,
    pub total: usize,
}

impl Scene {
    pub(super) fn empty(projection: &Arc<Projection2d>, layout: PlotLayout) -> Self {
        let PlotLayout {
            viewport,
            ticks,
            gutter,
            columns,
            lines,
            is_presentation_mode,
            has_large_rows,
        } = layout;
        Self {
            projection: projection.clone(),
            viewport,
            ticks,
            gutter,
            columns,
            lines,
            cells: Vec::new(),
            regions: Vec::new(),
            strokes: Vec::new(),
            markers: Vec::new(),
            labels: Vec::new(),
            legend: Vec::new(),
            boxes: None,
            has_colours: false,
            is_presentation_mode,
            has_large_rows,
        }
    }

    /// Returns the longest title that `fits` accepts, with the box count if some boxes are omitted.
    pub fn format_title(&self, fits: impl Fn(&str) -> bool) -> String {
        let boxes = self
            .boxes
            .map_or(String::new(), |BoxCount { drawn, total }| {
                format!(" · {drawn} of {total} boxes")
            });
        self.projection
            .format_title(|title| fits(&format!("{title}{boxes}")))
            + &boxes
    }

    /// Rasterises the visible rows with `colour_mapping`, and replaces the legend.
    pub fn recolour(&mut self, colour_mapping: &ColourMapping, is_visible: impl Fn(usize) -> bool) {
        self.cells = raster::rasterise(
            &self.projection,
            self.viewport,
            colour_mapping,
            is_visible,
            self.columns,
            self.lines,
        );
        self.legend = colour_mapping.legend.clone();
        self.has_colours = !colour_mapping.colour_roles.is_empty();
    }

    /// Returns the centre of a cell in frame coordinates.
    pub fn get_cell_centre(&self, column: usize, line: usize) -> Point2 {
        [
            (column as f64 + 0.5) / self.columns as f64,
            (line as f64 + 0.5) / self.lines as f64,
        ]
    }

    /// Returns the column and line of a position in frame coordinates, or `None` if it is outside
    /// the frame.
    pub fn locate_cell(&self, position: Point2) -> Option<(usize, usize)> {
        let dot = raster::locate_dot(position, self.columns, self.lines)?;
        Some((dot.cell % self.columns, dot.cell / self.columns))
    }

    /// Adds a polyline through `vertices`, in projection coordinates, clipped to the frame.
    pub(super) fn add_polyline(
        &mut self,
        vertices: &[Point2],
        colour_role: ColourRole,
        line_style: LineStyle,
    ) {
        for pair in vertices.windows(2) {
            let from = self.viewport.to_frame_coordinates(pair[0]);
            let to = self.viewport.to_frame_coordinates(pair[1]);
            if let Some(endpoints) = clip_segment(from, to) {
                self.strokes.push(Stroke {
                    endpoints,
                    colour_role,
                    line_style,
                });
            }
        }
    }

    /// Adds a marker at `position`, in projection coordinates, if that is inside the frame.
    pub(super) fn add_marker(
        &mut self,
        position: Point2,
        kind: MarkerKind,
        colour_role: ColourRole,
    ) {
        let position = self.viewport.to_frame_coordinates(position);
        if self.locate_cell(position).is_some() {
            self.markers.push(Marker {
                position,
                kind,
                colour_role,
            });
        }
    }
}
