//! Evaluates the validity of clusterings of one dataset, and caches the intermediate results.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::candidate::is_substantial_cluster;
use super::null_reference::{NullComparison, NullModel};
use super::pair_separation::{NeighbourContext, SeparationLevel, compute_pair_separations};
use super::validity::{Evidence, PairSeparations, Standing};
use crate::cluster::{Hyperparameters, MergeResult, breathing_kmeans};
use crate::dataset::{CACHED_NEIGHBOUR_COUNT, Dataset, JitteredSample, Sample};
use crate::numeric::{Matrix, Projection, count_cluster_sizes};
use crate::{Result, Watch};

/// In up to this many dimensions, a few thousand rows suffice to estimate density.
const MAX_LOW_DIMENSIONS: usize = 3;
/// Separation is measured on at most this many principal components.
const MAX_PRINCIPAL_COMPONENTS: usize = 24;
/// With more clusters, each has too few sampled rows to measure separation.
const MAX_EVALUATED_CLUSTERS: usize = 256;
/// The values of k that are compared with null datasets. Data with more clusters scores well at
/// these too.
const NULL_TEST_KS: [usize; 2] = [2, 3];
/// Categorical data has clear clusters if its score exceeds that of permuted data by this much.
const MIN_CLEAR_SCORE_EXCESS: f64 = 0.1;
/// With fewer rows, finding no clusters is inconclusive.
pub(super) const MIN_CONCLUSIVE_ROWS: usize = 30;
/// With fewer rows, a permutation leaves many of them unchanged.
const MIN_PERMUTATION_ROWS: usize = 12;

/// With fewer rows per dimension, a fitted boundary finds a density dip by chance.
const MIN_ROWS_PER_DIMENSION: usize = 50;
/// If one connected component has more than this fraction of the rows, the others count as
/// outliers.
const DOMINANT_COMPONENT_FRACTION: f64 = 0.95;
/// The largest k that weak evidence can support.
pub(super) const MAX_SMALL_K: usize = 5;

/// The cluster shapes that an algorithm can find.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ClusterGeometry {
    Convex,
    Any,
}

pub(crate) struct ClusterEvaluator {
    pub(crate) data: Dataset,
    pub(crate) hyperparameters: Hyperparameters,
    sample_cache: Memo<(), Arc<EvaluationSample>>,
    component_cache: Memo<(), Arc<ConnectedComponents>>,
    null_cache: Memo<(usize, NullModel), NullComparison>,
}

pub(super) struct EvaluationSample {
    pub sample: Arc<Sample>,
    pub jittered_sample: Arc<JitteredSample>,
    /// The jittered rows, reduced to at most `MAX_PRINCIPAL_COMPONENTS` dimensions.
    rows: Matrix,
}

impl EvaluationSample {
    pub fn is_low_dimensional(&self) -> bool {
        self.rows.width() <= MAX_LOW_DIMENSIONS
    }

    /// Whether every separation test also uses the connected components.
    pub fn needs_components(&self) -> bool {
        self.is_low_dimensional() && self.can_be_non_convex()
    }

    /// False for categorical data, for few rows, and in one dimension, where any chance interval
    /// without rows would split a component.
    pub fn can_be_non_convex(&self) -> bool {
        self.rows.width() > 1
            && self.jittered_sample.categorical_widths.is_none()
            && self.rows.len() >= MIN_CONCLUSIVE_ROWS
    }
}

/// The components of the neighbour graph after its low-density links are cut.
pub(super) struct ConnectedComponents {
    pub linking: MergeResult,
    pub count: usize,
    pub labels: Vec<u32>,
}

/// Whether there are more than `MAX_SMALL_K` clusters and over half are separated. Among many
/// clusters, a few pairs fail by chance.
pub(super) fn has_many_separated_clusters(separations: &PairSeparations) -> bool {
    separations.sizes.len() > MAX_SMALL_K
        && 2 * separations.count_separated_clusters() > separations.sizes.len()
}

