//! Checkpoints of a learner, taken at intervals of work and evicted to fit a memory budget.

use std::collections::BTreeMap;

use crate::cluster::Learner;

/// The minimum work between two checkpoints: about 8 ms, so that stepping back has no noticeable
/// delay.
const MIN_WORK_BETWEEN_CHECKPOINTS: usize = 64_000_000;
/// The interval also grows with the checkpoint size, so that copying takes a small fraction of the
/// time.
const MIN_WORK_PER_BYTE: usize = 20;
/// The memory budget of all checkpoints. The first and the last are kept regardless of size.
pub(super) const MAX_TOTAL_BYTES: usize = 32 << 20;
/// Eviction scans every checkpoint, so their number is limited too.
const MAX_CHECKPOINTS: usize = 1000;
/// An interval's eviction cost is divided by its distance from the current step raised to this
/// power. The exponent is small, so that distant parts of the run keep some checkpoints.
const DISTANCE_EXPONENT: f64 = 0.25;

pub(super) struct Checkpoints {
    initial: Box<dyn Learner>,
    by_step: BTreeMap<u64, Box<dyn Learner>>,
    /// Work since the last checkpoint. `None` if checkpointing is disabled and only step 0 is kept.
    work_since_checkpoint: Option<usize>,
}

impl Checkpoints {
    pub fn new(learner: &dyn Learner) -> Self {
        Self {
            initial: learner.create_checkpoint(),
            by_step: BTreeMap::new(),
            work_since_checkpoint: None,
        }
    }

    pub fn enable(&mut self) {
        self.work_since_checkpoint = Some(0);
    }

    #[cfg(test)]
    pub fn steps(&self) -> Vec<u64> {
        self.by_step.keys().copied().collect()
    }

    pub fn total_bytes(&self) -> usize {
        let by_step = self
            .by_step
            .values()
            .map(|learner| learner.checkpoint_bytes());
        self.initial.checkpoint_bytes() + by_step.sum::<usize>()
    }

    /// Returns the step of the last checkpoint at or before `step`.
    pub fn find_checkpoint_step(&self, step: u64) -> u64 {
        self.by_step
            .range(..=step)
            .next_back()
            .map_or(0, |(step, _)| *step)
    }

    /// Returns the step of the last checkpoint at or before `step`, and a copy of its learner.
    pub fn restore_nearest(&self, step: u64) -> (u64, Box<dyn Learner>) {
        let step = self.find_checkpoint_step(step);
        (
            step,
            self.by_step
                .get(&step)
                .unwrap_or(&self.initial)
                .create_checkpoint(),
        )
    }

    /// Resets the work counter after a learner has been restored.
    pub fn reset_work_counter(&mut self) {
        if let Some(work_since_checkpoint) = &mut self.work_since_checkpoint {
            *work_since_checkpoint = 0;
        }
    }

    /// Counts the `work` that brought `learner` to `step`, and takes a checkpoint if one is due.
    pub fn record_work(&mut self, work: usize, step: u64, learner: &dyn Learner) {
        let Some(work_since_checkpoint) = &mut self.work_since_checkpoint else {
            return;
        };
        *work_since_checkpoint += work;
        if *work_since_checkpoint
            > MIN_WORK_BETWEEN_CHECKPOINTS.max(MIN_WORK_PER_BYTE * learner.checkpoint_bytes())
        {
            *work_since_checkpoint = 0;
            self.by_step.insert(step, learner.create_checkpoint());
            self.evict_excess(step);
        }
    }

    /// Evicts checkpoints until the limits are met. Each time it removes the one whose neighbours
    /// are closest together, discounted by its distance from `current_step`.
    fn evict_excess(&mut self, current_step: u64) {
        while self.by_step.len() >= MAX_CHECKPOINTS || self.total_bytes() > MAX_TOTAL_BYTES {
            let steps: Vec<u64> = [0]
                .into_iter()
                .chain(self.by_step.keys().copied())
                .collect();
            let eviction_cost = |window: &[u64]| {
                let interval = (window[2] - window[0]) as f64;
                interval / (1.0 + window[1].abs_diff(current_step) as f64).powf(DISTANCE_EXPONENT)
            };
            let Some(cheapest) = steps
                .windows(3)
                .min_by(|a, b| eviction_cost(a).total_cmp(&eviction_cost(b)))
            else {
                break;
            };
            self.by_step.remove(&cheapest[1]);
        }
    }
}
