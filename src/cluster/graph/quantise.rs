//! The first stage of `linked`: vector quantisation with many more prototypes than clusters.

use super::dendrogram::Dendrogram;
use super::learner::MergeLearner;
use crate::cluster::descriptor::{
    AlgorithmDescriptor, InitialWeights, ResolvedParams, check_distinct_rows, check_model_size,
};
use crate::cluster::event::{Event, EventSink, Phase};
use crate::cluster::fitted_model::FittedModel;
use crate::cluster::hyperparameters;
use crate::cluster::hyperparameters::Hyperparameters;
use crate::cluster::kmeans::{KMEANS, Lloyd};
use crate::cluster::learner::{AdvanceResult, Learner, NextStep, Status, Stop};
use crate::cluster::seeding::Seeding;
use crate::dataset::Dataset;
use crate::error::Parameter;
use crate::numeric::{ExactClusterSums, Matrix, PrototypeSearch};
use crate::{Result, Watch};

/// With this few rows per prototype, a prototype seldom covers rows of two clusters.
const ROWS_PER_PROTOTYPE: usize = 5;
/// Enough to follow a long, thin line, and few enough to label a million rows quickly.
const MAX_PROTOTYPES: usize = 600;
/// A table with at most this many rows gets one prototype per distinct row.
const MIN_PROTOTYPES: usize = 30;
/// Iterations of Lloyd's algorithm. The prototypes need only cover the data, not converge.
const LLOYD_ITERATIONS: usize = 4;

pub(in crate::cluster) const LINKED: AlgorithmDescriptor = AlgorithmDescriptor {
    description: "merges many prototypes on a neighbour graph into clusters of any shape",
    parameters: &[
        Parameter::K,
        Parameter::Neighbours,
        Parameter::Scale,
        Parameter::Seed,
    ],
    resolve_params: |hyperparameters, _| {
        Ok(Box::new(GraphMergeParams {
            k: hyperparameters.require_k()?,
            neighbour_count: *hyperparameters
                .neighbours
                .get_or_insert(hyperparameters::DEFAULT_NEIGHBOUR_COUNT),
            seed: hyperparameters.resolve_seed(),
        }))
    },
    ..KMEANS
};

struct GraphMergeParams {
    k: usize,
    neighbour_count: usize,
    seed: u64,
}

impl ResolvedParams for GraphMergeParams {
    fn create_learner(
        &self,
        data: &Dataset,
        _: Option<&InitialWeights>,
        _: &Watch,
    ) -> Result<Box<dyn Learner>> {
        check_model_size(self.k, data.points.feature_count())?;
        check_distinct_rows(self.k, &data.points)?;
        let quantiser = QuantisationLearner {
            data: data.clone(),
            min_prototypes: self.k,
            seed: self.seed,
            centres: None,
        };
        Ok(Box::new(MergeLearner::new(
            Box::new(quantiser),
            data,
            self.k,
            self.neighbour_count,
        )))
    }
}

/// Runs k-means on the dataset's sample. Returns at least `min_prototypes` prototypes, if the
/// sample has that many distinct rows, and each sample row's nearest prototype.
fn quantise_sample(
    data: &Dataset,
    min_prototypes: usize,
    seed: u64,
    watch: &Watch,
) -> Result<(Matrix, Vec<u32>)> {
    let sample = data.sample(watch)?;
    let target_count =
        (sample.rows.len() / ROWS_PER_PROTOTYPE).clamp(MIN_PROTOTYPES, MAX_PROTOTYPES);
    let prototype_count = sample
        .points
        .count_distinct_rows(target_count.max(min_prototypes));
    let (centres, _) =
        Seeding::PlusPlus.select_prototypes(&sample.points, prototype_count, seed, watch)?;
    let mut lloyd = Lloyd::new(sample.points.clone(), centres);
    for _ in 0..LLOYD_ITERATIONS {
        while !lloyd.step(None, watch)? {}
    }

    let rows = sample.get_unprojected_points(&data.points);
    let centres = ExactClusterSums::compute_means(
        &rows,
        &lloyd.get_or_compute_assignments(watch)?.labels,
        prototype_count,
    );
    let winners = PrototypeSearch::new_euclidean(&rows, &centres).classify(watch)?;
    Ok((centres, winners))
}

/// The dendrogram of `linked` on a dataset's sample, which can be cut at any number of clusters.
pub(crate) struct MergeResult {
    dendrogram: Dendrogram,
    winners: Vec<u32>,
}

impl MergeResult {
    /// Quantises the dataset's sample, and builds the dendrogram of the resulting prototypes.
    pub fn from_dataset(
        data: &Dataset,
        hyperparameters: &Hyperparameters,
        watch: &Watch,
    ) -> Result<Self> {
        let (centres, winners) = quantise_sample(data, 1, hyperparameters.seed(), watch)?;
        let dendrogram = Dendrogram::build(
            &*data.jittered_sample(watch)?,
            &centres,
            &winners,
            hyperparameters.neighbour_count(),
            watch,
        )?;
        Ok(Self {
            dendrogram,
            winners,
        })
    }

    /// The number of clusters when every bottleneck and every disconnected merge is cut.
    pub fn natural_cluster_count(&self) -> usize {
        self.dendrogram.natural_cluster_count()
    }

    /// Labels the sample's rows with the dendrogram cut into `cluster_count` clusters.
    pub fn compute_labels(&self, cluster_count: usize) -> Vec<u32> {
        let neuron_clusters = self.dendrogram.cut_into_clusters(cluster_count);
        self.winners
            .iter()
            .map(|&winner| neuron_clusters[winner as usize])
            .collect()
    }
}

#[derive(Clone)]
struct QuantisationLearner {
    data: Dataset,
    min_prototypes: usize,
    seed: u64,
    centres: Option<Matrix>,
}

impl Learner for QuantisationLearner {
    fn advance(&mut self, _: u64, event_sink: EventSink, watch: &Watch) -> Result<AdvanceResult> {
        let (centres, winners) =
            quantise_sample(&self.data, self.min_prototypes, self.seed, watch)?;
        if let Some(event_sink) = event_sink {
            event_sink.push(Event::Cover {
                centres: centres.clone(),
                is_given: false,
            });
        }
        let work = LLOYD_ITERATIONS * winners.len() * centres.values().len();
        self.centres = Some(centres);
        Ok(AdvanceResult {
            step_count: 1,
            work,
        })
    }

    fn status(&self) -> Status {
        let (epoch_count, next) = match self.centres {
            Some(_) => (1, NextStep::Stopped(Stop::Converged)),
            None => (0, NextStep::Phase(Phase::Start)),
        };
        Status {
            epoch_count,
            next,
            progress: None,
        }
    }

    fn fitted_model(&self) -> FittedModel {
        FittedModel::from_centroids(
            self.centres
                .clone()
                .unwrap_or_else(|| Matrix::new(self.data.points.feature_count())),
        )
    }

    fn compute_labels(&mut self, watch: &Watch) -> Result<Vec<u32>> {
        self.fitted_model().classify(&self.data.points, watch)
    }

    fn create_checkpoint(&self) -> Box<dyn Learner> {
        Box::new(self.clone())
    }

    fn checkpoint_bytes(&self) -> usize {
        self.centres
            .as_ref()
            .map_or(0, |centres| size_of_val(centres.values()))
    }
}
