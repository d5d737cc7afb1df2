//! End-to-end tests of the terminal interface, which run the binary on a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::{JoinHandle, sleep};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::support::{BINARY, build_shell_command, format_csv, make_blobs};

/// The maximum wait for a condition. Only a failing test reaches it.
const TIMEOUT: Duration = Duration::from_secs(60);

/// The interval between checks of a condition.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Whether the pseudo-terminal is the process's controlling terminal, which sends it SIGHUP when
/// closed.
#[derive(Clone, Copy, PartialEq)]
enum Attachment {
    Controlling,
    Detached,
}

/// A child process on a pseudo-terminal, with its captured output.
struct Session {
    master: Option<Box<dyn MasterPty + Send>>,
    input_writer: Option<Box<dyn Write + Send>>,
    child: Box<dyn Child + Send + Sync>,
    /// All output so far. Setting it to `None` stops the reader thread.
    captured_output: Arc<Mutex<Option<Vec<u8>>>>,
    reader_thread: JoinHandle<()>,
    /// The output length at the last call of
    /// [`measure_bytes_written`](Self::measure_bytes_written).
    measured_byte_count: usize,
    initial_termios: String,
    directory: Arc<TempDir>,
}

impl Session {
    fn new(script: &str) -> Self {
        Self::in_directory(script, Arc::new(tempfile::tempdir().unwrap()))
    }

    fn in_directory(script: &str, directory: Arc<TempDir>) -> Self {
        Self::start(script, directory, Attachment::Controlling)
    }

    /// Runs the shell `script` on a new pseudo-terminal, with the `alike` binary as `$0`.
    fn start(script: &str, directory: Arc<TempDir>, attachment: Attachment) -> Self {
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", script, BINARY]);
        command.cwd(directory.path());
        command.set_controlling_tty(attachment == Attachment::Controlling);
        command.env_remove("NO_COLOR");
        command.env_remove("ENV");
        command.env("TERM", "xterm-256color");
        command.env("COLORTERM", "truecolor");
        command.env("LC_ALL", "C.UTF-8");
        command.env("SSH_CONNECTION", "test");
        command.env("XDG_STATE_HOME", directory.path());

        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let initial_termios = format!("{:?}", pair.master.get_termios());
        let child = pair.slave.spawn_command(command).unwrap();
        let captured_output = Arc::new(Mutex::new(Some(Vec::new())));
        let reader_thread = spawn_output_reader(
            pair.master.try_clone_reader().unwrap(),
            captured_output.clone(),
        );
        Self {
            input_writer: Some(pair.master.take_writer().unwrap()),
            master: Some(pair.master),
            child,
            captured_output,
            reader_thread,
            measured_byte_count: 0,
            initial_termios,
            directory,
        }
    }

    fn copy_output(&self) -> Vec<u8> {
        self.captured_output
            .lock()
            .unwrap()
            .clone()
            .unwrap_or_default()
    }

    /// Replays all output through a terminal emulator and returns the resulting screen.
    fn render_screen(&self) -> vt100::Screen {
        let mut parser = vt100::Parser::default();
        parser.process(&self.copy_output());
        parser.screen().clone()
    }

    fn send_keys(&mut self, keys: &str) -> &mut Self {
        self.input_writer
            .as_mut()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
        self
    }

    /// Polls until `condition` is true. Panics with `description` and the screen after `TIMEOUT`.
    #[track_caller]
    fn wait_until(
        &mut self,
        description: &str,
        mut condition: impl FnMut(&mut Self) -> bool,
    ) -> &mut Self {
        let start_time = Instant::now();
        while !condition(self) {
            if start_time.elapsed() >= TIMEOUT {
                panic!(
                    "timed out waiting for {description}\n{}",
                    self.render_screen().contents()
                );
            }
            sleep(POLL_INTERVAL);
        }
        self
    }

