//! Per-prototype scores in SIMD lanes, and their argmin.

use bytemuck::{Pod, Zeroable};
use fearless_simd::f64x8;
use fearless_simd::prelude::*;

/// Prototypes in a block: as many `f64` as the widest vector holds.
pub(crate) const LANES: usize = 8;

/// One value for each prototype of a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lane(pub [f64; LANES]);

impl Lane {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: f64x8<S>) {
        vector.store_array(&mut self.0);
    }
}

/// One value for each prototype, padded to whole lanes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scores(pub Vec<Lane>);

impl Scores {
    #[inline(always)]
    pub fn resize(&mut self, count: usize) {
        self.0.resize(count.div_ceil(LANES), Lane::default());
    }

    #[inline(always)]
    pub fn values(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    /// Sets the lanes past `count` to a value that never wins.
    #[inline(always)]
    pub fn pad<S: Simd>(&mut self, simd: S, count: usize, padding: f64) {
        if let Some(last) = self.0.get_mut(count / LANES) {
            let is_used = lane_indices(simd).simd_lt((count % LANES) as f64);
            last.store(is_used.select(last.load(simd), f64x8::splat(simd, padding)));
        }
    }

    /// Returns the index and value of the lowest score. Ties go to the first.
    #[inline(always)]
    pub fn find_min<S: Simd>(&self, simd: S) -> (usize, f64) {
        find_min_cost(
            simd,
            self.0.iter().map(
                #[inline(always)]
                |lane| lane.load(simd),
            ),
        )
    }
}

#[inline(always)]
fn lane_indices<S: Simd>(simd: S) -> f64x8<S> {
    f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
}

/// Returns the index and value of the lowest cost. Ties go to the first.
#[inline(always)]
pub(crate) fn find_min_cost<S: Simd>(
    simd: S,
    costs: impl Iterator<Item = f64x8<S>>,
) -> (usize, f64) {
    let mut best = f64x8::splat(simd, f64::INFINITY);
    let mut indices = lane_indices(simd);
    let mut best_indices = indices;
    for cost in costs {
        best_indices = cost.simd_lt(best).select(indices, best_indices);
        best = best.min(cost);
        indices += LANES as f64;
    }
    let value = best.reduce_min();
    let first_index = best
        .simd_eq(value)
        .select(best_indices, f64x8::splat(simd, f64::MAX))
        .reduce_min();
    (first_index as u32 as usize, value)
}
