//! The result summary at the end of the log: a line per cluster, the highest-scoring outlier, and a
//! suggested next action.

use std::cmp::Reverse;

use ratatui::style::Style;

use crate::app::plot::{ColourRole, Projection2d, Span};
use crate::app::tui::action::Action;
use crate::app::tui::engine::{ClusterHeadline, ResultSummary};
use crate::app::tui::keybindings;
use crate::app::tui::view_model::ViewModel;
use crate::explain::{format_cluster_title, format_name_or_number};
use crate::settings::{Key, View};
use crate::text::{format_thousands, truncate_to_width};

/// Cluster titles are truncated to this width, to leave space for the description.
const MAX_TITLE_WIDTH: usize = 20;

/// Builds at most `max_lines` summary lines.
pub(super) fn build_lines(
    view_model: &ViewModel,
    summary: &ResultSummary,
    max_lines: usize,
) -> Vec<Vec<Span>> {
    let theme = view_model.theme();
    let Some(run_snapshot) = view_model.run_snapshot() else {
        return Vec::new();
    };
    let build_suggestion = |key: String, text: &str| {
        vec![
            (key, theme.bold_style(ColourRole::Accent)),
            theme.make_span(format!(" {text}"), ColourRole::Faint),
        ]
    };
    let mut trailing_lines = Vec::new();
    if let Some(outlier) = summary.outliers.oddest.first() {
        let more = match summary.outliers.count - 1 {
            0 => String::new(),
            more => format!(" · {} more", format_thousands(more)),
        };
        trailing_lines.push(vec![
            (
                keybindings::key_name(Action::OpenView(View::Odd)),
                theme.bold_style(ColourRole::Bad),
            ),
            (
                format!(
                    " {}: {}",
                    format_name_or_number(outlier.name.as_deref(), outlier.row),
                    outlier.cell
                ),
                Style::new(),
            ),
            theme.make_span(more, ColourRole::Faint),
        ]);
    }
    let plot_settings = &view_model.state.settings.plot_settings;
    if run_snapshot.cluster_colours.is_gradient() && Key::Join.applies_to(run_snapshot.algorithm) {
        trailing_lines.push(build_suggestion(
            ":join auto".into(),
            &format!("merges these {} into a few clusters", summary.cluster_count),
        ));
    } else if summary.is_hidden_by_pca
        && plot_settings.axes.is_none()
        && !Projection2d::depends_on_labels(plot_settings)
    {
        trailing_lines.push(build_suggestion(
            keybindings::key_name(Action::ToggleProjection),
            "shows the clusters better, on the plane that best separates them",
        ));
    }
    trailing_lines.truncate(max_lines / 2);

    let max_cluster_lines = max_lines - trailing_lines.len();
    let mut headlines = Vec::from_iter(&summary.headlines);
    headlines.sort_by_key(|headline| Reverse(headline.size));
    headlines.truncate(max_cluster_lines);
    headlines.sort_by_key(|headline| headline.cluster_index);
    let omitted_count = summary.cluster_count - headlines.len();
    let names = view_model.cluster_names();
    let title = |headline: &ClusterHeadline| {
        truncate_to_width(
            &theme.sanitise_text(&format_cluster_title(&names, headline.cluster_index + 1)),
            MAX_TITLE_WIDTH,
        )
        .into_owned()
    };
    let title_width = headlines
        .iter()
        .map(|headline| theme.measure_width(&title(headline)))
        .max()
        .unwrap_or(0);
    let line = |headline: &ClusterHeadline| {
        let padding = " ".repeat(title_width - theme.measure_width(&title(headline)) + 1);
        vec![
            (
                title(headline),
                theme.bold_style(
                    run_snapshot
                        .cluster_colours
                        .get_colour_role(headline.cluster_index as u32),
                ),
            ),
            (padding + &headline.text, Style::new()),
        ]
    };
    let mut lines = Vec::from_iter(headlines.into_iter().map(line));
    if let Some(line) = lines.last_mut().filter(|_| omitted_count > 0) {
        line.push(theme.make_span(
            format!(" · {} more", format_thousands(omitted_count)),
            ColourRole::Faint,
        ));
    }
    lines.extend(trailing_lines);
    lines
}
