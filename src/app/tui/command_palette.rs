//! The command palette behind `:`, which searches actions, settings and the values of a named
//! setting.

use super::action::{Action, EditAction, NavDirection, ZoomDirection};
use super::keybindings;
use crate::cluster::Algorithm;
use crate::settings::{Direction, Key, Overlay, View};

/// Each action with its palette name and description, those most useful to a new user first.
#[rustfmt::skip]
const ACTIONS: &[(&str, Action, &str)] = &[
    ("profile", Action::OpenView(View::Profile), "how the clusters differ"),
    ("outliers", Action::OpenView(View::Odd), "anomalous rows and extreme values, with reasons"),
    ("report", Action::SaveReport, "save a report, as HTML or Markdown"),
    ("save", Action::Save, "export the labelled table, the model or the plot"),
    ("name cluster", Action::RenameCluster, "rename the selected cluster"),
    ("enter cluster", Action::EnterCluster, "find clusters inside the selected cluster"),
    ("leave cluster", Action::LeaveCluster, "return to the parent clustering"),
    ("exclude row", Action::ToggleRowExclusion, "the selected one, or include it again"),
    ("column roles", Action::OpenView(View::Columns), "which columns are features, and why"),
    ("sweep", Action::OpenView(View::Sweep), "how many clusters?"),
    ("projection", Action::ToggleProjection, "Fisher's discriminants of the clusters, or PCA"),
    ("map", Action::OpenView(View::Map), "the component planes of a som"),
    ("why", Action::OpenView(View::Why), "the formula and the outputs"),
    ("network", Action::OpenView(View::Network), "its neurons and links, at each step"),
    ("chapters", Action::ShowChapters, "of the lecture, to jump to"),
    ("bitmaps", Action::OpenView(View::Bitmaps), "prototypes as images"),
    ("all algorithms", Action::OpenView(View::All), "side by side"),
    ("pin result", Action::PinResult, "keep it to compare with"),
    ("compare", Action::OpenView(View::Compare), "with the pinned result"),
    ("undo", Action::Undo, "a change or an edit"),
    ("next step", Action::Step(NavDirection::Forward), "one step forward"),
    ("previous step", Action::Step(NavDirection::Back), "one step back"),
    ("next epoch", Action::Epoch(NavDirection::Forward), "one pass over the rows"),
    ("previous epoch", Action::Epoch(NavDirection::Back), "one pass back"),
    ("next page", Action::Page(NavDirection::Forward), "of a lesson"),
    ("previous page", Action::Page(NavDirection::Back), "of a lesson"),
    ("run", Action::PlayPause, "play, pause or replay"),
    ("faster", Action::ChangeSpeed(Direction::Up), "when running"),
    ("slower", Action::ChangeSpeed(Direction::Down), "when running"),
    ("end", Action::GoToEnd, "finish the run"),
    ("reset", Action::Reset, "to the beginning"),
    ("raise", Action::AdjustParameter(Direction::Up), "the selected setting"),
    ("lower", Action::AdjustParameter(Direction::Down), "the selected setting"),
    ("next setting", Action::SelectParameter(NavDirection::Forward), "select it"),
    ("previous setting", Action::SelectParameter(NavDirection::Back), "select it"),
    ("next pane", Action::CycleFocus(NavDirection::Forward), "move the focus"),
    ("previous pane", Action::CycleFocus(NavDirection::Back), "move the focus"),
    ("fill screen", Action::ToggleMaximise, "with the pane, or not"),
    ("sort rows", Action::CycleSort, "by cluster, by fit, or not"),
    ("search rows", Action::SearchRows, "list those that contain a text"),
    ("use all columns", Action::ToggleAllColumns, "in Columns: all as features, or as inferred"),
    ("rescale column", Action::CycleColumnScale, "in Columns: auto, as it is, or log"),
    ("make class", Action::ToggleClassColumn, "in Columns: compare the clusters with this one"),
    ("x axis", Action::CycleAxisFeature(0), "the next feature across"),
    ("y axis", Action::CycleAxisFeature(1), "the next feature up"),
    ("zoom in", Action::Zoom(ZoomDirection::In), "on the plot"),
    ("zoom out", Action::Zoom(ZoomDirection::Out), "on the plot"),
    ("zoom to fit", Action::ZoomToFit, "all the rows"),
    ("regions", Action::ToggleOverlay(Overlay::Regions), "each cluster's decision region"),
    ("trails", Action::ToggleOverlay(Overlay::Trails), "of the prototypes"),
    ("links", Action::ToggleOverlay(Overlay::Links), "from rows to prototypes"),
    ("guides", Action::ToggleOverlay(Overlay::Guides), "arrows, circle and trial boxes"),
    ("next colouring", Action::CycleColouring, "color by cluster, class or error"),
    ("next marks", Action::CycleMarkers, "braille, blocks, symbols or ASCII"),
    ("presentation", Action::TogglePresentation, "the layout for a lecture room"),
    ("add point", Action::Edit(EditAction::AddPoint), "a new row at the plot's cursor"),
    ("add blob", Action::Edit(EditAction::AddBlob), "new rows around the plot's cursor"),
    ("grab point", Action::Edit(EditAction::GrabPoint), "move the selected row"),
    ("delete", Action::Edit(EditAction::Delete), "what is selected"),
    ("place prototype", Action::Edit(EditAction::AddPrototype), "at the plot's cursor"),
    ("move prototype", Action::Edit(EditAction::GrabPrototype), "the nearest to it"),
    ("continue", Action::ContinueFromPrototypes, "from these prototypes"),
    ("add page", Action::AddPage, "this state, to a lesson file"),
    ("return to page", Action::ReturnToPage, "of the lesson"),
    ("help", Action::Help, "the keys"),
    ("repaint", Action::Repaint, "the screen"),
    ("suspend", Action::Suspend, "to the shell"),
    ("quit", Action::Quit, "exit, and print the command"),
];

