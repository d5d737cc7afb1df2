//! Handlers for mouse clicks, drags and the wheel, when the mouse is enabled.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::app::App;
use crate::app::error::Result;
use crate::app::plot::{MarkerKind, Point2, terminal};
use crate::app::tui::action::{CursorDelta, EditAction, ZoomDirection};
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::panes;
use crate::app::tui::view_model::ViewModel;

/// The pane and position under the mouse pointer.
struct MouseTarget {
    pane: Pane,
    inner_area: Rect,
    /// Zero-based line within `inner_area`.
    line: usize,
    /// Position in plot frame coordinates, if the pointer is inside the frame.
    frame_point: Option<Point2>,
}

impl MouseTarget {
    /// Finds the pane under the screen cell `position`, or returns `None` if that is on a border or
    /// outside every pane.
    fn from_position(view_model: &ViewModel, position: Position) -> Option<Self> {
        let panes = view_model.layout()?.panes;
        let (pane, area) = panes
            .into_iter()
            .find(|(_, area)| strip_border(*area).contains(position))?;
        let inner_area = strip_border(area);
        let frame_point = if pane == Pane::Plot {
            find_frame_point(view_model, inner_area, position)
        } else {
            None
        };
        Some(Self {
            pane,
            inner_area,
            line: usize::from(position.y - inner_area.y),
            frame_point,
        })
    }
}

/// Returns the centre of the screen cell `position` in frame coordinates, or `None` if it is
/// outside the plot's frame.
fn find_frame_point(
    view_model: &ViewModel,
    inner_area: Rect,
    position: Position,
) -> Option<Point2> {
    let scene = view_model.scene()?;
    let frame = terminal::compute_frame_area(scene, inner_area);
    frame.contains(position).then(|| {
        scene.get_cell_centre((position.x - frame.x).into(), (position.y - frame.y).into())
    })
}

/// Whether the plot cursor is on a prototype's marker, or one column away from it.
fn is_cursor_on_prototype(view_model: &ViewModel) -> bool {
    let Some(scene) = view_model.scene() else {
        return false;
    };
    let Some((cursor_column, cursor_line)) = scene.locate_cell(view_model.plot_cursor()) else {
        return false;
    };
    let prototypes = scene
        .markers
        .iter()
        .filter(|mark| matches!(mark.kind, MarkerKind::Neuron { .. }));
    let mut cells = prototypes.filter_map(|mark| scene.locate_cell(mark.position));
    cells.any(|(column, line)| column.abs_diff(cursor_column) <= 1 && line == cursor_line)
}

impl App {
    pub(super) fn handle_mouse(&mut self, mouse: MouseEvent) -> Result<()> {
        if self.dialog.is_some() {
            return Ok(());
        }
        let Some(target) =
            MouseTarget::from_position(&self.view_model(), Position::new(mouse.column, mouse.row))
        else {
            return Ok(());
        };
        match mouse.kind {
            MouseEventKind::Up(_) => self.history.end_drag(),
            MouseEventKind::ScrollUp => self.handle_scroll(&target, ZoomDirection::In, -1)?,
            MouseEventKind::ScrollDown => self.handle_scroll(&target, ZoomDirection::Out, 1)?,
            MouseEventKind::Drag(MouseButton::Left) => self.handle_drag(&target)?,
            MouseEventKind::Down(MouseButton::Left) => self.handle_click(&target)?,
            _ => {}
        }
        Ok(())
    }

    /// The wheel zooms the plot, and moves the cursor anywhere else.
    fn handle_scroll(
        &mut self,
        target: &MouseTarget,
        zoom_direction: ZoomDirection,
        dy: i32,
    ) -> Result<()> {
        self.cursors.set_focus(target.pane);
        if target.pane != Pane::Plot {
            return self.move_cursor(CursorDelta { dx: 0, dy });
        }
        if let Some(frame_point) = target.frame_point {
            self.cursors.set_plot_cursor(frame_point);
        }
        self.zoom_plot(zoom_direction);
        Ok(())
    }

    /// Moves the plot cursor to the mouse, first starting a drag if the cursor is on a prototype.
    fn handle_drag(&mut self, target: &MouseTarget) -> Result<()> {
        let Some(frame_point) = target.frame_point else {
            return Ok(());
        };
        if !self.history.is_dragging() && is_cursor_on_prototype(&self.view_model()) {
            self.handle_edit(EditAction::GrabPrototype)?;
        }
        self.set_plot_cursor(frame_point)
    }

    /// Focuses the clicked pane, and moves its cursor to the clicked row, prototype or plot
    /// position.
    fn handle_click(&mut self, target: &MouseTarget) -> Result<()> {
        self.cursors.set_focus(target.pane);
        // A list's first line is its heading.
        match (target.pane, target.line.checked_sub(1)) {
            (Pane::Dataset, Some(line)) => {
                let first_visible =
                    panes::get_first_visible_row(&self.view_model(), target.inner_area);
                self.cursors.select_row(first_visible + line);
            }
            (Pane::Prototypes, Some(line)) => {
                let first_visible =
                    panes::get_first_visible_prototype(&self.view_model(), target.inner_area);
                self.cursors.select_prototype(first_visible + line);
            }
            _ => {}
        }
        self.clamp_cursors();
        match target.frame_point {
            Some(frame_point) => self.set_plot_cursor(frame_point),
            None => Ok(()),
        }
    }
}
