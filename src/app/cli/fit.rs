//! `alike fit`: clusters a table, prints the result and saves the requested outputs.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Instant;

use super::console;
use super::console::{
    WriteOutcome, print_report, print_to_stderr, write_json, write_output, write_to_stdout,
};
use super::json::FitJson;
use super::parsed_args::{FitArguments, Format};
use super::progress::with_progress;
use crate::app::error::{Result, bail};
use crate::app::error_hints;
use crate::app::overwrite_check::OutputType;
use crate::app::report::Report;
use crate::app::state::State;
use crate::error::ColumnError;
use crate::explain::{HeatmapDetail, Line, SummaryBuilder, join_sections, report};
use crate::model::Extras;
use crate::output::Destination;
use crate::pipeline::{Pipeline, Run, Strictness};
use crate::profile::Profile;
use crate::timeline::Position;
use crate::{Watch, explain};

#[derive(Clone, Copy, PartialEq)]
enum OutputKind {
    Model,
    Prototypes,
    Labels,
    Report,
}

struct Output<'a> {
    kind: OutputKind,
    path: &'a Path,
    destination: Destination,
}

/// Lists the requested outputs, regular files first, because writing to a stream can block on its
/// reader.
fn collect_outputs(arguments: &FitArguments) -> Vec<Output<'_>> {
    let mut outputs = Vec::new();
    let requested = [
        (OutputKind::Model, &arguments.model_paths),
        (OutputKind::Prototypes, &arguments.prototype_paths),
        (OutputKind::Labels, &arguments.label_paths),
        (OutputKind::Report, &arguments.report_paths),
    ];
    for (kind, paths) in requested {
        for path in paths {
            outputs.push(Output {
                kind,
                path,
                destination: Destination::from_path(path),
            });
        }
    }
    outputs.sort_by_key(|output| !matches!(output.destination, Destination::File(_)));
    outputs
}

/// Fits the table and saves the requested outputs. Prints the summary or JSON, unless one of the
/// outputs goes to standard output.
pub(super) fn run_fit(arguments: &FitArguments) -> Result<()> {
    let started_at = Instant::now();
    let state = arguments.input.to_state()?;
    let outputs = collect_outputs(arguments);
    let writes_to_stdout = outputs.iter().any(|output| output.destination.is_stdout());
    check_outputs(&state, &outputs, arguments.format)?;
    if arguments.extras == Extras::Scores && arguments.label_paths.is_empty() {
        bail!(
            "--scores adds columns to the labelled table; name that with --labels OUT, or --labels -"
        );
    }

    let has_reports = !arguments.report_paths.is_empty();
    let needs_profile = !writes_to_stdout || has_reports;
    let background_task = if needs_profile {
        BackgroundTask::FindOutliers
    } else {
        BackgroundTask::None
    };
    let TimedRun {
        mut run,
        read_at,
        trained_at,
    } = train_run(&state, background_task)?;

    // Compute the profile first, so that nothing is saved if that fails.
    let profile = needs_profile.then(|| run.profile()).transpose()?;
    let report = profile
        .as_ref()
        .filter(|_| has_reports)
        .map(|profile| Report::new(&state, &mut run, profile));
    let report = report.transpose()?;
    if save_outputs(&mut run, &outputs, arguments.extras, report.as_ref())?
        == WriteOutcome::Complete
    {
        match (profile.filter(|_| !writes_to_stdout), arguments.format) {
            (Some(profile), Format::Json) => {
                let labels = run.labels()?;
                write_to_stdout(|out| write_json(out, &FitJson::new(&run, &profile, labels)))?;
            }
            (Some(profile), Format::Text) => print_summary(&state, &run, &profile)?,
            (None, _) => {
                console::print_notes(run.sweep().map(explain::format_sweep_verdict).as_slice())
            }
        }
    }
    if arguments.shows_timings {
        let read_seconds = (read_at - started_at).as_secs_f64();
        let train_seconds = (trained_at - read_at).as_secs_f64();
        let write_seconds = trained_at.elapsed().as_secs_f64();
        print_to_stderr(&format!(
            "timings: read={read_seconds:.4} train={train_seconds:.4} write={write_seconds:.4}"
        ));
    }
    // Skip the destructor: the operating system reclaims a large table's memory faster at exit.
    std::mem::forget(run);
    Ok(())
}

