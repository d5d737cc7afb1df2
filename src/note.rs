//! Warnings about parts, rows and cells of a table that were skipped or reinterpreted.

use std::fmt;

use crate::text::{escape_controls, format_count, format_quoted_names, quote_text};

/// The most names that one note lists.
const MAX_LISTED_NAMES: usize = 8;

/// A warning about something in a table that was skipped or reinterpreted. Lines count from 1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("warning"))]
pub enum Note {
    /// The largest of a workbook's sheets was opened.
    Sheet {
        /// Its name.
        opened: String,
        /// The names of the other sheets.
        others: Vec<String>,
    },
    /// Parts of an archive, a directory or a JSON document were not read.
    Skipped {
        /// The names of the parts that hold the table.
        opened: Vec<String>,
        /// The names of the other parts.
        skipped: Vec<String>,
    },
    /// A JSON object of objects could hold a row or a column under each key.
    JsonOrientation {
        /// Whether each outer key was read as a row.
        outer_keys_are_rows: bool,
    },
    /// Formula cells that were saved without a result are missing values.
    UncachedFormulas {
        /// How many.
        cell_count: usize,
        /// The line of the first.
        line: usize,
    },
    /// A file lacks columns that others have, so its rows have missing values there.
    AbsentColumns {
        /// Their names.
        columns: Vec<String>,
    },
    /// The files of a union have more notes than are listed.
    MoreFileNotes {
        /// How many more.
        count: usize,
    },
    /// A note on one of several files that were read as one table.
    InFile {
        /// The file's name.
        file: String,
        /// The note. Its line is a line of that file.
        note: Box<Note>,
    },
    /// The header has several lines, such as one of units, and none of them is a row.
    HeaderLines {
        /// How many.
        lines: usize,
    },
    /// An ARFF file gives rows weights, but each row counts once.
    Weights,
    /// A total or an average is left out.
    Total {
        /// Its line.
        line: usize,
    },
    /// Rows with the wrong number of cells are left out.
    Misaligned {
        /// How many.
        rows: usize,
        /// The line of the first.
        line: usize,
    },
    /// Text in a numeric column counts as a missing value.
    NotANumber {
        /// The line of the first such cell.
        line: usize,
        /// That cell's text.
        cell: String,
        /// The column's name.
        column: String,
        /// How many more such cells the column has.
        others: usize,
    },
    /// A missing-value code, such as −999, was detected.
    GapCode {
        /// The number.
        code: f64,
        /// The name of the feature that has it.
        feature: String,
    },
    /// Some of the columns' names are in another encoding than they were read in.
    NamesNotUtf8,
    /// Rows with missing values are left out.
    RowsWithGaps {
        /// How many.
        rows: usize,
        /// The line of the first.
        line: usize,
    },
    /// Missing values are imputed, but rows with no values at all are left out.
    EmptyRows {
        /// How many.
        rows: usize,
        /// The line of the first.
        line: usize,
    },
    /// Missing values are imputed, but rows that lack more than half of the features are left out.
    MostlyEmptyRows {
        /// How many.
        rows: usize,
        /// The line of the first.
        line: usize,
    },
    /// Missing values are imputed with their column's mean.
    GapsFilled,
    /// Missing values are imputed from rows that are similar in the other features.
    GapsFilledFromAlike,
}

impl Note {
    pub(crate) fn with_file(self, file: &str) -> Self {
        Self::InFile {
            file: file.into(),
            note: Box::new(self),
        }
    }

    /// Returns the note's line in the parsed table, if it has one. The line of `UncachedFormulas` is
    /// a row of its own sheet, even in a union, so it must not be relocated.
    pub(crate) fn line_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Total { line }
            | Self::Misaligned { line, .. }
            | Self::NotANumber { line, .. }
            | Self::RowsWithGaps { line, .. }
            | Self::EmptyRows { line, .. }
            | Self::MostlyEmptyRows { line, .. } => Some(line),
            _ => None,
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut write_skipped_rows = |rows: &usize, reason: &str, line: &usize| {
            let rows = format_count(*rows, "row");
            write!(f, "skipped {rows} with {reason}, the first on line {line}")
        };
        match self {
            Self::Misaligned { rows, line } => {
                write_skipped_rows(rows, "the wrong number of cells", line)
            }
            Self::RowsWithGaps { rows, line } => write_skipped_rows(rows, "missing values", line),
            Self::EmptyRows { rows, line } => write_skipped_rows(rows, "no values", line),
            Self::MostlyEmptyRows { rows, line } => {
                write_skipped_rows(rows, "most values missing", line)
            }
            Self::Sheet { opened, others } => {
                let others = format_quoted_names(others, MAX_LISTED_NAMES);
                write!(
                    f,
                    "opened the sheet {}, and not {others}",
                    quote_text(opened)
                )
            }
            Self::Skipped { opened, skipped } => write!(
                f,
                "read {}, and not {}",
                format_quoted_names(opened, MAX_LISTED_NAMES),
                format_quoted_names(skipped, MAX_LISTED_NAMES)
            ),
            Self::JsonOrientation {
                outer_keys_are_rows,
            } => {
                let axis = if *outer_keys_are_rows {
                    "row"
                } else {
                    "column"
                };
                write!(
                    f,
                    "each outer key of this JSON is read as a {axis}; if that is wrong, save it as a list of records"
                )
            }
            Self::UncachedFormulas { cell_count, line } => write!(
                f,
                "{} with no saved result read as missing, the first on line {line}; open the \
                 workbook in a spreadsheet and save it",
                format_count(*cell_count, "formula")
            ),
            Self::AbsentColumns { columns } => write!(
                f,
                "this file lacks {}, which its rows have as missing values",
                format_quoted_names(columns, MAX_LISTED_NAMES)
            ),
            Self::MoreFileNotes { count } => {
                write!(
                    f,
                    "and {} on single files",
                    format_count(*count, "more note")
                )
            }
            Self::InFile { file, note } => write!(f, "{}: {note}", escape_controls(file)),
            Self::HeaderLines { lines } => write!(f, "the header takes {lines} lines"),
            Self::Weights => f.write_str("some rows have a weight, but each counts once"),
            Self::GapsFilledFromAlike => {
                f.write_str("missing values are imputed from similar rows")
            }
            Self::Total { line } => {
                write!(f, "line {line} is a total or an average, and is skipped")
            }
            Self::NotANumber {
                line,
                cell,
                column,
                others,
            } => {
                write!(
                    f,
                    "line {line}: {} in {} is not a number",
                    quote_text(cell),
                    quote_text(column)
                )?;
                if *others > 0 {
                    write!(f, ", like {} there", format_count(*others, "other cell"))?;
                }
                f.write_str(", and counts as missing")
            }
            Self::GapCode { code, feature } => {
                write!(
                    f,
                    "{code} in {} lies far from all its other values",
                    quote_text(feature)
                )?;
                f.write_str(", and counts as missing")
            }
            Self::NamesNotUtf8 => f.write_str("some names are not UTF-8"),
            Self::GapsFilled => f.write_str("missing values are imputed with their column's mean"),
        }
    }
}
