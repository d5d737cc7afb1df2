//! Online competitive learning, for Kohonen's network and the self-organising map.

use std::sync::Arc;

use super::online_update;
use super::online_update::is_zero;
use crate::cluster::event::{Event, EventSink, Follower, Phase};
use crate::cluster::fitted_model::{DecisionRule, FittedModel};
use crate::cluster::hyperparameters::Decay;
use crate::cluster::lattice::{Lattice, NeighbourhoodKernel, NeighbourhoodTable};
use crate::cluster::learner::{
    AdvanceResult, Learner, NextStep, ScheduleValues, Status, Stop, WORK_PER_ROW,
};
use crate::cluster::order::PresentationOrder;
use crate::numeric::{Matrix, PENDING, PackedPrototypes, Points, Scores, normalise, vectorised};
use crate::{Result, Watch};

/// Each row takes a competition step and a weight update step.
const STEPS_PER_ROW: u64 = 2;
/// Weights scored per call of `advance`, which bounds the cancellation latency.
const MAX_WEIGHTS_PER_ADVANCE: usize = 1 << 24;
/// Rows per call of `advance`. They are copied together, and should fit in the CPU cache.
const MAX_ROWS_PER_ADVANCE: usize = 256;

/// The decay schedule of the learning rate and neighbourhood radius, in 100 equal stages.
#[derive(Clone, Copy)]
pub(super) struct Schedule {
    pub initial_kernel: NeighbourhoodKernel,
    pub initial_rate: f64,
    pub decay: Decay,
    pub total_presentations: u64,
}

impl Schedule {
    /// Returns the decay stage, from 0 to 100, after `presentation_count` presentations.
    fn compute_stage(self, presentation_count: u64) -> u64 {
        match self.decay {
            Decay::Linear => 100 * presentation_count / self.total_presentations,
            Decay::None => 0,
        }
    }

    /// Returns how many more presentations use the current learning rate and radius.
    fn count_remaining_in_stage(self, presentation_count: u64) -> u64 {
        match self.decay {
            Decay::Linear => {
                let next = self.compute_stage(presentation_count) + 1;
                (next * self.total_presentations).div_ceil(100) - presentation_count
            }
            Decay::None => u64::MAX,
        }
    }

    /// Returns the learning rate and neighbourhood kernel after `presentation_count` presentations.
    fn compute_rate_and_kernel(self, presentation_count: u64) -> (f64, NeighbourhoodKernel) {
        let remaining_fraction = 1.0 - self.compute_stage(presentation_count) as f64 / 100.0;
        (
            self.initial_rate * remaining_fraction,
            NeighbourhoodKernel {
                radius: self.initial_kernel.radius * remaining_fraction,
                ..self.initial_kernel
            },
        )
    }
}

#[derive(Clone)]
pub(super) struct CompetitiveLearner {
    points: Arc<Points>,
    rule: DecisionRule,
    lattice: Lattice,
    weights: PackedPrototypes,
    order: PresentationOrder,
    schedule: Schedule,
    presentation_count: u64,
    /// Whether the current row has had its competition step but not its update step.
    has_competed: bool,
    /// The decay stage that the tables were computed for, and one table per shard.
    neighbourhood_tables: Option<(u64, Vec<NeighbourhoodTable>)>,
}

impl CompetitiveLearner {
    pub fn new(
        points: Arc<Points>,
        rule: DecisionRule,
        lattice: Lattice,
        weights: &Matrix,
        order: PresentationOrder,
        schedule: Schedule,
    ) -> Self {
        let weights = PackedPrototypes::new(weights);
        Self {
            points,
            rule,
            lattice,
            weights,
            order,
            schedule,
            presentation_count: 0,
            has_competed: false,
            neighbourhood_tables: None,
        }
    }

    /// The 0-based index of the current epoch.
    fn epoch(&self) -> usize {
        (self.presentation_count / self.points.len() as u64) as usize
    }

    /// The current row's position in its epoch.
    fn position_in_epoch(&self) -> usize {
        (self.presentation_count % self.points.len() as u64) as usize
    }

    /// Returns the next `row_count` input vectors, normalised if the rule requires it. Fetching
    /// them in one batch hides memory latency.
    fn fetch_inputs(&mut self, row_count: usize) -> Matrix {
        let epoch = self.epoch();
        let position = self.position_in_epoch();
        let rows: Vec<usize> = (position..position + row_count)
            .map(|position| self.order.get_row_index(epoch, position))
            .collect();
        let mut inputs = self.points.select_dense_rows(&rows);
        if self.rule.is_normalised() {
            for input in inputs.rows_mut() {
                normalise(input);
            }
        }
        inputs
    }

