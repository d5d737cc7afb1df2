//! Scalar reference loops, whose results the SIMD kernels must match bit for bit.

/// Returns the squared Euclidean distance between two vectors.
#[inline]
pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter()
        .zip(b)
        .fold(0.0, |sum, (a, b)| sum + (a - b) * (a - b))
}

#[inline]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b)
}

/// Scales a vector to unit length. Returns `false`, leaving it unchanged, if its length is 0.
#[inline]
pub(crate) fn normalise(vector: &mut [f64]) -> bool {
    let length = dot(vector, vector).sqrt();
    if length > 0.0 {
        for value in vector {
            *value /= length;
        }
    }
    length > 0.0
}

/// Whether any value is NaN.
#[inline]
pub(crate) fn has_missing(values: &[f64]) -> bool {
    // Without an early exit, the loop is auto-vectorised.
    values
        .iter()
        .fold(false, |has_nan, value| has_nan | value.is_nan())
}

/// Returns the item with the largest value. Ties go to the first.
pub(crate) fn find_first_max<T>(items: impl IntoIterator<Item = (T, f64)>) -> Option<(T, f64)> {
    items
        .into_iter()
        .reduce(|best, item| if item.1 > best.1 { item } else { best })
}
