//! Draws a scene in the terminal: one glyph per cell of the frame, plus the ticks and the legend.

use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::symbols::braille::BRAILLE;

use super::line_raster::{BOX_DRAWING_CHARS, CellSegments, FrameSize, rasterise_strokes};
use super::markers::{
    LARGE_ROW_WIDTH, Numbering, compute_centred_column, draw_markers, format_large_row,
    list_large_rows,
};
use crate::app::plot::axes::ProjectionKind;
use crate::app::plot::buffer_writer::{BufferWriter, Span};
use crate::app::plot::palette::ColourRole;
use crate::app::plot::point_labels;
use crate::app::plot::point_labels::LabelMetrics;
use crate::app::plot::projection::Point2;
use crate::app::plot::raster::Cell;
use crate::app::plot::scene::{Scene, TextLabel};
use crate::app::plot::theme::Theme;
use crate::app::terminal::ColourDepth;
use crate::settings::MarkerStyle;

/// With at most this many rows, each is drawn with four dots, since a single dot is hard to see.
const MAX_ENLARGED_ROWS: usize = 40;
/// A marker is a one- or two-digit number with a space on each side.
const LABEL_METRICS: LabelMetrics = LabelMetrics {
    character_size: [1, 1],
    row_size: [1, 1],
    marker_size: [3, 1],
};

/// Bit masks of the dots in each half of a cell.
const UPPER_DOTS: u8 = 0x0f;
const LOWER_DOTS: u8 = 0xf0;

/// Characters that distinguish decision regions when there is no colour.
const TEXTURES: [char; 6] = ['.', '\'', ',', '`', '~', '_'];

/// Returns the part of `area` that the scene's frame occupies.
pub(crate) fn compute_frame_area(scene: &Scene, area: Rect) -> Rect {
    Rect {
        x: area.x + scene.gutter as u16,
        y: area.y,
        width: scene.columns as u16,
        height: scene.lines as u16,
    }
    .intersection(area)
}

/// Draws `scene` in `area`. `selected_label` takes priority over the scene's own labels.
pub(crate) fn draw_scene(
    writer: &mut BufferWriter,
    scene: &Scene,
    area: Rect,
    selected_label: Option<&TextLabel>,
) {
    let theme = writer.theme;
    let frame = compute_frame_area(scene, area);
    let numbering = Numbering::from_scene(scene);
    let selector = GlyphSelector {
        theme,
        has_few_rows: scene.projection.len() <= MAX_ENLARGED_ROWS,
        are_rows_background: !scene.has_colours
            && scene
                .strokes
                .iter()
                .any(|stroke| stroke.colour_role == ColourRole::Accent),
    };
    let size = FrameSize {
        columns: scene.columns,
        lines: scene.lines,
    };
    for (index, (cell, segments)) in scene
        .cells
        .iter()
        .zip(rasterise_strokes(size, &scene.strokes))
        .enumerate()
    {
        let region = scene.regions.get(index).copied().flatten();
        if let Some(Glyph {
            character,
            colour_role,
        }) = selector.select_glyph(cell, segments, region)
        {
            let column = index % scene.columns;
            let line = index / scene.columns;
            writer.write_text(
                frame,
                column,
                line,
                character.encode_utf8(&mut [0; 4]),
                theme.style(colour_role),
            );
        }
    }
    let row_width = if scene.has_large_rows {
        LARGE_ROW_WIDTH
    } else {
        1
    };
    let metrics = LabelMetrics {
        row_size: [row_width, 1],
        ..LABEL_METRICS
    };
    for (cell_area, label) in point_labels::place_labels(scene, selected_label, metrics) {
        let style = if scene.is_presentation_mode {
            theme.bold_style(label.colour_role)
        } else {
            theme.style(label.colour_role)
        };
        writer.write_text(
            frame,
            cell_area.x.into(),
            cell_area.y.into(),
            &label.text,
            style,
        );
    }
    for (cell_area, colour_role) in list_large_rows(scene) {
        writer.write_text(
            frame,
            cell_area.x.into(),
            cell_area.y.into(),
            &format_large_row(theme, colour_role),
            theme.bold_style(colour_role),
        );
    }
    tint_regions(writer, scene, frame);
    draw_markers(writer, scene, frame, numbering);
    if scene.projection.kind != ProjectionKind::Features && scene.lines < area.height.into() {
        let caption = scene.projection.axes[0]
            .format_caption(|text| theme.measure_width(text) < area.width.into());
        let start = usize::from(area.width).saturating_sub(theme.measure_width(&caption)) / 2;
        writer.write_text(area, start, scene.lines, &caption, Style::new());
    }
    draw_y_ticks(writer, scene, area);
    draw_x_ticks(writer, scene, area);
}

