//! The moves of breathing k-means: adding centroids, removing centroids, and Hartigan's transfers.

use std::sync::Arc;

use crate::cluster::kmeans::{Lloyd, LloydPhase};
use crate::numeric::{
    Matrix, Points, SeededRng, find_first_max, random, squared_distance, visit_second_nearest,
};
use crate::{Result, Watch};

/// The iteration limit for a trial solution, which is then evaluated even if it has not converged.
const MAX_TRIAL_ITERATIONS: usize = 30;
/// A trial solution counts as converged once at most one row in this many changes cluster.
const ROWS_PER_TOLERATED_MOVE: usize = 1000;
/// The search stops if every merge costs this multiple of the largest cluster SSE. It is above 1
/// because the merge cost is an estimate.
const SEPARATION_MARGIN: f64 = 1.5;
/// Above this mean cluster size, one row barely moves a centroid, and Lloyd's algorithm is faster
/// than transfers.
const MAX_CLUSTER_SIZE_FOR_TRANSFERS: usize = 2000;
/// Transfers are sequential and single-threaded, which is too slow for more rows.
const MAX_ROWS_FOR_TRANSFERS: usize = 20_000;
/// Bounds the time spent on transfers. Lloyd's algorithm runs afterwards.
const MAX_TRANSFER_PASSES: usize = 20;
/// A transfer must have a relative gain above this, so that rounding error cannot make a row
/// oscillate.
const MIN_TRANSFER_GAIN: f64 = 1e-9;

/// Runs Lloyd's algorithm until few rows move, and returns the iteration count. The remaining
/// iterations seldom change which trial is better.
pub(super) fn run_until_stable(lloyd: &mut Lloyd, watch: &Watch) -> Result<usize> {
    let max_moved = lloyd.points.len() / ROWS_PER_TOLERATED_MOVE;
    let mut iteration_count = 0;
    loop {
        let moved = if lloyd.next_phase == LloydPhase::Assign {
            lloyd.assign_to_nearest(None, watch)?
        } else {
            usize::MAX
        };
        while !lloyd.step(None, watch)? {}
        iteration_count += 1;
        if lloyd.is_converged
            || (moved <= max_moved && iteration_count > 1)
            || iteration_count == MAX_TRIAL_ITERATIONS
        {
            return Ok(iteration_count);
        }
    }
}

struct SquaredErrors {
    /// Each row's squared distance to its centroid.
    per_row: Arc<Vec<f64>>,
    /// The SSE of each cluster.
    per_cluster: Vec<f64>,
}

impl SquaredErrors {
    fn from_lloyd(lloyd: &mut Lloyd, watch: &Watch) -> Result<Self> {
        let per_row = lloyd.get_or_compute_squared_errors(watch)?;
        let mut per_cluster = vec![0.0; lloyd.centres.len()];
        for (&label, error) in lloyd
            .get_or_compute_assignments(watch)?
            .labels
            .iter()
            .zip(per_row.iter())
        {
            per_cluster[label as usize] += error;
        }
        Ok(Self {
            per_row,
            per_cluster,
        })
    }

    fn iter_cluster_errors(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.per_cluster.iter().copied().enumerate()
    }

    /// Returns the indices of the `count` clusters with the highest SSE, highest first.
    fn find_highest_error_clusters(&self, count: usize) -> Vec<usize> {
        let mut clusters: Vec<usize> = (0..self.per_cluster.len()).collect();
        clusters.sort_by(|&a, &b| self.per_cluster[b].total_cmp(&self.per_cluster[a]));
        clusters.truncate(count);
        clusters
    }
}

/// Whether merging any two clusters (Ward's cost) would exceed the largest cluster SSE, which
/// bounds the gain of any split. If so, no move can improve the solution.
pub(super) fn is_well_separated(lloyd: &mut Lloyd, watch: &Watch) -> Result<bool> {
    let errors = SquaredErrors::from_lloyd(lloyd, watch)?;
    let centres = lloyd.centres.clone();
    let assignments = lloyd.get_or_compute_assignments(watch)?;
    let max_error = find_first_max(errors.iter_cluster_errors()).map_or(0.0, |(_, error)| error);
    let size = |cluster: usize| assignments.sums.cluster_size(cluster) as f64;
    let merge_cost = |a: usize, b: usize| {
        size(a) * size(b) / (size(a) + size(b)) * squared_distance(centres.row(a), centres.row(b))
    };
    Ok(max_error == 0.0
        || (0..centres.len())
            .all(|a| (0..a).all(|b| merge_cost(a, b) > SEPARATION_MARGIN * max_error)))
}

/// How the clusters that get new centroids are selected.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TargetSelection {
    /// The clusters with the highest SSE, one centroid each.
    HighestError,
    /// Clusters sampled with probability proportional to their SSE.
    SampledByError,
}

/// The rows that were copied as new centroids, and the cluster that each was in.
pub(super) struct AddedCentroids {
    pub rows: Vec<usize>,
    pub source_clusters: Vec<usize>,
}

