//! The order in which rows are presented.

use rand::seq::SliceRandom;

use crate::numeric::{PENDING, RngStream, random};

/// The order in which rows are presented.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum RowOrder {
    /// The order of the input.
    File,
    /// Shuffled anew for each epoch.
    Shuffle,
}

pub(super) struct PresentationOrder {
    row_count: usize,
    /// The shuffle seed, or `None` for input order.
    seed: Option<u64>,
    /// The most recently used epoch, and its permutation.
    cached_permutation: Option<(usize, Vec<u32>)>,
}

/// A clone omits the permutation and regenerates it on demand, which keeps checkpoints small.
impl Clone for PresentationOrder {
    fn clone(&self) -> Self {
        Self {
            cached_permutation: None,
            ..*self
        }
    }
}

impl PresentationOrder {
    pub fn new(row_count: usize, order: RowOrder, seed: u64) -> Self {
        Self {
            row_count,
            seed: (order == RowOrder::Shuffle).then_some(seed),
            cached_permutation: None,
        }
    }

    pub fn is_shuffled(&self) -> bool {
        self.seed.is_some()
    }

    /// Returns the index of the row that is presented at `position` in `epoch`.
    #[inline]
    pub fn get_row_index(&mut self, epoch: usize, position: usize) -> usize {
        match (&self.cached_permutation, self.seed) {
            (_, None) => position,
            (Some((cached_epoch, permutation)), _) if *cached_epoch == epoch => {
                permutation[position] as usize
            }
            (_, Some(seed)) => self.generate_permutation(seed, epoch)[position] as usize,
        }
    }

    #[cold]
    fn generate_permutation(&mut self, seed: u64, epoch: usize) -> &[u32] {
        let mut permutation: Vec<u32> = (0..self.row_count as u32).collect();
        permutation.shuffle(&mut random::create_rng(seed, RngStream::RowOrder { epoch }));
        &self.cached_permutation.insert((epoch, permutation)).1
    }

    /// During the first epoch, sets the labels of rows from `position` onwards to `PENDING`.
    pub fn mark_unseen_pending(&mut self, epoch: usize, position: usize, labels: &mut [u32]) {
        if epoch == 0 {
            for position in position..self.row_count {
                labels[self.get_row_index(0, position)] = PENDING;
            }
        }
    }
}
