//! Why bytes could not be read as a table.

use std::io;

use crate::limits;
use crate::text::{
    escape_controls, format_count, format_quoted_names, format_thousands, quote_text,
};

/// The maximum number of names in a message, which is enough to choose from.
const MAX_LISTED_NAMES: usize = 8;

/// Why bytes could not be read as a table. Lines count from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// No built-in table has this name.
    #[error("there is no sample {}; there are {}", quote_text(.name), .known.join(", "))]
    UnknownSample {
        /// The name that was asked for.
        name: String,
        /// The samples that there are.
        known: Vec<&'static str>,
    },
    /// The text names no encoding.
    #[error("encoding {} is not known", quote_text(.name))]
    UnknownEncoding {
        /// The name that was asked for.
        name: String,
    },
    /// The text names nothing that can separate cells.
    #[error("delimiter must be one punctuation character, tab or space, not {}", quote_text(.typed))]
    BadDelimiter {
        /// What was asked for.
        typed: String,
    },
    /// The bytes may be UTF-16 without a byte-order mark.
    #[error("this is not a text table")]
    NotText,
    /// The bytes are binary data with no known signature.
    #[error("this is not a text table, nor any binary format that alike knows")]
    UnknownBinary,
    /// The file needs a password or a key.
    #[error("this {kind} is encrypted; save a copy without the password")]
    Encrypted {
        /// What it is, such as `workbook`.
        kind: &'static str,
    },
    /// The file is intact, but alike has no decoder for its compression.
    #[error("this {kind} is compressed with {method}, which alike does not read")]
    UnsupportedCompression {
        /// What it is, such as `zip file`.
        kind: &'static str,
        /// The name of the compression method.
        method: String,
    },
    /// A sheet holds formulas that were saved without their results, and no numbers.
    #[error("the sheet's formulas have no saved results; open it in a spreadsheet and save it")]
    UncachedFormulas,
    /// A directory has no file that could be a table.
    #[error("this directory holds no table, and only subdirectories named column=value are read")]
    NoTableInDirectory,
    /// Two files that were to be read as one table have too few columns in common.
    #[error(
        "{} and {} are not parts of one table: the first has the columns {}, and the second {}",
        quote_text(&.files[0]),
        quote_text(&.files[1]),
        format_quoted_names(&.columns[0], MAX_LISTED_NAMES),
        format_quoted_names(&.columns[1], MAX_LISTED_NAMES)
    )]
    DifferentTables {
        /// The files' names.
        files: Box<[String; 2]>,
        /// The column names of each.
        columns: Box<[Vec<String>; 2]>,
    },
    /// The header of one file of a union gives a column another unit than an earlier file's does.
    #[error("column {} is in {}, and in {} in an earlier file", quote_text(.column), quote_text(&.units[0]), quote_text(&.units[1]))]
    DifferentUnits {
        /// The column's name.
        column: String,
        /// Its unit in this file, and in the earlier one.
        units: Box<[String; 2]>,
    },
    /// The header comes again with other columns or in another order, as when files are concatenated.
    #[error("line {line} repeats the header with other columns or in another order")]
    HeaderChanges {
        /// That line.
        line: usize,
    },
    /// The file is of a format that is not read.
    #[error("this is {format}, which alike does not read")]
    Unread {
        /// Which it is.
        format: Unread,
    },
    /// The file's reader is not compiled, because the `formats` feature is disabled.
    #[error("this is {format}, and alike was built without its cargo feature `formats`")]
    FeatureDisabled {
        /// What it is, such as `a Parquet file`.
        format: &'static str,
    },
    /// The format's decoder rejected the file.
    #[error("this {kind} cannot be read, and may be damaged or cut short: {cause}")]
    Damaged {
        /// What it seemed to be, such as `workbook`.
        kind: &'static str,
        /// The decoder's message.
        cause: String,
    },
    /// A Parquet file was written over while it was in use.
    #[error("the file has changed since it was opened; open it again")]
    Changed,
    /// A zip file holds no table, or several.
    #[error("this zip file holds {}", match &.members[..] {
        [] => "no table".into(),
        several => format!("more than one table: {}", format_quoted_names(several, MAX_LISTED_NAMES)),
    })]
    NotOneTable {
        /// Those that could be the table.
        members: Vec<String>,
    },
    /// A workbook has no sheet of this name or number.
    #[error("there is no sheet {}; there are {}", quote_text(.name), format_quoted_names(.known, MAX_LISTED_NAMES))]
    NoSuchSheet {
        /// What was asked for.
        name: String,
        /// The sheets that there are.
        known: Vec<String>,
    },
    /// A sheet was asked for, of a file that is no workbook.
    #[error("this is not a workbook, and has no sheets")]
    NoSheets,
    /// The text is JSON, but holds no table.
    #[error("this JSON is not records, rows or columns; save it as a list of objects")]
    Json,
    /// The text begins as JSON, but is none.
    #[error("line {line}: this JSON is {}", if *.is_cut_short { "cut short" } else { "damaged" })]
    DamagedJson {
        /// Where that shows.
        line: usize,
        /// Whether it only lacks its end.
        is_cut_short: bool,
    },
    /// The text is blank.
    #[error("the table is empty")]
    Empty,
    /// Nothing follows the header.
    #[error("the table has a header but no rows")]
    NoRows,
    /// The bytes do not fit the encoding.
    #[error("a line ends inside a character of {encoding}")]
    BrokenCharacter {
        /// The name of the encoding that they were read in.
        encoding: &'static str,
    },
    /// A quoted cell never ends.
    #[error(
        "line {line}: a quote opens and is not closed; close it, or write a quote inside a \
         quoted cell twice"
    )]
    OpenQuote {
        /// Where the quote opens.
        line: usize,
    },
    /// Spaces separate the columns, and also stand inside their names.
    #[error(
        "line {line}: the names have spaces in them, and spaces separate the columns too; quote the \
         names, or save the table as CSV"
    )]
    SpacesInNames {
        /// The header's line.
        line: usize,
    },
    /// Many rows have the wrong number of cells.
    #[error("line {line} has {cells} cells where the table has {width}, as do many more")]
    Misaligned {
        /// The first such row's line.
        line: usize,
        /// How many cells it has.
        cells: usize,
        /// How many it should have.
        width: usize,
    },
    /// A number such as `1,234` reads in two ways, and no other cell decides between them.
    #[error(
        "line {line}: {} in column {} could have a decimal mark or a thousands mark",
        quote_text(.cell),
        quote_text(.column)
    )]
    AmbiguousMark {
        /// The cell's line.
        line: usize,
        /// The cell's text.
        cell: String,
        /// Its column's name.
        column: String,
    },
    /// A table that is read in parts shows its decimal mark too late.
    #[error(
        "column {} turns out to have another decimal mark than its first rows were read with",
        quote_text(.column)
    )]
    MarkChanges {
        /// The column's name.
        column: String,
    },
    /// An ARFF file lists only the values that are not zero.
    #[error("this ARFF file is sparse; save it with every value written out")]
    SparseArff,
    /// An ARFF file ends before its data.
    #[error("this ARFF file has no rows: it needs @attribute lines and then @data")]
    ArffWithoutRows,
    /// An ARFF file declares too many columns.
    #[error(
        "there are more attributes than the limit of {} columns",
        format_thousands(limits::MAX_COLUMNS)
    )]
    TooManyAttributes,
    /// A line has too many cells.
    #[error(
        "line {line} has more cells than the limit of {} columns",
        format_thousands(limits::MAX_COLUMNS)
    )]
    TooManyColumns {
        /// The line.
        line: usize,
    },
    /// A line has too many bytes.
    #[error(
        "a line is longer than the limit of {} bytes",
        format_thousands(limits::MAX_LINE_BYTES)
    )]
    LineTooLong,
    /// A stream has too many lines.
    #[error(
        "the table has more lines than the limit of {}",
        format_thousands(limits::MAX_ROWS)
    )]
    TooManyLines,
    /// The table has too many bytes.
    #[error(
        "the table is larger than the limit of {} bytes",
        format_thousands(limits::MAX_BYTES)
    )]
    TooManyBytes,
    /// The table has too many bytes as UTF-8.
    #[error(
        "once decoded, the table is larger than the limit of {} bytes",
        format_thousands(limits::MAX_BYTES)
    )]
    TooManyDecodedBytes,
    /// The table has too many rows or cells.
    #[error(
        "{} of {} exceed the limits of {} rows, {} columns and {} cells",
        format_count(*.rows, "row"),
        format_count(*.columns, "column"),
        format_thousands(limits::MAX_ROWS),
        format_thousands(limits::MAX_COLUMNS),
        format_thousands(limits::MAX_CELLS)
    )]
    TooManyCells {
        /// How many rows it has.
        rows: usize,
        /// How many columns it has.
        columns: usize,
    },
    /// The row offsets do not fit in memory.
    #[error("there is no memory for more than {} rows", format_thousands(*.rows))]
    OutOfMemory {
        /// How many did fit.
        rows: usize,
    },
}

