//! The profile view: what `fit` prints, in the clusters' colours.

use ratatui::layout::Rect;

use super::common::{draw_at_bottom_right, draw_title};
use crate::app::plot::{BufferWriter, ClusterColours, ColourRole, Span, TextLayout};
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::explain::Line;

pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect, lines: &[Line]) {
    let inner_area = strip_border(area);
    let lines = lay_out_profile_lines(view_model, inner_area, lines);
    let first = view_model
        .cursors
        .view_index()
        .min(lines.len().saturating_sub(inner_area.height.into()));
    draw_title(writer, view_model, Pane::View, area, "Profile", "");
    for (line, spans) in lines[first..]
        .iter()
        .take(inner_area.height.into())
        .enumerate()
    {
        writer.write_spans(inner_area, 1, line, spans);
    }
    if first + usize::from(inner_area.height) < lines.len() {
        draw_at_bottom_right(
            writer,
            area,
            writer.theme.make_span("↓ more", ColourRole::Faint),
        );
    }
}

/// The number of scroll positions.
pub(super) fn count_scroll_positions(
    view_model: &ViewModel,
    inner_area: Rect,
    lines: &[Line],
) -> usize {
    lay_out_profile_lines(view_model, inner_area, lines)
        .len()
        .saturating_sub(inner_area.height.into())
        + 1
}

/// Converts report lines to styled terminal lines that fit the width of `inner_area`.
fn lay_out_profile_lines(
    view_model: &ViewModel,
    inner_area: Rect,
    lines: &[Line],
) -> Vec<Vec<Span>> {
    let default_colours = ClusterColours::default();
    let typesetter = TextLayout {
        theme: view_model.theme(),
        cluster_colours: view_model
            .run_snapshot()
            .map_or(&default_colours, |run_snapshot| {
                &run_snapshot.cluster_colours
            }),
        width: usize::from(inner_area.width).saturating_sub(2),
    };
    typesetter.lay_out_lines(lines)
}
