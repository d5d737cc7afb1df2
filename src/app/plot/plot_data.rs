//! The input of a plot: the dataset, its labels and the network.

use std::sync::Arc;

use crate::app::error::{Result, bail};
use crate::cluster::{Event, FittedModel};
use crate::dataset::Dataset;
use crate::numeric::{Matrix, PENDING};
use crate::outliers::OddRows;
use crate::preprocess::scale_row;
use crate::settings::PlotSettings;
use crate::timeline::Timeline;

/// A dataset, and a network at one step of its training.
pub(crate) struct PlotData<'a> {
    pub data: &'a Dataset,
    pub labels: Arc<Vec<u32>>,
    pub network: FittedModel,
    pub event: Option<Event>,
    /// How strongly the current row updates each neuron.
    pub update_strengths: Vec<f64>,
    pub trails: Vec<&'a Matrix>,
    /// If set, the top outliers and other notable rows are labelled.
    pub outliers: Option<Arc<OddRows>>,
}

impl<'a> PlotData<'a> {
    /// Builds the plot data before training, with no labels or prototypes.
    pub fn from_dataset(data: &'a Dataset) -> Self {
        let labels = Arc::new(vec![PENDING; data.rows_used()]);
        let network = FittedModel::from_centroids(Matrix::new(data.features().len()));
        Self::from_labels(data, labels, network)
    }

    /// Builds the plot data for a result, with no step event, trails or outliers.
    pub fn from_labels(data: &'a Dataset, labels: Arc<Vec<u32>>, network: FittedModel) -> Self {
        Self {
            data,
            labels,
            network,
            event: None,
            update_strengths: Vec::new(),
            trails: Vec::new(),
            outliers: None,
        }
    }

    /// Clears the event and update strengths of the last step.
    pub fn clear_step_state(&mut self) {
        self.event = None;
        self.update_strengths.clear();
    }

    /// Builds the plot data at the timeline's current step. A finished run shows its result,
    /// without the last step's event.
    pub fn from_timeline(timeline: &'a mut Timeline) -> Result<Self> {
        let labels = timeline.get_or_compute_labels()?;
        let timeline = &*timeline;
        let event = timeline.current_event().cloned();
        let update_strengths = if let Some(
            Event::Compete {
                strengths: update_strengths,
                ..
            }
            | Event::Learn {
                strengths: update_strengths,
                ..
            },
        ) = &event
        {
            update_strengths.clone()
        } else {
            Vec::new()
        };
        Ok(Self {
            event,
            update_strengths,
            trails: timeline.trails().collect(),
            ..Self::from_labels(timeline.data(), labels, timeline.fitted_model())
        })
    }
}

/// Returns the `--probe` point in scaled feature units, if it is set.
pub(crate) fn scale_probe(
    data: &Dataset,
    plot_settings: &PlotSettings,
) -> Result<Option<Vec<f64>>> {
    let Some(values) = &plot_settings.probe else {
        return Ok(None);
    };
    let features = data.features();
    if values.len() != features.len() {
        bail!(
            "--probe needs a number for each of the {} features",
            features.len()
        );
    }
    Ok(Some(scale_row(features, values)))
}
