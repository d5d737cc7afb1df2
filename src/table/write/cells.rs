//! Writes the cells that are added to a row, in the quoting and number format of its file.

use crate::output::escape_formula;
use crate::table::csv::{IndexedRows, WHITESPACE_DELIMITER};
use crate::table::numbers::{ColumnFormat, DecimalMark};

/// A column that is added to the output.
#[derive(Clone, Copy)]
pub(crate) struct NewColumn {
    pub name: &'static str,
    pub is_numeric: bool,
}

/// The separator, decimal mark and quoting rules of a file.
#[derive(Clone, Copy)]
pub(crate) struct CellStyle {
    pub separator: u8,
    decimal_mark: DecimalMark,
    is_arff: bool,
}

impl CellStyle {
    pub const CSV: Self = Self {
        separator: b',',
        decimal_mark: DecimalMark::Point,
        is_arff: false,
    };

    pub fn from_rows(rows: &IndexedRows, formats: &[ColumnFormat]) -> Self {
        let has_commas = formats
            .iter()
            .any(|format| format.decimal_mark() == DecimalMark::Comma);
        Self {
            separator: detect_separator(rows),
            decimal_mark: if has_commas && !rows.layout.is_typed {
                DecimalMark::Comma
            } else {
                DecimalMark::Point
            },
            is_arff: rows.layout.is_arff(),
        }
    }
}

/// Returns the delimiter to write. For a whitespace-delimited file it is a tab if the first row has
/// one, and a space otherwise.
pub(super) fn detect_separator(rows: &IndexedRows) -> u8 {
    match rows.layout.syntax.delimiter {
        WHITESPACE_DELIMITER if rows.len() > 0 && rows.get_record(0).contains(&b'\t') => b'\t',
        delimiter => delimiter,
    }
}

/// Appends cells in UTF-8, each after a separator.
pub(crate) struct CellWriter<'a> {
    pub out: &'a mut Vec<u8>,
    pub style: CellStyle,
}

impl CellWriter<'_> {
    /// Appends a cell that needs no quotes.
    #[inline]
    pub fn write_unquoted(&mut self, cell: &str) {
        self.out.push(self.style.separator);
        self.out.extend_from_slice(cell.as_bytes());
    }

    pub fn write_missing(&mut self) {
        self.write_unquoted(if self.style.is_arff { "?" } else { "" });
    }

    /// Appends a formatted non-negative number, with the file's decimal mark.
    pub fn write_number(&mut self, formatted: &str) {
        match self.style.decimal_mark {
            DecimalMark::Point => self.write_unquoted(formatted),
            DecimalMark::Comma => self.write_text(&formatted.replace('.', ",")),
        }
    }

    /// Appends `cell`, quoted if necessary and escaped against formula injection.
    pub fn write_text(&mut self, cell: &str) {
        let text = escape_formula(cell);
        if self.style.is_arff {
            self.write_unquoted(&format!(
                "'{}'",
                text.replace('\\', "\\\\").replace('\'', "\\'")
            ));
        } else if text.contains([char::from(self.style.separator), '"', ' ']) {
            self.write_unquoted(&format!("\"{}\"", text.replace('"', "\"\"")));
        } else {
            self.write_unquoted(&text);
        }
    }
}
