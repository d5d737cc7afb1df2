//! Maps between point indices and source row indices.

use std::sync::Arc;

use crate::numeric::MixedMatrix;

/// The source row of each point, in ascending order. The default is the identity map.
#[derive(Clone, Default)]
pub(crate) struct RowMap(Option<Arc<[u32]>>);

impl From<Option<Vec<u32>>> for RowMap {
    fn from(rows: Option<Vec<u32>>) -> Self {
        Self(rows.map(Arc::from))
    }
}

impl RowMap {
    pub fn row(&self, point: usize) -> usize {
        self.0.as_ref().map_or(point, |rows| rows[point] as usize)
    }

    pub fn point(&self, row: usize) -> Option<usize> {
        self.0
            .as_ref()
            .map_or(Some(row), |rows| rows.binary_search(&(row as u32)).ok())
    }

    /// Removes the unused rows from `values`, which has all of the source's rows.
    pub(crate) fn retain_used_rows(&self, values: &mut MixedMatrix) {
        if let Some(rows) = &self.0 {
            values.retain_rows(rows);
        }
    }

    /// Returns the map for a subset of the points.
    pub(crate) fn select(&self, points: &[usize]) -> Self {
        Self(Some(
            points.iter().map(|&point| self.row(point) as u32).collect(),
        ))
    }
}
