//! The outliers view: each outlier with its explanation, highest score first, followed by the
//! excluded rows.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::common::{draw_at_bottom_right, draw_placeholder, draw_title, pad_horizontally};
use crate::app::plot::{BufferWriter, ColourRole};
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::outliers::OddRows;
use crate::text::format_thousands;

/// From this width, an explanation takes one line instead of two.
const MIN_WIDTH_FOR_ONE_LINE_REASON: u16 = 64;
/// Width of the cursor marker and a space.
const INDENT: usize = 2;

pub(super) fn draw(
    writer: &mut BufferWriter,
    view_model: &ViewModel,
    area: Rect,
    outliers: &OddRows,
) {
    let theme = writer.theme;
    let Some(dataset_info) = view_model.dataset_info() else {
        return;
    };
    let subtitle = match outliers.count {
        count if count > outliers.oddest.len() => {
            format!(
                "top {} of {}",
                outliers.oddest.len(),
                format_thousands(count)
            )
        }
        count => format!(
            "{count} of {}",
            format_thousands(dataset_info.used_row_count)
        ),
    };
    draw_title(writer, view_model, Pane::View, area, "Outliers", &subtitle);
    let rows = view_model.list_outlier_rows();
    if rows.is_empty() {
        return draw_placeholder(
            writer,
            view_model,
            strip_border(area),
            "No outliers were found.",
        );
    }
    let inner_area = pad_horizontally(strip_border(area));
    let pitch = if inner_area.width >= MIN_WIDTH_FOR_ONE_LINE_REASON {
        2
    } else {
        3
    };
    let page_size = (usize::from(inner_area.height) / pitch).max(1);
    let cursor = view_model.cursors.view_index().min(rows.len() - 1);
    let first = cursor - cursor % page_size;
    for (index, &row) in rows.iter().enumerate().skip(first).take(page_size) {
        let line = (index - first) * pitch;
        let outlier = outliers.oddest.get(index);
        let colour_role = if outlier.is_some() {
            ColourRole::Default
        } else {
            ColourRole::Faint
        };
        let mark = if index == cursor { "▶ " } else { "  " };
        writer.write_spans(
            inner_area,
            0,
            line,
            &[
                (mark.into(), Style::new()),
                (dataset_info.row_title(row), theme.bold_style(colour_role)),
            ],
        );
        let score = outlier.map_or(" excluded".into(), |outlier| {
            format!(" score {:.1}", outlier.oddness)
        });
        writer.write_right_aligned(inner_area, line, &score, theme.style(ColourRole::Faint));
        let reason = outlier
            .map(|outlier| outlier.cell.to_string())
            .unwrap_or_default();
        let lines = theme.wrap_text(
            &reason,
            usize::from(inner_area.width).saturating_sub(INDENT),
        );
        for (offset, text) in (1..pitch).zip(&lines) {
            // The last line takes all remaining text, and is truncated.
            let text = if offset + 1 == pitch {
                &lines[offset - 1..].join(" ")
            } else {
                text
            };
            writer.write_text(inner_area, INDENT, line + offset, text, Style::new());
        }
    }
    if first + page_size < rows.len() {
        draw_at_bottom_right(writer, area, theme.make_span("↓ more", ColourRole::Faint));
    }
}