    #[track_caller]
    fn wait_for_text(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |session| {
            session.render_screen().contents().contains(text)
        })
    }

    /// Waits until the Dataset pane's cursor is on this row.
    #[track_caller]
    fn wait_for_cursor_row(&mut self, row: usize) -> &mut Self {
        let number = row.to_string();
        self.wait_until(&format!("the cursor on row {row}"), |session| {
            let screen = session.render_screen().contents();
            let mut after_cursors = screen.split('▶').skip(1);
            after_cursors.any(|rest| rest.split_whitespace().next() == Some(&number))
        })
    }

    /// Returns the number of bytes written since the previous call.
    fn measure_bytes_written(&mut self) -> usize {
        let before = self.measured_byte_count;
        self.measured_byte_count = self.copy_output().len();
        self.measured_byte_count - before
    }

    fn wait_for_exit_code(&mut self) -> u32 {
        self.wait_until("process exit", |session| {
            session.child.try_wait().unwrap().is_some()
        });
        self.child.wait().unwrap().exit_code()
    }

    /// Waits for the primary screen, then asserts that the termios, paste and mouse modes are
    /// restored.
    fn assert_terminal_restored(&mut self) -> &mut Self {
        self.wait_until("the primary screen and a visible cursor", |session| {
            !session.render_screen().alternate_screen() && !session.render_screen().hide_cursor()
        });
        assert!(!self.render_screen().bracketed_paste());
        let termios = format!("{:?}", self.master.as_ref().unwrap().get_termios());
        assert_eq!(termios, self.initial_termios);
        assert_eq!(
            self.render_screen().mouse_protocol_mode(),
            vt100::MouseProtocolMode::None
        );
        self
    }

    /// Closes the master side of the pseudo-terminal, as a dropped connection would.
    fn hang_up(&mut self) -> &mut Self {
        // One more frame unblocks the reader thread, which then closes its file descriptor.
        self.captured_output.lock().unwrap().take();
        self.send_keys("?");
        self.wait_until("the reader thread to exit", |session| {
            session.reader_thread.is_finished()
        });
        self.input_writer = None;
        self.master = None;
        self
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            let _ = self.child.kill();
        }
    }
}

/// Spawns a thread that appends everything read from `terminal` to `captured_output`, until that is
/// set to `None`.
fn spawn_output_reader(
    mut terminal: Box<dyn Read + Send>,
    captured_output: Arc<Mutex<Option<Vec<u8>>>>,
) -> JoinHandle<()> {
    std::thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(length @ 1..) = terminal.read(&mut buffer) {
            match captured_output.lock().unwrap().as_mut() {
                Some(bytes) => bytes.extend_from_slice(&buffer[..length]),
                None => break,
            }
        }
    })
}

fn create_directory_with_large_table() -> Arc<TempDir> {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(
        directory.path().join("t.csv"),
        format_csv(&make_blobs(&vec![vec![0.0; 3]], 30_000, 1)),
    )
    .unwrap();
    Arc::new(directory)
}

const LONG_RUNNING_SCRIPT: &str = "exec \"$0\" t.csv -a som --grid 30x30 --epochs 100000";

#[test]
fn explorer_steps_changes_parameters_and_quits() {
    let mut session = Session::new("exec \"$0\" sample:penguins");
    for text in ["Plot", "Dataset", "Prototypes", "Log", "converged"] {
        session.wait_for_text(text);
    }
    let is_braille = |c: &char| ('\u{2801}'..='\u{28ff}').contains(c);
    assert!(
        session
            .render_screen()
            .contents()
            .chars()
            .filter(is_braille)
            .count()
            > 50
    );
    session
        .send_keys("6r\x1b[6~nnp")
        .wait_for_text("step 2")
        .send_keys("+:beta 0.5\r")
        .wait_for_text("β rate 0.5")
        .send_keys("nq");
    assert_eq!(session.wait_for_exit_code(), 0);
    session
        .assert_terminal_restored()
        .wait_for_text("alike sample:penguins -a fuzzy-art --rho 0.65 --beta 0.5 --step 3");
    assert!(
        !session
            .copy_output()
            .windows(4)
            .any(|code| code == b"\x1b[6n"),
        "the program must not query the cursor position"
    );
}

