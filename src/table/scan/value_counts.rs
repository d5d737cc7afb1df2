//! Counts the text values of a column during the scan.

use crate::limits;
use crate::table::cells::Levels;
use crate::table::csv::{CellCache, CellStart};
use crate::table::numbers::CellValue;

/// The counts of a column's non-numeric cells. A repeated value is parsed only once.
#[derive(Default)]
pub(super) struct ValueCounts {
    /// The index in `entries` of each value, by its text. `cache` has the same by its raw bytes.
    index_by_value: foldhash::HashMap<Vec<u8>, usize>,
    cache: CellCache<usize>,
    /// The count and the parsed value of each distinct cell.
    entries: Vec<(usize, CellValue)>,
}

impl ValueCounts {
    /// If the cell at `start` is cached, counts it and returns its value and byte length.
    #[inline(always)]
    pub fn count_if_cached(&mut self, start: CellStart) -> Option<(CellValue, usize)> {
        let (index, length) = self.cache.get(start)?;
        Some((self.increment_entry(index), length))
    }

    /// Returns the value of `cell`, calling `parse` only if it is new, and counts it unless it is a
    /// number.
    #[inline]
    pub fn parse_and_count(
        &mut self,
        start: CellStart,
        cell: &[u8],
        parse: impl FnOnce() -> CellValue,
    ) -> CellValue {
        if let Some(&index) = self.index_by_value.get(cell) {
            return self.increment_entry(index);
        }
        let value = parse();
        if !matches!(value, CellValue::Number(_)) && !self.is_over_limit() {
            self.index_by_value
                .insert(cell.to_vec(), self.entries.len());
            self.cache.insert(start, self.entries.len());
            self.entries.push((1, value));
        }
        value
    }

    #[inline(always)]
    fn increment_entry(&mut self, index: usize) -> CellValue {
        let (count, value) = &mut self.entries[index];
        *count += 1;
        *value
    }

    fn is_over_limit(&self) -> bool {
        self.entries.len() > limits::MAX_LEVELS
    }

    pub fn into_levels(self) -> Option<Levels> {
        let is_complete = !self.is_over_limit();
        let with_count = |(text, index): (Vec<u8>, usize)| (text, self.entries[index].0);
        is_complete.then(|| self.index_by_value.into_iter().map(with_count).collect())
    }
}
