//! Formats training events as log messages. Coordinates are in the file's units; distances and
//! outputs are in scaled units.

use std::ops::Range;

use super::display_names::format_row_title;
use super::gmm_and_merge_steps;
use super::notation::{ArtVariant, WinnerRule, format_tuple, format_vector};
use crate::Dataset;
use crate::cluster::{Event, MIN_HIGHLIGHT_STRENGTH, Outcome, Search, Seeding};
use crate::numeric::{Matrix, find_first_max, squared_distance};
use crate::preprocess::{Scale, unscale_row};
use crate::text::{format_count, format_list, format_number, format_significant, format_thousands};

/// Maximum coordinates of a point, or items of a list, in a message.
const MAX_LISTED_ITEMS: usize = 6;
/// A message can hold several points if they have at most this many dimensions.
const MAX_SHORT_POINT_DIMENSIONS: usize = 2;
/// Maximum low-dimensional points in a message: unlabelled, and labelled with a cluster number.
const MAX_LISTED_POINTS: usize = 4;
const MAX_LISTED_CHANGES: usize = 3;
/// Significant digits tried to distinguish two numbers. A smaller difference is rounding error.
const SIGNIFICANT_DIGIT_RANGE: Range<usize> = 4..12;

pub(crate) struct EventFormatter<'a> {
    pub data: &'a Dataset,
}

impl<'a> EventFormatter<'a> {
    pub fn new(data: &'a Dataset) -> Self {
        Self { data }
    }

    /// The name or number of the table row that has index `point` in the dataset.
    pub fn format_row(&self, point: usize) -> String {
        format_row_title(self.data, self.data.used.row(point))
    }

    /// Lists the rows of the point indices `points`, by name if the table has row names, or else by
    /// one-based row number.
    fn format_rows(&self, points: &[usize]) -> String {
        if self
            .data
            .selection()
            .is_some_and(|selection| selection.row_name_column.is_some())
        {
            return format_list(
                points.iter().map(|&point| self.format_row(point)),
                MAX_LISTED_ITEMS,
            );
        }
        let noun = if points.len() == 1 { "row" } else { "rows" };
        let rows = points
            .iter()
            .map(|&point| (self.data.used.row(point) + 1).to_string());
        format!("{noun} {}", format_list(rows, MAX_LISTED_ITEMS))
    }

    /// Formats a scaled point as a tuple in the file's units.
    pub fn format_point(&self, scaled: &[f64]) -> String {
        let features = self.data.features();
        let values = features.iter().zip(unscale_row(features, scaled));
        let formatted: Vec<String> = values
            .take(MAX_LISTED_ITEMS)
            .map(|(feature, value)| feature.format_value(value))
            .collect();
        format_tuple(&formatted, features.len())
    }

