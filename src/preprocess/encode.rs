//! Encodes a table's cells as numeric, binary and one-hot feature values.

use std::collections::HashMap;

use super::feature::{Feature, FeatureEncoding};
use super::preprocessor::mask_missing_codes;
use crate::error::ColumnError;
use crate::numeric::{MISSING_CODE, Matrix, MixedMatrix, NO_LEVEL_CODE, RowLayout, RowsMut};
use crate::parallel::Parallel;
use crate::table::{
    CategoryLookup, CellCache, CellStart, IndexedRows, ScanStats, Splitter, Table,
    is_missing_category, parse_boolean,
};
use crate::text::decode_name;
use crate::{Result, Watch, limits};

/// Returns the index in `names` of each feature's column.
pub(crate) fn find_feature_columns(features: &[Feature], names: &[String]) -> Result<Vec<usize>> {
    let index_by_name: HashMap<&String, usize> = names.iter().zip(0..).collect();
    let needed = features.iter().map(|feature| &feature.column);
    let mut absent: Vec<String> = needed
        .clone()
        .filter(|name| !index_by_name.contains_key(name))
        .cloned()
        .collect();
    absent.dedup();
    if !absent.is_empty() {
        return Err(ColumnError::AbsentColumns {
            absent,
            present: names.to_vec(),
        }
        .into());
    }
    Ok(needed.map(|name| index_by_name[name]).collect())
}

/// Returns the unscaled feature values of every row, with NaN for a missing value.
pub(crate) fn encode_table(
    table: &Table,
    features: &[Feature],
    column_indices: &[usize],
    watch: &Watch,
) -> Result<MixedMatrix> {
    let present = Vec::from_iter(column_indices.iter().copied().map(Some));
    let mut values = create_numeric_values(table.len(), features, &present, |numeric| {
        table.take_numbers(numeric, watch)
    })?;
    let encoder = TextEncoder::new(features, &present, values.layout());
    let text_columns = encoder.column_indices();
    if !text_columns.is_empty() {
        table
            .storage
            .for_each_chunk(&text_columns, |first_row, rows| {
                encoder.encode_rows(rows, &table.scan_stats, first_row, &mut values);
                watch.check_cancelled()
            })?;
    }
    mask_missing_codes(&mut values, features);
    Ok(values)
}

/// As [`encode_table`], for one chunk whose `numbers` are already parsed. A feature with no column
/// index is missing in every row.
pub(crate) fn encode_chunk(
    rows: &IndexedRows,
    scan_stats: &ScanStats,
    numbers: Matrix,
    features: &[Feature],
    column_indices: &[Option<usize>],
) -> Result<MixedMatrix> {
    let mut values = create_numeric_values(rows.len(), features, column_indices, |numeric| {
        numbers.into_columns(numeric)
    })?;
    TextEncoder::new(features, column_indices, values.layout()).encode_rows(
        rows,
        scan_stats,
        0,
        &mut values,
    );
    mask_missing_codes(&mut values, features);
    Ok(values)
}

/// Creates `row_count` rows in which only the numeric features are set. `take_numbers` receives the
/// column index of each feature that is not one-hot, or `None` if it is not numeric.
fn create_numeric_values(
    row_count: usize,
    features: &[Feature],
    column_indices: &[Option<usize>],
    take_numbers: impl FnOnce(&[Option<usize>]) -> Result<Matrix>,
) -> Result<MixedMatrix> {
    if row_count * features.len() > limits::MAX_CELLS {
        return Err(ColumnError::TooManyCodedCells.into());
    }
    let mut columns = Vec::new();
    let mut first = 0;
    for column in features.chunk_by(|a, b| a.has_same_column(b) && a.is_one_hot() && b.is_one_hot())
    {
        if column[0].is_one_hot() {
            columns.push(first..first + column.len());
        }
        first += column.len();
    }
    let row_layout = RowLayout::new(features.len(), columns);
    let get_numeric_column = |&index: &usize| match features[index].encoding {
        FeatureEncoding::Number => column_indices[index],
        FeatureEncoding::YesNo | FeatureEncoding::OneHot(_) => None,
    };
    let numbers = take_numbers(&Vec::from_iter(
        row_layout.numeric_features.iter().map(get_numeric_column),
    ))?;
    MixedMatrix::with_numbers(row_count, numbers, row_layout)
}

