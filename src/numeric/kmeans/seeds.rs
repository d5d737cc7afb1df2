//! Greedy selection of seed rows, for farthest-first traversal and k-means++.

use std::cell::Cell;
use std::hint::select_unpredictable;

use crate::numeric::distances::visit_squared_distances;
use crate::numeric::points::Points;
use crate::numeric::scalar::find_first_max;
use crate::parallel::Parallel;
use crate::{Result, Watch};

/// Converts a squared distance to the square of half the distance, with a margin for rounding.
const PRUNING_THRESHOLD_DIVISOR: f64 = 4.001;
/// Up to this many features, computing a distance is cheaper than a branch misprediction.
const MAX_FEATURES_WITHOUT_PRUNING: usize = 8;
/// Beyond this many centres, nearly every row is far from a new one, so the pruning branch is
/// predicted well.
const MAX_CENTRES_WITHOUT_PRUNING: usize = 100;

/// Extends `chosen` to `count` rows, each time with the row farthest from those already chosen.
pub(crate) fn extend_farthest_first(
    points: &Points,
    chosen: Vec<usize>,
    count: usize,
    watch: &Watch,
) -> Result<Vec<usize>> {
    let pick_farthest = |min_distances: &[f64]| {
        let chunk_results = points.map_chunks(|rows| {
            // Non-negative floats sort like their bits, and an integer maximum is auto-vectorised.
            // The row index is searched for afterwards.
            let max_distance = min_distances[rows.clone()]
                .iter()
                .fold(0, |max_distance, min_distance| {
                    max_distance.max(min_distance.to_bits())
                });
            (rows, f64::from_bits(max_distance))
        });
        let (mut rows, max_distance) = find_first_max(chunk_results)?;
        rows.find(|&row| min_distances[row] == max_distance)
    };
    extend_seeds(points, chosen, count, watch, pick_farthest)
}

/// Extends `chosen` to `count` rows. `pick` selects each from every row's squared distance to its
/// nearest chosen row.
pub(crate) fn extend_seeds(
    points: &Points,
    mut chosen: Vec<usize>,
    count: usize,
    watch: &Watch,
    mut pick: impl FnMut(&[f64]) -> Option<usize>,
) -> Result<Vec<usize>> {
    let mut min_distances = vec![f64::INFINITY; points.len()];
    let mut nearest_seeds = vec![0; points.len()];
    chosen.truncate(count);
    for newest in 0..count - 1 {
        watch.check_cancelled()?;
        let centre = &*points.row(chosen[newest]);
        // Triangle inequality: a row can be nearer to the new centre only if its distance to its
        // current centre exceeds half the distance between the two.
        let mut pruning_thresholds = Vec::with_capacity(chosen.len());
        let pairs = chosen.iter().map(|&other| (other, centre));
        visit_squared_distances(points, pairs, |_, distance| {
            pruning_thresholds.push(distance / PRUNING_THRESHOLD_DIVISOR)
        });
        let skip_pruning =
            centre.len() <= MAX_FEATURES_WITHOUT_PRUNING && newest < MAX_CENTRES_WITHOUT_PRUNING;
        let chunk_rows = points.rows_per_chunk();
        let update_chunk = |(chunk, nearest): (usize, (&mut [f64], &mut [u32]))| {
            let first = chunk * chunk_rows;
            let min_distances = Cell::from_mut(nearest.0).as_slice_of_cells();
            let nearest_seeds = Cell::from_mut(nearest.1).as_slice_of_cells();
            let may_be_nearer = |&offset: &usize| {
                skip_pruning
                    || min_distances[offset].get()
                        > pruning_thresholds[nearest_seeds[offset].get() as usize]
            };
            let pairs = (0..min_distances.len()).filter(may_be_nearer);
            visit_squared_distances(
                points,
                pairs.map(|offset| (first + offset, centre)),
                |row, distance| {
                    let min_distance = &min_distances[row - first];
                    let nearest_seed = &nearest_seeds[row - first];
                    let is_nearer = distance < min_distance.get();
                    nearest_seed.set(select_unpredictable(
                        is_nearer,
                        newest as u32,
                        nearest_seed.get(),
                    ));
                    min_distance.set(min_distance.get().min(distance));
                },
            );
        };
        min_distances
            .chunks_mut(chunk_rows)
            .zip(nearest_seeds.chunks_mut(chunk_rows))
            .enumerate()
            .par_for_each(update_chunk);
        if chosen.len() == newest + 1 {
            chosen.push(pick(&min_distances).unwrap_or(0));
        }
    }
    Ok(chosen)
}
