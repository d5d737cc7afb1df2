//! Converts a sheet's typed cells to CSV, with one scale (percent or plain) for each column.

use std::io::Write;

use calamine::Data;

use super::number_format::NumberFormat;
use crate::error::ReadError;
use crate::note::Note;
use crate::table::csv::{ConvertedTable, DeclaredType, Layout, Metadata, Reading, SourceFormat};
use crate::table::formats::csv_text::push_text;
use crate::table::formats::readers::typed_cells::{push_datetime, push_duration, push_float};
use crate::table::numbers::duration;
use crate::text::format_significant;
use crate::watch::Stage;
use crate::{Result, Watch, limits};

const SECONDS_PER_DAY: f64 = 86_400.0;
/// Cells that are read between checks for cancellation.
const CELLS_PER_CHECK: usize = 1 << 14;
/// The number of rows searched for the header. It exceeds the sample that layout inference uses.
const HEADER_SEARCH_ROWS: usize = 256;
/// The precision of a spreadsheet. More digits would show the rounding error of multiplying by 100.
const SIGNIFICANT_DIGITS: usize = 15;

/// The cells that are not empty.
#[derive(Default)]
pub(super) struct Sheet {
    cells: Vec<Cell>,
    /// The CSV text of every non-numeric cell.
    text: Vec<u8>,
}

struct Cell {
    row: u32,
    column: u32,
    value: Value,
}

#[derive(Clone, Copy)]
enum Value {
    Number(f64, NumberFormat),
    /// A byte range of the sheet's text, and the cell's type.
    Text([u32; 2], DeclaredType),
}

/// How many of a column's data cells are of each type.
#[derive(Clone, Default)]
struct TypeCounts {
    total: usize,
    number_count: usize,
    percentage_count: usize,
    date_count: usize,
    duration_count: usize,
    uncached_formula_count: usize,
}

impl TypeCounts {
    fn add(&mut self, value: Value) {
        self.total += 1;
        match value {
            Value::Number(_, format) => {
                self.number_count += 1;
                self.percentage_count += usize::from(format == NumberFormat::Percent);
            }
            Value::Text(_, DeclaredType::Dates) => self.date_count += 1,
            Value::Text(_, DeclaredType::Durations) => self.duration_count += 1,
            Value::Text(_, DeclaredType::UncachedFormulas) => self.uncached_formula_count += 1,
            Value::Text(..) => {}
        }
    }

    /// The type that most cells have.
    fn get_declared_type(&self) -> DeclaredType {
        let counts = [
            (self.date_count, DeclaredType::Dates),
            (self.duration_count, DeclaredType::Durations),
            (self.uncached_formula_count, DeclaredType::UncachedFormulas),
        ];
        let majority = counts.into_iter().find(|(count, _)| 2 * count > self.total);
        majority.map_or(DeclaredType::Unspecified, |(_, declared)| declared)
    }

    /// Returns the column's common format. A format only affects display, so either all of a
    /// column's numbers are percentages or none is. A third is enough, because appended rows often
    /// lack the format.
    fn unify_format(&self, format: NumberFormat) -> NumberFormat {
        match format {
            _ if 3 * self.percentage_count >= self.number_count => NumberFormat::Percent,
            NumberFormat::Percent => NumberFormat::Plain,
            other => other,
        }
    }
}

impl Sheet {
    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    pub fn push(
        &mut self,
        position: (u32, u32),
        data: &Data,
        format: NumberFormat,
        watch: &Watch,
    ) -> Result<()> {
        let start = self.text.len();
        let value = match *data {
            Data::Float(number) => Value::Number(number, format),
            Data::Int(number) => Value::Number(number as f64, format),
            _ => {
                let declared = push_data(&mut self.text, data);
                if self.text.len() > limits::MAX_BYTES {
                    return Err(ReadError::TooManyBytes.into());
                }
                if self.text.len() == start {
                    return Ok(());
                }
                Value::Text([start as u32, self.text.len() as u32], declared)
            }
        };
        let (row, column) = position;
        self.cells.push(Cell { row, column, value });
        if self.cells.len().is_multiple_of(CELLS_PER_CHECK) {
            watch.report_progress(Stage::Reading, None)?;
        }
        Ok(())
    }

    pub fn push_uncached_formula(&mut self, (row, column): (u32, u32)) {
        let value = Value::Text([0, 0], DeclaredType::UncachedFormulas);
        self.cells.push(Cell { row, column, value });
    }

    /// `get_format` takes a cell's row and column.
    pub fn set_formats(&mut self, get_format: impl Fn(u32, u32) -> NumberFormat) {
        for cell in &mut self.cells {
            if let Value::Number(_, format) = &mut cell.value {
                *format = get_format(cell.row, cell.column);
            }
        }
    }

