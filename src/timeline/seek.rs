//! The `Timeline`, which moves a learner to any step.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use super::checkpoints::Checkpoints;
use super::decimated_history::{DecimatedHistory, next_sample_index};
use super::position::Position;
use crate::cluster::{Event, FittedModel, Learner, RunConfig, ScheduleValues, Status, Stop};
use crate::dataset::Dataset;
use crate::numeric::Matrix;
use crate::watch::Stage;
use crate::{Result, Watch};

/// Weights that the history may hold, which is 12 MB.
const MAX_HISTORY_WEIGHTS: usize = 1_500_000;
/// Trails are drawn in every frame, so they get a smaller budget.
const MAX_TRAIL_WEIGHTS: usize = MAX_HISTORY_WEIGHTS / 4;
/// Enough events for a few screens of the log.
const MAX_CACHED_EVENTS: usize = 1024;

/// A seekable run. Its state is determined by the configuration and the step number alone.
pub(crate) struct Timeline {
    /// The configuration, with default hyperparameters filled in.
    pub config: RunConfig,
    /// Reports progress, and cancels the work.
    pub watch: Watch,
    learner: Box<dyn Learner>,
    step: u64,
    checkpoints: Checkpoints,
    /// The last step of each epoch reached so far.
    epoch_ends: Vec<u64>,
    /// Snapshots of the model after some of those epochs.
    history: DecimatedHistory<FittedModel>,
    /// The neurons' positions at sampled steps, if trails are enabled.
    trails: Option<DecimatedHistory<Matrix>>,
    events: BTreeMap<u64, Event>,
    /// The cached labels, and the step that they belong to.
    cached_labels: Option<(u64, Arc<Vec<u32>>)>,
}

impl Timeline {
    pub fn new(mut config: RunConfig, watch: &Watch) -> Result<Self> {
        watch.report_progress(Stage::Starting, None)?;
        let learner = config.create_learner(watch)?;
        Ok(Self {
            config,
            watch: watch.clone(),
            step: 0,
            checkpoints: Checkpoints::new(&*learner),
            learner,
            epoch_ends: Vec::new(),
            history: DecimatedHistory::new(MAX_HISTORY_WEIGHTS),
            trails: None,
            events: BTreeMap::new(),
            cached_labels: None,
        })
    }

    /// Creates a timeline, and runs it to the end.
    pub fn run_to_end(config: RunConfig, watch: &Watch) -> Result<Self> {
        let mut timeline = Self::new(config, watch)?;
        timeline.seek(Position::End)?;
        Ok(timeline)
    }

    /// Enables checkpoints, which make seeking backwards fast.
    pub fn enable_checkpoints(&mut self) {
        self.checkpoints.enable();
    }

    /// Enables recording of the neurons' trails. Call it before the first step.
    pub fn enable_trails(&mut self) {
        self.trails = Some(DecimatedHistory::new(MAX_TRAIL_WEIGHTS));
        self.extend_trails();
    }

    pub fn data(&self) -> &Dataset {
        &self.config.data
    }

    pub fn step(&self) -> u64 {
        self.step
    }

    pub fn status(&self) -> Status {
        self.learner.status()
    }

    pub fn stop_reason(&self) -> Option<Stop> {
        self.status().stop_reason()
    }

    pub fn fitted_model(&self) -> FittedModel {
        self.learner.fitted_model()
    }

    pub fn schedule_values(&self) -> Option<ScheduleValues> {
        self.learner.schedule_values()
    }

    /// Returns the label code of each of the dataset's points at the current step.
    pub fn get_or_compute_labels(&mut self) -> Result<Arc<Vec<u32>>> {
        if let Some((step, labels)) = &self.cached_labels
            && *step == self.step
        {
            return Ok(labels.clone());
        }
        // Drop the old labels first, so that two sets are never in memory at once.
        self.cached_labels = None;
        self.watch.report_progress(Stage::Labelling, None)?;
        let labels = Arc::new(self.learner.compute_labels(&self.watch)?);
        self.cached_labels = Some((self.step, labels.clone()));
        Ok(labels)
    }

