//! Short phrases that describe a cluster, an outlying value, a prediction or the reason that a run
//! stopped.

use std::fmt;

use super::display_names::DisplayName;
use crate::cluster::{Label, Stop};
use crate::outliers::OddCell;
use crate::preprocess::{Feature, FeatureEncoding};
use crate::profile::{Cluster, Profile, Trait};
use crate::text::{format_count, format_percentage, round_to_resolution};

/// Whether a phrase includes the means that it compares.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ShowNumbers {
    Yes,
    No,
}

/// Formats the label that the network predicts for an input.
pub(crate) fn format_prediction(code: u32) -> String {
    match Label::from_code(code) {
        Label::Cluster(number) => format!("cluster {number}"),
        Label::Unknown => "“I don't know”".into(),
        Label::None => "no neuron yet".into(),
    }
}

pub(crate) fn describe_stop_reason(stop: Stop, epochs: usize) -> String {
    match stop {
        Stop::Converged => format!("converged after {}", format_count(epochs, "epoch")),
        Stop::Epochs => format!("stopped after its {}", format_count(epochs, "epoch")),
    }
}

/// Describes the features that distinguish `cluster` from the other rows, in words derived from the
/// column names.
pub(crate) fn describe_distinguishing_features(
    cluster: &Cluster,
    profile: &Profile,
    features: &[Feature],
    show_numbers: ShowNumbers,
) -> String {
    let is_same_or_empty = |other: &Cluster| other.id == cluster.id || other.size == 0;
    if !cluster.distinguished_by.is_empty() {
        describe_traits(&cluster.distinguished_by, features, show_numbers)
    } else if cluster.size == 0 {
        "no rows".into()
    } else if profile.clusters.iter().all(is_same_or_empty) {
        "all the rows".into()
    } else {
        "near the average in every feature".into()
    }
}

pub(crate) fn describe_traits(
    traits: &[Trait],
    features: &[Feature],
    show_numbers: ShowNumbers,
) -> String {
    let describe = |difference: &Trait| match &features[difference.index] {
        feature if feature.is_binary => describe_binary_trait(feature, difference, show_numbers),
        feature => describe_continuous_trait(feature, difference, show_numbers),
    };
    Vec::from_iter(traits.iter().map(describe)).join(", ")
}

/// `62% have degree (against 14%)`, or `80% have sex male (against 35%)`.
fn describe_binary_trait(
    feature: &Feature,
    difference: &Trait,
    show_numbers: ShowNumbers,
) -> String {
    let name = match &feature.encoding {
        FeatureEncoding::OneHot(level) => format!("{} {level}", feature.column),
        _ => DisplayName::from_feature(feature).name(),
    };
    let percentage = format_percentage(difference.mean);
    match show_numbers {
        ShowNumbers::Yes => format!(
            "{percentage} have {name} (against {})",
            format_percentage(difference.others)
        ),
        ShowNumbers::No => format!("{percentage} {name}"),
    }
}

/// `long flipper (217 mm against 192)`, from `flipper_length_mm`.
fn describe_continuous_trait(
    feature: &Feature,
    difference: &Trait,
    show_numbers: ShowNumbers,
) -> String {
    let display_name = DisplayName::from_feature(feature);
    let phrase = display_name.format_with_adjective(difference.effect > 0.0);
    if show_numbers == ShowNumbers::No {
        return phrase;
    }
    let [cluster_mean, other_mean] =
        format_distinguishably(feature, [difference.mean, difference.others]);
    format!(
        "{phrase} ({} against {other_mean})",
        display_name.format_with_unit(&cluster_mean)
    )
}

/// Formats `values`, which must be sorted in either direction, with enough digits to distinguish
/// them. Each gets at least two significant digits unless it is negligible relative to their range.
pub(super) fn format_distinguishably<const N: usize>(
    feature: &Feature,
    values: [f64; N],
) -> [String; N] {
    /// Values that differ by less than this fraction differ by floating-point error alone.
    const ROUNDING_ERROR: f64 = 1e-13;
    let resolution = (values[0] / 10.0 - values[N - 1] / 10.0).abs();
    values.map(|value| {
        if resolution <= ROUNDING_ERROR * values[0].abs() {
            feature.format_compact(value)
        } else {
            feature.notation.format_brief(
                value,
                resolution.min(value.abs() / 10.0).max(resolution * 1e-6),
            )
        }
    })
}

/// `y 58.9, where similar rows have 4.3 to 8.3`
impl fmt::Display for OddCell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        /// The value keeps four significant digits, but no precision finer than a millionth of the
        /// expected range, which would be rounding error.
        const VALUE_RESOLUTION_DIVISOR: f64 = 1e3;
        const RANGE_RESOLUTION_DIVISOR: f64 = 1e6;
        /// Below this magnitude, all integer digits are kept.
        const MAX_EXACT_INTEGER: f64 = 1e7;
        let Self {
            feature,
            value,
            usual: expected_range,
            category,
        } = self;
        let reference = match category {
            Some(number) => format!("the nearest category, {number}, has"),
            None => "similar rows have".into(),
        };
        let is_true = *value >= 0.5;
        match &feature.encoding {
            FeatureEncoding::OneHot(level) if is_true => {
                write!(
                    f,
                    "{} {level}, where {reference} another level",
                    feature.column
                )
            }
            FeatureEncoding::OneHot(level) => {
                write!(f, "{} not {level}, where {reference} it", feature.column)
            }
            FeatureEncoding::YesNo => {
                let [actual, expected] = if is_true {
                    ["yes", "no"]
                } else {
                    ["no", "yes"]
                };
                write!(f, "{} {actual}, where {reference} {expected}", feature.name)
            }
            FeatureEncoding::Number => {
                let [low, high] = format_distinguishably(feature, *expected_range);
                let range = if low == high {
                    low
                } else {
                    format!("{low} to {high}")
                };
                // Approximates the precision in the file, without printing excessive digits.
                let range_width = (expected_range[1] - expected_range[0])
                    .abs()
                    .max(f64::MIN_POSITIVE);
                let resolution = (value.abs() / VALUE_RESOLUTION_DIVISOR)
                    .min(range_width)
                    .max(range_width / RANGE_RESOLUTION_DIVISOR);
                let resolution = if value.abs() < MAX_EXACT_INTEGER {
                    resolution.min(1.0)
                } else {
                    resolution
                };
                let rounded_value = round_to_resolution(*value, resolution);
                let value_text = feature.notation.format_brief(
                    rounded_value,
                    if rounded_value.fract() == 0.0 {
                        resolution.max(1.0)
                    } else {
                        resolution
                    },
                );
                write!(
                    f,
                    "{} {value_text}, where {reference} {range}",
                    feature.name
                )
            }
        }
    }
}