#[test]
fn explorer_output_stays_within_its_bandwidth_budget() {
    /// How long to check that nothing is written. A slow machine cannot cause a false failure.
    const IDLE_PERIOD: Duration = Duration::from_millis(200);
    /// About two seconds of output at the rate limit for a slow link, enough to average out the
    /// initial burst.
    const MEASURED_BYTES: usize = 48_000;

    let mut session = Session::new("exec \"$0\" sample:penguins -a som");
    // The cluster summary is the last output to arrive.
    session.wait_until("the finished run and its summary", |session| {
        let screen = session.render_screen().contents();
        screen.contains("finished") && screen.contains(":join auto")
    });
    session.measure_bytes_written();
    sleep(IDLE_PERIOD);
    assert_eq!(session.measure_bytes_written(), 0);

    let byte_counts: Vec<usize> = (2..=13)
        .map(|row| {
            session
                .send_keys("\x1b[B")
                .wait_for_cursor_row(row)
                .measure_bytes_written()
        })
        .collect();
    assert!(
        byte_counts.iter().all(|&byte_count| byte_count <= 245),
        "{byte_counts:?}"
    );
    session.send_keys(&"j".repeat(200)).wait_for_cursor_row(213);
    sleep(IDLE_PERIOD);
    assert!(session.measure_bytes_written() < 1000);

    session
        .send_keys("r:epochs 100000\r")
        .wait_for_text("[epochs 100000]")
        .wait_for_text("step 0")
        .measure_bytes_written();
    let start_time = Instant::now();
    session.send_keys(">>>> ");
    session.wait_until("many frames", |session| {
        session.copy_output().len() - session.measured_byte_count > MEASURED_BYTES
    });
    let bytes_per_second =
        session.measure_bytes_written() as f64 / start_time.elapsed().as_secs_f64();
    assert!(
        bytes_per_second > 1000.0 && bytes_per_second <= 32_000.0,
        "{bytes_per_second}"
    );
    session.send_keys(" ").wait_for_text("paused");
}

#[cfg(target_os = "linux")]
#[test]
fn explorer_has_no_context_switches_when_idle() {
    let mut session = Session::new("exec \"$0\" sample:iris");
    session.wait_for_text("converged");
    let tasks = format!("/proc/{}/task", session.child.process_id().unwrap());
    let read_context_switches = || {
        std::fs::read_dir(&tasks)
            .unwrap()
            .map(|task| std::fs::read_to_string(task.unwrap().path().join("status")).unwrap())
            .map(|status| {
                status
                    .lines()
                    .filter(|line| line.contains("ctxt_switches"))
                    .collect::<String>()
            })
            .collect::<Vec<_>>()
    };
    session.wait_until("one second without context switches", |_| {
        let before = read_context_switches();
        sleep(Duration::from_secs(1));
        before == read_context_switches()
    });
}

#[test]
fn long_run_shows_progress_and_stays_responsive() {
    let mut session =
        Session::in_directory(LONG_RUNNING_SCRIPT, create_directory_with_large_table());
    session
        .wait_for_text("learning")
        .wait_for_text("Prototypes 1")
        .send_keys("?")
        .wait_for_text("Help")
        .send_keys("?:epochs 1\r")
        .wait_for_text("finished · epoch 1");
    session
        .send_keys("u")
        .wait_for_text("learning")
        .send_keys(" ")
        .wait_for_text("paused")
        .send_keys("\x03");
    assert_eq!(session.wait_for_exit_code(), 0);
    Session::in_directory(
        "exec \"$0\" fit t.csv -a som --grid 30x30 --epochs 100000",
        create_directory_with_large_table(),
    )
    .wait_for_text("learning")
    .wait_for_text("%");
}

#[test]
fn explorer_exits_on_terminal_hangup() {
    for script in [LONG_RUNNING_SCRIPT, "exec \"$0\" t.csv -k 2"] {
        for attachment in [Attachment::Controlling, Attachment::Detached] {
            let mut session =
                Session::start(script, create_directory_with_large_table(), attachment);
            assert_eq!(
                session.wait_for_text("step").hang_up().wait_for_exit_code(),
                129
            );
        }
    }
}

#[test]
fn a_signal_and_an_error_restore_the_terminal() {
    let mut session = Session::new("exec \"$0\" sample:iris --mouse on");
    assert_ne!(
        session
            .wait_for_text("converged")
            .render_screen()
            .mouse_protocol_mode(),
        vt100::MouseProtocolMode::None
    );
    let process = Pid::from_raw(session.child.process_id().unwrap() as i32).unwrap();
    kill_process(process, Signal::TERM).unwrap();
    assert_eq!(session.wait_for_exit_code(), 143);
    session.assert_terminal_restored();
    let mut session = Session::new("printf 'a,b\\n1,\"2\\n3,4\\n' > t.csv; exec \"$0\" t.csv");
    assert_eq!(session.wait_for_exit_code(), 2);
    session
        .wait_for_text("line 2: a quote opens")
        .assert_terminal_restored();
}

