//! Handlers that change settings, unset the settings that depend on them, and undo changes.

use super::app::App;
use crate::app::error::{Result, bail};
use crate::app::state::State;
use crate::app::tui::action::{Action, NavDirection};
use crate::app::tui::keybindings;
use crate::cluster::{Algorithm, Lattice};
use crate::settings::{Direction, Key, Settings};

/// Maximum increments tried in search of a value that the algorithm allows. The limit is needed
/// because enumerated values cycle.
const MAX_INCREMENT_ATTEMPTS: usize = 3;

/// Sets `setting` to the next of `values`, or to `None` (the default) after the last one.
pub(super) fn cycle_setting<T: Clone + PartialEq>(setting: &mut Option<T>, values: &[T]) {
    let current_index = values
        .iter()
        .position(|value| setting.as_ref() == Some(value));
    let next = current_index.map_or(0, |index| index + 1);
    *setting = values.get(next).cloned();
}

impl App {
    /// Applies `modify` to the settings, and unsets the settings that the change invalidates.
    pub(super) fn update_settings(&mut self, modify: impl FnOnce(&mut Settings)) {
        let view_model = self.view_model();
        let old = &view_model.state.settings;
        let mut settings = old.clone();
        modify(&mut settings);
        let changed: Vec<Key> = Key::ALL
            .iter()
            .copied()
            .filter(|&key| settings.differs_from(old, key))
            .collect();
        // A setting that the current algorithm does not use invalidates nothing.
        for &key in changed
            .iter()
            .filter(|key| key.applies_to(view_model.algorithm()))
        {
            settings.unset_dependents(key);
        }
        let shows_projection = view_model
            .scene()
            .is_some_and(|scene| scene.projection.axis_features().is_none());
        if shows_projection && (changed.contains(&Key::Scale) || changed.contains(&Key::Algorithm))
        {
            settings.plot_settings.window = None;
        }
        let drops_start =
            !changed.contains(&Key::Start) && old.start.is_some() && settings.start.is_none();
        if drops_start {
            let undo_key = keybindings::key_name(Action::Undo);
            self.messages.set_status(format!(
                "that replaces the given prototypes; {undo_key} brings them back"
            ));
        }
        self.change_state(State {
            settings,
            ..self.history.state().clone()
        });
    }

    /// Switches to `state` as an undoable change, and resets the cursors that it invalidates.
    pub(super) fn change_state(&mut self, mut state: State) {
        let old = self.settings();
        // A different result numbers its clusters differently, so the names would label the wrong
        // clusters.
        let is_same_depth = old.rows.within == state.settings.rows.within;
        let has_new_clusters = old.without_display().without_inapplicable()
            != state.settings.without_display().without_inapplicable();
        if has_new_clusters && is_same_depth && state.settings.names.take().is_some() {
            let undo_key = keybindings::key_name(Action::Undo);
            self.messages.set_status(format!(
                "these are new clusters, with no names; {undo_key} brings the old ones back"
            ));
        }
        let old = self.settings();
        let differs = |key| old.differs_from(&state.settings, key);
        let has_new_view = differs(Key::View);
        let has_new_row_list = [Key::Sort, Key::Find, Key::Only].into_iter().any(differs);
        let has_new_result = old.without_display() != state.settings.without_display();
        self.history.push_state(state);
        if has_new_view {
            self.enter_view();
        }
        if has_new_row_list {
            self.cursors.select_row(0);
        }
        if has_new_result {
            self.cursors.show_newest_step();
        }
    }

    pub(super) fn undo(&mut self) -> Result<()> {
        self.history.undo()?;
        self.pause_playback();
        Ok(())
    }

    /// Switches to the algorithm at `index` in `Algorithm::ALL`, and resets the parameter
    /// selection. Ignores an index that is out of range.
    pub(super) fn select_algorithm(&mut self, index: usize) {
        let Some(&algorithm) = Algorithm::ALL.get(index) else {
            return;
        };
        self.cursors.select_parameter(None);
        self.update_settings(|settings| settings.algorithm = Some(algorithm));
    }

    pub(super) fn select_parameter(&mut self, direction: NavDirection) {
        let view_model = self.view_model();
        let parameter = direction.cycle(&view_model.parameters(), view_model.selected_parameter());
        self.cursors.select_parameter(Some(parameter));
    }

    /// Raises or lowers the selected parameter by one increment.
    pub(super) fn adjust_parameter(&mut self, direction: Direction) -> Result<()> {
        let view_model = self.view_model();
        let algorithm = view_model.algorithm();
        let mut effective = view_model.effective_settings();
        let mut key = view_model.selected_parameter();
        // With a grid, k is derived from it. Adjust the grid, since setting k would collapse it to
        // a chain.
        if key == Key::K
            && Key::Grid.applies_to(algorithm)
            && effective.hyperparameters.grid.is_some()
        {
            key = Key::Grid;
        }
        effective.hyperparameters.grid = effective
            .hyperparameters
            .grid
            .or(effective.hyperparameters.k.map(Lattice::new_chain));
        let current = effective.filter_keys(|other| other == key);
        let name = key.name();
        let Some(value) = current.get(key) else {
            bail!("{name} has no value yet; type one, as in :{name} 3")
        };
        // Skip the values that this algorithm does not allow.
        let candidates = std::iter::successors(current.step_value(key, direction), |next| {
            next.step_value(key, direction)
        });
        let Some(next) = candidates
            .take(MAX_INCREMENT_ATTEMPTS)
            .find(|next| algorithm.are_parameters_valid(&next.hyperparameters, next.scale))
        else {
            let comparative = match direction {
                Direction::Up => "higher",
                Direction::Down => "lower",
            };
            bail!("{name} goes no {comparative} than {value}")
        };
        self.update_settings(|settings| settings.copy_value(key, &next));
        Ok(())
    }
}
