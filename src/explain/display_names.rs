//! Display names of rows, clusters and features.

use crate::cluster::ClusterNames;
use crate::dataset::Dataset;
use crate::preprocess::{Feature, FeatureEncoding};
use crate::table::numbers::unit;
use crate::text::truncate_to_width;

/// Row names are truncated to this width, so that a sentence can hold several.
const MAX_NAME_WIDTH: usize = 32;

/// Physical dimensions, each with the adjectives for a high and a low value.
const DIMENSIONS: &[(&str, [&str; 2])] = &[
    ("length", ["long", "short"]),
    ("width", ["wide", "narrow"]),
    ("depth", ["deep", "shallow"]),
    ("height", ["tall", "short"]),
    ("mass", ["heavy", "light"]),
    ("weight", ["heavy", "light"]),
    ("size", ["large", "small"]),
];
/// Other quantities whose name may be followed by a unit.
#[rustfmt::skip]
const QUANTITIES: &[&str] = &[
    "distance", "elevation", "altitude", "diameter", "radius", "area", "volume", "time", "duration",
    "latency", "age", "speed", "power", "voltage", "current", "pressure", "force",
];
/// Units that often mean something else at the end of a name. Single letters are also ambiguous.
const AMBIGUOUS_UNITS: &[&str] = &[
    "in", "mi", "min", "ms", "ns", "sec", "ha", "dm", "cl", "bar", "days", "years",
];

/// `Alaska`, or `row 2` if the row has no name. `row` is zero-based.
pub(crate) fn format_row_title(data: &Dataset, row: usize) -> String {
    format_name_or_number(data.row_name(row).as_deref(), row + 1)
}

/// The row's `name`, truncated, or else its one-based `number`.
pub(crate) fn format_name_or_number(name: Option<&str>, number: usize) -> String {
    name.map_or(format!("row {number}"), |name| {
        truncate_to_width(name, MAX_NAME_WIDTH).into()
    })
}

/// `2`, or `2 Gentoo`.
pub(crate) fn format_cluster_title(names: &ClusterNames, number: usize) -> String {
    names
        .get(number)
        .map_or(number.to_string(), |name| format!("{number} {name}"))
}

/// A feature name, split into words and a unit.
pub(crate) struct DisplayName<'a> {
    pub words: Vec<&'a str>,
    pub unit: &'a str,
}

/// Returns the adjectives for a high and a low value of a physical dimension, such as `long` and
/// `short` for `length`.
fn find_dimension_adjectives(word: &str) -> Option<[&'static str; 2]> {
    let entry = DIMENSIONS
        .iter()
        .find(|(name, _)| word.eq_ignore_ascii_case(name));
    entry.map(|(_, adjectives)| *adjectives)
}

impl<'a> DisplayName<'a> {
    pub fn from_feature(feature: &'a Feature) -> Self {
        match &feature.encoding {
            FeatureEncoding::OneHot(_) => Self {
                words: vec![&feature.name],
                unit: "",
            },
            _ => Self::from_name(&feature.name, &feature.unit),
        }
    }

    /// `unit` is the unit that the file gives separately, or empty. A unit at the end of `name`
    /// overrides it.
    pub fn from_name(name: &'a str, mut unit: &'a str) -> Self {
        let parts = name.split(['_', ' ', '.', '(', ')', '[', ']']);
        let mut words: Vec<&str> = parts.filter(|word| !word.is_empty()).collect();
        if let [.., previous, last] = words[..] {
            let is_known = unit::list_unit_names()
                .any(|unit| unit == last || (unit.len() > 2 && unit.eq_ignore_ascii_case(last)));
            let is_ambiguous = last.len() == 1 || AMBIGUOUS_UNITS.contains(&&*last.to_lowercase());
            let follows_quantity = find_dimension_adjectives(previous).is_some()
                || QUANTITIES.contains(&&*previous.to_lowercase());
            // In `length_min`, `min` means minimum, not minutes.
            let is_minimum =
                last.eq_ignore_ascii_case("min") && find_dimension_adjectives(previous).is_some();
            let is_in_brackets = name.ends_with([')', ']']);
            if is_known && (is_in_brackets || !is_ambiguous || (follows_quantity && !is_minimum)) {
                unit = last;
                words.pop();
            }
        }
        if words.is_empty() {
            words.push(name);
        }
        Self { words, unit }
    }

    pub fn name(&self) -> String {
        self.words.join(" ")
    }

    /// `long flipper`, `tall`, or `high income`.
    pub fn format_with_adjective(&self, is_high: bool) -> String {
        let pick = |[high, low]: [&'static str; 2]| if is_high { high } else { low };
        let (last, rest) = self.words.split_last().unwrap_or((&"", &[]));
        let is_an_adjective = |word: &&str| ["high", "low"].contains(&&*word.to_lowercase());
        match find_dimension_adjectives(last) {
            Some(adjectives) => [&[pick(adjectives)], rest].concat().join(" "),
            None if self.is_year() => format!("{} {}", pick(["later", "earlier"]), self.name()),
            None if self.words.iter().any(is_an_adjective) => {
                format!("{} {}", pick(["greater", "smaller"]), self.name())
            }
            None => format!("{} {}", pick(["high", "low"]), self.name()),
        }
    }

    fn is_year(&self) -> bool {
        matches!(self.words[..], [word] | [word, "built" | "born"] if word.eq_ignore_ascii_case("year"))
    }

    /// Formats `number` with the unit.
    pub fn format_with_unit(&self, number: &str) -> String {
        match self.unit {
            "" => number.into(),
            "$" | "£" | "€" | "¥" | "₹" => format!("{}{number}", self.unit),
            "%" | "°" => format!("{number}{}", self.unit),
            unit => format!("{number} {unit}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn feature_names_are_split_into_phrase_and_unit() {
        let cases = [
            ("flipper_length_mm", "long flipper", "mm"),
            ("height", "tall", ""),
            ("height_m", "tall", "m"),
            ("marker_m", "high marker m", ""),
            ("temp_min", "high temp min", ""),
            ("wait (min)", "high wait", "min"),
            ("high_school", "greater high school", ""),
        ];
        for (name, phrase, unit) in cases {
            let display_name = DisplayName::from_name(name, "");
            assert_eq!(
                (
                    &*display_name.format_with_adjective(true),
                    display_name.unit
                ),
                (phrase, unit)
            );
        }
    }
}
