//! Detects a file's type from its magic bytes. The file name is ignored.

use encoding_rs::{Encoding, UTF_8};

use super::json_prefix::starts_like_json;
use crate::error::{ReadError, Unread};
use crate::table::sniff::delimiter;

/// Enough for tar's magic number, and for the white space before JSON's first bracket.
pub(crate) const SNIFFED_BYTES: u64 = 1024;

/// A format whose reader needs the `formats` feature.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileFormat {
    Gzip,
    Zstandard,
    /// An archive, or an xlsx, xlsb or ods workbook.
    Zip,
    /// Microsoft's compound file: an xls workbook or an encrypted one.
    Compound,
    Parquet,
    /// It has no magic number, so [`FileType::detect`] reports it as text.
    Json(&'static Encoding),
}

impl FileFormat {
    /// The error for a file of this format in a build without its reader.
    #[cfg_attr(feature = "formats", allow(dead_code))]
    pub(super) fn to_disabled_error(self) -> ReadError {
        let format = match self {
            Self::Gzip => "a gzip file",
            Self::Zstandard => "a Zstandard file",
            Self::Zip => "a zip file or an xlsx, xlsb or ods workbook",
            Self::Compound => "an xls workbook",
            Self::Parquet => "a Parquet file",
            Self::Json(_) => "JSON",
        };
        ReadError::FeatureDisabled { format }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileType {
    Encoded(FileFormat),
    EncryptedParquet,
    Unsupported(Unread),
    Text,
}

/// The byte offset, the magic bytes and the file type.
#[rustfmt::skip]
const MAGIC_NUMBERS: &[(usize, &[u8], FileType)] = &[
    (0, b"\x1f\x8b", FileType::Encoded(FileFormat::Gzip)),
    (0, b"\x28\xb5\x2f\xfd", FileType::Encoded(FileFormat::Zstandard)),
    // A skippable frame, which pzstd begins with.
    (0, b"\x50\x2a\x4d\x18", FileType::Encoded(FileFormat::Zstandard)),
    (0, b"PK\x03\x04", FileType::Encoded(FileFormat::Zip)),
    (0, b"PK\x05\x06", FileType::Encoded(FileFormat::Zip)),
    (0, b"\xd0\xcf\x11\xe0", FileType::Encoded(FileFormat::Compound)),
    (0, b"SQLite format 3\0", FileType::Unsupported(Unread::Sqlite)),
    (8, b"DUCK\x40\0", FileType::Unsupported(Unread::DuckDb)),
    (0, b"\xfd7zXZ\0", FileType::Unsupported(Unread::Xz)),
    (4, b"1AY&SY", FileType::Unsupported(Unread::Bzip2)),
    (0, b"\x04\x22\x4d\x18", FileType::Unsupported(Unread::Lz4)),
    (0, b"7z\xbc\xaf\x27\x1c", FileType::Unsupported(Unread::SevenZip)),
    (0, b"Rar!\x1a\x07", FileType::Unsupported(Unread::Rar)),
    (257, b"ustar\0", FileType::Unsupported(Unread::Tar)),
    (257, b"ustar  \0", FileType::Unsupported(Unread::Tar)),
    (0, b"ARROW1\0", FileType::Unsupported(Unread::Arrow)),
    (0, b"\x93NUMPY", FileType::Unsupported(Unread::NumPy)),
    (0, b"\x89HDF", FileType::Unsupported(Unread::Hdf5)),
    (0, b"$FL2@(#)", FileType::Unsupported(Unread::Spss)),
    (0, b"$FL3@(#)", FileType::Unsupported(Unread::Spss)),
    (0, b"<stata_dta>", FileType::Unsupported(Unread::Stata)),
    (12, b"\xc2\xea\x81\x60", FileType::Unsupported(Unread::Sas)),
    (0, b"X\n\0\0\0", FileType::Unsupported(Unread::Rds)),
    (0, b"RDX2\n", FileType::Unsupported(Unread::RData)),
    (0, b"RDX3\n", FileType::Unsupported(Unread::RData)),
    (0, b"HEADER RECORD*******LIB", FileType::Unsupported(Unread::SasTransport)),
    (0, b"Obj\x01", FileType::Unsupported(Unread::Avro)),
    (0, b"\xff\xff\xff\xff", FileType::Unsupported(Unread::Arrow)),
    (0, b"MATLAB 5.0 MAT", FileType::Unsupported(Unread::Matlab)),
    (0, b"MATLAB 7.3 MAT", FileType::Unsupported(Unread::Matlab)),
    (0, b"CDF\x01", FileType::Unsupported(Unread::NetCdf)),
    (0, b"CDF\x02", FileType::Unsupported(Unread::NetCdf)),
    (4, b"Standard Jet DB", FileType::Unsupported(Unread::Access)),
    (4, b"Standard ACE DB", FileType::Unsupported(Unread::Access)),
    (0, b"\x1f\x9d", FileType::Unsupported(Unread::UnixCompress)),
    (0, b"\x5d\0\0", FileType::Unsupported(Unread::Lzma)),
    (0, b"\x89PNG", FileType::Unsupported(Unread::Image)),
    (0, b"\xff\xd8\xff", FileType::Unsupported(Unread::Image)),
    (0, b"%PDF-", FileType::Unsupported(Unread::Pdf)),
];
const MARKUP_PREFIXES: [&[u8]; 4] = [b"<!doctype html", b"<html", b"<table", b"<?xml"];

impl FileType {
    pub fn detect(first_bytes: &[u8]) -> Self {
        let has_magic = |offset: usize, magic: &[u8]| {
            first_bytes.get(offset..offset + magic.len()) == Some(magic)
        };
        if let Some((.., file_type)) = MAGIC_NUMBERS
            .iter()
            .find(|(offset, magic, _)| has_magic(*offset, magic))
        {
            return *file_type;
        }
        let text = first_bytes.trim_ascii_start().to_ascii_lowercase();
        // An alphabetic magic number could also start a column name, so require a control byte as
        // well.
        let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        let is_binary = first_bytes.iter().any(is_control);
        match first_bytes {
            [b'P', b'A', b'R', b'1', ..] if is_binary => Self::Encoded(FileFormat::Parquet),
            [b'P', b'A', b'R', b'E', ..] if is_binary => Self::EncryptedParquet,
            [b'O', b'R', b'C', ..] if is_binary => Self::Unsupported(Unread::Orc),
            [b'F', b'E', b'A', b'1', ..] if is_binary => Self::Unsupported(Unread::Arrow),
            // Before Stata 13: the release, the byte order and the file type.
            [102..=115, 1 | 2, 1, ..] => Self::Unsupported(Unread::Stata),
            // The PROTO opcode and its version.
            [0x80, 2..=5, ..] => Self::Unsupported(Unread::Pickle),
            _ if MARKUP_PREFIXES.iter().any(|tag| text.starts_with(tag)) => {
                Self::Unsupported(Unread::Markup)
            }
            _ => Self::Text,
        }
    }
}

/// Whether a file that begins with these bytes could be a table, and is not prose.
pub(crate) fn is_tabular(first_bytes: &[u8]) -> bool {
    match FileType::detect(first_bytes) {
        FileType::Text => {
            let text = UTF_8.decode(first_bytes).0;
            starts_like_json(text.as_bytes()) || delimiter::is_delimited(text.as_bytes())
        }
        FileType::Unsupported(format) => {
            !matches!(format, Unread::Markup | Unread::Pdf | Unread::Image)
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disabled_format_error_names_the_format_and_the_feature() {
        let cases: [(&[u8], &str); 5] = [
            (b"\x1f\x8b\x08", "a gzip file"),
            (b"\x28\xb5\x2f\xfd", "a Zstandard file"),
            (b"PK\x03\x04", "a zip file or an xlsx, xlsb or ods workbook"),
            (b"\xd0\xcf\x11\xe0", "an xls workbook"),
            (b"PAR1\x15\x00", "a Parquet file"),
        ];
        for (first_bytes, name) in cases {
            let FileType::Encoded(format) = FileType::detect(first_bytes) else {
                panic!("{name} was not detected");
            };
            assert_eq!(
                format.to_disabled_error().to_string(),
                format!("this is {name}, and alike was built without its cargo feature `formats`")
            );
        }
    }
}
