//! Exact order statistics of several disjoint segments of a column, and of their union, in two
//! passes that do not copy the column.
//!
//! The first pass counts the values of each segment in a histogram. The second collects only the
//! values in the bins that hold the requested ranks.

use std::ops::Range;

/// The mean number of a segment's values per bin, below which more bins cost more than they save.
const MIN_VALUES_PER_BIN: usize = 16;
/// With more bins, the histograms of several columns no longer fit in the cache.
const MAX_BINS: usize = 1024;
/// The number of values from which the range of the bins is estimated.
const RANGE_SAMPLE_SIZE: usize = 64;
/// Marks a bin that holds no requested rank.
const NO_BUCKET: u32 = u32::MAX;

/// The first pass. Values must not be NaN.
pub(crate) struct RankHistogram {
    low: f64,
    bins_per_unit: f64,
    bin_count: usize,
    /// `bin_count` counts for each segment.
    counts: Vec<u32>,
}

impl RankHistogram {
    /// `get_value` is sampled to place the bins, which affects only the speed. It may return NaN.
    pub fn new(value_count: usize, segment_count: usize, get_value: impl Fn(usize) -> f64) -> Self {
        let bin_count = (value_count / segment_count / MIN_VALUES_PER_BIN).clamp(1, MAX_BINS);
        let mut sample = Vec::new();
        if bin_count > 1 {
            let indices = (0..value_count).step_by(value_count.div_ceil(RANGE_SAMPLE_SIZE));
            sample.extend(indices.map(get_value).filter(|value| !value.is_nan()));
            sample.sort_unstable_by(f64::total_cmp);
        }
        // The sample's extremes may be data errors, which would put all other values in one bin.
        let (low, high) = match sample[..] {
            [_, low, .., high, _] => (low, high),
            _ => (0.0, 0.0),
        };
        Self {
            low,
            bins_per_unit: (bin_count as f64 / (high - low)).clamp(f64::MIN_POSITIVE, f64::MAX),
            bin_count,
            counts: vec![0; segment_count * bin_count],
        }
    }

    /// Monotonic in `value`. The first and the last bin are unbounded.
    #[inline]
    fn find_bin(&self, value: f64) -> usize {
        (((value - self.low) * self.bins_per_unit) as u32 as usize).min(self.bin_count - 1)
    }

    #[inline]
    pub fn add(&mut self, segment: usize, value: f64) {
        let bin = self.find_bin(value);
        self.counts[segment * self.bin_count + bin] += 1;
    }

    /// Prepares the second pass. `get_ranks` maps a segment's value count to its requested pairs
    /// of ranks, from 0. The union of all segments becomes one more segment, after the last.
    pub fn into_selector<const N: usize>(
        mut self,
        get_ranks: impl Fn(usize) -> [[usize; 2]; N],
    ) -> RankSelector {
        let union_start = self.counts.len();
        self.counts.resize(union_start + self.bin_count, 0);
        for index in 0..union_start {
            self.counts[union_start + index % self.bin_count] += self.counts[index];
        }
        let mut bucket_indices = vec![NO_BUCKET; self.counts.len()];
        let mut buckets = Vec::new();
        let mut segment_buckets = Vec::new();
        for (segment, counts) in self.counts.chunks(self.bin_count).enumerate() {
            let first_bucket = buckets.len();
            let total = counts.iter().sum::<u32>() as usize;
            let ranks = get_ranks(total.max(1));
            let mut first_rank = 0;
            for (bin, &count) in counts.iter().enumerate() {
                let bin_ranks = first_rank..first_rank + count as usize;
                first_rank = bin_ranks.end;
                if ranks
                    .as_flattened()
                    .iter()
                    .any(|rank| bin_ranks.contains(rank))
                {
                    bucket_indices[segment * self.bin_count + bin] = buckets.len() as u32;
                    buckets.push(Bucket::new(bin_ranks));
                }
            }
            segment_buckets.push(first_bucket..buckets.len());
        }
        RankSelector {
            histogram: self,
            union_start,
            bucket_indices,
            buckets,
            segment_buckets,
        }
    }
}

