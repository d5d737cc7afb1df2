//! Thermometer and complement coding, which converts a scaled row to ART1's binary input.

use serde::{Deserialize, Serialize};

/// A binary feature takes one bit. Any other takes a thermometer code of `bits` bits, followed by
/// its complement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ThermometerCode {
    pub bits: usize,
    #[serde(rename = "binary")]
    pub is_binary: Vec<bool>,
}

impl ThermometerCode {
    /// The length of an encoded row, including the complement bits.
    pub fn bit_count(&self) -> usize {
        self.is_binary
            .iter()
            .map(|&is_binary| if is_binary { 1 } else { 2 * self.bits })
            .sum()
    }

    pub fn is_all_binary(&self) -> bool {
        !self.is_binary.contains(&false)
    }

    /// Encodes `row` as one 0.0 or 1.0 per bit.
    pub fn encode_unpacked(&self, row: &[f64]) -> Vec<f64> {
        let mut words = vec![0; self.bit_count().div_ceil(64)];
        self.encode_packed(row, &mut words);
        unpack_bits(words.into_iter(), self.bit_count())
    }

    /// Encodes `row` into `words`, which must be zeroed. Leaves them zero if a value is more than
    /// 1/`bits` outside [0, 1].
    #[inline(always)]
    pub(super) fn encode_packed(&self, row: &[f64], words: &mut [u64]) {
        let bits = self.bits as f64;
        let mut bit_offset = 0;
        let mut push_bits = |pattern: u64, length: usize| {
            words[bit_offset / 64] |= pattern << (bit_offset % 64);
            if bit_offset % 64 + length > 64 {
                words[bit_offset / 64 + 1] |= pattern >> (64 - bit_offset % 64);
            }
            bit_offset += length;
        };
        let create_low_mask = |count: usize| u64::MAX.checked_shr(64 - count as u32).unwrap_or(0);
        let mut is_in_range = true;
        for (&value, &is_binary) in row.iter().zip(&self.is_binary) {
            is_in_range &= (-1.0 / bits..=1.0 + 1.0 / bits).contains(&value);
            if is_binary {
                push_bits(u64::from(value >= 0.5), 1);
            } else {
                // Bit j, from 0, is value ≥ (j + ½) / bits. The product value · bits can round
                // across a threshold, so it only selects the threshold to compare with.
                let candidate_level = ((value * bits) as usize).min(self.bits - 1);
                let level =
                    candidate_level + usize::from(value >= (candidate_level as f64 + 0.5) / bits);
                push_bits(create_low_mask(level), self.bits);
                push_bits(
                    create_low_mask(self.bits) & !create_low_mask(level),
                    self.bits,
                );
            }
        }
        if !is_in_range {
            words.fill(0);
        }
    }

    /// Returns the lowest and highest value of each feature that `template` matches. For a binary
    /// feature both are its bit.
    pub fn decode_bounds(&self, template: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let bits = self.bits as f64;
        let mut rest = template;
        let decode_feature = |&is_binary: &bool| {
            let feature_bits = rest
                .split_off(..if is_binary { 1 } else { 2 * self.bits })
                .unwrap_or_default();
            if is_binary {
                return (feature_bits[0], feature_bits[0]);
            }
            let (thermometer, complement) = feature_bits.split_at(self.bits);
            let low = (thermometer.iter().sum::<f64>() - 0.5) / bits;
            let high = 1.0 - (complement.iter().sum::<f64>() - 0.5) / bits;
            // Only the uncommitted, all-ones template has `low` above `high`.
            if low <= high {
                (low.max(0.0), high.min(1.0))
            } else {
                (0.5, 0.5)
            }
        };
        self.is_binary.iter().map(decode_feature).unzip()
    }
}

/// Returns the first `bit_count` bits of `words` as 0.0 or 1.0, least significant bit first.
pub(super) fn unpack_bits(words: impl Iterator<Item = u64>, bit_count: usize) -> Vec<f64> {
    words
        .flat_map(|word| (0..64).map(move |bit| (word >> bit & 1) as f64))
        .take(bit_count)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Creates the code of a continuous feature followed by a binary one.
    fn create_code(bits: usize) -> ThermometerCode {
        ThermometerCode {
            bits,
            is_binary: vec![false, true],
        }
    }

    #[test]
    fn continuous_feature_is_a_thermometer_code_and_its_complement() {
        let encode_row = |row: [f64; 2]| {
            String::from_iter(
                create_code(4)
                    .encode_unpacked(&row)
                    .iter()
                    .map(f64::to_string),
            )
        };
        // The thresholds are 0.125, 0.375, 0.625 and 0.875.
        assert_eq!(encode_row([0.0, 0.0]), concat!("0000", "1111", "0"));
        assert_eq!(encode_row([0.6, 1.0]), concat!("1100", "0011", "1"));
        assert_eq!(encode_row([0.625, 1.0]), concat!("1110", "0001", "1"));
        // 1.3 is more than 1/4 outside [0, 1].
        assert_eq!(encode_row([1.3, 1.0]), concat!("0000", "0000", "0"));
    }

    #[test]
    fn code_continues_across_a_word_boundary() {
        // 0.5 sets 20 of 40 bits. The ones of the complement are bits 60 to 79.
        let expected = [vec![1.0; 20], vec![0.0; 40], vec![1.0; 20], vec![0.0]].concat();
        assert_eq!(create_code(40).encode_unpacked(&[0.5, 0.0]), expected);
    }

    #[test]
    fn template_decodes_to_the_interval_that_it_matches() {
        // The thermometer bits 1000 require x ≥ 0.125, and the complement bits 0011 x < 0.625.
        let template = [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0];
        assert_eq!(
            create_code(4).decode_bounds(&template),
            (vec![0.125, 1.0], vec![0.625, 1.0])
        );
    }
}
