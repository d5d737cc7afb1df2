//! Detects columns of IDs, codes and row numbers, which are not used as features by default.

use super::name::ColumnName;
use super::role::Reason;
use crate::table::numbers::Notation;
use crate::table::scan::{Column, ColumnType};

/// A name that ends in one of these denotes an ID, whatever the values.
#[rustfmt::skip]
const ID_WORDS: &[&str] = &[
    "id", "uid", "uuid", "identifier", "rowid", "rownames", "zip", "zipcode", "postcode", "phone",
    "isbn", "ssn", "fips", "postal", "postalcode", "pincode", "plz", "sku", "ean", "upc", "gtin",
    "barcode", "iban", "imei", "mrn", "idno", "idnum", "idnumber", "geoid", "pesel", "zip5",
    "zip9", "ean8", "ean13", "isbn10", "isbn13", "gtin13", "gtin14",
];
/// A name that contains one of these denotes a phone number, if the values have enough digits.
const PHONE_WORDS: &[&str] = &[
    "mobile",
    "tel",
    "telephone",
    "phone",
    "fax",
    "cell",
    "contact",
];
const MIN_PHONE_NUMBER: f64 = 1e6;
/// A zero-padded number with at least this many digits is a code. Shorter ones may be padded only
/// for alignment.
const MIN_PADDED_CODE_DIGITS: usize = 4;
/// A name that ends in one of these denotes an ID if the values are nearly unique.
const NUMBERING_WORDS: &[&str] = &["no", "nr", "num", "number", "code", "key", "#", "serial"];
/// A name that equals one of these denotes an ID if the values are nearly unique.
#[rustfmt::skip]
const INDEX_NAMES: &[&str] = &[
    "index", "idx", "row", "obs", "case", "record", "sample", "subject", "patient", "lp",
    "unnamed 0", "student", "participant", "respondent", "customer", "user", "account", "employee",
    "member", "person", "order", "invoice", "ticket", "level 0",
];
/// Followed by a numbering word, as in `batch no`, these denote a code that many rows may share.
const SHARED_CODE_WORDS: &[&str] = &["batch", "lot", "store", "part", "item", "model"];
/// The names that R, readr and pandas give an unnamed index column when they read a file.
const DATA_FRAME_INDEX_NAMES: &[&str] = &["X", "X.1", "...1"];

/// Unordered serial numbers have at least four digits.
const MIN_SERIAL_NUMBER: f64 = 1000.0;
/// Serial numbers have similar lengths, so their maximum is less than this many times their
/// minimum.
const MAX_SERIAL_RATIO: f64 = 10.0;
/// The range of row numbers may be this many times their count, since rows get deleted.
const MAX_RANGE_PER_ROW: f64 = 1.25;
/// A shorter sequence can be consecutive by chance, and needs more evidence.
const MIN_SEQUENCE_LENGTH: f64 = 20.0;
/// Without a name, an ID has at least six digits.
const MIN_UNNAMED_ID: f64 = 1e5;
/// An unnamed ID's mean is also more than this many times that of every other numeric column.
const MIN_UNNAMED_ID_RATIO: f64 = 100.0;

/// Returns the reason not to use the column at `column_index`, if it is an ID, a code or a row
/// number. `other_numeric_count` is the number of other non-constant numeric columns.
pub(super) fn find_exclusion_reason(
    columns: &[Column],
    column_index: usize,
    other_numeric_count: usize,
) -> Option<Reason> {
    let column = &columns[column_index];
    if !column.is_integer() || column.is_binary() {
        return None;
    }
    let candidate = IdCandidate {
        columns,
        column,
        name: ColumnName::from_column(column),
        is_first: column_index == 0,
        other_numeric_count,
    };
    if candidate.is_named_as_id() {
        Some(Reason::Id)
    } else if candidate.is_code() {
        Some(Reason::Code)
    } else if candidate.is_unnamed_index() || candidate.is_row_number() {
        Some(Reason::RowNumber)
    } else if candidate.is_unnamed_id() {
        Some(Reason::Id)
    } else {
        None
    }
}

/// An integer column that may be an ID, with its table's other columns.
struct IdCandidate<'a> {
    columns: &'a [Column],
    column: &'a Column,
    name: ColumnName,
    is_first: bool,
    other_numeric_count: usize,
}

