//! The adaptive resonance theory (ART) learner, shared by `art1` and `fuzzy-art`.

use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::cluster::art_search::{
    ArtWeights, CategorySearch, ScoreScope, SearchBuffers, SearchCache, SearchResult,
};
use crate::cluster::descriptor::check_model_size;
use crate::cluster::event::{Event, EventSink, Outcome, Phase};
use crate::cluster::fitted_model::{DecisionRule, FittedModel};
use crate::cluster::hyperparameters::Hyperparameters;
use crate::cluster::learner::{AdvanceResult, Learner, NextStep, Status, Stop, WORK_PER_ROW};
use crate::cluster::order::{PresentationOrder, RowOrder};
use crate::dataset::Dataset;
use crate::numeric::{Matrix, Points, UNKNOWN, vectorised};
use crate::{Result, Watch, limits};

/// A mid-range vigilance, so that it can be tuned in both directions.
const DEFAULT_RHO: f64 = 0.6;
/// Epoch limit. A run normally converges earlier, when its weights stop changing.
const DEFAULT_MAX_EPOCHS: usize = 100;
/// Stops a high vigilance from creating one category per row of a large table.
const DEFAULT_MAX_CATEGORIES: usize = 10_000;

/// Weights scored per call of `advance`, which bounds the cancellation latency.
const MAX_WEIGHTS_PER_ADVANCE: usize = 1 << 24;
/// Rows per call of `advance`. Each row may add a category, so this applies to small networks too.
const MAX_ROWS_PER_ADVANCE: usize = 1024;

/// Limits of one parallel lookahead: 64-bit weight words scored on all threads together, and rows.
const MAX_LOOKAHEAD_WORDS: usize = 1 << 26;
const MAX_LOOKAHEAD_ROWS: usize = 1 << 14;
/// One step each for choice, vigilance test and weight update.
const MIN_STEPS_PER_ROW: u64 = 3;

/// The hyperparameters common to ART1 and Fuzzy ART.
pub(super) struct ArtParams {
    pub rho: f64,
    order: RowOrder,
    seed: u64,
    max_epochs: usize,
    max_categories: usize,
}

impl ArtParams {
    /// Reads the ART hyperparameters, and writes defaults for the unset ones into
    /// `hyperparameters`.
    pub fn from_hyperparameters(hyperparameters: &mut Hyperparameters) -> Self {
        Self {
            rho: *hyperparameters.rho.get_or_insert(DEFAULT_RHO),
            order: *hyperparameters.order.get_or_insert(RowOrder::File),
            seed: hyperparameters.resolve_seed(),
            max_epochs: *hyperparameters.epochs.get_or_insert(DEFAULT_MAX_EPOCHS),
            max_categories: *hyperparameters
                .max_categories
                .get_or_insert(DEFAULT_MAX_CATEGORIES),
        }
    }
}

#[derive(Clone)]
pub(super) struct ArtLearner<M> {
    points: Arc<Points>,
    rule: DecisionRule,
    category_search: CategorySearch<M>,
    /// The weights at the start of the epoch, for the convergence test.
    epoch_start_weights: Arc<M>,
    search_cache: SearchCache,
    /// The position in the epoch at which the current lookahead ends.
    lookahead_end: usize,
    order: PresentationOrder,
    max_categories: usize,
    max_epochs: usize,
    epoch_count: usize,
    /// The current row's position in the epoch, and the steps taken in its category search.
    position: usize,
    search_step_count: u64,
    next: NextStep,
}

impl<M: ArtWeights> ArtLearner<M> {
    /// Creates the learner at step 0. Fails if the initial weights exceed the size limits.
    pub fn create_boxed(
        data: &Dataset,
        params: &ArtParams,
        rule: DecisionRule,
        category_search: CategorySearch<M>,
    ) -> Result<Box<dyn Learner>> {
        let art_weights = &category_search.art_weights;
        check_model_size(art_weights.len(), art_weights.weights_per_neuron())?;
        Ok(Box::new(Self {
            points: data.points.clone(),
            rule,
            epoch_start_weights: Arc::new(art_weights.clone()),
            search_cache: SearchCache::default(),
            lookahead_end: 0,
            order: PresentationOrder::new(data.rows_used(), params.order, params.seed),
            max_categories: params
                .max_categories
                .min(limits::MAX_WEIGHTS / art_weights.weights_per_neuron())
                .max(1),
            max_epochs: params.max_epochs,
            epoch_count: 0,
            position: 0,
            search_step_count: 0,
            next: NextStep::Phase(if art_weights.len() > 0 {
                Phase::Choose
            } else {
                Phase::Create
            }),
            category_search,
        }))
    }

