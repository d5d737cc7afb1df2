//! The current state and the ways to revert it: undo, cancelling a drag or a sweep trial, and
//! falling back to the last state that the engine accepted.

use std::fmt;

use crate::app::error::{Result, bail};
use crate::app::state::State;
use crate::settings::{Group, Key, Settings, View};
use crate::timeline::Position;

/// Limit on the undo stack's depth, since each entry is a complete state.
const MAX_UNDO_DEPTH: usize = 1000;

pub(in crate::app::tui) struct History {
    current: State,
    undo_stack: Vec<State>,
    drag: Option<Drag>,
    /// The settings that Esc restores in the sweep view, where moving the cursor applies each
    /// candidate.
    before_sweep: Option<Settings>,
    /// The last state that the engine computed without an error.
    last_valid: Option<State>,
    /// Whether the user produced the current state. Other states, such as a lesson page's, are not
    /// reverted on an error.
    is_user_change: bool,
}

struct Drag {
    /// The state that each movement is applied to, so that the entire drag is one edit.
    initial_state: State,
    target: DragTarget,
}

/// The row or prototype that is being dragged.
pub(in crate::app::tui) struct DragTarget {
    /// Its scaled coordinates at the start of the drag.
    pub point: Vec<f64>,
    pub kind: DragKind,
}

pub(in crate::app::tui) enum DragKind {
    Row(usize),
    /// The prototype at `index` in `prototypes`, which are in the format of `--start`.
    Prototype {
        index: usize,
        prototypes: Vec<Vec<f64>>,
    },
}

impl fmt::Display for DragKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Row(row) => write!(f, "row {}", row + 1),
            Self::Prototype { index, .. } => write!(f, "prototype {}", index + 1),
        }
    }
}

/// The outcome of recovering from a state that the engine rejected.
pub(in crate::app::tui) enum Recovery {
    /// There is no earlier valid state to fall back to.
    Impossible,
    /// The state is kept, and the error is to be shown.
    Unchanged,
    /// This setting was unset because the newly selected algorithm cannot use it.
    SettingUnset(Key),
    /// The last valid state was restored.
    Reverted,
}

impl History {
    pub fn new(current: State) -> Self {
        Self {
            current,
            undo_stack: Vec::new(),
            drag: None,
            before_sweep: None,
            last_valid: None,
            is_user_change: false,
        }
    }

    pub fn state(&self) -> &State {
        &self.current
    }

    pub fn set_position(&mut self, position: Position) {
        self.current.position = position;
    }

    /// Modifies the current state without adding an undo entry.
    pub fn amend_state(&mut self, amend: impl FnOnce(&mut State)) {
        amend(&mut self.current);
    }

    /// Makes `state` current, and adds an undo entry if the fitting settings changed.
    pub fn push_state(&mut self, state: State) {
        let old = std::mem::replace(&mut self.current, state);
        if old.settings.without_display() != self.current.settings.without_display() {
            self.push_undo_entry(old);
        }
        self.is_user_change = true;
    }

    fn push_undo_entry(&mut self, state: State) {
        if self.undo_stack.len() == MAX_UNDO_DEPTH {
            self.undo_stack.remove(0);
        }
        self.undo_stack.push(state);
    }

    /// Restores the previous state, but keeps the current display settings.
    pub fn undo(&mut self) -> Result<()> {
        let Some(previous) = self.undo_stack.pop() else {
            bail!("there is nothing to undo")
        };
        let is_display_key =
            |key: Key| key.group() == Group::Explorer || matches!(key, Key::Marks | Key::Paper);
        let display_settings = self.current.settings.filter_keys(is_display_key);
        let other_settings = previous.settings.filter_keys(|key| !is_display_key(key));
        self.current = State {
            settings: display_settings.with_defaults(&other_settings),
            ..previous
        };
        self.is_user_change = true;
        Ok(())
    }

