//! A caller's matrix of any element type and memory order, read in blocks of rows.

/// A matrix that converts its rows to `f64` directly into the destination buffer, so that no input
/// type needs an intermediate copy.
pub(crate) trait RowSource: Sync {
    fn row_count(&self) -> usize;

    fn column_count(&self) -> usize;

    /// Fills `destination`, which holds whole rows in row-major order, starting at `first_row`.
    fn copy_rows(&self, first_row: usize, destination: &mut [f64]);
}

/// A slice in row-major order.
pub(crate) struct RowMajorSlice<'a, T> {
    values: &'a [T],
    column_count: usize,
}

impl<'a, T> RowMajorSlice<'a, T> {
    /// Returns `None` unless `column_count` is positive and divides the length of `values`.
    pub fn new(values: &'a [T], column_count: usize) -> Option<Self> {
        (values.len().checked_rem(column_count) == Some(0)).then_some(Self {
            values,
            column_count,
        })
    }
}

impl<T: Copy + Into<f64> + Sync> RowSource for RowMajorSlice<'_, T> {
    fn row_count(&self) -> usize {
        self.values.len() / self.column_count
    }

    fn column_count(&self) -> usize {
        self.column_count
    }

    fn copy_rows(&self, first_row: usize, destination: &mut [f64]) {
        let values = &self.values[first_row * self.column_count..];
        for (slot, &value) in destination.iter_mut().zip(values) {
            *slot = value.into();
        }
    }
}
