//! Concatenates several tables, matching their columns by name.
//!
//! Each part is read with its own format, dialect and decimal marks. The union is CSV with decimal
//! points, and a last column that names each row's file.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::input_decoder::DecodedInput;
use crate::error::ReadError;
use crate::note::Note;
use crate::parallel::Parallel;
use crate::table::csv::{
    ChunkPosition, ConvertedTable, DeclaredType, Header, IndexedRows, Layout, LineMap, LineRun,
    Metadata, Reading, SOURCE_FILE_COLUMN, SourceFormat, count_line_breaks,
};
use crate::table::formats::push_text;
use crate::table::numbers::{ColumnFormat, DecimalMark, number};
use crate::table::scan::{FormatInferrer, ScanStats, scan_table};
use crate::{Error, Result, Watch, limits};

/// The limit on per-file notes. A large directory could otherwise produce one for each file and
/// obscure the result.
const MAX_FILE_NOTES: usize = 8;

#[derive(Default)]
pub(super) struct Union {
    tables: Vec<PartTable>,
    /// Empty for a column without a name.
    names: Vec<String>,
    declared_types: Vec<DeclaredType>,
    /// By the keys of [`get_match_keys`].
    index_by_name: HashMap<String, usize>,
    /// The unit that a header line gives, by column.
    units: HashMap<usize, String>,
    byte_count: usize,
    notes: Vec<Note>,
}

struct PartTable {
    name: Arc<str>,
    rows: IndexedRows,
    formats: Vec<ColumnFormat>,
    scan_stats: ScanStats,
    /// The union's column index for each of this table's columns.
    columns: Vec<usize>,
    /// The union's column and the value of each partition.
    partitions: Vec<(usize, String)>,
}

impl Union {
    /// Adds a table. One without rows is skipped, because writers produce those for empty
    /// partitions.
    pub fn add_table(
        &mut self,
        name: &str,
        partitions: &[(String, String)],
        decoded: DecodedInput,
        options: &Reading,
        watch: &Watch,
    ) -> Result<()> {
        let text = decoded.with_text(|mut input| input.read_all(watch))?;
        self.byte_count += text.len();
        if self.byte_count > limits::MAX_BYTES {
            return Err(ReadError::TooManyBytes.into());
        }
        let layout = match Layout::infer(&text, options) {
            Err(Error::Read(ReadError::Empty)) => return Ok(()),
            layout => layout?,
        };
        let position = ChunkPosition::new_first(&text, &layout);
        let rows = IndexedRows::build(text, layout, &position, watch)?;
        if rows.len() == 0 {
            return Ok(());
        }
        ReadError::check_size(rows.len(), rows.layout.column_count())?;
        let formats =
            FormatInferrer::new(rows.layout.column_count(), options).infer_formats(&rows)?;
        let scan_stats = scan_table(&rows, &formats, &[], watch)?.stats;
        let totals = scan_stats.total_rows.iter().map(|&row| Note::Total {
            line: rows.get_line_number(row),
        });
        let notes = rows
            .text
            .source_info
            .metadata
            .notes
            .iter()
            .cloned()
            .chain(totals);
        self.notes.extend(notes.map(|note| note.with_file(name)));

        let columns = self.match_columns(name, &rows.layout)?;
        self.check_units(&rows.layout, &columns)?;
        let partitions = partitions.iter().map(|(column, value)| {
            (
                self.find_or_add_column(column.to_lowercase(), column, DeclaredType::Unspecified),
                value.clone(),
            )
        });
        let partitions = partitions.collect();
        self.tables.push(PartTable {
            name: name.into(),
            rows,
            formats,
            scan_stats,
            columns,
            partitions,
        });
        Ok(())
    }

    /// Returns the index of the column that matches `key`. `name` and `declared_type` are used only
    /// if the column is new.
    fn find_or_add_column(
        &mut self,
        key: String,
        name: &str,
        declared_type: DeclaredType,
    ) -> usize {
        *self.index_by_name.entry(key).or_insert_with(|| {
            self.names.push(name.into());
            // Only the union's own last column names its sources.
            self.declared_types
                .push(if declared_type == DeclaredType::Source {
                    DeclaredType::Text
                } else {
                    declared_type
                });
            self.names.len() - 1
        })
    }

