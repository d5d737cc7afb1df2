//! Per-neuron data for the self-organising map (SOM) view.

use super::context::ViewContext;
use crate::app::error::Result;
use crate::cluster::{DecisionRule, Join};
use crate::metrics::Map;
use crate::numeric::{count_cluster_sizes, find_first_max, random};
use crate::pipeline::{Run, Strictness};
use crate::profile::Agreement;

/// Sample size for the map's error measures: enough for two digits, and cheap enough for every
/// step.
const QUALITY_SAMPLE_SIZE: usize = 5000;
/// Maximum rows stored per neuron, which is more than a tall screen can list.
const MAX_ROWS_PER_NEURON: usize = 60;

pub(in crate::app::tui) struct SomViewData {
    pub map: Map,
    /// For each neuron, the number of rows that it wins (`hits`) and the first of those rows
    /// (`rows`).
    pub hits: Vec<usize>,
    pub rows: Vec<Vec<usize>>,
    /// Each neuron's cluster, once the run has ended.
    pub clusters: Option<Vec<u32>>,
    pub classes: Option<NeuronClasses>,
}

pub(in crate::app::tui) struct NeuronClasses {
    pub column: String,
    pub values: Vec<String>,
    /// The most frequent class among each neuron's rows.
    pub majority_classes: Vec<Option<u32>>,
}

/// Returns each neuron's cluster, if the run has joined its neurons into clusters.
fn extract_neuron_clusters(run: &Run) -> Option<Vec<u32>> {
    match run.timeline.fitted_model().rule {
        DecisionRule::Merged(joined) => Some(joined.neuron_clusters),
        _ => None,
    }
}

impl SomViewData {
    /// Returns `None` unless the network is a SOM.
    pub(super) fn compute(context: &mut ViewContext) -> Result<Option<Self>> {
        let ViewContext {
            plan,
            run,
            pipeline,
            job,
            watch,
            ..
        } = context;
        let data = &plan.data;
        let network = run.timeline.fitted_model();
        let sample = data.points.select_dense_rows(&random::sample_indices(
            data.rows_used(),
            QUALITY_SAMPLE_SIZE,
            0,
        ));
        let Some(map) = Map::new(&network, &sample) else {
            return Ok(None);
        };
        let neuron_count = map.lattice.len();
        let winners = match network.lattice {
            Some(_) => run.timeline.get_or_compute_labels()?,
            None => network.base_model().classify(&data.points, watch)?.into(),
        };
        let mut rows = vec![Vec::new(); neuron_count];
        for (point, &winner) in winners.iter().enumerate() {
            if let Some(rows) = rows
                .get_mut(winner as usize)
                .filter(|rows| rows.len() < MAX_ROWS_PER_NEURON)
            {
                rows.push(data.used.row(point));
            }
        }
        let mut clusters = extract_neuron_clusters(run);
        if clusters.is_none() && run.stopped().is_some() {
            let mut settings = job.settings.clone();
            settings.hyperparameters.join = Some(Join::Auto);
            let table = pipeline.load_table(&job.source, &settings.reading, watch)?;
            // If joining fails, the map is shown without clusters.
            if let Ok(mut joined) =
                pipeline.create_run(&table, &settings, Strictness::Lenient, watch)
            {
                joined.finish()?;
                clusters = extract_neuron_clusters(&joined);
            }
            watch.check_cancelled()?;
        }
        let find_majority_class = |counts: &Vec<usize>| {
            let nonzero_counts = (0..).zip(counts).filter(|(_, count)| **count > 0);
            find_first_max(nonzero_counts.map(|(class, &count)| (class, count as f64)))
                .map(|(class, _)| class)
        };
        let classes = data.class_labels().map(|class| NeuronClasses {
            column: class.name.clone(),
            values: class.values.clone(),
            majority_classes: Agreement::new(class, &winners, neuron_count)
                .cross_table
                .iter()
                .take(neuron_count)
                .map(find_majority_class)
                .collect(),
        });
        Ok(Some(Self {
            hits: count_cluster_sizes(&winners, neuron_count),
            map,
            rows,
            clusters,
            classes,
        }))
    }
}
