//! Moves prototypes towards a row, and scores the next row while they are still in registers.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::layout::{PackedPrototypes, UNROLLED_BLOCKS, score_blocks};
use super::metric::Metric;
use super::scores::{LANES, Lane, Scores};

/// A block is updated this many iterations before it is normalised, which hides the latency of its
/// square root.
const PIPELINE_DEPTH: usize = 2;
/// Blocks that are normalised together. More would not fit in the registers.
const NORMALISED_BLOCKS_PER_PASS: usize = 2;

/// The update for one presented row. Pass constants for `metric` and `should_normalise`, so that
/// their branches compile away.
#[derive(Clone, Copy)]
pub(crate) struct WeightUpdate<'a> {
    pub target: &'a [f64],
    /// Whether updated prototypes are rescaled to unit length.
    pub should_normalise: bool,
    pub next_row: &'a [f64],
    pub metric: Metric,
}

/// 1/‖w‖ in double-double precision: `inverse + remainder`.
#[derive(Clone, Copy)]
struct InverseNorm<S: Simd> {
    inverse: f64x8<S>,
    remainder: f64x8<S>,
}

impl PackedPrototypes {
    /// Moves each prototype towards the target by its rate, and scores the next row. `deferred` is
    /// a scratch buffer.
    #[inline(always)]
    pub fn update_and_score<S: Simd>(
        &mut self,
        simd: S,
        update: WeightUpdate,
        rates: &[Lane],
        deferred: &mut Vec<usize>,
        scores: &mut Scores,
    ) {
        let (groups, singles) = scores.0.as_chunks_mut::<UNROLLED_BLOCKS>();
        deferred.clear();
        for (index, scores) in groups.iter_mut().enumerate() {
            self.update_blocks(
                simd,
                update,
                index * UNROLLED_BLOCKS,
                rates,
                deferred,
                scores,
            );
        }
        for (index, score) in singles.iter_mut().enumerate() {
            self.update_blocks(
                simd,
                update,
                groups.len() * UNROLLED_BLOCKS + index,
                rates,
                deferred,
                std::array::from_mut(score),
            );
        }
        if update.should_normalise {
            let grouped_blocks = scores.0.len() / UNROLLED_BLOCKS * UNROLLED_BLOCKS;
            let (pairs, singles) =
                deferred.split_at(deferred.partition_point(|&block| block < grouped_blocks));
            self.update_and_normalise::<S, 1>(simd, update, rates, singles, scores);
            self.update_and_normalise::<S, NORMALISED_BLOCKS_PER_PASS>(
                simd, update, rates, pairs, scores,
            );
        }
        scores.pad(simd, self.count, f64::INFINITY);
    }

