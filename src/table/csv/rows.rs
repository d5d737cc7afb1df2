//! A file's text with an index of each row's byte range.

use std::ops::Range;

use rayon::prelude::*;

use super::layout::Layout;
use super::parallel_split;
use super::record::{Splitter, UnclosedQuote, get_line_number, is_comment};
use super::repeated_header::{HeaderMatcher, RecordKind};
use super::source_format::SourceFormat;
use super::text::Text;
use crate::error::ReadError;
use crate::huge_page_buffer::HugePageBuffer;
use crate::parallel::Parallel;
use crate::table::numbers::is_number;
use crate::{Error, Result, Watch, limits};

/// The number of bytes in one parallel task.
const CHUNK_BYTES: usize = 1 << 20;
/// The number of cells in one parallel task.
const CHUNK_CELLS: usize = 1 << 16;
/// Each chunk allocates statistics for every column, so even a wide table's chunk has this many
/// rows.
const MIN_CHUNK_ROWS: usize = 16;
/// The number of rows indexed between checks for memory and for cancellation.
const ROWS_PER_CHECK: usize = 1 << 12;
/// The last rows of a chunk are deferred to the next: they may be truncated, or be footnotes or
/// totals, which only the end of the file reveals.
const CARRY_OVER_ROWS: usize = 16;
/// In concatenated files, each original file may still start with a byte-order mark.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) struct IndexedRows {
    pub text: Text,
    pub layout: Layout,
    pub has_quotes: bool,
    /// If more input follows, the bytes removed from the end of `text` that start the next chunk.
    pub carry_over: Option<Vec<u8>>,
    /// The start and end offset of each row.
    row_ranges: HugePageBuffer<[u32; 2]>,
    /// The number of lines in the file before `text`, when it is read in chunks.
    preceding_line_count: usize,
}

/// The position of a chunk of text within its file.
#[derive(Clone, Default)]
pub(crate) struct ChunkPosition {
    pub preceding_line_count: usize,
    pub has_more_input: bool,
    header_matcher: HeaderMatcher,
}

impl ChunkPosition {
    /// Returns the position of a file's first chunk.
    pub fn new_first(text: &[u8], layout: &Layout) -> Self {
        Self {
            header_matcher: HeaderMatcher::new(text, layout),
            ..Self::default()
        }
    }
}

impl IndexedRows {
    /// Indexes the data rows of `text`, skipping comments, blank lines, repeated headers and
    /// footnotes.
    pub fn build(
        text: Text,
        layout: Layout,
        position: &ChunkPosition,
        watch: &Watch,
    ) -> Result<Self> {
        let has_quotes = text[layout.data_offset..]
            .par_chunks(CHUNK_BYTES)
            .any(|chunk| memchr::memchr(b'"', chunk).is_some());
        let parallel_records = has_quotes.then(|| {
            parallel_split::split_records(
                &text,
                layout.data_offset,
                layout.syntax,
                position.has_more_input,
            )
        });
        let chunk_ranges: Vec<Vec<[u32; 2]>> = match parallel_records {
            Some(Some(chunks)) => {
                let keep = |chunk: &parallel_split::RecordChunk| {
                    filter_data_rows(
                        &text,
                        chunk.iterate_ranges().map(Ok),
                        &layout,
                        position,
                        watch,
                    )
                };
                chunks.iter().try_par_map(keep)?
            }
            Some(None) => vec![find_rows(
                &text,
                layout.data_offset,
                &layout,
                position,
                watch,
            )?],
            // Without quotes every line break ends a record, so each thread can begin at one.
            None => find_chunk_boundaries(&text, layout.data_offset)
                .windows(2)
                .try_par_map(|ends| {
                    find_rows(&text[..ends[1]], ends[0], &layout, position, watch)
                })?,
        };
        let mut row_ranges = HugePageBuffer::try_zeroed(chunk_ranges.iter().map(Vec::len).sum())
            .map_err(Error::map_io("hold the table"))?;
        let mut rest = &mut row_ranges[..];
        let destinations: Vec<_> = chunk_ranges
            .iter()
            .filter_map(|chunk| rest.split_off_mut(..chunk.len()))
            .collect();
        destinations
            .into_iter()
            .zip(chunk_ranges)
            .par_for_each(|(destinations, chunk)| destinations.copy_from_slice(&chunk));
        let mut rows = Self {
            text,
            layout,
            has_quotes,
            carry_over: None,
            row_ranges,
            preceding_line_count: position.preceding_line_count,
        };
        if position.has_more_input {
            rows.carry_over_last_rows();
        } else if rows.text.source_info.source_format != SourceFormat::Records {
            rows.drop_footnotes();
        }
        Ok(rows)
    }

