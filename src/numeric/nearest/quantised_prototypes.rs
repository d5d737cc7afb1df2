//! Prototypes in the prefilter's reduced precision, and the error bound of the resulting scores.

use nalgebra::DVectorView;

use crate::numeric::blocks::{LANES, Metric};
use crate::numeric::matrix::Matrix;
use crate::numeric::points::Points;
use crate::numeric::prefilter::{MagnitudeRange, Prefilter};
use crate::numeric::quantisation::{PrefilterPrecision, QUANTISED_ROW_NORM, Quantiser};
use crate::numeric::scalar::dot;
use crate::numeric::simd::vectorised;

/// Prototypes scored together.
pub(super) const PROTOTYPES_PER_GROUP: usize = 4;

/// Each of two scores has `feature_count + 3` roundings of half an epsilon. The rest of this count
/// is margin.
const EXTRA_ROUNDINGS: usize = 8;
/// A further safety factor on the error bound.
const ERROR_MARGIN: f64 = 1.1;
/// Bounds the error that underflow adds to a score.
const UNDERFLOW_ERROR: f32 = 1e-20;
/// Multiplied in and divided out, so that a constant term near overflow makes the error bound
/// infinite.
const CONSTANT_HEADROOM: f32 = 4.0;
/// The same for a prototype's norm, which will be multiplied by a row's norm.
const LENGTH_HEADROOM: f32 = 1e9;

pub(super) struct QuantisedPrototypes {
    /// For each group of prototypes: the constant terms, then the coefficients of each tile column.
    pub coefficients: Vec<[f32; PROTOTYPES_PER_GROUP]>,
    /// For each block of eight prototypes: what each one-hot feature adds when it is on. Empty
    /// without one-hot columns.
    pub one_hot_terms: Vec<[f32; LANES]>,
    /// With `i16` pairs: converts an integer dot product to the score of a row of unit norm.
    pub product_scale: f32,
    pub error_bound: ErrorBound,
}

impl QuantisedPrototypes {
    pub fn new(points: &Points, prototypes: &Matrix, metric: Metric) -> Self {
        let Prefilter {
            centre,
            scale,
            precision,
            ..
        } = points.prefilter();
        let layout = points.layout();
        let numeric_count = layout.numeric_features.len();
        let mut vectors = prototypes.clone();
        if metric == Metric::SquaredDistance {
            for vector in vectors.rows_mut() {
                for (value, centre) in vector.iter_mut().zip(centre) {
                    *value = (*value - centre) * scale;
                }
            }
        }
        // These affect only the approximate scores, so the summation order is free.
        let compute_squared_norm = |vector| DVectorView::from(vector).norm_squared();
        let squared_norms = Vec::from_iter(vectors.rows().map(compute_squared_norm));
        let max_norm = squared_norms.iter().copied().fold(0.0, f64::max).sqrt();
        let (constants, largest_constant) = if metric == Metric::SquaredDistance {
            let halves = squared_norms.iter().map(|squared_norm| squared_norm / 2.0);
            (Vec::from_iter(halves), max_norm * max_norm / 2.0)
        } else {
            let at_centre = vectors.rows().map(|vector| -dot(vector, centre) * scale);
            let largest = max_norm * dot(centre, centre).sqrt() * scale;
            (Vec::from_iter(at_centre), largest)
        };
        let stride = precision.column_count(numeric_count) + 1;
        let mut quantised = Self {
            coefficients: vec![
                [0.0; PROTOTYPES_PER_GROUP];
                vectors.len().div_ceil(PROTOTYPES_PER_GROUP) * stride
            ],
            one_hot_terms: compute_one_hot_terms(points, &vectors),
            product_scale: 0.0,
            error_bound: ErrorBound::new(
                numeric_count + layout.one_hot_columns.len(),
                largest_constant,
                max_norm,
            ),
        };
        let groups = quantised.coefficients.chunks_exact_mut(stride);
        for (group, constants) in groups.zip(constants.chunks(PROTOTYPES_PER_GROUP)) {
            // Padding entries must never win.
            group[0] = [f32::MAX; PROTOTYPES_PER_GROUP];
            for (slot, &constant) in group[0].iter_mut().zip(constants) {
                *slot = constant as f32;
            }
        }
        if numeric_count > 0 {
            vectors.retain_columns(&layout.numeric_features);
            match precision {
                PrefilterPrecision::F32 => quantised.set_floats(&vectors),
                PrefilterPrecision::I16Pairs => {
                    quantised.set_i16_coefficients(&mut vectors, max_norm)
                }
            }
        }
        quantised
    }