    /// Updates and scores `N` blocks. Blocks that need normalising are only appended to `deferred`.
    #[inline(always)]
    fn update_blocks<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        update: WeightUpdate,
        first: usize,
        rates: &[Lane],
        deferred: &mut Vec<usize>,
        scores: &mut [Lane; N],
    ) {
        let feature_count = update.target.len();
        let zero = f64x8::splat(simd, 0.0);
        let mut block_rates = [zero; N];
        let mut rate_sum = zero;
        let next_row = &update.next_row[..feature_count];
        let rest = &mut self.lanes[first * feature_count..];
        for (rate, lane) in block_rates.iter_mut().zip(&rates[first..first + N]) {
            *rate = lane.load(simd);
            rate_sum += *rate;
        }
        if rate_sum.simd_eq(zero).all_true() {
            score_blocks(simd, update.metric, rest, next_row, scores);
            return;
        }
        if update.should_normalise {
            deferred.extend((first..first + N).step_by(NORMALISED_BLOCKS_PER_PASS));
            return;
        }
        let blocks = split_blocks::<N>(rest, feature_count);
        let mut sums = [zero; N];
        for feature in 0..feature_count {
            for block in 0..N {
                let weight = move_towards(
                    simd,
                    &mut blocks[block][feature],
                    block_rates[block],
                    update.target[feature],
                );
                sums[block] = update
                    .metric
                    .accumulate(sums[block], weight, next_row[feature]);
            }
        }
        for block in 0..N {
            scores[block].store(sums[block]);
        }
    }

    /// Updates, normalises and scores the listed blocks in a software pipeline. A block's norm is
    /// known only after its update, so that update shares a loop with an earlier block's division.
    #[inline(always)]
    fn update_and_normalise<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        update: WeightUpdate,
        rates: &[Lane],
        first_blocks: &[usize],
        scores: &mut Scores,
    ) {
        let feature_count = update.target.len();
        let zero = f64x8::splat(simd, 0.0);
        let next_row = &update.next_row[..feature_count];
        let mut inverse_norms = [[InverseNorm {
            inverse: zero,
            remainder: zero,
        }; N]; PIPELINE_DEPTH];
        let iteration_count = if first_blocks.is_empty() {
            0
        } else {
            first_blocks.len() + PIPELINE_DEPTH
        };
        for iteration in 0..iteration_count {
            let block_to_update = first_blocks.get(iteration).copied();
            let block_to_normalise = iteration
                .checked_sub(PIPELINE_DEPTH)
                .map(|iteration| first_blocks[iteration]);
            let (front, back) = self.lanes.split_at_mut(
                block_to_update.unwrap_or(self.count.div_ceil(LANES)) * feature_count,
            );
            let mut block_rates = [zero; N];
            let mut squares = [zero; N];
            let mut sums = [zero; N];
            for (rate, lane) in block_rates
                .iter_mut()
                .zip(&rates[block_to_update.unwrap_or(0)..])
            {
                *rate = lane.load(simd);
            }
            let target = update.target;
            let normalising = &mut front[block_to_normalise.unwrap_or(0) * feature_count..];
            if block_to_update.is_some() && block_to_normalise.is_some() {
                let updating = split_blocks::<N>(back, feature_count);
                let normalising = split_blocks::<N>(normalising, feature_count);
                for feature in 0..feature_count {
                    for block in 0..N {
                        let updated = move_towards(
                            simd,
                            &mut updating[block][feature],
                            block_rates[block],
                            target[feature],
                        );
                        squares[block] += square(updated);
                        let divided = divide_by_norm(
                            simd,
                            &mut normalising[block][feature],
                            inverse_norms[0][block],
                        );
                        sums[block] =
                            update
                                .metric
                                .accumulate(sums[block], divided, next_row[feature]);
                    }
                }
            } else {
                // The first iterations have nothing to normalise, and the last have nothing to
                // update.
                let scored = if block_to_normalise.is_some() {
                    next_row
                } else {
                    &[]
                };
                for block in 0..N {
                    for (lane, &x) in back.iter_mut().skip(block * feature_count).zip(target) {
                        squares[block] += square(move_towards(simd, lane, block_rates[block], x));
                    }
                    for (lane, &x) in normalising
                        .iter_mut()
                        .skip(block * feature_count)
                        .zip(scored)
                    {
                        sums[block] = update.metric.accumulate(
                            sums[block],
                            divide_by_norm(simd, lane, inverse_norms[0][block]),
                            x,
                        );
                    }
                }
            }
            inverse_norms[0] = inverse_norms[1];
            for block in 0..N {
                if let Some(first) = block_to_normalise {
                    scores.0[first + block].store(sums[block]);
                }
                if block_to_update.is_some() {
                    inverse_norms[1][block] = compute_inverse_norm(
                        simd,
                        &mut back[block * feature_count..],
                        block_rates[block],
                        squares[block],
                        update.target,
                    );
                }
            }
        }
    }
}

/// Returns the first `N` blocks as separate slices.
#[inline(always)]
fn split_blocks<const N: usize>(mut lanes: &mut [Lane], feature_count: usize) -> [&mut [Lane]; N] {
    std::array::from_fn(|_| {
        let (block, rest) = std::mem::take(&mut lanes).split_at_mut(feature_count);
        lanes = rest;
        block
    })
}

/// Returns 1/‖w‖ for each updated prototype of a block, and 1 for those that must not be rescaled.
#[inline(always)]
fn compute_inverse_norm<S: Simd>(
    simd: S,
    block: &mut [Lane],
    rate: f64x8<S>,
    squares: f64x8<S>,
    row: &[f64],
) -> InverseNorm<S> {
    let is_updated = rate.simd_gt(0.0);
    let has_length = squares.simd_gt(0.0);
    let one = f64x8::splat(simd, 1.0);
    if (is_updated & !has_length).any_true() {
        // Only a weight exactly opposite to the row can become zero. Restore it.
        for (lane, &x) in block.iter_mut().zip(row) {
            lane.store(
                (is_updated & !has_length).select(f64x8::splat(simd, 0.0 - x), lane.load(simd)),
            );
        }
    }
    let length = (is_updated & has_length).select(squares.sqrt(), one);
    let inverse = one / length;
    InverseNorm {
        inverse,
        remainder: inverse.mul_add_precise(-length, one) * inverse,
    }
}

#[inline(always)]
fn square<S: Simd>(value: f64x8<S>) -> f64x8<S> {
    value * value
}

/// w ← w + rate·(x − w)
#[inline(always)]
fn move_towards<S: Simd>(simd: S, lane: &mut Lane, rate: f64x8<S>, x: f64) -> f64x8<S> {
    let weight = lane.load(simd);
    let moved = weight - rate * (weight - x);
    lane.store(moved);
    moved
}

/// w ← w/‖w‖, as a product with the double-double inverse. It rounds as the much slower division
/// would, unless the quotient is within 2⁻¹⁰⁴ of a tie.
#[inline(always)]
fn divide_by_norm<S: Simd>(simd: S, lane: &mut Lane, inverse_norm: InverseNorm<S>) -> f64x8<S> {
    let weight = lane.load(simd);
    let quotient = weight.mul_add_precise(inverse_norm.inverse, weight * inverse_norm.remainder);
    lane.store(quotient);
    quotient
}
