//! A step as a worked calculation: its formula, then the formula with the values substituted.

use super::event_log::EventFormatter;
use super::gmm_and_merge_steps;
use super::notation::{ArtSymbols, ArtVariant, WinnerRule, compute_l1_norm, format_vector};
use crate::cluster::{Event, Follower, Outcome, Search, compute_bottom_up_weights};
use crate::numeric::{Matrix, dot, find_first_max};
use crate::text::{format_list, format_number};

/// Maximum neurons or clusters listed: enough for any example that is calculated by hand.
const MAX_LISTED_NEURONS: usize = 8;
/// A term of a sum holds two numbers, so half as many fit on a line.
const MAX_LISTED_TERMS: usize = MAX_LISTED_NEURONS / 2;

#[derive(Clone)]
pub(crate) struct Calculation {
    /// The first line is the formula.
    pub lines: Vec<String>,
    /// The update lines of each neighbour of the winner.
    pub neighbour_updates: Vec<Vec<String>>,
    /// A final line with the value of every neuron, which a bar chart can replace.
    pub all_neurons_line: Option<String>,
    /// Whether the inputs and weights are in scaled units rather than the table's.
    pub is_scaled: bool,
}

impl Calculation {
    pub fn from_event(formatter: &EventFormatter, event: &Event) -> Self {
        let all_neurons_line = match event {
            Event::Compete { outputs, .. } | Event::Choose(Search { outputs, .. }) => {
                Some(format!("all: {}", format_numbered_values(outputs)))
            }
            Event::Learn { strengths, .. }
                if strengths.iter().filter(|strength| **strength > 0.0).count() > 1 =>
            {
                Some(format!("h = {}", format_numbered_values(strengths)))
            }
            _ => None,
        };
        Self {
            lines: build_lines(formatter, event),
            neighbour_updates: build_neighbour_updates(event),
            all_neurons_line,
            is_scaled: formatter.data.is_scaled(),
        }
    }
}

/// Returns the lines of each neighbour's weight update. The result is empty unless `event` is
/// `Event::Learn`.
fn build_neighbour_updates(event: &Event) -> Vec<Vec<String>> {
    let Event::Learn {
        input,
        rate,
        strengths,
        followers,
        normalised,
        ..
    } = event
    else {
        return Vec::new();
    };
    let explain_neighbour = |Follower {
                                 neuron,
                                 before,
                                 after,
                             }: &Follower| {
        explain_weight_update(
            input,
            *neuron,
            [*rate, strengths[*neuron]],
            before,
            normalised.then_some(after),
        )
    };
    followers.iter().map(explain_neighbour).collect()
}