    /// Wraps converted CSV whose `row_ranges` are known. Its first row is row `first_row` of the
    /// table.
    pub fn from_records(
        csv: Vec<u8>,
        row_ranges: Vec<[u32; 2]>,
        layout: &Layout,
        first_row: usize,
    ) -> Self {
        Self {
            has_quotes: csv.contains(&b'"'),
            text: Text::from_records(csv, Default::default()),
            layout: Layout {
                data_offset: 0,
                ..layout.clone()
            },
            carry_over: None,
            row_ranges: HugePageBuffer::Heap(row_ranges),
            preceding_line_count: first_row + 1,
        }
    }

    /// Moves the original bytes of the last `CARRY_OVER_ROWS` rows to `carry_over`, to be parsed
    /// with the next chunk.
    fn carry_over_last_rows(&mut self) {
        let kept_count = self.len().saturating_sub(CARRY_OVER_ROWS);
        let cut_offset = if kept_count < self.len() {
            self.get_byte_range(kept_count).start
        } else {
            self.layout.data_offset
        };
        self.carry_over = Some(
            self.text
                .get_original_slice(cut_offset..self.text.len())
                .to_vec(),
        );
        self.text.truncate(cut_offset);
        self.row_ranges.truncate(kept_count);
    }

    fn drop_footnotes(&mut self) {
        while self.len() > 1 && self.is_footnote(self.len() - 1) {
            self.row_ranges.truncate(self.len() - 1);
        }
    }

    /// Whether a row is a sentence alone on its line, such as `Source: the survey`, in a column
    /// without sentences, or the closing fence of a table copied from Markdown.
    fn is_footnote(&self, row: usize) -> bool {
        let cells = self.split_cells(row);
        let is_sentence = |cell: &[u8]| cell.contains(&b' ') && !is_number(cell);
        let is_atypical =
            cells.len() < self.layout.column_count() || !is_sentence(&self.split_cells(0)[0]);
        let is_note = cells[0] == b"```" || (is_sentence(&cells[0]) && is_atypical);
        is_note && cells[1..].iter().all(Vec::is_empty)
    }

    /// Whether the file has more rows after these.
    pub fn has_more_input(&self) -> bool {
        self.carry_over.is_some()
    }

    pub fn len(&self) -> usize {
        self.row_ranges.len()
    }

    #[inline]
    pub fn get_byte_range(&self, row: usize) -> Range<usize> {
        let [start, end] = self.row_ranges[row];
        start as usize..end as usize
    }

    pub fn get_record(&self, row: usize) -> &[u8] {
        &self.text[self.get_byte_range(row)]
    }

    pub fn make_splitter(&self) -> Splitter {
        Splitter::new(self.layout.syntax)
    }

    pub fn split_cells(&self, row: usize) -> Vec<Vec<u8>> {
        self.make_splitter().split_cells(self.get_record(row))
    }

    /// Returns the 1-based line number in the file at which `row` starts.
    pub fn get_line_number(&self, row: usize) -> usize {
        self.preceding_line_count + get_line_number(&self.text, self.get_byte_range(row).start)
    }

    /// Returns the number of rows in one parallel task.
    pub fn rows_per_chunk(&self) -> usize {
        (CHUNK_CELLS / self.layout.column_count()).max(MIN_CHUNK_ROWS)
    }

    /// Returns consecutive ranges of row indices, for parallel processing.
    pub fn split_into_chunks(&self) -> Vec<Range<usize>> {
        let size = self.rows_per_chunk();
        (0..self.len())
            .step_by(size)
            .map(|start| start..self.len().min(start + size))
            .collect()
    }
}

