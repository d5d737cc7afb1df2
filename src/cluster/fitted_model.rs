//! A fitted model: the weights of any algorithm, and the decision rule that classifies with them.

use serde::{Deserialize, Serialize};

use super::activation::Activation;
use super::art_search::{
    CategorySearch, FuzzyArtWeights, Templates, ThermometerCode, decode_corners,
};
use super::gaussian_mixture::GaussianMixture;
use super::lattice::Lattice;
use crate::numeric::{
    Matrix, Metric, PENDING, PackedPrototypes, Points, PrototypeSearch, Scores, normalise,
    vectorised,
};
use crate::preprocess::{Feature, unscale_row};
use crate::{Result, Watch};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum DecisionRule {
    /// The nearest weight vector wins.
    Nearest,
    /// The largest w·x wins.
    #[serde(rename = "output")]
    DotProduct { normalise: bool },
    /// ART1's choice function and vigilance test.
    #[serde(rename = "bits")]
    Art1 {
        rho: f64,
        beta: f64,
        code: ThermometerCode,
    },
    /// Fuzzy ART's choice function and vigilance test.
    #[serde(rename = "boxes")]
    FuzzyArt { rho: f64, alpha: f64 },
    /// The Gaussian component with the largest responsibility wins. The weights hold only the
    /// cluster centres.
    #[serde(rename = "likeliest")]
    Mixture(GaussianMixture),
    /// The cluster of the base model's winning neuron wins. The weights hold only the cluster
    /// centres.
    #[serde(rename = "joined")]
    Merged(MergedModel),
}

impl DecisionRule {
    /// Whether inputs and weights are scaled to unit length.
    pub fn is_normalised(&self) -> bool {
        *self == Self::DotProduct { normalise: true }
    }

    /// Whether its outputs are squared distances, of which the lowest wins.
    pub fn is_distance_based(&self) -> bool {
        match self {
            Self::Merged(merged) => merged.base_model.rule.is_distance_based(),
            _ => *self == Self::Nearest,
        }
    }

    pub(super) fn metric(&self) -> Metric {
        if *self == Self::Nearest {
            Metric::SquaredDistance
        } else {
            Metric::NegatedDot
        }
    }

    /// Converts costs (lowest wins) to the outputs that are displayed: distances or dot products.
    pub(super) fn convert_costs_to_outputs(&self, costs: &[f64]) -> Vec<f64> {
        match self {
            Self::Nearest => costs.to_vec(),
            // `0.0 - cost` avoids the negative zero that `-cost` would give.
            _ => costs.iter().map(|cost| 0.0 - cost).collect(),
        }
    }

