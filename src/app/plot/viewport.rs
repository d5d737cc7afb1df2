//! The visible rectangle of a projection, and the ticks on its axes.

use super::axes::{Axis, AxisSource};
use super::projection::{Point2, Projection2d};
use crate::text::round_to_resolution;

/// Margin on each side of the rows, as a fraction of their range, so that none is on the border.
const MARGIN_FRACTION: f64 = 0.05;
/// A range below this fraction of its magnitude is rounding error, and is treated as a single
/// value.
const MIN_RELATIVE_RANGE: f64 = 1e-13;
/// Padding on each side of a single value: half a unit, or `MIN_RELATIVE_PADDING` of the value if
/// that is larger.
const MIN_PADDING: f64 = 0.5;
const MIN_RELATIVE_PADDING: f64 = 1e-9;
/// Upper bound on the number of distinct positions along an axis of any frame.
const MAX_AXIS_RESOLUTION: f64 = 1e4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Viewport {
    /// The minimum and maximum of each axis.
    bounds: [(f64, f64); 2],
}

/// An axis tick, with its position in frame coordinates (0 to 1).
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tick {
    pub position: f64,
    pub label: String,
}

impl Viewport {
    /// Builds a viewport around the rows and `extra_points`, or else from `window`, which is in the
    /// units of the ticks.
    pub fn new(
        projection: &Projection2d,
        extra_points: impl Iterator<Item = Point2>,
        window: Option<[f64; 4]>,
    ) -> Self {
        let mut bounds = projection.bounds;
        for position in extra_points {
            for ((low, high), coordinate) in bounds.iter_mut().zip(position) {
                *low = low.min(coordinate);
                *high = high.max(coordinate);
            }
        }
        bounds = bounds.map(|(low, high)| {
            (
                low - MARGIN_FRACTION * (high - low),
                high + MARGIN_FRACTION * (high - low),
            )
        });
        for (axis, limits) in window
            .iter()
            .flat_map(|window| window.chunks(2))
            .enumerate()
        {
            let [a, b] = [limits[0], limits[1]].map(|end| projection.axes[axis].scale.apply(end));
            bounds[axis] = (a.min(b), a.max(b));
        }
        Self {
            bounds: bounds.map(pad_degenerate_range),
        }
    }

    /// Expands the viewport so that both axes have the same scale, in a frame with width-to-height
    /// ratio `aspect`.
    pub fn with_equal_scales(self, aspect: f64) -> Self {
        let [width, height] = self.size();
        let height = height.max(width / aspect);
        self.with_size([0.5; 2], [height * aspect, height])
    }

    pub fn size(self) -> Point2 {
        self.bounds.map(|(low, high)| high - low)
    }

    /// Resizes the viewport, keeping the point at `anchor` (in frame coordinates) fixed.
    pub fn with_size(self, anchor: Point2, [width, height]: Point2) -> Self {
        let [x, y] = self.to_projection_coordinates(anchor);
        Self {
            bounds: [
                (x - anchor[0] * width, x + (1.0 - anchor[0]) * width),
                (y - (1.0 - anchor[1]) * height, y + anchor[1] * height),
            ],
        }
    }

    /// Returns the viewport shifted by `offset`, in fractions of the frame.
    pub fn pan_by(self, offset: Point2) -> Self {
        let [(left, right), (bottom, top)] = self.bounds;
        let [width, height] = self.size();
        Self {
            bounds: [
                (left + offset[0] * width, right + offset[0] * width),
                (bottom - offset[1] * height, top - offset[1] * height),
            ],
        }
    }

    #[inline]
    pub fn to_frame_coordinates(self, [x, y]: Point2) -> Point2 {
        let [(left, right), (bottom, top)] = self.bounds;
        [(x - left) / (right - left), (top - y) / (top - bottom)]
    }

    pub fn to_projection_coordinates(self, [x, y]: Point2) -> Point2 {
        let [(left, right), (bottom, top)] = self.bounds;
        [left + x * (right - left), top - y * (top - bottom)]
    }

    /// Returns `[left, right, bottom, top]` in the units of the ticks, rounded to
    /// `MAX_AXIS_RESOLUTION`.
    pub fn to_window(self, projection: &Projection2d) -> [f64; 4] {
        let [[left, right], [bottom, top]] = [0, 1].map(|axis| {
            let [low, high] = <[f64; 2]>::from(self.bounds[axis])
                .map(|end| projection.axes[axis].scale.invert(end));
            [low, high].map(|end| {
                round_to_resolution(end, high / MAX_AXIS_RESOLUTION - low / MAX_AXIS_RESOLUTION)
            })
        });
        [left, right, bottom, top]
    }