/// How the cells of one text column are encoded.
enum CellEncoder {
    /// As 0 or 1, at this index among the row's numbers.
    YesNo(usize),
    /// As a code at this index among the row's codes. The lookup maps each level to its one-hot
    /// feature.
    Category(usize, CategoryLookup),
}

impl CellEncoder {
    fn encode(&self, cell: &[u8]) -> EncodedCell {
        match self {
            Self::YesNo(index) => {
                EncodedCell::Number(*index, parse_boolean(cell).unwrap_or(f64::NAN))
            }
            Self::Category(index, levels) => {
                EncodedCell::Code(*index, find_level_code(cell, levels))
            }
        }
    }
}

/// The encoded value of one cell, with its index among the row's numbers or codes.
#[derive(Clone, Copy)]
enum EncodedCell {
    Missing,
    Number(usize, f64),
    Code(usize, u32),
}

/// Encodes text cells as feature values.
struct TextEncoder {
    /// Each encoder with its column index, in ascending column order.
    cell_encoders: Vec<(usize, CellEncoder)>,
}

impl TextEncoder {
    /// Creates an encoder for each yes/no feature and one-hot column. `column_indices` holds each
    /// feature's table column, or `None` if the table lacks it.
    fn new(features: &[Feature], column_indices: &[Option<usize>], row_layout: &RowLayout) -> Self {
        let mut cell_encoders = Vec::new();
        let mut add = |feature: usize, cell_encoder| {
            if let Some(column_index) = column_indices[feature] {
                cell_encoders.push((column_index, cell_encoder));
            }
        };
        for (index, &feature) in row_layout.numeric_features.iter().enumerate() {
            if features[feature].encoding == FeatureEncoding::YesNo {
                add(feature, CellEncoder::YesNo(index));
            }
        }
        let level = |feature: usize| match &features[feature].encoding {
            FeatureEncoding::OneHot(level) => Some((level.as_bytes(), feature as u32)),
            FeatureEncoding::Number | FeatureEncoding::YesNo => None,
        };
        for (index, column) in row_layout.one_hot_columns.iter().enumerate() {
            let levels = CategoryLookup::new(column.clone().filter_map(level));
            add(column.start, CellEncoder::Category(index, levels));
        }
        cell_encoders.sort_by_key(|(column_index, _)| *column_index);
        Self { cell_encoders }
    }

    /// The indices of the columns that it reads.
    fn column_indices(&self) -> Vec<usize> {
        Vec::from_iter(
            self.cell_encoders
                .iter()
                .map(|(column_index, _)| *column_index),
        )
    }

    /// Encodes `rows` into `values`, starting at the index `first_row`.
    fn encode_rows(
        &self,
        rows: &IndexedRows,
        scan_stats: &ScanStats,
        first_row: usize,
        values: &mut MixedMatrix,
    ) {
        if self.cell_encoders.is_empty() {
            return;
        }
        let chunks = values.chunks_mut(first_row..first_row + rows.len(), rows.rows_per_chunk());
        chunks.par_for_each(|mut chunk: RowsMut| {
            let mut splitter = rows.make_splitter();
            let mut caches =
                Vec::from_iter(self.cell_encoders.iter().map(|_| CellCache::default()));
            for index in chunk.rows.clone() {
                let (numbers, codes) = chunk.row_mut(index);
                codes.fill(MISSING_CODE);
                let row = index - first_row;
                if scan_stats.is_excluded(row) {
                    continue;
                }
                self.encode_row(
                    rows,
                    row,
                    &mut splitter,
                    &mut caches,
                    |encoded| match encoded {
                        EncodedCell::Missing => {}
                        EncodedCell::Number(index, number) => numbers[index] = number,
                        EncodedCell::Code(index, code) => codes[index] = code,
                    },
                );
            }
        });
    }

