//! Plotting. `projection` maps the rows to 2-D, `viewport` selects the visible part, and `scene`
//! holds everything in the frame. `scene_builder` builds a scene from `plot_data`. `terminal` and
//! `svg` render the same scene.

mod axes;
pub(super) mod background;
mod buffer_writer;
mod cluster_colours;
mod colour_mapping;
mod figure;
mod palette;
mod plot_data;
mod plot_layout;
mod point_labels;
mod projection;
mod raster;
mod scene;
mod scene_builder;
mod shapes;
pub(super) mod svg;
pub(super) mod terminal;
mod text_layout;
mod theme;
mod viewport;

pub(crate) use buffer_writer::{BufferWriter, Span};
pub(crate) use cluster_colours::ClusterColours;
pub(crate) use colour_mapping::ColourMapping;
pub(crate) use figure::Figure;
pub(crate) use palette::{ColourRole, Rgb};
pub(crate) use plot_data::{PlotData, scale_probe};
pub(crate) use plot_layout::Canvas;
pub(crate) use projection::{Point2, Projection2d};
pub(crate) use scene::{MarkerKind, Scene, TextLabel};
pub(crate) use svg::format_hex_colour;
pub(crate) use terminal::LineCanvas;
pub(crate) use text_layout::TextLayout;
pub(crate) use theme::Theme;
