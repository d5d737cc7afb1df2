//! ART's category search for one row: choice function, vigilance test and reset count.
//!
//! The search ends at the neuron with the largest choice value among those that pass the vigilance
//! test, and resets every neuron with a larger one. One pass therefore gives both the outcome and
//! the number of steps, and single steps are derived from the same values.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::prefilter;
use super::prefilter::{LowerBounds, QuantisedPrefilter};
use super::weights::ArtWeights;
use crate::cluster::activation::{Activation, VigilanceTest};
use crate::cluster::event::Search;
use crate::numeric::{
    LANES, Lane, Metric, MixedMatrix, PackedPrototypes, Scores, UNKNOWN, find_min_cost, vectorised,
};
use crate::parallel::Parallel;
use crate::{Result, Watch};

/// Lets a match ratio that equals ρ in exact arithmetic pass despite rounding error.
const VIGILANCE_TOLERANCE: f64 = 1e-9;

/// Avoids division by zero: with α = 0, a box that covers the entire space has α + |w| = 0.
const MIN_DIVISOR: f64 = 1e-10;

/// The fixed cost of the prefilter, in units of scoring one block.
const PREFILTER_FIXED_COST: isize = 10;
/// The cost of a block that passes the prefilter, which is higher because access is not sequential.
const CANDIDATE_BLOCK_COST: isize = 2;
/// The prefilter saves this many eighths of a full scan: reading its bytes costs the other eighth.
const PREFILTER_SAVED_EIGHTHS: isize = 7;
/// The prefilter is disabled once its net loss reaches this many full scans.
const MAX_WASTED_SCANS: isize = 16;

/// Weights scored per chunk of rows, which bounds the cancellation latency.
const MAX_WEIGHTS_PER_CHUNK: usize = 1 << 24;
/// A chunk must be large enough to justify a parallel task, and small enough for load balancing.
const MIN_ROWS_PER_CHUNK: usize = 16;
const MAX_ROWS_PER_CHUNK: usize = 4096;

/// Which neurons a search must score.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::cluster) enum ScoreScope {
    /// Every neuron, for display.
    All,
    /// Only the neurons that can affect the outcome.
    Candidates,
}

#[derive(Clone)]
pub(in crate::cluster) struct CategorySearch<M> {
    pub(in crate::cluster) art_weights: M,
    rho: f64,
    /// β of ART1, or α of Fuzzy ART.
    choice_parameter: f64,
    /// −(`choice_parameter` + |w|) for each neuron: negated, so that the lowest quotient wins.
    divisors: Scores,
    /// An upper bound on `choice_parameter` + |w| over all neurons.
    max_divisor: f64,
    prefilter: QuantisedPrefilter,
}

/// Reusable buffers for one row's search: the encoded input and the per-neuron scores.
pub(in crate::cluster) struct SearchBuffers<M: ArtWeights> {
    pub input: M::Input,
    pub input_norm: f64,
    lower_bounds: LowerBounds,
    /// The prefilter's net saving so far, in blocks. It goes negative when large overlapping boxes
    /// leave little to reject.
    prefilter_savings: isize,
    /// The blocks of neurons that were scored, or empty if all were.
    blocks: Vec<usize>,
    overlaps: Scores,
    /// Choice values, negated.
    costs: Scores,
}

impl<M: ArtWeights> Default for SearchBuffers<M> {
    fn default() -> Self {
        Self {
            input: M::Input::default(),
            input_norm: 0.0,
            lower_bounds: LowerBounds::default(),
            prefilter_savings: 0,
            blocks: Vec::new(),
            overlaps: Scores::default(),
            costs: Scores::default(),
        }
    }
}

impl<M: ArtWeights> SearchBuffers<M> {
    /// Converts an index into `costs` to a neuron index.
    #[inline(always)]
    fn to_neuron_index(&self, score_index: usize) -> usize {
        self.blocks
            .get(score_index / LANES)
            .map_or(score_index, |block| block * LANES + score_index % LANES)
    }
}

/// The result of one row's category search.
#[derive(Clone, Copy)]
pub(in crate::cluster) struct SearchResult {
    /// The number of rounds of choice and vigilance test.
    pub round_count: u64,
    pub accepted: Option<usize>,
    /// The accepted neuron's choice value, negated.
    pub cost: f64,
    /// Its index in `SearchBuffers::costs`.
    score_index: usize,
}

