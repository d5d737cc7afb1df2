//! `alike plot`: prints one plot or explorer screen, or saves it as SVG.

use std::io::{self, Write};
use std::path::PathBuf;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::console::{is_stdout_ansi_terminal, write_output, write_to_stdout};
use super::fit;
use super::parsed_args::PlotArguments;
use super::progress::with_progress;
use crate::app::error::Result;
use crate::app::overwrite_check::OutputType;
use crate::app::plot::{Canvas, ClusterColours, Figure, Theme, svg};
use crate::app::state::State;
use crate::app::terminal::{AnsiWriter, Capabilities, ColourDepth};
use crate::app::tui;
use crate::settings::Key;
use crate::timeline::Position;

/// Columns and lines, used when there is no terminal to measure.
const DEFAULT_SIZE: (u16, u16) = (80, 28);
/// Limits on the plot's size in cells. A smaller plot is illegible, and a larger one is hard to
/// read at a glance.
const MIN_WIDTH: u16 = 24;
const MAX_WIDTH: u16 = 120;
const MIN_HEIGHT: u16 = 8;
const MAX_HEIGHT: u16 = 36;
/// Lines reserved for the command, the caption and the next prompt.
const RESERVED_LINES: u16 = 4;
/// A screen saved as SVG has a fixed size, so that it does not depend on the terminal.
const SVG_SCREEN_AREA: Rect = Rect::new(0, 0, 110, 30);

/// Renders the plot, or the explorer's whole screen if `--view` is set. Saves it as SVG if `--svg`
/// is given, and otherwise prints it.
pub(super) fn run_plot(arguments: &PlotArguments) -> Result<()> {
    let state = arguments.input.to_state()?;
    let paths = &arguments.svg_paths;
    for path in paths {
        state.check_output_path(path, OutputType::Other)?;
    }
    match (state.settings.is_set(Key::View), paths.is_empty()) {
        (true, true) => print_screen(state),
        (true, false) => {
            let capabilities = Capabilities {
                background: crate::settings::Background::Light,
                ..Capabilities::ALL
            };
            let cells = with_progress(|watch| {
                tui::render_screen(state, SVG_SCREEN_AREA, capabilities, watch)
            })?;
            write_to_paths(paths, |out| svg::write_cells(out, &cells))
        }
        (false, true) => print_figure(&state),
        (false, false) => {
            let figure = build_figure(&state, svg::CANVAS)?;
            write_to_paths(paths, |out| figure.write_svg(out))
        }
    }
}

fn write_to_paths(
    paths: &[PathBuf],
    write: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    for path in paths {
        write_output(path, &write)?;
    }
    Ok(())
}

/// Builds the figure at `state.position`. Trains from step 0, so that the prototypes' trails are
/// recorded.
fn build_figure(state: &State, canvas: Canvas) -> Result<Figure> {
    let initial_state = State {
        position: Position::Step(0),
        ..state.clone()
    };
    let canvas = Canvas {
        is_presentation_mode: state.settings.is_presenting(),
        ..canvas
    };
    let mut run = fit::train_run(&initial_state, fit::BackgroundTask::None)?.run;
    run.timeline.enable_trails();
    with_progress(|watch| {
        run.timeline.watch = watch.clone();
        run.timeline.seek_with_deadline(state.position, 1, None)?;
        Figure::new(
            &mut run,
            &state.source,
            &state.settings.plot_settings,
            &ClusterColours::default(),
            canvas,
        )
    })
}

/// Fits `state` and prints its plot and caption to standard output.
fn print_figure(state: &State) -> Result<()> {
    let target = OutputTarget::from_stdout();
    let area = target.area;
    let figure = build_figure(state, Figure::compute_canvas(area))?;
    let theme = Theme::new(target.capabilities, &state.settings);
    target.print_buffer(
        &figure.render_cells(theme, area),
        theme.wrap_text(&figure.caption, area.width.into()),
    )
}

/// Prints the explorer's whole screen for `state` to standard output.
fn print_screen(state: State) -> Result<()> {
    let target = OutputTarget::from_stdout();
    let cells =
        with_progress(|watch| tui::render_screen(state, target.area, target.capabilities, watch))?;
    target.print_buffer(&cells, Vec::new())
}

/// The printable area and the capabilities of standard output.
struct OutputTarget {
    area: Rect,
    capabilities: Capabilities,
    is_terminal: bool,
}

impl OutputTarget {
    /// Detects the capabilities and drawing area of standard output. If it is not an ANSI terminal,
    /// uses the default size and no colour.
    fn from_stdout() -> Self {
        let is_terminal = is_stdout_ansi_terminal();
        let mut capabilities = Capabilities::detect();
        if !is_terminal {
            capabilities.colour_depth = ColourDepth::None;
        }
        let (columns, lines) = match crossterm::terminal::size() {
            Ok((columns, lines)) if is_terminal && columns > 0 && lines > 0 => (columns, lines),
            _ => DEFAULT_SIZE,
        };
        let width = columns.clamp(MIN_WIDTH, MAX_WIDTH);
        let height = lines
            .saturating_sub(RESERVED_LINES)
            .clamp(MIN_HEIGHT, MAX_HEIGHT);
        Self {
            area: Rect::new(0, 0, width, height),
            capabilities,
            is_terminal,
        }
    }

    fn print_buffer(&self, cells: &Buffer, caption: Vec<String>) -> Result<()> {
        write_to_stdout(|out| {
            for line in AnsiWriter::encode_buffer(cells, self.is_terminal)
                .into_iter()
                .chain(caption)
            {
                writeln!(out, "{line}")?;
            }
            Ok(())
        })
    }
}
