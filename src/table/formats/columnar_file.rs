//! The interface of a file whose columns are decoded on demand. It lets a table hold a Parquet
//! file without depending on the Parquet reader.

use std::ops::Range;

use crate::error::ReadError;
use crate::numeric::Matrix;
use crate::table::csv::{IndexedRows, Input, Layout, Reading, SourceInfo, Text};
use crate::table::numbers::ColumnFormat;
use crate::table::scan::Column;
use crate::{Result, Watch};

pub(crate) type CsvBatchIterator<'a> =
    Box<dyn Iterator<Item = Result<IndexedRows, ReadError>> + 'a>;

pub(crate) trait ColumnarFile: Send + Sync {
    fn row_count(&self) -> usize;

    fn layout(&self) -> &Layout;

    /// The header line of the table as CSV.
    fn header_text(&self) -> &Text;

    fn source_info_mut(&mut self) -> &mut SourceInfo;

    /// Opens the same bytes with other `options`.
    fn reopen(&self, options: &Reading) -> Result<Box<dyn ColumnarFile>, ReadError>;

    /// Returns the number format and the description of every column.
    fn describe_columns(
        &self,
        options: &Reading,
        watch: &Watch,
    ) -> Result<(Vec<ColumnFormat>, Vec<Column>)>;

    /// Returns a matrix with one column for each of `column_indices`. A `None` entry gives a column
    /// of NaN.
    fn read_numbers(
        &self,
        column_indices: &[Option<usize>],
        formats: &[ColumnFormat],
        watch: &Watch,
    ) -> Result<Matrix>;

    /// Applies `encode` to one column's cell in each of `rows`, which must be ascending.
    fn read_selected_cells(
        &self,
        column_index: usize,
        rows: &[usize],
        encode: &dyn Fn(&[u8]) -> f64,
    ) -> Result<Vec<f64>, ReadError>;

    /// Returns `rows` as batches of CSV. Cells outside `column_indices` are empty.
    fn read_csv_batches(
        &self,
        column_indices: &[usize],
        rows: Range<usize>,
    ) -> CsvBatchIterator<'_>;

    /// Returns the whole table as a stream of CSV, which is generated lazily.
    fn stream_csv(&self) -> Input<'_>;
}
