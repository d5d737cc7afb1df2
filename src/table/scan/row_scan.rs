//! Parses every cell as a number, in one parallel pass that also collects column statistics.

use std::ops::Range;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::scan_stats::{ColumnStats, ScanStats};
use super::totals;
use super::value_counts::ValueCounts;
use crate::numeric::{LANES, Matrix, vectorised};
use crate::parallel::Parallel;
use crate::table::cells::{Levels, levels};
use crate::table::csv::{CellStart, IndexedRows, Layout, Splitter, WHITESPACE_DELIMITER};
use crate::table::numbers::{
    CellValue, ColumnFormat, DecimalMark, Notation, number, parse_short_decimal,
};
use crate::{Result, Watch};

pub(crate) struct ScanResult {
    /// All rows and columns, with NaN for cells that are not numbers.
    pub numbers: Matrix,
    pub stats: ScanStats,
}

/// Parses all `rows` and detects summary rows. `earlier_stats` covers the preceding chunks if the
/// file is read in chunks.
pub(crate) fn scan_table(
    rows: &IndexedRows,
    formats: &[ColumnFormat],
    earlier_stats: &[ColumnStats],
    watch: &Watch,
) -> Result<ScanResult> {
    let column_count = rows.layout.column_count();
    let mut numbers = Matrix::try_zeros(rows.len(), column_count)?;
    let mut scan_stats = ScanStats {
        column_stats: earlier_stats.to_vec(),
        text_levels: vec![Some(Levels::new()); column_count],
        ..ScanStats::default()
    };
    scan_stats
        .column_stats
        .resize(column_count, ColumnStats::default());
    if earlier_stats.is_empty() && totals::has_summary_label(rows, 0) {
        numbers.row_mut(0).fill(f64::NAN);
        scan_stats.total_rows.push(0);
    }
    let data_start = scan_stats.total_rows.len();
    let footer_start = if rows.has_more_input() {
        rows.len()
    } else {
        rows.len()
            .saturating_sub(totals::MAX_FOOTER_ROWS)
            .max(data_start)
    };

    let scan_chunk = |(index, values): (usize, &mut [f64])| {
        watch.check_cancelled()?;
        let first = data_start + index * rows.rows_per_chunk();
        Ok(scan_rows(
            rows,
            first..first + values.len() / column_count,
            formats,
            values,
        ))
    };
    let chunks = numbers.values_mut()[data_start * column_count..footer_start * column_count]
        .chunks_mut(rows.rows_per_chunk() * column_count);
    for chunk_stats in chunks
        .enumerate()
        .try_par_map::<_, crate::Error>(scan_chunk)?
    {
        scan_stats.merge(chunk_stats);
    }

    // The last rows are scanned one at a time, so that a summary row never enters the statistics.
    for row in footer_start..rows.len() {
        let values = numbers.row_mut(row);
        let chunk_stats = scan_rows(rows, row..row + 1, formats, values);
        let is_last = row + 1 == rows.len();
        if totals::has_summary_label(rows, row)
            || (is_last && totals::is_sum_row(values, &scan_stats.column_stats))
        {
            values.fill(f64::NAN);
            scan_stats.total_rows.push(row);
            scan_stats.is_ragged |= chunk_stats.is_ragged;
        } else {
            scan_stats.merge(chunk_stats);
        }
    }
    Ok(ScanResult {
        numbers,
        stats: scan_stats,
    })
}

/// Takes the value counts of each text column from `scan_stats`; `None` if there are too many
/// distinct values. Columns are recounted if they also contain numbers, or if the scan excluded
/// misaligned rows.
pub(crate) fn take_levels(
    rows: &IndexedRows,
    scan_stats: &mut ScanStats,
    watch: &Watch,
) -> Result<Vec<Option<Levels>>> {
    let mut column_levels = std::mem::take(&mut scan_stats.text_levels);
    let mut recount_levels = vec![None; column_levels.len()];
    for ((levels, recount), stats) in column_levels
        .iter_mut()
        .zip(&mut recount_levels)
        .zip(&scan_stats.column_stats)
    {
        if !stats.is_text() {
            *levels = None;
        } else if !scan_stats.misaligned_rows.is_empty()
            || (stats.number_count > 0 && levels.is_some())
        {
            *levels = Some(Levels::new());
            *recount = Some(Levels::new());
        }
    }
    if recount_levels.iter().all(Option::is_none) {
        return Ok(column_levels);
    }
    let count = |range: Range<usize>| {
        watch.check_cancelled()?;
        let mut columns = recount_levels.clone();
        let mut splitter = rows.make_splitter();
        for row in range.filter(|&row| !scan_stats.is_excluded(row)) {
            splitter.for_each_cell(rows.get_record(row), |column, cell| {
                if let Some(levels) = columns.get_mut(column)
                    && !cell.is_empty()
                    && !rows.layout.missing_tokens.contains_cell(cell)
                {
                    levels::add_level(levels, cell, 1);
                }
            });
        }
        Result::<_>::Ok(columns)
    };
    let merge = |mut columns: Vec<_>, later| {
        levels::merge_levels(&mut columns, later);
        Ok(columns)
    };
    let recounted = rows
        .split_into_chunks()
        .into_par_iter()
        .map(count)
        .try_reduce(|| recount_levels.clone(), merge)?;
    for ((levels, recount), recounted) in
        column_levels.iter_mut().zip(&recount_levels).zip(recounted)
    {
        if recount.is_some() {
            *levels = recounted;
        }
    }
    Ok(column_levels)
}

