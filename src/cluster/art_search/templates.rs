//! ART1's weights: bit-packed binary templates.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u64x8};

use super::thermometer_code::{ThermometerCode, unpack_bits};
use super::weights::ArtWeights;
use crate::numeric::{LANES, Matrix, Scores};

/// Templates in blocks of eight neurons, interleaved by 64-bit word.
#[derive(Clone)]
pub(in crate::cluster) struct Templates {
    code: ThermometerCode,
    is_all_binary: bool,
    bit_count: usize,
    words_per_template: usize,
    neuron_count: usize,
    blocks: Vec<[u64; LANES]>,
}

impl Templates {
    /// Packs each row of `templates` into bits, treating any non-zero value as 1.
    pub fn new(code: &ThermometerCode, templates: &Matrix) -> Self {
        let mut result = Self {
            code: code.clone(),
            is_all_binary: code.is_all_binary(),
            bit_count: code.bit_count(),
            words_per_template: code.bit_count().div_ceil(64),
            neuron_count: 0,
            blocks: Vec::new(),
        };
        let pack = |bits: &[f64]| {
            bits.iter()
                .rev()
                .fold(0, |word, &bit| word << 1 | u64::from(bit != 0.0))
        };
        for template in templates.rows() {
            result.add_category(&template.chunks(64).map(pack).collect());
        }
        result
    }

    #[inline(always)]
    fn iter_words(&self, neuron: usize) -> impl Iterator<Item = u64> {
        let block =
            &self.blocks[neuron / LANES * self.words_per_template..][..self.words_per_template];
        block.iter().map(move |lane| lane[neuron % LANES])
    }

    #[inline(always)]
    fn iter_words_mut(&mut self, neuron: usize) -> impl Iterator<Item = &mut u64> {
        self.blocks[neuron / LANES * self.words_per_template..][..self.words_per_template]
            .iter_mut()
            .map(move |lane| &mut lane[neuron % LANES])
    }

    /// Packs `row` into `words`, and returns whether every value was exactly 0 or 1.
    #[inline(always)]
    fn try_pack_binary<S: Simd>(simd: S, row: &[f64], words: &mut [u64]) -> bool {
        let (full_chunks, rest) = row.as_chunks::<LANES>();
        let mut binary_mask = 0xff;
        for (word, lanes) in words.iter_mut().zip(full_chunks.chunks(64 / LANES)) {
            for (chunk_index, values) in lanes.iter().enumerate() {
                let values = f64x8::load_array_ref(simd, values);
                let ones = values.simd_eq(1.0).to_bitmask();
                binary_mask &= ones | values.simd_eq(0.0).to_bitmask();
                *word |= ones << (chunk_index * LANES);
            }
        }
        for (bit_index, &value) in (row.len() - rest.len()..).zip(rest) {
            binary_mask &= if value == 0.0 || value == 1.0 {
                0xff
            } else {
                0
            };
            words[bit_index / 64] |= u64::from(value == 1.0) << (bit_index % 64);
        }
        binary_mask == 0xff
    }
}

/// Returns the number of set bits that `input` shares with each template in `block`, one template
/// per lane.
#[inline(always)]
fn count_common_bits<S: Simd>(simd: S, block: &[[u64; LANES]], input: &[u64]) -> f64x8<S> {
    let mut counts = u64x8::splat(simd, 0);
    for (lane, &word) in block.iter().zip(input) {
        counts += (u64x8::load_array_ref(simd, lane) & word).count_ones();
    }
    counts.to_float()
}

/// Appends the index of each block that has a template whose bits are a subset of the input's.
#[inline(always)]
fn find_subset_blocks<S: Simd>(
    simd: S,
    blocks: &[[u64; LANES]],
    input: &[u64],
    block_indices: &mut Vec<usize>,
) {
    for (index, block) in blocks.chunks_exact(input.len()).enumerate() {
        let mut extra_bits = u64x8::splat(simd, 0);
        for (lane, &word) in block.iter().zip(input) {
            extra_bits |= u64x8::load_array_ref(simd, lane) & !word;
        }
        if extra_bits.simd_eq(0).any_true() {
            block_indices.push(index);
        }
    }
}

impl ArtWeights for Templates {
    type Input = Vec<u64>;
    const IS_FUZZY: bool = false;

    #[inline(always)]
    fn encode_input<S: Simd>(&self, simd: S, row: &[f64], input: &mut Vec<u64>) -> f64 {
        input.clear();
        input.resize(self.words_per_template, 0);
        // `encode_packed` also sets any bit that a failed packing has set, so no reset is needed.
        if !(self.is_all_binary && Self::try_pack_binary(simd, row, input)) {
            self.code.encode_packed(row, input);
        }
        input
            .iter()
            .map(|word| word.count_ones())
            .sum::<u32>()
            .into()
    }

