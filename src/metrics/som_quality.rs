//! Quality measures of a self-organising map: quantisation error, topographic error and the
//! U-matrix.

use rayon::prelude::*;
use serde::Serialize;

use crate::cluster::{DecisionRule, FittedModel, Lattice};
use crate::numeric::{Matrix, Metric, PackedPrototypes, Scores, squared_distance, vectorised};

/// The squared distance on the lattice between neurons that touch at a corner.
const DIAGONAL_SQUARED_DISTANCE: usize = 2;

/// How well a self-organising map covers its rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[doc(alias("som_quality"))]
pub struct Map {
    /// How its neurons are laid out.
    pub lattice: Lattice,
    /// The mean distance from a row to its winner.
    pub quantisation_error: f64,
    /// The fraction of rows whose two nearest neurons are not adjacent. Diagonal neighbours count
    /// as adjacent.
    pub topographic_error: f64,
    /// For each neuron, the mean distance to the weights of its lattice neighbours.
    pub u_matrix: Vec<f64>,
    /// For each neuron, the number of sampled rows that it wins.
    #[serde(skip)]
    pub hits: Vec<usize>,
}

impl Map {
    /// Returns `None` unless the network has a lattice and assigns rows to the nearest weight
    /// vector.
    pub(crate) fn new(network: &FittedModel, rows: &Matrix) -> Option<Self> {
        let network = network.base_model();
        if network.rule != DecisionRule::Nearest {
            return None;
        }
        let lattice = network.lattice?;
        let weights = &network.weights;
        let blocks = PackedPrototypes::new(weights);
        let find_best_two = |scores: &mut Scores, row: &[f64]| {
            let (winner, winner_cost) =
                vectorised!(simd => blocks.find_best(simd, Metric::SquaredDistance, row, scores));
            scores.values_mut()[winner] = f64::INFINITY;
            let (second, _) = vectorised!(simd => scores.find_min(simd));
            (winner, second, winner_cost.sqrt())
        };
        let row_slices = rows.values().par_chunks(rows.width());
        let matches: Vec<_> = row_slices
            .map_init(Scores::default, find_best_two)
            .collect();
        let mut distance_sum = 0.0;
        let mut topographic_error_count = 0.0;
        let mut hits = vec![0; lattice.len()];
        for (winner, second, distance) in matches {
            distance_sum += distance;
            hits[winner] += 1;
            if lattice.len() > 1
                && lattice.compute_wrapped_squared_distance(winner, second, network.is_ring)
                    > DIAGONAL_SQUARED_DISTANCE
            {
                topographic_error_count += 1.0;
            }
        }
        let mean_neighbour_distance = |neuron: usize| {
            let distances: Vec<f64> = lattice
                .iter_wrapped_neighbours(neuron, network.is_ring)
                .map(|other| squared_distance(weights.row(neuron), weights.row(other)).sqrt())
                .collect();
            distances.iter().sum::<f64>() / distances.len().max(1) as f64
        };
        let row_count = rows.len().max(1) as f64;
        Some(Self {
            lattice,
            quantisation_error: distance_sum / row_count,
            topographic_error: topographic_error_count / row_count,
            hits,
            u_matrix: (0..lattice.len()).map(mean_neighbour_distance).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::create_column;

    fn evaluate_map(lattice: Lattice, is_ring: bool, weights: &[f64], rows: &[f64]) -> Map {
        let network = FittedModel {
            lattice: Some(lattice),
            is_ring,
            ..FittedModel::from_centroids(create_column(weights))
        };
        Map::new(&network, &create_column(rows)).unwrap()
    }

    #[test]
    fn quantisation_error_and_u_matrix_are_mean_distances() {
        let map = evaluate_map(
            Lattice::new_chain(3),
            false,
            &[0.0, 10.0, 4.0],
            &[1.0, 6.0, 8.0, 13.0],
        );
        // The winners are at 0, 4, 10 and 10: (1 + 2 + 2 + 3) / 4.
        assert_eq!(map.quantisation_error, 2.0);
        assert_eq!(map.hits, [1, 2, 1]);
        // Adjacent weights are 10 and 6 apart.
        assert_eq!(map.u_matrix, [10.0, (10.0 + 6.0) / 2.0, 6.0]);
    }

    #[test]
    fn u_matrix_wraps_around_a_ring() {
        let weights = [0.0, 10.0, 4.0, 2.0];
        let map = evaluate_map(Lattice::new_chain(4), true, &weights, &[1.0]);
        // Adjacent weights are 10, 6 and 2 apart, and the last is 2 from the first.
        assert_eq!(map.u_matrix, [6.0, 8.0, 4.0, 2.0]);
    }

    #[test]
    fn topographic_error_counts_rows_whose_two_nearest_neurons_are_not_adjacent() {
        // The two nearest neurons are 0 and 3 for the first row, and 1 and 2 for the second.
        let compute_error = |lattice, is_ring| {
            evaluate_map(lattice, is_ring, &[0.0, 10.0, 12.0, 2.0], &[0.5, 10.5]).topographic_error
        };
        assert_eq!(compute_error(Lattice::new_chain(4), false), 0.5);
        // A ring connects neurons 0 and 3. On a 2×2 grid, both pairs are diagonal neighbours.
        assert_eq!(compute_error(Lattice::new_chain(4), true), 0.0);
        assert_eq!(
            compute_error(
                Lattice {
                    rows: 2,
                    columns: 2
                },
                false
            ),
            0.0
        );
    }
}
