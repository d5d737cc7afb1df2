//! The key binding table, used by input dispatch, the hint line, the help page and the manual.
//!
//! A slow connection can split an arrow key into Esc, `[` or `O`, and a letter from `A` to `D`, and
//! presentation remotes send F5 and `.`, so none of those characters is bound.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use self::Key::{Char, Ctrl};
use super::action::Action::*;
use super::action::NavDirection::{Back, Forward};
use super::action::ZoomDirection::{In, Out};
use super::action::{Action, CursorDelta, EditAction};
use crate::settings::Direction::{Down, Up};
use crate::settings::{Overlay, View};

/// Cells moved by `H`, `J`, `K` and `L`. The help text states this number.
const FAST_MOVE_CELLS: i32 = 8;

/// A key that can be bound.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Key {
    Char(char),
    /// Holds the upper-case letter.
    Ctrl(char),
    Enter,
    Esc,
    Tab,
    BackTab,
    Left,
    Right,
    Up,
    Down,
    Home,
    End,
    PageUp,
    PageDown,
    Delete,
    Backspace,
}

impl Key {
    /// No Alt chord is bound: terminals send them for keys that mean other things, such as
    /// Option-Right.
    fn from_event(event: KeyEvent) -> Option<Self> {
        if let Some(character) = typed_character(event) {
            return Some(Char(character));
        }
        if event.modifiers.contains(KeyModifiers::ALT) {
            return None;
        }
        Some(match event.code {
            // Ctrl must be held, since an unmodified character was handled above.
            KeyCode::Char(character) => Ctrl(character.to_ascii_uppercase()),
            KeyCode::Enter => Self::Enter,
            KeyCode::Esc => Self::Esc,
            KeyCode::Tab => Self::Tab,
            KeyCode::BackTab => Self::BackTab,
            KeyCode::Left => Self::Left,
            KeyCode::Right => Self::Right,
            KeyCode::Up => Self::Up,
            KeyCode::Down => Self::Down,
            KeyCode::Home => Self::Home,
            KeyCode::End => Self::End,
            KeyCode::PageUp => Self::PageUp,
            KeyCode::PageDown => Self::PageDown,
            KeyCode::Delete => Self::Delete,
            KeyCode::Backspace => Self::Backspace,
            _ => return None,
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Char(' ') => "Space",
            Char(character) => return write!(f, "{character}"),
            Ctrl(character) => return write!(f, "Ctrl-{character}"),
            Self::BackTab => "Shift-Tab",
            Self::Enter => "Enter",
            Self::Esc => "Esc",
            Self::Tab => "Tab",
            Self::Left => "Left",
            Self::Right => "Right",
            Self::Up => "Up",
            Self::Down => "Down",
            Self::Home => "Home",
            Self::End => "End",
            Self::PageUp => "PageUp",
            Self::PageDown => "PageDown",
            Self::Delete => "Delete",
            Self::Backspace => "Backspace",
        })
    }
}

/// Keys that share a line of the help, each with its own action.
struct Binding {
    description: &'static str,
    keys: &'static [(Key, Action)],
}

impl Binding {
    /// Formats the keys for the help page.
    fn format_keys(&self) -> String {
        match self.keys[0] {
            (_, SelectAlgorithm(_)) => format!("1-{}", crate::cluster::Algorithm::ALL.len()),
            (Key::Left, _) => "arrows".into(),
            _ => {
                let names: Vec<String> = self.keys.iter().map(|(key, _)| key.to_string()).collect();
                names.join(" ")
            }
        }
    }
}

const fn bind(description: &'static str, keys: &'static [(Key, Action)]) -> Binding {
    Binding { description, keys }
}

const fn move_horizontally(offset: i32) -> Action {
    MoveCursor(CursorDelta { dx: offset, dy: 0 })
}

const fn move_vertically(offset: i32) -> Action {
    MoveCursor(CursorDelta { dx: 0, dy: offset })
}

