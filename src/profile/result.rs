//! The profile of a result: what distinguishes each cluster, and measures of overall quality.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::Serialize;

use super::feature_effects::{ClusterComparison, Spread, Trait};
use super::statistics::{Quartiles, Statistics, StatisticsTable};
use super::supplementary::find_supplementary_effects;
use crate::cluster::DecisionRule;
use crate::dataset::ClassLabels;
use crate::error::Parameter;
use crate::metrics::{
    EpochError, ErrorMeasure, Map, compute_adjusted_rand_index, compute_centroids,
    compute_error_curve, compute_silhouette, compute_stability, count_label_pairs,
};
use crate::numeric::{Matrix, Points, UNKNOWN, count_cluster_sizes};
use crate::outliers::{OddRows, OutlierDetector};
use crate::preprocess::{Feature, unscale_row};
use crate::selection::{ClusterEvaluator, ClusterGeometry, Evidence, Standing, Structure, Sweep};
use crate::timeline::Timeline;
use crate::watch::Stage;
use crate::{Result, limits};

const FARTHEST_ROW_COUNT: usize = 3;
/// Enough rows to illustrate a cluster.
const TYPICAL_ROW_COUNT: usize = 2;
/// Only this many of the largest clusters get feature summaries, as more cannot be compared on
/// screen.
const MAX_SUMMARISED_CLUSTERS: usize = 24;

/// A description of a clustering result and its quality.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// One for each neuron, including those with no rows.
    pub clusters: Vec<Cluster>,
    /// The number of rows that no ART category accepts.
    pub unknown: usize,
    /// Whether ART needed a new category after reaching its limit.
    pub category_limit_reached: bool,
    /// How strong the cluster structure is.
    pub structure: Structure,
    /// The evidence for `structure`.
    pub evidence: Evidence,
    /// The sum of squared distances from rows to their prototypes, in scaled units. For Kohonen's
    /// network and ART the distances are to the clusters' means.
    pub sse: f64,
    /// The mean silhouette, from −1 to 1. One cluster has none.
    pub silhouette: Option<f64>,
    /// The mean adjusted Rand index between this result and reruns on subsamples of the rows, once
    /// the run has ended.
    pub stability: Option<f64>,
    /// The number of rows that the silhouette and the errors were computed on, if not all.
    pub sample: Option<usize>,
    /// The error after some of the epochs.
    pub error_curve: Vec<EpochError>,
    /// What the error curve measures.
    pub error_measure: ErrorMeasure,
    /// The features that the statistics describe, followed by any numeric columns that were dropped
    /// as unrelated.
    pub summarised: Vec<Feature>,
    /// The statistics of all training rows, one for each of `summarised`.
    pub statistics: Vec<Statistics>,
    /// The agreement with the table's class column, if it has one.
    pub agreement: Option<Agreement>,
    /// The quality measures of a self-organising map.
    pub map: Option<Map>,
    /// Feature indices, sorted by the fraction of variance that the clusters explain, highest
    /// first.
    #[doc(alias("feature_importance"))]
    pub most_telling: Vec<usize>,
    /// The supplementary features: columns that are not used for clustering, but may describe a
    /// cluster.
    #[doc(alias("supplementary_features"))]
    pub bystanders: Vec<Feature>,
    /// The outliers.
    #[doc(alias("outliers"))]
    pub odd_rows: Arc<OddRows>,
}

/// How much of a profile is computed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProfileDetail {
    /// The cluster descriptions and the validity assessment.
    Summary,
    /// Also the quality measures, which rerun the algorithm.
    Full,
}

/// One cluster of a [`Profile`]. Values are in the rows' own units, and rows are numbered from 1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cluster {
    /// Its number, from 1.
    pub id: usize,
    /// Its number of rows.
    pub size: usize,
    /// Its centroid or weight vector, or for ART1 its template. It is learned from preprocessed values,
    /// so it may differ from the mean in `statistics`.
    pub prototype: Vec<f64>,
    /// The low corner of its hyperbox, for an ART category.
    pub low: Option<Vec<f64>>,
    /// The high corner.
    pub high: Option<Vec<f64>>,
    /// The features in which it differs most from the others.
    pub distinguished_by: Vec<Trait>,
    /// The same among the profile's supplementary features, `bystanders`. In a large table they are
    /// chosen on a sample.
    pub accompanied_by: Vec<Trait>,
    /// One for each feature, if it is among the 24 largest clusters that have rows.
    pub spreads: Vec<Spread>,
    /// One for each of the profile's `summarised` features.
    pub statistics: Vec<Statistics>,
    /// Its separation from the other clusters. `None` if it, or the table, has too few rows to
    /// tell.
    #[doc(alias("separation"))]
    pub standing: Option<Standing>,
    /// The row nearest to its centroid.
    pub typical_row: Option<usize>,
    /// That row and the next nearest.
    pub typical_rows: Vec<usize>,
    /// The rows farthest from its centroid.
    pub worst_rows: Vec<usize>,
}

