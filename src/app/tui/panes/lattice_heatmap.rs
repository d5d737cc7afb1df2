//! Draws a lattice with one colour per neuron, using half blocks. Without colour it uses shade
//! characters.

use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};

use super::heatmap;
use super::heatmap::Size;
use crate::app::plot::{BufferWriter, ColourRole, Rgb, Theme};
use crate::cluster::Lattice;

#[derive(Clone, Copy)]
pub(super) enum CellFill {
    /// A position on the colour ramp, from 0 to 1.
    Level(f64),
    Role(ColourRole),
    Colour(Rgb),
    /// A colour at an intensity from 0 to 1.
    Tint(ColourRole, f64),
    None,
}

/// A neuron's size, in columns and in half lines.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub columns: usize,
    pub half_lines: usize,
}

impl Tile {
    /// Returns the size of `lattice` in terminal cells, with one tile per neuron.
    pub fn compute_lattice_size(self, lattice: Lattice) -> Size {
        Size {
            width: lattice.columns * self.columns,
            height: (lattice.rows * self.half_lines).div_ceil(2),
        }
    }

    /// The tile sizes that this terminal can draw, largest first.
    pub fn list_supported(theme: Theme) -> impl Iterator<Item = Self> {
        let sizes = [
            (6, 6),
            (5, 5),
            (4, 4),
            (3, 3),
            (2, 2),
            (2, 1),
            (1, 2),
            (1, 1),
        ];
        let tiles = sizes.into_iter().map(|(columns, half_lines)| Self {
            columns,
            half_lines,
        });
        tiles.filter(move |tile| has_colours(theme) || tile.half_lines.is_multiple_of(2))
    }
}

pub(super) fn has_colours(theme: Theme) -> bool {
    theme.has_background_colours() && !theme.is_ascii()
}

/// Draws one `tile` per neuron from the row-major `fills`, and highlights the neuron at index
/// `cursor`.
pub(super) fn draw(
    writer: &mut BufferWriter,
    area: Rect,
    fills: &[CellFill],
    lattice: Lattice,
    tile: Tile,
    cursor: Option<usize>,
) {
    let theme = writer.theme;
    let size = tile.compute_lattice_size(lattice);
    let colour = |neuron: usize| match fills.get(neuron)? {
        _ if Some(neuron) == cursor => Some(theme.max_contrast_colour()),
        CellFill::Level(level) => Some(theme.viridis_colour(*level)),
        CellFill::Role(colour_role) => theme.style(*colour_role).fg,
        CellFill::Colour(rgb) => Some(theme.to_terminal_colour(*rgb)),
        CellFill::Tint(colour_role, intensity) => {
            theme.blend_with_background(*colour_role, *intensity)
        }
        CellFill::None => None,
    };
    for line in 0..size.height.min(area.height.into()) {
        for column in 0..size.width.min(area.width.into()) {
            let [upper, lower] = [0, 1].map(|half| {
                (2 * line + half) / tile.half_lines * lattice.columns + column / tile.columns
            });
            let (glyph, style) = if has_colours(theme) {
                build_half_block(colour(upper), colour(lower))
            } else {
                build_monochrome_cell(theme, fills[upper], Some(upper) == cursor)
            };
            writer.write_text(area, column, line, &glyph, style);
        }
    }
}

/// Returns the glyph and style that colour the two halves of a cell. A half that is `None` shows
/// the terminal's background.
fn build_half_block(upper: Option<Color>, lower: Option<Color>) -> (String, Style) {
    let style = Style::new();
    match (upper, lower) {
        (None, None) => (" ".into(), style),
        (Some(upper), None) => ("▀".into(), style.fg(upper)),
        (None, Some(lower)) => ("▄".into(), style.fg(lower)),
        (Some(upper), Some(lower)) if upper == lower => (" ".into(), style.bg(upper)),
        (Some(upper), Some(lower)) => ("▀".into(), style.fg(upper).bg(lower)),
    }
}

fn build_monochrome_cell(theme: Theme, fill: CellFill, is_at_cursor: bool) -> (String, Style) {
    match fill {
        _ if is_at_cursor => ("+".into(), Style::new().add_modifier(Modifier::REVERSED)),
        CellFill::Level(level) | CellFill::Tint(_, level) => {
            (heatmap::get_shade_symbol(theme, level).into(), Style::new())
        }
        CellFill::Role(colour_role) => (theme.symbol(colour_role).into(), theme.style(colour_role)),
        CellFill::Colour(_) | CellFill::None => (" ".into(), Style::new()),
    }
}
