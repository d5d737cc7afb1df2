//! Exact nearest-prototype and k-nearest-neighbour search.

mod hamerly_bounds;
mod nearest_prototype;
mod neighbours;
mod quantised_prototypes;
mod second_nearest;
mod top_two;

pub(crate) use hamerly_bounds::HamerlyBounds;
pub(crate) use nearest_prototype::{PrototypeSearch, RowChunk};
pub(crate) use neighbours::NearestNeighbours;
pub(crate) use second_nearest::visit_second_nearest;
