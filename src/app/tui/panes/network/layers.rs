//! Draws the input and output layers and, for ART, the vigilance test below them.

use std::ops::Range;

use ratatui::layout::Rect;

use super::diagram::{Diagram, SignalDirection, format_compact};
use super::links;
use super::links::Link;
use crate::app::plot::{BufferWriter, ClusterColours, ColourRole};
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::panes::common::{
    crop_top, crop_top_left, draw_placeholder, draw_title, pad_horizontally,
};
use crate::app::tui::panes::explanation::draw_vigilance_gauge;
use crate::app::tui::view_model::ViewModel;
use crate::text::{format_number, truncate_to_width};

/// Widths of an input's name, of its value in brackets, and of an output neuron with its labels.
const NAME_WIDTH: usize = 14;
const INPUT_WIDTH: usize = 9;
const OUTPUT_WIDTH: usize = 29;
/// Longer links are no clearer.
const MAX_LINK_LENGTH: usize = 60;
/// Height of the vigilance test: a sentence and a gauge.
const VIGILANCE_TEST_HEIGHT: usize = 2;
/// Link counts up to which all links are labelled, and up to which the losing neurons' links are
/// drawn.
const MAX_LABELLED_LINKS: usize = 8;
const MAX_DRAWN_LINKS: usize = 12;

pub(in crate::app::tui::panes) fn draw(
    writer: &mut BufferWriter,
    view_model: &ViewModel,
    area: Rect,
) {
    let run_snapshot = view_model.run_snapshot();
    let subtitle = match run_snapshot.and_then(|run_snapshot| run_snapshot.probe_response.as_ref())
    {
        Some(_) if view_model.is_question_slide() => "and the probe".into(),
        Some(response) => format!(
            "the probe: {}",
            crate::explain::format_prediction(response.label)
        ),
        None => String::new(),
    };
    draw_title(writer, view_model, Pane::View, area, "Network", &subtitle);
    let diagram = run_snapshot.and_then(|run_snapshot| Diagram::new(view_model, run_snapshot));
    let Some((run_snapshot, diagram)) = run_snapshot.zip(diagram) else {
        return draw_placeholder(
            writer,
            view_model,
            strip_border(area),
            "The networks are kohonen, som, art1 and fuzzy-art: press 3, 4, 5 or 6.",
        );
    };
    if let Some(layout) = DiagramLayout::new(
        &diagram,
        &run_snapshot.cluster_colours,
        pad_horizontally(strip_border(area)),
    ) {
        layout.draw_headings(writer);
        layout.draw_links(writer);
        layout.draw_inputs(writer);
        layout.draw_outputs(writer);
        layout.draw_test(writer);
    }
}

/// The neurons of a layer that fit, spaced evenly over `height` lines.
struct Layer {
    visible: Range<usize>,
    neuron_count: usize,
    height: usize,
}

impl Layer {
    /// Shows the neurons around `focused_neuron`, with at least `pitch` lines for each.
    fn new(neuron_count: usize, focused_neuron: usize, height: usize, pitch: usize) -> Self {
        // Reserve one line for the count of hidden neurons.
        let height = if neuron_count * pitch > height + pitch - 1 {
            height - 1
        } else {
            height
        };
        let count = neuron_count.min(height.div_ceil(pitch));
        let first = focused_neuron
            .saturating_sub(count / 2)
            .min(neuron_count - count);
        Self {
            visible: first..first + count,
            neuron_count,
            height,
        }
    }

    /// Returns the line of `neuron`, counted from the top of the layer. `neuron` must be in
    /// `visible`.
    fn get_neuron_line(&self, neuron: usize) -> usize {
        let count = self.visible.len();
        // Half a pitch stays free at each end, unless the neurons would then touch.
        let pitch = match self.height / count {
            pitch @ 2.. => pitch,
            _ => (self.height - 1) / (count - 1).max(1),
        };
        (self.height - 1 - pitch * (count - 1)) / 2 + pitch * (neuron - self.visible.start)
    }

    fn format_hidden_count(&self) -> Option<String> {
        let more = self.neuron_count - self.visible.len();
        (more > 0).then(|| format!("+{more} more"))
    }
}

/// The positions of the diagram's parts.
struct DiagramLayout<'a> {
    diagram: &'a Diagram<'a>,
    cluster_colours: &'a ClusterColours,
    /// The whole diagram, from the headings to the vigilance test.
    bounds: Rect,
    inputs: Layer,
    outputs: Layer,
    /// The first column of the inputs' brackets. The links follow, and then the outputs.
    bracket_column: usize,
    links: Range<usize>,
    /// The line of the vigilance test, relative to the area below the headings.
    test_line: usize,
}

