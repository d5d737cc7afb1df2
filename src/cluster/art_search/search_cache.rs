//! A per-row cache of ART search results, revalidated against only the neurons that have changed.
//!
//! Late in a run, most rows change no weight and most neurons stay constant. Such rows can be
//! searched in any order, so they are searched ahead in parallel. A cached result is still valid if
//! no changed neuron would now be chosen before its winner. If the winner itself has changed, it
//! must also still beat all other neurons.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::search::{CategorySearch, ScoreScope, SearchBuffers};
use super::weights::ArtWeights;
use crate::numeric::{MixedMatrix, UNKNOWN, vectorised};
use crate::parallel::Parallel;

/// Lookahead is worthwhile once this many rows pass between two weight updates.
const MIN_UPDATE_INTERVAL: usize = 48;
/// The lookahead length as a multiple of that interval. It is small, as an update forces the
/// remaining rows to be revalidated.
const LOOKAHEAD_FACTOR: usize = 2;
/// If more than one neuron in this many has changed, a full search is as fast as revalidation.
const MIN_NEURONS_PER_CHANGED: usize = 4;
/// Choice values closer than this are resolved by a full search.
const TIE_TOLERANCE: f64 = 1e-12;
/// Each thread gets this many chunks for load balancing, each of at least `MIN_ROWS_PER_CHUNK`
/// rows.
const CHUNKS_PER_THREAD: usize = 2;
const MIN_ROWS_PER_CHUNK: usize = 64;

/// The search result of a row that changed no weight.
#[derive(Clone, Copy)]
struct CachedSearch {
    /// The number of weight updates made before this result was computed.
    version: u64,
    /// The winner's choice value, negated.
    cost: f64,
    /// A lower bound on the cost of every other neuron.
    runner_up_cost: f64,
    /// `UNKNOWN` if no neuron passed.
    winner: u32,
    round_count: u32,
}

impl CachedSearch {
    /// The entry of a row that would change a weight, or has not been searched.
    const NONE: Self = Self {
        version: u64::MAX,
        cost: 0.0,
        runner_up_cost: 0.0,
        winner: UNKNOWN,
        round_count: 0,
    };

    /// The winner if it was accepted in the first round, and otherwise `UNKNOWN`.
    fn label(self) -> u32 {
        if self.round_count == 1 {
            self.winner
        } else {
            UNKNOWN
        }
    }
}

#[derive(Default)]
pub(in crate::cluster) struct SearchCache {
    /// One entry per row, allocated at the first lookahead.
    entries: Vec<CachedSearch>,
    version: u64,
    /// For each neuron, the value of `version` after its last update.
    neuron_versions: Vec<u64>,
    /// Rows since the last weight update, and an exponential moving average of the rows between
    /// updates.
    rows_since_update: usize,
    mean_update_interval: usize,
}

/// A clone begins empty, which keeps checkpoints small.
impl Clone for SearchCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl SearchCache {
    pub fn record_unchanging_rows(&mut self, row_count: usize) {
        self.rows_since_update += row_count;
    }

    /// Records that the weights of `neuron` changed, so that every entry needs revalidation, and
    /// updates the mean interval between updates.
    pub fn record_update(&mut self, neuron: usize) {
        self.version += 1;
        self.neuron_versions
            .resize(self.neuron_versions.len().max(neuron + 1), 0);
        self.neuron_versions[neuron] = self.version;
        self.mean_update_interval =
            (3 * self.mean_update_interval + std::mem::take(&mut self.rows_since_update)) / 4;
    }

    /// The number of rows to search ahead, or 0 if updates are too frequent.
    pub fn lookahead_rows(&self) -> usize {
        let interval = self.rows_since_update.max(self.mean_update_interval);
        if interval < MIN_UPDATE_INTERVAL {
            0
        } else {
            LOOKAHEAD_FACTOR * interval
        }
    }

    /// Returns the entry for `row` if no weight has changed since it was computed.
    fn get_current_entry(&self, row: usize) -> Option<CachedSearch> {
        self.entries
            .get(row)
            .copied()
            .filter(|entry| entry.version == self.version)
    }

    /// Returns the number of search rounds for `row`, if it is known to leave the current weights
    /// unchanged.
    #[inline]
    pub fn get_round_count(&self, row: usize) -> Option<u64> {
        self.get_current_entry(row)
            .map(|entry| entry.round_count.into())
    }

    /// Returns the label of `row`, if its entry is current.
    pub fn get_label(&self, row: usize) -> Option<u32> {
        self.get_current_entry(row).map(CachedSearch::label)
    }

