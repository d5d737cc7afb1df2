//! A file's text, decoded for parsing, with its original bytes kept for output.
//!
//! Some encodings have two codes for one character, or characters that they can decode but not
//! encode. So the user's text is never re-encoded: it is copied from the original bytes.

use std::ops::{Deref, Range};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::options::Reading;
use super::source_format::{Metadata, SourceFormat};
use crate::error::ReadError;
use crate::huge_page_buffer::HugePageBuffer;
use crate::{Result, limits};

/// The encoding, byte-order mark, original format and metadata of a table's text.
#[derive(Clone, Debug, Default)]
pub(crate) struct SourceInfo {
    /// None for UTF-8, which is read as it is.
    pub encoding: Option<&'static Encoding>,
    pub byte_order_mark: Vec<u8>,
    pub source_format: SourceFormat,
    pub metadata: Arc<Metadata>,
}

/// Dereferences to the decoded text.
pub(crate) struct Text {
    decoded: HugePageBuffer<u8>,
    pub source_info: SourceInfo,
    /// `None` if the original bytes are the decoded text itself.
    original: Option<OriginalBytes>,
}

struct OriginalBytes {
    encoding: &'static Encoding,
    bytes: HugePageBuffer<u8>,
    line_breaks: Vec<LineBreak>,
}

/// The offset of one carriage return or line feed, in the decoded text and in the original bytes.
#[derive(Clone, Copy)]
struct LineBreak {
    decoded: u32,
    original: u32,
}

impl Deref for Text {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.decoded
    }
}

impl SourceInfo {
    /// Detects the encoding. A byte-order mark at the start of `first_bytes` takes precedence over
    /// `options`.
    pub fn detect(first_bytes: &[u8], options: &Reading) -> Self {
        let requested = options.encoding.map(|encoding| encoding.codec());
        let (bom_encoding, length) = Encoding::for_bom(first_bytes).unzip();
        Self {
            encoding: bom_encoding
                .or(requested)
                .filter(|encoding| *encoding != encoding_rs::UTF_8),
            byte_order_mark: first_bytes[..length.unwrap_or(0)].into(),
            ..Self::default()
        }
    }

    /// Appends ASCII text in this encoding. Only UTF-16 needs a conversion.
    #[inline]
    pub fn encode_ascii(&self, ascii: &[u8], out: &mut Vec<u8>) {
        match self.encoding {
            Some(encoding) if encoding == UTF_16LE => {
                out.extend(ascii.iter().flat_map(|&byte| [byte, 0]))
            }
            Some(encoding) if encoding == UTF_16BE => {
                out.extend(ascii.iter().flat_map(|&byte| [0, byte]))
            }
            _ => out.extend_from_slice(ascii),
        }
    }

    /// Appends new text in this encoding.
    pub fn encode_text(&self, text: &str, out: &mut Vec<u8>) {
        match self.encoding {
            Some(encoding) if encoding == UTF_16LE => {
                out.extend(text.encode_utf16().flat_map(u16::to_le_bytes))
            }
            Some(encoding) if encoding == UTF_16BE => {
                out.extend(text.encode_utf16().flat_map(u16::to_be_bytes))
            }
            Some(encoding) => out.extend_from_slice(&encoding.encode(text).0),
            None => out.extend_from_slice(text.as_bytes()),
        }
    }

    /// Returns the number of bytes in an encoded ASCII character.
    pub fn ascii_byte_count(&self) -> usize {
        if self.encoding == Some(UTF_16LE) || self.encoding == Some(UTF_16BE) {
            2
        } else {
            1
        }
    }

    /// Returns the byte offset of every line feed and carriage return in `bytes`, which are in the
    /// file's original encoding.
    fn find_line_breaks(&self, bytes: &[u8]) -> Vec<usize> {
        let mut codes = Vec::new();
        self.encode_ascii(b"\n\r", &mut codes);
        let (line_feed, carriage_return) = codes.split_at(self.ascii_byte_count());
        let characters = (0..)
            .step_by(self.ascii_byte_count())
            .zip(bytes.chunks_exact(self.ascii_byte_count()));
        characters
            .filter(|(_, code)| *code == line_feed || *code == carriage_return)
            .map(|(offset, _)| offset)
            .collect()
    }
}

