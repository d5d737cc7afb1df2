//! Decodes delimited text and splits it into records and cells.

mod byte_reader;
mod cell_cache;
mod layout;
mod line_map;
mod options;
mod parallel_split;
mod record;
mod repeated_header;
mod rows;
mod source_format;
mod syntax;
mod text;

pub(crate) use byte_reader::Input;
pub(crate) use cell_cache::{CellCache, CellStart};
pub(crate) use layout::{DeclaredType, Header, Layout, SOURCE_FILE_COLUMN, SOURCE_KEY_COLUMN};
pub(crate) use line_map::LineMap;
pub(super) use line_map::LineRun;
pub use options::{Delimiter, Encoding, Reading};
pub(crate) use record::{Splitter, UnclosedQuote, count_line_breaks, is_comment};
pub(super) use record::{find_line_end, get_line_number};
pub(crate) use rows::{ChunkPosition, IndexedRows};
pub(crate) use source_format::{ConvertedTable, Metadata, SourceFormat};
pub(crate) use syntax::{Quoting, Syntax, WHITESPACE_DELIMITER};
pub(crate) use text::{SourceInfo, Text};
