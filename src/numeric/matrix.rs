//! A dense row-major matrix of `f64`.

use std::slice::{ChunksExact, ChunksExactMut};

use serde::{Deserialize, Serialize};

use rayon::prelude::*;

use crate::huge_page_buffer::HugePageBuffer;
use crate::{Error, Result};

/// Values per parallel task: enough to outweigh the scheduling overhead.
const CHUNK_VALUES: usize = 1 << 16;
/// The minimum rows per task, however wide they are.
const MIN_CHUNK_ROWS: usize = 32;

/// A dense row-major matrix of numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Vec<f64>>", into = "Vec<Vec<f64>>")]
pub struct Matrix {
    values: HugePageBuffer<f64>,
    /// At least 1.
    width: usize,
}

impl Matrix {
    pub(crate) fn new(width: usize) -> Self {
        Self {
            values: HugePageBuffer::Heap(Vec::new()),
            width: width.max(1),
        }
    }

    pub(crate) fn zeros(row_count: usize, width: usize) -> Self {
        Self {
            values: HugePageBuffer::zeroed(row_count * width),
            width,
        }
    }

    /// For matrices as large as the input, which may not fit in memory.
    pub(crate) fn try_zeros(row_count: usize, width: usize) -> Result<Self> {
        Ok(Self {
            values: HugePageBuffer::try_zeroed(row_count * width)
                .map_err(Error::map_io("hold the table"))?,
            width,
        })
    }

    pub(crate) fn from_rows<R: AsRef<[f64]>>(
        width: usize,
        rows: impl IntoIterator<Item = R>,
    ) -> Self {
        let mut matrix = Self::new(width);
        for row in rows {
            matrix.push(row.as_ref());
        }
        matrix
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// How many numbers each row has, which is at least 1.
    pub fn width(&self) -> usize {
        self.width
    }

    /// All the numbers, one row after another.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// The row at `index`, counting from 0.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline]
    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    pub(crate) fn row_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.values[index * self.width..][..self.width]
    }

    /// The rows, in order.
    pub fn rows(&self) -> ChunksExact<'_, f64> {
        self.values.chunks_exact(self.width)
    }

    pub(crate) fn column(&self, index: usize) -> impl Iterator<Item = f64> {
        self.rows().map(move |row| row[index])
    }

    pub(crate) fn rows_mut(&mut self) -> ChunksExactMut<'_, f64> {
        self.values.chunks_exact_mut(self.width)
    }

    pub(crate) fn push(&mut self, row: &[f64]) {
        assert_eq!(row.len(), self.width);
        self.values.as_vec_mut().extend_from_slice(row);
    }

    /// Reads both ends of each row, so that the cache misses of scattered rows overlap.
    #[inline]
    pub(super) fn prefetch_rows(&self, rows: impl Iterator<Item = usize>) {
        let values = self.values();
        let mut checksum = 0;
        for start in rows.map(|row| row * self.width) {
            checksum ^= values[start].to_bits() ^ values[start + self.width - 1].to_bits();
        }
        std::hint::black_box(checksum);
    }

    pub(crate) fn select_rows(&self, rows: &[usize]) -> Self {
        self.prefetch_rows(rows.iter().copied());
        let mut selected = Self::zeros(rows.len(), self.width);
        for (&index, row) in rows.iter().zip(selected.rows_mut()) {
            row.copy_from_slice(self.row(index));
        }
        selected
    }

    /// Splits the matrix into blocks of `block_size` consecutive columns. The last may be narrower.
    pub(crate) fn split_columns(&self, block_size: usize) -> Vec<Self> {
        let copy_block = |start: usize| {
            let mut block = Self::zeros(self.len(), block_size.min(self.width - start));
            for (block_row, row) in block.rows_mut().zip(self.rows()) {
                block_row.copy_from_slice(&row[start..][..block_row.len()]);
            }
            block
        };
        (0..self.width)
            .step_by(block_size)
            .map(copy_block)
            .collect()
    }

    /// Keeps these columns in this order, in place.
    pub(crate) fn retain_columns(&mut self, columns: &[usize]) {
        if columns.iter().copied().eq(0..self.width) {
            return;
        }
        let row_count = self.len();
        let width = columns.len();
        let mut kept = vec![0.0; width];
        for row in 0..row_count {
            for (value, &column) in kept.iter_mut().zip(columns) {
                *value = self.row(row)[column];
            }
            self.values[row * width..][..width].copy_from_slice(&kept);
        }
        self.width = width;
        self.values.truncate(row_count * width);
    }

    /// Selects `columns` in the given order, with NaN for each `None`. Works in place where
    /// possible.
    pub(crate) fn into_columns(mut self, columns: &[Option<usize>]) -> Result<Self> {
        if columns.is_empty() {
            return Ok(Self::new(1));
        }
        if let Some(kept) = Option::<Vec<usize>>::from_iter(columns.iter().copied())
            && kept.len() <= self.width
        {
            self.retain_columns(&kept);
            return Ok(self);
        }
        let mut selected = Self::try_zeros(self.len(), columns.len())?;
        let rows = selected
            .values
            .par_chunks_mut(columns.len())
            .zip(self.values.par_chunks(self.width));
        rows.with_min_len(self.rows_per_chunk())
            .for_each(|(slots, row)| {
                for (slot, column) in slots.iter_mut().zip(columns) {
                    *slot = column.map_or(f64::NAN, |column| row[column]);
                }
            });
        Ok(selected)
    }

    /// Keeps these rows, which must be in ascending order, in place.
    pub(crate) fn retain_rows(&mut self, rows: &[u32]) {
        self.values.retain_rows(self.width, rows);
    }

    /// Returns the number of rows per parallel task, which is independent of the thread count.
    pub(crate) fn rows_per_chunk(&self) -> usize {
        Self::rows_per_chunk_for_width(self.width)
    }

    pub(super) fn rows_per_chunk_for_width(width: usize) -> usize {
        (CHUNK_VALUES / width).max(MIN_CHUNK_ROWS)
    }

    pub(crate) fn column_means(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.width];
        for row in self.rows() {
            for (sum, value) in sums.iter_mut().zip(row) {
                *sum += value;
            }
        }
        sums.into_iter()
            .map(|sum| sum / self.len().max(1) as f64)
            .collect()
    }

    /// The smallest and the largest value of each column.
    pub(crate) fn column_bounds(&self) -> Vec<(f64, f64)> {
        let mut bounds = vec![(f64::INFINITY, f64::NEG_INFINITY); self.width];
        for row in self.rows() {
            for ((low, high), &value) in bounds.iter_mut().zip(row) {
                *low = low.min(value);
                *high = high.max(value);
            }
        }
        bounds
    }
}

impl From<Matrix> for Vec<Vec<f64>> {
    fn from(matrix: Matrix) -> Self {
        matrix.rows().map(<[f64]>::to_vec).collect()
    }
}

impl TryFrom<Vec<Vec<f64>>> for Matrix {
    type Error = &'static str;

    fn try_from(rows: Vec<Vec<f64>>) -> Result<Self, Self::Error> {
        let width = rows.first().map_or(1, Vec::len);
        if width == 0 || rows.iter().any(|row| row.len() != width) {
            return Err("rows of numbers are empty or of unequal length");
        }
        Ok(Self::from_rows(width, rows))
    }
}
