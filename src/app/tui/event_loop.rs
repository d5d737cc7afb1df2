//! The event loop. It waits on one channel for input, worker responses and signals, and draws a
//! frame only when something changed.

use std::io;
use std::ops::ControlFlow;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::handlers::{App, InitialScreen, TerminalCommand};

use super::frame_limiter::FrameLimiter;
use super::terminal::{EXIT_HANGUP, Terminal, TerminalEvent};
use super::worker::{Worker, WorkerResponse};
use super::{dispatch, panes, recovery_file, terminal};

use crate::app::error::{Error, Result};

use crate::app::terminal::Capabilities;

/// Input events closer together than this form one burst, which is drawn in one frame.
const BURST_INTERVAL: Duration = Duration::from_millis(1);
/// How long a frame waits for the engine, so that one key press produces one frame instead of two.
const FRAME_DELAY: Duration = Duration::from_millis(8);
/// The longer frame delay while input is queued, since its frame would soon replace this one.
const FRAME_DELAY_WITH_QUEUED_INPUT: Duration = Duration::from_millis(48);
/// Maximum time spent receiving messages between frames, so that a flood of them cannot freeze the
/// screen.
const MAX_BURST_DURATION: Duration = Duration::from_millis(96);
/// Interval between progress updates and playback ticks.
const TICK_INTERVAL: Duration = Duration::from_millis(40);

/// Exit status for an unfinished save, as for any other failed write.
const EXIT_NOT_SAVED: u8 = 2;

enum Message {
    Terminal(TerminalEvent),
    Worker(WorkerResponse),
}

impl From<TerminalEvent> for Message {
    fn from(terminal_event: TerminalEvent) -> Self {
        Self::Terminal(terminal_event)
    }
}

/// The text to print and the exit status to return after the terminal is restored.
pub(crate) struct ExitSummary {
    pub command_line: Option<String>,
    pub notes: Vec<String>,
    pub status: u8,
}

/// Runs the explorer in the terminal until the user quits or the terminal is lost.
pub(crate) fn run_explorer(initial_screen: InitialScreen) -> Result<ExitSummary> {
    let (sender, messages) = mpsc::channel();
    let mut app = App::new(
        initial_screen,
        Terminal::query_area(),
        Capabilities::detect(),
    );
    let mut terminal = Terminal::acquire().map_err(Error::io("use the terminal"))?;
    terminal::spawn_listeners(&sender).map_err(Error::io("watch for signals"))?;
    let worker = Worker::spawn(move |response| drop(sender.send(Message::Worker(response))));
    let worker = worker.map_err(Error::io("start a thread"))?;
    let notices = recovery_file::read_notices();
    app.show_notices(&notices);
    let event_loop = EventLoop {
        app: &mut app,
        terminal: &mut terminal,
        worker,
        messages: &messages,
        scheduler: RedrawScheduler::new(),
    };
    // A write error means that the terminal is gone.
    let status = event_loop.run().unwrap_or(EXIT_HANGUP);
    // On a startup error only that error is printed, so the notices must remain for the next start.
    app.check_startup()?;
    Ok(build_exit_summary(&app, status, notices))
}

/// Builds the exit summary. After an abnormal exit, also writes unsaved edits to a recovery file.
fn build_exit_summary(app: &App, mut status: u8, mut notes: Vec<String>) -> ExitSummary {
    if status == 0 {
        recovery_file::clear_notices(&notes);
        notes.extend(app.collect_exit_notes());
    } else {
        register_for_recovery(app);
        notes.extend(recovery_file::save_recovery_file());
    }
    if let Some(note) = app.describe_unfinished_save() {
        notes.push(format!("alike: {note}"));
        status = status.max(EXIT_NOT_SAVED);
    }
    ExitSummary {
        command_line: app.format_command_line(),
        notes,
        status,
    }
}

/// Registers the app's unsaved edits for the recovery file, or clears the registration if there are
/// none.
fn register_for_recovery(app: &App) {
    let view_model = app.view_model();
    let table = view_model
        .dataset_info()
        .map(|dataset_info| dataset_info.table.clone());
    recovery_file::register_unsaved_edits(view_model.find_unsaved_state().map(|state| {
        recovery_file::UnsavedEdits {
            state: state.clone(),
            table,
        }
    }));
}

/// Decides when the next frame is drawn.
struct RedrawScheduler {
    limiter: FrameLimiter,
    /// Since when the screen has been out of date.
    stale_since: Option<Instant>,
    /// Whether input has been received since the last frame.
    has_undrawn_input: bool,
}

impl RedrawScheduler {
    /// Starts with a redraw due, and treats the terminal as remote if an SSH environment variable
    /// is set.
    fn new() -> Self {
        let is_remote = ["SSH_CONNECTION", "SSH_TTY"]
            .into_iter()
            .any(|name| std::env::var_os(name).is_some());
        Self {
            limiter: FrameLimiter::new(is_remote),
            stale_since: Some(Instant::now()),
            has_undrawn_input: true,
        }
    }

