//! A cache keyed by the raw bytes of short cells. A categorical column repeats a few values, which
//! then need not be split, trimmed and parsed each time.

use super::syntax::{Syntax, compute_match_mask};
use crate::limits;

/// The size of a cache key. Its last byte stores the cell's length.
const KEY_BYTES: usize = size_of::<u128>();

/// The cached results for the cells of one column.
pub(crate) struct CellCache<T>(foldhash::HashMap<u128, T>);

impl<T> Default for CellCache<T> {
    fn default() -> Self {
        Self(foldhash::HashMap::default())
    }
}

/// A file's text from the start of a cell on.
#[derive(Clone, Copy)]
pub(crate) struct CellStart<'a> {
    pub text: &'a [u8],
    /// The number of bytes to the end of the record.
    pub remaining_bytes: usize,
    pub syntax: Syntax,
}

impl CellStart<'_> {
    /// Packs the bytes up to the next delimiter into a key, and returns it with their count.
    /// Returns `None` if they do not fit.
    #[inline(always)]
    fn compute_key(self) -> Option<(u128, usize)> {
        let bytes: &[u8; KEY_BYTES] = self.text.first_chunk()?;
        let delimiters_in = |word| u128::from(compute_match_mask(self.syntax.delimiter, word));
        let delimiters =
            delimiters_in(bytes.first_chunk()?) | delimiters_in(bytes.last_chunk()?) << u64::BITS;
        let length = (delimiters.trailing_zeros() as usize / 8).min(self.remaining_bytes);
        (length < KEY_BYTES).then(|| {
            let cell_bits = u128::from_le_bytes(*bytes) & !(u128::MAX << (8 * length));
            (
                cell_bits | (length as u128) << (8 * (KEY_BYTES - 1)),
                length,
            )
        })
    }
}

impl<T: Copy> CellCache<T> {
    /// Returns the cached value for `cell`, and the cell's byte length.
    #[inline(always)]
    pub fn get(&self, cell: CellStart) -> Option<(T, usize)> {
        if self.0.is_empty() {
            return None;
        }
        let (key, length) = cell.compute_key()?;
        Some((*self.0.get(&key)?, length))
    }

    /// Caches `value`, but only for a cell whose parse does not depend on the bytes after it.
    pub fn insert(&mut self, cell: CellStart, value: T) {
        if self.0.len() < limits::MAX_LEVELS
            && let Some((key, length)) = cell.compute_key()
            && let Some(simple) = cell
                .syntax
                .parse_simple_cell(&cell.text[..cell.remaining_bytes])
            && simple.length == length
        {
            self.0.insert(key, value);
        }
    }
}
