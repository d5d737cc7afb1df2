//! The cluster label of one row.

use serde::Serialize;

use crate::numeric::{PENDING, UNKNOWN};

/// The cluster label of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    /// The cluster with this number, counted from 1.
    Cluster(usize),
    /// The row failed ART's vigilance test: "I don't know".
    Unknown,
    /// No label: the row was excluded, or the run has not reached it.
    None,
}

impl Label {
    /// Converts an internal label code: a 0-based cluster index, `UNKNOWN` or `PENDING`.
    pub(crate) fn from_code(code: u32) -> Self {
        match code {
            UNKNOWN => Self::Unknown,
            PENDING => Self::None,
            code => Self::Cluster(code as usize + 1),
        }
    }

    /// The cluster's 0-based index among the prototypes.
    pub fn index(self) -> Option<usize> {
        match self {
            Self::Cluster(number) => number.checked_sub(1),
            Self::Unknown | Self::None => None,
        }
    }
}

impl Serialize for Label {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Cluster(number) => number.serialize(serializer),
            Self::Unknown => "unknown".serialize(serializer),
            Self::None => serializer.serialize_none(),
        }
    }
}
