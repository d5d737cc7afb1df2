//! Down-weights near-duplicate features, and categorical features in a table of continuous ones.

use nalgebra::DVectorView;

use crate::numeric::{Matrix, SortedSample, dot, normalise};
use crate::parallel::Parallel;
use crate::preprocess::feature::{Feature, WeightReason};

/// Features with a higher absolute correlation than this are near-duplicates.
const MIN_DUPLICATE_CORRELATION: f64 = 0.98;
/// A categorical column's standard deviation is limited to this fraction of the median continuous
/// feature's. It then decides borderline assignments, but does not split a unimodal cluster.
const CATEGORICAL_DEVIATION_RATIO: f64 = 0.35;
/// Above this many continuous features, a few duplicates have no effect, and pairwise correlations
/// are costly.
const MAX_COMPARED_FEATURES: usize = 100;

/// `rows` are unscaled, and `is_adjustable` tells whether the feature at an index may be
/// reweighted.
pub(super) fn assign_weights(
    rows: &Matrix,
    features: &mut [Feature],
    continuous: &[usize],
    is_adjustable: impl Fn(usize) -> bool,
) {
    let adjustable = Vec::from_iter(
        continuous
            .iter()
            .copied()
            .filter(|&index| is_adjustable(index)),
    );
    if continuous.len() == features.len() && adjustable.len() > MAX_COMPARED_FEATURES {
        return;
    }
    let centre_column = |(index, feature): (usize, &Feature)| {
        let scaled = |value| feature.scale.apply(feature.clip(value));
        CentredColumn::new(rows.column(index).map(scaled).collect())
    };
    let columns: Vec<CentredColumn> = features.iter().enumerate().par_map(centre_column);
    let variance = |index: usize| columns[index].variance;
    let Some(variances) =
        SortedSample::from_values(continuous.iter().map(|&index| variance(index)))
    else {
        return;
    };
    let max_deviation = CATEGORICAL_DEVIATION_RATIO * variances.quantile(0.5).sqrt();
    let mut first = 0;
    for column in features.chunk_by_mut(Feature::has_same_column) {
        let deviation = (first..first + column.len())
            .map(variance)
            .sum::<f64>()
            .sqrt();
        if is_adjustable(first)
            && continuous.binary_search(&first).is_err()
            && deviation > max_deviation
        {
            for feature in column.iter_mut() {
                feature.apply_weight(max_deviation / deviation, WeightReason::Category);
            }
        }
        first += column.len();
    }
    if adjustable.len() <= MAX_COMPARED_FEATURES {
        down_weight_duplicates(features, &adjustable, &columns);
    }
}

/// Weights each of m near-duplicates by 1/√m, so that together they count as one feature.
fn down_weight_duplicates(features: &mut [Feature], compared: &[usize], columns: &[CentredColumn]) {
    let find_duplicates = |&index: &usize| {
        let is_duplicate = |other: &usize| {
            *other != index
                && columns[index].correlation(&columns[*other]).abs() > MIN_DUPLICATE_CORRELATION
        };
        compared.iter().copied().filter(is_duplicate).collect()
    };
    let duplicates: Vec<Vec<usize>> = compared.iter().par_map(find_duplicates);
    for (&index, duplicates) in compared.iter().zip(duplicates) {
        // If all are duplicates of each other, their relative weights are already equal.
        if !duplicates.is_empty() && duplicates.len() + 1 < compared.len() {
            let duplicate_of = features[duplicates[0]].name.clone();
            let weight = (1.0 / (duplicates.len() + 1) as f64).sqrt();
            features[index].apply_weight(weight, WeightReason::NearDuplicate { duplicate_of });
        }
    }
}

/// A mean-centred column.
struct CentredColumn {
    /// The centred values, normalised to unit length, with 0 for a missing value.
    direction: Vec<f64>,
    variance: f64,
}

impl CentredColumn {
    /// Centres `values`, replaces NaN with 0, and normalises them to unit length. `variance` is
    /// that of the non-missing values before normalisation.
    fn new(mut values: Vec<f64>) -> Self {
        let present = values.iter().filter(|value| !value.is_nan());
        let count = present.clone().count().max(1) as f64;
        let mean = present.sum::<f64>() / count;
        for value in &mut values {
            *value = if value.is_nan() { 0.0 } else { *value - mean };
        }
        let variance = dot(&values, &values) / count;
        normalise(&mut values);
        Self {
            direction: values,
            variance,
        }
    }

    fn correlation(&self, other: &Self) -> f64 {
        let [left, right] = [self, other].map(|column| DVectorView::from(&column.direction[..]));
        left.dot(&right)
    }
}