    /// Takes the last step of a search: updates the accepted category or creates one if possible,
    /// then moves to the next row.
    #[inline(always)]
    fn finish_search(&mut self, buffers: &SearchBuffers<M>, result: SearchResult) {
        let category_search = &mut self.category_search;
        let category_count = category_search.art_weights.len();
        let changed = match result.accepted {
            Some(neuron) => category_search
                .update_category(neuron, &buffers.input)
                .then_some(neuron),
            None if buffers.input_norm > 0.0 && category_count < self.max_categories => {
                category_search.add_category(&buffers.input);
                Some(category_count)
            }
            None => None,
        };
        match changed {
            Some(neuron) => self.search_cache.record_update(neuron),
            None => self.search_cache.record_unchanging_rows(1),
        }
        self.position += 1;
        self.search_step_count = 0;
        self.next = NextStep::Phase(Phase::Choose);
    }

    /// The size of the weights in 64-bit words.
    fn weight_word_count(&self) -> usize {
        self.category_search.art_weights.size_in_bytes() / size_of::<f64>()
    }

    /// Skips rows that change no weight, then presents the first row that may. Returns the number
    /// of steps taken, which is at least 1.
    fn advance_with_cache(&mut self, max_steps: u64) -> u64 {
        let mut step_count = self.skip_unchanging_rows(max_steps);
        let needs_full_search =
            step_count == 0 || (self.position < self.lookahead_end && step_count < max_steps);
        if needs_full_search {
            step_count +=
                vectorised!(simd => present_rows(simd, self, 1, max_steps - step_count, None));
        }
        step_count
    }

    /// Returns every row's label, from the search cache where its entry is current.
    fn label_rows_with_cache(&self, watch: &Watch) -> Result<Vec<u32>> {
        let row_count = self.points.len();
        let cached_label = |row: usize| self.search_cache.get_label(row);
        // Copying more than half of the rows would cost more than it saves.
        let uncached_rows = (0..row_count).filter(|&row| cached_label(row).is_none());
        let uncached_rows = Vec::from_iter(uncached_rows.take(row_count / 2));
        if uncached_rows.len() == row_count / 2 {
            return self.category_search.classify(&self.points, watch);
        }
        let mut computed_labels = self
            .category_search
            .classify(&self.points.select_rows(&uncached_rows), watch)?
            .into_iter();
        Ok((0..row_count)
            .filter_map(|row| cached_label(row).or_else(|| computed_labels.next()))
            .collect())
    }

    /// Skips the next rows that would change no weight. Returns their number of steps, which may be
    /// 0.
    fn skip_unchanging_rows(&mut self, max_steps: u64) -> u64 {
        if self.lookahead_end <= self.position {
            let max_rows = (MAX_LOOKAHEAD_WORDS / self.weight_word_count().max(1))
                .clamp(1, MAX_LOOKAHEAD_ROWS);
            let requested_rows = (max_steps / MIN_STEPS_PER_ROW).min(max_rows as u64) as usize;
            self.lookahead_end = self
                .points
                .len()
                .min(self.position + self.search_cache.lookahead_rows().min(requested_rows));
        }
        let rows = Vec::from_iter(
            (self.position..self.lookahead_end)
                .map(|position| self.order.get_row_index(self.epoch_count, position)),
        );
        let can_grow = self.category_search.art_weights.len() < self.max_categories;
        self.search_cache
            .refresh_rows(&rows, &self.points, &self.category_search, can_grow);
        let mut step_count = 0;
        let start_position = self.position;
        for rounds in rows
            .iter()
            .map_while(|&row| self.search_cache.get_round_count(row))
        {
            if count_search_steps(rounds) > max_steps - step_count {
                break;
            }
            step_count += count_search_steps(rounds);
            self.position += 1;
        }
        self.search_cache
            .record_unchanging_rows(self.position - start_position);
        step_count
    }

    /// Takes one step of the search for `row`, and returns its event.
    fn step_with_event(
        &mut self,
        row: usize,
        buffers: &SearchBuffers<M>,
        result: SearchResult,
    ) -> Event {
        if self.search_step_count < 2 * result.round_count {
            let search = self.category_search.describe_round(
                row,
                buffers,
                self.search_step_count as usize / 2,
            );
            self.advance_within_search(1, result);
            return if self.search_step_count % 2 == 1 {
                Event::Choose(search)
            } else {
                Event::Test(search)
            };
        }
        let category_count = self.category_search.art_weights.len();
        let before = result.accepted.map(|neuron| {
            (
                neuron,
                self.category_search.art_weights.neuron_weights(neuron),
            )
        });
        self.finish_search(buffers, result);
        let art_weights = &self.category_search.art_weights;
        let outcome = match before {
            Some((neuron, before)) => Outcome::Learned {
                neuron,
                rate: art_weights.learning_rate(),
                before,
                after: art_weights.neuron_weights(neuron),
            },
            None if art_weights.len() > category_count => Outcome::Created {
                neuron: category_count,
            },
            None if buffers.input_norm > 0.0 => Outcome::Full,
            None => Outcome::Blank,
        };
        Event::Conclude {
            row,
            input: art_weights.unpack_input(&buffers.input),
            outcome,
            fuzzy: M::IS_FUZZY,
            choice: self.category_search.choice_parameter(),
        }
    }

