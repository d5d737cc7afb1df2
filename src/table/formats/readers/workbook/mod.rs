//! Converts a workbook's sheet to CSV, one line per row. A formula gives its cached result.
//!
//! | File | Job |
//! |---|---|
//! | `reader` | Opening the workbook, and reading the cells of one sheet |
//! | `sheet` | Typed cells as CSV, with one scale for each column |
//! | `number_format` | The number formats that change how a value is read |
//! | `xls_formats`, `xlsb_formats`, `ods_formats` | Each cell's number format, which calamine reports for xlsx only |

mod number_format;
mod ods_formats;
mod reader;
mod sheet;
mod xls_formats;
mod xlsb_formats;

pub(crate) use reader::to_csv;

const FORMAT_NAME: &str = "workbook";
