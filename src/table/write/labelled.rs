//! Writes the labelled table: the original text with new cells appended to each row.

use std::io::{self, Write};
use std::ops::Range;

use super::cells::{CellStyle, CellWriter, NewColumn};
use super::formula_escape::write_with_formula_escaping;
use crate::Watch;
use crate::parallel::Parallel;
use crate::table::csv::{Header, IndexedRows, Layout, Text, WHITESPACE_DELIMITER};
use crate::table::parsed_table::Table;
use crate::table::scan::ScanStats;
use crate::table::storage::TableStorage;

/// The number of row chunks that are formatted in parallel before they are written.
const CHUNKS_PER_BATCH: usize = 8;

impl Table {
    /// Writes the table with the new `columns`. `label` appends a row's cell for each of them.
    pub(crate) fn write_with_columns(
        &self,
        out: &mut dyn Write,
        columns: &[NewColumn],
        label: impl Fn(usize, &mut CellWriter) + Sync,
    ) -> io::Result<()> {
        write_with_formula_escaping(out, self.storage.source_format(), |out| {
            let (text, layout, style) = match &self.storage {
                TableStorage::Text(rows) => (
                    &rows.text,
                    &rows.layout,
                    CellStyle::from_rows(rows, &self.formats),
                ),
                TableStorage::Parquet { file, .. } => {
                    (file.header_text(), file.layout(), CellStyle::CSV)
                }
            };
            write_header(out, text, layout, style, columns)?;
            let all_columns = Vec::from_iter(0..self.columns.len());
            self.storage
                .for_each_chunk(&all_columns, |first_row, rows| {
                    write_rows(out, rows, &self.scan_stats, style, |row, cells| {
                        label(first_row + row, cells)
                    })
                })
        })
    }

    /// Writes the table without added columns.
    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let TableStorage::Text(rows) = &self.storage else {
            return self
                .to_in_memory(&Watch::default())
                .map_err(io::Error::other)?
                .write(out);
        };
        out.write_all(&rows.text.source_info.byte_order_mark)?;
        write_with_formula_escaping(out, self.storage.source_format(), |out| {
            out.write_all(rows.text.original_bytes())
        })
    }
}

/// Writes everything before the first row, with the names of the new `columns` added.
pub(crate) fn write_header(
    out: &mut dyn Write,
    text: &Text,
    layout: &Layout,
    CellStyle { separator, .. }: CellStyle,
    columns: &[NewColumn],
) -> io::Result<()> {
    let name = |column: &NewColumn| find_unused_name(column.name, &layout.names);
    let format_cells = |padding_count: usize, format_cell: &dyn Fn(&NewColumn) -> String| {
        let mut cells = vec![separator; padding_count];
        for column in columns {
            cells.push(separator);
            cells.extend(format_cell(column).bytes());
        }
        cells
    };
    let attribute = |column: &NewColumn| {
        let kind = if column.is_numeric {
            "numeric"
        } else {
            "string"
        };
        format!(
            "@attribute {} {kind}{}",
            name(column),
            text.detect_line_ending()
        )
    };
    let additions = match &layout.header {
        Header::None => Vec::new(),
        Header::Line {
            range: line,
            padding_count,
            further_lines,
        } => {
            let empty_cells = further_lines.iter().map(|&(end, padding_count)| {
                (end, format_cells(padding_count, &|_| String::new()))
            });
            [(line.end, format_cells(*padding_count, &name))]
                .into_iter()
                .chain(empty_cells)
                .collect()
        }
        Header::Arff {
            data_keyword_offset,
        } => vec![(
            *data_keyword_offset,
            String::from_iter(columns.iter().map(attribute)).into(),
        )],
    };
    let mut header = text.source_info.byte_order_mark.clone();
    let mut copied = 0;
    for (offset, addition) in additions {
        header.extend_from_slice(text.get_original_slice(copied..offset));
        text.source_info.encode_ascii(&addition, &mut header);
        copied = offset;
    }
    header.extend_from_slice(text.get_original_slice(copied..layout.data_offset));
    out.write_all(&header)
}

/// Returns `base_name`, such as `cluster`, or the first of `cluster_2`, `cluster_3`, … that is not
/// in `names`.
fn find_unused_name(base_name: &str, names: &[String]) -> String {
    let mut name = String::from(base_name);
    let mut number = 1;
    while names
        .iter()
        .any(|existing| existing.eq_ignore_ascii_case(&name))
    {
        number += 1;
        name = format!("{base_name}_{number}");
    }
    name
}

/// Writes the rows and any trailing text. `label` appends the new cells of a row.
pub(crate) fn write_rows(
    out: &mut dyn Write,
    rows: &IndexedRows,
    scan_stats: &ScanStats,
    style: CellStyle,
    label: impl Fn(usize, &mut CellWriter) + Sync,
) -> io::Result<()> {
    let mut buffers = vec![Vec::new(); CHUNKS_PER_BATCH];
    for chunks in rows.split_into_chunks().chunks(CHUNKS_PER_BATCH) {
        buffers
            .iter_mut()
            .zip(chunks)
            .par_for_each(|(buffer, chunk)| {
                buffer.clear();
                label_rows(rows, scan_stats, chunk.clone(), style, &label, buffer);
            });
        for buffer in &buffers[..chunks.len()] {
            out.write_all(buffer)?;
        }
    }
    out.write_all(
        rows.text
            .get_original_slice(get_previous_row_end(rows, rows.len())..rows.text.len()),
    )
}

/// Returns the byte offset at which the previous row ends, or the header for row 0.
#[inline]
fn get_previous_row_end(rows: &IndexedRows, row: usize) -> usize {
    if row == 0 {
        rows.layout.data_offset
    } else {
        rows.get_byte_range(row - 1).end
    }
}

/// Appends the labelled rows in `range` to `out`, each with the text between it and the previous
/// row.
fn label_rows(
    rows: &IndexedRows,
    scan_stats: &ScanStats,
    range: Range<usize>,
    style: CellStyle,
    label: &impl Fn(usize, &mut CellWriter),
    out: &mut Vec<u8>,
) {
    let IndexedRows { text, layout, .. } = rows;
    let column_count = layout.column_count();
    let mut splitter = rows.make_splitter();
    for row in range {
        let byte_range = rows.get_byte_range(row);
        let cell_count = if scan_stats.is_ragged {
            splitter.count_cells(rows.get_record(row))
        } else {
            column_count
        };
        // Keep the label aligned with its header even if the row has extra cells after the last
        // column.
        let end = if cell_count > column_count && !scan_stats.is_excluded(row) {
            byte_range.start + splitter.find_cell_ranges(rows.get_record(row))[column_count - 1].end
        } else {
            byte_range.end
        };
        out.extend_from_slice(text.get_original_slice(get_previous_row_end(rows, row)..end));
        let addition_start = out.len();
        let padding_count = if style.separator == WHITESPACE_DELIMITER {
            0
        } else {
            column_count.saturating_sub(cell_count)
        };
        out.resize(addition_start + padding_count, style.separator);
        label(row, &mut CellWriter { out, style });
        if text.source_info.encoding.is_some() {
            let addition = out.split_off(addition_start);
            text.source_info
                .encode_text(&String::from_utf8_lossy(&addition), out);
        }
        out.extend_from_slice(text.get_original_slice(end..byte_range.end));
    }
}
