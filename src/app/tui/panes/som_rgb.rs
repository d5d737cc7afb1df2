//! Draws a SOM whose features are red, green and blue, with each neuron in the colour of its
//! weights.

use ratatui::layout::Rect;

use super::common::{crop_top_left, draw_title};
use super::lattice_heatmap;
use super::lattice_heatmap::{CellFill, Tile};
use crate::app::plot::BufferWriter;
use crate::app::tui::engine::are_rgb_channels;
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::settings::View;

/// Whether to draw the RGB map. It precedes the SOM's other planes, and Enter switches to those.
pub(super) fn should_draw(view_model: &ViewModel) -> bool {
    view_model.view() == View::Map
        && view_model
            .dataset_info()
            .is_some_and(|dataset_info| are_rgb_channels(&dataset_info.features))
        && view_model
            .run_snapshot()
            .is_some_and(|run_snapshot| run_snapshot.network.base_model().lattice.is_some())
        && lattice_heatmap::has_colours(view_model.theme())
        && view_model.cursors.view_page().is_multiple_of(2)
}

pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect) {
    draw_title(
        writer,
        view_model,
        Pane::View,
        area,
        "Map",
        "each neuron in the colour of its weights",
    );
    let Some((dataset_info, run_snapshot)) =
        view_model.dataset_info().zip(view_model.run_snapshot())
    else {
        return;
    };
    let network = run_snapshot.network.base_model();
    let Some(lattice) = network.lattice else {
        return;
    };
    let is_unit_range = dataset_info
        .features
        .iter()
        .all(|feature| feature.max <= 1.0);
    let channel_scale = if is_unit_range {
        f64::from(u8::MAX)
    } else {
        1.0
    };
    let fill = |neuron: usize| {
        let channels = network.compute_prototype(neuron, &dataset_info.features);
        CellFill::Colour([0, 1, 2].map(|channel| (channels[channel] * channel_scale) as u8))
    };
    let inner_area = strip_border(area);
    let (width, height) = (
        usize::from(inner_area.width),
        usize::from(inner_area.height),
    );
    let tile = Tile {
        columns: (width / lattice.columns).max(1),
        half_lines: (2 * height / lattice.rows).max(1),
    };
    let size = tile.compute_lattice_size(lattice);
    let lattice_area = crop_top_left(
        inner_area,
        width.saturating_sub(size.width) / 2,
        height.saturating_sub(size.height) / 2,
    );
    let fills = Vec::from_iter((0..network.len()).map(fill));
    lattice_heatmap::draw(writer, lattice_area, &fills, lattice, tile, None);
}
