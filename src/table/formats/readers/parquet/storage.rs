//! A Parquet file's bytes, on disk or in memory, for several threads.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use bytes::Bytes;
use parquet::errors::Result;
use parquet::file::reader::{ChunkReader, Length};

/// Enough for a page header.
const READ_AHEAD_BYTES: usize = 256;

#[derive(Clone)]
pub(crate) enum Storage {
    Disk(Arc<OpenFile>),
    Memory(Bytes),
}

pub(crate) struct OpenFile {
    /// Cloned handles would share one file position, so access is serialised.
    file: Mutex<File>,
    fingerprint: FileFingerprint,
}

/// A file's length and modification time.
type FileFingerprint = (u64, Option<SystemTime>);

fn read_fingerprint(file: &File) -> io::Result<FileFingerprint> {
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified().ok()))
}

impl OpenFile {
    fn lock(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Storage {
    pub fn from_file(file: File) -> io::Result<Self> {
        let fingerprint = read_fingerprint(&file)?;
        Ok(Self::Disk(Arc::new(OpenFile {
            file: Mutex::new(file),
            fingerprint,
        })))
    }

    /// Whether the file has been modified since it was opened.
    pub(super) fn has_changed(&self) -> bool {
        let Self::Disk(open_file) = self else {
            return false;
        };
        read_fingerprint(&open_file.lock()).is_ok_and(|now| now != open_file.fingerprint)
    }
}

struct OffsetReader {
    open_file: Arc<OpenFile>,
    offset: u64,
}

impl Read for OffsetReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.open_file.lock();
        file.seek(SeekFrom::Start(self.offset))?;
        let byte_count = file.read(buffer)?;
        self.offset += byte_count as u64;
        Ok(byte_count)
    }
}

impl Length for Storage {
    fn len(&self) -> u64 {
        match self {
            Self::Disk(open_file) => open_file.fingerprint.0,
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }
}

impl ChunkReader for Storage {
    type T = Box<dyn Read>;

    fn get_read(&self, offset: u64) -> Result<Self::T> {
        Ok(match self {
            Self::Disk(open_file) => Box::new(BufReader::with_capacity(
                READ_AHEAD_BYTES,
                OffsetReader {
                    open_file: open_file.clone(),
                    offset,
                },
            )),
            Self::Memory(bytes) => Box::new(bytes.get_read(offset)?),
        })
    }

    fn get_bytes(&self, offset: u64, length: usize) -> Result<Bytes> {
        match self {
            Self::Disk(open_file) => open_file.lock().get_bytes(offset, length),
            Self::Memory(bytes) => bytes.get_bytes(offset, length),
        }
    }
}