    /// Finds the winner and updates the weights for each of the next `row_count` rows, which must
    /// be in one epoch and one decay stage.
    fn present_rows(&mut self, row_count: usize) {
        let inputs = self.fetch_inputs(row_count);
        let stage = self.schedule.compute_stage(self.presentation_count);
        let (rate, kernel) = self
            .schedule
            .compute_rate_and_kernel(self.presentation_count);
        let mut neighbourhood_tables = match self.neighbourhood_tables.take() {
            Some((cached_stage, neighbourhood_tables)) if cached_stage == stage => {
                neighbourhood_tables
            }
            _ => NeighbourhoodTable::create_per_shard(
                self.lattice,
                kernel,
                rate,
                &online_update::compute_shard_boundaries(&self.weights),
            ),
        };
        online_update::train_on_inputs(
            &mut self.weights,
            &mut neighbourhood_tables,
            &inputs,
            &self.rule,
        );
        self.neighbourhood_tables = Some((stage, neighbourhood_tables));
        self.presentation_count += row_count as u64;
        self.has_competed = false;
    }

    /// Takes one step, and returns its event.
    fn step_with_event(&mut self) -> Event {
        let input = self.fetch_inputs(1).row(0).to_vec();
        let row = self
            .order
            .get_row_index(self.epoch(), self.position_in_epoch());
        let by_output = self.rule != DecisionRule::Nearest;
        let metric = self.rule.metric();
        let mut scores = Scores::default();
        let (winner, _) =
            vectorised!(simd => self.weights.find_best(simd, metric, &input, &mut scores));
        let before: Vec<f64> = self.weights.row(winner).collect();
        let (rate, kernel) = self
            .schedule
            .compute_rate_and_kernel(self.presentation_count);
        let updated_count = if by_output && is_zero(&input) {
            0
        } else {
            self.lattice.len()
        };
        let strengths: Vec<f64> = (0..updated_count)
            .map(|neuron| {
                kernel.evaluate_at(self.lattice.compute_wrapped_squared_distance(
                    neuron,
                    winner,
                    kernel.is_ring,
                ))
            })
            .collect();
        if !self.has_competed {
            self.has_competed = true;
            let outputs = self
                .rule
                .convert_costs_to_outputs(&scores.values()[..self.lattice.len()]);
            return Event::Compete {
                row,
                input,
                weights: before,
                outputs,
                winner,
                by_output,
                strengths,
            };
        }
        let mut neighbour_updates = self.find_strongest_neighbours(winner, &strengths);
        self.present_rows(1);
        let after = self.weights.row(winner).collect();
        for update in &mut neighbour_updates {
            update.after = self.weights.row(update.neuron).collect();
        }
        Event::Learn {
            row,
            input,
            winner,
            rate,
            radius: kernel.radius,
            strengths,
            before,
            after,
            followers: neighbour_updates,
            normalised: self.rule.is_normalised(),
        }
    }

    /// Returns the winner's neighbours with the largest h. Call it before the update: it records
    /// `before` and leaves `after` empty.
    fn find_strongest_neighbours(&self, winner: usize, strengths: &[f64]) -> Vec<Follower> {
        /// A neuron on a grid has eight adjacent neurons.
        const MAX_NEIGHBOURS: usize = 8;
        let is_updated_neighbour = |&neuron: &usize| neuron != winner && strengths[neuron] > 0.0;
        let mut neurons = Vec::from_iter((0..strengths.len()).filter(is_updated_neighbour));
        neurons.sort_by(|&a, &b| strengths[b].total_cmp(&strengths[a]));
        let create_update = |&neuron: &usize| Follower {
            neuron,
            before: self.weights.row(neuron).collect(),
            after: Vec::new(),
        };
        neurons
            .iter()
            .take(MAX_NEIGHBOURS)
            .map(create_update)
            .collect()
    }
}

impl Learner for CompetitiveLearner {
    fn advance(
        &mut self,
        max_steps: u64,
        event_sink: EventSink,
        _: &Watch,
    ) -> Result<AdvanceResult> {
        let weight_count = self.lattice.len() * self.points.feature_count();
        let work_per_row = WORK_PER_ROW + weight_count;
        let steps_taken = u64::from(self.has_competed);
        let complete_rows = max_steps.saturating_add(steps_taken) / STEPS_PER_ROW;
        if event_sink.is_some() || complete_rows == 0 {
            let event = self.step_with_event();
            if let Some(event_sink) = event_sink {
                event_sink.push(event);
            }
            return Ok(AdvanceResult {
                step_count: 1,
                work: work_per_row,
            });
        }
        let rows_left_in_stage = self
            .schedule
            .count_remaining_in_stage(self.presentation_count);
        let rows_left_in_epoch = (self.points.len() - self.position_in_epoch()) as u64;
        let batch_size =
            (MAX_WEIGHTS_PER_ADVANCE / weight_count).clamp(1, MAX_ROWS_PER_ADVANCE) as u64;
        let row_count = complete_rows
            .min(rows_left_in_stage)
            .min(rows_left_in_epoch)
            .min(batch_size);
        self.present_rows(row_count as usize);
        Ok(AdvanceResult {
            step_count: STEPS_PER_ROW * row_count - steps_taken,
            work: row_count as usize * work_per_row,
        })
    }

