//! Drawing and layout helpers shared by several panes.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;

use crate::Progress;
use crate::app::plot::{BufferWriter, ColourRole, Span, Theme};
use crate::app::tui::layout::Pane;
use crate::app::tui::view_model::ViewModel;
use crate::cluster::{NextStep, Stop};
use crate::selection::{Structure, Sweep};

/// Draws the pane's name and subtitle on its top border, highlighted if it has the focus.
pub(super) fn draw_title(
    writer: &mut BufferWriter,
    view_model: &ViewModel,
    pane: Pane,
    area: Rect,
    name: &str,
    subtitle: &str,
) {
    let style = if view_model.focus() == pane {
        writer.theme.reversed_style(ColourRole::Accent)
    } else {
        writer.theme.bold_style(ColourRole::Default)
    };
    let subtitle = if subtitle.is_empty() {
        String::new()
    } else {
        format!(" {subtitle}")
    };
    draw_on_top_border(
        writer,
        area,
        &[(name.into(), style), (subtitle, Style::new())],
    );
}

pub(super) fn draw_on_top_border(writer: &mut BufferWriter, area: Rect, spans: &[Span]) {
    writer.write_border_title(area, 0, spans, false);
}

pub(super) fn draw_at_bottom_left(writer: &mut BufferWriter, area: Rect, spans: &[Span]) {
    writer.write_border_title(area, usize::from(area.height) - 1, spans, false);
}

pub(super) fn draw_at_bottom_right(writer: &mut BufferWriter, area: Rect, span: Span) {
    writer.write_border_title(area, usize::from(area.height) - 1, &[span], true);
}

/// Fills an empty pane with the current error message, or with `text` if there is no error.
pub(super) fn draw_placeholder(
    writer: &mut BufferWriter,
    view_model: &ViewModel,
    area: Rect,
    text: &str,
) {
    match view_model
        .snapshot
        .and_then(|snapshot| snapshot.error.as_ref())
    {
        Some(problem) => writer.write_paragraph(
            pad_horizontally(area),
            0,
            &problem.message,
            writer.theme.style(ColourRole::Bad),
        ),
        None => writer.write_paragraph(
            pad_horizontally(area),
            0,
            text,
            writer.theme.style(ColourRole::Faint),
        ),
    };
}

pub(super) fn pad_horizontally(area: Rect) -> Rect {
    area.inner(Margin::new(1, 0))
}

/// The part of `area` from `line` downwards.
pub(super) fn crop_top(area: Rect, line: usize) -> Rect {
    let line = line.min(area.height.into()) as u16;
    Rect {
        y: area.y + line,
        height: area.height - line,
        ..area
    }
}

/// The part of `area` to the right of and below the offset (`column`, `line`).
pub(super) fn crop_top_left(area: Rect, column: usize, line: usize) -> Rect {
    let column = column.min(area.width.into()) as u16;
    crop_top(
        Rect {
            x: area.x + column,
            width: area.width - column,
            ..area
        },
        line,
    )
}

/// Returns the sweep's conclusion in bold, in the error colour if it found no cluster structure.
pub(super) fn build_verdict_span(theme: Theme, sweep: &Sweep) -> Span {
    let colour_role = if sweep.structure == Structure::None {
        ColourRole::Bad
    } else {
        ColourRole::Default
    };
    (
        crate::explain::format_sweep_verdict(sweep),
        theme.bold_style(colour_role),
    )
}

/// Formats `paused · epoch 1 · step 41`. `None` if there is no run and no work in progress.
pub(super) fn format_status(view_model: &ViewModel) -> Option<String> {
    let progress_text = view_model.progress.map(format_progress);
    let Some(run_snapshot) = view_model.run_snapshot() else {
        return progress_text;
    };
    if view_model
        .snapshot
        .is_some_and(|snapshot| snapshot.is_preview)
    {
        let progress_text = progress_text.unwrap_or("learning…".into());
        return Some(format!("preview · {progress_text}"));
    }
    let player = view_model.playback;
    let activity = match (progress_text, run_snapshot.status.next) {
        _ if player.is_running() && player.has_default_speed() => "running".into(),
        _ if player.is_running() => format!("running {}", player.format_speed()),
        (Some(progress_text), _) => progress_text,
        _ if view_model.animation_progress.is_some() => "playing".into(),
        (None, NextStep::Stopped(Stop::Converged)) => "converged".into(),
        (None, NextStep::Stopped(Stop::Epochs)) => "finished".into(),
        (None, NextStep::Phase(_)) => "paused".into(),
    };
    Some(format!(
        "{activity} · epoch {} · step {}",
        run_snapshot.epoch, run_snapshot.step
    ))
}

fn format_progress(progress: Progress) -> String {
    let stage = progress
        .stage
        .map_or("opening".into(), |stage| stage.to_string());
    match progress.share {
        Some(fraction) => format!("{stage} {:.0}%", 100.0 * fraction),
        None => format!("{stage}…"),
    }
}
