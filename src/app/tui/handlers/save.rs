//! The save workflow, from the file name prompt to the result.

use std::path::PathBuf;
use std::time::Instant;

use super::app::{App, Effect};
use crate::app::error::{Error, Result};
use crate::app::tui::engine::{ExportKind, SaveRequest};
use crate::app::tui::panes;
use crate::app::tui::state::{Dialog, Prompt, PromptKind};
use crate::output::Overwrite;
use crate::settings::View;

impl App {
    /// Prompts for a new page's caption, and first for the lesson file if none has been chosen.
    pub(super) fn prompt_for_lesson_page(&mut self) {
        match self.save_status.lesson_file() {
            Some(_) => self.open_prompt(PromptKind::Caption),
            None => self.open_prompt(PromptKind::LessonFile {
                caption: String::new(),
            }),
        }
    }

    /// Validates `path` and starts the save. Asks for confirmation before overwriting a file.
    pub(super) fn request_save(&mut self, mut export_kind: ExportKind, path: PathBuf) {
        // A view other than the plot is saved as a capture of the screen.
        if export_kind == ExportKind::Plot && self.settings().view() != View::Plot {
            export_kind = ExportKind::Screen(Box::new(panes::draw(&self.view_model())));
        }
        let save_request = SaveRequest {
            export_kind,
            path,
            overwrite: Overwrite::Denied,
        };
        match save_request.validate_path(self.history.state()) {
            Err(error) => self.reopen_save_prompt(save_request, &error),
            Ok(()) if save_request.path.is_file() => {
                self.dialog = Some(Dialog::ConfirmOverwrite(save_request))
            }
            Ok(()) => self.start_save(save_request),
        }
    }

    pub(super) fn start_save(&mut self, save_request: SaveRequest) {
        self.pause_playback();
        self.save_status.start_save(save_request);
    }

    /// Dispatches the pending save once the run has reached the requested position.
    pub(super) fn advance_save(&mut self, now: Instant) {
        self.save_status.tick(now);
        if self.view_model().has_reached_position()
            && let Some(save_request) = self.save_status.start_writing()
        {
            self.effects.push(Effect::Save(save_request));
        }
    }

    /// If a save is pending, abandons it, reports that and discards the queued input.
    pub(super) fn cancel_save(&mut self) {
        if let Some(save_request) = self.save_status.take_request() {
            self.messages
                .set_status(format!("{} is not saved", save_request.path.display()));
            self.input_queue.clear();
        }
    }

    /// Handles the result of a save: reports success, asks to overwrite, or prompts again.
    pub fn finish_save(&mut self, result: Result<String>) {
        let Some(save_request) = self.save_status.take_request() else {
            return;
        };
        match result {
            Ok(message) => {
                if matches!(
                    save_request.export_kind,
                    ExportKind::Table | ExportKind::Labels(_) | ExportKind::LessonPage(_)
                ) {
                    self.save_status
                        .set_saved_edits(self.settings().edits.clone());
                }
                self.messages.set_status(message);
            }
            // The file was created while the save waited for the run.
            Err(error) if error.is_already_exists() => {
                self.input_queue.clear();
                self.dialog = Some(Dialog::ConfirmOverwrite(save_request));
            }
            Err(error) => self.reopen_save_prompt(save_request, &error),
        }
    }

    /// Reopens the file name prompt with the rejected path, and shows `error`.
    fn reopen_save_prompt(&mut self, save_request: SaveRequest, error: &Error) {
        let kind = match save_request.export_kind {
            ExportKind::LessonPage(caption) => {
                self.save_status.set_lesson_file(None);
                PromptKind::LessonFile { caption }
            }
            ExportKind::Screen(_) => PromptKind::FileName(ExportKind::Plot),
            export_kind => PromptKind::FileName(export_kind),
        };
        self.dialog = Some(Dialog::Prompt(Prompt::new(
            kind,
            save_request.path.display().to_string(),
        )));
        // Queued keys assumed that the save would succeed, and would now be typed into the file
        // name.
        self.input_queue.clear();
        self.messages.set_status(error);
    }
}
