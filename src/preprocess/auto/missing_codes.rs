//! Detects missing-value codes (sentinels), such as 99 in a column of ratings from 1 to 5.

use super::tails::OUTER_FENCE_SPANS;
use crate::numeric::{Matrix, SortedSample, ValueCount};
use crate::preprocess::feature::Feature;
use crate::table::ColumnName;
use crate::table::numbers::unit;

/// Conventional codes for "no answer" in surveys and instruments, with either sign.
const STANDARD_CODES: [f64; 8] = [9.0, 99.0, 999.0, 9999.0, 99999.0, 999999.0, 99.9, 999.9];
/// Codes for "refused", "don't know" and similar answers, which usually accompany a standard code.
const FURTHER_CODES: [f64; 14] = [
    7.0, 8.0, 66.0, 77.0, 88.0, 96.0, 97.0, 98.0, 777.0, 888.0, 997.0, 998.0, 9997.0, 9998.0,
];
/// Surveys also use the integers from −1 down to this value when all valid answers are positive.
const LOWEST_SMALL_CODE: f64 = -9.0;
/// The minimum distance from a standard code to the other values, as a multiple of their range.
const MIN_CODE_DISTANCE: f64 = 0.5;
/// An unconventional number can be a code only if the column has more other distinct values than
/// this.
const MAX_SHORT_SCALE_LEVELS: usize = 10;
/// With at most [`MAX_SHORT_SCALE_LEVELS`] other values that are not a rating scale, a code must be
/// this many times their maximum. So 999 is a code among 0, 50 and 100, but 99 is not among 5, 10
/// and 20.
const MIN_CODE_RATIO: f64 = 9.0;
/// A value in less than this fraction of the rows is in a column's tail.
const TAIL_FRACTION: f64 = 0.02;
/// The minimum absolute correlation at which another column can confirm that a value is valid.
const MIN_TREND_CORRELATION: f64 = 0.4;
/// The minimum number of rows with the value for the trend test.
const MIN_TREND_ROWS: usize = 5;
/// The trend test examines only this many leading columns.
const MAX_TREND_COLUMNS: usize = 100;