impl Text {
    /// Wraps CSV that was converted from records.
    pub fn from_records(csv: Vec<u8>, metadata: Arc<Metadata>) -> Self {
        Self {
            decoded: HugePageBuffer::Heap(csv),
            source_info: SourceInfo {
                source_format: SourceFormat::Records,
                metadata,
                ..SourceInfo::default()
            },
            original: None,
        }
    }
    /// Decodes `bytes`, the file's content after any byte-order mark.
    pub fn decode(bytes: HugePageBuffer<u8>, source_info: SourceInfo) -> Result<Self> {
        let Some(encoding) = source_info.encoding else {
            return Ok(Self {
                decoded: bytes,
                source_info,
                original: None,
            });
        };
        let decoded = encoding
            .decode_without_bom_handling(&bytes)
            .0
            .into_owned()
            .into_bytes();
        if decoded.len() > limits::MAX_BYTES {
            return Err(ReadError::TooManyDecodedBytes.into());
        }
        let original_breaks = source_info.find_line_breaks(&bytes);
        let line_breaks: Vec<LineBreak> = memchr::memchr2_iter(b'\n', b'\r', &decoded)
            .zip(&original_breaks)
            .map(|(decoded, &original)| LineBreak {
                decoded: decoded as u32,
                original: original as u32,
            })
            .collect();
        if line_breaks.len() != original_breaks.len() {
            return Err(ReadError::BrokenCharacter {
                encoding: encoding.name(),
            }
            .into());
        }
        Ok(Self {
            decoded: HugePageBuffer::Heap(decoded),
            source_info,
            original: Some(OriginalBytes {
                encoding,
                bytes,
                line_breaks,
            }),
        })
    }

    /// Returns the original bytes after any byte-order mark.
    pub fn original_bytes(&self) -> &[u8] {
        self.original
            .as_ref()
            .map_or(&self.decoded, |original| &original.bytes)
    }

    /// Returns the original bytes for a `range` of the decoded text. Each end must be adjacent to
    /// an ASCII character.
    #[inline]
    pub fn get_original_slice(&self, range: Range<usize>) -> &[u8] {
        match &self.original {
            None => &self.decoded[range],
            Some(original) => {
                &original.bytes[self.to_original_offset(original, range.start)
                    ..self.to_original_offset(original, range.end)]
            }
        }
    }

    /// Removes the text from `offset` on, which must be the start of a line.
    pub fn truncate(&mut self, offset: usize) {
        let length = self.get_original_slice(0..offset).len();
        if let Some(original) = &mut self.original {
            original.bytes.truncate(length);
        }
        self.decoded.as_vec_mut().truncate(offset);
    }

    /// Converts an `offset` in the decoded text to an offset in the original bytes.
    fn to_original_offset(&self, original: &OriginalBytes, offset: usize) -> usize {
        let ascii_byte_count = self.source_info.ascii_byte_count();
        if offset == self.len() {
            return original.bytes.len();
        }
        let before = original
            .line_breaks
            .partition_point(|line_break| line_break.decoded as usize <= offset);
        let mut decoded = 0;
        let mut consumed = 0;
        if let Some(line_break) = original.line_breaks[..before].last() {
            if line_break.decoded as usize == offset {
                return line_break.original as usize;
            }
            decoded = line_break.decoded as usize + 1;
            consumed = line_break.original as usize + ascii_byte_count;
        }
        if offset == decoded {
            return consumed;
        }
        if !self[offset].is_ascii() {
            return self.to_original_offset(original, offset - 1) + ascii_byte_count;
        }
        // Inside a line, only the decoder knows where a character ends.
        let mut decoder = original.encoding.new_decoder_without_bom_handling();
        while decoded <= offset && consumed < original.bytes.len() {
            let (_, _, written, _) =
                decoder.decode_to_utf8(&original.bytes[consumed..=consumed], &mut [0; 32], false);
            decoded += written;
            consumed += 1;
        }
        consumed - decoded.saturating_sub(offset) * ascii_byte_count
    }

    /// Returns the ending of the first line, or a line feed if it has none.
    pub fn detect_line_ending(&self) -> &'static str {
        match memchr::memchr2(b'\n', b'\r', self).map(|offset| &self[offset..]) {
            Some([b'\r', b'\n', ..]) => "\r\n",
            Some([b'\r', ..]) => "\r",
            _ => "\n",
        }
    }

    /// Returns the start of the line after the one that contains `offset`.
    pub fn find_next_line(&self, offset: usize) -> usize {
        match memchr::memchr2(b'\n', b'\r', &self[offset..]).map(|length| offset + length) {
            Some(end) if self[end..].starts_with(b"\r\n") => end + 2,
            Some(end) => end + 1,
            None => self.len(),
        }
    }
}