    /// Updates the entries of `rows` in parallel. `can_grow` is whether a row that matches no
    /// neuron would create a category.
    pub fn refresh_rows<M: ArtWeights>(
        &mut self,
        rows: &[usize],
        points: &MixedMatrix,
        category_search: &CategorySearch<M>,
        can_grow: bool,
    ) {
        self.entries.resize(points.len(), CachedSearch::NONE);
        self.neuron_versions
            .resize(category_search.art_weights.len(), 0);
        let oldest_version = rows
            .iter()
            .map(|&row| self.entries[row].version)
            .min()
            .unwrap_or(u64::MAX);
        let changed = Vec::from_iter(
            (0..self.neuron_versions.len())
                .filter(|&neuron| self.neuron_versions[neuron] > oldest_version),
        );
        let are_few = changed.len() * MIN_NEURONS_PER_CHANGED <= self.neuron_versions.len();
        let validator = CacheValidator {
            cache: self,
            changed: are_few.then(|| (category_search.select_neurons(&changed), changed)),
            points,
            category_search,
            can_grow,
        };
        let mut entries = vec![CachedSearch::NONE; rows.len()];
        let chunk_rows = rows
            .len()
            .div_ceil(CHUNKS_PER_THREAD * rayon::current_num_threads())
            .max(MIN_ROWS_PER_CHUNK);
        let chunks = entries.chunks_mut(chunk_rows).zip(rows.chunks(chunk_rows));
        chunks.par_for_each(
            |(entries, rows)| vectorised!(simd => refresh_entries(simd, &validator, rows, entries)),
        );
        for (&row, entry) in rows.iter().zip(entries) {
            self.entries[row] = entry;
        }
    }
}

struct CacheValidator<'a, M> {
    cache: &'a SearchCache,
    points: &'a MixedMatrix,
    category_search: &'a CategorySearch<M>,
    /// The neurons that have changed since the oldest entry, with their indices. `None` if there
    /// are too many.
    changed: Option<(CategorySearch<M>, Vec<usize>)>,
    can_grow: bool,
}

impl<M: ArtWeights> CacheValidator<'_, M> {
    /// Returns `old` updated to the current version, or `None` if it needs a full search.
    #[inline(always)]
    fn revalidate_entry<S: Simd>(
        &self,
        simd: S,
        row: usize,
        old: CachedSearch,
        scratch: &mut Vec<f64>,
        buffers: &mut SearchBuffers<M>,
    ) -> Option<CachedSearch> {
        let version = self.cache.version;
        if old.version == version {
            return Some(old);
        }
        // Search again unless the first choice was accepted: a reset neuron may have changed.
        let (Some((changed, neurons)), winner @ ..UNKNOWN) = (&self.changed, old.label()) else {
            return None;
        };
        let winner_index = neurons.binary_search(&(winner as usize)).ok();
        let (min_other_cost, winner_cost) = changed.score_against_others(
            simd,
            self.points.get_dense_row(row, scratch),
            winner_index,
            buffers,
        );
        let runner_up_cost = old.runner_up_cost.min(min_other_cost);
        // Weights never increase, so a neuron that contains a row always will.
        let (cost, cost_limit) = if self.cache.neuron_versions[winner as usize] > old.version {
            (winner_cost?, runner_up_cost)
        } else {
            (old.cost, min_other_cost)
        };
        (cost + TIE_TOLERANCE < cost_limit).then_some(CachedSearch {
            version,
            cost,
            runner_up_cost,
            ..old
        })
    }

    /// Runs a full search. Returns `CachedSearch::NONE` if the row would change a weight.
    #[inline(always)]
    fn search_row<S: Simd>(
        &self,
        simd: S,
        row: usize,
        scratch: &mut Vec<f64>,
        buffers: &mut SearchBuffers<M>,
    ) -> CachedSearch {
        let result = self.category_search.search_row(
            simd,
            self.points.get_dense_row(row, scratch),
            ScoreScope::Candidates,
            buffers,
        );
        let changes_weights = match result.accepted {
            Some(neuron) => !self
                .category_search
                .art_weights
                .contains_input(neuron, &buffers.input),
            None => self.can_grow && buffers.input_norm > 0.0,
        };
        if changes_weights {
            return CachedSearch::NONE;
        }
        CachedSearch {
            version: self.cache.version,
            cost: result.cost,
            runner_up_cost: self
                .category_search
                .compute_runner_up_bound(simd, result, buffers),
            winner: result.accepted.map_or(UNKNOWN, |neuron| neuron as u32),
            round_count: result.round_count as u32,
        }
    }
}

/// Writes to `entries` the current result for each of `rows`, by revalidating its cached entry or
/// else by a full search.
#[simd]
fn refresh_entries<S: Simd, M: ArtWeights>(
    simd: S,
    validator: &CacheValidator<M>,
    rows: &[usize],
    entries: &mut [CachedSearch],
) {
    let mut buffers = SearchBuffers::default();
    let mut scratch = Vec::new();
    for (&row, entry) in rows.iter().zip(entries) {
        *entry = match validator.revalidate_entry(
            simd,
            row,
            validator.cache.entries[row],
            &mut scratch,
            &mut buffers,
        ) {
            Some(revalidated) => revalidated,
            None => validator.search_row(simd, row, &mut scratch, &mut buffers),
        };
    }
}
