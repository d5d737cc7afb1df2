//! The bitmaps view: the input, the winner's template, their AND and the weights.

use ratatui::layout::Rect;

use super::bitmap_grid::{SPACING, compute_intensities, map_features_to_pixels};
use super::common::{crop_top, crop_top_left, draw_title, pad_horizontally};
use super::heatmap::{Pixel, Size};
use super::{bitmap_grid, heatmap};
use crate::app::plot::{BufferWriter, ColourRole};
use crate::app::tui::engine::{Bitmaps, DatasetInfo, RunSnapshot};
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::cluster::{Activation, DecisionRule, Event, Outcome};
use crate::text::{format_number, truncate_to_width};

/// Minimum width in pixels of an automatically shaped bitmap.
const MIN_BITMAP_WIDTH: usize = 3;
/// Maximum width in pixels when the feature count does not factor into a rectangle.
const MAX_FALLBACK_WIDTH: usize = 16;
/// The number of panels for ART1. Space is always reserved for them, so that every algorithm has
/// the same pixel size.
const MAX_PANELS: usize = 4;
/// Minimum panel width in cells, to fit its title.
const MIN_PANEL_WIDTH: usize = 10;

struct Panel {
    title: String,
    values: Vec<f64>,
    footer: String,
    colour_role: ColourRole,
}

impl Panel {
    fn new(title: String, values: Vec<f64>, colour_role: ColourRole) -> Self {
        Self {
            title,
            values,
            footer: String::new(),
            colour_role,
        }
    }

    fn with_footer(self, footer: String) -> Self {
        Self { footer, ..self }
    }
}

pub(super) fn count_pixels(view_model: &ViewModel) -> usize {
    view_model
        .dataset_info()
        .map_or(1, |dataset_info| dataset_info.pixel_features.len())
}

/// The bitmap width in pixels: the configured value, else that of the squarest portrait rectangle,
/// else the pixel count up to `MAX_FALLBACK_WIDTH`.
pub(super) fn compute_bitmap_width(view_model: &ViewModel) -> usize {
    let pixel_count = count_pixels(view_model);
    let is_portrait =
        |&width: &usize| pixel_count.is_multiple_of(width) && pixel_count / width <= 2 * width;
    let squarest = (MIN_BITMAP_WIDTH..=pixel_count.isqrt()).rfind(is_portrait);
    view_model
        .state
        .settings
        .explorer
        .bitmap_width
        .or(squarest)
        .unwrap_or(pixel_count.min(MAX_FALLBACK_WIDTH))
}

/// Whether the pixel cursor is active. In a lesson it is hidden until it moves or a probe has been
/// drawn.
fn is_drawing(view_model: &ViewModel) -> bool {
    let has_begun = view_model.cursors.view_index() > 0
        || view_model.state.settings.plot_settings.probe.is_some();
    view_model.focus() == Pane::View && (view_model.lesson_progress.is_none() || has_begun)
}

