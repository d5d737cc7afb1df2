//! Draws the markers for neurons, arrowheads, the origin, the current row and the probe.

use std::f64::consts::TAU;

use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::app::plot::buffer_writer::BufferWriter;
use crate::app::plot::palette::ColourRole;
use crate::app::plot::scene::{MIN_HIGHLIGHT_ACTIVATION, Marker, MarkerKind, Scene};
use crate::app::plot::theme::Theme;
use crate::app::terminal::ColourDepth;
use crate::settings::MarkerStyle;

/// Up to this many neurons are numbered in a frame of any size.
const MAX_ALWAYS_NUMBERED: usize = 12;
/// Neurons per frame cell above which their numbers would hide the rows.
const MAX_NUMBERED_DENSITY: f64 = 0.04;
/// The number of shade characters between blank and solid.
const SHADE_COUNT: usize = 3;
/// Maximum number of areas that a label is tested against for overlap, which bounds the work on a
/// large map.
const MAX_COLLISION_CHECKS: usize = 256;
/// Candidate (column, line) offsets of a label from its marker's position, in order of preference.
const LABEL_OFFSETS: [(isize, isize); 11] = [
    (0, 0),
    (1, 0),
    (-1, 0),
    (0, 1),
    (0, -1),
    (2, 0),
    (-2, 0),
    (3, 0),
    (-3, 0),
    (3, 1),
    (-3, -1),
];

/// Two columns make a square. The right one is the row's own column.
pub(super) const LARGE_ROW_WIDTH: u16 = 2;
/// Arrowheads by direction, anticlockwise from the positive x-axis.
const ARROW_HEADS: [char; 8] = ['▶', '◥', '▲', '◤', '◀', '◣', '▼', '◢'];
const ASCII_ARROW_HEADS: [char; 4] = ['>', '^', '<', 'v'];

/// Returns the area and colour of each large row marker. Empty unless `scene.has_large_rows`.
pub(super) fn list_large_rows(scene: &Scene) -> impl Iterator<Item = (Rect, ColourRole)> {
    let cells = scene
        .cells
        .iter()
        .enumerate()
        .filter(|(_, cell)| cell.row_count > 0 && scene.has_large_rows);
    cells.map(|(index, cell)| {
        let left = ((index % scene.columns) as u16).saturating_sub(LARGE_ROW_WIDTH - 1);
        (
            Rect::new(left, (index / scene.columns) as u16, LARGE_ROW_WIDTH, 1),
            cell.colour_role,
        )
    })
}

/// Returns the marker for one data row in a plot with large rows: a block or the cluster's symbol,
/// repeated `LARGE_ROW_WIDTH` times.
pub(super) fn format_large_row(theme: Theme, colour_role: ColourRole) -> String {
    let needs_symbol = theme.capabilities.colour_depth == ColourDepth::None
        || theme.is_ascii()
        || colour_role == ColourRole::Unknown;
    let character = if needs_symbol {
        theme.symbol(colour_role)
    } else {
        '█'
    };
    character.to_string().repeat(LARGE_ROW_WIDTH.into())
}

/// Returns the arrowhead closest to `angle`, in radians anticlockwise from the positive x axis.
fn select_arrow_head(theme: Theme, angle: f64) -> char {
    let heads = if theme.is_ascii() || !theme.capabilities.has_braille {
        &ASCII_ARROW_HEADS[..]
    } else {
        &ARROW_HEADS
    };
    let turns = (angle / TAU).rem_euclid(1.0);
    heads[(turns * heads.len() as f64).round() as usize % heads.len()]
}

/// Whether the frame has enough space for the neuron numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Numbering {
    Numbered,
    Unnumbered,
}

impl Numbering {
    /// Numbers the neurons if there are few, or if they are sparse in the frame and presentation
    /// mode is off.
    pub fn from_scene(scene: &Scene) -> Self {
        let neuron_count = count_neurons(scene);
        let is_sparse = (neuron_count as f64) < MAX_NUMBERED_DENSITY * scene.cells.len() as f64
            && !scene.is_presentation_mode;
        if neuron_count <= MAX_ALWAYS_NUMBERED || is_sparse {
            Self::Numbered
        } else {
            Self::Unnumbered
        }
    }
}

