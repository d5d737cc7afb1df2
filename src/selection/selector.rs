//! Selects the algorithm and k: the finest clustering whose clusters are all well separated, from
//! the simplest algorithm that finds it.

use serde::Serialize;

use super::candidate::{Candidate, rank_candidates};
use super::clustering::{Clustering, ConvexCandidates, MIN_CLUSTER_SIZE};
use super::evaluator::{
    ClusterEvaluator, ClusterGeometry, MAX_SMALL_K, MIN_CONCLUSIVE_ROWS,
    has_many_separated_clusters,
};
use super::k_search::{BASE_MAX_K, CandidatesByK, MAX_EXHAUSTIVE_K};
use super::validity::{Evidence, Structure};
use super::{k_search, latent_class};
use crate::cluster::{Algorithm, PcaSpace, gmm};
use crate::numeric::{Points, count_cluster_sizes};
use crate::parallel::Parallel;
use crate::{Result, Watch};

/// Clusters can be subdivided indefinitely. A finer clustering is considered only if it has this
/// fraction of the best score.
const MIN_SCORE_FRACTION: f64 = 0.65;
/// Finer clusterings are evaluated in batches of this size, until a batch has none that is well
/// separated.
const CANDIDATE_BATCH_SIZE: usize = 4;
/// A larger Gaussian mixture is slow, and so many clusters are close enough to spherical.
const MAX_MIXTURE_COMPONENTS: usize = 40;
/// The adjusted Rand index at which a clustering counts as equal to that of `linked`, whose
/// boundaries are less exact.
const MIN_LINKED_AGREEMENT: f64 = 0.9;
/// On a score plateau, the smallest k within this fraction of the best score is selected.
const NEAR_BEST_SCORE_FRACTION: f64 = 0.9;

/// A k is an elbow if it lowers the SSE this many times as much as k + 1 does.
const ELBOW_RATIO: f64 = 5.0;

/// Why an algorithm was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[doc(alias("selection_reason"))]
pub enum Because {
    /// Spherical clusters fit the data as well as any.
    Round,
    /// The clusters are elongated, rotated or of unequal variance.
    Stretched,
    /// The clusters are non-convex or nested.
    Winding,
    /// The data has no clusters, and this is the simplest way to partition it.
    NoGroups,
    /// There are too few rows to estimate cluster shapes.
    FewRows,
    /// The features are categorical, so cluster shape does not apply.
    Categories,
    /// The requested k is 1, or too large for shapes to be compared.
    Count,
}

pub(super) struct SelectionResult {
    pub chosen: Clustering,
    pub evidence: Evidence,
    /// `None` if the user named the algorithm.
    pub reason: Option<Because>,
    /// The results of the other algorithms that were tried.
    pub alternatives: Vec<Clustering>,
}

pub(super) struct ModelSelector<'a> {
    evaluator: &'a ClusterEvaluator,
    candidates_by_k: &'a CandidatesByK,
    points: &'a Points,
    /// `None` if Gaussian mixtures are not tried.
    mixture_space: Option<PcaSpace>,
    watch: &'a Watch,
}

impl<'a> ModelSelector<'a> {
    /// `points` must be the evaluator's sample, on which `candidates_by_k` was computed.
    pub fn new(
        evaluator: &'a ClusterEvaluator,
        candidates_by_k: &'a CandidatesByK,
        points: &'a Points,
        watch: &'a Watch,
    ) -> Self {
        Self {
            evaluator,
            candidates_by_k,
            points,
            mixture_space: None,
            watch,
        }
    }

    /// Selects k for k-means and similar algorithms: the best score, unless that has many
    /// unsupported clusters.
    pub fn select_spherical(&self) -> Result<SelectionResult> {
        let order = rank_candidates(k_search::iter_candidates(self.candidates_by_k));
        let mut chosen = self.evaluate_spherical(order[0].k)?;
        if chosen.k() > BASE_MAX_K
            && !self.is_supported(&chosen)?
            && let Some(small) = order.iter().find(|other| other.k <= BASE_MAX_K)
        {
            chosen = self.evaluate_spherical(small.k)?;
        }
        self.build_result(chosen, None, Vec::new())
    }

    /// Selects k for a Gaussian mixture.
    pub fn select_mixture(mut self) -> Result<SelectionResult> {
        self.enable_mixtures()?;
        let ConvexCandidates { spherical, mixture } = self
            .select_convex(|convex| {
                convex
                    .mixture
                    .as_ref()
                    .is_some_and(Clustering::is_well_separated)
            })?
            .0;
        self.build_result(mixture.unwrap_or(spherical), None, Vec::new())
    }

