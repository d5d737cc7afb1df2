//! Animates a run towards its target position by interpolating the prototypes between steps.

use std::time::Instant;

use crate::Result;
use crate::cluster::{DecisionRule, FittedModel};
use crate::timeline::{Position, Timeline};

/// Maximum steps for an interpolated animation. With more, single steps are too fast to see.
const MAX_INTERPOLATED_STEPS: u64 = 40;
/// Fraction of each step's duration in which the prototypes move. They are still for the rest.
const MOVING_FRACTION: f64 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::app::tui) struct AnimationProgress {
    /// The step at which the animation started.
    pub start_step: u64,
    /// Elapsed fraction of the animation's duration, from 0 to 1.
    pub fraction: f64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::app::tui) enum AnimationMode {
    #[default]
    Still,
    /// Between two steps, with the interpolation fraction from the previous one.
    Interpolating(f64),
    /// Too fast to show the details of single steps.
    FastForward,
}

#[derive(Default)]
pub(super) struct Interpolator {
    pub animation_mode: AnimationMode,
    /// The target position and the step number that it resolved to.
    target: Option<(Position, u64)>,
    /// The step before the displayed one, and its network.
    previous: Option<(u64, FittedModel)>,
}

impl Interpolator {
    /// Returns the position to display at `animation_progress`, and sets `animation_mode`. Returns
    /// `None` if `deadline` passed first.
    pub fn compute_frame_position(
        &mut self,
        timeline: &mut Timeline,
        position: Position,
        animation_progress: Option<AnimationProgress>,
        deadline: Option<Instant>,
    ) -> Result<Option<Position>> {
        self.animation_mode = AnimationMode::Still;
        let Some(AnimationProgress {
            start_step,
            fraction,
        }) = animation_progress
        else {
            return Ok(Some(position));
        };
        let target_step = match self.target {
            Some((cached_position, target_step)) if cached_position == position => target_step,
            _ if !timeline.seek_with_deadline(position, 0, deadline)? => return Ok(None),
            _ => self.target.insert((position, timeline.step())).1,
        };
        let step_count = target_step.saturating_sub(start_step);
        if step_count == 0 {
            return Ok(Some(position));
        }
        let is_fast_forward = step_count > MAX_INTERPOLATED_STEPS;
        // A long run changes most in its early steps, so ease in quadratically.
        let elapsed_steps = step_count as f64
            * if is_fast_forward {
                fraction * fraction
            } else {
                fraction
            };
        let completed_steps = (elapsed_steps as u64).min(step_count - 1);
        let last_step = start_step + completed_steps;
        if is_fast_forward {
            self.animation_mode = AnimationMode::FastForward;
        } else {
            if self
                .previous
                .as_ref()
                .is_none_or(|(step, _)| *step != last_step)
            {
                if !timeline.seek_with_deadline(Position::Step(last_step), 0, deadline)? {
                    return Ok(None);
                }
                self.previous = Some((last_step, timeline.fitted_model()));
            }
            let time = ((elapsed_steps - completed_steps as f64) / MOVING_FRACTION).min(1.0);
            self.animation_mode = AnimationMode::Interpolating(time * time * (3.0 - 2.0 * time));
        }
        Ok(Some(Position::Step(last_step + 1)))
    }

    /// Linearly interpolates the weights of `network` from the previous step's. Binary weights are
    /// not interpolated.
    pub fn interpolate_weights(&self, network: &mut FittedModel) {
        if let (AnimationMode::Interpolating(fraction), Some((_, previous))) =
            (self.animation_mode, &self.previous)
            && previous.len() == network.len()
            && !matches!(network.rule, DecisionRule::Art1 { .. })
        {
            for (weight, old) in network
                .weights
                .values_mut()
                .iter_mut()
                .zip(previous.weights.values())
            {
                *weight = old + fraction * (*weight - old);
            }
        }
    }
}
