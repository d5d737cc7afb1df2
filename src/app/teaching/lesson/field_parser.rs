//! Parses a lesson's fields, and adds the line number to each error.

use std::path::Path;

use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::app::error::{Result, bail, format_err};
use crate::settings::{InitSource, Settings};
use crate::table::Source;
use crate::table::input::samples;
use crate::text::quote_text;

/// A lesson's TOML text, and the base directory for its relative paths.
pub(super) struct FieldParser<'a> {
    pub text: &'a str,
    pub directory: &'a Path,
}

impl FieldParser<'_> {
    /// Returns `line N` for the byte `offset` in the text.
    pub fn format_location(&self, offset: usize) -> String {
        format!(
            "line {}",
            self.text
                .bytes()
                .take(offset)
                .filter(|&byte| byte == b'\n')
                .count()
                + 1
        )
    }

    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text).map_err(|error| {
            format_err!(
                "{}: {}",
                self.format_location(error.span().map_or(0, |span| span.start)),
                error.message()
            )
        })
    }

    /// Applies `parse` to `field` if it is present, and prefixes any error with the field's line
    /// number.
    pub fn parse_field<T, U>(
        &self,
        field: &Option<Spanned<T>>,
        parse: impl FnOnce(&T) -> Result<U>,
    ) -> Result<Option<U>> {
        field
            .as_ref()
            .map(|field| {
                parse(field.get_ref())
                    .map_err(|error| error.with_context(&self.format_location(field.span().start)))
            })
            .transpose()
    }

    /// Checks that a sample exists, or resolves a file path against the lesson's directory. Rejects
    /// pipes and standard input.
    pub fn resolve_source(&self, unresolved: &Source) -> Result<Source> {
        match unresolved.clone() {
            Source::Sample(name) => Ok(samples::find_sample(&name).map(|_| Source::Sample(name))?),
            Source::File(path) if !Source::File(self.directory.join(&path)).is_pipe() => {
                Ok(Source::File(self.directory.join(path)))
            }
            _ => {
                bail!(
                    "there is no file {}; a path is relative to the lesson's directory",
                    quote_text(&unresolved.to_argument_string())
                )
            }
        }
    }

    /// Parses `flags` as settings that override `base`.
    pub fn parse_settings(&self, flags: &str, base: &Settings) -> Result<Settings> {
        let mut settings: Settings = flags.parse()?;
        if let Some(InitSource::File(start)) = &mut settings.start {
            *start = self.resolve_source(start)?;
        }
        let settings = settings.with_defaults(base);
        // A `--start` model may specify the algorithm, in which case the check is skipped.
        if settings.algorithm.is_some() || settings.start.is_none() {
            settings.check_used_by(settings.infer_algorithm().unwrap_or_default())?;
        }
        Ok(settings)
    }
}
