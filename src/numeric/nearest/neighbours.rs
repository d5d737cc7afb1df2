//! Exact k-nearest-neighbour search.

use crate::numeric::blocks::{LANES, Metric, PackedPrototypes, Scores};
use crate::numeric::matrix::Matrix;
use crate::numeric::scalar::find_first_max;
use crate::numeric::simd::vectorised;
use crate::parallel::Parallel;
use crate::{Result, Watch};

/// Rows per batch: enough to fill the SIMD vectors, and few enough that many batches can be pruned.
const BATCH_ROWS: usize = 8 * LANES;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Neighbour {
    row: usize,
    squared_distance: f64,
}

pub(crate) struct NearestNeighbours {
    /// The number of neighbours per row.
    count: usize,
    lists: Vec<Vec<Neighbour>>,
}

impl NearestNeighbours {
    /// Finds `count` neighbours for each row, or all other rows if there are fewer.
    pub fn find(rows: &Matrix, count: usize, watch: &Watch) -> Result<Self> {
        let count = count.min(rows.len().saturating_sub(1));
        let index = SortedIndex::new(rows);
        let search_row = |scores: &mut Scores, row: usize| {
            watch.check_cancelled()?;
            Ok(index.find_nearest(row, count, scores))
        };
        let lists =
            (0..rows.len()).try_par_map_init::<_, _, crate::Error>(Scores::default, search_row)?;
        Ok(Self { count, lists })
    }

    /// The pairs of rows that are each among the other's first `count` neighbours.
    pub fn iter_mutual_pairs(&self, count: usize) -> impl Iterator<Item = [usize; 2]> {
        let nearest = move |row: usize| &self.get_neighbours(row)[..count.min(self.count)];
        (0..self.lists.len()).flat_map(move |row| {
            let is_mutual = move |neighbour: &&Neighbour| {
                neighbour.row > row
                    && nearest(neighbour.row)
                        .iter()
                        .any(|reverse| reverse.row == row)
            };
            nearest(row)
                .iter()
                .filter(is_mutual)
                .map(move |neighbour| [row, neighbour.row])
        })
    }

    /// Returns a row's neighbours, nearest first.
    fn get_neighbours(&self, row: usize) -> &[Neighbour] {
        &self.lists[row]
    }

    /// Returns the mean squared distance to a row's first `count` neighbours, which is small where
    /// the density is high.
    pub fn mean_squared_distance(&self, row: usize, count: usize) -> f64 {
        let nearest = &self.get_neighbours(row)[..count.min(self.count)];
        let sum: f64 = nearest
            .iter()
            .map(|neighbour| neighbour.squared_distance)
            .sum();
        sum / nearest.len().max(1) as f64
    }
}

/// Rows in batches, sorted by the feature with the largest range. A search stops at the first batch
/// that is too far away in that feature.
struct SortedIndex<'a> {
    rows: &'a Matrix,
    feature: usize,
    batches: Vec<Batch>,
}

struct Batch {
    rows: Vec<usize>,
    packed: PackedPrototypes,
    low: f64,
    high: f64,
}

impl<'a> SortedIndex<'a> {
    /// Sorts the rows by the feature with the widest range, and packs them in batches of
    /// `BATCH_ROWS`.
    fn new(rows: &'a Matrix) -> Self {
        let ranges = rows
            .column_bounds()
            .into_iter()
            .map(|(low, high)| high - low);
        let feature = find_first_max(ranges.enumerate()).map_or(0, |(feature, _)| feature);
        let get_coordinate = |row: usize| rows.row(row)[feature];
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by(|&a, &b| get_coordinate(a).total_cmp(&get_coordinate(b)));
        let make_batch = |members: &[usize]| Batch {
            rows: members.to_vec(),
            packed: PackedPrototypes::new(&rows.select_rows(members)),
            low: get_coordinate(members[0]),
            high: get_coordinate(members[members.len() - 1]),
        };
        Self {
            rows,
            feature,
            batches: order.chunks(BATCH_ROWS).map(make_batch).collect(),
        }
    }

    /// Returns the `count` nearest other rows, nearest first. `scores` is a scratch buffer.
    fn find_nearest(&self, row: usize, count: usize, scores: &mut Scores) -> Vec<Neighbour> {
        let point = self.rows.row(row);
        let coordinate = point[self.feature];
        let mut nearest: Vec<Neighbour> = Vec::with_capacity(count + 1);
        let mut max_squared_distance = if count == 0 { 0.0 } else { f64::INFINITY };
        let (mut lower, mut higher) = self.batches.split_at(
            self.batches
                .partition_point(|batch| batch.high < coordinate),
        );
        loop {
            let below = lower
                .last()
                .map_or(f64::INFINITY, |batch| coordinate - batch.high);
            let above = higher
                .first()
                .map_or(f64::INFINITY, |batch| (batch.low - coordinate).max(0.0));
            let next = if below < above {
                lower.split_off_last()
            } else {
                higher.split_off_first()
            };
            let Some(batch) = next.filter(|_| below.min(above).powi(2) < max_squared_distance)
            else {
                return nearest;
            };
            vectorised!(simd => batch.packed.compute_scores(simd, Metric::SquaredDistance, point, scores));
            let blocks = batch.rows.chunks(LANES).zip(scores.values().chunks(LANES));
            for (others, distances) in blocks {
                // Most blocks have no close row, which one branch-free test shows.
                if !distances.iter().fold(false, |any, &distance| {
                    any | (distance < max_squared_distance)
                }) {
                    continue;
                }
                for (&other, &squared_distance) in others.iter().zip(distances) {
                    if squared_distance < max_squared_distance && other != row {
                        let position = nearest.partition_point(|neighbour| {
                            neighbour.squared_distance <= squared_distance
                        });
                        nearest.insert(
                            position,
                            Neighbour {
                                row: other,
                                squared_distance,
                            },
                        );
                        nearest.truncate(count);
                        max_squared_distance = nearest
                            .get(count - 1)
                            .map_or(max_squared_distance, |last| last.squared_distance);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random;
    use crate::numeric::random::RngStream;
    use crate::numeric::scalar::squared_distance;

    #[test]
    fn neighbour_search_matches_brute_force() {
        let mut rng = random::create_rng(1, RngStream::Initialisation);
        for (row_count, feature_count) in [(1, 2), (5, 1), (300, 1), (300, 2), (200, 9)] {
            // Rounding makes ties and repeated rows.
            let mut draw = |_| (random::sample_normal(&mut rng) * 4.0).round();
            let values: Vec<f64> = (0..row_count * feature_count).map(&mut draw).collect();
            let points = Matrix::from_rows(feature_count, values.chunks(feature_count));
            let neighbours = NearestNeighbours::find(&points, 7, &Watch::default()).unwrap();
            for row in 0..row_count {
                let others = (0..row_count).filter(|&other| other != row);
                let mut expected: Vec<f64> = others
                    .map(|other| squared_distance(points.row(row), points.row(other)))
                    .collect();
                expected.sort_by(f64::total_cmp);
                expected.truncate(7);
                let distances: Vec<f64> = neighbours
                    .get_neighbours(row)
                    .iter()
                    .map(|neighbour| neighbour.squared_distance)
                    .collect();
                assert_eq!(distances, expected);
            }
        }
    }
}