/// Computes the count, minimum, maximum and sum of one column's values, ignoring NaN.
pub(crate) fn compute_column_stats(values: &[f64]) -> ColumnStats {
    // Treating the values as eight columns fills the SIMD lanes.
    let (rows, rest) = values.as_chunks::<LANES>();
    let mut lanes = vec![ColumnStats::default(); LANES];
    vectorised!(simd => accumulate_numeric_stats(simd, rows.as_flattened(), &mut lanes));
    let mut stats = [ColumnStats::default()];
    vectorised!(simd => accumulate_numeric_stats(simd, rest, &mut stats));
    let [mut stats] = stats;
    for lane in &lanes {
        stats.merge(lane);
    }
    stats
}

/// Parses the rows in `range` into `values`, applies the missing-value codes, and returns their
/// statistics.
fn scan_rows(
    rows: &IndexedRows,
    range: Range<usize>,
    formats: &[ColumnFormat],
    values: &mut [f64],
) -> ScanStats {
    let mut chunk_stats = vectorised!(simd => parse_rows(simd, rows, range, formats, values));
    rows.layout.missing_tokens.replace_with_nan(values);
    vectorised!(simd => accumulate_numeric_stats(simd, values, &mut chunk_stats.column_stats));
    chunk_stats
}

/// Parses the rows in `range` into the row-major `values`, with NaN for missing cells, text and
/// misaligned rows. The returned statistics do not yet cover the numbers.
#[simd]
fn parse_rows<S: Simd>(
    simd: S,
    rows: &IndexedRows,
    range: Range<usize>,
    formats: &[ColumnFormat],
    values: &mut [f64],
) -> ScanStats {
    let text = &*rows.text;
    let column_count = formats.len();
    let syntax = rows.layout.syntax;
    let delimiter = syntax.delimiter;
    let mut chunk_stats = ScanStats {
        column_stats: vec![ColumnStats::default(); column_count],
        ..ScanStats::default()
    };
    let mut value_counts = Vec::from_iter((0..column_count).map(|_| ValueCounts::default()));
    let marks: Vec<DecimalMark> = formats.iter().map(ColumnFormat::decimal_mark).collect();
    let mut splitter = rows.make_splitter();
    let mut text_columns = Vec::new();
    for (row, values) in range.zip(values.chunks_exact_mut(column_count)) {
        let Range { start, end } = rows.get_byte_range(row);
        // Past `end` once the record has no more cells.
        let mut offset = start;
        let mut is_short = false;
        for (column, (output, &mark)) in values.iter_mut().zip(&marks).enumerate() {
            if offset > end {
                *output = f64::NAN;
                is_short = true;
                continue;
            }
            let fast_result = match &text[offset..] {
                [b'"', inside @ ..] => {
                    parse_quoted_decimal(simd, inside, end - offset, delimiter, mark)
                }
                cell => parse_short_decimal(simd, cell, end - offset, delimiter, mark),
            };
            let cell_start = CellStart {
                text: &text[offset..],
                remaining_bytes: end - offset,
                syntax,
            };
            let (cell, length) = if let Some((value, length)) = fast_result {
                (CellValue::Number(value), length)
            } else if let Some(cached) = value_counts[column].count_if_cached(cell_start) {
                cached
            } else {
                parse_and_count_cell(
                    &mut splitter,
                    &text[start..end],
                    cell_start,
                    &formats[column],
                    &rows.layout,
                    &mut value_counts[column],
                )
            };
            *output = if let CellValue::Number(value) = cell {
                value
            } else {
                f64::NAN
            };
            if cell == CellValue::Text {
                text_columns.push(column);
            }
            offset = if delimiter == WHITESPACE_DELIMITER {
                splitter
                    .find_next_cell(&text[..end], offset + length)
                    .unwrap_or(end + 1)
            } else {
                offset + length + 1
            };
        }
        let is_long = offset <= end;
        chunk_stats.is_ragged |= is_long || is_short;
        // With white space as the delimiter an empty cell is invisible, so the missing column of a
        // short row is unknown.
        if (is_short && delimiter == WHITESPACE_DELIMITER)
            || (is_long && has_excess_values(&splitter, &text[offset..end]))
        {
            values.fill(f64::NAN);
            text_columns.clear();
            chunk_stats.misaligned_rows.push(row);
        }
        while let Some(column) = text_columns.pop() {
            chunk_stats.column_stats[column].text_count += 1;
            chunk_stats.column_stats[column]
                .first_text_row
                .get_or_insert(row);
        }
    }
    chunk_stats.text_levels = value_counts
        .into_iter()
        .map(ValueCounts::into_levels)
        .collect();
    chunk_stats
}