/// A memoisation cache. No lock is held while a value is computed, because the computation is
/// parallel.
struct Memo<K, V>(Mutex<BTreeMap<K, V>>);

impl<K: Ord, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, key: &K) -> Option<V> {
        self.lock().get(key).cloned()
    }

    /// Returns the cached value, or computes and caches it. `compute` runs without the lock, so
    /// several threads may run it, and the first result is kept.
    fn get_or_try_insert(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some(value) = self.get(&key) {
            return Ok(value);
        }
        let value = compute()?;
        Ok(self.lock().entry(key).or_insert(value).clone())
    }
}

impl ClusterEvaluator {
    pub fn new(data: &Dataset, hyperparameters: &Hyperparameters) -> Self {
        Self {
            data: data.clone(),
            hyperparameters: Self::select_hyperparameters(hyperparameters),
            sample_cache: Memo::new(),
            component_cache: Memo::new(),
            null_cache: Memo::new(),
        }
    }

    /// Keeps only the hyperparameters that the evaluation depends on.
    pub fn select_hyperparameters(hyperparameters: &Hyperparameters) -> Hyperparameters {
        let Hyperparameters {
            pooling,
            neighbours,
            ..
        } = *hyperparameters;
        Hyperparameters {
            seed: Some(hyperparameters.seed()),
            pooling,
            neighbours,
            ..Hyperparameters::default()
        }
    }

    pub(super) fn get_sample(&self, watch: &Watch) -> Result<Arc<EvaluationSample>> {
        self.sample_cache.get_or_try_insert((), || {
            let sample = self.data.sample(watch)?;
            let jittered_sample = self.data.jittered_sample(watch)?;
            let jittered_rows = &jittered_sample.rows;
            let rows = if jittered_rows.width() > MAX_PRINCIPAL_COMPONENTS {
                Projection::fit_pca(jittered_rows, MAX_PRINCIPAL_COMPONENTS, watch)?
                    .project_rows(jittered_rows)
            } else {
                jittered_rows.clone()
            };
            Ok(Arc::new(EvaluationSample {
                sample,
                jittered_sample,
                rows,
            }))
        })
    }

    /// Returns the cached natural clusters of the sample's neighbour graph. They count as one if
    /// the largest has more than `DOMINANT_COMPONENT_FRACTION` of the rows.
    pub(super) fn get_components(&self, watch: &Watch) -> Result<Arc<ConnectedComponents>> {
        self.component_cache.get_or_try_insert((), || {
            let linking = MergeResult::from_dataset(&self.data, &self.hyperparameters, watch)?;
            let mut count = linking.natural_cluster_count();
            let sizes = count_cluster_sizes(&linking.compute_labels(count), count);
            let largest = sizes.iter().copied().max().unwrap_or(0);
            if largest as f64 > DOMINANT_COMPONENT_FRACTION * sizes.iter().sum::<usize>() as f64 {
                count = 1;
            }
            Ok(Arc::new(ConnectedComponents {
                labels: linking.compute_labels(count),
                count,
                linking,
            }))
        })
    }

    fn compare_with_null(&self, k: usize, watch: &Watch) -> Result<NullComparison> {
        self.compare_with_null_model(k, NullModel::GaussianCopula, watch)
    }

    fn compare_with_null_model(
        &self,
        k: usize,
        null_model: NullModel,
        watch: &Watch,
    ) -> Result<NullComparison> {
        let compute = || NullComparison::compute(&self.data, k, null_model, watch);
        self.null_cache.get_or_try_insert((k, null_model), compute)
    }

    /// Returns the mean score of the null datasets at `k`, if it has been computed.
    pub(super) fn cached_null_score(&self, k: usize) -> Option<f64> {
        let comparison = self.null_cache.get(&(k, NullModel::GaussianCopula))?;
        Some(comparison.null_mean)
    }

