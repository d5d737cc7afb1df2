//! The input size limits, which `docs/input.md` documents.

/// Bytes of a table after decompression. Row positions are kept in 32 bits.
pub const MAX_BYTES: usize = 4_000_000_000;
/// Bytes of one line, and so of one field.
pub const MAX_LINE_BYTES: usize = 16_000_000;
pub const MAX_ROWS: usize = 100_000_000;
pub const MAX_COLUMNS: usize = 100_000;
/// Rows times columns.
pub const MAX_CELLS: usize = 1_000_000_000;
/// Distinct values of a class column, or of a one-hot encoded text column.
pub const MAX_LEVELS: usize = 256;
pub const MAX_PROTOTYPES: usize = 100_000;
/// Prototypes times weights per prototype.
pub const MAX_WEIGHTS: usize = 50_000_000;
/// The largest number that can be squared and summed without overflow.
pub const MAX_MAGNITUDE: f64 = 1e140;

/// Whether a table of this size is inside the limits.
pub fn is_within_limits(row_count: usize, column_count: usize) -> bool {
    row_count <= MAX_ROWS
        && column_count <= MAX_COLUMNS
        && row_count.saturating_mul(column_count) <= MAX_CELLS
}