impl<'a> DiagramLayout<'a> {
    /// `None` if the area is too short for the diagram.
    fn new(
        diagram: &'a Diagram,
        cluster_colours: &'a ClusterColours,
        bounds: Rect,
    ) -> Option<Self> {
        let test_height = if diagram.vigilance().is_some() {
            VIGILANCE_TEST_HEIGHT
        } else {
            0
        };
        let test_line = usize::from(bounds.height)
            .checked_sub(1 + test_height)
            .filter(|&lines| lines >= 2)?;
        let inputs = Layer::new(diagram.input_count(), 0, test_line, 1);
        let names = inputs
            .visible
            .clone()
            .map(|input| diagram.format_input_name(input).chars().count());
        let bracket_column = names.max().unwrap_or(0).min(NAME_WIDTH) + 1;
        let fixed = bracket_column + INPUT_WIDTH + OUTPUT_WIDTH;
        let length = usize::from(bounds.width)
            .saturating_sub(fixed)
            .clamp(OUTPUT_WIDTH / 2, MAX_LINK_LENGTH);
        let margin = usize::from(bounds.width).saturating_sub(fixed + length) / 2;
        let start = bracket_column + INPUT_WIDTH;
        Some(Self {
            outputs: Layer::new(
                diagram.network.len(),
                diagram.winner.unwrap_or(0),
                test_line,
                2,
            ),
            bounds: crop_top_left(bounds, margin, 0),
            links: start..start + length,
            diagram,
            cluster_colours,
            inputs,
            bracket_column,
            test_line,
        })
    }

    fn body_area(&self) -> Rect {
        crop_top(self.bounds, 1)
    }

    fn get_neuron_colour(&self, neuron: usize) -> ColourRole {
        let is_reset = self.diagram.reset.contains(&neuron);
        if is_reset {
            ColourRole::Faint
        } else {
            self.cluster_colours.get_colour_role(neuron as u32)
        }
    }

    fn draw_headings(&self, writer: &mut BufferWriter) {
        let theme = writer.theme;
        let heading = self.diagram.heading();
        let start = self.links.start
            + self
                .links
                .len()
                .saturating_sub(theme.measure_width(heading))
                / 2;
        writer.write_text(
            self.bounds,
            self.bracket_column + 1,
            0,
            "inputs",
            theme.style(ColourRole::Faint),
        );
        writer.write_text(
            self.bounds,
            start,
            0,
            heading,
            theme.style(ColourRole::Default),
        );
        writer.write_text(
            self.bounds,
            self.links.end + 1,
            0,
            "outputs",
            theme.style(ColourRole::Faint),
        );
    }

    /// Draws the connections between the layers, with weight labels for the winner or, if there are
    /// few, for all. If there are too many and a winner, draws only its connections.
    fn draw_links(&self, writer: &mut BufferWriter) {
        let Self {
            diagram,
            inputs,
            outputs,
            ..
        } = self;
        let linked = |neuron: usize| {
            inputs
                .visible
                .clone()
                .filter(move |&input| diagram.has_link(input, neuron))
        };
        let count = outputs.visible.clone().flat_map(linked).count();
        let is_idle = diagram.winner.is_none();
        let mut neurons = Vec::from_iter(outputs.visible.clone());
        neurons.sort_by_key(|&neuron| (diagram.winner != Some(neuron), !diagram.is_active(neuron)));
        let mut links = Vec::new();
        for neuron in neurons {
            let is_winner = diagram.winner == Some(neuron);
            let is_active = diagram.is_active(neuron) || is_idle;
            if !is_winner && !is_idle && count > MAX_DRAWN_LINKS {
                continue;
            }
            let has_labels = is_winner
                || (count <= MAX_LABELLED_LINKS && diagram.direction == SignalDirection::Forward);
            let colour_role = self.get_neuron_colour(neuron);
            let style = if is_active {
                writer.theme.bold_style(colour_role)
            } else {
                writer.theme.style(colour_role)
            };
            let weights = diagram.format_weight_labels(neuron);
            links.extend(linked(neuron).map(|input| Link {
                ends: [
                    inputs.get_neuron_line(input),
                    outputs.get_neuron_line(neuron),
                ],
                colour_role: if is_active {
                    colour_role
                } else {
                    ColourRole::Faint
                },
                label: has_labels.then(|| (weights[input].clone(), style)),
            }));
        }
        let area = Rect {
            width: self.links.len() as u16,
            height: self.test_line as u16,
            ..crop_top_left(self.body_area(), self.links.start, 0)
        };
        links::draw(writer, area.intersection(self.bounds), &links);
    }

