//! Assigns many rows to their best prototypes.
//!
//! Rows are first scored approximately by ½|c|² − x·c, one multiply-add per feature, with a bound
//! on the rounding error. Only a row whose two best scores are within that bound is rescored
//! exactly in `f64`, so the result always equals the exact one. A one-hot column costs one
//! addition, however many features it has.

use std::ops::Range;
use std::sync::OnceLock;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::hamerly_bounds::{HamerlyBounds, TileBounds};
use super::quantised_prototypes::{PROTOTYPES_PER_GROUP, QuantisedPrototypes};
use super::top_two::{Tile, find_approximate_winners};
use crate::numeric::blocks::{LANES, Metric, PackedPrototypes, Scores};
use crate::numeric::distances::transpose_8x8;
use crate::numeric::labels::Reassignment;
use crate::numeric::matrix::Matrix;
use crate::numeric::points::Points;
use crate::numeric::quantisation::{PrefilterPrecision, TILE_ROWS, TileColumn};
use crate::numeric::scalar::normalise;
use crate::numeric::simd::vectorised;
use crate::parallel::Parallel;
use crate::{Result, Watch};

/// Below this many multiply-adds, a second thread costs more than it saves.
const MIN_OPERATIONS_PER_THREAD: usize = 1 << 22;
/// The fixed cost per row, expressed as a number of extra prototypes.
const OVERHEAD_PROTOTYPES: usize = 8;
/// The fixed cost per prototype, expressed as a number of extra features.
const OVERHEAD_FEATURES: usize = 4;
/// The cost of looking up one code, expressed as a number of numeric features.
const FEATURES_PER_CODE: usize = 4;
/// The maximum rows labelled per batch, which keeps the list of reassignments small.
const MAX_BATCH_ROWS: usize = 2048;

/// Rows for one thread to label.
pub(crate) struct RowChunk<'a> {
    first_row: usize,
    labels: &'a mut [u32],
    bounds: Option<TileBounds<'a>>,
}

/// Prototypes prepared for a best-match search over a set of points.
pub(crate) struct PrototypeSearch<'a> {
    points: &'a Points,
    prototypes: &'a Matrix,
    /// Built when a row first needs exact scores.
    exact: OnceLock<PackedPrototypes>,
    metric: Metric,
    should_normalise_rows: bool,
    quantised: QuantisedPrototypes,
}

impl<'a> PrototypeSearch<'a> {
    pub fn new_euclidean(points: &'a Points, prototypes: &'a Matrix) -> Self {
        Self::new(points, prototypes, Metric::SquaredDistance, false)
    }

    /// With `should_normalise_rows`, exact scoring first scales each row to unit length.
    pub fn new(
        points: &'a Points,
        prototypes: &'a Matrix,
        metric: Metric,
        should_normalise_rows: bool,
    ) -> Self {
        Self {
            points,
            prototypes,
            exact: OnceLock::new(),
            metric,
            should_normalise_rows,
            quantised: QuantisedPrototypes::new(points, prototypes, metric),
        }
    }