/// Sets the background of each cell in `frame` to the colour of its decision region, and keeps
/// uncoloured text legible on it.
fn tint_regions(writer: &mut BufferWriter, scene: &Scene, frame: Rect) {
    for (line, colour_roles) in (frame.y..frame.bottom()).zip(scene.regions.chunks(scene.columns)) {
        for (column, colour_role) in (frame.x..frame.right()).zip(colour_roles) {
            if let Some(tint) =
                colour_role.and_then(|colour_role| writer.theme.region_colour(colour_role))
                && let Some(cell) = writer.buffer.cell_mut((column, line))
            {
                cell.bg = tint;
                if cell.fg == Color::Reset && cell.symbol() != " " {
                    cell.fg = writer.theme.max_contrast_colour();
                }
            }
        }
    }
}

struct Glyph {
    character: char,
    colour_role: ColourRole,
}

/// Selects the glyph for each cell of a scene.
struct GlyphSelector {
    theme: Theme,
    has_few_rows: bool,
    /// Whether the rows are only a background for a lattice.
    are_rows_background: bool,
}

impl GlyphSelector {
    /// Chooses whether a cell shows a box-drawing line, its rows, a stroke or the texture of
    /// `region`. Returns `None` if it is blank.
    fn select_glyph(
        &self,
        cell: &Cell,
        segments: CellSegments,
        region: Option<ColourRole>,
    ) -> Option<Glyph> {
        let has_rows = cell.row_count > 0;
        if segments.arms != 0 && !(has_rows && self.has_few_rows) {
            Some(Glyph {
                character: BOX_DRAWING_CHARS[usize::from(segments.arms)],
                colour_role: segments.colour_role,
            })
        } else if has_rows && !self.should_stroke_hide_rows(cell, segments) {
            Some(self.select_row_glyph(cell, segments))
        } else if segments.dots != 0 {
            Some(self.select_stroke_glyph(segments))
        } else {
            region
                .filter(|_| !self.theme.has_background_colours())
                .map(|colour_role| Glyph {
                    character: select_region_texture(self.theme, colour_role),
                    colour_role,
                })
        }
    }

    /// Whether the stroke is drawn instead of the cell's rows: the rows are faint, or their symbol
    /// would break a prominent line.
    fn should_stroke_hide_rows(&self, cell: &Cell, segments: CellSegments) -> bool {
        let is_prominent = segments.is_bold || segments.colour_role == ColourRole::Default;
        let is_symbol = self.theme.marker_style == MarkerStyle::Symbols && is_prominent;
        segments.dots != 0
            && segments.colour_role != ColourRole::Faint
            && !self.has_few_rows
            && (cell.colour_role == ColourRole::Faint || is_symbol)
    }

    fn select_row_glyph(&self, cell: &Cell, segments: CellSegments) -> Glyph {
        let theme = self.theme;
        let needs_symbol = matches!(
            theme.marker_style,
            MarkerStyle::Symbols | MarkerStyle::Ascii
        ) || cell.colour_role == ColourRole::Unknown;
        let character = if self.are_rows_background && theme.marker_style == MarkerStyle::Symbols {
            '·'
        } else if needs_symbol {
            theme.symbol(cell.colour_role)
        } else if theme.marker_style == MarkerStyle::Blocks {
            to_half_block(cell.dots)
        } else if self.has_few_rows {
            to_braille(fill_occupied_halves(cell.dots))
        } else if segments.colour_role == ColourRole::Faint {
            // Omit the guide's dots, which would take the rows' colour and be mistaken for rows.
            to_braille(cell.dots)
        } else {
            to_braille(cell.dots | segments.dots)
        };
        Glyph {
            character,
            colour_role: cell.colour_role,
        }
    }

