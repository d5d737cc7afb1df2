//! Univariate statistics: quantiles, moments and density minima.

mod density_dip;
mod rank_selection;
mod sorted_sample;

pub(crate) use density_dip::DensityDip;
pub(crate) use rank_selection::RankHistogram;
pub(crate) use sorted_sample::{SortedSample, ValueCount};
