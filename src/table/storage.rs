//! Cell storage for a table: text in memory, or a Parquet file that is decoded on demand.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::csv::{IndexedRows, Layout, Metadata, SourceFormat, SourceInfo};
use super::formats::ColumnarFile;
use super::scan::{Column, ColumnType};
use crate::error::ReadError;

/// Parquet rows are decoded and cached for display in pages of this size.
const ROWS_PER_PAGE: usize = 64;
/// Enough for a tall screen on which every row is from a different page.
const MAX_CACHED_PAGES: usize = 256;

pub(crate) enum TableStorage {
    Text(Box<IndexedRows>),
    Parquet {
        file: Box<dyn ColumnarFile>,
        /// Decoded pages, keyed by the index of their first row.
        pages: Mutex<HashMap<usize, Vec<Vec<Vec<u8>>>>>,
    },
}

impl TableStorage {
    pub fn from_parquet(file: Box<dyn ColumnarFile>) -> Self {
        Self::Parquet {
            file,
            pages: Mutex::default(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Text(rows) => rows.len(),
            Self::Parquet { file, .. } => file.row_count(),
        }
    }

    pub fn layout(&self) -> &Layout {
        match self {
            Self::Text(rows) => &rows.layout,
            Self::Parquet { file, .. } => file.layout(),
        }
    }

    /// Returns the source's encoding, format and metadata. For Parquet, they are those of the
    /// generated header.
    pub fn text_encoding(&self) -> &SourceInfo {
        match self {
            Self::Text(rows) => &rows.text.source_info,
            Self::Parquet { file, .. } => &file.header_text().source_info,
        }
    }

    pub fn source_format(&self) -> SourceFormat {
        self.text_encoding().source_format
    }

    pub fn metadata(&self) -> &Metadata {
        &self.text_encoding().metadata
    }

    /// Whether any row of an ARFF file is followed by a weight, such as `{2}`.
    pub fn has_weights(&self) -> bool {
        let Self::Text(rows) = self else { return false };
        let has_weight = |row: usize| {
            let after = rows.text[rows.get_byte_range(row).end..].iter();
            after.into_iter().find(|byte| !b", \t".contains(byte)) == Some(&b'{')
        };
        rows.layout.is_arff() && (0..rows.len()).any(has_weight)
    }

    /// The one-based line on which `row` begins. Parquet records are numbered as if each took one
    /// line below a header.
    pub fn line_number(&self, row: usize) -> usize {
        match self {
            Self::Text(rows) => rows.get_line_number(row),
            Self::Parquet { .. } => row + 2,
        }
    }

    /// Returns the cells of `row`, or an empty vector if a Parquet file can no longer be read.
    pub fn cells(&self, row: usize) -> Vec<Vec<u8>> {
        let (file, pages) = match self {
            Self::Text(rows) => return rows.split_cells(row),
            Self::Parquet { file, pages } => (file, pages),
        };
        let pages = || pages.lock().unwrap_or_else(PoisonError::into_inner);
        let page_start = row - row % ROWS_PER_PAGE;
        let get_row =
            |page: &Vec<Vec<Vec<u8>>>| page.get(row - page_start).cloned().unwrap_or_default();
        if let Some(cells) = pages().get(&page_start).map(get_row) {
            return cells;
        }
        let all_columns = Vec::from_iter(0..file.layout().column_count());
        let mut page = Vec::new();
        for rows in file
            .read_csv_batches(
                &all_columns,
                page_start..file.row_count().min(page_start + ROWS_PER_PAGE),
            )
            .flatten()
        {
            page.extend((0..rows.len()).map(|row| rows.split_cells(row)));
        }
        let mut pages = pages();
        if pages.len() >= MAX_CACHED_PAGES {
            pages.clear();
        }
        get_row(pages.entry(page_start).or_insert(page))
    }

    /// Returns the first row's cells. Those of non-text `columns` may be empty.
    pub fn read_first_row_text(&self, columns: &[Column]) -> Vec<Vec<u8>> {
        match self {
            _ if self.len() == 0 => Vec::new(),
            Self::Text(rows) => rows.split_cells(0),
            Self::Parquet { file, .. } => {
                let text_columns =
                    Vec::from_iter((0..columns.len()).filter(|&column_index| {
                        columns[column_index].column_type == ColumnType::Text
                    }));
                let first = file.read_csv_batches(&text_columns, 0..1).flatten().next();
                first.map_or(Vec::new(), |rows| rows.split_cells(0))
            }
        }
    }

    /// Calls `visit` with the index of each chunk's first row and the chunk. Cells outside
    /// `column_indices` may be empty.
    pub fn for_each_chunk<E: From<ReadError>>(
        &self,
        column_indices: &[usize],
        mut visit: impl FnMut(usize, &IndexedRows) -> Result<(), E>,
    ) -> Result<(), E> {
        let file = match self {
            Self::Text(rows) => return visit(0, rows),
            Self::Parquet { file, .. } => file,
        };
        let mut first_row = 0;
        for rows in file.read_csv_batches(column_indices, 0..file.row_count()) {
            let rows = rows?;
            visit(first_row, &rows)?;
            first_row += rows.len();
        }
        Ok(())
    }
}
