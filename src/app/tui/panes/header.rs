//! The two header lines: the table's title with the verdict, and the algorithm with its parameters.

use ratatui::layout::Rect;

use super::common::format_status;
use crate::app::plot::{BufferWriter, ColourRole, Span, Theme};
use crate::app::tui::layout::{Layout, Pane};
use crate::app::tui::state::LessonProgress;
use crate::app::tui::view_model::ViewModel;
use crate::cluster::Algorithm;
use crate::explain::{format_cluster_title, format_short_verdict};
use crate::selection::Structure;
use crate::settings::{Key, Settings};
use crate::text::{format_count, format_significant, truncate_to_width};

/// Cells of the title line taken by the program's name and by spaces.
const TITLE_SPACING: usize = 11;
/// The verdict is omitted if it would leave less than this width for the title.
const MIN_TITLE_WIDTH: usize = 24;
/// A longer value, such as a list, would push the other settings off the bar.
const MAX_VALUE_WIDTH: usize = 24;
/// The parameters that affect a result most. Others are shown only when set or selected.
const ALWAYS_SHOWN: [Key; 6] = [
    Key::K,
    Key::Rho,
    Key::Beta,
    Key::Radius,
    Key::Grid,
    Key::Scale,
];

pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, layout: &Layout) {
    draw_title_line(writer, view_model, layout);
    let mut bar = layout.settings;
    // Presentation mode has no Log pane, whose border would show the status.
    if view_model.state.settings.is_presenting() && layout.find_pane_area(Pane::Log).is_none() {
        let status = format_status(view_model).unwrap_or_default() + " ";
        writer.write_right_aligned(bar, 0, &status, writer.theme.style(ColourRole::Faint));
        bar.width = bar
            .width
            .saturating_sub(writer.theme.measure_width(&status) as u16);
    }
    draw_settings_bar(writer, view_model, bar);
}

/// Returns the total width of `spans` in terminal columns.
fn measure_spans(theme: Theme, spans: &[Span]) -> usize {
    spans
        .iter()
        .map(|(text, _)| theme.measure_width(text))
        .sum()
}

pub(super) fn draw_title_line(writer: &mut BufferWriter, view_model: &ViewModel, layout: &Layout) {
    let theme = writer.theme;
    let area = layout.title;
    let total_width = usize::from(area.width);
    // The status is on the log's border, if there is a log.
    let status_text = match layout.find_pane_area(Pane::Log) {
        None if view_model.state.settings.is_presenting() => None,
        None if view_model
            .run_snapshot()
            .is_none_or(|run_snapshot| run_snapshot.status.stop_reason().is_none())
            || view_model.is_busy() =>
        {
            format_status(view_model)
        }
        _ => None,
    };
    let mut right = vec![theme.make_span(
        status_text.unwrap_or("? help".into()) + " ",
        ColourRole::Faint,
    )];
    right.splice(
        ..0,
        build_verdict_span(view_model).filter(|(text, _)| {
            MIN_TITLE_WIDTH + theme.measure_width(text) + measure_spans(theme, &right)
                <= total_width
        }),
    );
    let left_width = total_width.saturating_sub(measure_spans(theme, &right));

    let edited = if view_model.find_unsaved_state() == Some(view_model.state) {
        " (edited)"
    } else {
        ""
    };
    let available_width = left_width.saturating_sub(edited.len() + TITLE_SPACING);
    let (name, subtitle) = match view_model.lesson_progress {
        Some(lesson_progress) => {
            format_lesson_heading(view_model, lesson_progress, available_width)
        }
        None => format_table_heading(view_model, available_width),
    };
    let spans = [
        (" alike  ".into(), theme.bold_style(ColourRole::Accent)),
        (name + edited, theme.bold_style(ColourRole::Default)),
        theme.make_span(format!("  {subtitle}"), ColourRole::Faint),
    ];
    writer.write_spans(
        Rect {
            width: left_width as u16,
            ..area
        },
        0,
        0,
        &spans,
    );
    writer.write_spans(area, left_width, 0, &right);
}

