//! Lists the files in a directory that are parts of one table.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::error::{ReadError, Unread};
use crate::table::formats::{MemberKind, is_documentation, is_hidden, is_tabular};
use crate::{Error, Result};

/// The number of leading bytes examined to distinguish a table from prose.
const SNIFFED_BYTES: u64 = 1 << 14;
/// The maximum nesting of partition directories. It also ends cycles of symbolic links.
const MAX_DEPTH: usize = 8;
/// What Hive and Spark write for a partition whose value is null.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

pub(super) struct PartFile {
    pub path: PathBuf,
    /// The path relative to the listed directory.
    pub name: String,
    /// The column and the value of each directory above it that is named `column=value`.
    pub partitions: Vec<(String, String)>,
}

#[derive(Default)]
pub(super) struct Listing {
    /// In natural sort order, with `part-2` before `part-10`.
    pub parts: Vec<PartFile>,
    /// The names of the other files and directories, except hidden ones.
    pub skipped: Vec<String>,
}

impl Listing {
    /// Lists the table files in `directory`, and skips documentation unless there is nothing else.
    /// Fails for a Delta Lake table, or if no file is found.
    pub fn read(directory: &Path) -> Result<Self> {
        // A Delta Lake log says which files are current, so reading all of them would duplicate
        // rows.
        if directory.join("_delta_log").is_dir() {
            return Err(ReadError::Unread {
                format: Unread::DeltaLake,
            }
            .into());
        }
        let mut listing = Self::default();
        listing
            .add_directory(directory, "", &[])
            .map_err(Error::map_io(format!("read {}", directory.display())))?;
        if !listing
            .parts
            .iter()
            .all(|part| is_documentation(&part.name))
        {
            let documentation = listing
                .parts
                .extract_if(.., |part| is_documentation(&part.name));
            listing.skipped.extend(documentation.map(|part| part.name));
        }
        if listing.parts.is_empty() {
            return Err(ReadError::NoTableInDirectory.into());
        }
        Ok(listing)
    }

    /// Adds the files in `directory`, recursing only into subdirectories named `column=value`.
    fn add_directory(
        &mut self,
        directory: &Path,
        prefix: &str,
        partitions: &[(String, String)],
    ) -> io::Result<()> {
        let mut entries = fs::read_dir(directory)?.collect::<io::Result<Vec<_>>>()?;
        entries
            .sort_by_cached_key(|entry| get_natural_sort_key(&entry.file_name().to_string_lossy()));
        for entry in entries {
            let path = entry.path();
            let file_name = entry.file_name().to_string_lossy().into_owned();
            let name = format!("{prefix}{file_name}");
            match file_name.split_once('=') {
                Some((column, value)) if path.is_dir() && partitions.len() < MAX_DEPTH => {
                    let value = if value == NULL_PARTITION { "" } else { value };
                    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
                    let partitions = [partitions, &[(decode(column), decode(value))]].concat();
                    self.add_directory(&path, &format!("{name}/"), &partitions)?;
                }
                _ if is_hidden(&file_name) => {}
                _ if path.is_file() && is_table_file(&path, &file_name)? => {
                    self.parts.push(PartFile {
                        path,
                        name,
                        partitions: partitions.to_vec(),
                    });
                }
                _ => self.skipped.push(name),
            }
        }
        Ok(())
    }
}

/// Whether the file is a table, by its extension or, if that is unknown, by its first bytes.
fn is_table_file(path: &Path, file_name: &str) -> io::Result<bool> {
    let kind = MemberKind::from_path(file_name);
    if kind != MemberKind::Unknown {
        return Ok(kind == MemberKind::Table);
    }
    let mut first_bytes = Vec::new();
    File::open(path)?
        .take(SNIFFED_BYTES)
        .read_to_end(&mut first_bytes)?;
    Ok(is_tabular(&first_bytes))
}

/// Returns `name` with each run of digits zero-padded to a fixed width.
fn get_natural_sort_key(name: &str) -> Vec<u8> {
    const DIGIT_COUNT: usize = 20;
    let mut key = Vec::new();
    for run in name
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit())
    {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + DIGIT_COUNT.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    key
}
