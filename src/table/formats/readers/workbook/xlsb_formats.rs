//! Each cell's number format in an xlsb workbook, from its binary records ([MS-XLSB]).

use std::io::{self, Cursor, Read};

use encoding_rs::UTF_16LE;
use quick_xml::events::Event;
use zip::ZipArchive;

use super::number_format::{FormatMap, NumberFormat, StyleTable, get_bytes};
use crate::table::formats::readers::archive::find_part;

const ROW_HEADER: u32 = 0;
const FORMAT: u32 = 44;
const XF: u32 = 47;
const BUNDLE_SHEET: u32 = 156;
const BEGIN_CELL_XFS: u32 = 617;
/// Cell records that begin with their column and then their style.
const CELLS: std::ops::RangeInclusive<u32> = 1..=11;
/// Cell records that begin with their style, and follow the cell before.
const SHORT_CELLS: std::ops::RangeInclusive<u32> = 12..=18;
const STYLE_INDEX_MASK: u32 = 0x00ff_ffff;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// `sheet_index` counts sheets of every type.
pub(super) fn read_formats(file: &[u8], sheet_index: usize) -> io::Result<FormatMap> {
    let mut zip = ZipArchive::new(Cursor::new(file))?;
    let styles = parse_styles(&read_part(&mut zip, "xl/styles.bin")?);
    let sheet_path = find_sheet_path(&mut zip, sheet_index)?.unwrap_or_default();
    let mut formats = FormatMap::default();
    let mut row = 0;
    let mut next_column = 0;
    for (kind, record) in iterate_records(&read_part(&mut zip, &sheet_path)?) {
        let cell = if kind == ROW_HEADER {
            row = get_u32(record, 0).unwrap_or(row);
            next_column = 0;
            None
        } else if CELLS.contains(&kind) {
            get_u32(record, 0).zip(get_u32(record, 4))
        } else if SHORT_CELLS.contains(&kind) {
            Some(next_column).zip(get_u32(record, 0))
        } else {
            None
        };
        if let Some((column, style)) = cell {
            formats.insert_cell(
                row,
                column,
                styles.get_format((style & STYLE_INDEX_MASK) as usize),
            );
            next_column = column.saturating_add(1);
        }
    }
    Ok(formats)
}

/// Returns the bytes of the part at `path`, which are empty if there is no such part.
fn read_part(zip: &mut Archive, path: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(index) = find_part(zip, path) {
        zip.by_index(index)?.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn parse_styles(part: &[u8]) -> StyleTable {
    let mut styles = StyleTable::default();
    let get_u16 = |record, offset| get_bytes(record, offset).map(u16::from_le_bytes);
    for (kind, record) in iterate_records(part) {
        match kind {
            FORMAT => {
                let format = get_string(record, 2).map(|code| NumberFormat::from_code(&code));
                styles.custom_formats.extend(get_u16(record, 0).zip(format));
            }
            // The XF records before this one are named styles, which no cell refers to.
            BEGIN_CELL_XFS => styles.format_ids.clear(),
            XF => styles.format_ids.extend(get_u16(record, 2)),
            _ => {}
        }
    }
    styles
}

fn find_sheet_path(zip: &mut Archive, sheet_index: usize) -> io::Result<Option<String>> {
    let workbook = read_part(zip, "xl/workbook.bin")?;
    let sheets = iterate_records(&workbook).filter(|(kind, _)| *kind == BUNDLE_SHEET);
    let Some(id) = sheets
        .filter_map(|(_, record)| get_string(record, 8))
        .nth(sheet_index)
    else {
        return Ok(None);
    };
    let relationships = read_part(zip, "xl/_rels/workbook.bin.rels")?;
    let mut reader = quick_xml::Reader::from_reader(&relationships[..]);
    loop {
        match reader.read_event().map_err(io::Error::other)? {
            Event::Start(element) | Event::Empty(element) => {
                let get = |name| element.try_get_attribute(name).ok().flatten();
                if get("Id").is_some_and(|attribute| attribute.value == id) {
                    return Ok(get("Target").map(|target| format!("xl/{}", target.value)));
                }
            }
            Event::Eof => return Ok(None),
            _ => {}
        }
    }
}

fn get_u32(record: &[u8], offset: usize) -> Option<u32> {
    get_bytes(record, offset).map(u32::from_le_bytes)
}

/// Reads a string stored as a 32-bit length followed by that many UTF-16 code units.
fn get_string(record: &[u8], offset: usize) -> Option<String> {
    let byte_count = (get_u32(record, offset)? as usize).checked_mul(2)?;
    let bytes = record.get(offset + 4..)?.get(..byte_count)?;
    Some(UTF_16LE.decode_without_bom_handling(bytes).0.into())
}

/// The type and body of each record.
fn iterate_records(mut part: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    std::iter::from_fn(move || {
        let kind = take_varint(&mut part)?;
        let length = take_varint(&mut part)?;
        Some((kind, part.split_off(..length as usize)?))
    })
}

/// Consumes a little-endian base-128 integer of up to four bytes. The top bit of a byte marks a
/// continuation.
fn take_varint(bytes: &mut &[u8]) -> Option<u32> {
    let mut value = 0;
    for shift in [0, 7, 14, 21] {
        let byte = *bytes.split_off_first()?;
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Some(value)
}
