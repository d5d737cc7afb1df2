//! The number formats that change how a value is read: percentages and leading zeros.

use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum NumberFormat {
    #[default]
    Plain,
    /// 0.05 is shown as `5%`.
    Percent,
    /// An integer is zero-padded to this many digits.
    Padded(u8),
}

impl NumberFormat {
    /// From a format code of ECMA-376, such as `0.0%` or `00000`.
    pub fn from_code(code: &str) -> Self {
        // Quoted text and the character after `\`, `_` or `*` are literals or padding.
        let mut symbols = String::new();
        for part in code.split('"').step_by(2) {
            let mut characters = part.chars();
            while let Some(character) = characters.next() {
                match character {
                    '\\' | '_' | '*' => drop(characters.next()),
                    _ => symbols.push(character),
                }
            }
        }
        let first_section = symbols.split(';').next().unwrap_or_default();
        // A locale, a colour or a condition appears in brackets before the digits.
        let digits = first_section
            .rsplit(']')
            .next()
            .unwrap_or_default()
            .replace('-', "");
        if symbols.contains('%') {
            Self::Percent
        } else if digits.len() > 1 && digits.bytes().all(|digit| digit == b'0') {
            Self::from_digit_count(digits.len())
        } else {
            Self::Plain
        }
    }

    pub fn from_digit_count(digit_count: usize) -> Self {
        u8::try_from(digit_count).map_or(Self::Plain, Self::Padded)
    }
}

/// The number formats of the cell styles of an xls or xlsb workbook.
#[derive(Default)]
pub(super) struct StyleTable {
    /// By format ID.
    pub custom_formats: HashMap<u16, NumberFormat>,
    /// The format ID of each style.
    pub format_ids: Vec<u16>,
}

impl StyleTable {
    pub fn get_format(&self, style_index: usize) -> NumberFormat {
        /// The built-in `0%` and `0.00%`.
        const PERCENT_IDS: [u16; 2] = [9, 10];
        match self.format_ids.get(style_index) {
            Some(id) if PERCENT_IDS.contains(id) => NumberFormat::Percent,
            id => id
                .and_then(|id| self.custom_formats.get(id))
                .copied()
                .unwrap_or_default(),
        }
    }
}

/// Rectangles of cells whose format is not plain. The row ranges of any two are equal or disjoint.
#[derive(Default)]
pub(super) struct FormatMap(Vec<(Range<u32>, Range<u32>, NumberFormat)>);

impl FormatMap {
    pub fn insert(&mut self, rows: Range<u32>, columns: Range<u32>, format: NumberFormat) {
        if format != NumberFormat::Plain {
            self.0.push((rows, columns, format));
        }
    }

    pub fn insert_cell(&mut self, row: u32, column: u32, format: NumberFormat) {
        self.insert(
            row..row.saturating_add(1),
            column..column.saturating_add(1),
            format,
        );
    }

    /// A function from a cell's row and column to its format.
    pub fn into_lookup(mut self) -> impl Fn(u32, u32) -> NumberFormat {
        self.0
            .sort_by_key(|(rows, columns, _)| (rows.start, columns.start));
        move |row, column| {
            let index = self.0.partition_point(|(rows, columns, _)| {
                rows.end <= row || (rows.start <= row && columns.end <= column)
            });
            match self.0.get(index) {
                Some((rows, columns, format))
                    if rows.contains(&row) && columns.contains(&column) =>
                {
                    *format
                }
                _ => NumberFormat::Plain,
            }
        }
    }
}

/// The `N` bytes of a binary record at `offset`.
pub(super) fn get_bytes<const N: usize>(record: &[u8], offset: usize) -> Option<[u8; N]> {
    record.get(offset..)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use super::NumberFormat::{self, Padded, Percent, Plain};

    #[test]
    fn format_codes_are_classified() {
        for (code, expected) in [
            ("0.0%;[Red]-0.0%", Percent),
            ("0.00\"%\"", Plain),
            ("0\\%", Plain),
            ("0.0_%", Plain),
            ("00000", Padded(5)),
            ("[$-409]00000\\-0000", Padded(9)),
            ("0", Plain),
            ("#,##0.00", Plain),
            ("General", Plain),
        ] {
            assert_eq!(NumberFormat::from_code(code), expected, "{code}");
        }
    }
}
