//! The operations that ART's category search needs from the weights.

use fearless_simd::prelude::*;

use crate::numeric::{PackedPrototypes, Scores};

/// The weights of an ART network, with its AND operator: bitwise for ART1, minimum for Fuzzy ART.
pub(in crate::cluster) trait ArtWeights: Clone + Send + Sync + 'static {
    type Input: Default + Send;
    const IS_FUZZY: bool;

    /// Encodes `row` into `input`, and returns |x|. It is 0 for a row that cannot be learned or
    /// classified.
    fn encode_input<S: Simd>(&self, simd: S, row: &[f64], input: &mut Self::Input) -> f64;
    /// Writes |x∧w| for every neuron to `overlaps`, padded with −∞.
    fn compute_overlaps<S: Simd>(&self, simd: S, input: &Self::Input, overlaps: &mut Scores);
    /// Computes overlaps only for the blocks that contain a template whose bits are a subset of the
    /// input's, and lists those blocks. Fuzzy ART uses the quantised prefilter instead.
    fn compute_subset_overlaps<S: Simd>(
        &self,
        _: S,
        _: &Self::Input,
        _blocks: &mut Vec<usize>,
        _: &mut Scores,
    ) {
    }
    /// Whether x∧w = w, so that learning `input` would not change the neuron.
    fn contains_input(&self, neuron: usize, input: &Self::Input) -> bool;
    /// Applies the learning rule. Returns the neuron's new |w|, or `None` if it did not change.
    fn update_category(&mut self, neuron: usize, input: &Self::Input) -> Option<f64>;
    fn add_category(&mut self, input: &Self::Input);
    fn select_neurons(&self, neurons: &[usize]) -> Self;
    fn learning_rate(&self) -> f64;
    /// Whether the weights differ from `earlier`, which has the same neuron count, by more than the
    /// convergence tolerance.
    fn has_changed_since(&self, earlier: &Self) -> bool;

    fn len(&self) -> usize;
    fn weights_per_neuron(&self) -> usize;
    fn size_in_bytes(&self) -> usize;
    fn neuron_weights(&self, neuron: usize) -> Vec<f64>;
    fn unpack_input(&self, input: &Self::Input) -> Vec<f64>;

    /// Returns |w|, the L1 norm of the neuron's weights.
    fn compute_norm(&self, neuron: usize) -> f64 {
        self.neuron_weights(neuron).iter().sum()
    }

    /// The weight blocks of Fuzzy ART, or `None` for ART1.
    fn as_boxes(&self) -> Option<&PackedPrototypes> {
        None
    }

    /// The complement-coded input of Fuzzy ART. Empty for ART1.
    fn input_values(_: &Self::Input) -> &[f64] {
        &[]
    }
}
