//! The bottom line of the screen: a prompt, a message, or the key hints.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{command_palette, hints};
use crate::app::plot::{BufferWriter, ColourRole};
use crate::app::tui::action::Action;
use crate::app::tui::keybindings;
use crate::app::tui::state::{Dialog, PendingSave, Prompt, PromptKind};
use crate::app::tui::view_model::ViewModel;
use crate::cluster::NextStep;

/// More would hide too much of the panes.
const MAX_MESSAGE_LINES: u16 = 4;
/// Columns kept free at the end of a prompt, for the cursor on a wide character and a margin.
const CURSOR_MARGIN: usize = 3;

pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect) {
    let message = view_model.messages.status();
    match (view_model.dialog, view_model.save_status.current(), message) {
        (Some(Dialog::Prompt(open_prompt)), ..) => {
            command_palette::draw(writer, view_model, area, open_prompt);
            if let Some(problem) = message {
                draw_message(
                    writer,
                    Rect {
                        y: area.y - 1,
                        ..area
                    },
                    problem,
                );
            }
            draw_prompt(writer, view_model, area, open_prompt);
        }
        (Some(Dialog::ConfirmOverwrite(saving)), ..) => {
            draw_message(
                writer,
                area,
                &format!("{} exists. Replace it? y/n", saving.path.display()),
            );
        }
        (None, Some(save), _) if view_model.progress.is_some() => {
            draw_message(writer, area, &describe_pending_save(save))
        }
        (.., Some(text)) => draw_message(writer, area, text),
        _ => hints::draw(writer, view_model, area),
    }
}

fn describe_pending_save(save: &PendingSave) -> String {
    let path = save.path().display();
    if save.is_writing() {
        return format!("saving {path}…");
    }
    let save_now = keybindings::key_name(Action::PlayPause);
    let cancel = keybindings::key_name(Action::Close);
    let quit = keybindings::key_name(Action::Quit);
    format!(
        "saving {path} when the run ends; {save_now} saves it as it is, {cancel} cancels, \
         {quit} quits without it"
    )
}

/// Draws a message. A long one extends upwards over the panes.
fn draw_message(writer: &mut BufferWriter, area: Rect, text: &str) {
    let lines = writer.theme.wrap_text(text, usize::from(area.width) - 2);
    let height = (lines.len() as u16)
        .clamp(1, MAX_MESSAGE_LINES)
        .min(area.bottom());
    let area = Rect {
        y: area.bottom() - height,
        height,
        ..area
    };
    writer.clear_area(area);
    for (line, text) in lines.iter().enumerate() {
        writer.write_text(
            area,
            1,
            line,
            text,
            writer.theme.bold_style(ColourRole::Default),
        );
    }
}

fn get_prompt_label(view_model: &ViewModel, purpose: &PromptKind) -> String {
    let is_unfinished = view_model
        .run_snapshot()
        .is_some_and(|run_snapshot| matches!(run_snapshot.status.next, NextStep::Phase(_)));
    let label = match purpose {
        PromptKind::ClusterName(cluster) => return format!("name of cluster {cluster}: "),
        PromptKind::Command => ":",
        PromptKind::Search => "find: ",
        PromptKind::FileName(_) if is_unfinished => "save this unfinished run as: ",
        PromptKind::FileName(_) => "save as: ",
        PromptKind::LessonFile { .. } => "lesson file: ",
        PromptKind::Caption => "caption: ",
    };
    label.into()
}

fn draw_prompt(
    writer: &mut BufferWriter,
    view_model: &ViewModel,
    area: Rect,
    active_prompt: &Prompt,
) {
    let theme = writer.theme;
    let start = writer.write_text(
        area,
        1,
        0,
        &get_prompt_label(view_model, active_prompt.kind()),
        theme.bold_style(ColourRole::Accent),
    );
    let (mut before, rest) = active_prompt.split_at_cursor();
    while start + theme.measure_width(before) + CURSOR_MARGIN > area.width.into()
        && let Some(first) = before.chars().next()
    {
        before = &before[first.len_utf8()..];
    }
    let mut after = rest.chars();
    let under_cursor = after.next().unwrap_or(' ');
    let suggestion = if active_prompt.text().is_empty() {
        active_prompt.suggest_file_name(&view_model.state.source)
    } else {
        String::new()
    };
    let spans = [
        (before.into(), Style::new()),
        (
            under_cursor.into(),
            theme.reversed_style(ColourRole::Default),
        ),
        (after.collect(), Style::new()),
        theme.make_span(suggestion, ColourRole::Faint),
    ];
    writer.write_spans(area, start, 0, &spans);
}
