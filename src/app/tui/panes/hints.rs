//! The key hints for the current state. If they do not fit, they are dropped from the end, except
//! for the last one.

use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::app::plot::{BufferWriter, ColourRole, Theme};
use crate::app::tui::action::{Action, EditAction, NavDirection, ZoomDirection};
use crate::app::tui::keybindings;
use crate::app::tui::layout::Pane;
use crate::app::tui::state::Dialog;
use crate::app::tui::view_model::ViewModel;
use crate::cluster::{Algorithm, NextStep};
use crate::settings::{Direction, Key, View};

struct Hint {
    keys: Keys,
    description: String,
}

enum Keys {
    Single(Action),
    Pair(Action, Action),
    Arrows,
    Digits,
}

impl Hint {
    /// The key names and the description, each padded for display.
    fn format_parts(&self) -> [String; 2] {
        let keys = match self.keys {
            Keys::Single(action) => keybindings::key_name(action),
            Keys::Pair(first, second) => {
                format!(
                    "{}/{}",
                    keybindings::key_name(first),
                    keybindings::key_name(second)
                )
            }
            Keys::Arrows => "arrows".into(),
            Keys::Digits => format!("1-{}", Algorithm::ALL.len()),
        };
        [format!(" {keys}"), format!(" {} ", self.description)]
    }

    fn width(&self, theme: Theme) -> usize {
        self.format_parts()
            .iter()
            .map(|text| theme.measure_width(text))
            .sum()
    }
}

pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect) {
    let theme = writer.theme;
    let mut hints = build_hints(view_model);
    while hints.len() > 1
        && hints.iter().map(|hint| hint.width(theme)).sum::<usize>() > area.width.into()
    {
        hints.remove(hints.len() - 2);
    }
    let mut spans = Vec::new();
    for hint in hints {
        let [keys, description] = hint.format_parts();
        spans.push((keys, theme.bold_style(ColourRole::Accent)));
        spans.push((description, Style::new()));
    }
    writer.write_spans(area, 0, 0, &spans);
}

fn build_hints(view_model: &ViewModel) -> Vec<Hint> {
    match (view_model.dialog, view_model.focus()) {
        (Some(Dialog::Help { .. }), _) => vec![build_arrows_hint("scroll"), build_close_hint()],
        (Some(Dialog::QuickHelp), _) => vec![build_arrows_hint("all the keys"), build_close_hint()],
        (Some(dialog), _) => {
            let exit_hint = if dialog.is_start_menu() {
                build_quit_hint()
            } else {
                build_close_hint()
            };
            vec![
                build_arrows_hint("choose"),
                build_key_hint(Action::Enter, "accept"),
                exit_hint,
            ]
        }
        _ if view_model.is_dragging => vec![
            build_arrows_hint("move it"),
            build_key_hint(Action::Enter, "release"),
        ],
        _ if view_model.text_slide().is_some() => build_lesson_hints(view_model),
        (None, Pane::Plot) => build_plot_hints(view_model),
        _ if view_model.lesson_progress.is_some() => build_lesson_hints(view_model),
        (None, Pane::View) => build_view_hints(view_model),
        _ if view_model.playback.is_running() => build_running_hints(view_model),
        _ => match build_next_step_hint(view_model) {
            Some(next) => build_paused_hints(view_model, next),
            None => build_finished_hints(view_model),
        },
    }
}

fn build_lesson_hints(view_model: &ViewModel) -> Vec<Hint> {
    let forward_label = if view_model.is_question_slide() {
        "the answer"
    } else {
        "next page"
    };
    let mut hints = vec![
        build_key_hint(Action::Page(NavDirection::Forward), forward_label),
        build_key_hint(Action::Page(NavDirection::Back), "back"),
    ];
    if view_model.has_diverged_from_lesson() {
        hints.push(build_key_hint(Action::ReturnToPage, "return"));
    }
    if can_draw_bitmap(view_model) {
        hints.remove(1);
        hints.extend(build_drawing_hints());
    }
    if view_model.is_on_animated_page() {
        hints.push(build_key_hint(
            Action::PlayPause,
            if view_model.animation_progress.is_some() {
                "pause"
            } else {
                "again"
            },
        ));
    } else {
        hints.extend(build_next_step_hint(view_model));
    }
    if view_model
        .lesson_progress
        .is_some_and(|lesson_progress| lesson_progress.lesson().has_many_chapters())
    {
        hints.push(build_key_hint(Action::ShowChapters, "chapters"));
    }
    if view_model.text_slide().is_none() {
        hints.extend((!view_model.is_on_animated_page()).then(|| build_run_hint(view_model)));
        hints.extend([build_tune_hint(), build_setting_hint()]);
    }
    hints.push(build_quit_hint());
    hints
}