    /// Selects k for `linked`: the number of connected components, if there are several.
    pub fn select_linked(&self) -> Result<SelectionResult> {
        let components = self.evaluator.get_components(self.watch)?;
        let k = if components.count > 1 {
            components.count
        } else {
            self.select_spherical()?.chosen.k()
        };
        self.build_result(self.evaluate_linked(k)?, None, Vec::new())
    }

    /// Selects among `refined`, `mixture` and `linked`. If there is only one candidate, k is fixed.
    pub fn select_algorithm(mut self) -> Result<SelectionResult> {
        let sample = self.evaluator.get_sample(self.watch)?;
        let fixed_k = self
            .candidates_by_k
            .keys()
            .next()
            .copied()
            .filter(|_| self.candidates_by_k.len() == 1);
        if self.points.len() < MIN_CONCLUSIVE_ROWS {
            return Ok(SelectionResult {
                reason: Some(Because::FewRows),
                ..self.select_spherical()?
            });
        }
        if sample.jittered_sample.categorical_widths.is_some() {
            return self.build_result(
                self.select_categorical()?,
                Some(Because::Categories),
                Vec::new(),
            );
        }
        if fixed_k.is_some_and(|k| !(2..=MAX_MIXTURE_COMPONENTS).contains(&k)) {
            return Ok(SelectionResult {
                reason: Some(Because::Count),
                ..self.select_spherical()?
            });
        }
        self.enable_mixtures()?;
        let (mut convex, is_well_separated) =
            self.select_convex(ConvexCandidates::is_well_separated)?;
        let mut chosen = convex.preferred().clone();
        let mut linked = None;
        if sample.can_be_non_convex() && (sample.is_low_dimensional() || !is_well_separated) {
            let component_count = self.evaluator.get_components(self.watch)?.count;
            let k = fixed_k.unwrap_or(component_count);
            if component_count > 1 && component_count >= k {
                let non_convex = linked.insert(self.evaluate_linked(k)?);
                let at_k = self.try_evaluate_convex(k)?;
                let is_same = |other: &&Clustering| {
                    other.compute_rand_index(non_convex) >= MIN_LINKED_AGREEMENT
                };
                let simpler = at_k
                    .iter()
                    .flat_map(|at_k| [at_k.preferred()].into_iter().chain(at_k.iter()))
                    .find(is_same);
                // Any non-convex cluster can be split into spherical parts, but those seldom score
                // best.
                let can_refine =
                    simpler.is_some() || chosen.k() == self.rank_balanced_candidates()[0].k;
                let is_finer =
                    (can_refine && chosen.is_refinement_of(non_convex)) || component_count > k;
                if !(is_well_separated && is_finer) {
                    chosen = simpler.unwrap_or(non_convex).clone();
                    convex = at_k.unwrap_or(convex);
                }
            }
        }
        let mut alternatives: Vec<Clustering> = convex.iter().cloned().chain(linked).collect();
        let has_clusters = self
            .evaluator
            .assess_evidence(&chosen.separations, self.watch)?
            .structure()
            != Structure::None;
        let reason = match chosen.algorithm {
            _ if !has_clusters => Because::NoGroups,
            Algorithm::Mixture => Because::Stretched,
            Algorithm::Linked => Because::Winding,
            _ => Because::Round,
        };
        if !has_clusters {
            chosen = self.evaluate_spherical(self.select_small_k())?;
        }
        alternatives.retain(|other| other.algorithm != chosen.algorithm);
        self.build_result(chosen, Some(reason), alternatives)
    }

    /// Computes `mixture_space`, the PCA space in which mixtures are fitted.
    fn enable_mixtures(&mut self) -> Result<()> {
        let sample = &self.evaluator.get_sample(self.watch)?.sample;
        self.mixture_space = Some(PcaSpace::from_sample(
            &self.evaluator.data,
            sample,
            self.watch,
        )?);
        Ok(())
    }

    fn build_result(
        &self,
        chosen: Clustering,
        reason: Option<Because>,
        alternatives: Vec<Clustering>,
    ) -> Result<SelectionResult> {
        Ok(SelectionResult {
            evidence: self
                .evaluator
                .assess_evidence(&chosen.separations, self.watch)?,
            chosen,
            reason,
            alternatives,
        })
    }

