//! Generates a clap flag for each setting.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clap::{Arg, ArgAction, Command};

use crate::cluster::Algorithm;
use crate::settings::{Group, Key, Settings};

/// Builds a flag for each setting in the given help `groups`.
pub(super) fn build_setting_flags(groups: &[Group]) -> impl Iterator<Item = Arg> {
    list_keys(groups).map(build_flag)
}

/// Builds the flags for the display settings that apply to a whole lesson.
pub(super) fn build_presentation_flags() -> impl Iterator<Item = Arg> {
    list_keys(&[Group::Plot, Group::Explorer])
        .filter(|key| Key::TERMINAL_KEYS.contains(key))
        .map(build_flag)
}

fn list_keys(groups: &[Group]) -> impl Iterator<Item = Key> {
    Key::ALL
        .iter()
        .copied()
        .filter(|key| groups.contains(&key.group()))
}

fn build_flag(key: Key) -> Arg {
    let to_possible_value =
        |algorithm: &Algorithm| PossibleValue::new(algorithm.name()).help(algorithm.about());
    let possible_values = match key {
        Key::Algorithm => Algorithm::ALL.iter().map(to_possible_value).collect(),
        _ => key
            .completions()
            .into_iter()
            .map(PossibleValue::new)
            .collect(),
    };
    Arg::new(key.name())
        .long((key.name().len() > 1).then_some(key.name()))
        .short(key.short_flag())
        .value_name(key.placeholder())
        .value_parser(SuggestingParser(possible_values))
        .hide_possible_values(key != Key::Algorithm)
        .allow_hyphen_values(true)
        .action(ArgAction::Append)
        .help(format!("{}{}", key.help(), format_defaults(key)))
        .help_heading(key.group().to_string())
}

/// Supplies possible values for completion and help, but leaves validation to [`Settings`].
#[derive(Clone)]
struct SuggestingParser(Vec<PossibleValue>);

impl TypedValueParser for SuggestingParser {
    type Value = String;

    fn parse_ref(
        &self,
        command: &Command,
        flag: Option<&Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, flag, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        (!self.0.is_empty()).then(|| Box::new(self.0.iter().cloned()) as _)
    }
}

/// Formats each algorithm's default for `key`, as in ` [kmeans, som: range; kohonen: standard]`.
fn format_defaults(key: Key) -> String {
    let Some(parameter) = key.parameter() else {
        return String::new();
    };
    let mut values: Vec<(String, Vec<&str>)> = Vec::new();
    for &algorithm in Algorithm::ALL
        .iter()
        .filter(|algorithm| algorithm.has_parameter(parameter))
    {
        let depends_on_size = algorithm
            .descriptor()
            .size_dependent_parameters
            .contains(&parameter);
        let default = if depends_on_size {
            Some("by size".into())
        } else {
            Settings::from_algorithm_defaults(algorithm).get(key)
        };
        let Some(value) = default else { continue };
        match values.iter_mut().find(|(existing, _)| *existing == value) {
            Some((_, names)) => names.push(algorithm.name()),
            None => values.push((value, vec![algorithm.name()])),
        }
    }
    let entries: Vec<String> = values
        .iter()
        .map(|(value, names)| format!("{}: {value}", names.join(", ")))
        .collect();
    match &values[..] {
        [] => String::new(),
        [(value, _)] => format!(" [default: {value}]"),
        _ => format!(" [{}]", entries.join("; ")),
    }
}
