//! `refined`: breathing k-means, which escapes the local optima of Lloyd's algorithm.
//!
//! It runs k-means, then tries moves based on Fritzke's *Breathing k-means* (2020): add centroids
//! where the error is large, run Lloyd's algorithm, remove as many centroids of lowest utility, run
//! it again, and keep the result if the SSE is lower. Hartigan's single-row transfers finish the
//! search.

mod descriptor;
mod moves;
mod search;

pub(super) use descriptor::REFINED;
pub(crate) use search::{run_quick_search, run_single_kmeans};
