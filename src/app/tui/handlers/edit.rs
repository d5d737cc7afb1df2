//! Handlers for manual edits: adding, moving and deleting rows and prototypes.

use super::app::App;
use super::point_edits;
use crate::app::error::{Result, bail, format_err};
use crate::app::tui::action::{Action, EditAction};
use crate::app::tui::layout::Pane;
use crate::app::tui::state::{DragKind, DragTarget};
use crate::app::tui::view_model::ViewModel;
use crate::app::tui::{keybindings, panes};
use crate::preprocess::{Feature, scale_row};
use crate::settings::View;
use crate::table::Edit;
use crate::text::{format_exact, format_list, truncate_to_width};

/// Maximum number of cells, and width of each, quoted in a message to identify a row.
const MAX_QUOTED_CELLS: usize = 4;
const MAX_QUOTED_CELL_WIDTH: usize = 12;

const NO_PLOT_MESSAGE: &str = "edits are made in the plot; Esc returns to it";

/// Formats a scaled point in the file's units, as in `(1.5, 2)`.
fn format_point(view_model: &ViewModel, point: &[f64]) -> String {
    format!(
        "({})",
        format_list(
            point_edits::unscale_and_round(view_model, point)
                .into_iter()
                .map(format_exact),
            MAX_QUOTED_CELLS
        )
    )
}

/// Returns the table row under the dataset cursor. Fails if there is none, or if the cursor is
/// still on the first line and that has scrolled out of view.
fn require_selected_row(view_model: &ViewModel) -> Result<usize> {
    let line = view_model.cursors.row();
    let Some(row) = view_model.find_row_on_line(line) else {
        bail!("there is no row here")
    };
    // The pane may have scrolled to follow the run, leaving the cursor's default line off screen.
    if line == 0
        && panes::get_first_visible_row(view_model, view_model.pane_inner_area(Pane::Dataset)) > 0
    {
        bail!("no row is selected; the arrows choose one");
    }
    Ok(row)
}

/// Returns the table row nearest to the plot cursor. Fails if there is none.
fn require_nearest_row(view_model: &ViewModel) -> Result<usize> {
    view_model
        .hit_result()
        .row
        .ok_or_else(|| format_err!("there is no point yet"))
}

impl App {
    /// Applies `edit_action` to the selection in the focused pane and reports the change. During a
    /// drag, it only ends the drag.
    pub(super) fn handle_edit(&mut self, edit_action: EditAction) -> Result<()> {
        if self.history.is_dragging() {
            self.history.end_drag();
            return Ok(());
        }
        let view_model = self.view_model();
        let is_shown = view_model.pane_area(view_model.focus()).is_some();
        match (edit_action, view_model.focus()) {
            (EditAction::Delete, Pane::Dataset) if is_shown => {
                self.delete_row(require_selected_row(&view_model)?)
            }
            (EditAction::Delete, Pane::Prototypes) => {
                self.delete_prototype(self.cursors.prototype())
            }
            (EditAction::GrabPoint, Pane::Dataset) if is_shown => {
                self.start_row_drag(require_selected_row(&view_model)?)
            }
            (EditAction::GrabPrototype, Pane::Prototypes) => {
                self.start_prototype_drag(self.cursors.prototype())
            }
            (EditAction::AddPoint, Pane::View) if view_model.view() == View::Bitmaps => {
                self.add_bitmap_as_row()
            }
            (EditAction::Delete, Pane::View) if view_model.view() == View::Bitmaps => {
                self.clear_bitmap();
                Ok(())
            }
            (_, Pane::Plot) => self.edit_in_plot(edit_action),
            (EditAction::Delete, _) => {
                bail!("nothing is selected here; Tab goes to the plot or the dataset")
            }
            _ if view_model.scene().is_none() => bail!("{NO_PLOT_MESSAGE}"),
            _ => {
                self.cursors.set_focus(Pane::Plot);
                bail!("move the plot's cursor to the position, and press the key again")
            }
        }
    }

