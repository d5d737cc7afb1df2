//! The four initialisation methods: farthest-first, uniform, random rows and k-means++.

use rand::RngExt;

use crate::numeric::{
    LANES, Matrix, Metric, PackedPrototypes, Points, RngStream, Scores, SeededRng,
    extend_farthest_first, extend_seeds, find_first_max, random, squared_distance, vectorised,
    visit_squared_distances,
};
use crate::parallel::Parallel;
use crate::{Result, Watch};

/// Above this many rows, the farthest pair is approximated by repeated farthest-point searches.
const MAX_ROWS_FOR_EXACT_PAIR: usize = 5000;
/// Keeps a candidate row that only rounding error would exclude.
const RADIUS_TOLERANCE_FACTOR: f64 = 1.000_001;
/// Candidate rows scored together, few enough to fit in the CPU cache.
const BATCH_ROWS: usize = 8 * LANES;

/// The initialisation method for the prototypes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[doc(alias("InitMethod", "init"))]
pub enum Seeding {
    /// Farthest-first traversal: the two rows farthest apart, then repeatedly the row farthest from
    /// those chosen.
    Farthest,
    /// Uniform random points in the data's bounding box.
    Random,
    /// Distinct rows, sampled at random (Forgy's method).
    Rows,
    /// k-means++: rows sampled with probability proportional to their squared distance from the
    /// nearest chosen row.
    PlusPlus,
}

impl Seeding {
    /// Returns `count` initial prototypes, and the indices of the rows that they copy, if any.
    pub(crate) fn select_prototypes(
        self,
        points: &Points,
        count: usize,
        seed: u64,
        watch: &Watch,
    ) -> Result<(Matrix, Vec<usize>)> {
        let mut rng = random::create_rng(seed, RngStream::Initialisation);
        let rows = match self {
            Self::Random => {
                return Ok((sample_uniform_points(points, count, &mut rng), Vec::new()));
            }
            Self::Rows => sample_distinct_rows(points, count, &mut rng),
            Self::Farthest => {
                let pair = find_farthest_pair(points, watch)?;
                extend_farthest_first(points, pair.into(), count, watch)?
            }
            Self::PlusPlus => {
                let first = rng.random_range(0..points.len());
                extend_seeds(points, vec![first], count, watch, |min_distances| {
                    random::choose_weighted(&mut rng, min_distances.iter().copied().enumerate())
                })?
            }
        };
        Ok((points.select_dense_rows(&rows), rows))
    }
}

fn sample_uniform_points(points: &Points, count: usize, rng: &mut SeededRng) -> Matrix {
    let bounds = points.feature_bounds();
    let draw = |_| -> Vec<f64> {
        bounds
            .iter()
            .map(|(low, high)| low + (high - low) * rng.random::<f64>())
            .collect()
    };
    Matrix::from_rows(points.feature_count(), (0..count).map(draw))
}

/// Samples `count` distinct rows, repeating them if there are too few.
fn sample_distinct_rows(points: &Points, count: usize, rng: &mut SeededRng) -> Vec<usize> {
    // A lazy Fisher-Yates shuffle.
    let mut order: Vec<u32> = (0..points.len() as u32).collect();
    let shuffled = (0..points.len()).map(|index| {
        order.swap(index, rng.random_range(index..points.len()));
        order[index] as usize
    });
    let distinct = points.find_distinct_rows(shuffled, count);
    distinct.into_iter().cycle().take(count).collect()
}

/// Returns the row farthest from `centre`, and its squared distance.
fn find_farthest_row(points: &Points, centre: &[f64]) -> (usize, f64) {
    let chunk_results = points.map_chunks(|rows| {
        let mut farthest = (rows.start, 0.0);
        visit_squared_distances(points, rows.map(|row| (row, centre)), |row, distance| {
            if distance > farthest.1 {
                farthest = (row, distance);
            }
        });
        farthest
    });
    find_first_max(chunk_results).unwrap_or_default()
}

/// Returns the two rows farthest apart, in ascending order. Ties go to the earliest pair.
fn find_farthest_pair(points: &Points, watch: &Watch) -> Result<[usize; 2]> {
    let (first, _) = find_farthest_row(points, &points.row(0));
    let (second, _) = find_farthest_row(points, &points.row(first));
    let (third, squared_distance) = find_farthest_row(points, &points.row(second));
    if points.len() > MAX_ROWS_FOR_EXACT_PAIR {
        return Ok([second.min(third), second.max(third)]);
    }
    let points = &points.to_dense();
    find_farthest_pair_among(
        points,
        &find_peripheral_rows(points, squared_distance.sqrt()),
        watch,
    )
}

