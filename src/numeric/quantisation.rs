//! The prefilter's precision. `i16` takes half the memory of `f32`, and x86 multiplies twice as
//! many at once, but more rows then need the exact fallback.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::DVectorView;

/// Rows in a tile: two of the widest vectors.
pub(super) const TILE_ROWS: usize = 32;
/// With fewer features, ranking the scores costs more than computing them, so `i16` gains nothing.
const MIN_I16_FEATURES: usize = 16;
/// Each row is scaled to this norm before rounding, so that no feature overflows an `i16`.
pub(super) const QUANTISED_ROW_NORM: f32 = 32_700.0;
/// The largest prototype norm in quantisation steps, so that no dot product with a row overflows an
/// `i32`. It leaves room for rounding, which can add √`feature_count` / 2 to both norms.
const MAX_QUANTISED_PROTOTYPE_NORM: f64 = 60_000.0;
/// Smaller norms are raised to this, because their squares may have underflowed.
const MIN_NORM: f32 = 1e-9;
/// With more features, rounding could exceed that overflow margin.
const MAX_I16_FEATURES: usize = 1 << 20;

/// Four bytes for each row of a tile.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct TileColumn(pub [f32; TILE_ROWS]);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PrefilterPrecision {
    /// A tile column holds one feature as `f32`.
    F32,
    /// A tile column's bits hold two features, quantised to `i16`.
    I16Pairs,
}

impl PrefilterPrecision {
    pub fn for_feature_count(feature_count: usize) -> Self {
        // NEON takes four instructions for what x86 does in two, and is faster in `f32`.
        let is_x86 = cfg!(target_arch = "x86_64");
        if is_x86 && (MIN_I16_FEATURES..=MAX_I16_FEATURES).contains(&feature_count) {
            Self::I16Pairs
        } else {
            Self::F32
        }
    }

    /// Returns the number of tile columns that `feature_count` features take.
    pub fn column_count(self, feature_count: usize) -> usize {
        match self {
            Self::F32 => feature_count,
            Self::I16Pairs => feature_count.div_ceil(2),
        }
    }
}

/// Quantises a tile of `floats` into `pairs`. The last column of each holds the row norms.
#[simd]
pub(super) fn quantise_tile<S: Simd>(simd: S, floats: &[TileColumn], pairs: &mut [TileColumn]) {
    let (features, norms) = floats.split_at(floats.len() - 1);
    let (pairs, output_norms) = pairs.split_at_mut(pairs.len() - 1);
    // `max` would turn NaN into a number.
    output_norms[0].0 = (norms[0].0).map(|norm| norm.clamp(MIN_NORM, f32::INFINITY));
    let scales = output_norms[0].0.map(|norm| QUANTISED_ROW_NORM / norm);
    let lanes = S::f32s::LEN;
    for (feature_pair, pair) in features.chunks(2).zip(pairs) {
        for offset in (0..TILE_ROWS).step_by(lanes) {
            let factor = S::f32s::from_slice(simd, &scales[offset..offset + lanes]);
            let mut bits = S::i32s::splat(simd, 0);
            for (column, shift) in feature_pair.iter().zip([0, i16::BITS]) {
                let value = S::f32s::from_slice(simd, &column.0[offset..offset + lanes]);
                let quantised: S::i32s = (value * factor).round_ties_even().to_int();
                bits |= (quantised & i32::from(u16::MAX)) << shift;
            }
            bits.bitcast::<S::f32s>()
                .store_slice(&mut pair.0[offset..offset + lanes]);
        }
    }
}

/// Quantises prototypes to `i16`, with one step size for all of them.
pub(super) struct Quantiser {
    pub step_size: f64,
}

impl Quantiser {
    /// Chooses the step size for vectors within `max_norm` whose values are within `max_magnitude`.
    pub fn new(max_norm: f64, max_magnitude: f64) -> Self {
        let step_size = (max_norm / MAX_QUANTISED_PROTOTYPE_NORM)
            .max(max_magnitude / f64::from(QUANTISED_ROW_NORM));
        Self {
            step_size: step_size.max(f64::from(MIN_NORM)),
        }
    }

    /// Writes `vector` to `quantised`, and returns the norm of the rounding error. Overwrites
    /// `vector`.
    pub fn quantise(&self, vector: &mut [f64], quantised: &mut [i16]) -> f64 {
        /// Adding this leaves the nearest integer in the lowest mantissa bits.
        const ROUNDING_CONSTANT: f64 = 1.5 * (1u64 << (f64::MANTISSA_DIGITS - 1)) as f64;
        let scale = 1.0 / self.step_size;
        for (value, quantised) in vector.iter_mut().zip(quantised) {
            let exact = *value * scale;
            *quantised = (exact + ROUNDING_CONSTANT).to_bits() as i16;
            *value = exact - (exact + ROUNDING_CONSTANT - ROUNDING_CONSTANT);
        }
        DVectorView::from(&*vector).norm() * self.step_size
    }

    /// Bounds the error that quantising both adds to the dot product of a prototype and a row of
    /// unit norm.
    pub fn compute_error_bound(
        feature_count: usize,
        max_norm: f64,
        max_rounding_error: f64,
    ) -> f64 {
        let row_rounding_error =
            0.5 * (feature_count as f64).sqrt() / f64::from(QUANTISED_ROW_NORM);
        row_rounding_error * (max_norm + max_rounding_error) + max_rounding_error
    }
}
