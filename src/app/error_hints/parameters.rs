//! Formats any library error with a hint that names the flag to change. Hints for setting,
//! parameter and model errors are defined here.

use super::table;
use crate::cluster::Algorithm;
use crate::dataset::Dataset;
use crate::error::{
    ColumnError, Error, FlagError, ModelError, Parameter, ParameterError, StartError,
};
use crate::settings::Key;
use crate::text::format_count;

/// Returns the message for `error`, with a hint on how to fix it where one is known.
pub(crate) fn format_error(error: &Error) -> String {
    match error {
        Error::Read(error) => table::format_read_error(error),
        Error::Column(error) => table::format_column_error(error),
        Error::Flag(error) => format_flag_error(error),
        Error::Parameter(error) => format_parameter_error(error),
        Error::Start(error) => format_start_error(error),
        Error::StartTable(source) => format!("--start: {}", format_error(source)),
        Error::Model(error) => format_model_error(error),
        Error::In {
            place: location,
            source,
        } => format!("{location}: {}", format_error(source)),
        Error::Io { .. } | Error::Interrupted => error.to_string(),
    }
}

/// Returns the dataset's notes (for example on skipped or imputed rows), each with its hint.
pub(crate) fn format_notes(data: &Dataset) -> Vec<String> {
    data.notes().iter().map(table::format_note).collect()
}

/// Returns the setting whose removal would resolve `error`, if there is one.
pub(crate) fn find_offending_setting(error: &Error) -> Option<Key> {
    match error {
        Error::Start(_) | Error::StartTable(_) => Some(Key::Start),
        Error::Parameter(ParameterError::CountsDiffer {
            first: Parameter::Start,
            ..
        }) => Some(Key::Start),
        Error::Parameter(
            ParameterError::StandardScale | ParameterError::OutsideUnitRange { .. },
        ) => Some(Key::Scale),
        Error::Column(ColumnError::Unscalable { .. }) => Some(Key::Scale),
        Error::In { source, .. } => find_offending_setting(source),
        _ => None,
    }
}

fn list_algorithm_names(predicate: impl Fn(Algorithm) -> bool) -> Vec<&'static str> {
    Algorithm::ALL
        .iter()
        .copied()
        .filter(|&algorithm| predicate(algorithm))
        .map(Algorithm::name)
        .collect()
}

/// Formats `error`, with a hint on the valid names if a flag or algorithm is unknown.
fn format_flag_error(error: &FlagError) -> String {
    match error {
        FlagError::Unknown(_) => format!("{error}; alike --help lists them"),
        FlagError::UnknownAlgorithm(_) => {
            format!(
                "{error}; -a takes {}",
                list_algorithm_names(|_| true).join(", ")
            )
        }
        _ => error.to_string(),
    }
}

/// Formats `error` in terms of command-line flags, with a hint on which to change.
fn format_parameter_error(error: &ParameterError) -> String {
    let flag_name = |parameter: &Parameter| Key::from(*parameter).flag();
    match error {
        ParameterError::Unused {
            algorithm,
            parameter,
        } => {
            let supporting_algorithms =
                list_algorithm_names(|other| other.accepts_parameter(*parameter)).join(" or -a ");
            format!(
                "{algorithm} does not use {}; leave it out, or give -a {supporting_algorithms}",
                flag_name(parameter)
            )
        }
        ParameterError::RateAboveOne(rate) => {
            format!("--beta is the learning rate of fuzzy-art, and must be at most 1, not {rate}")
        }
        ParameterError::StandardScale | ParameterError::OutsideUnitRange { .. } => {
            format!("{error}; give --scale range")
        }
        ParameterError::CountsDiffer {
            first,
            first_count,
            second,
            second_count,
        } => {
            let second = flag_name(second);
            let prototypes = format_count(*first_count, "prototype");
            format!(
                "{} gives {prototypes}, but {second} asks for {second_count}; leave {second} out",
                flag_name(first)
            )
        }
        ParameterError::TooFewRows { distinct, .. } => {
            format!("{error}; give -k {distinct} or less")
        }
        _ => error.to_string(),
    }
}

/// Formats an error in the initial prototypes given with `--start`.
fn format_start_error(error: &StartError) -> String {
    match error {
        StartError::Empty => "--start has no prototypes".into(),
        StartError::Ragged | StartError::NotFinite => format!("--start: {error}"),
        StartError::Width {
            given: coordinate_count,
            features: feature_count,
        } => {
            format!(
                "--start has {coordinate_count} numbers in each point, but there are {feature_count} features"
            )
        }
        StartError::AtOrigin(point) => {
            format!(
                "point {point} of --start is at the origin, so it has no direction; move it, or give --normalise off"
            )
        }
        StartError::OtherCode => {
            "art1 can only continue from an art1 model with the same --bits".into()
        }
        StartError::BoxTooLarge => {
            "a box in --start is larger than the whole range of the features".into()
        }
        StartError::NotFound(_) => format!("--start {error}"),
        StartError::LacksColumns(_) | StartError::Gaps(_) => error.to_string(),
    }
}

fn format_model_error(error: &ModelError) -> String {
    match error {
        ModelError::NotAModel => format!("{error}; save one with alike fit --model"),
        ModelError::Newer { .. } => format!("{error}; upgrade alike"),
        ModelError::Json(_) | ModelError::Flaw(_) => {
            format!("{error}; save it again with alike fit --model")
        }
        ModelError::Setting(error) => format!("the model is damaged: {}", format_flag_error(error)),
        _ => error.to_string(),
    }
}
