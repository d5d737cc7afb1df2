//! Explains why no ART category accepts a row.

use super::outlier_model::OddCell;
use crate::cluster::FittedModel;
use crate::numeric::find_first_max;
use crate::preprocess::Feature;

/// The hyperbox of each ART category, as its low and high corners.
pub(crate) struct CategoryBoxes(Vec<(Vec<f64>, Vec<f64>)>);

impl CategoryBoxes {
    /// Collects the hyperbox of each ART category in the base model. The result is empty for ART1
    /// on binary features only, and for algorithms other than ART.
    pub fn from_network(network: &FittedModel) -> Self {
        let neurons = network.base_model();
        Self(
            (0..neurons.len())
                .map_while(|neuron| neurons.compute_box(neuron))
                .collect(),
        )
    }

    /// Returns the value of a scaled row that lies farthest outside the nearest box, or `None` if
    /// the row is inside.
    pub fn explain_row(&self, row: &[f64], features: &[Feature]) -> Option<OddCell> {
        let distance_outside = |(low, high): &(Vec<f64>, Vec<f64>), index: usize| {
            (low[index] - row[index])
                .max(row[index] - high[index])
                .max(0.0)
        };
        // The square root favours a box that misses one value widely over one that misses many
        // slightly, which gives a clearer explanation.
        let negated_distance = |corners| {
            -(0..row.len())
                .map(|index| distance_outside(corners, index).sqrt())
                .sum::<f64>()
        };
        let (category, _) = find_first_max(self.0.iter().map(negated_distance).enumerate())?;
        let corners @ (low, high) = &self.0[category];
        let (index, max_distance) =
            find_first_max((0..row.len()).map(|index| (index, distance_outside(corners, index))))?;
        let feature = &features[index];
        (max_distance > 0.0).then(|| OddCell {
            feature: feature.clone(),
            value: feature.scale.invert(row[index]),
            usual: [low[index], high[index]].map(|bound| feature.scale.invert(bound)),
            category: Some(category + 1),
        })
    }
}
