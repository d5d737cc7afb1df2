//! The request that the UI sends to the engine.

use std::ops::RangeInclusive;

use ratatui::layout::Rect;

use super::cursor::PlotCursor;
use super::interpolation::AnimationProgress;
use crate::app::plot::Canvas;
use crate::app::state::State;
use crate::settings::Settings;
use crate::table::Source;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::app::tui) struct Request {
    pub state: State,
    /// Set while the run is animated towards the state's position.
    pub animation_progress: Option<AnimationProgress>,
    pub plot: Option<Canvas>,
    /// Whether unassigned rows are drawn in the colour of the prototype that would win them.
    pub previews_clusters: bool,
    /// The plot cursor, if a hit test is requested.
    pub cursor: Option<PlotCursor>,
    /// The open view's area, including its border.
    pub view_area: Rect,
    /// The number of log steps requested, and how many steps before the current one they end.
    pub log_line_count: u64,
    pub log_offset: u64,
    pub needs_summary: bool,
    /// Incremented whenever cluster colours must not be inherited, as on a new lesson page.
    pub colour_reset_count: u64,
}

impl Request {
    pub(super) fn log_step_range(&self, current_step: u64) -> RangeInclusive<u64> {
        let last = current_step.saturating_sub(self.log_offset);
        (last + 1).saturating_sub(self.log_line_count).max(1)..=last
    }
}

/// The inputs that determine a run: the data source and the fitting settings.
#[derive(Clone, PartialEq)]
pub(in crate::app::tui) struct Job {
    pub source: Source,
    pub settings: Settings,
}

impl Job {
    /// Keeps only the source and the settings that affect the result, so that a display change
    /// gives an equal job.
    pub fn from_state(state: &State) -> Self {
        Self {
            source: state.source.clone(),
            settings: state.settings.without_display().without_inapplicable(),
        }
    }
}
