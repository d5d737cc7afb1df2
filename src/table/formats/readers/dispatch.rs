//! Calls the decoder of a detected format.

use std::io::{self, BufReader, Cursor, Read};
use std::sync::Arc;

use super::archive::{self, ArchiveContent, WorkbookKind};
use super::parquet::{ParquetFile, Storage};
use super::{gzip, json, workbook};
use crate::error::ReadError;
use crate::table::csv::Reading;
use crate::table::formats::content::{Content, EncodedInput};
use crate::table::formats::magic::FileFormat;
use crate::watch::Stage;
use crate::{Error, Result, Watch, limits};

/// Bytes that are read between checks for cancellation.
const BLOCK_BYTES: u64 = 1 << 20;
/// The window size of `zstd --long=31`. The decoder's default would reject such a file.
const MAX_ZSTD_WINDOW_LOG: u32 = if usize::BITS > 32 { 31 } else { 30 };

/// Removes one layer of encoding from `input`, and passes the result to `consume`. It is a callback
/// because a member borrows from its archive.
pub(crate) fn decode<T>(
    input: EncodedInput,
    consume: impl FnOnce(Content) -> Result<T>,
) -> Result<T> {
    let EncodedInput {
        format,
        reader,
        file,
        action,
        options,
        watch,
    } = input;
    let content = match format {
        FileFormat::Gzip => {
            let members = gzip::MultiMemberDecoder::new(BufReader::new(reader));
            Content::Stream(Box::new(Decompressor(members, "gzip file")), None)
        }
        FileFormat::Zstandard => {
            let mut frames = zstd::Decoder::new(reader).map_err(Error::map_io(action))?;
            frames
                .window_log_max(MAX_ZSTD_WINDOW_LOG)
                .map_err(Error::map_io(action))?;
            Content::Stream(Box::new(Decompressor(frames, "Zstandard file")), None)
        }
        FileFormat::Zip => {
            let bytes = Arc::new(read_all(reader, action, watch)?);
            let mut zip = archive::open_archive(Cursor::new(bytes.as_slice()))?;
            match archive::detect_content(&mut zip)? {
                ArchiveContent::Workbook(kind) => decode_workbook(&bytes, kind, options, watch)?,
                ArchiveContent::Table(index, note) => {
                    let member = Decompressor(archive::open_member(&mut zip, index)?, "zip file");
                    return consume(Content::Stream(Box::new(member), note));
                }
            }
        }
        FileFormat::Compound => {
            let bytes = Arc::new(read_all(reader, action, watch)?);
            decode_workbook(&bytes, WorkbookKind::Xls, options, watch)?
        }
        FileFormat::Parquet => {
            let storage = match file {
                Some(file) => Storage::from_file(file).map_err(Error::map_io(action))?,
                None => Storage::Memory(read_all(reader, action, watch)?.into()),
            };
            Content::Parquet(Box::new(ParquetFile::open(storage, options)?))
        }
        FileFormat::Json(encoding) => {
            let bytes = read_all(reader, action, watch)?;
            Content::Csv(json::to_csv(&encoding.decode(&bytes).0, watch)?)
        }
    };
    consume(content)
}

/// Converts one sheet to CSV, and retains `bytes` so that another sheet can be opened.
fn decode_workbook<'a>(
    bytes: &Arc<Vec<u8>>,
    kind: WorkbookKind,
    options: &Reading,
    watch: &Watch,
) -> Result<Content<'a>> {
    let mut converted = workbook::to_csv(bytes, kind, options, watch)?;
    converted.metadata.workbook = Some(Arc::clone(bytes));
    Ok(Content::Csv(converted))
}

/// Reads all of `reader` into memory, for formats that cannot be streamed.
fn read_all(mut reader: impl Read, action: &str, watch: &Watch) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while reader
        .by_ref()
        .take(BLOCK_BYTES)
        .read_to_end(&mut bytes)
        .map_err(Error::map_io(action))?
        > 0
    {
        watch.report_progress(Stage::Reading, None)?;
        if bytes.len() > limits::MAX_BYTES {
            return Err(ReadError::TooManyBytes.into());
        }
    }
    Ok(bytes)
}

/// Wraps a decompressing reader, so that its errors name the file format at fault.
struct Decompressor<R>(R, &'static str);

impl<R: Read> Read for Decompressor<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            let is_from_inner_layer = error.get_ref().is_some_and(|cause| cause.is::<ReadError>());
            if is_from_inner_layer || error.raw_os_error().is_some() {
                error
            } else {
                io::Error::other(ReadError::map_damaged(self.1)(error))
            }
        })
    }
}
