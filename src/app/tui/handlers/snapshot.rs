//! Applies the engine's snapshots to the app state.

use super::app::{App, Effect};
use crate::app::tui::engine::{RunSnapshot, Snapshot};
use crate::app::tui::state::Recovery;
use crate::cluster::NextStep;
use crate::text::format_count;
use crate::timeline::Position;

impl App {
    /// Stores `snapshot`. If it reports an error, tries to recover by unsetting the offending
    /// setting or reverting the change.
    pub fn receive_snapshot(&mut self, mut snapshot: Snapshot) {
        let requested_state = &snapshot.request.state;
        match &snapshot.error {
            None => self.history.mark_valid(requested_state.clone()),
            Some(error) => match self
                .history
                .recover_from_error(requested_state, error.offending_key)
            {
                Recovery::Unchanged => {}
                Recovery::Impossible => {
                    self.worker_status.set_startup_error(error.message.clone());
                    self.effects.push(Effect::Quit);
                }
                Recovery::SettingUnset(key) => {
                    let algorithm = self.view_model().algorithm().name();
                    self.messages.set_status(format!(
                        "{algorithm} cannot use that {}, so it uses its default",
                        key.name()
                    ));
                    return;
                }
                Recovery::Reverted => {
                    self.messages.set_status(&error.message);
                    return;
                }
            },
        }
        if requested_state == self.history.state()
            && snapshot.has_reached_position
            && snapshot.request.animation_progress.is_none()
            && let Some(run_snapshot) = &snapshot.run_snapshot
        {
            self.sync_with_run(run_snapshot);
            snapshot.request.state = self.history.state().clone();
        }
        self.worker_status.set_snapshot(snapshot);
        self.sync_row_cursor();
        self.clamp_cursors();
    }

    /// Updates the state to the position that the run reached, and lowers k to the value that it
    /// used.
    fn sync_with_run(&mut self, run_snapshot: &RunSnapshot) {
        if let NextStep::Stopped(_) = run_snapshot.status.next {
            self.history.set_position(Position::End);
            self.playback.pause();
        } else {
            self.history.set_position(Position::Step(run_snapshot.step));
        }
        if let Some(effective_k) = run_snapshot.settings.hyperparameters.k
            && self.settings().hyperparameters.k > Some(effective_k)
        {
            let rows = format_count(effective_k, "distinct row");
            self.messages.set_status(format!(
                "k stops at {effective_k}, as the table has only {rows}"
            ));
            self.history
                .amend_state(|state| state.settings.hyperparameters.k = Some(effective_k));
        }
    }
}
