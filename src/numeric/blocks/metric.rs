//! The metrics that compare a row with a prototype.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

/// What is summed over the features of a row x and a prototype w.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Metric {
    /// (x − w)²
    SquaredDistance,
    /// (x − w)², skipping features where x is missing.
    PartialSquaredDistance,
    /// −x·w, so that the lowest wins here too.
    NegatedDot,
    /// min(x, w)
    FuzzyAnd,
}

impl Metric {
    /// Returns a score that never wins, for padding.
    #[inline(always)]
    pub(super) fn worst_score(self) -> f64 {
        if self == Self::FuzzyAnd {
            f64::NEG_INFINITY
        } else {
            f64::INFINITY
        }
    }

    /// Returns `sum` plus one feature's term.
    #[inline(always)]
    pub(super) fn accumulate<S: Simd>(self, sum: f64x8<S>, weight: f64x8<S>, x: f64) -> f64x8<S> {
        match self {
            Self::SquaredDistance => sum + (weight - x) * (weight - x),
            Self::PartialSquaredDistance => sum + ((weight - x) * (weight - x)).max_precise(0.0),
            Self::NegatedDot => sum - weight * x,
            Self::FuzzyAnd => sum + weight.min(x),
        }
    }
}
