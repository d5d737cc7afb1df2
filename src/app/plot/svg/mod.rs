//! SVG output of a scene, or of a buffer of terminal cells.

mod cells;
mod scene;
mod writer;

pub(crate) use cells::write_cells;
pub(crate) use scene::{CANVAS, write_scene};
pub(crate) use writer::format_hex_colour;
