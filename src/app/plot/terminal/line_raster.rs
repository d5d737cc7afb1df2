//! Rasterises line segments into terminal cells, as braille dots, box-drawing characters or ASCII.

use ratatui::layout::Rect;
use ratatui::symbols::braille::BRAILLE;

use crate::app::plot::buffer_writer::BufferWriter;
use crate::app::plot::palette::ColourRole;
use crate::app::plot::projection::Point2;
use crate::app::plot::raster::{DOT_COLUMNS, DOT_ROWS, locate_dot};
use crate::app::plot::scene::{LineStyle, Stroke};
use crate::app::plot::theme::Theme;
use crate::settings::MarkerStyle;

/// Bit flags for the arms of a box-drawing character.
const LEFT: u8 = 1;
const RIGHT: u8 = 2;
const UP: u8 = 4;
const DOWN: u8 = 8;

/// The box-drawing character for each bit mask of arms.
pub(crate) const BOX_DRAWING_CHARS: [char; 16] = [
    ' ', '─', '─', '─', '│', '┘', '└', '┴', '│', '┐', '┌', '┬', '│', '┤', '├', '┼',
];

/// A dashed stroke sets one dot in this many.
const DASH_PERIOD: usize = 3;
/// A stroke with |dy/dx| up to this, in dots, is drawn as `-` in ASCII.
const MAX_HORIZONTAL_SLOPE: f64 = 0.5;
/// A stroke with |dx/dy| up to this, in dots, is drawn as `|` in ASCII.
const MAX_VERTICAL_INVERSE_SLOPE: f64 = 0.3;

/// The combined strokes that pass through one cell.
#[derive(Clone, Copy)]
pub(super) struct CellSegments {
    pub dots: u8,
    /// Box-drawing arms: one bit each for left, right, up and down.
    pub arms: u8,
    pub colour_role: ColourRole,
    pub is_bold: bool,
    /// The ASCII character for the last stroke through the cell.
    pub ascii_char: char,
}

impl CellSegments {
    /// Returns the cell's braille character if `theme` draws lines in braille, and otherwise its
    /// ASCII character.
    pub fn to_char(self, theme: Theme) -> char {
        let has_dots = theme.marker_style == MarkerStyle::Braille
            || (theme.marker_style == MarkerStyle::Symbols && theme.capabilities.has_braille);
        if has_dots {
            BRAILLE[usize::from(self.dots)]
        } else {
            self.ascii_char
        }
    }
}

/// The size of a frame, in cells.
#[derive(Clone, Copy)]
pub(super) struct FrameSize {
    pub columns: usize,
    pub lines: usize,
}

/// Draws straight lines in an area that has no plot.
pub(crate) struct LineCanvas {
    area: Rect,
    strokes: Vec<Stroke>,
}

impl LineCanvas {
    pub fn new(area: Rect) -> Self {
        Self {
            area,
            strokes: Vec::new(),
        }
    }

    /// Adds a solid line. `endpoints` are in frame coordinates, from 0 to 1 across the canvas.
    pub fn add_line(&mut self, endpoints: [Point2; 2], colour_role: ColourRole) {
        self.strokes.push(Stroke {
            endpoints,
            colour_role,
            line_style: LineStyle::Solid,
        });
    }

    pub fn draw_lines(&self, writer: &mut BufferWriter) {
        if self.area.is_empty() {
            return;
        }
        let (columns, lines) = (self.area.width.into(), self.area.height.into());
        let cells = rasterise_strokes(FrameSize { columns, lines }, &self.strokes)
            .into_iter()
            .enumerate();
        for (cell, segments) in cells.filter(|(_, segments)| segments.dots != 0) {
            let symbol = segments.to_char(writer.theme).to_string();
            writer.write_text(
                self.area,
                cell % columns,
                cell / columns,
                &symbol,
                writer.theme.style(segments.colour_role),
            );
        }
    }
}

/// Rasterises `strokes`, and returns one entry per cell in row-major order.
pub(super) fn rasterise_strokes(frame: FrameSize, strokes: &[Stroke]) -> Vec<CellSegments> {
    let blank = CellSegments {
        dots: 0,
        arms: 0,
        colour_role: ColourRole::Faint,
        is_bold: false,
        ascii_char: '.',
    };
    let mut cells = vec![blank; frame.columns * frame.lines];
    // A curve consists of many short strokes, so the dash phase carries over from each to the next.
    let mut path_length = 0.0;
    for stroke in strokes {
        match stroke.line_style {
            LineStyle::BoxDrawing => rasterise_box_side(frame, stroke, &mut cells),
            LineStyle::Solid | LineStyle::Bold | LineStyle::Dashed => {
                rasterise_line(frame, stroke, &mut path_length, &mut cells)
            }
        }
    }
    cells
}

