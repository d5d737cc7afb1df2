//! The settings, in sections. Each section is the cache key of one pipeline stage.

use super::display::{PlotSettings, Sort, View};
use crate::cluster::{Algorithm, ClusterNames, Hyperparameters};
use crate::preprocess::Scaling;
use crate::table::{Columns, Edit, Filter, Reading, Source};
use crate::timeline::Position;

/// The settings that were given, as the `alike` program takes them. Whatever is missing takes the
/// algorithm's default.
///
/// This is for programs whose users type flags. The builders, such as [`KMeans`](crate::KMeans),
/// set the same values without text.
///
/// ```
/// use alike::{Key, Settings};
///
/// let typed: Settings = "-a fuzzy-art --rho 0.75".parse()?;
/// assert_eq!(typed, Settings::new().with(Key::Algorithm, "fuzzy-art")?.with(Key::Rho, 0.75)?);
/// assert!(typed.with(Key::Rho, 2).is_err());
/// # Ok::<(), alike::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub(crate) reading: Reading,
    pub(crate) edits: Option<Vec<Edit>>,
    pub(crate) rows: RowSelection,
    pub(crate) columns: Columns,
    pub(crate) scale: Option<Scaling>,
    pub(crate) algorithm: Option<Algorithm>,
    pub(crate) hyperparameters: Hyperparameters,
    pub(crate) start: Option<InitSource>,
    pub(crate) names: Option<ClusterNames>,
    pub(crate) plot_settings: PlotSettings,
    pub(crate) explorer: ExplorerSettings,
}

/// Which rows are used for training. The others stay in the table, with no label.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RowSelection {
    pub filter: Option<Filter>,
    /// Row indices from 0, in ascending order.
    pub excluded: Option<Vec<usize>>,
    pub within: Option<Box<ParentCluster>>,
}

impl RowSelection {
    /// Updates the excluded row indices after the row `deleted` is removed.
    pub fn renumber_after_delete(&mut self, deleted: usize) {
        let remaining = self
            .excluded
            .iter()
            .flatten()
            .filter(|&&row| row != deleted);
        let excluded = Vec::from_iter(remaining.map(|&row| row - usize::from(row > deleted)));
        self.excluded = (!excluded.is_empty()).then_some(excluded);
        if let Some(within) = &mut self.within {
            within.settings.rows.renumber_after_delete(deleted);
        }
    }
}

/// One cluster of another result on the same table.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ParentCluster {
    /// Counted from 1.
    pub cluster: usize,
    pub settings: Settings,
}

/// Where the initial prototypes come from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum InitSource {
    /// In the file's units.
    Points(Vec<Vec<f64>>),
    /// A table of them, or a model.
    File(Source),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ExplorerSettings {
    pub view: Option<View>,
    /// The presentation layout, for a lecture room.
    pub present: Option<bool>,
    pub pin: Option<Box<PinnedResult>>,
    pub sort: Option<Sort>,
    pub find: Option<String>,
    pub bitmap_width: Option<usize>,
    pub mouse: Option<bool>,
}

/// A result to compare with.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PinnedResult {
    pub settings: Settings,
    pub position: Position,
}

impl Settings {
    /// No settings at all.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns only the settings that the result depends on.
    pub(crate) fn without_display(&self) -> Self {
        Self {
            names: None,
            plot_settings: PlotSettings::default(),
            explorer: ExplorerSettings::default(),
            ..self.clone()
        }
    }

    pub(crate) fn view(&self) -> View {
        self.explorer.view.unwrap_or_default()
    }

    pub(crate) fn is_presenting(&self) -> bool {
        self.explorer.present == Some(true)
    }
}

impl AsRef<Reading> for Settings {
    fn as_ref(&self) -> &Reading {
        &self.reading
    }
}
