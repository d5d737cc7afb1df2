//! Draws values from 0 to 1 as a small bitmap of shade characters.

use ratatui::layout::Rect;

use crate::app::plot::{BufferWriter, ColourRole, Theme};

const SHADES: [&str; 5] = ["·", "░", "▒", "▓", "█"];
const ASCII_SHADES: [&str; 5] = [".", ":", "=", "%", "#"];
const MAX_SHADE_INDEX: usize = SHADES.len() - 1;
/// In a bitmap with at most this many pixels, large pixels are spaced so that they can be counted.
const MAX_SPACED_PIXELS: usize = 8;

/// The size of one value on screen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pixel {
    /// Two binary pixels per cell, drawn with half blocks.
    Half,
    Cells(Size),
}

/// A size in terminal cells.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Size {
    pub width: usize,
    pub height: usize,
}

impl Pixel {
    pub const NARROW: Self = Self::Cells(Size {
        width: 1,
        height: 1,
    });

    /// A pixel that looks square, as a cell is twice as high as it is wide.
    pub const fn square(lines: usize) -> Self {
        Self::Cells(Size {
            width: 2 * lines,
            height: lines,
        })
    }

    /// The size in cells of a bitmap with `count` pixels, `bitmap_width` per line.
    pub fn compute_bitmap_size(self, count: usize, bitmap_width: usize) -> Size {
        let lines = count.div_ceil(bitmap_width);
        match self {
            Self::Half => Size {
                width: bitmap_width,
                height: lines.div_ceil(2),
            },
            Self::Cells(pixel) => Size {
                width: bitmap_width * pixel.width,
                height: lines * pixel.height,
            },
        }
    }
}

/// The content of one cell.
enum Glyph {
    Blank,
    Shade(usize),
    Block(&'static str),
}

/// The shade character for a value from 0 to 1.
pub(super) fn get_shade_symbol(theme: Theme, value: f64) -> &'static str {
    let shades = if theme.is_ascii() {
        ASCII_SHADES
    } else {
        SHADES
    };
    shades[((value * MAX_SHADE_INDEX as f64).round() as usize).min(MAX_SHADE_INDEX)]
}

pub(super) fn is_on(values: &[f64], index: usize) -> bool {
    values.get(index).is_some_and(|value| *value >= 0.5)
}

/// Draws `values`, each from 0 to 1, as a row-major bitmap with `bitmap_width` pixels per line,
/// clipped to `area`.
pub(super) fn draw(
    writer: &mut BufferWriter,
    area: Rect,
    values: &[f64],
    bitmap_width: usize,
    pixel: Pixel,
    colour_role: ColourRole,
) {
    let theme = writer.theme;
    let shades = if theme.is_ascii() {
        ASCII_SHADES
    } else {
        SHADES
    };
    let size = pixel.compute_bitmap_size(values.len(), bitmap_width);
    for line in 0..size.height.min(area.height.into()) {
        for column in 0..size.width.min(area.width.into()) {
            let glyph = match pixel {
                Pixel::Half => get_half_block_glyph(values, bitmap_width, column, line),
                Pixel::Cells(pixel) => get_shade_glyph(values, bitmap_width, pixel, column, line),
            };
            match glyph {
                Glyph::Blank => continue,
                Glyph::Shade(0) => writer.write_text(
                    area,
                    column,
                    line,
                    shades[0],
                    theme.style(ColourRole::Faint),
                ),
                Glyph::Shade(shade) => {
                    writer.write_text(area, column, line, shades[shade], theme.style(colour_role))
                }
                Glyph::Block(block) => {
                    writer.write_text(area, column, line, block, theme.style(colour_role))
                }
            };
        }
    }
}

/// Returns the glyph for the two vertically adjacent binary pixels in the terminal cell at `column`
/// and `line`.
fn get_half_block_glyph(values: &[f64], bitmap_width: usize, column: usize, line: usize) -> Glyph {
    let upper = 2 * line * bitmap_width + column;
    match (is_on(values, upper), is_on(values, upper + bitmap_width)) {
        (false, false) => Glyph::Shade(0),
        (false, true) => Glyph::Block("▄"),
        (true, false) => Glyph::Block("▀"),
        (true, true) => Glyph::Block("█"),
    }
}

/// Returns the glyph for the terminal cell at `column` and `line`, where each value covers a
/// rectangle of `pixel` cells.
fn get_shade_glyph(
    values: &[f64],
    bitmap_width: usize,
    pixel: Size,
    column: usize,
    line: usize,
) -> Glyph {
    let Some(value) = values.get(line / pixel.height * bitmap_width + column / pixel.width) else {
        return Glyph::Blank;
    };
    let shade = ((value * MAX_SHADE_INDEX as f64).round() as usize).min(MAX_SHADE_INDEX);
    let has_spacing = pixel.width > 2 && values.len() <= MAX_SPACED_PIXELS;
    let is_last_column = column % pixel.width == pixel.width - 1;
    let is_corner = column.is_multiple_of(pixel.width) && line.is_multiple_of(pixel.height);
    // A blank pixel is a single dot.
    if (has_spacing && is_last_column) || (shade == 0 && !is_corner) {
        Glyph::Blank
    } else {
        Glyph::Shade(shade)
    }
}

/// The minimum and the maximum.
pub(super) fn find_min_max(values: &[f64]) -> (f64, f64) {
    let low = values.iter().copied().fold(f64::MAX, f64::min);
    let high = values.iter().copied().fold(f64::MIN, f64::max);
    (low, high)
}

/// Min-max scales the values to the range 0 to 1. Constant values become 0.5.
pub(super) fn normalise_min_max(values: &[f64]) -> Vec<f64> {
    let (low, high) = find_min_max(values);
    values
        .iter()
        .map(|value| {
            if high > low {
                (value - low) / (high - low)
            } else {
                0.5
            }
        })
        .collect()
}
