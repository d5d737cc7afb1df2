//! Row identity across edits.

/// Identifies a row of an edited table, independently of insertions and deletions around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RowId {
    /// An original row, by its zero-based index in the file.
    File(u32),
    /// An added row, by a hash of its initial values and the number of earlier rows with that hash.
    Added {
        values_hash: u64,
        duplicate_index: u32,
    },
}
