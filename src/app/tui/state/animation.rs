//! The clock of an animation that leads up to the current state. The state is already at the final
//! position, so dropping the animation skips to the end.

use std::time::Instant;

use crate::app::teaching::AnimationSpec;
use crate::app::tui::engine::AnimationProgress;

const FRAMES_PER_SECOND: f64 = 25.0;

pub(in crate::app::tui) struct Animation {
    spec: AnimationSpec,
    /// When the first frame was ready.
    started_at: Option<Instant>,
    fraction: f64,
}

impl Animation {
    pub fn new(spec: AnimationSpec) -> Self {
        Self {
            spec,
            started_at: None,
            fraction: 0.0,
        }
    }

    pub fn progress(&self) -> AnimationProgress {
        AnimationProgress {
            start_step: self.spec.start_step,
            fraction: self.fraction,
        }
    }

    /// Advances to the frame at `now`, or returns `None` if the animation has ended.
    pub fn advance_to(mut self, now: Instant) -> Option<Self> {
        let seconds = (now - *self.started_at.get_or_insert(now)).as_secs_f64();
        let frame_count = (seconds * FRAMES_PER_SECOND).floor();
        self.fraction = frame_count / FRAMES_PER_SECOND / self.spec.duration.as_secs_f64();
        (self.fraction < 1.0).then_some(self)
    }
}
