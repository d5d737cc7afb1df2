//! Display settings, which do not affect the result.

use strum::{Display, IntoStaticStr, VariantArray};

use crate::table::ColumnList;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PlotSettings {
    pub axes: Option<ColumnList>,
    pub plane: Option<PlaneChoice>,
    /// Left, right, bottom and top, in the units of the ticks.
    pub window: Option<[f64; 4]>,
    pub overlays: Option<Vec<Overlay>>,
    pub colour: Option<ColourBy>,
    /// The number of the one cluster to show, from 1.
    pub only: Option<usize>,
    /// A row in the file's units.
    pub probe: Option<Vec<f64>>,
    pub marks: Option<MarkerStyle>,
    pub background: Option<Background>,
}

impl PlotSettings {
    pub const DEFAULT_OVERLAYS: &[Overlay] = &[Overlay::Guides];

    pub fn active_overlays(&self) -> &[Overlay] {
        self.overlays.as_deref().unwrap_or(Self::DEFAULT_OVERLAYS)
    }

    pub fn has_overlay(&self, overlay: Overlay) -> bool {
        self.active_overlays().contains(&overlay)
    }

    /// Whether rows with this label are shown.
    pub fn is_label_visible(&self, label: u32) -> bool {
        self.only.is_none_or(|only| only - 1 == label as usize)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Overlay {
    Regions,
    Trails,
    Links,
    Guides,
}

/// The plane that rows of more than two features are projected on.
#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum PlaneChoice {
    /// The first two principal components.
    Components,
    /// The plane that best separates the clusters, by linear discriminant analysis.
    Groups,
}

/// The terminal's background.
#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Background {
    Dark,
    Light,
}

/// What the rows' colours stand for.
#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ColourBy {
    Cluster,
    Class,
    /// Highlights rows that are not of their cluster's majority class.
    Errors,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum MarkerStyle {
    Braille,
    Blocks,
    /// A symbol for each cluster, which needs no colour and is legible from a distance.
    Symbols,
    Ascii,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Display, VariantArray, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum View {
    #[default]
    Plot,
    Profile,
    Odd,
    Sweep,
    Map,
    Why,
    Network,
    Bitmaps,
    Columns,
    Compare,
    All,
}

/// The order of the dataset's rows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sort {
    pub by: SortBy,
    pub is_reversed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SortBy {
    Cluster,
    /// The worst fit first.
    Fit,
    Column(ColumnList),
}

impl From<SortBy> for Sort {
    fn from(by: SortBy) -> Self {
        Self {
            by,
            is_reversed: false,
        }
    }
}
