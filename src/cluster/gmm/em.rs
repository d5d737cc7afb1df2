//! The E step and M step of expectation-maximisation (EM) for a Gaussian mixture.

use crate::cluster::gaussian_mixture::{
    GaussianComponent, LogDensityScorer, TILE_ROWS, compute_responsibilities, find_winners,
};
use crate::numeric::{Matrix, vectorised};
use crate::parallel::Parallel;

/// Rows per parallel task. It is fixed, so that results are bit-identical for any thread count.
const CHUNK_ROWS: usize = 32 * TILE_ROWS;
/// This fraction of a component's mean variance is added to its covariance diagonal. Without it,
/// rounded values could make the covariance singular.
const RIDGE_FRACTION: f64 = 0.05;
/// The ridge is at least this fraction of the mean's squared norm, which keeps it above rounding
/// error.
const MIN_RELATIVE_VARIANCE: f64 = 1e-24;
/// The minimum total responsibility of a component, so that the log of its weight is finite.
const MIN_TOTAL_WEIGHT: f64 = 1e-9;

/// What the M step adds to each covariance's diagonal.
#[derive(Clone, Copy)]
pub(super) enum Ridge<'a> {
    /// [`RIDGE_FRACTION`] of the component's mean variance.
    Isotropic,
    /// These variances, which leave a narrow feature narrow. The pooled covariance gets them too,
    /// and its diagonal is inflated by dimensions / rows, as few rows show spurious correlations.
    PerFeature(&'a [f64]),
}

/// One component's responsibility-weighted sums, centred on its previous mean.
#[derive(Clone)]
struct SufficientStats {
    origin: Vec<f64>,
    weight: f64,
    sum: Vec<f64>,
    /// The sum of outer products, in row-major order.
    outer_products: Vec<f64>,
}

impl SufficientStats {
    fn new(origin: &[f64]) -> Self {
        let dimension_count = origin.len();
        Self {
            origin: origin.to_vec(),
            weight: 0.0,
            sum: vec![0.0; dimension_count],
            outer_products: vec![0.0; dimension_count * dimension_count],
        }
    }

    /// Adds `row` with responsibility `weight`. `deviation` is a scratch buffer.
    #[inline(always)]
    fn add_row(&mut self, row: &[f64], weight: f64, deviation: &mut [f64]) {
        self.weight += weight;
        for ((deviation, value), origin) in deviation.iter_mut().zip(row).zip(&self.origin) {
            *deviation = value - origin;
        }
        for ((matrix_row, sum), &value) in self
            .outer_products
            .chunks_exact_mut(row.len())
            .zip(&mut self.sum)
            .zip(&*deviation)
        {
            // Most deviations of one-hot features from another row are 0.
            if value == 0.0 {
                continue;
            }
            let weighted = weight * value;
            *sum += weighted;
            for (product, other) in matrix_row.iter_mut().zip(&*deviation) {
                *product += weighted * other;
            }
        }
    }

    fn merge(&mut self, other: &Self) {
        self.weight += other.weight;
        let totals = self.sum.iter_mut().chain(&mut self.outer_products);
        for (total, part) in totals.zip(other.sum.iter().chain(&other.outer_products)) {
            *total += part;
        }
    }

    fn clamped_weight(&self) -> f64 {
        self.weight.max(MIN_TOTAL_WEIGHT)
    }

    /// Returns the scatter matrix about the new mean, made exactly symmetric.
    fn compute_scatter_matrix(&self) -> Vec<f64> {
        let dimension_count = self.sum.len();
        let compute_entry = |index: usize| {
            let [row, column] = [index / dimension_count, index % dimension_count];
            let product = self.outer_products[row.max(column) * dimension_count + row.min(column)];
            product - self.sum[row] * self.sum[column] / self.clamped_weight()
        };
        (0..dimension_count * dimension_count)
            .map(compute_entry)
            .collect()
    }
}

#[derive(Clone)]
pub(super) struct MixtureStats(Vec<SufficientStats>);

/// The result of an E step.
pub(super) struct EStepResult {
    pub stats: MixtureStats,
    /// The mean log-likelihood of a row.
    pub log_likelihood: f64,
    pub labels: Vec<u32>,
    /// Each row's largest responsibility.
    pub max_responsibilities: Vec<f64>,
}

impl MixtureStats {
    /// Accumulates statistics from hard assignments: each row has responsibility 1 in its cluster.
    /// A row whose label is not below `component_count` is skipped.
    pub fn from_labels(rows: &Matrix, labels: &[u32], component_count: usize) -> Self {
        let mut stats = vec![SufficientStats::new(&rows.column_means()); component_count];
        let mut deviation = vec![0.0; rows.width()];
        vectorised!(_ => for (row, &label) in rows.rows().zip(labels) {
            let Some(component_stats) = stats.get_mut(label as usize) else {
                continue;
            };
            // Centre on the cluster's first row: a distant origin would lose the precision of a
            // narrow cluster.
            if component_stats.weight == 0.0 {
                component_stats.origin.copy_from_slice(row);
            }
            component_stats.add_row(row, 1.0, &mut deviation);
        });
        Self(stats)
    }

