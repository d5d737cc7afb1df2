//! Finds the columns that are not used as features but still differ between clusters.

use super::feature_effects::{ClusterComparison, Trait};
use super::statistics::{Quartiles, StatisticsTable};
use crate::dataset::{Dataset, RawValues, SupplementaryColumns};
use crate::numeric::{Matrix, MixedMatrix};

/// Features differ between clusters by construction, but a supplementary column must differ by this
/// many standard errors.
const MIN_STANDARD_ERRORS: f64 = 3.5;

/// For each cluster, the `columns` in which it differs most. They are chosen on a sample, and their
/// means are those of all rows.
pub(super) fn find_supplementary_effects(
    data: &Dataset,
    columns: &SupplementaryColumns,
    labels: &[u32],
    cluster_count: usize,
) -> Vec<Vec<Trait>> {
    let compute_means = |values: Matrix, labels: &[u32]| {
        let rows = RawValues::from(MixedMatrix::from(values));
        let table = StatisticsTable::new(&rows, labels, cluster_count, Quartiles::Skipped);
        (rows, table)
    };
    let sample_labels = Vec::from_iter(columns.points.iter().map(|&point| labels[point]));
    let (sample, table) = compute_means(columns.values.clone(), &sample_labels);
    let comparison = ClusterComparison::new(
        &columns.features,
        sample.stored_values(),
        &columns.values,
        &sample_labels,
        cluster_count,
        table,
    );
    let mut effects = Vec::from_iter(
        (0..cluster_count).map(|cluster| comparison.find_top_effects(cluster, MIN_STANDARD_ERRORS)),
    );
    if columns.points.len() == labels.len() {
        return effects;
    }
    let mut features = Vec::from_iter(effects.iter().flatten().map(|effect| effect.index));
    features.sort_unstable();
    features.dedup();
    columns.visit_all_points(data, &features, |feature, values| {
        let (_, table) = compute_means(values, labels);
        for (cluster, effects) in effects.iter_mut().enumerate() {
            for effect in effects.iter_mut().filter(|effect| effect.index == feature) {
                [effect.mean, effect.others] = table.get_means(cluster, 0);
            }
        }
    });
    for effects in &mut effects {
        effects.retain(|effect| (effect.mean - effect.others) * effect.effect > 0.0);
    }
    effects
}
