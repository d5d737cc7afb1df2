//! A matrix of numeric and one-hot features, which stores each one-hot column as one integer code.
//!
//! At most one feature of such a column is on, so a row stores only its index. Most code reads
//! dense rows, which are expanded on demand and give bit-identical results to a [`Matrix`].

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::matrix::Matrix;
use super::row_layout::{MISSING_CODE, RowLayout};
use super::scalar::has_missing;
use crate::huge_page_buffer::HugePageBuffer;
use crate::parallel::Parallel;
use crate::{Error, Result};

#[derive(Clone)]
pub(crate) struct MixedMatrix {
    len: usize,
    /// The numeric features. It has no rows if there are none.
    numbers: Matrix,
    /// The index of the feature that is on, by row and then by one-hot column.
    codes: HugePageBuffer<u32>,
    layout: RowLayout,
}

/// A mutable chunk of rows, for one thread.
pub(crate) struct RowsMut<'a> {
    pub rows: Range<usize>,
    numbers: &'a mut [f64],
    codes: &'a mut [u32],
    layout: &'a RowLayout,
}

impl RowsMut<'_> {
    /// Returns the numbers and codes of the row at `index`, which must be in `rows`.
    #[inline]
    pub fn row_mut(&mut self, index: usize) -> (&mut [f64], &mut [u32]) {
        let RowLayout {
            numeric_features,
            one_hot_columns,
            ..
        } = self.layout;
        let offset = index - self.rows.start;
        (
            &mut self.numbers[offset * numeric_features.len()..][..numeric_features.len()],
            &mut self.codes[offset * one_hot_columns.len()..][..one_hot_columns.len()],
        )
    }
}

impl From<Matrix> for MixedMatrix {
    fn from(numbers: Matrix) -> Self {
        Self {
            len: numbers.len(),
            layout: RowLayout::new(numbers.width(), Vec::new()),
            codes: HugePageBuffer::Heap(Vec::new()),
            numbers,
        }
    }
}

impl MixedMatrix {
    /// Creates `len` rows with these `numbers` and zeroed codes, which the caller must set.
    pub fn with_numbers(len: usize, numbers: Matrix, layout: RowLayout) -> Result<Self> {
        Ok(Self {
            codes: HugePageBuffer::try_zeroed(len * layout.one_hot_columns.len())
                .map_err(Error::map_io("hold the table"))?,
            len,
            numbers,
            layout,
        })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of features.
    pub fn feature_count(&self) -> usize {
        self.layout.off.len()
    }

    pub fn layout(&self) -> &RowLayout {
        &self.layout
    }

    #[inline]
    pub fn has_one_hot_columns(&self) -> bool {
        !self.layout.one_hot_columns.is_empty()
    }

    /// The numeric features of all rows.
    pub fn numbers(&self) -> &Matrix {
        &self.numbers
    }

    /// Returns the numeric features of `rows`.
    #[inline(always)]
    pub fn get_numbers(&self, rows: Range<usize>) -> &[f64] {
        let count = self.layout.numeric_features.len();
        &self.numbers.values()[rows.start * count..rows.end * count]
    }

    /// Returns the one-hot codes of `rows`.
    #[inline]
    pub fn get_codes(&self, rows: Range<usize>) -> &[u32] {
        let count = self.layout.one_hot_columns.len();
        &self.codes[rows.start * count..rows.end * count]
    }

    /// Splits `rows` into mutable chunks of `size` rows.
    pub fn chunks_mut(&mut self, rows: Range<usize>, size: usize) -> Vec<RowsMut<'_>> {
        let numbers_per_row = self.layout.numeric_features.len();
        let codes_per_row = self.layout.one_hot_columns.len();
        let mut numbers = &mut self.numbers.values_mut()[rows.start * numbers_per_row..];
        let mut codes = &mut self.codes[rows.start * codes_per_row..];
        let split_chunk = |first: usize| {
            let rows = first..rows.end.min(first + size);
            Some(RowsMut {
                numbers: numbers.split_off_mut(..rows.len() * numbers_per_row)?,
                codes: codes.split_off_mut(..rows.len() * codes_per_row)?,
                layout: &self.layout,
                rows,
            })
        };
        rows.clone().step_by(size).map_while(split_chunk).collect()
    }

    /// Writes the dense row at `index` to `row`.
    #[inline]
    pub fn read_row(&self, index: usize, row: &mut [f64]) {
        let range = index..index + 1;
        self.layout
            .expand_row(self.get_numbers(range.clone()), self.get_codes(range), row);
    }

