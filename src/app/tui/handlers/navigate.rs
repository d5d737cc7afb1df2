//! Handlers that move the focus and the cursors, and the Enter key's action in each pane.

use super::app::App;
use super::settings::cycle_setting;
use crate::app::error::Result;
use crate::app::plot::Point2;
use crate::app::tui::action::{CursorDelta, NavDirection, offset_index};
use crate::app::tui::engine::ViewData;
use crate::app::tui::layout::{Pane, ViewSize};
use crate::app::tui::panes;
use crate::app::tui::state::CursorLimits;
use crate::cluster::Lattice;
use crate::settings::{Sort, SortBy, View};
use crate::table::{ColumnList, Source};
use crate::timeline::Position;

impl App {
    /// Resets the view cursor and focuses the pane that controls the newly opened view.
    pub(super) fn enter_view(&mut self) {
        let view_model = self.view_model();
        let is_in_plot = view_model.focus() == Pane::Plot;
        let focus = match view_model.view() {
            View::Plot if is_in_plot || view_model.state.source == Source::canvas() => Pane::Plot,
            View::Plot => Pane::Dataset,
            View::Why if is_in_plot => Pane::Plot,
            _ => Pane::View,
        };
        self.cursors.enter_view(focus);
        self.history.enter_view();
    }

    pub(super) fn cycle_focus(&mut self, direction: NavDirection) {
        let panes: &[Pane] = match self.view_model().view_size() {
            ViewSize::None => &[Pane::Dataset, Pane::Plot, Pane::Prototypes, Pane::Log],
            ViewSize::Side => &[Pane::View, Pane::Plot, Pane::Log],
            ViewSize::Body => &[Pane::View, Pane::Log],
            ViewSize::Screen => &[Pane::View],
        };
        self.cursors
            .set_focus(direction.cycle(panes, self.cursors.focus()));
    }

    pub(super) fn clamp_cursors(&mut self) {
        let view_model = self.view_model();
        let Some((dataset_info, run_snapshot)) =
            view_model.dataset_info().zip(view_model.run_snapshot())
        else {
            return;
        };
        let limits = CursorLimits {
            row_count: view_model.listed_row_count(),
            column_count: dataset_info.column_order.len(),
            prototype_count: run_snapshot.network.len(),
            feature_count: dataset_info.features.len(),
            step_count: run_snapshot.step,
        };
        self.cursors.clamp_to_limits(&limits);
    }

    /// Moves the cursor of the focused pane.
    pub(super) fn move_cursor(&mut self, delta: CursorDelta) -> Result<()> {
        match self.cursors.focus() {
            Pane::Plot => self.move_plot_cursor(delta),
            Pane::View => self.move_view_cursor(delta),
            Pane::Dataset | Pane::Prototypes | Pane::Log => {
                self.cursors.move_in_list(delta);
                self.clamp_cursors();
                Ok(())
            }
        }
    }

    /// Moves the open view's cursor. In the sweep view this applies the selected candidate's
    /// parameters, and in the why view it moves the plot cursor.
    fn move_view_cursor(&mut self, delta: CursorDelta) -> Result<()> {
        let view_model = self.view_model();
        match view_model.view_data() {
            Some(ViewData::Sweep(sweep)) => {
                let candidates = &sweep.candidates;
                let index = offset_index(
                    view_model.find_nearest_candidate(candidates),
                    delta.dx + delta.dy,
                    candidates.len(),
                );
                let candidate = candidates[index].clone();
                self.update_settings(|settings| candidate.apply_to(&mut settings.hyperparameters));
            }
            Some(ViewData::Explanation(_)) => {
                self.cursors.set_focus(Pane::Plot);
                self.move_plot_cursor(delta)?;
            }
            Some(ViewData::Map(som_view_data)) => {
                let Lattice { rows, columns } = som_view_data.map.lattice;
                let from = self.cursors.view_index().min(rows * columns - 1);
                let to = offset_index(from / columns, delta.dy, rows) * columns
                    + offset_index(from % columns, delta.dx, columns);
                self.cursors.move_in_view(
                    to as i32 - self.cursors.view_index().min(rows * columns) as i32,
                    rows * columns,
                );
            }
            _ => {
                let cursor_range = panes::get_view_cursor_range(&view_model);
                self.cursors.move_in_view(
                    delta.dx + delta.dy * cursor_range.positions_per_line as i32,
                    cursor_range.position_count,
                );
            }
        }
        Ok(())
    }

