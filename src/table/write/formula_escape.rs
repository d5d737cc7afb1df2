//! Escapes spreadsheet formulas in CSV that was converted from a workbook, Parquet or JSON, to
//! prevent CSV injection.

use std::io::{self, Write};

use crate::output::FORMULA_PREFIXES;
use crate::table::csv::SourceFormat;
use crate::table::numbers::is_number;

/// Calls `write` with a writer that escapes formulas. A text file's original bytes are passed to
/// `out` unchanged.
pub(crate) fn write_with_formula_escaping<T>(
    out: &mut dyn Write,
    source_format: SourceFormat,
    write: impl FnOnce(&mut dyn Write) -> T,
) -> T {
    match source_format {
        SourceFormat::Delimited => write(out),
        SourceFormat::Grid | SourceFormat::Records => write(&mut FormulaEscaper {
            out,
            state: QuoteState::Outside,
        }),
    }
}

/// Inserts `'` before a formula sign. Converted text is always quoted, so only the start of a
/// quoted cell is checked.
struct FormulaEscaper<'a> {
    out: &'a mut dyn Write,
    state: QuoteState,
}

#[derive(Clone, Copy, PartialEq)]
enum QuoteState {
    Outside,
    /// After an opening quote and any whitespace.
    Opening,
    Inside,
    /// After a quote that closes a cell, unless another follows.
    Closing,
}

impl Write for FormulaEscaper<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut written = 0;
        let mut offset = 0;
        while offset < bytes.len() {
            if matches!(self.state, QuoteState::Outside | QuoteState::Inside) {
                let Some(distance) = memchr::memchr(b'"', &bytes[offset..]) else {
                    break;
                };
                offset += distance;
            }
            if self.state == QuoteState::Opening
                && FORMULA_PREFIXES.contains(&char::from(bytes[offset]))
                && !is_signed_number(&bytes[offset..])
            {
                self.out.write_all(&bytes[written..offset])?;
                self.out.write_all(b"'")?;
                written = offset;
            }
            self.state = match (self.state, bytes[offset]) {
                (QuoteState::Outside, _) => QuoteState::Opening,
                (QuoteState::Opening | QuoteState::Inside, b'"') => QuoteState::Closing,
                (QuoteState::Opening, byte) if byte.is_ascii_whitespace() => QuoteState::Opening,
                (QuoteState::Closing, byte) if byte != b'"' => QuoteState::Outside,
                _ => QuoteState::Inside,
            };
            offset += 1;
        }
        self.out.write_all(&bytes[written..])?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Whether the rest of a quoted cell is a number such as `-1.5`, which a spreadsheet does not
/// evaluate as a formula.
fn is_signed_number(rest: &[u8]) -> bool {
    let length = memchr::memchr(b'"', rest).filter(|&end| rest.get(end + 1) != Some(&b'"'));
    length.is_some_and(|length| matches!(rest[0], b'+' | b'-') && is_number(&rest[..length]))
}