    /// The M step. Each covariance is shrunk towards the pooled covariance by `shrinkage`
    /// pseudo-observations per dimension, because a small component cannot estimate its own.
    pub fn estimate_components(&self, shrinkage: f64, ridge: Ridge) -> Vec<GaussianComponent> {
        let dimension_count = self.0[0].origin.len();
        let total: f64 = self.0.iter().map(SufficientStats::clamped_weight).sum();
        let scatters: Vec<Vec<f64>> = self
            .0
            .iter()
            .map(SufficientStats::compute_scatter_matrix)
            .collect();
        let pooled =
            |index: usize| scatters.iter().map(|scatter| scatter[index]).sum::<f64>() / total;
        let mut pooled: Vec<f64> = (0..dimension_count * dimension_count).map(pooled).collect();
        if let Ridge::PerFeature(min_variances) = ridge {
            for (variance, min_variance) in pooled
                .iter_mut()
                .step_by(dimension_count + 1)
                .zip(min_variances)
            {
                *variance += *variance * dimension_count as f64 / total + min_variance;
            }
        }
        let prior_count = shrinkage * dimension_count as f64;
        let estimate_component = |(component_stats, scatter): (&SufficientStats, &Vec<f64>)| {
            let weight = component_stats.clamped_weight();
            let mean: Vec<f64> = component_stats
                .origin
                .iter()
                .zip(&component_stats.sum)
                .map(|(origin, sum)| origin + sum / weight)
                .collect();
            let shrunk = scatter
                .iter()
                .zip(&pooled)
                .map(|(value, pooled)| (value + prior_count * pooled) / (weight + prior_count));
            let mut covariance: Vec<f64> = shrunk.collect();
            let mean_variance = covariance.iter().step_by(dimension_count + 1).sum::<f64>()
                / dimension_count as f64;
            let squared_norm: f64 = mean.iter().map(|value| value * value).sum();
            let isotropic_ridge = (RIDGE_FRACTION * mean_variance)
                .max(MIN_RELATIVE_VARIANCE * squared_norm)
                .max(f64::MIN_POSITIVE);
            for (index, variance) in covariance
                .iter_mut()
                .step_by(dimension_count + 1)
                .enumerate()
            {
                *variance += match ridge {
                    Ridge::Isotropic => isotropic_ridge,
                    Ridge::PerFeature(min_variances) => min_variances[index],
                };
            }
            GaussianComponent {
                weight: weight / total,
                mean,
                covariance: Matrix::from_rows(dimension_count, covariance.chunks(dimension_count)),
            }
        };
        self.0
            .iter()
            .zip(&scatters)
            .map(estimate_component)
            .collect()
    }
}

/// Computes the responsibilities of `components` for `rows`, and accumulates the sufficient
/// statistics.
pub(super) fn run_e_step(components: &[GaussianComponent], rows: &Matrix) -> EStepResult {
    let scorer = LogDensityScorer::new(components);
    let empty = || EStepResult {
        stats: MixtureStats(
            components
                .iter()
                .map(|component| SufficientStats::new(&component.mean))
                .collect(),
        ),
        log_likelihood: 0.0,
        labels: Vec::new(),
        max_responsibilities: Vec::new(),
    };
    let process_chunk = |values: &[f64]| {
        let mut result = empty();
        let mut scores = Vec::new();
        let mut responsibilities = Vec::new();
        let mut deviation = vec![0.0; rows.width()];
        for tile in values.chunks(TILE_ROWS * rows.width()) {
            scorer.compute_log_densities(tile, &mut scores);
            for ((index, row), winner) in tile
                .chunks_exact(rows.width())
                .enumerate()
                .zip(find_winners(&scores))
            {
                result.log_likelihood +=
                    compute_responsibilities(&scores, index, &mut responsibilities)
                        / rows.len() as f64;
                result.labels.push(winner);
                result
                    .max_responsibilities
                    .push(responsibilities[winner as usize]);
                for (component_stats, &responsibility) in
                    result.stats.0.iter_mut().zip(&responsibilities)
                {
                    if responsibility > 0.0 {
                        component_stats.add_row(row, responsibility, &mut deviation);
                    }
                }
            }
        }
        result
    };
    // With many components, larger chunks limit the memory taken by per-chunk statistics.
    let chunk_length = CHUNK_ROWS.max(TILE_ROWS * components.len()) * rows.width();
    let parts: Vec<EStepResult> = rows.values().chunks(chunk_length).par_map(process_chunk);
    let mut combined = empty();
    for part in parts {
        for (total, component_stats) in combined.stats.0.iter_mut().zip(&part.stats.0) {
            total.merge(component_stats);
        }
        combined.log_likelihood += part.log_likelihood;
        combined.labels.extend(part.labels);
        combined
            .max_responsibilities
            .extend(part.max_responsibilities);
    }
    combined
}
