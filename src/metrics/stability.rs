//! Cluster stability: the agreement between a result and reruns on subsamples.

use std::borrow::Cow;

use super::agreement::{compute_adjusted_rand_index, count_label_pairs};
use crate::Result;
use crate::cluster::{Algorithm, Hyperparameters, RowOrder, RunConfig, Seeding};
use crate::dataset::Dataset;
use crate::numeric::random;
use crate::parallel::Parallel;
use crate::timeline::Timeline;

/// Each rerun has its own seed and subsample.
const RERUN_COUNT: u64 = 4;
/// A subsample omits the sample size divided by this.
const HOLDOUT_DIVISOR: usize = 5;
/// The sample is small enough to cost little relative to the run, and large enough to contain every
/// cluster.
const SAMPLE_VALUE_BUDGET: usize = 200_000;
const MIN_SAMPLE_ROWS: usize = 500;
const MAX_SAMPLE_ROWS: usize = 2000;
const MIN_ROWS_PER_CLUSTER: usize = 20;

/// Thousands of clusters need most of the table, and the reruns would cost more than the run. Above
/// this many multiply-adds per epoch, stability is skipped unless the sample is at most the row
/// count divided by `SMALL_SAMPLE_DIVISOR`.
const MAX_EPOCH_OPERATIONS: usize = 200_000_000;
const SMALL_SAMPLE_DIVISOR: usize = 16;

/// Returns a wide table's sample on its principal components, with its labels. Model selection used
/// that space, and it loses little if `k` is at most the number of components.
fn reduce_dimensions(
    run: &Timeline,
    labels: &[u32],
    k: usize,
) -> Result<Option<(Dataset, Vec<u32>)>> {
    if !Algorithm::AUTO_CANDIDATES.contains(&run.config.algorithm) {
        return Ok(None);
    }
    let sample = run.data().sample(&run.watch)?;
    let points = &sample.points;
    if sample.projection.is_none() || k > points.feature_count() {
        return Ok(None);
    }
    Ok(Some((
        Dataset::from_rows(points.to_dense().values(), points.feature_count())?,
        sample.select_values(labels),
    )))
}

/// The mean adjusted Rand index between a finished run's `labels` and those of reruns.
pub(crate) fn compute_stability(run: &Timeline, labels: &[u32]) -> Result<Option<f64>> {
    let RunConfig {
        algorithm,
        hyperparameters,
        preprocessing,
        data,
        initial_weights,
    } = &run.config;
    // Categories inherited from a saved model cannot be learned again from these rows.
    if run.stop_reason().is_none() || (algorithm.creates_categories() && initial_weights.is_some())
    {
        return Ok(None);
    }
    let k = hyperparameters.k.unwrap_or(0);
    let budgeted_rows =
        (SAMPLE_VALUE_BUDGET / data.features().len()).clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS);
    let sample_size = budgeted_rows.max(MIN_ROWS_PER_CLUSTER * k);
    let (data, labels) = match reduce_dimensions(run, labels, k)? {
        Some((reduced, labels)) => (Cow::Owned(reduced), Cow::Owned(labels)),
        None => (Cow::Borrowed(data), Cow::Borrowed(labels)),
    };
    let rows = random::sample_indices(data.rows_used(), sample_size, 0);
    let work = rows.len() * k * data.features().len();
    if work > MAX_EPOCH_OPERATIONS && rows.len() * SMALL_SAMPLE_DIVISOR > data.rows_used() {
        return Ok(None);
    }
    let sample = data.subset(&rows);
    let draw_subsample = |rerun: u64| {
        sample.subset(&random::sample_indices(
            rows.len(),
            rows.len() - rows.len() / HOLDOUT_DIVISOR,
            rerun,
        ))
    };
    let subsamples: Vec<(u64, Dataset)> = (1..=RERUN_COUNT)
        .map(|rerun| (rerun, draw_subsample(rerun)))
        .collect();
    if subsamples
        .iter()
        .any(|(_, subsample)| subsample.points.count_distinct_rows(k) < k)
    {
        return Ok(None);
    }
    let original_labels: Vec<u32> = rows.iter().map(|&row| labels[row]).collect();
    // A deterministic initialisation or row order would reproduce the same result.
    let init = hyperparameters.init.map(|seeding| {
        if seeding == Seeding::Farthest {
            Seeding::PlusPlus
        } else {
            seeding
        }
    });
    let watch = &run.watch;
    let rerun = |(seed_offset, subsample): (u64, Dataset)| {
        let seed = Some(hyperparameters.seed().wrapping_add(seed_offset));
        let hyperparameters = Hyperparameters {
            seed,
            init,
            order: Some(RowOrder::Shuffle),
            ..hyperparameters.clone()
        };
        let setup = RunConfig {
            algorithm: *algorithm,
            hyperparameters,
            preprocessing: *preprocessing,
            data: subsample,
            initial_weights: None,
        };
        let network = Timeline::run_to_end(setup, watch)?.fitted_model();
        Ok(compute_adjusted_rand_index(&count_label_pairs(
            &original_labels,
            &network.classify(&sample.points, watch)?,
        )))
    };
    let scores = subsamples.try_par_map::<f64, crate::Error>(rerun)?;
    Ok(Some(scores.iter().sum::<f64>() / scores.len() as f64))
}