fn count_neurons(scene: &Scene) -> usize {
    scene
        .markers
        .iter()
        .filter(|marker| matches!(marker.kind, MarkerKind::Neuron { .. }))
        .count()
}

/// Returns the start column for text of `width` centred on `column`, kept inside the frame.
pub(super) fn compute_centred_column(scene: &Scene, column: usize, width: usize) -> usize {
    let left = column.saturating_sub(width.saturating_sub(1) / 2);
    left.min(scene.columns.saturating_sub(width))
}

/// Draws the markers in descending priority. A number is shifted so that it does not overlap or
/// touch an earlier marker.
pub(super) fn draw_markers(
    writer: &mut BufferWriter,
    scene: &Scene,
    frame: Rect,
    numbering: Numbering,
) {
    let mut occupied: Vec<Rect> = Vec::new();
    // A number at an arrow's tip need not be placed exactly, so it also avoids arrowheads and large
    // rows.
    let heads = scene
        .markers
        .iter()
        .filter(|marker| matches!(marker.kind, MarkerKind::ArrowHead { .. }));
    let mut avoided = Vec::from_iter(
        heads
            .filter_map(|marker| scene.locate_cell(marker.position))
            .map(|(x, y)| Rect::new(x as u16, y as u16, 1, 1)),
    );
    if !avoided.is_empty() {
        avoided.extend(list_large_rows(scene).map(|(area, _)| area));
    }
    for marker in scene.markers.iter().rev() {
        let Some((column, line)) = scene.locate_cell(marker.position) else {
            continue;
        };
        let mut label = MarkerLabel::from_marker(writer.theme, marker, numbering);
        let mut left =
            compute_centred_column(scene, column, writer.theme.measure_width(&label.text));
        if marker.kind == MarkerKind::CurrentRow && scene.has_large_rows {
            label.text = "◆".repeat(LARGE_ROW_WIDTH.into());
            label.style = writer.theme.reversed_style(marker.colour_role);
            left = (column + 1).saturating_sub(LARGE_ROW_WIDTH.into());
        }
        let width = writer.theme.measure_width(&label.text);
        let apply_offset = |&(dx, dy): &(isize, isize)| {
            let x = left.checked_add_signed(dx)?;
            let y = line.checked_add_signed(dy)?;
            Some(Rect::new(x as u16, y as u16, width as u16, 1))
        };
        let offsets = match label.kind {
            LabelKind::Number => &LABEL_OFFSETS[..],
            LabelKind::Symbol => &LABEL_OFFSETS[..1],
        };
        let candidates = offsets
            .iter()
            .filter_map(apply_offset)
            .filter(|&area| is_area_free(area, label.kind, frame, &occupied));
        let hides_nothing = |area: &Rect| {
            avoided
                .iter()
                .take(MAX_COLLISION_CHECKS)
                .all(|other| !other.intersects(*area))
        };
        if let Some(area) = candidates
            .clone()
            .find(hides_nothing)
            .or(candidates.clone().next())
        {
            writer.write_text(
                frame,
                area.x.into(),
                area.y.into(),
                &label.text,
                label.style,
            );
            occupied.push(area);
        }
    }
}

/// Whether `area`, relative to `frame`, fits inside it and overlaps none of the last
/// `MAX_COLLISION_CHECKS` entries of `occupied`. A number also needs a free column on each side.
fn is_area_free(area: Rect, kind: LabelKind, frame: Rect, occupied: &[Rect]) -> bool {
    let padding = u16::from(kind == LabelKind::Number);
    let left_padding = padding.min(area.x);
    let padded = Rect {
        x: area.x - left_padding,
        width: left_padding + area.width + padding,
        ..area
    };
    let is_inside = area.right() <= frame.width && area.y < frame.height;
    is_inside
        && !occupied
            .iter()
            .rev()
            .take(MAX_COLLISION_CHECKS)
            .any(|other| other.intersects(padded))
}

#[derive(Clone, Copy, PartialEq)]
enum LabelKind {
    /// May be shifted, and keeps a space on each side so that two numbers do not read as one.
    Number,
    /// Is drawn at its exact position or not at all.
    Symbol,
}