/// Returns the rows that could be at least `distance` from another row. By the triangle inequality,
/// two rows are no farther apart than the sum of their distances from the centroid.
fn find_peripheral_rows(points: &Matrix, distance: f64) -> Vec<usize> {
    let centroid = points.column_means();
    let radii: Vec<f64> = points
        .rows()
        .map(|row| squared_distance(row, &centroid).sqrt())
        .collect();
    let max_radius = radii.iter().copied().fold(0.0, f64::max);
    (0..points.len())
        .filter(|&row| (radii[row] + max_radius) * RADIUS_TOLERANCE_FACTOR >= distance)
        .collect()
}

/// Searches all pairs of `candidates`: each row is compared with its own batch and all later ones.
fn find_farthest_pair_among(
    points: &Matrix,
    candidates: &[usize],
    watch: &Watch,
) -> Result<[usize; 2]> {
    let search_batch = |(index, batch): (usize, &[usize])| {
        watch.check_cancelled()?;
        let blocks = PackedPrototypes::new(&points.select_rows(batch));
        let mut scores = Scores::default();
        let pairs = candidates[..index * BATCH_ROWS + batch.len()].iter().filter_map(|&row| {
            vectorised!(simd => blocks.compute_scores(simd, Metric::SquaredDistance, points.row(row), &mut scores));
            let later = batch.iter().zip(scores.values()).filter(|(other, _)| **other >= row);
            find_first_max(later.map(|(&other, &distance)| ([row, other], distance)))
        });
        Ok(find_first_max(pairs))
    };
    let batch_results: Result<Vec<_>> = candidates
        .chunks(BATCH_ROWS)
        .enumerate()
        .try_par_map(search_batch);
    let mut pairs: Vec<_> = batch_results?.into_iter().flatten().collect();
    pairs.sort_by_key(|(pair, _)| *pair);
    Ok(find_first_max(pairs).map_or([0, 0], |(pair, _)| pair))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::create_column;

    /// Returns the values that `seeding` selects from a column of `values`.
    fn select_values(seeding: Seeding, values: &[f64], count: usize, seed: u64) -> Vec<f64> {
        let points = Points::new(create_column(values));
        let (prototypes, _) = seeding
            .select_prototypes(&points, count, seed, &Watch::default())
            .unwrap();
        prototypes.values().to_vec()
    }

    #[test]
    fn farthest_first_maximises_the_distance_to_the_nearest_seed() {
        // 0 and 10 are farthest apart. The other rows are 1, 3 and 4 from the nearer of them, so 4
        // is next. Then 7 is 3 from a seed, and 1 is only 1 from a seed.
        let seeds = select_values(Seeding::Farthest, &[1.0, 0.0, 7.0, 10.0, 4.0], 4, 0);
        assert_eq!(seeds, [0.0, 10.0, 4.0, 7.0]);
    }

    #[test]
    fn plus_plus_samples_in_proportion_to_squared_distance() {
        // After 0, P(1) = 1 / (1 + 3²). After 1, P(0) = 1 / (1 + 2²). So P({0, 1}) is
        // (1/10 + 1/5) / 3 = 0.1, where unsquared distances would give 0.19.
        let omits_three = |&seed: &u64| {
            !select_values(Seeding::PlusPlus, &[0.0, 1.0, 3.0], 2, seed).contains(&3.0)
        };
        let count = (0..1000).filter(omits_three).count();
        // Three binomial standard deviations are 3 · √(1000 · 0.1 · 0.9) ≈ 28.
        assert!(count.abs_diff(100) <= 28, "expected 100 ± 28, got {count}");
    }

    #[test]
    fn random_rows_skip_duplicates() {
        for seed in 0..10 {
            let mut seeds = select_values(Seeding::Rows, &[5.0, 5.0, 5.0, 5.0, 8.0], 2, seed);
            seeds.sort_by(f64::total_cmp);
            assert_eq!(seeds, [5.0, 8.0], "seed {seed}");
        }
    }
}
