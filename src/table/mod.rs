//! From bytes to a [`Table`] whose columns have roles, and back to the labelled file.
//!
//! | Module | Job |
//! |---|---|
//! | `input/`, `formats/` | Bytes from a source, and other formats converted to CSV |
//! | `csv/`, `sniff/` | Decoding, dialect detection and row splitting |
//! | `cells/`, `numbers/`, `scan/` | Cell values, and the type and number format of each column |
//! | `roles/` | Column roles: inference and user overrides |
//! | `parsed_table`, `storage`, `row_id` | The table, its cell storage, and stable row IDs |
//! | `load` | The steps of reading, in order |
//! | `row_names`, `filter`, `sorting`, `dates` | Row names, row filters, sort keys and dates |
//! | `column_summary` | Each column's range, missing count and histogram, for display |
//! | `write/` | The file's original text with edits applied or labels added |

mod cells;
mod column_summary;
mod csv;
mod dates;
mod filter;
mod formats;
pub(crate) mod input;
mod load;
pub(crate) mod numbers;
mod parsed_table;
mod roles;
mod row_id;
mod row_names;
pub(crate) mod scan;
mod sniff;
mod sorting;
mod storage;
pub(crate) mod write;

pub use cells::GapCodes;
pub(crate) use cells::{CategoryLookup, is_missing, is_missing_category};
pub(crate) use column_summary::ColumnSummary;
pub(crate) use csv::{
    CellCache, CellStart, ChunkPosition, DeclaredType, Header, IndexedRows, Input, Layout,
    Splitter, Text, count_line_breaks,
};
pub use csv::{Delimiter, Encoding, Reading};
pub(crate) use filter::Filter;
pub(crate) use formats::is_catching_panic;
pub use input::Source;
pub(crate) use input::{CANVAS_AXIS_RANGE, SAMPLES};
pub use numbers::DecimalMark;
pub(crate) use numbers::{
    Affixes, Notation, detect_affixes, is_non_response, is_number, parse_boolean,
};
pub use parsed_table::Table;
pub(crate) use roles::{
    CLUSTER_COLUMN, ColumnName, REASON_COLUMN, Roles, SCORE_COLUMN, ScaleOverride, quote_list_item,
    split_list,
};
pub use roles::{ClassChoice, ColumnList, Columns, Missing, Reason, Role, Verdict};
pub(crate) use row_id::RowId;
pub(crate) use row_names::RowNameColumn;
pub(crate) use scan::{
    ALWAYS_TOLERATED_TYPOS, Column, ColumnStats, ColumnType, FormatInferrer, ScanResult, ScanStats,
    sample_row_indices,
};
pub(crate) use write::{CellStyle, CellWriter, NewColumn, write_with_formula_escaping};
pub use write::{Cells, Edit};