    /// Converts the sheet to CSV. Leading empty columns are dropped. Empty rows are kept, so that
    /// line numbers equal the sheet's row numbers.
    pub fn into_csv(mut self, options: &Reading) -> Result<ConvertedTable, ReadError> {
        self.cells.sort_by_key(|cell| (cell.row, cell.column));
        self.cells.dedup_by_key(|cell| (cell.row, cell.column));
        let columns = || self.cells.iter().map(|cell| cell.column);
        let (Some(left), Some(right), Some(last)) =
            (columns().min(), columns().max(), self.cells.last())
        else {
            return Err(ReadError::Empty);
        };
        let column_count = (right - left) as usize + 1;
        ReadError::check_size(last.row as usize + 1, column_count)?;

        let mut counts = vec![TypeCounts::default(); column_count];
        let first_data_cell = self.count_header_cells([left, right], options);
        for cell in &self.cells[first_data_cell..] {
            counts[(cell.column - left) as usize].add(cell.value);
        }
        for cell in &mut self.cells[first_data_cell..] {
            if let Value::Number(_, format) = &mut cell.value {
                *format = counts[(cell.column - left) as usize].unify_format(*format);
            }
        }
        let metadata = Metadata {
            declared_types: counts.iter().map(TypeCounts::get_declared_type).collect(),
            notes: Vec::from_iter(self.check_uncached_formulas()?),
            ..Metadata::default()
        };
        let (csv, _) = self.write_rows([left, right], usize::MAX);
        Ok(ConvertedTable {
            csv,
            source_format: SourceFormat::Grid,
            metadata,
        })
    }

    /// Counts the cells in the titles and the header, where a number such as a year is a name.
    fn count_header_cells(&self, columns: [u32; 2], options: &Reading) -> usize {
        let (csv, row_ends) = self.write_rows(columns, HEADER_SEARCH_ROWS);
        let body_offset = Layout::from_grid(&csv, options).map_or(0, |layout| layout.data_offset);
        let header_row_count = row_ends.partition_point(|end| *end <= body_offset);
        self.iterate_rows()
            .take(header_row_count)
            .map(<[Cell]>::len)
            .sum()
    }

    /// Returns a note if any formulas lack a cached result. Fails if they are at least half of the
    /// cells and the sheet has no numbers.
    fn check_uncached_formulas(&self) -> Result<Option<Note>, ReadError> {
        let is_uncached =
            |cell: &&Cell| matches!(cell.value, Value::Text(_, DeclaredType::UncachedFormulas));
        let Some(first) = self.cells.iter().find(is_uncached) else {
            return Ok(None);
        };
        let cell_count = self.cells.iter().filter(is_uncached).count();
        let has_numbers = self
            .cells
            .iter()
            .any(|cell| matches!(cell.value, Value::Number(..)));
        if !has_numbers && 2 * cell_count >= self.cells.len() {
            return Err(ReadError::UncachedFormulas);
        }
        Ok(Some(Note::UncachedFormulas {
            cell_count,
            line: first.row as usize + 1,
        }))
    }

    fn iterate_rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.row == b.row)
    }

    /// The CSV of up to `max_rows` rows that have cells, and the offset at which each ends.
    fn write_rows(&self, [left, right]: [u32; 2], max_rows: usize) -> (Vec<u8>, Vec<usize>) {
        let mut csv = Vec::new();
        let mut row_ends = Vec::new();
        let mut line = 0;
        for cells in self.iterate_rows().take(max_rows) {
            csv.resize(csv.len() + (cells[0].row - line) as usize, b'\n');
            line = cells[0].row;
            let mut column = left;
            for cell in cells {
                csv.resize(csv.len() + (cell.column - column) as usize, b',');
                match cell.value {
                    Value::Number(number, format) => push_number(&mut csv, number, format),
                    Value::Text([start, end], _) => {
                        csv.extend_from_slice(&self.text[start as usize..end as usize])
                    }
                }
                column = cell.column;
            }
            csv.resize(csv.len() + (right - column) as usize, b',');
            row_ends.push(csv.len());
        }
        csv.push(b'\n');
        (csv, row_ends)
    }
}

/// Appends a number as the sheet displays it, but at full precision.
fn push_number(out: &mut Vec<u8>, number: f64, format: NumberFormat) {
    // Writing to memory cannot fail.
    match format {
        NumberFormat::Percent => drop(write!(
            out,
            "{}%",
            format_significant(100.0 * number, SIGNIFICANT_DIGITS)
        )),
        NumberFormat::Padded(digit_count) if number >= 0.0 && number.fract() == 0.0 => {
            let _ = write!(out, "{number:0width$}", width = digit_count.into());
        }
        _ => push_float(out, number),
    }
}

/// Appends a non-numeric cell, and returns its type.
fn push_data(out: &mut Vec<u8>, data: &Data) -> DeclaredType {
    // A spreadsheet keeps milliseconds.
    let mut push_seconds =
        |seconds: f64| push_duration(out, i128::from((seconds * 1e3).round() as i64) * 1_000_000);
    match data {
        Data::DateTime(time) => match time.as_datetime() {
            // A value below one day is a time without a date.
            Some(datetime) if time.is_datetime() && time.as_f64() >= 1.0 => {
                push_datetime(out, datetime);
                return DeclaredType::Dates;
            }
            _ => {
                push_seconds(time.as_f64() * SECONDS_PER_DAY);
                // `h:mm` is used both for times of day and for durations, and `[h]:mm` for durations only.
                if time.is_duration() {
                    return DeclaredType::Durations;
                }
            }
        },
        Data::DateTimeIso(text) => {
            match text.parse() {
                Ok(datetime) => push_datetime(out, datetime),
                Err(_) => push_text(out, text.as_bytes()),
            }
            return DeclaredType::Dates;
        }
        Data::DurationIso(text) => match duration::parse_duration(text.as_bytes()) {
            Some((seconds, _)) => push_seconds(seconds),
            None => push_text(out, text.as_bytes()),
        },
        Data::String(text) => push_text(out, text.as_bytes()),
        other => push_text(out, other.to_string().as_bytes()),
    }
    DeclaredType::Unspecified
}