impl<M: ArtWeights> CategorySearch<M> {
    /// Prepares a search with vigilance `rho`. `choice_parameter` is β for ART1, or α for Fuzzy
    /// ART.
    pub fn new(art_weights: M, rho: f64, choice_parameter: f64) -> Self {
        let mut category_search = Self {
            art_weights,
            rho,
            choice_parameter,
            divisors: Scores::default(),
            max_divisor: 0.0,
            prefilter: QuantisedPrefilter::default(),
        };
        for neuron in 0..category_search.art_weights.len() {
            category_search.register_neuron(neuron);
        }
        category_search
    }

    /// Returns a search over copies of only `neurons`, renumbered in that order.
    pub(super) fn select_neurons(&self, neurons: &[usize]) -> Self {
        Self::new(
            self.art_weights.select_neurons(neurons),
            self.rho,
            self.choice_parameter,
        )
    }

    /// Scores all neurons for `row`. Returns the minimum cost excluding `neuron`, and the cost of
    /// `neuron` if it passes the vigilance test.
    #[inline(always)]
    pub(super) fn score_against_others<S: Simd>(
        &self,
        simd: S,
        row: &[f64],
        neuron: Option<usize>,
        buffers: &mut SearchBuffers<M>,
    ) -> (f64, Option<f64>) {
        buffers.input_norm = self.art_weights.encode_input(simd, row, &mut buffers.input);
        self.score_all_neurons(simd, buffers);
        let passes = |&neuron: &usize| {
            buffers.overlaps.values()[neuron] >= self.compute_min_overlap(buffers)
        };
        let neuron_cost = neuron
            .filter(passes)
            .map(|neuron| buffers.costs.values()[neuron]);
        (
            find_min_excluding(simd, &buffers.costs, neuron),
            neuron_cost,
        )
    }

    /// After a search, returns a lower bound on the cost of every neuron except the accepted one.
    #[inline(always)]
    pub(super) fn compute_runner_up_bound<S: Simd>(
        &self,
        simd: S,
        result: SearchResult,
        buffers: &SearchBuffers<M>,
    ) -> f64 {
        let unscored_bound = if M::IS_FUZZY {
            result.cost + prefilter::REJECTION_MARGIN / self.max_divisor
        } else {
            result.cost
        };
        find_min_excluding(simd, &buffers.costs, Some(result.score_index)).min(unscored_bound)
    }

    pub(in crate::cluster) fn choice_parameter(&self) -> f64 {
        self.choice_parameter
    }

    pub(in crate::cluster) fn add_category(&mut self, input: &M::Input) {
        self.art_weights.add_category(input);
        self.register_neuron(self.art_weights.len() - 1);
    }

    /// Adds a new neuron's divisor and prefilter entry.
    fn register_neuron(&mut self, neuron: usize) {
        let norm = self.art_weights.compute_norm(neuron);
        self.divisors
            .0
            .resize(self.art_weights.len().div_ceil(LANES), Lane([-1.0; LANES]));
        self.max_divisor = self.max_divisor.max(self.choice_parameter + norm);
        self.refresh_neuron_cache(neuron, norm);
    }

    /// Applies the learning rule to `neuron`, and returns whether its weights changed.
    #[inline(always)]
    pub(in crate::cluster) fn update_category(&mut self, neuron: usize, input: &M::Input) -> bool {
        let norm = self.art_weights.update_category(neuron, input);
        if let Some(norm) = norm {
            self.refresh_neuron_cache(neuron, norm);
            // The initial all-ones template has a far larger norm than any later one, so tighten
            // the bound.
            if !M::IS_FUZZY && self.art_weights.len() == 1 {
                self.max_divisor = self.choice_parameter + norm;
            }
        }
        norm.is_some()
    }

    /// Updates the divisor and prefilter entry of a neuron whose |w| is `norm`.
    #[inline(always)]
    fn refresh_neuron_cache(&mut self, neuron: usize, norm: f64) {
        self.divisors.values_mut()[neuron] = -(self.choice_parameter + norm).max(MIN_DIVISOR);
        if let Some(boxes) = self.art_weights.as_boxes() {
            let slack =
                norm - (self.rho - VIGILANCE_TOLERANCE) * (boxes.feature_count() / 2) as f64;
            self.prefilter.set_neuron(neuron, boxes.row(neuron), slack);
        }
    }

