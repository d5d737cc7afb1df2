//! A Gaussian mixture that outliers do not influence, fitted by trimmed classification EM.
//!
//! Covariances are block-diagonal. Given a row's component, the blocks of features are independent,
//! so each block has its own M step, and their log-densities add up.

use super::em::{MixtureStats, Ridge};
use crate::cluster::gaussian_mixture::{
    GaussianComponent, LogDensityScorer, TILE_ROWS, TileColumn, compute_responsibilities,
    find_winners,
};
use crate::cluster::seeding::Seeding;
use crate::numeric::{
    Matrix, Points, SortedSample, UNKNOWN, count_cluster_sizes, find_first_max, run_kmeans,
};
use crate::parallel::Parallel;
use crate::{Error, Result, Watch};

/// The size of one component's covariance, which is full up to 64 features.
const MAX_COVARIANCE_ENTRIES: usize = 64 * 64;
/// Enough to follow a curved cluster. Wide tables get fewer components, to keep the model small.
const MAX_COMPONENTS: usize = 12;
const MAX_TOTAL_COVARIANCE_ENTRIES: usize = 8 * MAX_COVARIANCE_ENTRIES;
/// The maximum component count is divided by each of these, and each result is tried. Components
/// that merely tile one Gaussian are too narrow for its tails, whose rows would all become
/// outliers.
const COMPONENT_COUNT_DIVISORS: [usize; 4] = [1, 2, 4, MAX_COMPONENTS];
/// Rows needed per component: this many, plus `ROWS_PER_FEATURE` for each feature in a block.
const BASE_ROWS_PER_COMPONENT: f64 = 24.0;
const ROWS_PER_FEATURE: f64 = 1.5;
/// A component is dropped if it has fewer rows than this, or than the row count divided by
/// `MIN_COMPONENT_DIVISOR`.
const MIN_COMPONENT_ROWS: usize = 8;
const MIN_COMPONENT_DIVISOR: usize = 100;
/// Iterations of k-means for initialisation, and then of classification EM.
const KMEANS_ITERATIONS: usize = 4;
const EM_ITERATIONS: usize = 3;
/// Each EM iteration trims this fraction of the rows: those with the largest Mahalanobis distance.
const TRIM_FRACTION: f64 = 0.02;
/// Shrinkage towards the pooled covariance, in pseudo-observations per dimension.
const COVARIANCE_SHRINKAGE: f64 = 2.0;

/// Fits mixtures of several sizes to `rows`, and returns the one with the best AIC: its components
/// in each block of consecutive features. `min_variances` has each feature's ridge.
pub(crate) fn fit_trimmed_mixture(
    rows: &Matrix,
    min_variances: &[f64],
    watch: &Watch,
) -> Result<Vec<Vec<GaussianComponent>>> {
    let feature_count = rows.width();
    let block_size = (MAX_COVARIANCE_ENTRIES / feature_count).clamp(1, feature_count);
    let rows_per_component = BASE_ROWS_PER_COMPONENT + ROWS_PER_FEATURE * block_size as f64;
    let max_components = ((rows.len() as f64 / rows_per_component) as usize)
        .min(MAX_TOTAL_COVARIANCE_ENTRIES / (feature_count * block_size))
        .clamp(1, MAX_COMPONENTS);
    let mut component_counts =
        Vec::from(COMPONENT_COUNT_DIVISORS.map(|divisor| max_components.div_ceil(divisor)));
    component_counts.dedup();

    let trim_fraction = TRIM_FRACTION.max(1.0 / rows.len() as f64).min(0.5);
    let clipped = Points::new(winsorise(rows, trim_fraction));
    let clipped_blocks = clipped.numbers().split_columns(block_size);
    let blocks = rows.split_columns(block_size);
    let fit_mixture = |component_count| {
        let initial_labels = initialise_labels(&clipped, component_count, watch)?;
        let mut mixture = estimate_components(&clipped_blocks, &initial_labels, min_variances);
        let mut scores = RowScores::new(&blocks, &mixture);
        let mut labels = Vec::new();
        for _ in 0..EM_ITERATIONS {
            watch.check_cancelled()?;
            if std::mem::replace(&mut labels, scores.trim_labels(trim_fraction)) == labels {
                break;
            }
            mixture = estimate_components(&blocks, &labels, min_variances);
            scores = RowScores::new(&blocks, &mixture);
        }
        let parameter_count = mixture[0].len() * feature_count * (block_size + 3) / 2;
        let log_likelihood = scores.sum_winsorised_log_likelihoods(trim_fraction);
        Ok((mixture, log_likelihood - parameter_count as f64))
    };
    let fits = component_counts.try_par_map::<_, Error>(fit_mixture)?;
    Ok(find_first_max(fits).unwrap_or_default().0)
}

