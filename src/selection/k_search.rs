//! Searches over k with spherical clusters: in growing steps, and then around the best score.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::candidate::{Candidate, rank_candidates};
use crate::cluster::breathing_kmeans;
use crate::numeric::Points;
use crate::{Result, Watch};

const MAX_K: usize = 128;
/// Every k up to this is tried. Above it, k grows by a fifth per step, and the search is then
/// refined around the best.
pub(super) const MAX_EXHAUSTIVE_K: usize = 20;
/// k is tried up to this on any table with enough rows. It is also the largest k for a partition of
/// unimodal data.
pub(super) const BASE_MAX_K: usize = 10;
/// Clusters of one or two distinct rows would get spuriously high scores.
const MIN_ROWS_PER_CLUSTER: usize = 10;
/// The lower minimum that applies up to [`MAX_EXHAUSTIVE_K`] clusters.
const MIN_ROWS_PER_SMALL_CLUSTER: usize = 3;
/// The search stops at this k unless the score is still rising.
const FIRST_PASS_MAX_K: usize = 32;
/// From half of `FIRST_PASS_MAX_K` on, the score rises by more than this if there are many
/// clusters, and by less on unimodal data.
const MIN_SCORE_RISE: f64 = 0.02;
/// With up to this many features the score can dip before it peaks, and searching further is cheap.
const MAX_LOW_DIMENSIONS: usize = 4;

/// Large values of k are first fitted roughly. They get a full fit only if one of them has risen
/// and reaches this fraction of the best score.
const PROMISING_SCORE_FRACTION: f64 = 0.9;

/// If the score at [`BASE_MAX_K`] is below this fraction of the best, larger values are first
/// fitted roughly too. Those that then score below `REJECTED_SCORE_FRACTION` cannot be selected.
const DECLINED_SCORE_FRACTION: f64 = 0.65;
const REJECTED_SCORE_FRACTION: f64 = 0.5;

/// The result of a quick run of breathing k-means at one k.
pub(super) struct KCandidate {
    pub candidate: Candidate,
    pub labels: Vec<u32>,
}

impl KCandidate {
    pub fn new(points: &Arc<Points>, k: usize, seed: u64, watch: &Watch) -> Result<Self> {
        let (_, labels) = breathing_kmeans::run_quick_search(points, k, seed, watch)?;
        Ok(Self::from_labels(points, k, labels))
    }

    fn from_labels(points: &Points, k: usize, labels: Vec<u32>) -> Self {
        Self {
            candidate: Candidate::new(points, &labels, k, None),
            labels,
        }
    }
}

pub(super) type CandidatesByK = BTreeMap<usize, KCandidate>;

pub(super) fn iter_candidates(candidates_by_k: &CandidatesByK) -> impl Iterator<Item = &Candidate> {
    candidates_by_k.values().map(|entry| &entry.candidate)
}

