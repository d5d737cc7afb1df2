//! Where a table's bytes come from: a file, a pipe, a sample, or several of those.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::directory::Listing;
use super::input_decoder::{DecodedInput, InputDecoder};
use super::samples;
use super::union::Union;
use crate::error::ReadError;
use crate::note::Note;
use crate::table::csv::Reading;
use crate::text::format_list;
use crate::{Error, Result, Watch};

/// The location of a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Source {
    /// A file of any format that alike reads, or a directory of files that are parts of one table.
    File(PathBuf),
    /// Standard input.
    Stdin,
    /// A table built into alike.
    Sample(String),
    /// Several tables as one, with their columns matched by name.
    Union(Vec<Source>),
}

impl<T: AsRef<Path>> From<T> for Source {
    /// Reads a path, `-` or `sample:FORMAT_NAME`.
    fn from(argument: T) -> Self {
        let argument = argument.as_ref();
        let text = argument.to_str().unwrap_or_default();
        if text == "-" {
            Self::Stdin
        } else if let Some(name) = text.strip_prefix("sample:") {
            Self::Sample(name.into())
        } else {
            Self::File(argument.into())
        }
    }
}

impl Source {
    /// The sample with no rows.
    pub(crate) fn canvas() -> Self {
        Self::Sample("canvas".into())
    }

    /// Whether it can be read only once: standard input, or a path that is neither a regular
    /// file nor a directory.
    pub fn is_pipe(&self) -> bool {
        match self {
            Self::File(path) => !path.is_file() && !path.is_dir(),
            Self::Union(parts) => parts.iter().any(Self::is_pipe),
            Self::Stdin => true,
            Self::Sample(_) => false,
        }
    }

    /// Returns the command-line arguments that name this source.
    pub(crate) fn to_arguments(&self) -> Vec<OsString> {
        vec![match self {
            Self::File(path) if path.to_string_lossy().starts_with('-') => {
                Path::new(".").join(path).into()
            }
            Self::File(path) => path.into(),
            Self::Stdin => "-".into(),
            Self::Sample(name) => format!("sample:{name}").into(),
            Self::Union(parts) => return parts.iter().flat_map(Self::to_arguments).collect(),
        }]
    }

    /// Returns those arguments joined by spaces.
    pub(crate) fn to_argument_string(&self) -> String {
        self.to_arguments()
            .join(" ".as_ref())
            .to_string_lossy()
            .into()
    }

    /// Returns the paths that this source reads. For a directory, those are its table files and the
    /// directory itself.
    pub(crate) fn list_paths(&self) -> Vec<PathBuf> {
        match self {
            Self::File(path) if path.is_dir() => {
                let parts = Listing::read(path).unwrap_or_default().parts;
                parts
                    .into_iter()
                    .map(|part| part.path)
                    .chain([path.clone()])
                    .collect()
            }
            Self::File(path) => vec![path.clone()],
            Self::Stdin => vec!["/dev/stdin".into()],
            Self::Sample(_) => Vec::new(),
            Self::Union(parts) => parts.iter().flat_map(Self::list_paths).collect(),
        }
    }

    /// A short name, for titles and messages.
    pub(crate) fn title(&self) -> String {
        match self {
            Self::File(path) => path
                .file_name()
                .unwrap_or(path.as_os_str())
                .to_string_lossy()
                .into(),
            Self::Stdin => "standard input".into(),
            Self::Sample(_) => self.to_argument_string(),
            Self::Union(parts) => format_list(parts.iter().map(Self::title), 1),
        }
    }

    /// Prefixes `error` with this source's title, unless it already names one of several files.
    pub(crate) fn add_error_context(&self, error: Error) -> Error {
        match (self, &error) {
            (Self::Union(_), Error::In { .. } | Error::Read(ReadError::DifferentTables { .. })) => {
                error
            }
            _ => error.with_context(&self.title()),
        }
    }

    /// Opens and decodes the source, and passes the table to `consume`.
    pub(crate) fn open<T>(
        &self,
        options: &Reading,
        watch: &Watch,
        consume: impl FnOnce(DecodedInput) -> Result<T>,
    ) -> Result<T> {
        let action = match self {
            Self::Stdin => "read standard input".into(),
            _ => format!("read {}", self.to_argument_string()),
        };
        let decoder = InputDecoder {
            action,
            options,
            watch,
        };
        match self {
            Self::File(path) if !path.is_dir() => decoder.decode_file(
                File::open(path).map_err(Error::map_io(&decoder.action))?,
                consume,
            ),
            Self::Stdin => decoder.decode_stream(io::stdin(), consume),
            Self::Sample(name) => {
                decoder.decode_stream(samples::find_sample(name)?.text.as_bytes(), consume)
            }
            Self::File(_) | Self::Union(_) => {
                let mut union = Union::default();
                let mut notes = Vec::new();
                self.add_to_union("", &mut union, &mut notes, &decoder)?;
                consume(
                    decoder
                        .wrap_converted(union.into_csv(watch)?)
                        .with_notes(notes),
                )
            }
        }
    }

    /// Adds this source's tables to `union`. `name` identifies it among several sources, and is
    /// otherwise empty. `notes` gets an entry for each directory with skipped files.
    fn add_to_union(
        &self,
        name: &str,
        union: &mut Union,
        notes: &mut Vec<Note>,
        decoder: &InputDecoder,
    ) -> Result<()> {
        let InputDecoder { options, watch, .. } = *decoder;
        let mut add_part = |part: &Self, name: &str, partitions: &[(String, String)]| {
            let add: Box<dyn FnOnce(DecodedInput) -> Result<()>> =
                Box::new(|decoded| union.add_table(name, partitions, decoded, options, watch));
            part.open(options, watch, add).map_err(|error| match error {
                Error::Read(ReadError::DifferentTables { .. }) => error,
                _ => error.with_context(name),
            })
        };
        match self {
            Self::Union(parts) => {
                // Full paths are used only if the file names are not unique.
                let are_titles_distinct =
                    HashSet::<String>::from_iter(parts.iter().map(Self::title)).len()
                        == parts.len();
                parts.iter().try_for_each(|part| {
                    let name = if are_titles_distinct {
                        part.title()
                    } else {
                        part.to_argument_string()
                    };
                    part.add_to_union(&name, union, notes, decoder)
                })
            }
            Self::File(directory) if directory.is_dir() => {
                let Listing { parts, skipped } = Listing::read(directory)?;
                for part in &parts {
                    let name = Path::new(name).join(&part.name);
                    add_part(
                        &Self::File(part.path.clone()),
                        &name.to_string_lossy(),
                        &part.partitions,
                    )?;
                }
                let opened = parts.into_iter().map(|part| part.name).collect();
                notes.extend((!skipped.is_empty()).then_some(Note::Skipped { opened, skipped }));
                Ok(())
            }
            _ => add_part(self, name, &[]),
        }
    }
}
