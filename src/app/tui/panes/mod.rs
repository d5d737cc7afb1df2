//! Rendering, with one module per pane or view. A pane only reads the view model.

mod bitmap_grid;
mod bitmaps;
mod column_header;
mod columns;
mod command_palette;
mod common;
mod dataset;
mod dialog;
mod explanation;
mod footer;
mod header;
mod heatmap;
mod hints;
mod lattice_heatmap;
mod lesson_text;
mod log;
mod network;
mod outliers;
mod plot;
mod plot_status;
mod profile;
mod prototypes;
mod screen;
mod small_multiples;
mod som;
mod som_rgb;
mod summary;
mod sweep;
mod table;

pub(super) use dataset::get_first_visible_row;
pub(super) use dialog::compute_max_help_scroll;
pub(super) use plot_status::format_plot_status;
pub(super) use prototypes::get_first_visible_prototype;
pub(super) use screen::{draw, get_view_cursor_range};
