//! Input from two-dimensional `ndarray` arrays and views.

use ndarray::{ArrayView2, ArrayViewMut2, AsArray, Axis, Ix2};

use crate::Result;
use crate::cluster::Label;
use crate::dataset::{Dataset, RowSource};
use crate::model::Model;

impl<T: Copy + Into<f64> + Sync> RowSource for ArrayView2<'_, T> {
    fn row_count(&self) -> usize {
        self.nrows()
    }

    fn column_count(&self) -> usize {
        self.ncols()
    }

    fn copy_rows(&self, first_row: usize, destination: &mut [f64]) {
        let row_count = destination.len() / self.ncols();
        let rows = self.slice_axis(Axis(0), (first_row..first_row + row_count).into());
        ArrayViewMut2::from_shape(rows.raw_dim(), destination)
            .expect("the destination holds whole rows")
            .zip_mut_with(&rows, |slot, &value| *slot = value.into());
    }
}

impl Dataset {
    /// [`from_rows`](Self::from_rows) for an array of shape (rows, features). It needs the cargo
    /// feature `ndarray`.
    ///
    /// `array` is a view or a reference to an array, with any memory order and strides. Its
    /// elements are `f64`, `f32` or another type that converts exactly to `f64`. They are copied
    /// once.
    pub fn from_array<'a, T: Copy + Into<f64> + Sync + 'a>(
        array: impl AsArray<'a, T, Ix2>,
    ) -> Result<Self> {
        let view: ArrayView2<T> = array.into();
        Self::from_row_source(&view)
    }
}

impl Model {
    /// [`classify_all`](Self::classify_all) for an array of shape (rows, features). It accepts the
    /// same arrays as [`Dataset::from_array`], and needs the cargo feature `ndarray`.
    #[doc(alias("predict"))]
    pub fn classify_array<'a, T: Copy + Into<f64> + Sync + 'a>(
        &self,
        array: impl AsArray<'a, T, Ix2>,
    ) -> Result<Vec<Label>> {
        let view: ArrayView2<T> = array.into();
        self.classify_rows(&view)
    }
}