    pub fn describe_event(&self, event: &Event) -> String {
        match event {
            Event::Start {
                seeding,
                rows,
                centres,
            } => self.describe_initialisation(*seeding, rows, centres),
            Event::Split {
                sizes,
                shuffled: true,
            } => describe_initial_partition("shuffled and assigned", sizes),
            Event::Split {
                sizes,
                shuffled: false,
            } => describe_initial_partition("assigned", sizes),
            Event::Assign {
                switched,
                sizes,
                sse,
                ..
            } if (1..=MAX_LISTED_CHANGES).contains(&switched.len()) => {
                append_sse(self.describe_reassigned_rows(switched, sizes), *sse)
            }
            Event::Assign {
                moved, sizes, sse, ..
            } => append_sse(describe_assignment(*moved, sizes), *sse),
            Event::Reseed {
                row,
                from,
                to,
                distance,
            } => self.describe_reseed(*row, *from, *to, *distance),
            Event::Update {
                moved,
                centres,
                sse,
                ..
            } => append_sse(self.describe_update(moved, centres), *sse),
            Event::Cover { centres, is_given } => {
                gmm_and_merge_steps::describe_initialisation(centres.len(), *is_given)
            }
            Event::Expect {
                likelihood,
                rows,
                unsure,
                ..
            } => gmm_and_merge_steps::describe_e_step(*likelihood, *rows, *unsure),
            Event::Maximise {
                shares: weights, ..
            } => gmm_and_merge_steps::describe_m_step(weights),
            Event::Link {
                neurons,
                links,
                neighbours,
            } => gmm_and_merge_steps::describe_graph(*neurons, *links, *neighbours),
            Event::Gather {
                groups: cluster_count,
                fewest_rows: min_rows,
            } => gmm_and_merge_steps::describe_small_cluster_merge(*cluster_count, *min_rows),
            Event::Join {
                groups: clusters,
                bridge,
            } => gmm_and_merge_steps::describe_merge(*clusters, *bridge),
            Event::Cut {
                groups: clusters,
                bridge,
            } => gmm_and_merge_steps::describe_cut(*clusters, *bridge),
            Event::Add {
                rows,
                beside: clusters,
                ..
            } => self.describe_insertion(rows, clusters),
            Event::Settle {
                epochs,
                groups: prototype_count,
                sse,
            } => append_sse(describe_trial_run(*epochs, *prototype_count), *sse),
            Event::Remove { removed } => describe_removal(removed),
            Event::Compare {
                sse,
                best,
                kept: true,
            } => describe_accepted_trial(*sse, *best),
            Event::Compare {
                sse,
                best,
                kept: false,
            } => describe_rejected_trial(*sse, *best),
            Event::Transfer { moved, sse } => describe_hartigan_transfers(*moved, *sse),
            Event::Widen { sample, sse } => append_sse(describe_full_data_pass(*sample), *sse),
            Event::Compete {
                row,
                input,
                outputs,
                winner,
                by_output,
                ..
            } => self.describe_competition(
                *row,
                input,
                outputs,
                *winner,
                WinnerRule::from_by_output(*by_output),
            ),
            Event::Learn { row, strengths, .. } if strengths.is_empty() => {
                format!(
                    "{} is a zero vector, so no weight changes",
                    self.format_row(*row)
                )
            }
            Event::Learn {
                winner,
                rate,
                radius,
                strengths,
                before,
                after,
                normalised,
                ..
            } => {
                let meaning = if *normalised {
                    WeightMeaning::Direction
                } else {
                    WeightMeaning::Position
                };
                let movement = self.describe_weight_change(before, after, meaning);
                let neighbours = describe_neighbour_updates(strengths, *radius);
                format!(
                    "neuron {} learns at η = {}{movement}{neighbours}",
                    winner + 1,
                    format_number(*rate)
                )
            }
            Event::Choose(search) => self.describe_category_choice(search),
            Event::Test(search) => describe_vigilance_test(search),
            Event::Conclude {
                row,
                input,
                outcome,
                fuzzy,
                ..
            } => self.describe_art_outcome(*row, input, outcome, ArtVariant::from_is_fuzzy(*fuzzy)),
        }
    }

    /// Describes the initial prototypes. `seeding` is `None` if the user provided them, and `rows`
    /// are the point indices that seeding chose.
    fn describe_initialisation(
        &self,
        seeding: Option<Seeding>,
        rows: &[usize],
        centres: &Matrix,
    ) -> String {
        let max_points = if centres.width() <= MAX_SHORT_POINT_DIMENSIONS {
            MAX_LISTED_POINTS
        } else {
            1
        };
        let points = format_list(
            centres.rows().map(|centre| self.format_point(centre)),
            max_points,
        );
        let describe_rows = |method: &str| {
            format!(
                "{}, {method}, become the prototypes",
                self.format_rows(rows)
            )
        };
        match seeding {
            None => format!("the prototypes are given: {points}"),
            Some(Seeding::Random) => format!("the prototypes get random coordinates: {points}"),
            Some(Seeding::Farthest) => describe_rows("the farthest apart"),
            Some(Seeding::Rows) => describe_rows("drawn at random"),
            Some(Seeding::PlusPlus) => describe_rows("drawn by k-means++"),
        }
    }

