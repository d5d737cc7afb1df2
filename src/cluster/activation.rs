//! A model's outputs for one row, without training.

/// Every neuron's output for one row, with the winner and the label.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Activation {
    /// The input vector after encoding or normalisation.
    pub input: Vec<f64>,
    /// Squared distances (lowest wins) under a distance rule. Otherwise the highest output wins.
    pub outputs: Vec<f64>,
    pub winner: usize,
    pub vigilance_test: Option<VigilanceTest>,
    pub label: u32,
}

/// ART's vigilance test of a winner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VigilanceTest {
    pub similarity: f64,
    pub rho: f64,
    /// The model's decision, which includes a rounding tolerance.
    pub passes: bool,
}
