//! Progress reporting and cancellation for long-running work.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::{Error, Result};

/// A progress and cancellation handle, shared between a task and its caller. The default is never
/// cancelled.
#[derive(Clone, Debug, Default)]
#[doc(alias("cancellation_token", "progress_handle"))]
pub struct Watch(Arc<WatchState>);

#[derive(Debug, Default)]
struct WatchState {
    cancelled: AtomicBool,
    progress: Mutex<Progress>,
}

/// The progress of a task.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// None until the work has begun.
    pub stage: Option<Stage>,
    /// The completed fraction of the stage, from 0 to 1, if known.
    pub share: Option<f64>,
}

/// A part of the work. It displays as a present participle, such as `reading`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    /// Fetching a table's bytes.
    Reading,
    /// Finding its rows and numbers.
    Parsing,
    /// Scaling its features.
    Scaling,
    /// Sweeping the number of clusters.
    #[strum(serialize = "choosing k")]
    ChoosingK,
    /// Initialising the algorithm.
    Starting,
    /// Training.
    Learning,
    /// Replaying steps to recover their events.
    Replaying,
    /// Assigning each row to its cluster.
    Labelling,
    /// Computing a profile.
    Describing,
    /// Projecting the rows on a plane.
    Projecting,
    /// Writing a file.
    Saving,
}

impl Watch {
    /// Makes the work end soon with [`Error::Interrupted`].
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::Relaxed);
    }

    /// The latest report.
    pub fn progress(&self) -> Progress {
        self.0
            .progress
            .lock()
            .map(|progress| *progress)
            .unwrap_or_default()
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.0.cancelled.load(Ordering::Relaxed) {
            Err(Error::Interrupted)
        } else {
            Ok(())
        }
    }

    /// Records the progress, and fails if the work has been cancelled.
    pub(crate) fn report_progress(&self, stage: Stage, fraction: Option<f64>) -> Result<()> {
        if let Ok(mut progress) = self.0.progress.lock() {
            *progress = Progress {
                stage: Some(stage),
                share: fraction,
            };
        }
        self.check_cancelled()
    }
}
