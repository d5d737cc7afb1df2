//! Each cell's number format in an xls workbook, from its BIFF5 or BIFF8 records ([MS-XLS]).

use std::io::{self, Cursor, Read};

use encoding_rs::{UTF_16LE, WINDOWS_1252};

use super::number_format::{FormatMap, NumberFormat, StyleTable, get_bytes};

const FORMULA: u16 = 0x0006;
const EOF: u16 = 0x000a;
const BOUND_SHEET: u16 = 0x0085;
const MUL_RK: u16 = 0x00bd;
const XF: u16 = 0x00e0;
const NUMBER: u16 = 0x0203;
const RK: u16 = 0x027e;
const FORMAT: u16 = 0x041e;
const BOF: u16 = 0x0809;
const BIFF8_VERSION: u16 = 0x0600;
/// A style index and an RK number.
const MUL_RK_CELL_BYTES: usize = 6;

/// `sheet_index` counts sheets of every type.
pub(super) fn read_formats(file: &[u8], sheet_index: usize) -> io::Result<FormatMap> {
    let mut compound = cfb::CompoundFile::open(Cursor::new(file))?;
    let name = if compound.is_stream("Workbook") {
        "Workbook"
    } else {
        "Book"
    };
    let mut stream = Vec::new();
    compound.open_stream(name)?.read_to_end(&mut stream)?;

    let mut styles = StyleTable::default();
    let mut sheet_offsets = Vec::new();
    let is_biff8 = get_u16(&stream, 4) == Some(BIFF8_VERSION);
    for (kind, record) in iterate_records(&stream) {
        match kind {
            FORMAT => styles.custom_formats.extend(parse_format(record, is_biff8)),
            XF => styles.format_ids.extend(get_u16(record, 2)),
            BOUND_SHEET => sheet_offsets.extend(get_bytes(record, 0).map(u32::from_le_bytes)),
            _ => {}
        }
    }
    let sheet = sheet_offsets
        .get(sheet_index)
        .and_then(|&offset| stream.get(offset as usize..));
    let mut formats = FormatMap::default();
    for (kind, record) in iterate_records(sheet.unwrap_or_default()) {
        let cell_count = match kind {
            NUMBER | RK | FORMULA => 1,
            // Its row, first column and last column take as many bytes as one cell.
            MUL_RK => (record.len() / MUL_RK_CELL_BYTES).saturating_sub(1),
            _ => 0,
        };
        for cell in 0..cell_count {
            let fields = [0, 2, 4 + cell * MUL_RK_CELL_BYTES].map(|offset| get_u16(record, offset));
            if let [Some(row), Some(first_column), Some(style)] = fields {
                let column = u32::from(first_column) + cell as u32;
                formats.insert_cell(row.into(), column, styles.get_format(style.into()));
            }
        }
    }
    Ok(formats)
}

fn get_u16(record: &[u8], offset: usize) -> Option<u16> {
    get_bytes(record, offset).map(u16::from_le_bytes)
}

/// The type and body of each record of the substream that `stream` begins with. The records of an
/// embedded chart's substream are skipped.
fn iterate_records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let mut depth = 0;
    std::iter::from_fn(move || {
        loop {
            let (kind, length) = (get_u16(stream, 0)?, get_u16(stream, 2)?);
            let record = &stream.split_off(..4 + usize::from(length))?[4..];
            match kind {
                BOF => depth += 1,
                EOF if depth <= 1 => return None,
                EOF => depth -= 1,
                _ if depth == 1 => return Some((kind, record)),
                _ => {}
            }
        }
    })
}

/// Parses a FORMAT record: an ID and then a string. A BIFF8 string has a 16-bit length and a UTF-16
/// flag; a BIFF5 string has an 8-bit length.
fn parse_format(record: &[u8], is_biff8: bool) -> Option<(u16, NumberFormat)> {
    let is_utf16 = is_biff8 && record.get(4)? & 1 == 1;
    let encoding = if is_utf16 { UTF_16LE } else { WINDOWS_1252 };
    let (code, _) =
        encoding.decode_without_bom_handling(record.get(if is_biff8 { 5 } else { 3 }..)?);
    Some((get_u16(record, 0)?, NumberFormat::from_code(&code)))
}
