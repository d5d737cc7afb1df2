//! The `App` struct, which owns all of the explorer's UI state.

use std::time::Instant;

use ratatui::layout::Rect;

use crate::Progress;
use crate::app::state::State;
use crate::app::teaching::Lesson;
use crate::app::terminal::Capabilities;
use crate::app::tui::engine::SaveRequest;
use crate::app::tui::state::{
    Animation, Cursors, Dialog, History, InputQueue, LessonProgress, Menu, Messages, Playback,
    SaveStatus, WorkerStatus,
};
use crate::app::tui::view_model::ViewModel;
use crate::settings::Settings;
use crate::table::Source;
use crate::timeline::Position;

/// What the explorer shows at startup.
pub(crate) enum InitialScreen {
    State(State),
    /// A lesson, its starting page number and the display settings.
    Lesson(Lesson, usize, Settings),
    /// The list of lessons and samples.
    Menu(Settings),
}

/// A side effect that the event loop performs for the app.
pub(in crate::app::tui) enum Effect {
    Save(SaveRequest),
    Terminal(TerminalCommand),
    Quit,
}

/// An operation on the terminal.
pub(in crate::app::tui) enum TerminalCommand {
    Repaint,
    Suspend,
}

/// The terminal's size and capabilities.
struct Screen {
    area: Rect,
    capabilities: Capabilities,
}

pub(in crate::app::tui) struct App {
    pub(super) history: History,
    pub(super) worker_status: WorkerStatus,
    pub(super) cursors: Cursors,
    pub(super) dialog: Option<Dialog>,
    pub(super) messages: Messages,
    pub(super) lesson_progress: Option<LessonProgress>,
    pub(super) playback: Playback,
    pub(super) animation: Option<Animation>,
    pub(super) save_status: SaveStatus,
    pub(super) input_queue: InputQueue,
    pub(super) effects: Vec<Effect>,
    screen: Screen,
}

impl App {
    pub fn new(initial_screen: InitialScreen, area: Rect, capabilities: Capabilities) -> Self {
        let state = match &initial_screen {
            InitialScreen::State(state) => state.clone(),
            InitialScreen::Lesson(_, _, settings) | InitialScreen::Menu(settings) => State {
                source: Source::canvas(),
                settings: settings.clone(),
                position: Position::End,
            },
        };
        let mut app = Self {
            save_status: SaveStatus::new(state.settings.edits.clone()),
            history: History::new(state),
            worker_status: WorkerStatus::default(),
            cursors: Cursors::default(),
            dialog: None,
            messages: Messages::default(),
            lesson_progress: None,
            playback: Playback::default(),
            animation: None,
            input_queue: InputQueue::default(),
            effects: Vec::new(),
            screen: Screen { area, capabilities },
        };
        match initial_screen {
            InitialScreen::State(_) => app.enter_view(),
            InitialScreen::Lesson(lesson, page, _) => app.start_lesson(lesson, page),
            InitialScreen::Menu(_) => app.dialog = Some(Dialog::Menu(Menu::new_start_menu())),
        }
        app
    }

    pub fn view_model(&self) -> ViewModel<'_> {
        ViewModel {
            state: self.history.state(),
            snapshot: self.worker_status.snapshot(),
            progress: self.worker_status.progress(),
            screen: self.screen.area,
            capabilities: self.screen.capabilities,
            cursors: &self.cursors,
            dialog: self.dialog.as_ref(),
            messages: &self.messages,
            lesson_progress: self.lesson_progress.as_ref(),
            playback: &self.playback,
            animation_progress: self.animation.as_ref().map(Animation::progress),
            save_status: &self.save_status,
            is_dragging: self.history.is_dragging(),
        }
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.history.state().settings
    }

    pub fn resize(&mut self, area: Rect) {
        self.screen.area = area;
    }

    /// Shows `notices` until the first key press. In a lesson they are only printed on exit.
    pub fn show_notices(&mut self, notices: &[String]) {
        if self.lesson_progress.is_none() {
            self.messages.set_notices(notices);
        }
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Advances the app to time `now`: handles queued input, then updates the pending save,
    /// playback, the progress indicator and the animation.
    pub fn tick(&mut self, now: Instant, progress: Progress) {
        self.process_queued_input(now);
        self.advance_save(now);
        self.advance_playback(now);
        if self.view_model().is_busy() {
            self.worker_status.mark_busy(now, progress);
        } else {
            self.worker_status.mark_idle();
            self.animation = self
                .animation
                .take()
                .and_then(|animation| animation.advance_to(now));
        }
    }
}
