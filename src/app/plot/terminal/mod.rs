//! Renders a scene into terminal cells.

mod draw;
mod line_raster;
mod markers;

pub(crate) use draw::{build_legend, compute_frame_area, draw_scene, write_centred_text};
pub(crate) use line_raster::{BOX_DRAWING_CHARS, LineCanvas};