    /// Splits `labels` into one chunk per thread that is worth using. Any `bounds` must be up to
    /// date with these prototypes, and need the Euclidean metric.
    pub fn split_chunks<'l>(
        &self,
        labels: &'l mut [u32],
        bounds: Option<&'l mut HamerlyBounds>,
    ) -> Vec<RowChunk<'l>> {
        let layout = self.points.layout();
        let feature_cost =
            layout.numeric_features.len() + FEATURES_PER_CODE * layout.one_hot_columns.len();
        let work = labels.len()
            * (self.prototypes.len() + OVERHEAD_PROTOTYPES)
            * (feature_cost + OVERHEAD_FEATURES);
        let thread_count =
            (work / MIN_OPERATIONS_PER_THREAD).clamp(1, rayon::current_num_threads());
        let chunk_size = labels
            .len()
            .div_ceil(thread_count)
            .next_multiple_of(TILE_ROWS)
            .max(TILE_ROWS);
        let mut chunk_bounds = bounds
            .into_iter()
            .flat_map(|bounds| bounds.split_chunks(chunk_size));
        let make_chunk = |(first_row, labels)| RowChunk {
            first_row,
            labels,
            bounds: chunk_bounds.next(),
        };
        (0..)
            .step_by(chunk_size)
            .zip(labels.chunks_mut(chunk_size))
            .map(make_chunk)
            .collect()
    }

    /// Returns the index of each point's best prototype.
    pub fn classify(&self, watch: &Watch) -> Result<Vec<u32>> {
        let mut labels = vec![0; self.points.len()];
        self.split_chunks(&mut labels, None)
            .try_par_for_each(|chunk| self.update_labels(chunk, watch, |_| ()))?;
        Ok(labels)
    }

    /// Updates a chunk's labels, and calls `on_reassigned` with each batch of changes.
    pub fn update_labels(
        &self,
        mut chunk: RowChunk,
        watch: &Watch,
        mut on_reassigned: impl FnMut(&[Reassignment]),
    ) -> Result<()> {
        let batch_size = (MIN_OPERATIONS_PER_THREAD
            / (self.quantised.coefficients.len() * PROTOTYPES_PER_GROUP
                + self.quantised.one_hot_terms.len()))
        .clamp(1, MAX_BATCH_ROWS)
        .next_multiple_of(TILE_ROWS);
        let mut reassignments = Vec::new();
        for start in (0..chunk.labels.len()).step_by(batch_size) {
            watch.check_cancelled()?;
            reassignments.clear();
            let row_range = start..chunk.labels.len().min(start + batch_size);
            // Each row format has its own monomorphised loop, with no format test inside.
            vectorised!(simd => {
                let kernel = match (self.points.has_one_hot_columns(), self.points.prefilter().precision) {
                    (false, PrefilterPrecision::F32) => relabel_rows::<_, false, false>,
                    (false, PrefilterPrecision::I16Pairs) => relabel_rows::<_, false, true>,
                    (true, PrefilterPrecision::F32) => relabel_rows::<_, true, false>,
                    (true, PrefilterPrecision::I16Pairs) => relabel_rows::<_, true, true>,
                };
                kernel(simd, self, &mut chunk, row_range, &mut reassignments)
            });
            on_reassigned(&reassignments);
        }
        Ok(())
    }

    /// Returns the best prototype by exact `f64` scores.
    #[inline(always)]
    fn find_exact_winner<S: Simd>(&self, simd: S, row: &[f64], scores: &mut Scores) -> u32 {
        let exact = self
            .exact
            .get_or_init(|| PackedPrototypes::new(self.prototypes));
        if !self.should_normalise_rows {
            return exact.find_best(simd, self.metric, row, scores).0 as u32;
        }
        let mut unit = row.to_vec();
        normalise(&mut unit);
        exact.find_best(simd, self.metric, &unit, scores).0 as u32
    }

    /// Sets `sums` to what the one-hot columns of a tile's `rows` add to each prototype's score.
    #[inline(always)]
    fn sum_one_hot_terms<S: Simd>(&self, simd: S, rows: Range<usize>, sums: &mut [TileColumn]) {
        let codes = self.points.get_codes(rows);
        let blocks = self
            .quantised
            .one_hot_terms
            .chunks_exact(self.points.feature_count());
        for (terms, sums) in blocks.zip(sums.as_chunks_mut::<LANES>().0) {
            let column_count = self.points.layout().one_hot_columns.len();
            for (first, codes) in (0..TILE_ROWS)
                .step_by(LANES)
                .zip(codes.chunks(LANES * column_count))
            {
                let mut square = [f32x8::splat(simd, 0.0); LANES];
                for (sum, codes) in square.iter_mut().zip(codes.chunks_exact(column_count)) {
                    *sum = sum_terms(simd, terms, codes);
                }
                for (column, row_sums) in sums.iter_mut().zip(transpose_8x8(square)) {
                    row_sums.store_slice(&mut column.0[first..first + LANES]);
                }
            }
        }
    }
}

/// Sums the terms that `codes` select. Two alternating accumulators halve the dependency chain.
#[inline(always)]
fn sum_terms<S: Simd>(simd: S, terms: &[[f32; LANES]], codes: &[u32]) -> f32x8<S> {
    let mut sums = [f32x8::splat(simd, 0.0); 2];
    for &code in codes {
        if let Some(term) = terms.get(code as usize) {
            sums = [sums[1], sums[0] + f32x8::load_array_ref(simd, term)];
        }
    }
    sums[0] + sums[1]
}

