//! Key handling in dialogs, and the effects of submitting them.

use crossterm::event::{KeyCode, KeyEvent};

use super::app::{App, Effect};
use crate::app::error::{Result, bail};
use crate::app::teaching::Lesson;
use crate::app::tui::action::{Action, NavDirection};
use crate::app::tui::engine::{ExportKind, SaveRequest};
use crate::app::tui::state::{Dialog, MenuAction, Prompt, PromptKind};
use crate::app::tui::{keybindings, panes};
use crate::output::Overwrite;
use crate::table::Source;

/// Lines scrolled by PageUp and PageDown: about half of a typical screen.
const PAGE_SCROLL_LINES: i32 = 10;

/// Returns the number of lines that `action` scrolls down; negative is up.
fn compute_scroll_delta(action: Option<Action>) -> i32 {
    match action {
        Some(Action::MoveCursor(delta)) => delta.dy,
        Some(Action::Page(NavDirection::Forward)) => PAGE_SCROLL_LINES,
        Some(Action::Page(NavDirection::Back)) => -PAGE_SCROLL_LINES,
        _ => 0,
    }
}

impl App {
    pub(super) fn handle_dialog_key(&mut self, key: KeyEvent) -> Result<()> {
        // The dialog closes unless a match arm stores it again.
        let Some(dialog) = self.dialog.take() else {
            return Ok(());
        };
        let action = keybindings::find_action(key);
        match (dialog, action) {
            (dialog, Some(Action::Close)) => self.dialog = dialog.is_start_menu().then_some(dialog),
            (Dialog::Prompt(prompt), Some(Action::Enter)) => self.submit_prompt(&prompt)?,
            (Dialog::Prompt(mut prompt), _) => {
                let entries = self.view_model().search_palette(&prompt);
                match (key.code, entries.get(prompt.selected_index().unwrap_or(0))) {
                    (KeyCode::Up, Some(_)) => prompt.move_selection(-1, entries.len()),
                    (KeyCode::Down, Some(_)) => prompt.move_selection(1, entries.len()),
                    (KeyCode::Tab, Some(entry)) => {
                        prompt = Prompt::new(PromptKind::Command, entry.completion().into())
                    }
                    _ => prompt.handle_key(key),
                }
                self.dialog = Some(Dialog::Prompt(prompt));
            }
            (Dialog::ConfirmOverwrite(save_request), _)
                if matches!(keybindings::typed_character(key), Some('y' | 'Y')) =>
            {
                self.start_save(SaveRequest {
                    overwrite: Overwrite::Allowed,
                    ..save_request
                })
            }
            (Dialog::ConfirmOverwrite(save_request), _) => self
                .messages
                .set_status(format!("{} stays as it is", save_request.path.display())),
            (dialog, Some(Action::Quit)) => {
                self.dialog = dialog.is_start_menu().then_some(dialog);
                self.effects.push(Effect::Quit);
            }
            (Dialog::QuickHelp, _) if compute_scroll_delta(action) > 0 => {
                self.dialog = Some(Dialog::Help { first_line: 0 })
            }
            (Dialog::QuickHelp, Some(Action::Help | Action::Enter) | None) => {}
            // A key listed in the quick help closes the help and takes effect immediately.
            (Dialog::QuickHelp, Some(action))
                if keybindings::QUICK_HELP
                    .iter()
                    .any(|(actions, _)| actions.contains(&action))
                    && self.view_model().is_snapshot_current() =>
            {
                self.handle_action(action)?
            }
            (Dialog::QuickHelp, _) => self.dialog = Some(Dialog::QuickHelp),
            (Dialog::Help { .. }, Some(Action::Help | Action::Enter)) => {}
            (Dialog::Help { first_line }, _) => {
                let requested_line =
                    first_line.saturating_add_signed(compute_scroll_delta(action) as isize);
                self.dialog = Some(Dialog::Help {
                    first_line: requested_line
                        .min(panes::compute_max_help_scroll(&self.view_model())),
                });
            }
            (Dialog::Menu(menu), Some(Action::Enter)) => {
                self.run_menu_action(menu.into_selected_action())?
            }
            (Dialog::Menu(mut menu), _) => {
                menu.move_cursor(compute_scroll_delta(action));
                self.dialog = Some(Dialog::Menu(menu));
            }
        }
        Ok(())
    }

    pub(super) fn open_prompt(&mut self, kind: PromptKind) {
        self.dialog = Some(Dialog::new_prompt(kind));
    }

    /// Inserts `text` into the open prompt. Fails if there is none.
    pub(super) fn handle_paste(&mut self, text: &str) -> Result<()> {
        match &mut self.dialog {
            Some(Dialog::Prompt(prompt)) => prompt.paste_text(text),
            _ => bail!("pasted text needs a prompt, such as those of : and /"),
        }
    }

    fn run_menu_action(&mut self, menu_action: MenuAction) -> Result<()> {
        match menu_action {
            MenuAction::Sample(name) => {
                self.history
                    .amend_state(|state| state.source = Source::Sample(name.into()));
                self.enter_view();
            }
            MenuAction::Lesson(name) => self.start_lesson(Lesson::open(name.as_ref())?, 1),
            MenuAction::Page(page) => self.go_to_page(page),
            MenuAction::Save(export_kind) => self.open_prompt(PromptKind::FileName(export_kind)),
        }
        Ok(())
    }

    fn submit_prompt(&mut self, prompt: &Prompt) -> Result<()> {
        let input = prompt.text();
        let source = &self.history.state().source;
        match prompt.kind() {
            PromptKind::Command => self.submit_command(prompt)?,
            PromptKind::ClusterName(cluster) => self.rename_cluster(*cluster, input),
            PromptKind::Search => self.update_settings(|settings| {
                settings.explorer.find = (!input.is_empty()).then(|| input.into())
            }),
            PromptKind::FileName(export_kind) => {
                self.request_save(export_kind.clone(), prompt.resolve_path(source))
            }
            PromptKind::LessonFile { caption } => {
                self.save_status
                    .set_lesson_file(Some(prompt.resolve_path(source)));
                self.dialog = Some(Dialog::Prompt(Prompt::new(
                    PromptKind::Caption,
                    caption.clone(),
                )));
            }
            PromptKind::Caption => {
                let path = self
                    .save_status
                    .lesson_file()
                    .map(Into::into)
                    .unwrap_or_default();
                self.start_save(SaveRequest {
                    overwrite: Overwrite::Allowed,
                    export_kind: ExportKind::LessonPage(input.into()),
                    path,
                });
            }
        }
        Ok(())
    }
}
