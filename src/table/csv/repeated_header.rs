//! Detects a header that is repeated among the rows of concatenated files.

use std::sync::Arc;

use foldhash::HashMap;

use super::layout::{Header, Layout};
use super::record::Splitter;

pub(super) enum RecordKind {
    Row,
    SameHeader,
    /// Mostly the header's names, but in different columns.
    ChangedHeader,
}

#[derive(Clone, Default)]
pub(super) struct HeaderMatcher(Option<Arc<KnownHeader>>);

struct KnownHeader {
    line: Vec<u8>,
    /// Empty if rows could be mistaken for a header.
    index_by_name: HashMap<Vec<u8>, usize>,
    /// Whether a header could begin with each byte. It rules out nearly every row.
    is_first_byte: [bool; 256],
}

impl HeaderMatcher {
    /// Creates a matcher for the header line of `layout`. It matches nothing if there is no such
    /// line, or if the line has no ASCII letter.
    pub fn new(text: &[u8], layout: &Layout) -> Self {
        let line = match &layout.header {
            // A header of numbers could also be a row.
            Header::Line { range, .. }
                if text[range.clone()].iter().any(u8::is_ascii_alphabetic) =>
            {
                &text[range.clone()]
            }
            _ => return Self(None),
        };
        let mut splitter = Splitter::new(layout.syntax);
        let mut index_by_name = HashMap::from_iter(splitter.split_cells(line).into_iter().zip(0..));
        index_by_name.remove(&[][..]);
        // In a table of rankings or of pairs, the values are the column names.
        let first_row = splitter
            .find_record(text, layout.data_offset)
            .and_then(Result::ok)
            .unwrap_or_default();
        if splitter
            .split_cells(&text[first_row])
            .iter()
            .any(|cell| index_by_name.contains_key(cell))
        {
            index_by_name.clear();
        }
        let mut is_first_byte = [false; 256];
        for name in index_by_name.keys().map(Vec::as_slice).chain([line, b"\""]) {
            is_first_byte[usize::from(name[0])] = true;
        }
        Self(Some(Arc::new(KnownHeader {
            line: line.into(),
            index_by_name,
            is_first_byte,
        })))
    }

    #[inline]
    pub fn classify_record(
        &self,
        record: &[u8],
        layout: &Layout,
        splitter: &mut Splitter,
    ) -> RecordKind {
        match (&self.0, record.first()) {
            (Some(header), Some(&first)) if header.is_first_byte[usize::from(first)] => {
                header.classify_record(record, layout, splitter)
            }
            _ => RecordKind::Row,
        }
    }
}

impl KnownHeader {
    /// Returns `SameHeader` if `record` repeats the header, with or without its last name. Returns
    /// `ChangedHeader` if its first cell and most of its cells are distinct column names, or else
    /// `Row`.
    fn classify_record(
        &self,
        record: &[u8],
        layout: &Layout,
        splitter: &mut Splitter,
    ) -> RecordKind {
        let delimiter = layout.syntax.delimiter;
        match self.line.strip_prefix(record) {
            Some([]) => return RecordKind::SameHeader,
            // In labelled output, a repeated header lacks the last column name.
            Some([first, name @ ..])
                if *first == delimiter
                    && !name.contains(&delimiter)
                    && record.contains(&delimiter) =>
            {
                return RecordKind::SameHeader;
            }
            _ => {}
        }
        if !self
            .index_by_name
            .contains_key(splitter.parse_cell(record, 0).text)
        {
            return RecordKind::Row;
        }
        let mut indices = Vec::new();
        let cell_count = splitter.for_each_cell(record, |_, cell| {
            indices.extend(self.index_by_name.get(cell).copied())
        });
        if indices.iter().copied().eq(0..layout.column_count())
            && cell_count == layout.column_count()
        {
            return RecordKind::SameHeader;
        }
        indices.sort_unstable();
        indices.dedup();
        if indices.len() > 1 && 2 * indices.len() > cell_count {
            RecordKind::ChangedHeader
        } else {
            RecordKind::Row
        }
    }
}