    fn describe_reassigned_rows(&self, points: &[usize], cluster_sizes: &[usize]) -> String {
        let verb = if points.len() == 1 { "goes" } else { "go" };
        format!(
            "{} {verb} to a nearer prototype; sizes {}",
            self.format_rows(points),
            format_sizes(cluster_sizes)
        )
    }

    /// Describes the move of `point` from cluster `from` to the empty cluster `to`. `distance` is
    /// squared.
    fn describe_reseed(&self, point: usize, from: usize, to: usize, distance: f64) -> String {
        format!(
            "cluster {} is empty and takes {}, the farthest from its prototype {} (d² = {})",
            to + 1,
            self.format_row(point),
            from + 1,
            format_number(distance)
        )
    }

    /// Describes a centroid update. `moved` holds the indices of the centroids that changed.
    fn describe_update(&self, moved: &[usize], centres: &Matrix) -> String {
        if moved.is_empty() {
            "no prototype moves: each is the mean of its rows".into()
        } else if centres.width() <= MAX_SHORT_POINT_DIMENSIONS && moved.len() <= MAX_LISTED_CHANGES
        {
            let format_item = |&cluster: &usize| {
                format!(
                    "{} → {}",
                    cluster + 1,
                    self.format_point(centres.row(cluster))
                )
            };
            format!(
                "to the means: {}",
                format_list(moved.iter().map(format_item), MAX_LISTED_CHANGES)
            )
        } else {
            format!(
                "prototypes {} move to the mean of their rows",
                format_one_based(moved)
            )
        }
    }

    /// Describes the trial prototypes that are added at the point indices `rows`, which lie in
    /// `clusters`.
    fn describe_insertion(&self, rows: &[usize], clusters: &[usize]) -> String {
        let added = format_count(rows.len(), "new prototype");
        let noun = if rows.len() == 1 {
            "cluster"
        } else {
            "clusters"
        };
        format!(
            "{added} on trial, at {} in {noun} {}",
            self.format_rows(rows),
            format_one_based(clusters)
        )
    }

    fn describe_competition(
        &self,
        point: usize,
        input: &[f64],
        outputs: &[f64],
        winner: usize,
        winner_rule: WinnerRule,
    ) -> String {
        let row = self.format_row(point);
        let measure = match winner_rule {
            WinnerRule::MaxOutput if input.iter().all(|x| *x == 0.0) => {
                return format!(
                    "{row} is at the origin, so every output is 0 and it goes to neuron 1"
                );
            }
            WinnerRule::MaxOutput => "w·x",
            WinnerRule::MinDistance => "d²",
        };
        let outputs_text = format_winning_output(outputs, winner, &[], winner_rule);
        format!(
            "{row}: neuron {} wins with {measure} = {outputs_text}",
            winner + 1
        )
    }

    /// Describes the change in the winner's weights, as a clause to append.
    fn describe_weight_change(
        &self,
        before: &[f64],
        after: &[f64],
        meaning: WeightMeaning,
    ) -> String {
        if before == after {
            return ", and stays where it is".into();
        }
        if before.len() <= MAX_SHORT_POINT_DIMENSIONS {
            let [from, to] = [before, after].map(|values| match meaning {
                WeightMeaning::Direction => format_vector(values),
                WeightMeaning::Position => self.format_point(values),
            });
            if from != to {
                let is_scaled = self
                    .data
                    .features()
                    .iter()
                    .any(|feature| feature.scale != Scale::IDENTITY);
                let units = if meaning == WeightMeaning::Direction && is_scaled {
                    "scaled, "
                } else {
                    ""
                };
                return format!(": {units}{from} → {to}");
            }
        }
        format!(
            ", and moves by {}",
            format_number(squared_distance(before, after).sqrt())
        )
    }

