//! The online training loop of a competitive layer. A large layer is split across two threads.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::cluster::fitted_model::DecisionRule;
use crate::cluster::lattice::NeighbourhoodTable;
use crate::numeric::{Matrix, Metric, PackedPrototypes, Scores, WeightUpdate, vectorised};

/// With at least this many weights, half of one row's work exceeds the cost of handing it to
/// another thread.
const MIN_WEIGHTS_FOR_TWO_THREADS: usize = 40_000;

/// Returns the neuron index at which each shard starts, followed by the neuron count.
pub(super) fn compute_shard_boundaries(weights: &PackedPrototypes) -> Vec<usize> {
    let split_index = PackedPrototypes::align_split_index(weights.len() / 2);
    let is_large = weights.len() * weights.feature_count() >= MIN_WEIGHTS_FOR_TWO_THREADS;
    if is_large && split_index > 0 && rayon::current_num_threads() > 1 {
        vec![0, split_index, weights.len()]
    } else {
        vec![0, weights.len()]
    }
}

/// Finds the winner and updates the weights for each of the `inputs` in turn. `tables` has one
/// entry per shard.
pub(super) fn train_on_inputs(
    weights: &mut PackedPrototypes,
    tables: &mut [NeighbourhoodTable],
    inputs: &Matrix,
    rule: &DecisionRule,
) {
    match rule {
        DecisionRule::DotProduct { normalise: true } => {
            train_with_rule::<true, true>(weights, tables, inputs)
        }
        DecisionRule::DotProduct { normalise: false } => {
            train_with_rule::<true, false>(weights, tables, inputs)
        }
        _ => train_with_rule::<false, false>(weights, tables, inputs),
    }
}

#[inline(always)]
pub(super) fn is_zero(input: &[f64]) -> bool {
    input.iter().all(|value| *value == 0.0)
}

/// Presents each row of `inputs` in order, and updates `weights`. With two `tables`, the neurons
/// are split into two shards that run in parallel.
fn train_with_rule<const USE_DOT_PRODUCT: bool, const NORMALISE: bool>(
    weights: &mut PackedPrototypes,
    tables: &mut [NeighbourhoodTable],
    inputs: &Matrix,
) {
    let [first_table, second_table] = tables else {
        let mut shard = NeuronShard::<USE_DOT_PRODUCT, NORMALISE>::new(weights, &mut tables[0]);
        let (winner, _) = shard.present_rows(None, inputs.values());
        // One more row is scored, only to apply the last update.
        shard.present_rows(Some((inputs.row(inputs.len() - 1), winner)), inputs.row(0));
        return;
    };
    let split_index = second_table.first_neuron();
    let mut second_weights = weights.split_off(split_index);
    let mut first = NeuronShard::<USE_DOT_PRODUCT, NORMALISE>::new(weights, first_table);
    let mut second =
        NeuronShard::<USE_DOT_PRODUCT, NORMALISE>::new(&mut second_weights, second_table);
    // Run inside the pool, so that this thread takes both halves if the other is busy.
    rayon::scope(|_| {
        let mut previous = None;
        for next in inputs.rows().chain([inputs.row(0)]) {
            let (first_best, second_best) = rayon::join(
                || first.present_rows(previous, next),
                || second.present_rows(previous, next),
            );
            let winner = if second_best.1 < first_best.1 {
                split_index + second_best.0
            } else {
                first_best.0
            };
            previous = Some((next, winner));
        }
    });
    weights.append(second_weights);
}

/// The neurons that one thread trains.
struct NeuronShard<'a, const USE_DOT_PRODUCT: bool, const NORMALISE: bool> {
    weights: &'a mut PackedPrototypes,
    table: &'a mut NeighbourhoodTable,
    scores: Scores,
    updated_blocks: Vec<usize>,
}

impl<'a, const USE_DOT_PRODUCT: bool, const NORMALISE: bool>
    NeuronShard<'a, USE_DOT_PRODUCT, NORMALISE>
{
    const METRIC: Metric = if USE_DOT_PRODUCT {
        Metric::NegatedDot
    } else {
        Metric::SquaredDistance
    };

    fn new(weights: &'a mut PackedPrototypes, table: &'a mut NeighbourhoodTable) -> Self {
        Self {
            weights,
            table,
            scores: Scores::default(),
            updated_blocks: Vec::new(),
        }
    }

    /// Presents consecutive `rows`, and returns the best neuron for the last and its cost. The update
    /// for that last row is left to the next call, as its `previous`.
    fn present_rows(&mut self, previous: Option<(&[f64], usize)>, rows: &[f64]) -> (usize, f64) {
        vectorised!(simd => present_rows_simd(simd, self, previous, rows))
    }

    /// Applies the update for the `previous` input and winner, if any. Returns this shard's best
    /// neuron for the `next` input, and its cost.
    #[inline(always)]
    fn update_and_score<S: Simd>(
        &mut self,
        simd: S,
        previous: Option<(&[f64], usize)>,
        next_row: &[f64],
    ) -> (usize, f64) {
        let Self {
            weights,
            table,
            scores,
            updated_blocks,
        } = self;
        match previous {
            // A zero vector has no direction, so it causes no update.
            Some((input, winner)) if !(USE_DOT_PRODUCT && is_zero(input)) => {
                let update = WeightUpdate {
                    target: input,
                    should_normalise: NORMALISE,
                    next_row,
                    metric: Self::METRIC,
                };
                weights.update_and_score(
                    simd,
                    update,
                    table.get_coefficients(winner),
                    updated_blocks,
                    scores,
                );
            }
            _ => weights.compute_scores(simd, Self::METRIC, next_row, scores),
        }
        scores.find_min(simd)
    }
}

#[simd]
fn present_rows_simd<'a, S: Simd, const USE_DOT_PRODUCT: bool, const NORMALISE: bool>(
    simd: S,
    shard: &mut NeuronShard<USE_DOT_PRODUCT, NORMALISE>,
    previous: Option<(&'a [f64], usize)>,
    rows: &'a [f64],
) -> (usize, f64) {
    let mut previous = previous;
    let mut best = (0, f64::INFINITY);
    for next in rows.chunks_exact(shard.weights.feature_count()) {
        best = shard.update_and_score(simd, previous, next);
        previous = Some((next, best.0));
    }
    best
}
