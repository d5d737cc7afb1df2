//! Why columns, edits or numbers could not be made into a dataset.

use std::fmt;

use crate::limits;
use crate::text::{format_count, format_quoted_names, format_thousands, quote_text};

/// What a list of columns was given for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListUse {
    /// The columns to use as features.
    Features,
    /// The columns to ignore.
    Ignore,
    /// The class column, which clusters are compared with.
    Class,
    /// The columns to scale without automatic preprocessing.
    AsIs,
    /// The columns to log-transform.
    Log,
    /// To be plotted.
    Axes,
    /// To sort the rows by.
    Sort,
    /// To name the rows.
    RowNames,
    /// The columns that a row filter tests.
    Filter,
}

/// Whether numbers are too large or too small to square.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    /// Their squares overflow.
    Large,
    /// Their squares underflow.
    Small,
}

impl fmt::Display for Extreme {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Large => "large",
            Self::Small => "small",
        })
    }
}

/// Why columns, edits or numbers could not be made into a dataset. Lines count from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ColumnError {
    /// A log transform was requested with a scaling that does not support it.
    #[error("only the auto scale takes logarithms")]
    LogNeedsAuto,
    /// An item of a list is no column's name or position.
    #[error("there is no column {}; there are {}", quote_text(.name), format_quoted_names(.known, 12))]
    NoSuchColumn {
        /// What the list was for.
        used_for: ListUse,
        /// The item.
        name: String,
        /// The columns that there are.
        known: Vec<String>,
    },
    /// More than one column was named as the class.
    #[error("the class must be one column")]
    SeveralClasses,
    /// One column was named both as the class and as a feature.
    #[error("{} cannot be both the class and a feature", quote_text(.column))]
    ClassIsFeature {
        /// The column's name.
        column: String,
    },
    /// The column that was named as the class has too many values.
    #[error("class {} has more than {} distinct values", quote_text(.column), limits::MAX_LEVELS)]
    TooManyClasses {
        /// The column's name.
        column: String,
    },
    /// The text is not an edit.
    #[error("{} is not like 'add 1,2', 'move 5 3,4' or 'delete 7'", quote_text(.edit))]
    BadEdit {
        /// The text.
        edit: String,
    },
    /// An edit is of a row that the table lacks.
    #[error("there is no row {} for {}", .row + 1, quote_text(.edit))]
    NoSuchRow {
        /// The row, counted from 0.
        row: usize,
        /// The edit as text.
        edit: String,
    },
    /// The text is not a row filter.
    #[error("{} is not like 'price > 1000' or 'cut = Ideal and carat <= 1'", quote_text(.filter))]
    BadFilter {
        /// The text.
        filter: String,
    },
    /// A column of numbers is compared with text.
    #[error("{} holds numbers, and {} is none", quote_text(.column), quote_text(.value))]
    NotComparable {
        /// The column's name.
        column: String,
        /// The text.
        value: String,
    },
    /// A column of dates is compared with a value that is no date.
    #[error("{} holds dates, and {} is not one like 2024-06-15", quote_text(.column), quote_text(.value))]
    NotADate {
        /// The column's name.
        column: String,
        /// The value.
        value: String,
    },
    /// The result of a comparison depends on whether the day or the month comes first.
    #[error("the dates in {} could have the day or the month first; save them like 2024-06-15", quote_text(.column))]
    AmbiguousDates {
        /// The column's name.
        column: String,
    },
    /// A column was named where a feature is needed.
    #[error("column {} is not a feature ({reason}); the features are {}", quote_text(.column), format_quoted_names(.features, 12))]
    NotAFeature {
        /// The column's name.
        column: String,
        /// Why it is none, in a few words.
        reason: String,
        /// The features' names.
        features: Vec<String>,
    },
    /// A row to exclude does not exist.
    #[error("there is no row {} among the table's {rows}", .row + 1)]
    NoRowToSetAside {
        /// The row, counted from 0.
        row: usize,
        /// How many there are.
        rows: usize,
    },
    /// A cluster number in `--names` or `--within` does not exist in the result.
    #[error("there is no cluster {group}; there are {groups}")]
    NoSuchGroup {
        /// Its number, from 1.
        group: usize,
        /// How many there are.
        groups: usize,
    },
    /// Every row fails the filter or is excluded.
    #[error("that leaves no row to cluster")]
    NoRowChosen,
    /// An edit is wider than the table.
    #[error("{} has more values than the table has columns", quote_text(.edit))]
    EditTooWide {
        /// The edit as text.
        edit: String,
    },
    /// No column can be used as a feature.
    #[error("no column is a feature")]
    NoFeatures {
        /// Each column's name.
        columns: Vec<String>,
        /// Why each is not a feature, in a few words.
        reasons: Vec<String>,
    },
    /// A text column has too many values to give each a feature.
    #[error("{} is text with more than {} values, too many to one-hot encode", quote_text(.column), limits::MAX_LEVELS)]
    TooManyCategories {
        /// The column's name.
        column: String,
    },
    /// One-hot encoding the text columns exceeds the cell limit.
    #[error(
        "one-hot encoding makes more than the limit of {} cells",
        format_thousands(limits::MAX_CELLS)
    )]
    TooManyCodedCells,
    /// Every row has a missing value in some feature.
    #[error("every row has a missing value, most often in {}", quote_text(.column))]
    AllRowsHaveGaps {
        /// The name of the column with the most missing values.
        column: String,
    },
    /// A feature's numbers cannot be used unless they are scaled.
    #[error("{} has numbers too {extreme} to square", quote_text(.feature))]
    Unscalable {
        /// The feature's name.
        feature: String,
        /// Whether they are too large or too small.
        extreme: Extreme,
    },
    /// A table lacks columns that a model's features come from.
    #[error(
        "the table lacks {} that the model needs: {}; it has {}{}",
        format_count(.absent.len(), "column"),
        format_quoted_names(.absent, 20),
        format_quoted_names(.present, 8),
        get_header_hint(.present)
    )]
    AbsentColumns {
        /// The columns that it lacks.
        absent: Vec<String>,
        /// The columns that it has.
        present: Vec<String>,
    },
    /// A table has no header, and its width does not show which column is which.
    #[error(
        "it has {} and no header line, where the model's table had {expected}; give it a header \
         that names them",
        format_count(*.columns, "column")
    )]
    UnnamedColumns {
        /// How many columns it has.
        columns: usize,
        /// How many the model's table had.
        expected: usize,
    },
    /// A column is in a unit or currency that does not convert to the model's.
    #[error(
        "line {line}: {} does not convert to {} as it was in the training data, {}",
        quote_text(.cell),
        quote_text(.column),
        .learned.map_or("with no unit".into(), |unit| format!("in {unit}"))
    )]
    WrongUnit {
        /// The line of the first such cell.
        line: usize,
        /// That cell's text.
        cell: String,
        /// The column's name.
        column: String,
        /// The unit or sign that the model's table had, if it had one.
        learned: Option<&'static str>,
    },
    /// A column holds text where the model's held numbers.
    #[error("the model needs numbers in {}, but it holds text", quote_text(.column))]
    NotNumbers {
        /// The column's name.
        column: String,
    },
    /// The row width is 0.
    #[error("a row must have at least one number")]
    ZeroWidth,
    /// The number of values is not a multiple of the row width.
    #[error("cannot split {} into rows of {width}", format_count(*.values, "number"))]
    PartialRow {
        /// How many numbers there are.
        values: usize,
        /// How many make a row.
        width: usize,
    },
    /// There are no rows of numbers, or each has a NaN or an infinity.
    #[error("there is no row of finite numbers")]
    NoUsableRows,
    /// There are too many rows of numbers, or they are too wide.
    #[error(
        "the limits are {} rows, {} columns and {} cells, and there are {} of {}",
        format_thousands(limits::MAX_ROWS),
        format_thousands(limits::MAX_COLUMNS),
        format_thousands(limits::MAX_CELLS),
        format_count(*.rows, "row"),
        format_count(*.width, "column")
    )]
    TooManyNumbers {
        /// How many rows there are.
        rows: usize,
        /// How many numbers make a row.
        width: usize,
    },
    /// There is not one name for each feature.
    #[error("{} cannot have {}", format_count(*.features, "feature"), format_count(*.names, "name"))]
    WrongNameCount {
        /// How many names were given.
        names: usize,
        /// How many features there are.
        features: usize,
    },
    /// Two features were given one name.
    #[error("two features are named {}", quote_text(.name))]
    DuplicateName {
        /// The name.
        name: String,
    },
}

/// Returns an error message suffix if `names` are the generated names of a headerless table, or
/// else an empty string.
fn get_header_hint(names: &[String]) -> &'static str {
    if names.first().is_some_and(|name| name == "column1") {
        ", as it has no header line: give it the one that the model's table had"
    } else {
        ""
    }
}