    /// Returns when to draw the next frame, or `None` if the screen is up to date.
    fn next_frame_deadline(&self, app: &App) -> Option<Instant> {
        let since = self.stale_since?;
        let delay = if app.has_queued_input() {
            FRAME_DELAY_WITH_QUEUED_INPUT
        } else if app.view_model().is_busy() {
            FRAME_DELAY
        } else {
            Duration::ZERO
        };
        let earliest = if self.has_undrawn_input {
            self.limiter.next_input_frame_time()
        } else {
            self.limiter.next_frame_time()
        };
        Some(earliest.max(since + delay))
    }
}

struct EventLoop<'a> {
    app: &'a mut App,
    terminal: &'a mut Terminal,
    worker: Worker,
    messages: &'a Receiver<Message>,
    scheduler: RedrawScheduler,
}

impl EventLoop<'_> {
    /// Runs the loop, and returns the exit status.
    fn run(mut self) -> io::Result<u8> {
        loop {
            let now = Instant::now();
            self.app.tick(now, self.worker.progress());
            register_for_recovery(self.app);
            let flow = dispatch::dispatch_requests(self.app, &mut self.worker, |app, command| {
                run_terminal_command(command, app, self.terminal)
            })?;
            if flow.is_break() {
                return Ok(0);
            }
            if self
                .scheduler
                .next_frame_deadline(self.app)
                .is_some_and(|due| due <= now)
            {
                self.draw_frame()?;
            }
            let first = self.wait_for_message(now);
            if let ControlFlow::Break(status) = self.handle_message_burst(first)? {
                return Ok(status);
            }
        }
    }

    /// Draws the screen, records the bytes written with the frame limiter, and clears the pending
    /// redraw.
    fn draw_frame(&mut self) -> io::Result<()> {
        let view_model = self.app.view_model();
        let frame = panes::draw(&view_model);
        let cell_count = frame.content.len();
        let is_mouse_enabled = view_model.state.settings.explorer.mouse == Some(true);
        let byte_count = self.terminal.draw_frame(frame, is_mouse_enabled)?;
        self.scheduler
            .limiter
            .record_frame(byte_count, cell_count, Instant::now());
        self.scheduler.stale_since = None;
        self.scheduler.has_undrawn_input = false;
        Ok(())
    }

    /// Waits for a message, at most until the next frame or tick is due.
    fn wait_for_message(&self, last_tick: Instant) -> Option<Message> {
        let view_model = self.app.view_model();
        let is_animating =
            view_model.playback.is_running() || view_model.animation_progress.is_some();
        let next_tick = (view_model.is_busy() || is_animating).then(|| last_tick + TICK_INTERVAL);
        match [self.scheduler.next_frame_deadline(self.app), next_tick]
            .into_iter()
            .flatten()
            .min()
        {
            Some(deadline) => self
                .messages
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
                .ok(),
            None => self.messages.recv().ok(),
        }
    }

    /// Handles `first` and the messages that closely follow it. Returns `LineBreak` with an exit
    /// status if the program must end.
    fn handle_message_burst(&mut self, first: Option<Message>) -> io::Result<ControlFlow<u8>> {
        let burst_start = Instant::now();
        self.scheduler.stale_since.get_or_insert(burst_start);
        let timeout = if matches!(first, Some(Message::Terminal(_))) {
            BURST_INTERVAL
        } else {
            Duration::ZERO
        };
        let more = std::iter::from_fn(|| self.messages.recv_timeout(timeout).ok());
        for message in first.into_iter().chain(more) {
            match message {
                Message::Terminal(TerminalEvent::Terminated(status)) => {
                    return Ok(ControlFlow::Break(status));
                }
                Message::Terminal(TerminalEvent::Resumed) => {
                    self.terminal.enter_raw_mode()?;
                    self.app.resize(Terminal::query_area());
                }
                Message::Terminal(TerminalEvent::Resized) => {
                    self.app.resize(Terminal::query_area())
                }
                Message::Terminal(TerminalEvent::Input(event)) => {
                    self.app.receive_input(event, burst_start);
                    self.scheduler.has_undrawn_input = true;
                }
                Message::Worker(response) => dispatch::deliver_response(self.app, response),
            }
            if burst_start.elapsed() > MAX_BURST_DURATION {
                break;
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

fn run_terminal_command(
    command: TerminalCommand,
    app: &mut App,
    terminal: &mut Terminal,
) -> io::Result<()> {
    match command {
        TerminalCommand::Repaint => terminal.enter_raw_mode()?,
        TerminalCommand::Suspend => {
            terminal.suspend()?;
            app.resize(Terminal::query_area());
        }
    }
    Ok(())
}
