//! Applies automatic preprocessing on top of the base scaling: missing-value codes, log transforms,
//! clipping, shared scales and weights.

use super::feature_type::MIN_ROWS_FOR_AUTO;
use super::missing_codes::{continues_trend, find_missing_codes, is_price};
use super::shared_scale::{ColumnRange, SharedUnit, UnitKind};
use super::tails::{INNER_FENCE_SPANS, OUTER_FENCE_SPANS};
use super::{feature_type, shared_scale, tails, weights};
use crate::numeric::{Matrix, MixedMatrix, SortedSample, random};
use crate::parallel::Parallel;
use crate::preprocess::feature::{Feature, FeatureEncoding, Scale, WeightReason};
use crate::preprocess::preprocessing_config::{AutoLevel, PreprocessingConfig, Scaling};
use crate::table::ScaleOverride;
use crate::{Result, Watch};

/// The target number of values in the sample, which takes a few milliseconds to sort.
const SAMPLE_VALUE_COUNT: usize = 200_000;
/// Bounds on the sample's row count, whatever the feature count.
const MIN_SAMPLE_ROWS: usize = 300;
const MAX_SAMPLE_ROWS: usize = 4000;
/// If every range is at least this fraction of the widest, the columns keep separate scales: the
/// distortion is small, and the result is easier to check by hand.
const SIMILAR_RANGE_RATIO: f64 = 0.85;

fn sample_rows(values: &MixedMatrix) -> Matrix {
    let row_count =
        (SAMPLE_VALUE_COUNT / values.feature_count()).clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS);
    values.select_dense_rows(&random::sample_indices(values.len(), row_count, 0))
}

/// Returns (feature index, code) for each missing-value code in the features that have none yet.
pub(crate) fn detect_missing_codes(
    values: &MixedMatrix,
    features: &[Feature],
    overrides: &[Option<ScaleOverride>],
) -> Vec<(usize, f64)> {
    if values.len() < MIN_ROWS_FOR_AUTO {
        return Vec::new();
    }
    let rows = sample_rows(values);
    let find = |(index, feature): (usize, &Feature)| {
        let is_eligible = !feature.is_binary
            && feature.missing_codes.is_empty()
            && overrides[index] != Some(ScaleOverride::AsIs);
        if is_eligible {
            find_missing_codes(rows.column(index).collect())
        } else {
            Vec::new()
        }
    };
    let codes: Vec<Vec<f64>> = features.iter().enumerate().par_map(find);
    let confirm = |(index, candidates): (usize, &Vec<f64>)| {
        let is_valid = |code: &f64| {
            is_price(&features[index], *code) || continues_trend(&rows, index, *code, &codes)
        };
        let valid = Vec::from_iter(candidates.iter().copied().filter(is_valid));
        // A candidate between a valid one and the column's other values is valid too.
        let is_code = |code: &&f64| {
            !valid
                .iter()
                .any(|other| other.signum() == code.signum() && other.abs() >= code.abs())
        };
        Vec::from_iter(candidates.iter().filter(is_code).map(|&code| (index, code)))
    };
    codes.iter().enumerate().par_map(confirm).concat()
}

/// Log-transforms, clips and reweights the features that need it. `values` are unscaled.
pub(crate) fn adjust_scales(
    values: &MixedMatrix,
    features: &mut [Feature],
    config: PreprocessingConfig,
    overrides: &[Option<ScaleOverride>],
    watch: &Watch,
) -> Result<()> {
    let rows = sample_rows(values);
    let is_small = values.len() < MIN_ROWS_FOR_AUTO;
    // Features near overflow or underflow keep their prescaled base scale.
    let is_adjustable: Vec<bool> = (features.iter().zip(overrides))
        .map(|(feature, scale_override)| {
            !is_small && scale_override.is_none() && feature.scale.prescale == 1.0
        })
        .collect();
    let units = detect_shared_units(&rows, features, &is_adjustable, watch)?;
    let mut unit_kinds = vec![None; features.len()];
    // The clipping fence of each feature, in its own spans.
    let mut fence_spans = vec![INNER_FENCE_SPANS; features.len()];
    for unit in &units {
        let span = |&(index, unit_length): &(usize, f64)| {
            SortedSample::from_values(rows.column(index))
                .map_or(0.0, |values| tails::compute_span(&values) * unit_length)
        };
        let max_width = unit.columns.iter().map(span).fold(0.0, f64::max);
        for column @ &(index, _) in &unit.columns {
            unit_kinds[index] = Some(unit.kind);
            // A remote location is still valid, so use the outer fence, at the same distance on
            // every axis.
            fence_spans[index] =
                OUTER_FENCE_SPANS * max_width / span(column).max(f64::MIN_POSITIVE);
        }
    }
    let continuous = feature_type::find_continuous_features(&rows, features);
    features
        .iter_mut()
        .enumerate()
        .par_for_each(|(index, feature)| {
            let is_logged = overrides[index] == Some(ScaleOverride::Log);
            if feature.encoding == FeatureEncoding::Number
                && (is_logged
                    || (is_adjustable[index] && unit_kinds[index] != Some(UnitKind::Pixels)))
                && (is_logged || continuous.binary_search(&index).is_ok())
                && let Some(values) = SortedSample::from_values(rows.column(index))
            {
                let log_offset = match unit_kinds[index] {
                    _ if is_logged => Some(tails::compute_log_offset(&values)),
                    None => tails::find_log_offset_if_skewed(&values),
                    Some(_) => None,
                };
                let clip_spans = (config.auto_level == AutoLevel::Full && !is_small)
                    .then_some(fence_spans[index]);
                fit_log_and_clipping(feature, values, log_offset, clip_spans, config.base_scaling);
            }
        });
    for unit in &units {
        apply_shared_scale(features, unit);
    }
    if config.auto_level == AutoLevel::Full
        && feature_type::should_continuous_dominate(&continuous, &rows, features)
    {
        weights::assign_weights(&rows, features, &continuous, |index| {
            is_adjustable[index] && unit_kinds[index].is_none()
        });
    }
    Ok(())
}

