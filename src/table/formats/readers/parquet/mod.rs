//! Reads Parquet. The file stays open and a column is decoded whenever it is needed, so memory use
//! depends only on the columns in use.
//!
//! | File | Job |
//! |---|---|
//! | `storage` | The file's bytes, for several threads |
//! | `arrow_metadata` | The types that Arrow and pandas store in the key-value metadata |
//! | `logical_type`, `period` | A physical value as a number, and as text |
//! | `cursor` | The values of one column in one row group |
//! | `file` | The whole table: its numbers, and its lines as CSV |
//! | `column_stats` | The type and statistics of each column |

mod arrow_metadata;
mod column_stats;
mod cursor;
mod file;
mod logical_type;
mod period;
mod storage;

pub(crate) use file::ParquetFile;
pub(crate) use storage::Storage;

const FORMAT_NAME: &str = "Parquet file";