    /// Takes `steps` choice and test steps of the current search. These change no weight.
    fn advance_within_search(&mut self, steps: u64, result: SearchResult) {
        self.search_step_count += steps;
        self.next = NextStep::Phase(match result.accepted {
            _ if self.search_step_count % 2 == 1 => Phase::Test,
            _ if self.search_step_count < 2 * result.round_count => Phase::Choose,
            Some(_) => Phase::Learn,
            None => Phase::Create,
        });
    }

    /// Counts the epoch, and stops the run if it has converged or reached `max_epochs`.
    fn end_epoch(&mut self) {
        let art_weights = &self.category_search.art_weights;
        self.epoch_count += 1;
        self.position = 0;
        self.lookahead_end = 0;
        if art_weights.len() == self.epoch_start_weights.len()
            && !art_weights.has_changed_since(&self.epoch_start_weights)
        {
            self.next = NextStep::Stopped(Stop::Converged);
        } else if self.epoch_count >= self.max_epochs {
            self.next = NextStep::Stopped(Stop::Epochs);
        }
        self.epoch_start_weights = Arc::new(art_weights.clone());
    }
}

/// Each round takes a choice step and a test step, and one more step ends the search.
fn count_search_steps(rounds: u64) -> u64 {
    2 * rounds + 1
}

/// Presents up to `max_rows` rows in sequence. Returns the number of steps taken.
#[simd]
fn present_rows<S: Simd, M: ArtWeights>(
    simd: S,
    learner: &mut ArtLearner<M>,
    max_rows: usize,
    max_steps: u64,
    mut event_sink: EventSink,
) -> u64 {
    let points = learner.points.clone();
    let mut buffers = SearchBuffers::default();
    let mut scratch = Vec::new();
    let mut step_count = 0;
    let weight_count = learner.category_search.art_weights.len()
        * learner.category_search.art_weights.weights_per_neuron();
    let batch_size = (MAX_WEIGHTS_PER_ADVANCE / weight_count.max(1)).clamp(1, max_rows);
    let scope = if event_sink.is_some() {
        ScoreScope::All
    } else {
        ScoreScope::Candidates
    };
    for _ in 0..batch_size.min(points.len() - learner.position) {
        let row = learner
            .order
            .get_row_index(learner.epoch_count, learner.position);
        let result = learner.category_search.search_row(
            simd,
            points.get_dense_row(row, &mut scratch),
            scope,
            &mut buffers,
        );
        if let Some(event_sink) = &mut event_sink {
            event_sink.push(learner.step_with_event(row, &buffers, result));
            return 1;
        }
        let remaining_steps = count_search_steps(result.round_count) - learner.search_step_count;
        if remaining_steps > max_steps - step_count {
            learner.advance_within_search(max_steps - step_count, result);
            return max_steps;
        }
        learner.finish_search(&buffers, result);
        step_count += remaining_steps;
    }
    step_count
}

impl<M: ArtWeights> Learner for ArtLearner<M> {
    fn advance(
        &mut self,
        max_steps: u64,
        event_sink: EventSink,
        _: &Watch,
    ) -> Result<AdvanceResult> {
        let start_position = self.position;
        let step_count = if event_sink.is_none()
            && self.search_step_count == 0
            && self.search_cache.lookahead_rows() > 0
        {
            self.advance_with_cache(max_steps)
        } else {
            vectorised!(simd => present_rows(simd, self, MAX_ROWS_PER_ADVANCE, max_steps, event_sink))
        };
        // A replay starts with an empty cache, so the work estimate assumes full searches.
        let work =
            (self.position - start_position).max(1) * (WORK_PER_ROW + self.weight_word_count());
        if self.position == self.points.len() {
            self.end_epoch();
        }
        Ok(AdvanceResult { step_count, work })
    }

    fn status(&self) -> Status {
        Status {
            epoch_count: self.epoch_count,
            next: self.next,
            progress: Some(self.position as f64 / self.points.len() as f64),
        }
    }

    fn fitted_model(&self) -> FittedModel {
        let art_weights = &self.category_search.art_weights;
        FittedModel {
            rule: self.rule.clone(),
            weights: Matrix::from_rows(
                art_weights.weights_per_neuron(),
                (0..art_weights.len()).map(|neuron| art_weights.neuron_weights(neuron)),
            ),
            lattice: None,
            is_ring: false,
        }
    }

    fn compute_labels(&mut self, watch: &Watch) -> Result<Vec<u32>> {
        let mut labels = if self.category_search.art_weights.len() > 0 {
            self.label_rows_with_cache(watch)?
        } else {
            vec![UNKNOWN; self.points.len()]
        };
        self.order
            .mark_unseen_pending(self.epoch_count, self.position, &mut labels);
        Ok(labels)
    }

    fn checkpoint_bytes(&self) -> usize {
        // The prefilter adds one byte per weight.
        self.category_search.art_weights.size_in_bytes() * 9 / 8
            + self.epoch_start_weights.size_in_bytes()
    }

    fn create_checkpoint(&self) -> Box<dyn Learner> {
        Box::new(self.clone())
    }
}