/// Finds the groups of adjustable, non-binary features that share a unit, including unnamed
/// coordinates. The returned indices refer to `features`.
fn detect_shared_units(
    rows: &Matrix,
    features: &[Feature],
    is_adjustable: &[bool],
    watch: &Watch,
) -> Result<Vec<SharedUnit>> {
    let is_eligible = |&index: &usize| is_adjustable[index] && !features[index].is_binary;
    let eligible: Vec<usize> = (0..features.len()).filter(is_eligible).collect();
    let to_range = |&index: &usize| {
        let Feature {
            column, min, max, ..
        } = &features[index];
        ColumnRange {
            name: column,
            min: *min,
            max: *max,
        }
    };
    let columns: Vec<ColumnRange> = eligible.iter().map(to_range).collect();
    let mut units = shared_scale::find_shared_units(&columns);
    units.extend(shared_scale::find_unnamed_coordinates(
        &columns, rows, watch,
    )?);
    for (index, _) in units.iter_mut().flat_map(|unit| &mut unit.columns) {
        *index = eligible[*index];
    }
    Ok(units)
}

/// Log-transforms `feature` if `log_offset` is given, and clips it if it has values more than
/// `spans` outside its central range. Then refits `base_scaling` to the result.
fn fit_log_and_clipping(
    feature: &mut Feature,
    values: SortedSample,
    log_offset: Option<f64>,
    spans: Option<f64>,
    base_scaling: Scaling,
) {
    let transform = Scale {
        log_offset,
        ..Scale::IDENTITY
    };
    let values = values.map_monotonic(|value| transform.apply(value));
    let [min, max] = [feature.min, feature.max].map(|value| transform.apply(value));
    let find_exceeded_range = |spans: f64| {
        tails::find_inlier_range(&values, spans)
            .filter(|inliers| min < inliers.fences[0] || max > inliers.fences[1])
    };
    let mut range = [min, max];
    if let Some((spans, inliers)) =
        spans.and_then(|spans| Some((spans, find_exceeded_range(spans)?)))
    {
        // An end with no value beyond its fence is not clipped.
        let is_unclipped = [min >= inliers.fences[0], max <= inliers.fences[1]];
        let select_bounds = |clipped: [f64; 2], unclipped: [f64; 2]| {
            [0, 1].map(|end| {
                if is_unclipped[end] {
                    unclipped[end]
                } else {
                    clipped[end]
                }
            })
        };
        range = select_bounds(inliers.bulk_extremes, range);
        feature.clip_range = Some(select_bounds(
            inliers.extremes.map(|end| transform.invert(end)),
            [f64::MIN, f64::MAX],
        ));
        feature.valid_range = find_exceeded_range(OUTER_FENCE_SPANS.max(spans))
            .map(|inliers| inliers.fences.map(|end| transform.invert(end)));
    } else if log_offset.is_none() {
        return;
    }
    let [low, high] = range;
    let (offset, divisor) = if base_scaling == Scaling::Standard {
        let clipped = values.map_monotonic(|value| value.clamp(low, high));
        (clipped.mean(), clipped.variance().sqrt())
    } else {
        (low, high - low)
    };
    if divisor > 0.0 {
        feature.scale = Scale {
            offset,
            divisor,
            ..transform
        };
    }
}

/// Gives all columns of `unit` the scale of the widest, unless their ranges are similar.
fn apply_shared_scale(features: &mut [Feature], unit: &SharedUnit) {
    let varying = || {
        unit.columns
            .iter()
            .filter(|(index, _)| features[*index].min < features[*index].max)
    };
    let max_width = varying()
        .map(|&(index, unit_length)| features[index].scale.divisor * unit_length)
        .fold(0.0, f64::max);
    let reason = match unit.kind {
        UnitKind::Coordinates => WeightReason::Coordinate,
        UnitKind::Pixels => WeightReason::Pixel,
    };
    let weights: Vec<(usize, f64)> = varying()
        .map(|&(index, unit_length)| {
            (
                index,
                features[index].scale.divisor * unit_length / max_width,
            )
        })
        .collect();
    if weights
        .iter()
        .any(|(_, weight)| *weight < SIMILAR_RANGE_RATIO)
    {
        for (index, weight) in weights {
            features[index].apply_weight(weight, reason.clone());
        }
    }
}
