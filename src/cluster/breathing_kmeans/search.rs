//! The control loop of breathing k-means: move selection and termination.

use std::sync::Arc;

use rand::RngExt;

use super::moves;
use super::moves::{AddedCentroids, TargetSelection};
use crate::cluster::event::{Event, EventSink, Phase};
use crate::cluster::fitted_model::FittedModel;
use crate::cluster::kmeans::{InitStrategy, Lloyd};
use crate::cluster::learner::{AdvanceResult, Learner, NextStep, Status, Stop};
use crate::cluster::seeding::Seeding;
use crate::numeric::{Matrix, PENDING, Points, PrototypeSearch, RngStream, SeededRng, random};
use crate::{Result, Watch};

/// The approximate cost of one search step, in steps of Lloyd's algorithm.
const LLOYD_STEPS_PER_MOVE: usize = 16;
/// The initial breathing depth (centroids added per move), unless k is large.
const DEFAULT_DEPTH: usize = 5;
/// For a large k, the initial depth is k divided by this, as more clusters may need correcting.
const CLUSTERS_PER_ADDED_CENTROID: usize = 8;
/// A smaller relative SSE improvement is rounding error, and the move is rejected.
const MIN_ACCEPTED_GAIN: f64 = 1e-12;
/// A move with a smaller relative SSE improvement is accepted, but counts as a failure.
const MIN_SIGNIFICANT_GAIN: f64 = 1e-4;
/// The same threshold for `Effort::Quick`. Correcting one cluster in a hundred gains more than
/// this.
const MIN_SIGNIFICANT_GAIN_QUICK: f64 = 2e-3;
/// A trial within this factor of the best SSE gets Hartigan's transfers, which may make it the
/// best.
const MAX_SSE_RATIO_FOR_TRANSFERS: f64 = 1.02;

/// A large table is searched on a sample, which must be large enough to estimate each centroid.
const SAMPLE_ROWS_PER_CLUSTER: usize = 200;
const MIN_SAMPLE_ROWS: usize = 10_000;
/// A thorough search allows this value divided by the row count in consecutive failed moves, so
/// small tables get more attempts.
const FAILURE_BUDGET_ROWS: usize = 120_000;
/// Bounds on the failure limit of a thorough search.
const MIN_THOROUGH_FAILURE_LIMIT: usize = 3;
const MAX_THOROUGH_FAILURE_LIMIT: usize = 60;
/// The failure limits of other searches: the default, and a quick search with a small k.
const DEFAULT_FAILURE_LIMIT: usize = 4;
const QUICK_FAILURE_LIMIT: usize = 1;
/// With more clusters than this, a single random move is unlikely to find the misplaced centroid.
const MAX_CLUSTERS_FOR_QUICK_LIMIT: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    /// A short search, sufficient to compare values of k.
    Quick,
    Full,
}

/// Whether a step's event is needed.
#[derive(Clone, Copy, PartialEq)]
enum EventMode {
    Emit,
    Silent,
}

