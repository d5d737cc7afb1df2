//! The lattice of a competitive layer, and its neighbourhood function.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::numeric::{LANES, Lane, Scores};

/// How the neurons of a competitive layer are laid out. They are numbered row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lattice {
    /// The number of rows of neurons, which is 1 for a chain.
    pub rows: usize,
    /// The number of neurons in each row.
    pub columns: usize,
}

impl Lattice {
    /// Returns a one-dimensional lattice: a single row of neurons.
    pub(crate) fn new_chain(neuron_count: usize) -> Self {
        Self {
            rows: 1,
            columns: neuron_count,
        }
    }

    pub(crate) fn len(self) -> usize {
        self.rows * self.columns
    }

    /// Returns the squared lattice distance between neurons `a` and `b`.
    pub(crate) fn compute_squared_distance(self, a: usize, b: usize) -> usize {
        self.compute_wrapped_squared_distance(a, b, false)
    }

    /// Returns the squared lattice distance, with the columns wrapping around if `is_ring`.
    pub(crate) fn compute_wrapped_squared_distance(
        self,
        a: usize,
        b: usize,
        is_ring: bool,
    ) -> usize {
        let row_offset = (a / self.columns).abs_diff(b / self.columns);
        let column_offset = (a % self.columns).abs_diff(b % self.columns);
        row_offset.pow(2) + self.wrap_column_offset(column_offset, is_ring).pow(2)
    }

    /// On a ring, returns the shorter of the two column distances.
    fn wrap_column_offset(self, column_offset: usize, is_ring: bool) -> usize {
        if is_ring {
            column_offset.min(self.columns - column_offset)
        } else {
            column_offset
        }
    }

    /// Yields the pairs of neurons that connect the last column to the first.
    pub(crate) fn iter_wraparound_edges(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.rows).map(move |row| (row * self.columns, (row + 1) * self.columns - 1))
    }

    /// Yields the up to eight neurons in the 3×3 square around `neuron`.
    pub(crate) fn iter_neighbours(self, neuron: usize) -> impl Iterator<Item = usize> {
        let adjacent_range =
            |index: usize, count: usize| index.saturating_sub(1)..count.min(index + 2);
        let square = adjacent_range(neuron / self.columns, self.rows).flat_map(move |row| {
            adjacent_range(neuron % self.columns, self.columns)
                .map(move |column| row * self.columns + column)
        });
        square.filter(move |&other| other != neuron)
    }

    /// As [`iter_neighbours`](Self::iter_neighbours), with the columns wrapping around if `is_ring`.
    pub(crate) fn iter_wrapped_neighbours(
        self,
        neuron: usize,
        is_ring: bool,
    ) -> impl Iterator<Item = usize> {
        let (row, column) = (neuron / self.columns, neuron % self.columns);
        let opposite_column = self.columns - 1 - column;
        // With fewer than three columns, the opposite one is already adjacent.
        let wraps = is_ring && self.columns > 2 && column.min(opposite_column) == 0;
        let wrapped_rows = if wraps {
            row.saturating_sub(1)..self.rows.min(row + 2)
        } else {
            0..0
        };
        self.iter_neighbours(neuron)
            .chain(wrapped_rows.map(move |row| row * self.columns + opposite_column))
    }

    /// Yields each pair of horizontally or vertically adjacent neurons once.
    pub(crate) fn iter_edges(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.len()).flat_map(move |a| {
            let adjacent = self
                .iter_neighbours(a)
                .filter(move |&b| b > a && self.compute_squared_distance(a, b) == 1);
            adjacent.map(move |b| (a, b))
        })
    }
}

/// The neighbourhood function h: how the weight update decreases with lattice distance from the
/// winner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Neighbourhood {
    /// A Gaussian whose standard deviation is the radius.
    Gaussian,
    /// 1 within the radius, and 0 beyond it.
    Bubble,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct NeighbourhoodKernel {
    pub radius: f64,
    pub shape: Neighbourhood,
    pub is_ring: bool,
}

impl NeighbourhoodKernel {
    /// Returns h for a neuron at `squared_distance` from the winner.
    pub fn evaluate_at(self, squared_distance: usize) -> f64 {
        // Smaller values of h are flushed to 0. They are far below the rounding error of any
        // weight, and subnormal arithmetic is slow.
        const MIN_STRENGTH: f64 = 1e-30;
        // Keeps a neuron exactly at the radius inside the bubble despite rounding error.
        const EDGE_TOLERANCE: f64 = 1e-9;
        if squared_distance == 0 {
            return 1.0;
        }
        let squared = squared_distance as f64;
        let strength = match self.shape {
            Neighbourhood::Bubble if squared.sqrt() <= self.radius + EDGE_TOLERANCE => 1.0,
            Neighbourhood::Bubble => 0.0,
            Neighbourhood::Gaussian => (-squared / (2.0 * self.radius * self.radius)).exp(),
        };
        if strength < MIN_STRENGTH {
            0.0
        } else {
            strength
        }
    }
}

/// Up to this many neurons, the coefficients of every winner are cached and fit in the CPU cache.
const MAX_CACHED_WINNERS: usize = 160;
/// Coefficients are copied in blocks of this length, as a fixed-size copy takes few instructions.
const COPY_LENGTH: usize = 16;

