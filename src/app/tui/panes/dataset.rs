//! The Dataset pane: the table's rows as written in the file, each with its current cluster.

use ratatui::layout::Rect;
use ratatui::style::Modifier;

use super::common::draw_title;
use super::table;
use super::table::{Column, ContentType};
use crate::app::plot::{BufferWriter, ColourRole, Span, Theme};
use crate::app::tui::engine::DatasetInfo;
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::cluster::Label;
use crate::outliers::OddRow;
use crate::settings::Key;
use crate::table::Role;
use crate::text::{format_count, format_significant, quote_text, truncate_to_width};

/// Longer numbers are rounded rather than truncated, as truncation could remove the exponent.
const MAX_NUMBER_LENGTH: usize = 15;
const ROUNDED_DIGITS: usize = 7;
/// In a narrower pane, a named row shows only its name and not its number.
const MIN_WIDTH_FOR_ROW_NUMBERS: u16 = 70;

/// Rounds a long number to `ROUNDED_DIGITS` significant digits, and truncates any other text to the
/// maximum column width.
fn shorten_cell(dataset_info: &DatasetInfo, row: usize, column: usize, cell: &str) -> String {
    if cell.len() > MAX_NUMBER_LENGTH
        && dataset_info.table.is_numeric(column)
        && let Some(number) = dataset_info.table.read_cell_number(row, column)
    {
        return format_significant(number, ROUNDED_DIGITS);
    }
    truncate_to_width(cell, table::MAX_COLUMN_WIDTH).into()
}

/// The table row that the current training step presents to the network.
fn get_presented_row(view_model: &ViewModel) -> Option<usize> {
    let point = view_model
        .run_snapshot()?
        .event
        .as_ref()?
        .to_highlight()
        .row?;
    Some(view_model.dataset_info()?.row_map.row(point))
}

/// The first visible row. The pane scrolls to the presented row until the cursor is moved.
pub(in crate::app::tui) fn get_first_visible_row(
    view_model: &ViewModel,
    inner_area: Rect,
) -> usize {
    let cursor = view_model.cursors.row();
    let is_in_file_order = view_model
        .snapshot
        .is_some_and(|snapshot| snapshot.row_list.is_none());
    match get_presented_row(view_model) {
        Some(row) if cursor == 0 && is_in_file_order => table::get_page_start(row, inner_area),
        _ => table::get_page_start(cursor, inner_area),
    }
}

pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect) {
    let theme = writer.theme;
    let inner_area = strip_border(area);
    draw_title(
        writer,
        view_model,
        Pane::Dataset,
        area,
        "Dataset",
        &format_subtitle(view_model),
    );
    let Some(dataset_info) = view_model.dataset_info() else {
        return;
    };

    let first = get_first_visible_row(view_model, inner_area);
    let rows: Vec<usize> = (first..first + table::count_visible_rows(inner_area))
        .map_while(|line| view_model.find_row_on_line(line))
        .collect();
    let presented = get_presented_row(view_model);
    let heading_style = |index: usize| match index == view_model.cursors.column()
        && view_model.focus() == Pane::Dataset
    {
        true => theme
            .style(ColourRole::Faint)
            .add_modifier(Modifier::UNDERLINED),
        false => theme.style(ColourRole::Faint),
    };
    let names = dataset_info.table.names();
    let mut fixed = vec![table::build_cursor_column(
        first..first + rows.len(),
        Some(view_model.cursors.row()),
    )];
    if dataset_info.row_name_column.is_none() || inner_area.width >= MIN_WIDTH_FOR_ROW_NUMBERS {
        let numbers = rows
            .iter()
            .map(|&row| build_row_label(theme, (row + 1).to_string(), presented == Some(row)));
        fixed.push(Column::new(
            theme.make_span("row", ColourRole::Faint),
            ContentType::Numbers,
            numbers,
        ));
    }
    if let Some(name_column) = dataset_info.row_name_column {
        let name = |&row: &usize| {
            build_row_label(
                theme,
                dataset_info.row_name(row).unwrap_or_default(),
                presented == Some(row),
            )
        };
        let heading = (names[name_column.column].into(), heading_style(0));
        fixed.push(Column::new(
            heading,
            ContentType::Text,
            rows.iter().map(name),
        ));
    }
    let clusters = rows
        .iter()
        .map(|&row| build_cluster_cell(view_model, dataset_info, row));
    fixed.push(Column::new(
        theme.make_span("cluster", ColourRole::Faint),
        ContentType::Numbers,
        clusters,
    ));

    let cells: Vec<Vec<String>> = rows
        .iter()
        .map(|&row| dataset_info.table.cells(row))
        .collect();
    let scroll_offset = view_model
        .cursors
        .column()
        .max(usize::from(dataset_info.row_name_column.is_some()));
    let values = dataset_info
        .column_order
        .iter()
        .enumerate()
        .skip(scroll_offset)
        .map(|(index, &column)| {
            let style = heading_style(index);
            let content = if dataset_info.table.is_numeric(column) {
                ContentType::Numbers
            } else {
                ContentType::Text
            };
            let spans = rows.iter().zip(&cells).map(|(&row, cells)| {
                build_value_cell(view_model, dataset_info, row, column, &cells[column])
            });
            Column::new((names[column].into(), style), content, spans)
        });
    table::draw(writer, inner_area, fixed.into_iter().chain(values));
}