    /// Makes `state` current and clears the undo stack, as for a lesson page.
    pub fn reset_to_state(&mut self, state: State) {
        self.current = state;
        self.undo_stack.clear();
        self.is_user_change = false;
    }

    /// The dragged item, and the state at the start of the drag.
    pub fn drag_state(&self) -> Option<(&DragTarget, &State)> {
        self.drag
            .as_ref()
            .map(|drag| (&drag.target, &drag.initial_state))
    }

    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    pub fn start_drag(&mut self, target: DragTarget) {
        self.drag = Some(Drag {
            initial_state: self.current.clone(),
            target,
        });
    }

    /// Makes `state` current, adding an undo entry only for the drag's first movement. Does nothing
    /// if no drag is in progress.
    pub fn update_drag(&mut self, state: State) {
        let Some(drag) = &self.drag else { return };
        let is_first_move = self.undo_stack.last() != Some(&drag.initial_state);
        if is_first_move {
            self.push_undo_entry(drag.initial_state.clone());
        }
        self.current = state;
        self.is_user_change = true;
    }

    pub fn end_drag(&mut self) {
        self.drag = None;
    }

    /// Ends the drag and restores the state from before it.
    pub fn cancel_drag(&mut self) {
        if let Some(drag) = self.drag.take() {
            self.undo_stack
                .pop_if(|previous| *previous == drag.initial_state);
            self.current = drag.initial_state;
        }
    }

    /// Saves the settings if the sweep view was opened. Opening any other view keeps the candidate
    /// that was tried.
    pub fn enter_view(&mut self) {
        let settings = &self.current.settings;
        self.before_sweep = (settings.view() == View::Sweep).then(|| settings.clone());
    }

    /// Restores the algorithm, hyperparameters and initial prototypes from before the sweep view
    /// was opened.
    pub fn revert_sweep_trial(&mut self) {
        if let Some(before) = self.before_sweep.take() {
            let settings = &mut self.current.settings;
            settings.algorithm = before.algorithm;
            settings.hyperparameters = before.hyperparameters;
            settings.start = before.start;
        }
    }

    pub fn mark_valid(&mut self, state: State) {
        self.last_valid = Some(state);
    }

    /// Handles the engine's rejection of `failed_state`, possibly caused by the setting
    /// `offending_key`.
    pub fn recover_from_error(
        &mut self,
        failed_state: &State,
        offending_key: Option<Key>,
    ) -> Recovery {
        let Some(last_valid) = &self.last_valid else {
            return Recovery::Impossible;
        };
        if *failed_state != self.current || !self.is_user_change || *last_valid == self.current {
            return Recovery::Unchanged;
        }
        let is_new_algorithm = last_valid.settings.algorithm != self.current.settings.algorithm;
        if let Some(key) = offending_key
            && is_new_algorithm
            && self.current.settings.is_set(key)
        {
            self.current.settings.unset(key);
            return Recovery::SettingUnset(key);
        }
        self.undo_stack
            .pop_if(|previous| previous.settings == last_valid.settings);
        self.current = last_valid.clone();
        self.drag = None;
        Recovery::Reverted
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::Source;

    fn create_state(seed: usize) -> State {
        State {
            source: Source::canvas(),
            settings: Settings::new().with(Key::Seed, seed).unwrap(),
            position: Position::End,
        }
    }

    #[test]
    fn drags_and_other_changes_keep_only_the_latest_undo_entries() {
        let drag_row = |history: &mut History, state| {
            history.start_drag(DragTarget {
                point: Vec::new(),
                kind: DragKind::Row(0),
            });
            history.update_drag(state);
            history.end_drag();
        };
        for apply_change in [drag_row, History::push_state] {
            let mut history = History::new(create_state(0));
            for seed in 1..=MAX_UNDO_DEPTH + 5 {
                apply_change(&mut history, create_state(seed));
            }
            assert_eq!(history.undo_stack.len(), MAX_UNDO_DEPTH);
            assert_eq!(history.undo_stack[0], create_state(5));
        }
    }
}