    /// Calls `emit` with each encoded text cell of `row` in column order, and stops early at the
    /// end of a short record. `caches` has one entry per encoder.
    #[inline]
    fn encode_row(
        &self,
        rows: &IndexedRows,
        row: usize,
        splitter: &mut Splitter,
        caches: &mut [CellCache<EncodedCell>],
        mut emit: impl FnMut(EncodedCell),
    ) {
        let byte_range = rows.get_byte_range(row);
        let text = &rows.text[byte_range.start..];
        let record = &text[..byte_range.len()];
        let mut next = Some(0);
        let mut next_column = 0;
        for ((column, cell_encoder), cache) in self.cell_encoders.iter().zip(caches) {
            if *column != next_column {
                // A column with two encoders is located again from the start of the record.
                next = match column.checked_sub(next_column) {
                    Some(skip_count) => {
                        next.and_then(|offset| splitter.skip_cells(record, offset, skip_count))
                    }
                    None => splitter.skip_cells(record, 0, *column),
                };
            }
            next_column = column + 1;
            let Some(offset) = next else { return };
            let start = CellStart {
                text: &text[offset..],
                remaining_bytes: record.len() - offset,
                syntax: rows.layout.syntax,
            };
            let (encoded, length) = cache.get(start).unwrap_or_else(|| {
                let cell = splitter.parse_cell(record, offset);

                let encoded = if cell.text.is_empty()
                    || rows.layout.missing_tokens.contains_cell(cell.text)
                {
                    EncodedCell::Missing
                } else {
                    cell_encoder.encode(cell.text)
                };
                cache.insert(start, encoded);
                (encoded, cell.length)
            });
            emit(encoded);
            next = splitter.find_next_cell(record, offset + length);
        }
    }
}

/// Returns the index of the one-hot feature for `cell`, or the sentinel for a missing value or an
/// unseen level.
#[inline]
fn find_level_code(cell: &[u8], levels: &CategoryLookup) -> u32 {
    // A cell's display name differs from its bytes only if it is not valid UTF-8.
    let by_name = || match str::from_utf8(cell) {
        Ok(_) => None,
        Err(_) => levels.find_code(decode_name(cell).as_bytes()),
    };
    match levels.find_code(cell).or_else(by_name) {
        Some(feature) => feature,
        None if is_missing_category(cell) => MISSING_CODE,
        None => NO_LEVEL_CODE,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::{assert_close, create_column};

    /// Returns the features `colour=blue`, `colour=red` and `height` of a row whose height is 7.
    fn encode_colour(cell: &str) -> Vec<f64> {
        let features = [
            Feature::one_hot("colour", "blue".into()),
            Feature::one_hot("colour", "red".into()),
            Feature::unscaled("height".into()),
        ];
        let column_indices = [Some(0), Some(0), Some(1)];
        let mut values =
            create_numeric_values(1, &features, &column_indices, |_| Ok(create_column(&[7.0])))
                .unwrap();
        let encoder = TextEncoder::new(&features, &column_indices, values.layout());
        let EncodedCell::Code(index, code) = encoder.cell_encoders[0].1.encode(cell.as_bytes())
        else {
            panic!("expected a one-hot code for {cell:?}");
        };
        values.chunks_mut(0..1, 1)[0].row_mut(0).1[index] = code;
        values.row(0).into_owned()
    }

    #[test]
    fn one_hot_encoding_sets_only_the_feature_of_the_level() {
        assert_eq!(encode_colour("blue"), [1.0, 0.0, 7.0]);
        assert_eq!(encode_colour("RED"), [0.0, 1.0, 7.0]);
    }

    #[test]
    fn unseen_level_is_all_zeros_and_missing_value_is_all_nan() {
        assert_eq!(encode_colour("green"), [0.0, 0.0, 7.0]);
        assert_close(&encode_colour("n/a"), &[f64::NAN, f64::NAN, 7.0]);
    }
}