/// Adds up to `count` centroids at rows of the target clusters, sampled with probability
/// proportional to squared error.
pub(super) fn add_centroids(
    lloyd: &mut Lloyd,
    count: usize,
    target: TargetSelection,
    rng: &mut SeededRng,
    watch: &Watch,
) -> Result<AddedCentroids> {
    let points = lloyd.points.clone();
    let errors = SquaredErrors::from_lloyd(lloyd, watch)?;
    let k = lloyd.centres.len();
    let labels = &lloyd.get_or_compute_assignments(watch)?.labels;
    // Sample for either `target`: seeded results depend on the number of draws.
    let sampled: Vec<usize> = (0..count)
        .filter_map(|_| random::choose_weighted(rng, errors.iter_cluster_errors()))
        .collect();
    let clusters = match target {
        TargetSelection::HighestError => errors.find_highest_error_clusters(count),
        TargetSelection::SampledByError => sampled,
    };
    let is_target: Vec<bool> = (0..k).map(|cluster| clusters.contains(&cluster)).collect();
    let mut members = vec![Vec::new(); k];
    for (row, &label) in labels.iter().enumerate() {
        if is_target[label as usize] {
            members[label as usize].push(row as u32);
        }
    }
    let with_error = |&row: &u32| (row as usize, errors.per_row[row as usize]);
    let sample_row =
        |&cluster: &usize| random::choose_weighted(rng, members[cluster].iter().map(with_error));
    let rows = points.find_distinct_rows(clusters.iter().filter_map(sample_row), count);
    let source_clusters = rows.iter().map(|&row| labels[row] as usize).collect();
    for &row in &rows {
        lloyd.add_centroid(&points.row(row));
    }
    Ok(AddedCentroids {
        rows,
        source_clusters,
    })
}

/// Removes the centroids of lowest utility until `k` remain, and returns their indices and
/// utilities. The nearest neighbour of a removed centroid is frozen, as each has low utility only
/// while the other remains.
pub(super) fn remove_centroids(
    lloyd: &mut Lloyd,
    k: usize,
    watch: &Watch,
) -> Result<Vec<(usize, f64)>> {
    let points = lloyd.points.clone();
    let centres = lloyd.centres.clone();
    let mut utilities: Vec<(usize, f64)> = compute_utilities(
        &points,
        &centres,
        &lloyd.get_or_compute_assignments(watch)?.labels,
        watch,
    )?
    .into_iter()
    .enumerate()
    .collect();
    utilities.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut removed = Vec::new();
    let mut frozen = Vec::new();
    for (cluster, utility) in utilities {
        if centres.len() - removed.len() > k && !frozen.contains(&cluster) {
            removed.push((cluster, utility));
            let others = (0..centres.len())
                .filter(|&other| other != cluster)
                .map(|other| {
                    (
                        other,
                        -squared_distance(centres.row(other), centres.row(cluster)),
                    )
                });
            if frozen.len() < k
                && let Some((neighbour, _)) = find_first_max(others)
            {
                frozen.push(neighbour);
            }
        }
    }
    lloyd.remove_centroids(
        &removed
            .iter()
            .map(|(cluster, _)| *cluster)
            .collect::<Vec<_>>(),
        watch,
    )?;
    Ok(removed)
}

/// Returns each centroid's utility: the increase in SSE if its rows moved to their next nearest
/// centroids.
fn compute_utilities(
    points: &Points,
    centres: &Matrix,
    labels: &[u32],
    watch: &Watch,
) -> Result<Vec<f64>> {
    let weights = vec![1.0; centres.len()];
    let process_chunk = |rows: std::ops::Range<usize>| {
        watch.check_cancelled()?;
        let mut utilities = vec![0.0; centres.len()];
        visit_second_nearest(
            points,
            rows,
            labels,
            centres,
            &weights,
            |row, assigned_distance, other_distance| {
                utilities[labels[row] as usize] += other_distance - assigned_distance
            },
        );
        Ok(utilities)
    };
    let chunk_utilities = points
        .map_chunks(process_chunk)
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    Ok((0..centres.len())
        .map(|cluster| {
            chunk_utilities
                .iter()
                .map(|utilities| utilities[cluster])
                .sum()
        })
        .collect())
}

pub(super) fn should_run_transfers(lloyd: &Lloyd) -> bool {
    lloyd.points.len()
        <= MAX_ROWS_FOR_TRANSFERS.min(MAX_CLUSTER_SIZE_FOR_TRANSFERS * lloyd.centres.len())
}

/// Returns n / (n + 1). Multiplied by a row's squared distance to the centroid, it is the SSE
/// increase from adding the row to a cluster of `size` n.
fn compute_insertion_factor(size: usize) -> f64 {
    size as f64 / (size + 1) as f64
}