    /// `labels` are those of the sample's rows.
    pub(super) fn compute_separations(
        &self,
        labels: &[u32],
        cluster_count: usize,
        geometry: ClusterGeometry,
        watch: &Watch,
    ) -> Result<PairSeparations> {
        let sample = self.get_sample(watch)?;
        let sizes = count_cluster_sizes(labels, cluster_count);
        if !(2..=MAX_EVALUATED_CLUSTERS).contains(&sizes.iter().filter(|size| **size > 0).count()) {
            return Ok(PairSeparations {
                pairs: Vec::new(),
                sizes,
            });
        }
        let is_low_dimensional = sample.is_low_dimensional();
        if !sample.can_be_non_convex()
            || (!is_low_dimensional && geometry == ClusterGeometry::Convex)
        {
            return Ok(PairSeparations {
                pairs: compute_pair_separations(&sample.rows, labels, cluster_count, None),
                sizes,
            });
        }
        let neighbours = sample
            .jittered_sample
            .neighbours(CACHED_NEIGHBOUR_COUNT, watch)?;
        let components = self.get_components(watch)?;
        let context = NeighbourContext {
            neighbours: &neighbours,
            components: &components.labels,
            is_low_dimensional,
        };
        Ok(PairSeparations {
            pairs: compute_pair_separations(&sample.rows, labels, cluster_count, Some(&context)),
            sizes,
        })
    }

    /// Determines the strongest evidence for clusters: density dips first, then the comparison with
    /// null datasets.
    pub(super) fn assess_evidence(
        &self,
        separations: &PairSeparations,
        watch: &Watch,
    ) -> Result<Evidence> {
        let sample = self.get_sample(watch)?;
        let row_count = sample.rows.len();
        let non_empty_count = separations.sizes.iter().filter(|size| **size > 0).count();
        let has_several_modes = |separations: &PairSeparations| {
            separations
                .compute_mode_sizes()
                .into_iter()
                .filter(|&size| is_substantial_cluster(size, row_count))
                .count()
                > 1
        };
        if sample.jittered_sample.categorical_widths.is_some() && row_count >= MIN_PERMUTATION_ROWS
        {
            return self.assess_categorical_evidence(non_empty_count, watch);
        }
        let has_dips = |separations: &PairSeparations| {
            !separations.pairs.is_empty() && has_several_modes(separations)
        };
        let has_no_tiny_clusters = separations
            .sizes
            .iter()
            .all(|&size| size == 0 || is_substantial_cluster(size, row_count));
        let has_separation = has_dips(separations)
            || (has_no_tiny_clusters && separations.has_min_level(SeparationLevel::Overlapping))
            || has_many_separated_clusters(separations);
        if has_separation && self.is_separation_reliable(separations, watch)? {
            let is_clear =
                has_dips(separations) && separations.has_min_level(SeparationLevel::WellSeparated);
            return Ok(if is_clear {
                Evidence::Valleys
            } else {
                Evidence::SomeValleys
            });
        }
        if row_count < MIN_CONCLUSIVE_ROWS {
            return Ok(Evidence::FewRows);
        }
        if self.has_cluster_tendency(watch)? {
            return Ok(if NULL_TEST_KS.contains(&non_empty_count) {
                Evidence::Crowding
            } else {
                Evidence::OtherGroups
            });
        }
        let points = &sample.sample.points;
        for k in NULL_TEST_KS.map(|k| points.count_distinct_rows(k)) {
            let (_, labels) =
                breathing_kmeans::run_quick_search(points, k, self.hyperparameters.seed(), watch)?;
            let coarse = self.compute_separations(&labels, k, ClusterGeometry::Convex, watch)?;
            if has_dips(&coarse) && self.is_separation_reliable(&coarse, watch)? {
                return Ok(Evidence::OtherGroups);
            }
        }
        let has_components = sample.can_be_non_convex() && self.get_components(watch)?.count > 1;
        Ok(if has_components {
            Evidence::OtherGroups
        } else {
            Evidence::OneCloud
        })
    }

