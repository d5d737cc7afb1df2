//! The focused pane and each pane's cursor. None of this affects the clustering result.

use crate::app::plot::Point2;
use crate::app::tui::action::{CursorDelta, offset_index};
use crate::app::tui::engine::PlotCursor;
use crate::app::tui::layout::Pane;
use crate::settings::Key;

#[derive(Default)]
pub(in crate::app::tui) struct Cursors {
    focus: Pane,
    is_maximised: bool,
    parameter: Option<Key>,
    row: usize,
    column: usize,
    prototype: usize,
    feature: usize,
    log_offset: u64,
    view_index: usize,
    view_page: usize,
    plot_cursor: PlotCursor,
    is_awaiting_row: bool,
}

/// The number of valid positions for each cursor.
pub(in crate::app::tui) struct CursorLimits {
    pub row_count: usize,
    pub column_count: usize,
    pub prototype_count: usize,
    pub feature_count: usize,
    pub step_count: u64,
}

impl Cursors {
    pub fn focus(&self) -> Pane {
        self.focus
    }

    pub fn set_focus(&mut self, pane: Pane) {
        self.focus = pane;
    }

    /// Whether the focused pane fills the screen.
    pub fn is_maximised(&self) -> bool {
        self.is_maximised
    }

    pub fn toggle_maximised(&mut self) {
        self.is_maximised = !self.is_maximised;
    }

    /// Resets the cursor for a newly opened view, and focuses `pane`.
    pub fn enter_view(&mut self, pane: Pane) {
        self.view_index = 0;
        self.view_page = 0;
        self.is_maximised = false;
        self.focus = pane;
    }

    /// The parameter that `+` and `-` change. `None` means the algorithm's first parameter.
    pub fn parameter(&self) -> Option<Key> {
        self.parameter
    }

    pub fn select_parameter(&mut self, parameter: Option<Key>) {
        self.parameter = parameter;
    }

    /// The selected line of the dataset pane.
    pub fn row(&self) -> usize {
        self.row
    }

    pub fn select_row(&mut self, line: usize) {
        self.row = line;
    }

    /// The selected column of the dataset pane.
    pub fn column(&self) -> usize {
        self.column
    }

    pub fn select_column(&mut self, column: usize) {
        self.column = column;
    }

    pub fn prototype(&self) -> usize {
        self.prototype
    }

    pub fn select_prototype(&mut self, index: usize) {
        self.prototype = index;
    }

    /// The selected column of the prototypes pane.
    pub fn feature(&self) -> usize {
        self.feature
    }

    /// How many steps before the current one the log is scrolled to.
    pub fn log_offset(&self) -> u64 {
        self.log_offset
    }

    pub fn show_newest_step(&mut self) {
        self.log_offset = 0;
    }

    /// The cursor's index in the open view.
    pub fn view_index(&self) -> usize {
        self.view_index
    }

    /// How many times the open view's page has been turned.
    pub fn view_page(&self) -> usize {
        self.view_page
    }

    pub fn turn_page(&mut self) {
        self.view_page += 1;
    }

    pub fn move_in_view(&mut self, offset: i32, position_count: usize) {
        self.view_index = offset_index(self.view_index.min(position_count), offset, position_count);
    }

    pub fn plot_cursor(&self) -> PlotCursor {
        self.plot_cursor
    }

    pub fn set_plot_cursor(&mut self, frame_point: Point2) {
        self.plot_cursor = PlotCursor::new(frame_point);
    }

    /// Whether the dataset cursor is waiting for the engine to find the row nearest the plot
    /// cursor.
    pub fn is_awaiting_row(&self) -> bool {
        self.is_awaiting_row
    }

    pub fn request_nearest_row(&mut self) {
        self.is_awaiting_row = true;
    }

    /// Moves the dataset cursor to `line`. `None` (the row is not listed) leaves it unchanged.
    pub fn receive_nearest_row(&mut self, line: Option<usize>) {
        self.is_awaiting_row = false;
        self.row = line.unwrap_or(self.row);
    }

    /// Moves the focused list's cursor by `delta`, possibly past the end. See `clamp_to_limits`.
    pub fn move_in_list(&mut self, delta: CursorDelta) {
        match self.focus {
            Pane::Dataset => {
                self.row = offset_index(self.row, delta.dy, usize::MAX);
                self.column = offset_index(self.column, delta.dx, usize::MAX);
            }
            Pane::Prototypes => {
                self.prototype = offset_index(self.prototype, delta.dy, usize::MAX);
                self.feature = offset_index(self.feature, delta.dx, usize::MAX);
            }
            Pane::Log => {
                self.log_offset = self.log_offset.saturating_add_signed(-i64::from(delta.dy))
            }
            Pane::Plot | Pane::View => {}
        }
    }

    pub fn clamp_to_limits(&mut self, limits: &CursorLimits) {
        self.row = self.row.min(limits.row_count.saturating_sub(1));
        self.column = self.column.min(limits.column_count.saturating_sub(1));
        self.prototype = self.prototype.min(limits.prototype_count.saturating_sub(1));
        self.feature = self.feature.min(limits.feature_count.saturating_sub(1));
        self.log_offset = self.log_offset.min(limits.step_count.saturating_sub(1));
    }
}
