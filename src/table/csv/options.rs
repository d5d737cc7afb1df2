//! Options that override what is otherwise inferred from a file.

use std::fmt;
use std::str::FromStr;

use super::syntax::WHITESPACE_DELIMITER;
use crate::error::ReadError;
use crate::table::cells::GapCodes;
use crate::table::numbers::DecimalMark;

/// Options for reading a table. Each field that is `None` is inferred from the file.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(alias("ReadOptions", "dialect"))]
pub struct Reading {
    /// A workbook's sheet, by name or by 1-based number.
    pub sheet: Option<String>,
    /// The field delimiter.
    pub delimiter: Option<Delimiter>,
    /// The decimal mark of every column.
    pub decimal: Option<DecimalMark>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// The file's encoding. A byte-order mark takes precedence.
    pub encoding: Option<Encoding>,
    /// Missing-value codes in addition to the built-in ones.
    #[doc(alias("missing_values", "na_values"))]
    pub gaps: Option<GapCodes>,
}

impl AsRef<Reading> for Reading {
    fn as_ref(&self) -> &Reading {
        self
    }
}

/// A field delimiter. It is parsed from a punctuation character, from `tab`, or from `space` for
/// any run of spaces and tabs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delimiter(u8);

impl Delimiter {
    pub(crate) fn to_byte(self) -> u8 {
        self.0
    }
}

impl FromStr for Delimiter {
    type Err = ReadError;

    fn from_str(text: &str) -> Result<Self, ReadError> {
        /// These quote a cell, end a line, or are part of a number.
        const RESERVED_BYTES: &[u8] = b"\"\r\n.+-";
        let byte = match text {
            "tab" | "\\t" => b'\t',
            "space" | "spaces" | "whitespace" => WHITESPACE_DELIMITER,
            "comma" => b',',
            "semicolon" => b';',
            "bar" | "pipe" => b'|',
            _ => match text.as_bytes() {
                [byte] if !byte.is_ascii_alphanumeric() && !RESERVED_BYTES.contains(byte) => *byte,
                _ => {
                    return Err(ReadError::BadDelimiter { typed: text.into() });
                }
            },
        };
        Ok(Self(byte))
    }
}

impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            b'\t' => f.write_str("tab"),
            WHITESPACE_DELIMITER => f.write_str("space"),
            byte => write!(f, "{}", char::from(byte)),
        }
    }
}

/// A text encoding. It is parsed from a name such as `windows-1250` or `utf-16le`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Encoding {
    pub(crate) fn codec(self) -> &'static encoding_rs::Encoding {
        self.0
    }
}

impl FromStr for Encoding {
    type Err = ReadError;

    fn from_str(name: &str) -> Result<Self, ReadError> {
        match encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()) {
            Some(codec) => Ok(Self(codec)),
            None => Err(ReadError::UnknownEncoding { name: name.into() }),
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.name().to_ascii_lowercase())
    }
}