    /// Computes the overlap and cost of every neuron.
    #[inline(always)]
    fn score_all_neurons<S: Simd>(&self, simd: S, buffers: &mut SearchBuffers<M>) {
        self.art_weights
            .compute_overlaps(simd, &buffers.input, &mut buffers.overlaps);
        buffers.blocks.clear();
        buffers.costs.resize(self.art_weights.len());
        for ((cost, overlap), divisor) in buffers
            .costs
            .0
            .iter_mut()
            .zip(&buffers.overlaps.0)
            .zip(&self.divisors.0)
        {
            cost.store(overlap.load(simd) / divisor.load(simd));
        }
    }

    /// Scores the neurons whose mismatch may be at most `max_mismatch`, or if that is `None`, those
    /// that may pass the vigilance test.
    #[inline(always)]
    fn score_candidates<S: Simd>(
        &self,
        simd: S,
        boxes: &PackedPrototypes,
        max_mismatch: Option<f64>,
        buffers: &mut SearchBuffers<M>,
    ) {
        self.prefilter.find_candidate_blocks(
            simd,
            &buffers.lower_bounds,
            max_mismatch,
            &mut buffers.blocks,
        );
        buffers.prefilter_savings -= CANDIDATE_BLOCK_COST * buffers.blocks.len() as isize;
        boxes.score_selected_blocks(
            simd,
            Metric::FuzzyAnd,
            M::input_values(&buffers.input),
            &buffers.blocks,
            &mut buffers.overlaps,
        );
        self.compute_block_costs(simd, buffers);
    }

    /// Scores only the blocks with ART1 templates that are subsets of the input. Returns true if
    /// one passes the vigilance test with a choice value that no other template can equal.
    #[inline(always)]
    fn try_score_subsets<S: Simd>(
        &self,
        simd: S,
        scope: ScoreScope,
        buffers: &mut SearchBuffers<M>,
    ) -> bool {
        let block_count = self.divisors.0.len() as isize;
        let is_worthwhile =
            block_count > PREFILTER_FIXED_COST && buffers.prefilter_savings > -MAX_WASTED_SCANS;
        if M::IS_FUZZY || scope == ScoreScope::All || !is_worthwhile {
            return false;
        }
        buffers.blocks.clear();
        self.art_weights.compute_subset_overlaps(
            simd,
            &buffers.input,
            &mut buffers.blocks,
            &mut buffers.overlaps,
        );
        self.compute_block_costs(simd, buffers);
        // Any template that is not a subset has a mismatch of at least one bit.
        let (_, cost) = self.find_best_passing(simd, buffers);
        let is_decided = self.compute_max_mismatch(cost)
            < (self.choice_parameter + 1.0) * (1.0 - VIGILANCE_TOLERANCE);
        buffers.prefilter_savings += if is_decided { 1 } else { -1 };
        is_decided
    }

    /// Writes to `buffers.costs` the negated choice values of the neurons in `buffers.blocks`, from
    /// their overlaps.
    #[inline(always)]
    fn compute_block_costs<S: Simd>(&self, simd: S, buffers: &mut SearchBuffers<M>) {
        buffers.costs.resize(buffers.blocks.len() * LANES);
        for ((cost, overlap), &block) in buffers
            .costs
            .0
            .iter_mut()
            .zip(&buffers.overlaps.0)
            .zip(&buffers.blocks)
        {
            cost.store(overlap.load(simd) / self.divisors.0[block].load(simd));
        }
    }

    /// Returns the largest mismatch |w| − |x∧w| at which a neuron can still equal `cost`. A choice
    /// value is 1 − (α + mismatch)/(α + |w|).
    #[inline(always)]
    fn compute_max_mismatch(&self, cost: f64) -> f64 {
        (1.0 + cost) * self.max_divisor
    }

    /// Returns the Fuzzy ART weights if the prefilter should be used for this row, and credits its
    /// expected saving.
    #[inline(always)]
    fn select_prefilter_boxes(
        &self,
        scope: ScoreScope,
        buffers: &mut SearchBuffers<M>,
    ) -> Option<&PackedPrototypes> {
        let block_count = self.divisors.0.len() as isize;
        let boxes = self.art_weights.as_boxes()?;
        let is_worthwhile = block_count > PREFILTER_FIXED_COST
            && buffers.prefilter_savings > -MAX_WASTED_SCANS * block_count;
        if scope == ScoreScope::All || !is_worthwhile {
            return None;
        }
        buffers.prefilter_savings +=
            block_count * PREFILTER_SAVED_EIGHTHS / 8 - PREFILTER_FIXED_COST;
        Some(boxes)
    }

