//! Reads a Parquet file: selected columns as numbers, and any rows as CSV.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;

use parquet::basic::Compression;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;

use super::FORMAT_NAME;
use super::arrow_metadata::{find_arrow_types, find_index_columns};
use super::cursor::{CellBatch, ColumnCursor, LeafColumn};
use super::storage::Storage;
use crate::error::ReadError;
use crate::numeric::Matrix;
use crate::parallel::Parallel;
use crate::table::csv::{
    DeclaredType, IndexedRows, Input, Layout, Metadata, Reading, SourceInfo, Text,
};
use crate::table::formats::catch_panic::catch_reader_panic;
use crate::table::formats::columnar_file::{ColumnarFile, CsvBatchIterator};
use crate::table::formats::csv_text::push_text;
use crate::table::numbers::{ColumnFormat, number};
use crate::table::scan::Column;
use crate::{Result, Watch, limits};

/// The number of cells decoded at once, chosen to fit in the CPU cache.
const BATCH_CELLS: usize = 1 << 18;
const MAX_BATCH_ROWS: usize = 1 << 14;
const MIN_BATCH_ROWS: usize = 64;
/// The number of rows that one task transposes from column-major to row-major order.
const TRANSPOSE_CHUNK_ROWS: usize = 1 << 10;

pub(crate) struct ParquetFile {
    storage: Storage,
    reader: SerializedFileReader<Storage>,
    pub(super) leaves: Vec<LeafColumn>,
    /// The row range of each row group.
    pub(super) row_groups: Vec<Range<usize>>,
    header_text: Text,
    pub(super) layout: Layout,
}

impl ParquetFile {
    pub fn open(storage: Storage, options: &Reading) -> Result<Self, ReadError> {
        let reader =
            catch_reader_panic(FORMAT_NAME, || SerializedFileReader::new(storage.clone()))?;
        let metadata = reader.metadata();
        let columns = metadata.file_metadata().schema_descr().columns();
        let mut row_groups: Vec<Range<usize>> = Vec::new();
        let mut row_count = 0usize;
        for row_group in metadata.row_groups() {
            if row_group
                .columns()
                .iter()
                .any(|chunk| chunk.compression() == Compression::LZO)
            {
                return Err(ReadError::UnsupportedCompression {
                    kind: FORMAT_NAME,
                    method: "LZO".into(),
                });
            }
            let count = usize::try_from(row_group.num_rows())
                .map_err(ReadError::map_damaged(FORMAT_NAME))?;
            row_groups.push(row_count..row_count.saturating_add(count));
            row_count = row_count.saturating_add(count);
        }
        if columns.is_empty() {
            return Err(ReadError::Empty);
        }
        ReadError::check_size(row_count, columns.len())?;
        let mut header = Vec::new();
        for column in columns {
            push_text(
                &mut header,
                column
                    .path()
                    .string()
                    .trim_end_matches(".list.element")
                    .as_bytes(),
            );
            header.push(b',');
        }
        header.pop();
        header.push(b'\n');
        let mut arrow_types = find_arrow_types(metadata.file_metadata())
            .into_iter()
            .flatten();
        let leaves = Vec::from_iter(
            columns
                .iter()
                .map(|column| LeafColumn::new(column, arrow_types.next().flatten())),
        );
        let index_columns = find_index_columns(metadata.file_metadata());
        let declare = |(leaf, column): (&LeafColumn, &ColumnDescPtr)| match leaf
            .value_type
            .get_declared_type()
        {
            DeclaredType::Unspecified | DeclaredType::Durations
                if index_columns.contains(&column.path().string()) =>
            {
                DeclaredType::Index
            }
            declared => declared,
        };
        let declared = Vec::from_iter(leaves.iter().zip(columns).map(declare));
        let layout = Layout {
            declared_types: declared.clone(),
            data_offset: header.len(),
            missing_tokens: options.gaps.clone().unwrap_or_default(),
            ..Layout::from_records(&header)
        };
        Ok(Self {
            storage,
            reader,
            leaves,
            row_groups,
            header_text: Text::from_records(header, Metadata::from_declared_types(declared)),
            layout,
        })
    }

    pub(super) fn open_cursor(
        &self,
        row_group: usize,
        column_index: usize,
    ) -> Result<ColumnCursor, ReadError> {
        if self.storage.has_changed() {
            return Err(ReadError::Changed);
        }
        let reader = catch_reader_panic(FORMAT_NAME, || {
            self.reader
                .get_row_group(row_group)?
                .get_column_reader(column_index)
        })?;
        Ok(ColumnCursor::new(reader, self.leaves[column_index]))
    }

