//! The worker's latest snapshot, and how long the UI has waited for the next one.

use std::time::{Duration, Instant};

use crate::Progress;
use crate::app::tui::engine::Snapshot;

/// Progress is shown only for work that takes longer than this.
const PROGRESS_DELAY: Duration = Duration::from_millis(120);

#[derive(Default)]
pub(in crate::app::tui) struct WorkerStatus {
    snapshot: Option<Snapshot>,
    busy_since: Option<Instant>,
    progress: Option<Progress>,
    startup_error: Option<String>,
}

impl WorkerStatus {
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    pub fn set_snapshot(&mut self, snapshot: Snapshot) {
        self.snapshot = Some(snapshot);
    }

    /// The progress to display: `None` while idle, or within `PROGRESS_DELAY` of starting if a
    /// snapshot exists.
    pub fn progress(&self) -> Option<Progress> {
        self.progress
    }

    pub fn mark_busy(&mut self, now: Instant, progress: Progress) {
        let since = *self.busy_since.get_or_insert(now);
        let should_show = self.snapshot.is_none() || now - since > PROGRESS_DELAY;
        self.progress = should_show.then_some(progress);
    }

    pub fn mark_idle(&mut self) {
        self.busy_since = None;
        self.progress = None;
    }

    pub fn busy_duration(&self, now: Instant) -> Duration {
        self.busy_since.map_or(Duration::ZERO, |since| now - since)
    }

    /// Why the initial state could not be shown.
    pub fn startup_error(&self) -> Option<&str> {
        self.startup_error.as_deref()
    }

    pub fn set_startup_error(&mut self, message: String) {
        self.startup_error = Some(message);
    }
}
