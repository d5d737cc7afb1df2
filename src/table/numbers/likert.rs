//! The labels of common Likert scales, in their order.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// No label of a scale is longer than this.
const MAX_LABEL_BYTES: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum LikertFamily {
    /// From "strongly disagree" to "strongly agree", and the same for other opposites.
    Agreement,
    Frequency,
    /// From "never" to "daily".
    Calendar,
    /// From "not at all" to "extremely".
    Degree,
    Quality,
}

pub(crate) const FAMILIES: [LikertFamily; 5] = [
    LikertFamily::Agreement,
    LikertFamily::Frequency,
    LikertFamily::Calendar,
    LikertFamily::Degree,
    LikertFamily::Quality,
];

/// The levels of a Likert family that a table uses, coded as ranks 1, 2, 3, …
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OrdinalScale {
    pub family: LikertFamily,
    /// One bit for each level in use, starting from the lowest.
    #[serde(rename = "tiers")]
    pub level_mask: u16,
}

impl OrdinalScale {
    /// Returns the 1-based rank of the label in `cell`. A level that was not seen during inference
    /// lies halfway between its neighbours.
    pub(super) fn parse_rank(self, cell: &[u8]) -> Option<f64> {
        let level_bit = self.family.find_level_bit(cell)?;
        let lower_level_count = f64::from((self.level_mask & (level_bit - 1)).count_ones());
        Some(
            lower_level_count
                + if self.level_mask & level_bit == 0 {
                    0.5
                } else {
                    1.0
                },
        )
    }
}

const OPPOSITES: [[&str; 2]; 8] = [
    ["disagree", "agree"],
    ["dissatisfied", "satisfied"],
    ["unsatisfied", "satisfied"],
    ["unlikely", "likely"],
    ["unimportant", "important"],
    ["unhappy", "happy"],
    ["disapprove", "approve"],
    ["oppose", "support"],
];
/// From the mildest to the strongest. Each may precede or follow its adjective.
const INTENSIFIERS: [&[&str]; 4] = [
    &["slightly", "a little", "mildly"],
    &[
        "somewhat",
        "moderately",
        "mostly",
        "rather",
        "fairly",
        "partly",
        "tend to",
    ],
    &[""],
    &[
        "strongly",
        "very",
        "extremely",
        "completely",
        "totally",
        "highly",
        "definitely",
    ],
];
const NEUTRAL: [&str; 4] = ["neutral", "neither", "undecided", "no opinion"];
#[rustfmt::skip]
const FREQUENCY: &[&[&str]] = &[
    &["never", "none of the time"], &["almost never", "very rarely", "hardly ever"],
    &["rarely", "seldom", "a little of the time"], &["occasionally", "once in a while"],
    &["sometimes", "some of the time"], &["about half the time", "half the time", "regularly"],
    &["often", "frequently", "fairly often"],
    &["usually", "very often", "very frequently", "most of the time"], &["almost always"],
    &["always", "all the time", "all of the time", "constantly"],
];
#[rustfmt::skip]
const CALENDAR: &[&[&str]] = &[
    &["never"], &["yearly", "annually", "once a year"],
    &["rarely", "a few times a year", "several times a year", "less than monthly", "less than once a month"],
    &["monthly", "once a month"], &["a few times a month", "several times a month"],
    &["weekly", "once a week"], &["a few times a week", "several times a week"],
    &["daily", "every day", "once a day"], &["several times a day"],
];
const DEGREE: [&[&str]; 5] = [
    &["not at all", "not"],
    &["slightly", "a little", "a little bit", "not very"],
    &["moderately", "somewhat", "fairly"],
    &["very", "quite", "quite a bit", "a lot", "very much"],
    &["extremely", "a great deal", "completely"],
];
const DEGREE_ADJECTIVES: [&str; 9] = [
    "",
    "important",
    "likely",
    "satisfied",
    "useful",
    "helpful",
    "interested",
    "confident",
    "concerned",
];
#[rustfmt::skip]
const QUALITY: &[&[&str]] = &[
    &["very poor", "very bad", "terrible", "very low"], &["poor", "bad", "low"], &["below average"],
    &["fair", "average", "acceptable", "neutral", "ok", "okay", "medium", "moderate"],
    &["above average"], &["good", "high"], &["very good", "very high"], &["excellent"],
];