/// [`parse_short_decimal`] for a quoted cell. `inside` starts after the opening quote, and
/// `remaining_bytes` includes that quote.
#[inline(always)]
fn parse_quoted_decimal<S: Simd>(
    simd: S,
    inside: &[u8],
    remaining_bytes: usize,
    delimiter: u8,
    mark: DecimalMark,
) -> Option<(f64, usize)> {
    let (value, content_length) =
        parse_short_decimal(simd, inside, remaining_bytes.checked_sub(1)?, b'"', mark)?;
    let length = content_length + 2;
    (length == remaining_bytes
        || (length < remaining_bytes && inside[content_length + 1] == delimiter))
        .then_some((value, length))
}

/// Whether the text after a row's last column is more than empty cells or a comment.
fn has_excess_values(splitter: &Splitter, excess: &[u8]) -> bool {
    !splitter.is_blank(excess) && !excess.trim_ascii_start().starts_with(b"#")
}

/// Parses a cell, and returns its value and byte length. A plain number is parsed without first
/// searching for the delimiter. Non-numeric cells are added to `value_counts`.
#[inline(never)]
fn parse_and_count_cell(
    splitter: &mut Splitter,
    record: &[u8],
    start: CellStart,
    format: &ColumnFormat,
    layout: &Layout,
    value_counts: &mut ValueCounts,
) -> (CellValue, usize) {
    let offset = record.len() - start.remaining_bytes;
    let text = &record[offset..];
    let delimiter = layout.syntax.delimiter;
    let format = layout.get_cell_format(*format, text);
    if format.decimal_mark() == DecimalMark::Point
        && format.affixes.notation != Notation::Text
        && let Ok((value, length)) = fast_float2::parse_partial::<f64, _>(text)
        && text.get(length).is_none_or(|&next| next == delimiter)
        && value.is_finite()
    {
        return (CellValue::Number(value), length);
    }
    let cell = splitter.parse_cell(record, offset);
    if cell.text.is_empty() || layout.missing_tokens.contains_cell(cell.text) {
        return (CellValue::Missing, cell.length);
    }
    let value =
        value_counts.parse_and_count(start, cell.text, || number::parse_cell(cell.text, format));
    (value, cell.length)
}

/// Computes each column's numeric statistics, eight columns at a time. Lanes past the last column
/// read into the next row, and are discarded.
#[simd]
fn accumulate_numeric_stats<S: Simd>(simd: S, values: &[f64], column_stats: &mut [ColumnStats]) {
    let column_count = column_stats.len();
    let zero = f64x8::splat(simd, 0.0);
    for (first, column_stats) in (0..).step_by(LANES).zip(column_stats.chunks_mut(LANES)) {
        let mut count = zero;
        let mut min = zero + f64::INFINITY;
        let mut max = zero - f64::INFINITY;
        let mut sum = zero;
        let mut fractional_sum = zero;
        for offset in (first..values.len()).step_by(column_count) {
            let lanes = values[offset..].first_chunk().copied().unwrap_or_else(|| {
                std::array::from_fn(|lane| values.get(offset + lane).copied().unwrap_or(0.0))
            });
            let value = f64x8::load_array(simd, lanes);
            let is_nan = value.is_nan();
            let value_or_zero = is_nan.select(zero, value);
            count += is_nan.select(zero, zero + 1.0);
            min = value.simd_lt(min).select(value, min);
            max = value.simd_gt(max).select(value, max);
            sum += value_or_zero;
            fractional_sum += (value_or_zero - value_or_zero.trunc()).abs();
        }
        for (lane, stats) in column_stats.iter_mut().enumerate() {
            stats.number_count = count[lane] as usize;
            stats.min = min[lane];
            stats.max = max[lane];
            stats.sum = sum[lane];
            stats.all_integers = fractional_sum[lane] == 0.0;
        }
    }
}
