//! Reads the values of one column in one row group, a batch at a time.

use parquet::basic::Type;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::schema::types::ColumnDescriptor;

use super::FORMAT_NAME;
use super::logical_type::{PhysicalValue, ValueType, int96_to_nanoseconds};
use crate::error::ReadError;
use crate::limits;
use crate::table::formats::catch_panic::catch_reader_panic;

const TRUNCATED_COLUMN_MESSAGE: &str = "a column has fewer rows than the table";
/// The limit on a batch's text. Dictionary encoding lets a few bytes expand to many copies of a
/// long string.
const MAX_BATCH_BYTES: usize = limits::MAX_BYTES / 8;

/// The schema information of one leaf column.
#[derive(Clone, Copy)]
pub(super) struct LeafColumn {
    pub value_type: ValueType,
    /// The definition level at which a value is present.
    max_definition_level: i16,
    is_list: bool,
}

impl LeafColumn {
    /// `arrow_type` refines a column of plain 64-bit integers.
    pub fn new(column: &ColumnDescriptor, arrow_type: Option<ValueType>) -> Self {
        let is_int64 = column.physical_type() == Type::INT64;
        Self {
            value_type: match (ValueType::from_column(column), arrow_type) {
                (ValueType::Number, Some(value_type)) if is_int64 => value_type,
                (value_type, _) => value_type,
            },
            max_definition_level: column.max_def_level(),
            is_list: column.max_rep_level() > 0,
        }
    }

    /// Whether each row has one number, which needs no parsing.
    pub fn is_numeric(self) -> bool {
        self.value_type.is_numeric() && !self.is_list
    }
}

pub(super) struct ColumnCursor {
    reader: ColumnReader,
    leaf: LeafColumn,
}

/// The cells of a batch as concatenated, unquoted text.
#[derive(Default)]
pub(super) struct CellBatch {
    text: Vec<u8>,
    starts: Vec<usize>,
}

impl CellBatch {
    pub fn get(&self, row: usize) -> &[u8] {
        let end = self.starts.get(row + 1).copied().unwrap_or(self.text.len());
        &self.text[self.starts[row]..end]
    }
}

impl ColumnCursor {
    pub fn new(reader: ColumnReader, leaf: LeafColumn) -> Self {
        Self { reader, leaf }
    }