/// Returns the offsets that divide `text[start..]` at line breaks into at most one chunk per
/// thread.
fn find_chunk_boundaries(text: &[u8], start: usize) -> Vec<usize> {
    let chunk_count = (text.len() / CHUNK_BYTES).clamp(1, rayon::current_num_threads());
    let mut boundaries = vec![start];
    for chunk_index in 1..=chunk_count {
        let target_offset = start + (text.len() - start) * chunk_index / chunk_count;
        boundaries.push(
            memchr::memchr(b'\n', &text[target_offset..])
                .map_or(text.len(), |length| target_offset + length),
        );
    }
    boundaries
}

/// Returns the byte ranges of the data rows from `offset`, splitting sequentially.
fn find_rows(
    text: &[u8],
    mut offset: usize,
    layout: &Layout,
    position: &ChunkPosition,
    watch: &Watch,
) -> Result<Vec<[u32; 2]>> {
    let mut splitter = Splitter::new(layout.syntax);
    let next = || {
        let range = match splitter.find_record(text, offset)? {
            Ok(range) => range,
            // The quote may close in the next chunk.
            Err(unclosed)
                if position.has_more_input
                    && text.len() - unclosed.offset < limits::MAX_LINE_BYTES =>
            {
                return None;
            }
            Err(UnclosedQuote {
                fallback_record: Some(range),
                ..
            }) => range,
            Err(unclosed) => {
                let line = position.preceding_line_count + get_line_number(text, unclosed.offset);
                return Some(Err(ReadError::OpenQuote { line }));
            }
        };
        offset = range.end;
        Some(Ok(range))
    };
    filter_data_rows(text, std::iter::from_fn(next), layout, position, watch)
}

/// Returns the byte ranges of the `records` that are data rows. Fails on a header with different
/// columns.
fn filter_data_rows(
    text: &[u8],
    records: impl Iterator<Item = Result<Range<usize>, ReadError>>,
    layout: &Layout,
    position: &ChunkPosition,
    watch: &Watch,
) -> Result<Vec<[u32; 2]>> {
    let mut splitter = Splitter::new(layout.syntax);
    let mut row_ranges = Vec::new();
    let is_arff = layout.is_arff();
    for range in records {
        let mut range = range?;
        if text[range.clone()].starts_with(BYTE_ORDER_MARK) {
            range.start += BYTE_ORDER_MARK.len();
        }
        if is_arff {
            range.end = range.start + splitter.measure_arff_row(&text[range.clone()]);
        }
        let record = &text[range.clone()];
        if is_comment_or_blank(&mut splitter, record, layout.column_count()) {
            continue;
        }
        match position
            .header_matcher
            .classify_record(record, layout, &mut splitter)
        {
            RecordKind::Row => {}
            RecordKind::SameHeader => continue,
            RecordKind::ChangedHeader => {
                let line = position.preceding_line_count + get_line_number(text, range.start);
                return Err(ReadError::HeaderChanges { line }.into());
            }
        }
        if row_ranges.len().is_multiple_of(ROWS_PER_CHECK) {
            watch.check_cancelled()?;
            if row_ranges.try_reserve(ROWS_PER_CHECK).is_err() {
                return Err(ReadError::OutOfMemory {
                    rows: row_ranges.len(),
                }
                .into());
            }
        }
        row_ranges.push([range.start as u32, range.end as u32]);
    }
    Ok(row_ranges)
}

/// Whether a record is a comment, or blank.
#[inline]
fn is_comment_or_blank(splitter: &mut Splitter, record: &[u8], column_count: usize) -> bool {
    match record.first() {
        None => true,
        Some(b'#') if column_count > 1 && splitter.count_cells(record) != column_count => true,
        Some(b'+' | b'-' | b'.' | b'0'..=b'9') => false,
        Some(_) if is_comment(record) => !is_row_like(&splitter.split_cells(record), column_count),
        Some(_) => splitter.is_blank(record),
    }
}

/// Whether a record that starts like a comment is a data row. It is then counted even if it cannot
/// be used.
fn is_row_like(cells: &[Vec<u8>], column_count: usize) -> bool {
    cells.len() == column_count
        && cells[1..].iter().any(|cell| is_number(cell))
        && cells[0].len() > 1
}