pub(super) fn draw(
    writer: &mut BufferWriter,
    view_model: &ViewModel,
    area: Rect,
    bitmaps: &Bitmaps,
) {
    let theme = writer.theme;
    let inner_area = pad_horizontally(strip_border(area));
    let Some((run_snapshot, dataset_info)) =
        view_model.run_snapshot().zip(view_model.dataset_info())
    else {
        return;
    };
    let subtitle = match &run_snapshot.probe_response {
        Some(response) if !view_model.is_question_slide() => describe_response(response),
        _ => String::new(),
    };
    draw_title(writer, view_model, Pane::View, area, "Bitmaps", &subtitle);

    let pixel_count = dataset_info.pixel_features.len();
    let panels = match &bitmaps.displayed_row {
        Some((response, row)) => {
            build_panels(view_model, run_snapshot, dataset_info, response, row)
        }
        None if is_drawing(view_model) => {
            vec![Panel::new(
                "draw here".into(),
                vec![0.0; pixel_count],
                ColourRole::Default,
            )]
        }
        None => Vec::new(),
    };
    let bitmap_width = compute_bitmap_width(view_model);
    let pixel = choose_pixel_size(inner_area, pixel_count, bitmap_width);
    let pitch = compute_panel_pitch(pixel, pixel_count, bitmap_width);
    for (index, panel) in panels.iter().enumerate() {
        let panel_area = crop_top_left(inner_area, index * pitch.width, 0);
        writer.write_text(
            panel_area,
            0,
            0,
            &truncate_to_width(&panel.title, pitch.width - 1),
            theme.bold_style(ColourRole::Default),
        );
        heatmap::draw(
            writer,
            crop_top(panel_area, 1),
            &panel.values,
            bitmap_width,
            pixel,
            panel.colour_role,
        );
        writer.write_text(
            panel_area,
            0,
            pitch.height - 1,
            &panel.footer,
            theme.style(ColourRole::Default),
        );
    }
    if let Pixel::Cells(size) = pixel
        && is_drawing(view_model)
    {
        draw_pixel_cursor(
            writer,
            inner_area,
            &panels[0],
            view_model.cursors.view_index(),
            bitmap_width,
            size,
        );
    }
    let grid = bitmap_grid::BitmapGrid {
        run_snapshot,
        dataset_info,
        bitmap_width,
    };
    if panels.is_empty() {
        let used_height =
            grid.draw_prototypes(writer, inner_area, usize::from(inner_area.height) * 2 / 5);
        return grid.draw_rows(writer, crop_top(inner_area, used_height), &bitmaps.rows);
    }
    let right = Rect {
        height: inner_area.height.min(pitch.height as u16),
        ..crop_top_left(inner_area, panels.len() * pitch.width, 0)
    };
    let lower = crop_top(inner_area, pitch.height + 1);
    // The prototypes take the larger free area, and the rows take the larger of the remaining
    // areas.
    let larger = |a: Rect, b: Rect| if a.area() > b.area() { a } else { b };
    let rows_area = if right.area() > lower.area() {
        let used_height = grid.draw_prototypes(writer, right, right.height.into());
        larger(crop_top(right, used_height), lower)
    } else {
        let used_height = grid.draw_prototypes(writer, lower, usize::from(lower.height) / 2);
        larger(right, crop_top(lower, used_height))
    };
    grid.draw_rows(writer, rows_area, &bitmaps.rows);
}

/// Formats the predicted label and, for ART, the similarity and ρ of the vigilance test.
fn describe_response(response: &Activation) -> String {
    let prediction = crate::explain::format_prediction(response.label);
    match response.vigilance_test {
        Some(test) => format!(
            "the answer: {prediction} (similarity {}, ρ {})",
            format_number(test.similarity),
            format_number(test.rho)
        ),
        None => format!("the answer: {prediction}"),
    }
}

/// Builds the panels for the current input and the winning neuron.
fn build_panels(
    view_model: &ViewModel,
    run_snapshot: &RunSnapshot,
    dataset_info: &DatasetInfo,
    response: &Activation,
    row: &[f64],
) -> Vec<Panel> {
    // A probe replaces the last step.
    let event = if run_snapshot.probe_response.is_some() {
        None
    } else {
        run_snapshot.event.as_ref()
    };
    let focus = event.map(Event::to_highlight).unwrap_or_default();
    let name = focus.row.map_or("probe".into(), |point| {
        dataset_info.row_title(dataset_info.row_map.row(point))
    });
    let winner = focus.winner.unwrap_or(response.winner);
    let is_prediction_hidden = view_model.is_question_slide() && event.is_none();
    if !is_prediction_hidden
        && let Some(panels) = build_art1_panels(
            run_snapshot,
            dataset_info,
            event,
            &name,
            &response.input,
            winner,
        )
    {
        return panels;
    }
    let mut panels = vec![Panel::new(
        name,
        compute_intensities(dataset_info, row),
        ColourRole::Default,
    )];
    if !view_model.is_question_slide() {
        let centre =
            compute_intensities(dataset_info, &run_snapshot.network.compute_centre(winner));
        panels.push(Panel::new(
            format!("neuron {}", winner + 1),
            centre,
            run_snapshot.cluster_colours.get_colour_role(winner as u32),
        ));
    }
    panels
}