    /// Finds the neuron with the largest choice value among those that pass the vigilance test for
    /// `row`, without learning. Leaves the encoded input and the scores in `buffers`.
    #[inline(always)]
    pub(in crate::cluster) fn search_row<S: Simd>(
        &self,
        simd: S,
        row: &[f64],
        scope: ScoreScope,
        buffers: &mut SearchBuffers<M>,
    ) -> SearchResult {
        buffers.input_norm = self.art_weights.encode_input(simd, row, &mut buffers.input);
        if let Some(boxes) = self.select_prefilter_boxes(scope, buffers) {
            self.prefilter.compute_lower_bounds(
                simd,
                M::input_values(&buffers.input),
                &mut buffers.lower_bounds,
            );
            self.score_candidates(simd, boxes, None, buffers);
            let (_, cost) = self.find_best_passing(simd, buffers);
            if cost < f64::INFINITY {
                self.score_candidates(simd, boxes, Some(self.compute_max_mismatch(cost)), buffers);
            }
        } else if !self.try_score_subsets(simd, scope, buffers) {
            self.score_all_neurons(simd, buffers);
        }
        self.resolve_search(simd, buffers)
    }

    /// Returns the smallest |x∧w| that passes the vigilance test.
    #[inline(always)]
    fn compute_min_overlap(&self, buffers: &SearchBuffers<M>) -> f64 {
        (self.rho - VIGILANCE_TOLERANCE) * buffers.input_norm
    }

    /// Returns the score index and cost of the best neuron that passes the vigilance test. The cost
    /// is infinite if none does.
    #[inline(always)]
    fn find_best_passing<S: Simd>(&self, simd: S, buffers: &SearchBuffers<M>) -> (usize, f64) {
        let min_overlap = self.compute_min_overlap(buffers);
        let infinity = f64x8::splat(simd, f64::INFINITY);
        let passing = buffers.costs.0.iter().zip(&buffers.overlaps.0).map(
            #[inline(always)]
            |(cost, overlap)| {
                overlap
                    .load(simd)
                    .simd_ge(min_overlap)
                    .select(cost.load(simd), infinity)
            },
        );
        find_min_cost(simd, passing)
    }

    /// Finds the accepted neuron and counts the search rounds from the computed scores.
    #[inline(always)]
    fn resolve_search<S: Simd>(&self, simd: S, buffers: &SearchBuffers<M>) -> SearchResult {
        let (winner, cost) = self.find_best_passing(simd, buffers);
        if buffers.input_norm == 0.0 {
            return SearchResult {
                round_count: 0,
                accepted: None,
                cost,
                score_index: winner,
            };
        }
        if cost == f64::INFINITY {
            return SearchResult {
                round_count: self.art_weights.len() as u64,
                accepted: None,
                cost,
                score_index: winner,
            };
        }
        // Ties go to the lowest index, so an earlier neuron with an equal cost was also tried
        // first.
        let (before, rest) = buffers.costs.0.split_at(winner / LANES);
        let tie_mask = rest[0].load(simd).simd_eq(cost).to_bitmask();
        let earlier_lanes_mask = (1 << (winner % LANES)) - 1;
        let mut round_count = 1 + (tie_mask & earlier_lanes_mask).count_ones();
        for lane in before {
            round_count += lane.load(simd).simd_le(cost).to_bitmask().count_ones();
        }
        for lane in rest {
            round_count += lane.load(simd).simd_lt(cost).to_bitmask().count_ones();
        }
        SearchResult {
            round_count: round_count.into(),
            accepted: Some(buffers.to_neuron_index(winner)),
            score_index: winner,
            cost,
        }
    }

    /// Returns the neuron with the largest choice value, and whether it passes the vigilance test.
    #[inline(always)]
    fn find_first_winner<S: Simd>(
        &self,
        simd: S,
        row: &[f64],
        scope: ScoreScope,
        buffers: &mut SearchBuffers<M>,
    ) -> (usize, bool) {
        buffers.input_norm = self.art_weights.encode_input(simd, row, &mut buffers.input);
        if let Some(boxes) = self.select_prefilter_boxes(scope, buffers) {
            let min_mismatch = self.prefilter.compute_lower_bounds(
                simd,
                M::input_values(&buffers.input),
                &mut buffers.lower_bounds,
            );
            self.score_candidates(simd, boxes, Some(min_mismatch), buffers);
            let (_, cost) = buffers.costs.find_min(simd);
            self.score_candidates(simd, boxes, Some(self.compute_max_mismatch(cost)), buffers);
        } else if !self.try_score_subsets(simd, scope, buffers) {
            self.score_all_neurons(simd, buffers);
        }
        let (score_index, _) = buffers.costs.find_min(simd);
        let passes = buffers.input_norm > 0.0
            && buffers.overlaps.values()[score_index] >= self.compute_min_overlap(buffers);
        (buffers.to_neuron_index(score_index), passes)
    }

