//! A table that was found in a JSON document. Its values are still raw JSON.

use std::borrow::Cow;

use crate::note::Note;

#[derive(Default)]
pub(super) struct JsonTable<'a> {
    /// An object, an array or a scalar for each row. Empty if the table is stored by column.
    pub rows: Vec<&'a str>,
    /// The names of the items of rows that are arrays, if the document gives them.
    pub item_names: Vec<Cow<'a, str>>,
    /// The rows' labels, which become the first column.
    pub index: Option<Vec<Cow<'a, str>>>,
    /// Columns that are stored apart from the rows, each with a value for every row.
    pub columns: Vec<(Cow<'a, str>, Vec<&'a str>)>,
    /// If several lists were concatenated: the key of each, and the row at which it ends.
    pub sources: Vec<(Cow<'a, str>, usize)>,
    pub notes: Vec<Note>,
}

impl<'a> JsonTable<'a> {
    pub fn from_rows(rows: Vec<&'a str>) -> Self {
        Self {
            rows,
            ..Self::default()
        }
    }

    pub fn row_count(&self) -> usize {
        self.columns
            .first()
            .map_or(self.rows.len(), |(_, values)| values.len())
    }

    /// Sets the row labels. pandas' default index 0, 1, 2, … carries no information and is dropped.
    pub fn with_index(mut self, labels: Vec<Cow<'a, str>>) -> Self {
        self.index = (!is_range_index(labels.iter())).then_some(labels);
        self
    }
}

/// Whether `labels` are 0, 1, 2, … in order.
pub(super) fn is_range_index<'a>(labels: impl Iterator<Item = &'a Cow<'a, str>>) -> bool {
    labels
        .enumerate()
        .all(|(index, label)| label.parse() == Ok(index))
}
