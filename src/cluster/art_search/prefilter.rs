//! An 8-bit quantised prefilter that rejects most of Fuzzy ART's neurons before exact scoring.
//!
//! A neuron's mismatch with an input, |w| − |X∧w|, is the sum of the amounts by which w exceeds X.
//! With weights rounded down and the input rounded up, the bytes give a lower bound on it. A neuron
//! whose bound is too large can neither pass nor win, so only the rest are scored in `f64`.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use crate::numeric::LANES;

/// The bytes in the widest SIMD vector, and so the neurons filtered at once.
const BYTE_LANES: usize = 64;
/// A weight of 1 quantises to this byte value.
const QUANTISATION_SCALE: f64 = 255.0;
/// A rejected neuron's mismatch exceeds the requested limit by at least this.
pub(super) const REJECTION_MARGIN: f64 = 0.5 / QUANTISATION_SCALE;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct ByteVector([u8; BYTE_LANES]);

/// A lower bound on each neuron's mismatch with one input, in units of 1/255.
#[derive(Default)]
pub(super) struct LowerBounds {
    quantised_input: Vec<u8>,
    bounds: Vec<ByteVector>,
}

#[derive(Clone, Default)]
pub(super) struct QuantisedPrefilter {
    /// Blocks of 64 neurons, with one vector per weight index.
    weights: Vec<ByteVector>,
    /// The largest mismatch at which each neuron still passes the vigilance test.
    max_mismatches: Vec<ByteVector>,
    neuron_count: usize,
}

/// Quantises a mismatch limit, adding one unit so that rounding cannot reject a valid neuron.
fn quantise_limit(mismatch: f64) -> u8 {
    (mismatch * QUANTISATION_SCALE + 1.0) as u8
}

impl QuantisedPrefilter {
    /// Stores the quantised `weights` of `neuron`, and the largest mismatch at which it passes the
    /// vigilance test. Appends a neuron if the index equals `neuron_count`.
    #[inline(always)]
    pub fn set_neuron(
        &mut self,
        neuron: usize,
        weights: impl ExactSizeIterator<Item = f64>,
        max_mismatch: f64,
    ) {
        let weight_count = weights.len();
        let block = neuron / BYTE_LANES;
        let lane = neuron % BYTE_LANES;
        if neuron == self.neuron_count {
            self.neuron_count += 1;
            self.weights.resize(
                (block + 1) * weight_count,
                ByteVector([u8::MAX; BYTE_LANES]),
            );
            self.max_mismatches
                .resize(block + 1, ByteVector([0; BYTE_LANES]));
        }
        for (bytes, weight) in self.weights[block * weight_count..].iter_mut().zip(weights) {
            bytes.0[lane] = (weight * QUANTISATION_SCALE) as u8;
        }
        self.max_mismatches[block].0[lane] = quantise_limit(max_mismatch);
    }

    /// Writes each neuron's mismatch bound to `lower_bounds`, and returns the minimum.
    #[inline(always)]
    pub fn compute_lower_bounds<S: Simd>(
        &self,
        simd: S,
        input: &[f64],
        lower_bounds: &mut LowerBounds,
    ) -> f64 {
        lower_bounds.quantised_input.resize(input.len(), 0);
        for (byte, x) in lower_bounds.quantised_input.iter_mut().zip(input) {
            *byte = (x * QUANTISATION_SCALE).ceil() as u8;
        }
        lower_bounds
            .bounds
            .resize(self.max_mismatches.len(), ByteVector([0; BYTE_LANES]));
        let mut min_bound = u8x64::splat(simd, u8::MAX);
        for (block, bound) in self
            .weights
            .chunks_exact(input.len())
            .zip(&mut lower_bounds.bounds)
        {
            // Two independent accumulators shorten the dependency chain.
            let mut sums = [u8x64::splat(simd, 0); 2];
            for (pair, input_pair) in block
                .as_chunks::<2>()
                .0
                .iter()
                .zip(lower_bounds.quantised_input.as_chunks::<2>().0)
            {
                for half in 0..2 {
                    let weights = u8x64::load_array_ref(simd, &pair[half].0);
                    sums[half] =
                        sums[half].saturating_add(weights.saturating_sub(input_pair[half]));
                }
            }
            let sum = sums[0].saturating_add(sums[1]);
            sum.store_array(&mut bound.0);
            min_bound = min_bound.min(sum);
        }
        f64::from(min_bound.reduce_min()) / QUANTISATION_SCALE
    }

    /// Writes to `blocks` the 8-neuron blocks that contain a bound of at most `mismatch_limit`, or
    /// if that is `None`, of at most the neuron's vigilance limit.
    #[inline(always)]
    pub fn find_candidate_blocks<S: Simd>(
        &self,
        simd: S,
        lower_bounds: &LowerBounds,
        mismatch_limit: Option<f64>,
        blocks: &mut Vec<usize>,
    ) {
        let shared_limit = mismatch_limit
            .map(|mismatch_limit| ByteVector([quantise_limit(mismatch_limit); BYTE_LANES]));
        blocks.clear();
        for (wide_block, (bound, max_mismatch)) in lower_bounds
            .bounds
            .iter()
            .zip(&self.max_mismatches)
            .enumerate()
        {
            let bound = u8x64::load_array_ref(simd, &bound.0);
            let limit =
                u8x64::load_array_ref(simd, &shared_limit.as_ref().unwrap_or(max_mismatch).0);
            let mut candidate_mask = bound.simd_le(limit).to_bitmask();
            while candidate_mask != 0 {
                let block = candidate_mask.trailing_zeros() as usize / LANES;
                candidate_mask &= !(0xff << (block * LANES));
                blocks.push(wide_block * (BYTE_LANES / LANES) + block);
            }
        }
        while blocks
            .pop_if(|block| *block * LANES >= self.neuron_count)
            .is_some()
        {}
    }
}