/// Describes the active filter and sort order.
fn format_subtitle(view_model: &ViewModel) -> String {
    let settings = &view_model.state.settings;
    let mut parts = Vec::new();
    if settings.is_set(Key::Find) || settings.is_set(Key::Only) {
        parts.push(format_count(view_model.listed_row_count(), "row"));
    }
    if let Some(text) = &settings.explorer.find {
        parts.push(format!("with {}", quote_text(text)));
    }
    if let Some(sort) = settings.get(Key::Sort) {
        parts.push(format!("by {sort}"));
    }
    if view_model.cursors.column() > 0 {
        parts.push("‹".into());
    }
    parts.join(" ")
}

/// Styles a row's number or name, with a `◆` if the row is the one being presented to the network.
fn build_row_label(theme: Theme, text: String, is_presented: bool) -> Span {
    if is_presented {
        (format!("◆{text}"), theme.bold_style(ColourRole::Default))
    } else {
        theme.make_span(text, ColourRole::Default)
    }
}

fn find_outlier<'a>(view_model: &ViewModel<'a>, row: usize) -> Option<&'a OddRow> {
    view_model.summary()?.find_outlier(row)
}

/// Returns the row's cluster number, or `?` if it matches none, prefixed with `!` for an outlier. A
/// row that is not clustered gets `excl.` or `unused`.
fn build_cluster_cell(view_model: &ViewModel, dataset_info: &DatasetInfo, row: usize) -> Span {
    let theme = view_model.theme();
    let Some(point) = dataset_info.row_map.point(row) else {
        let is_excluded = view_model
            .state
            .settings
            .rows
            .excluded
            .iter()
            .flatten()
            .any(|&excluded_row| excluded_row == row);
        return theme.make_span(
            if is_excluded { "excl." } else { "unused" },
            ColourRole::Faint,
        );
    };
    let Some(run_snapshot) = view_model.run_snapshot() else {
        return theme.make_span("", ColourRole::Faint);
    };
    let label = run_snapshot.labels[point];
    let text = match Label::from_code(label) {
        Label::None => return theme.make_span("", ColourRole::Faint),
        Label::Cluster(number) => number.to_string(),
        _ => "?".into(),
    };
    let text = if find_outlier(view_model, row).is_some() {
        format!("! {text}")
    } else {
        text
    };
    (
        text,
        theme
            .with_indexed_colours()
            .style(run_snapshot.cluster_colours.get_colour_role(label)),
    )
}

/// Shortens and styles `cell`: highlighted if it makes the row an outlier, and faint if its row or
/// column is unused.
fn build_value_cell(
    view_model: &ViewModel,
    dataset_info: &DatasetInfo,
    row: usize,
    column: usize,
    cell: &str,
) -> Span {
    let theme = view_model.theme();
    if find_outlier(view_model, row).is_some_and(|outlier| {
        outlier.cell.feature.column == dataset_info.table.columns[column].name
    }) {
        return (
            shorten_cell(dataset_info, row, column, cell),
            theme.reversed_style(ColourRole::Bad),
        );
    }
    let is_unused = dataset_info.role_assignments[column].role == Role::LeftOut
        || dataset_info.row_map.point(row).is_none();
    theme.make_span(
        shorten_cell(dataset_info, row, column, cell),
        if is_unused {
            ColourRole::Faint
        } else {
            ColourRole::Default
        },
    )
}