    /// Labels each row with its first winner, or `UNKNOWN` if that fails the vigilance test.
    pub fn classify(&self, rows: &MixedMatrix, watch: &Watch) -> Result<Vec<u32>> {
        let mut labels = vec![UNKNOWN; rows.len()];
        let weight_count = self.art_weights.len() * self.art_weights.weights_per_neuron();
        let chunk_rows = (MAX_WEIGHTS_PER_CHUNK / weight_count.max(1))
            .clamp(MIN_ROWS_PER_CHUNK, MAX_ROWS_PER_CHUNK);
        labels.chunks_mut(chunk_rows).enumerate().try_par_map_init(
            Vec::new,
            |scratch, (chunk, labels)| {
                let rows = rows.get_dense_rows(
                    chunk * chunk_rows..chunk * chunk_rows + labels.len(),
                    scratch,
                );
                vectorised!(simd => classify_rows(simd, self, rows, labels));
                watch.check_cancelled()
            },
        )?;
        Ok(labels)
    }

    /// Returns every neuron's choice value for `row`, and the vigilance test of the largest. If
    /// that fails, the label is `UNKNOWN` and no other neuron is tried.
    pub fn compute_activation(&self, row: &[f64]) -> Activation {
        let mut buffers = SearchBuffers::default();
        let (winner, passes) =
            vectorised!(simd => self.find_first_winner(simd, row, ScoreScope::All, &mut buffers));
        let similarity = if buffers.input_norm > 0.0 {
            buffers.overlaps.values()[winner] / buffers.input_norm
        } else {
            0.0
        };
        Activation {
            input: self.art_weights.unpack_input(&buffers.input),
            outputs: self.collect_choice_values(&buffers),
            winner,
            vigilance_test: Some(VigilanceTest {
                similarity,
                rho: self.rho,
                passes,
            }),
            label: if passes { winner as u32 } else { UNKNOWN },
        }
    }

    /// Returns each neuron's choice value. `buffers` must hold the scores of all neurons.
    fn collect_choice_values(&self, buffers: &SearchBuffers<M>) -> Vec<f64> {
        buffers.costs.values()[..self.art_weights.len()]
            .iter()
            .map(|cost| 0.0 - cost)
            .collect()
    }

    /// Reconstructs the search round at the 0-based `round_index`, with the neurons reset before
    /// it. `buffers` must hold the scores of all neurons for `row`.
    pub(in crate::cluster) fn describe_round(
        &self,
        row: usize,
        buffers: &SearchBuffers<M>,
        round_index: usize,
    ) -> Search {
        let outputs = self.collect_choice_values(buffers);
        let mut ranked: Vec<usize> = (0..outputs.len()).collect();
        ranked.sort_by(|&a, &b| outputs[b].total_cmp(&outputs[a]));
        let winner = ranked[round_index];
        let input = self.art_weights.unpack_input(&buffers.input);
        let overlap = buffers.overlaps.values()[winner];
        ranked.truncate(round_index);
        let weights = self.art_weights.neuron_weights(winner);
        let passes = overlap >= self.compute_min_overlap(buffers);
        Search {
            row,
            input,
            fuzzy: M::IS_FUZZY,
            winner,
            weights,
            outputs,
            reset: ranked,
            overlap,
            size: buffers.input_norm,
            choice: self.choice_parameter,
            rho: self.rho,
            passes,
        }
    }
}