    /// The recorded models up to the current epoch, each with its epoch number.
    pub fn history(&self) -> impl Iterator<Item = (usize, &FittedModel)> {
        let epoch_count = self.status().epoch_count as u64;
        self.history
            .iter_before(epoch_count + 1)
            .map(|(epoch, fitted)| (epoch as usize, fitted))
    }

    /// The neurons' recorded positions before the current step.
    pub fn trails(&self) -> impl Iterator<Item = &Matrix> {
        self.trails
            .iter()
            .flat_map(|trails| trails.iter_before(self.step))
            .map(|(_, centres)| centres)
    }

    /// Returns the 1-based number of the epoch that contains `step`.
    pub fn find_epoch(&self, step: u64) -> usize {
        self.epoch_ends.partition_point(|&end| end < step) + 1
    }

    /// Returns the event of `step`, if it was cached while seeking or by
    /// [`replay_events`](Self::replay_events).
    pub fn get_event(&self, step: u64) -> Option<&Event> {
        self.events.get(&step)
    }

    /// The event of the current step, or `None` once the run has ended and its result is shown
    /// instead.
    pub fn current_event(&self) -> Option<&Event> {
        if self.stop_reason().is_some() {
            None
        } else {
            self.get_event(self.step)
        }
    }

    pub fn seek(&mut self, position: Position) -> Result<()> {
        self.seek_with_deadline(position, 0, None).map(drop)
    }

    /// Seeks to `position`, and caches the events of the last `event_count` steps before it.
    /// Returns false if `deadline` passed first.
    pub fn seek_with_deadline(
        &mut self,
        position: Position,
        event_count: u64,
        deadline: Option<Instant>,
    ) -> Result<bool> {
        let target = match position {
            Position::Step(step) => step,
            Position::End => u64::MAX,
            Position::EpochBefore(step) => self
                .epoch_ends
                .iter()
                .copied()
                .rfind(|&end| end < step)
                .unwrap_or(0),
            Position::EpochAfter(step) => loop {
                match self
                    .epoch_ends
                    .get(self.epoch_ends.partition_point(|&end| end <= step))
                {
                    Some(&end) => break end,
                    None if self.stop_reason().is_some() => break self.step,
                    None if is_deadline_past(deadline) => return Ok(false),
                    None => self.advance(u64::MAX, None)?,
                }
            },
        };
        self.seek_to_step(target, event_count, deadline)
    }

    /// Moves to step `target`, and caches the events of the last `event_count` steps that it runs.
    /// Returns `false` if `deadline` passes before the run reaches `target` or stops.
    fn seek_to_step(
        &mut self,
        target: u64,
        event_count: u64,
        deadline: Option<Instant>,
    ) -> Result<bool> {
        // Jumping to a checkpoint only one or two steps ahead saves less than recomputing its
        // labels costs.
        let has_shortcut = self.checkpoints.find_checkpoint_step(target)
            > self.step.saturating_add(event_count.max(2));
        if target < self.step || has_shortcut {
            self.restore_checkpoint(target);
        }
        while self.step < target && self.stop_reason().is_none() {
            let remaining_steps = target - self.step;
            if remaining_steps > event_count {
                self.advance(remaining_steps - event_count, None)?;
            } else if self.events.contains_key(&(self.step + 1)) {
                self.advance(1, None)?;
            } else if let Some(event) = self.step_with_event()? {
                self.cache_event(self.step, event);
            }
            if is_deadline_past(deadline) {
                break;
            }
        }
        Ok(self.step == target || self.stop_reason().is_some())
    }

    /// Takes one step and returns its event, or `None` if the run has ended.
    pub fn step_with_event(&mut self) -> Result<Option<Event>> {
        let mut events = Vec::new();
        if self.stop_reason().is_none() {
            self.advance(1, Some(&mut events))?;
        }
        Ok(events.pop())
    }