    /// Returns the number of non-null values of a column in one row group, if the file's statistics
    /// have it.
    pub(super) fn get_present_count(&self, row_group: usize, column_index: usize) -> Option<usize> {
        let chunk = self
            .reader
            .metadata()
            .row_group(row_group)
            .columns()
            .get(column_index)?;
        let null_count = chunk.statistics()?.null_count_opt()?;
        Some(
            self.row_groups[row_group]
                .len()
                .saturating_sub(null_count as usize),
        )
    }
}

impl ColumnarFile for ParquetFile {
    fn row_count(&self) -> usize {
        self.row_groups.last().map_or(0, |rows| rows.end)
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn header_text(&self) -> &Text {
        &self.header_text
    }

    fn source_info_mut(&mut self) -> &mut SourceInfo {
        &mut self.header_text.source_info
    }

    fn reopen(&self, options: &Reading) -> Result<Box<dyn ColumnarFile>, ReadError> {
        let mut file = Self::open(self.storage.clone(), options)?;
        file.header_text.source_info = self.header_text.source_info.clone();
        Ok(Box::new(file))
    }

    fn describe_columns(
        &self,
        options: &Reading,
        watch: &Watch,
    ) -> Result<(Vec<ColumnFormat>, Vec<Column>)> {
        self.scan_columns(options, watch)
    }

    fn read_numbers(
        &self,
        column_indices: &[Option<usize>],
        formats: &[ColumnFormat],
        watch: &Watch,
    ) -> Result<Matrix> {
        let column_count = column_indices.len();
        let batch_size = compute_batch_rows(column_count);
        let fill_row_group = |(row_group, values): (usize, &mut [f64])| {
            let open = |column_index: &Option<usize>| {
                column_index
                    .map(|column_index| {
                        Ok((self.open_cursor(row_group, column_index)?, column_index))
                    })
                    .transpose()
            };
            let mut cursors: Vec<Option<(ColumnCursor, usize)>> =
                column_indices.iter().map(open).collect::<Result<_>>()?;
            let mut columns =
                vec![vec![f64::NAN; batch_size.min(values.len() / column_count)]; column_count];
            for values in values.chunks_mut(batch_size * column_count) {
                watch.check_cancelled()?;
                let row_count = values.len() / column_count;
                cursors
                    .iter_mut()
                    .zip(&mut columns)
                    .try_par_for_each(|(cursor, column)| match cursor {
                        Some((cursor, column_index)) if self.leaves[*column_index].is_numeric() => {
                            cursor.read_numbers(&mut column[..row_count])
                        }
                        Some((cursor, column_index)) => cursor.read_cells(row_count).map(|cells| {
                            parse_cells(&cells, formats[*column_index], &mut column[..row_count])
                        }),
                        None => Ok(()),
                    })?;
                transpose_into(&columns, values);
                self.layout.missing_tokens.replace_with_nan(values);
            }
            Ok(())
        };
        let mut numbers = Matrix::try_zeros(self.row_count(), column_count)?;
        let mut rest = numbers.values_mut();
        let row_group_slices: Vec<&mut [f64]> = (self.row_groups.iter())
            .filter_map(|rows| rest.split_off_mut(..rows.len() * column_count))
            .collect();
        row_group_slices
            .into_iter()
            .enumerate()
            .try_par_for_each::<crate::Error>(fill_row_group)?;
        Ok(numbers)
    }

    fn read_selected_cells(
        &self,
        column_index: usize,
        mut rows: &[usize],
        encode: &dyn Fn(&[u8]) -> f64,
    ) -> Result<Vec<f64>, ReadError> {
        let mut results = Vec::new();
        for (row_group, Range { start, end }) in self.row_groups.iter().enumerate() {
            let group_rows = rows
                .split_off(..rows.partition_point(|row| row < end))
                .unwrap_or_default();
            let mut cursor = self.open_cursor(row_group, column_index)?;
            let mut next = *start;
            for &row in group_rows {
                cursor.skip_rows(row - next)?;
                results.push(encode(cursor.read_cells(1)?.get(0).trim_ascii()));
                next = row + 1;
            }
        }
        Ok(results)
    }

    fn stream_csv(&self) -> Input<'_> {
        let all_columns = Vec::from_iter(0..self.leaves.len());
        let text = CsvReader {
            batches: self.read_csv_batches(&all_columns, 0..self.row_count()),
            unread: self.header_text.to_vec().into(),
        };
        let source_info = self.header_text.source_info.clone();
        Input::new(
            Box::new(text),
            0,
            format!("read the {FORMAT_NAME}"),
            source_info,
        )
    }

