//! The why view: the worked calculation of a step or the prediction for the probe, with a bar chart
//! of the neurons' outputs.

use ratatui::layout::Rect;

use super::common::{crop_top, draw_title, pad_horizontally};
use crate::app::plot::{BufferWriter, ColourRole};
use crate::app::tui::engine::RunSnapshot;
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::cluster::{Activation, Algorithm, Event, Phase, VigilanceTest};
use crate::explain::Calculation;
use crate::text::{format_list, format_number};

/// Maximum probe values listed, to fit about one line.
const MAX_LISTED_VALUES: usize = 6;
/// The bars are guaranteed at most the pane's height divided by this, as the formula matters more.
const BARS_HEIGHT_DIVISOR: usize = 3;
/// Cells next to a bar, for its value and status.
const BAR_LABEL_WIDTH: usize = 17;
/// Height of the vigilance test: a sentence and a gauge.
const VIGILANCE_TEST_HEIGHT: usize = 2;

struct Explanation<'a> {
    subtitle: String,
    lines: Vec<String>,
    neuron_outputs: NeuronOutputs<'a>,
}

#[derive(Default)]
struct NeuronOutputs<'a> {
    outputs: &'a [f64],
    /// Whether `outputs` holds neighbourhood strengths h, so that there is no winner to mark.
    are_strengths: bool,
    reset: &'a [usize],
    test: Option<VigilanceTest>,
}

impl<'a> NeuronOutputs<'a> {
    /// Extracts the values to chart: the neurons' outputs, or their update strengths for a learning
    /// step. They are empty if `event` has neither.
    fn from_event(event: &'a Event) -> Self {
        match event {
            Event::Compete { outputs, .. } => Self {
                outputs,
                ..Self::default()
            },
            Event::Learn { strengths, .. } => Self {
                outputs: strengths,
                are_strengths: true,
                ..Self::default()
            },
            Event::Assign { examples, .. } if examples.len() == 1 => Self {
                outputs: &examples[0].1,
                ..Self::default()
            },
            Event::Choose(search) => Self {
                outputs: &search.outputs,
                reset: &search.reset,
                ..Self::default()
            },
            Event::Test(search) => Self {
                outputs: &search.outputs,
                reset: &search.reset,
                test: Some(search.to_vigilance_test()),
                are_strengths: false,
            },
            _ => Self::default(),
        }
    }

    /// The height of everything but the bars: the caption and the vigilance test.
    fn compute_text_height(&self) -> usize {
        if self.test.is_some() {
            1 + VIGILANCE_TEST_HEIGHT
        } else {
            1
        }
    }
}

pub(super) fn draw(
    writer: &mut BufferWriter,
    view_model: &ViewModel,
    area: Rect,
    step: Option<&(Phase, Calculation)>,
) {
    let inner_area = pad_horizontally(strip_border(area));
    let Some(run_snapshot) = view_model.run_snapshot() else {
        return;
    };
    let Explanation {
        subtitle,
        lines,
        neuron_outputs,
    } = match &run_snapshot.probe_response {
        Some(response) => explain_probe(view_model, response),
        None => explain_step(run_snapshot, step),
    };
    // One neighbour's update serves as an example for all.
    let extra = match step {
        Some((_, calculation)) if run_snapshot.probe_response.is_none() => {
            calculation.neighbour_updates.first()
        }
        _ => None,
    };
    let extra = extra.map_or(&[][..], Vec::as_slice);
    draw_title(writer, view_model, Pane::View, area, "Why", &subtitle);
    if neuron_outputs.outputs.is_empty() {
        draw_calculation(writer, inner_area, lines, extra);
        return;
    }
    let height = usize::from(inner_area.height);
    let chart_height = neuron_outputs.compute_text_height()
        + neuron_outputs
            .outputs
            .len()
            .min(height / BARS_HEIGHT_DIVISOR);
    let text_height = height.saturating_sub(chart_height);
    let end = draw_calculation(
        writer,
        Rect {
            height: text_height as u16,
            ..inner_area
        },
        lines,
        extra,
    );
    draw_neuron_outputs(
        writer,
        run_snapshot,
        crop_top(inner_area, (end + 1).min(text_height)),
        &neuron_outputs,
    );
}