/// The verdict in the title line. The sweep's verdict is used until the result summary has been
/// computed.
fn build_verdict_span(view_model: &ViewModel) -> Option<Span> {
    let run_snapshot = view_model
        .run_snapshot()
        .filter(|_| view_model.is_job_loaded() && !view_model.is_teaching())?;
    run_snapshot.status.stop_reason()?;
    let sweep = run_snapshot
        .sweep
        .as_deref()
        .filter(|_| !view_model.state.settings.is_set(Key::K));
    let (evidence, cluster_count) = match (view_model.summary(), sweep) {
        (Some(summary), _) => (summary.evidence, summary.cluster_count),
        (None, Some(sweep)) => (sweep.evidence, sweep.best),
        (None, None) => return None,
    };
    let colour_role = match evidence.structure() {
        Structure::Clear => ColourRole::Good,
        Structure::Weak => ColourRole::Default,
        Structure::None => ColourRole::Bad,
    };
    Some((
        format_short_verdict(evidence, cluster_count, sweep) + "  ",
        view_model.theme().bold_style(colour_role),
    ))
}

/// The table's name, and as much of its description as fits in `available_width`.
fn format_table_heading(view_model: &ViewModel, available_width: usize) -> (String, String) {
    let theme = view_model.theme();
    let name = view_model.state.source.title();
    let parts = view_model
        .dataset_info()
        .map_or(&[][..], |dataset_info| &dataset_info.size_descriptions);
    let mut longest_first = (1..=parts.len())
        .rev()
        .map(|count| parts[..count].join(" · "));
    let subtitle = longest_first.find(|subtitle| {
        theme.measure_width(&name) + theme.measure_width(subtitle) <= available_width
    });
    (name, subtitle.unwrap_or_default())
}

/// The lesson or chapter title and the page number. The title is truncated to fit.
fn format_lesson_heading(
    view_model: &ViewModel,
    lesson_progress: &LessonProgress,
    available_width: usize,
) -> (String, String) {
    let lesson = lesson_progress.lesson();
    let modified_suffix = if view_model.has_diverged_from_lesson() {
        " · modified"
    } else {
        ""
    };
    let subtitle = format!(
        "page {} of {}{modified_suffix}",
        lesson_progress.slide().page,
        lesson.page_count
    );

    let chapter = lesson
        .find_chapter_index(lesson_progress.slide().page)
        .filter(|_| lesson.has_many_chapters());
    let name = truncate_to_width(
        chapter.map_or(&lesson.title, |chapter| &lesson.chapters[chapter].title),
        available_width.saturating_sub(view_model.theme().measure_width(&subtitle)),
    );
    (name.into(), subtitle)
}

/// Draws the settings bar. Items that do not fit are dropped from the end, but the selected
/// parameter stays visible.
fn draw_settings_bar(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect) {
    let theme = writer.theme;
    let algorithm = view_model.algorithm();
    let user_settings = &view_model.state.settings;
    let effective_settings = view_model.effective_settings();
    let digit = Algorithm::ALL
        .iter()
        .position(|other| *other == algorithm)
        .unwrap_or(0)
        + 1;
    let is_auto_selected = user_settings.algorithm.is_none()
        && view_model
            .run_snapshot()
            .is_some_and(|run_snapshot| run_snapshot.sweep.is_some());
    let mut line = vec![
        theme.make_span(format!(" {digit} "), ColourRole::Faint),
        (
            algorithm.name().into(),
            theme.bold_style(ColourRole::Accent),
        ),
        theme.make_span(
            if is_auto_selected {
                " (chosen)  "
            } else {
                "  "
            },
            ColourRole::Faint,
        ),
    ];
    let item = |caption: &str, value: &str| {
        vec![
            theme.make_span(format!(" {caption} "), ColourRole::Faint),
            theme.make_span(
                format!("{} ", truncate_to_width(value, MAX_VALUE_WIDTH)),
                ColourRole::Default,
            ),
        ]
    };
    let mut items = Vec::new();
    let mut selected = 0;
    for &parameter in algorithm.descriptor().parameters {
        let key = Key::from(parameter);
        let caption = key.caption(algorithm);
        let value = format_parameter_value(view_model, &effective_settings, key);
        let is_user_set = match view_model
            .lesson_progress
            .filter(|_| user_settings.is_presenting())
        {
            // In a presentation, omit the parameters that the lesson page sets.
            Some(lesson_progress) => {
                user_settings.differs_from(&lesson_progress.slide().state.settings, key)
                    || (key == Key::Rate && user_settings.is_set(key))
            }
            None => {
                user_settings.is_set(key) || (key == Key::Init && user_settings.is_set(Key::Start))
            }
        };
        if key == view_model.selected_parameter() {
            selected = items.len();
            let text = format!("[{caption} {}]", value.as_deref().unwrap_or("–"));
            items.push(vec![
                (text, theme.reversed_style(ColourRole::Default)),
                theme.make_span(" ", ColourRole::Default),
            ]);
        } else if let Some(value) = value.filter(|_| is_user_set || ALWAYS_SHOWN.contains(&key)) {
            items.push(item(caption, &value));
        }
    }
    items.extend(
        describe_row_filters(user_settings)
            .into_iter()
            .map(|(caption, value)| item(caption, &value)),
    );
    if let Some(dataset_info) = view_model
        .dataset_info()
        .filter(|_| !view_model.is_teaching())
    {
        items.extend(
            dataset_info
                .class_column
                .map(|class| item("class", dataset_info.table.names()[class])),
        );
    }
    let available_width = usize::from(area.width).saturating_sub(measure_spans(theme, &line));
    while items.len() > 1 && measure_spans(theme, &items.concat()) > available_width {
        if selected + 1 < items.len() {
            items.pop();
        } else {
            items.remove(0);
            selected -= 1;
        }
    }
    line.extend(items.concat());
    writer.write_spans(area, 0, 0, &line);
}

