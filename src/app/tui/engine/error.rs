//! An engine error in a form that the screen can display.

use crate::app::error::{Error, Result};
use crate::app::error_hints;
use crate::settings::Key;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::app::tui) struct DisplayError {
    pub message: String,
    /// The setting that causes the error, if unsetting it would resolve the error.
    pub offending_key: Option<Key>,
}

impl DisplayError {
    /// Converts `error` for display. A cancellation is returned as `Err` instead.
    pub(super) fn from_error(error: Error) -> Result<Self> {
        if error.is_interrupted() {
            return Err(error);
        }
        let offending_key = if let Error::Library(error) = &error {
            error_hints::find_offending_setting(error)
        } else {
            None
        };
        Ok(Self {
            message: error.to_string(),
            offending_key,
        })
    }
}