    fn select_stroke_glyph(&self, segments: CellSegments) -> Glyph {
        Glyph {
            character: segments.to_char(self.theme),
            colour_role: segments.colour_role,
        }
    }
}

fn to_braille(dots: u8) -> char {
    BRAILLE[usize::from(dots)]
}

/// Sets all four dots of each half of the cell that has any dot set.
fn fill_occupied_halves(dots: u8) -> u8 {
    [UPPER_DOTS, LOWER_DOTS]
        .into_iter()
        .filter(|half| dots & half != 0)
        .sum()
}

/// Returns the block character that covers the occupied halves of a cell with the bit mask `dots`.
fn to_half_block(dots: u8) -> char {
    match (dots & UPPER_DOTS != 0, dots & LOWER_DOTS != 0) {
        (true, true) => '█',
        (true, false) => '▀',
        _ => '▄',
    }
}

/// Returns the fill character for a decision region when background colours are unavailable.
/// Without any colour, it varies by cluster.
fn select_region_texture(theme: Theme, colour_role: ColourRole) -> char {
    match colour_role.palette_index() {
        Some(index) if theme.capabilities.colour_depth == ColourDepth::None => {
            TEXTURES[index % TEXTURES.len()]
        }
        _ if theme.is_ascii() => '.',
        _ => '░',
    }
}

fn draw_y_ticks(writer: &mut BufferWriter, scene: &Scene, area: Rect) {
    if scene.gutter == 0 {
        return;
    }
    let faint = writer.theme.style(ColourRole::Faint);
    let gutter = Rect {
        width: scene.gutter as u16,
        ..area
    };
    for tick in &scene.ticks[1] {
        if let Some((_, line)) = scene.locate_cell([0.0, tick.position]) {
            writer.write_right_aligned(gutter, line, &format!("{}┤", tick.label), faint);
        }
    }
}

/// Draws the tick labels below the frame, skipping any that would overlap the previous one or
/// overflow `area`.
fn draw_x_ticks(writer: &mut BufferWriter, scene: &Scene, area: Rect) {
    let faint = writer.theme.style(ColourRole::Faint);
    let mut first_free = 0;
    for tick in &scene.ticks[0] {
        let Some((column, _)) = scene.locate_cell([tick.position, 0.0]) else {
            continue;
        };
        let start = (scene.gutter + column).saturating_sub((tick.label.len() - 1) / 2);
        if start >= first_free && start + tick.label.len() <= area.width.into() {
            first_free = writer.write_text(area, start, scene.lines, &tick.label, faint) + 1;
        }
    }
}

/// Writes `text` centred on `position`, in frame coordinates.
pub(crate) fn write_centred_text(
    writer: &mut BufferWriter,
    scene: &Scene,
    area: Rect,
    position: Point2,
    text: &str,
    style: Style,
) {
    if let Some((column, line)) = scene.locate_cell(position) {
        let left = compute_centred_column(scene, column, writer.theme.measure_width(text));
        writer.write_text(compute_frame_area(scene, area), left, line, text, style);
    }
}

pub(crate) fn build_legend(theme: Theme, scene: &Scene) -> Vec<Span> {
    let mut spans = Vec::new();
    for (colour_role, name) in &scene.legend {
        let separator = if spans.is_empty() { "" } else { " " };
        spans.push(theme.make_span(
            format!("{separator}{}", theme.symbol(*colour_role)),
            *colour_role,
        ));
        spans.push(theme.make_span(format!(" {name}"), ColourRole::Default));
    }
    spans
}