#[test]
fn explorer_suspends_and_redraws_on_resume() {
    let mut session = Session::new("export ALIKE=\"$0\" PS1='ready '; exec sh -i");
    session
        .wait_for_text("ready")
        .send_keys("\"$ALIKE\" sample:iris\n")
        .wait_for_text("converged")
        .send_keys("\x1a")
        .wait_for_text("Stopped");
    assert!(!session.render_screen().alternate_screen());
    session
        .send_keys("fg\n")
        .wait_for_text("Prototypes")
        .send_keys("r")
        .wait_for_text("step 0")
        .send_keys("q")
        .wait_for_text("--step 0");
}

#[test]
fn piped_stdin_opens_the_explorer_and_redirected_stdout_does_not() {
    let mut session = Session::new("printf '1,2\\n3,4\\n50,9\\n' | \"$0\" -k 2");
    session
        .wait_for_text("3 rows")
        .send_keys(":header yes\r")
        .wait_for_text("2 rows")
        .send_keys("q")
        .wait_for_text("alike - -a refined -k 2 --header yes");
    let mut session = Session::new("\"$0\" sample:iris > out.txt");
    assert_eq!(session.wait_for_exit_code(), 0);
    let summary = std::fs::read_to_string(session.directory.path().join("out.txt")).unwrap();
    assert!(summary.contains("Distinguishing features") && !summary.contains('\x1b'));
    // A slow machine may briefly show a progress bar, but the explorer must not open.
    session.wait_until("a blank terminal", |session| {
        session.render_screen().contents().trim().is_empty()
    });
    assert!(!String::from_utf8_lossy(&session.copy_output()).contains("\x1b[?1049h"));
}

#[test]
fn edits_survive_a_dropped_connection() {
    let mut session = Session::new("exec \"$0\" sample:eight-points");
    session
        .wait_for_text("8 rows")
        .send_keys("\tf")
        .wait_for_text("23 rows")
        .hang_up()
        .wait_for_exit_code();
    // A failed launch never shows the recovery notice, so it must keep it for the next launch.
    let failing_script = "exec \"$0\" sample:iris --columns absent";
    assert_eq!(
        Session::in_directory(failing_script, session.directory.clone()).wait_for_exit_code(),
        2
    );
    Session::in_directory("exec \"$0\" sample:iris", session.directory.clone())
        .wait_for_text("unsaved edits were kept: alike lesson")
        .wait_for_text("q quit");
    Session::in_directory(
        "exec \"$0\" lesson alike/unsaved-*.toml",
        session.directory.clone(),
    )
    .wait_for_text("Your edits")
    .send_keys("q")
    .wait_for_text("--edits 'add ");
}

#[test]
fn environment_variables_limit_colours_and_character_set() {
    let capture_output = |variables: &str| {
        let mut session = Session::new(&format!(
            "{variables} exec \"$0\" sample:penguins -a fuzzy-art"
        ));
        session
            .wait_for_text("converged")
            .send_keys("?")
            .wait_for_text("Help")
            .send_keys("q")
            .wait_for_exit_code();
        String::from_utf8(session.copy_output()).unwrap()
    };
    let ascii = capture_output("LC_ALL=C");
    assert!(ascii.is_ascii() && ascii.contains("rho") && ascii.contains("[38;2;"));
    assert!(capture_output("COLORTERM=").contains("[38;5;"));
    let sixteen_colours = capture_output("COLORTERM= TERM=xterm");
    assert!(sixteen_colours.contains("[31m") && !sixteen_colours.contains("[38;"));
    let no_colour = capture_output("NO_COLOR=1");
    assert!(
        !no_colour.contains("[38;")
            && !no_colour.contains("[31m")
            && no_colour.contains('▲')
            && no_colour.contains('●')
    );
}

#[test]
fn pastes_and_split_escape_sequences_are_not_treated_as_keys() {
    /// The latency of a slow link. It exceeds the timeout after which Esc counts as a key rather
    /// than the start of a sequence.
    const LINK_LATENCY: Duration = Duration::from_millis(300);

    let mut session = Session::new("exec \"$0\" sample:eight-points -a kmeans -k 3");
    assert!(
        session
            .wait_for_text("converged")
            .render_screen()
            .bracketed_paste()
    );
    for sequence in ["\x1b[200~\tdd4q\x1b[201~", "\x1bOP", "\x1b[<2;3;4M"] {
        session.send_keys(&sequence[..1]);
        sleep(LINK_LATENCY);
        session.send_keys(&sequence[1..]);
    }
    assert_eq!(
        session.send_keys(":k 9\x1b\x7f2\rq").wait_for_exit_code(),
        0
    );
    assert!(
        session
            .assert_terminal_restored()
            .render_screen()
            .contents()
            .trim()
            .ends_with("alike sample:eight-points -a kmeans -k 2")
    );
}