/// Returns the minimum of `costs` without the entry at `score_index`, or infinity if no other
/// remains.
#[inline(always)]
fn find_min_excluding<S: Simd>(simd: S, costs: &Scores, score_index: Option<usize>) -> f64 {
    let infinity = f64x8::splat(simd, f64::INFINITY);
    let lanes = f64x8::load_array_ref(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    let mut excluded_lane = score_index.map_or(-1.0, |score_index| score_index as f64);
    let mut min_cost = infinity;
    for cost in &costs.0 {
        min_cost = min_cost.min(
            lanes
                .simd_eq(excluded_lane)
                .select(infinity, cost.load(simd)),
        );
        excluded_lane -= LANES as f64;
    }
    min_cost.reduce_min()
}

/// Writes to `labels` the first winner of each row in the row-major `rows`, or `UNKNOWN` if that
/// fails the vigilance test.
#[simd]
fn classify_rows<S: Simd, M: ArtWeights>(
    simd: S,
    category_search: &CategorySearch<M>,
    rows: &[f64],
    labels: &mut [u32],
) {
    let mut buffers = SearchBuffers::default();
    for (row, label) in rows.chunks_exact(rows.len() / labels.len()).zip(labels) {
        let (winner, passes) =
            category_search.find_first_winner(simd, row, ScoreScope::Candidates, &mut buffers);
        *label = if passes { winner as u32 } else { UNKNOWN };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::art_search::{FuzzyArtWeights, Templates, ThermometerCode};
    use crate::numeric::Matrix;
    use crate::numeric::test_support::assert_close;

    const BINARY_INPUT: [f64; 5] = [1.0, 1.0, 1.0, 1.0, 0.0];

    /// Creates ART1 with β = 1 and the templates 11000 and 11101.
    fn create_art1(rho: f64) -> CategorySearch<Templates> {
        let code = ThermometerCode {
            bits: 1,
            is_binary: vec![true; 5],
        };
        let templates =
            Matrix::from_rows(5, [[1.0, 1.0, 0.0, 0.0, 0.0], [1.0, 1.0, 1.0, 0.0, 1.0]]);
        CategorySearch::new(Templates::new(&code, &templates), rho, 1.0)
    }

    /// Creates Fuzzy ART with α = 0.1 and the boxes [0.7, 0.7] and [0.1, 0.6].
    fn create_fuzzy_art(rho: f64) -> CategorySearch<FuzzyArtWeights> {
        let weights = Matrix::from_rows(2, [[0.7, 0.3], [0.1, 0.4]]);
        CategorySearch::new(FuzzyArtWeights::new(&weights, 1.0), rho, 0.1)
    }

    /// Returns the accepted neuron and the number of rounds.
    fn run_search<M: ArtWeights>(search: &CategorySearch<M>, row: &[f64]) -> (Option<usize>, u64) {
        let mut buffers = SearchBuffers::default();
        let result =
            vectorised!(simd => search.search_row(simd, row, ScoreScope::All, &mut buffers));
        (result.accepted, result.round_count)
    }

    #[test]
    fn art1_choice_divides_the_overlap_by_beta_plus_the_template_norm() {
        let activation = create_art1(0.5).compute_activation(&BINARY_INPUT);
        // |x∧w| / (β + |w|) is 2 / (1 + 2) and 3 / (1 + 4). The winner's match is |x∧w| / |x|.
        assert_close(&activation.outputs, &[2.0 / 3.0, 3.0 / 5.0]);
        assert_eq!(activation.winner, 0);
        assert_eq!(activation.vigilance_test.unwrap().similarity, 2.0 / 4.0);
    }

    #[test]
    fn art1_resets_winners_whose_match_is_below_rho() {
        // Neuron 0 is tried first. The matches are 2/4 and 3/4.
        assert_eq!(run_search(&create_art1(0.5), &BINARY_INPUT), (Some(0), 1));
        assert_eq!(run_search(&create_art1(0.75), &BINARY_INPUT), (Some(1), 2));
        assert_eq!(run_search(&create_art1(0.8), &BINARY_INPUT), (None, 2));
    }

    #[test]
    fn fuzzy_art_choice_uses_the_minimum_as_its_and() {
        let activation = create_fuzzy_art(0.5).compute_activation(&[0.5]);
        // x = (0.5, 0.5), so |x∧w| / (α + |w|) is (0.5 + 0.3) / (0.1 + 1) and
        // (0.1 + 0.4) / (0.1 + 0.5).
        assert_close(&activation.outputs, &[0.8 / 1.1, 0.5 / 0.6]);
        assert_eq!(activation.winner, 1);
    }

    #[test]
    fn fuzzy_art_resets_winners_whose_match_is_below_rho() {
        // Neuron 1 is tried first. With |x| = 1, its match is 0.5, and that of neuron 0 is 0.8.
        assert_eq!(run_search(&create_fuzzy_art(0.5), &[0.5]), (Some(1), 1));
        assert_eq!(run_search(&create_fuzzy_art(0.8), &[0.5]), (Some(0), 2));
        assert_eq!(run_search(&create_fuzzy_art(0.9), &[0.5]), (None, 2));
    }
}
