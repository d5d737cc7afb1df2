//! `alike trace`: prints every training step as a worked solution.

use std::io::{self, Write};

use super::console::{sanitise_line, write_json, write_to_stdout};
use super::fit;
use super::parsed_args::{Format, TraceArguments};
use crate::app::error::Result;
use crate::app::state::State;
use crate::cluster::{Algorithm, Label};
use crate::explain::{Step, describe_stop_reason, report};
use crate::pipeline::Run;
use crate::preprocess::{Feature, Scale};
use crate::settings::Key;
use crate::text::{format_list, format_significant};
use crate::timeline::Position;

/// A trace is checked by hand, so its lists are truncated to these lengths.
const MAX_FEATURES_SHOWN: usize = 8;
const MAX_NEURONS_SHOWN: usize = 16;
const MAX_LABELS_SHOWN: usize = 40;
/// Significant digits in a scaling formula: enough to repeat it on a calculator.
const SCALE_DIGITS: usize = 6;

pub(super) fn run_trace(arguments: &TraceArguments) -> Result<()> {
    let state = State {
        position: Position::Step(0),
        ..arguments.input.to_state()?
    };
    let mut run = fit::train_run(&state, fit::BackgroundTask::None)?.run;
    write_to_stdout(|out| match arguments.format {
        Format::Json => write_steps_as_json(out, &mut run, arguments.max_steps),
        Format::Text => {
            write_lines(out, format_preamble(&state, &run))?;
            write_steps(out, &mut run, arguments.max_steps)?;
            write_lines(out, format_conclusion(&mut run).map_err(io::Error::other)?)
        }
    })
}

/// Advances `run` until it stops or reaches `max_steps`, writing each step with its calculation
/// under a heading for each epoch.
fn write_steps(out: &mut dyn Write, run: &mut Run, max_steps: u64) -> io::Result<()> {
    let mut epoch = 0;
    while let Some(step) = run_next_step(run, max_steps)? {
        if step.epoch != epoch {
            epoch = step.epoch;
            writeln!(out, "\nepoch {epoch}")?;
        }
        write_lines(
            out,
            [format!("{:>4} {:<8} {}", step.step, step.phase, step.text)],
        )?;
        write_lines(
            out,
            step.working.iter().map(|line| format!("{:16}{line}", "")),
        )?;
    }
    Ok(())
}

/// Runs one step. Returns `None` if the run has stopped or reached `max_steps`.
fn run_next_step(run: &mut Run, max_steps: u64) -> io::Result<Option<Step>> {
    if run.steps() < max_steps {
        run.step().map_err(io::Error::other)
    } else {
        Ok(None)
    }
}

/// Streams the steps as one JSON array, with one step per line.
fn write_steps_as_json(out: &mut dyn Write, run: &mut Run, max_steps: u64) -> io::Result<()> {
    out.write_all(b"[")?;
    while let Some(step) = run_next_step(run, max_steps)? {
        out.write_all(if step.step > 1 { b"," } else { b"" })?;
        write_json(out, &step)?;
    }
    writeln!(out, "]")
}

fn write_lines(out: &mut dyn Write, lines: impl IntoIterator<Item = String>) -> io::Result<()> {
    lines
        .into_iter()
        .try_for_each(|line| writeln!(out, "{}", sanitise_line(&line)))
}

/// Formats the lines before the first step: dataset, parameters, scaling formulas and initial
/// prototypes.
fn format_preamble(state: &State, run: &Run) -> Vec<String> {
    let data = run.dataset();
    let algorithm = run.algorithm();
    let outline = report::describe_dataset(data, run.timeline.config.preprocessing.to_scaling());
    let mut lines = vec![
        format!("{algorithm} on {}: {outline}", state.source.title()),
        format_parameters(run),
    ];
    let scaled = data
        .features()
        .iter()
        .filter(|feature| feature.scale != Scale::IDENTITY);
    lines.extend(scaled.take(MAX_FEATURES_SHOWN).map(format_scaling_formula));
    // ART1's initial neuron is uncommitted, so it is not listed.
    if algorithm != Algorithm::Art1 {
        lines.extend(
            format_prototypes(run)
                .into_iter()
                .map(|line| format!("at first, {line}")),
        );
    }
    lines
}

/// Formats the algorithm's parameters that affect this run.
fn format_parameters(run: &Run) -> String {
    let has_initial_prototypes = run.timeline.config.initial_weights.is_some();
    let mut parameters = Vec::new();
    for &parameter in run.algorithm().descriptor().parameters {
        let key = Key::from(parameter);
        if key == Key::Init && has_initial_prototypes {
            continue;
        }
        if let Some(value) = run.settings().get(key) {
            parameters.push(format!("{} {value}", key.caption(run.algorithm())));
        }
    }
    parameters.join(", ")
}

/// Formats the equation that converts a feature from original to scaled units, such as `scaled x =
/// (x − 5) / 2`.
fn format_scaling_formula(
    Feature {
        name, scale, min, ..
    }: &Feature,
) -> String {
    let format_number = |value: f64| format_significant(value, SCALE_DIGITS);
    let prescale = if scale.prescale == 1.0 {
        String::new()
    } else {
        format!("·{}", format_number(scale.prescale))
    };
    let value = match scale.log_offset {
        Some(log_offset) if *min < 0.0 => format!(
            "sign({name})·ln(1 + |{name}| / {})",
            format_number(log_offset)
        ),
        Some(log_offset) => format!("ln(1 + {name} / {})", format_number(log_offset)),
        None => name.clone(),
    };
    format!(
        "scaled {name} = ({value}{prescale} − {}) / {}",
        format_number(scale.offset),
        format_number(scale.divisor)
    )
}

/// Returns one line per prototype, limited to `MAX_NEURONS_SHOWN` prototypes and
/// `MAX_FEATURES_SHOWN` features.
fn format_prototypes(run: &Run) -> Vec<String> {
    let network = run.timeline.fitted_model();
    let features = run.dataset().features();
    let format_prototype = |neuron: usize| {
        let cells =
            crate::explain::format_prototype_cells(&network, neuron, features, 0..features.len());
        format!(
            "prototype {}: {}",
            neuron + 1,
            format_list(cells.into_iter(), MAX_FEATURES_SHOWN)
        )
    };
    (0..network.len().min(MAX_NEURONS_SHOWN))
        .map(format_prototype)
        .collect()
}

/// Formats the stop reason, final prototypes and labels. Empty if the run has not stopped.
fn format_conclusion(run: &mut Run) -> crate::Result<Vec<String>> {
    let Some(stop) = run.stopped() else {
        return Ok(Vec::new());
    };
    let format_label = |label: Label| match label {
        Label::Cluster(number) => number.to_string(),
        Label::Unknown => "unknown".into(),
        Label::None => "-".into(),
    };
    let labels = format!(
        "labels: {}",
        format_list(
            run.labels()?.into_iter().map(format_label),
            MAX_LABELS_SHOWN
        )
    );
    Ok([
        vec![String::new(), describe_stop_reason(stop, run.epochs())],
        format_prototypes(run),
        vec![labels],
    ]
    .concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaling_formula_is_signed_only_for_a_feature_with_negative_values() {
        let mut feature = Feature::unscaled("x".into());
        feature.scale.log_offset = Some(2.0);
        feature.min = 0.0;
        assert_eq!(
            format_scaling_formula(&feature),
            "scaled x = (ln(1 + x / 2) − 0) / 1"
        );
        feature.min = -1.0;
        assert_eq!(
            format_scaling_formula(&feature),
            "scaled x = (sign(x)·ln(1 + |x| / 2) − 0) / 1"
        );
    }
}
