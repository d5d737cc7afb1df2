//! Reads a table's bytes in blocks, so that a size limit is detected as soon as it is exceeded.

use std::fs::File;
use std::io::{self, Read};

use super::text::{SourceInfo, Text};
use crate::error::ReadError;
use crate::huge_page_buffer::HugePageBuffer;
use crate::parallel::Parallel;
use crate::watch::Stage;
use crate::{Error, Result, Watch, limits};

/// Bytes that are read between checks of the limits.
const BLOCK_BYTES: usize = 1 << 18;
/// Binary formats have NUL bytes in their headers, so this many leading bytes distinguish them from
/// text.
const SNIFFED_BYTES: usize = 512;
/// Up to this many NUL characters are tolerated as damage in a text file.
const MAX_NUL_CHARACTERS: usize = 2;

pub(crate) struct Input<'a> {
    reader: Box<dyn Read + 'a>,
    pub source_info: SourceInfo,
    /// A handle to the same bytes, if they come from a seekable file.
    pub file: Option<File>,
    /// 0 if it is not known.
    expected_size: usize,
    /// The description of this read for error messages.
    action: String,
    /// The bytes since the last line break.
    current_line_bytes: usize,
}

impl<'a> Input<'a> {
    /// `reader` must be positioned after any byte-order mark.
    pub fn new(
        reader: Box<dyn Read + 'a>,
        expected_size: usize,
        action: String,
        source_info: SourceInfo,
    ) -> Self {
        Self {
            reader,
            file: None,
            source_info,
            expected_size,
            action,
            current_line_bytes: 0,
        }
    }

    /// Appends the next block to `text`, and returns whether more may follow.
    pub fn read_block(&mut self, text: &mut HugePageBuffer<u8>) -> Result<bool> {
        let start = text.len();
        self.append_block(text)
            .map_err(Error::map_io(&self.action))?;
        let block = &text[start..];
        if start == 0 && self.is_binary(block) {
            let error = if could_be_utf16(block) {
                ReadError::NotText
            } else {
                ReadError::UnknownBinary
            };
            return Err(error.into());
        }
        self.check_line_length(block)?;
        Ok(block.len() == BLOCK_BYTES)
    }

    /// Updates `current_line_bytes` for the unterminated line at the end of `block`, and fails if
    /// it exceeds `MAX_LINE_BYTES`.
    fn check_line_length(&mut self, block: &[u8]) -> Result<(), ReadError> {
        self.current_line_bytes = match memchr::memrchr2(b'\n', b'\r', block) {
            Some(end) => block.len() - end,
            None => self.current_line_bytes + block.len(),
        };
        if self.current_line_bytes > limits::MAX_LINE_BYTES {
            return Err(ReadError::LineTooLong);
        }
        Ok(())
    }

    /// Appends the rest of `file` to `text` with parallel reads, up to the size that it had when
    /// opened.
    #[cfg(unix)]
    fn read_in_parallel(
        &mut self,
        mut file: File,
        text: &mut HugePageBuffer<u8>,
        watch: &Watch,
    ) -> Result<()> {
        use std::io::{Seek, SeekFrom};
        use std::os::unix::fs::FileExt;

        /// The number of bytes in one parallel task, a multiple of the huge page size.
        const CHUNK_BYTES: usize = 4 << 20;
        /// The number of chunks read between checks of the limits.
        const CHUNKS_PER_CHECK: usize = 16;

        let bom_length = self.source_info.byte_order_mark.len();
        let size = self.expected_size.saturating_sub(bom_length);
        while text.len() < size {
            watch.report_progress(Stage::Reading, Some(text.len() as f64 / size as f64))?;
            let start = text.len();
            text.resize(size.min(start + CHUNKS_PER_CHECK * CHUNK_BYTES))
                .map_err(Error::map_io(&self.action))?;
            let read = |(index, chunk): (usize, &mut [u8])| {
                file.read_exact_at(chunk, (bom_length + start + index * CHUNK_BYTES) as u64)
            };
            text[start..]
                .chunks_mut(CHUNK_BYTES)
                .enumerate()
                .try_par_for_each(read)
                .map_err(Error::map_io(&self.action))?;
            text[start..]
                .chunks(BLOCK_BYTES)
                .try_for_each(|block| self.check_line_length(block))?;
        }
        // The reader shares the file position, and continues from here.
        let end = file.seek(SeekFrom::Start((bom_length + text.len()) as u64));
        end.map(drop).map_err(Error::map_io(&self.action))
    }

    /// Appends `BLOCK_BYTES` bytes to `text`, or fewer only at the end of the input.
    fn append_block(&mut self, text: &mut HugePageBuffer<u8>) -> io::Result<()> {
        let mut end = text.len();
        text.resize(end + BLOCK_BYTES)?;
        while end < text.len() {
            match self.reader.read(&mut text[end..]) {
                Ok(0) => break,
                Ok(byte_count) => end += byte_count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        text.resize(end)
    }

    /// Whether the first `SNIFFED_BYTES` bytes contain more than `MAX_NUL_CHARACTERS` NUL code
    /// units.
    fn is_binary(&self, first_block: &[u8]) -> bool {
        let code_units = first_block[..first_block.len().min(SNIFFED_BYTES)]
            .chunks(self.source_info.ascii_byte_count());
        code_units
            .filter(|code_unit| code_unit.iter().all(|&byte| byte == 0))
            .count()
            > MAX_NUL_CHARACTERS
    }

    pub fn read_all(&mut self, watch: &Watch) -> Result<Text> {
        if self.expected_size > limits::MAX_BYTES {
            return Err(ReadError::TooManyBytes.into());
        }
        let mut text = HugePageBuffer::try_zeroed(self.expected_size + BLOCK_BYTES)
            .map_err(Error::map_io(&self.action))?;
        text.resize(0).map_err(Error::map_io(&self.action))?;
        let mut line_count = 0;
        while self.read_block(&mut text)? {
            #[cfg(unix)]
            if let Some(file) = self.file.take() {
                self.read_in_parallel(file, &mut text, watch)?;
            }
            if self.expected_size > 0 {
                watch.report_progress(
                    Stage::Reading,
                    Some(text.len() as f64 / self.expected_size as f64),
                )?;
            } else {
                watch.report_progress(Stage::Reading, None)?;
                // A stream may be endless, so the row limit is checked here rather than after
                // indexing.
                line_count += memchr::memchr_iter(b'\n', &text[text.len() - BLOCK_BYTES..]).count();
            }
            if line_count > limits::MAX_ROWS {
                return Err(ReadError::TooManyLines.into());
            }
            if text.len() > limits::MAX_BYTES {
                return Err(ReadError::TooManyBytes.into());
            }
        }
        Text::decode(text, self.source_info.clone())
    }
}

/// UTF-16 text has no code unit of zero, which nearly every binary header has.
fn could_be_utf16(first_block: &[u8]) -> bool {
    let mut code_units = first_block.chunks_exact(2).take(SNIFFED_BYTES);
    !code_units.any(|code_unit| code_unit == [0, 0])
}
