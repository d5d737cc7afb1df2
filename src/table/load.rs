//! The steps of reading a table, in order.

use std::sync::Mutex;

use rayon::prelude::*;

use super::csv::{Layout, SourceFormat};
use super::formats::ColumnarFile;
use super::parsed_table::Table;
use super::scan::{Column, ColumnView, FormatInferrer, ScanStats, sample_row_indices};
use super::storage::TableStorage;

use super::csv::{ChunkPosition, IndexedRows, Reading, SourceInfo, Text};
use super::input::{DecodedInput, InputDecoder, Source};
use super::numbers::ColumnFormat;
use super::roles;
use super::scan::{ScanResult, row_scan};
use crate::error::ReadError;
use crate::huge_page_buffer::HugePageBuffer;
use crate::numeric::Matrix;
use crate::watch::Stage;
use crate::{Result, Watch};

/// If more than one row in this many is misaligned, the dialect is wrong, and reading fails.
const MAX_MISALIGNED_DIVISOR: usize = 5;
/// This many misaligned rows are tolerated in a table of any length.
const TOLERATED_MISALIGNED_ROWS: usize = 2;
/// Describing fewer columns is not worth a thread.
const MIN_COLUMNS_PER_THREAD: usize = 16;

impl Table {
    /// Reads a table, detecting any part of its dialect that `options` does not specify.
    pub fn read(source: impl Into<Source>, options: &impl AsRef<Reading>) -> Result<Self> {
        Self::read_with_progress(&source.into(), options.as_ref(), &Watch::default())
    }

    /// [`read`](Self::read) for a table that is already in memory.
    pub fn parse(bytes: impl Into<Vec<u8>>, options: &impl AsRef<Reading>) -> Result<Self> {
        let decoder = InputDecoder {
            action: "read the table".into(),
            options: options.as_ref(),
            watch: &Watch::default(),
        };
        Self::from_bytes(&bytes.into(), &decoder)?.require_rows()
    }

    pub(crate) fn read_with_progress(
        source: &Source,
        options: &Reading,
        watch: &Watch,
    ) -> Result<Self> {
        let mut table = source.open(options, watch, |decoded| {
            Self::from_decoded(decoded, options, watch)
        });
        // Only a sample may have no rows: the empty canvas is one.
        if !matches!(source, Source::Sample(_)) {
            table = table.and_then(Self::require_rows);
        }
        table.map_err(|error| source.add_error_context(error))
    }

    /// Parses the retained bytes again with other `options`. The source is not reopened, since a
    /// file may have changed and a pipe is exhausted.
    pub(crate) fn reread(&self, options: &Reading, watch: &Watch) -> Result<Self> {
        let table = match (&self.storage, &self.storage.metadata().workbook) {
            (_, Some(workbook)) => {
                let action = "read the workbook".into();
                Self::from_bytes(
                    workbook,
                    &InputDecoder {
                        action,
                        options,
                        watch,
                    },
                )?
            }
            _ if options.sheet.is_some() => return Err(ReadError::NoSheets.into()),
            (TableStorage::Parquet { file, .. }, _) => {
                Self::from_parquet(file.reopen(options)?, options, watch)?
            }
            (TableStorage::Text(rows), _) => {
                let mut text_encoding = rows.text.source_info.clone();
                if text_encoding.source_format == SourceFormat::Delimited {
                    text_encoding.encoding =
                        SourceInfo::detect(&text_encoding.byte_order_mark, options).encoding;
                }
                let text = Text::decode(
                    HugePageBuffer::Heap(rows.text.original_bytes().to_vec()),
                    text_encoding,
                )?;
                Self::from_text(text, options, watch)?
            }
        };
        if self.is_empty() {
            Ok(table)
        } else {
            table.require_rows()
        }
    }

    /// Returns a copy with its entire text in memory, parsed with `formats`.
    pub(crate) fn with_formats(&self, formats: Vec<ColumnFormat>, watch: &Watch) -> Result<Self> {
        match &self.storage {
            TableStorage::Text(rows) => {
                Self::parse_with_layout(rows, rows.text.original_bytes().to_vec(), formats, watch)
            }
            TableStorage::Parquet { file, .. } => {
                let text = file.stream_csv().read_all(watch)?;
                Self::from_rows(
                    index_rows(text, file.layout().clone(), watch)?,
                    formats,
                    watch,
                )
            }
        }
    }

    /// Returns a copy with its entire text in memory.
    pub(super) fn to_in_memory(&self, watch: &Watch) -> Result<Self> {
        self.with_formats(self.formats.clone(), watch)
    }

    /// Parses `file_bytes` with the encoding and layout of `rows`, and the given `formats`.
    pub(super) fn parse_with_layout(
        rows: &IndexedRows,
        file_bytes: Vec<u8>,
        formats: Vec<ColumnFormat>,
        watch: &Watch,
    ) -> Result<Self> {
        let text = Text::decode(
            HugePageBuffer::Heap(file_bytes),
            rows.text.source_info.clone(),
        )?;
        Self::from_rows(
            index_rows(text, rows.layout.clone(), watch)?,
            formats,
            watch,
        )
    }

