//! Chooses which rows get a text label in a plot, and places the labels.

use std::f64::consts::TAU;

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::palette::ColourRole;
use super::plot_data::PlotData;
use super::projection::Point2;
use super::scene::{MarkerKind, Scene, TextLabel};
use crate::cluster::Event;
use crate::dataset::Dataset;
use crate::explain::{format_name_or_number, format_row_title};
use crate::numeric::{find_first_max, squared_distance};
use crate::outliers::OddRows;
use crate::text::truncate_to_width;

const MAX_LABELLED_OUTLIERS: usize = 3;
/// With at most this many visible rows, all are candidates for a label. With more, only the
/// outermost are.
const MAX_FULLY_LABELLED_ROWS: usize = 80;
/// Number of evenly spaced directions in which the outermost row is found.
const DIRECTION_COUNT: u32 = 8;
/// Labels are truncated to this width, so that they cover few rows.
const MAX_LABEL_WIDTH: usize = 18;
/// Limits label density: one label per this many characters of frame area.
const CHARACTERS_PER_LABEL: usize = 75;

impl TextLabel {
    /// Creates a label with `text` truncated to `MAX_LABEL_WIDTH` columns.
    pub fn new(position: Point2, text: &str, colour_role: ColourRole) -> Self {
        Self {
            position,
            text: truncate_to_width(text, MAX_LABEL_WIDTH).into(),
            colour_role,
        }
    }
}

/// Labels the highest-scoring outliers and then, if the rows have text names, the outermost visible
/// rows.
pub(super) fn label_notable_rows(
    scene: &Scene,
    data: &Dataset,
    outliers: &OddRows,
    is_visible: impl Fn(usize) -> bool,
) -> Vec<TextLabel> {
    let position_of = |point: usize| {
        scene
            .viewport
            .to_frame_coordinates(scene.projection.position(point))
    };
    let is_in_view =
        |&point: &usize| is_visible(point) && scene.locate_cell(position_of(point)).is_some();
    let mut points = Vec::new();
    let mut labels = Vec::new();
    for row in outliers.oddest.iter().take(MAX_LABELLED_OUTLIERS) {
        if let Some(point) = data.used.point(row.row - 1).filter(is_in_view) {
            points.push(point);
            labels.push(TextLabel::new(
                position_of(point),
                &format!("! {}", format_name_or_number(row.name.as_deref(), row.row)),
                ColourRole::Bad,
            ));
        }
    }
    if !data
        .selection()
        .is_some_and(|selection| selection.has_text_row_names())
    {
        return labels;
    }
    let mut visible_points = Vec::from_iter((0..scene.projection.len()).filter(is_in_view));
    let find_outermost = |direction: u32| {
        let (sin, cos) = (TAU * f64::from(direction) / f64::from(DIRECTION_COUNT)).sin_cos();
        find_first_max(visible_points.iter().map(|&point| {
            (
                point,
                position_of(point)[0] * cos - position_of(point)[1] * sin,
            )
        }))
        .map(|(point, _)| point)
    };
    let mut candidates = Vec::from_iter((0..DIRECTION_COUNT).filter_map(find_outermost));
    if visible_points.len() <= MAX_FULLY_LABELLED_ROWS {
        let distance_from_centre = |point: usize| squared_distance(&position_of(point), &[0.5; 2]);
        visible_points
            .sort_by(|&a, &b| distance_from_centre(b).total_cmp(&distance_from_centre(a)));
        candidates.extend(visible_points);
    }
    for point in candidates {
        if !points.contains(&point) {
            points.push(point);
            labels.push(TextLabel::new(
                position_of(point),
                &format_row_title(data, data.used.row(point)),
                ColourRole::Faint,
            ));
        }
    }
    labels
}

/// Labels every row of a small dataset. Rows that have just changed cluster come first, and their
/// labels say so.
pub(super) fn label_all_rows(scene: &Scene, plot_data: &PlotData) -> Vec<TextLabel> {
    let switched = match &plot_data.event {
        Some(Event::Assign { switched, .. }) => &switched[..],
        _ => &[],
    };
    let build_label = |point: usize| {
        let position = scene
            .viewport
            .to_frame_coordinates(scene.projection.position(point));
        let (column, line) = scene.locate_cell(position)?;
        let cell = scene.cells[line * scene.columns + column];
        let title = format_row_title(plot_data.data, plot_data.data.used.row(point));
        (cell.row_count > 0).then(|| match cell.colour_role {
            _ if switched.contains(&point) => {
                TextLabel::new(position, &format!("{title} switches"), ColourRole::Default)
            }
            ColourRole::Faint | ColourRole::Unknown => {
                TextLabel::new(position, &title, ColourRole::Default)
            }
            colour_role => TextLabel::new(position, &title, colour_role),
        })
    };
    let others = (0..scene.projection.len()).filter(|point| !switched.contains(point));
    switched
        .iter()
        .copied()
        .chain(others)
        .filter_map(build_label)
        .collect()
}

