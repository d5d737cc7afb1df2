//! Writes sanitised text, JSON and reports to standard output and standard error.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use crate::app::error::{Error, Result};
use crate::app::plot::{ClusterColours, Span, TextLayout, Theme};
use crate::app::terminal::{AnsiWriter, Capabilities, ColourDepth};
use crate::explain::Line;
use crate::output::{Destination, Overwrite, write_file};
use crate::settings::Settings;
use crate::text::{escape_controls, is_terminal_control, to_ascii};

/// The exit status of a command that failed.
pub(super) const ERROR_EXIT_STATUS: u8 = 2;

/// Size of the standard output buffer: the typical capacity of a pipe.
const BUFFER_BYTES: usize = 1 << 16;

/// Report text wraps at the terminal's width, clamped to this range of columns for readability.
const MIN_REPORT_WIDTH: usize = 40;
const MAX_REPORT_WIDTH: usize = 120;
/// Used when the terminal does not report its size.
const DEFAULT_REPORT_WIDTH: usize = 100;
/// Whether standard output is a terminal that supports ANSI escape codes.
pub(super) fn is_stdout_ansi_terminal() -> bool {
    io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Replaces control characters, and transliterates to ASCII if the terminal lacks Unicode.
pub(super) fn sanitise_line(line: &str) -> String {
    if Capabilities::detect().has_unicode {
        escape_controls(line).into()
    } else {
        to_ascii(&escape_controls(line)).into()
    }
}

/// Prints a sanitised line to standard error. A write error is ignored, as it cannot be reported.
pub(super) fn print_to_stderr(line: &str) {
    let _ = writeln!(io::stderr(), "{}", sanitise_line(line));
}

pub(super) fn print_notes(notes: &[String]) {
    for note in notes {
        print_to_stderr(&format!("note: {note}"));
    }
}

/// Calls `write` with buffered standard output, and flushes it.
pub(super) fn write_to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    write(&mut out)
        .and_then(|()| out.flush())
        .map_err(Error::io("write to standard output"))
}

/// How a write ended. A pipe that its reader has closed is not an error.
#[derive(PartialEq)]
pub(super) enum WriteOutcome {
    Complete,
    PipeClosed,
}

/// Maps a broken-pipe error to `WriteOutcome::PipeClosed`, and passes other errors on.
pub(super) fn to_write_outcome(result: Result<()>) -> Result<WriteOutcome> {
    match result {
        Err(error) if error.is_broken_pipe() => Ok(WriteOutcome::PipeClosed),
        other => other.map(|()| WriteOutcome::Complete),
    }
}

/// Writes output that contains the user's cell values: unchanged to a pipe or file, sanitised to a
/// terminal.
pub(super) fn write_data_to_stdout(
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    write_to_stdout(|out| {
        if io::stdout().is_terminal() {
            write(&mut SanitisingWriter(out))
        } else {
            write(out)
        }
    })
}

/// Sanitises the text written through it, preserving newlines and tabs.
struct SanitisingWriter<'a>(&'a mut dyn Write);

impl Write for SanitisingWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for chunk in String::from_utf8_lossy(bytes)
            .replace("\r\n", "\n")
            .split_inclusive(['\n', '\t'])
        {
            let text = chunk.trim_end_matches(['\n', '\t']);
            write!(self.0, "{}{}", sanitise_line(text), &chunk[text.len()..])?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Writes to the file at `path`, or to standard output if `path` is `-`.
pub(super) fn write_output(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<WriteOutcome> {
    let result = if path.as_os_str() == "-" {
        write_data_to_stdout(write)
    } else if Destination::from_path(path).is_terminal() {
        write_file(path, Overwrite::Allowed, |out| {
            write(&mut SanitisingWriter(out))
        })
        .map_err(Error::from)
    } else {
        write_file(path, Overwrite::Allowed, write).map_err(Error::from)
    };
    to_write_outcome(result)
}

/// Prints each line to standard output, with control characters escaped, and in ASCII if the
/// terminal lacks Unicode.
pub(super) fn print_lines<T: AsRef<str>>(lines: impl IntoIterator<Item = T>) -> Result<()> {
    write_to_stdout(|out| {
        lines
            .into_iter()
            .try_for_each(|line| writeln!(out, "{}", sanitise_line(line.as_ref())))
    })
}

/// Writes `value` as one line of JSON. Control characters are escaped, and so are non-ASCII
/// characters if the terminal lacks Unicode.
pub(super) fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    let json = serde_json::to_string(value)?;
    let unicode = Capabilities::detect().has_unicode;
    let needs_escape = |c: char| is_terminal_control(c) || !(unicode || c.is_ascii());
    let mut rest = json.as_str();
    while let Some((offset, c)) = rest.char_indices().find(|(_, c)| needs_escape(*c)) {
        out.write_all(&rest.as_bytes()[..offset])?;
        for unit in c.encode_utf16(&mut [0; 2]) {
            write!(out, "\\u{unit:04x}")?;
        }
        rest = &rest[offset + c.len_utf8()..];
    }
    writeln!(out, "{rest}")
}

/// Lays out `lines` at the report width and prints them to standard output, with styles only if it
/// is an ANSI terminal.
pub(super) fn print_report(lines: &[Line]) -> Result<()> {
    let mut capabilities = Capabilities::detect();
    if !is_stdout_ansi_terminal() {
        capabilities.colour_depth = ColourDepth::None;
    }
    let layout = TextLayout {
        theme: Theme::new(capabilities, &Settings::new()),
        cluster_colours: &ClusterColours::default(),
        // Leave the last column empty.
        width: get_report_width() - 1,
    };
    let format_line = |spans: Vec<Span>| match is_stdout_ansi_terminal() {
        true => AnsiWriter::encode_spans(&spans),
        false => String::from_iter(spans.into_iter().map(|(text, _)| text)),
    };
    let lines = layout.lay_out_lines(lines).into_iter().map(format_line);
    write_to_stdout(|out| { lines }.try_for_each(|line| writeln!(out, "{}", line.trim_end())))
}

/// Returns the wrap width in columns, or `usize::MAX` if standard output is not a terminal.
fn get_report_width() -> usize {
    if !io::stdout().is_terminal() {
        return usize::MAX;
    }
    match crossterm::terminal::size() {
        Ok((columns, _)) => usize::from(columns).clamp(MIN_REPORT_WIDTH, MAX_REPORT_WIDTH),
        Err(_) => DEFAULT_REPORT_WIDTH,
    }
}