    fn read_csv_batches(
        &self,
        column_indices: &[usize],
        rows: Range<usize>,
    ) -> CsvBatchIterator<'_> {
        let mut batches = CsvBatches {
            file: self,
            column_indices: column_indices.to_vec(),
            rows,
            cursors: Vec::new(),
            row_group_end: 0,
        };
        Box::new(std::iter::from_fn(move || {
            (!batches.rows.is_empty())
                .then(|| batches.next_batch().inspect_err(|_| batches.rows = 0..0))
        }))
    }
}

pub(super) fn compute_batch_rows(column_count: usize) -> usize {
    (BATCH_CELLS / column_count.max(1)).clamp(MIN_BATCH_ROWS, MAX_BATCH_ROWS)
}

fn parse_cells(cells: &CellBatch, format: ColumnFormat, values: &mut [f64]) {
    for (row, value) in values.iter_mut().enumerate() {
        *value = number::parse_number(cells.get(row).trim_ascii(), format).unwrap_or(f64::NAN);
    }
}

/// Fills the row-major `values` from the leading rows of `columns`.
fn transpose_into(columns: &[Vec<f64>], values: &mut [f64]) {
    let column_count = columns.len();
    values
        .chunks_mut(TRANSPOSE_CHUNK_ROWS * column_count)
        .enumerate()
        .par_for_each(|(chunk, values)| {
            for (column_index, column) in columns.iter().enumerate() {
                for (row, value) in values
                    .chunks_exact_mut(column_count)
                    .zip(&column[chunk * TRANSPOSE_CHUNK_ROWS..])
                {
                    row[column_index] = *value;
                }
            }
        });
}

/// Adapts an iterator of CSV batches to `Read`.
struct CsvReader<L> {
    batches: L,
    unread: VecDeque<u8>,
}

impl<L: Iterator<Item = Result<IndexedRows, ReadError>>> Read for CsvReader<L> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty()
            && let Some(rows) = self.batches.next()
        {
            self.unread.extend(&*rows?.text);
        }
        self.unread.read(buffer)
    }
}

struct CsvBatches<'a> {
    file: &'a ParquetFile,
    column_indices: Vec<usize>,
    /// The rows that remain to be read.
    rows: Range<usize>,
    /// One cursor for each of `column_indices`, in the row group that ends at row `row_group_end`.
    cursors: Vec<ColumnCursor>,
    row_group_end: usize,
}

impl CsvBatches<'_> {
    fn next_batch(&mut self) -> Result<IndexedRows, ReadError> {
        let file = self.file;
        let column_indices = &self.column_indices;
        let first_row = self.rows.start;
        if first_row >= self.row_group_end {
            let row_group = file
                .row_groups
                .partition_point(|rows| rows.end <= first_row);
            let open = |&column_index: &usize| {
                let mut cursor = file.open_cursor(row_group, column_index)?;
                cursor.skip_rows(first_row - file.row_groups[row_group].start)?;
                Ok(cursor)
            };
            self.cursors = column_indices.iter().try_par_map::<_, ReadError>(open)?;
            self.row_group_end = file.row_groups[row_group].end;
        }
        let count = compute_batch_rows(file.leaves.len())
            .min(self.rows.end.min(self.row_group_end) - first_row);
        self.rows.start += count;
        let cell_batches: Vec<CellBatch> = self
            .cursors
            .iter_mut()
            .try_par_map(|cursor| cursor.read_cells(count))?;
        let mut columns = vec![None; file.leaves.len()];
        for (&column_index, cells) in column_indices.iter().zip(&cell_batches) {
            columns[column_index] = Some((cells, file.leaves[column_index].is_numeric()));
        }
        let mut text = Vec::new();
        let mut row_ranges = Vec::with_capacity(count);
        for row in 0..count {
            let start = text.len();
            for column in &columns {
                match column {
                    Some((cells, true)) => text.extend(cells.get(row)),
                    Some((cells, false)) => push_text(&mut text, cells.get(row)),
                    None => {}
                }
                text.push(b',');
            }
            text.pop();
            if text.len() > limits::MAX_BYTES {
                return Err(ReadError::TooManyBytes);
            }
            row_ranges.push([start as u32, text.len() as u32]);
            text.push(b'\n');
        }
        Ok(IndexedRows::from_records(
            text,
            row_ranges,
            &file.layout,
            first_row,
        ))
    }
}
