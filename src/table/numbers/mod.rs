//! Parses one cell as a number, with its decimal mark, unit, duration or ordinal scale.

pub(super) mod annotations;
pub(super) mod duration;
mod fast_decimal;
mod feet_and_inches;
pub(super) mod likert;
mod notation;
pub(super) mod number;
pub(crate) mod unit;

pub(super) use duration::DurationFormat;
pub(crate) use fast_decimal::parse_short_decimal;
pub(super) use feet_and_inches::parse_length;
pub(super) use likert::FAMILIES;
pub(crate) use likert::{LikertFamily, OrdinalScale, is_non_response};
pub(crate) use notation::Notation;
pub use number::DecimalMark;
pub(crate) use number::{
    Affixes, CellValue, ColumnFormat, detect_affixes, is_number, parse_boolean, parse_number,
    parse_with_either_mark, split_unit,
};
pub(super) use number::{detect_notation, strip_decorations};
