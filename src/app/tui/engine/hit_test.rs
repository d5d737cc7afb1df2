//! Hit-tests the plot cursor. It needs only a snapshot, so the scene is not rebuilt.

use super::cursor::HitResult;
use super::request::Request;
use super::snapshot::Snapshot;
use crate::app::plot::{Point2, Scene};

impl Snapshot {
    /// Updates this snapshot for `request` if only the plot cursor differs. Returns `None`
    /// otherwise.
    pub fn with_cursor_from(mut self, request: &Request) -> Option<Self> {
        if self.request.cursor == request.cursor {
            return None;
        }
        self.request.cursor = request.cursor;
        if self.request != *request {
            return None;
        }
        self.update_hit_result();
        Some(self)
    }

    pub(super) fn update_hit_result(&mut self) {
        self.hit_result = match (self.request.cursor, self.scene.as_deref()) {
            (Some(cursor), Some(scene)) => self.hit_test(
                scene,
                scene
                    .viewport
                    .to_projection_coordinates(cursor.resolve_position(Some(scene))),
            ),
            _ => HitResult::default(),
        };
    }

    /// Returns the row nearest to `position`, which is in projection coordinates, and the label
    /// that the network predicts there.
    fn hit_test(&self, scene: &Scene, position: Point2) -> HitResult {
        let row = self.find_nearest_row(scene, position);
        let response = self.run_snapshot.as_ref().and_then(|run_snapshot| {
            run_snapshot
                .network
                .compute_activation(&scene.projection.unproject(position))
        });
        HitResult {
            row,
            line: row.and_then(|row| self.find_line(row)),
            label: response.map(|response| response.label),
        }
    }

    /// Returns the table index of the visible row nearest on screen to `position`, which is in
    /// projection coordinates.
    fn find_nearest_row(&self, scene: &Scene, position: Point2) -> Option<usize> {
        let plot_settings = &self.request.state.settings.plot_settings;
        let is_shown = |point: usize| {
            self.run_snapshot.as_ref().is_none_or(|run_snapshot| {
                plot_settings.is_label_visible(run_snapshot.labels[point])
            })
        };
        let [width, height] = scene.viewport.size();
        // A terminal cell is twice as high as it is wide.
        let units = [
            width / scene.columns as f64,
            height / (2 * scene.lines) as f64,
        ];
        let point = scene
            .projection
            .find_nearest_point(position, units, is_shown)?;
        Some(self.dataset_info.as_ref()?.row_map.row(point))
    }

    /// Returns the line of the dataset pane that shows `row`, if it is listed.
    pub fn find_line(&self, row: usize) -> Option<usize> {
        match &self.row_list {
            Some(row_list) => row_list.iter().position(|&listed| listed as usize == row),
            None => Some(row),
        }
    }
}
