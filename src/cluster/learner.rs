//! The `Learner` trait: the steppable training interface of every algorithm.

use serde::Serialize;

use super::event::{EventSink, Phase};
use super::fitted_model::FittedModel;
use crate::{Result, Watch};

pub(crate) trait Learner: Send {
    /// Takes between 1 and `max_steps` steps. It returns early at the end of an epoch, or after a
    /// few milliseconds of work. After an error the learner must not be used again.
    fn advance(
        &mut self,
        max_steps: u64,
        event_sink: EventSink,
        watch: &Watch,
    ) -> Result<AdvanceResult>;

    fn status(&self) -> Status;

    /// A snapshot of the current weights and decision rule.
    fn fitted_model(&self) -> FittedModel;

    /// The current learning rate and radius, or `None` if the algorithm has no schedule.
    fn schedule_values(&self) -> Option<ScheduleValues> {
        None
    }

    /// Returns each row's current label code. After the last step these equal the fitted model's
    /// predictions.
    fn compute_labels(&mut self, watch: &Watch) -> Result<Vec<u32>>;

    /// Returns a copy without the per-row state, which the copy recomputes on demand.
    fn create_checkpoint(&self) -> Box<dyn Learner>;

    /// The approximate size of a checkpoint in bytes.
    fn checkpoint_bytes(&self) -> usize;
}

/// A competitive layer's current learning rate and neighbourhood radius.
#[derive(Clone, Copy)]
pub(crate) struct ScheduleValues {
    pub rate: f64,
    pub radius: f64,
}

/// The steps and work done by one call of [`Learner::advance`].
#[derive(Clone, Copy)]
pub(crate) struct AdvanceResult {
    pub step_count: u64,
    /// A cost estimate: roughly the number of row-weight operations, at about 0.125 ns each.
    pub work: usize,
}

/// The cost of fetching and encoding one row, in the units of [`AdvanceResult::work`].
pub(super) const WORK_PER_ROW: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Status {
    /// The number of completed epochs.
    pub epoch_count: usize,
    pub next: NextStep,
    /// The completed fraction of the run (for ART, of the epoch), if known.
    pub progress: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NextStep {
    Phase(Phase),
    Stopped(Stop),
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// The algorithm's convergence criterion was met.
    Converged,
    /// The epoch limit was reached.
    Epochs,
}

impl Status {
    pub fn stop_reason(self) -> Option<Stop> {
        match self.next {
            NextStep::Stopped(stop) => Some(stop),
            NextStep::Phase(_) => None,
        }
    }
}