/// The caption and value of each active row filter.
fn describe_row_filters(user_settings: &Settings) -> Vec<(&'static str, String)> {
    let ancestors = std::iter::successors(user_settings.rows.within.as_deref(), |within| {
        within.settings.rows.within.as_deref()
    });
    let mut clusters = Vec::from_iter(ancestors.map(|within| {
        format_cluster_title(
            &within.settings.names.clone().unwrap_or_default(),
            within.cluster,
        )
    }));
    clusters.reverse();
    let filters = [
        (
            "in cluster",
            (!clusters.is_empty()).then(|| clusters.join(" › ")),
        ),
        ("where", user_settings.get(Key::Where)),
        (
            "excluded",
            user_settings
                .rows
                .excluded
                .as_ref()
                .map(|rows| format_count(rows.len(), "row")),
        ),
    ];
    filters
        .into_iter()
        .filter_map(|(caption, value)| Some((caption, value?)))
        .collect()
}

/// The decayed learning rate or radius, during a run or in a presentation. `None` if it has not
/// decayed.
fn format_decayed_value(view_model: &ViewModel, key: Key) -> Option<String> {
    /// Enough significant digits to show the decay.
    const DIGITS: usize = 2;
    let run_snapshot = view_model
        .run_snapshot()
        .filter(|_| view_model.is_job_loaded())?;
    let is_relevant = run_snapshot.status.stop_reason().is_none() || view_model.is_teaching();
    let schedule = run_snapshot.schedule_values.filter(|_| is_relevant)?;
    let hyperparameters = &run_snapshot.settings.hyperparameters;
    let (current, initial) = match key {
        Key::Radius => (schedule.radius, hyperparameters.radius?),
        Key::Rate => (schedule.rate, hyperparameters.rate?),
        _ => return None,
    };
    (current < initial).then(|| format_significant(current, DIGITS))
}

/// Formats the value of `key` for the settings bar, adding its current value if it has decayed, or
/// `(chosen)` if the sweep selected it. Returns `None` if it has no value.
fn format_parameter_value(
    view_model: &ViewModel,
    effective_settings: &Settings,
    key: Key,
) -> Option<String> {
    if key == Key::Init && view_model.state.settings.is_set(Key::Start) {
        return Some("given".into());
    }
    let value = effective_settings.get(key)?;
    if let Some(current) = format_decayed_value(view_model, key).filter(|current| *current != value)
    {
        return Some(format!("{value} → {current}"));
    }
    let is_from_sweep = key == Key::K
        && !view_model.state.settings.is_set(key)
        && view_model.is_job_loaded()
        && view_model
            .run_snapshot()
            .is_some_and(|run_snapshot| run_snapshot.sweep.is_some());
    Some(if is_from_sweep {
        format!("{value} (chosen)")
    } else {
        value
    })
}