/// Returns the formula of `event`, followed for most events by lines with its values substituted.
fn build_lines(formatter: &EventFormatter, event: &Event) -> Vec<String> {
    let formula_only = |formula: &str| vec![formula.into()];
    match event {
        Event::Start { centres, .. } | Event::Cover { centres, .. } => {
            explain_initialisation(centres)
        }
        Event::Expect { row, chances, .. } => {
            gmm_and_merge_steps::build_e_step_calculation(&formatter.format_row(*row), chances)
        }
        Event::Maximise {
            shares: weights, ..
        } => gmm_and_merge_steps::build_m_step_calculation(weights),
        Event::Link { .. } => formula_only(
            "link = Σ local density over the pairs of mutual neighbours; a typical pair is 1",
        ),
        Event::Gather { .. } => {
            formula_only("the highest link strength per pair of rows merges first")
        }
        Event::Join { bridge, .. } | Event::Cut { bridge, .. } => {
            gmm_and_merge_steps::build_bottleneck_calculation(*bridge)
        }
        Event::Split { .. } => formula_only("the i-th row goes to cluster 1 + (i − 1) mod k"),
        Event::Assign { examples, .. } => explain_assignment(formatter, examples),
        Event::Reseed { .. } => {
            formula_only("an empty cluster takes the row with the largest d² to its own prototype")
        }
        Event::Update { sizes, centres, .. } => explain_centroid_update(sizes, centres),
        Event::Add { .. } => formula_only("a row is drawn with probability proportional to its d²"),
        Event::Settle { .. } | Event::Compare { .. } | Event::Widen { .. } => {
            formula_only("SSE = Σ d² from each row to its prototype")
        }
        Event::Remove { .. } => {
            formula_only("loss = Σ (d² to the next nearest − d² to its own) over a cluster's rows")
        }
        Event::Transfer { .. } => {
            formula_only("a row goes from a to b if d²(b)·nb/(nb + 1) < d²(a)·na/(na − 1)")
        }
        Event::Compete {
            row,
            input,
            weights,
            outputs,
            winner,
            by_output,
            ..
        } => {
            let mut lines = explain_competition(
                input,
                weights,
                *winner,
                outputs[*winner],
                WinnerRule::from_by_output(*by_output),
            );
            lines.insert(1, explain_input(&formatter.data.points.row(*row), input));
            lines.extend(describe_tie(outputs, *winner, &[]).map(|tied| format!("neurons {tied}")));
            lines
        }
        Event::Learn { strengths, .. } if strengths.is_empty() => {
            formula_only("‖x‖ = 0, so no weight changes")
        }
        Event::Learn {
            input,
            winner,
            rate,
            strengths,
            before,
            after,
            normalised,
            ..
        } => {
            let formula = if *normalised {
                "w ← w + η·h·(x − w), then w ← w/‖w‖"
            } else {
                "w ← w + η·h·(x − w)"
            };
            let mut lines = formula_only(formula);
            let rate_and_strength = [*rate, strengths[*winner]];
            lines.extend(explain_weight_update(
                input,
                *winner,
                rate_and_strength,
                before,
                normalised.then_some(after),
            ));
            lines
        }
        Event::Choose(search) => explain_category_choice(search),
        Event::Test(search) => explain_vigilance_test(search),
        Event::Conclude {
            input,
            outcome,
            fuzzy,
            choice,
            ..
        } => {
            let mut lines = explain_art_outcome(input, outcome, ArtVariant::from_is_fuzzy(*fuzzy));
            let changed = match outcome {
                Outcome::Learned { neuron, after, .. } => Some((*neuron, &after[..])),
                Outcome::Created { neuron } => Some((*neuron, &input[..])),
                Outcome::Full | Outcome::Blank => None,
            };
            if let Some((neuron, template)) = changed.filter(|_| !fuzzy) {
                lines[0] += ", and w = t / (β + |t|)";
                lines.push(explain_bottom_up_weights(neuron, template, *choice));
            }
            lines
        }
    }
}

fn explain_initialisation(centres: &Matrix) -> Vec<String> {
    let mut lines = vec!["c = the initial prototypes".into()];
    for (cluster, centre) in centres.rows().enumerate().take(MAX_LISTED_NEURONS) {
        lines.push(format!("c{} = {}", cluster + 1, format_vector(centre)));
    }
    lines
}

/// Returns the assignment formula and one line per example. An example is a point index with its
/// squared distance to each prototype.
fn explain_assignment(formatter: &EventFormatter, examples: &[(usize, Vec<f64>)]) -> Vec<String> {
    let mut lines = vec!["d² = Σ (x − c)², and the lowest wins".into()];
    for (point, distances) in examples {
        let negated_distances = distances.iter().map(|distance| -distance);
        let winner =
            find_first_max(negated_distances.enumerate()).map_or(0, |(cluster, _)| cluster);
        let row = formatter.format_row(*point);
        let x = format_vector(&formatter.data.points.row(*point));
        let tied = describe_tie(distances, winner, &[])
            .map_or(String::new(), |tied| format!(", as {tied}"));
        let distances = format_list(
            distances.iter().map(|distance| format_number(*distance)),
            MAX_LISTED_NEURONS,
        );
        lines.push(format!(
            "{row} {x}: d² = {distances} → {}{tied}",
            winner + 1
        ));
    }
    lines
}

fn explain_centroid_update(sizes: &[usize], centres: &Matrix) -> Vec<String> {
    let mut lines = vec!["c = (Σ x) / n over the cluster's n rows".into()];
    for (cluster, (centre, &size)) in centres
        .rows()
        .zip(sizes)
        .enumerate()
        .take(MAX_LISTED_NEURONS)
    {
        let total: Vec<f64> = centre.iter().map(|mean| mean * size as f64).collect();
        lines.push(format!(
            "c{} = {} / {size} = {}",
            cluster + 1,
            format_vector(&total),
            format_vector(centre)
        ));
    }
    lines
}

