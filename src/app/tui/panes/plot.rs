//! The Plot pane: the scene and its cursors.

use ratatui::layout::Rect;

use super::common::{draw_placeholder, draw_title, pad_horizontally};
use crate::app::plot::{BufferWriter, ColourRole, MarkerKind, Point2, Scene, TextLabel, terminal};
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::settings::{Key, View};

/// Cells of the top border taken by its corners, the pane's name and spaces.
const TITLE_SPACING: usize = 9;

pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect) {
    let theme = writer.theme;
    let inner_area = strip_border(area);
    let Some(scene) = view_model.scene() else {
        draw_title(writer, view_model, Pane::Plot, area, "Plot", "");
        return draw_placeholder(writer, view_model, inner_area, "");
    };
    let filter_suffix = view_model
        .state
        .settings
        .plot_settings
        .only
        .map_or(String::new(), |cluster| {
            format!(" · cluster {cluster} alone")
        });
    let fits = |subtitle: &str| {
        theme.measure_width(subtitle) + theme.measure_width(&filter_suffix) + TITLE_SPACING
            <= area.width.into()
    };
    draw_title(
        writer,
        view_model,
        Pane::Plot,
        area,
        "Plot",
        &(scene.format_title(fits) + &filter_suffix),
    );
    let selected = locate_selected_row(view_model, scene);
    let name = selected.and_then(|(row, position)| {
        Some(TextLabel::new(
            position,
            &view_model.dataset_info()?.row_name(row)?,
            ColourRole::Default,
        ))
    });
    terminal::draw_scene(writer, scene, inner_area, name.as_ref());
    // The selection marker never hides another mark.
    let is_free = |position: &Point2| {
        scene
            .markers
            .iter()
            .all(|mark| scene.locate_cell(mark.position) != scene.locate_cell(*position))
    };
    if let Some(position) = selected.map(|(_, position)| position).filter(is_free) {
        terminal::write_centred_text(
            writer,
            scene,
            inner_area,
            position,
            if theme.is_ascii() { "@" } else { "◎" },
            theme.bold_style(ColourRole::Default),
        );
    }
    if let Some(symbol) = get_cursor_symbol(view_model, scene) {
        terminal::write_centred_text(
            writer,
            scene,
            inner_area,
            view_model.plot_cursor(),
            symbol,
            theme.reversed_style(ColourRole::Accent),
        );
    }
    if scene.projection.len() == 0 {
        let advice = "An empty plane: move with the arrows; d adds a point, f a blob.";
        writer.write_paragraph(
            pad_horizontally(terminal::compute_frame_area(scene, inner_area)),
            0,
            advice,
            theme.style(ColourRole::Faint),
        );
    }
}

/// The selected row and its position in the frame.
fn locate_selected_row(view_model: &ViewModel, scene: &Scene) -> Option<(usize, Point2)> {
    // In a presentation, the selected row is not marked until the dataset cursor is moved.
    if view_model.cursors.row() == 0 && view_model.is_teaching() && view_model.view() != View::Odd {
        return None;
    }
    let row = view_model.selected_row()?;
    let point = view_model
        .dataset_info()?
        .row_map
        .point(row)
        .filter(|&point| point < scene.projection.len())?;
    Some((
        row,
        scene
            .viewport
            .to_frame_coordinates(scene.projection.position(point)),
    ))
}

/// The plot cursor's symbol. `None` if it is hidden, as it is over a manually placed prototype.
fn get_cursor_symbol(view_model: &ViewModel, scene: &Scene) -> Option<&'static str> {
    let settings = &view_model.state.settings;
    let cell = scene.locate_cell(view_model.plot_cursor());
    let is_on_neuron = scene.markers.iter().any(|mark| {
        matches!(mark.kind, MarkerKind::Neuron { .. }) && scene.locate_cell(mark.position) == cell
    });
    if view_model.focus() != Pane::Plot || (is_on_neuron && settings.is_set(Key::Start)) {
        return None;
    }
    Some(
        if view_model.view() == View::Why && settings.is_set(Key::Probe) {
            "?"
        } else {
            "+"
        },
    )
}
