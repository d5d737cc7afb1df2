//! One training step, as data and as text.

use serde::Serialize;

use super::calculation::Calculation;
use super::event_log::EventFormatter;
use crate::cluster::{Event, Phase};
use crate::timeline::Timeline;

/// One step of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The step number, starting at 1.
    pub step: u64,
    /// The epoch number, starting at 1.
    pub epoch: usize,
    /// The phase of the algorithm that the step performs.
    pub phase: Phase,
    /// A sentence that describes the step, with its values.
    pub text: String,
    /// The worked calculation: the formula, then the formula with the values substituted.
    #[doc(alias("calculation", "formula"))]
    pub working: Vec<String>,
    /// What happened, as data.
    #[serde(skip)]
    pub event: Event,
}

impl Step {
    /// Describes the `event` of a step that the run has taken.
    pub(crate) fn new(run: &Timeline, step: u64, event: Event) -> Self {
        let formatter = EventFormatter::new(run.data());
        let Calculation {
            mut lines,
            neighbour_updates,
            all_neurons_line,
            ..
        } = Calculation::from_event(&formatter, &event);
        lines.extend(neighbour_updates.concat());
        lines.extend(all_neurons_line);
        Self {
            step,
            epoch: run.find_epoch(step),
            phase: event.phase(),
            text: formatter.describe_event(&event),
            working: lines,
            event,
        }
    }
}
