//! Handlers that exclude rows, sub-cluster a cluster and rename clusters.

use super::app::App;
use crate::app::error::{Result, bail};
use crate::app::state::State;
use crate::app::tui::action::Action;
use crate::app::tui::keybindings;
use crate::app::tui::layout::Pane;
use crate::app::tui::state::{Dialog, Prompt, PromptKind};
use crate::cluster::Label;
use crate::settings::{Key, ParentCluster, RowSelection, Settings, View};
use crate::timeline::Position;

impl App {
    /// Excludes the selected row from fitting, or includes it again.
    pub(super) fn toggle_row_exclusion(&mut self) -> Result<()> {
        let view_model = self.view_model();
        let has_row_cursor = matches!(view_model.view(), View::Plot | View::Odd);
        let Some((dataset_info, row)) = view_model
            .dataset_info()
            .zip(view_model.selected_row())
            .filter(|_| has_row_cursor)
        else {
            bail!("no row is selected here")
        };
        let title = dataset_info.row_title(row);
        let mut excluded_rows = self.settings().rows.excluded.clone().unwrap_or_default();
        let message = match excluded_rows.binary_search(&row) {
            Ok(index) => {
                excluded_rows.remove(index);
                format!("{title} is included again")
            }
            Err(index) => {
                excluded_rows.insert(index, row);
                format!(
                    "{title} is excluded, and stays in the table; {} undoes that",
                    keybindings::key_name(Action::Undo)
                )
            }
        };
        self.messages.set_status(message);
        self.update_settings(|settings| {
            settings.rows.excluded = (!excluded_rows.is_empty()).then_some(excluded_rows)
        });
        Ok(())
    }

    /// Returns the 1-based number of the cluster under the prototype cursor, or else the one shown
    /// alone, or else the selected row's. Fails while the run is unfinished.
    fn find_selected_cluster(&self) -> Result<usize> {
        let view_model = self.view_model();
        let Some((dataset_info, run_snapshot)) =
            view_model.dataset_info().zip(view_model.run_snapshot())
        else {
            bail!("there are no clusters yet")
        };
        if run_snapshot.status.stop_reason().is_none() {
            bail!(
                "the clusters are still changing; {} goes to the end",
                keybindings::key_name(Action::GoToEnd)
            );
        }
        let label = || {
            Some(Label::from_code(
                run_snapshot.labels[dataset_info.row_map.point(view_model.selected_row()?)?],
            ))
        };
        match (
            view_model.focus(),
            self.settings().plot_settings.only,
            label(),
        ) {
            (Pane::Prototypes, ..) => Ok(self.cursors.prototype() + 1),
            (_, Some(cluster), _) | (.., Some(Label::Cluster(cluster))) => Ok(cluster),
            _ => bail!("this row is in no cluster; select another, or Tab to the prototypes"),
        }
    }

    /// Clusters only the rows of the selected cluster. Automatic choices, such as k, are made again
    /// for that subset.
    pub(super) fn enter_cluster(&mut self) -> Result<()> {
        let cluster = self.find_selected_cluster()?;
        let view_model = self.view_model();
        let parent_settings = Settings {
            algorithm: Some(view_model.algorithm()),
            ..view_model.resolve_state().settings
        };
        let is_level_specific =
            |key: Key| key.affects_result() && !key.affects_table() || key == Key::Names;
        let parent = ParentCluster {
            cluster,
            settings: parent_settings
                .without_inapplicable()
                .filter_keys(is_level_specific),
        };
        let mut settings = self.settings().clone();
        settings.unset_dependents(Key::Within);
        settings.names = None;
        settings.hyperparameters.k = None;
        settings.rows = RowSelection {
            within: Some(Box::new(parent)),
            ..RowSelection::default()
        };
        self.apply_and_run_to_end(settings);
        self.messages.set_status(format!(
            "inside cluster {cluster}; {} leaves it",
            keybindings::key_name(Action::LeaveCluster)
        ));
        Ok(())
    }

    /// Returns from a sub-clustering to the parent result.
    pub(super) fn leave_cluster(&mut self) -> Result<()> {
        let Some(parent) = &self.settings().rows.within else {
            bail!(
                "this is not inside a cluster; {} enters one",
                keybindings::key_name(Action::EnterCluster)
            )
        };
        let mut shared_settings = self
            .settings()
            .filter_keys(|key| !key.affects_result() && key != Key::Names || key.affects_table());
        shared_settings.unset_dependents(Key::Within);
        self.apply_and_run_to_end(shared_settings.with_defaults(&parent.settings));
        Ok(())
    }

    /// Switches to `settings` at the end of the run, pausing playback and selecting the first
    /// prototype.
    fn apply_and_run_to_end(&mut self, settings: Settings) {
        self.pause_playback();
        self.cursors.select_prototype(0);
        self.change_state(State {
            settings,
            position: Position::End,
            ..self.history.state().clone()
        });
    }

    pub(super) fn prompt_for_cluster_name(&mut self) -> Result<()> {
        let cluster = self.find_selected_cluster()?;
        let name = self
            .view_model()
            .cluster_names()
            .get(cluster)
            .unwrap_or_default()
            .into();
        self.dialog = Some(Dialog::Prompt(Prompt::new(
            PromptKind::ClusterName(cluster),
            name,
        )));
        Ok(())
    }

    /// Stores `name` in the settings for the 1-based `cluster`.
    pub(super) fn rename_cluster(&mut self, cluster: usize, name: &str) {
        let mut names = self.view_model().cluster_names();
        names.set(cluster, name);
        self.update_settings(|settings| {
            settings.names = names.max_number().is_some().then_some(names)
        });
    }
}