/// Builds the panels for x, t, x∧t and the weights. `None` unless the network is ART1.
fn build_art1_panels(
    run_snapshot: &RunSnapshot,
    dataset_info: &DatasetInfo,
    event: Option<&Event>,
    name: &str,
    input: &[f64],
    winner: usize,
) -> Option<Vec<Panel>> {
    let DecisionRule::Art1 { beta, code, .. } = &run_snapshot.network.rule else {
        return None;
    };
    let template = match event {
        Some(Event::Conclude {
            outcome: Outcome::Learned { before, .. },
            ..
        }) => before,
        _ => run_snapshot.network.weights.row(winner),
    };
    let colour_role = run_snapshot.cluster_colours.get_colour_role(winner as u32);
    let l1_norm = |bits: &[f64]| bits.iter().sum::<f64>();
    let to_bitmap = |bits: &[f64]| {
        if code.is_all_binary() {
            map_features_to_pixels(dataset_info, bits)
        } else {
            map_features_to_pixels(dataset_info, &code.decode_bounds(bits).0)
        }
    };
    let and: Vec<f64> = input.iter().zip(template).map(|(x, t)| x * t).collect();
    let weight = 1.0 / (beta + l1_norm(template));
    let half_intensity = to_bitmap(template).iter().map(|bit| bit / 2.0).collect();
    Some(vec![
        Panel::new(format!("{name}: x"), to_bitmap(input), ColourRole::Default)
            .with_footer(format!("|x| = {}", l1_norm(input))),
        Panel::new(
            format!("template {}", winner + 1),
            to_bitmap(template),
            colour_role,
        )
        .with_footer(format!("|t| = {}", l1_norm(template))),
        Panel::new("x∧t".into(), to_bitmap(&and), ColourRole::Good)
            .with_footer(format!("|x∧t| = {}", l1_norm(&and))),
        Panel::new("weights".into(), half_intensity, colour_role)
            .with_footer(format!("w = {}", format_number(weight))),
    ])
}

/// A panel's size in cells, including its title, footer and spacing.
fn compute_panel_pitch(pixel: Pixel, pixel_count: usize, bitmap_width: usize) -> Size {
    let size = pixel.compute_bitmap_size(pixel_count, bitmap_width);
    Size {
        width: size.width.max(MIN_PANEL_WIDTH) + SPACING,
        height: size.height + 2,
    }
}

/// The largest pixel size that fits. Double-size pixels must leave half of the height for the
/// bitmap grid.
fn choose_pixel_size(inner_area: Rect, pixel_count: usize, bitmap_width: usize) -> Pixel {
    let fits = |pixel: Pixel, height: u16| {
        let pitch = compute_panel_pitch(pixel, pixel_count, bitmap_width);
        MAX_PANELS * pitch.width <= usize::from(inner_area.width) + SPACING
            && pitch.height <= height.into()
    };
    if fits(Pixel::square(2), inner_area.height / 2) {
        Pixel::square(2)
    } else if fits(Pixel::square(1), inner_area.height) {
        Pixel::square(1)
    } else {
        Pixel::NARROW
    }
}

fn draw_pixel_cursor(
    writer: &mut BufferWriter,
    inner_area: Rect,
    panel: &Panel,
    index: usize,
    bitmap_width: usize,
    pixel: Size,
) {
    let column = index % bitmap_width * pixel.width;
    let line = 1 + index / bitmap_width * pixel.height;
    let symbol = if pixel.width > 1 { "[]" } else { "[" };
    let style = if heatmap::is_on(&panel.values, index) {
        writer.theme.reversed_style(ColourRole::Accent)
    } else {
        writer.theme.bold_style(ColourRole::Accent)
    };
    writer.write_text(inner_area, column, line, symbol, style);
}