/// Returns the candidate for every k that was tried. It tries k in growing steps, then the untried
/// neighbours of the best k until none remain or the score plateaus.
pub(super) fn search_k(points: &Arc<Points>, seed: u64, watch: &Watch) -> Result<CandidatesByK> {
    let max_k = compute_max_k(points);
    let next_k = |&k: &usize| {
        (k < max_k).then(|| {
            if k < MAX_EXHAUSTIVE_K {
                k + 1
            } else {
                (k + k / 5).min(max_k)
            }
        })
    };
    let (first, large_ks): (Vec<usize>, Vec<usize>) =
        std::iter::successors(Some(1), next_k).partition(|&k| k <= FIRST_PASS_MAX_K);
    let search = |k| KCandidate::new(points, k, seed, watch);
    let fit_roughly = |k| {
        Ok(KCandidate::from_labels(
            points,
            k,
            breathing_kmeans::run_single_kmeans(points, k, seed, watch)?,
        ))
    };
    let (small_ks, medium_ks) = first.split_at(first.partition_point(|&k| k <= BASE_MAX_K));
    let mut tried = fit_each_k(small_ks, search)?;
    let best_small_score = find_best_score(&tried);
    let has_declined =
        find_score_from_k(&tried, BASE_MAX_K) < DECLINED_SCORE_FRACTION * best_small_score;
    tried.extend(fit_each_k(medium_ks, |k| {
        let is_rejected = |entry: &KCandidate| {
            entry.candidate.score < Some(REJECTED_SCORE_FRACTION * best_small_score)
        };
        match has_declined.then(|| fit_roughly(k)).transpose()? {
            Some(entry) if is_rejected(&entry) => Ok(entry),
            _ => search(k),
        }
    })?);
    let min_risen_score = find_score_from_k(&tried, FIRST_PASS_MAX_K / 2) + MIN_SCORE_RISE;
    if points.feature_count() <= MAX_LOW_DIMENSIONS
        || find_score_from_k(&tried, FIRST_PASS_MAX_K * 4 / 5) >= min_risen_score
    {
        let mut large_candidates = fit_each_k(&large_ks, fit_roughly)?;
        if find_best_score(&large_candidates)
            >= min_risen_score.max(PROMISING_SCORE_FRACTION * find_best_score(&tried))
        {
            large_candidates = fit_each_k(&large_ks, search)?;
        }
        tried.extend(large_candidates);
    }
    loop {
        let best = rank_candidates(iter_candidates(&tried))[0];
        let untried_ks = find_untried_neighbours(best.k, max_k, &tried);
        let is_plateau = best.k > MAX_EXHAUSTIVE_K && best.score < Some(min_risen_score);
        if untried_ks.is_empty() || is_plateau {
            return Ok(tried);
        }
        tried.extend(fit_each_k(&untried_ks, search)?);
    }
}

/// Calls `fit` for each of `ks` in parallel.
fn fit_each_k(
    ks: &[usize],
    fit: impl Fn(usize) -> Result<KCandidate> + Sync,
) -> Result<CandidatesByK> {
    // The largest take longest, so they go first.
    let ks = ks.iter().rev().par_bridge();
    ks.map(|&k| Ok((k, fit(k)?))).collect()
}

fn find_best_score(candidates_by_k: &CandidatesByK) -> f64 {
    let scores = iter_candidates(candidates_by_k).filter_map(|candidate| candidate.score);
    scores.fold(0.0, f64::max)
}

/// Returns the largest k to try, which grows with the number of distinct rows and never exceeds it.
fn compute_max_k(points: &Points) -> usize {
    let distinct = points.count_distinct_rows(MIN_ROWS_PER_CLUSTER * MAX_K);
    let small_cluster_max_k = (distinct / MIN_ROWS_PER_SMALL_CLUSTER).min(MAX_EXHAUSTIVE_K);
    let base_max_k = BASE_MAX_K.min(points.len() / 2).max(2);
    (distinct / MIN_ROWS_PER_CLUSTER)
        .max(small_cluster_max_k)
        .max(base_max_k)
        .min(distinct)
}

/// Returns the score of the first candidate with at least `k` clusters, or 0.
fn find_score_from_k(candidates_by_k: &CandidatesByK, k: usize) -> f64 {
    let first = candidates_by_k.range(k..).next();
    first
        .and_then(|(_, entry)| entry.candidate.score)
        .unwrap_or(0.0)
}

/// Returns the untried values halfway to the nearest tried k on each side, and those adjacent to
/// `best`, because scores are noisy.
fn find_untried_neighbours(best: usize, max_k: usize, tried: &CandidatesByK) -> Vec<usize> {
    let neighbours = [
        tried.range(..best).next_back(),
        tried.range(best + 1..).next(),
    ];
    let halfway = neighbours
        .into_iter()
        .flatten()
        .map(|(k, _)| (k + best) / 2);
    let radius = (best / 12).min(4);
    halfway
        .chain(best - radius..=max_k.min(best + radius))
        .filter(|k| !tried.contains_key(k))
        .collect()
}
