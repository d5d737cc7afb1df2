//! Converts a table in JSON to CSV.
//!
//! | File | Job |
//! |---|---|
//! | `syntax` | Splitting a value into its raw parts |
//! | `search` | Finding the table in a document: records, arrays or columns |
//! | `keyed` | An object of objects, whose keys may name rows or columns |
//! | `table` | The table that was found |
//! | `columns` | The tree of keys that name its columns |
//! | `convert` | Its rows as CSV |

mod columns;
mod convert;
mod keyed;
mod search;
mod syntax;
mod table;

pub(crate) use convert::to_csv;