    /// Whether the density dips can be trusted. In high dimensions, the Voronoi cells of unimodal
    /// data meet at small faces that resemble dips, as do boundaries fitted to few rows. Unless
    /// some cluster is isolated, the score must then also exceed that of the null datasets.
    pub(super) fn is_separation_reliable(
        &self,
        separations: &PairSeparations,
        watch: &Watch,
    ) -> Result<bool> {
        let cluster_count = separations.sizes.len();
        let row_count = separations.sizes.iter().sum();
        let is_isolated = |cluster: usize| {
            is_substantial_cluster(separations.sizes[cluster], row_count)
                && separations.weakest_level(cluster) == Some(SeparationLevel::Isolated)
        };
        let sample = self.get_sample(watch)?;
        if sample.is_low_dimensional() || (0..cluster_count).any(is_isolated) {
            Ok(true)
        } else if cluster_count > MAX_SMALL_K {
            Ok(self
                .compare_with_null(cluster_count, watch)?
                .is_significant())
        } else if cluster_count > 1 && row_count < MIN_ROWS_PER_DIMENSION * sample.rows.width() {
            Ok(self
                .compare_with_null_model(cluster_count, NullModel::Independent, watch)?
                .is_significant())
        } else {
            Ok(true)
        }
    }

    /// Whether the score significantly exceeds that of the null datasets at any of `NULL_TEST_KS`.
    fn has_cluster_tendency(&self, watch: &Watch) -> Result<bool> {
        for k in NULL_TEST_KS {
            if self.compare_with_null(k, watch)?.is_significant() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Uses only the permutation test, because discrete values always have density dips between
    /// them.
    fn assess_categorical_evidence(&self, cluster_count: usize, watch: &Watch) -> Result<Evidence> {
        let comparison = (2..=MAX_EVALUATED_CLUSTERS)
            .contains(&cluster_count)
            .then(|| self.compare_with_null(cluster_count, watch))
            .transpose()?;
        Ok(
            match comparison.filter(|comparison| comparison.is_significant()) {
                Some(comparison) if comparison.score_excess >= MIN_CLEAR_SCORE_EXCESS => {
                    Evidence::Patterns
                }
                Some(_) => Evidence::Relations,
                None if self.has_cluster_tendency(watch)? => Evidence::OtherGroups,
                None => Evidence::Unrelated,
            },
        )
    }

    /// Returns the overall evidence and each cluster's separation. `labels` covers all of the
    /// dataset's points. `known_evidence`, from a sweep, is used if present.
    pub(crate) fn assess_clustering(
        &self,
        labels: &[u32],
        cluster_count: usize,
        geometry: ClusterGeometry,
        known_evidence: Option<Evidence>,
        watch: &Watch,
    ) -> Result<(Evidence, Vec<Option<Standing>>)> {
        let separations = self.compute_separations(
            &self.get_sample(watch)?.sample.select_values(labels),
            cluster_count,
            geometry,
            watch,
        )?;
        let evidence =
            known_evidence.map_or_else(|| self.assess_evidence(&separations, watch), Ok)?;
        let limits = match evidence {
            Evidence::Valleys | Evidence::Crowding | Evidence::Patterns => {
                [SeparationLevel::Overlapping, SeparationLevel::Isolated]
            }
            Evidence::Unrelated | Evidence::OneCloud => {
                [SeparationLevel::Unimodal, SeparationLevel::Unimodal]
            }
            _ => [SeparationLevel::Unimodal, SeparationLevel::Isolated],
        };
        let get_separation = |cluster| {
            separations
                .classify_cluster(cluster, limits)
                .filter(|_| evidence != Evidence::FewRows)
        };
        Ok((evidence, (0..cluster_count).map(get_separation).collect()))
    }
}
