//! The library's error types. A message says what is wrong, and the program adds which flag fixes
//! it.

mod column;
mod flag;
mod model;
mod parameter;
mod read;

pub use column::{ColumnError, Extreme, ListUse};
pub use flag::FlagError;
pub use model::{Flaw, ModelError};
pub use parameter::{Parameter, ParameterError, StartError};
pub use read::{ReadError, Unread};

use std::{fmt, io};

/// The error type of this crate.
///
/// Its `Display` text includes the message of any error that it wraps, so `{error}` is complete.
/// [`source`](std::error::Error::source) therefore skips the wrapped error and returns that error's
/// own source, so a printed error chain has each message once. To inspect a wrapped error, match on
/// the variant.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a table that can be read.
    Read(ReadError),
    /// The columns, edits or numbers do not form a valid dataset.
    Column(ColumnError),
    /// The algorithm cannot run with these parameters.
    Parameter(ParameterError),
    /// The initial prototypes are invalid.
    Start(StartError),
    /// The table of initial prototypes has this error.
    StartTable(Box<Error>),
    /// A model cannot be read or used.
    Model(ModelError),
    /// A setting cannot be parsed.
    Flag(FlagError),
    /// Another error, and where it arose.
    In {
        /// The context, such as a file name.
        place: String,
        /// What went wrong there.
        source: Box<Error>,
    },
    /// Reading or writing failed.
    Io {
        /// What was tried, such as `read data.csv`.
        action: String,
        /// The operating system's error.
        source: io::Error,
    },
    /// The work was cancelled through its [`Watch`](crate::Watch).
    Interrupted,
}

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Read(error) => error.fmt(f),
            Self::Column(error) => error.fmt(f),
            Self::Parameter(error) => error.fmt(f),
            Self::Start(error) => error.fmt(f),
            Self::Model(error) => error.fmt(f),
            Self::Flag(error) => error.fmt(f),
            Self::StartTable(error) => write!(f, "the start: {error}"),
            Self::In { place, source } => write!(f, "{place}: {source}"),
            Self::Io { action, source } => write!(f, "cannot {action}: {source}"),
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}

// Not derived: thiserror forwards `source` only for a variant that adds no text to the message.
impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Read(error) => error.source(),
            Self::Column(error) => error.source(),
            Self::Parameter(error) => error.source(),
            Self::Start(error) => error.source(),
            Self::Model(error) => error.source(),
            Self::Flag(error) => error.source(),
            Self::StartTable(error) | Self::In { source: error, .. } => error.source(),
            Self::Io { source, .. } => source.source(),
            Self::Interrupted => None,
        }
    }
}

/// Implements `From` for the error type that each listed variant wraps.
macro_rules! impl_from {
    ($($variant:ident($wrapped:ty)),*) => {$(
        impl From<$wrapped> for Error {
            fn from(error: $wrapped) -> Self {
                Self::$variant(error)
            }
        }
    )*};
}

impl_from!(
    Read(ReadError),
    Column(ColumnError),
    Parameter(ParameterError),
    Start(StartError),
    Model(ModelError),
    Flag(FlagError)
);

impl Error {
    /// Returns a `map_err` adapter for a failed `action`. It unwraps a `ReadError` that a
    /// decompressing reader has wrapped in an `io::Error`.
    pub(crate) fn map_io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        move |source| match source.downcast() {
            Ok(read_error) => Self::Read(read_error),
            Err(source) => Self::Io {
                action: action.into(),
                source,
            },
        }
    }

    /// Prefixes the message with `context`, such as a file name. I/O errors and interruptions are
    /// unchanged.
    pub(crate) fn with_context(self, context: &str) -> Self {
        match self {
            Self::Io { .. } | Self::Interrupted => self,
            _ => Self::In {
                place: context.into(),
                source: Box::new(self),
            },
        }
    }
}
