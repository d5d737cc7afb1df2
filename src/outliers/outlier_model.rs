//! The outlier model: a Gaussian mixture of the inliers, which scores rows and explains their
//! scores.

use serde::{Deserialize, Serialize};

use super::component::{MAX_SCALED_VALUE, PrecisionComponent, Residuals};
use super::prefilter::InlierPrefilter;
use crate::dataset::RawValues;
use crate::numeric::{Matrix, find_first_max};
use crate::preprocess::{Feature, Scale};

/// A row whose outlier score exceeds this is an outlier.
pub(crate) const OUTLIER_THRESHOLD: f32 = 1.0;
/// The lowest threshold on raw scores. It equals three standard deviations if there is one feature.
pub(super) const MIN_RAW_THRESHOLD: f64 = 6.0;
/// This many standard deviations around a prediction cover 95% of the rows.
const EXPECTED_RANGE_DEVIATIONS: f64 = 2.0;
/// A value this many standard deviations from its prediction is unexpected.
const UNEXPECTED_DEVIATIONS: f64 = 3.0;
/// A value this many standard deviations from its feature's median is in the outer 2% or so.
const TAIL_DEVIATIONS: f64 = 2.3;
/// Two values that contradict each other have similar residuals, so the squared residual of one
/// outside the inliers' range is multiplied by this.
const OUT_OF_RANGE_WEIGHT: f64 = 3.0;
/// A component whose squared distance exceeds another's by this much is about a third as likely.
const SIMILAR_FIT_MARGIN: f64 = 2.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OutlierModel {
    /// The features, with the model's own robust scales and the inliers' bounds.
    pub features: Vec<Feature>,
    /// Frequent values as (feature index, value), sorted by feature index.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) common_values: Vec<(usize, f64)>,
    #[serde(rename = "kinds")]
    pub(super) components: Vec<PrecisionComponent>,
    /// The raw score that corresponds to an outlier score of 1.
    #[serde(rename = "limit")]
    pub(super) threshold: f64,
}

/// The value that makes a row an outlier, in the rows' own units.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("outlier_value"))]
pub struct OddCell {
    /// The feature that has the value.
    pub feature: Feature,
    /// The value.
    pub value: f64,
    /// The expected range, given the row's other values.
    #[doc(alias("expected_range"))]
    pub usual: [f64; 2],
    /// If that range is the side of one of ART's boxes, its category's number.
    pub category: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ScoreMode {
    Exact,
    /// Only outliers get exact scores. An inlier may get any score up to the threshold.
    OutliersOnly,
}

impl OutlierModel {
    /// Builds a one-component model for a saved model that has only its features' bounds.
    pub fn from_bounds(features: &[Feature]) -> Self {
        let rescale = |feature: &Feature| {
            let deviation = (feature.max / 2.0 - feature.min / 2.0) / EXPECTED_RANGE_DEVIATIONS;
            let scale = Scale {
                offset: feature.min.midpoint(feature.max),
                divisor: if deviation > 0.0 { deviation } else { 1.0 },
                ..Scale::IDENTITY
            };
            Feature {
                scale,
                ..feature.clone()
            }
        };
        let feature_count = features.len();
        Self {
            features: features.iter().map(rescale).collect(),
            common_values: Vec::new(),
            components: vec![PrecisionComponent {
                mean: vec![0.0; feature_count],
                precision: Matrix::from_rows(1, vec![[1.0]; feature_count]),
            }],
            // A row that is at a bound in every feature is still an inlier.
            threshold: MIN_RAW_THRESHOLD
                .max(EXPECTED_RANGE_DEVIATIONS * (1.0 + (feature_count as f64).sqrt())),
        }
    }

    /// Checks the invariants that a corrupt model file may violate.
    pub fn is_valid(&self) -> bool {
        self.threshold > 0.0
            && !self.components.is_empty()
            && self.features.iter().all(Feature::is_valid)
            && self
                .components
                .iter()
                .all(|component| component.is_valid(self.features.len()))
    }

    pub(super) fn scale_row(&self, row: &mut [f64]) {
        for (value, feature) in row.iter_mut().zip(&self.features) {
            *value = feature
                .scale
                .apply(*value)
                .clamp(-MAX_SCALED_VALUE, MAX_SCALED_VALUE);
        }
    }

    /// Returns a scaled row's lowest raw score over the components, or the first that is at most
    /// `early_exit_score`.
    pub(super) fn compute_raw_score(
        &self,
        row: &[f64],
        early_exit_score: f64,
        residuals: &mut Residuals,
    ) -> f64 {
        // Start with the nearest component, which is usually the best. `max` turns a missing
        // value's NaN into 0.
        let square = |(value, mean): (&f64, &f64)| (value - mean).powi(2).max(0.0);
        let negated_distances = (self.components.iter())
            .map(|component| -row.iter().zip(&component.mean).map(square).sum::<f64>());
        let nearest = find_first_max(negated_distances.enumerate()).map_or(0, |(index, _)| index);
        let mut min_score = f64::MAX;
        for index in (nearest..self.components.len()).chain(0..nearest) {
            self.components[index].compute_residuals(row, residuals);
            // The score is at least the distance, which is cheaper to compute.
            if residuals.squared_distance().sqrt() < min_score {
                min_score = min_score.min(residuals.compute_score());
            }
            if min_score <= early_exit_score {
                break;
            }
        }
        min_score
    }