/// For each family, the level index of every label.
static LEVEL_BY_LABEL: LazyLock<[HashMap<Vec<u8>, usize>; 5]> = LazyLock::new(|| {
    FAMILIES.map(|family| {
        let labels = family.list_labels().into_iter();
        labels
            .map(|(label, level)| (label.trim().into(), level))
            .collect()
    })
});

impl LikertFamily {
    /// Returns the mask bit of the level that `cell` names.
    pub(crate) fn find_level_bit(self, cell: &[u8]) -> Option<u16> {
        let mut buffer = [0; MAX_LABEL_BYTES];
        let level = LEVEL_BY_LABEL[self as usize].get(normalise_label(cell, &mut buffer)?)?;
        Some(1 << level)
    }

    /// Returns every label of this family with its level index.
    fn list_labels(self) -> Vec<(String, usize)> {
        let expand_levels = |levels: &[&[&str]], suffix: &str| {
            let expand_level = |(level, words): (usize, &&[&str])| {
                Vec::from_iter(words.iter().map(|word| (format!("{word} {suffix}"), level)))
            };
            Vec::from_iter(levels.iter().enumerate().flat_map(expand_level))
        };
        match self {
            Self::Agreement => list_bipolar_labels(),
            Self::Frequency => expand_levels(FREQUENCY, ""),
            Self::Calendar => expand_levels(CALENDAR, ""),
            Self::Degree => DEGREE_ADJECTIVES
                .iter()
                .flat_map(|adjective| expand_levels(&DEGREE, adjective))
                .collect(),
            Self::Quality => expand_levels(QUALITY, ""),
        }
    }
}

/// Returns the labels of agreement scales with their level indices, symmetric about the neutral
/// level.
fn list_bipolar_labels() -> Vec<(String, usize)> {
    let neutral_level = INTENSIFIERS.len();
    let mut labels = Vec::from_iter(NEUTRAL.map(|word| (word.to_string(), neutral_level)));
    for [negative, positive] in OPPOSITES {
        for nor in ["nor", "or"] {
            labels.push((
                format!("neither {positive} {nor} {negative}"),
                neutral_level,
            ));
            labels.push((
                format!("neither {negative} {nor} {positive}"),
                neutral_level,
            ));
        }
        for (distance, intensifiers) in (1..).zip(INTENSIFIERS) {
            for intensifier in intensifiers {
                for (word, level) in [
                    (negative, neutral_level - distance),
                    (positive, neutral_level + distance),
                ] {
                    labels.extend([
                        (format!("{intensifier} {word}"), level),
                        (format!("{word} {intensifier}"), level),
                    ]);
                }
            }
        }
    }
    labels
}

/// Writes the words of `cell` to `buffer` in lower case, separated by single spaces. Digits and
/// punctuation, as in `4 - Agree`, are dropped.
fn normalise_label<'a>(cell: &[u8], buffer: &'a mut [u8; MAX_LABEL_BYTES]) -> Option<&'a [u8]> {
    let mut length = 0;
    for word in cell
        .split(|byte| !byte.is_ascii_alphabetic())
        .filter(|word| !word.is_empty())
    {
        let (destination, space) = buffer
            .get_mut(length..=length + word.len())?
            .split_at_mut(word.len());
        destination.copy_from_slice(word);
        destination.make_ascii_lowercase();
        space[0] = b' ';
        length += word.len() + 1;
    }
    buffer.get(..length.checked_sub(1)?)
}

/// Whether a cell is a survey's non-response label, such as "don't know".
pub(crate) fn is_non_response(cell: &[u8]) -> bool {
    #[rustfmt::skip]
    const PHRASES: &[&str] = &[
        "don t know", "dont know", "do not know", "i don t know", "dk", "not sure", "unsure",
        "unknown", "not applicable", "does not apply", "no answer", "no response", "refused",
        "skipped", "prefer not to say", "prefer not to answer", "can t say",
    ];
    let mut buffer = [0; MAX_LABEL_BYTES];
    normalise_label(cell, &mut buffer)
        .is_some_and(|words| PHRASES.iter().any(|phrase| phrase.as_bytes() == words))
}