impl EventMode {
    /// Returns the SSE for an event. In silent mode returns 0, which saves a pass over the rows.
    fn compute_event_sse(self, lloyd: &mut Lloyd, watch: &Watch) -> Result<f64> {
        match self {
            Self::Emit => lloyd.compute_sse(watch),
            Self::Silent => Ok(0.0),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Start,
    /// Standard k-means, before the search and after it.
    Lloyd {
        is_last: bool,
    },
    Restart,
    Add,
    ConvergeAfterAdd,
    Remove,
    Converge,
    Compare,
    ExpandToAllRows,
    Transfer,
}

#[derive(Clone)]
pub(super) struct BreathingKMeansLearner {
    all_points: Arc<Points>,
    /// The rows that the search runs on, and their indices if they are a sample.
    search_points: Arc<Points>,
    sample_rows: Option<Arc<[usize]>>,
    k: usize,
    init_strategy: InitStrategy,
    stage: Stage,
    best: Lloyd,
    best_sse: f64,
    is_well_separated: bool,
    /// Whether transfers are known not to improve `best`. Most trials converge back to it.
    is_hartigan_optimal: bool,
    effort: Effort,
    /// Whether random moves include restarts, and trials close to the best SSE get Hartigan's
    /// transfers.
    is_thorough: bool,
    trial: Option<Lloyd>,
    /// The breathing depth: how many centroids the next move adds to the highest-SSE clusters. At
    /// 0, the clusters are sampled at random.
    depth: usize,
    /// The initial depth, limited by the number of distinct rows beyond k.
    max_depth: usize,
    /// The limit on consecutive failed random moves, and the current count.
    failure_limit: usize,
    failure_count: usize,
    rng: SeededRng,
    epoch_count: usize,
    pub max_epochs: usize,
}

/// Runs breathing k-means with `Effort::Quick`, and returns the centroids and labels.
pub(crate) fn run_quick_search(
    points: &Arc<Points>,
    k: usize,
    seed: u64,
    watch: &Watch,
) -> Result<(Matrix, Vec<u32>)> {
    let mut learner = BreathingKMeansLearner::new(
        points.clone(),
        k,
        InitStrategy::Seeded {
            seeding: Seeding::PlusPlus,
            seed,
        },
        seed,
        Effort::Quick,
    );
    let init_strategy = learner.init_strategy.clone();
    let points = learner.search_points.clone();
    learner.best = init_strategy.initialise_lloyd(&points, k, None, watch)?;
    moves::run_until_stable(&mut learner.best, watch)?;
    learner.begin_search(watch)?;
    while !matches!(
        learner.stage,
        Stage::ExpandToAllRows | Stage::Transfer | Stage::Lloyd { .. }
    ) {
        learner.advance(1, None, watch)?;
    }
    let labels = PrototypeSearch::new_euclidean(&learner.all_points, &learner.best.centres)
        .classify(watch)?;
    Ok((learner.best.centres, labels))
}

/// Runs k-means once from k-means++, and returns the labels: the starting point of
/// [`run_quick_search`].
pub(crate) fn run_single_kmeans(
    points: &Arc<Points>,
    k: usize,
    seed: u64,
    watch: &Watch,
) -> Result<Vec<u32>> {
    let (centres, _) = Seeding::PlusPlus.select_prototypes(points, k, seed, watch)?;
    let mut lloyd = Lloyd::new(points.clone(), centres);
    moves::run_until_stable(&mut lloyd, watch)?;
    lloyd.compute_final_labels(watch)
}

/// Returns a sample to search on and its row indices, if it at least halves the work and has `k`
/// distinct rows.
fn draw_sample(all_points: &Points, k: usize, seed: u64) -> Option<(Points, Vec<usize>)> {
    let sample_size = (SAMPLE_ROWS_PER_CLUSTER * k).max(MIN_SAMPLE_ROWS);
    if all_points.len() <= 2 * sample_size {
        return None;
    }
    let rows = random::sample_indices(all_points.len(), sample_size, seed);
    let points = Points::new(all_points.select_rows(&rows));
    (points.count_distinct_rows(k) == k).then_some((points, rows))
}

impl BreathingKMeansLearner {
    /// Samples the rows if the table is large, and derives the breathing depth and failure limit
    /// from `k`, `effort` and the data's size.
    pub fn new(
        all_points: Arc<Points>,
        k: usize,
        init_strategy: InitStrategy,
        seed: u64,
        effort: Effort,
    ) -> Self {
        let (search_points, sample_rows) = match draw_sample(&all_points, k, seed) {
            Some((points, rows)) => (Arc::new(points), Some(rows.into())),
            None => (all_points.clone(), None),
        };
        let depth_limit = DEFAULT_DEPTH.max(k / CLUSTERS_PER_ADDED_CENTROID).min(k);
        let max_depth = if k > 1 {
            search_points.count_distinct_rows(k + depth_limit) - k
        } else {
            0
        };
        // High-dimensional data has many local optima, and small tables can afford a longer search.
        let is_thorough = effort == Effort::Full && all_points.feature_count() > 2;
        let failure_limit = if is_thorough {
            let budgeted_failures = FAILURE_BUDGET_ROWS / search_points.len();
            budgeted_failures
                .clamp(MIN_THOROUGH_FAILURE_LIMIT, MAX_THOROUGH_FAILURE_LIMIT)
                .min(search_points.len() / 2)
        } else if effort == Effort::Full || k > MAX_CLUSTERS_FOR_QUICK_LIMIT {
            DEFAULT_FAILURE_LIMIT
        } else {
            QUICK_FAILURE_LIMIT
        };
        let best = Lloyd::new(
            search_points.clone(),
            init_strategy.provided_centres(all_points.feature_count()),
        );
        let rng = random::create_rng(seed, RngStream::Search);
        Self {
            all_points,
            search_points,
            sample_rows,
            k,
            init_strategy,
            stage: Stage::Start,
            best,
            best_sse: 0.0,
            is_well_separated: false,
            is_hartigan_optimal: false,
            effort,
            is_thorough,
            trial: None,
            depth: max_depth,
            max_depth,
            failure_limit,
            failure_count: 0,
            rng,
            epoch_count: 0,
            max_epochs: usize::MAX,
        }
    }

    /// Records the SSE of `best` as the baseline, checks whether its clusters are well separated,
    /// and selects the next stage.
    fn begin_search(&mut self, watch: &Watch) -> Result<()> {
        self.best_sse = self.best.compute_sse(watch)?;
        self.is_hartigan_optimal = false;
        self.is_well_separated = moves::is_well_separated(&mut self.best, watch)?;
        self.select_next_stage();
        Ok(())
    }

    /// Sets `stage` to another move if any remain. Otherwise sets it to the first that applies:
    /// expansion to all rows, Hartigan's transfers or the final k-means.
    fn select_next_stage(&mut self) {
        let has_moves = self.max_depth > 0
            && !self.is_well_separated
            && (self.depth > 0 || self.failure_count < self.failure_limit);
        let should_restart = self.depth == 0 && self.is_thorough && self.failure_count % 2 == 1;
        self.stage = if has_moves && should_restart {
            Stage::Restart
        } else if has_moves {
            Stage::Add
        } else if self.sample_rows.is_some() {
            Stage::ExpandToAllRows
        } else if moves::should_run_transfers(&self.best) {
            Stage::Transfer
        } else {
            Stage::Lloyd { is_last: true }
        };
    }

    /// Takes the next step of the current move on the trial solution.
    fn advance_trial(&mut self, watch: &Watch, event_mode: EventMode) -> Result<Event> {
        let mut trial = self.trial.take().unwrap_or_else(|| self.best.clone());
        let event = match self.stage {
            Stage::Add => self.add_centroids(&mut trial, watch)?,
            Stage::Restart => self.restart_from_random_rows(&mut trial, watch)?,
            Stage::Remove => {
                self.stage = Stage::Converge;
                Event::Remove {
                    removed: moves::remove_centroids(&mut trial, self.k, watch)?,
                }
            }
            Stage::Compare => return self.compare_with_best(trial, watch),
            _ => self.converge_trial(&mut trial, event_mode, watch)?,
        };
        self.trial = Some(trial);
        Ok(event)
    }

    /// Adds a centroid to each of the `depth` highest-SSE clusters of `trial`. At depth 0, adds a
    /// varying number to clusters sampled by their SSE.
    fn add_centroids(&mut self, trial: &mut Lloyd, watch: &Watch) -> Result<Event> {
        let target = if self.depth > 0 {
            TargetSelection::HighestError
        } else {
            TargetSelection::SampledByError
        };
        let count = match target {
            TargetSelection::HighestError => self.depth,
            TargetSelection::SampledByError => {
                // The count changes every second failure, as every other move may be a restart.
                let counts = [1, 2, self.max_depth];
                counts[self.failure_count / 2 % counts.len()].min(self.max_depth)
            }
        };
        let AddedCentroids {
            rows,
            source_clusters,
        } = moves::add_centroids(trial, count, target, &mut self.rng, watch)?;
        self.stage = Stage::ConvergeAfterAdd;
        Ok(Event::Add {
            rows,
            beside: source_clusters,
            first: self.k,
        })
    }

    /// Replaces `trial` with a new solution whose `k` centroids are random rows.
    fn restart_from_random_rows(&mut self, trial: &mut Lloyd, watch: &Watch) -> Result<Event> {
        let (centres, rows) = Seeding::Rows.select_prototypes(
            &self.search_points,
            self.k,
            self.rng.random(),
            watch,
        )?;
        *trial = Lloyd::new(self.search_points.clone(), centres.clone());
        self.stage = Stage::Converge;
        Ok(Event::Start {
            seeding: Some(Seeding::Rows),
            rows,
            centres,
        })
    }

    /// Runs Lloyd's algorithm on `trial` until it is stable, and advances the stage. In a thorough
    /// search, a random move that ends near the best SSE also gets Hartigan's transfers.
    fn converge_trial(
        &mut self,
        trial: &mut Lloyd,
        event_mode: EventMode,
        watch: &Watch,
    ) -> Result<Event> {
        self.stage = if self.stage == Stage::ConvergeAfterAdd {
            Stage::Remove
        } else {
            Stage::Compare
        };
        let iteration_count = moves::run_until_stable(trial, watch)?;
        let is_end_of_random_move = self.depth == 0 && self.stage == Stage::Compare;
        let is_same_as_best =
            self.stage == Stage::Compare && trial.has_same_solution(&mut self.best, watch)?;
        if self.is_thorough
            && is_end_of_random_move
            && !(is_same_as_best && self.is_hartigan_optimal)
            && moves::should_run_transfers(trial)
            && trial.compute_sse(watch)? < self.best_sse * MAX_SSE_RATIO_FOR_TRANSFERS
        {
            let moved = moves::run_hartigan_transfers(trial, watch)?;
            self.is_hartigan_optimal |= is_same_as_best && moved == 0;
        }
        Ok(Event::Settle {
            epochs: iteration_count,
            groups: trial.centres.len(),
            sse: event_mode.compute_event_sse(trial, watch)?,
        })
    }

    /// Applies Hartigan's transfers to the best solution, and advances to the final k-means stage.
    fn transfer_rows(&mut self, event_mode: EventMode, watch: &Watch) -> Result<Event> {
        let moved = moves::run_hartigan_transfers(&mut self.best, watch)?;
        let sse = event_mode.compute_event_sse(&mut self.best, watch)?;
        self.best.is_converged = false;
        self.stage = Stage::Lloyd { is_last: true };
        Ok(Event::Transfer { moved, sse })
    }

    /// Accepts `trial` if it lowers the SSE. Without a significant gain, reduces the depth or
    /// counts a failure.
    fn compare_with_best(&mut self, mut trial: Lloyd, watch: &Watch) -> Result<Event> {
        let sse = trial.compute_sse(watch)?;
        let best = self.best_sse;
        let kept = sse < best * (1.0 - MIN_ACCEPTED_GAIN);
        if kept {
            self.is_well_separated = moves::is_well_separated(&mut trial, watch)?;
            self.best = trial;
            self.best_sse = sse;
            self.is_hartigan_optimal = false;
        }
        let (min_gain, halving_threshold) = match self.effort {
            Effort::Quick => (MIN_SIGNIFICANT_GAIN_QUICK, 1),
            Effort::Full => (MIN_SIGNIFICANT_GAIN, DEFAULT_DEPTH),
        };
        if sse < best * (1.0 - min_gain) {
            self.failure_count = 0;
        } else if self.depth > halving_threshold {
            self.depth /= 2;
        } else if self.depth > 0 {
            self.depth -= 1;
        } else {
            self.failure_count += 1;
        }
        self.epoch_count += 1;
        self.select_next_stage();
        Ok(Event::Compare { sse, best, kept })
    }

    /// Switches from the sample to all rows, and allows one more move to find a small distant
    /// cluster that the sample missed.
    fn expand_to_all_rows(&mut self, watch: &Watch) -> Result<Event> {
        let sample_size = self.search_points.len();
        self.search_points = self.all_points.clone();
        self.sample_rows = None;
        self.best = Lloyd::new(self.all_points.clone(), self.best.centres.clone());
        moves::run_until_stable(&mut self.best, watch)?;
        self.depth = 0;
        self.failure_count = 0;
        self.failure_limit = 1;
        self.epoch_count += 1;
        self.begin_search(watch)?;
        Ok(Event::Widen {
            sample: sample_size,
            sse: self.best_sse,
        })
    }

    /// The trial solution if a move is in progress, otherwise the best solution.
    fn current_solution_mut(&mut self) -> &mut Lloyd {
        self.trial.as_mut().unwrap_or(&mut self.best)
    }
}

impl Learner for BreathingKMeansLearner {
    fn advance(&mut self, _: u64, event_sink: EventSink, watch: &Watch) -> Result<AdvanceResult> {
        let lloyd_steps = if matches!(self.stage, Stage::Lloyd { .. }) {
            1
        } else {
            LLOYD_STEPS_PER_MOVE
        };
        let mut events = Vec::new();
        let event_mode = if event_sink.is_some() {
            EventMode::Emit
        } else {
            EventMode::Silent
        };
        let local_sink = event_sink.is_some().then_some(&mut events);
        match self.stage {
            Stage::Start => {
                self.best = self.init_strategy.initialise_lloyd(
                    &self.search_points,
                    self.k,
                    local_sink,
                    watch,
                )?;
                self.stage = Stage::Lloyd { is_last: false };
            }
            Stage::Lloyd { is_last } => {
                self.epoch_count += usize::from(self.best.step(local_sink, watch)?);
                if self.best.is_converged && !is_last {
                    self.begin_search(watch)?;
                }
            }
            Stage::ExpandToAllRows => events.push(self.expand_to_all_rows(watch)?),
            Stage::Transfer => events.push(self.transfer_rows(event_mode, watch)?),
            _ => events.push(self.advance_trial(watch, event_mode)?),
        }
        if let Some(event_sink) = event_sink {
            if let Some(sample_rows) = &self.sample_rows {
                for event in &mut events {
                    event.remap_row_indices(|row| sample_rows[row]);
                }
            }
            event_sink.extend(events);
        }
        Ok(AdvanceResult {
            step_count: 1,
            work: lloyd_steps * self.best.estimate_step_work(),
        })
    }

    fn status(&self) -> Status {
        let next = match self.stage {
            Stage::Lloyd { is_last: true } if self.best.is_converged => {
                NextStep::Stopped(Stop::Converged)
            }
            _ if self.epoch_count >= self.max_epochs => NextStep::Stopped(Stop::Epochs),
            Stage::Start | Stage::Restart => NextStep::Phase(Phase::Start),
            Stage::Lloyd { .. } => NextStep::Phase(self.best.next_phase.to_phase()),
            Stage::Add => NextStep::Phase(Phase::Add),
            Stage::ConvergeAfterAdd | Stage::Converge => NextStep::Phase(Phase::Settle),
            Stage::Remove => NextStep::Phase(Phase::Remove),
            Stage::Compare => NextStep::Phase(Phase::Compare),
            Stage::ExpandToAllRows => NextStep::Phase(Phase::Widen),
            Stage::Transfer => NextStep::Phase(Phase::Transfer),
        };
        Status {
            epoch_count: self.epoch_count,
            next,
            progress: None,
        }
    }

    fn fitted_model(&self) -> FittedModel {
        FittedModel::from_centroids(self.trial.as_ref().unwrap_or(&self.best).centres.clone())
    }

    fn compute_labels(&mut self, watch: &Watch) -> Result<Vec<u32>> {
        match (self.stage, self.status().next) {
            (Stage::Start, _) => Ok(vec![PENDING; self.all_points.len()]),
            _ if self.sample_rows.is_some() => {
                self.fitted_model().classify(&self.all_points, watch)
            }
            (_, NextStep::Stopped(_)) => self.best.compute_final_labels(watch),
            _ => Ok(self
                .current_solution_mut()
                .get_or_compute_assignments(watch)?
                .labels
                .clone()),
        }
    }

    fn checkpoint_bytes(&self) -> usize {
        self.init_strategy.size_in_bytes()
            + self.best.checkpoint_bytes()
            + self.trial.as_ref().map_or(0, Lloyd::checkpoint_bytes)
    }

    fn create_checkpoint(&self) -> Box<dyn Learner> {
        Box::new(Self {
            all_points: self.all_points.clone(),
            search_points: self.search_points.clone(),
            sample_rows: self.sample_rows.clone(),
            init_strategy: self.init_strategy.clone(),
            best: self.best.create_checkpoint(),
            trial: self.trial.as_ref().map(Lloyd::create_checkpoint),
            rng: self.rng.clone(),
            ..*self
        })
    }
}
