//! The weights of ART1 and Fuzzy ART, and the category search for one row.

mod fuzzy_weights;
mod prefilter;
mod search;
mod search_cache;
mod templates;
mod thermometer_code;
mod weights;

pub(super) use fuzzy_weights::{FuzzyArtWeights, decode_corners, encode_box};
pub(super) use search::{CategorySearch, ScoreScope, SearchBuffers, SearchResult};
pub(super) use search_cache::SearchCache;
pub(super) use templates::Templates;
pub(crate) use thermometer_code::ThermometerCode;
pub(super) use weights::ArtWeights;
