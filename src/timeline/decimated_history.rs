//! A history of values sampled at increasing intervals, within a memory budget.

use std::collections::BTreeMap;

/// Returns the next number after `number` in the sequence 1, 2, … 32, 34, 36, …, whose spacing
/// doubles at each power of two.
pub(super) fn next_sample_index(number: u64) -> u64 {
    let spacing = 1 << number.max(16).ilog2().saturating_sub(4);
    (number / spacing + 1) * spacing
}

pub(super) struct DecimatedHistory<T> {
    entries: BTreeMap<u64, T>,
    max_weights: usize,
    /// The model's weight count when it was last sampled.
    weights_per_entry: usize,
}

impl<T> DecimatedHistory<T> {
    /// Creates an empty history. `max_weights` is the budget for all entries, as a number of
    /// weights rather than bytes.
    pub fn new(max_weights: usize) -> Self {
        Self {
            entries: BTreeMap::new(),
            max_weights,
            weights_per_entry: 0,
        }
    }

    pub fn should_record(&self, index: u64) -> bool {
        let is_sample_index = index == 0 || next_sample_index(index - 1) == index;
        is_sample_index && self.entries.len() * self.weights_per_entry < self.max_weights
    }

    /// Records `value` at `index`, a step or epoch number. `weights_per_entry` is the weight count
    /// of the model that it came from.
    pub fn insert(&mut self, index: u64, value: T, weights_per_entry: usize) {
        self.weights_per_entry = weights_per_entry;
        self.entries.insert(index, value);
    }

    pub fn iter_before(&self, index: u64) -> impl Iterator<Item = (u64, &T)> {
        self.entries
            .range(..index)
            .map(|(index, value)| (*index, value))
    }
}