    /// Whether the evidence supports the clustering's number of clusters.
    fn is_supported(&self, clustering: &Clustering) -> Result<bool> {
        if self
            .evaluator
            .get_sample(self.watch)?
            .jittered_sample
            .categorical_widths
            .is_some()
        {
            return Ok(self
                .evaluator
                .assess_evidence(&clustering.separations, self.watch)?
                == Evidence::Patterns);
        }
        Ok(has_many_separated_clusters(&clustering.separations)
            && self
                .evaluator
                .is_separation_reliable(&clustering.separations, self.watch)?)
    }

    /// Ranks the spherical candidates that have no tiny cluster, or all candidates if there are
    /// none.
    fn rank_balanced_candidates(&self) -> Vec<&Candidate> {
        let has_min_cluster_sizes = |candidate: &&Candidate| {
            let sizes =
                count_cluster_sizes(&self.candidates_by_k[&candidate.k].labels, candidate.k);
            candidate.k > 1 && sizes.into_iter().all(|size| size >= MIN_CLUSTER_SIZE)
        };
        let all = rank_candidates(k_search::iter_candidates(self.candidates_by_k));
        let balanced: Vec<&Candidate> = all.iter().copied().filter(has_min_cluster_sizes).collect();
        if balanced.is_empty() { all } else { balanced }
    }

    /// Returns the best k from 2 to `MAX_SMALL_K`, which is the fallback when no clustering is well
    /// separated.
    fn select_small_k(&self) -> usize {
        let order = self.rank_balanced_candidates();
        let all = rank_candidates(k_search::iter_candidates(self.candidates_by_k));

        let select_among_small = |candidates: &[&Candidate]| {
            let is_small = |candidate: &&Candidate| (2..=MAX_SMALL_K).contains(&candidate.k);
            find_smallest_near_best_k(&Vec::from_iter(candidates.iter().copied().filter(is_small)))
        };
        select_among_small(&order)
            .or(select_among_small(&all))
            .unwrap_or(order[0].k)
    }

    fn select_near_best_k(&self) -> usize {
        find_smallest_near_best_k(&self.rank_balanced_candidates()).unwrap_or(1)
    }

    /// Selects k for categorical data, capped at the k of the best latent class model.
    fn select_categorical(&self) -> Result<Clustering> {
        let sample = &self.evaluator.get_sample(self.watch)?.sample;
        let max_k = latent_class::select_k_by_likelihood(
            self.candidates_by_k,
            &self.evaluator.data,
            sample,
        );
        let mut k = self.select_near_best_k();
        if k > max_k {
            let mut order = self.rank_balanced_candidates();
            order.retain(|candidate| candidate.k <= max_k);
            k = find_smallest_near_best_k(&order).unwrap_or_else(|| self.select_small_k());
        }
        let best = self.evaluate_spherical(k)?;
        if self.is_supported(&best)? {
            Ok(best)
        } else {
            self.evaluate_spherical(self.select_small_k())
        }
    }

    /// Returns the finest candidate that satisfies `is_well_separated`, or the top-scoring one if
    /// it is supported, with `true`. Otherwise returns the best small k, with `false`.
    fn select_convex(
        &self,
        is_well_separated: impl Fn(&ConvexCandidates) -> bool,
    ) -> Result<(ConvexCandidates, bool)> {
        let top = self.rank_balanced_candidates()[0];
        let min_score = MIN_SCORE_FRACTION * top.score.unwrap_or(0.0);
        let scores_enough = |convex: &ConvexCandidates| {
            convex
                .iter()
                .any(|clustering| clustering.score() >= min_score)
        };
        let at_top = self.evaluate_convex(top.k)?;
        let finest = if self
            .evaluator
            .is_separation_reliable(&at_top.spherical.separations, self.watch)?
        {
            MAX_EXHAUSTIVE_K
        } else {
            MAX_SMALL_K
        };
        let mut best = if is_well_separated(&at_top) {
            Some(at_top)
        } else if !self.is_supported(&at_top.spherical)? {
            None
        } else if at_top.spherical.is_low_dimensional {
            Some(at_top)
        } else {
            // In high dimensions the scores form a plateau, whose maximum is due to chance.
            Some(self.evaluate_convex(self.select_near_best_k())?)
        };
        let is_worth_trying =
            |k: &usize| *k != top.k && self.candidates_by_k[k].candidate.score >= Some(min_score);
        let first = best.as_ref().map_or(2, |best| best.spherical.k());
        let finer: Vec<usize> = self
            .candidates_by_k
            .keys()
            .copied()
            .filter(|k| (first..=finest).contains(k))
            .filter(is_worth_trying)
            .collect();
        for batch in finer.chunks(CANDIDATE_BATCH_SIZE) {
            let tried = batch.try_par_map(|&k| self.evaluate_convex(k));
            match tried?
                .into_iter()
                .rfind(|convex| is_well_separated(convex) && scores_enough(convex))
            {
                Some(finest) => best = Some(finest),
                None if batch[batch.len() - 1] > top.k => break,
                None => {}
            }
        }
        match best {
            Some(best) => Ok((best, true)),
            None => Ok((self.evaluate_convex(self.select_small_k())?, false)),
        }
    }

