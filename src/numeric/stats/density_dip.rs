//! Measures the density dip between two modes of one-dimensional data.

use crate::numeric::scalar::find_first_max;

/// A histogram bin, compared with the lower of the peaks on each side of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DensityDip {
    /// The peak's count minus the bin's, in Poisson standard errors.
    pub depth: f64,
    /// The bin's count as a fraction of the peak's.
    pub density_ratio: f64,
}

impl DensityDip {
    pub const NONE: Self = Self {
        depth: 0.0,
        density_ratio: 1.0,
    };

    /// Returns the deepest dip at any of `indices`. `counts` are those of bins of equal width.
    pub fn find_deepest(counts: &[usize], indices: impl Iterator<Item = usize>) -> Self {
        let find_max = |counts: &[usize]| counts.iter().copied().max().unwrap_or(0);
        let dips = indices.map(|index| {
            let peak = find_max(&counts[..=index]).min(find_max(&counts[index..])) as f64;
            let count = counts[index] as f64;
            let depth = (peak - count) / (peak + count).max(1.0).sqrt();
            (
                Self {
                    depth,
                    density_ratio: count / peak.max(1.0),
                },
                depth,
            )
        });
        find_first_max(dips).map_or(Self::NONE, |(dip, _)| dip)
    }
}