    /// Returns each row's outlier score: its raw score divided by the threshold.
    pub fn score_rows(&self, rows: &RawValues, mode: ScoreMode) -> Vec<f32> {
        let prefilter = (mode == ScoreMode::OutliersOnly)
            .then(|| InlierPrefilter::new(&self.features, &self.components, self.threshold, rows));
        let chunks = rows.stored_values().map_chunks(|points| {
            let (candidates, early_exit_score) = match &prefilter {
                Some(prefilter) => (prefilter.find_candidates(points.clone()), self.threshold),
                None => (points.clone().collect(), 0.0),
            };
            let mut scores = vec![0.0; points.len()];
            let mut row = vec![0.0; rows.feature_count()];
            let mut residuals = Residuals::default();
            for point in candidates {
                rows.read_row(point, &mut row);
                self.scale_row(&mut row);
                let score = self.compute_raw_score(&row, early_exit_score, &mut residuals);
                scores[point - points.start] = (score / self.threshold) as f32;
            }
            scores
        });
        chunks.concat()
    }

    /// Whether many rows have this `scaled` value of the feature at `index`.
    fn is_common(&self, index: usize, scaled: f64) -> bool {
        /// In standard deviations. It allows for the rounding error of scaling and unscaling.
        const TOLERANCE: f64 = 1e-9;
        let first = self
            .common_values
            .partition_point(|(feature, _)| *feature < index);
        let mut entries = self.common_values[first..]
            .iter()
            .take_while(|(feature, _)| *feature == index);
        entries
            .any(|(_, value)| (self.features[index].scale.apply(*value) - scaled).abs() < TOLERANCE)
    }

    /// Returns the value that deviates most from what the row's other values predict. `values` are
    /// in the file's units.
    pub fn explain_row(&self, values: &[f64]) -> Option<OddCell> {
        let mut row = values.to_vec();
        self.scale_row(&mut row);
        let compute_residuals = |component: &PrecisionComponent| {
            let mut residuals = Residuals::default();
            component.compute_residuals(&row, &mut residuals);
            residuals
        };
        let residuals: Vec<Residuals> = self.components.iter().map(compute_residuals).collect();
        let (best, _) = find_first_max(
            residuals
                .iter()
                .map(|candidate| (candidate, -candidate.compute_score())),
        )?;
        // For a one-hot column, report the category that the row has, not those that it lacks.
        let is_informative = |&index: &usize| {
            let is_absent_category = self.features[index].is_one_hot() && values[index] < 0.5;
            !values[index].is_nan() && !is_absent_category
        };
        let weighted_residuals = (0..row.len()).filter(is_informative).map(|index| {
            let Feature { min, max, .. } = self.features[index];
            let weight = if (min..=max).contains(&values[index]) {
                1.0
            } else {
                OUT_OF_RANGE_WEIGHT
            };
            (index, weight * best.squared_residual(index))
        });
        // A common value, such as the zero of a sparse column, can be far from its prediction on a log
        // scale. It explains less to a reader than a rare value that is unexpected too.
        let is_rare_and_unexpected = |&(index, _): &(usize, f64)| {
            let min_residual = if row[index].abs() >= TAIL_DEVIATIONS {
                EXPECTED_RANGE_DEVIATIONS
            } else {
                UNEXPECTED_DEVIATIONS
            };
            !self.features[index].is_binary
                && !self.is_common(index, row[index])
                && best.squared_residual(index) > min_residual.powi(2)
        };
        let (mut index, _) = find_first_max(weighted_residuals.clone())?;
        if self.is_common(index, row[index])
            && let Some((rare, _)) =
                find_first_max(weighted_residuals.filter(is_rare_and_unexpected))
        {
            index = rare;
        }
        // An extreme value favours the widest component, so choose the component again without that
        // feature.
        let distance_without_feature = |candidate: &Residuals| {
            candidate.squared_distance() - candidate.squared_residual(index)
        };
        let min_distance = residuals
            .iter()
            .map(distance_without_feature)
            .fold(f64::MAX, f64::min);
        let feature = &self.features[index];
        let range = |candidate: &Residuals| {
            compute_expected_range(
                feature,
                row[index],
                candidate.predict_value(index, row[index]),
            )
        };
        let merged_range = residuals
            .iter()
            .filter(|candidate| {
                distance_without_feature(candidate) <= min_distance + SIMILAR_FIT_MARGIN
            })
            .map(range)
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        Some(OddCell {
            usual: merged_range
                .filter(|[low, high]| !(low..=high).contains(&&values[index]))
                .unwrap_or_else(|| range(best)),
            feature: feature.clone(),
            value: values[index],
            category: None,
        })
    }
}

/// Returns the prediction interval in the file's units, from a scaled value and its prediction. It
/// is kept within the inliers' bounds, unless it would then contain `value`.
fn compute_expected_range(
    feature: &Feature,
    value: f64,
    (prediction, deviation): (f64, f64),
) -> [f64; 2] {
    let half_width = EXPECTED_RANGE_DEVIATIONS * deviation;
    let [min, max] = [feature.min, feature.max].map(|bound| feature.scale.apply(bound));
    let clamped = prediction.max(min).min(max);
    let [low, high] = [
        (clamped - half_width).max(min),
        (clamped + half_width).min(max),
    ];
    let bounds = if (low..=high).contains(&value) {
        [prediction - half_width, prediction + half_width]
    } else {
        [low, high]
    };
    bounds.map(|bound| feature.scale.invert(bound))
}
