//! `alike predict`: labels a table with a saved model.

use std::io::{self, IsTerminal};
use std::path::Path;

use super::console::{print_notes, write_data_to_stdout};
use super::parsed_args::PredictArguments;
use super::progress::with_progress;
use crate::Watch;
use crate::app::error::Result;
use crate::app::error_hints;
use crate::app::overwrite_check::{OutputType, reject_input_overwrite};
use crate::model::{Extras, Model, PredictionStats, RangeExcess, RowOccurrences};
use crate::text::{format_count, format_significant, quote_text};

/// Maximum number of exceeded training bounds to list. In a wide table, every column may have
/// shifted.
const MAX_LISTED_EXCESSES: usize = 5;
/// Significant digits of a printed bound: enough to reproduce the values in most files.
const BOUND_DIGITS: usize = 7;

/// Streams the table to standard output with the model's labels, then prints any notes about the
/// prediction.
pub(super) fn run_predict(arguments: &PredictArguments) -> Result<()> {
    let state = arguments.input.to_state()?;
    let model = Model::load(&arguments.model)?;
    // Appending the output to the input file would never finish.
    let stdout = Path::new("-");
    state.check_output_path(stdout, OutputType::Other)?;
    reject_input_overwrite(&arguments.model, stdout)?;
    let mut outcome = None;
    let flushed = write_data_to_stdout(|out| {
        let mut label_rows = |watch: &Watch| {
            model.label_stream(
                &state.source,
                &state.settings.reading,
                arguments.extras,
                out,
                watch,
            )
        };
        // No progress bar if the rows go to the terminal, where the two would interleave.
        outcome = Some(if io::stdout().is_terminal() {
            label_rows(&Watch::default())
        } else {
            with_progress(label_rows)
        });
        Ok(())
    });
    let streamed = outcome.transpose()?.unwrap_or_default();
    flushed?;
    print_notes(&format_prediction_notes(streamed, arguments.extras));
    Ok(())
}

/// Formats the warnings about the labelled rows: skipped rows, unseen categories, imputed cells,
/// values outside the training range, and outliers.
fn format_prediction_notes(
    PredictionStats {
        unlabelled: skipped,
        totals,
        unseen,
        imputed_text: imputed,
        outliers,
        ranges,
        notes,
    }: PredictionStats,
    extras: Extras,
) -> Vec<String> {
    let describe_unlabelled = |summary: RowOccurrences, reason: &str| {
        let rows = format_count(summary.row_count, "row");
        format!(
            "{rows} {reason} left without a label, the first on {}",
            summary.location
        )
    };
    let skipped =
        skipped.map(|summary| describe_unlabelled(summary, "with a missing or invalid value"));
    let totals = totals.map(|summary| describe_unlabelled(summary, "of totals"));
    let describe_with_cell = |summary: RowOccurrences, problem: &str| {
        format!(
            "{} with {problem}, the first on {}: {}",
            format_count(summary.row_count, "row"),
            summary.location,
            quote_text(&summary.cell)
        )
    };
    let unseen = unseen
        .map(|summary| describe_with_cell(summary, "a level that is not in the training data"));
    let imputed =
        imputed.map(|summary| describe_with_cell(summary, "an invalid value that was imputed"));
    let hint = if extras == Extras::Scores {
        ""
    } else {
        "; --scores marks each"
    };
    let outliers = outliers.map(
        |RowOccurrences {
             row_count,
             location,
             cell,
         }| {
            let rows = format_count(row_count, "row");
            format!("{rows} far from the training data, the first on {location}: {cell}{hint}")
        },
    );
    let excesses = ranges.list_excesses();
    let unlisted_count = excesses.len().saturating_sub(MAX_LISTED_EXCESSES);
    let unlisted = (unlisted_count > 0).then(|| {
        format!(
            "and {} that fewer rows exceed",
            format_count(unlisted_count, "more bound")
        )
    });
    (notes.iter().map(error_hints::format_note))
        .chain([skipped, totals, unseen, imputed].into_iter().flatten())
        .chain(
            excesses
                .into_iter()
                .take(MAX_LISTED_EXCESSES)
                .map(describe_excess),
        )
        .chain(unlisted)
        .chain(outliers)
        .collect()
}

/// Formats the number of rows that exceed one bound of a feature's training range.
fn describe_excess(excess: &RangeExcess) -> String {
    let RangeExcess {
        feature,
        bound,
        is_above,
        row_count,
    } = excess;
    let side = if *is_above {
        "above its maximum"
    } else {
        "below its minimum"
    };
    let bound = if feature.notation.is_duration() {
        feature.format_value(*bound)
    } else {
        format_significant(*bound, BOUND_DIGITS)
    };
    format!(
        "{} outside the training range: {} is {side} of {bound}",
        format_count(*row_count, "row"),
        quote_text(&feature.name)
    )
}
