//! The sorted values of one column: quantiles, moments and an estimate of their rounding.

use rand::{Rng, RngExt};

/// A value's count is similar to another's if it is at least that count divided by this.
const SIMILAR_COUNT_RATIO: usize = 4;
/// A rounding step is at most this fraction of the range.
const MAX_ROUNDING_FRACTION: f64 = 0.25;
/// The rounding step on one side of a value is capped at this multiple of the step on the other.
const MAX_STEP_RATIO: f64 = 2.0;

pub(crate) struct SortedSample {
    sorted: Vec<f64>,
}

/// A value, and how often it occurs.
#[derive(Clone, Copy)]
pub(crate) struct ValueCount {
    pub value: f64,
    pub count: usize,
}

impl SortedSample {
    /// Skips missing values. Returns `None` if no value remains.
    pub fn from_values(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values = values.into_iter();
        let mut keys = Vec::with_capacity(values.size_hint().1.unwrap_or(0));
        let present = values.filter(|value| !value.is_nan());
        keys.extend(present.map(|value| to_sortable_bits(value.to_bits() as i64)));
        keys.sort_unstable();
        let sorted = Vec::from_iter(
            keys.into_iter()
                .map(|key| f64::from_bits(to_sortable_bits(key) as u64)),
        );
        (!sorted.is_empty()).then_some(Self { sorted })
    }

    /// Applies a non-decreasing function to each value.
    pub fn map_monotonic(&self, transform: impl Fn(f64) -> f64) -> Self {
        Self {
            sorted: self.sorted.iter().map(|&value| transform(value)).collect(),
        }
    }

    /// In ascending order, and never empty.
    pub fn values(&self) -> &[f64] {
        &self.sorted
    }

    pub fn min(&self) -> f64 {
        self.sorted[0]
    }

    pub fn max(&self) -> f64 {
        self.sorted[self.sorted.len() - 1]
    }

    /// Returns the sorted value at index round(`fraction` · (n − 1)), without interpolation.
    pub fn quantile(&self, fraction: f64) -> f64 {
        self.sorted[(fraction * (self.sorted.len() - 1) as f64).round() as usize]
    }

    /// Counts the values in `low..=high`.
    pub fn count_between(&self, low: f64, high: f64) -> usize {
        let below = self.sorted.partition_point(|value| *value < low);
        self.sorted[below..].partition_point(|value| *value <= high)
    }

    pub fn mean(&self) -> f64 {
        self.sorted.iter().sum::<f64>() / self.sorted.len() as f64
    }

    /// The population variance, which divides by n.
    pub fn variance(&self) -> f64 {
        self.central_moment(2)
    }

    /// Positive if the long tail is on the high side.
    pub fn skewness(&self) -> f64 {
        self.central_moment(3) / self.variance().powf(1.5)
    }

    fn central_moment(&self, power: i32) -> f64 {
        let mean = self.mean();
        let terms = self.sorted.iter().map(|value| (value - mean).powi(power));
        terms.sum::<f64>() / self.sorted.len() as f64
    }

    /// Returns each distinct value with its count, in ascending order.
    pub fn count_values(&self) -> Vec<ValueCount> {
        let to_value_count = |run: &[f64]| ValueCount {
            value: run[0],
            count: run.len(),
        };
        self.sorted
            .chunk_by(PartialEq::eq)
            .map(to_value_count)
            .collect()
    }

    /// Estimates the interval that each repeated value may have been rounded from.
    pub fn estimate_rounding(&self) -> RoundingModel {
        let value_counts = self.count_values();
        let max_distance = MAX_ROUNDING_FRACTION * (self.max() - self.min());
        let steps = (0..value_counts.len())
            .filter(|&index| value_counts[index].count > 1)
            .map(|index| {
                let down = find_rounding_step(
                    value_counts[index],
                    value_counts[..index].iter().rev(),
                    max_distance,
                );
                let up = find_rounding_step(
                    value_counts[index],
                    value_counts[index + 1..].iter(),
                    max_distance,
                );
                let max_step =
                    MAX_STEP_RATIO * down.into_iter().chain(up).reduce(f64::min).unwrap_or(0.0);
                let cap_step = |step: Option<f64>| step.unwrap_or(0.0).min(max_step);
                RoundingInterval {
                    value: value_counts[index].value,
                    down: cap_step(down.or(up)),
                    up: cap_step(up.or(down)),
                }
            });
        RoundingModel(steps.collect())
    }
}

/// Maps a float's bits to an integer with the same order, and back. Integers sort twice as fast.
fn to_sortable_bits(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// Returns the distance to the next value with a similar count within `max_distance`, or else to
/// the adjacent value.
fn find_rounding_step<'a>(
    entry: ValueCount,
    following: impl Iterator<Item = &'a ValueCount> + Clone,
    max_distance: f64,
) -> Option<f64> {
    let distance = |other: &ValueCount| (other.value - entry.value).abs();
    let mut in_range = following
        .clone()
        .take_while(|other| distance(other) <= max_distance);
    let similar = in_range.find(|other| other.count * SIMILAR_COUNT_RATIO >= entry.count);
    similar.or(following.clone().next()).map(distance)
}

/// The steps to which a column's repeated values may have been rounded. Rounding creates ties,
/// which must not be mistaken for clusters.
pub(crate) struct RoundingModel(Vec<RoundingInterval>);

struct RoundingInterval {
    value: f64,
    down: f64,
    up: f64,
}

impl RoundingModel {
    /// Draws a uniform rounding error for `value`, or returns 0 if it is not a repeated value.
    pub fn sample_error(&self, value: f64, rng: &mut impl Rng) -> f64 {
        match self
            .0
            .get(self.0.partition_point(|step| step.value < value))
        {
            Some(step) if step.value == value => {
                ((step.down + step.up) * rng.random::<f64>() - step.down) / 2.0
            }
            _ => 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::assert_close;

    #[test]
    fn quantile_rounds_to_the_nearest_index_and_skips_missing_values() {
        let sample = SortedSample::from_values([40.0, f64::NAN, -10.0, 30.0, -20.0, 0.0]).unwrap();
        assert_eq!(sample.values(), [-20.0, -10.0, 0.0, 30.0, 40.0]);
        // The index is 4 · fraction: 0, 1.2 → 1, 2, 2.8 → 3 and 4.
        let quantiles = [0.0, 0.3, 0.5, 0.7, 1.0].map(|fraction| sample.quantile(fraction));
        assert_eq!(quantiles, [-20.0, -10.0, 0.0, 30.0, 40.0]);
        assert!(SortedSample::from_values([f64::NAN]).is_none());
    }

    #[test]
    fn moments_divide_by_the_value_count() {
        let sample = SortedSample::from_values([0.0, 0.0, 0.0, 4.0]).unwrap();
        assert_eq!(sample.mean(), 1.0);
        // The deviations are −1, −1, −1 and 3: m₂ = (3 + 9) / 4 and m₃ = (−3 + 27) / 4.
        assert_close(
            &[sample.variance(), sample.skewness()],
            &[3.0, 6.0 / 3f64.powf(1.5)],
        );
    }
}