    fn status(&self) -> Status {
        let next = if self.presentation_count == self.schedule.total_presentations {
            NextStep::Stopped(Stop::Epochs)
        } else if self.has_competed {
            NextStep::Phase(Phase::Learn)
        } else {
            NextStep::Phase(Phase::Compete)
        };
        Status {
            epoch_count: self.epoch(),
            next,
            progress: Some(
                self.presentation_count as f64 / self.schedule.total_presentations as f64,
            ),
        }
    }

    fn fitted_model(&self) -> FittedModel {
        // With winner-takes-all on w·x, the order of neurons in a chain has no effect.
        let is_lattice_relevant = self.rule == DecisionRule::Nearest
            || self.schedule.initial_kernel.radius > 0.0
            || self.lattice.rows > 1;
        FittedModel {
            rule: self.rule.clone(),
            weights: self.weights.to_matrix(),
            lattice: is_lattice_relevant.then_some(self.lattice),
            is_ring: self.schedule.initial_kernel.is_ring,
        }
    }

    fn schedule_values(&self) -> Option<ScheduleValues> {
        // Use the presentation that the last step belongs to.
        let presentation_count = self
            .presentation_count
            .saturating_sub((!self.has_competed).into());
        let (rate, NeighbourhoodKernel { radius, .. }) =
            self.schedule.compute_rate_and_kernel(presentation_count);
        Some(ScheduleValues { rate, radius })
    }

    fn compute_labels(&mut self, watch: &Watch) -> Result<Vec<u32>> {
        if self.presentation_count == 0 && !self.has_competed {
            Ok(vec![PENDING; self.points.len()])
        } else {
            self.fitted_model().classify(&self.points, watch)
        }
    }

    fn checkpoint_bytes(&self) -> usize {
        self.lattice.len() * self.points.feature_count() * size_of::<f64>()
    }

    fn create_checkpoint(&self) -> Box<dyn Learner> {
        Box::new(Self {
            neighbourhood_tables: None,
            ..self.clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::{Neighbourhood, RowOrder};
    use crate::numeric::test_support::{assert_close, create_column};

    /// Creates a schedule of 200 presentations that starts at η = 0.5, with a Gaussian kernel.
    fn create_schedule(radius: f64) -> Schedule {
        Schedule {
            initial_kernel: NeighbourhoodKernel {
                radius,
                shape: Neighbourhood::Gaussian,
                is_ring: false,
            },
            initial_rate: 0.5,
            decay: Decay::Linear,
            total_presentations: 200,
        }
    }

    /// Returns the weights of a chain of neurons after one presentation of `input`.
    fn present_input(rule: DecisionRule, radius: f64, weights: &Matrix, input: &[f64]) -> Matrix {
        let mut learner = CompetitiveLearner::new(
            Arc::new(Points::new(Matrix::from_rows(input.len(), [input]))),
            rule,
            Lattice::new_chain(weights.len()),
            weights,
            PresentationOrder::new(1, RowOrder::File, 0),
            create_schedule(radius),
        );
        learner.present_rows(1);
        learner.weights.to_matrix()
    }

    #[test]
    fn som_update_moves_each_neuron_by_the_rate_times_the_kernel() {
        let weights = create_column(&[0.0, 4.0, 8.0]);
        let updated = present_input(DecisionRule::Nearest, 1.0, &weights, &[1.0]);
        // Neuron 0 wins. Each w becomes w + η · h · (x − w), with h = exp(−d² / 2).
        let expected = [
            0.0 + 0.5 * (1.0 - 0.0),
            4.0 + 0.5 * f64::exp(-0.5) * (1.0 - 4.0),
            8.0 + 0.5 * f64::exp(-2.0) * (1.0 - 8.0),
        ];
        assert_close(updated.values(), &expected);
    }

    #[test]
    fn kohonen_update_moves_only_the_winner_and_normalises_it() {
        let weights = Matrix::from_rows(2, [[1.0, 0.0], [0.0, 1.0]]);
        let rule = DecisionRule::DotProduct { normalise: true };
        let updated = present_input(rule, 0.0, &weights, &[3.0, 4.0]);
        // x = (0.6, 0.8), so neuron 1 wins. It moves halfway to x, to (0.3, 0.9), of length √0.9.
        let length = f64::sqrt(0.9);
        assert_close(updated.values(), &[1.0, 0.0, 0.3 / length, 0.9 / length]);
    }

    #[test]
    fn linear_decay_lowers_rate_and_radius_in_one_hundred_stages() {
        // A stage is 200 / 100 = 2 presentations, so 50 and 51 are both in stage 25.
        for (presentation_count, fraction) in [(0, 1.0), (50, 0.75), (51, 0.75), (199, 0.01)] {
            let (rate, kernel) = create_schedule(4.0).compute_rate_and_kernel(presentation_count);
            assert_close(&[rate, kernel.radius], &[0.5 * fraction, 4.0 * fraction]);
        }
    }
}