    /// Moves the plot cursor by `delta` cells, or pans the plot if the cursor is at the frame's
    /// edge.
    fn move_plot_cursor(&mut self, delta: CursorDelta) -> Result<()> {
        let view_model = self.view_model();
        let Some(scene) = view_model.scene() else {
            return Ok(());
        };
        let (column, line) = scene
            .locate_cell(view_model.plot_cursor())
            .unwrap_or_default();
        let from = scene.get_cell_centre(column, line);
        let to = scene.get_cell_centre(
            offset_index(column, delta.dx, scene.columns),
            offset_index(line, delta.dy, scene.lines),
        );
        if from == to {
            self.pan_plot(delta);
            return Ok(());
        }
        self.set_plot_cursor(to)
    }

    /// Sets the plot cursor. Moves any dragged item with it; otherwise requests the nearest row
    /// and, in the `why` view, moves the probe.
    pub(super) fn set_plot_cursor(&mut self, frame_point: Point2) -> Result<()> {
        self.cursors.set_plot_cursor(frame_point);
        if self.history.is_dragging() {
            return self.drag_to_cursor();
        }
        self.cursors.request_nearest_row();
        if self.settings().view() == View::Why {
            self.set_probe_at_cursor();
        }
        Ok(())
    }

    /// Moves the dataset cursor to the row nearest the plot cursor, once the engine has found that
    /// row.
    pub(super) fn sync_row_cursor(&mut self) {
        let view_model = self.view_model();
        if view_model.cursors.is_awaiting_row() && view_model.is_snapshot_current() {
            let line = view_model.hit_result().line;
            self.cursors.receive_nearest_row(line);
        }
    }

    /// Ends a drag in progress, or else performs the primary action of the focused pane or view.
    pub(super) fn handle_enter(&mut self) -> Result<()> {
        let view_model = self.view_model();
        if view_model.dataset_info().is_none() {
            return Ok(());
        }
        match (view_model.focus(), view_model.view()) {
            _ if view_model.is_dragging => self.history.end_drag(),
            (Pane::Dataset, _) => self.cycle_column_sort(),
            (Pane::Plot, _) => {
                self.set_probe_at_cursor();
                self.open_view(View::Why);
            }
            (Pane::Prototypes, _) => {
                let cluster = self.cursors.prototype() + 1;
                self.update_settings(|settings| {
                    cycle_setting(&mut settings.plot_settings.only, &[cluster])
                });
            }
            (Pane::Log, _) => {
                let current_step = view_model
                    .run_snapshot()
                    .map_or(0, |run_snapshot| run_snapshot.step);
                self.seek_to(Position::Step(
                    current_step.saturating_sub(self.cursors.log_offset()),
                ));
            }
            (Pane::View, View::Sweep) => {
                self.move_view_cursor(CursorDelta::default())?;
                self.open_view(View::Plot);
            }
            (Pane::View, View::Columns) => self.toggle_feature()?,
            (Pane::View, View::Odd) => self.show_outlier_in_dataset(),
            (Pane::View, View::Map) => self.cursors.turn_page(),
            (Pane::View, View::Bitmaps) => self.toggle_pixel()?,
            (Pane::View, _) => {}
        }
        Ok(())
    }

    /// Closes the outlier view and moves the dataset cursor to the selected outlier's most
    /// anomalous cell.
    fn show_outlier_in_dataset(&mut self) {
        let view_model = self.view_model();
        let Some((dataset_info, row)) = view_model.dataset_info().zip(view_model.selected_row())
        else {
            return;
        };
        let line = view_model
            .snapshot
            .and_then(|snapshot| snapshot.find_line(row));
        let outlier = view_model
            .summary()
            .and_then(|summary| summary.find_outlier(row));
        let names = dataset_info.table.names();
        let column = outlier.and_then(|outlier| {
            dataset_info
                .column_order
                .iter()
                .position(|&column| names[column] == outlier.cell.feature.column)
        });
        self.open_view(View::Plot);
        if let Some(line) = line {
            self.cursors.select_row(line);
            self.cursors.select_column(column.unwrap_or(0));
        }
    }

    /// Cycles the sort on the selected column: ascending, descending, unsorted.
    fn cycle_column_sort(&mut self) {
        let Some(dataset_info) = self.view_model().dataset_info() else {
            return;
        };
        let column = dataset_info.column_order[self
            .cursors
            .column()
            .min(dataset_info.column_order.len() - 1)];
        let sort_by = SortBy::Column(ColumnList::of(&dataset_info.table.names(), &[column]));
        let sorts = [
            Sort {
                by: sort_by.clone(),
                is_reversed: false,
            },
            Sort {
                by: sort_by,
                is_reversed: true,
            },
        ];
        self.update_settings(|settings| cycle_setting(&mut settings.explorer.sort, &sorts));
    }
}
