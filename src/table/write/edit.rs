//! Row edits and their text syntax. Edits are data, so they can be undone, printed and replayed.

use std::fmt;
use std::str::FromStr;

use crate::error::ColumnError;
use crate::text::format_exact;

/// A value for each column, or `None` to leave that cell unchanged.
pub type Cells = Vec<Option<f64>>;

/// A change to a table's rows. Row indices are zero-based, and refer to the table after all earlier
/// edits.
///
/// The text syntax is `add 1,2`, `move 5 3,4` or `delete 7`, with one-based row numbers.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Adds a row at the end, above any totals.
    Add(Cells),
    /// Gives a row new values.
    Move(usize, Cells),
    /// Removes a row.
    Delete(usize),
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Add(cells) => write!(f, "add {}", format_cells(cells)),
            Self::Move(row, cells) => write!(f, "move {} {}", row + 1, format_cells(cells)),
            Self::Delete(row) => write!(f, "delete {}", row + 1),
        }
    }
}

impl FromStr for Edit {
    type Err = ColumnError;

    fn from_str(text: &str) -> Result<Self, ColumnError> {
        parse_edit(text).ok_or_else(|| ColumnError::BadEdit { edit: text.into() })
    }
}

/// Parses `add 1,2`, `move 5 3,4` or `delete 7`, with one-based row numbers. An `add` needs at
/// least one value.
fn parse_edit(text: &str) -> Option<Edit> {
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        ["add", cells] => {
            let cells = parse_cells(cells)?;
            cells
                .iter()
                .any(Option::is_some)
                .then_some(Edit::Add(cells))
        }
        ["move", row, cells] => Some(Edit::Move(parse_row(row)?, parse_cells(cells)?)),
        ["delete", row] => Some(Edit::Delete(parse_row(row)?)),
        _ => None,
    }
}

fn parse_row(text: &str) -> Option<usize> {
    text.parse::<usize>().ok()?.checked_sub(1)
}

/// Parses comma-separated finite numbers, where an empty cell is `None`. Returns `None` if any
/// other cell is invalid.
fn parse_cells(text: &str) -> Option<Cells> {
    let mut cells = Vec::new();
    for cell in text.split(',') {
        if cell.is_empty() {
            cells.push(None);
        } else {
            let value = cell.parse().ok().filter(|value: &f64| value.is_finite())?;
            cells.push(Some(value));
        }
    }
    Some(cells)
}

/// Formats `cells` for `parse_cells`, without trailing empty cells. Returns `,` if all are empty.
fn format_cells(cells: &Cells) -> String {
    let formatted: Vec<String> = cells
        .iter()
        .map(|cell| cell.map(format_exact).unwrap_or_default())
        .collect();
    match formatted.join(",").trim_end_matches(',') {
        // A move that changes nothing must still be parseable.
        "" => ",".into(),
        text => text.into(),
    }
}
