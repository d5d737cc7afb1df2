//! Terminal capability detection and ANSI encoding.

mod ansi;
mod capabilities;

pub(crate) use ansi::AnsiWriter;
pub(crate) use capabilities::{Capabilities, ColourDepth};
