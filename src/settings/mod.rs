//! Everything that a user can set, as typed values, with the flags that parse and format them.

mod arguments;
mod by_key;
mod display;
mod field;
mod flags;
mod sections;
mod text_parsers;
mod value_parser;

pub(crate) use display::{
    Background, ColourBy, MarkerStyle, Overlay, PlaneChoice, PlotSettings, Sort, SortBy, View,
};
pub(crate) use flags::Group;
pub use flags::Key;
pub use sections::Settings;
pub(crate) use sections::{InitSource, ParentCluster, PinnedResult, RowSelection};
pub(crate) use value_parser::Direction;