/// Returns the formula and the winner's calculation. `weights` are the winner's, and `output` is
/// its dot product or squared distance.
fn explain_competition(
    input: &[f64],
    weights: &[f64],
    winner: usize,
    output: f64,
    winner_rule: WinnerRule,
) -> Vec<String> {
    let formula = match winner_rule {
        WinnerRule::MaxOutput => "y = w·x, and the largest wins",
        WinnerRule::MinDistance => "d² = Σ (x − w)², and the lowest wins",
    };
    let product = |x: f64, w: f64| format!("{}·{}", format_operand(w), format_operand(x));
    let square = |x: f64, w: f64| format!("({} − {})²", format_number(x), format_operand(w));
    let equation = match winner_rule {
        WinnerRule::MaxOutput => format!("y = {}", format_sum(input, weights, product)),
        WinnerRule::MinDistance => format!("d² = {}", format_sum(input, weights, square)),
    };
    vec![
        formula.into(),
        format!(
            "neuron {}: {equation} = {}",
            winner + 1,
            format_number(output)
        ),
    ]
}

/// Formats the `input`, and its derivation from `row` if it was normalised to unit length.
fn explain_input(row: &[f64], input: &[f64]) -> String {
    if format_vector(row) == format_vector(input) {
        return format!("x = {}", format_vector(input));
    }
    let norm = format_number(dot(row, row).sqrt());
    format!(
        "‖x‖ = {norm}, so x = {} / {norm} = {}",
        format_vector(row),
        format_vector(input)
    )
}

/// Describes a tie between the winner and another neuron that has not been `reset`, if there is
/// one.
fn describe_tie(outputs: &[f64], winner: usize, reset: &[usize]) -> Option<String> {
    let is_tied = |other: &usize| {
        *other != winner && outputs[*other] == outputs[winner] && !reset.contains(other)
    };
    let other = (0..outputs.len()).find(is_tied)?;
    Some(format!(
        "{} and {} tie, and the lower number wins",
        winner + 1,
        other + 1
    ))
}

/// The update of one neuron, with learning rate η and neighbourhood strength h. `normalised` holds
/// the weights after normalisation to unit length, if that applies.
fn explain_weight_update(
    input: &[f64],
    neuron: usize,
    [rate, strength]: [f64; 2],
    before: &[f64],
    normalised: Option<&[f64]>,
) -> Vec<String> {
    let moved: Vec<f64> = before
        .iter()
        .zip(input)
        .map(|(w, x)| w + rate * strength * (x - w))
        .collect();
    let neuron = neuron + 1;
    let w = format_vector(before);
    let x = format_vector(input);
    let mut lines = vec![
        format!(
            "w{neuron} = {w} + {}·{}·({x} − {w})",
            format_number(rate),
            format_number(strength)
        ),
        format!("   = {}", format_vector(&moved)),
    ];
    if let Some(after) = normalised {
        let norm = format_number(dot(&moved, &moved).sqrt());
        lines.push(format!(
            "‖w‖ = {norm}, so w{neuron} = {}",
            format_vector(after)
        ));
    }
    lines
}

/// Derives ART1's bottom-up weights from a template: w = t / (β + |t|).
fn explain_bottom_up_weights(neuron: usize, template: &[f64], beta: f64) -> String {
    format!(
        "w{} = {} / ({} + {}) = {}",
        neuron + 1,
        ArtVariant::Bits.format_full(template),
        format_number(beta),
        format_number(compute_l1_norm(template)),
        format_vector(&compute_bottom_up_weights(template, beta))
    )
}

fn explain_category_choice(search: &Search) -> Vec<String> {
    let ArtSymbols { x, w, choice } = ArtVariant::from_is_fuzzy(search.fuzzy).symbols();
    let product = if search.fuzzy { "" } else { "w·x = " };
    let formula =
        format!("y = {product}|{x}∧{w}| / ({choice} + |{w}|), and the largest not yet reset wins");
    let result = format!(
        "y{} = {} / ({} + {}) = {}",
        search.winner + 1,
        format_number(search.overlap),
        format_number(search.choice),
        format_number(compute_l1_norm(&search.weights)),
        format_number(search.outputs[search.winner])
    );
    let mut lines = insert_operands(formula, search, result);
    if !search.fuzzy {
        lines.insert(
            3,
            explain_bottom_up_weights(search.winner, &search.weights, search.choice),
        );
    }
    let tied = describe_tie(&search.outputs, search.winner, &search.reset);
    lines.extend(tied.map(|tied| format!("neurons {tied}")));
    lines
}