impl IdCandidate<'_> {
    /// Whether the name denotes an ID. An ambiguous name, such as `CUSTID`, also requires nearly
    /// unique values.
    fn is_named_as_id(&self) -> bool {
        let Self { column, name, .. } = self;
        if ID_WORDS.contains(&name.last_word())
            || name.first_word() == "id"
            || name.equals_any(&["index"])
        {
            return true;
        }
        // Matches `CUSTID`, but not `LIPID` or `acid`, whose values would not be unique and of
        // similar length.
        let is_serial = name.last_word().ends_with("id")
            && (column.is_increasing || self.has_uniform_digit_count());
        let is_numbering =
            NUMBERING_WORDS.contains(&name.last_word()) || name.equals_any(INDEX_NAMES);
        column.is_nearly_unique() && (is_serial || (is_numbering && self.other_numeric_count > 0))
    }

    /// Whether it is a numeric code, which unlike an ID may repeat.
    fn is_code(&self) -> bool {
        let Self { column, name, .. } = self;
        // As in `region code` and `account no`, but not `lines of code`.
        let has_code_name =
            name.last_word() == "code" && name.words.len() > 1 && !name.has_any_word(&["of"]);
        let has_numbering_name = name.words.len() == 2
            && (INDEX_NAMES.contains(&name.first_word())
                || SHARED_CODE_WORDS.contains(&name.first_word()))
            && NUMBERING_WORDS.contains(&name.last_word());
        matches!(column.notation, Notation::Padded(MIN_PADDED_CODE_DIGITS..))
            || (name.has_any_word(PHONE_WORDS)
                && column.stats.min >= MIN_PHONE_NUMBER
                && self.has_uniform_digit_count())
            || ((has_code_name || has_numbering_name) && self.other_numeric_count > 0)
    }

    fn has_uniform_digit_count(&self) -> bool {
        let stats = &self.column.stats;
        stats.min >= MIN_SERIAL_NUMBER && stats.max < MAX_SERIAL_RATIO * stats.min
    }

    /// Whether it is a data frame's index, either unnamed or with a generated name.
    fn is_unnamed_index(&self) -> bool {
        let Self { column, name, .. } = self;
        let is_blank = self.is_first && self.has_header() && !column.is_named;
        let is_renamed = DATA_FRAME_INDEX_NAMES.contains(&column.name.as_str())
            && !self.is_coordinate()
            && column.is_nearly_unique();
        let is_called_unnamed = name.first_word() == "unnamed" && name.words.len() > 1;
        (is_blank || is_renamed || is_called_unnamed)
            && self.columns.len() > 1
            && (column.is_nearly_unique() || self.has_counter_start())
    }

    /// Whether the values increase nearly consecutively, or are a shuffled sequence in the first
    /// column.
    fn is_row_number(&self) -> bool {
        let Self { column, .. } = self;
        let count = column.stats.number_count as f64;
        let span = column.stats.max - column.stats.min + 1.0;
        let is_long = count >= MIN_SEQUENCE_LENGTH;
        let is_sequential = column.is_increasing
            && span <= MAX_RANGE_PER_ROW * count
            && (is_long || self.has_counter_start());
        let is_shuffled = self.is_first && span <= count && self.has_counter_start() && is_long;
        let leaves_enough_features = (self.other_numeric_count >= 2 && self.is_first)
            || (self.other_numeric_count >= 1 && is_long);
        column.is_nearly_unique()
            && (is_sequential || is_shuffled)
            && leaves_enough_features
            && !self.is_coordinate()
    }

    /// Whether it is the first column of a headerless table, with unique values far larger than the
    /// other columns'.
    fn is_unnamed_id(&self) -> bool {
        let mean_magnitude =
            |column: &Column| (column.stats.sum / column.stats.number_count as f64).abs();
        let mut others = self
            .columns
            .iter()
            .skip(1)
            .filter(|other| other.column_type == ColumnType::Numeric);
        self.is_first
            && !self.has_header()
            && self.other_numeric_count >= 2
            && self.column.is_nearly_unique()
            && mean_magnitude(self.column) >= MIN_UNNAMED_ID
            && others.all(|other| {
                mean_magnitude(other) * MIN_UNNAMED_ID_RATIO < mean_magnitude(self.column)
            })
    }

    /// Whether the minimum is at most 1, as for a counter that starts at 0 or 1.
    fn has_counter_start(&self) -> bool {
        self.column.stats.min <= 1.0
    }

    fn has_header(&self) -> bool {
        self.columns.iter().any(|column| column.is_named)
    }

    /// Whether the column is named `x`, `y` or `z`, in a table that has both `x` and `y`.
    fn is_coordinate(&self) -> bool {
        let has_axis = |axis: &str| {
            self.columns
                .iter()
                .any(|column| column.name.eq_ignore_ascii_case(axis))
        };
        ["x", "y", "z"].contains(&self.column.name.to_lowercase().as_str())
            && has_axis("x")
            && has_axis("y")
    }
}