#[derive(Clone, PartialEq)]
pub(super) struct PaletteEntry {
    pub name: String,
    pub key: String,
    pub description: &'static str,
    pub target: PaletteTarget,
}

#[derive(Clone, PartialEq)]
pub(super) enum PaletteTarget {
    Action(Action),
    /// An incomplete command, which is placed in the prompt for the user to finish.
    Prefix(String),
    Command(String),
}

impl PaletteEntry {
    /// The prompt's text after Tab completes this entry.
    pub fn completion(&self) -> &str {
        match &self.target {
            PaletteTarget::Action(_) => &self.name,
            PaletteTarget::Prefix(text) | PaletteTarget::Command(text) => text,
        }
    }
}

/// Returns the entries that match `input`, best first. `columns` are the table's column names.
pub(super) fn search_entries(input: &str, columns: &[&str]) -> Vec<PaletteEntry> {
    let input = input.trim_start().trim_start_matches('-');
    let query = input.trim().to_lowercase();
    let mut ranked = Vec::from_iter(
        list_entries().filter_map(|entry| Some((rank_entry(&entry, &query)?, entry))),
    );
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut entries = Vec::new();
    if let Some((name, _)) = input.split_once(' ')
        && let Ok(key) = name.parse()
    {
        entries = complete_values(key, input, columns);
        ranked.retain(|(_, entry)| entry.name.starts_with(&input.to_lowercase()));
    }
    entries.extend(ranked.into_iter().map(|(_, entry)| entry));
    entries
}

/// Returns the unfiltered entries: the actions, then the algorithms, then the settings and `step`.
fn list_entries() -> impl Iterator<Item = PaletteEntry> {
    let action = |name: &str, action, description| PaletteEntry {
        name: name.into(),
        key: keybindings::key_name(action),
        description,
        target: PaletteTarget::Action(action),
    };
    let actions = ACTIONS
        .iter()
        .map(move |&(name, entry_action, description)| action(name, entry_action, description));
    let algorithms = (0..).zip(Algorithm::ALL).map(move |(index, algorithm)| {
        action(
            algorithm.name(),
            Action::SelectAlgorithm(index),
            algorithm.about(),
        )
    });
    let settings = Key::ALL
        .iter()
        .map(|key| (key.name(), key.help()))
        .chain([("step", "Go to the step with this number")]);
    let settings = settings.map(|(name, description)| PaletteEntry {
        name: name.into(),
        key: String::new(),
        description,
        target: PaletteTarget::Prefix(format!("{name} ")),
    });
    actions.chain(algorithms).chain(settings)
}

/// Returns the match rank (lower is better), or `None` if `entry` does not match `query`.
fn rank_entry(entry: &PaletteEntry, query: &str) -> Option<usize> {
    let has_word_prefix = |text: &str, fragment: &str| {
        text.to_lowercase()
            .split([' ', '-'])
            .any(|word| word.starts_with(fragment))
    };
    let matches_all_words = |text: &str| {
        query
            .split(' ')
            .all(|fragment| has_word_prefix(text, fragment))
    };
    let criteria = [
        entry.name == query,
        entry.name.starts_with(query),
        matches_all_words(&entry.name),
        matches_all_words(&format!("{} {}", entry.name, entry.description)),
    ];
    criteria.iter().position(|passes| *passes)
}

/// Returns the keywords or column names that complete the value of `key` in `input`, or a usage
/// hint if none match.
fn complete_values(key: Key, input: &str, columns: &[&str]) -> Vec<PaletteEntry> {
    let (prefix, fragment) = input.split_at(input.rfind([' ', ',']).map_or(0, |index| index + 1));
    let options = if key.is_column_valued() {
        columns.to_vec()
    } else {
        key.completions()
    };
    let matching = options
        .into_iter()
        .filter(|option| option.to_lowercase().starts_with(&fragment.to_lowercase()));
    let target = if key == Key::Where {
        PaletteTarget::Prefix
    } else {
        PaletteTarget::Command
    };
    let entries = matching.map(|option| PaletteEntry {
        name: option.into(),
        key: String::new(),
        description: "",
        target: target(format!("{prefix}{option}")),
    });
    let mut entries: Vec<PaletteEntry> = entries.collect();
    if entries.is_empty() {
        let name = format!("{} {}", key.name(), key.placeholder());
        entries.push(PaletteEntry {
            name,
            key: String::new(),
            description: key.help(),
            target: PaletteTarget::Prefix(input.into()),
        });
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bound_action_has_a_searchable_palette_entry() {
        for action in keybindings::list_actions() {
            let is_key_only = matches!(
                action,
                Action::MoveCursor(_) | Action::Enter | Action::Close | Action::OpenCommandPalette
            );
            let entry = list_entries().find(|entry| entry.target == PaletteTarget::Action(action));
            assert!(is_key_only || entry.is_some(), "{action:?}");
        }
        for entry in list_entries() {
            assert!(
                search_entries(&entry.name, &[]).contains(&entry),
                "{}",
                entry.name
            );
        }
    }
}
