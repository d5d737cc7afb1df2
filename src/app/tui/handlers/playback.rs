//! Handlers that move through the run by steps, by epochs or by timed playback.

use std::time::Instant;

use super::app::App;
use crate::app::teaching::AnimationSpec;
use crate::app::tui::action::NavDirection;
use crate::app::tui::state::Animation;
use crate::cluster::NextStep;
use crate::settings::Direction;
use crate::timeline::Position;

impl App {
    /// Moves to `position` in the run and pauses playback.
    pub(super) fn seek_to(&mut self, position: Position) {
        self.history.set_position(position);
        self.pause_playback();
    }

    /// Pauses playback and scrolls the log to the current step.
    pub(super) fn pause_playback(&mut self) {
        self.playback.pause();
        self.cursors.show_newest_step();
    }

    /// Returns the requested step while the engine has not responded, and otherwise the displayed
    /// step.
    fn current_step(&self) -> u64 {
        let view_model = self.view_model();
        match view_model.state.position {
            Position::Step(step) if !view_model.is_snapshot_current() => step,
            _ => view_model
                .run_snapshot()
                .map_or(0, |run_snapshot| run_snapshot.step),
        }
    }

    /// Moves one step forward or back. A forward step is animated in presentation mode.
    pub(super) fn step_once(&mut self, direction: NavDirection) {
        let view_model = self.view_model();
        let is_in_progress = view_model.is_snapshot_current() && !view_model.has_reached_position();
        let position = match direction {
            NavDirection::Forward
                if view_model.state.position == Position::End && !is_in_progress =>
            {
                Position::End
            }
            NavDirection::Forward => Position::Step(self.current_step().saturating_add(1)),
            NavDirection::Back => Position::Step(self.current_step().saturating_sub(1)),
        };
        if direction == NavDirection::Forward && view_model.state.settings.is_presenting() {
            self.animation = Some(Animation::new(AnimationSpec::short_transition(
                self.current_step(),
            )));
        }
        self.seek_to(position);
    }

    pub(super) fn step_epoch(&mut self, direction: NavDirection) {
        let current_step = self.current_step();
        match direction {
            NavDirection::Forward => self.seek_to(Position::EpochAfter(current_step)),
            NavDirection::Back => self.seek_to(Position::EpochBefore(current_step)),
        }
    }

    /// Pauses at the displayed step if playback, an animation or a computation is in progress.
    /// Otherwise replays the slide's animation or a finished run, or resumes.
    pub(super) fn toggle_playback(&mut self) {
        let view_model = self.view_model();
        let Some(run_snapshot) = view_model.run_snapshot() else {
            return self.seek_to(Position::Step(0));
        };
        let displayed_position = Position::Step(run_snapshot.step);
        if self.playback.is_running()
            || view_model.is_busy()
            || view_model.animation_progress.is_some()
        {
            self.skip_animation();
            self.seek_to(displayed_position);
        } else if view_model.is_on_animated_page() {
            self.start_page_animation();
        } else if let NextStep::Stopped(_) = run_snapshot.status.next {
            self.seek_to(Position::Step(0));
            self.playback.replay();
        } else {
            self.seek_to(displayed_position);
            self.playback.resume();
        }
    }

    pub(super) fn change_speed(&mut self, direction: Direction) {
        self.playback.change_speed(direction);
        self.messages
            .set_status(format!("speed {}", self.playback.format_speed()));
    }

    /// Advances the run by the steps that are due at `now`, unless the engine is busy.
    pub(super) fn advance_playback(&mut self, now: Instant) {
        let Position::Step(step) = self.history.state().position else {
            return;
        };
        self.playback.tick(now, step);
        if self.playback.is_running() && !self.view_model().is_busy() {
            let step_count = self.playback.take_due_steps();
            self.history
                .set_position(Position::Step(step.saturating_add(step_count)));
        }
    }
}
