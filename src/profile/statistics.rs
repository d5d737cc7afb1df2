//! The arithmetic mean, the median and the quartiles of each feature in each cluster.
//!
//! They are of the values as the file has them: no value is imputed, clipped or log-transformed.
//! Quantiles are interpolated linearly, which is the default of pandas, NumPy and R.

use serde::Serialize;

use crate::dataset::RawValues;
use crate::numeric::{MISSING_CODE, RankHistogram};
use crate::parallel::Parallel;
use crate::preprocess::Scale;

const QUARTILES: [f64; 3] = [0.25, 0.5, 0.75];
/// The relative error of a difference of two means.
const CANCELLATION_ERROR: f64 = 1e-13;
/// The features of a block share their passes over the rows. Eight of them fill a cache line.
const MAX_BLOCK_WIDTH: usize = 8;

/// A summary of one feature's values in some rows. With no values, all but `count` are NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// The number of values that are not missing.
    pub count: usize,
    /// The arithmetic mean.
    pub mean: f64,
    /// The median.
    pub median: f64,
    /// The first quartile.
    pub q1: f64,
    /// The third quartile.
    pub q3: f64,
}

impl Statistics {
    /// Returns statistics whose median and quartiles are NaN.
    fn from_mean(count: usize, mean: f64) -> Self {
        let [q1, median, q3] = [f64::NAN; 3];
        Self {
            count,
            mean,
            median,
            q1,
            q3,
        }
    }
}

/// Whether to compute quartiles, which take most of the time.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quartiles {
    Computed,
    /// They are NaN.
    Skipped,
}

/// For each feature: the statistics of each cluster, and last those of all rows.
pub(super) struct StatisticsTable(Vec<Vec<Statistics>>);

impl StatisticsTable {
    /// A row whose label is not below `cluster_count` counts only among all rows.
    pub fn new(
        rows: &RawValues,
        labels: &[u32],
        cluster_count: usize,
        quartiles: Quartiles,
    ) -> Self {
        let layout = rows.stored_values().layout();
        let features = &layout.numeric_features;
        let block_width = (features.len() / rayon::current_num_threads()).clamp(1, MAX_BLOCK_WIDTH);
        let blocks = features.chunks(block_width).enumerate();
        let summaries = blocks.par_map(|(index, features)| {
            let block = FeatureBlock {
                rows,
                labels,
                cluster_count,
                first_column: index * block_width,
                features,
            };
            block.summarise(quartiles)
        });
        let numeric_summaries = summaries.into_iter().flatten();
        let mut table = count_categories(rows, labels, cluster_count);
        for (&feature, summaries) in layout.numeric_features.iter().zip(numeric_summaries) {
            table[feature] = summaries;
        }
        Self(table)
    }

    pub fn get_cluster(&self, cluster: usize) -> Vec<Statistics> {
        self.0.iter().map(|summaries| summaries[cluster]).collect()
    }

    /// Returns each feature's statistics over all rows.
    pub fn get_overall(&self) -> Vec<Statistics> {
        self.0
            .iter()
            .filter_map(|summaries| summaries.last().copied())
            .collect()
    }

    /// A feature's mean in a cluster, and in all other rows.
    pub fn get_means(&self, cluster: usize, feature: usize) -> [f64; 2] {
        let summaries = &self.0[feature];
        let (in_cluster, all) = (summaries[cluster], summaries[summaries.len() - 1]);
        let weight = in_cluster.count as f64 / (all.count - in_cluster.count) as f64;
        // Halves cannot overflow.
        let others = 2.0 * (all.mean / 2.0 + (all.mean / 2.0 - in_cluster.mean / 2.0) * weight);
        // Where the other rows are all 0, the subtraction leaves only its rounding error.
        let rounding_error = CANCELLATION_ERROR * in_cluster.mean.abs() * weight;
        [
            in_cluster.mean,
            if others.abs() < rounding_error {
                0.0
            } else {
                others
            },
        ]
    }
}

/// Adjacent numeric features. Their rows fall into segments: one for each cluster, and then one for
/// the rows in no cluster.
struct FeatureBlock<'a> {
    rows: &'a RawValues,
    labels: &'a [u32],
    cluster_count: usize,
    /// The index of the first feature among the numeric ones.
    first_column: usize,
    features: &'a [usize],
}