/// Returns the prediction and neuron outputs for the probe. On a question slide, both are withheld.
fn explain_probe<'a>(view_model: &ViewModel, response: &'a Activation) -> Explanation<'a> {
    if view_model.is_question_slide() {
        let lines = vec!["What will the network say?".into()];
        return Explanation {
            subtitle: "the probe".into(),
            lines,
            neuron_outputs: NeuronOutputs::default(),
        };
    }
    let values = view_model
        .state
        .settings
        .plot_settings
        .probe
        .clone()
        .unwrap_or_default();
    let lines = vec![
        format!(
            "The answer: {}",
            crate::explain::format_prediction(response.label)
        ),
        format!(
            "for ({})",
            format_list(values.into_iter().map(format_number), MAX_LISTED_VALUES)
        ),
    ];
    let neuron_outputs = NeuronOutputs {
        outputs: &response.outputs,
        test: response.vigilance_test,
        ..NeuronOutputs::default()
    };
    Explanation {
        subtitle: "the probe; nothing is learned".into(),
        lines,
        neuron_outputs,
    }
}

/// Returns the calculation and neuron outputs of the current step, or a usage hint if `step` is
/// `None`.
fn explain_step<'a>(
    run_snapshot: &'a RunSnapshot,
    step: Option<&(Phase, Calculation)>,
) -> Explanation<'a> {
    let Some((phase, calculation)) = step else {
        let lines = vec![
            "No step has been taken yet.".into(),
            "n takes one; the arrows move a probe over the plot.".into(),
        ];
        return Explanation {
            subtitle: String::new(),
            lines,
            neuron_outputs: NeuronOutputs::default(),
        };
    };
    let neuron_outputs = run_snapshot
        .event
        .as_ref()
        .map(NeuronOutputs::from_event)
        .unwrap_or_default();
    Explanation {
        subtitle: if calculation.is_scaled && run_snapshot.algorithm != Algorithm::Art1 {
            format!("{phase}, in scaled units")
        } else {
            phase.to_string()
        },
        lines: calculation.lines.clone(),
        neuron_outputs,
    }
}

/// Draws the calculation, followed by the `extra` lines if everything fits. Returns the first free
/// line below it.
fn draw_calculation(
    writer: &mut BufferWriter,
    area: Rect,
    mut lines: Vec<String>,
    extra: &[String],
) -> usize {
    let theme = writer.theme;
    let height = |lines: &[String]| {
        lines
            .iter()
            .map(|line| theme.wrap_calculation(line, area.width.into()).len())
            .sum::<usize>()
    };
    if height(&lines) + height(extra) <= area.height.into() {
        lines.extend_from_slice(extra);
    }
    // The formula and its result matter most.
    while lines.len() > 2 && height(&lines) > area.height.into() {
        lines.remove(1);
    }
    let mut end = 0;
    for (index, text) in lines.iter().enumerate() {
        let style = if index == 0 {
            theme.bold_style(ColourRole::Accent)
        } else {
            theme.style(ColourRole::Default)
        };
        for part in theme.wrap_calculation(text, area.width.into()) {
            writer.write_text(area, 0, end, &part, style);
            end += 1;
        }
    }
    end
}

/// Draws bars for as many neurons as fit, in index order. The best-scoring neurons are kept, and
/// those that were reset are dropped if needed to show the winner.
fn draw_neuron_outputs(
    writer: &mut BufferWriter,
    run_snapshot: &RunSnapshot,
    area: Rect,
    neuron_outputs: &NeuronOutputs,
) {
    let outputs = neuron_outputs.outputs;
    let mut neurons: Vec<usize> = (0..outputs.len()).collect();
    let are_distances =
        run_snapshot.network.rule.is_distance_based() && !neuron_outputs.are_strengths;
    if are_distances {
        neurons.sort_by(|&a, &b| outputs[a].total_cmp(&outputs[b]));
    } else {
        neurons.sort_by(|&a, &b| outputs[b].total_cmp(&outputs[a]));
    }
    let winner = neurons[neuron_outputs.reset.len().min(neurons.len() - 1)];
    let lines = usize::from(area.height).saturating_sub(neuron_outputs.compute_text_height());
    let scrolled_off = (neuron_outputs.reset.len() + 1)
        .saturating_sub(lines)
        .min(neurons.len());
    neurons.drain(..scrolled_off);
    neurons.truncate(lines);
    neurons.sort_unstable();

    let caption = if neuron_outputs.are_strengths {
        "h: neighbourhood strengths"
    } else if are_distances {
        "squared distances; the lowest wins"
    } else {
        "outputs; the largest wins"
    };
    writer.write_text(area, 0, 0, caption, writer.theme.style(ColourRole::Faint));
    draw_bars(
        writer,
        run_snapshot,
        crop_top(area, 1),
        neuron_outputs,
        &neurons,
        winner,
    );
    if let Some(test) = neuron_outputs.test {
        draw_vigilance_gauge(writer, crop_top(area, neurons.len() + 1), test);
    }
}

