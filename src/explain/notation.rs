//! Formats vectors, bit patterns and ART symbols, for log messages and worked calculations.

use crate::text::{format_count, format_number, truncate_to_width};

/// Maximum vector components that fit on a line of a calculation.
const MAX_CALCULATION_VALUES: usize = 8;
/// Maximum bits that fit on a line of a calculation.
const MAX_CALCULATION_BITS: usize = 64;
/// A log message may hold two patterns, so its limits are lower.
const MAX_MESSAGE_VALUES: usize = 4;
const MAX_MESSAGE_BITS: usize = 16;

/// Formats `values` as a tuple, truncated after `MAX_CALCULATION_VALUES` elements.
pub(super) fn format_vector(values: &[f64]) -> String {
    let formatted: Vec<String> = values
        .iter()
        .take(MAX_CALCULATION_VALUES)
        .map(|&value| format_number(value))
        .collect();
    format_tuple(&formatted, values.len())
}

/// Formats `(1, 2, …)` from the `first` items and the total `count`.
pub(super) fn format_tuple(first: &[String], count: usize) -> String {
    let ellipsis = if count > first.len() { ", …" } else { "" };
    format!("({}{ellipsis})", first.join(", "))
}

pub(super) fn format_bits(values: &[f64]) -> String {
    values
        .iter()
        .map(|&bit| if bit == 0.0 { '0' } else { '1' })
        .collect()
}

/// The L1 norm, written |x| in ART. The values must be non-negative.
pub(super) fn compute_l1_norm(values: &[f64]) -> f64 {
    values.iter().sum()
}

/// The ART variant that an input or a weight vector belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ArtVariant {
    Bits,
    Fuzzy,
}

/// The symbols of an ART variant for its input, weights and choice parameter.
pub(super) struct ArtSymbols {
    pub x: char,
    pub w: char,
    pub choice: char,
}

impl ArtVariant {
    /// From an event's `fuzzy` field.
    pub fn from_is_fuzzy(is_fuzzy: bool) -> Self {
        if is_fuzzy { Self::Fuzzy } else { Self::Bits }
    }

    /// Returns the letters that this variant's formulae use for the input, the weights and the
    /// choice parameter.
    pub fn symbols(self) -> ArtSymbols {
        match self {
            Self::Bits => ArtSymbols {
                x: 'x',
                w: 't',
                choice: 'β',
            },
            Self::Fuzzy => ArtSymbols {
                x: 'X',
                w: 'w',
                choice: 'α',
            },
        }
    }

    /// Formats as many values as fit on a line of a calculation.
    pub fn format_full(self, values: &[f64]) -> String {
        match self {
            Self::Bits => truncate_to_width(&format_bits(values), MAX_CALCULATION_BITS).into(),
            Self::Fuzzy => format_vector(values),
        }
    }

    /// Formats a short pattern in full, and a long one as its L1 norm, for a log message.
    pub fn format_brief(self, values: &[f64]) -> String {
        match self {
            Self::Bits if values.len() <= MAX_MESSAGE_BITS => format_bits(values),
            Self::Bits => format_count(compute_l1_norm(values) as usize, "bit"),
            Self::Fuzzy if values.len() <= MAX_MESSAGE_VALUES => format_vector(values),
            Self::Fuzzy => format!("|w| = {}", format_number(compute_l1_norm(values))),
        }
    }
}

/// Whether the largest output or the smallest distance wins.
#[derive(Clone, Copy)]
pub(super) enum WinnerRule {
    MaxOutput,
    MinDistance,
}

impl WinnerRule {
    /// From an event's `by_output` field.
    pub fn from_by_output(is_by_output: bool) -> Self {
        if is_by_output {
            Self::MaxOutput
        } else {
            Self::MinDistance
        }
    }
}