impl FeatureBlock<'_> {
    /// Calls `visit` with a feature's state, a segment and a stored value, for each value that is
    /// not missing.
    fn visit_values<S>(&self, states: &mut [S], visit: impl Fn(&mut S, usize, f64)) {
        let rows = self.rows.stored_values().numbers().rows();
        for (row, &label) in rows.zip(self.labels) {
            let segment = self.cluster_count.min(label as usize);
            for (state, &value) in states.iter_mut().zip(&row[self.first_column..]) {
                if !value.is_nan() {
                    visit(state, segment, value);
                }
            }
        }
    }

    /// Returns for each feature the statistics of each cluster, and last those of all rows.
    fn summarise(&self, quartiles: Quartiles) -> Vec<Vec<Statistics>> {
        let numbers = self.rows.stored_values().numbers();
        let segment_count = self.cluster_count + 1;
        let mut states = Vec::from_iter((0..self.features.len()).map(|index| {
            let get_value = |row: usize| numbers.row(row)[self.first_column + index];
            let histogram = (quartiles == Quartiles::Computed)
                .then(|| RankHistogram::new(self.labels.len(), segment_count, get_value));
            (vec![OffsetSum::default(); segment_count], histogram)
        }));
        self.visit_values(&mut states, |(sums, histogram), segment, value| {
            sums[segment].add(value);
            if let Some(histogram) = histogram {
                histogram.add(segment, value);
            }
        });
        let (sums, histograms): (Vec<_>, Vec<_>) = states.into_iter().unzip();
        let mut table = self.compute_means(&sums);
        if quartiles == Quartiles::Computed {
            self.fill_quartiles(&mut table, histograms.into_iter().flatten());
        }
        for summaries in &mut table {
            summaries.remove(self.cluster_count);
        }
        table
    }

    /// Returns for each feature the count and the mean of each segment, and last of all rows.
    fn compute_means(&self, sums: &[Vec<OffsetSum>]) -> Vec<Vec<Statistics>> {
        let scales = self
            .features
            .iter()
            .map(|&feature| self.rows.scale(feature));
        let mut states = Vec::from_iter(sums.iter().zip(scales).map(|(sums, scale)| {
            let summarise =
                |sum: &OffsetSum| Statistics::from_mean(sum.count, sum.compute_mean(scale));
            (Vec::from_iter(sums.iter().map(summarise)), scale)
        }));
        // Where a sum overflowed or the scale is logarithmic, each value is unscaled and divided first.
        for index in 0..states.len() {
            let (summaries, scale) = &mut states[index];
            let has_overflowed =
                |summary: &Statistics| summary.count > 0 && !summary.mean.is_finite();
            if scale.log_offset.is_some() || summaries.iter().any(has_overflowed) {
                let column = FeatureBlock {
                    first_column: self.first_column + index,
                    ..*self
                };
                for summary in summaries.iter_mut().filter(|summary| summary.count > 0) {
                    summary.mean = 0.0;
                }
                column.visit_values(
                    &mut states[index..=index],
                    |(summaries, scale), segment, value| {
                        summaries[segment].mean +=
                            scale.invert(value) / summaries[segment].count as f64;
                    },
                );
            }
        }
        Vec::from_iter(states.into_iter().map(|(mut summaries, _)| {
            summaries.push(pool_means(&summaries));
            summaries
        }))
    }

    /// Writes the exact quartiles, in original units, to `table`. It makes a second pass over the
    /// values, guided by the `histograms` of the first.
    fn fill_quartiles(
        &self,
        table: &mut [Vec<Statistics>],
        histograms: impl Iterator<Item = RankHistogram>,
    ) {
        let get_quartile_ranks = |count| QUARTILES.map(|fraction| get_ranks(count, fraction));
        let mut selectors =
            Vec::from_iter(histograms.map(|histogram| histogram.into_selector(get_quartile_ranks)));
        self.visit_values(&mut selectors, |selector, segment, value| {
            selector.add(segment, value)
        });
        for ((summaries, mut selector), &feature) in
            table.iter_mut().zip(selectors).zip(self.features)
        {
            let scale = self.rows.scale(feature);
            for (segment, summary) in summaries.iter_mut().enumerate() {
                let count = summary.count;
                [summary.q1, summary.median, summary.q3] = QUARTILES.map(|fraction| {
                    interpolate_quantile(count, fraction, |rank| {
                        scale.invert_exactly(selector.select(segment, rank))
                    })
                });
            }
        }
    }
}

/// A sum of differences from the first value, which keeps the digits of a large offset and makes
/// the mean of a constant exact.
#[derive(Clone, Default)]
struct OffsetSum {
    count: usize,
    first: f64,
    sum: f64,
}

impl OffsetSum {
    #[inline]
    fn add(&mut self, value: f64) {
        if self.count == 0 {
            self.first = value;
        }
        self.count += 1;
        self.sum += value - self.first;
    }

    /// Returns the mean in original units, if `scale` is linear.
    fn compute_mean(&self, scale: Scale) -> f64 {
        scale.invert_exactly(self.first)
            + scale.invert_length(self.sum / self.count as f64, self.first)
    }
}

