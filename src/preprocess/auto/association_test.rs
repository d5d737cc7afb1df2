//! Tests of association between two binned columns.

use crate::numeric::SortedSample;

/// More bins would leave too few rows in each cell of the contingency table.
const MAX_BINS: usize = 6;
/// The expected rows per cell that the chi-squared approximation needs.
const MIN_EXPECTED_CELL_COUNT: f64 = 8.0;

/// The bin index of each row's value in one column, or `None` if the value is missing.
pub(super) struct BinnedColumn {
    bins: Vec<Option<usize>>,
    bin_count: usize,
    /// Whether the bins are ordinal.
    is_ordered: bool,
}

impl BinnedColumn {
    /// Uses one bin per category. `codes` count from 0, and NaN is a missing value.
    pub fn from_categories(codes: &[f64]) -> Self {
        let bins: Vec<_> = codes
            .iter()
            .map(|&code| (!code.is_nan()).then_some(code as usize))
            .collect();
        let bin_count = bins.iter().flatten().max().map_or(0, |last| last + 1);
        Self {
            bins,
            bin_count,
            is_ordered: false,
        }
    }

    /// Uses one bin per distinct value if there are at most [`MAX_BINS`], and quantile bins
    /// otherwise.
    pub fn from_numbers(numbers: &[f64], values: &SortedSample) -> Self {
        let value_counts = values.count_values();
        let upper_edges: Vec<f64> = if value_counts.len() <= MAX_BINS {
            value_counts.iter().map(|entry| entry.value).collect()
        } else {
            let bin_count = ((numbers.len() as f64 / MIN_EXPECTED_CELL_COUNT).sqrt() as usize)
                .clamp(2, MAX_BINS);
            let mut upper_edges = Vec::from_iter(
                (1..=bin_count).map(|bin| values.quantile(bin as f64 / bin_count as f64)),
            );
            // A value in a majority of the rows gets its own bin. Otherwise a column that is mostly
            // at its maximum would have a single bin, and no association with any column.
            if let Some(pair) = value_counts
                .windows(2)
                .find(|pair| 2 * pair[1].count > values.values().len())
            {
                upper_edges.insert(
                    upper_edges.partition_point(|edge| *edge < pair[0].value),
                    pair[0].value,
                );
                upper_edges.dedup();
            }
            upper_edges
        };
        let bin = |&number: &f64| {
            (!number.is_nan()).then(|| upper_edges.partition_point(|edge| *edge < number))
        };
        Self {
            bins: numbers.iter().map(bin).collect(),
            bin_count: upper_edges.len(),
            is_ordered: true,
        }
    }

    /// Returns the z-score against independence: that of the chi-squared test, or of the trend test
    /// if both columns are ordinal and it is higher.
    pub fn compute_association_z_score(&self, other: &Self) -> f64 {
        let mut counts = vec![vec![0.0; other.bin_count]; self.bin_count];
        for (row_bin, column_bin) in self.bins.iter().zip(&other.bins) {
            if let (Some(row_bin), Some(column_bin)) = (row_bin, column_bin) {
                counts[*row_bin][*column_bin] += 1.0;
            }
        }
        let table = ContingencyTable::new(counts);
        if self.is_ordered && other.is_ordered {
            table
                .compute_chi_squared_z_score()
                .max(table.compute_trend_z_score())
        } else {
            table.compute_chi_squared_z_score()
        }
    }
}

struct ContingencyTable {
    counts: Vec<Vec<f64>>,
    row_totals: Vec<f64>,
    column_totals: Vec<f64>,
    total: f64,
}

impl ContingencyTable {
    fn new(counts: Vec<Vec<f64>>) -> Self {
        let row_totals: Vec<f64> = counts.iter().map(|row| row.iter().sum()).collect();
        let column_totals = (0..counts.first().map_or(0, Vec::len))
            .map(|column| counts.iter().map(|row| row[column]).sum())
            .collect();
        Self {
            total: row_totals.iter().sum(),
            counts,
            row_totals,
            column_totals,
        }
    }

    /// Yields each cell's row and column, its observed count and its expected count under
    /// independence.
    fn iter_cells(&self) -> impl Iterator<Item = ([usize; 2], f64, f64)> {
        self.counts
            .iter()
            .enumerate()
            .flat_map(move |(row, counts)| {
                counts.iter().enumerate().map(move |(column, &count)| {
                    (
                        [row, column],
                        count,
                        self.row_totals[row] * self.column_totals[column] / self.total,
                    )
                })
            })
    }

