//! Sweeps k or ρ to select the number of clusters and the algorithm, on a sample if the table is
//! large.

use serde::Serialize;

use super::candidate::{Candidate, rank_candidates};
use super::clustering::Clustering;
use super::evaluator::ClusterEvaluator;
use super::k_search;
use super::k_search::{CandidatesByK, KCandidate};
use super::selector::{Because, ModelSelector, SelectionResult};
use super::validity::{Evidence, Structure};
use crate::cluster::{Algorithm, Hyperparameters, RunConfig};
use crate::parallel::Parallel;

use crate::timeline::Timeline;
use crate::watch::Stage;
use crate::{Result, Watch};

/// ρ is tried at each multiple of 1 / `RHO_STEPS`.
const RHO_STEPS: u32 = 20;

/// The result of model selection: the candidates, the selected one, and its validity.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sweep {
    /// The algorithm that the choice is for.
    pub algorithm: Algorithm,
    /// Why that algorithm was selected. `None` if the user named it.
    pub because: Option<Because>,
    /// The number of clusters that fits best.
    pub best: usize,
    /// Another number that scores well, or the same if none compares with it.
    pub runner_up: usize,
    /// How strong the cluster structure is.
    pub structure: Structure,
    /// The evidence for `structure`.
    pub evidence: Evidence,
    /// The mean silhouette of the selected clustering.
    pub score: f64,
    /// The mean [score](Candidate::score) at the same k in null datasets, which have no clusters,
    /// if validation needed it.
    pub reference: Option<f64>,
    /// The ρ that gives the best, in a sweep over ρ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rho: Option<f64>,
    /// The number of sampled rows, if not all were used.
    pub sample: Option<usize>,
    /// The result of each algorithm that was considered, the selected one first.
    pub alternatives: Vec<Alternative>,
    /// In ascending order of k or ρ. In a sweep over k, all but the best have spherical clusters.
    pub candidates: Vec<Candidate>,
}

/// One algorithm's result in a [`Sweep`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Alternative {
    /// The algorithm.
    pub algorithm: Algorithm,
    /// Its number of clusters.
    pub k: usize,
    /// Their mean silhouette. `None` for one cluster.
    pub silhouette: Option<f64>,
    /// How many of them are more than partitions of unimodal data.
    pub real: usize,
}

impl Alternative {
    fn from_clustering(clustering: &Clustering) -> Self {
        let Candidate { k, silhouette, .. } = clustering.candidate;
        Self {
            algorithm: clustering.algorithm,
            k,
            silhouette,
            real: clustering.separations.count_separated_clusters(),
        }
    }
}

/// What a sweep selects.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SweepTarget {
    /// The number of clusters for this algorithm.
    KForAlgorithm(Algorithm),
    /// The algorithm for this number of clusters.
    AlgorithmForK(usize),
    Both,
}

impl Sweep {
    /// Selects k, the algorithm or both, as `target` specifies, on the evaluator's sample.
    pub(crate) fn search_k(
        evaluator: &ClusterEvaluator,
        target: SweepTarget,
        watch: &Watch,
    ) -> Result<Self> {
        watch.report_progress(Stage::ChoosingK, None)?;
        let sample = evaluator.get_sample(watch)?;
        let points = &sample.sample.points;
        let seed = evaluator.hyperparameters.seed();
        let candidates_by_k = match target {
            SweepTarget::AlgorithmForK(k) => {
                let k = points.count_distinct_rows(k);
                CandidatesByK::from([(k, KCandidate::new(points, k, seed, watch)?)])
            }
            _ => {
                // Finding connected components is mostly single-threaded, so it runs alongside the
                // search over k.
                let find_components = || {
                    sample
                        .needs_components()
                        .then(|| evaluator.get_components(watch))
                };
                let (components, candidates_by_k) =
                    rayon::join(find_components, || k_search::search_k(points, seed, watch));
                components.transpose()?;
                candidates_by_k?
            }
        };
        let selector = ModelSelector::new(evaluator, &candidates_by_k, points, watch);
        let SelectionResult {
            chosen,
            evidence,
            reason,
            alternatives,
        } = match target {
            SweepTarget::KForAlgorithm(Algorithm::Mixture) => selector.select_mixture()?,
            SweepTarget::KForAlgorithm(Algorithm::Linked) => selector.select_linked()?,
            SweepTarget::KForAlgorithm(_) => selector.select_spherical()?,
            SweepTarget::AlgorithmForK(_) | SweepTarget::Both => selector.select_algorithm()?,
        };
        let best = chosen.candidate.k;
        let mut candidates: Vec<Candidate> = k_search::iter_candidates(&candidates_by_k)
            .filter(|other| other.k != best)
            .cloned()
            .collect();
        // A runner-up with dozens of clusters is no alternative to a few.
        let comparable = candidates
            .iter()
            .filter(|other| other.k <= k_search::BASE_MAX_K.max(2 * best));
        // Nor are spherical clusters an alternative to non-convex ones.
        let comparable = comparable.filter(|_| chosen.algorithm != Algorithm::Linked);
        let runner_up = rank_candidates(comparable)
            .first()
            .map_or(best, |other| other.k);
        candidates.insert(
            candidates.partition_point(|other| other.k < best),
            chosen.candidate.clone(),
        );
        Ok(Self {
            algorithm: if let SweepTarget::KForAlgorithm(named) = target {
                named
            } else {
                chosen.algorithm
            },
            because: reason,
            best,
            runner_up,
            structure: evidence.structure(),
            evidence,
            score: chosen.candidate.silhouette.unwrap_or(0.0),
            reference: evaluator.cached_null_score(best),
            rho: None,
            sample: (points.len() < evaluator.data.rows_used()).then_some(points.len()),
            alternatives: [&chosen]
                .into_iter()
                .chain(&alternatives)
                .filter(|_| reason.is_some())
                .map(Alternative::from_clustering)
                .collect(),
            candidates,
        })
    }

    /// Sweeps ART's vigilance. The cluster structure is a property of the data, so it is copied
    /// from `k_sweep`.
    pub(crate) fn search_rho(setup: &RunConfig, k_sweep: &Self, watch: &Watch) -> Result<Self> {
        let data = setup.data.subset(&setup.data.sample_evaluation_rows());
        let evaluate_rho = |step: u32| {
            let rho = Some(f64::from(step) / f64::from(RHO_STEPS));
            let hyperparameters = Hyperparameters {
                rho,
                join: None,
                ..setup.hyperparameters.clone()
            };
            let mut run = Timeline::run_to_end(
                RunConfig {
                    hyperparameters,
                    data: data.clone(),
                    initial_weights: None,
                    ..*setup
                },
                watch,
            )?;
            Ok(Candidate::new(
                &data.points,
                &run.get_or_compute_labels()?,
                run.fitted_model().len(),
                rho,
            ))
        };
        let candidates = (1..RHO_STEPS).try_par_map::<_, crate::Error>(evaluate_rho)?;
        let order = rank_candidates(candidates.iter());
        let best = order[0].clone();
        let runner_up = order
            .iter()
            .find(|other| other.k != best.k)
            .map_or(best.k, |other| other.k);
        Ok(Self {
            algorithm: setup.algorithm,
            because: None,
            best: best.k,
            runner_up,
            score: best.silhouette.unwrap_or(0.0),
            reference: None,
            rho: best.rho,
            alternatives: Vec::new(),
            candidates,
            ..*k_sweep
        })
    }

    pub(crate) fn is_best(&self, candidate: &Candidate) -> bool {
        candidate.k == self.best && candidate.rho == self.rho
    }
}
