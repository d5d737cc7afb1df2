//! The columns view: each column's role, the reason for it, its preprocessing and its distribution.

use ratatui::layout::Rect;

use super::common::draw_title;
use super::table;
use super::table::{Column, ContentType};
use crate::app::plot::{BufferWriter, ColourRole, Span};
use crate::app::tui::engine::DatasetInfo;
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::table::{ColumnSummary, Role};
use crate::text::format_sparkline;

/// The notes take at most the pane's height divided by this, as the list matters more.
const NOTES_HEIGHT_DIVISOR: usize = 3;

pub(super) fn draw(
    writer: &mut BufferWriter,
    view_model: &ViewModel,
    area: Rect,
    summaries: &[ColumnSummary],
) {
    let theme = writer.theme;
    let Some(dataset_info) = view_model.dataset_info() else {
        return;
    };
    draw_title(writer, view_model, Pane::View, area, "Columns", "");
    let cursor = view_model.cursors.view_index().min(summaries.len() - 1);
    let inner_area = draw_notes(writer, strip_border(area), dataset_info, cursor);

    let names = dataset_info.table.names();
    let first = table::get_page_start(cursor, inner_area);
    let lines = first
        ..summaries
            .len()
            .min(first + table::count_visible_rows(inner_area));
    let role = |index: usize| dataset_info.role_assignments[index].role;
    let column = |heading: &str, content, cell: &dyn Fn(usize) -> Span| {
        Column::new(
            theme.make_span(heading, ColourRole::Faint),
            content,
            lines.clone().map(cell),
        )
    };
    let columns = [
        table::build_cursor_column(lines.clone(), Some(cursor)),
        column("column", ContentType::Text, &|index| {
            (names[index].into(), theme.bold_style(ColourRole::Default))
        }),
        column("role", ContentType::Text, &|index| match dataset_info
            .row_name_column
            .filter(|naming| naming.column == index && role(index) == Role::LeftOut)
        {
            Some(_) => theme.make_span("names", ColourRole::Default),
            None => theme.make_span(get_role_label(role(index)), get_role_colour(role(index))),
        }),
        column("reason", ContentType::Text, &|index| {
            theme.make_span(
                dataset_info.role_assignments[index].reason.to_string(),
                ColourRole::Default,
            )
        }),
        column("steps", ContentType::Text, &|index| {
            let names: Vec<&str> = dataset_info.preprocessing_steps[index]
                .iter()
                .map(|step| step.name)
                .collect();
            theme.make_span(names.join(", "), ColourRole::Default)
        }),
        column("range", ContentType::Numbers, &|index| {
            theme.make_span(&summaries[index].range, ColourRole::Default)
        }),
        column("NAs", ContentType::Numbers, &|index| {
            table::build_count_cell(theme, summaries[index].missing_count)
        }),
        column("histogram", ContentType::Text, &|index| {
            theme.make_span(
                format_histogram(&summaries[index].histogram),
                get_role_colour(role(index)),
            )
        }),
    ];
    table::draw(writer, inner_area, columns.into_iter());
}

/// Draws the selected column's reason and the table's notes at the bottom of `area`, and returns
/// the area above them.
fn draw_notes(
    writer: &mut BufferWriter,
    area: Rect,
    dataset_info: &DatasetInfo,
    selected: usize,
) -> Rect {
    let theme = writer.theme;
    let width = usize::from(area.width).saturating_sub(2);
    let mut reason = format!(
        "{}: {}",
        dataset_info.table.names()[selected],
        dataset_info.role_assignments[selected].reason
    );
    for step in &dataset_info.preprocessing_steps[selected] {
        reason = format!("{reason}; {}", step.text);
    }
    let mut lines = theme.wrap_text(&reason, width);
    for note in &dataset_info.notes {
        lines.extend(theme.wrap_text(note, width));
    }
    lines.truncate(usize::from(area.height) / NOTES_HEIGHT_DIVISOR);
    let above = Rect {
        height: area.height.saturating_sub(lines.len() as u16 + 1),
        ..area
    };
    for (line, text) in (usize::from(above.height) + 1..).zip(&lines) {
        writer.write_text(area, 1, line, text, theme.style(ColourRole::Default));
    }
    above
}

fn get_role_label(role: Role) -> &'static str {
    match role {
        Role::Feature => "feature",
        Role::Class => "class",
        Role::LeftOut => "not used",
    }
}

fn get_role_colour(role: Role) -> ColourRole {
    match role {
        Role::Feature => ColourRole::Accent,
        Role::Class => ColourRole::Good,
        Role::LeftOut => ColourRole::Faint,
    }
}

/// Formats bin counts as a sparkline, with a blank for each empty bin.
fn format_histogram(counts: &[f64]) -> String {
    let bars = format_sparkline(counts, 0.0);
    bars.chars()
        .zip(counts)
        .map(|(bar, &count)| if count > 0.0 { bar } else { ' ' })
        .collect()
}
