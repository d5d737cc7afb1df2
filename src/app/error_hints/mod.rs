//! Formats library errors and notes for the command line, adding the flag that fixes each problem.

mod parameters;
mod table;

pub(crate) use parameters::{find_offending_setting, format_error, format_notes};
pub(crate) use table::format_note;
