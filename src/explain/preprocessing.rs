//! Describes the preprocessing of each column, and the reason for it.

use crate::dataset::Dataset;
use crate::preprocess::{Feature, WeightReason};
use crate::table::Reason;
use crate::text::format_number;

/// One preprocessing step applied to a column.
#[derive(Clone, PartialEq)]
pub(crate) struct PreprocessingStep {
    /// A label of one or two words.
    pub name: &'static str,
    /// The full description, with the reason.
    pub text: String,
}

/// The preprocessing steps of each table column, indexed by column.
pub(crate) fn describe_preprocessing_by_column(data: &Dataset) -> Vec<Vec<PreprocessingStep>> {
    let mut steps_by_column = vec![Vec::new(); data.verdicts().len()];
    let column_indices = data
        .selection()
        .map_or(&[][..], |selection| &selection.feature_columns);
    for (feature, &column_index) in data.features().iter().zip(column_indices) {
        steps_by_column[column_index] =
            describe_preprocessing(feature, data.verdicts()[column_index].reason);
    }
    steps_by_column
}

/// Lists the log transform, missing-value codes, extreme-value handling and weighting that apply to
/// `feature`. `reason` is the reason for its column's role.
fn describe_preprocessing(feature: &Feature, reason: Reason) -> Vec<PreprocessingStep> {
    let mut steps = Vec::new();
    let mut add = |name, text| steps.push(PreprocessingStep { name, text });
    if feature.scale.log_offset.is_some() {
        let cause = if reason == Reason::Logged {
            "as requested"
        } else {
            "to reduce skew"
        };
        add(
            "log",
            format!("log-transformed {cause}, so its centroids are geometric means"),
        );
    }
    for code in &feature.missing_codes {
        add(
            "NA code",
            format!("{code} is treated as a missing-value code"),
        );
    }
    if let Some(values) = feature
        .valid_range
        .and_then(|limits| describe_exceeded_limits(feature, limits))
    {
        add(
            "extreme",
            format!("extreme values, {values}, are treated as missing"),
        );
    } else if let Some(values) = feature
        .clip_range
        .and_then(|limits| describe_exceeded_limits(feature, limits))
    {
        add("clipped", format!("extreme values, {values}, are clipped"));
    }
    match &feature.weight_reason {
        Some(WeightReason::Coordinate) => add("shared", "on a shared scale, as coordinates".into()),
        Some(WeightReason::Pixel) => add(
            "shared",
            "on a shared scale, as most have the same bounds".into(),
        ),
        Some(WeightReason::NearDuplicate {
            duplicate_of: other_feature,
        }) => add(
            "collinear",
            format!("weight shared with {other_feature}, as they are nearly collinear"),
        ),
        Some(WeightReason::Category) => add(
            "weighted",
            "down-weighted relative to the continuous features".into(),
        ),
        None => {}
    }
    steps
}

/// Formats the limits that the feature's values exceed, such as `below 1 or above 9`. `None` if all
/// values are within them.
fn describe_exceeded_limits(feature: &Feature, [low, high]: [f64; 2]) -> Option<String> {
    let below = (feature.min < low).then(|| format!("below {}", format_number(low)));
    let above = (feature.max > high).then(|| format!("above {}", format_number(high)));
    below
        .into_iter()
        .chain(above)
        .reduce(|below, above| format!("{below} or {above}"))
}