/// Labels the rows in `row_range`, which is relative to `chunk`, and appends the changes to
/// `reassignments`. It skips tiles whose bounds still hold, and computes exact scores only where
/// the approximate ones are inconclusive.
#[simd]
fn relabel_rows<S: Simd, const HAS_CODES: bool, const IS_I16: bool>(
    simd: S,
    search: &PrototypeSearch,
    chunk: &mut RowChunk,
    row_range: Range<usize>,
    reassignments: &mut Vec<Reassignment>,
) {
    let rows = chunk.first_row + row_range.start..chunk.first_row + row_range.end;
    let labels = &mut chunk.labels[row_range];
    let points = search.points;
    let prefilter = points.prefilter();
    let column_count = prefilter
        .precision
        .column_count(points.layout().numeric_features.len());
    let tile_columns = &prefilter.tile_columns[rows.start / TILE_ROWS * (column_count + 1)..];
    let tiles = tile_columns.chunks_exact(column_count + 1);
    let mut scores = Scores::default();
    let mut buffer = Vec::new();
    let mut one_hot_scores = vec![
        TileColumn([0.0; TILE_ROWS]);
        search.quantised.one_hot_terms.len() / points.feature_count()
            * LANES
    ];
    for ((tile, labels), first) in tiles
        .zip(labels.chunks_mut(TILE_ROWS))
        .zip(rows.step_by(TILE_ROWS))
    {
        let mut tile_bounds = None;
        if let Some(chunk_bounds) = &mut chunk.bounds {
            let limits = &mut chunk_bounds.limits[(first - chunk.first_row) / TILE_ROWS];
            let is_still_valid = |all, limit: &f32| all & (*limit > chunk_bounds.max_drift);
            if limits.0.iter().fold(true, is_still_valid) {
                continue;
            }
            tile_bounds = Some((limits, chunk_bounds.min_drift));
        }
        let mut winners = [0; TILE_ROWS];
        let mut tile = Tile {
            features: &tile[..column_count],
            norms: &tile[column_count],
            one_hot_scores: None,
        };
        if HAS_CODES {
            search.sum_one_hot_terms(simd, first..first + labels.len(), &mut one_hot_scores);
            tile.one_hot_scores = Some(&one_hot_scores);
        }
        let uncertain_mask = find_approximate_winners::<S, IS_I16>(
            simd,
            &search.quantised,
            tile,
            &mut winners,
            tile_bounds,
        );
        let used_mask = (1 << labels.len()) - 1;
        for lane in iter_set_bits(uncertain_mask & used_mask) {
            winners[lane] = search.find_exact_winner(
                simd,
                points.get_dense_row(first + lane, &mut buffer),
                &mut scores,
            );
        }
        for lane in iter_set_bits(find_changed_labels(simd, labels, &winners)) {
            reassignments.push(Reassignment {
                row: (first + lane) as u32,
                from: labels[lane],
                to: winners[lane],
            });
            labels[lane] = winners[lane];
        }
    }
}

/// Returns a bit mask of the labels that differ from `winners`.
#[inline(always)]
fn find_changed_labels<S: Simd>(simd: S, labels: &[u32], winners: &[u32; TILE_ROWS]) -> u64 {
    let lanes = S::f32s::LEN;
    let mut bits = 0;
    if let Ok(full_tile) = <&[u32; TILE_ROWS]>::try_from(labels) {
        for offset in (0..TILE_ROWS).step_by(lanes) {
            let old = S::u32s::from_slice(simd, &full_tile[offset..offset + lanes]);
            let new = S::u32s::from_slice(simd, &winners[offset..offset + lanes]);
            bits |= (!old.simd_eq(new)).to_bitmask() << offset;
        }
    } else {
        for (lane, (old, new)) in labels.iter().zip(winners).enumerate() {
            bits |= u64::from(old != new) << lane;
        }
    }
    bits
}

/// Yields the indices of the set bits, lowest first.
#[inline(always)]
fn iter_set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
