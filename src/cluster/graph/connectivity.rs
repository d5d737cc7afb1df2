//! The connectivity of neurons in the mutual k-nearest-neighbour graph of the rows.

use std::collections::BTreeMap;

use crate::numeric::{NearestNeighbours, SortedSample};

/// Caps a row's density relative to the median, which duplicate rows would make unbounded.
const MAX_RELATIVE_DENSITY: f64 = 1e4;

/// An edge's weight is (median sparsity / its sparsity) to this power, where a row's sparsity is
/// its mean squared distance to its neighbours. In two dimensions, 1 would make the weight
/// proportional to density. A slightly larger value keeps sparse noise from connecting clusters.
const DENSITY_EXPONENT: f64 = 1.5;

/// The mutual nearest-neighbour edges between the rows of two neurons or clusters.
#[derive(Clone, Copy)]
pub(super) struct Link {
    /// The sum of edge weights. An edge is weighted by the density at its sparser end, with 1 for
    /// the median row, so a low-density region weakens a link just as a narrow one does.
    pub strength: f64,
    pub edge_count: f64,
}

/// Returns the links between neurons, keyed by ascending index pair. `winners` holds each row's
/// neuron.
pub(super) fn compute_links(
    neighbours: &NearestNeighbours,
    neighbour_count: usize,
    winners: &[u32],
    neuron_count: usize,
) -> BTreeMap<[usize; 2], Link> {
    let sparsity: Vec<f64> = (0..winners.len())
        .map(|row| neighbours.mean_squared_distance(row, neighbour_count))
        .collect();
    let median_sparsity = SortedSample::from_values(sparsity.iter().copied())
        .map_or(1.0, |sorted| sorted.quantile(0.5));
    let mut links = BTreeMap::new();

    for [row, other] in neighbours.iter_mutual_pairs(neighbour_count) {
        let [first, second] = [row, other].map(|row| winners[row] as usize);
        if first != second && first.max(second) < neuron_count {
            let link = links
                .entry([first.min(second), first.max(second)])
                .or_insert(Link {
                    strength: 0.0,
                    edge_count: 0.0,
                });
            link.strength += (median_sparsity / sparsity[row].max(sparsity[other]))
                .min(MAX_RELATIVE_DENSITY)
                .powf(DENSITY_EXPONENT);
            link.edge_count += 1.0;
        }
    }
    links
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Watch;
    use crate::numeric::test_support::{assert_close, create_column};

    #[test]
    fn mutual_neighbours_link_neurons_with_a_density_weight() {
        // With one neighbour, the mutual pairs are (0, 1), (10, 12) and (20, 24). The row at 30 is
        // in none, so its neuron has no link.
        let rows = create_column(&[0.0, 1.0, 10.0, 12.0, 20.0, 24.0, 30.0]);
        let neighbours = NearestNeighbours::find(&rows, 1, &Watch::default()).unwrap();
        let links = compute_links(&neighbours, 1, &[0, 1, 1, 2, 2, 3, 4], 5);
        assert_eq!(
            Vec::from_iter(links.keys().copied()),
            [[0, 1], [1, 2], [2, 3]]
        );
        // The sparsities are 1, 1, 4, 4, 16, 16 and 36, with median 4. The weights are (4/1)^1.5,
        // (4/4)^1.5 and (4/16)^1.5.
        let strengths = Vec::from_iter(links.values().map(|link| link.strength));
        assert_close(&strengths, &[8.0, 1.0, 0.125]);
    }
}
