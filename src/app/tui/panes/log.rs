//! The Log pane: the training steps, newest last, followed by the result summary.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::common::{draw_at_bottom_right, draw_title, format_status, pad_horizontally};
use super::summary;
use crate::app::plot::{BufferWriter, ColourRole, Span, Theme};
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::explain::Step;

/// Width of the longest phase name, plus a space.
const PHASE_WIDTH: usize = 9;

struct Line {
    spans: Vec<Span>,
    /// Whether the line continues a wrapped sentence.
    is_continuation: bool,
}

pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect) {
    let inner_area = pad_horizontally(strip_border(area));
    draw_title(writer, view_model, Pane::Log, area, "Log", "");
    draw_at_bottom_right(
        writer,
        area,
        (
            format_status(view_model).unwrap_or_default(),
            writer.theme.bold_style(ColourRole::Default),
        ),
    );
    let lines = build_lines(
        view_model,
        inner_area.width.into(),
        inner_area.height.into(),
    );
    let visible = &lines[lines.len().saturating_sub(inner_area.height.into())..];
    // Skip continuation lines whose first line has scrolled out of view.
    let first_complete = visible
        .iter()
        .position(|line| !line.is_continuation)
        .unwrap_or(0);
    for (index, line) in visible.iter().enumerate().skip(first_complete) {
        writer.write_spans(inner_area, 0, index, &line.spans);
    }
}

/// Returns the log's notes, steps, result summary, error and notices for a pane of `width` columns.
/// `height` applies only to the summary, so the result may be longer.
fn build_lines(view_model: &ViewModel, width: usize, height: usize) -> Vec<Line> {
    let theme = view_model.theme();
    let Some(snapshot) = view_model.snapshot else {
        return Vec::new();
    };
    let paragraph = |text: &str, style: Style| {
        let parts = theme.wrap_text(text, width).into_iter().enumerate();
        parts.map(move |(part, text)| Line {
            spans: vec![(text, style)],
            is_continuation: part > 0,
        })
    };
    let mut lines = Vec::new();
    if view_model
        .run_snapshot()
        .is_none_or(|run_snapshot| run_snapshot.step == 0)
    {
        for note in view_model
            .dataset_info()
            .map_or(&[][..], |dataset_info| &dataset_info.notes)
        {
            lines.extend(paragraph(note, theme.style(ColourRole::Faint)));
        }
        let algorithm = view_model.algorithm();
        lines.extend(paragraph(
            &format!("{}: {}", algorithm.name(), algorithm.about()),
            theme.style(ColourRole::Faint),
        ));
    }
    let has_ended = view_model.summary().is_some() && view_model.focus() != Pane::Log;
    lines.extend(build_step_lines(
        theme,
        &snapshot.log,
        width,
        if has_ended {
            ColourRole::Faint
        } else {
            ColourRole::Default
        },
    ));
    // While the log is being browsed, its last line must be the step that Enter jumps to.
    let is_at_the_end = view_model.cursors.log_offset() == 0 && view_model.focus() != Pane::Log;
    if let Some(run_snapshot) = view_model
        .run_snapshot()
        .filter(|run_snapshot| is_at_the_end && run_snapshot.status.stop_reason().is_some())
        && let Some(choice) = run_snapshot
            .sweep
            .as_deref()
            .and_then(crate::explain::describe_algorithm_choice)
    {
        lines.extend(paragraph(
            &format!("chose {choice}"),
            theme.style(ColourRole::Faint),
        ));
    }
    if let Some(summary) = view_model.summary().filter(|_| is_at_the_end) {
        let summary_lines = summary::build_lines(view_model, summary, height);
        lines.extend(summary_lines.into_iter().map(|spans| Line {
            spans,
            is_continuation: false,
        }));
    }
    if let Some(problem) = &snapshot.error {
        lines.extend(paragraph(&problem.message, theme.style(ColourRole::Bad)));
    }
    for notice in view_model.messages.notices() {
        lines.extend(paragraph(notice, theme.bold_style(ColourRole::Default)));
    }
    lines
}

/// Formats the steps in `log`, wrapped to `width`. All are faint except the last, which is
/// emphasised unless `newest_colour` is `Faint`.
fn build_step_lines(
    theme: Theme,
    log: &[Step],
    width: usize,
    newest_colour: ColourRole,
) -> Vec<Line> {
    let digits = log.last().map_or(0, |step| step.step.to_string().len());
    let indent = digits + 1 + PHASE_WIDTH;
    let mut lines = Vec::new();
    for (index, step) in log.iter().enumerate() {
        let is_newest = index + 1 == log.len() && newest_colour != ColourRole::Faint;
        let colour_role = if is_newest {
            ColourRole::Default
        } else {
            ColourRole::Faint
        };
        let phase_style = if is_newest {
            theme.bold_style(ColourRole::Accent)
        } else {
            theme.style(ColourRole::Faint)
        };
        for (part, text) in theme
            .wrap_text(&step.text, width.saturating_sub(indent))
            .into_iter()
            .enumerate()
        {
            let is_continuation = part > 0;
            let mut spans = Vec::new();
            if is_continuation {
                spans.push(theme.make_span(" ".repeat(indent), colour_role));
            } else {
                spans.push(theme.make_span(format!("{:>digits$} ", step.step), ColourRole::Faint));
                spans.push((format!("{:<PHASE_WIDTH$}", step.phase), phase_style));
            }
            spans.push(theme.make_span(text, colour_role));
            lines.push(Line {
                spans,
                is_continuation,
            });
        }
    }
    lines
}