/// Clips each feature to its trimming quantiles, so that no extreme value gets its own component.
fn winsorise(rows: &Matrix, trim_fraction: f64) -> Matrix {
    let bounds = (0..rows.width()).par_map(|index| {
        SortedSample::from_values(rows.column(index)).map_or([0.0; 2], |values| {
            [trim_fraction, 1.0 - trim_fraction].map(|fraction| values.quantile(fraction))
        })
    });
    let mut clipped = rows.clone();
    for row in clipped.rows_mut() {
        for (value, [low, high]) in row.iter_mut().zip(&bounds) {
            *value = value.max(*low).min(*high);
        }
    }
    clipped
}

/// Returns each row's initial component, from k-means with k-means++ seeds.
fn initialise_labels(rows: &Points, component_count: usize, watch: &Watch) -> Result<Vec<u32>> {
    let component_count = rows.count_distinct_rows(component_count);
    if component_count == 1 {
        return Ok(vec![0; rows.len()]);
    }
    let (seeds, _) = Seeding::PlusPlus.select_prototypes(rows, component_count, 0, watch)?;
    run_kmeans(rows, seeds, KMEANS_ITERATIONS, watch)
}

/// Runs the M step in each block, for the labels that have enough rows.
fn estimate_components(
    blocks: &[Matrix],
    labels: &[u32],
    min_variances: &[f64],
) -> Vec<Vec<GaussianComponent>> {
    let sizes = count_cluster_sizes(labels, MAX_COMPONENTS);
    let min_size = MIN_COMPONENT_ROWS
        .max(labels.len() / MIN_COMPONENT_DIVISOR)
        .min(sizes.iter().copied().max().unwrap_or(0));
    let kept = Vec::from_iter((0..MAX_COMPONENTS).filter(|&label| sizes[label] >= min_size));
    let labels = Vec::from_iter(labels.iter().map(|&label| {
        kept.binary_search(&(label as usize))
            .map_or(UNKNOWN, |index| index as u32)
    }));
    let block_variances = min_variances.chunks(blocks[0].width());
    (blocks.iter().zip(block_variances)).par_map(|(block, min_variances)| {
        let mut components = MixtureStats::from_labels(block, &labels, kept.len())
            .estimate_components(COVARIANCE_SHRINKAGE, Ridge::PerFeature(min_variances));
        // Each block's log-density includes the weight, which their sum must include once.
        for component in &mut components {
            component.weight = component.weight.powf(1.0 / blocks.len() as f64);
        }
        components
    })
}

/// How well a mixture fits each row.
#[derive(Default)]
struct RowScores {
    /// The most likely component.
    labels: Vec<u32>,
    /// Half the squared Mahalanobis distance to the nearest component.
    distances: Vec<f64>,
    log_likelihoods: Vec<f64>,
}

