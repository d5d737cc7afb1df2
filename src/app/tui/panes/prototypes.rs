//! The Prototypes pane: each cluster's number, colour, size and prototype values, which are tinted
//! by their z-score.

use std::ops::Range;

use super::common::{draw_placeholder, draw_title};
use super::table;
use super::table::{Column, ContentType};
use crate::app::plot::{BufferWriter, ColourRole, Span};
use crate::app::tui::engine::RunSnapshot;
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::cluster::{DecisionRule, Event};
use crate::explain::{format_cluster_title, format_prototype_cells};
use crate::text::{format_percentage, format_thousands};
use ratatui::layout::Rect;

/// The first visible prototype. The pane scrolls to the winner, unless it has the focus or the run
/// is playing.
pub(in crate::app::tui) fn get_first_visible_prototype(
    view_model: &ViewModel,
    inner_area: Rect,
) -> usize {
    let is_following = view_model.focus() != Pane::Prototypes && !view_model.playback.is_running();
    match view_model
        .run_snapshot()
        .and_then(|run_snapshot| run_snapshot.event.as_ref()?.to_highlight().winner)
    {
        Some(winner) if is_following => table::get_page_start(winner, inner_area),
        _ => table::get_page_start(view_model.cursors.prototype(), inner_area),
    }
}

pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect) {
    let theme = writer.theme;
    let inner_area = strip_border(area);
    let run_snapshot = view_model
        .run_snapshot()
        .filter(|run_snapshot| run_snapshot.network.len() > 0);
    let Some((run_snapshot, dataset_info)) = run_snapshot.zip(view_model.dataset_info()) else {
        draw_title(writer, view_model, Pane::Prototypes, area, "Prototypes", "");
        return draw_placeholder(writer, view_model, inner_area, "none yet");
    };
    let network = &run_snapshot.network;
    let first = get_first_visible_prototype(view_model, inner_area).min(network.len() - 1);
    let neurons = first
        ..network
            .len()
            .min(first + table::count_visible_rows(inner_area));
    draw_title(
        writer,
        view_model,
        Pane::Prototypes,
        area,
        "Prototypes",
        &format_subtitle(view_model, run_snapshot, &neurons),
    );

    let focus = run_snapshot
        .event
        .as_ref()
        .map(Event::to_highlight)
        .unwrap_or_default();
    let colour_role = |neuron: usize| run_snapshot.cluster_colours.get_colour_role(neuron as u32);
    let centres: Vec<Vec<f64>> = neurons
        .clone()
        .map(|neuron| network.compute_centre(neuron))
        .collect();
    let style = |neuron: usize, feature: Option<usize>| {
        if focus.changed.contains(&neuron) {
            theme.reversed_style(colour_role(neuron))
        } else if focus.winner == Some(neuron) {
            theme.bold_style(colour_role(neuron))
        } else if let Some(feature) =
            feature.filter(|_| run_snapshot.status.stop_reason().is_some())
        {
            let [mean, deviation] = dataset_info.moments[feature];
            let z_score = (centres[neuron - first][feature] - mean) / deviation;
            theme.heat_style(if z_score.is_finite() { z_score } else { 0.0 })
        } else {
            theme.style(ColourRole::Default)
        }
    };
    let names = view_model.cluster_names();
    let name = |neuron: usize| {
        (
            format!(
                "{} {}",
                theme.symbol(colour_role(neuron)),
                format_cluster_title(&names, neuron + 1)
            ),
            theme.bold_style(colour_role(neuron)),
        )
    };
    let size = |neuron: usize| table::build_count_cell(theme, run_snapshot.cluster_sizes[neuron]);
    let cursor = if view_model.focus() == Pane::Prototypes {
        Some(view_model.cursors.prototype())
    } else {
        focus.winner
    };
    let fixed = [
        table::build_cursor_column(neurons.clone(), cursor),
        Column::new(
            theme.make_span("  #", ColourRole::Faint),
            ContentType::Text,
            neurons.clone().map(name),
        ),
        Column::new(
            theme.make_span("rows", ColourRole::Faint),
            ContentType::Numbers,
            neurons.clone().map(size),
        ),
    ];

    let scroll_offset = view_model.cursors.feature();
    let format_cell = |neuron: usize, index: usize| {
        format_prototype_cells(network, neuron, &dataset_info.features, index..index + 1).concat()
    };
    if network.compute_box(0).is_none() && network.template(0).is_some() {
        // A template has one column for all its bits.
        let cells = neurons
            .clone()
            .map(|neuron| (format_cell(neuron, scroll_offset), style(neuron, None)));
        let templates = Column::new(
            theme.make_span("template", ColourRole::Faint),
            ContentType::Text,
            cells,
        );
        return table::draw(writer, inner_area, fixed.into_iter().chain([templates]));
    }
    let shows_full_precision = run_snapshot.status.stop_reason().is_none()
        || view_model.is_teaching()
        || network.compute_box(0).is_some();
    let values = view_model
        .feature_order()
        .into_iter()
        .skip(scroll_offset)
        .map(|index| {
            let feature = &dataset_info.features[index];
            let cell = |neuron: usize| -> Span {
                let text = match shows_full_precision {
                    true => format_cell(neuron, index).replace(" – ", "–"),
                    false if feature.is_binary => {
                        format_percentage(feature.scale.invert(centres[neuron - first][index]))
                    }
                    false => {
                        feature.format_compact(feature.scale.invert(centres[neuron - first][index]))
                    }
                };
                (text, style(neuron, Some(index)))
            };
            Column::new(
                theme.make_span(&feature.name, ColourRole::Faint),
                ContentType::Numbers,
                neurons.clone().map(cell),
            )
        });
    table::draw(writer, inner_area, fixed.into_iter().chain(values));
}

/// `1–6 of 20 · 3 unknown`
fn format_subtitle(
    view_model: &ViewModel,
    run_snapshot: &RunSnapshot,
    visible: &Range<usize>,
) -> String {
    let count = run_snapshot.network.len();
    let mut parts = Vec::new();
    // Centroids are means of preprocessed values, so they may differ from the means in the profile.
    let has_centroids = run_snapshot.network.lattice.is_none()
        && matches!(
            run_snapshot.network.rule,
            DecisionRule::Nearest | DecisionRule::Mixture(_) | DecisionRule::Merged(_)
        );
    if has_centroids && run_snapshot.status.stop_reason().is_some() {
        parts.push("centroids".into());
    }
    if visible.len() < count {
        parts.push(format!("{}–{} of {count}", visible.start + 1, visible.end));
    }
    if run_snapshot.unknown_count > 0 {
        parts.push(format!(
            "{} unknown",
            format_thousands(run_snapshot.unknown_count)
        ));
    }
    let scroll_marker = if view_model.cursors.feature() > 0 {
        " ‹"
    } else {
        ""
    };
    parts.join(" · ") + scroll_marker
}