#[rustfmt::skip]
const KEY_BINDINGS: &[(&str, &[Binding])] = &[
    ("Run", &[
        bind("one step forward, back", &[(Char('n'), Step(Forward)), (Char('p'), Step(Back))]),
        bind("the same; in a lesson, a page", &[
            (Key::PageDown, Page(Forward)), (Key::PageUp, Page(Back)),
        ]),
        bind("one epoch forward, back", &[(Char('N'), Epoch(Forward)), (Char('P'), Epoch(Back))]),
        bind("run or pause", &[(Char(' '), PlayPause)]),
        bind("slower, faster", &[(Char('<'), ChangeSpeed(Down)), (Char('>'), ChangeSpeed(Up))]),
        bind("to the end", &[(Char('e'), GoToEnd), (Key::End, GoToEnd)]),
        bind("reset to the beginning", &[(Char('r'), Reset), (Key::Home, Reset)]),
    ]),
    ("Tune", &[
        bind("the algorithm", &[
            (Char('1'), SelectAlgorithm(0)), (Char('2'), SelectAlgorithm(1)), (Char('3'), SelectAlgorithm(2)),
            (Char('4'), SelectAlgorithm(3)), (Char('5'), SelectAlgorithm(4)), (Char('6'), SelectAlgorithm(5)),
            (Char('7'), SelectAlgorithm(6)), (Char('8'), SelectAlgorithm(7)), (Char('9'), SelectAlgorithm(8)),
        ]),
        bind("raise, lower the setting", &[
            (Char('+'), AdjustParameter(Up)), (Char('='), AdjustParameter(Up)), (Char('-'), AdjustParameter(Down)),
        ]),
        bind("next, previous setting", &[(Char('t'), SelectParameter(Forward)), (Char('T'), SelectParameter(Back))]),
        bind("find an action or a setting", &[(Char(':'), OpenCommandPalette)]),
        bind("undo a change or an edit", &[(Char('u'), Undo)]),
    ]),
    ("Move", &[
        bind("next, previous pane", &[(Key::Tab, CycleFocus(Forward)), (Key::BackTab, CycleFocus(Back))]),
        bind("move in the pane", &[
            (Key::Left, move_horizontally(-1)), (Key::Down, move_vertically(1)), (Key::Up, move_vertically(-1)),
            (Key::Right, move_horizontally(1)),
        ]),
        bind("the same", &[
            (Char('h'), move_horizontally(-1)), (Char('j'), move_vertically(1)), (Char('k'), move_vertically(-1)),
            (Char('l'), move_horizontally(1)),
        ]),
        bind("the same, eight at a time", &[
            (Char('H'), move_horizontally(-FAST_MOVE_CELLS)), (Char('J'), move_vertically(FAST_MOVE_CELLS)), (Char('K'), move_vertically(-FAST_MOVE_CELLS)),
            (Char('L'), move_horizontally(FAST_MOVE_CELLS)),
        ]),
        bind("what the hint line says", &[(Key::Enter, Enter)]),
        bind("fill the screen with the pane", &[(Char('z'), ToggleMaximise)]),
        bind("sort by cluster, by fit, or not", &[(Char('S'), CycleSort)]),
        bind("search the rows for a text", &[(Char('/'), SearchRows)]),
    ]),
    ("Views", &[
        bind("profile: how clusters differ", &[(Char('i'), OpenView(View::Profile))]),
        bind("outliers, with reasons", &[(Char('!'), OpenView(View::Odd))]),
        bind("sweep: how many clusters?", &[(Char('s'), OpenView(View::Sweep))]),
        bind("columns and their roles", &[(Char('c'), OpenView(View::Columns))]),
        bind("there: use all, or as inferred", &[(Char('*'), ToggleAllColumns)]),
        bind("there: auto, as it is, or log", &[(Char('~'), CycleColumnScale)]),
        bind("there: make it the class", &[(Char('%'), ToggleClassColumn)]),
        bind("why: the formula and outputs", &[(Char('w'), OpenView(View::Why))]),
        bind("the network's neurons and links", &[(Char('&'), OpenView(View::Network))]),
        bind("prototypes as bitmaps", &[(Char('b'), OpenView(View::Bitmaps))]),
        bind("the map of a som", &[(Char('m'), OpenView(View::Map))]),
        bind("all algorithms side by side", &[(Char('a'), OpenView(View::All))]),
        bind("pin this result; show, hide it", &[
            (Char('V'), PinResult), (Char('v'), OpenView(View::Compare)),
        ]),
    ]),
    ("Drill down", &[
        bind("exclude the row; include it", &[(Char('#'), ToggleRowExclusion)]),
        bind("enter, leave the cluster", &[(Char('@'), EnterCluster), (Char('^'), LeaveCluster)]),
        bind("name the cluster", &[(Char('"'), RenameCluster)]),
    ]),
    ("Plot", &[
        bind("next feature on an axis", &[(Char('x'), CycleAxisFeature(0)), (Char('y'), CycleAxisFeature(1))]),
        bind("PCA, or Fisher's discriminants", &[(Char('X'), ToggleProjection)]),
        bind("zoom in, out, to fit", &[
            (Char(')'), Zoom(In)), (Char('('), Zoom(Out)), (Char('0'), ZoomToFit),
        ]),
        bind("the clusters' decision regions", &[(Char('R'), ToggleOverlay(Overlay::Regions))]),
        bind("trails of the prototypes", &[(Char('I'), ToggleOverlay(Overlay::Trails))]),
        bind("lines from rows to prototypes", &[(Char('E'), ToggleOverlay(Overlay::Links))]),
        bind("arrows, circle and trial boxes", &[(Char('G'), ToggleOverlay(Overlay::Guides))]),
        bind("colour by cluster, class, error", &[(Char('o'), CycleColouring)]),
        bind("braille, blocks, symbols, ASCII", &[(Char('U'), CycleMarkers)]),
        bind("the presentation layout", &[(Char('Z'), TogglePresentation)]),
    ]),
    ("Edit, at the plot's cursor", &[
        bind("add a point, a blob of points", &[
            (Char('d'), Edit(EditAction::AddPoint)), (Char('f'), Edit(EditAction::AddBlob)),
        ]),
        bind("grab, release the selected point", &[(Char('g'), Edit(EditAction::GrabPoint))]),
        bind("delete what is selected", &[
            (Key::Delete, Edit(EditAction::Delete)), (Key::Backspace, Edit(EditAction::Delete)),
        ]),
        bind("place a prototype", &[(Char('Q'), Edit(EditAction::AddPrototype))]),
        bind("move the nearest prototype", &[(Char('M'), Edit(EditAction::GrabPrototype))]),
        bind("continue from these prototypes", &[(Char('F'), ContinueFromPrototypes)]),
    ]),
    ("Files and leaving", &[
        bind("save a report, labels, a model", &[(Char('W'), Save)]),
        bind("add this state to a lesson file", &[(Char('Y'), AddPage)]),
        bind("back to the page; the chapters", &[(Char(','), ReturnToPage), (Char(';'), ShowChapters)]),
        bind("this help; close what is open", &[(Char('?'), Help), (Key::Esc, Close)]),
        bind("repaint; suspend", &[(Ctrl('L'), Repaint), (Ctrl('Z'), Suspend)]),
        bind("quit, and print the command", &[(Char('q'), Quit), (Ctrl('C'), Quit)]),
    ]),
];

