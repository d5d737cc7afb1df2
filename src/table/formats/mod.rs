//! Detects a file's format, and decodes the formats other than delimited text.
//!
//! Detection is always compiled. `readers/` and its dependencies need the `formats` feature, and
//! [`decode`] is their only entry point.
//!
//! | File | Job |
//! |---|---|
//! | `magic`, `json_prefix`, `member_name` | File type detection by magic bytes, by JSON syntax and by name |
//! | `content` | The input and the result of [`decode`] |
//! | `columnar_file` | The interface of an open Parquet file |
//! | `csv_text` | A text cell as CSV |
//! | `catch_panic` | Converting a reader's panic to an error |
//! | `readers/` | The decoders |

mod catch_panic;
mod columnar_file;
mod content;
mod csv_text;
mod json_prefix;
pub(super) mod magic;
mod member_name;
#[cfg(feature = "formats")]
mod readers;

pub(crate) use catch_panic::is_catching_panic;
pub(super) use columnar_file::ColumnarFile;
pub(super) use content::{Content, EncodedInput};
pub(super) use csv_text::push_text;
pub(super) use json_prefix::starts_like_json;
pub(super) use magic::{FileFormat, FileType, is_tabular};
pub(super) use member_name::{MemberKind, is_documentation, is_hidden};
#[cfg(feature = "formats")]
pub(super) use readers::decode;

/// Without the readers, every format is rejected.
#[cfg(not(feature = "formats"))]
pub(super) fn decode<T>(
    input: EncodedInput,
    _consume: impl FnOnce(Content) -> crate::Result<T>,
) -> crate::Result<T> {
    Err(input.format.to_disabled_error().into())
}
