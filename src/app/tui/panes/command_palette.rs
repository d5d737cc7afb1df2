//! The command palette: the matches for the text typed after `:`, shown above the prompt.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::common::{draw_at_bottom_right, pad_horizontally};
use crate::app::plot::{BufferWriter, ColourRole};
use crate::app::tui::layout::strip_border;
use crate::app::tui::state::Prompt;
use crate::app::tui::view_model::ViewModel;

/// Maximum matches visible at once.
const MAX_VISIBLE_MATCHES: usize = 7;
/// Minimum width of the name column, including its padding.
const NAME_WIDTH: usize = 18;

/// Draws the matches above `line`, the area of the prompt.
pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, line: Rect, prompt: &Prompt) {
    let theme = writer.theme;
    let matches = view_model.search_palette(prompt);
    let line_count = matches
        .len()
        .min(MAX_VISIBLE_MATCHES)
        .min(usize::from(line.y).saturating_sub(2));
    if line_count == 0 {
        return;
    }
    let height = line_count as u16 + 2;
    let area = Rect {
        y: line.y - height,
        height,
        ..line
    };
    writer.clear_area(area);
    writer.draw_border(area);
    draw_at_bottom_right(
        writer,
        area,
        theme.make_span(
            "Tab completes · arrows choose · Enter accepts",
            ColourRole::Faint,
        ),
    );
    let inner_area = pad_horizontally(strip_border(area));
    let choice = prompt.selected_index().unwrap_or(0).min(matches.len() - 1);
    let first = choice - choice % line_count;
    let longest_name = matches
        .iter()
        .skip(first)
        .take(line_count)
        .map(|entry| theme.measure_width(&entry.name) + 2)
        .max();
    let name_width = longest_name.unwrap_or(0).max(NAME_WIDTH);
    let key_width = matches
        .iter()
        .skip(first)
        .take(line_count)
        .map(|entry| entry.key.len() + 2)
        .max()
        .unwrap_or(0);
    for (index, entry) in matches.iter().enumerate().skip(first).take(line_count) {
        let style = if index == choice {
            theme.reversed_style(ColourRole::Accent)
        } else {
            Style::new()
        };
        writer.write_text(inner_area, 0, index - first, &entry.name, style);
        let spans = [
            (
                format!("{:key_width$}", entry.key),
                theme.bold_style(ColourRole::Accent),
            ),
            theme.make_span(entry.description, ColourRole::Faint),
        ];
        writer.write_spans(inner_area, name_width, index - first, &spans);
    }
}
