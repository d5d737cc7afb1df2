//! The text on the bottom border: the plot cursor's coordinates, the probe's prediction, the
//! legend, or in presentation mode the last step.

use super::common::{build_verdict_span, draw_at_bottom_left, format_status};
use crate::app::plot::{BufferWriter, ColourRole, Scene, Span, Theme, terminal};
use crate::app::tui::engine::{AnimationMode, RunSnapshot};
use crate::app::tui::layout::{Layout, Pane};
use crate::app::tui::view_model::ViewModel;
use crate::cluster::Phase;
use crate::settings::View;
use crate::text::format_to_resolution;

/// Typical width of the plot in cells. The cursor's coordinates are rounded to about one cell.
const TYPICAL_AXIS_CELLS: f64 = 50.0;

pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, layout: &Layout) {
    let scene = view_model
        .scene()
        .filter(|_| layout.find_pane_area(Pane::Plot).is_some());
    let mut spans = scene
        .map(|scene| build_plot_status(view_model, scene))
        .unwrap_or_default();
    let mut area = layout.body;
    if layout.find_pane_area(Pane::Log).is_some() {
        let status_width = view_model
            .theme()
            .measure_width(&format_status(view_model).unwrap_or_default())
            as u16;
        area.width = area.width.saturating_sub(status_width + 2);
    } else if spans.is_empty()
        && view_model.state.settings.is_presenting()
        && view_model.view() != View::Map
    {
        spans = build_last_step_status(view_model).unwrap_or_default();
    }
    draw_at_bottom_left(writer, area, &spans);
}

/// The status as plain text, for an image that draws its own legend.
pub(in crate::app::tui) fn format_plot_status(view_model: &ViewModel) -> String {
    let plot_status = view_model
        .scene()
        .filter(|scene| scene.legend.is_empty())
        .map(|scene| build_plot_status(view_model, scene));
    let spans = plot_status
        .filter(|spans| !spans.is_empty())
        .or_else(|| build_last_step_status(view_model));
    spans.into_iter().flatten().map(|(text, _)| text).collect()
}

/// Describes the last step. After the run has stopped, only an update step is shown, as it reports
/// the error.
fn build_last_step_status(view_model: &ViewModel) -> Option<Vec<Span>> {
    let run_snapshot = view_model
        .run_snapshot()
        .filter(|run_snapshot| run_snapshot.probe_response.is_none())?;
    let step = view_model.snapshot?.log.last()?;
    let is_informative = run_snapshot.status.stop_reason().is_none() || step.phase == Phase::Update;
    let theme = view_model.theme();
    (is_informative && run_snapshot.animation_mode != AnimationMode::FastForward).then(|| {
        vec![
            (
                format!("{}: ", step.phase),
                theme.bold_style(ColourRole::Accent),
            ),
            theme.make_span(&step.text, ColourRole::Default),
        ]
    })
}

/// Returns the first that applies: the cursor's coordinates and prediction, the selected outlier's
/// reason, the probe's prediction, the sweep's verdict or the legend.
fn build_plot_status(view_model: &ViewModel, scene: &Scene) -> Vec<Span> {
    let theme = view_model.theme();
    let run_snapshot = if view_model.is_question_slide() {
        None
    } else {
        view_model.run_snapshot()
    };
    if view_model.focus() == Pane::Plot
        && let Some(dataset_info) = view_model.dataset_info()
    {
        let coordinates = format_cursor_coordinates(view_model, scene, dataset_info.features.len());
        let mut spans = vec![theme.make_span(format!("({coordinates}) "), ColourRole::Default)];
        if let Some((run_snapshot, label)) = run_snapshot.zip(view_model.hit_result().label) {
            spans.push(build_prediction_span(theme, run_snapshot, label));
        }
        return spans;
    }
    let outlier = view_model
        .summary()
        .zip(view_model.selected_row())
        .and_then(|(summary, row)| summary.find_outlier(row));
    if let Some(outlier) =
        outlier.filter(|_| view_model.view() == View::Plot && view_model.focus() == Pane::Dataset)
    {
        return vec![theme.make_span(outlier.cell.to_string(), ColourRole::Bad)];
    }
    match run_snapshot {
        Some(
            run_snapshot @ RunSnapshot {
                probe_response: Some(response),
                ..
            },
        ) => {
            vec![
                theme.make_span("the probe: ", ColourRole::Default),
                build_prediction_span(theme, run_snapshot, response.label),
                theme.make_span(
                    run_snapshot
                        .unknown_cause
                        .as_ref()
                        .map_or(String::new(), |cell| format!(", for {cell}")),
                    ColourRole::Default,
                ),
            ]
        }
        Some(RunSnapshot {
            sweep: Some(sweep), ..
        }) if scene.legend.is_empty() && view_model.is_teaching() => {
            vec![build_verdict_span(theme, sweep)]
        }
        _ => terminal::build_legend(theme, scene),
    }
}

fn build_prediction_span(theme: Theme, run_snapshot: &RunSnapshot, label: u32) -> Span {
    (
        crate::explain::format_prediction(label),
        theme.bold_style(run_snapshot.cluster_colours.get_colour_role(label)),
    )
}

/// Formats the cursor's coordinates in axis units. A table with one feature has only one axis.
fn format_cursor_coordinates(
    view_model: &ViewModel,
    scene: &Scene,
    feature_count: usize,
) -> String {
    let coordinates = scene
        .viewport
        .to_projection_coordinates(view_model.plot_cursor());
    let lengths = scene.viewport.size();
    let mut values = Vec::new();
    for (index, axis) in scene.projection.axes.iter().enumerate().take(feature_count) {
        let resolution = axis
            .scale
            .invert_length(lengths[index] / TYPICAL_AXIS_CELLS, coordinates[index]);
        values.push(format_to_resolution(
            axis.scale.invert(coordinates[index]),
            resolution,
        ));
    }
    values.join(", ")
}
