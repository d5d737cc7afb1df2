//! Handlers that change the plot settings and the probe.

use super::app::App;
use super::point_edits;
use super::settings::cycle_setting;
use crate::app::error::{Result, bail};
use crate::app::tui::action::{CursorDelta, ZoomDirection};
use crate::app::tui::engine::FRAME_CENTRE;
use crate::app::tui::layout::Pane;

use crate::settings::{ColourBy, MarkerStyle, Overlay, PlaneChoice, PlotSettings};
use crate::table::ColumnList;

/// Zoom factor and pan distance (a fraction of the frame) per key press, small enough to follow by
/// eye.
const ZOOM_FACTOR: f64 = 1.5;
const PAN_FRACTION: f64 = 1.0 / 8.0;

impl App {
    pub(super) fn toggle_overlay(&mut self, overlay: Overlay) {
        let plot_settings = &self.settings().plot_settings;
        let was_on = plot_settings.has_overlay(overlay);
        let mut overlays = plot_settings.active_overlays().to_vec();
        overlays.retain(|shown| *shown != overlay);
        if !was_on {
            overlays.push(overlay);
        }
        self.update_settings(|settings| {
            settings.plot_settings.overlays =
                (overlays != PlotSettings::DEFAULT_OVERLAYS).then_some(overlays)
        });
        self.messages
            .set_status(format!("{overlay} {}", if was_on { "off" } else { "on" }));
    }

    pub(super) fn cycle_colouring(&mut self) {
        let has_class = self
            .view_model()
            .dataset_info()
            .is_some_and(|dataset_info| dataset_info.class_column.is_some());
        let colours: &[ColourBy] = if has_class {
            &[ColourBy::Class, ColourBy::Errors, ColourBy::None]
        } else {
            &[ColourBy::None]
        };
        self.update_settings(|settings| cycle_setting(&mut settings.plot_settings.colour, colours));
    }

    pub(super) fn cycle_markers(&mut self) {
        let next = match self.view_model().theme().marker_style {
            MarkerStyle::Braille => MarkerStyle::Blocks,
            MarkerStyle::Blocks => MarkerStyle::Symbols,
            MarkerStyle::Symbols => MarkerStyle::Ascii,
            MarkerStyle::Ascii => MarkerStyle::Braille,
        };
        self.update_settings(|settings| settings.plot_settings.marks = Some(next));
        self.messages.set_status(format!("marks: {next}"));
    }

    /// Plots the next feature on `axis` (0 for x, 1 for y). If the axes are not features, switches
    /// to the first two features.
    pub(super) fn cycle_axis_feature(&mut self, axis: usize) -> Result<()> {
        let view_model = self.view_model();
        let dataset_info = view_model
            .dataset_info()
            .filter(|dataset_info| dataset_info.features.len() > 1);
        let Some((dataset_info, scene)) = dataset_info.zip(view_model.scene()) else {
            bail!("there is no other feature to plot")
        };
        let names: Vec<&str> = dataset_info
            .features
            .iter()
            .map(|feature| feature.name.as_str())
            .collect();
        let pair = scene
            .projection
            .axis_features()
            .map_or([0, 1], |pair| advance_axis_feature(pair, axis, names.len()));
        let list = ColumnList::of(&names, &pair);
        self.update_settings(|settings| settings.plot_settings.axes = Some(list));
        Ok(())
    }

    /// If two features are on the axes, returns to the previous projection. Otherwise toggles
    /// between PCA and Fisher's linear discriminants.
    pub(super) fn toggle_projection(&mut self) -> Result<()> {
        if self.settings().plot_settings.axes.is_some() {
            self.update_settings(|settings| settings.plot_settings.axes = None);
        } else if self
            .view_model()
            .dataset_info()
            .is_some_and(|dataset_info| dataset_info.features.len() > 2)
        {
            self.update_settings(|settings| {
                cycle_setting(&mut settings.plot_settings.plane, &[PlaneChoice::Groups])
            });
        } else {
            bail!("the plot shows every feature already");
        }
        Ok(())
    }

    /// Zooms by `ZOOM_FACTOR` around the plot cursor if the plot has the focus, and otherwise
    /// around the centre.
    pub(super) fn zoom_plot(&mut self, zoom_direction: ZoomDirection) {
        let view_model = self.view_model();
        let Some(scene) = view_model.scene() else {
            return;
        };
        let anchor = if view_model.focus() == Pane::Plot {
            view_model.plot_cursor()
        } else {
            FRAME_CENTRE
        };
        let lengths = scene.viewport.size().map(|length| match zoom_direction {
            ZoomDirection::In => length / ZOOM_FACTOR,
            ZoomDirection::Out => length * ZOOM_FACTOR,
        });
        let window = scene
            .viewport
            .with_size(anchor, lengths)
            .to_window(&scene.projection);
        self.update_settings(|settings| settings.plot_settings.window = Some(window));
    }

    /// Moves the plot window by `PAN_FRACTION` of its size in the direction of `delta`, whose
    /// magnitude is ignored.
    pub(super) fn pan_plot(&mut self, delta: CursorDelta) {
        let Some(scene) = self.view_model().scene() else {
            return;
        };
        let fractions =
            [delta.dx, delta.dy].map(|offset| f64::from(offset.signum()) * PAN_FRACTION);
        let window = scene
            .viewport
            .pan_by(fractions)
            .to_window(&scene.projection);
        self.update_settings(|settings| settings.plot_settings.window = Some(window));
    }

    /// Fixes the plot window at its current extent, so that it does not refit to the points being
    /// edited.
    pub(super) fn freeze_window(&mut self) {
        if self.settings().plot_settings.window.is_none() {
            let window = self
                .view_model()
                .scene()
                .map(|scene| scene.viewport.to_window(&scene.projection));
            self.history
                .amend_state(|state| state.settings.plot_settings.window = window);
        }
    }

    pub(super) fn set_probe_at_cursor(&mut self) {
        let view_model = self.view_model();
        let probe = view_model
            .point_at_cursor()
            .map(|point| point_edits::unscale_and_round(&view_model, &point));
        self.freeze_window();
        self.update_settings(|settings| settings.plot_settings.probe = probe);
    }
}

/// Returns `pair` with the next unused feature on `axis`. With only two features, swaps the axes.
fn advance_axis_feature(mut pair: [usize; 2], axis: usize, feature_count: usize) -> [usize; 2] {
    let mut candidates = (1..feature_count).map(|offset| (pair[axis] + offset) % feature_count);
    match candidates.find(|next| !pair.contains(next)) {
        Some(next) => pair[axis] = next,
        None => pair.reverse(),
    }
    pair
}