fn explain_vigilance_test(search: &Search) -> Vec<String> {
    let ArtSymbols { x, w, .. } = ArtVariant::from_is_fuzzy(search.fuzzy).symbols();
    let formula = format!("|{x}∧{w}| / |{x}| ≥ ρ");
    let sign = if search.passes { "≥" } else { "<" };
    let result = format!(
        "{} / {} = {} {sign} {}",
        format_number(search.overlap),
        format_number(search.size),
        format_number(search.overlap / search.size),
        format_number(search.rho)
    );
    insert_operands(formula, search, result)
}

/// Puts the input, the weights and their fuzzy AND between a formula and its result.
fn insert_operands(formula: String, search: &Search, result: String) -> Vec<String> {
    let Search {
        input,
        weights,
        winner,
        ..
    } = search;
    let variant = ArtVariant::from_is_fuzzy(search.fuzzy);
    let ArtSymbols { x, w, .. } = variant.symbols();
    vec![
        formula,
        format!("{x} = {}", variant.format_full(input)),
        format!("{w}{} = {}", winner + 1, variant.format_full(weights)),
        format!(
            "{x}∧{w} = {}",
            variant.format_full(&fuzzy_and(input, weights))
        ),
        result,
    ]
}

fn explain_art_outcome(input: &[f64], outcome: &Outcome, variant: ArtVariant) -> Vec<String> {
    let x = variant.format_full(input);
    match (outcome, variant) {
        (
            Outcome::Learned {
                neuron,
                rate,
                before,
                after,
            },
            ArtVariant::Fuzzy,
        ) => {
            let new_term = format!(
                "{}·{}",
                format_number(*rate),
                format_vector(&fuzzy_and(input, before))
            );
            let old_term = format!("{}·{}", format_number(1.0 - rate), format_vector(before));
            vec![
                "w ← β·(X∧w) + (1 − β)·w".into(),
                format!("w{} = {new_term} + {old_term}", neuron + 1),
                format!("   = {}", format_vector(after)),
            ]
        }
        (
            Outcome::Learned {
                neuron,
                before,
                after,
                ..
            },
            ArtVariant::Bits,
        ) => {
            let before = variant.format_full(before);
            let after = variant.format_full(after);
            vec![
                "t ← x∧t".into(),
                format!("t{} = {x} ∧ {before} = {after}", neuron + 1),
            ]
        }
        (Outcome::Created { neuron }, ArtVariant::Fuzzy) => {
            vec![
                "w = X = [x, 1 − x]".into(),
                format!("w{} = {x}", neuron + 1),
            ]
        }
        (Outcome::Created { neuron }, ArtVariant::Bits) => {
            vec!["t = x".into(), format!("t{} = {x}", neuron + 1)]
        }
        (Outcome::Full | Outcome::Blank, _) => vec!["no weight changes".into()],
    }
}

fn fuzzy_and(input: &[f64], weights: &[f64]) -> Vec<f64> {
    input.iter().zip(weights).map(|(x, w)| x.min(*w)).collect()
}

/// Formats a number, in parentheses if it is negative.
fn format_operand(value: f64) -> String {
    if value < 0.0 {
        format!("({})", format_number(value))
    } else {
        format_number(value)
    }
}

/// Applies `term` to the corresponding elements of `a` and `b`, and joins the results with `+`. An
/// ellipsis replaces those after `MAX_LISTED_TERMS`.
fn format_sum(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> String) -> String {
    let terms: Vec<String> = a
        .iter()
        .zip(b)
        .take(MAX_LISTED_TERMS)
        .map(|(&a, &b)| term(a, b))
        .collect();
    terms.join(" + ")
        + if a.len() > MAX_LISTED_TERMS {
            " + …"
        } else {
            ""
        }
}

/// Formats the values as `1: a, 2: b, …`.
fn format_numbered_values(values: &[f64]) -> String {
    format_list(
        values
            .iter()
            .enumerate()
            .map(|(index, value)| format!("{}: {}", index + 1, format_number(*value))),
        MAX_LISTED_NEURONS,
    )
}
