//! The text that is printed when the explorer exits.

use super::app::App;
use crate::app::error::{Result, bail};
use crate::table::Source;

impl App {
    /// Returns the error that prevented the initial state from being shown, if any.
    pub fn check_startup(&self) -> Result<()> {
        match self.worker_status.startup_error() {
            Some(error) => bail!("{error}"),
            None => Ok(()),
        }
    }

    /// Returns the command that restores the current state, or `None` on the start menu.
    pub fn format_command_line(&self) -> Option<String> {
        let view_model = self.view_model();
        view_model.has_open_table().then(|| {
            view_model
                .resolve_state()
                .format_command_line(!view_model.capabilities.has_unicode)
        })
    }

    /// Returns the notes to print before the command line: lesson page, unsaved edits and piped
    /// input.
    pub fn collect_exit_notes(&self) -> Vec<String> {
        let view_model = self.view_model();
        let mut notes = Vec::new();
        if let Some(lesson_progress) = view_model.lesson_progress {
            notes.push(format!(
                "to come back to the lesson, open it with --page {}",
                lesson_progress.slide().page
            ));
        }
        match view_model.find_unsaved_state() {
            Some(state) if state == view_model.state => {
                notes.push(
                    "your edits are not saved to a file, but the command below includes them"
                        .into(),
                );
            }
            Some(state) => {
                let command = state.format_command_line(!view_model.capabilities.has_unicode);
                notes.push(format!("your edits from an earlier page: {command}"));
            }
            None => {}
        }
        if view_model.state.source == Source::Stdin {
            notes.push("pipe the same table into this to come back:".into());
        }
        notes
    }

    /// Returns a message about a save that was requested but not completed.
    pub fn describe_unfinished_save(&self) -> Option<String> {
        let save = self.save_status.current()?;
        let reason = if save.is_writing() {
            "it was still being written"
        } else {
            "the run had not ended"
        };
        Some(format!("{} was not saved: {reason}", save.path().display()))
    }
}
