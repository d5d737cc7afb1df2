//! The layout of a file: its syntax, its column names, and the offset of its data rows.

use std::collections::HashSet;
use std::ops::Range;

use super::record::Splitter;
use super::syntax::Syntax;
use crate::table::cells::GapCodes;
use crate::table::numbers::{ColumnFormat, DecimalMark};
use crate::text::decode_name;

/// The name of the column that tells which file each row of a union came from.
pub(crate) const SOURCE_FILE_COLUMN: &str = "source_file";
/// The same for the lists of one JSON document.
pub(crate) const SOURCE_KEY_COLUMN: &str = "source_key";

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub syntax: Syntax,
    /// The column names, made unique.
    pub names: Vec<String>,
    /// Whether the file gave each column its name.
    pub is_named: Vec<bool>,
    pub declared_types: Vec<DeclaredType>,
    /// Category values such as `null` that the file declares, each with its column's index. They are
    /// not missing values there.
    pub declared_missing_tokens: Vec<(usize, Vec<u8>)>,
    /// Whether the text was converted from a typed format, so that unquoted cells have decimal
    /// points.
    pub is_typed: bool,
    /// Each column's unit from the header. Empty if the header has no units.
    pub units: Vec<String>,
    pub missing_tokens: GapCodes,
    pub header: Header,
    /// The byte offset at which the data rows start.
    pub data_offset: usize,
}

/// The column type that a file declares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DeclaredType {
    Unspecified,
    Categorical,
    Text,
    Dates,
    /// Durations, as opposed to times of day.
    Durations,
    Class,
    /// Orange's `meta` and `ignore`.
    Excluded,
    /// A data frame's index.
    Index,
    /// Mostly formulas that were saved without their results.
    UncachedFormulas,
    /// The last column of a union, which names each row's file or list.
    Source,
}

/// The location of the header, which the labelled output extends with new column names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Header {
    None,
    /// The byte range of the first header line, and the number of trailing delimiters that it
    /// lacks.
    Line {
        range: Range<usize>,
        padding_count: usize,
        /// The end offset of each further header line, and the number of trailing delimiters that
        /// it lacks.
        further_lines: Vec<(usize, usize)>,
    },
    /// ARFF attribute declarations, with the byte offset of the `@data` line.
    Arff {
        data_keyword_offset: usize,
    },
}

impl Layout {
    /// `raw_names` has the file's name for each column, which may be empty or a duplicate.
    pub(crate) fn new(
        syntax: Syntax,
        raw_names: &[Vec<u8>],
        header: Header,
        data_offset: usize,
    ) -> Self {
        Self {
            syntax: Syntax {
                column_count: Some(raw_names.len()),
                ..syntax
            },
            names: make_unique_names(raw_names),
            is_named: raw_names.iter().map(|name| !name.is_empty()).collect(),
            declared_types: vec![DeclaredType::Unspecified; raw_names.len()],
            declared_missing_tokens: Vec::new(),
            is_typed: false,
            units: Vec::new(),
            missing_tokens: GapCodes::default(),
            header,
            data_offset,
        }
    }

    /// Returns the layout of CSV converted from records, whose first line is always the header.
    pub(crate) fn from_records(csv: &[u8]) -> Self {
        let syntax = Syntax::from_delimiter(b',');
        let mut splitter = Splitter::new(syntax);
        let range = splitter
            .find_record(csv, 0)
            .and_then(Result::ok)
            .unwrap_or_default();
        let names = splitter.split_cells(&csv[range.clone()]);
        let data_offset = range.end;
        let header = Header::Line {
            range,
            padding_count: 0,
            further_lines: Vec::new(),
        };
        Self {
            is_typed: true,
            ..Self::new(syntax, &names, header, data_offset)
        }
    }

    /// Returns the format for one cell of a column with this `format`. `raw_cell` starts at the
    /// cell, including any opening quote.
    #[inline]
    pub fn get_cell_format(&self, format: ColumnFormat, raw_cell: &[u8]) -> ColumnFormat {
        if self.is_typed && !raw_cell.starts_with(b"\"") {
            ColumnFormat {
                known_mark: Some(DecimalMark::Point),
                ..format
            }
        } else {
            format
        }
    }

    pub fn column_count(&self) -> usize {
        self.names.len()
    }

    pub fn is_arff(&self) -> bool {
        matches!(self.header, Header::Arff { .. })
    }
}

/// Names unnamed columns `columnN`, and appends `_N` to duplicates, where N is the 1-based
/// position.
fn make_unique_names(raw_names: &[Vec<u8>]) -> Vec<String> {
    let mut used_names = HashSet::new();
    let mut names = Vec::new();
    for (position, raw_name) in (1..).zip(raw_names) {
        let mut name = if raw_name.is_empty() {
            format!("column{position}")
        } else {
            decode_name(raw_name)
        };
        while !used_names.insert(name.clone()) {
            name = format!("{name}_{position}");
        }
        names.push(name);
    }
    names
}