    /// How many weights a neuron has.
    pub fn weights_per_neuron(&self, feature_count: usize) -> usize {
        match self {
            Self::Art1 { code, .. } => code.bit_count(),
            Self::FuzzyArt { .. } => 2 * feature_count,
            _ => feature_count,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FittedModel {
    pub rule: DecisionRule,
    pub lattice: Option<Lattice>,
    /// Whether the lattice's columns wrap around.
    #[serde(default, rename = "ring", skip_serializing_if = "std::ops::Not::not")]
    pub is_ring: bool,
    /// One row per neuron, in scaled units.
    pub weights: Matrix,
}

impl FittedModel {
    /// Builds a nearest-centroid model with one centroid per row of `weights`.
    pub fn from_centroids(weights: Matrix) -> Self {
        Self {
            rule: DecisionRule::Nearest,
            lattice: None,
            is_ring: false,
            weights,
        }
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// The model before its neurons were merged, or `self` if they were not.
    pub fn base_model(&self) -> &Self {
        if let DecisionRule::Merged(merged) = &self.rule {
            &merged.base_model
        } else {
            self
        }
    }

    /// Returns each point's label code: a cluster index, `UNKNOWN`, or `PENDING` if the model is
    /// empty.
    pub fn classify(&self, points: &Points, watch: &Watch) -> Result<Vec<u32>> {
        match &self.rule {
            _ if self.len() == 0 || points.is_empty() => Ok(vec![PENDING; points.len()]),
            DecisionRule::Art1 { rho, beta, code } => {
                CategorySearch::new(Templates::new(code, &self.weights), *rho, *beta)
                    .classify(points, watch)
            }
            DecisionRule::FuzzyArt { rho, alpha } => {
                CategorySearch::new(FuzzyArtWeights::new(&self.weights, 1.0), *rho, *alpha)
                    .classify(points, watch)
            }
            DecisionRule::Mixture(mixture) => mixture.classify(points, watch),
            DecisionRule::Merged(merged) => {
                let winners = merged.base_model.classify(points, watch)?;
                Ok(winners
                    .into_iter()
                    .map(|winner| merged.map_to_cluster(winner))
                    .collect())
            }
            rule => {
                PrototypeSearch::new(points, &self.weights, rule.metric(), rule.is_normalised())
                    .classify(watch)
            }
        }
    }

    /// Returns every neuron's output for a scaled `row`, or `None` if the model has no neurons.
    pub fn compute_activation(&self, row: &[f64]) -> Option<Activation> {
        if self.len() == 0 {
            return None;
        }
        Some(match &self.rule {
            DecisionRule::Art1 { rho, beta, code } => {
                CategorySearch::new(Templates::new(code, &self.weights), *rho, *beta)
                    .compute_activation(row)
            }
            DecisionRule::FuzzyArt { rho, alpha } => {
                CategorySearch::new(FuzzyArtWeights::new(&self.weights, 1.0), *rho, *alpha)
                    .compute_activation(row)
            }
            DecisionRule::Nearest | DecisionRule::DotProduct { .. } => {
                self.compute_competitive_activation(row)
            }
            DecisionRule::Mixture(mixture) => {
                let (winner, outputs) = mixture.predict_with_responsibilities(row);
                Activation {
                    input: row.to_vec(),
                    outputs,
                    winner,
                    vigilance_test: None,
                    label: winner as u32,
                }
            }
            DecisionRule::Merged(merged) => merged.compute_activation(row, self.len())?,
        })
    }

    /// Returns the activation under a distance or dot-product rule, which has no vigilance test.
    fn compute_competitive_activation(&self, row: &[f64]) -> Activation {
        let mut input = row.to_vec();
        if self.rule.is_normalised() {
            normalise(&mut input);
        }
        let blocks = PackedPrototypes::new(&self.weights);
        let metric = self.rule.metric();
        let mut scores = Scores::default();
        let (winner, _) = vectorised!(simd => blocks.find_best(simd, metric, &input, &mut scores));
        let outputs = self
            .rule
            .convert_costs_to_outputs(&scores.values()[..self.len()]);
        Activation {
            input,
            outputs,
            winner,
            vigilance_test: None,
            label: winner as u32,
        }
    }

    /// Returns the low and high corners of a neuron's hyperbox, if the rule has boxes.
    pub fn compute_box(&self, neuron: usize) -> Option<(Vec<f64>, Vec<f64>)> {
        match &self.rule {
            DecisionRule::FuzzyArt { .. } => Some(decode_corners(self.weights.row(neuron))),
            DecisionRule::Art1 { code, .. } if !code.is_all_binary() => {
                Some(code.decode_bounds(self.weights.row(neuron)))
            }
            _ => None,
        }
    }

    /// Returns a neuron's position in scaled feature space. For a hyperbox this is its midpoint.
    pub fn compute_centre(&self, neuron: usize) -> Vec<f64> {
        match self.compute_box(neuron) {
            Some((low, high)) => low
                .iter()
                .zip(high)
                .map(|(low, high)| (low + high) / 2.0)
                .collect(),
            None => self.weights.row(neuron).to_vec(),
        }
    }

    /// Returns each neuron's position in scaled feature space, one per row. For a hyperbox this is
    /// its midpoint.
    pub fn compute_centres(&self) -> Matrix {
        let feature_count = match &self.rule {
            DecisionRule::Art1 { code, .. } => code.is_binary.len(),
            DecisionRule::FuzzyArt { .. } => self.weights.width() / 2,
            _ => self.weights.width(),
        };
        Matrix::from_rows(
            feature_count,
            (0..self.len()).map(|neuron| self.compute_centre(neuron)),
        )
    }

    /// A neuron's binary template, if the rule is ART1.
    pub fn template(&self, neuron: usize) -> Option<&[f64]> {
        matches!(self.rule, DecisionRule::Art1 { .. }).then(|| self.weights.row(neuron))
    }

    /// Returns a neuron's centre in original units, or its ART1 template.
    pub fn compute_prototype(&self, neuron: usize, features: &[Feature]) -> Vec<f64> {
        match self.template(neuron) {
            Some(template) => template.to_vec(),
            None => unscale_row(features, &self.compute_centre(neuron)),
        }
    }

    /// Returns a neuron in the form that `--start` accepts: its prototype, or the two corners of
    /// its box.
    pub fn to_initial_values(&self, neuron: usize, features: &[Feature]) -> Vec<f64> {
        if self.template(neuron).is_none()
            && let Some((low, high)) = self.compute_box(neuron)
        {
            return [unscale_row(features, &low), unscale_row(features, &high)].concat();
        }
        self.compute_prototype(neuron, features)
    }
}

/// A model whose neurons have been merged into clusters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MergedModel {
    #[serde(rename = "neurons")]
    pub base_model: Box<FittedModel>,
    /// The cluster index of each neuron.
    #[serde(rename = "groups")]
    pub neuron_clusters: Vec<u32>,
    /// The neuron pairs of the merge edges that were kept, and of those that were cut.
    pub links: Vec<[usize; 2]>,
    pub cuts: Vec<[usize; 2]>,
}

impl MergedModel {
    /// Whether all indices are in range for `cluster_count` clusters. `base_model` is validated
    /// separately.
    pub fn is_valid(&self, cluster_count: usize) -> bool {
        let neuron_count = self.base_model.len();
        !matches!(self.base_model.rule, DecisionRule::Merged(_))
            && neuron_count > 0
            && self.neuron_clusters.len() == neuron_count
            && self
                .neuron_clusters
                .iter()
                .all(|&cluster| (cluster as usize) < cluster_count)
            && self
                .links
                .iter()
                .chain(&self.cuts)
                .flatten()
                .all(|&endpoint| endpoint < neuron_count)
    }

    /// Maps a neuron's label code to its cluster. `UNKNOWN` and `PENDING` pass through unchanged.
    pub fn map_to_cluster(&self, label: u32) -> u32 {
        self.neuron_clusters
            .get(label as usize)
            .copied()
            .unwrap_or(label)
    }

    /// Returns the activation per cluster: the best output among its neurons.
    fn compute_activation(&self, row: &[f64], cluster_count: usize) -> Option<Activation> {
        let activation = self.base_model.compute_activation(row)?;
        let pick_best = if self.base_model.rule.is_distance_based() {
            f64::min
        } else {
            f64::max
        };
        let mut outputs = vec![f64::NAN; cluster_count];
        for (&output, &cluster) in activation.outputs.iter().zip(&self.neuron_clusters) {
            outputs[cluster as usize] = pick_best(outputs[cluster as usize], output);
        }
        Some(Activation {
            outputs,
            winner: self.neuron_clusters[activation.winner] as usize,
            label: self.map_to_cluster(activation.label),
            ..activation
        })
    }
}

/// Returns ART1's bottom-up weights t / (β + |t|) for the template t.
pub(crate) fn compute_bottom_up_weights(template: &[f64], beta: f64) -> Vec<f64> {
    let divisor = beta + template.iter().sum::<f64>();
    template.iter().map(|bit| bit / divisor).collect()
}
