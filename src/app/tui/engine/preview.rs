//! An approximate result from a sample, shown while a large table is being fitted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::cluster::{FittedModel, RunConfig};
use crate::numeric::random;
use crate::timeline::{Position, Timeline};
use crate::{Result, Watch};

/// Minimum table size (rows × features) for a preview. Below it, the exact result is about as fast.
const MIN_VALUE_COUNT: usize = 2_000_000;
/// Target sample size in values, and the minimum sample rows needed for a few clusters.
const SAMPLE_VALUE_COUNT: usize = 16_000;
const MIN_SAMPLE_ROWS: usize = 200;
/// Time limit for fitting the sample, so that the preview does not delay the exact result.
const FIT_TIMEOUT: Duration = Duration::from_millis(12);
/// Maximum cost (neurons × rows × features) of labelling all rows for the preview.
const MAX_LABELLING_COST: usize = 2_000_000_000;

pub(super) struct Preview {
    pub network: FittedModel,
    /// Labels of all rows, including those outside the sample.
    pub labels: Arc<Vec<u32>>,
}

impl Preview {
    /// Fits the same algorithm to a sample and labels all rows. Returns `None` if that would not
    /// save time.
    pub fn compute(config: &RunConfig, watch: &Watch) -> Result<Option<Self>> {
        let points = &config.data.points;
        let value_count = points.len() * points.feature_count();
        let sample_size = (SAMPLE_VALUE_COUNT / points.feature_count()).max(MIN_SAMPLE_ROWS);
        let is_affordable = |neuron_count: usize| neuron_count * value_count <= MAX_LABELLING_COST;
        if value_count < MIN_VALUE_COUNT
            || sample_size >= points.len()
            || !config.hyperparameters.k.is_none_or(is_affordable)
        {
            return Ok(None);
        }
        let sample_config = RunConfig {
            data: config
                .data
                .subset(&random::sample_indices(points.len(), sample_size, 0)),
            hyperparameters: config.hyperparameters.clone(),
            initial_weights: config.initial_weights.clone(),
            ..*config
        };
        let deadline = Instant::now() + FIT_TIMEOUT;
        let mut run = Timeline::new(sample_config, watch)?;
        if !run.seek_with_deadline(Position::End, 0, Some(deadline))? {
            // Finish the epoch, because a search may have tentative prototypes in the middle of
            // one.
            run.seek(Position::EpochAfter(run.step()))?;
        }
        let network = run.fitted_model();
        if !is_affordable(network.base_model().len()) {
            return Ok(None);
        }
        Ok(Some(Self {
            labels: Arc::new(network.classify(points, watch)?),
            network,
        }))
    }
}
