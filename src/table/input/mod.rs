//! Reads the bytes of a file, a directory, standard input or a built-in sample.

mod directory;
mod input_decoder;
pub(crate) mod samples;
mod source;
mod union;

pub(crate) use input_decoder::{DecodedInput, InputDecoder};
pub(crate) use samples::{CANVAS_AXIS_RANGE, SAMPLES};
pub use source::Source;
