//! Opening a workbook, choosing its sheet, and reading that sheet's cells.

use std::io::{self, BufRead, BufReader, Cursor};

use calamine::{
    Data, DataRef, Ods, OdsError, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, Xlsb,
    Xlsx,
};

use zip::ZipArchive;

use super::number_format::NumberFormat;
use super::sheet::Sheet;
use super::{FORMAT_NAME, ods_formats, xls_formats, xlsb_formats};
use crate::error::{ReadError, Unread};
use crate::note::Note;
use crate::table::csv::{ConvertedTable, Reading};
use crate::table::formats::catch_panic::catch_reader_panic;
use crate::table::formats::readers::archive::WorkbookKind;
use crate::{Result, Watch};

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

/// Converts to CSV the sheet that `options` names, or else the visible sheet with the most cells.
pub(crate) fn to_csv(
    bytes: &[u8],
    kind: WorkbookKind,
    options: &Reading,
    watch: &Watch,
) -> Result<ConvertedTable> {
    let mut workbook = open_workbook(bytes, kind)?;
    // Each with its index among the sheets of every type.
    let mut worksheets = Vec::from_iter(workbook.sheets_metadata().iter().cloned().enumerate());
    worksheets.retain(|(_, sheet)| sheet.typ == SheetType::WorkSheet);
    let mut names = Vec::from_iter(worksheets.iter().map(|(_, sheet)| sheet.name.clone()));
    let candidates = match &options.sheet {
        Some(requested) => vec![find_sheet(&names, requested)?],
        None => (0..names.len())
            .filter(|&index| worksheets[index].1.visible == SheetVisible::Visible)
            .collect(),
    };
    let mut largest: Option<(usize, Sheet)> = None;
    for index in candidates {
        let sheet = read_sheet(&mut workbook, bytes, &names[index], watch)?;
        if largest
            .as_ref()
            .is_none_or(|(_, largest)| sheet.cell_count() > largest.cell_count())
        {
            largest = Some((index, sheet));
        }
    }
    let (index, mut sheet) = largest.ok_or(ReadError::Empty)?;
    let sheet_index = worksheets[index].0;
    let formats = catch_reader_panic(FORMAT_NAME, || match kind {
        // xlsx cells are read together with their formats.
        WorkbookKind::Xlsx => Ok(None),
        WorkbookKind::Xls => xls_formats::read_formats(bytes, sheet_index).map(Some),
        WorkbookKind::Xlsb => xlsb_formats::read_formats(bytes, sheet_index).map(Some),
        WorkbookKind::Ods => ods_formats::read_formats(bytes, sheet_index).map(Some),
    })?;
    if let Some(formats) = formats {
        sheet.set_formats(formats.into_lookup());
    }
    let mut converted = sheet.into_csv(options)?;
    if options.sheet.is_none() && names.len() > 1 {
        let opened = names.remove(index);
        converted.metadata.notes.insert(
            0,
            Note::Sheet {
                opened,
                others: names,
            },
        );
    }
    Ok(converted)
}

fn open_workbook(bytes: &[u8], kind: WorkbookKind) -> Result<Workbook<'_>, ReadError> {
    let encrypted = ReadError::Encrypted { kind: FORMAT_NAME };
    let file = Cursor::new(bytes);
    if matches!(kind, WorkbookKind::Xls) {
        let compound = catch_reader_panic(FORMAT_NAME, || cfb::CompoundFile::open(file.clone()))?;
        // An encrypted xlsx or xlsb workbook is stored in a compound file.
        if compound.is_stream("EncryptedPackage") {
            return Err(encrypted);
        }
        if !compound.is_stream("Workbook") && !compound.is_stream("Book") {
            return Err(ReadError::Unread {
                format: Unread::OfficeDocument,
            });
        }
    }
    let open_unless_encrypted = || {
        let opened: Result<Workbook, calamine::Error> = match kind {
            WorkbookKind::Xls => Xls::new(file).map(Sheets::Xls).map_err(Into::into),
            WorkbookKind::Xlsx => Xlsx::new(file).map(Sheets::Xlsx).map_err(Into::into),
            WorkbookKind::Xlsb => Xlsb::new(file).map(Sheets::Xlsb).map_err(Into::into),
            WorkbookKind::Ods => Ods::new(file).map(Sheets::Ods).map_err(Into::into),
        };
        match opened {
            Err(
                calamine::Error::Xls(XlsError::Password) | calamine::Error::Ods(OdsError::Password),
            ) => Ok(None),
            opened => opened.map(Some),
        }
    };
    catch_reader_panic(FORMAT_NAME, open_unless_encrypted)?.ok_or(encrypted)
}

