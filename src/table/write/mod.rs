//! Writes a table by changing its original text as little as possible.
//!
//! `labelled` adds columns of `cells`. `edit` defines a row edit, `resolved_edits` computes the net
//! effect of a list of them, and `edited` applies it. `formula_escape` prevents CSV injection.

mod cells;
mod edit;
mod edited;
mod formula_escape;
pub(crate) mod labelled;
mod resolved_edits;

pub(crate) use cells::{CellStyle, CellWriter, NewColumn};
pub use edit::{Cells, Edit};
pub(crate) use formula_escape::write_with_formula_escaping;
