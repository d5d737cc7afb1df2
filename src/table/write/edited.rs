//! Applies edits to a table by rewriting its original text.

use std::ops::Range;

use super::cells::detect_separator;
use super::edit::{Cells, Edit};
use super::resolved_edits::ResolvedEdits;
use crate::table::csv::{IndexedRows, WHITESPACE_DELIMITER};
use crate::table::numbers::DecimalMark;
use crate::table::parsed_table::Table;
use crate::table::row_id::RowId;
use crate::table::storage::TableStorage;
use crate::text::format_exact;
use crate::{Result, Watch};

impl Table {
    /// Returns a copy with `edits` applied and all other bytes unchanged. The columns keep their
    /// roles.
    pub(crate) fn apply_edits(&self, edits: &[Edit], watch: &Watch) -> Result<Self> {
        let TableStorage::Text(rows) = &self.storage else {
            return self.to_in_memory(watch)?.apply_edits(edits, watch);
        };
        let resolved = ResolvedEdits::new(self, edits)?;
        let bytes = Rewriter::new(self, rows).rewrite(&resolved);
        let mut table = Self::parse_with_layout(rows, bytes, self.formats.clone(), watch)?;
        table.inferred_roles = self.inferred_roles.clone();
        table.row_ids = resolved.rows;
        Ok(table)
    }

    /// Returns a copy with only the `kept` rows, which are in ascending order. Column roles are
    /// inferred again.
    pub(crate) fn select_rows(&self, kept: &[u32], watch: &Watch) -> Result<Self> {
        let TableStorage::Text(rows) = &self.storage else {
            return self.to_in_memory(watch)?.select_rows(kept, watch);
        };
        let resolved = ResolvedEdits {
            rows: kept.iter().copied().map(RowId::File).collect(),
            changed: Default::default(),
        };
        let bytes = Rewriter::new(self, rows).rewrite(&resolved);
        let mut table = Self::parse_with_layout(rows, bytes, self.formats.clone(), watch)?;
        // ID and date columns keep their roles, even if the subset no longer matches their
        // heuristics.
        for (subset_role, original_role) in
            table.inferred_roles.iter_mut().zip(&self.inferred_roles)
        {
            use crate::table::Reason::{Code, Dates, Id, RowNumber, Years};
            if matches!(original_role.reason, Id | RowNumber | Code | Dates | Years) {
                *subset_role = original_role.clone();
            }
        }
        Ok(table)
    }
}

/// Copies a file in one pass, applying the edits.
struct Rewriter<'a> {
    table: &'a Table,
    rows: &'a IndexedRows,
    out: Vec<u8>,
    /// The byte offset up to which the text has been copied or skipped.
    offset: usize,
    /// The first of the file's rows that has been neither kept nor deleted.
    next_row: usize,
    /// The index of the first trailing totals row.
    totals_start: usize,
    /// The byte offset at which new rows are inserted.
    insertion_offset: usize,
    /// Whether the line before `insertion_offset` has no line ending yet.
    lacks_line_ending: bool,
}

impl<'a> Rewriter<'a> {
    fn new(table: &'a Table, rows: &'a IndexedRows) -> Self {
        let text = &rows.text;
        let totals_start = table.find_totals_start();
        let insertion_offset = if totals_start == 0 {
            text.len()
        } else {
            text.find_next_line(rows.get_byte_range(totals_start - 1).end)
        };
        let lacks_line_ending = text[..insertion_offset]
            .last()
            .is_some_and(|byte| !matches!(byte, b'\n' | b'\r'));
        Self {
            table,
            rows,
            out: Vec::new(),
            offset: 0,
            next_row: 0,
            totals_start,
            insertion_offset,
            lacks_line_ending,
        }
    }

    /// Returns the file's bytes with the `resolved` edits applied.
    fn rewrite(mut self, resolved: &ResolvedEdits) -> Vec<u8> {
        let ending = self.rows.text.detect_line_ending();
        for row_id in &resolved.rows {
            match *row_id {
                RowId::File(row) => self.keep_row(row as usize, resolved.changed.get(row_id)),
                RowId::Added { .. } => self.add_row(&resolved.changed[row_id], ending),
            }
        }
        self.delete_rows_before(self.table.len());
        self.copy_to(self.rows.text.len());
        self.out
    }

