//! Fuzzy ART's weights: hyperboxes stored as [low, 1 − high], with min as the fuzzy AND.

use fearless_simd::prelude::*;

use super::weights::ArtWeights;
use crate::numeric::{Matrix, Metric, PackedPrototypes, Scores};

/// Slow learning converges only asymptotically, so smaller weight changes count as none.
const CONVERGENCE_TOLERANCE: f64 = 1e-6;

/// Returns the complement-coded weights of the box with opposite corners `a` and `b`.
pub(in crate::cluster) fn encode_box(a: &[f64], b: &[f64]) -> Vec<f64> {
    let pairs = || a.iter().zip(b);
    pairs()
        .map(|(a, b)| a.min(*b))
        .chain(pairs().map(|(a, b)| 1.0 - a.max(*b)))
        .collect()
}

/// The low and the high corner of a box.
pub(in crate::cluster) fn decode_corners(weights: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (low, complement) = weights.split_at(weights.len() / 2);
    // Rounding in 1 − (1 − x) must not put the high corner below the low one.
    (
        low.to_vec(),
        complement
            .iter()
            .zip(low)
            .map(|(value, low)| (1.0 - value).max(*low))
            .collect(),
    )
}

#[derive(Clone)]
pub(in crate::cluster) struct FuzzyArtWeights {
    weights: PackedPrototypes,
    learning_rate: f64,
}

impl FuzzyArtWeights {
    pub fn new(weights: &Matrix, learning_rate: f64) -> Self {
        Self {
            weights: PackedPrototypes::new(weights),
            learning_rate,
        }
    }
}

impl ArtWeights for FuzzyArtWeights {
    type Input = Vec<f64>;
    const IS_FUZZY: bool = true;

    #[inline(always)]
    fn encode_input<S: Simd>(&self, _: S, row: &[f64], input: &mut Vec<f64>) -> f64 {
        input.resize(2 * row.len(), 0.0);
        let (original, complement) = input.split_at_mut(row.len());
        for ((original, complement), x) in original.iter_mut().zip(complement).zip(row) {
            *original = *x;
            *complement = 1.0 - x;
        }
        row.len() as f64
    }

    #[inline(always)]
    fn compute_overlaps<S: Simd>(&self, simd: S, input: &Vec<f64>, overlaps: &mut Scores) {
        self.weights
            .compute_scores(simd, Metric::FuzzyAnd, input, overlaps);
    }

    #[inline(always)]
    fn contains_input(&self, neuron: usize, input: &Vec<f64>) -> bool {
        let pairs = self.weights.row(neuron).zip(input);
        pairs.fold(true, |is_inside, (weight, &x)| is_inside & (weight <= x))
    }

    #[inline(always)]
    fn update_category(&mut self, neuron: usize, input: &Vec<f64>) -> Option<f64> {
        if self.contains_input(neuron, input) {
            return None;
        }
        let learning_rate = self.learning_rate;
        let mut norm = 0.0;
        for (weight, &x) in self.weights.row_mut(neuron).zip(input) {
            *weight = std::hint::select_unpredictable(
                x < *weight,
                (learning_rate * x + (1.0 - learning_rate) * *weight).min(*weight),
                *weight,
            );
            norm += *weight;
        }
        Some(norm)
    }

    fn add_category(&mut self, input: &Vec<f64>) {
        self.weights.push(input);
    }

    fn select_neurons(&self, neurons: &[usize]) -> Self {
        let weights = neurons.iter().map(|&neuron| self.neuron_weights(neuron));
        Self::new(
            &Matrix::from_rows(self.weights_per_neuron(), weights),
            self.learning_rate,
        )
    }

    fn learning_rate(&self) -> f64 {
        self.learning_rate
    }

    fn has_changed_since(&self, earlier: &Self) -> bool {
        let tolerance = if self.learning_rate < 1.0 {
            CONVERGENCE_TOLERANCE
        } else {
            0.0
        };
        (0..self.len()).any(|neuron| {
            earlier
                .weights
                .row(neuron)
                .zip(self.weights.row(neuron))
                .any(|(before, after)| before - after > tolerance)
        })
    }

    fn len(&self) -> usize {
        self.weights.len()
    }

    fn weights_per_neuron(&self) -> usize {
        self.weights.feature_count()
    }

    fn size_in_bytes(&self) -> usize {
        self.len() * self.weights_per_neuron() * size_of::<f64>()
    }

    fn neuron_weights(&self, neuron: usize) -> Vec<f64> {
        self.weights.row(neuron).collect()
    }

    fn unpack_input(&self, input: &Vec<f64>) -> Vec<f64> {
        input.clone()
    }

    fn as_boxes(&self) -> Option<&PackedPrototypes> {
        Some(&self.weights)
    }

    fn input_values(input: &Vec<f64>) -> &[f64] {
        input
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::vectorised;

    #[test]
    fn complement_coding_appends_one_minus_each_value() {
        let weights = FuzzyArtWeights::new(&Matrix::new(4), 1.0);
        let mut input = Vec::new();
        let input_norm = vectorised!(simd => weights.encode_input(simd, &[0.25, 1.0], &mut input));
        assert_eq!(input, [0.25, 1.0, 0.75, 0.0]);
        assert_eq!(input_norm, 2.0);
        // A box is stored as its low corner and the complement of its high corner.
        let encoded_box = encode_box(&[0.25, 1.0], &[0.5, 0.125]);
        assert_eq!(encoded_box, [0.25, 0.125, 0.5, 0.0]);
        assert_eq!(
            decode_corners(&encoded_box),
            (vec![0.25, 0.125], vec![0.5, 1.0])
        );
    }

    #[test]
    fn learning_expands_the_box_towards_the_input() {
        // The box [0.25, 0.5] is w = (0.25, 0.5). The input 1 is x = (1, 0), so x∧w = (0.25, 0),
        // and w becomes β · (x∧w) + (1 − β) · w.
        for (learning_rate, expected) in [(1.0, [0.25, 0.0]), (0.25, [0.25, 0.375])] {
            let mut weights =
                FuzzyArtWeights::new(&Matrix::from_rows(2, [[0.25, 0.5]]), learning_rate);
            // The input 0.375 is inside the box.
            assert_eq!(weights.update_category(0, &vec![0.375, 0.625]), None);
            let norm = weights.update_category(0, &vec![1.0, 0.0]);
            assert_eq!(weights.neuron_weights(0), expected);
            assert_eq!(norm, Some(expected[0] + expected[1]));
        }
    }
}
