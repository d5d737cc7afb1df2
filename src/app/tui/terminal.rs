//! Puts the terminal in raw mode on the alternate screen, and restores it however the program ends.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::event::{self, Event};
use crossterm::terminal::{
    self, Clear, ClearType, DisableLineWrap, EnableLineWrap, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{cursor, execute};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::app::terminal::AnsiWriter;
use crate::table::is_catching_panic;

static IS_ACQUIRED: AtomicBool = AtomicBool::new(false);
static IS_MOUSE_ENABLED: AtomicBool = AtomicBool::new(false);

/// An external event: input, a resize or a signal.
pub(super) enum TerminalEvent {
    Input(Event),
    Resized,
    /// The process was stopped and continued, so the screen may have been overwritten.
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix stops programs"))]
    Resumed,
    /// The terminal was closed or a termination signal arrived. Holds the exit status.
    Terminated(u8),
}

/// Exit status when the terminal is lost: 128 + SIGHUP.
pub(super) const EXIT_HANGUP: u8 = 129;

pub(super) struct Terminal {
    /// The frame that is currently on screen.
    last_frame: Buffer,
}

impl Terminal {
    /// Enters raw mode, and installs a panic hook that restores the terminal and saves unsaved
    /// edits.
    pub fn acquire() -> io::Result<Self> {
        let previous_hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if is_catching_panic() {
                return;
            }
            restore_terminal();
            previous_hook(panic);
            if let Some(notice) = super::recovery_file::save_recovery_file() {
                let _ = writeln!(io::stderr(), "{notice}");
            }
            // A panic on another thread would otherwise leave the screen waiting for ever.
            std::process::exit(101);
        }));
        let mut terminal = Self {
            last_frame: Buffer::empty(Rect::ZERO),
        };
        terminal.enter_raw_mode()?;
        Ok(terminal)
    }

    /// Enters raw mode and the alternate screen, also after a suspension. The next frame is redrawn
    /// in full.
    pub fn enter_raw_mode(&mut self) -> io::Result<()> {
        // crossterm only sets the mode if it believes that it is not set.
        terminal::disable_raw_mode()?;
        terminal::enable_raw_mode()?;
        self.last_frame = Buffer::empty(Rect::ZERO);
        if IS_ACQUIRED.swap(true, Ordering::SeqCst) {
            return Ok(());
        }
        #[cfg(unix)]
        execute!(io::stdout(), event::EnableBracketedPaste)?;
        execute!(
            io::stdout(),
            EnterAlternateScreen,
            cursor::Hide,
            DisableLineWrap
        )
    }

    /// Returns the terminal's size, or 80×24 if it is unknown. A terminal that was never given a
    /// size reports 0×0.
    pub fn query_area() -> Rect {
        let (width, height) = terminal::size()
            .ok()
            .filter(|size| *size != (0, 0))
            .unwrap_or((80, 24));
        Rect::new(0, 0, width, height)
    }

    /// Writes the cells that differ from the last frame, and returns the number of bytes written.
    pub fn draw_frame(&mut self, frame: Buffer, is_mouse_enabled: bool) -> io::Result<usize> {
        let mut out = Vec::new();
        if IS_MOUSE_ENABLED.swap(is_mouse_enabled, Ordering::SeqCst) != is_mouse_enabled {
            set_mouse_capture(&mut out, is_mouse_enabled)?;
        }
        if frame.area != self.last_frame.area {
            crossterm::queue!(out, Clear(ClearType::All))?;
            self.last_frame = Buffer::empty(frame.area);
        }
        out.extend(AnsiWriter::encode_diff(&self.last_frame, &frame).bytes());
        self.last_frame = frame;
        let mut stdout = io::stdout().lock();
        // Another thread may have restored the terminal while exiting.
        if !IS_ACQUIRED.load(Ordering::SeqCst) {
            return Ok(0);
        }
        stdout
            .write_all(&out)
            .and_then(|()| stdout.flush())
            .map(|()| out.len())
    }

    /// Sends SIGTSTP to the process group, as Ctrl-Z in a shell would, and returns after `fg`.
    pub fn suspend(&mut self) -> io::Result<()> {
        #[cfg(unix)]
        {
            restore_terminal();
            rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
        }
        self.enter_raw_mode()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore_terminal();
    }
}

/// Restores the terminal's original mode and screen. Errors are ignored, as the terminal may be
/// gone.
pub(crate) fn restore_terminal() {
    if IS_ACQUIRED.swap(false, Ordering::SeqCst) {
        let _ = terminal::disable_raw_mode();
        if IS_MOUSE_ENABLED.swap(false, Ordering::SeqCst) {
            let _ = set_mouse_capture(&mut io::stdout(), false);
        }
        #[cfg(unix)]
        let _ = execute!(io::stdout(), event::DisableBracketedPaste);
        let _ = execute!(
            io::stdout(),
            EnableLineWrap,
            LeaveAlternateScreen,
            cursor::Show
        );
    }
}

fn set_mouse_capture(out: &mut impl Write, is_enabled: bool) -> io::Result<()> {
    match is_enabled {
        // crossterm would also ask for every movement with no button down.
        true if cfg!(unix) => out.write_all(b"\x1b[?1000h\x1b[?1002h\x1b[?1006h"),
        true => execute!(out, event::EnableMouseCapture),
        false => execute!(out, event::DisableMouseCapture),
    }
}

#[cfg(unix)]
pub(super) use unix::spawn_listeners;

