//! Splits a file into records in parallel, if all of its quotes follow RFC 4180.
//!
//! In such a file a line break is inside a cell exactly when an odd number of quotes precede it.
//! Any other file needs the sequential splitter in the record module.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use fearless_simd_macros::simd;

use super::record::{are_separate_rows, is_comment};
use super::syntax::{Quoting, Syntax, WHITESPACE_DELIMITER};
use crate::numeric::vectorised;
use crate::parallel::Parallel;

/// The number of bytes in one parallel task.
const CHUNK_BYTES: usize = 1 << 20;
/// The number of bytes in one SIMD block, with one mask bit for each.
const BLOCK_BYTES: usize = 64;

/// The records that end in one chunk of the text.
pub(super) struct RecordChunk {
    start: usize,
    ends: Vec<u32>,
}

impl RecordChunk {
    /// Returns the byte range of each record without its line break, skipping empty lines.
    pub fn iterate_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let ends = self.ends.iter().map(|&end| end as usize);
        let starts = [self.start]
            .into_iter()
            .chain(ends.clone().map(|end| end + 1));
        starts
            .zip(ends)
            .map(|(start, end)| start..end)
            .filter(|range| !range.is_empty())
    }
}

/// Splits the text from `start` into records. Returns `None` if a quote violates RFC 4180. If
/// `has_more_input`, a last record with an unclosed quote is omitted.
pub(super) fn split_records(
    text: &[u8],
    start: usize,
    syntax: Syntax,
    has_more_input: bool,
) -> Option<Vec<RecordChunk>> {
    if syntax.quoting != Quoting::Csv || syntax.delimiter == WHITESPACE_DELIMITER {
        return None;
    }
    let has_odd_quote_count = |chunk: &[u8]| memchr::memchr_iter(b'"', chunk).count() % 2 == 1;
    let mut is_in_quotes = false;
    let mut chunks = Vec::new();
    let quote_parities: Vec<bool> = text[start..]
        .chunks(CHUNK_BYTES)
        .par_map(has_odd_quote_count);
    for (from, parity) in (start..).step_by(CHUNK_BYTES).zip(quote_parities) {
        chunks.push((from..text.len().min(from + CHUNK_BYTES), is_in_quotes));
        is_in_quotes ^= parity;
    }
    if is_in_quotes && !has_more_input {
        return None;
    }
    let find = |(chunk, is_in_quotes)| vectorised!(simd => find_record_ends(simd, text, chunk, is_in_quotes, syntax.delimiter));
    let mut ends: Vec<Vec<u32>> = chunks.par_map(find).into_iter().collect::<Option<_>>()?;
    if !is_in_quotes {
        ends.push(vec![text.len() as u32]);
    }
    let mut next = start;
    let to_record_chunk = |ends: Vec<u32>| {
        let start = next;
        next = ends.last().map_or(next, |&end| end as usize + 1);
        RecordChunk { start, ends }
    };
    let record_chunks: Vec<RecordChunk> = ends.into_iter().map(to_record_chunk).collect();
    // Quotes in a comment are not syntax, and two stray quotes may pair up by accident.
    let is_ambiguous = |range: Range<usize>| {
        let record = &text[range];
        (is_comment(record) && record.contains(&b'"')) || are_separate_rows(record, syntax)
    };
    let doubtful = record_chunks
        .iter()
        .par_map(|chunk| chunk.iterate_ranges().any(is_ambiguous));
    (!doubtful.contains(&true)).then_some(record_chunks)
}

/// Returns the offsets of the line breaks in `chunk` that are outside quotes, or `None` if a quote
/// is misplaced.
#[simd]
fn find_record_ends<S: Simd>(
    simd: S,
    text: &[u8],
    chunk: Range<usize>,
    starts_in_quotes: bool,
    delimiter: u8,
) -> Option<Vec<u32>> {
    let is_cell_boundary = |offset: usize| {
        text.get(offset)
            .is_none_or(|byte| [b'"', b'\n', b'\r', delimiter].contains(byte))
    };
    let mut ends = Vec::new();
    let mut quote_carry = if starts_in_quotes { u64::MAX } else { 0 };
    let mut misplaced = 0;
    for start in chunk.clone().step_by(BLOCK_BYTES) {
        let length = BLOCK_BYTES.min(chunk.end - start);
        // The end of the text ends a cell as a delimiter does.
        let block = text[start..].first_chunk().copied().unwrap_or_else(|| {
            std::array::from_fn(|offset| text.get(start + offset).copied().unwrap_or(delimiter))
        });
        let block = u8x64::load_array(simd, block);
        let quotes = block.simd_eq(b'"').to_bitmask();
        let breaks = block.simd_eq(b'\n').to_bitmask() | block.simd_eq(b'\r').to_bitmask();
        let boundaries = quotes | breaks | block.simd_eq(delimiter).to_bitmask();
        let inside = compute_prefix_xor(quotes) ^ quote_carry;
        quote_carry = ((inside as i64) >> (BLOCK_BYTES - 1)) as u64;

        let after_boundary = boundaries << 1 | u64::from(is_cell_boundary(start.wrapping_sub(1)));
        let before_boundary =
            boundaries >> 1 | u64::from(is_cell_boundary(start + length)) << (BLOCK_BYTES - 1);
        misplaced |= quotes & ((inside & !after_boundary) | (!inside & !before_boundary));
        // In a tab-separated file, a quote that spans lines is often a stray one.
        if delimiter == b'\t' {
            misplaced |= breaks & inside;
        }
        let mut outside = breaks & !inside;
        while outside != 0 {
            ends.push(start as u32 + outside.trailing_zeros());
            outside &= outside - 1;
        }
    }
    (misplaced == 0).then_some(ends)
}

/// Returns the prefix XOR: each bit is set if an odd number of the bits up to it are set.
#[inline(always)]
fn compute_prefix_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32]
        .into_iter()
        .fold(bits, |parity, shift| parity ^ (parity << shift))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::table::csv::record::Splitter;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn parallel_split_matches_sequential_split(
            text in r##"((a{0,30}|"([a,\t\n# ]|""){0,9}"|"?#? ?)(,|\t|\n|\r\n)){0,12}("a"|a)?"##,
            has_tabs: bool,
        ) {
            let text = if has_tabs { text.replace(',', "\t") } else { text.replace('\t', ",") };
            let text = text.as_bytes();
            let syntax = Syntax { column_count: Some(2), ..Syntax::from_delimiter(if has_tabs { b'\t' } else { b',' }) };
            if let Some(chunks) = split_records(text, 0, syntax, false) {
                let mut splitter = Splitter::new(syntax);
                let mut offset = 0;
                for range in chunks.iter().flat_map(RecordChunk::iterate_ranges) {
                    prop_assert_eq!(splitter.find_record(text, offset).unwrap().ok(), Some(range.clone()));
                    offset = range.end;
                }
                prop_assert!(splitter.find_record(text, offset).is_none());
            }
        }
    }
}