    /// Returns `None` if there is no candidate at `k`.
    fn try_evaluate_convex(&self, k: usize) -> Result<Option<ConvexCandidates>> {
        self.candidates_by_k
            .contains_key(&k)
            .then(|| self.evaluate_convex(k))
            .transpose()
    }

    /// Evaluates the spherical candidate at `k` and, if worthwhile, a Gaussian mixture initialised
    /// from it.
    fn evaluate_convex(&self, k: usize) -> Result<ConvexCandidates> {
        let spherical = self.evaluate_spherical(k)?;
        let fit = |mixture_space| {
            let labels = gmm::fit_sample_labels(
                mixture_space,
                &spherical.labels,
                k,
                self.evaluator.hyperparameters.pooling,
                self.watch,
            )?;
            if labels == spherical.labels {
                return Ok(Clustering {
                    algorithm: Algorithm::Mixture,
                    ..spherical.clone()
                });
            }
            self.evaluate_labels(
                Algorithm::Mixture,
                Candidate::new(self.points, &labels, k, None),
                labels,
            )
        };
        // EM only reshapes its initial clusters, and converges slowly on many partitions of
        // unimodal data.
        let should_fit_mixture = k <= MAX_SMALL_K
            || self.candidates_by_k.len() == 1
            || spherical.separations.count_separated_clusters() > 0;
        let mixture = self
            .mixture_space
            .as_ref()
            .filter(|_| k <= MAX_MIXTURE_COMPONENTS && should_fit_mixture)
            .map(fit)
            .transpose()?;
        Ok(ConvexCandidates { spherical, mixture })
    }

    /// Evaluates the k-means candidate for `k`. Panics if `candidates_by_k` has none.
    fn evaluate_spherical(&self, k: usize) -> Result<Clustering> {
        let entry = &self.candidates_by_k[&k];
        self.evaluate_labels(
            Algorithm::Refined,
            entry.candidate.clone(),
            entry.labels.clone(),
        )
    }

    /// Cuts the neighbour graph's dendrogram into `k` clusters, and evaluates them.
    fn evaluate_linked(&self, k: usize) -> Result<Clustering> {
        let labels = self
            .evaluator
            .get_components(self.watch)?
            .linking
            .compute_labels(k);
        self.evaluate_labels(
            Algorithm::Linked,
            Candidate::new(self.points, &labels, k, None),
            labels,
        )
    }

    /// Measures the pairwise separation of the clusters in `labels`. They are assumed to be convex
    /// unless `algorithm` is `Linked`.
    fn evaluate_labels(
        &self,
        algorithm: Algorithm,
        candidate: Candidate,
        labels: Vec<u32>,
    ) -> Result<Clustering> {
        let geometry = if algorithm == Algorithm::Linked {
            ClusterGeometry::Any
        } else {
            ClusterGeometry::Convex
        };
        let separations =
            self.evaluator
                .compute_separations(&labels, candidate.k, geometry, self.watch)?;
        Ok(Clustering {
            algorithm,
            candidate,
            labels,
            separations,
            is_low_dimensional: self.evaluator.get_sample(self.watch)?.is_low_dimensional(),
        })
    }
}

/// Returns the smallest k that scores nearly as well as the best, or the best k if it is an SSE
/// elbow. `ranked` is sorted best first.
fn find_smallest_near_best_k(ranked: &[&Candidate]) -> Option<usize> {
    let best = ranked.first()?;
    let min_score = best.score.map(|score| NEAR_BEST_SCORE_FRACTION * score);
    let near = ranked
        .iter()
        .filter(|candidate| candidate.score >= min_score);
    let sse = |k: usize| Some(ranked.iter().find(|candidate| candidate.k == k)?.sse);
    let is_elbow = |k: usize| {
        let [before, current, after] = [sse(k.checked_sub(1)?)?, sse(k)?, sse(k + 1)?];
        Some(before - current > ELBOW_RATIO * (current - after).abs())
    };
    // With many clusters, one more adds little to the score even if it is well separated.
    if is_elbow(best.k) == Some(true) {
        return Some(best.k);
    }
    Some(near.map(|candidate| candidate.k).fold(best.k, usize::min))
}
