//! The format that a table had before conversion to CSV, and its metadata.

use std::sync::Arc;

use super::layout::DeclaredType;
use super::line_map::LineMap;
use crate::note::Note;

/// The original format of a table's text.
///
/// In text converted from a typed format, an unquoted cell never has a decimal comma or points as
/// thousands separators, and a text cell whose value could depend on the decimal mark is quoted. So
/// a typed number keeps its value, and only text is inferred.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum SourceFormat {
    /// The file's original text, not converted.
    #[default]
    Delimited,
    /// Converted from a grid of cells, which may have titles and notes, and may lack a header.
    Grid,
    /// Converted from records: a line of names, and then a line for each record.
    Records,
}

/// What a file says about its table, besides the cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Metadata {
    /// The declared type of each column. Empty if the format has none.
    pub declared_types: Vec<DeclaredType>,
    /// What was skipped or assumed while the file was opened.
    pub notes: Vec<Note>,
    /// The whole workbook, for opening another sheet.
    pub workbook: Option<Arc<Vec<u8>>>,
    /// Empty unless the table is a union of several files.
    pub line_map: LineMap,
}

impl Metadata {
    pub fn from_declared_types(declared_types: Vec<DeclaredType>) -> Arc<Self> {
        Arc::new(Self {
            declared_types,
            ..Self::default()
        })
    }

    pub fn is_union(&self) -> bool {
        !self.line_map.is_empty()
    }
}

/// A table converted to CSV from another format.
pub(crate) struct ConvertedTable {
    pub csv: Vec<u8>,
    pub source_format: SourceFormat,
    pub metadata: Metadata,
}
