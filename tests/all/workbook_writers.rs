//! Test helpers that write one sheet of typed cells as xlsx, xls, xlsb or ods.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{Format, Workbook};

use crate::formats::write_zip;

#[derive(Clone, Debug)]
pub enum Cell {
    Empty,
    Text(String),
    Number(f64, Style),
}

/// A cell's number format. The discriminant is its index in the workbook's cell styles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    General,
    Percent,
    FiveDigits,
}

pub type Grid = [Vec<Cell>];
pub type Writer = fn(&Grid) -> Vec<u8>;

pub const WRITERS: [(&str, Writer); 4] = [
    ("xlsx", write_xlsx),
    ("xls", write_xls),
    ("xlsb", write_xlsb),
    ("ods", write_ods),
];

const CUSTOM_FORMAT_ID: u16 = 164;
/// The number format of each [`Style`].
const FORMAT_IDS: [u16; 3] = [0, 10, CUSTOM_FORMAT_ID];

fn iterate_cells(grid: &Grid) -> impl Iterator<Item = (u16, u16, &Cell)> {
    (0..).zip(grid).flat_map(|(row, cells)| {
        (0..)
            .zip(cells)
            .map(move |(column, cell)| (row, column, cell))
    })
}

fn encode_utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn write_xlsx(grid: &Grid) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    for (row, column, cell) in iterate_cells(grid) {
        match cell {
            Cell::Empty => continue,
            Cell::Text(text) => sheet.write(row.into(), column, text),
            Cell::Number(number, style) => {
                let format =
                    Format::new().set_num_format(["General", "0.00%", "00000"][*style as usize]);
                sheet.write_with_format(row.into(), column, *number, &format)
            }
        }
        .unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

fn write_xls(grid: &Grid) -> Vec<u8> {
    let encode_record = |record_type: u16, fields: &[&[u8]]| {
        let body = fields.concat();
        [
            &record_type.to_le_bytes()[..],
            &(body.len() as u16).to_le_bytes(),
            &body,
        ]
        .concat()
    };
    let encode_string = |text: &str| {
        [
            &(text.encode_utf16().count() as u16).to_le_bytes()[..],
            &[1],
            &encode_utf16(text),
        ]
        .concat()
    };
    let begin = |substream: u8| encode_record(0x0809, &[&[0, 6, substream, 0], &[0; 12]]);
    let end = encode_record(0x000a, &[]);
    let mut stream = begin(0x05);
    stream.extend(encode_record(
        0x041e,
        &[&CUSTOM_FORMAT_ID.to_le_bytes(), &encode_string("00000")],
    ));
    for id in FORMAT_IDS {
        stream.extend(encode_record(
            0x00e0,
            &[&[0; 2], &id.to_le_bytes(), &[0; 16]],
        ));
    }
    let bound_sheet = |offset: usize| {
        encode_record(
            0x0085,
            &[&(offset as u32).to_le_bytes(), &[0, 0, 1, 0], b"S"],
        )
    };
    stream.extend(bound_sheet(stream.len() + bound_sheet(0).len() + end.len()));
    stream.extend([end.clone(), begin(0x10)].concat());
    for (row, column, cell) in iterate_cells(grid) {
        let position = [row.to_le_bytes(), column.to_le_bytes()].concat();
        stream.extend(match cell {
            Cell::Empty => continue,
            Cell::Text(text) => encode_record(0x0204, &[&position, &[0; 2], &encode_string(text)]),
            Cell::Number(number, style) => encode_record(
                0x0203,
                &[&position, &[*style as u8, 0], &number.to_le_bytes()],
            ),
        });
    }
    stream.extend(end);
    write_compound_file("Workbook", &stream)
}

/// Returns an OLE compound file with one stream.
pub fn write_compound_file(stream_name: &str, content: &[u8]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_stream(stream_name)
        .unwrap()
        .write_all(content)
        .unwrap();
    file.into_inner().into_inner()
}

fn write_xlsb(grid: &Grid) -> Vec<u8> {
    let encode_varint = |value: usize| match value {
        ..0x80 => vec![value as u8],
        _ => vec![value as u8 | 0x80, (value >> 7) as u8],
    };
    let encode_record = |record_type: usize, fields: &[&[u8]]| {
        [
            encode_varint(record_type),
            encode_varint(fields.concat().len()),
            fields.concat(),
        ]
        .concat()
    };
    let encode_string = |text: &str| {
        [
            &(text.encode_utf16().count() as u32).to_le_bytes()[..],
            &encode_utf16(text),
        ]
        .concat()
    };
    let workbook = [
        encode_record(156, &[&[0; 8], &encode_string("rId1"), &encode_string("S")]),
        encode_record(144, &[]),
        encode_record(132, &[]),
    ];
    let mut styles = encode_record(615, &[&1u32.to_le_bytes()]);
    styles.extend(encode_record(
        44,
        &[&CUSTOM_FORMAT_ID.to_le_bytes(), &encode_string("00000")],
    ));
    styles.extend(encode_record(617, &[&3u32.to_le_bytes()]));
    for id in FORMAT_IDS {
        styles.extend(encode_record(47, &[&[0; 2], &id.to_le_bytes(), &[0; 12]]));
    }
    let mut sheet = [
        encode_record(129, &[]),
        encode_record(148, &[&[0; 16]]),
        encode_record(145, &[]),
    ]
    .concat();
    for (row, column, cell) in iterate_cells(grid) {
        if column == 0 {
            sheet.extend(encode_record(0, &[&u32::from(row).to_le_bytes(), &[0; 13]]));
        }
        let column = u32::from(column).to_le_bytes();
        sheet.extend(match cell {
            Cell::Empty => continue,
            Cell::Text(text) => encode_record(6, &[&column, &[0; 4], &encode_string(text)]),
            Cell::Number(number, style) => encode_record(
                5,
                &[&column, &[*style as u8, 0, 0, 0], &number.to_le_bytes()],
            ),
        });
    }
    sheet.extend(encode_record(146, &[]));
    write_zip(&[
        ("xl/workbook.bin", &workbook.concat()),
        ("xl/_rels/workbook.bin.rels", br#"<Relationships><Relationship Id="rId1" Target="worksheets/sheet1.bin"/></Relationships>"#),
        ("xl/styles.bin", &styles),
        ("xl/worksheets/sheet1.bin", &sheet),
    ])
}

fn write_ods(grid: &Grid) -> Vec<u8> {
    let write_cell = |cell: &Cell| {
        let (attributes, display_text) = match cell {
            Cell::Empty => return "<table:table-cell/>".into(),
            Cell::Text(text) => ("office:value-type=\"string\"".into(), text.clone()),
            Cell::Number(number, style) => {
                let value_type = if *style == Style::Percent {
                    "percentage"
                } else {
                    "float"
                };
                let display_text = match style {
                    Style::General => number.to_string(),
                    Style::Percent => format!("{:.2}%", 100.0 * number),
                    Style::FiveDigits => format!("{number:05}"),
                };
                (
                    format!("office:value-type=\"{value_type}\" office:value=\"{number}\""),
                    display_text,
                )
            }
        };
        format!("<table:table-cell {attributes}><text:p>{display_text}</text:p></table:table-cell>")
    };
    let rows = grid.iter().map(|cells| {
        format!(
            "<table:table-row>{}</table:table-row>",
            String::from_iter(cells.iter().map(write_cell))
        )
    });
    let content = format!(
        "<office:document-content><office:body><office:spreadsheet><table:table table:name=\"S\">{}\
         </table:table></office:spreadsheet></office:body></office:document-content>",
        String::from_iter(rows)
    );
    write_zip(&[
        (
            "mimetype",
            b"application/vnd.oasis.opendocument.spreadsheet",
        ),
        ("META-INF/manifest.xml", b"<manifest:manifest/>"),
        ("content.xml", content.as_bytes()),
    ])
}