/// Starts the thread that waits for keys. It is never joined.
#[cfg(not(unix))]
pub(super) fn spawn_listeners<T: From<TerminalEvent> + Send + 'static>(
    messages: &std::sync::mpsc::Sender<T>,
) -> io::Result<()> {
    let messages = messages.clone();
    let read = move || {
        while let Ok(event) = event::read() {
            let terminal_event = if event.is_resize() {
                TerminalEvent::Resized
            } else {
                TerminalEvent::Input(event)
            };
            let _ = messages.send(terminal_event.into());
        }
        let _ = messages.send(TerminalEvent::Terminated(EXIT_HANGUP).into());
    };
    std::thread::Builder::new().spawn(read).map(drop)
}

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io::{self, IsTerminal, Read};
    use std::os::fd::{AsFd, AsRawFd};
    use std::sync::mpsc::Sender;
    use std::thread::{self, Builder};
    use std::time::{Duration, Instant};

    use filedescriptor::{POLLIN, poll, pollfd};
    use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};

    use super::{EXIT_HANGUP, TerminalEvent};
    use crate::app::tui::input_parser::InputParser;

    /// How long the main thread has to shut down cleanly. It may be blocked writing to a dead
    /// connection.
    const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(800);

    /// Asks the event loop to exit. After `SHUTDOWN_TIMEOUT`, saves unsaved edits and exits the
    /// process with `status`.
    fn shut_down<T: From<TerminalEvent>>(messages: &Sender<T>, status: u8) -> ! {
        let _ = messages.send(TerminalEvent::Terminated(status).into());
        thread::sleep(SHUTDOWN_TIMEOUT);
        let _ = crossterm::terminal::disable_raw_mode();
        crate::app::tui::recovery_file::save_recovery_file();
        let _save_guard = crate::output::lock_commits();
        signal_hook::low_level::exit(status.into())
    }

    /// Starts the threads that wait on the terminal and on signals. Neither is ever joined.
    pub(in crate::app::tui) fn spawn_listeners<T: From<TerminalEvent> + Send + 'static>(
        messages: &Sender<T>,
    ) -> io::Result<()> {
        let mut signals = signal_hook::iterator::Signals::new([
            SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGCONT, SIGWINCH,
        ])?;
        let signal_sender = messages.clone();
        Builder::new().spawn(move || {
            for signal in &mut signals {
                let terminal_event = match signal {
                    SIGCONT => TerminalEvent::Resumed,
                    SIGWINCH => TerminalEvent::Resized,
                    _ => shut_down(&signal_sender, 128 + signal as u8),
                };
                let _ = signal_sender.send(terminal_event.into());
            }
        })?;
        let stdin = io::stdin();
        let terminal = if stdin.is_terminal() {
            stdin.as_fd().try_clone_to_owned()?.into()
        } else {
            File::open("/dev/tty")?
        };
        let input_sender = messages.clone();
        Builder::new().spawn(move || {
            read_until_closed(terminal, &input_sender);
            // A terminal can close without sending SIGHUP.
            shut_down(&input_sender, EXIT_HANGUP)
        })?;
        Ok(())
    }

    fn read_until_closed<T: From<TerminalEvent>>(mut terminal: File, messages: &Sender<T>) {
        let mut parser = InputParser::default();
        let mut buffer = [0; 4096];
        loop {
            let timeout = parser
                .deadline()
                .map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let events = match poll(
                &mut [pollfd {
                    fd: terminal.as_raw_fd(),
                    events: POLLIN,
                    revents: 0,
                }],
                timeout,
            ) {
                // A signal makes it return early, with an error.
                Ok(0) | Err(_) => parser.flush_expired(Instant::now()),
                Ok(_) => match terminal.read(&mut buffer) {
                    Ok(length @ 1..) => parser.feed_bytes(&buffer[..length], Instant::now()),
                    Err(error)
                        if matches!(
                            error.kind(),
                            io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock
                        ) =>
                    {
                        continue;
                    }
                    Ok(0) | Err(_) => return,
                },
            };
            for event in events {
                let _ = messages.send(TerminalEvent::Input(event).into());
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    const CHILD_ENV_VAR: &str = "ALIKE_TEST_CHILD";

    /// Re-runs this test in a child process on a pseudo-terminal, where it acquires the terminal
    /// and panics on another thread.
    #[test]
    fn a_panic_on_any_thread_restores_the_terminal() {
        if std::env::var_os(CHILD_ENV_VAR).is_some() {
            let _terminal = super::Terminal::acquire().unwrap();
            std::thread::spawn(|| panic!("on purpose"));
            std::thread::sleep(std::time::Duration::from_secs(20));
            return;
        }
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["a_panic_on_any_thread", "--nocapture"]);
        command.env(CHILD_ENV_VAR, "1");
        let modes = pair.master.get_termios();
        let mut child = pair.slave.spawn_command(command).unwrap();
        let mut written = Vec::new();
        drop(pair.slave);
        let _ = pair
            .master
            .try_clone_reader()
            .unwrap()
            .read_to_end(&mut written);
        let mut screen = vt100::Parser::default();
        screen.process(&written);
        assert_eq!(
            (child.wait().unwrap().exit_code(), pair.master.get_termios()),
            (101, modes)
        );
        assert!(
            written.windows(8).any(|code| code == b"\x1b[?1049h")
                && !screen.screen().alternate_screen()
                && !screen.screen().hide_cursor()
        );
        assert!(screen.screen().contents().contains("on purpose"));
    }
}
