//! Detects the dialect of delimited text from its first lines: delimiter, header and preamble.

mod ambiguous_header;
mod arff;
pub(super) mod delimiter;
mod dialect;
mod header;
mod line_sample;
mod multirow_header;
mod orange;
mod row_profile;
