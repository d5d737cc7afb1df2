//! Converts a JSON table's rows to CSV, with a column for each key that occurs in any row.

use std::ops::Range;

use super::columns::{ColumnTree, FIELD_ROOT, ITEM_ROOT, NodeIndex, SEPARATE_COLUMN_ROOT};
use super::search::find_table;
use super::syntax::{Document, parse_string};
use super::table::JsonTable;
use crate::error::ReadError;
use crate::parallel::Parallel;
use crate::table::csv::{ConvertedTable, DeclaredType, Metadata, SOURCE_KEY_COLUMN, SourceFormat};
use crate::table::formats::csv_text::push_text;
use crate::table::formats::json_prefix::replace_non_finite_with_null;
use crate::{Result, Watch};

/// The number of rows in one parallel task.
const CHUNK_ROWS: usize = 2048;
/// An object nested deeper than this becomes the text of one cell instead of further columns.
const MAX_NESTING: usize = 4;

pub(crate) fn to_csv(text: &str, watch: &Watch) -> Result<ConvertedTable> {
    let text = replace_non_finite_with_null(text);
    let document = Document(&text);
    let table = find_table(document)?;
    let row_count = table.row_count();
    let convert_chunk = |first: usize| {
        watch.check_cancelled()?;
        Ok(CsvChunk::new(
            document,
            &table,
            first..row_count.min(first + CHUNK_ROWS),
        )?)
    };
    let chunk_starts = (0..row_count).step_by(CHUNK_ROWS);
    let csv_chunks: Vec<CsvChunk> = chunk_starts.try_par_map::<_, crate::Error>(convert_chunk)?;
    let mut tree = ColumnTree::default();
    let column_maps = Vec::from_iter(
        csv_chunks
            .iter()
            .map(|csv_chunk| tree.merge(&csv_chunk.tree)),
    );
    let column_count = tree.column_count();
    if column_count == 0 {
        return Err(ReadError::Empty.into());
    }
    ReadError::check_size(row_count, column_count)?;
    let finish = |(csv_chunk, column_map): (CsvChunk, Vec<usize>)| match csv_chunk.csv {
        Some(csv) if column_map.iter().copied().eq(0..column_count) => Ok(csv),
        _ => ParsedChunk::read(document, &table, csv_chunk.rows)
            .map(|chunk| chunk.to_csv(&column_map, column_count)),
    };
    let parts = csv_chunks.into_iter().zip(column_maps);
    let parts = parts.try_par_map::<Vec<u8>, ReadError>(finish)?;

    let names = list_names(&table, &tree);
    let mut csv = Vec::with_capacity(parts.iter().map(Vec::len).sum());
    // Arrays have no keys, so their first row may or may not be a header, as in CSV.
    let is_grid = names.iter().all(String::is_empty);
    if !is_grid {
        for name in &names {
            push_text(&mut csv, name.as_bytes());
            csv.push(b',');
        }
        csv.pop();
        csv.push(b'\n');
    }
    for part in parts {
        csv.extend(part);
    }
    let mut declared_types = vec![DeclaredType::Unspecified; names.len()];
    if !table.sources.is_empty() {
        declared_types[names.len() - 1] = DeclaredType::Source;
    }
    Ok(ConvertedTable {
        csv,
        source_format: if is_grid {
            SourceFormat::Grid
        } else {
            SourceFormat::Records
        },
        metadata: Metadata {
            declared_types,
            notes: table.notes,
            ..Metadata::default()
        },
    })
}

/// Returns the column names. An unnamed array item has an empty name.
fn list_names(table: &JsonTable, tree: &ColumnTree) -> Vec<String> {
    let rename = |parent: NodeIndex, key: &str| {
        let get_item_name = || {
            Some(
                table
                    .item_names
                    .get(key.parse::<usize>().ok()?)?
                    .to_string(),
            )
        };
        (parent == ITEM_ROOT).then(|| get_item_name().unwrap_or_default())
    };
    let index = table.index.as_ref().map(|_| "index".into());
    let field_names = (0..tree.column_count()).map(|column| tree.get_name(column, rename));
    let source = table.sources.first().map(|_| SOURCE_KEY_COLUMN.into());
    index.into_iter().chain(field_names).chain(source).collect()
}

/// A range of rows, speculatively converted to CSV with only the columns that occur in it. Those
/// are nearly always all columns.
struct CsvChunk {
    rows: Range<usize>,
    tree: ColumnTree,
    /// `None` if most cells would be empty, because the CSV could then exceed the size limits.
    csv: Option<Vec<u8>>,
}

