//! A headless test harness for the explorer: it sends key events and renders whole screens.

mod analysis_workflow;
mod fuzz_keys;
mod keys;
mod lesson_captions;
mod lessons;
mod screens;

use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::engine::{Request, RunSnapshot};
use super::handlers::{App, InitialScreen};
use super::state::PendingSave;
use super::view_model::ViewModel;
use super::worker::{Worker, WorkerResponse};
use super::{dispatch, panes};
use crate::app::state::State;
use crate::app::terminal::{AnsiWriter, Capabilities};

const ALL_CAPABILITIES: Capabilities = Capabilities::ALL;
/// Far more event loop iterations than any key sequence needs.
const MAX_ITERATIONS: usize = 10_000;

struct Explorer {
    app: App,
    worker: Worker,
    responses: Receiver<WorkerResponse>,
    /// The last request that the worker has completed.
    completed_request: Option<Request>,
    has_quit: bool,
}

fn parse_key(name: &str) -> KeyEvent {
    if let Some(letter) = name.strip_prefix("Ctrl-") {
        return KeyEvent::new(
            KeyCode::Char(letter.to_lowercase().parse().unwrap()),
            KeyModifiers::CONTROL,
        );
    }
    KeyEvent::from(match name {
        "Enter" => KeyCode::Enter,
        "Esc" => KeyCode::Esc,
        "Tab" => KeyCode::Tab,
        "Left" => KeyCode::Left,
        "Right" => KeyCode::Right,
        "Up" => KeyCode::Up,
        "Down" => KeyCode::Down,
        "Home" => KeyCode::Home,
        "End" => KeyCode::End,
        "PageUp" => KeyCode::PageUp,
        "PageDown" => KeyCode::PageDown,
        "Delete" => KeyCode::Delete,
        "Backspace" => KeyCode::Backspace,
        "Shift-Tab" => KeyCode::BackTab,
        "F(5)" => KeyCode::F(5),
        "Space" => KeyCode::Char(' '),
        letter => KeyCode::Char(letter.parse().unwrap()),
    })
}

impl Explorer {
    fn new(initial_screen: InitialScreen, capabilities: Capabilities) -> Self {
        let (sender, responses) = mpsc::channel();
        let mut explorer = Self {
            app: App::new(initial_screen, Rect::new(0, 0, 80, 24), capabilities),
            worker: Worker::spawn(move |response| drop(sender.send(response))).unwrap(),
            responses,
            completed_request: None,
            has_quit: false,
        };
        explorer.run_until_idle();
        explorer
    }

    /// Opens the explorer with the command-line arguments that follow `alike`.
    fn open(arguments: &str) -> Self {
        Self::open_with_capabilities(arguments, ALL_CAPABILITIES)
    }

    fn open_with_capabilities(arguments: &str, capabilities: Capabilities) -> Self {
        let (data, flags) = arguments.split_once(' ').unwrap_or((arguments, ""));
        let crate::settings::PinnedResult { settings, position } = flags.parse().unwrap();
        Self::new(
            InitialScreen::State(State {
                source: data.into(),
                settings,
                position,
            }),
            capabilities,
        )
    }

    /// Runs the event loop until no work is pending. Animations are skipped.
    fn run_until_idle(&mut self) {
        for _ in 0..MAX_ITERATIONS {
            self.app.skip_animation();
            let has_responses = self.run_iteration(Instant::now());
            if !has_responses
                && !self.app.has_queued_input()
                && self.view_model().animation_progress.is_none()
            {
                return;
            }
        }
        panic!("the explorer is not idle after MAX_ITERATIONS iterations");
    }

    /// Runs one iteration of the event loop and delivers all of the worker's responses. Returns
    /// whether there were any.
    fn run_iteration(&mut self, now: Instant) -> bool {
        self.app.tick(now, self.worker.progress());
        // Tests continue after a quit.
        while dispatch::dispatch_requests(&mut self.app, &mut self.worker, |_, _| Ok(()))
            .unwrap()
            .is_break()
        {
            self.has_quit = true;
        }
        let request = self.view_model().build_request();
        let mut has_responses = false;
        while self.completed_request != request
            || self
                .view_model()
                .save_status
                .current()
                .is_some_and(PendingSave::is_writing)
        {
            self.receive_response();
            has_responses = true;
        }
        has_responses
    }

    fn receive_response(&mut self) {
        let response = self.responses.recv().unwrap();
        if let WorkerResponse::Snapshot(snapshot) = &response {
            self.completed_request = snapshot.is_final.then(|| snapshot.request.clone());
        }
        dispatch::deliver_response(&mut self.app, response);
    }

    /// Queues all the keys before any request is sent to the worker.
    fn queue_keys(&mut self, keys: &str) -> &mut Self {
        for name in keys.split_whitespace() {
            self.app
                .receive_input(Event::Key(parse_key(name)), Instant::now());
        }
        self.run_until_idle();
        self
    }

    fn send_event(&mut self, event: Event) -> &mut Self {
        self.app.receive_input(event, Instant::now());
        self.run_until_idle();
        self
    }

    /// Presses each key in a space-separated list of key names.
    fn press_keys(&mut self, keys: &str) -> &mut Self {
        for name in keys.split_whitespace() {
            self.send_event(Event::Key(parse_key(name)));
        }
        self
    }

    /// Types `text`, then presses Enter.
    fn enter_text(&mut self, text: &str) -> &mut Self {
        for letter in text.chars() {
            self.send_event(Event::Key(KeyCode::Char(letter).into()));
        }
        self.press_keys("Enter")
    }

    fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.app.resize(Rect::new(0, 0, width, height));
        self.run_until_idle();
        self
    }

    fn view_model(&self) -> ViewModel<'_> {
        self.app.view_model()
    }

    fn render_buffer(&self) -> Buffer {
        panes::draw(&self.view_model())
    }

    fn render_text(&self) -> String {
        AnsiWriter::encode_buffer(&self.render_buffer(), false).join("\n")
    }

    fn run_snapshot(&self) -> &RunSnapshot {
        self.view_model().run_snapshot().unwrap()
    }

    fn arguments(&self) -> String {
        self.app
            .format_command_line()
            .unwrap()
            .strip_prefix("alike ")
            .unwrap()
            .into()
    }

    #[track_caller]
    fn assert_screen_contains(&mut self, text: &str) -> &mut Self {
        assert!(
            self.render_text().contains(text),
            "no {text:?} in\n{}",
            self.render_text()
        );
        self
    }
}
