//! `mixture`: a Gaussian mixture fitted by EM, initialised from a k-means partition.

use std::sync::Arc;

use super::em::{MixtureStats, Ridge, run_e_step};
use crate::cluster::breathing_kmeans;
use crate::cluster::descriptor::{
    AlgorithmDescriptor, InitialWeights, ResolvedParams, check_distinct_rows, check_model_size,
};
use crate::cluster::event::{Event, EventSink, Phase};
use crate::cluster::fitted_model::{DecisionRule, FittedModel};
use crate::cluster::gaussian_mixture::{GaussianComponent, GaussianMixture};
use crate::cluster::kmeans::KMEANS;
use crate::cluster::learner::{AdvanceResult, Learner, NextStep, Status, Stop, WORK_PER_ROW};
use crate::dataset::{Dataset, Sample};
use crate::error::Parameter;
use crate::numeric::{
    ExactClusterSums, Matrix, PENDING, Points, Projection, PrototypeSearch, find_first_max, random,
};
use crate::{Result, Watch};

/// Data with more features is projected onto this many principal components. A covariance has d²
/// entries, and more dimensions would need more rows than most clusters have.
const MAX_DIMENSIONS: usize = 12;
/// A large table is fitted on a sample of at least this many rows, and enough per component to
/// estimate its covariance.
const MIN_SAMPLE_ROWS: usize = 10_000;
const SAMPLE_ROWS_PER_COMPONENT: usize = 200;
/// The initial partition uses the dataset's cached sample if it has this many distinct rows per
/// component.
const MIN_INIT_ROWS_PER_COMPONENT: usize = 10;
/// EM has converged when the mean log-likelihood per row changes by less than this.
const CONVERGENCE_TOLERANCE: f64 = 1e-3;
/// EM converges in tens of iterations, unless it is partitioning unimodal data.
const DEFAULT_MAX_EPOCHS: usize = 100;
/// Covariance shrinkage in pseudo-observations per dimension. It stabilises a component of a few
/// dozen rows, and is negligible for thousands.
const DEFAULT_SHRINKAGE: f64 = 5.0;
/// A row is reported as uncertain if its largest responsibility is below this.
const MIN_CONFIDENT_RESPONSIBILITY: f64 = 0.9;

pub(in crate::cluster) const MIXTURE: AlgorithmDescriptor = AlgorithmDescriptor {
    description: "a Gaussian mixture with full covariances, fitted by EM",
    parameters: &[
        Parameter::K,
        Parameter::Pooling,
        Parameter::Scale,
        Parameter::Seed,
        Parameter::Epochs,
    ],
    resolve_params: |hyperparameters, _| {
        Ok(Box::new(MixtureParams {
            k: hyperparameters.require_k()?,
            shrinkage: *hyperparameters.pooling.get_or_insert(DEFAULT_SHRINKAGE),
            seed: hyperparameters.resolve_seed(),
            max_epochs: *hyperparameters.epochs.get_or_insert(DEFAULT_MAX_EPOCHS),
        }))
    },
    ..KMEANS
};

/// The space in which a dataset's mixtures are fitted: the scaled features, or their leading
/// principal components.
pub(crate) struct PcaSpace {
    projection: Option<Projection>,
    /// The dataset's sample, projected into that space.
    sample: Matrix,
}

impl PcaSpace {
    pub fn from_sample(data: &Dataset, sample: &Sample, watch: &Watch) -> Result<Self> {
        let rows = data.points.select_dense_rows(&sample.rows);
        let max_dimensions = MAX_DIMENSIONS;
        if rows.width() <= max_dimensions {
            return Ok(Self {
                projection: None,
                sample: rows,
            });
        }
        let projection = match &sample.projection {
            Some(cached) => cached.truncated(max_dimensions),
            None => Projection::fit_pca(&rows, max_dimensions, watch)?,
        };
        Ok(Self {
            sample: projection.project_rows(&rows),
            projection: Some(projection),
        })
    }

    fn project_rows(&self, rows: &Points) -> Matrix {
        match &self.projection {
            Some(projection) => projection.project_rows(&rows.to_dense()),
            None => rows.to_dense().into_owned(),
        }
    }
}

/// Runs EM on the sample from the k-means partition `initial_labels`, and returns the sample's
/// labels.
pub(crate) fn fit_sample_labels(
    space: &PcaSpace,
    initial_labels: &[u32],
    k: usize,
    shrinkage: Option<f64>,
    watch: &Watch,
) -> Result<Vec<u32>> {
    let mut stats = MixtureStats::from_labels(&space.sample, initial_labels, k);
    let mut log_likelihood = f64::NEG_INFINITY;
    let mut labels = Vec::new();
    for _ in 0..DEFAULT_MAX_EPOCHS {
        watch.check_cancelled()?;
        let e_step = run_e_step(
            &stats.estimate_components(shrinkage.unwrap_or(DEFAULT_SHRINKAGE), Ridge::Isotropic),
            &space.sample,
        );
        (stats, labels) = (e_step.stats, e_step.labels);
        if has_converged(
            std::mem::replace(&mut log_likelihood, e_step.log_likelihood),
            log_likelihood,
        ) {
            break;
        }
    }
    Ok(labels)
}