    fn restore_checkpoint(&mut self, step: u64) {
        (self.step, self.learner) = self.checkpoints.restore_nearest(step);
        self.checkpoints.reset_work_counter();
    }

    /// Runs at most `max_steps` steps, and updates the history, trails and checkpoints. On an
    /// error, it restores a checkpoint, so `step` may decrease.
    fn advance(&mut self, mut max_steps: u64, events: Option<&mut Vec<Event>>) -> Result<()> {
        if self.trails.is_some() {
            max_steps = max_steps.min(next_sample_index(self.step) - self.step);
        }
        self.watch
            .report_progress(Stage::Learning, self.status().progress)?;
        let result = self.learner.advance(max_steps, events, &self.watch);
        // An interrupted learner is in an inconsistent state, so restore a checkpoint.
        let result = result.inspect_err(|_| self.restore_checkpoint(self.step))?;
        self.step += result.step_count;
        self.extend_history();
        self.extend_trails();
        self.checkpoints
            .record_work(result.work, self.step, &*self.learner);
        Ok(())
    }

    /// If an epoch has ended for the first time, records its last step and, if one is due, a
    /// snapshot of the model.
    fn extend_history(&mut self) {
        let epoch_count = self.status().epoch_count;
        if epoch_count <= self.epoch_ends.len() {
            return;
        }
        self.epoch_ends.push(self.step);
        if self.history.should_record(epoch_count as u64) {
            let fitted = self.fitted_model();
            let weight_count = fitted.weights.values().len();
            self.history
                .insert(epoch_count as u64, fitted, weight_count);
        }
    }

    /// Records the neurons' positions if trails are enabled and a sample is due at this step.
    fn extend_trails(&mut self) {
        if let Some(trails) = &mut self.trails
            && trails.should_record(self.step)
        {
            let fitted = self.learner.fitted_model();
            trails.insert(
                self.step,
                fitted.compute_centres(),
                fitted.weights.values().len(),
            );
        }
    }

    /// Caches `event`. When the cache is full, first evicts the events far from `step`.
    fn cache_event(&mut self, step: u64, event: Event) {
        if self.events.len() >= MAX_CACHED_EVENTS {
            self.events.retain(|cached_step, _| {
                cached_step.abs_diff(step) < MAX_CACHED_EVENTS as u64 / 3
                    || *cached_step == self.step
            });
        }
        self.events.insert(step, event);
    }

    /// Caches the events of `steps`, which must already have been taken, by replaying them on a
    /// separate copy of the learner.
    pub fn replay_events(&mut self, steps: RangeInclusive<u64>) -> Result<()> {
        let missing: Vec<u64> = steps
            .filter(|step| *step > 0 && !self.events.contains_key(step))
            .collect();
        let (Some(&first), Some(&last)) = (missing.first(), missing.last()) else {
            return Ok(());
        };
        let (mut step, mut replay_learner) = self.checkpoints.restore_nearest(first - 1);
        while step < last {
            self.watch.report_progress(Stage::Replaying, None)?;
            if step + 1 < first {
                step += replay_learner
                    .advance(first - 1 - step, None, &self.watch)?
                    .step_count;
                continue;
            }
            let mut events = Vec::new();
            step += replay_learner
                .advance(1, Some(&mut events), &self.watch)?
                .step_count;
            for event in events {
                self.cache_event(step, event);
            }
        }
        Ok(())
    }
}

