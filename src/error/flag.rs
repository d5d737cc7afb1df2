//! Errors in parsing settings from text.

use crate::text::quote_text;

/// Why a setting could not be parsed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FlagError {
    /// No setting has this name.
    #[error("there is no setting {}", quote_text(.0))]
    Unknown(String),
    /// No algorithm has this name.
    #[error("there is no algorithm {}", quote_text(.0))]
    UnknownAlgorithm(String),
    /// The value is not one that the setting takes.
    #[error("{flag} must be {expected}, not {}", quote_text(.given))]
    Invalid {
        /// The setting, as it is typed.
        flag: String,
        /// A description of the accepted values.
        expected: String,
        /// The value.
        given: String,
    },
    /// This flag comes last, with nothing after it.
    #[error("{} needs a value", quote_text(.0))]
    NoValue(String),
    /// This text cannot be split into words.
    #[error("a quote is left open in {}", quote_text(.0))]
    OpenQuote(String),
}
