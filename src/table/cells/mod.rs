//! Cell values that are not numbers: missing-value tokens and category levels.

pub(super) mod category_normalisation;
pub(super) mod levels;
pub(super) mod missing_values;

pub(crate) use category_normalisation::CategoryLookup;
pub(crate) use levels::Levels;
pub use missing_values::GapCodes;
pub(crate) use missing_values::{is_missing, is_missing_category};
