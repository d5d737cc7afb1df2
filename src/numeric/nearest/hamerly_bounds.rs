//! Distance bounds after Hamerly (2010): how far the centroids may drift before a row's nearest one
//! can change. They let late iterations of Lloyd's algorithm skip most rows.

use crate::numeric::matrix::Matrix;
use crate::numeric::points::Points;
use crate::numeric::quantisation::{TILE_ROWS, TileColumn};
use crate::numeric::scalar::squared_distance;

/// The relative error allowed for the drift, which covers its rounding to `f32`.
const DRIFT_RELATIVE_ERROR: f64 = 1e-6;

#[derive(Clone)]
pub(crate) struct HamerlyBounds {
    /// For each row, the drift up to which its label stays valid.
    limits: Vec<TileColumn>,
    /// An upper bound on how much centroid moves have reduced any row's margin, in the prefilter's
    /// units.
    drift: f64,
    centroids: Matrix,
}

/// The bounds of a range of tiles.
pub(crate) struct TileBounds<'a> {
    pub(super) limits: &'a mut [TileColumn],
    /// The drift, rounded down and up.
    pub(super) min_drift: f32,
    pub(super) max_drift: f32,
}

impl HamerlyBounds {
    /// Creates bounds that are invalid for every row.
    pub fn new(points: &Points, centroids: &Matrix) -> Self {
        Self {
            limits: vec![TileColumn([0.0; TILE_ROWS]); points.len().div_ceil(TILE_ROWS)],
            drift: 0.0,
            centroids: centroids.clone(),
        }
    }

    /// Adds the two largest centroid moves to the drift. The number of `centroids` must be
    /// unchanged.
    pub fn update_drift(&mut self, points: &Points, centroids: &Matrix) {
        // At worst, a row's centroid moves away from it while another moves towards it.
        let mut largest_moves = [0.0; 2];
        for (old, new) in self.centroids.rows().zip(centroids.rows()) {
            let distance = squared_distance(old, new).sqrt();
            largest_moves = [
                distance.max(largest_moves[0]),
                distance.min(largest_moves[0]).max(largest_moves[1]),
            ];
        }
        self.drift += (largest_moves[0] + largest_moves[1]) * points.prefilter().scale;
        self.centroids.clone_from(centroids);
    }

    /// Call this when a row gets a label other than its nearest centroid's.
    pub fn invalidate_row(&mut self, row: usize) {
        self.limits[row / TILE_ROWS].0[row % TILE_ROWS] = 0.0;
    }

    /// Splits the bounds into chunks of `chunk_rows` rows, which must be a multiple of the tile
    /// size.
    pub(super) fn split_chunks(
        &mut self,
        chunk_rows: usize,
    ) -> impl Iterator<Item = TileBounds<'_>> {
        let drift = self.drift;
        self.limits
            .chunks_mut(chunk_rows / TILE_ROWS)
            .map(move |limits| TileBounds {
                limits,
                min_drift: (drift * (1.0 - DRIFT_RELATIVE_ERROR)) as f32,
                max_drift: (drift * (1.0 + DRIFT_RELATIVE_ERROR)) as f32,
            })
    }
}
