//! Constructors and assertions that the unit tests share.

use super::matrix::Matrix;

/// The absolute error that `assert_close` allows. It covers kernels that compute in `f32`.
const TOLERANCE: f64 = 1e-6;

/// Creates a matrix with one feature, and one row for each of `values`.
pub(crate) fn create_column(values: &[f64]) -> Matrix {
    Matrix::from_rows(1, values.chunks(1))
}

/// Asserts that the slices are equal within `TOLERANCE`. An expected NaN matches only NaN.
#[track_caller]
pub(crate) fn assert_close(actual: &[f64], expected: &[f64]) {
    let is_close = |(actual, expected): (&f64, &f64)| {
        (actual - expected).abs() <= TOLERANCE || (actual.is_nan() && expected.is_nan())
    };
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_close),
        "expected {expected:?}, got {actual:?}"
    );
}