impl From<ReadError> for io::Error {
    fn from(error: ReadError) -> Self {
        Self::other(error)
    }
}

impl ReadError {
    /// Fails if a table of this size exceeds the limits.
    pub(crate) fn check_size(row_count: usize, column_count: usize) -> Result<(), Self> {
        limits::is_within_limits(row_count, column_count)
            .then_some(())
            .ok_or(Self::TooManyCells {
                rows: row_count,
                columns: column_count,
            })
    }

    /// Returns a `map_err` adapter that reports a decoder's error as a damaged file of this `kind`.
    pub(crate) fn map_damaged<E: ToString>(kind: &'static str) -> impl Fn(E) -> Self {
        move |cause| Self::Damaged {
            kind,
            cause: escape_controls(&cause.to_string()).into(),
        }
    }
}

/// A file format that alike recognises but does not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is its name")]
#[doc(alias("unsupported_format"))]
pub enum Unread {
    #[strum(to_string = "an SQLite database")]
    Sqlite,
    #[strum(to_string = "a DuckDB database")]
    DuckDb,
    #[strum(to_string = "an xz file")]
    Xz,
    #[strum(to_string = "a bzip2 file")]
    Bzip2,
    #[strum(to_string = "an LZ4 file")]
    Lz4,
    #[strum(to_string = "a 7-Zip archive")]
    SevenZip,
    #[strum(to_string = "a RAR archive")]
    Rar,
    #[strum(to_string = "a tar archive")]
    Tar,
    #[strum(to_string = "an Arrow or Feather file")]
    Arrow,
    #[strum(to_string = "a NumPy array")]
    NumPy,
    #[strum(to_string = "an HDF5 file")]
    Hdf5,
    #[strum(to_string = "an SPSS file")]
    Spss,
    #[strum(to_string = "a Stata file")]
    Stata,
    #[strum(to_string = "a SAS file")]
    Sas,
    #[strum(to_string = "an R object")]
    Rds,
    #[strum(to_string = "an R workspace")]
    RData,
    #[strum(to_string = "a SAS transport file")]
    SasTransport,
    #[strum(to_string = "an Avro file")]
    Avro,
    #[strum(to_string = "an ORC file")]
    Orc,
    #[strum(to_string = "a Delta Lake table")]
    DeltaLake,
    #[strum(to_string = "a Python pickle")]
    Pickle,
    #[strum(to_string = "a MATLAB file")]
    Matlab,
    #[strum(to_string = "a NetCDF file")]
    NetCdf,
    #[strum(to_string = "an Access database")]
    Access,
    #[strum(to_string = "a file of Unix compress")]
    UnixCompress,
    #[strum(to_string = "an LZMA file")]
    Lzma,
    #[strum(to_string = "a Word or other Office document")]
    OfficeDocument,
    #[strum(to_string = "an image")]
    Image,
    #[strum(to_string = "a PDF document")]
    Pdf,
    #[strum(to_string = "HTML or XML")]
    Markup,
}
