//! Grades the separation of neighbouring clusters by their standardised distance and the density
//! dip between them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use nalgebra::DMatrix;

use super::fisher_projection::{ClusterScatter, FisherProjection, has_correlated_features};
use crate::dataset::CACHED_NEIGHBOUR_COUNT;
use crate::metrics::count_label_pairs;
use crate::numeric::{Matrix, NearestNeighbours, SortedSample, find_first_max, squared_distance};
use crate::parallel::Parallel;

/// Each cluster is compared with this many others, chosen by the distance between means.
const COMPARED_NEIGHBOUR_COUNT: usize = 4;
/// At this separation, about one row in 1,000 lies on the wrong side of the boundary.
const MIN_ISOLATED_SEPARATION: f64 = 6.0;
/// No partition of unimodal data reaches this separation, even for a uniform distribution.
const MIN_CLEAR_SEPARATION: f64 = 3.9;
/// Below this row count, large separations arise by chance, so they are scaled down in proportion.
const MIN_RELIABLE_ROW_COUNT: f64 = 30.0;
/// In standard errors. Chance seldom produces a density dip this deep, even at a k-means boundary.
const SIGNIFICANT_DIP_DEPTH: f64 = 2.4;
/// The minimum separation for any level above `Unimodal`. The two halves of a Gaussian do not reach
/// it.
const MIN_SEPARATION: f64 = 3.0;
/// In low dimensions, a dip this deep counts as well separated even at `MIN_SEPARATION`.
const STRONG_DIP_DEPTH: f64 = 4.0;
/// The feature counts at which a dip also needs correlated features. With fewer, the neighbour
/// graph is checked instead; more may be principal components, which are uncorrelated by
/// construction.
const CORRELATION_TEST_FEATURE_COUNTS: RangeInclusive<usize> = 4..=23;
/// A small sample can show only a weak dip. It counts if the separation exceeds that of the halves
/// of a uniform distribution.
const WEAK_DIP_DEPTH: f64 = 1.8;
const MIN_OVERLAP_SEPARATION: f64 = 3.65;
/// A curved unimodal cluster can show a dip in a linear projection. So the log density where two
/// clusters meet must also be this much lower than in their cores.
const MIN_LOG_DENSITY_DROP: f64 = 0.4;
/// A cluster's core is the densest fraction of its rows.
const CORE_FRACTION: f64 = 0.1;
/// The neighbour count of the mutual k-NN graph on which saddles are found.
const SADDLE_NEIGHBOUR_COUNT: usize = 12;
/// A cluster belongs to a connected component that has this fraction of its rows.
const MIN_COMPONENT_FRACTION: f64 = 0.8;

/// How well two clusters are separated, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SeparationLevel {
    /// The boundary passes through unimodal data.
    Unimodal,
    /// The density dips slightly, which among many pairs can be chance.
    ShallowDip,
    /// There are two modes, but too few rows or too much overlap for a significant dip.
    Overlapping,
    /// The density dip is significant.
    WellSeparated,
    /// Almost no rows lie between the clusters.
    Isolated,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct PairSeparation {
    pub clusters: [usize; 2],
    pub level: SeparationLevel,
}

/// Neighbour-graph data, used in low dimensions and for non-convex clusters.
pub(super) struct NeighbourContext<'a> {
    pub neighbours: &'a NearestNeighbours,
    /// Each row's connected component, after low-density links are cut.
    pub components: &'a [u32],
    pub is_low_dimensional: bool,
}

/// Grades the separation of each pair of neighbouring non-empty clusters.
pub(super) fn compute_pair_separations(
    rows: &Matrix,
    labels: &[u32],
    cluster_count: usize,
    context: Option<&NeighbourContext>,
) -> Vec<PairSeparation> {
    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (row, &label) in labels
        .iter()
        .enumerate()
        .filter(|(_, label)| (**label as usize) < cluster_count)
    {
        members.entry(label as usize).or_default().push(row);
    }
    let scatters: BTreeMap<usize, ClusterScatter> = members
        .iter()
        .map(|(&cluster, members)| (cluster, ClusterScatter::new(rows.select_rows(members))))
        .collect();
    let zero = DMatrix::zeros(rows.width(), rows.width());
    let pooled = scatters
        .values()
        .fold(zero, |sum, scatter| sum + &scatter.scatter)
        / rows.len() as f64;
    let densities =
        context.map(|context| SaddleDensities::new(context, rows.width(), labels, &members));
    let mut pairs = find_nearest_pairs(&scatters);
    pairs.extend(
        densities
            .iter()
            .flat_map(|densities| densities.saddles.keys()),
    );
    let grade_pair = |clusters: [usize; 2]| {
        let mut projection =
            FisherProjection::new(clusters.map(|cluster| &scatters[&cluster]), &pooled);
        projection.separation *= (rows.len() as f64 / MIN_RELIABLE_ROW_COUNT).min(1.0);
        let level = match &densities {
            Some(densities) => densities.classify_pair(clusters, projection),
            None => classify_separation(projection, f64::INFINITY),
        };
        // With several features, a boundary can follow a chance dip in one of them.
        let needs_correlation_test = level < SeparationLevel::Isolated
            && CORRELATION_TEST_FEATURE_COUNTS.contains(&rows.width())
            && densities.is_none();
        if needs_correlation_test
            && projection.dip.depth < STRONG_DIP_DEPTH
            && !has_correlated_features(clusters.map(|cluster| &scatters[&cluster]))
        {
            return PairSeparation {
                clusters,
                level: level.min(SeparationLevel::ShallowDip),
            };
        }
        PairSeparation { clusters, level }
    };
    pairs.par_map(grade_pair)
}

