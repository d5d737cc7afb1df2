//! Seeded random sampling that is reproducible on every machine.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub(crate) type SeededRng = Xoshiro256PlusPlus;

/// Identifies an independent random stream, so that draws for one purpose never shift those for
/// another.
#[derive(Clone, Copy)]
pub(crate) enum RngStream {
    Initialisation,
    Sample,
    Search,
    NullDataset(usize),
    RowOrder { epoch: usize },
}

/// Returns a generator whose sequence is determined by `seed` and `stream`, and differs between
/// streams.
pub(crate) fn create_rng(seed: u64, stream: RngStream) -> SeededRng {
    let salt = match stream {
        RngStream::Initialisation => 1,
        RngStream::Sample => 2,
        RngStream::Search => 3,
        RngStream::NullDataset(index) => 4 + 8 * index as u64,
        RngStream::RowOrder { epoch } => 5 + 8 * epoch as u64,
    };
    SeededRng::seed_from_u64(SeededRng::seed_from_u64(seed).random::<u64>() ^ salt)
}

/// Samples at most `max_count` indices below `count` without replacement, in ascending order.
pub(crate) fn sample_indices(count: usize, max_count: usize, seed: u64) -> Vec<usize> {
    if count <= max_count {
        return (0..count).collect();
    }
    let mut chosen =
        rand::seq::index::sample(&mut create_rng(seed, RngStream::Sample), count, max_count)
            .into_vec();
    chosen.sort_unstable();
    chosen
}

/// Chooses an item with probability proportional to its weight. Returns `None` if all weights are
/// 0.
pub(crate) fn choose_weighted(
    rng: &mut SeededRng,
    items: impl Iterator<Item = (usize, f64)> + Clone,
) -> Option<usize> {
    let mut remaining = rng.random::<f64>() * items.clone().map(|(_, weight)| weight).sum::<f64>();
    let mut chosen = None;
    for (item, weight) in items.filter(|(_, weight)| *weight > 0.0) {
        chosen = Some(item);
        remaining -= weight;
        if remaining < 0.0 {
            break;
        }
    }
    chosen
}

/// Draws from the standard normal distribution, by the Box-Muller transform.
pub(crate) fn sample_normal(rng: &mut SeededRng) -> f64 {
    let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
    let angle = std::f64::consts::TAU * rng.random::<f64>();
    radius * angle.cos()
}