    /// Converts the lower of Pearson's statistic (inflated by rare cells) and the likelihood-ratio
    /// statistic (inflated by empty cells) to a z-score by the Wilson-Hilferty transformation.
    fn compute_chi_squared_z_score(&self) -> f64 {
        let count_nonempty = |totals: &[f64]| totals.iter().filter(|total| **total > 0.0).count();
        let degrees_of_freedom = count_nonempty(&self.row_totals).saturating_sub(1)
            * count_nonempty(&self.column_totals).saturating_sub(1);
        if degrees_of_freedom == 0 {
            return 0.0;
        }
        let mut pearson = 0.0;
        let mut likelihood_ratio = 0.0;
        for (_, count, expected) in self.iter_cells().filter(|(.., expected)| *expected > 0.0) {
            pearson += (count - expected).powi(2) / expected;
            if count > 0.0 {
                likelihood_ratio += 2.0 * count * (count / expected).ln();
            }
        }
        let variance = 2.0 / (9.0 * degrees_of_freedom as f64);
        ((f64::min(pearson, likelihood_ratio) / degrees_of_freedom as f64).cbrt() - 1.0 + variance)
            / variance.sqrt()
    }

    /// The linear-by-linear association test: √n times the absolute correlation of the bin indices.
    /// It has more power than the chi-squared test against a weak monotonic trend.
    fn compute_trend_z_score(&self) -> f64 {
        let variance = |totals: &[f64]| {
            let moment = |power| {
                let terms = totals
                    .iter()
                    .enumerate()
                    .map(|(bin, total)| total * (bin as f64).powi(power));
                terms.sum::<f64>() / self.total
            };
            moment(2) - moment(1).powi(2)
        };
        let standard_error =
            (variance(&self.row_totals) * variance(&self.column_totals) * self.total).sqrt();
        let covariance_terms = self
            .iter_cells()
            .map(|([row, column], count, expected)| (row * column) as f64 * (count - expected));
        if standard_error > 0.0 {
            covariance_terms.sum::<f64>().abs() / standard_error
        } else {
            0.0
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::assert_close;

    /// The Wilson-Hilferty z-score of a chi-squared `statistic` with one degree of freedom.
    fn convert_to_z_score(statistic: f64) -> f64 {
        (statistic.cbrt() - 7.0 / 9.0) / f64::sqrt(2.0 / 9.0)
    }

    #[test]
    fn chi_squared_test_uses_the_lower_of_two_statistics() {
        // Each expected count is 20. Pearson's statistic is 4 · 10² / 20 = 20, and the
        // likelihood-ratio statistic is 2 · (60 ln 1.5 + 20 ln 0.5) = 20.9.
        let table = ContingencyTable::new(vec![vec![30.0, 10.0], vec![10.0, 30.0]]);
        assert_close(
            &[table.compute_chi_squared_z_score()],
            &[convert_to_z_score(20.0)],
        );
        // A rare cell inflates Pearson's statistic to n = 10. The likelihood-ratio one is 6.5.
        let table = ContingencyTable::new(vec![vec![9.0, 0.0], vec![0.0, 1.0]]);
        let likelihood_ratio = 2.0 * (9.0 * f64::ln(9.0 / 8.1) + f64::ln(1.0 / 0.1));
        assert_close(
            &[table.compute_chi_squared_z_score()],
            &[convert_to_z_score(likelihood_ratio)],
        );
    }

    #[test]
    fn trend_test_applies_only_to_ordered_columns() {
        // The four complete rows have correlation −1, so the trend z-score is √4 · 1. Pearson's
        // statistic is n = 4, which gives the lower z-score of 1.72.
        let first = [0.0, 0.0, 1.0, 1.0, f64::NAN];
        let second = [1.0, 1.0, 0.0, 0.0, 1.0];
        let [ordered, other] = [first, second].map(|values| {
            BinnedColumn::from_numbers(&values, &SortedSample::from_values(values).unwrap())
        });
        assert_close(&[ordered.compute_association_z_score(&other)], &[2.0]);
        let unordered = BinnedColumn::from_categories(&first);
        assert_close(
            &[unordered.compute_association_z_score(&other)],
            &[convert_to_z_score(4.0)],
        );
    }
}
