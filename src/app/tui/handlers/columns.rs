//! Handlers that change column roles and scales by rewriting `--columns`, `--class` and related
//! settings.

use super::app::App;
use crate::app::error::{Result, bail};
use crate::app::state::State;
use crate::app::tui::action::Action;
use crate::app::tui::engine::DatasetInfo;
use crate::app::tui::keybindings;
use crate::preprocess::Scaling;
use crate::settings::{Key, View};
use crate::table::{ClassChoice, ColumnList, Columns, Role, ScaleOverride};

fn collect_roles(dataset_info: &DatasetInfo) -> Vec<Role> {
    dataset_info
        .role_assignments
        .iter()
        .map(|assignment| assignment.role)
        .collect()
}

fn collect_scale_overrides(dataset_info: &DatasetInfo) -> Vec<Option<ScaleOverride>> {
    dataset_info
        .role_assignments
        .iter()
        .map(|assignment| assignment.reason.scale_override())
        .collect()
}

/// Lists the columns whose index satisfies `is_included`, or returns `None` if there are none.
fn build_column_list(
    dataset_info: &DatasetInfo,
    is_included: impl Fn(usize) -> bool,
) -> Option<ColumnList> {
    let indices: Vec<usize> = (0..dataset_info.role_assignments.len())
        .filter(|&column| is_included(column))
        .collect();
    (!indices.is_empty()).then(|| ColumnList::of(&dataset_info.table.names(), &indices))
}

impl App {
    /// Toggles whether the selected column is a feature. The class column is kept unless it is the
    /// selected one.
    pub(super) fn toggle_feature(&mut self) -> Result<()> {
        let Some(dataset_info) = self.view_model().dataset_info() else {
            return Ok(());
        };
        let mut roles = collect_roles(dataset_info);
        let column = self.cursors.view_index().min(roles.len() - 1);
        roles[column] = match roles[column] {
            Role::Feature => Role::LeftOut,
            _ if dataset_info.table.can_be_feature(column) => Role::Feature,
            _ => bail!("this column has too many distinct values to be a feature"),
        };
        let columns = self.build_column_settings(dataset_info, &roles)?;
        self.apply_column_settings(columns);
        Ok(())
    }

    /// Makes the selected column the class, or unsets the class if it already is.
    pub(super) fn toggle_class(&mut self) -> Result<()> {
        let Some(dataset_info) = self
            .view_model()
            .dataset_info()
            .filter(|_| self.settings().view() == View::Columns)
        else {
            bail!(
                "select the column first, in the view that {} shows",
                keybindings::key_name(Action::OpenView(View::Columns))
            )
        };
        let mut roles = collect_roles(dataset_info);
        let column = self.cursors.view_index().min(roles.len() - 1);
        if !dataset_info.table.has_level_count(column) {
            bail!("this column has too many distinct values to be the class");
        }
        roles[column] = Role::Class;
        if let Some(old_class) = dataset_info.class_column {
            roles[old_class] = Role::LeftOut;
        }
        let columns = self.build_column_settings(dataset_info, &roles)?;
        self.apply_column_settings(columns);
        Ok(())
    }

    /// Uses every numeric column as a feature, or restores the inferred roles if any column setting
    /// is set.
    pub(super) fn toggle_all_columns(&mut self) -> Result<()> {
        let Some(dataset_info) = self.view_model().dataset_info() else {
            return Ok(());
        };
        if self.settings().view() != View::Columns {
            return Ok(());
        }
        let has_overrides = [Key::Columns, Key::Ignore, Key::Class, Key::AsIs, Key::Log]
            .into_iter()
            .any(|key| self.settings().is_set(key));
        if has_overrides {
            self.apply_column_settings(Columns::default());
            return Ok(());
        }
        let mut roles = collect_roles(dataset_info);
        for (column, role) in roles.iter_mut().enumerate() {
            if dataset_info.table.is_numeric(column) && *role != Role::Class {
                *role = Role::Feature;
            }
        }
        let columns = self.build_column_settings(dataset_info, &roles)?;
        self.apply_column_settings(columns);
        Ok(())
    }

    /// Cycles the selected column's scale: automatic, as is, log transform.
    pub(super) fn cycle_column_scale(&mut self) -> Result<()> {
        let Some(dataset_info) = self
            .view_model()
            .dataset_info()
            .filter(|_| self.settings().view() == View::Columns)
        else {
            return Ok(());
        };
        if self
            .settings()
            .scale
            .is_some_and(|scale| scale != Scaling::Auto)
        {
            bail!("only the auto scale treats columns one by one");
        }
        let mut scale_overrides = collect_scale_overrides(dataset_info);
        let column = self.cursors.view_index().min(scale_overrides.len() - 1);
        scale_overrides[column] = match scale_overrides[column] {
            None if !dataset_info.table.can_be_feature(column) => {
                bail!("this column has too many distinct values to be a feature")
            }
            None => Some(ScaleOverride::AsIs),
            Some(ScaleOverride::AsIs) if dataset_info.table.is_numeric(column) => {
                Some(ScaleOverride::Log)
            }
            Some(_) => None,
        };
        let list_with_override = |scale_override| {
            build_column_list(dataset_info, |column| {
                scale_overrides[column] == Some(scale_override)
            })
        };
        let columns = Columns {
            as_is: list_with_override(ScaleOverride::AsIs),
            log: list_with_override(ScaleOverride::Log),
            ..self.settings().columns.clone()
        };
        self.apply_column_settings(columns);
        Ok(())
    }

    /// Builds the column settings that give each column its role in `roles`. Features keep their
    /// scale overrides.
    fn build_column_settings(&self, dataset_info: &DatasetInfo, roles: &[Role]) -> Result<Columns> {
        let list_with_role =
            |role: Role| build_column_list(dataset_info, |column| roles[column] == role);
        let scale_overrides = collect_scale_overrides(dataset_info);
        let features_with_override = |scale_override| {
            build_column_list(dataset_info, |column| {
                roles[column] == Role::Feature && scale_overrides[column] == Some(scale_override)
            })
        };
        let Some(features) = list_with_role(Role::Feature) else {
            bail!("at least one column must be a feature")
        };
        let had_class =
            dataset_info.class_column.is_some() || self.settings().columns.class.is_some();
        let class = match list_with_role(Role::Class) {
            Some(column) => Some(ClassChoice::Column(column)),
            None => had_class.then_some(ClassChoice::None),
        };
        Ok(Columns {
            features: Some(features),
            class,
            as_is: features_with_override(ScaleOverride::AsIs),
            log: features_with_override(ScaleOverride::Log),
            ..Columns::default()
        })
    }

    /// Replaces the column settings, except the missing-value policy and the row-name column.
    fn apply_column_settings(&mut self, columns: Columns) {
        let mut settings = self.settings().clone();
        settings.unset_dependents(Key::Columns);
        settings.unset_dependents(Key::Class);
        settings.columns = Columns {
            missing: settings.columns.missing,
            row_names: settings.columns.row_names,
            ..columns
        };
        self.change_state(State {
            settings,
            ..self.history.state().clone()
        });
    }
}