impl RowScores {
    fn new(blocks: &[Matrix], mixture: &[Vec<GaussianComponent>]) -> Self {
        let row_count = blocks[0].len();
        let mut peaks = vec![0.0; mixture[0].len()];
        let mut tiles: Vec<Vec<TileColumn>> =
            vec![vec![[0.0; TILE_ROWS]; peaks.len()]; row_count.div_ceil(TILE_ROWS)];
        let mut block_scores = Vec::new();
        for (block, components) in blocks.iter().zip(mixture) {
            let scorer = LogDensityScorer::new(components);
            for (peak, block_peak) in peaks.iter_mut().zip(scorer.peak_log_densities()) {
                *peak += block_peak;
            }
            let block_tiles = block.values().chunks(TILE_ROWS * block.width());
            for (tile, rows) in tiles.iter_mut().zip(block_tiles) {
                scorer.compute_log_densities(rows, &mut block_scores);
                let totals = tile.as_flattened_mut().iter_mut();
                for (total, score) in totals.zip(block_scores.as_flattened()) {
                    *total += score;
                }
            }
        }
        let mut scores = Self::default();
        let mut winners = tiles.iter().flat_map(|tile| find_winners(tile));
        let mut responsibilities = Vec::new();
        for row in 0..row_count {
            scores.labels.extend(winners.next());
            let (tile, lane) = (&tiles[row / TILE_ROWS], row % TILE_ROWS);
            let distances = (peaks.iter().zip(tile)).map(|(peak, column)| peak - column[lane]);
            scores.distances.push(distances.fold(f64::MAX, f64::min));
            let log_likelihood = compute_responsibilities(tile, lane, &mut responsibilities);
            scores.log_likelihoods.push(log_likelihood);
        }
        scores
    }

    /// Returns the labels, with `UNKNOWN` for the most distant `trim_fraction` of the rows.
    fn trim_labels(&self, trim_fraction: f64) -> Vec<u32> {
        let limit = compute_quantile(&self.distances, 1.0 - trim_fraction);
        (self.labels.iter().zip(&self.distances))
            .map(|(&label, &distance)| if distance <= limit { label } else { UNKNOWN })
            .collect()
    }

    /// Sums the log-likelihoods, with the lowest `trim_fraction` raised to that quantile.
    fn sum_winsorised_log_likelihoods(&self, trim_fraction: f64) -> f64 {
        let floor = compute_quantile(&self.log_likelihoods, trim_fraction);
        (self.log_likelihoods.iter().map(|value| value.max(floor))).sum()
    }
}

fn compute_quantile(values: &[f64], fraction: f64) -> f64 {
    SortedSample::from_values(values.iter().copied()).map_or(0.0, |all| all.quantile(fraction))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extreme_row_changes_neither_mean_nor_variance() {
        // Ten rows each of −1 and 1: too few for a second component.
        let values = [[-1.0], [1.0]].repeat(10).into_iter().chain([[1e6]]);
        let rows = Matrix::from_rows(1, values);
        let mixture = fit_trimmed_mixture(&rows, &[0.0], &Watch::default()).unwrap();
        let [component] = &mixture[0][..] else {
            panic!("expected one component: {mixture:?}");
        };
        assert_eq!(component.mean, [0.0]);
        // A scatter of 20, plus two pseudo-observations of the pooled variance 1 + 1/20.
        assert!((component.covariance.values()[0] - 22.1 / 22.0).abs() < 1e-12);
    }

    #[test]
    fn log_likelihood_includes_the_weight_once() {
        // Two distant components of weight 1/2, in two blocks. Each has its rows at its mean, and a
        // variance of 1 + 2 / (8 + 2).
        let rows = Matrix::from_rows(2, [[0.0; 2], [100.0; 2]].repeat(8));
        let blocks = rows.split_columns(1);
        let mixture = estimate_components(&blocks, &[0, 1].repeat(8), &[1.0; 2]);
        let expected = (0.5 / (std::f64::consts::TAU * 1.2)).ln();
        let scores = RowScores::new(&blocks, &mixture);
        assert!((scores.log_likelihoods[0] - expected).abs() < 1e-12);
    }
}