    /// Applies `edit_action` at the plot cursor, or to the row or prototype nearest to it.
    fn edit_in_plot(&mut self, edit_action: EditAction) -> Result<()> {
        let view_model = self.view_model();
        let Some(point) = view_model.point_at_cursor() else {
            bail!("{NO_PLOT_MESSAGE}")
        };
        match edit_action {
            EditAction::AddPoint => self.add_rows(&[point]),
            EditAction::AddBlob => self.add_rows(&point_edits::generate_blob(&view_model)),
            EditAction::Delete => self.delete_row(require_nearest_row(&view_model)?),
            EditAction::GrabPoint => self.start_row_drag(require_nearest_row(&view_model)?),
            EditAction::AddPrototype => self.add_prototype(&point),
            EditAction::GrabPrototype => match point_edits::find_nearest_prototype(&view_model) {
                Some(index) => self.start_prototype_drag(index),
                None => Ok(()),
            },
        }
    }

    /// Adds a table row for each scaled point in `rows`, as one edit.
    fn add_rows(&mut self, rows: &[Vec<f64>]) -> Result<()> {
        let view_model = self.view_model();
        let edits = rows
            .iter()
            .map(|point| point_edits::point_to_cells(&view_model, point).map(Edit::Add));
        let edits = edits.collect::<Result<Vec<_>>>()?;
        let known_row_count = view_model
            .dataset_info()
            .map_or(0, |dataset_info| dataset_info.table.find_totals_start());
        let first_row_number = known_row_count + view_model.count_pending_rows().unwrap_or(0) + 1;
        let message = match rows {
            [point] => format!(
                "added row {first_row_number} at {}",
                format_point(&view_model, point)
            ),
            _ => format!(
                "added rows {first_row_number} to {}",
                first_row_number + rows.len() - 1
            ),
        };
        self.apply_edits(&edits, &message)
    }

    fn delete_row(&mut self, row: usize) -> Result<()> {
        let view_model = self.view_model();
        let displayed_row = view_model.map_to_snapshot_row(row).unwrap_or(row);
        let cells = view_model
            .dataset_info()
            .map(|dataset_info| dataset_info.table.cells(displayed_row))
            .unwrap_or_default();
        let cells = format_list(
            cells
                .iter()
                .map(|cell| truncate_to_width(cell, MAX_QUOTED_CELL_WIDTH).into_owned()),
            MAX_QUOTED_CELLS,
        );
        self.apply_edits(
            &[Edit::Delete(row)],
            &format!("deleted row {} ({cells})", row + 1),
        )
    }

    /// Restarts the run from the current prototypes plus one at the scaled `point`.
    fn add_prototype(&mut self, point: &[f64]) -> Result<()> {
        let view_model = self.view_model();
        let mut prototypes = point_edits::export_prototypes(&view_model).unwrap_or_default();
        prototypes.push(point_edits::point_to_prototype(
            &view_model,
            point,
            prototypes.first(),
        )?);
        self.apply_prototype_edit(
            &prototypes,
            &format!("placed prototype {}", prototypes.len()),
        )
    }

    /// Restarts the run from the current prototypes without the one at `index`. Fails if it is the
    /// only one.
    fn delete_prototype(&mut self, index: usize) -> Result<()> {
        let mut prototypes = point_edits::export_prototypes(&self.view_model())?;
        if prototypes.len() == 1 {
            bail!("the last prototype cannot be deleted");
        }
        prototypes.remove(index);
        self.apply_prototype_edit(&prototypes, &format!("deleted prototype {}", index + 1))
    }

    /// Starts dragging the table row `row`. Fails if a feature has neither a number nor an imputed
    /// value in that row.
    fn start_row_drag(&mut self, row: usize) -> Result<()> {
        let Some(dataset_info) = self.view_model().dataset_info() else {
            return Ok(());
        };
        let value = |(&column, feature): (&usize, &Feature)| {
            dataset_info
                .table
                .read_cell_number(row, column)
                .or(feature.imputed_value)
        };
        let values: Option<Vec<f64>> = dataset_info
            .feature_columns
            .iter()
            .zip(&dataset_info.features)
            .map(value)
            .collect();
        let Some(values) = values else {
            bail!(
                "row {} can only be moved if every feature is a number in it",
                row + 1
            )
        };
        self.start_drag(DragTarget {
            point: scale_row(&dataset_info.features, &values),
            kind: DragKind::Row(row),
        })
    }

