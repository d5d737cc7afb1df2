//! Fast path for the most common cell, a short plain decimal, with no branch per digit.
//!
//! The general parser spends most of its time on branch mispredictions. Here the digits on each
//! side of the decimal mark are parsed as one 64-bit word (SWAR), and one division of two exactly
//! representable numbers rounds correctly.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

use super::number::DecimalMark;
const POWERS_OF_TEN: [u64; 9] = [
    1,
    10,
    100,
    1000,
    10_000,
    100_000,
    1_000_000,
    10_000_000,
    100_000_000,
];
/// Multiplying a byte by this copies it into all eight bytes of a word.
const BYTE_BROADCAST: u64 = 0x0101_0101_0101_0101;

/// Parses the cell at the start of `text`, and returns its value and byte length. Returns `None`
/// unless the whole cell is a decimal with at most 7 integer and 8 fraction digits. The record ends
/// after `remaining_bytes`.
#[inline(always)]
pub(crate) fn parse_short_decimal<S: Simd>(
    simd: S,
    text: &[u8],
    remaining_bytes: usize,
    delimiter: u8,
    mark: DecimalMark,
) -> Option<(f64, usize)> {
    // 24 bytes leave a full word to load after the longest integer part.
    let window: &[u8; 24] = text.first_chunk()?;
    let delimiters = u8x16::from_slice(simd, &window[..16])
        .simd_eq(delimiter)
        .to_bitmask();
    let length = (delimiters.trailing_zeros() as usize).min(remaining_bytes);
    let sign = usize::from(window[0] == b'-');
    let load_digits = |offset: usize| {
        Some(
            u64::from_le_bytes(*window.get(offset..)?.first_chunk()?)
                ^ (BYTE_BROADCAST * u64::from(b'0')),
        )
    };
    let integer_digits = load_digits(sign)?;
    let integer_length = compute_non_digit_mask(integer_digits).trailing_zeros() as usize / 8;
    let fraction_length = length.saturating_sub(sign + integer_length + 1);
    let has_decimal_mark = window[sign + integer_length] == mark.to_byte();
    // `&` and `|` make one branch where `&&` and `||` would make four.
    if !((1..8).contains(&integer_length)
        & (fraction_length <= 8)
        & (has_decimal_mark | (length == sign + integer_length)))
    {
        return None;
    }
    // Two shifts, because a single shift by 64 bits overflows.
    let keep_leading = |digits: u64, count: usize| digits << (32 - 4 * count) << (32 - 4 * count);
    let fraction_digits = keep_leading(load_digits(sign + integer_length + 1)?, fraction_length);
    let magnitude = (parse_eight_digits(keep_leading(integer_digits, integer_length))
        * POWERS_OF_TEN[fraction_length]
        + parse_eight_digits(fraction_digits)) as i64 as f64
        / POWERS_OF_TEN[fraction_length] as i64 as f64;
    (compute_non_digit_mask(fraction_digits) == 0).then_some((
        f64::from_bits(magnitude.to_bits() | (sign as u64) << 63),
        length,
    ))
}

/// Sets the top bit of each byte that is above 9. Bytes after the first such byte may be wrong.
#[inline(always)]
fn compute_non_digit_mask(digits: u64) -> u64 {
    (digits.wrapping_add(BYTE_BROADCAST * 0x76) | digits) & (BYTE_BROADCAST * 0x80)
}

/// Converts eight digit values, most significant in the lowest byte, to an integer: first pairs,
/// then fours, then all.
#[inline(always)]
fn parse_eight_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::numeric::vectorised;

    fn parse_cell(cell: &str) -> Option<(f64, usize)> {
        let text = format!("{cell};1234567890123456789012345");
        vectorised!(simd => parse_short_decimal(simd, text.as_bytes(), text.len(), b';', DecimalMark::Point))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn short_decimals_match_the_standard_library(cell in r"-?[0-9]{1,7}(\.[0-9]{0,6})?") {
            prop_assert_eq!(parse_cell(&cell).map(|(value, length)| (value.to_bits(), length)), Some((cell.parse::<f64>()?.to_bits(), cell.len())));
        }

        #[test]
        fn accepted_cells_match_the_standard_library(cell in "[-0-9.,e é/:]{0,3}[0-9.]{0,16}[-0-9.,e é/:]{0,2}") {
            if let Some((value, length)) = parse_cell(&cell) {
                prop_assert_eq!((Ok(value), length), (cell.parse(), cell.len()));
            }
        }
    }
}
