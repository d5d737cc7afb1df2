//! Small multiples: side-by-side plots of two compared results, or of all algorithms.

use ratatui::layout::Rect;

use super::common::draw_on_top_border;
use crate::app::plot::{BufferWriter, ColourRole, terminal};
use crate::app::tui::engine::Subplot;
use crate::app::tui::layout::{split_into_grid, strip_border};

pub(super) fn draw(writer: &mut BufferWriter, area: Rect, subplots: &[Subplot]) {
    let areas = split_into_grid(area, subplots.len());
    for &area in &areas {
        writer.draw_border(area);
    }
    for (subplot, area) in subplots.iter().zip(areas) {
        let inner_area = strip_border(area);
        draw_on_top_border(
            writer,
            area,
            &[(
                subplot.title.clone(),
                writer.theme.bold_style(ColourRole::Default),
            )],
        );
        let mut note_line = 0;
        if let Some(scene) = &subplot.scene {
            terminal::draw_scene(
                writer,
                scene,
                terminal::compute_frame_area(scene, inner_area),
                None,
            );
            note_line = usize::from(inner_area.height).saturating_sub(1);
        }
        writer.write_paragraph(
            inner_area,
            note_line,
            &subplot.note,
            writer.theme.style(ColourRole::Default),
        );
    }
}
