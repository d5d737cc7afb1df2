//! Squared distances from rows with one-hot codes to a point, without expanding the rows.
//!
//! A one-hot feature adds one of only two squares. Each lane holds a row and selects the square by
//! its code, so the sum still runs over all features in order.

use std::ops::Range;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::blocks::{LANES, Lane};
use super::mixed_matrix::MixedMatrix;
use super::row_layout::RowLayout;
use super::simd::vectorised;

/// SIMD vectors of rows processed per iteration, so that their sums form independent dependency
/// chains.
pub(super) const VECTORS_PER_BATCH: usize = 4;
pub(super) const BATCH_ROWS: usize = VECTORS_PER_BATCH * LANES;

/// A number for each row of a batch.
pub(super) type BatchLanes = [Lane; VECTORS_PER_BATCH];

#[inline(always)]
pub(super) fn get_lane_mut(lanes: &mut BatchLanes, index: usize) -> &mut f64 {
    &mut lanes[index / LANES].0[index % LANES]
}

/// Up to [`BATCH_ROWS`] rows without missing values, in feature-major order.
pub(super) struct OneHotBatch<'a> {
    values: &'a MixedMatrix,
    numbers: Vec<BatchLanes>,
    codes: Vec<BatchLanes>,
}

impl<'a> OneHotBatch<'a> {
    pub fn new(values: &'a MixedMatrix) -> Self {
        Self {
            numbers: vec![BatchLanes::default(); values.layout().numeric_features.len()],
            codes: vec![BatchLanes::default(); values.layout().one_hot_columns.len()],
            values,
        }
    }

    /// Loads at most `BATCH_ROWS` rows, one per lane. Unused lanes keep their previous values.
    pub fn load_rows(&mut self, rows: impl Iterator<Item = usize>) {
        for (index, row) in (0..BATCH_ROWS).zip(rows) {
            let numbers = self.values.get_numbers(row..row + 1);
            for (lanes, &number) in self.numbers.iter_mut().zip(numbers) {
                *get_lane_mut(lanes, index) = number;
            }
            let codes = self.values.get_codes(row..row + 1);
            for (lanes, &code) in self.codes.iter_mut().zip(codes) {
                *get_lane_mut(lanes, index) = f64::from(code);
            }
        }
    }

    /// Returns each row's squared distance to `point`.
    pub fn compute_distances(&self, point: &[f64]) -> BatchLanes {
        vectorised!(simd => compute_batch_distances(simd, self, point))
    }
}

/// Returns the squared distance of each loaded row to the dense `point`, one row per lane.
#[simd]
fn compute_batch_distances<S: Simd>(simd: S, rows: &OneHotBatch, point: &[f64]) -> BatchLanes {
    let RowLayout {
        one_hot_columns,
        off,
        on,
        ..
    } = rows.values.layout();
    let mut sums = [f64x8::splat(simd, 0.0); VECTORS_PER_BATCH];
    let mut numbers = rows.numbers.iter();
    let mut next_feature = 0;
    for (Range { start, end }, codes) in one_hot_columns.iter().cloned().zip(&rows.codes) {
        add_numeric_squares(simd, &mut sums, &point[next_feature..start], &mut numbers);
        let mut code = f64x8::splat(simd, start as f64);
        let levels = off[start..end].iter().zip(&on[start..end]);
        for ((off, on), value) in levels.zip(&point[start..end]) {
            let if_off = f64x8::splat(simd, (off - value) * (off - value));
            let if_on = f64x8::splat(simd, (on - value) * (on - value));
            for (sum, codes) in sums.iter_mut().zip(codes) {
                *sum += codes.load(simd).simd_eq(code).select(if_on, if_off);
            }
            code += 1.0;
        }
        next_feature = end;
    }
    add_numeric_squares(simd, &mut sums, &point[next_feature..], &mut numbers);
    let mut totals = BatchLanes::default();
    for (total, sum) in totals.iter_mut().zip(sums) {
        total.store(sum);
    }
    totals
}

/// Adds to `sums` the squared differences between `point` and the next `point.len()` of `features`.
#[inline(always)]
pub(super) fn add_numeric_squares<'a, S: Simd>(
    simd: S,
    sums: &mut [f64x8<S>; VECTORS_PER_BATCH],
    point: &[f64],
    features: &mut impl Iterator<Item = &'a BatchLanes>,
) {
    for (&value, lanes) in point.iter().zip(features) {
        for (sum, lane) in sums.iter_mut().zip(lanes) {
            let difference = lane.load(simd) - value;
            *sum += difference * difference;
        }
    }
}