/// Pairs each cluster with the `COMPARED_NEIGHBOUR_COUNT` clusters whose means are nearest. Each
/// pair has the lower index first.
fn find_nearest_pairs(scatters: &BTreeMap<usize, ClusterScatter>) -> BTreeSet<[usize; 2]> {
    let mut pairs = BTreeSet::new();
    for (&cluster, scatter) in scatters {
        let others = scatters.iter().filter(|(other, _)| **other != cluster);
        let mut others: Vec<_> = others
            .map(|(&other, other_scatter)| {
                (squared_distance(&scatter.mean, &other_scatter.mean), other)
            })
            .collect();
        others.sort_by(|a, b| a.0.total_cmp(&b.0));
        pairs.extend(
            others
                .into_iter()
                .take(COMPARED_NEIGHBOUR_COUNT)
                .map(|(_, other)| [cluster.min(other), cluster.max(other)]),
        );
    }
    pairs
}

/// Grades a projection. A dip of `strong_dip_depth` counts as well separated even at
/// `MIN_SEPARATION`.
fn classify_separation(
    FisherProjection { separation, dip }: FisherProjection,
    strong_dip_depth: f64,
) -> SeparationLevel {
    let meets_thresholds = |min_separation: f64, min_depth: f64| {
        separation >= min_separation && dip.depth >= min_depth
    };
    if separation >= MIN_ISOLATED_SEPARATION {
        SeparationLevel::Isolated
    } else if meets_thresholds(MIN_CLEAR_SEPARATION, SIGNIFICANT_DIP_DEPTH)
        || meets_thresholds(MIN_SEPARATION, strong_dip_depth)
    {
        SeparationLevel::WellSeparated
    } else if meets_thresholds(MIN_OVERLAP_SEPARATION, WEAK_DIP_DEPTH) {
        SeparationLevel::Overlapping
    } else if meets_thresholds(MIN_SEPARATION, SIGNIFICANT_DIP_DEPTH) {
        SeparationLevel::ShallowDip
    } else {
        SeparationLevel::Unimodal
    }
}

/// k-NN density estimates in and between clusters, as the log of the mean squared neighbour
/// distance.
struct SaddleDensities {
    is_low_dimensional: bool,
    dimensions: f64,
    /// The estimate for each cluster's core.
    cores: BTreeMap<usize, f64>,
    /// The estimate at the densest point where each pair of clusters meets.
    saddles: BTreeMap<[usize; 2], f64>,
    /// The connected component of each cluster that lies mainly in one.
    components: BTreeMap<usize, u32>,
}

impl SaddleDensities {
    fn new(
        context: &NeighbourContext,
        dimensions: usize,
        labels: &[u32],
        members: &BTreeMap<usize, Vec<usize>>,
    ) -> Self {
        let count = labels.len().isqrt().min(CACHED_NEIGHBOUR_COUNT);
        let sparseness: Vec<f64> = (0..labels.len())
            .map(|row| context.neighbours.mean_squared_distance(row, count))
            .collect();
        let compute_core = |(&cluster, rows): (&usize, &Vec<usize>)| {
            Some((
                cluster,
                SortedSample::from_values(rows.iter().map(|&row| sparseness[row]))?
                    .quantile(CORE_FRACTION)
                    .ln(),
            ))
        };
        let mut saddles = BTreeMap::new();
        for rows in context
            .neighbours
            .iter_mutual_pairs(SADDLE_NEIGHBOUR_COUNT.min(count))
        {
            let mut clusters = rows.map(|row| labels[row] as usize);
            clusters.sort_unstable();
            if clusters[0] != clusters[1] && members.contains_key(&clusters[1]) {
                let saddle = saddles.entry(clusters).or_insert(f64::INFINITY);
                *saddle = sparseness[rows[0]]
                    .max(sparseness[rows[1]])
                    .ln()
                    .min(*saddle);
            }
        }
        let contingency = count_label_pairs(labels, context.components);
        let find_component = |(&cluster, rows): (&usize, &Vec<usize>)| {
            let counts = contingency.range((cluster as u32, 0)..(cluster as u32 + 1, 0));
            let (component, count) =
                find_first_max(counts.map(|(&(_, component), &count)| (component, count as f64)))?;
            (count >= MIN_COMPONENT_FRACTION * rows.len() as f64).then_some((cluster, component))
        };
        Self {
            is_low_dimensional: context.is_low_dimensional,
            dimensions: dimensions as f64,
            cores: members.iter().filter_map(compute_core).collect(),
            saddles,
            components: members.iter().filter_map(find_component).collect(),
        }
    }

    /// Grades two clusters, lower index first, by `projection` and, in low dimensions, by the
    /// density drop at their saddle. Clusters in different connected components are at least well
    /// separated.
    fn classify_pair(&self, clusters: [usize; 2], projection: FisherProjection) -> SeparationLevel {
        let saddle = self.saddles.get(&clusters);
        let core = self.cores[&clusters[0]].max(self.cores[&clusters[1]]);
        let projected_level = match saddle {
            _ if !self.is_low_dimensional => classify_separation(projection, f64::INFINITY),
            Some(saddle) if (saddle - core) * self.dimensions / 2.0 < MIN_LOG_DENSITY_DROP => {
                SeparationLevel::Unimodal
            }
            _ => classify_separation(projection, STRONG_DIP_DEPTH),
        };
        match clusters.map(|cluster| self.components.get(&cluster)) {
            [Some(first), Some(second)] if first != second && saddle.is_none() => {
                SeparationLevel::Isolated
            }
            [Some(first), Some(second)] if first != second => {
                projected_level.max(SeparationLevel::WellSeparated)
            }
            _ => projected_level,
        }
    }
}
