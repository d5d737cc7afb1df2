//! Renders a buffer of terminal cells as SVG. Braille, block and box-drawing characters are drawn
//! as shapes, because fonts render them inconsistently.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::Modifier;
use ratatui::symbols::braille::BRAILLE;
use unicode_width::UnicodeWidthStr;

use super::writer::{SvgWriter, format_hex_colour};
use crate::app::plot::projection::Point2;
use crate::app::plot::terminal::BOX_DRAWING_CHARS;
use crate::app::plot::theme::Theme;

/// A cell's size, and the text baseline's offset from its top, in SVG units.
const CELL_WIDTH: f64 = 9.0;
const CELL_HEIGHT: f64 = 18.0;
const BASELINE: f64 = 14.0;
const FONT: &str = concat!(
    r#"font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" "#,
    r#"font-size="14.5" text-anchor="middle""#
);

/// Left, top, width and height inside a cell.
type CellRect = [f64; 4];

const FULL_CELL: CellRect = [0.0, 0.0, CELL_WIDTH, CELL_HEIGHT];
/// The arms of a box-drawing character: left, right, up and down.
const BOX_DRAWING_ARMS: [CellRect; 4] = [
    [0.0, 8.0, 5.0, 1.0],
    [4.0, 8.0, 5.0, 1.0],
    [4.0, 0.0, 1.0, 9.0],
    [4.0, 8.0, 1.0, 10.0],
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shade {
    Light,
    Medium,
    Dark,
    Solid,
}

impl Shade {
    fn opacity(self) -> f64 {
        match self {
            Shade::Light => 0.2,
            Shade::Medium => 0.45,
            Shade::Dark => 0.7,
            Shade::Solid => 1.0,
        }
    }
}

/// A glyph that is drawn as rectangles instead of text.
struct GlyphShape {
    rects: Vec<CellRect>,
    shade: Shade,
}

impl GlyphShape {
    /// Returns the rectangles that draw a braille, block, shade or box-drawing character, or `None`
    /// if `glyph` must be drawn as text.
    fn from_glyph(glyph: char) -> Option<Self> {
        let rects = match glyph {
            '░' => return Some(Self::fill_cell(Shade::Light)),
            '▒' => return Some(Self::fill_cell(Shade::Medium)),
            '▓' => return Some(Self::fill_cell(Shade::Dark)),
            '\u{2801}'..='\u{28ff}' => {
                let dots = BRAILLE.iter().position(|candidate| *candidate == glyph)?;
                select_rects(dots, (0..8).map(compute_braille_dot_rect))
            }
            '▁'..='█' => {
                let eighths = u32::from(glyph) - u32::from('▁') + 1;
                let filled = f64::from(eighths) * CELL_HEIGHT / 8.0;
                vec![[0.0, CELL_HEIGHT - filled, CELL_WIDTH, filled]]
            }
            '▀' => vec![[0.0, 0.0, CELL_WIDTH, CELL_HEIGHT / 2.0]],
            _ => {
                let arms = BOX_DRAWING_CHARS
                    .iter()
                    .rposition(|candidate| *candidate == glyph)?;
                select_rects(arms, BOX_DRAWING_ARMS.into_iter())
            }
        };
        Some(Self {
            rects,
            shade: Shade::Solid,
        })
    }

    fn fill_cell(shade: Shade) -> Self {
        Self {
            rects: vec![FULL_CELL],
            shade,
        }
    }
}

fn compute_braille_dot_rect(dot: u8) -> CellRect {
    let left = 0.8 + f64::from(dot % 2) * CELL_WIDTH / 2.0;
    let top = 0.8 + f64::from(dot / 2) * CELL_HEIGHT / 4.0;
    [left, top, 3.0, 3.0]
}

/// Returns the rectangles of `all` whose index is set in the mask `bits`.
fn select_rects(bits: usize, all: impl Iterator<Item = CellRect>) -> Vec<CellRect> {
    all.enumerate()
        .filter(|(bit, _)| bits >> bit & 1 == 1)
        .map(|(_, rect)| rect)
        .collect()
}

struct TextGlyph<'a> {
    attributes: String,
    position: Point2,
    text: &'a str,
}