    fn start_prototype_drag(&mut self, index: usize) -> Result<()> {
        let view_model = self.view_model();
        let prototypes = point_edits::export_prototypes(&view_model)?;
        let Some(run_snapshot) = view_model.run_snapshot() else {
            return Ok(());
        };
        self.start_drag(DragTarget {
            point: run_snapshot.network.compute_centre(index),
            kind: DragKind::Prototype { index, prototypes },
        })
    }

    /// Focuses the plot, moves its cursor to `target`, freezes the plot window and starts the drag.
    fn start_drag(&mut self, target: DragTarget) -> Result<()> {
        let Some(scene) = self.view_model().scene() else {
            bail!("{NO_PLOT_MESSAGE}")
        };
        let frame_point = scene
            .viewport
            .to_frame_coordinates(scene.projection.project(&target.point));
        self.cursors
            .set_plot_cursor(frame_point.map(|fraction| fraction.clamp(0.0, 1.0)));
        self.cursors.set_focus(Pane::Plot);
        self.freeze_window();
        let kind = &target.kind;
        self.messages.set_status(format!(
            "holding {kind}: the arrows move it, Enter releases it, Esc cancels"
        ));
        self.history.start_drag(target);
        Ok(())
    }

    /// Moves the dragged row or prototype to the plot cursor.
    pub(super) fn drag_to_cursor(&mut self) -> Result<()> {
        let view_model = self.view_model();
        let (Some((target, initial_state)), Some(scene)) =
            (self.history.drag_state(), view_model.scene())
        else {
            return Ok(());
        };
        let point = scene.projection.move_point(
            &target.point,
            scene
                .viewport
                .to_projection_coordinates(view_model.plot_cursor()),
        );
        let message = format!(
            "moved {} to {}",
            target.kind,
            format_point(&view_model, &point)
        );
        let mut state = match &target.kind {
            DragKind::Row(row) => point_edits::with_edits(
                initial_state,
                &[Edit::Move(
                    *row,
                    point_edits::point_to_cells(&view_model, &point)?,
                )],
            )?,
            DragKind::Prototype {
                index,
                prototypes: initial_prototypes,
            } => {
                let mut prototypes = initial_prototypes.clone();
                prototypes[*index] = point_edits::point_to_prototype(
                    &view_model,
                    &point,
                    initial_prototypes.get(*index),
                )?;
                point_edits::with_initial_prototypes(&view_model, initial_state, &prototypes)?
            }
        };
        // Keep the current window, which may have been panned during the drag.
        if let Some(window) = self.settings().plot_settings.window {
            state.settings.plot_settings.window = Some(window);
        }
        self.history.update_drag(state);
        self.pause_playback();
        self.messages.set_status(message);
        Ok(())
    }

    /// Restarts the run with the current prototypes as its initial prototypes.
    pub(super) fn continue_from_prototypes(&mut self) -> Result<()> {
        self.restart_from_prototypes(&point_edits::export_prototypes(&self.view_model())?)?;
        self.messages
            .set_status("these prototypes are now the start: change any setting, and run");
        Ok(())
    }

    /// Freezes the plot window, adds `edits` to the state and reports `message`.
    fn apply_edits(&mut self, edits: &[Edit], message: &str) -> Result<()> {
        self.freeze_window();
        self.change_state(point_edits::with_edits(self.history.state(), edits)?);
        self.report_edit(message);
        Ok(())
    }

    /// Freezes the plot window, restarts the run from `prototypes` and reports `message`.
    fn apply_prototype_edit(&mut self, prototypes: &[Vec<f64>], message: &str) -> Result<()> {
        self.freeze_window();
        self.restart_from_prototypes(prototypes)?;
        self.report_edit(message);
        Ok(())
    }

    /// Makes `prototypes`, in the format of `--start`, the initial prototypes of a new run, and
    /// pauses playback.
    fn restart_from_prototypes(&mut self, prototypes: &[Vec<f64>]) -> Result<()> {
        self.change_state(point_edits::with_initial_prototypes(
            &self.view_model(),
            self.history.state(),
            prototypes,
        )?);
        self.pause_playback();
        Ok(())
    }

    /// Shows `message`, followed by the undo key.
    pub(super) fn report_edit(&mut self, message: &str) {
        self.messages.set_status(format!(
            "{message}; {} undoes it",
            keybindings::key_name(Action::Undo)
        ));
    }
}