    /// Returns the union's column index for each column in `layout`. Without a header, columns
    /// match by position.
    fn match_columns(&mut self, name: &str, layout: &Layout) -> Result<Vec<usize>, ReadError> {
        let first = self.tables.first();
        if let Some(first) = first.filter(|first| {
            layout.header == Header::None && first.columns.len() == layout.column_count()
        }) {
            return Ok(first.columns.clone());
        }
        let keys = get_match_keys(&layout.names);
        let shared_count = keys
            .iter()
            .filter(|key| self.index_by_name.contains_key(*key))
            .count();
        if let Some(first) = first
            && (layout.header == Header::None
                || 2 * shared_count < layout.column_count().max(first.columns.len()))
        {
            return Err(ReadError::DifferentTables {
                files: Box::new([first.name.to_string(), name.into()]),
                columns: Box::new([first.rows.layout.names.clone(), layout.names.clone()]),
            });
        }
        let add_column = |(index, key): (usize, String)| {
            let name = if layout.is_named[index] {
                &layout.names[index]
            } else {
                ""
            };
            self.find_or_add_column(key, name, layout.declared_types[index])
        };
        Ok(keys.into_iter().enumerate().map(add_column).collect())
    }

    /// Rejects a table whose line of units contradicts an earlier table's.
    fn check_units(&mut self, layout: &Layout, columns: &[usize]) -> Result<(), ReadError> {
        for ((unit, name), &column) in layout.units.iter().zip(&layout.names).zip(columns) {
            if unit.is_empty() {
                continue;
            }
            let earlier = self.units.entry(column).or_insert_with(|| unit.clone());
            if earlier != unit {
                return Err(ReadError::DifferentUnits {
                    column: name.clone(),
                    units: Box::new([unit.clone(), earlier.clone()]),
                });
            }
        }
        Ok(())
    }

    /// Concatenates the tables as CSV, with a last column that names each row's source file.
    pub fn into_csv(mut self, watch: &Watch) -> Result<ConvertedTable> {
        if self.tables.is_empty() {
            return Err(ReadError::NoRows.into());
        }
        let column_count = self.names.len();
        ReadError::check_size(
            self.tables.iter().map(|table| table.rows.len()).sum(),
            column_count + 1,
        )?;
        let mut csv = Vec::with_capacity(self.byte_count);
        for name in &self.names {
            push_text(&mut csv, name.as_bytes());
            csv.push(b',');
        }
        csv.extend(SOURCE_FILE_COLUMN.bytes().chain([b'\n']));
        let mut line_map = LineMap::default();
        let mut next_line = count_line_breaks(&csv) + 1;
        for table in std::mem::take(&mut self.tables) {
            watch.check_cancelled()?;
            let columns = table.find_absent_columns(&self.names);
            self.notes.extend(
                (!columns.is_empty())
                    .then(|| Note::AbsentColumns { columns }.with_file(&table.name)),
            );
            table.map_lines(&mut line_map, next_line);
            let chunks: Vec<Vec<u8>> = table
                .rows
                .split_into_chunks()
                .par_map(|rows| table.write_rows(rows, column_count));
            for chunk in chunks {
                next_line += count_line_breaks(&chunk);
                csv.extend(chunk);
            }
            if csv.len() > limits::MAX_BYTES {
                return Err(ReadError::TooManyBytes.into());
            }
        }
        self.declared_types.push(DeclaredType::Source);
        let unlisted_count = self.notes.len().saturating_sub(MAX_FILE_NOTES);
        self.notes.truncate(MAX_FILE_NOTES);
        self.notes
            .extend((unlisted_count > 0).then_some(Note::MoreFileNotes {
                count: unlisted_count,
            }));
        let metadata = Metadata {
            declared_types: self.declared_types,
            notes: self.notes,
            workbook: None,
            line_map,
        };
        Ok(ConvertedTable {
            csv,
            source_format: SourceFormat::Records,
            metadata,
        })
    }
}

