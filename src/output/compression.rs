//! Selects an output file's compression by its extension.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

/// Extensions of compressed files and archives that alike does not write.
#[rustfmt::skip]
const UNSUPPORTED_EXTENSIONS: &[&str] = &[
    "bz2", "bz", "xz", "lzma", "lz", "lz4", "lzo", "z", "br", "sz", "snappy", "7z", "rar", "tar",
    "tgz", "tbz2", "txz", "zip",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Compression {
    None,
    Gzip,
    Zstandard,
}

impl Compression {
    /// Fails if the extension of `path` names a compression that cannot be written.
    pub fn from_path(path: &Path) -> io::Result<Self> {
        match &*get_lowercase_extension(path) {
            "gz" | "gzip" => Ok(Self::Gzip),
            "zst" | "zstd" => Ok(Self::Zstandard),
            extension if UNSUPPORTED_EXTENSIONS.contains(&extension) => Err(io::Error::new(
                io::ErrorKind::Unsupported,
                format!("alike does not write this as .{extension}; it compresses as .gz or .zst"),
            )),
            _ => Ok(Self::None),
        }
    }
}

#[cfg(feature = "formats")]
impl Compression {
    /// Decompresses a `file` that was written with this compression.
    pub fn decode(self, file: File) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::None => Box::new(file),
            Self::Gzip => Box::new(flate2::read::GzDecoder::new(file)),
            Self::Zstandard => Box::new(zstd::Decoder::new(file)?),
        })
    }

    /// Compresses all that `write` writes into `out`.
    pub(super) fn encode(
        self,
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        match self {
            Self::None => write(out),
            Self::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(out, flate2::Compression::fast());
                write(&mut encoder)?;
                encoder.finish().map(drop)
            }
            Self::Zstandard => {
                let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                write(&mut encoder)?;
                encoder.finish().map(drop)
            }
        }
    }
}

#[cfg(not(feature = "formats"))]
impl Compression {
    pub fn decode(self, file: File) -> io::Result<Box<dyn Read>> {
        self.require_none()?;
        Ok(Box::new(file))
    }

    pub(super) fn encode(
        self,
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        self.require_none()?;
        write(out)
    }

    /// Rejects a compression whose codec is not compiled.
    fn require_none(self) -> io::Result<()> {
        let name = match self {
            Self::None => return Ok(()),
            Self::Gzip => "gzip",
            Self::Zstandard => "Zstandard",
        };
        Err(io::Error::new(
            io::ErrorKind::Unsupported,
            format!(
                "the extension denotes {name}, and alike was built without its cargo feature `formats`"
            ),
        ))
    }
}

/// The file name without its `.gz` or `.zst` extension, or `path` itself if it has neither.
pub(crate) fn strip_compression_extension(path: &Path) -> &Path {
    match (Compression::from_path(path), path.file_stem()) {
        (Ok(Compression::Gzip | Compression::Zstandard), Some(stem)) => Path::new(stem),
        _ => path,
    }
}

/// The extension that names the format of the content: `csv` for `a.CSV.gz`.
pub(crate) fn get_content_extension(path: &Path) -> String {
    get_lowercase_extension(strip_compression_extension(path))
}

fn get_lowercase_extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_ascii_lowercase()
}