    fn require_rows(self) -> Result<Self> {
        if self.is_empty() {
            Err(ReadError::NoRows.into())
        } else {
            Ok(self)
        }
    }

    fn from_bytes(bytes: &[u8], decoder: &InputDecoder) -> Result<Self> {
        decoder.decode_stream(bytes, |decoded| {
            Self::from_decoded(decoded, decoder.options, decoder.watch)
        })
    }

    fn from_decoded(decoded: DecodedInput, options: &Reading, watch: &Watch) -> Result<Self> {
        match decoded {
            DecodedInput::Text(mut input) => {
                Self::from_text(input.read_all(watch)?, options, watch)
            }
            DecodedInput::Parquet(file) => Self::from_parquet(file, options, watch),
        }
    }

    fn from_parquet(file: Box<dyn ColumnarFile>, options: &Reading, watch: &Watch) -> Result<Self> {
        watch.report_progress(Stage::Parsing, None)?;
        let (formats, columns) = file.describe_columns(options, watch)?;
        let scan_stats = ScanStats {
            column_stats: columns.iter().map(|column| column.stats.clone()).collect(),
            ..ScanStats::default()
        };
        Ok(Self::new(
            TableStorage::from_parquet(file),
            formats,
            scan_stats,
            columns,
            None,
        ))
    }

    fn from_text(text: Text, options: &Reading, watch: &Watch) -> Result<Self> {
        let layout = Layout::infer(&text, options)?;
        let rows = index_rows(text, layout, watch)?;
        let formats =
            FormatInferrer::new(rows.layout.column_count(), options).infer_formats(&rows)?;
        Self::from_rows(rows, formats, watch)
    }

    fn from_rows(rows: IndexedRows, formats: Vec<ColumnFormat>, watch: &Watch) -> Result<Self> {
        let ScanResult {
            numbers,
            stats: mut scan_stats,
        } = row_scan::scan_table(&rows, &formats, &[], watch)?;
        check_alignment(&rows, &scan_stats)?;
        for (index, _) in &rows.layout.declared_missing_tokens {
            scan_stats.column_stats[*index].is_categorical = true;
        }
        let columns = describe_columns(&rows, &formats, &mut scan_stats, &numbers, watch)?;
        Ok(Self::new(
            TableStorage::Text(rows.into()),
            formats,
            scan_stats,
            columns,
            Some(numbers),
        ))
    }

    fn new(
        storage: TableStorage,
        formats: Vec<ColumnFormat>,
        scan_stats: ScanStats,
        columns: Vec<Column>,
        numbers: Option<Matrix>,
    ) -> Self {
        let first_row = storage.read_first_row_text(&columns);
        Self {
            inferred_roles: roles::infer_roles(
                &columns,
                storage.len() - scan_stats.excluded_row_count(),
                &first_row,
            ),
            storage,
            formats,
            scan_stats,
            columns,
            row_ids: Vec::new(),
            numbers: Mutex::new(numbers),
        }
    }
}

/// Finds the byte range of each row, and checks the table's size limits.
fn index_rows(text: Text, layout: Layout, watch: &Watch) -> Result<IndexedRows> {
    watch.report_progress(Stage::Parsing, None)?;
    let part = ChunkPosition::new_first(&text, &layout);
    let rows = IndexedRows::build(text, layout, &part, watch)?;
    ReadError::check_size(rows.len(), rows.layout.column_count())?;
    Ok(rows)
}

/// Fails with the first misaligned row if there are more than both `TOLERATED_MISALIGNED_ROWS` and
/// one in `MAX_MISALIGNED_DIVISOR` rows.
fn check_alignment(rows: &IndexedRows, scan_stats: &ScanStats) -> Result<(), ReadError> {
    if scan_stats.misaligned_rows.len()
        <= (rows.len() / MAX_MISALIGNED_DIVISOR).max(TOLERATED_MISALIGNED_ROWS)
    {
        return Ok(());
    }
    let row = scan_stats.misaligned_rows[0];
    Err(ReadError::Misaligned {
        line: rows.get_line_number(row),
        cells: rows.split_cells(row).len(),
        width: rows.layout.column_count(),
    })
}

/// Builds each column's type and statistics in parallel. It moves the text levels out of
/// `scan_stats`.
fn describe_columns(
    rows: &IndexedRows,
    formats: &[ColumnFormat],
    scan_stats: &mut ScanStats,
    numbers: &Matrix,
    watch: &Watch,
) -> Result<Vec<Column>> {
    let levels = row_scan::take_levels(rows, scan_stats, watch)?;
    let usable_row_count = rows.len() - scan_stats.excluded_row_count();
    let sampled = sample_row_indices(rows.len(), formats.len());
    let describe = |(column_index, levels): (usize, _)| {
        Column::new(
            &rows.layout,
            column_index,
            formats[column_index].affixes,
            &scan_stats.column_stats[column_index],
            levels,
            ColumnView {
                matrix: numbers,
                index: column_index,
                row_count: usable_row_count,
                sample_rows: &sampled,
            },
        )
    };
    Ok(levels
        .into_par_iter()
        .enumerate()
        .with_min_len(MIN_COLUMNS_PER_THREAD)
        .map(describe)
        .collect())
}