    pub fn skip_rows(&mut self, row_count: usize) -> Result<(), ReadError> {
        let skipped_count = || match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => reader.skip_records(row_count),
            ColumnReader::Int32ColumnReader(reader) => reader.skip_records(row_count),
            ColumnReader::Int64ColumnReader(reader) => reader.skip_records(row_count),
            ColumnReader::Int96ColumnReader(reader) => reader.skip_records(row_count),
            ColumnReader::FloatColumnReader(reader) => reader.skip_records(row_count),
            ColumnReader::DoubleColumnReader(reader) => reader.skip_records(row_count),
            ColumnReader::ByteArrayColumnReader(reader) => reader.skip_records(row_count),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => reader.skip_records(row_count),
        };
        catch_reader_panic(FORMAT_NAME, skipped_count).map(drop)
    }

    /// Reads the next `values.len()` rows of a numeric column. Missing values are NaN.
    pub fn read_numbers(&mut self, values: &mut [f64]) -> Result<(), ReadError> {
        let value_type = self.leaf.value_type;
        self.visit_values(
            values.len(),
            #[inline(always)]
            |row, physical| {
                values[row] = match physical {
                    Some(physical) => value_type.to_number(physical),
                    None => f64::NAN,
                };
            },
        )
    }

    /// Reads the next `row_count` rows as text. List items are joined by a comma and a space.
    pub fn read_cells(&mut self, row_count: usize) -> Result<CellBatch, ReadError> {
        let value_type = self.leaf.value_type;
        let mut cells = CellBatch::default();
        self.visit_values(row_count, |row, physical| {
            if row == cells.starts.len() {
                cells.starts.push(cells.text.len());
            } else {
                cells.text.extend(b", ");
            }
            if let Some(physical) = physical.filter(|_| cells.text.len() <= MAX_BATCH_BYTES) {
                value_type.push_as_text(&mut cells.text, physical);
            }
        })?;
        if cells.text.len() > MAX_BATCH_BYTES {
            Err(ReadError::TooManyBytes)
        } else if cells.starts.len() != row_count {
            Err(ReadError::map_damaged(FORMAT_NAME)(
                TRUNCATED_COLUMN_MESSAGE,
            ))
        } else {
            Ok(cells)
        }
    }

    /// Calls `visit` with the row index in the batch and the value (`None` for null) of each entry
    /// in the next `row_count` rows.
    #[inline(always)]
    fn visit_values(
        &mut self,
        row_count: usize,
        visit: impl FnMut(usize, Option<PhysicalValue>),
    ) -> Result<(), ReadError> {
        let leaf = self.leaf;
        let to_integer = |signed: i64, unsigned: u64| match leaf.value_type {
            ValueType::Unsigned => PhysicalValue::Integer(unsigned.into()),
            _ => PhysicalValue::Integer(signed.into()),
        };
        let batch = BatchVisitor {
            leaf,
            row_count,
            visit,
        };
        match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => {
                batch.read(reader, |value| PhysicalValue::Boolean(*value))
            }
            ColumnReader::Int32ColumnReader(reader) => batch.read(reader, |value| {
                to_integer((*value).into(), (*value as u32).into())
            }),
            ColumnReader::Int64ColumnReader(reader) => {
                batch.read(reader, |value| to_integer(*value, *value as u64))
            }
            ColumnReader::Int96ColumnReader(reader) => batch.read(reader, |value| {
                PhysicalValue::Integer(int96_to_nanoseconds(value))
            }),
            ColumnReader::FloatColumnReader(reader) => {
                batch.read(reader, |value| PhysicalValue::Float(*value))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                batch.read(reader, |value| PhysicalValue::Double(*value))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                batch.read(reader, |value| PhysicalValue::Bytes(value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                batch.read(reader, |value| PhysicalValue::Bytes(value.data()))
            }
        }
    }
}

struct BatchVisitor<V> {
    leaf: LeafColumn,
    row_count: usize,
    visit: V,
}

impl<V: FnMut(usize, Option<PhysicalValue>)> BatchVisitor<V> {
    #[inline(always)]
    fn read<T: DataType>(
        mut self,
        reader: &mut ColumnReaderImpl<T>,
        to_physical: impl Fn(&T::T) -> PhysicalValue,
    ) -> Result<(), ReadError> {
        let (mut definition_levels, mut repetition_levels, mut values) =
            (Vec::new(), Vec::new(), Vec::new());
        let (rows_read, ..) = catch_reader_panic(FORMAT_NAME, || {
            reader.read_records(
                self.row_count,
                Some(&mut definition_levels),
                Some(&mut repetition_levels),
                &mut values,
            )
        })?;
        if rows_read != self.row_count {
            return Err(ReadError::map_damaged(FORMAT_NAME)(
                TRUNCATED_COLUMN_MESSAGE,
            ));
        }
        if values.len() == rows_read && !self.leaf.is_list {
            for (row, value) in values.iter().enumerate() {
                (self.visit)(row, Some(to_physical(value)));
            }
            return Ok(());
        }
        let mut values = values.iter();
        let mut row = 0;
        for (index, &definition) in definition_levels.iter().enumerate() {
            let value = (definition == self.leaf.max_definition_level)
                .then(|| values.next())
                .flatten();
            row += usize::from(
                index > 0 && repetition_levels.get(index).is_none_or(|level| *level == 0),
            );
            if row < rows_read {
                (self.visit)(row, value.map(&to_physical));
            }
        }
        Ok(())
    }
}
