//! The actions that keys and the command palette can trigger.

use crate::settings::{Direction, Overlay, View};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Step(NavDirection),
    /// Turns the page in a lesson; otherwise acts as `Step`.
    Page(NavDirection),
    Epoch(NavDirection),
    PlayPause,
    ChangeSpeed(Direction),
    GoToEnd,
    Reset,
    SelectAlgorithm(usize),
    AdjustParameter(Direction),
    SelectParameter(NavDirection),
    OpenCommandPalette,
    CycleFocus(NavDirection),
    MoveCursor(CursorDelta),
    Enter,
    ToggleMaximise,
    OpenView(View),
    ToggleOverlay(Overlay),
    CycleColouring,
    CycleAxisFeature(usize),
    /// Toggles the projection between PCA and Fisher's linear discriminants.
    ToggleProjection,
    Zoom(ZoomDirection),
    ZoomToFit,
    CycleMarkers,
    TogglePresentation,
    CycleSort,
    SearchRows,
    ToggleAllColumns,
    CycleColumnScale,
    ToggleClassColumn,
    ToggleRowExclusion,
    EnterCluster,
    LeaveCluster,
    RenameCluster,
    SaveReport,
    PinResult,
    Edit(EditAction),
    ContinueFromPrototypes,
    Undo,
    Save,
    AddPage,
    ReturnToPage,
    ShowChapters,
    Help,
    Close,
    Repaint,
    Suspend,
    Quit,
}

/// Direction of navigation through a run, a lesson or a list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NavDirection {
    Forward,
    Back,
}

impl NavDirection {
    /// Returns the item after or before `current`, wrapping around. If `current` is not in `items`,
    /// it is treated as the first item.
    pub fn cycle<T: Copy + PartialEq>(self, items: &[T], current: T) -> T {
        let index = items.iter().position(|item| *item == current).unwrap_or(0);
        let offset = match self {
            Self::Forward => 1,
            Self::Back => items.len() - 1,
        };
        items[(index + offset) % items.len()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ZoomDirection {
    In,
    Out,
}

/// A manual edit of the rows or the initial prototypes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum EditAction {
    AddPoint,
    AddBlob,
    GrabPoint,
    Delete,
    AddPrototype,
    GrabPrototype,
}

/// A cursor movement in cells. Positive `dx` is right and positive `dy` is down.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct CursorDelta {
    pub dx: i32,
    pub dy: i32,
}

/// Returns `index + offset`, clamped to `0..count`.
pub(super) fn offset_index(index: usize, offset: i32, count: usize) -> usize {
    index
        .saturating_add_signed(offset as isize)
        .min(count.saturating_sub(1))
}
