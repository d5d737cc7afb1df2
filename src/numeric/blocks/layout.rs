//! The packed layout of prototypes, and scoring a row against them.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::metric::Metric;
use super::scores::{LANES, Lane, Scores};
use crate::numeric::matrix::Matrix;

/// Blocks processed per iteration, so that their sums form independent dependency chains.
pub(super) const UNROLLED_BLOCKS: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct PackedPrototypes {
    /// Indexed by block, then by feature.
    pub(super) lanes: Vec<Lane>,
    pub(super) count: usize,
    feature_count: usize,
}

impl PackedPrototypes {
    pub fn new(matrix: &Matrix) -> Self {
        let mut blocks = Self {
            lanes: Vec::new(),
            count: 0,
            feature_count: matrix.width(),
        };
        for row in matrix.rows() {
            blocks.push(row);
        }
        blocks
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn feature_count(&self) -> usize {
        self.feature_count
    }

    pub fn push(&mut self, row: &[f64]) {
        self.count += 1;
        self.lanes.resize(
            self.count.div_ceil(LANES) * self.feature_count,
            Lane::default(),
        );
        for (weight, value) in self.row_mut(self.count - 1).zip(row) {
            *weight = *value;
        }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> impl ExactSizeIterator<Item = f64> {
        self.lanes[index / LANES * self.feature_count..][..self.feature_count]
            .iter()
            .map(move |lane| lane.0[index % LANES])
    }

    #[inline(always)]
    pub fn row_mut(&mut self, index: usize) -> impl Iterator<Item = &mut f64> {
        self.lanes[index / LANES * self.feature_count..][..self.feature_count]
            .iter_mut()
            .map(move |lane| &mut lane.0[index % LANES])
    }

    /// Rounds `index` down to a boundary at which the prototypes can be split without changing any
    /// result.
    pub fn align_split_index(index: usize) -> usize {
        index - index % (UNROLLED_BLOCKS * LANES)
    }

    /// Removes and returns the prototypes from an [aligned index](Self::align_split_index) on.
    pub fn split_off(&mut self, split_index: usize) -> Self {
        Self {
            lanes: self
                .lanes
                .split_off(split_index / LANES * self.feature_count),
            count: std::mem::replace(&mut self.count, split_index) - split_index,
            feature_count: self.feature_count,
        }
    }

    /// Appends prototypes that were [split off](Self::split_off).
    pub fn append(&mut self, tail: Self) {
        self.lanes.extend(tail.lanes);
        self.count += tail.count;
    }

    pub fn to_matrix(&self) -> Matrix {
        Matrix::from_rows(
            self.feature_count,
            (0..self.count).map(|index| self.row(index).collect::<Vec<_>>()),
        )
    }

    /// Computes `metric` between `x` and every prototype. Pass a constant `metric`, so that its
    /// match compiles away.
    #[inline(always)]
    pub fn compute_scores<S: Simd>(&self, simd: S, metric: Metric, x: &[f64], scores: &mut Scores) {
        scores.resize(self.count);
        let (groups, singles) = scores.0.as_chunks_mut::<UNROLLED_BLOCKS>();
        let (grouped, single) = self
            .lanes
            .split_at(groups.len() * UNROLLED_BLOCKS * self.feature_count);
        for (index, scores) in groups.iter_mut().enumerate() {
            score_blocks(
                simd,
                metric,
                &grouped[index * UNROLLED_BLOCKS * self.feature_count..],
                x,
                scores,
            );
        }
        for (index, score) in singles.iter_mut().enumerate() {
            score_blocks(
                simd,
                metric,
                &single[index * self.feature_count..],
                x,
                std::array::from_mut(score),
            );
        }
        scores.pad(simd, self.count, metric.worst_score());
    }

    /// [`compute_scores`](Self::compute_scores) for the given block indices, which must be
    /// ascending.
    #[inline(always)]
    pub fn score_selected_blocks<S: Simd>(
        &self,
        simd: S,
        metric: Metric,
        x: &[f64],
        blocks: &[usize],
        scores: &mut Scores,
    ) {
        scores.resize(blocks.len() * LANES);
        for (score, block) in scores.0.iter_mut().zip(blocks) {
            score_blocks(
                simd,
                metric,
                &self.lanes[block * self.feature_count..],
                x,
                std::array::from_mut(score),
            );
        }
        let unused = blocks
            .last()
            .map_or(0, |last| ((last + 1) * LANES).saturating_sub(self.count));
        scores.pad(simd, blocks.len() * LANES - unused, metric.worst_score());
    }

    /// Returns the index and score of the prototype with the lowest score.
    #[inline(always)]
    pub fn find_best<S: Simd>(
        &self,
        simd: S,
        metric: Metric,
        x: &[f64],
        scores: &mut Scores,
    ) -> (usize, f64) {
        match metric {
            Metric::NegatedDot => self.compute_scores(simd, Metric::NegatedDot, x, scores),
            _ => self.compute_scores(simd, Metric::SquaredDistance, x, scores),
        }
        scores.find_min(simd)
    }
}

/// Writes the scores of the row `x` against the first `N` blocks of prototypes in `lanes`.
#[inline(always)]
pub(super) fn score_blocks<S: Simd, const N: usize>(
    simd: S,
    metric: Metric,
    lanes: &[Lane],
    x: &[f64],
    scores: &mut [Lane; N],
) {
    let blocks: [&[Lane]; N] = std::array::from_fn(|block| &lanes[block * x.len()..][..x.len()]);
    let mut sums = [f64x8::splat(simd, 0.0); N];
    for (feature, &x) in x.iter().enumerate() {
        for block in 0..N {
            sums[block] = metric.accumulate(sums[block], blocks[block][feature].load(simd), x);
        }
    }
    for block in 0..N {
        scores[block].store(sums[block]);
    }
}
