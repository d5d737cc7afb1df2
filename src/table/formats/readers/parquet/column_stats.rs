//! Computes the type and statistics of each Parquet column. Each is decoded separately and then
//! discarded.

use super::cursor::ColumnCursor;
use super::file::{ParquetFile, compute_batch_rows};
use crate::numeric::Matrix;
use crate::parallel::Parallel;
use crate::table::cells::{GapCodes, Levels, levels};
use crate::table::csv::{DeclaredType, Reading};
use crate::table::formats::columnar_file::ColumnarFile;
use crate::table::numbers::{CellValue, ColumnFormat, DecimalMark, Notation, number};
use crate::table::scan::{
    Column, ColumnStats, ColumnView, FormatInferrer, row_scan, sample_row_indices,
};
use crate::{Result, Watch};

/// The number of rows used to infer the number format of a text column.
const FORMAT_SAMPLE_ROWS: usize = 2048;

impl ParquetFile {
    /// Returns the number format and the description of every column.
    pub(super) fn scan_columns(
        &self,
        options: &Reading,
        watch: &Watch,
    ) -> Result<(Vec<ColumnFormat>, Vec<Column>)> {
        let column_count = self.leaves.len();
        let text_columns: Vec<usize> = (0..column_count)
            .filter(|&column_index| !self.leaves[column_index].is_numeric())
            .collect();
        let mut formats = vec![ColumnFormat::from(DecimalMark::Point); column_count];
        for (format, leaf) in formats.iter_mut().zip(&self.leaves) {
            if leaf.value_type.get_declared_type() == DeclaredType::Durations {
                format.affixes.notation = Notation::Hours;
            }
        }
        let mut has_only_text = vec![false; column_count];
        if let Some(first_rows) = self
            .read_csv_batches(&text_columns, 0..self.row_count().min(FORMAT_SAMPLE_ROWS))
            .next()
            .transpose()?
        {
            let inferred_formats =
                FormatInferrer::new(column_count, options).infer_formats(&first_rows)?;
            let column_stats = row_scan::scan_table(&first_rows, &inferred_formats, &[], watch)?
                .stats
                .column_stats;
            for &column_index in &text_columns {
                formats[column_index] = inferred_formats[column_index];
                has_only_text[column_index] = column_stats[column_index].text_count > 0
                    && column_stats[column_index].number_count == 0;
            }
        }
        let sample_rows = sample_row_indices(self.row_count(), column_count);
        let describe = |buffer: &mut Option<Matrix>, column_index: usize| {
            let numbers = match buffer {
                Some(numbers) => numbers,
                None => buffer.insert(Matrix::try_zeros(self.row_count(), 1)?),
            };
            let mut builder = ColumnStatsBuilder {
                missing_tokens: &self.layout.missing_tokens,
                stats: ColumnStats::default(),
                levels: Some(Levels::new()),
                format: (!has_only_text[column_index]).then_some(formats[column_index]),
            };
            for (row_group, rows) in self.row_groups.iter().enumerate() {
                let mut cursor = self.open_cursor(row_group, column_index)?;
                let previous_text_count = builder.stats.text_count;
                let batches = numbers.values_mut()[rows.clone()].chunks_mut(compute_batch_rows(1));
                for (first_row, values) in rows.clone().step_by(compute_batch_rows(1)).zip(batches)
                {
                    watch.check_cancelled()?;
                    if self.leaves[column_index].is_numeric() {
                        cursor.read_numbers(values)?;
                    } else if let Some(present_count) = self
                        .get_present_count(row_group, column_index)
                        .filter(|_| builder.is_free_text())
                    {
                        builder.stats.text_count = previous_text_count + present_count;
                        break;
                    } else {
                        builder.read_text(&mut cursor, first_row, values)?;
                    }
                    self.layout.missing_tokens.replace_with_nan(values);
                    builder.stats.merge(&row_scan::compute_column_stats(values));
                }
            }
            let ColumnStatsBuilder { stats, levels, .. } = builder;
            let levels = levels.filter(|_| stats.is_text());
            Ok(Column::new(
                &self.layout,
                column_index,
                formats[column_index].affixes,
                &stats,
                levels,
                ColumnView {
                    matrix: numbers,
                    index: 0,
                    row_count: self.row_count(),
                    sample_rows: &sample_rows,
                },
            ))
        };
        let columns =
            (0..column_count).try_par_map_init::<_, _, crate::Error>(|| None, describe)?;
        Ok((formats, columns))
    }
}

struct ColumnStatsBuilder<'a> {
    missing_tokens: &'a GapCodes,
    stats: ColumnStats,
    levels: Option<Levels>,
    /// `None` if the first rows contain no numbers.
    format: Option<ColumnFormat>,
}

impl ColumnStatsBuilder<'_> {
    /// Whether the column has no numbers and too many distinct values, so that only its missing
    /// count is still needed.
    fn is_free_text(&self) -> bool {
        self.format.is_none() && self.levels.is_none()
    }

    /// Parses the next `values.len()` text cells into `values` and counts them. The first is row
    /// `first_row` of the table.
    fn read_text(
        &mut self,
        cursor: &mut ColumnCursor,
        first_row: usize,
        values: &mut [f64],
    ) -> Result<()> {
        values.fill(f64::NAN);

        let cells = cursor.read_cells(values.len())?;
        for (row, output) in values.iter_mut().enumerate() {
            let cell = cells.get(row).trim_ascii();
            if cell.is_empty() || self.missing_tokens.contains_cell(cell) {
                continue;
            }
            levels::add_level(&mut self.levels, cell, 1);
            match self
                .format
                .map_or(CellValue::Text, |format| number::parse_cell(cell, format))
            {
                CellValue::Number(value) => *output = value,
                CellValue::Missing => {}
                CellValue::Text => {
                    self.stats.text_count += 1;
                    self.stats.first_text_row.get_or_insert(first_row + row);
                }
            }
        }
        Ok(())
    }
}
