//! Heuristics that detect the class column, by its name or as a first or last column of a few
//! codes.

use super::name::ColumnName;
use super::role::{Reason, Role, Verdict};
use crate::table::scan::{Column, ColumnType};

/// Words that denote a class label.
const CLASS_WORDS: &[&str] = &[
    "class", "label", "labels", "target", "species", "klasa", "klasse", "classe", "clase",
    "gatunek",
];
/// Words that may denote a class label or any categorical attribute.
const CATEGORY_WORDS: &[&str] = &[
    "kind",
    "type",
    "category",
    "group",
    "variety",
    "cultivar",
    "diagnosis",
    "outcome",
    "digit",
    "truth",
    "cluster",
];

/// Words that begin a question.
#[rustfmt::skip]
const QUESTION_WORDS: &[&str] = &[
    "how", "what", "which", "why", "when", "where", "who", "do", "does", "did", "are", "have",
    "would", "will", "can",
];

/// A text column with more levels than this holds names, not categories.
const MAX_CATEGORY_LEVELS: usize = 50;
/// The minimum mean number of rows per level of a categorical column.
const MIN_ROWS_PER_LEVEL: usize = 2;
/// In a tiny table, a column with at most this many levels is categorical if any level repeats.
const MAX_TINY_TABLE_LEVELS: usize = 4;
/// A column that is named like a class may have more levels, given this many rows per level.
const MIN_ROWS_PER_NAMED_CLASS: usize = 5;

/// A column of codes becomes the class only if at least two features remain.
const MIN_FEATURE_COLUMNS: usize = 3;
/// Enough codes for the letters of an alphabet.
const MAX_CLASS_CODES: usize = 30;
/// The minimum mean number of rows per code.
const MIN_ROWS_PER_CODE: usize = 3;
/// Codes are nearly consecutive, so their range is less than this many times their count.
const MAX_RANGE_PER_CODE: f64 = 2.0;
/// An integer column counts as continuous if it has more than this many times the code column's
/// distinct values.
const MIN_CONTINUOUS_LEVEL_RATIO: usize = 2;
/// A score on the same scale as the other columns may lack this many levels by chance.
const MAX_UNUSED_SCALE_LEVELS: usize = 3;

/// Whether a column with `levels` distinct values in `row_count` rows is categorical.
pub(super) fn is_categorical(levels: usize, row_count: usize) -> bool {
    let has_repeats = levels * MIN_ROWS_PER_LEVEL <= row_count
        || (levels < row_count && levels <= MAX_TINY_TABLE_LEVELS);
    levels > 1 && levels <= MAX_CATEGORY_LEVELS && has_repeats
}

/// How a column name suggests the class, from the strongest match to the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameMatch {
    /// As in `species`.
    ClassWord,
    /// As in `ticket class`.
    EndsInClassWord,
    /// As in `type`.
    CategoryWord,
    /// As in `fuel type`.
    EndsInCategoryWord,
    /// As in `cluster`, which an earlier run may have added.
    Cluster,
}

/// Returns the indices of the columns that are named like a class, strongest match first.
pub(super) fn find_class_named_columns(columns: &[Column], row_count: usize) -> Vec<usize> {
    let mut named: Vec<(NameMatch, usize)> = (0..columns.len())
        .filter_map(|column_index| {
            Some((
                match_class_name(&columns[column_index], row_count)?,
                column_index,
            ))
        })
        .collect();
    named.sort_unstable();
    named
        .into_iter()
        .map(|(_, column_index)| column_index)
        .collect()
}

/// Returns how the column's name suggests a class, or `None` if it does not or if the column's
/// values are unsuitable.
fn match_class_name(column: &Column, row_count: usize) -> Option<NameMatch> {
    if column.column_type == ColumnType::Empty {
        return None;
    }
    let name = ColumnName::from_column(column);
    // As in `type of glass`.
    let is_kind_of = name.words.get(1).is_some_and(|word| word == "of");
    // As in `class id`.
    let is_qualified = name.words.len() == 2 && ["id", "name", "code"].contains(&name.last_word());
    let word = if is_kind_of || is_qualified {
        name.first_word()
    } else {
        name.last_word()
    };
    let is_entire_name = name.words.len() == 1 || is_kind_of;

    let is_text = column.column_type == ColumnType::Text;
    let levels = column.level_count();
    let repeats = levels.is_some_and(|levels| levels < row_count);
    let has_few_levels = levels.is_some_and(|levels| {
        is_categorical(levels, row_count)
            || (levels > 1 && levels * MIN_ROWS_PER_NAMED_CLASS <= row_count)
    });
    if CLASS_WORDS.contains(&word) {
        if is_entire_name && (has_few_levels || !is_text || repeats) {
            return Some(NameMatch::ClassWord);
        }
        return has_few_levels.then_some(NameMatch::EndsInClassWord);
    }
    if !CATEGORY_WORDS.contains(&word) || !has_few_levels {
        None
    } else if word == "cluster" {
        Some(NameMatch::Cluster)
    } else if is_entire_name {
        Some(NameMatch::CategoryWord)
    } else {
        is_text.then_some(NameMatch::EndsInCategoryWord)
    }
}