fn has_converged(before: f64, after: f64) -> bool {
    (after - before).abs() < CONVERGENCE_TOLERANCE
}

#[derive(Clone, Copy)]
struct MixtureParams {
    k: usize,
    shrinkage: f64,
    seed: u64,
    max_epochs: usize,
}

impl ResolvedParams for MixtureParams {
    fn create_learner(
        &self,
        data: &Dataset,
        start: Option<&InitialWeights>,
        watch: &Watch,
    ) -> Result<Box<dyn Learner>> {
        let initial_centres = start
            .map(|start| start.to_scaled_points(data))
            .transpose()?;
        check_model_size(
            self.k,
            data.points.feature_count().max(MAX_DIMENSIONS.pow(2)),
        )?;
        check_distinct_rows(self.k, &data.points)?;
        let sample = data.sample(watch)?;
        let space = PcaSpace::from_sample(data, &sample, watch)?;
        let training_rows = random::sample_indices(
            data.rows_used(),
            MIN_SAMPLE_ROWS.max(SAMPLE_ROWS_PER_COMPONENT * self.k),
            self.seed,
        );
        let training_points = data.points.subset(&training_rows);
        let projected_points = space.project_rows(&training_points);
        Ok(Box::new(MixtureLearner {
            parameters: *self,
            has_initial_centres: initial_centres.is_some(),
            centres: initial_centres.unwrap_or_else(|| Matrix::new(data.points.feature_count())),
            training_data: Arc::new(TrainingData {
                all_points: data.points.clone(),
                sample,
                space,
                training_rows,
                training_points,
                projected_points,
            }),
            components: Vec::new(),
            stats: None,
            log_likelihood: f64::NEG_INFINITY,
            is_converged: false,
            epoch_count: 0,
        }))
    }
}

/// The rows, in each representation that a run needs.
struct TrainingData {
    all_points: Arc<Points>,
    sample: Arc<Sample>,
    space: PcaSpace,
    /// The training rows: their indices, their scaled features, and their projections into `space`.
    training_rows: Vec<usize>,
    training_points: Arc<Points>,
    projected_points: Matrix,
}

#[derive(Clone)]
struct MixtureLearner {
    parameters: MixtureParams,
    training_data: Arc<TrainingData>,
    has_initial_centres: bool,
    /// The components' centres in scaled feature space.
    centres: Matrix,
    /// Empty before the first step.
    components: Vec<GaussianComponent>,
    /// Set between the E step and the M step: the sufficient statistics, and the mean of the rows
    /// assigned to each component.
    stats: Option<(MixtureStats, Matrix)>,
    log_likelihood: f64,
    is_converged: bool,
    epoch_count: usize,
}

impl MixtureLearner {
    /// Estimates the first components from a k-means partition, or from the user's initial centres.
    fn initialise_components(&mut self, watch: &Watch) -> Result<Event> {
        let MixtureParams { k, seed, .. } = self.parameters;
        let training_data = self.training_data.clone();
        let TrainingData {
            all_points,
            sample,
            space,
            training_points,
            projected_points,
            ..
        } = &*training_data;
        let required_rows = MIN_INIT_ROWS_PER_COMPONENT * k;
        let is_sample_enough = sample.rows.len() == all_points.len()
            || sample.points.count_distinct_rows(required_rows) == required_rows;
        let (stats, means) = if !self.has_initial_centres && is_sample_enough {
            let (_, labels) = breathing_kmeans::run_quick_search(&sample.points, k, seed, watch)?;
            let means = ExactClusterSums::compute_means(
                &sample.get_unprojected_points(all_points),
                &labels,
                k,
            );
            (MixtureStats::from_labels(&space.sample, &labels, k), means)
        } else {
            let centres = if self.has_initial_centres {
                self.centres.clone()
            } else {
                breathing_kmeans::run_quick_search(all_points, k, seed, watch)?.0
            };
            let labels =
                PrototypeSearch::new_euclidean(training_points, &centres).classify(watch)?;
            (
                MixtureStats::from_labels(projected_points, &labels, k),
                ExactClusterSums::compute_means(training_points, &labels, k),
            )
        };
        self.run_m_step(&stats, means);
        Ok(Event::Cover {
            centres: self.centres.clone(),
            is_given: self.has_initial_centres,
        })
    }

