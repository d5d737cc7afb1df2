//! Writes to a path: a regular file is replaced atomically, and a stream or device is written
//! directly.

mod atomic_file;
mod compression;

pub(crate) use atomic_file::{Overwrite, lock_commits};
pub(crate) use compression::{Compression, get_content_extension, strip_compression_extension};

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::{Error, Result};
use atomic_file::AtomicFile;

/// Linux's limit on the length of a chain of symbolic links.
const MAX_SYMLINK_DEPTH: usize = 40;
const STDOUT: i32 = 1;
const STDERR: i32 = 2;
/// A spreadsheet evaluates a cell that begins with one of these as a formula.
pub(crate) const FORMULA_PREFIXES: [char; 4] = ['=', '+', '-', '@'];

/// What a path resolves to, which determines how it is written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Destination {
    /// A stream that this process has open, by its descriptor.
    Descriptor(i32),
    /// A device or a named pipe.
    Device(PathBuf),
    /// A regular file, which need not exist yet, after symbolic links are followed.
    File(PathBuf),
}

impl Destination {
    /// Classifies `path`, following symbolic links. `-`, an entry of `/dev/fd` and a regular file
    /// that is open as stdout or stderr are all descriptors.
    pub fn from_path(path: &Path) -> Self {
        if path.as_os_str() == "-" {
            return Self::Descriptor(STDOUT);
        }
        let descriptors = Path::new("/dev/fd").canonicalize().ok();
        let mut target = canonicalise_parent(path);
        for _ in 0..MAX_SYMLINK_DEPTH {
            if target.parent() == descriptors.as_deref()
                && let Some(descriptor) = target
                    .file_name()
                    .and_then(|name| name.to_str()?.parse().ok())
            {
                return Self::Descriptor(descriptor);
            }
            let Ok(link) = target.read_link() else { break };
            target = canonicalise_parent(&target.with_file_name(link));
        }
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            Self::Device(path.into())
        } else if is_same_file(path, Handle::stdout()) {
            Self::Descriptor(STDOUT)
        } else if is_same_file(path, Handle::stderr()) {
            Self::Descriptor(STDERR)
        } else {
            Self::File(target)
        }
    }

    pub fn is_stdout(&self) -> bool {
        *self == Self::Descriptor(STDOUT)
    }

    /// Whether writing here changes the file `other`.
    pub fn would_modify(&self, other: &Path) -> bool {
        match self {
            Self::Descriptor(descriptor) => is_same_file(
                other,
                duplicate_descriptor(*descriptor).and_then(Handle::from_file),
            ),
            Self::Device(_) => false,
            Self::File(path) => path == other || is_same_file(other, Handle::from_path(path)),
        }
    }

    /// Whether a terminal would show what is written here.
    pub fn is_terminal(&self) -> bool {
        let stream = match self {
            Self::Descriptor(descriptor) => duplicate_descriptor(*descriptor),
            // Opening and closing a named pipe would send end-of-file to its reader.
            Self::Device(path) if path.starts_with("/dev") => {
                File::options().write(true).open(path)
            }
            _ => return false,
        };
        stream.is_ok_and(|stream| io::IsTerminal::is_terminal(&stream))
    }
}

/// Returns the absolute path with symbolic links in its parent directory resolved, if that exists.
fn canonicalise_parent(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    // A name that ends in a slash denotes a directory, and must not become a file name.
    let is_directory_name = path.to_string_lossy().ends_with(std::path::is_separator);
    match (
        absolute
            .parent()
            .and_then(|directory| directory.canonicalize().ok()),
        absolute.file_name(),
    ) {
        (Some(directory), Some(name)) if !is_directory_name => directory.join(name),
        _ => absolute,
    }
}

fn is_same_file(path: &Path, other: io::Result<Handle>) -> bool {
    // Opening a named pipe to compare it would block.
    path.is_file()
        && other.is_ok_and(|other| Handle::from_path(path).is_ok_and(|handle| handle == other))
}

/// Reopening `/dev/fd/N` would lose the stream's file offset, and fails for a socket.
#[cfg(unix)]
fn duplicate_descriptor(descriptor: i32) -> io::Result<File> {
    filedescriptor::FileDescriptor::dup(&descriptor)
        .and_then(|copy| copy.as_file())
        .map_err(|_| rustix::io::Errno::BADF.into())
}

#[cfg(windows)]
fn duplicate_descriptor(descriptor: i32) -> io::Result<File> {
    use std::os::windows::io::AsHandle;
    let copy = match descriptor {
        STDOUT => io::stdout().as_handle().try_clone_to_owned(),
        _ => io::stderr().as_handle().try_clone_to_owned(),
    };
    copy.map(File::from)
}

/// Writes to wherever `path` leads. A name that ends in `.gz` or `.zst` is compressed.
pub(crate) fn write_file(
    path: &Path,
    overwrite: Overwrite,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let action = format!("write {}", path.display());
    let compression = Compression::from_path(path).map_err(Error::map_io(&action))?;
    let write_contents = |file: &File| {
        let mut out = BufWriter::new(file);
        compression.encode(&mut out, write)?;
        out.flush()
    };
    let result = match Destination::from_path(path) {
        Destination::Descriptor(descriptor) => {
            duplicate_descriptor(descriptor).and_then(|stream| write_contents(&stream))
        }
        Destination::Device(device) => File::options()
            .write(true)
            .open(device)
            .and_then(|stream| write_contents(&stream)),
        Destination::File(target) => {
            let pending = AtomicFile::create(target, path)?;
            write_contents(pending.file()).and_then(|()| pending.commit(overwrite))
        }
    };
    result.map_err(Error::map_io(action))
}

/// Writes one line of CSV. A cell is quoted only if RFC 4180 requires it.
pub(crate) fn write_csv_record(
    out: &mut dyn Write,
    cells: impl Iterator<Item = String>,
) -> io::Result<()> {
    let quote_cell = |cell: String| {
        if cell.contains([',', '"', '\n', '\r']) {
            format!("\"{}\"", cell.replace('"', "\"\""))
        } else {
            cell
        }
    };
    writeln!(out, "{}", Vec::from_iter(cells.map(quote_cell)).join(","))
}

/// Escapes the text of an output cell, so that a spreadsheet does not evaluate it as a formula.
pub(crate) fn escape_formula(text: &str) -> String {
    let text = crate::text::escape_controls(text);
    if text.trim_start().starts_with(FORMULA_PREFIXES) {
        format!("'{text}")
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::write_csv_record;

    #[test]
    fn csv_record_quotes_only_delimiters_quotes_and_line_breaks() {
        let cells = ["bill length", "a,b", "5\"", "", "x\ny"].map(String::from);
        let mut line = Vec::new();
        write_csv_record(&mut line, cells.into_iter()).unwrap();
        assert_eq!(line, b"bill length,\"a,b\",\"5\"\"\",,\"x\ny\"\n");
    }
}