/// How the clusters match a class column.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// 1 for identical partitions, and about 0 for independent ones.
    pub adjusted_rand_index: f64,
    /// The column's values.
    pub classes: Vec<String>,
    /// The contingency table: each cluster's row count in each class. A last row counts the unknown
    /// rows, if there are any.
    #[doc(alias("contingency_table", "confusion_matrix"))]
    pub cross_table: Vec<Vec<usize>>,
}

impl Agreement {
    /// Cross-tabulates the clusters (rows) against the classes (columns), and computes the adjusted
    /// Rand index. Any `UNKNOWN` labels form an extra last row.
    pub(crate) fn new(class: &ClassLabels, labels: &[u32], cluster_count: usize) -> Self {
        let pairs = count_label_pairs(labels, &class.codes);
        let mut cross_table = vec![
            vec![0; class.values.len()];
            cluster_count + usize::from(labels.contains(&UNKNOWN))
        ];
        for (&(label, code), &count) in &pairs {
            if let Some(table_row) = cross_table.get_mut((label as usize).min(cluster_count)) {
                table_row[code as usize] += count;
            }
        }
        Self {
            adjusted_rand_index: compute_adjusted_rand_index(&pairs),
            classes: class.values.clone(),
            cross_table,
        }
    }
}

impl Profile {
    /// `labels` are the run's current labels.
    pub(crate) fn compute(
        run: &Timeline,
        labels: &[u32],
        evaluator: &ClusterEvaluator,
        sweep: Option<&Sweep>,
        detector: &OutlierDetector,
        detail: ProfileDetail,
    ) -> Result<Self> {
        let outliers = detector.get_outliers(&run.watch)?;
        run.watch.report_progress(Stage::Describing, None)?;
        let data = run.data();
        let points = &data.points;
        let features = data.features();
        let network = run.fitted_model();
        let cluster_count = network.len();
        let sizes = count_cluster_sizes(labels, cluster_count);
        let geometry = if matches!(network.rule, DecisionRule::Merged(_)) {
            ClusterGeometry::Any
        } else {
            ClusterGeometry::Convex
        };
        // The sweep evaluated spherical clusters, so its evidence does not apply to a competitive
        // layer's neurons.
        let matches_sweep =
            run.stop_reason().is_some() && !run.config.algorithm.has_parameter(Parameter::Grid);
        let known_evidence = sweep.filter(|_| matches_sweep).map(|sweep| sweep.evidence);
        let rows = data.sample_evaluation_rows();
        let sample = points.subset(&rows);
        let dense_sample = sample.to_dense();
        let sample_labels: Vec<u32> = rows.iter().map(|&row| labels[row]).collect();
        let watch = &run.watch;
        let (summarised, raw_values) = detector.get_raw_values(watch)?;
        let quartiles = if detail == ProfileDetail::Full {
            Quartiles::Computed
        } else {
            Quartiles::Skipped
        };
        let (comparison, (assessment, (ranked_rows, sse))) = rayon::join(
            || {
                let statistics = StatisticsTable::new(raw_values, labels, cluster_count, quartiles);
                ClusterComparison::new(
                    features,
                    points,
                    &dense_sample,
                    labels,
                    cluster_count,
                    statistics,
                )
            },
            || {
                rayon::join(
                    || {
                        evaluator.assess_clustering(
                            labels,
                            cluster_count,
                            geometry,
                            known_evidence,
                            watch,
                        )
                    },
                    || {
                        rank_rows_by_distance(
                            points,
                            labels,
                            &compute_centroids(&network, points, labels),
                        )
                    },
                )
            },
        );
        let (evidence, separations) = assessment?;
        let supplementary = data.sample_supplementary_columns()?;
        let supplementary_effects = supplementary
            .as_ref()
            .map(|columns| find_supplementary_effects(data, columns, labels, cluster_count));
        let mut largest = Vec::from_iter((0..cluster_count).filter(|&cluster| sizes[cluster] > 0));
        largest.sort_by_key(|&cluster| Reverse(sizes[cluster]));
        largest.truncate(MAX_SUMMARISED_CLUSTERS);
        let row_number = |row: &RowDistance| data.used.row(row.point) + 1;
        let describe_cluster = |(neuron, ranked_rows): (usize, &RankedRows)| {
            let (low, high) = network.compute_box(neuron).unzip();
            Cluster {
                id: neuron + 1,
                size: sizes[neuron],
                prototype: network.compute_prototype(neuron, features),
                low: low.map(|corner| unscale_row(features, &corner)),
                high: high.map(|corner| unscale_row(features, &corner)),
                distinguished_by: comparison.find_top_effects(neuron, 0.0),
                accompanied_by: supplementary_effects
                    .as_ref()
                    .map_or(Vec::new(), |all| all[neuron].clone()),
                spreads: if largest.contains(&neuron) {
                    comparison.summarise_features(neuron)
                } else {
                    Vec::new()
                },
                statistics: comparison.statistics.get_cluster(neuron),
                standing: separations[neuron].clone(),
                typical_row: ranked_rows.nearest.first().map(row_number),
                typical_rows: ranked_rows.nearest.iter().map(row_number).collect(),
                worst_rows: ranked_rows.farthest.iter().map(row_number).collect(),
            }
        };
        let unknown = labels.iter().filter(|&&label| label == UNKNOWN).count();
        let is_full = |max_categories: usize| {
            network.base_model().len()
                >= max_categories.min(limits::MAX_WEIGHTS / network.base_model().weights.width())
        };
        let mut profile = Self {
            clusters: ranked_rows
                .iter()
                .enumerate()
                .map(describe_cluster)
                .collect(),
            unknown,
            category_limit_reached: unknown > 0
                && run
                    .config
                    .hyperparameters
                    .max_categories
                    .is_some_and(is_full),
            structure: evidence.structure(),
            evidence,
            sse,
            silhouette: None,
            stability: None,
            sample: (rows.len() < points.len()).then_some(rows.len()),
            error_curve: Vec::new(),
            error_measure: ErrorMeasure::for_network(&network),
            summarised: summarised.clone(),
            statistics: comparison.statistics.get_overall(),
            agreement: None,
            map: None,
            most_telling: comparison.rank_features(),
            bystanders: supplementary
                .as_ref()
                .map_or(Vec::new(), |columns| columns.features.clone()),
            odd_rows: outliers,
        };
        if detail == ProfileDetail::Full {
            let all = Vec::from_iter(0..sample.len());
            let mut silhouette = None;
            profile.stability = rayon::in_place_scope(|scope| {
                scope.spawn(|_| {
                    silhouette =
                        compute_silhouette(&dense_sample, &sample_labels, cluster_count, &all)
                });
                compute_stability(run, labels)
            })?;
            profile.silhouette = silhouette.map(|silhouette| silhouette.row_mean);
            profile.error_curve = compute_error_curve(run, &sample)?;
            profile.agreement = data
                .class_labels()
                .map(|class| Agreement::new(class, labels, cluster_count));
            profile.map = Map::new(&network, &dense_sample);
        }
        Ok(profile)
    }
}