/// Returns the isolated values at either end of the distribution that are missing-value codes.
pub(super) fn find_missing_codes(values: Vec<f64>) -> Vec<f64> {
    // Skip the sort unless the minimum or maximum is a conventional code or is repeated.
    let extremes = [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
    let could_be_code = |end: &f64| {
        is_conventional_code(*end) || values.iter().filter(|value| *value == end).count() > 1
    };
    let Some(values) = extremes
        .iter()
        .any(could_be_code)
        .then(|| SortedSample::from_values(values))
        .flatten()
    else {
        return Vec::new();
    };
    let value_counts = values.count_values();
    let high_code_count = value_counts
        .iter()
        .rev()
        .take_while(|entry| is_conventional_code(entry.value))
        .count();
    let low_code_count = value_counts
        .iter()
        .take_while(|entry| entry.value < 0.0 && is_conventional_code(entry.value))
        .count();
    let mut valid = &value_counts[..];
    // Try the largest set of codes first.
    let high_splits = (1..=high_code_count.max(1))
        .rev()
        .map(|count| value_counts.split_at(value_counts.len() - count));
    if let Some((others, _)) = high_splits
        .into_iter()
        .find(|(others, codes)| are_codes(codes, &others[low_code_count.min(others.len())..]))
    {
        valid = others;
    }
    let mut low_splits = (1..=low_code_count.max(1).min(valid.len()))
        .rev()
        .map(|count| valid.split_at(count));
    if let Some((_, others)) = low_splits.find(|(codes, others)| are_codes(codes, others)) {
        valid = others;
    }
    let valid_range = valid[0].value..=valid[valid.len() - 1].value;
    value_counts
        .iter()
        .map(|entry| entry.value)
        .filter(|value| !valid_range.contains(value))
        .collect()
}

fn is_conventional_code(value: f64) -> bool {
    let is_small = value.fract() == 0.0 && (LOWEST_SMALL_CODE..0.0).contains(&value);
    is_small || STANDARD_CODES.contains(&value.abs()) || FURTHER_CODES.contains(&value.abs())
}

/// Whether the candidate `codes` are missing-value codes, given the column's `others`. Both are
/// sorted by value.
fn are_codes(codes: &[ValueCount], others: &[ValueCount]) -> bool {
    let ([smallest, .., largest], [lowest, ..], [.., highest]) = (others, codes, codes) else {
        return false;
    };
    let count =
        |value_counts: &[ValueCount]| value_counts.iter().map(|entry| entry.count).sum::<usize>();
    let distance = (lowest.value - largest.value).max(smallest.value - highest.value);
    let relative_distance = distance / (largest.value - smallest.value);
    // A positive code must exceed the valid values: 9 is valid among 10, 11 and 12.
    let are_conventional = codes.iter().all(|code| is_conventional_code(code.value))
        && (highest.value < 0.0 || lowest.value > largest.value);
    // A scale from −2 to 2 may have no 0.
    let is_below_scale = smallest.value > 0.0 && lowest.value != -largest.value;
    let is_standard = |code: &ValueCount| {
        STANDARD_CODES.contains(&code.value.abs()) || (code.value < 0.0 && is_below_scale)
    };
    // Without a standard code, 7 or 8 is an ordinary count.
    let has_multiple_digits = |code: &ValueCount| code.value.abs() >= 10.0;
    let is_off_scale = others.len() <= MAX_SHORT_SCALE_LEVELS
        && !is_rating_scale(others)
        && highest.value < MIN_CODE_RATIO * largest.value;
    // A rare value near the sparse tail of a count distribution is part of that tail.
    let is_in_tail = relative_distance < OUTER_FENCE_SPANS
        && is_rating_scale(others)
        && (largest.count as f64) < TAIL_FRACTION * count(others) as f64
        && count(codes) <= largest.count.max(2);
    let could_be_valid =
        highest.value > 0.0 && (are_price_points(others) || is_off_scale || is_in_tail);
    let are_standard = are_conventional
        && !could_be_valid
        && ((codes.iter().any(is_standard) && relative_distance >= MIN_CODE_DISTANCE)
            || (codes.iter().any(has_multiple_digits) && relative_distance >= OUTER_FENCE_SPANS));
    // An isolated zero is a valid amount.
    let is_isolated = lowest.value != 0.0
        && relative_distance >= OUTER_FENCE_SPANS
        && others.len() > MAX_SHORT_SCALE_LEVELS;
    // Codes must be a minority: if most rows have 9, it is a valid answer even among 1 and 2.
    let are_rare = count(codes) < count(others);
    (count(codes) > 1 || (are_conventional && relative_distance >= OUTER_FENCE_SPANS))
        && are_rare
        && (are_standard || is_isolated)
}

/// Whether `values` are integers from 1 or below with at most one step unused, as ratings are.
fn is_rating_scale(values: &[ValueCount]) -> bool {
    let range = values[values.len() - 1].value - values[0].value;
    values[0].value <= 1.0
        && values.iter().all(|entry| entry.value.fract() == 0.0)
        && range <= values.len() as f64
}

/// Whether most `values` end in 9, as prices such as 19, 49 or 9.99 do.
fn are_price_points(values: &[ValueCount]) -> bool {
    let ends_in_nine = |entry: &&ValueCount| entry.value.to_string().ends_with('9');
    2 * values.iter().filter(ends_in_nine).count() > values.len()
}

/// Whether `code` is a plausible price in a feature that has a currency unit or a price-like name.
pub(super) fn is_price(feature: &Feature, code: f64) -> bool {
    const PRICE_WORDS: [&str; 11] = [
        "price", "prices", "cost", "fee", "fare", "tariff", "preis", "prix", "precio", "prezzo",
        "cena",
    ];
    const MAX_PRICE: f64 = 1000.0;
    let has_currency =
        feature.unit != "%" && unit::SYMBOLS.iter().any(|(_, sign)| *sign == feature.unit);
    (0.0..MAX_PRICE).contains(&code)
        && (has_currency || ColumnName::parse(&feature.column).has_any_word(&PRICE_WORDS))
}

/// Whether the rows with `code` in column `index` extrapolate its correlation with another column,
/// as when the most expensive plan has the heaviest use. Missing values would not.
pub(super) fn continues_trend(rows: &Matrix, index: usize, code: f64, codes: &[Vec<f64>]) -> bool {
    let confirms = |other: usize| {
        let pairs = rows.column(index).zip(rows.column(other));
        let pairs = Vec::from_iter(pairs.filter(|(candidate, value)| {
            !candidate.is_nan() && !value.is_nan() && !codes[other].contains(value)
        }));
        let pairs = pairs.iter().copied();
        let at_code = SortedSample::from_values(
            pairs
                .clone()
                .filter(|(candidate, _)| *candidate == code)
                .map(|(_, value)| value),
        )?;
        let valid =
            Vec::from_iter(pairs.filter(|(candidate, _)| !codes[index].contains(candidate)));
        let correlation = compute_correlation(&valid);
        let is_above = (code > valid.first()?.0) == (correlation > 0.0);
        let reference = SortedSample::from_values(valid.iter().map(|(_, value)| *value))?;
        // Three quarters of the code's rows must lie beyond the other rows' 95th (or 5th)
        // percentile.
        let is_beyond = if is_above {
            at_code.quantile(0.25) > reference.quantile(0.95)
        } else {
            at_code.quantile(0.75) < reference.quantile(0.05)
        };
        Some(
            at_code.values().len() >= MIN_TREND_ROWS
                && correlation.abs() >= MIN_TREND_CORRELATION
                && is_beyond,
        )
    };
    (0..rows.width().min(MAX_TREND_COLUMNS))
        .any(|other| other != index && confirms(other) == Some(true))
}

/// Pearson's correlation. NaN if either side is constant.
fn compute_correlation(pairs: &[(f64, f64)]) -> f64 {
    let average = |term: &dyn Fn(f64, f64) -> f64| {
        pairs.iter().map(|&(x, y)| term(x, y)).sum::<f64>() / pairs.len() as f64
    };
    let (mean_x, mean_y) = (average(&|x, _| x), average(&|_, y| y));
    let variance_product =
        average(&|x, _| (x - mean_x).powi(2)) * average(&|_, y| (y - mean_y).powi(2));
    average(&|x, y| (x - mean_x) * (y - mean_y)) / variance_product.sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs the detection on (value, row count) pairs.
    fn find_codes(counts: &[(f64, usize)]) -> Vec<f64> {
        find_missing_codes(
            counts
                .iter()
                .flat_map(|&(value, count)| vec![value; count])
                .collect(),
        )
    }

    fn repeat_evenly(values: &[f64]) -> Vec<(f64, usize)> {
        values.iter().map(|&value| (value, 20)).collect()
    }

    #[test]
    fn nines_outside_a_rating_scale_are_codes() {
        assert_eq!(
            find_codes(&repeat_evenly(&[1.0, 2.0, 3.0, 4.0, 5.0, 9.0])),
            [9.0]
        );
        assert_eq!(
            find_codes(&repeat_evenly(&[-9.0, 1.0, 2.0, 3.0, 98.0, 99.0])),
            [-9.0, 98.0, 99.0]
        );
        assert_eq!(
            find_codes(&repeat_evenly(&[0.0, 50.0, 100.0, 999.0])),
            [999.0]
        );
    }

    #[test]
    fn valid_nines_are_not_codes() {
        let columns: [&[f64]; 8] = [
            &[5.0, 6.0, 7.0, 9.0],
            &[9.0, 10.0, 11.0, 12.0],
            &[99.0, 100.0, 101.0],
            &[9.0, 19.0, 29.0, 99.0],
            &[9.0, 19.0, 49.0, 999.0],
            &[5.0, 10.0, 20.0, 99.0],
            &[199.0, 299.0, 399.0, 999.0],
            &[2.5, 4.0, 5.5, 9.0],
        ];
        for values in columns {
            assert!(find_codes(&repeat_evenly(values)).is_empty(), "{values:?}");
        }
        let counts = [
            (0.0, 200),
            (1.0, 150),
            (2.0, 90),
            (3.0, 30),
            (4.0, 9),
            (5.0, 2),
            (9.0, 2),
        ];
        assert!(find_codes(&counts).is_empty());
    }
}
