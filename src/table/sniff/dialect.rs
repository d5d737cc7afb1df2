//! Infers a file's layout from its first records.

use super::header::ParsedHeader;
use super::line_sample::{find_modal_column_count, sample_lines};
use super::{arff, delimiter, header};
use crate::Result;
use crate::error::ReadError;
use crate::table::csv::{Delimiter, Layout, Reading, SourceFormat, Syntax, Text};
use crate::text::decode_name;

impl Layout {
    /// Infers every part of the layout that `options` does not specify.
    pub fn infer(text: &Text, options: &Reading) -> Result<Self> {
        let mut layout = Self::infer_for_source_format(text, options)?;
        layout.missing_tokens = options.gaps.clone().unwrap_or_default();
        let declared = &text.source_info.metadata.declared_types;
        if declared.len() == layout.column_count() {
            layout.declared_types.clone_from(declared);
        }
        Ok(layout)
    }

    /// Infers the layout of CSV that was converted from a grid of cells.
    pub(crate) fn from_grid(csv: &[u8], options: &Reading) -> Result<Self> {
        Ok(Self {
            is_typed: true,
            ..Self::infer_delimited(csv, 0, b',', options)?
        })
    }

    /// Infers the layout of converted, ARFF or delimited text. The delimiter comes from `options`,
    /// else from a `sep=` line, else from detection.
    fn infer_for_source_format(text: &Text, options: &Reading) -> Result<Self> {
        if text.trim_ascii().is_empty() {
            return Err(ReadError::Empty.into());
        }
        match text.source_info.source_format {
            SourceFormat::Records => return Ok(Self::from_records(text)),
            SourceFormat::Grid => return Self::from_grid(text, options),
            SourceFormat::Delimited => {}
        }
        if let Some(layout) = arff::parse_layout(text)? {
            return Ok(layout);
        }
        let sep_directive = delimiter::parse_sep_directive(text);
        let start = sep_directive.map_or(0, |sep_directive| sep_directive.end);
        let delimiter = match options
            .delimiter
            .map(Delimiter::to_byte)
            .or(sep_directive.map(|sep_directive| sep_directive.delimiter))
        {
            Some(delimiter) => delimiter,
            None => delimiter::detect_delimiter(text, start)?,
        };
        Self::infer_delimited(text, start, delimiter, options)
    }

    /// Infers the header of delimited text that starts at byte `start`.
    fn infer_delimited(
        text: &[u8],
        start: usize,
        delimiter: u8,
        options: &Reading,
    ) -> Result<Self> {
        let mut syntax = Syntax::from_delimiter(delimiter);
        let mut lines = sample_lines(text, start, syntax)?;
        // Recognising stray quotes requires the column count, so split again once it is known.
        if lines
            .iter()
            .any(|line| text[line.range.clone()].contains(&b'"'))
        {
            syntax.column_count = Some(find_modal_column_count(&lines));
            lines = sample_lines(text, start, syntax)?;
        }
        let ParsedHeader {
            names,
            units,
            declared_types,
            header,
            data_offset,
        } = header::detect_header(text, &lines, syntax, options)?;
        let mut layout = Self::new(syntax, &names, header, data_offset);
        layout.units = units.iter().map(|unit| decode_name(unit)).collect();
        for (target, declared) in layout.declared_types.iter_mut().zip(declared_types) {
            *target = declared;
        }
        Ok(layout)
    }
}