/// Whether the bitmaps view is open and has enough pixels to draw a letter.
fn can_draw_bitmap(view_model: &ViewModel) -> bool {
    const MIN_PIXELS: usize = 9;
    view_model.view() == View::Bitmaps
        && view_model
            .dataset_info()
            .is_some_and(|dataset_info| dataset_info.pixel_features.len() >= MIN_PIXELS)
}

fn build_drawing_hints() -> [Hint; 4] {
    [
        build_arrows_hint("move"),
        build_key_hint(Action::Enter, "draw"),
        build_key_hint(Action::Edit(EditAction::AddPoint), "teach it"),
        build_key_hint(Action::Edit(EditAction::Delete), "clear"),
    ]
}

fn build_plot_hints(view_model: &ViewModel) -> Vec<Hint> {
    let mut hints = vec![build_arrows_hint("move")];
    hints.extend(build_enter_hint(view_model));
    hints.extend([
        build_key_hint(Action::Edit(EditAction::AddPoint), "point"),
        build_key_hint(Action::Edit(EditAction::AddBlob), "blob"),
        build_key_hint(Action::Edit(EditAction::GrabPoint), "grab"),
        build_key_hint(Action::Undo, "undo"),
        build_pair_hint(
            Action::Zoom(ZoomDirection::In),
            Action::Zoom(ZoomDirection::Out),
            "zoom",
        ),
        build_key_hint(Action::Edit(EditAction::GrabPrototype), "move prototype"),
    ]);
    hints.extend(build_next_step_hint(view_model));
    hints.push(build_quit_hint());
    hints
}

fn build_view_hints(view_model: &ViewModel) -> Vec<Hint> {
    let view = view_model.view();
    let mut hints = Vec::new();
    if view != View::Columns {
        hints.extend(build_next_step_hint(view_model));
    }
    match view {
        View::Sweep => hints.push(build_arrows_hint("try")),
        View::Why => hints.push(build_arrows_hint("probe")),
        View::Bitmaps => hints.extend(build_drawing_hints()),
        View::Columns | View::Odd | View::Map => hints.push(build_arrows_hint("choose")),
        View::Profile => hints.push(build_arrows_hint("scroll")),
        View::Plot | View::Network | View::Compare | View::All => {}
    }
    hints.extend(build_enter_hint(view_model));
    if view == View::Columns {
        hints.push(build_key_hint(Action::ToggleClassColumn, "class"));
        hints.push(build_key_hint(Action::CycleColumnScale, "scale"));
        hints.push(build_key_hint(Action::ToggleAllColumns, "all, or auto"));
    } else if view == View::Odd {
        hints.extend([
            build_key_hint(Action::ToggleRowExclusion, "exclude, or include"),
            build_key_hint(Action::Undo, "undo"),
        ]);
    } else {
        hints.extend([
            build_tune_hint(),
            build_setting_hint(),
            build_save_hint(),
            build_back_hint(),
            build_run_hint(view_model),
        ]);
    }
    hints.push(build_close_hint());
    hints
}

fn build_running_hints(view_model: &ViewModel) -> Vec<Hint> {
    let speed = build_pair_hint(
        Action::ChangeSpeed(Direction::Down),
        Action::ChangeSpeed(Direction::Up),
        "speed",
    );
    vec![
        build_run_hint(view_model),
        speed,
        build_end_hint(),
        build_reset_hint(),
        build_tune_hint(),
        build_quit_hint(),
    ]
}

fn build_paused_hints(view_model: &ViewModel, next: Hint) -> Vec<Hint> {
    let mut hints = vec![
        next,
        build_back_hint(),
        build_run_hint(view_model),
        build_end_hint(),
        build_reset_hint(),
        build_tune_hint(),
        build_setting_hint(),
    ];
    hints.extend(build_open_view_hints());
    hints.push(build_quit_hint());
    hints
}

