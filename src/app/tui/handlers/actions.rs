//! Dispatches each `Action` to its handler.

use super::app::{App, Effect, TerminalCommand};
use super::settings::cycle_setting;
use crate::app::error::Result;
use crate::app::tui::action::{Action, EditAction};
use crate::app::tui::engine::ExportKind;
use crate::app::tui::state::{Dialog, Menu, PromptKind};
use crate::settings::{Key, PinnedResult, Settings, SortBy, View};
use crate::timeline::Position;

/// The settings that Esc resets, one layer per key press, topmost first.
const ESCAPE_LAYERS: [&[Key]; 3] = [&[Key::View, Key::Probe], &[Key::Find], &[Key::Only]];

/// Whether `action` is part of a drag. Any other action ends the drag before it runs.
fn is_drag_action(action: Action) -> bool {
    matches!(
        action,
        Action::MoveCursor(_)
            | Action::Edit(EditAction::GrabPoint | EditAction::GrabPrototype)
            | Action::Enter
            | Action::Close
    )
}

impl App {
    pub(super) fn handle_action(&mut self, action: Action) -> Result<()> {
        if !is_drag_action(action) {
            self.history.end_drag();
        }
        match action {
            Action::Page(direction) if self.lesson_progress.is_some() => self.turn_page(direction),
            Action::Step(direction) | Action::Page(direction) => self.step_once(direction),
            Action::Epoch(direction) => self.step_epoch(direction),
            Action::PlayPause => self.toggle_playback(),
            Action::ChangeSpeed(direction) => self.change_speed(direction),
            Action::GoToEnd => self.seek_to(Position::End),
            Action::Reset => self.seek_to(Position::Step(0)),
            Action::SelectAlgorithm(index) => self.select_algorithm(index),
            Action::AdjustParameter(direction) => self.adjust_parameter(direction)?,
            Action::SelectParameter(direction) => self.select_parameter(direction),
            Action::OpenCommandPalette => self.open_prompt(PromptKind::Command),
            Action::Undo => self.undo()?,
            Action::CycleFocus(direction) => self.cycle_focus(direction),
            Action::MoveCursor(delta) => self.move_cursor(delta)?,
            Action::Enter => self.handle_enter()?,
            Action::ToggleMaximise => self.cursors.toggle_maximised(),
            Action::CycleSort => self.cycle_sort(),
            Action::SearchRows => self.open_prompt(PromptKind::Search),
            Action::OpenView(view) if view == self.settings().view() => self.open_view(View::Plot),
            Action::OpenView(view) => self.open_view(view),
            Action::CycleColumnScale => self.cycle_column_scale()?,
            Action::ToggleAllColumns => self.toggle_all_columns()?,
            Action::PinResult => self.pin_result(),
            Action::ToggleOverlay(overlay) => self.toggle_overlay(overlay),
            Action::CycleColouring => self.cycle_colouring(),
            Action::CycleAxisFeature(axis) => self.cycle_axis_feature(axis)?,
            Action::ToggleProjection => self.toggle_projection()?,
            Action::ToggleClassColumn => self.toggle_class()?,
            Action::ToggleRowExclusion => self.toggle_row_exclusion()?,
            Action::EnterCluster => self.enter_cluster()?,
            Action::LeaveCluster => self.leave_cluster()?,
            Action::RenameCluster => self.prompt_for_cluster_name()?,
            Action::SaveReport => self.open_prompt(PromptKind::FileName(ExportKind::Report)),
            Action::Zoom(zoom_direction) => self.zoom_plot(zoom_direction),
            Action::ZoomToFit => {
                self.update_settings(|settings| settings.plot_settings.window = None)
            }
            Action::CycleMarkers => self.cycle_markers(),
            Action::TogglePresentation => self.toggle_presentation(),
            Action::ShowChapters => self.open_chapter_menu()?,
            Action::Edit(edit_action) => self.handle_edit(edit_action)?,
            Action::ContinueFromPrototypes => self.continue_from_prototypes()?,
            Action::Save => self.dialog = Some(Dialog::Menu(Menu::new_save_menu())),
            Action::AddPage => self.prompt_for_lesson_page(),
            Action::ReturnToPage => self.return_to_page(),
            Action::Help => self.dialog = Some(Dialog::QuickHelp),
            Action::Close => self.handle_escape(),
            Action::Repaint => self
                .effects
                .push(Effect::Terminal(TerminalCommand::Repaint)),
            Action::Suspend => self
                .effects
                .push(Effect::Terminal(TerminalCommand::Suspend)),
            Action::Quit => self.effects.push(Effect::Quit),
        }
        Ok(())
    }

    pub(super) fn open_view(&mut self, view: View) {
        self.update_settings(|settings| {
            settings.explorer.view = (view != View::Plot).then_some(view)
        });
    }

    /// Toggles presentation mode. Lessons default to it, so there it must be turned off explicitly.
    fn toggle_presentation(&mut self) {
        let off_value = self.lesson_progress.is_some().then_some(false);
        self.update_settings(|settings| {
            settings.explorer.present = if settings.is_presenting() {
                off_value
            } else {
                Some(true)
            }
        });
    }

    fn cycle_sort(&mut self) {
        let sorts = [SortBy::Cluster.into(), SortBy::Fit.into()];
        self.update_settings(|settings| cycle_setting(&mut settings.explorer.sort, &sorts));
    }

    /// Cancels a drag, or else restores a maximised pane, or else closes the top layer.
    fn handle_escape(&mut self) {
        if self.history.is_dragging() {
            self.history.cancel_drag();
        } else if self.cursors.is_maximised() {
            self.cursors.toggle_maximised();
        } else {
            self.history.revert_sweep_trial();
            self.close_top_layer();
        }
    }

    /// Resets the topmost open layer of `ESCAPE_LAYERS`. Never closes what a lesson page opened.
    fn close_top_layer(&mut self) {
        let page_settings = self
            .lesson_progress
            .as_ref()
            .map(|lesson_progress| lesson_progress.slide().state.settings.clone())
            .unwrap_or_default();
        let is_open = |key: &Key| self.settings().differs_from(&page_settings, *key);
        let Some(layer) = ESCAPE_LAYERS
            .into_iter()
            .find(|layer| layer.iter().any(is_open))
        else {
            return;
        };
        self.update_settings(|settings| {
            for &key in layer {
                settings.copy_value(key, &page_settings);
            }
        });
    }

    /// Stores the current result as the baseline and opens the comparison view.
    fn pin_result(&mut self) {
        let view_model = self.view_model();
        let fit_settings = view_model
            .resolve_state()
            .settings
            .without_inapplicable()
            .without_display();
        let settings = Settings {
            algorithm: Some(view_model.algorithm()),
            reading: Default::default(),
            ..fit_settings
        };
        let baseline = Box::new(PinnedResult {
            settings,
            position: view_model.state.position,
        });
        self.update_settings(|settings| settings.explorer.pin = Some(baseline));
        self.open_view(View::Compare);
        self.messages
            .set_status("pinned: now change anything, and see what moves");
    }
}
