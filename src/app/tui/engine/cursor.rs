//! The plot cursor and the result of hit-testing it.

use crate::app::plot::{MarkerKind, Point2, Scene};

pub(in crate::app::tui) const FRAME_CENTRE: Point2 = [0.5; 2];

/// A position in plot frame coordinates. Until the user moves it, it is on the probe or at the
/// centre.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::app::tui) struct PlotCursor(Option<Point2>);

impl PlotCursor {
    pub fn new(frame_point: Point2) -> Self {
        Self(Some(frame_point))
    }

    /// Returns the cursor's position in frame coordinates. If it is unset, returns the probe's
    /// position, or else the centre.
    pub fn resolve_position(self, scene: Option<&Scene>) -> Point2 {
        let probe = || {
            Some(
                scene?
                    .markers
                    .iter()
                    .find(|mark| mark.kind == MarkerKind::Probe)?
                    .position,
            )
        };
        self.0.or_else(probe).unwrap_or(FRAME_CENTRE)
    }
}

/// Compares bit patterns, because a request containing NaN would never equal its own snapshot's
/// request.
impl PartialEq for PlotCursor {
    fn eq(&self, other: &Self) -> bool {
        let bits = |cursor: &Self| cursor.0.map(|frame_point| frame_point.map(f64::to_bits));
        bits(self) == bits(other)
    }
}

/// What lies under the plot cursor.
#[derive(Clone, Copy, Default)]
pub(in crate::app::tui) struct HitResult {
    /// The table row nearest the cursor on screen.
    pub row: Option<usize>,
    /// That row's line in the dataset pane, if it is listed.
    pub line: Option<usize>,
    /// The label that the network predicts for the cursor's position.
    pub label: Option<u32>,
}