    /// Keeps `row`, rewritten with any `new_values`, and deletes the rows between it and the
    /// previously kept row.
    fn keep_row(&mut self, row: usize, new_values: Option<&Cells>) {
        let byte_range = self.rows.get_byte_range(row);
        self.delete_rows_before(row);
        self.copy_to(byte_range.start);
        if let Some(values) = new_values {
            self.offset = byte_range.end;
            self.write_row(byte_range, values);
        }
        self.next_row = row + 1;
    }

    /// Writes a new row above any totals, after deleting the preceding rows that were not kept.
    /// `ending` is the line ending.
    fn add_row(&mut self, values: &Cells, ending: &str) {
        // A last line without an ending needs one, unless it was deleted.
        let needs_ending = self.lacks_line_ending && self.next_row == self.totals_start;
        self.lacks_line_ending = false;
        self.delete_rows_before(self.totals_start);
        self.copy_to(self.insertion_offset);
        if needs_ending {
            self.write_ascii(ending.as_bytes());
        }
        self.write_row(0..0, values);
        self.write_ascii(ending.as_bytes());
    }

    /// Skips the lines of the rows from `next_row` to `end`, but copies any text between them.
    fn delete_rows_before(&mut self, end: usize) {
        let rows = self.rows;
        for row in self.next_row..end {
            let byte_range = rows.get_byte_range(row);
            self.copy_to(byte_range.start);
            self.offset = rows.text.find_next_line(byte_range.end);
        }
        self.next_row = end;
    }

    fn copy_to(&mut self, end: usize) {
        self.out
            .extend_from_slice(self.rows.text.get_original_slice(self.offset..end));
        self.offset = end;
    }

    /// Appends `ascii` in the file's original encoding.
    fn write_ascii(&mut self, ascii: &[u8]) {
        self.rows
            .text
            .source_info
            .encode_ascii(ascii, &mut self.out);
    }

    /// Appends the row at `byte_range`, with its cells replaced by the `values` that are set.
    fn write_row(&mut self, byte_range: Range<usize>, values: &Cells) {
        let (rows, formats) = (self.rows, &self.table.formats);
        let separator = detect_separator(rows);
        let old_cells = rows
            .make_splitter()
            .find_cell_ranges(&rows.text[byte_range.clone()]);
        for column in 0..formats.len().max(old_cells.len()) {
            if column > 0 {
                self.write_ascii(&[separator]);
            }
            let new_value = values.get(column).copied().flatten();
            match (new_value.zip(formats.get(column)), old_cells.get(column)) {
                (Some((value, format)), _) => self
                    .write_ascii(format_cell(value, format.decimal_mark(), separator).as_bytes()),
                (None, Some(cell)) if !cell.is_empty() => {
                    let old = rows.text.get_original_slice(
                        byte_range.start + cell.start..byte_range.start + cell.end,
                    );
                    self.out.extend_from_slice(old);
                }
                (None, _) => self.write_ascii(get_missing_token(rows)),
            }
        }
    }
}

/// Formats `value` losslessly with the decimal `mark`, in quotes if both the mark and `separator`
/// are commas.
fn format_cell(value: f64, mark: DecimalMark, separator: u8) -> String {
    let number = format_exact(value);
    match mark {
        DecimalMark::Point => number,
        DecimalMark::Comma if separator == b',' => format!("\"{}\"", number.replace('.', ",")),
        DecimalMark::Comma => number.replace('.', ","),
    }
}

/// Returns the text of a missing value in this file's format.
fn get_missing_token(rows: &IndexedRows) -> &'static [u8] {
    if rows.layout.is_arff() {
        b"?"
    } else if rows.layout.syntax.delimiter == WHITESPACE_DELIMITER {
        b"NA"
    } else {
        b""
    }
}
