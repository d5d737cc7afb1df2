//! The library's entry points: a builder for each algorithm, the [`Fit`] that it returns, and the
//! constructors that take settings or `ndarray` views.

mod builders;
mod fit;
mod from_settings;
#[cfg(feature = "ndarray")]
mod ndarray_input;

pub use builders::{
    Art1, Chosen, FuzzyArt, KCentroids, KMeans, Kohonen, Linked, Mixture, Refined, Som,
};
pub use fit::Fit;