impl<'a> TextGlyph<'a> {
    /// Styles and centres the text of `cell`, whose top left corner is at `[x, y]` in SVG
    /// coordinates.
    fn new(cell: &'a Cell, [x, y]: Point2) -> Self {
        let fill = if cell.modifier.contains(Modifier::REVERSED) {
            "white".into()
        } else {
            format_foreground(cell)
        };
        let weight = if cell.modifier.contains(Modifier::BOLD) {
            r#" font-weight="bold""#
        } else {
            ""
        };
        let text = cell.symbol();
        let centre_x = x + text.width() as f64 * CELL_WIDTH / 2.0;
        Self {
            attributes: format!(r#"fill="{fill}"{weight}"#),
            position: [centre_x, y + BASELINE],
            text,
        }
    }
}

fn format_foreground(cell: &Cell) -> String {
    format_hex_colour(Theme::convert_to_rgb(cell.fg))
}

/// Writes `cells` as a complete SVG document.
pub(crate) fn write_cells(out: &mut dyn Write, cells: &Buffer) -> io::Result<()> {
    let mut paths = BTreeMap::<(String, Shade), String>::new();
    let mut backgrounds = BTreeMap::<String, String>::new();
    let mut glyphs = Vec::new();
    for (position, cell) in cells.area.positions().zip(&cells.content) {
        let x = f64::from(position.x) * CELL_WIDTH;
        let y = f64::from(position.y) * CELL_HEIGHT;
        if let background @ Some(_) = Theme::convert_to_rgb(cell.bg) {
            _ = write!(
                backgrounds
                    .entry(format_hex_colour(background))
                    .or_default(),
                "M{x} {y}h{CELL_WIDTH}v{CELL_HEIGHT}h-{CELL_WIDTH}z"
            );
        }
        let mut shape = cell
            .symbol()
            .chars()
            .next()
            .and_then(GlyphShape::from_glyph);
        if shape.is_none() {
            glyphs.push(TextGlyph::new(cell, [x, y]));
        }
        if cell.modifier.contains(Modifier::REVERSED) {
            shape = Some(GlyphShape::fill_cell(Shade::Solid));
        }
        let Some(GlyphShape { rects, shade }) = shape else {
            continue;
        };
        for [left, top, width, height] in rects {
            let path = paths.entry((format_foreground(cell), shade)).or_default();
            _ = write!(
                path,
                "M{:.1} {:.1}h{width}v{height}h-{width}z",
                x + left,
                y + top
            );
        }
    }

    let width = f64::from(cells.area.width) * CELL_WIDTH;
    let height = f64::from(cells.area.height) * CELL_HEIGHT;
    let mut svg_writer = SvgWriter::begin_document(out, width, height, FONT)?;
    let backgrounds = backgrounds
        .into_iter()
        .map(|(fill, path)| ((fill, Shade::Solid), path));
    for ((fill, shade), path) in backgrounds.chain(paths) {
        let opacity = shade.opacity();
        writeln!(
            svg_writer.out,
            r#"<path d="{path}" fill="{fill}" opacity="{opacity}"/>"#
        )?;
    }
    draw_text_glyphs(&mut svg_writer, glyphs)?;
    svg_writer.end_document()
}

/// Draws the glyphs, with one `<g>` element for each distinct style.
fn draw_text_glyphs(svg_writer: &mut SvgWriter, mut glyphs: Vec<TextGlyph>) -> io::Result<()> {
    glyphs.sort_by(|a, b| a.attributes.cmp(&b.attributes));
    for run in glyphs.chunk_by(|a, b| a.attributes == b.attributes) {
        writeln!(svg_writer.out, "<g {}>", run[0].attributes)?;
        for glyph in run {
            svg_writer.write_text(glyph.position, "", glyph.text)?;
        }
        writeln!(svg_writer.out, "</g>")?;
    }
    Ok(())
}