/// Returns n / (n − 1), less a rounding margin. Multiplied by a row's squared distance to its
/// centroid, it is the SSE decrease from removing the row. It is 0 for a singleton, so no cluster
/// becomes empty.
fn compute_removal_factor(size: usize) -> f64 {
    if size > 1 {
        size as f64 / (size - 1) as f64 * (1.0 - MIN_TRANSFER_GAIN)
    } else {
        0.0
    }
}

/// Hartigan's method: moves a row if that lowers the SSE after both centroids are updated, which
/// can hold even if its current centroid is nearer. Returns the number of transfers.
pub(super) fn run_hartigan_transfers(lloyd: &mut Lloyd, watch: &Watch) -> Result<usize> {
    let points = lloyd.points.clone();
    let k = lloyd.centres.len();
    let mut transfer_count = 0;
    for _ in 0..MAX_TRANSFER_PASSES {
        let mut centres = lloyd.centres.clone();
        let assignments = lloyd.get_or_compute_assignments(watch)?;
        let labels = assignments.labels.clone();
        let mut sizes = assignments.sums.cluster_sizes();
        let weights: Vec<f64> = sizes
            .iter()
            .copied()
            .map(compute_insertion_factor)
            .collect();
        let process_chunk = |rows| {
            let mut candidates = Vec::new();
            visit_second_nearest(
                &points,
                rows,
                &labels,
                &centres,
                &weights,
                |row, assigned_distance, other_cost| {
                    if other_cost
                        < assigned_distance * compute_removal_factor(sizes[labels[row] as usize])
                    {
                        candidates.push(row);
                    }
                },
            );
            candidates
        };
        let candidates = points.map_chunks(process_chunk).concat();
        let previous_count = transfer_count;
        for row in candidates {
            let x = &*points.row(row);
            let from = labels[row] as usize;
            let costs = (0..k).filter(|&to| to != from).map(|to| {
                (
                    to,
                    -compute_insertion_factor(sizes[to]) * squared_distance(x, centres.row(to)),
                )
            });
            let removal_gain =
                compute_removal_factor(sizes[from]) * squared_distance(x, centres.row(from));
            let Some((to, _)) = find_first_max(costs).filter(|(_, cost)| -cost < removal_gain)
            else {
                continue;
            };
            sizes[from] -= 1;
            sizes[to] += 1;
            for (mean, x) in centres.row_mut(from).iter_mut().zip(x) {
                *mean -= (x - *mean) / sizes[from] as f64;
            }
            for (mean, x) in centres.row_mut(to).iter_mut().zip(x) {
                *mean += (x - *mean) / sizes[to] as f64;
            }
            lloyd.assign_row(row, to, watch)?;
            transfer_count += 1;
        }
        if transfer_count == previous_count {
            break;
        }
        lloyd.update_centroids(None, watch)?;
    }
    Ok(transfer_count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::create_column;

    /// Runs Lloyd's algorithm on `rows`, starting from `centres`.
    fn fit_lloyd(rows: &[f64], centres: &[f64]) -> Result<Lloyd> {
        let mut lloyd = Lloyd::new(
            Arc::new(Points::new(create_column(rows))),
            create_column(centres),
        );
        run_until_stable(&mut lloyd, &Watch::default())?;
        Ok(lloyd)
    }

    #[test]
    fn utility_is_the_sse_increase_without_the_centroid() -> Result<()> {
        let points = Points::new(create_column(&[0.0, 2.0, 5.0, 20.0]));
        let centres = create_column(&[1.0, 5.0, 20.0]);
        let utilities = compute_utilities(&points, &centres, &[0, 0, 1, 2], &Watch::default())?;
        // (5² − 1²) + (3² − 1²), 4² and 15².
        assert_eq!(utilities, [32.0, 16.0, 225.0]);
        Ok(())
    }

    #[test]
    fn removal_freezes_the_nearest_neighbour_of_a_removed_centroid() -> Result<()> {
        // Each row is a centroid, so the utilities are 1², 1², 3² and 3². Removing centroid 0
        // freezes centroid 1.
        let rows = [0.0, 1.0, 10.0, 13.0];
        let mut lloyd = fit_lloyd(&rows, &rows)?;
        assert_eq!(
            remove_centroids(&mut lloyd, 2, &Watch::default())?,
            [(0, 1.0), (2, 9.0)]
        );
        assert_eq!(lloyd.centres.values(), [1.0, 13.0]);
        Ok(())
    }

    #[test]
    fn hartigan_transfer_improves_a_fixed_point_of_lloyds_algorithm() -> Result<()> {
        let mut lloyd = fit_lloyd(&[0.0, 4.0, 7.0], &[2.0, 7.0])?;
        assert_eq!(lloyd.centres.values(), [2.0, 7.0]);
        // Removing 4 from {0, 4} saves 2/1 · 2² = 8, and adding it to {7} costs 1/2 · 3² = 4.5.
        assert_eq!(run_hartigan_transfers(&mut lloyd, &Watch::default())?, 1);
        assert_eq!(lloyd.centres.values(), [0.0, 5.5]);
        Ok(())
    }
}