fn is_deadline_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() > deadline)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::cluster::{Algorithm, Hyperparameters, RowOrder, Seeding};
    use crate::numeric::{RngStream, random};
    use crate::timeline::checkpoints::MAX_TOTAL_BYTES;

    fn create_noise_timeline(
        row_count: usize,
        feature_count: usize,
        algorithm: Algorithm,
        hyperparameters: &Hyperparameters,
    ) -> Timeline {
        let mut rng = random::create_rng(1, RngStream::Sample);
        let values: Vec<f64> = (0..row_count * feature_count)
            .map(|_| rng.random())
            .collect();
        let preprocessing = algorithm.preprocessing_config(None);
        let data = Dataset::from_rows(&values, feature_count)
            .unwrap()
            .rescale(preprocessing, &Watch::default())
            .unwrap();
        Timeline::new(
            RunConfig {
                algorithm,
                hyperparameters: hyperparameters.clone(),
                preprocessing,
                data,
                initial_weights: None,
            },
            &Watch::default(),
        )
        .unwrap()
    }

    fn seek_and_get_state(
        timeline: &mut Timeline,
        step: u64,
    ) -> (Status, FittedModel, Arc<Vec<u32>>) {
        timeline.seek(Position::Step(step)).unwrap();
        (
            timeline.status(),
            timeline.fitted_model(),
            timeline.get_or_compute_labels().unwrap(),
        )
    }

    #[test]
    fn rewinding_through_checkpoints_gives_the_same_states() {
        let hyperparameters = |k, epoch_count| Hyperparameters {
            k: Some(k),
            epochs: Some(epoch_count),
            ..Hyperparameters::default()
        };
        let shuffled = Hyperparameters {
            rho: Some(0.8),
            order: Some(RowOrder::Shuffle),
            ..hyperparameters(1, 2)
        };
        // With so many rows, `refined` searches on a sample.
        for (algorithm, hyperparameters) in [
            (
                Algorithm::KMeans,
                Hyperparameters {
                    init: Some(Seeding::Random),
                    ..hyperparameters(300, 40)
                },
            ),
            (Algorithm::KCentroids, hyperparameters(300, 40)),
            (Algorithm::Refined, hyperparameters(60, 400)),
            (Algorithm::Kohonen, hyperparameters(64, 12)),
            (Algorithm::Som, hyperparameters(64, 12)),
            (
                Algorithm::Art1,
                Hyperparameters {
                    rho: Some(0.7),
                    ..shuffled.clone()
                },
            ),
            (Algorithm::FuzzyArt, shuffled),
        ] {
            let mut forward = create_noise_timeline(42_000, 6, algorithm, &hyperparameters);
            let mut backward = create_noise_timeline(42_000, 6, algorithm, &hyperparameters);
            backward.enable_checkpoints();
            backward.seek(Position::End).unwrap();
            let checkpoints = backward.checkpoints.steps();
            assert!(
                checkpoints.len() >= 2,
                "{algorithm} took the checkpoints {checkpoints:?}"
            );

            // On a checkpoint, just after one, and between two.
            let middle_step = checkpoints[checkpoints.len() / 2];
            let steps = [
                checkpoints[0],
                checkpoints[0] + 1,
                (checkpoints[0] + 1).midpoint(middle_step),
                middle_step,
                middle_step + 2,
            ];
            let expected = steps.map(|step| seek_and_get_state(&mut forward, step));
            for (step, expected) in steps.into_iter().zip(expected).rev() {
                assert!(
                    seek_and_get_state(&mut backward, step) == expected,
                    "{algorithm} at step {step}"
                );
            }
            assert!(
                forward.checkpoints.steps().is_empty(),
                "a run takes checkpoints only if they are enabled"
            );
        }
    }

    #[test]
    fn checkpoints_of_a_growing_network_stay_within_the_memory_budget() {
        let hyperparameters = Hyperparameters {
            rho: Some(0.95),
            epochs: Some(1),
            ..Hyperparameters::default()
        };
        let mut timeline = create_noise_timeline(2500, 200, Algorithm::FuzzyArt, &hyperparameters);
        timeline.enable_checkpoints();
        timeline.seek(Position::End).unwrap();
        assert!(timeline.checkpoints.steps().len() >= 3);
        assert!(timeline.checkpoints.total_bytes() <= MAX_TOTAL_BYTES);
    }
}
