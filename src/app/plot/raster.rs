//! Rasterises any number of rows into a grid of cells, each with 2×4 dots and one colour.

use std::hint::select_unpredictable;

use super::colour_mapping::ColourMapping;
use super::palette::ColourRole;
use super::projection::{Point2, Projection2d};
use super::viewport::Viewport;
use crate::numeric::count_cluster_sizes;

pub(super) const DOT_COLUMNS: usize = 2;
pub(super) const DOT_ROWS: usize = 4;
pub(super) const DOTS_PER_CELL: usize = DOT_COLUMNS * DOT_ROWS;
/// The order in which a cell's dots are set as its density increases.
const DITHER_ORDER: [usize; DOTS_PER_CELL] = [0, 5, 3, 6, 1, 4, 2, 7];
/// Colour vote weight of an unclustered row: small, so that clustered rows outvote it.
const UNCLUSTERED_WEIGHT: f32 = 1e-4;
/// The raster is saturated, and is dithered by density, if more than 1 in this many occupied cells
/// have every dot set.
const SATURATION_DIVISOR: usize = 8;
/// Exponent applied to relative density. It is below 1, so that sparse regions stay visible.
const DENSITY_GAMMA: f64 = 0.4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cell {
    /// A bit for each dot, row by row from the top left.
    pub dots: u8,
    pub colour_role: ColourRole,
    pub row_count: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Dot {
    pub cell: usize,
    /// The bit index in the cell's `dots`.
    pub bit: usize,
}

/// Returns the dot at a position in frame coordinates, or `None` if that is outside the frame.
#[inline]
pub(super) fn locate_dot([x, y]: Point2, columns: usize, lines: usize) -> Option<Dot> {
    let is_inside = (0.0..=1.0).contains(&x) && (0.0..=1.0).contains(&y);
    if !is_inside {
        return None;
    }
    // Round values often fall on a dot boundary, where rounding error could separate a row from its
    // marker.
    const EDGE_EPSILON: f64 = 1e-3;
    let to_dot_index = |fraction: f64, dot_count: usize| {
        ((fraction * dot_count as f64 + EDGE_EPSILON) as u32 as usize).min(dot_count - 1)
    };
    let dot_x = to_dot_index(x, columns * DOT_COLUMNS);
    let dot_y = to_dot_index(y, lines * DOT_ROWS);
    Some(Dot {
        cell: dot_y / DOT_ROWS * columns + dot_x / DOT_COLUMNS,
        bit: dot_y % DOT_ROWS * DOT_COLUMNS + dot_x % DOT_COLUMNS,
    })
}

#[derive(Clone, Copy, Default)]
struct CellAccumulator {
    row_count: u32,
    dots: u8,
    /// The current candidate of a weighted Boyer–Moore majority vote for the cell's colour.
    majority_code: u32,
    vote_margin: f32,
}

impl CellAccumulator {
    /// Counts one row, sets its dot `bit`, and adds `weight` to the majority vote for the colour
    /// `code`.
    #[inline]
    fn add_point(&mut self, bit: usize, code: u32, weight: f32) {
        let vote_margin =
            self.vote_margin + select_unpredictable(self.majority_code == code, weight, -weight);
        self.row_count += 1;
        self.dots |= 1 << bit;
        self.majority_code = select_unpredictable(vote_margin < 0.0, code, self.majority_code);
        self.vote_margin = vote_margin.abs();
    }

    /// Returns the bit mask of at most `max_dots` of the occupied dots, chosen in `DITHER_ORDER`.
    fn dither_dots(&self, max_dots: usize) -> u8 {
        let set_dots = DITHER_ORDER
            .iter()
            .filter(|&&dot| self.dots & 1 << dot != 0);
        set_dots.take(max_dots).fold(0, |dots, dot| dots | 1 << dot)
    }
}

/// Returns the `columns` × `lines` cells in row-major order. Each has the dots of its visible rows,
/// and a colour chosen by a vote that favours small clusters.
pub(super) fn rasterise(
    projection: &Projection2d,
    viewport: Viewport,
    colour_mapping: &ColourMapping,
    is_visible: impl Fn(usize) -> bool,
    columns: usize,
    lines: usize,
) -> Vec<Cell> {
    // Weight each row by 1/√(cluster size), so that a large cluster does not hide a small one.
    let weights: Vec<f32> =
        count_cluster_sizes(&colour_mapping.codes, colour_mapping.colour_roles.len())
            .into_iter()
            .map(|size| 1.0 / (size.max(1) as f32).sqrt())
            .collect();
    let mut accumulators = vec![CellAccumulator::default(); columns * lines];
    for (point, &code) in colour_mapping
        .codes
        .iter()
        .enumerate()
        .filter(|(point, _)| is_visible(*point))
    {
        if let Some(dot) = locate_dot(
            viewport.to_frame_coordinates(projection.position(point)),
            columns,
            lines,
        ) {
            let weight = weights
                .get(code as usize)
                .copied()
                .unwrap_or(UNCLUSTERED_WEIGHT);
            accumulators[dot.cell].add_point(dot.bit, code, weight);
        }
    }
    build_cells(&accumulators, colour_mapping)
}

/// Converts accumulators to cells. If many cells have every dot set, dithers the dots to show
/// relative density.
fn build_cells(accumulators: &[CellAccumulator], colour_mapping: &ColourMapping) -> Vec<Cell> {
    let max_row_count = accumulators
        .iter()
        .map(|accumulator| accumulator.row_count)
        .max()
        .unwrap_or(0) as f64;
    let full_cell_count = accumulators
        .iter()
        .filter(|accumulator| accumulator.dots == u8::MAX)
        .count();
    let occupied_cell_count = accumulators
        .iter()
        .filter(|accumulator| accumulator.row_count > 0)
        .count();
    let is_saturated = full_cell_count * SATURATION_DIVISOR > occupied_cell_count;
    let build_cell = |accumulator: &CellAccumulator| {
        // In a saturated raster, the number of dots encodes density. Rounding up keeps the dot of
        // an isolated row.
        let max_dots = if is_saturated {
            let density = f64::from(accumulator.row_count) / max_row_count;
            (DOTS_PER_CELL as f64 * density.powf(DENSITY_GAMMA)).ceil() as usize
        } else {
            DOTS_PER_CELL
        };
        Cell {
            dots: accumulator.dither_dots(max_dots),
            colour_role: colour_mapping.get_colour_role(accumulator.majority_code),
            row_count: accumulator.row_count,
        }
    };
    accumulators.iter().map(build_cell).collect()
}
