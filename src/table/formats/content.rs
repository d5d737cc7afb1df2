//! The input of a format's decoder, and its result.

use std::fs::File;
use std::io::Read;

use super::columnar_file::ColumnarFile;
use super::magic::FileFormat;
use crate::Watch;
use crate::note::Note;
use crate::table::csv::{ConvertedTable, Reading};

/// A byte stream whose format has been detected.
pub(crate) struct EncodedInput<'a> {
    pub format: FileFormat,
    pub reader: Box<dyn Read + 'a>,
    /// A handle to the same bytes, if they come from a seekable file.
    pub file: Option<File>,
    /// The description of this read for error messages.
    pub action: &'a str,
    pub options: &'a Reading,
    pub watch: &'a Watch,
}

/// The result of removing one layer of encoding.
pub(crate) enum Content<'a> {
    /// Decompressed bytes of any format, with a note that lists an archive's skipped members.
    Stream(Box<dyn Read + 'a>, Option<Note>),
    Csv(ConvertedTable),
    Parquet(Box<dyn ColumnarFile>),
}