/// Saves every output, and returns the outcome of writing to standard output. The other outputs are
/// saved even if that pipe is closed.
fn save_outputs(
    run: &mut Run,
    outputs: &[Output],
    extras: Extras,
    report: Option<&Report>,
) -> Result<WriteOutcome> {
    let mut stdout_outcome = WriteOutcome::Complete;
    for output in outputs {
        let outcome = write_output(output.path, |out| match output.kind {
            OutputKind::Model => run.model().write(out),
            OutputKind::Prototypes => run.write_prototypes(out),
            OutputKind::Labels => run.write_labelled_with(extras, out),
            OutputKind::Report => report.map_or(Ok(()), |report| report.write(output.path, out)),
        })?;
        if outcome == WriteOutcome::PipeClosed && output.destination.is_stdout() {
            stdout_outcome = outcome;
        }
    }
    Ok(stdout_outcome)
}

/// Rejects outputs that share a destination or would overwrite an input.
fn check_outputs(state: &State, outputs: &[Output], format: Format) -> Result<()> {
    for (
        index,
        Output {
            kind,
            path,
            destination,
        },
    ) in outputs.iter().enumerate()
    {
        let earlier = || outputs[..index].iter().map(|output| &output.destination);
        let is_stdout_taken = format == Format::Json || earlier().any(Destination::is_stdout);
        if destination.is_stdout() && is_stdout_taken {
            bail!("two outputs go to standard output; give each its own file");
        }
        if let Destination::File(file) = destination
            && earlier().any(|other| other.would_modify(file))
        {
            bail!(
                "two outputs go to {}; give each its own file",
                path.display()
            );
        }
        let output_type = match kind {
            OutputKind::Model => OutputType::Model,
            OutputKind::Prototypes | OutputKind::Labels => OutputType::Table,
            OutputKind::Report => OutputType::Report,
        };
        state.check_output_path(path, output_type)?;
    }
    Ok(())
}

/// A trained run, with the timestamps for `--timings`.
pub(super) struct TimedRun {
    pub run: Run,
    /// When reading finished; `trained_at` is when training finished.
    read_at: Instant,
    trained_at: Instant,
}

/// Work for an idle thread during training.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BackgroundTask {
    None,
    FindOutliers,
}

/// Reads the table, trains up to `state.position` and computes the labels. Prints the dataset's
/// notes to standard error.
pub(super) fn train_run(state: &State, background_task: BackgroundTask) -> Result<TimedRun> {
    let timed_run = with_progress(|watch| {
        let mut pipeline = Pipeline::default();
        let table = pipeline.load_table(&state.source, &state.settings.reading, watch)?;
        let read_at = Instant::now();
        let plan = pipeline.build_plan(&table, &state.settings, Strictness::Strict, watch)?;
        let outlier_detector = pipeline.get_outlier_detector(&plan);
        let outlier_watch = Watch::default();
        let (run, trained_at) = rayon::in_place_scope(|scope| {
            if background_task == BackgroundTask::FindOutliers {
                // The detector caches the result. An error recurs when the outliers are requested.
                scope.spawn(|_| drop(outlier_detector.get_outliers(&outlier_watch)));
            }
            let mut train = || {
                let mut run = pipeline.create_run_from_plan(&plan, watch)?;
                run.timeline.seek(state.position)?;
                if state.position != Position::Step(0) {
                    run.timeline.get_or_compute_labels()?;
                }
                Result::<_>::Ok((run, Instant::now()))
            };
            train().inspect_err(|_| outlier_watch.cancel())
        })?;
        let cluster_count = run.timeline.fitted_model().len();
        if let Some(cluster) = run
            .cluster_names()
            .max_number()
            .filter(|last| *last > cluster_count && run.stopped().is_some())
        {
            return Err(crate::Error::from(ColumnError::NoSuchGroup {
                group: cluster,
                groups: cluster_count,
            })
            .with_context("--names")
            .into());
        }
        Result::<_>::Ok(TimedRun {
            run,
            read_at,
            trained_at,
        })
    })?;
    console::print_notes(&error_hints::format_notes(timed_run.run.dataset()));
    Ok(timed_run)
}

/// Prints the title, the columns section and the description of the clusters. The heat map is brief
/// on a terminal, and complete otherwise.
pub(super) fn print_summary(state: &State, run: &Run, profile: &Profile) -> Result<()> {
    let data = run.dataset();
    let title = Line::Heading(format!(
        "{}: {}",
        state.source.title(),
        report::describe_dataset(data, run.timeline.config.preprocessing.to_scaling())
    ));
    let summary = SummaryBuilder {
        run: &run.timeline,
        sweep: run.sweep(),
        profile,
        names: &run.cluster_names(),
    };
    let extent = if io::stdout().is_terminal() {
        HeatmapDetail::Brief
    } else {
        HeatmapDetail::Full
    };
    let lines = join_sections([
        [vec![title], report::build_columns_section(data)].concat(),
        summary.build_summary(extent),
    ]);
    // Leak the lines: the program is about to exit, and a wide table has many cells to free.
    print_report(lines.leak())
}