/// Returns the index of the `requested` sheet, given as a name or a 1-based number.
fn find_sheet(names: &[String], requested: &str) -> Result<usize, ReadError> {
    let by_name = names
        .iter()
        .position(|name| name.trim().to_lowercase() == requested.trim().to_lowercase());
    let by_number = requested
        .parse::<usize>()
        .ok()
        .filter(|number| (1..=names.len()).contains(number));
    by_name
        .or(by_number.map(|number| number - 1))
        .ok_or_else(|| ReadError::NoSuchSheet {
            name: requested.into(),
            known: names.to_vec(),
        })
}

/// xlsx and xlsb are streamed, so the dimension that a sheet declares does not matter.
fn read_sheet(workbook: &mut Workbook, file: &[u8], name: &str, watch: &Watch) -> Result<Sheet> {
    let mut sheet = Sheet::default();
    match workbook {
        Sheets::Xlsx(xlsx) => read_xlsx_sheet(xlsx, file, name, &mut sheet, watch)?,
        Sheets::Xlsb(xlsb) => {
            let mut cells =
                catch_reader_panic(FORMAT_NAME, move || xlsb.worksheet_cells_reader(name))?;
            while let Some(cell) = catch_reader_panic(FORMAT_NAME, || cells.next_cell())? {
                let value = cell.get_value().clone().into();
                sheet.push(cell.get_position(), &value, NumberFormat::Plain, watch)?;
            }
        }
        _ => {
            let values = catch_reader_panic(FORMAT_NAME, || workbook.worksheet_range(name))?;
            let (top, left) = values.start().unwrap_or_default();
            for (row, column, value) in values.used_cells() {
                let position = (top + row as u32, left + column as u32);
                sheet.push(position, value, NumberFormat::Plain, watch)?;
            }
            let formulas = catch_reader_panic(FORMAT_NAME, || workbook.worksheet_formula(name))?;
            let (top, left) = formulas.start().unwrap_or_default();
            for (row, column, _) in formulas.used_cells() {
                let position = (top + row as u32, left + column as u32);
                if values
                    .get_value(position)
                    .is_none_or(|value| *value == Data::Empty)
                {
                    sheet.push_uncached_formula(position);
                }
            }
        }
    }
    Ok(sheet)
}

fn read_xlsx_sheet(
    xlsx: &mut Xlsx<Cursor<&[u8]>>,
    file: &[u8],
    name: &str,
    sheet: &mut Sheet,
    watch: &Watch,
) -> Result<()> {
    let mut cells = catch_reader_panic(FORMAT_NAME, || xlsx.worksheet_cells_reader(name))?;
    let number_formats = cells
        .styles()
        .iter()
        .map(|style| style.number_format.as_ref());
    let formats = Vec::from_iter(number_formats.map(|format| {
        format.map_or(NumberFormat::Plain, |format| {
            NumberFormat::from_code(&format.format_code)
        })
    }));
    let mut has_empty_cells = false;
    while let Some((cell, style)) =
        catch_reader_panic(FORMAT_NAME, || cells.next_cell_with_style_id())?
    {
        let value = cell.get_value().clone().into();
        has_empty_cells |= value == Data::Empty;
        sheet.push(
            cell.get_position(),
            &value,
            formats.get(style).copied().unwrap_or_default(),
            watch,
        )?;
    }
    drop(cells);
    // calamine gives a cell's style or its formula, so formulas take a second pass.
    if has_empty_cells && catch_reader_panic(FORMAT_NAME, || has_formula_elements(file))? {
        let mut cells = catch_reader_panic(FORMAT_NAME, || xlsx.worksheet_cells_reader(name))?;
        while let Some(cell) =
            catch_reader_panic(FORMAT_NAME, || cells.next_cell_with_formula_metadata())?
        {
            watch.check_cancelled()?;
            if cell.formula.is_some() && cell.value == DataRef::Empty {
                sheet.push_uncached_formula(cell.pos);
            }
        }
    }
    Ok(())
}

/// Whether any worksheet of an xlsx `file` has an `</f>` tag. It takes far less time than parsing.
fn has_formula_elements(file: &[u8]) -> io::Result<bool> {
    let mut zip = ZipArchive::new(Cursor::new(file))?;
    for index in 0..zip.len() {
        let part = zip.by_index(index)?;
        if !part
            .name()
            .is_ok_and(|name| name.to_ascii_lowercase().contains("worksheets"))
        {
            continue;
        }
        let mut xml = BufReader::new(part);
        while xml.skip_until(b'f')? > 0 {
            if xml.fill_buf()?.starts_with(b">") {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