#[derive(Clone)]
struct CachedCoefficients {
    /// The winner that the coefficients belong to, or `usize::MAX` if they are not computed yet.
    winner: usize,
    coefficients: Scores,
}

/// The update coefficient η·h for every lattice offset from the winner, precomputed so that a
/// presentation only copies values.
#[derive(Clone)]
pub(super) struct NeighbourhoodTable {
    lattice: Lattice,
    /// One table row per lattice row offset, from the most negative column offset to the most
    /// positive.
    table: Vec<f64>,
    /// The neurons that this table serves. The range starts at a SIMD block boundary.
    neurons: Range<usize>,
    cache: Vec<CachedCoefficients>,
}

impl NeighbourhoodTable {
    /// Creates one table for each range of neurons between consecutive `boundaries`.
    pub fn create_per_shard(
        lattice: Lattice,
        kernel: NeighbourhoodKernel,
        rate: f64,
        boundaries: &[usize],
    ) -> Vec<Self> {
        let Lattice { rows, columns } = lattice;
        let table_row = |row: usize| {
            (0..2 * columns - 1).map(move |column| {
                let column_offset =
                    lattice.wrap_column_offset(column.abs_diff(columns - 1), kernel.is_ring);
                rate * kernel.evaluate_at(row.pow(2) + column_offset.pow(2))
            })
        };
        let table: Vec<f64> = (0..rows)
            .flat_map(table_row)
            .chain([0.0; COPY_LENGTH])
            .collect();
        let cache_size = if lattice.len() <= MAX_CACHED_WINNERS {
            lattice.len()
        } else {
            1
        };
        let empty_entry = CachedCoefficients {
            winner: usize::MAX,
            coefficients: Scores::default(),
        };
        let create_table = |ends: &[usize]| Self {
            lattice,
            table: table.clone(),
            neurons: ends[0]..ends[1],
            cache: vec![empty_entry.clone(); cache_size],
        };
        boundaries.windows(2).map(create_table).collect()
    }

    pub fn first_neuron(&self) -> usize {
        self.neurons.start
    }

    /// Returns η·h for each neuron of this shard when `winner` wins.
    #[inline(always)]
    pub fn get_coefficients(&mut self, winner: usize) -> &[Lane] {
        let Lattice { rows, columns } = self.lattice;
        let cache_index = winner.min(self.cache.len() - 1);
        let CachedCoefficients {
            winner: cached_winner,
            coefficients,
        } = &mut self.cache[cache_index];
        if std::mem::replace(cached_winner, winner) != winner {
            coefficients.resize(rows * columns + COPY_LENGTH);
            for row in self.neurons.start / columns..self.neurons.end.div_ceil(columns) {
                let row_start = row.abs_diff(winner / columns) * (2 * columns - 1);
                let table_row = &self.table[row_start + columns - 1 - winner % columns..];
                // The last copy may run past the end of this row. The next row overwrites that.
                for offset in (0..columns).step_by(COPY_LENGTH) {
                    coefficients.values_mut()[row * columns + offset..][..COPY_LENGTH]
                        .copy_from_slice(&table_row[offset..offset + COPY_LENGTH]);
                }
            }
            coefficients.values_mut()[rows * columns..][..LANES].fill(0.0);
        }
        &coefficients.0[self.neurons.start / LANES..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::assert_close;

    /// ```text
    /// 0  1  2  3
    /// 4  5  6  7
    /// 8  9 10 11
    /// ```
    const GRID: Lattice = Lattice {
        rows: 3,
        columns: 4,
    };

    #[test]
    fn distance_is_euclidean_and_a_ring_wraps_only_the_columns() {
        // Neurons 0 and 11 are 2 rows and 3 columns apart, or 1 column on a ring.
        assert_eq!(GRID.compute_squared_distance(0, 11), 4 + 9);
        assert_eq!(GRID.compute_wrapped_squared_distance(0, 11, true), 4 + 1);
    }

    #[test]
    fn neighbours_include_diagonals_and_edges_do_not() {
        assert_eq!(
            Vec::from_iter(GRID.iter_neighbours(5)),
            [0, 1, 2, 4, 6, 8, 9, 10]
        );
        assert_eq!(Vec::from_iter(GRID.iter_neighbours(3)), [2, 6, 7]);
        // Each of 3 rows has 3 edges, and each of 4 columns has 2.
        assert_eq!(GRID.iter_edges().count(), 3 * 3 + 4 * 2);
    }

    #[test]
    fn kernel_decreases_with_lattice_distance() {
        let evaluate_kernel = |shape, radius| {
            let kernel = NeighbourhoodKernel {
                radius,
                shape,
                is_ring: false,
            };
            [0, 4, 5].map(|squared_distance| kernel.evaluate_at(squared_distance))
        };
        // h = exp(−d² / (2 · 2²)).
        assert_close(
            &evaluate_kernel(Neighbourhood::Gaussian, 2.0),
            &[0.0, -4.0 / 8.0, -5.0 / 8.0].map(f64::exp),
        );
        // √4 ≤ 2 < √5.
        assert_eq!(evaluate_kernel(Neighbourhood::Bubble, 2.0), [1.0, 1.0, 0.0]);
        // A radius of 0 is winner-takes-all.
        assert_eq!(
            evaluate_kernel(Neighbourhood::Gaussian, 0.0),
            [1.0, 0.0, 0.0]
        );
    }
}