    /// Returns dense `rows` in row-major order, expanding them into `buffer` if there are one-hot
    /// columns.
    #[inline(always)]
    pub fn get_dense_rows<'a>(&'a self, rows: Range<usize>, buffer: &'a mut Vec<f64>) -> &'a [f64] {
        if self.has_one_hot_columns() {
            self.expand_rows(rows, buffer)
        } else {
            self.get_numbers(rows)
        }
    }

    /// Marked cold to keep it out of callers' loops, which it would slow down for purely numeric
    /// rows.
    #[cold]
    fn expand_rows<'a>(&self, rows: Range<usize>, buffer: &'a mut Vec<f64>) -> &'a [f64] {
        buffer.resize(rows.len() * self.feature_count(), 0.0);
        for (index, row) in rows.zip(buffer.chunks_exact_mut(self.feature_count())) {
            self.read_row(index, row);
        }
        buffer
    }

    #[inline(always)]
    pub fn get_dense_row<'a>(&'a self, index: usize, buffer: &'a mut Vec<f64>) -> &'a [f64] {
        self.get_dense_rows(index..index + 1, buffer)
    }

    /// Returns one dense row, and may allocate. In a loop, use
    /// [`get_dense_row`](Self::get_dense_row), which reuses a buffer.
    pub fn row(&self, index: usize) -> Cow<'_, [f64]> {
        if !self.has_one_hot_columns() {
            return Cow::Borrowed(self.numbers.row(index));
        }
        let mut row = vec![0.0; self.feature_count()];
        self.read_row(index, &mut row);
        Cow::Owned(row)
    }

    /// Returns `rows` as a dense matrix.
    pub fn select_dense_rows(&self, rows: &[usize]) -> Matrix {
        if !self.has_one_hot_columns() {
            return self.numbers.select_rows(rows);
        }
        let mut selected = Matrix::zeros(rows.len(), self.feature_count());
        for (&index, row) in rows.iter().zip(selected.rows_mut()) {
            self.read_row(index, row);
        }
        selected
    }

    /// Returns all rows as a dense matrix, which is affordable only for a sample.
    pub fn to_dense(&self) -> Cow<'_, Matrix> {
        if self.has_one_hot_columns() {
            Cow::Owned(self.select_dense_rows(&Vec::from_iter(0..self.len)))
        } else {
            Cow::Borrowed(&self.numbers)
        }
    }

    /// Expands the one-hot columns, so that their features can take any value.
    pub fn expand_one_hot_columns(&mut self) -> Result<()> {
        if !self.has_one_hot_columns() {
            return Ok(());
        }
        let mut dense = Matrix::try_zeros(self.len, self.feature_count())?;
        let rows = dense
            .values_mut()
            .par_chunks_mut(self.feature_count())
            .enumerate();
        rows.with_min_len(self.rows_per_chunk())
            .for_each(|(index, row)| self.read_row(index, row));
        *self = dense.into();
        Ok(())
    }

    /// Returns `rows` in the same compact layout.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let codes = rows.iter().flat_map(|&row| self.get_codes(row..row + 1));
        Self {
            len: rows.len(),
            numbers: if self.layout.numeric_features.is_empty() {
                self.numbers.clone()
            } else {
                self.numbers.select_rows(rows)
            },
            codes: HugePageBuffer::Heap(codes.copied().collect()),
            layout: self.layout.clone(),
        }
    }

    /// Keeps these rows, which must be in ascending order, in place.
    pub fn retain_rows(&mut self, rows: &[u32]) {
        if !self.layout.numeric_features.is_empty() {
            self.numbers.retain_rows(rows);
        }
        self.codes
            .retain_rows(self.layout.one_hot_columns.len(), rows);
        self.len = rows.len();
    }

    /// Returns the number of rows per parallel task, which is independent of the thread count and
    /// the layout.
    pub fn rows_per_chunk(&self) -> usize {
        Matrix::rows_per_chunk_for_width(self.feature_count())
    }

    /// Runs `process` on fixed chunks of rows in parallel, and returns the results in row order.
    pub fn map_chunks<T: Send>(&self, process: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
        let size = self.rows_per_chunk();
        (0..self.len.div_ceil(size))
            .par_map(|chunk| process(chunk * size..self.len.min((chunk + 1) * size)))
    }

    /// Replaces each value by `transform(feature, value)`.
    pub fn transform_values(&mut self, transform: impl Fn(usize, f64) -> f64 + Sync) {
        let RowLayout {
            numeric_features,
            one_hot_columns,
            off,
            on,
        } = &mut self.layout;
        for feature in one_hot_columns.iter().flat_map(Range::clone) {
            off[feature] = transform(feature, off[feature]);
            on[feature] = transform(feature, on[feature]);
        }
        let numeric_count = self.numbers.width();
        let chunk_size = self.numbers.rows_per_chunk() * numeric_count;
        let chunks = self.numbers.values_mut().chunks_mut(chunk_size);
        chunks.par_for_each(|chunk| {
            for row in chunk.chunks_exact_mut(numeric_count) {
                for (value, &feature) in row.iter_mut().zip(numeric_features.iter()) {
                    *value = transform(feature, *value);
                }
            }
        });
    }

    /// Clones in parallel, and fails if the copy does not fit in memory.
    pub fn try_clone(&self) -> Result<Self> {
        let mut numbers = Matrix::try_zeros(self.numbers.len(), self.numbers.width())?;
        let chunk_size = numbers.rows_per_chunk() * numbers.width();
        let chunks = numbers.values_mut().chunks_mut(chunk_size);
        chunks
            .zip(self.numbers.values().chunks(chunk_size))
            .par_for_each(|(to, from)| to.copy_from_slice(from));
        let mut copy = Self::with_numbers(self.len, numbers, self.layout.clone())?;
        copy.codes.copy_from_slice(&self.codes);
        Ok(copy)
    }

    /// Calls `update` with each row's index and dense values, and returns its results. It may
    /// change numeric features, and impute a missing one-hot column by turning on at most one of
    /// its features.
    pub fn update_rows(&mut self, update: impl Fn(usize, &mut [f64]) -> bool + Sync) -> Vec<bool> {
        let update_chunk = |mut chunk: RowsMut| {
            let layout = chunk.layout;
            let mut row = vec![0.0; layout.off.len()];
            Vec::from_iter(chunk.rows.clone().map(|index| {
                let (numbers, codes) = chunk.row_mut(index);
                if codes.is_empty() {
                    return update(index, numbers);
                }
                layout.expand_row(numbers, codes, &mut row);
                let result = update(index, &mut row);
                layout.store_row(&row, numbers, codes);
                result
            }))
        };
        let chunks = self.chunks_mut(0..self.len, self.rows_per_chunk());
        let results: Vec<Vec<bool>> = chunks.par_map(update_chunk);
        results.concat()
    }

    pub fn has_missing(&self) -> bool {
        self.codes.contains(&MISSING_CODE) || self.numbers.rows().any(has_missing)
    }

    /// Returns each (one-hot feature, value) pair that occurs in some row.
    pub fn list_one_hot_values(&self) -> Vec<(usize, f64)> {
        let RowLayout {
            one_hot_columns,
            off,
            on,
            ..
        } = &self.layout;
        let mut on_counts = vec![0; self.feature_count()];
        let mut missing_counts = vec![0; one_hot_columns.len()];
        for codes in self.codes.chunks_exact(one_hot_columns.len().max(1)) {
            for (missing_count, &code) in missing_counts.iter_mut().zip(codes) {
                match on_counts.get_mut(code as usize) {
                    Some(count) => *count += 1,
                    None => *missing_count += usize::from(code == MISSING_CODE),
                }
            }
        }
        let mut values = Vec::new();
        for (column, missing_count) in one_hot_columns.iter().zip(missing_counts) {
            for feature in column.clone() {
                if on_counts[feature] > 0 {
                    values.push((feature, on[feature]));
                }
                if on_counts[feature] + missing_count < self.len {
                    values.push((feature, off[feature]));
                }
            }
        }
        values
    }

    /// Returns the minimum and maximum of each feature, ignoring missing values.
    pub fn feature_bounds(&self) -> Vec<(f64, f64)> {
        let mut bounds = vec![(f64::INFINITY, f64::NEG_INFINITY); self.feature_count()];
        for (&feature, range) in self
            .layout
            .numeric_features
            .iter()
            .zip(self.numbers.column_bounds())
        {
            bounds[feature] = range;
        }
        for (feature, value) in self.list_one_hot_values() {
            let (low, high) = bounds[feature];
            bounds[feature] = (low.min(value), high.max(value));
        }
        bounds
    }
}
