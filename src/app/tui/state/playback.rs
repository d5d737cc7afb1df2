//! The playback clock, which determines how many steps of the run are due.

use std::time::Instant;

use crate::settings::Direction;

/// Initial steps per second, and the increase in that rate per step. Playback starts slowly enough
/// to read and accelerates, so that even a long run ends in about half a minute.
const INITIAL_STEPS_PER_SECOND: f64 = 1.5;
const RATE_INCREASE_PER_STEP: f64 = 0.35;
/// At this speed level and below, the rate is constant, so that every step can be followed.
const CONSTANT_RATE_LEVEL: i32 = -3;
/// The range of speed levels: ×1/16 to ×1024.
const MIN_SPEED_LEVEL: i32 = CONSTANT_RATE_LEVEL - 1;
const MAX_SPEED_LEVEL: i32 = 10;
/// Maximum time to catch up after a stall, so that playback does not jump.
const MAX_LAG_SECONDS: f64 = 0.5;

#[derive(Default)]
pub(in crate::app::tui) struct Playback {
    /// Each level doubles the step rate.
    speed_level: i32,
    /// `None` while paused.
    clock: Option<Clock>,
}

struct Clock {
    /// Steps that are due, including the fraction of the next one.
    due_steps: f64,
    last_tick: Option<Instant>,
}

impl Playback {
    pub fn is_running(&self) -> bool {
        self.clock.is_some()
    }

    /// Starts playback with one step due immediately.
    pub fn resume(&mut self) {
        self.clock = Some(Clock {
            due_steps: 1.0,
            last_tick: None,
        });
    }

    /// Starts playback with no step due, so that the initial state is visible for one step's
    /// duration.
    pub fn replay(&mut self) {
        self.clock = Some(Clock {
            due_steps: 0.0,
            last_tick: None,
        });
    }

    pub fn pause(&mut self) {
        self.clock = None;
    }

    pub fn change_speed(&mut self, direction: Direction) {
        self.speed_level = match direction {
            Direction::Up => (self.speed_level + 1).min(MAX_SPEED_LEVEL),
            Direction::Down => (self.speed_level - 1).max(MIN_SPEED_LEVEL),
        };
    }

    pub fn has_default_speed(&self) -> bool {
        self.speed_level == 0
    }

    /// Formats the speed multiplier, as in `×4`.
    pub fn format_speed(&self) -> String {
        if self.speed_level >= 0 {
            format!("×{}", 1 << self.speed_level)
        } else {
            format!("×1/{}", 1 << -self.speed_level)
        }
    }

    /// Accumulates the steps that have become due by `now`, for a run that is at `step`.
    pub fn tick(&mut self, now: Instant, step: u64) {
        let rate = self.compute_step_rate(step);
        let Some(clock) = &mut self.clock else { return };
        let seconds = clock
            .last_tick
            .map_or(0.0, |last| (now - last).as_secs_f64().min(MAX_LAG_SECONDS));
        clock.due_steps = (clock.due_steps + rate * seconds).min(1.0 + rate * MAX_LAG_SECONDS);
        clock.last_tick = Some(now);
    }

    /// Removes and returns the integer part of the due steps.
    pub fn take_due_steps(&mut self) -> u64 {
        let Some(clock) = &mut self.clock else {
            return 0;
        };
        let steps = clock.due_steps as u64;
        clock.due_steps = clock.due_steps.fract();
        steps
    }

    /// Returns the playback rate at `step`, in steps per second.
    fn compute_step_rate(&self, step: u64) -> f64 {
        if self.speed_level <= CONSTANT_RATE_LEVEL {
            INITIAL_STEPS_PER_SECOND * 2f64.powi(self.speed_level - CONSTANT_RATE_LEVEL - 1)
        } else {
            (INITIAL_STEPS_PER_SECOND + RATE_INCREASE_PER_STEP * step as f64)
                * 2f64.powi(self.speed_level)
        }
    }
}