/// Draws one horizontal bar for the output of each of `neurons`, marking `winner` and those that
/// were reset.
fn draw_bars(
    writer: &mut BufferWriter,
    run_snapshot: &RunSnapshot,
    area: Rect,
    neuron_outputs: &NeuronOutputs,
    neurons: &[usize],
    winner: usize,
) {
    let theme = writer.theme;
    let digits = neuron_outputs.outputs.len().to_string().len();
    let (low, high) = neurons
        .iter()
        .fold((0.0, f64::MIN_POSITIVE), |(low, high), &neuron| {
            (
                neuron_outputs.outputs[neuron].min(low),
                neuron_outputs.outputs[neuron].max(high),
            )
        });
    let max_bar_length = usize::from(area.width).saturating_sub(digits + BAR_LABEL_WIDTH);
    let cells = |output: f64| (output.abs() / (high - low) * max_bar_length as f64).ceil() as usize;
    for (line, &neuron) in neurons.iter().enumerate() {
        let output = neuron_outputs.outputs[neuron];
        let is_reset = neuron_outputs.reset.contains(&neuron);
        let colour_role = if is_reset {
            ColourRole::Faint
        } else {
            run_snapshot.cluster_colours.get_colour_role(neuron as u32)
        };
        let block = if is_reset { "░" } else { "▇" };
        let [negative_bar, positive_bar] =
            [output.min(0.0), output.max(0.0)].map(|part| block.repeat(cells(part)));
        let status = if neuron == winner && !neuron_outputs.are_strengths {
            " wins"
        } else if is_reset {
            " reset"
        } else {
            ""
        };
        let spans = [
            (
                format!("{:>digits$} ", neuron + 1),
                theme.bold_style(colour_role),
            ),
            theme.make_span(
                format!("{negative_bar:>width$}", width = cells(low)),
                colour_role,
            ),
            theme.make_span("│", ColourRole::Default),
            theme.make_span(positive_bar, colour_role),
            theme.make_span(format!(" {}", format_number(output)), ColourRole::Default),
            (status.into(), theme.bold_style(ColourRole::Default)),
        ];
        writer.write_spans(area, 0, line, &spans);
    }
}

/// Draws the similarity as a gauge, with a mark at the vigilance ρ.
pub(super) fn draw_vigilance_gauge(writer: &mut BufferWriter, area: Rect, test: VigilanceTest) {
    let theme = writer.theme;
    let relation = if test.passes { "≥" } else { "<" };
    let sentence = format!(
        "similarity {} {relation} ρ {}",
        format_number(test.similarity),
        format_number(test.rho)
    );
    writer.write_text(area, 0, 0, &sentence, theme.style(ColourRole::Default));

    let length = usize::from(area.width).saturating_sub(1);
    let cells = |fraction: f64| (fraction.clamp(0.0, 1.0) * length as f64).round() as usize;
    let filled = cells(test.similarity);
    let colour_role = if test.passes {
        ColourRole::Good
    } else {
        ColourRole::Bad
    };
    writer.write_spans(
        area,
        0,
        1,
        &[
            theme.make_span("▇".repeat(filled), colour_role),
            theme.make_span("·".repeat(length - filled), ColourRole::Faint),
        ],
    );
    writer.write_text(
        area,
        cells(test.rho),
        1,
        "┃",
        theme.bold_style(ColourRole::Default),
    );
}