impl CsvChunk {
    fn new(document: Document, table: &JsonTable, rows: Range<usize>) -> Result<Self, ReadError> {
        let chunk = ParsedChunk::read(document, table, rows.clone())?;
        let column_count = chunk.tree.column_count();
        let is_dense = rows.len() * column_count <= 2 * chunk.cells.len();
        Ok(Self {
            csv: is_dense.then(|| chunk.to_csv(&Vec::from_iter(0..column_count), column_count)),
            rows,
            tree: chunk.tree,
        })
    }
}

/// A range of rows split into raw values, with the columns that occur in it.
struct ParsedChunk<'a> {
    document: Document<'a>,
    table: &'a JsonTable<'a>,
    rows: Range<usize>,
    tree: ColumnTree,
    /// Each raw value with its column.
    cells: Vec<(usize, &'a str)>,
    /// The end index in `cells` of each row.
    row_ends: Vec<usize>,
}

impl<'a> ParsedChunk<'a> {
    fn read(
        document: Document<'a>,
        table: &'a JsonTable,
        rows: Range<usize>,
    ) -> Result<Self, ReadError> {
        let mut chunk = Self {
            document,
            table,
            rows: rows.clone(),
            tree: ColumnTree::default(),
            cells: Vec::new(),
            row_ends: Vec::new(),
        };
        for row in rows {
            chunk.tree.begin_row();
            if let Some(value) = table.rows.get(row) {
                chunk.add_row(value)?;
            }
            for (name, values) in &table.columns {
                chunk.add_value(SEPARATE_COLUMN_ROOT, name, values[row], 0)?;
            }
            chunk.row_ends.push(chunk.cells.len());
        }
        Ok(chunk)
    }

    /// The first row decides whether rows are objects, arrays or scalars.
    fn add_row(&mut self, row: &'a str) -> Result<(), ReadError> {
        let items = match self.table.rows[0].as_bytes()[0] {
            _ if row == "null" => return Ok(()),
            b'{' => return self.add_fields(FIELD_ROOT, row, 0),
            b'[' => self.document.split_array(row)?,
            _ if row.starts_with(['{', '[']) => return Err(ReadError::Json),
            _ => vec![row],
        };
        let mut key = itoa::Buffer::new();
        let mut items = items.into_iter().enumerate();
        items.try_for_each(|(index, item)| self.add_value(ITEM_ROOT, key.format(index), item, 0))
    }

    fn add_fields(
        &mut self,
        parent: NodeIndex,
        object: &'a str,
        depth: usize,
    ) -> Result<(), ReadError> {
        let mut fields = self.document.split_object(object)?.into_iter();
        fields.try_for_each(|(key, value)| self.add_value(parent, &key, value, depth))
    }

    /// Adds a cell, or one column per key if `value` is an object.
    fn add_value(
        &mut self,
        parent: NodeIndex,
        key: &str,
        value: &'a str,
        depth: usize,
    ) -> Result<(), ReadError> {
        let node = self.tree.visit_key(parent, key);
        if value.starts_with('{') && depth < MAX_NESTING {
            return self.add_fields(node, value, depth + 1);
        }
        self.cells.push((self.tree.get_column(node), value));
        Ok(())
    }

    /// Writes the rows as CSV. `column_map` maps this chunk's columns to indices among all
    /// `column_count` columns.
    fn to_csv(&self, column_map: &[usize], column_count: usize) -> Vec<u8> {
        let JsonTable { index, sources, .. } = self.table;
        let mut csv = Vec::new();
        let mut line = vec![""; column_count];
        let mut start = 0;
        for (row, &end) in self.rows.clone().zip(&self.row_ends) {
            line.fill("");
            for &(column, value) in &self.cells[start..end] {
                line[column_map[column]] = value;
            }
            if let Some(labels) = index {
                push_text(&mut csv, labels[row].as_bytes());
                csv.push(b',');
            }
            for value in &line {
                push_value(&mut csv, value);
                csv.push(b',');
            }
            match sources.get(sources.partition_point(|(_, end)| *end <= row)) {
                Some((key, _)) => push_text(&mut csv, key.as_bytes()),
                None => drop(csv.pop()),
            }
            csv.push(b'\n');
            start = end;
        }
        csv
    }
}

fn push_value(out: &mut Vec<u8>, value: &str) {
    match value.as_bytes().first() {
        None | Some(b'n') => {}
        // A string with an unpaired surrogate cannot be decoded, and is written unchanged.
        Some(b'"') => push_text(
            out,
            parse_string(value).as_deref().unwrap_or(value).as_bytes(),
        ),
        Some(b'[' | b'{') => push_text(out, value.as_bytes()),
        Some(_) => out.extend(value.as_bytes()),
    }
}
