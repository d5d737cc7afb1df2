//! The decoders of the `formats` feature. Each decompresses its input or converts it to CSV.
//!
//! | File | Job |
//! |---|---|
//! | `dispatch` | Calling the decoder of a detected format |
//! | `gzip`, `archive` | Decompressing gzip, and finding the table in a zip |
//! | `workbook/`, `json/` | A sheet, or a list of records, as CSV |
//! | `parquet/` | Parquet, whose columns are decoded only when they are needed |
//! | `typed_cells` | A number, date or duration as CSV |

mod archive;
mod dispatch;
mod gzip;
mod json;
mod parquet;
mod typed_cells;
mod workbook;

pub(crate) use dispatch::decode;
