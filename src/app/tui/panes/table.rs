//! A table widget. Callers pass only the visible rows.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::column_header::{abbreviate_name, abbreviate_words};
use crate::app::plot::{BufferWriter, ColourRole, Span, Theme};
use crate::text::{format_thousands, truncate_to_width};

/// Minimum widths of a truncated heading, and of truncated text in any column but the last.
const MIN_HEADING_WIDTH: usize = 7;
const MIN_TEXT_WIDTH: usize = 12;
/// A heading may widen its column to the table's width divided by this, so that several columns are
/// always visible.
const HEADING_WIDTH_DIVISOR: usize = 5;
/// Maximum column width, however much space is available.
pub(super) const MAX_COLUMN_WIDTH: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ContentType {
    /// Left-aligned, and truncated if necessary.
    Text,
    /// Right-aligned, and truncated only if wider than half of the table.
    Numbers,
}

pub(super) struct Column {
    heading: Span,
    cells: Vec<Span>,
    content: ContentType,
}

impl Column {
    pub fn new(heading: Span, content: ContentType, cells: impl Iterator<Item = Span>) -> Self {
        Self {
            heading,
            cells: cells.collect(),
            content,
        }
    }
}

struct SizedColumn {
    column: Column,
    width: usize,
    preferred_width: usize,
}

/// The first visible row. The table scrolls by pages, so that a cursor key changes little of the
/// screen.
pub(super) fn get_page_start(cursor: usize, area: Rect) -> usize {
    cursor - cursor % count_visible_rows(area)
}

/// The number of rows that fit below the heading.
pub(super) fn count_visible_rows(area: Rect) -> usize {
    usize::from(area.height).saturating_sub(1).max(1)
}

/// Draws the columns that fit.
pub(super) fn draw(writer: &mut BufferWriter, area: Rect, columns: impl Iterator<Item = Column>) {
    let theme = writer.theme;
    let mut fitted = fit_columns(theme, area.width.into(), columns);
    let spare = widen_columns(&mut fitted, area.width.into());
    let spacing = if spare >= fitted.len() { 2 } else { 1 };
    // Reformat all headings or none: `bill_depth_mm` next to `bill length` would look like a
    // mistake.
    let should_split_headings = fitted.iter().any(|SizedColumn { column, width, .. }| {
        column.heading.0.contains('_') && theme.measure_width(&column.heading.0) > *width
    });
    let mut left = 0;
    for SizedColumn { column, width, .. } in &fitted {
        for (line, (text, style)) in std::iter::once(&column.heading)
            .chain(&column.cells)
            .enumerate()
        {
            let text = theme.sanitise_text(text);
            let text = match line {
                0 if should_split_headings && text.contains('_') => {
                    abbreviate_words(&text, *width).into()
                }
                0 => abbreviate_name(&text, *width).into(),
                _ => truncate_to_width(&text, *width),
            };
            let indent = match column.content {
                ContentType::Text => 0,
                ContentType::Numbers => width.saturating_sub(theme.measure_width(&text)),
            };
            // A background colour fills the whole cell.
            if style.bg.is_some() {
                writer.write_text(area, left, line, &" ".repeat(*width), *style);
            }
            writer.write_text(area, left + indent, line, &text, *style);
        }
        left += width + spacing;
    }
}

/// Selects the columns that fit in `available_width`, each at its minimum width.
fn fit_columns(
    theme: Theme,
    available_width: usize,
    columns: impl Iterator<Item = Column>,
) -> Vec<SizedColumn> {
    let mut fitted = Vec::new();
    let mut used = 0;
    for column in columns {
        let heading_width = theme.measure_width(&column.heading.0);
        let max_cell_width = column
            .cells
            .iter()
            .map(|(text, _)| theme.measure_width(text))
            .max()
            .unwrap_or(0);
        let is_text = column.content == ContentType::Text;
        let min_cell_width = if is_text {
            max_cell_width.min(MIN_TEXT_WIDTH)
        } else {
            max_cell_width
        };
        let min_heading_width =
            heading_width.min(MIN_HEADING_WIDTH.max(available_width / HEADING_WIDTH_DIVISOR));
        let mut width = min_cell_width.max(min_heading_width);
        if used + width > available_width {
            // A very wide numeric column might otherwise never be shown.
            let can_truncate = is_text || max_cell_width > available_width / 2;
            if !can_truncate || used + MIN_HEADING_WIDTH > available_width {
                break;
            }
            width = available_width - used;
        }
        used += width + 1;
        fitted.push(SizedColumn {
            column,
            width,
            preferred_width: max_cell_width.max(heading_width).min(MAX_COLUMN_WIDTH),
        });
    }
    fitted
}

/// Distributes the spare width round-robin among the truncated columns, and returns the remainder.
fn widen_columns(fitted: &mut [SizedColumn], available_width: usize) -> usize {
    let used: usize = fitted.iter().map(|column| column.width + 1).sum();
    let mut spare = (available_width + 1).saturating_sub(used);
    while spare > 0
        && fitted
            .iter()
            .any(|column| column.width < column.preferred_width)
    {
        for column in fitted
            .iter_mut()
            .filter(|column| column.width < column.preferred_width)
            .take(spare)
        {
            column.width += 1;
            spare -= 1;
        }
    }
    spare
}

/// A column that contains only the cursor marker.
pub(super) fn build_cursor_column(lines: Range<usize>, cursor: Option<usize>) -> Column {
    let marks = lines.map(|line| if Some(line) == cursor { "▶" } else { " " });
    Column::new(
        Span::default(),
        ContentType::Text,
        marks.map(|mark| (mark.into(), Style::new())),
    )
}

/// A cell with a count, dimmed if it is 0.
pub(super) fn build_count_cell(theme: Theme, value: usize) -> Span {
    theme.make_span(
        format_thousands(value),
        if value == 0 {
            ColourRole::Faint
        } else {
            ColourRole::Default
        },
    )
}
