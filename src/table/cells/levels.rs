//! The distinct values (levels) of text columns, with their counts.

use std::collections::BTreeMap;

use crate::limits;

/// Each value with its count. Compared as bytes, so the encoding cannot change a result.
pub(crate) type Levels = BTreeMap<Vec<u8>, usize>;

/// Adds the values of later rows, column by column.
pub(crate) fn merge_levels(columns: &mut [Option<Levels>], later: Vec<Option<Levels>>) {
    for (levels, later) in columns.iter_mut().zip(later) {
        match later {
            Some(later) => later
                .iter()
                .for_each(|(value, count)| add_level(levels, value, *count)),
            None => *levels = None,
        }
    }
}

/// Adds `count` occurrences of `value`. The column becomes `None` once it exceeds the limit on
/// distinct values.
#[inline]
pub(crate) fn add_level(column: &mut Option<Levels>, value: &[u8], count: usize) {
    let Some(levels) = column else { return };
    if let Some(existing_count) = levels.get_mut(value) {
        *existing_count += count;
    } else if levels.len() < limits::MAX_LEVELS {
        levels.insert(value.to_vec(), count);
    } else {
        *column = None;
    }
}