    /// Returns at most about `max_ticks` ticks, at multiples of 1, 2 or 5 times a power of ten.
    pub fn compute_ticks(self, axis_index: usize, axis: &Axis, max_ticks: usize) -> Vec<Tick> {
        // Only a feature axis has meaningful units.
        if !matches!(axis.source, AxisSource::Feature(_)) {
            return Vec::new();
        }
        let [low, high] =
            <[f64; 2]>::from(self.bounds[axis_index]).map(|end| axis.scale.invert(end));
        let tick = |value: f64, resolution: f64| Tick {
            position: self.to_frame_coordinates([axis.scale.apply(value); 2])[axis_index],
            label: axis.notation.format_brief(value, resolution),
        };
        if let Some(log_offset) = axis.scale.log_offset
            && high > MAX_RATIO_FOR_LINEAR_TICKS * low.max(log_offset)
        {
            return compute_log_tick_values(low.max(log_offset), high, max_ticks)
                .into_iter()
                .map(|value| tick(value, value))
                .collect();
        }
        let min_step = high / max_ticks.max(2) as f64 - low / max_ticks.max(2) as f64;
        let duration_step = DURATION_STEPS_SECONDS
            .into_iter()
            .find(|step| *step >= min_step)
            .filter(|_| axis.notation.is_duration() && min_step > 1.0);
        let Some(step) = duration_step.or_else(|| round_up_tick_step(min_step)) else {
            return Vec::new();
        };
        let values = (0..=max_ticks + 2)
            .map(|count| ((low / step).ceil() + count as f64) * step)
            .take_while(|value| *value <= high);
        values.map(|value| tick(value, step)).collect()
    }
}

/// Tick steps for durations: round numbers of seconds, minutes and hours.
const DURATION_STEPS_SECONDS: [f64; 14] = [
    2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0, 3600.0, 7200.0, 21_600.0, 43_200.0,
    86_400.0,
];
/// A log axis whose bounds differ by at most this factor is close enough to linear for evenly
/// spaced values.
const MAX_RATIO_FOR_LINEAR_TICKS: f64 = 10.0;

/// Returns at most `max_ticks` round values, spread evenly over a log axis with positive bounds.
fn compute_log_tick_values(low: f64, high: f64, max_ticks: usize) -> Vec<f64> {
    let powers = low.log10().floor() as i32..=high.log10().ceil() as i32;
    let multiples = |factors: &[f64]| {
        let all = powers
            .clone()
            .flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)));
        Vec::from_iter(all.filter(|value| (low..=high).contains(value)))
    };
    let fitting_values = [&[1.0, 2.0, 5.0][..], &[1.0, 3.0]]
        .map(multiples)
        .into_iter()
        .find(|values| values.len() <= max_ticks);
    fitting_values.unwrap_or_else(|| {
        let powers_of_ten = multiples(&[1.0]);
        let stride = powers_of_ten.len().div_ceil(max_ticks.max(1)).max(1);
        powers_of_ten.into_iter().step_by(stride).collect()
    })
}

/// Pads an axis range whose bounds are equal to within rounding error.
fn pad_degenerate_range((low, high): (f64, f64)) -> (f64, f64) {
    let has_length = high - low > MIN_RELATIVE_RANGE * low.abs() && high > low;
    let padding = if has_length {
        0.0
    } else {
        (MIN_RELATIVE_PADDING * low.abs()).max(MIN_PADDING)
    };
    (low - padding, high + padding)
}

/// Returns the smallest of 1, 2 and 5 times a power of ten that is at least `min_step`.
fn round_up_tick_step(min_step: f64) -> Option<f64> {
    let power = 10f64.powf(min_step.log10().floor());
    let steps = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * power);
    steps
        .into_iter()
        .find(|step| *step >= min_step && step.is_normal())
}

/// Clips a segment to the unit square with the Liang–Barsky algorithm.
pub(super) fn clip_segment(from: Point2, to: Point2) -> Option<[Point2; 2]> {
    let mut enter = 0f64;
    let mut leave = 1f64;
    for axis in 0..2 {
        let start = from[axis];
        let delta = to[axis] - start;
        if !delta.is_finite() || (delta == 0.0 && !(0.0..=1.0).contains(&start)) {
            return None;
        }
        if delta != 0.0 {
            let at_zero = -start / delta;
            let at_one = (1.0 - start) / delta;
            enter = enter.max(at_zero.min(at_one));
            leave = leave.min(at_zero.max(at_one));
        }
    }
    let interpolate = |fraction: f64| {
        [0, 1].map(|axis| (from[axis] + fraction * (to[axis] - from[axis])).clamp(0.0, 1.0))
    };
    (enter <= leave).then(|| [interpolate(enter), interpolate(leave)])
}