/// The second pass, which must be given the same values as the first.
pub(crate) struct RankSelector {
    histogram: RankHistogram,
    /// The index of the union's first bin.
    union_start: usize,
    /// For each bin of each segment, its index in `buckets`, or `NO_BUCKET`.
    bucket_indices: Vec<u32>,
    buckets: Vec<Bucket>,
    segment_buckets: Vec<Range<usize>>,
}

impl RankSelector {
    /// Records `value` in the second pass, for `segment` and for the union, wherever its bin
    /// contains a requested rank.
    #[inline]
    pub fn add(&mut self, segment: usize, value: f64) {
        let bin = self.histogram.find_bin(value);
        for first_bin in [segment * self.histogram.bin_count, self.union_start] {
            let index = self.bucket_indices[first_bin + bin];
            if index != NO_BUCKET {
                self.buckets[index as usize].add(value);
            }
        }
    }

    /// Returns the value at a requested `rank` of a `segment`, or NaN if the segment is empty.
    pub fn select(&mut self, segment: usize, rank: usize) -> f64 {
        self.buckets[self.segment_buckets[segment].clone()]
            .iter_mut()
            .find(|bucket| bucket.ranks.contains(&rank))
            .map_or(f64::NAN, |bucket| bucket.select(rank))
    }
}

/// The values in one bin. Repeats of the first are only counted, so that a column with few distinct
/// values is not copied.
struct Bucket {
    ranks: Range<usize>,
    first: f64,
    others: Vec<f64>,
    is_sorted: bool,
}

impl Bucket {
    fn new(ranks: Range<usize>) -> Self {
        Self {
            ranks,
            first: f64::NAN,
            others: Vec::new(),
            is_sorted: false,
        }
    }

    fn add(&mut self, value: f64) {
        if self.first.is_nan() {
            self.first = value;
        } else if value != self.first {
            self.others.push(value);
        }
    }

    /// Returns the value of zero-based `rank`, which counts from the start of the segment and must
    /// be in `ranks`. The first call sorts the bucket.
    fn select(&mut self, rank: usize) -> f64 {
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.others.sort_unstable_by(f64::total_cmp);
        }
        let index = rank - self.ranks.start;
        let smaller_count = self.others.partition_point(|value| *value < self.first);
        let repeat_count = self.ranks.len() - self.others.len();
        if index < smaller_count {
            self.others[index]
        } else if index < smaller_count + repeat_count {
            self.first
        } else {
            self.others[index - repeat_count]
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::numeric::random::{self, RngStream};

    #[test]
    fn selected_ranks_match_sorting() {
        const SEGMENT_COUNT: usize = 3;
        let get_ranks = |count: usize| [[0, count / 4], [count / 2, count - 1]];
        let distributions: [fn(f64) -> f64; 5] = [
            |uniform| uniform,
            |uniform| (uniform * 4.0).floor(),
            |uniform| (uniform * 600.0).exp(),
            |uniform| (uniform - 0.5) * 2.0 * f64::MAX,
            |_| 7.0,
        ];
        let mut rng = random::create_rng(0, RngStream::Search);
        for (transform, count) in distributions.iter().flat_map(|f| [(f, 5), (f, 3000)]) {
            let values = Vec::from_iter((0..count).map(|_| transform(rng.random())));
            let mut histogram = RankHistogram::new(count, SEGMENT_COUNT, |index| values[index]);
            let mut segments = vec![Vec::new(); SEGMENT_COUNT];
            for (index, &value) in values.iter().enumerate() {
                histogram.add(index % SEGMENT_COUNT, value);
                segments[index % SEGMENT_COUNT].push(value);
            }
            let mut selector = histogram.into_selector(get_ranks);
            for (index, &value) in values.iter().enumerate() {
                selector.add(index % SEGMENT_COUNT, value);
            }
            segments.push(values);
            for (segment, mut expected) in segments.into_iter().enumerate() {
                expected.sort_by(f64::total_cmp);
                for rank in get_ranks(expected.len()).concat() {
                    assert_eq!(selector.select(segment, rank), expected[rank]);
                }
            }
        }
    }
}
