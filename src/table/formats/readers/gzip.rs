//! Decompresses gzip as the gzip program does: concatenated members, then optional zero padding.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

pub(crate) struct MultiMemberDecoder<R>(Option<GzDecoder<R>>);

impl<R: BufRead> MultiMemberDecoder<R> {
    pub fn new(compressed: R) -> Self {
        Self(Some(GzDecoder::new(compressed)))
    }
}

impl<R: BufRead> Read for MultiMemberDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let byte_count = member.read(buffer)?;
            if byte_count > 0 || buffer.is_empty() {
                return Ok(byte_count);
            }
            let has_more = skip_zero_padding(member.get_mut())?;
            let rest = self.0.take().filter(|_| has_more);
            self.0 = rest.map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// Skips zero bytes, and returns whether any data follows them.
fn skip_zero_padding(reader: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffered = reader.fill_buf()?;
        match buffered.iter().take_while(|byte| **byte == 0).count() {
            0 => return Ok(!buffered.is_empty()),
            zero_count => reader.consume(zero_count),
        }
    }
}