/// Rasterises a horizontal or vertical stroke as box-drawing arms, which distinguishes it from the
/// rows' dots.
fn rasterise_box_side(frame: FrameSize, stroke: &Stroke, cells: &mut [CellSegments]) {
    let [Some(from), Some(to)] = stroke
        .endpoints
        .map(|end| locate_dot(end, frame.columns, frame.lines))
    else {
        return;
    };
    let first = from.cell.min(to.cell);
    let last = from.cell.max(to.cell);
    let is_horizontal = first / frame.columns == last / frame.columns;
    let stride = if is_horizontal { 1 } else { frame.columns };
    let [backward, forward] = if is_horizontal {
        [LEFT, RIGHT]
    } else {
        [UP, DOWN]
    };
    let mut add_arm = |cell: usize, arm: u8| {
        if let Some(segments) = cells.get_mut(cell) {
            segments.arms |= arm;
            segments.colour_role = stroke.colour_role;
        }
    };
    for cell in (first..last).step_by(stride) {
        add_arm(cell, forward);
        add_arm(cell + stride, backward);
    }
}

/// Sets the dots along `stroke`. `path_length` is the dashed length drawn so far, in dots, and sets
/// the dash phase.
fn rasterise_line(
    frame: FrameSize,
    stroke: &Stroke,
    path_length: &mut f64,
    cells: &mut [CellSegments],
) {
    let [from, to] = stroke.endpoints;
    let dx = (to[0] - from[0]) * (frame.columns * DOT_COLUMNS) as f64;
    let dy = (to[1] - from[1]) * (frame.lines * DOT_ROWS) as f64;
    let is_dashed = stroke.line_style == LineStyle::Dashed;
    let ascii_char = if is_dashed {
        '.'
    } else {
        select_slope_char(dx, dy)
    };
    let length = dx.abs().max(dy.abs());
    let fractions: Vec<f64> = if is_dashed {
        let first = (-*path_length).rem_euclid(DASH_PERIOD as f64);
        *path_length += length;
        let dots = (0..).step_by(DASH_PERIOD).map(|dot| first + f64::from(dot));
        let inside = dots.take_while(|&dot| dot < length);
        inside.map(|dot| dot / length).collect()
    } else {
        let steps = length.ceil().max(1.0) as usize;
        (0..=steps).map(|step| step as f64 / steps as f64).collect()
    };
    let thickness_step = if dx.abs() > dy.abs() {
        [0.0, 1.0 / (frame.lines * DOT_ROWS) as f64]
    } else {
        [1.0 / (frame.columns * DOT_COLUMNS) as f64, 0.0]
    };
    let offsets = if stroke.line_style == LineStyle::Bold {
        &[-0.5, 0.5][..]
    } else {
        &[0.0]
    };
    for (fraction, offset) in fractions
        .into_iter()
        .flat_map(|fraction| offsets.iter().map(move |offset| (fraction, offset)))
    {
        let position = [0, 1].map(|axis| {
            from[axis] + (to[axis] - from[axis]) * fraction + offset * thickness_step[axis]
        });
        if let Some(dot) = locate_dot(position, frame.columns, frame.lines) {
            let segments = &mut cells[dot.cell];
            segments.dots |= 1 << dot.bit;
            segments.colour_role = stroke.colour_role;
            segments.ascii_char = ascii_char;
            segments.is_bold |= stroke.line_style == LineStyle::Bold;
        }
    }
}

/// Returns the ASCII character closest to the direction (`dx`, `dy`), where `dy` increases
/// downward.
fn select_slope_char(dx: f64, dy: f64) -> char {
    if dy.abs() <= MAX_HORIZONTAL_SLOPE * dx.abs() {
        '-'
    } else if dx.abs() <= MAX_VERTICAL_INVERSE_SLOPE * dy.abs() {
        '|'
    } else if dx * dy > 0.0 {
        '\\'
    } else {
        '/'
    }
}