/// Sizes in cells (width, height) of a character, a row's symbol and a marker.
#[derive(Clone, Copy)]
pub(super) struct LabelMetrics {
    pub character_size: [u16; 2],
    pub row_size: [u16; 2],
    pub marker_size: [u16; 2],
}

/// Places labels greedily next to their rows, and returns those that fit with their areas.
/// `priority_label` is placed first. Faint labels may not cover other rows.
pub(super) fn place_labels<'a>(
    scene: &'a Scene,
    priority_label: Option<&'a TextLabel>,
    metrics: LabelMetrics,
) -> Vec<(Rect, &'a TextLabel)> {
    let frame = Rect::new(0, 0, scene.columns as u16, scene.lines as u16);
    let centre_rect = |position: Point2, [width, height]: [u16; 2]| {
        let (column, line) = scene.locate_cell(position)?;
        Some(Rect::new(
            (column as u16).saturating_sub(width / 2),
            (line as u16).saturating_sub(height / 2),
            width,
            height,
        ))
    };
    let count_covered_cells = |area: &Rect| {
        let has_rows = |cell: &ratatui::layout::Position| {
            scene.cells[usize::from(cell.y) * scene.columns + usize::from(cell.x)].row_count > 0
        };
        area.positions().filter(has_rows).count()
    };
    let [character_width, _] = metrics.character_size;
    let character_capacity =
        scene.cells.len() / usize::from(character_width * metrics.character_size[1]);
    let max_labels = if scene.has_large_rows {
        usize::MAX
    } else {
        character_capacity / CHARACTERS_PER_LABEL
    };
    let mut occupied: Vec<Rect> = scene
        .markers
        .iter()
        .filter_map(|marker| match marker.kind {
            MarkerKind::Neuron { .. } | MarkerKind::Probe => {
                centre_rect(marker.position, metrics.marker_size)
            }
            MarkerKind::CurrentRow => centre_rect(marker.position, metrics.row_size),
            _ => centre_rect(marker.position, metrics.character_size),
        })
        .collect();
    occupied.extend(priority_label.and_then(|label| centre_rect(label.position, metrics.row_size)));
    if scene.has_large_rows {
        occupied.extend(
            scene
                .labels
                .iter()
                .filter_map(|label| centre_rect(label.position, metrics.row_size)),
        );
    }
    let mut placed = Vec::new();
    let others = scene.labels.iter().filter(|label| {
        priority_label.is_none_or(|priority_label| priority_label.position != label.position)
    });
    for label in priority_label.into_iter().chain(others) {
        let Some(mut row_area) =
            centre_rect(label.position, metrics.row_size).filter(|_| placed.len() <= max_labels)
        else {
            continue;
        };
        // If a wider marker covers the row, place the label next to the marker.
        if let Some(marker) = occupied
            .iter()
            .find(|marker| marker.width > row_area.width && marker.intersects(row_area))
        {
            row_area = Rect {
                x: marker.x.min(row_area.x),
                width: marker.union(row_area).width,
                ..row_area
            };
        }
        let width = label.text.width() as u16 * character_width;
        let sides = [Some(row_area.right()), row_area.x.checked_sub(width)]
            .into_iter()
            .flatten();
        let is_free = |area: &Rect| {
            let padded = Rect {
                x: area.x.saturating_sub(1),
                width: area.width + 2,
                ..*area
            };
            frame.union(*area) == frame
                && !occupied.iter().any(|other| {
                    other.intersects(if other.intersects(row_area) {
                        *area
                    } else {
                        padded
                    })
                })
        };
        let horizontal_candidates = sides.map(|x| Rect {
            x,
            width,
            ..row_area
        });
        // A label that is not faint may also go above or below its row.
        let lines = [
            row_area.y.checked_sub(row_area.height),
            Some(row_area.bottom()),
        ]
        .into_iter()
        .flatten();
        let x = row_area
            .x
            .saturating_sub(width / 2)
            .min(frame.width.saturating_sub(width));
        let vertical_candidates = lines
            .filter(|_| label.colour_role != ColourRole::Faint)
            .map(|y| Rect {
                x,
                y,
                width,
                ..row_area
            });
        let best = horizontal_candidates
            .chain(vertical_candidates)
            .filter(is_free)
            .min_by_key(count_covered_cells);
        if let Some(area) = best
            .filter(|area| label.colour_role != ColourRole::Faint || count_covered_cells(area) == 0)
        {
            occupied.push(area);
            placed.push((area, label));
        }
    }
    placed
}