/// The essential keys, shown on the first help page.
pub(super) const QUICK_HELP: [(&[Action], &str); 10] = [
    (
        &[AdjustParameter(Up), AdjustParameter(Down)],
        "more or fewer clusters",
    ),
    (
        &[OpenView(View::Profile)],
        "profile: how the clusters differ",
    ),
    (&[OpenView(View::Odd)], "outliers, with reasons"),
    (&[OpenView(View::Columns)], "columns: which are features"),
    (&[CycleFocus(Forward)], "next pane; the arrows move in it"),
    (&[Save], "save a report, or the labelled table"),
    (
        &[PlayPause, Step(Forward)],
        "watch it learn, or take one step",
    ),
    (
        &[OpenCommandPalette],
        "find any action, algorithm or setting",
    ),
    (&[Undo], "undo"),
    (&[Quit], "quit, and print the command"),
];

fn list_bindings() -> impl Iterator<Item = (Key, Action)> {
    let bindings = KEY_BINDINGS
        .iter()
        .flat_map(|(_, bindings)| bindings.iter());
    bindings.flat_map(|binding| binding.keys.iter().copied())
}

/// Returns the character that `event` types, or `None` for a chord or a non-character key.
pub(super) fn typed_character(event: KeyEvent) -> Option<char> {
    let character = event.code.as_char()?;
    let ctrl_alt = KeyModifiers::CONTROL | KeyModifiers::ALT;
    let modifiers = event.modifiers & ctrl_alt;
    // Windows reports AltGr as Ctrl and Alt together. Elsewhere, those two with a letter are a
    // chord.
    let is_alt_gr = modifiers == ctrl_alt && (cfg!(windows) || !character.is_ascii());
    (modifiers.is_empty() || is_alt_gr).then_some(character)
}

pub(super) fn find_action(event: KeyEvent) -> Option<Action> {
    let pressed = Key::from_event(event)?;
    list_bindings()
        .find(|(key, _)| *key == pressed)
        .map(|(_, action)| action)
}

/// Returns the name of the first key bound to `action`, as the hint line shows it.
pub(super) fn key_name(action: Action) -> String {
    match list_bindings().find(|(_, bound)| *bound == action) {
        Some((Char(' '), _)) => "space".into(),
        Some((key, _)) => key.to_string(),
        None => String::new(),
    }
}

/// Returns the help page's sections: each has a title and `(keys, description)` lines.
pub(crate) fn build_help_sections() -> Vec<(&'static str, Vec<(String, &'static str)>)> {
    let lines = |bindings: &[Binding]| {
        bindings
            .iter()
            .map(|binding| (binding.format_keys(), binding.description))
            .collect()
    };
    KEY_BINDINGS
        .iter()
        .map(|(section, bindings)| (*section, lines(bindings)))
        .collect()
}

#[cfg(test)]
pub(super) fn list_actions() -> impl Iterator<Item = Action> {
    list_bindings().map(|(_, action)| action)
}

#[cfg(test)]
pub(super) fn list_key_names() -> Vec<String> {
    list_bindings().map(|(key, _)| key.to_string()).collect()
}