    /// Re-estimates the components from `stats`, and updates `centres`.
    fn run_m_step(&mut self, stats: &MixtureStats, cluster_means: Matrix) {
        self.components = stats.estimate_components(self.parameters.shrinkage, Ridge::Isotropic);
        // A mean in PCA space omits the discarded dimensions, so use the mean of the assigned rows.
        self.centres = match self.training_data.space.projection {
            Some(_) => cluster_means,
            None => Matrix::from_rows(
                self.centres.width(),
                self.components.iter().map(|component| &component.mean),
            ),
        };
    }

    /// Runs the E step, tests for convergence, and returns the step's event.
    fn step_expectation(&mut self) -> Event {
        let TrainingData {
            training_rows,
            training_points,
            projected_points,
            space,
            ..
        } = &*self.training_data;
        let e_step = run_e_step(&self.components, projected_points);
        self.is_converged = has_converged(self.log_likelihood, e_step.log_likelihood);
        self.log_likelihood = e_step.log_likelihood;
        let means = match space.projection {
            Some(_) => ExactClusterSums::compute_means(
                training_points,
                &e_step.labels,
                self.components.len(),
            ),
            None => Matrix::new(training_points.feature_count()),
        };
        self.stats = Some((e_step.stats, means));
        let negated_confidence = e_step
            .max_responsibilities
            .iter()
            .map(|confidence| -confidence);
        let (least_confident, _) =
            find_first_max(negated_confidence.enumerate()).unwrap_or_default();
        Event::Expect {
            likelihood: e_step.log_likelihood,
            rows: training_rows.len(),
            unsure: e_step
                .max_responsibilities
                .iter()
                .filter(|confidence| **confidence < MIN_CONFIDENT_RESPONSIBILITY)
                .count(),
            row: training_rows[least_confident],
            chances: self
                .to_mixture()
                .predict_with_responsibilities(&training_points.row(least_confident))
                .1,
        }
    }

    fn to_mixture(&self) -> GaussianMixture {
        GaussianMixture {
            projection: self.training_data.space.projection.clone(),
            components: self.components.clone(),
        }
    }
}

impl Learner for MixtureLearner {
    fn advance(&mut self, _: u64, event_sink: EventSink, watch: &Watch) -> Result<AdvanceResult> {
        let event = if self.components.is_empty() {
            self.initialise_components(watch)?
        } else if let Some((stats, means)) = self.stats.take() {
            self.run_m_step(&stats, means);
            self.epoch_count += 1;
            let mixture_weights = self
                .components
                .iter()
                .map(|component| component.weight)
                .collect();
            Event::Maximise {
                shares: mixture_weights,
                centres: self.centres.clone(),
            }
        } else {
            self.step_expectation()
        };
        if let Some(event_sink) = event_sink {
            event_sink.push(event);
        }
        let projected_points = &self.training_data.projected_points;
        let weight_count = self.parameters.k * projected_points.width().pow(2);
        Ok(AdvanceResult {
            step_count: 1,
            work: projected_points.len() * (WORK_PER_ROW + weight_count),
        })
    }

    fn status(&self) -> Status {
        let next = match self.stats {
            _ if self.components.is_empty() => NextStep::Phase(Phase::Start),
            Some(_) => NextStep::Phase(Phase::Maximise),
            None if self.is_converged => NextStep::Stopped(Stop::Converged),
            None if self.epoch_count >= self.parameters.max_epochs => {
                NextStep::Stopped(Stop::Epochs)
            }
            None => NextStep::Phase(Phase::Expect),
        };
        Status {
            epoch_count: self.epoch_count,
            next,
            progress: None,
        }
    }

    fn fitted_model(&self) -> FittedModel {
        let rule = if self.components.is_empty() {
            DecisionRule::Nearest
        } else {
            DecisionRule::Mixture(self.to_mixture())
        };
        FittedModel {
            is_ring: false,
            rule,
            lattice: None,
            weights: self.centres.clone(),
        }
    }

    fn compute_labels(&mut self, watch: &Watch) -> Result<Vec<u32>> {
        if self.components.is_empty() {
            return Ok(vec![PENDING; self.training_data.all_points.len()]);
        }
        self.to_mixture()
            .classify(&self.training_data.all_points, watch)
    }

    fn create_checkpoint(&self) -> Box<dyn Learner> {
        Box::new(self.clone())
    }

    fn checkpoint_bytes(&self) -> usize {
        let covariances =
            self.components.len() * self.training_data.projected_points.width().pow(2);
        2 * (size_of_val(self.centres.values()) + covariances * size_of::<f64>())
    }
}
