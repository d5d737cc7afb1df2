//! The delimiter and quoting rules of delimited text.

use memchr::{memchr_iter, memchr2};

/// The delimiter that stands for any run of spaces and tabs.
pub(crate) const WHITESPACE_DELIMITER: u8 = b' ';

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quoting {
    /// `"` quotes a cell, which may contain line breaks. A quote inside it is doubled.
    Csv,
    /// Single or double quotes, backslash escapes, and an unquoted `?` for an empty cell.
    Arff,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Syntax {
    pub delimiter: u8,
    pub quoting: Quoting,
    /// The number of cells in a row, once known.
    pub column_count: Option<usize>,
}

impl Syntax {
    pub fn from_delimiter(delimiter: u8) -> Self {
        Self {
            delimiter,
            quoting: Quoting::Csv,
            column_count: None,
        }
    }

    pub(super) fn is_delimiter(self, byte: u8) -> bool {
        byte == self.delimiter || (byte == b'\t' && self.delimiter == WHITESPACE_DELIMITER)
    }

    pub(super) fn is_padding(self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self.delimiter == WHITESPACE_DELIMITER)
    }

    pub(super) fn is_cell_terminator(self, byte: u8) -> bool {
        self.is_delimiter(byte) || byte == b'\n' || byte == b'\r'
    }

    pub(super) fn is_quote(self, byte: u8) -> bool {
        byte == b'"' || (byte == b'\'' && self.quoting == Quoting::Arff)
    }

    /// Whether a cell starts after `before`, the preceding part of its line.
    pub(super) fn is_cell_start(self, before: &[u8]) -> bool {
        match self.delimiter {
            WHITESPACE_DELIMITER => before.last().is_none_or(|&byte| self.is_delimiter(byte)),
            delimiter => before
                .iter()
                .rfind(|&&byte| byte != b' ')
                .is_none_or(|&byte| byte == delimiter),
        }
    }

    /// Whether `after` has only padding before the end of the cell.
    pub(super) fn has_cell_ended(self, after: &[u8]) -> bool {
        self.delimiter == WHITESPACE_DELIMITER && after.first() == Some(&b' ')
            || after
                .iter()
                .find(|&&byte| byte != b' ')
                .is_none_or(|&byte| self.is_cell_terminator(byte))
    }

    /// Parses the cell at the start of `text`. Returns `None` if it has leading padding or needs
    /// unescaping.
    #[inline(always)]
    pub(super) fn parse_simple_cell(self, text: &[u8]) -> Option<Cell<'_>> {
        if self.quoting != Quoting::Csv || self.delimiter == WHITESPACE_DELIMITER {
            return None;
        }
        let (inside, length) = match text {
            [b' ', ..] => return None,
            [b'"', ..] if self.delimiter == b'\t' => return None,
            [b'"', rest @ ..] => {
                let closing_index = find_byte(b'"', rest)?;
                if rest
                    .get(closing_index + 1)
                    .is_some_and(|&next| next != self.delimiter)
                {
                    return None;
                }
                (&rest[..closing_index], closing_index + 2)
            }
            _ => {
                let length = find_byte(self.delimiter, text).unwrap_or(text.len());
                (&text[..length], length)
            }
        };
        Some(Cell {
            text: inside.trim_ascii(),
            length,
        })
    }

    /// Returns the byte that escapes a `quote` inside a quoted cell.
    pub(super) fn get_escape_byte(self, quote: u8) -> u8 {
        if self.quoting == Quoting::Arff {
            b'\\'
        } else {
            quote
        }
    }

    /// Returns the offset of the quote that closes the one at the start of `text`.
    pub(super) fn find_closing_quote(self, text: &[u8]) -> Option<usize> {
        let quote = text[0];
        let escape = self.get_escape_byte(quote);
        let mut offset = 1;
        loop {
            let rest = text.get(offset..)?;
            offset += if escape == quote {
                find_byte(quote, rest)
            } else {
                memchr2(quote, escape, rest)
            }?;
            if text[offset] == quote && text.get(offset + 1) != Some(&quote) {
                return Some(offset);
            }
            offset += 2;
        }
    }

    /// Whether `line` is tab-separated and has exactly the tabs of one row, ignoring quotes. Most
    /// programs write such files without quoting, and spreadsheets quote only the cells that need
    /// it.
    pub(super) fn is_complete_tsv_row(self, line: &[u8]) -> bool {
        self.delimiter == b'\t'
            && self
                .column_count
                .is_some_and(|column_count| memchr_iter(b'\t', line).count() + 1 == column_count)
    }
}

/// Sets the top bit of each byte of `word` that equals `byte`.
#[inline(always)]
pub(super) fn compute_match_mask(byte: u8, word: &[u8; 8]) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let differences = u64::from_le_bytes(*word) ^ u64::from_le_bytes([byte; 8]);
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
}

/// `memchr` for a byte that is usually near, where dispatching to vector instructions would take
/// longer than the search.
#[inline(always)]
pub(super) fn find_byte(byte: u8, text: &[u8]) -> Option<usize> {
    let (words, rest) = text.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let matches = compute_match_mask(byte, word);
        if matches != 0 {
            return Some(8 * index + matches.trailing_zeros() as usize / 8);
        }
    }
    Some(8 * words.len() + rest.iter().position(|other| *other == byte)?)
}

pub(crate) struct Cell<'a> {
    /// Unquoted and trimmed.
    pub text: &'a [u8],
    /// The raw length in bytes, without the delimiter.
    pub length: usize,
}