/// Returns each name in lower case, except names that differ only in case.
fn get_match_keys(names: &[String]) -> Vec<String> {
    let mut counts = HashMap::new();
    for name in names {
        *counts.entry(name.to_lowercase()).or_insert(0) += 1;
    }
    let get_key = |name: &String| {
        Some(name.to_lowercase())
            .filter(|lower| counts[lower] == 1)
            .unwrap_or_else(|| name.clone())
    };
    names.iter().map(get_key).collect()
}

impl PartTable {
    fn find_absent_columns(&self, names: &[String]) -> Vec<String> {
        let mut is_absent = vec![true; names.len()];
        for &column in self
            .columns
            .iter()
            .chain(self.partitions.iter().map(|(column, _)| column))
        {
            is_absent[column] = false;
        }
        names
            .iter()
            .zip(is_absent)
            .filter(|(_, is_absent)| *is_absent)
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Returns the `rows` that go into the union: all except summary rows.
    fn filter_rows(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        rows.filter(|row| !self.scan_stats.total_rows.contains(row))
    }

    /// Adds this table's runs of lines to `line_map`, starting at `union_line`.
    fn map_lines(&self, line_map: &mut LineMap, mut union_line: usize) {
        let text = &self.rows.text;
        let mut file_line = 1;
        let mut previous_end = 0;
        for (position, row) in self.filter_rows(0..self.rows.len()).enumerate() {
            let range = self.rows.get_byte_range(row);
            let skipped_lines = count_line_breaks(&text[previous_end..range.start]);
            file_line += skipped_lines;
            if position == 0 || skipped_lines != 1 {
                line_map.push(LineRun {
                    union_line,
                    file: self.name.clone(),
                    file_line,
                });
            }
            let inner_lines = if self.rows.has_quotes {
                count_line_breaks(&text[range.clone()])
            } else {
                0
            };
            file_line += inner_lines;
            union_line += inner_lines + 1;
            previous_end = range.end;
        }
    }

    /// Returns `rows` as CSV in the union's column order, with the partition values and the file
    /// name. `column_count` excludes the file name column.
    fn write_rows(&self, rows: Range<usize>, column_count: usize) -> Vec<u8> {
        let mut csv = Vec::new();
        let mut cells = vec![Vec::new(); column_count];
        let mut splitter = self.rows.make_splitter();
        for row in self.filter_rows(rows) {
            cells.iter_mut().for_each(Vec::clear);
            let record = self.rows.get_record(row);
            let is_misaligned = self.scan_stats.misaligned_rows.binary_search(&row).is_ok();
            let cell_count = if is_misaligned { 0 } else { self.columns.len() };
            splitter.for_each_leading_cell(record, cell_count, |index, cell, raw_cell| {
                let format = self
                    .rows
                    .layout
                    .get_cell_format(self.formats[index], raw_cell);
                push_cell(&mut cells[self.columns[index]], cell, format);
            });
            for (column, value) in &self.partitions {
                cells[*column].clear();
                push_text(&mut cells[*column], value.as_bytes());
            }
            for cell in &cells {
                csv.extend(cell);
                csv.push(b',');
            }
            push_text(&mut csv, self.name.as_bytes());
            // Appending the record as an extra cell keeps its text, and keeps the row misaligned in
            // the union.
            if is_misaligned {
                csv.push(b',');
                push_text(&mut csv, record);
            }
            csv.push(b'\n');
        }
        csv
    }
}

/// Appends a `cell` of this `format`, with a decimal point if it is a number.
fn push_cell(out: &mut Vec<u8>, cell: &[u8], format: ColumnFormat) {
    if format.decimal_mark() == DecimalMark::Comma && number::parse_number(cell, format).is_some() {
        let swap_mark = |byte: &u8| match byte {
            b',' => b'.',
            b'.' => b',',
            other => *other,
        };
        push_cell(
            out,
            &Vec::from_iter(cell.iter().map(swap_mark)),
            DecimalMark::Point.into(),
        );
    } else if fast_float2::parse::<f64, _>(cell).is_ok() {
        out.extend(cell);
    } else {
        push_text(out, cell);
    }
}
