//! Draws the whole screen by dispatching each area of the layout to its pane.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::common::{draw_placeholder, draw_title};
use super::{
    bitmaps, columns, dataset, dialog, explanation, footer, header, lesson_text, log, network,
    outliers, plot, plot_status, profile, prototypes, small_multiples, som, som_rgb, sweep,
};
use crate::app::plot::BufferWriter;
use crate::app::tui::engine::ViewData;
use crate::app::tui::layout::{Layout, Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::settings::View;

/// The range of the cursor in the open view.
pub(in crate::app::tui) struct CursorRange {
    pub position_count: usize,
    /// The number of positions per line, which is the step of a vertical move.
    pub positions_per_line: usize,
}

/// Renders the whole screen into a new buffer, or only a message if the terminal is too small.
pub(in crate::app::tui) fn draw(view_model: &ViewModel) -> Buffer {
    let mut buffer = Buffer::empty(view_model.screen);
    let mut writer = BufferWriter {
        buffer: &mut buffer,
        theme: view_model.theme(),
    };
    if let Some(layout) = view_model.layout() {
        if let Some(slide) = view_model.text_slide() {
            header::draw_title_line(&mut writer, view_model, &layout);
            lesson_text::draw_text_slide(&mut writer, slide, layout.settings.union(layout.body));
        } else if view_model.has_open_table() {
            header::draw(&mut writer, view_model, &layout);
            draw_panes(&mut writer, view_model, &layout);
        }
        dialog::draw(&mut writer, view_model);
        footer::draw(&mut writer, view_model, layout.hints);
    } else {
        writer.write_paragraph(
            view_model.screen,
            0,
            "alike needs a larger window; q quits",
            Style::new(),
        );
    }
    writer.apply_ascii_fallback();
    buffer
}

fn draw_panes(writer: &mut BufferWriter, view_model: &ViewModel, layout: &Layout) {
    // Adjacent panes share borders, so draw all borders before any title.
    for &(_, area) in &layout.panes {
        writer.draw_border(area);
    }
    for &(pane, area) in &layout.panes {
        match pane {
            Pane::Plot => plot::draw(writer, view_model, area),
            Pane::Prototypes => prototypes::draw(writer, view_model, area),
            Pane::Dataset => dataset::draw(writer, view_model, area),
            Pane::Log => log::draw(writer, view_model, area),
            Pane::View => draw_view(writer, view_model, area),
        }
    }
    plot_status::draw(writer, view_model, layout);
    if let Some(lesson_progress) = view_model.lesson_progress {
        lesson_text::draw_caption(writer, lesson_progress.slide(), layout.caption);
    }
}

fn draw_view(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect) {
    match view_model.view_data() {
        _ if view_model.view() == View::Network => network::draw(writer, view_model, area),
        _ if som_rgb::should_draw(view_model) => som_rgb::draw(writer, view_model, area),
        Some(ViewData::Profile(lines)) => profile::draw(writer, view_model, area, lines),
        Some(ViewData::Outliers(rows)) => outliers::draw(writer, view_model, area, rows),
        Some(ViewData::Sweep(sweep)) => sweep::draw(writer, view_model, area, sweep),
        Some(ViewData::Map(som_view_data)) => som::draw(writer, view_model, area, som_view_data),
        Some(ViewData::Explanation(step)) => {
            explanation::draw(writer, view_model, area, step.as_ref())
        }
        Some(ViewData::Bitmaps(bitmaps)) => bitmaps::draw(writer, view_model, area, bitmaps),
        Some(ViewData::Columns(summaries)) => columns::draw(writer, view_model, area, summaries),
        Some(ViewData::Subplots(subplots)) if !subplots.is_empty() => {
            small_multiples::draw(writer, area, subplots)
        }
        _ => draw_empty_view(writer, view_model, area),
    }
}

/// Draws the title of a view that has no data, with a progress message or a hint on how to get
/// some.
fn draw_empty_view(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect) {
    let mut name = view_model.view().to_string();
    name[..1].make_ascii_uppercase();
    draw_title(writer, view_model, Pane::View, area, &name, "");
    let advice = match view_model.view() {
        _ if view_model.is_busy() => "working…",
        View::Map => "Only a som has a map: press 4.",
        View::Compare => "Nothing is pinned yet: press V, and then change anything.",
        _ => "",
    };
    draw_placeholder(writer, view_model, strip_border(area), advice);
}

/// Returns the number of cursor positions in the open view, in total and per line.
pub(in crate::app::tui) fn get_view_cursor_range(view_model: &ViewModel) -> CursorRange {
    let inner_area = view_model.pane_inner_area(Pane::View);
    let list = |position_count| CursorRange {
        position_count,
        positions_per_line: 1,
    };
    match view_model.view_data() {
        Some(ViewData::Profile(lines)) => list(profile::count_scroll_positions(
            view_model, inner_area, lines,
        )),
        Some(ViewData::Outliers(_)) => list(view_model.list_outlier_rows().len()),
        Some(ViewData::Columns(summaries)) => list(summaries.len()),
        Some(ViewData::Bitmaps(_)) => CursorRange {
            position_count: bitmaps::count_pixels(view_model),
            positions_per_line: bitmaps::compute_bitmap_width(view_model),
        },
        _ => list(1),
    }
}
