//! Decides which input events are deferred. An event whose meaning depends on a pending result
//! waits for that result, so that typing ahead has the same effect as typing slowly.

use crossterm::event::Event;

use crate::app::tui::action::{Action, EditAction, NavDirection};
use crate::app::tui::command_palette::{PaletteEntry, PaletteTarget};
use crate::app::tui::layout::Pane;
use crate::app::tui::state::{Dialog, find_event_action};
use crate::app::tui::view_model::ViewModel;
use crate::settings::{Key, View};
use crate::timeline::Position;

/// Below this row count, k may reach the number of distinct rows, which only the engine knows.
const MIN_ROWS_FOR_UNCHECKED_K: usize = 1000;

/// Whether `event` must stay queued until the engine responds or the save finishes.
pub(super) fn should_defer(view_model: &ViewModel, event: &Event) -> bool {
    let action = find_event_action(event);
    if let Some(save) = view_model.save_status.current() {
        return save.is_writing() || !is_read_only(view_model, action);
    }
    if view_model.is_snapshot_current()
        || can_add_points_ahead(view_model, action)
        || can_delete_ahead(view_model, action)
    {
        return false;
    }
    // The nearest row must be found in the plot as it was when the plot cursor moved.
    if view_model.cursors.is_awaiting_row() {
        return true;
    }
    match (view_model.dialog, action) {
        (Some(Dialog::Prompt(prompt)), Some(Action::Enter)) => {
            let is_action = |entry: &PaletteEntry| matches!(entry.target, PaletteTarget::Action(_));
            !is_position_final(view_model)
                || view_model
                    .search_palette(prompt)
                    .get(prompt.selected_index().unwrap_or(0))
                    .is_some_and(is_action)
        }
        (Some(_), _) => action == Some(Action::Enter),
        (None, Some(action)) => needs_snapshot(view_model, action),
        (None, None) => event.is_mouse(),
    }
}

/// Whether `action` can add a point without waiting, so that points added in quick succession are
/// fitted together.
fn can_add_points_ahead(view_model: &ViewModel, action: Option<Action>) -> bool {
    matches!(
        action,
        Some(Action::MoveCursor(_) | Action::Edit(EditAction::AddPoint))
    ) && view_model.focus() == Pane::Plot
        && view_model.view() == View::Plot
        && view_model.dialog.is_none()
        && !view_model.is_dragging
        && view_model.count_pending_rows().is_some()
}

/// Whether `action` can delete a row without waiting. The list must be unsorted and unfiltered,
/// with many rows remaining.
fn can_delete_ahead(view_model: &ViewModel, action: Option<Action>) -> bool {
    let will_remain = |row| view_model.map_to_snapshot_row(row).is_some();
    action == Some(Action::Edit(EditAction::Delete))
        && view_model.focus() == Pane::Dataset
        && view_model.view() == View::Plot
        && view_model.dialog.is_none()
        && !view_model.is_dragging
        && view_model.state.position == Position::End
        && view_model
            .snapshot
            .is_some_and(|snapshot| snapshot.row_list.is_none())
        && will_remain(view_model.cursors.row().max(MIN_ROWS_FOR_UNCHECKED_K))
}

/// Whether `action` only navigates, and so cannot change what is being saved.
fn is_read_only(view_model: &ViewModel, action: Option<Action>) -> bool {
    match action {
        Some(Action::MoveCursor(_)) => view_model.focus().is_list(),
        Some(
            Action::Help
            | Action::CycleFocus(_)
            | Action::ToggleMaximise
            | Action::Repaint
            | Action::Suspend,
        ) => true,
        _ => view_model.dialog.is_some(),
    }
}

/// Whether the effect of `action` depends on an up-to-date snapshot.
fn needs_snapshot(view_model: &ViewModel, action: Action) -> bool {
    match action {
        Action::Page(_) if view_model.lesson_progress.is_some() => false,
        Action::Step(NavDirection::Forward) | Action::Page(NavDirection::Forward) => {
            !matches!(view_model.state.position, Position::Step(_) | Position::End)
        }
        Action::Step(NavDirection::Back) | Action::Page(NavDirection::Back) => {
            !is_at_known_step(view_model)
        }
        Action::PlayPause => {
            !view_model.playback.is_running()
                && (view_model.animation_progress.is_none() || !view_model.is_job_loaded())
        }
        Action::AdjustParameter(_) => {
            !(is_position_final(view_model) && can_adjust_without_engine(view_model))
        }
        Action::SelectAlgorithm(_) => !is_position_final(view_model),
        Action::MoveCursor(_) => {
            view_model.dataset_info().is_none() || !view_model.focus().is_list()
        }
        Action::Quit => !is_position_final(view_model) || !view_model.is_job_loaded(),
        Action::GoToEnd
        | Action::Reset
        | Action::ChangeSpeed(_)
        | Action::SelectParameter(_)
        | Action::OpenCommandPalette
        | Action::CycleFocus(_)
        | Action::ToggleMaximise
        | Action::OpenView(_)
        | Action::ToggleOverlay(_)
        | Action::CycleMarkers
        | Action::TogglePresentation
        | Action::Help
        | Action::Close
        | Action::Repaint
        | Action::Suspend
        | Action::SearchRows
        | Action::Save
        | Action::ShowChapters
        | Action::ReturnToPage => false,
        _ => true,
    }
}

/// Whether the run has already reached the requested step, so that the previous step is known to
/// exist.
fn is_at_known_step(view_model: &ViewModel) -> bool {
    let Position::Step(step) = view_model.state.position else {
        return false;
    };
    view_model.is_job_loaded()
        && view_model
            .run_snapshot()
            .is_some_and(|run_snapshot| step <= run_snapshot.step)
}

/// Whether the engine's response will leave the position unchanged.
fn is_position_final(view_model: &ViewModel) -> bool {
    view_model.state.position == Position::End || is_at_known_step(view_model)
}

/// Whether the selected parameter can be adjusted before the engine responds.
fn can_adjust_without_engine(view_model: &ViewModel) -> bool {
    let parameter = view_model.selected_parameter();
    let is_near_limit = parameter == Key::K
        && view_model
            .dataset_info()
            .is_none_or(|dataset_info| dataset_info.table.len() < MIN_ROWS_FOR_UNCHECKED_K);
    view_model.state.settings.is_set(parameter) && !is_near_limit
}