#[test]
fn pending_save_is_displayed_and_can_be_cancelled() {
    /// A key pressed much sooner than this after the save indicator appears is treated as
    /// type-ahead.
    const TYPE_AHEAD_DELAY: Duration = Duration::from_millis(400);

    let mut session =
        Session::in_directory(LONG_RUNNING_SCRIPT, create_directory_with_large_table());
    session
        .wait_for_text("Prototypes 1")
        .send_keys("W\ra.csv\r")
        .wait_for_text("saving a.csv when the run ends")
        .send_keys("?")
        .wait_for_text("Help");
    sleep(TYPE_AHEAD_DELAY);
    session
        .send_keys("?\x1b")
        .wait_for_text("a.csv is not saved");
    session
        .send_keys("W\rb.csv\r")
        .wait_for_text("saving b.csv");
    sleep(TYPE_AHEAD_DELAY);
    session.send_keys(" ").wait_for_text("saved b.csv");
    assert_eq!(
        session
            .send_keys("eW\rc.csv\r")
            .wait_for_text("saving c.csv")
            .send_keys("\x03")
            .wait_for_exit_code(),
        2
    );
    session
        .assert_terminal_restored()
        .wait_for_text("c.csv was not saved");
    let exists = |name| session.directory.path().join(name).exists();
    assert_eq!(
        ["a.csv", "b.csv", "c.csv"].map(exists),
        [false, true, false]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_restores_the_terminal_and_keeps_edits() {
    let limit = "export RUST_BACKTRACE=1 RAYON_NUM_THREADS=2; ulimit -v 300000;";
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(
        directory.path().join("t.csv"),
        format_csv(&make_blobs(&vec![vec![0.0; 480]], 9, 1)),
    )
    .unwrap();
    let directory = Arc::new(directory);
    let mut session = Session::in_directory(
        &format!("{limit} exec \"$0\" t.csv -a som -k 2"),
        directory.clone(),
    );
    session
        .wait_for_text("finished")
        .send_keys("\x1b[3~")
        .wait_for_text("8 rows")
        .send_keys(":grid 300x300\r");
    assert_eq!(session.wait_for_exit_code(), 2);
    session
        .assert_terminal_restored()
        .wait_for_text("alike: out of memory")
        .wait_for_text("unsaved edits were kept");

    let script = format!("{limit} exec \"$0\" fit t.csv -a som --grid 300x300");
    let fit = build_shell_command(&*directory, &script).output().unwrap();
    assert_eq!(fit.status.code(), Some(2));
    assert_eq!(fit.stderr.iter().filter(|&&byte| byte == b'\n').count(), 1);
}

#[test]
fn a_dumb_terminal_gets_no_escape_codes() {
    for command in [
        "plot sample:iris",
        "plot sample:iris --view profile",
        "sample:iris",
        "lesson art1",
    ] {
        let mut session = Session::new(&format!("TERM=dumb \"$0\" {command}; echo; echo over"));
        assert!(
            !session.wait_for_text("over").copy_output().contains(&0x1b),
            "{command}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_printed_command_opens_a_file_of_any_name() {
    for (locale, name) in [
        ("C", "\\303\\251 %%.csv"),
        ("C.UTF-8", "\\351.csv"),
        ("C.UTF-8", "a\\047\\011b.csv"),
    ] {
        let script = format!(
            "name=$(printf '{name}'); printf '1\\n9\\n' > \"$name\"; \
             LC_ALL={locale} exec \"$0\" \"$name\""
        );
        let mut session = Session::new(&script);
        session
            .wait_for_text("2 rows")
            .send_keys("q")
            .wait_for_exit_code();
        let printed_text = session
            .assert_terminal_restored()
            .wait_for_text("alike ")
            .render_screen()
            .contents();
        let script = printed_text.trim().replacen("alike", "\"$0\"", 1);
        let rerun = build_shell_command(&*session.directory, &script)
            .output()
            .unwrap();
        assert!(
            printed_text.is_ascii() && rerun.status.success(),
            "{printed_text}"
        );
    }
}