struct MarkerLabel {
    text: String,
    style: Style,
    kind: LabelKind,
}

impl MarkerLabel {
    fn from_number(text: String, style: Style) -> Self {
        Self {
            text,
            style,
            kind: LabelKind::Number,
        }
    }

    fn from_symbol(symbol: char, style: Style) -> Self {
        Self {
            text: symbol.into(),
            style,
            kind: LabelKind::Symbol,
        }
    }

    fn from_marker(theme: Theme, marker: &Marker, numbering: Numbering) -> Self {
        let colour_role = marker.colour_role;
        match marker.kind {
            MarkerKind::Origin => Self::from_symbol('+', theme.bold_style(colour_role)),
            MarkerKind::ArrowHead { angle } => Self::from_symbol(
                select_arrow_head(theme, angle),
                theme.bold_style(colour_role),
            ),
            MarkerKind::CurrentRow => Self::from_symbol('◆', theme.bold_style(colour_role)),
            MarkerKind::Probe if theme.marker_style == MarkerStyle::Symbols => Self {
                text: " ? ".into(),
                ..Self::from_symbol('?', theme.reversed_style(colour_role))
            },
            MarkerKind::Probe => Self::from_symbol('?', theme.reversed_style(colour_role)),
            MarkerKind::Neuron {
                index,
                activation,
                is_dead,
            } => {
                let number = index + 1;
                if activation >= 1.0 {
                    Self::from_number(format!("[{number}]"), theme.reversed_style(colour_role))
                } else if activation >= MIN_HIGHLIGHT_ACTIVATION {
                    Self::for_active_neuron(theme, colour_role, number, activation, numbering)
                } else if is_dead {
                    Self::for_dead_neuron(theme, number, numbering)
                } else {
                    Self::for_idle_neuron(theme, colour_role, number, numbering)
                }
            }
        }
    }

    /// Builds the label of a partly activated neuron, whose shade shows `activation` from 0 to 1.
    fn for_active_neuron(
        theme: Theme,
        colour_role: ColourRole,
        number: usize,
        activation: f64,
        numbering: Numbering,
    ) -> Self {
        let shades: [char; SHADE_COUNT] = match numbering {
            _ if theme.is_ascii() => ['.', ':', '#'],
            Numbering::Numbered => ['░', '▒', '▓'],
            Numbering::Unnumbered => ['○', '◐', '●'],
        };
        let shade = shades[((activation * SHADE_COUNT as f64) as usize).min(SHADE_COUNT - 1)];
        match numbering {
            Numbering::Numbered => Self::from_number(
                format!("{shade}{number}{shade}"),
                theme.bold_style(colour_role),
            ),
            Numbering::Unnumbered => {
                Self::from_symbol(shade, theme.bold_style(ColourRole::Default))
            }
        }
    }

    /// Builds the faint `×` label of a neuron that has no rows.
    fn for_dead_neuron(theme: Theme, number: usize, numbering: Numbering) -> Self {
        match numbering {
            Numbering::Numbered => {
                Self::from_number(format!("×{number}"), theme.bold_style(ColourRole::Faint))
            }
            Numbering::Unnumbered => Self::from_symbol('×', theme.style(ColourRole::Faint)),
        }
    }

    /// Builds the label of a neuron that is neither activated nor dead.
    fn for_idle_neuron(
        theme: Theme,
        colour_role: ColourRole,
        number: usize,
        numbering: Numbering,
    ) -> Self {
        match numbering {
            Numbering::Numbered if theme.marker_style == MarkerStyle::Symbols => {
                Self::from_number(format!(" {number} "), theme.reversed_style(colour_role))
            }
            Numbering::Numbered => {
                Self::from_number(number.to_string(), theme.reversed_style(colour_role))
            }
            Numbering::Unnumbered if theme.is_ascii() => {
                Self::from_symbol('O', theme.bold_style(ColourRole::Default))
            }
            Numbering::Unnumbered => Self::from_symbol('•', theme.bold_style(ColourRole::Default)),
        }
    }
}