fn build_finished_hints(view_model: &ViewModel) -> Vec<Hint> {
    let mut hints = Vec::new();
    if view_model.state.settings.is_set(Key::Within) {
        hints.push(build_key_hint(Action::LeaveCluster, "leave"));
    }
    if view_model.focus() == Pane::Prototypes {
        hints.extend([
            build_key_hint(Action::RenameCluster, "name"),
            build_key_hint(Action::EnterCluster, "enter cluster"),
        ]);
        hints.extend(build_enter_hint(view_model));
    }
    let tune = match view_model.selected_parameter() {
        Key::K => Hint {
            description: "clusters".into(),
            ..build_tune_hint()
        },
        _ => build_tune_hint(),
    };
    hints.extend([
        tune,
        build_open_view_hint(View::Profile),
        build_key_hint(Action::OpenView(View::Odd), "outliers"),
        build_save_hint(),
        build_key_hint(Action::OpenCommandPalette, "more"),
        build_key_hint(Action::PlayPause, "replay"),
        build_open_view_hint(View::Columns),
        build_key_hint(Action::CycleFocus(NavDirection::Forward), "pane"),
        Hint {
            keys: Keys::Digits,
            description: "algorithm".into(),
        },
        build_setting_hint(),
        build_open_view_hint(View::Sweep),
        build_quit_hint(),
    ]);
    hints
}

/// The hint for Enter in the focused pane, if it has an action there.
fn build_enter_hint(view_model: &ViewModel) -> Option<Hint> {
    let description = match (view_model.focus(), view_model.view()) {
        (Pane::Dataset, _) => "sort",
        (Pane::Plot, _) => "ask the network",
        (Pane::Prototypes, _) => "show alone",
        (Pane::Log, _) => "go to this step",
        (Pane::View, View::Sweep) => "accept",
        (Pane::View, View::Columns) => "toggle feature",
        (Pane::View, View::Odd) => "show in dataset",
        (Pane::View, View::Map) => "more planes",

        (Pane::View, _) => return None,
    };
    Some(build_key_hint(Action::Enter, description))
}

/// Returns a hint that names the next step's phase, or `None` if there is no next step, playback is
/// running or the slide is a question.
fn build_next_step_hint(view_model: &ViewModel) -> Option<Hint> {
    let NextStep::Phase(phase) = view_model.run_snapshot()?.status.next else {
        return None;
    };
    if view_model.is_question_slide() || view_model.playback.is_running() {
        return None;
    }
    Some(build_key_hint(
        Action::Step(NavDirection::Forward),
        &format!("next: {phase}"),
    ))
}

fn build_key_hint(action: Action, description: &str) -> Hint {
    Hint {
        keys: Keys::Single(action),
        description: description.into(),
    }
}

/// Builds one hint for the keys of two related actions, such as zooming in and out.
fn build_pair_hint(first: Action, second: Action, description: &str) -> Hint {
    Hint {
        keys: Keys::Pair(first, second),
        description: description.into(),
    }
}

fn build_arrows_hint(description: &str) -> Hint {
    Hint {
        keys: Keys::Arrows,
        description: description.into(),
    }
}

fn build_open_view_hint(view: View) -> Hint {
    build_key_hint(Action::OpenView(view), view.into())
}

fn build_open_view_hints() -> [Hint; 4] {
    [View::Sweep, View::Why, View::Columns, View::All].map(build_open_view_hint)
}

/// Builds the hint for the play/pause key.
fn build_run_hint(view_model: &ViewModel) -> Hint {
    build_key_hint(
        Action::PlayPause,
        if view_model.playback.is_running() {
            "pause"
        } else {
            "run"
        },
    )
}

/// Builds the hint for the keys that increase and decrease the selected parameter.
fn build_tune_hint() -> Hint {
    build_pair_hint(
        Action::AdjustParameter(Direction::Up),
        Action::AdjustParameter(Direction::Down),
        "tune",
    )
}

fn build_setting_hint() -> Hint {
    build_key_hint(Action::SelectParameter(NavDirection::Forward), "setting")
}

fn build_back_hint() -> Hint {
    build_key_hint(Action::Step(NavDirection::Back), "back")
}

fn build_end_hint() -> Hint {
    build_key_hint(Action::GoToEnd, "end")
}

fn build_reset_hint() -> Hint {
    build_key_hint(Action::Reset, "reset")
}

fn build_save_hint() -> Hint {
    build_key_hint(Action::Save, "save")
}

fn build_close_hint() -> Hint {
    build_key_hint(Action::Close, "close")
}

fn build_quit_hint() -> Hint {
    build_key_hint(Action::Quit, "quit")
}