    fn describe_category_choice(&self, search: &Search) -> String {
        let outputs_text = format_winning_output(
            &search.outputs,
            search.winner,
            &search.reset,
            WinnerRule::MaxOutput,
        );
        format!(
            "{}: neuron {} wins with {outputs_text}",
            self.format_row(search.row),
            search.winner + 1
        )
    }

    fn describe_art_outcome(
        &self,
        point: usize,
        input: &[f64],
        outcome: &Outcome,
        coding: ArtVariant,
    ) -> String {
        let row = self.format_row(point);
        match outcome {
            Outcome::Learned {
                neuron,
                before,
                after,
                ..
            } if before == after => {
                format!(
                    "neuron {} already covers {row}, and stays as it is",
                    neuron + 1
                )
            }
            Outcome::Learned {
                neuron,
                before,
                after,
                ..
            } => format!(
                "neuron {} learns {row}: {} → {}",
                neuron + 1,
                coding.format_brief(before),
                coding.format_brief(after)
            ),
            Outcome::Created { neuron } if coding == ArtVariant::Fuzzy => format!(
                "no neuron matches {row}, so it becomes neuron {}, a point at {}",
                neuron + 1,
                self.format_point(&input[..input.len() / 2])
            ),
            Outcome::Created { neuron } => {
                format!(
                    "no neuron matches {row}, so it becomes neuron {}: {}",
                    neuron + 1,
                    coding.format_brief(input)
                )
            }
            Outcome::Full => {
                format!("no neuron matches {row}, and --max-categories allows no more")
            }
            Outcome::Blank => {
                format!("{row} has no bit set, so it is unknown and no weight changes")
            }
        }
    }
}

/// What a neuron's weight vector represents.
#[derive(Clone, Copy, PartialEq)]
enum WeightMeaning {
    Position,
    /// A unit vector, which has no meaning in the file's units.
    Direction,
}

fn append_sse(clause: String, sse: f64) -> String {
    format!("{clause}; SSE {}", format_number(sse))
}

fn describe_initial_partition(method: &str, cluster_sizes: &[usize]) -> String {
    format!(
        "the rows are {method} round-robin to clusters of sizes {}",
        format_sizes(cluster_sizes)
    )
}

fn describe_assignment(moved: usize, cluster_sizes: &[usize]) -> String {
    let row_count: usize = cluster_sizes.iter().sum();
    let sizes_text = format_sizes(cluster_sizes);
    match moved {
        0 => "every row is already assigned to its nearest prototype".into(),
        _ if moved == row_count => {
            format!("each row goes to its nearest prototype; sizes {sizes_text}")
        }
        1 => format!("1 row goes to a nearer prototype; sizes {sizes_text}"),
        _ => format!(
            "{} rows go to a nearer prototype; sizes {sizes_text}",
            format_thousands(moved)
        ),
    }
}

fn describe_trial_run(epochs: usize, prototype_count: usize) -> String {
    format!(
        "k-means runs for {} with {prototype_count} prototypes",
        format_count(epochs, "iteration")
    )
}

/// Describes the removed prototypes, each given as its index and the resulting increase in SSE.
fn describe_removal(removed: &[(usize, f64)]) -> String {
    let format_item = |(cluster, loss): &(usize, f64)| {
        format!("{} (SSE +{})", cluster + 1, format_significant(*loss, 3))
    };
    format!(
        "the least useful prototypes are removed: {}",
        format_list(removed.iter().map(format_item), MAX_LISTED_CHANGES)
    )
}

fn describe_accepted_trial(sse: f64, best: f64) -> String {
    let [sse, best] = format_distinct_pair(sse, best);
    format!("SSE {sse} < {best}, so the new prototypes are kept")
}

/// Describes a trial that is undone because its `sse` does not improve on `best`, the lowest SSE so
/// far.
fn describe_rejected_trial(sse: f64, best: f64) -> String {
    let [sse, best] = format_distinct_pair(sse, best);
    if sse == best {
        format!("SSE {sse} again, so the trial is undone")
    } else {
        format!("SSE {sse} is no better than {best}, so the trial is undone")
    }
}