    fn draw_inputs(&self, writer: &mut BufferWriter) {
        let theme = writer.theme;
        let Self {
            diagram, inputs, ..
        } = self;
        let body = self.body_area();
        for input in inputs.visible.clone() {
            let line = inputs.get_neuron_line(input);
            let name = format!(
                "{} ",
                truncate_to_width(&diagram.format_input_name(input), NAME_WIDTH)
            );
            writer.write_right_aligned(
                Rect {
                    width: self.bracket_column as u16,
                    ..body
                },
                line,
                &name,
                theme.style(ColourRole::Default),
            );
            let value = diagram
                .input
                .map_or(String::new(), |values| format_compact(values[input]));
            let node = format!("({value:^width$})", width = INPUT_WIDTH - 2);
            writer.write_text(
                body,
                self.bracket_column,
                line,
                &node,
                theme.bold_style(ColourRole::Default),
            );
            if let (SignalDirection::Backward, Some(winner)) = (diagram.direction, diagram.winner) {
                writer.write_text(
                    body,
                    self.links.start,
                    line,
                    "◀",
                    theme.bold_style(self.get_neuron_colour(winner)),
                );
            }
        }
        if let Some(more) = inputs.format_hidden_count() {
            writer.write_text(
                body,
                self.bracket_column,
                inputs.height,
                &more,
                theme.style(ColourRole::Faint),
            );
        }
    }

    fn draw_outputs(&self, writer: &mut BufferWriter) {
        let theme = writer.theme;
        let Self {
            diagram, outputs, ..
        } = self;
        let body = self.body_area();
        let left = self.links.end;
        if outputs.neuron_count == 0 {
            writer.write_text(
                body,
                left + 1,
                outputs.height / 2,
                "none yet",
                theme.style(ColourRole::Faint),
            );
        }
        let is_chain = diagram
            .network
            .lattice
            .is_some_and(|lattice| lattice.rows == 1);
        for neuron in outputs.visible.clone() {
            let (line, colour_role) = (
                outputs.get_neuron_line(neuron),
                self.get_neuron_colour(neuron),
            );
            if is_chain && neuron > outputs.visible.start {
                for between in outputs.get_neuron_line(neuron - 1) + 1..line {
                    writer.write_text(body, left + 2, between, "│", theme.style(ColourRole::Faint));
                }
            }
            let node = match diagram.winner == Some(neuron) {
                true => (
                    format!("[ {} ]", neuron + 1),
                    theme.reversed_style(colour_role),
                ),
                false => (format!("( {} )", neuron + 1), theme.bold_style(colour_role)),
            };
            let after = writer.write_spans(body, left, line, &[node]) + 1;
            let [value, status] = diagram
                .format_neuron_labels(neuron)
                .map(|text| if text.is_empty() { text } else { text + " " });
            let end = writer.write_spans(
                body,
                after,
                line,
                &[
                    theme.make_span(value, ColourRole::Default),
                    (status, theme.bold_style(colour_role)),
                ],
            );
            if let Some(template) = diagram
                .format_template(neuron)
                .filter(|_| line + 1 < self.test_line)
            {
                writer.write_text(body, after, line + 1, &template, theme.style(colour_role));
            }
            if diagram.winner == Some(neuron) && diagram.test.is_some_and(|test| !test.passes) {
                self.draw_reset(writer, end, line);
            }
        }
        if let Some(more) = outputs.format_hidden_count() {
            writer.write_text(
                body,
                left + 2,
                outputs.height,
                &more,
                theme.style(ColourRole::Faint),
            );
        }
    }

    /// Draws the reset signal from the vigilance test up to the winner, whose labels end at
    /// `column`.
    fn draw_reset(&self, writer: &mut BufferWriter, column: usize, line: usize) {
        let (body, style) = (self.body_area(), writer.theme.bold_style(ColourRole::Bad));
        let right = self.links.end + OUTPUT_WIDTH - 1;
        let word = if self.diagram.is_probe {
            " unknown "
        } else {
            " reset "
        };
        writer.write_text(
            body,
            column,
            line,
            &format!("◀{}┐", "─".repeat(right.saturating_sub(column + 1))),
            style,
        );
        for between in line + 1..=self.test_line {
            writer.write_text(body, right, between, "│", style);
        }
        writer.write_text(
            body,
            self.links.end,
            self.test_line + 1,
            &format!("{word:─^width$}┘", width = OUTPUT_WIDTH - 1),
            style,
        );
    }

    /// Draws the vigilance test, connected to the input layer, where the input is compared with the
    /// winner's template.
    fn draw_test(&self, writer: &mut BufferWriter) {
        let Some(rho) = self.diagram.vigilance() else {
            return;
        };
        let theme = writer.theme;
        let body = self.body_area();
        let style = theme.style(if self.diagram.test.is_some() {
            ColourRole::Default
        } else {
            ColourRole::Faint
        });
        let centre_column = self.bracket_column + INPUT_WIDTH / 2;
        writer.write_text(body, centre_column, self.test_line, "│", style);
        writer.write_text(body, centre_column, self.test_line + 1, "└──▶", style);
        let area = Rect {
            width: self.links.len() as u16,
            ..crop_top_left(body, self.links.start, self.test_line)
        };
        match self.diagram.test {
            Some(test) => draw_vigilance_gauge(writer, area.intersection(body), test),
            None => {
                _ = writer.write_text(
                    area,
                    0,
                    1,
                    &format!("vigilance test: similarity ≥ ρ {}", format_number(rho)),
                    style,
                )
            }
        }
    }
}
