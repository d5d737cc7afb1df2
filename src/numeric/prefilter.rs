//! A reduced-precision copy of the rows, which determines the nearest prototype of most of them.

use std::ops::Range;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::blocks::LANES;
use super::distances::transpose_8x8;
use super::mixed_matrix::MixedMatrix;
use super::quantisation::{PrefilterPrecision, TILE_ROWS, TileColumn, quantise_tile};
use super::random;
use super::row_layout::RowLayout;
use super::scalar::squared_distance;
use super::simd::vectorised;
use crate::huge_page_buffer::HugePageBuffer;

/// Rows sampled to estimate the centre and the scale. A poor estimate costs only speed.
const SAMPLED_ROWS: usize = 256;

/// The range of the absolute values, ignoring zeros.
#[derive(Clone, Copy)]
pub(super) struct MagnitudeRange {
    pub min: f64,
    pub max: f64,
}

impl MagnitudeRange {
    const NONE: Self = Self {
        min: f64::INFINITY,
        max: 0.0,
    };

    /// Returns the smallest non-zero and the largest absolute value. The minimum is infinite if all
    /// values are 0.
    #[inline(always)]
    pub fn from_values(values: &[f64]) -> Self {
        // Comparing bits as integers lets the loop be vectorised. Subtracting 1 wraps 0 to the
        // maximum.
        let mut low = u64::MAX;
        let mut high = 0;
        for value in values {
            let magnitude_bits = value.abs().to_bits();
            low = low.min(magnitude_bits.wrapping_sub(1));
            high = high.max(magnitude_bits);
        }
        Self {
            min: low.checked_add(1).map_or(f64::INFINITY, f64::from_bits),
            max: f64::from_bits(high),
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }
}

/// The rows as (x − centre) · scale, which brings their norms near 1. A one-hot feature's centre is
/// its off value, so that it contributes nothing when off.
pub(super) struct Prefilter {
    /// Each tile has the columns of the numeric features, followed by one column of row norms.
    pub tile_columns: HugePageBuffer<TileColumn>,
    pub precision: PrefilterPrecision,
    pub centre: Vec<f64>,
    pub scale: f64,
    /// The range of the original, unscaled values.
    pub magnitudes: MagnitudeRange,
}

impl Prefilter {
    /// Centres the rows and scales them to unit total variance, both estimated from a sample, and
    /// stores them as reduced-precision tiles.
    pub fn new(rows: &MixedMatrix) -> Self {
        let layout = rows.layout();
        let numeric_count = layout.numeric_features.len();
        let sample_size = SAMPLED_ROWS.min(rows.rows_per_chunk());
        let sample = rows.select_dense_rows(&random::sample_indices(rows.len(), sample_size, 0));
        let mut centre = sample.column_means();
        let total_variance = sample
            .rows()
            .map(|row| squared_distance(row, &centre))
            .sum::<f64>()
            / sample.len() as f64;
        let scale = if total_variance > 0.0 {
            1.0 / total_variance.sqrt()
        } else {
            1.0
        };
        let mut one_hot_magnitudes = MagnitudeRange::NONE;
        for feature in layout.one_hot_features() {
            centre[feature] = layout.off[feature];
            one_hot_magnitudes = one_hot_magnitudes.union(MagnitudeRange::from_values(&[
                layout.off[feature],
                layout.on[feature],
            ]));
        }
        let transform = TileTransform {
            centre: layout
                .numeric_features
                .iter()
                .map(|&feature| centre[feature])
                .collect(),
            scale,
            one_hot_squared_norm: (max_one_hot_squared_norm(layout) * scale * scale) as f32,
        };
        let precision = PrefilterPrecision::for_feature_count(numeric_count);
        let fill = |floats: &mut Vec<TileColumn>, (index, tile): (usize, &mut [TileColumn])| {
            let numbers =
                rows.get_numbers(index * TILE_ROWS..rows.len().min((index + 1) * TILE_ROWS));
            if precision == PrefilterPrecision::F32 {
                return vectorised!(simd => fill_tile(simd, tile, numbers, &transform));
            }
            floats.resize(numeric_count + 1, TileColumn([0.0; TILE_ROWS]));
            let magnitudes = vectorised!(simd => fill_tile(simd, floats, numbers, &transform));
            vectorised!(simd => quantise_tile(simd, floats, tile));
            magnitudes
        };
        let columns_per_tile = precision.column_count(numeric_count) + 1;
        let mut tile_columns =
            HugePageBuffer::zeroed(rows.len().div_ceil(TILE_ROWS) * columns_per_tile);
        let magnitudes = tile_columns
            .par_chunks_mut(columns_per_tile)
            .enumerate()
            .with_min_len(rows.rows_per_chunk() / TILE_ROWS)
            .map_init(Vec::new, fill)
            .reduce(|| one_hot_magnitudes, MagnitudeRange::union);
        Self {
            tile_columns,
            precision,
            centre,
            scale,
            magnitudes,
        }
    }
}

/// Returns the most that the one-hot columns can add to a row's squared norm.
fn max_one_hot_squared_norm(layout: &RowLayout) -> f64 {
    let squared_step = |feature: usize| (layout.on[feature] - layout.off[feature]).powi(2);
    let column_max = |column: &Range<usize>| column.clone().map(squared_step).fold(0.0, f64::max);
    layout.one_hot_columns.iter().map(column_max).sum()
}

/// The centring and scaling that is applied to each tile.
struct TileTransform {
    /// One value per numeric feature.
    centre: Vec<f64>,
    scale: f64,
    one_hot_squared_norm: f32,
}

/// Writes `rows` to `tile` as centred and scaled `f32` columns with their norms, and returns the
/// range of the input.
#[simd]
fn fill_tile<S: Simd>(
    simd: S,
    tile: &mut [TileColumn],
    rows: &[f64],
    transform: &TileTransform,
) -> MagnitudeRange {
    let TileTransform { centre, scale, .. } = transform;
    let numeric_count = centre.len();
    let to_scaled_f32 = |value: f64, centre: f64| ((value - centre) * scale) as f32;
    let mut magnitudes = MagnitudeRange::NONE;
    for (first, rows) in (0..)
        .step_by(LANES)
        .zip(rows.chunks(LANES * numeric_count.max(1)))
    {
        // This also loads the rows into the cache, in sequential order.
        magnitudes = magnitudes.union(MagnitudeRange::from_values(rows));
        let is_full_block = rows.len() == LANES * numeric_count;
        let transposed_count = if is_full_block {
            numeric_count - numeric_count % LANES
        } else {
            0
        };
        for start in (0..transposed_count).step_by(LANES) {
            let centre = &centre[start..start + LANES];
            let mut square = [f32x8::splat(simd, 0.0); LANES];
            for (row, slot) in square.iter_mut().enumerate() {
                let values = &rows[row * numeric_count + start..][..LANES];
                *slot = f32x8::from_fn(simd, |lane| to_scaled_f32(values[lane], centre[lane]));
            }
            for (column, values) in tile[start..start + LANES]
                .iter_mut()
                .zip(transpose_8x8(square))
            {
                values.store_slice(&mut column.0[first..first + LANES]);
            }
        }
        for feature in transposed_count..numeric_count {
            let values = rows[feature..].iter().step_by(numeric_count);
            for (slot, &value) in tile[feature].0[first..].iter_mut().zip(values) {
                *slot = to_scaled_f32(value, centre[feature]);
            }
        }
    }
    let mut squares = [transform.one_hot_squared_norm; TILE_ROWS];
    for column in &tile[..numeric_count] {
        for (sum, value) in squares.iter_mut().zip(&column.0) {
            *sum += value * value;
        }
    }
    tile[numeric_count] = TileColumn(squares.map(f32::sqrt));
    magnitudes
}