    fn set_floats(&mut self, vectors: &Matrix) {
        for (index, vector) in vectors.rows().enumerate() {
            self.set_coefficients(index, vector.iter().map(|value| -value as f32));
        }
    }

    /// Sets one prototype's coefficient for each tile column.
    #[inline]
    fn set_coefficients(
        &mut self,
        prototype: usize,
        coefficients: impl ExactSizeIterator<Item = f32>,
    ) {
        let group =
            &mut self.coefficients[prototype / PROTOTYPES_PER_GROUP * (coefficients.len() + 1)..];
        for (slots, coefficient) in group[1..].iter_mut().zip(coefficients) {
            slots[prototype % PROTOTYPES_PER_GROUP] = coefficient;
        }
    }

    /// Stores `vectors` as pairs of `i16` coefficients, sets `product_scale`, and adds the rounding
    /// error to `error_bound`.
    fn set_i16_coefficients(&mut self, vectors: &mut Matrix, max_norm: f64) {
        let mut pairs = vec![0f32; PrefilterPrecision::I16Pairs.column_count(vectors.width())];
        let largest = vectorised!(_ => MagnitudeRange::from_values(vectors.values())).max;
        let quantiser = Quantiser::new(max_norm, largest);
        let mut max_rounding_error = 0f64;
        for (index, vector) in vectors.rows_mut().enumerate() {
            let rounding_error = quantiser.quantise(vector, bytemuck::cast_slice_mut(&mut pairs));
            max_rounding_error = max_rounding_error.max(rounding_error);
            self.set_coefficients(index, pairs.iter().copied());
        }
        self.product_scale = -quantiser.step_size as f32 / QUANTISED_ROW_NORM;
        // Each of the two compared scores can have this error.
        self.error_bound.per_length += 2.0
            * Quantiser::compute_error_bound(vectors.width(), max_norm, max_rounding_error) as f32;
    }
}

/// Returns what each one-hot feature adds to each prototype's approximate score when it is on, in
/// blocks of `LANES` prototypes.
fn compute_one_hot_terms(points: &Points, vectors: &Matrix) -> Vec<[f32; LANES]> {
    if !points.has_one_hot_columns() {
        return Vec::new();
    }
    let layout = points.layout();
    let scale = points.prefilter().scale;
    let mut terms = vec![[0.0; LANES]; vectors.len().div_ceil(LANES) * points.feature_count()];
    for (index, vector) in vectors.rows().enumerate() {
        for feature in layout.one_hot_features() {
            let term = (layout.off[feature] - layout.on[feature]) * scale * vector[feature];
            terms[index / LANES * points.feature_count() + feature][index % LANES] = term as f32;
        }
    }
    terms
}

/// For a row of norm l, the error in the difference of two scores is below `base + per_length·l`.
pub(super) struct ErrorBound {
    pub base: f32,
    pub per_length: f32,
}

impl ErrorBound {
    /// Bounds the `f32` rounding error of a score with `term_count` terms.
    fn new(term_count: usize, largest_constant: f64, max_norm: f64) -> Self {
        let rounding =
            (term_count + EXTRA_ROUNDINGS) as f64 * f64::from(f32::EPSILON) * ERROR_MARGIN;
        let compute_error = |magnitude: f64, headroom: f32| {
            (magnitude as f32 * headroom) * (rounding / f64::from(headroom)) as f32
        };
        let underflow = UNDERFLOW_ERROR * (1.0 + max_norm as f32);
        Self {
            base: compute_error(largest_constant, CONSTANT_HEADROOM) + underflow,
            per_length: compute_error(max_norm, LENGTH_HEADROOM),
        }
    }
}