/// A row and its squared distance to its cluster's centroid.
#[derive(Clone, Copy)]
struct RowDistance {
    point: usize,
    distance: f64,
}

/// A cluster's nearest and farthest rows, each list with the most extreme first.
#[derive(Clone, Default)]
struct RankedRows {
    nearest: Vec<RowDistance>,
    farthest: Vec<RowDistance>,
}

/// Returns each cluster's nearest and farthest rows, and the SSE.
fn rank_rows_by_distance(
    points: &Points,
    labels: &[u32],
    centroids: &Matrix,
) -> (Vec<RankedRows>, f64) {
    let mut clusters = vec![RankedRows::default(); centroids.len()];
    let mut sse = 0.0;
    let distances = points.compute_squared_errors(labels, centroids);
    for (point, (distance, &label)) in distances.into_iter().zip(labels).enumerate() {
        let Some(RankedRows { nearest, farthest }) = clusters.get_mut(label as usize) else {
            continue;
        };
        sse += distance;
        let row = RowDistance { point, distance };

        insert_ranked(nearest, TYPICAL_ROW_COUNT, row, |other| distance < other);
        insert_ranked(farthest, FARTHEST_ROW_COUNT, row, |other| distance > other);
    }
    (clusters, sse)
}

/// Inserts `row` into a sorted list of at most `capacity` rows, ahead of the distances for which
/// `ranks_before` is true.
#[inline]
fn insert_ranked(
    ranked: &mut Vec<RowDistance>,
    capacity: usize,
    row: RowDistance,
    ranks_before: impl Fn(f64) -> bool,
) {
    if ranked
        .get(capacity - 1)
        .is_none_or(|last| ranks_before(last.distance))
    {
        ranked.insert(
            ranked.partition_point(|other| !ranks_before(other.distance)),
            row,
        );
        ranked.truncate(capacity);
    }
}