/// Returns the count and the mean of the union of disjoint `segments`.
fn pool_means(segments: &[Statistics]) -> Statistics {
    let count: usize = segments.iter().map(|segment| segment.count).sum();
    let occupied = || segments.iter().filter(|segment| segment.count > 0);
    let first = occupied().next().map_or(f64::NAN, |segment| segment.mean);
    // Halves cannot overflow.
    let half_offset: f64 = occupied()
        .map(|segment| (segment.mean / 2.0 - first / 2.0) * (segment.count as f64 / count as f64))
        .sum();
    Statistics::from_mean(count, first + half_offset + half_offset)
}

/// The statistics of the one-hot features, from counts. Other features get an empty list.
fn count_categories(
    rows: &RawValues,
    labels: &[u32],
    cluster_count: usize,
) -> Vec<Vec<Statistics>> {
    let values = rows.stored_values();
    let mut table = vec![Vec::new(); values.feature_count()];
    let columns = &values.layout().one_hot_columns;
    if columns.is_empty() {
        return table;
    }
    let segment_count = cluster_count + 1;
    let mut ones = vec![0u32; segment_count * values.feature_count()];
    let mut totals = vec![0u32; segment_count * columns.len()];
    for (row, &label) in labels.iter().enumerate() {
        let segment = cluster_count.min(label as usize);
        let ones = &mut ones[segment * values.feature_count()..][..values.feature_count()];
        for (total, &code) in totals[segment * columns.len()..]
            .iter_mut()
            .zip(values.get_codes(row..row + 1))
        {
            *total += u32::from(code != MISSING_CODE);
            if let Some(count) = ones.get_mut(code as usize) {
                *count += 1;
            }
        }
    }
    for (column, features) in columns.iter().enumerate() {
        for feature in features.clone() {
            let counts = (0..segment_count).map(|segment| {
                (
                    ones[segment * values.feature_count() + feature] as usize,
                    totals[segment * columns.len() + column] as usize,
                )
            });
            let overall = counts
                .clone()
                .fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
            table[feature] = counts
                .take(cluster_count)
                .chain([overall])
                .map(summarise_binary)
                .collect();
        }
    }
    table
}

fn summarise_binary((one_count, count): (usize, usize)) -> Statistics {
    let [q1, median, q3] = QUARTILES.map(|fraction| {
        interpolate_quantile(count, fraction, |rank| f64::from(rank + one_count >= count))
    });
    Statistics {
        count,
        mean: one_count as f64 / count as f64,
        median,
        q1,
        q3,
    }
}

/// The ranks, from 0, of the two values that a quantile lies between.
fn get_ranks(count: usize, fraction: f64) -> [usize; 2] {
    let position = fraction * (count - 1) as f64;
    [position.floor() as usize, position.ceil() as usize]
}

/// Returns the linearly interpolated quantile of `count` values, or NaN if `count` is 0.
/// `get_value` returns the value of a zero-based rank.
fn interpolate_quantile(count: usize, fraction: f64, get_value: impl FnMut(usize) -> f64) -> f64 {
    if count == 0 {
        return f64::NAN;
    }
    let [low, high] = get_ranks(count, fraction).map(get_value);
    let weight = (fraction * (count - 1) as f64).fract();
    // Halves cannot overflow.
    low + (high / 2.0 - low / 2.0) * weight * 2.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Matrix, MixedMatrix, UNKNOWN};

    #[test]
    fn statistics_skip_missing_values_and_interpolate_quartiles() {
        let values = [0.0, 10.0, f64::NAN, 2.0, 100.0, 1.0, 5.0, f64::NAN];
        let labels = [0, 0, 0, 0, UNKNOWN, 0, 1, 2];
        let rows = MixedMatrix::from(Matrix::from_rows(1, values.map(|value| [value]))).into();
        let table = StatisticsTable::new(&rows, &labels, 3, Quartiles::Computed);
        let to_tuple = |statistics: Statistics| {
            (
                statistics.count,
                statistics.mean,
                statistics.q1,
                statistics.median,
                statistics.q3,
            )
        };
        assert_eq!(to_tuple(table.get_cluster(0)[0]), (4, 3.25, 0.75, 1.5, 4.0));
        assert_eq!(to_tuple(table.get_cluster(1)[0]), (1, 5.0, 5.0, 5.0, 5.0));
        assert!(table.get_cluster(2)[0].mean.is_nan());
        let (count, mean, q1, median, q3) = to_tuple(table.get_overall()[0]);
        assert_eq!((count, q1, median, q3), (6, 1.25, 3.5, 8.75));
        assert!((mean - 118.0 / 6.0).abs() < 1e-14);
    }
}
