//! The application's error type. Library errors are displayed with a hint that names the flag to
//! change.

use std::{fmt, io};

use super::error_hints;

#[derive(Debug)]
pub(crate) enum Error {
    Library(crate::Error),
    /// An application-level error. Its message is only displayed, never matched on.
    Message(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl<E: Into<crate::Error>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Library(error.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Library(error) => f.write_str(&error_hints::format_error(error)),
            Self::Message(message) => f.write_str(message),
        }
    }
}

impl Error {
    pub fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        move |source| crate::Error::map_io(action)(source).into()
    }

    /// Prefixes the message with `context`, such as a file name.
    pub fn with_context(self, context: &str) -> Self {
        match self {
            Self::Library(error) => error.with_context(context).into(),
            Self::Message(message) => Self::Message(format!("{context}: {message}")),
        }
    }

    pub fn is_interrupted(&self) -> bool {
        matches!(self, Self::Library(crate::Error::Interrupted))
    }

    pub fn is_already_exists(&self) -> bool {
        matches!(self, Self::Library(crate::Error::Io { source, .. }) if source.kind() == io::ErrorKind::AlreadyExists)
    }

    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Self::Library(crate::Error::Io { source, .. }) if source.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// Builds an [`Error::Message`] from a format string.
macro_rules! format_err {
    ($($message:tt)*) => { $crate::app::error::Error::Message(format!($($message)*)) };
}

/// Returns an [`Error::Message`] from the enclosing function.
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::app::error::format_err!($($message)*)) };
}

pub(crate) use bail;
pub(crate) use format_err;
