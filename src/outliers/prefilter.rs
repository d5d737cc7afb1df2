//! A fast test that nearly every inlier passes, so that only the remaining rows need exact scores.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::component::{MAX_SCALED_VALUE, PrecisionComponent};
use super::sparse_mahalanobis::{SparseEntry, SparseMahalanobis};
use crate::dataset::RawValues;
use crate::numeric::{
    LANES, Lane, MISSING_CODE, Scores, find_min_cost, squared_distance, vectorised,
};
use crate::preprocess::{Feature, Scale};

/// A row is certainly an inlier below this fraction of the threshold. The margin covers rounding
/// differences.
const SAFE_THRESHOLD_FRACTION: f64 = 0.999;

pub(super) struct InlierPrefilter<'a> {
    rows: &'a RawValues,
    /// One for each numeric feature.
    conversions: Vec<Conversion>,
    /// Each one-hot feature's offset from the origin when it is on. At the origin it is off.
    one_hot_offsets: Vec<f64>,
    kernels: Vec<SparseMahalanobis>,
    /// For each block of eight components: the squared Euclidean distance from the origin, then
    /// each feature's linear coefficient. The quadratic term is the same for all components and is
    /// omitted.
    distance_terms: Vec<Lane>,
    threshold: f64,
}

/// Converts a stored number to the outlier model's scale.
enum Conversion {
    Linear { factor: f64, offset: f64 },
    Nonlinear { from: Scale, to: Scale },
}

impl Conversion {
    fn new(from: Scale, to: Scale) -> Self {
        let is_linear = |scale: Scale| scale.log_offset.is_none() && scale.prescale == 1.0;
        if is_linear(from) && is_linear(to) {
            Self::Linear {
                factor: from.divisor / to.divisor,
                offset: (from.offset - to.offset) / to.divisor,
            }
        } else {
            Self::Nonlinear { from, to }
        }
    }

    #[inline(always)]
    fn apply(&self, number: f64) -> f64 {
        let value = match self {
            Self::Linear { factor, offset } => number * factor + offset,
            Self::Nonlinear { from, to } => to.apply(from.invert(number)),
        };
        value.clamp(-MAX_SCALED_VALUE, MAX_SCALED_VALUE)
    }
}

impl<'a> InlierPrefilter<'a> {
    pub fn new(
        features: &[Feature],
        components: &[PrecisionComponent],
        threshold: f64,
        rows: &'a RawValues,
    ) -> Self {
        let layout = rows.stored_values().layout();
        let feature_count = rows.feature_count();
        let get_conversion =
            |feature: usize| Conversion::new(rows.scale(feature), features[feature].scale);
        let mut origin = vec![0.0; feature_count];
        let mut one_hot_offsets = vec![0.0; feature_count];
        for feature in layout.one_hot_features() {
            origin[feature] = get_conversion(feature).apply(layout.off[feature]);
            one_hot_offsets[feature] =
                get_conversion(feature).apply(layout.on[feature]) - origin[feature];
        }
        let mut distance_terms = Vec::new();
        for components in components.chunks(LANES) {
            let first = distance_terms.len();
            distance_terms.push(Lane([f64::INFINITY; LANES]));
            distance_terms.resize(first + 1 + feature_count, Lane::default());
            for (lane, component) in components.iter().enumerate() {
                distance_terms[first].0[lane] = squared_distance(&origin, &component.mean);
                for (feature, slope) in distance_terms[first + 1..].iter_mut().enumerate() {
                    slope.0[lane] = 2.0 * (origin[feature] - component.mean[feature]);
                }
            }
        }
        Self {
            rows,
            conversions: layout
                .numeric_features
                .iter()
                .copied()
                .map(get_conversion)
                .collect(),
            one_hot_offsets,
            kernels: Vec::from_iter(
                components
                    .iter()
                    .map(|component| SparseMahalanobis::new(component, &origin)),
            ),
            distance_terms,
            threshold,
        }
    }

    /// Returns those of `points` that may be outliers.
    pub fn find_candidates(&self, points: Range<usize>) -> Vec<usize> {
        vectorised!(simd => filter_points(simd, self, points))
    }

    #[inline(always)]
    fn read_sparse_row(&self, point: usize, row: &mut Vec<SparseEntry>) {
        let stored = self.rows.stored_values();
        let numbers = stored.get_numbers(point..point + 1).iter();
        let values = (self.conversions.iter().zip(numbers)).map(|(to, &number)| to.apply(number));
        row.clear();
        row.extend(stored.layout().numeric_features.iter().copied().zip(values));
        let to_entry = |&code: &u32| match self.one_hot_offsets.get(code as usize) {
            Some(&offset) => (code as usize, offset),
            None if code == MISSING_CODE => (0, f64::NAN),
            None => (0, 0.0),
        };
        row.extend(stored.get_codes(point..point + 1).iter().map(to_entry));
    }

    #[inline(always)]
    fn find_nearest_component<S: Simd>(&self, simd: S, row: &[SparseEntry]) -> usize {
        let blocks = self
            .distance_terms
            .chunks_exact(1 + self.one_hot_offsets.len());
        let distances = blocks.map(
            #[inline(always)]
            |block| {
                let mut sums = block[0].load(simd);
                for &(feature, offset) in row {
                    sums += block[1 + feature].load(simd) * offset;
                }
                sums
            },
        );
        // A missing value makes all distances NaN, so the index is clamped.
        find_min_cost(simd, distances).0.min(self.kernels.len() - 1)
    }
}

#[simd]
fn filter_points<S: Simd>(
    simd: S,
    prefilter: &InlierPrefilter,
    points: Range<usize>,
) -> Vec<usize> {
    let mut candidates = Vec::new();
    let mut row = Vec::new();
    let mut gradient = Scores::default();
    for point in points {
        prefilter.read_sparse_row(point, &mut row);
        let kernel = &prefilter.kernels[prefilter.find_nearest_component(simd, &row)];
        let squared_distance = kernel.compute_squared_distance(simd, &row, &mut gradient);
        let score = squared_distance.sqrt() + kernel.max_squared_residual(simd, &gradient).sqrt();
        if score.is_nan() || score >= SAFE_THRESHOLD_FRACTION * prefilter.threshold {
            candidates.push(point);
        }
    }
    candidates
}
