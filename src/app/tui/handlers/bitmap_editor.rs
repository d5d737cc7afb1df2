//! Handlers that edit the probe as a bitmap and add it to the training rows.

use super::app::App;
use super::point_edits;
use crate::app::error::{Result, bail};
use crate::app::tui::engine::ViewData;
use crate::cluster::DecisionRule;
use crate::preprocess::{Feature, unscale_row};
use crate::table::Edit;
use crate::timeline::Position;

impl App {
    /// Toggles the pixel under the cursor. Without a probe, the bitmap starts as a copy of the
    /// displayed row.
    pub(super) fn toggle_pixel(&mut self) -> Result<()> {
        let view_model = self.view_model();
        let (Some(dataset_info), Some(ViewData::Bitmaps(bitmaps))) =
            (view_model.dataset_info(), view_model.view_data())
        else {
            return Ok(());
        };
        let Some(&Some(feature_index)) = dataset_info.pixel_features.get(self.cursors.view_index())
        else {
            bail!("this pixel is not used, as it does not distinguish any rows")
        };
        let mut values = match (
            &view_model.state.settings.plot_settings.probe,
            &bitmaps.displayed_row,
        ) {
            (Some(probe), _) => probe.clone(),
            (None, Some((_, row))) => unscale_row(&dataset_info.features, row),
            (None, None) => create_blank_bitmap(&dataset_info.features),
        };
        let [off, on] = compute_pixel_levels(&dataset_info.features[feature_index]);
        values[feature_index] = if values[feature_index] > off.midpoint(on) {
            off
        } else {
            on
        };
        self.update_settings(|settings| settings.plot_settings.probe = Some(values));
        Ok(())
    }

    /// Sets the probe to a bitmap with every pixel off.
    pub(super) fn clear_bitmap(&mut self) {
        let probe = self
            .view_model()
            .dataset_info()
            .map(|dataset_info| create_blank_bitmap(&dataset_info.features));
        self.update_settings(|settings| settings.plot_settings.probe = probe);
    }

    /// Appends the bitmap to the table and runs to the end. It remains the probe, to show the
    /// network's new response.
    pub(super) fn add_bitmap_as_row(&mut self) -> Result<()> {
        let view_model = self.view_model();
        let drawn = view_model
            .dataset_info()
            .zip(view_model.state.settings.plot_settings.probe.clone());
        let Some((dataset_info, values)) = drawn.filter(|(dataset_info, values)| {
            *values != create_blank_bitmap(&dataset_info.features)
        }) else {
            bail!("nothing is drawn yet: the arrows move, and Enter sets a pixel")
        };
        let row = dataset_info.table.find_totals_start() + 1;
        let mut state = point_edits::with_edits(
            view_model.state,
            &[Edit::Add(point_edits::values_to_cells(
                &view_model,
                values,
            )?)],
        )?;
        // ART1 continues from its current templates, because a new run could create them in a
        // different order.
        if view_model.run_snapshot().is_some_and(|run_snapshot| {
            matches!(run_snapshot.network.rule, DecisionRule::Art1 { .. })
        }) {
            state = point_edits::with_initial_prototypes(
                &view_model,
                &state,
                &point_edits::export_prototypes(&view_model)?,
            )?;
        }
        state.position = Position::End;
        self.change_state(state);
        self.report_edit(&format!("added the drawing as row {row}"));
        Ok(())
    }
}

/// Returns the feature's `[off, on]` pixel values, in the file's units.
fn compute_pixel_levels(feature: &Feature) -> [f64; 2] {
    if feature.is_binary {
        [0.0, 1.0]
    } else {
        [feature.min, feature.max]
    }
}

/// Returns each feature's off value, in the file's units.
fn create_blank_bitmap(features: &[Feature]) -> Vec<f64> {
    features
        .iter()
        .map(|feature| compute_pixel_levels(feature)[0])
        .collect()
}