fn describe_hartigan_transfers(moved: usize, sse: f64) -> String {
    if moved == 0 {
        return append_sse("no single-row move lowers the SSE".into(), sse);
    }
    format!(
        "Hartigan's rule: after {} the SSE is {}",
        format_count(moved, "single-row move"),
        format_number(sse)
    )
}

fn describe_full_data_pass(sample_size: usize) -> String {
    format!(
        "from a sample of {} rows to all of them",
        format_thousands(sample_size)
    )
}

/// Formats the winner's output and that of the runner-up among the neurons that have not been
/// reset.
fn format_winning_output(
    outputs: &[f64],
    winner: usize,
    reset: &[usize],
    winner_rule: WinnerRule,
) -> String {
    let mut is_candidate = vec![true; outputs.len()];
    for &neuron in reset.iter().chain([&winner]) {
        is_candidate[neuron] = false;
    }
    let score = |neuron: usize| match winner_rule {
        WinnerRule::MaxOutput => (neuron, outputs[neuron]),
        WinnerRule::MinDistance => (neuron, -outputs[neuron]),
    };
    let others = (0..outputs.len()).filter(|&neuron| is_candidate[neuron]);
    match find_first_max(others.map(score)) {
        Some((next, _)) if outputs[next] == outputs[winner] => format!(
            "{} (a tie with neuron {}, and the lower number wins)",
            format_number(outputs[winner]),
            next + 1
        ),
        Some((next, _)) => {
            let [best, second] = format_distinct_pair(outputs[winner], outputs[next]);
            format!("{best} (next: neuron {}, {second})", next + 1)
        }
        None if reset.is_empty() => format!("{} (the only one)", format_number(outputs[winner])),
        None => format!("{} (the last one left)", format_number(outputs[winner])),
    }
}

/// A clause with the number of the winner's neighbours that are also updated. Empty if there are
/// none.
fn describe_neighbour_updates(strengths: &[f64], radius: f64) -> String {
    let updated = strengths
        .iter()
        .filter(|strength| **strength >= MIN_HIGHLIGHT_STRENGTH);
    match updated.count() - 1 {
        0 => String::new(),
        1 => format!(
            "; 1 neighbour follows (radius {})",
            format_significant(radius, 3)
        ),
        others => format!(
            "; {others} neighbours follow (radius {})",
            format_significant(radius, 3)
        ),
    }
}

fn describe_vigilance_test(search: &Search) -> String {
    let [similarity, rho] = format_distinct_pair(search.overlap / search.size, search.rho);
    let sign = if search.passes { "≥" } else { "<" };
    let outcome = if search.passes {
        "resonates"
    } else {
        "is reset"
    };
    format!(
        "similarity {} / {} = {similarity} {sign} ρ {rho}, so neuron {} {outcome}",
        format_number(search.overlap),
        format_number(search.size),
        search.winner + 1
    )
}

fn format_one_based(items: &[usize]) -> String {
    format_list(
        items.iter().map(|item| (item + 1).to_string()),
        MAX_LISTED_ITEMS,
    )
}

fn format_sizes(cluster_sizes: &[usize]) -> String {
    format_list(
        cluster_sizes.iter().map(ToString::to_string),
        MAX_LISTED_ITEMS,
    )
}

/// Formats two numbers with enough significant digits to distinguish them.
fn format_distinct_pair(a: f64, b: f64) -> [String; 2] {
    let format_pair =
        |digits: usize| [format_significant(a, digits), format_significant(b, digits)];
    let different = SIGNIFICANT_DIGIT_RANGE
        .map(format_pair)
        .find(|[a, b]| a != b);
    different.unwrap_or_else(|| format_pair(SIGNIFICANT_DIGIT_RANGE.start))
}
