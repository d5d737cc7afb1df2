//! Each cell's number format in an OpenDocument spreadsheet, from its type and its displayed text.

use std::io::{self, BufReader, Cursor};
use std::ops::Range;

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::number_format::{FormatMap, NumberFormat};

pub(super) fn read_formats(file: &[u8], sheet_index: usize) -> io::Result<FormatMap> {
    let mut zip = ZipArchive::new(Cursor::new(file))?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(zip.by_name("content.xml")?));
    reader.config_mut().expand_empty_elements = true;
    let mut formats = FormatMap::default();
    let mut buffer = Vec::new();
    let mut table_count = 0;
    let (mut rows, mut columns) = (0..0, 0..0);
    let mut is_in_number = false;
    while table_count <= sheet_index + 1 {
        buffer.clear();
        let is_in_sheet = table_count == sheet_index + 1;
        match reader
            .read_event_into(&mut buffer)
            .map_err(io::Error::other)?
        {
            Event::Start(element) => match element.name().as_ref() {
                "table:table" => table_count += 1,
                "table:table-row" if is_in_sheet => {
                    rows = get_next_range(&rows, &element, "table:number-rows-repeated");
                    columns = 0..0;
                }
                "table:table-cell" | "table:covered-table-cell" if is_in_sheet => {
                    columns = get_next_range(&columns, &element, "table:number-columns-repeated");
                    let value_type = element
                        .try_get_attribute("office:value-type")
                        .ok()
                        .flatten();
                    let value_type = value_type
                        .as_ref()
                        .map_or("", |attribute_entry| &attribute_entry.value);
                    is_in_number = value_type == "float";
                    if value_type == "percentage" {
                        formats.insert(rows.clone(), columns.clone(), NumberFormat::Percent);
                    }
                }
                _ => {}
            },
            Event::Text(text) if is_in_number => {
                let displayed = text.xml10_content();
                if displayed.len() > 1
                    && displayed.starts_with('0')
                    && displayed.bytes().all(|byte| byte.is_ascii_digit())
                {
                    formats.insert(
                        rows.clone(),
                        columns.clone(),
                        NumberFormat::from_digit_count(displayed.len()),
                    );
                    is_in_number = false;
                }
            }
            Event::Eof => break,
            _ => {}
        }
    }
    Ok(formats)
}

/// The rows or columns of an `element` that follows `previous`, and whose `attribute` repeats it.
fn get_next_range(previous: &Range<u32>, element: &BytesStart, attribute: &str) -> Range<u32> {
    let repeated = element.try_get_attribute(attribute).ok().flatten();
    let count = repeated
        .and_then(|attribute_entry| attribute_entry.value.parse().ok())
        .unwrap_or(1);
    previous.end..previous.end.saturating_add(count)
}
