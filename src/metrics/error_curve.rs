//! Computes the training error after each epoch.

use serde::Serialize;

use super::centroids::compute_centroids;
use crate::Result;
use crate::cluster::{DecisionRule, FittedModel};
use crate::numeric::{Points, UNKNOWN};
use crate::timeline::Timeline;

/// About as many as a sparkline has room for.
const MAX_POINTS: usize = 24;
const MIN_POINTS: usize = 2;
/// The limit on weights times sampled rows over the whole curve. A huge network gets fewer points.
const MAX_WORK: usize = 1 << 30;

/// A point of a [`Profile`](crate::Profile)'s error curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct EpochError {
    /// Counted from 1.
    pub epoch: usize,
    /// The value of the profile's [`ErrorMeasure`] after that epoch.
    pub error: f64,
}

/// What an error curve measures, in scaled units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ErrorMeasure {
    /// The mean squared distance from a row to its winner.
    MeanSquaredDistance,
    /// The mean negative log-likelihood of a row, which EM minimises for a Gaussian mixture.
    NegativeLogLikelihood,
}

impl ErrorMeasure {
    pub(crate) fn for_network(network: &FittedModel) -> Self {
        match network.rule {
            DecisionRule::Mixture(_) => Self::NegativeLogLikelihood,
            _ => Self::MeanSquaredDistance,
        }
    }
}

/// Returns the error on `sample` after evenly spaced recorded epochs, including the last. It is the
/// mean negative log-likelihood for a mixture, or else the mean squared distance.
pub(crate) fn compute_error_curve(run: &Timeline, sample: &Points) -> Result<Vec<EpochError>> {
    let measure = ErrorMeasure::for_network(&run.fitted_model());
    let mut history: Vec<(usize, &FittedModel)> = run.history().collect();
    // A mixture starts from k-means, whose epochs have no likelihood.
    history.retain(|(_, network)| ErrorMeasure::for_network(network) == measure);
    let weight_count = history
        .last()
        .map_or(0, |(_, network)| network.weights.values().len());
    let point_count =
        (MAX_WORK / (weight_count * sample.len()).max(1)).clamp(MIN_POINTS, MAX_POINTS);
    let stride = history.len().div_ceil(point_count).max(1);
    let mut curve = Vec::new();
    for (index, &(epoch, network)) in history.iter().enumerate() {
        if index % stride != 0 && index + 1 != history.len() {
            continue;
        }
        let error = match &network.rule {
            DecisionRule::Mixture(mixture) => {
                -mixture.compute_mean_log_likelihood(&sample.to_dense())
            }
            _ => {
                let labels = network.classify(sample, &run.watch)?;
                let known_count = labels.iter().filter(|&&label| label < UNKNOWN).count();
                sample.compute_sse(&labels, &compute_centroids(network, sample, &labels))
                    / known_count.max(1) as f64
            }
        };
        curve.push(EpochError { epoch, error });
    }
    Ok(curve)
}
