//! The network view, as a textbook draws it: inputs on the left, outputs on the right, and a weight
//! on each link. `diagram` holds the data, `links` draws the links, and `layers` draws the rest.

mod diagram;
mod layers;
mod links;

pub(super) use layers::draw;