/// Returns the `categories` that could be the class by position alone. Survey questions are
/// excluded, since they are all features.
pub(super) fn exclude_questions(
    columns: &[Column],
    column_roles: &[Verdict],
    categories: &[usize],
) -> Vec<usize> {
    /// With fewer categorical columns than this, they are as likely a class and an attribute as a
    /// survey.
    const MIN_QUESTION_COUNT: usize = 3;
    /// A name with at least this many words is a sentence.
    const MIN_QUESTION_WORDS: usize = 5;
    if !columns.iter().any(|column| column.is_named) {
        return categories.to_vec();
    }
    let count_reasons = |reasons: &[Reason]| {
        column_roles
            .iter()
            .filter(|column_role| reasons.contains(&column_role.reason))
            .count()
    };
    let question_count = categories.len() + count_reasons(&[Reason::YesNo, Reason::Ratings]);
    if categories.len() > 1
        && question_count >= MIN_QUESTION_COUNT
        && question_count > count_reasons(&[Reason::Numbers, Reason::Durations])
    {
        return Vec::new();
    }
    let get_levels = |index: usize| {
        columns[index]
            .levels
            .iter()
            .flat_map(|levels| levels.keys())
    };
    let is_question = |index: usize| {
        let name = ColumnName::from_column(&columns[index]);
        let is_numbered = ["q", "question", "item"].contains(
            &name
                .first_word()
                .trim_end_matches(|last: char| last.is_ascii_digit()),
        ) && columns[index]
            .name
            .contains(|character: char| character.is_ascii_digit());
        let has_same_levels =
            |&other: &usize| other != index && get_levels(other).eq(get_levels(index));
        columns[index].name.contains(['?', '？'])
            || name.words.len() >= MIN_QUESTION_WORDS
            || is_numbered
            || (name.words.len() > 2 && QUESTION_WORDS.contains(&name.first_word()))
            || categories.iter().any(has_same_levels)
    };
    // Only the first categorical column is a candidate, so a later one does not replace it.
    Vec::from_iter(
        categories
            .first()
            .copied()
            .filter(|&first| !is_question(first)),
    )
}

/// In a headerless file, finds a first or last column of a few integer codes that differs from the
/// other columns.
pub(super) fn find_edge_code_column(
    columns: &[Column],
    column_roles: &[Verdict],
    row_count: usize,
) -> Option<usize> {
    let features: Vec<usize> = (0..columns.len())
        .filter(|&column_index| column_roles[column_index].role == Role::Feature)
        .collect();
    if columns.iter().any(|column| column.is_named) || features.len() < MIN_FEATURE_COLUMNS {
        return None;
    }
    let last = columns
        .iter()
        .rposition(|column| column.column_type != ColumnType::Empty)?;
    let begins_with_id = column_roles[0].role == Role::LeftOut && !columns[0].is_constant();
    let first = if begins_with_id { 1 } else { 0 };
    [last, first]
        .into_iter()
        .filter(|column_index| features.contains(column_index))
        .find(|&column_index| {
            let others: Vec<&Column> = features
                .iter()
                .filter(|&&other| other != column_index)
                .map(|&other| &columns[other])
                .collect();
            has_class_codes(&columns[column_index], row_count)
                && differs_from_others(&columns[column_index], &others)
        })
}

/// In a headerless categorical file, the class is conventionally the last column. It is the first
/// if only that one is binary, or only that one has levels of its own.
pub(super) fn find_edge_categorical_column(
    columns: &[Column],
    categories: &[usize],
) -> Option<usize> {
    let [first, _, .., last] = *categories else {
        return None;
    };
    if columns.iter().any(|column| column.is_named) {
        return None;
    }
    let get_levels = |column_index: usize| {
        columns[column_index]
            .levels
            .iter()
            .flat_map(|levels| levels.keys())
    };
    // Columns with the same levels are answers to similar questions, and so are features.
    let has_shared_levels = |column_index: usize| {
        let is_same = |other: &&usize| {
            **other != column_index && get_levels(**other).eq(get_levels(column_index))
        };
        categories.iter().filter(is_same).count() > 1
    };
    let is_binary = |column_index: usize| get_levels(column_index).count() == 2;
    match [first, last].map(|column_index| !has_shared_levels(column_index)) {
        [true, true] if is_binary(first) && !is_binary(last) => Some(first),
        [_, true] => Some(last),
        [true, false] => Some(first),
        [false, false] => None,
    }
}

/// Whether `column` has a few distinct integers that repeat often and lie in a narrow range.
fn has_class_codes(column: &Column, row_count: usize) -> bool {
    column.is_integer()
        && column.distinct_count <= MAX_CLASS_CODES
        && column.distinct_count * MIN_ROWS_PER_CODE <= row_count
        && column.stats.max - column.stats.min < MAX_RANGE_PER_CODE * column.distinct_count as f64
}

/// Whether most of the `others`, unlike `edge`, are continuous, on another rating scale, or binary.
fn differs_from_others(edge: &Column, others: &[&Column]) -> bool {
    let holds_for_majority = |predicate: &dyn Fn(&Column) -> bool| {
        others.iter().filter(|other| predicate(other)).count() * 2 > others.len()
    };
    let are_continuous = holds_for_majority(&|other| {
        !other.is_integer()
            || other.distinct_count > MIN_CONTINUOUS_LEVEL_RATIO * edge.distinct_count
    });
    let max_value = others
        .iter()
        .map(|other| other.stats.max)
        .fold(f64::MIN, f64::max);
    let max_distinct = others
        .iter()
        .map(|other| other.distinct_count)
        .max()
        .unwrap_or(0);
    let have_other_scale = edge.stats.max < max_value
        && edge.distinct_count + MAX_UNUSED_SCALE_LEVELS < max_distinct
        && holds_for_majority(&|other| other.stats.max == max_value);
    let are_binary = !edge.is_binary() && holds_for_majority(&Column::is_binary);
    are_continuous || have_other_scale || are_binary
}