    #[inline(always)]
    fn compute_overlaps<S: Simd>(&self, simd: S, input: &Vec<u64>, overlaps: &mut Scores) {
        overlaps.resize(self.neuron_count);
        for (overlap, block) in overlaps
            .0
            .iter_mut()
            .zip(self.blocks.chunks_exact(self.words_per_template))
        {
            overlap.store(count_common_bits(simd, block, input));
        }
        overlaps.pad(simd, self.neuron_count, f64::NEG_INFINITY);
    }

    #[inline(always)]
    fn compute_subset_overlaps<S: Simd>(
        &self,
        simd: S,
        input: &Vec<u64>,
        blocks: &mut Vec<usize>,
        overlaps: &mut Scores,
    ) {
        // The last block is always scored, which keeps its padding at the end.
        let last = (self.neuron_count - 1) / LANES;
        let earlier = &self.blocks[..last * self.words_per_template];
        // Inputs of one or two words are typical, and a constant length removes the inner loop.
        match input[..] {
            [only] => find_subset_blocks(simd, earlier, &[only], blocks),
            [first, second] => find_subset_blocks(simd, earlier, &[first, second], blocks),
            _ => find_subset_blocks(simd, earlier, input, blocks),
        }
        let scored_count = blocks.len() * LANES + self.neuron_count - last * LANES;
        blocks.push(last);
        overlaps.resize(scored_count);
        for (overlap, block) in overlaps.0.iter_mut().zip(&*blocks) {
            overlap.store(count_common_bits(
                simd,
                &self.blocks[block * self.words_per_template..][..self.words_per_template],
                input,
            ));
        }
        overlaps.pad(simd, scored_count, f64::NEG_INFINITY);
    }

    #[inline(always)]
    fn contains_input(&self, neuron: usize, input: &Vec<u64>) -> bool {
        self.iter_words(neuron)
            .zip(input)
            .all(|(word, x)| word & !x == 0)
    }

    #[inline(always)]
    fn update_category(&mut self, neuron: usize, input: &Vec<u64>) -> Option<f64> {
        let mut norm = 0;
        let mut cleared_bits = 0;
        for (word, x) in self.iter_words_mut(neuron).zip(input) {
            cleared_bits |= *word & !x;
            *word &= x;
            norm += word.count_ones();
        }
        (cleared_bits != 0).then_some(norm.into())
    }

    fn add_category(&mut self, input: &Vec<u64>) {
        self.neuron_count += 1;
        self.blocks.resize(
            self.neuron_count.div_ceil(LANES) * self.words_per_template,
            [0; LANES],
        );
        for (word, x) in self.iter_words_mut(self.neuron_count - 1).zip(input) {
            *word = *x;
        }
    }

    fn select_neurons(&self, neurons: &[usize]) -> Self {
        let mut subset = Self::new(&self.code, &Matrix::new(self.bit_count));
        for &neuron in neurons {
            subset.add_category(&self.iter_words(neuron).collect());
        }
        subset
    }

    fn compute_norm(&self, neuron: usize) -> f64 {
        self.iter_words(neuron)
            .map(u64::count_ones)
            .sum::<u32>()
            .into()
    }

    fn learning_rate(&self) -> f64 {
        1.0
    }

    fn has_changed_since(&self, earlier: &Self) -> bool {
        self.blocks != earlier.blocks
    }

    fn len(&self) -> usize {
        self.neuron_count
    }

    fn weights_per_neuron(&self) -> usize {
        self.bit_count
    }

    fn size_in_bytes(&self) -> usize {
        size_of_val(&self.blocks[..])
    }

    fn neuron_weights(&self, neuron: usize) -> Vec<f64> {
        unpack_bits(self.iter_words(neuron), self.bit_count)
    }

    fn unpack_input(&self, input: &Vec<u64>) -> Vec<f64> {
        unpack_bits(input.iter().copied(), self.bit_count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::vectorised;

    #[test]
    fn learning_ands_the_template_with_the_input() {
        let code = ThermometerCode {
            bits: 1,
            is_binary: vec![true; 4],
        };
        let mut templates = Templates::new(&code, &Matrix::from_rows(4, [[1.0, 1.0, 0.0, 1.0]]));
        let mut input = Vec::new();
        let input_norm =
            vectorised!(simd => templates.encode_input(simd, &[0.0, 1.0, 1.0, 1.0], &mut input));
        assert_eq!(input_norm, 3.0);
        // 1101 ∧ 0111 = 0101, so |w| = 2. A second presentation changes nothing.
        assert_eq!(templates.update_category(0, &input), Some(2.0));
        assert_eq!(templates.neuron_weights(0), [0.0, 1.0, 0.0, 1.0]);
        assert_eq!(templates.update_category(0, &input), None);
    }
}
