//! Converts plot coordinates to rows and prototypes, and those to states. Points are stored in
//! `--edits` and prototypes in `--start`, so the input file is never modified and the command line
//! still reproduces the state.

use crate::app::error::{Result, bail};
use crate::app::state::State;
use crate::app::tui::state::MAX_ARGUMENT_BYTES;
use crate::app::tui::view_model::ViewModel;
use crate::cluster::DecisionRule;
use crate::error::Parameter;
use crate::numeric::{RngStream, find_first_max, random, squared_distance};
use crate::preprocess::{FeatureEncoding, unscale_row};
use crate::settings::{InitSource, Key, Settings};
use crate::table::{Cells, Edit};
use crate::text;
use crate::text::format_significant;
use crate::timeline::Position;

/// Point count of a generated Gaussian blob, and its standard deviation as a fraction of the frame.
const BLOB_POINT_COUNT: usize = 15;
const BLOB_STD_DEV: f64 = 0.04;
/// Approximate number of distinguishable positions along a plot axis; sets the rounding of edited
/// points.
const AXIS_RESOLUTION: f64 = 200.0;
/// Significant digits to keep. Later digits are rounding error from scaling and unscaling.
const SIGNIFICANT_DIGITS: usize = 14;
/// With at most this many rows, a column of 0s and 1s may be binary only by chance.
const MAX_ROWS_FOR_CHANCE_BINARY: usize = 2;

/// Converts a scaled point to the file's units, rounded to the plot's resolution.
pub(super) fn unscale_and_round(view_model: &ViewModel, point: &[f64]) -> Vec<f64> {
    let Some((dataset_info, scene)) = view_model.dataset_info().zip(view_model.scene()) else {
        return point.to_vec();
    };
    let [width, height] = scene.viewport.size();
    let y_feature = scene.projection.axis_features().map(|[_, y]| y);
    let round = |(index, value): (usize, f64)| {
        let length = if y_feature == Some(index) {
            height
        } else {
            width
        };
        let scale = &dataset_info.features[index].scale;
        text::round_to_resolution(
            value,
            scale.invert_length(length / AXIS_RESOLUTION, point[index]),
        )
    };
    unscale_row(&dataset_info.features, point)
        .into_iter()
        .enumerate()
        .map(round)
        .collect()
}

/// Converts a scaled point to the cells of a table row.
pub(super) fn point_to_cells(view_model: &ViewModel, point: &[f64]) -> Result<Cells> {
    values_to_cells(view_model, unscale_and_round(view_model, point))
}

/// Converts one value per feature, in the file's units, to the cells of a table row.
pub(super) fn values_to_cells(view_model: &ViewModel, values: Vec<f64>) -> Result<Cells> {
    let dataset_info = view_model.dataset_info().filter(|dataset_info| {
        dataset_info
            .features
            .iter()
            .all(|feature| feature.encoding == FeatureEncoding::Number)
    });
    let Some(dataset_info) = dataset_info else {
        bail!("points can only be edited where every feature is a number")
    };
    let mut cells = vec![None; dataset_info.role_assignments.len()];
    for ((&column, feature), value) in dataset_info
        .feature_columns
        .iter()
        .zip(&dataset_info.features)
        .zip(values)
    {
        // Threshold at 0.5 so that a binary feature stays binary.
        let is_binary = feature.is_binary && dataset_info.table.len() > MAX_ROWS_FOR_CHANCE_BINARY;
        cells[column] = Some(if is_binary {
            f64::from(u8::from(value >= 0.5))
        } else {
            value
        });
    }
    Ok(cells)
}

/// Samples a Gaussian blob of scaled points centred on the plot cursor.
pub(super) fn generate_blob(view_model: &ViewModel) -> Vec<Vec<f64>> {
    let Some((scene, dataset_info)) = view_model.scene().zip(view_model.dataset_info()) else {
        return Vec::new();
    };
    let mut random = random::create_rng(dataset_info.table.len() as u64, RngStream::Sample);
    let sample_point = || {
        let frame_point = view_model
            .plot_cursor()
            .map(|coordinate| coordinate + BLOB_STD_DEV * random::sample_normal(&mut random));
        scene
            .projection
            .unproject(scene.viewport.to_projection_coordinates(frame_point))
    };
    std::iter::repeat_with(sample_point)
        .take(BLOB_POINT_COUNT)
        .collect()
}

/// Returns the current prototypes in the format of `--start`.
pub(super) fn export_prototypes(view_model: &ViewModel) -> Result<Vec<Vec<f64>>> {
    let run_snapshot = view_model
        .run_snapshot()
        .filter(|run_snapshot| run_snapshot.network.len() > 0);
    let Some((run_snapshot, dataset_info)) = run_snapshot.zip(view_model.dataset_info()) else {
        bail!("there are no prototypes yet")
    };
    let network = &run_snapshot.network;
    if matches!(network.rule, DecisionRule::Merged(_))
        || !view_model.algorithm().accepts_parameter(Parameter::Start)
    {
        bail!("merged clusters have no single prototypes to move");
    }
    Ok((0..network.len())
        .map(|neuron| network.to_initial_values(neuron, &dataset_info.features))
        .collect())
}

/// Returns the index of the prototype nearest the plot cursor: `None` without a run or a plot, and
/// 0 for an empty network.
pub(super) fn find_nearest_prototype(view_model: &ViewModel) -> Option<usize> {
    let scene = view_model.scene()?;
    let cursor = view_model.plot_cursor();
    let negated_distance = |centre: &[f64]| {
        -squared_distance(
            &scene
                .viewport
                .to_frame_coordinates(scene.projection.project(centre)),
            &cursor,
        )
    };
    let nearest = find_first_max(
        view_model
            .run_snapshot()?
            .network
            .compute_centres()
            .rows()
            .map(negated_distance)
            .enumerate(),
    );
    Some(nearest.map_or(0, |(index, _)| index))
}

/// Converts a scaled point to a prototype of the same form as `example`: a centroid, a zero-size
/// hyperbox or a binary template.
pub(super) fn point_to_prototype(
    view_model: &ViewModel,
    point: &[f64],
    example: Option<&Vec<f64>>,
) -> Result<Vec<f64>> {
    let values = unscale_and_round(view_model, point);
    let Some(example) = example else {
        return Ok(values);
    };
    if let Some(run_snapshot) = view_model.run_snapshot()
        && run_snapshot.network.template(0).is_some()
    {
        let Some(response) = run_snapshot.network.compute_activation(point) else {
            bail!("there are no prototypes yet")
        };
        return Ok(response.input);
    }
    let is_box = example.len() == 2 * values.len();
    Ok(if is_box { values.repeat(2) } else { values })
}

/// Returns a copy of `state` at step 0 of a run that starts from `prototypes`.
pub(super) fn with_initial_prototypes(
    view_model: &ViewModel,
    state: &State,
    prototypes: &[Vec<f64>],
) -> Result<State> {
    let points = prototypes
        .iter()
        .map(|point| point.iter().copied().map(trim_rounding_error).collect());
    let grid = view_model
        .run_snapshot()
        .and_then(|run_snapshot| run_snapshot.settings.hyperparameters.grid);
    let mut settings = state.settings.clone();
    settings.unset_dependents(Key::Start);
    settings.start = Some(InitSource::Points(points.collect()));
    settings.algorithm = Some(view_model.algorithm());
    settings.hyperparameters.grid = grid.filter(|grid| grid.len() == prototypes.len());
    check_argument_length(&settings, Key::Start)?;
    Ok(State {
        settings,
        position: Position::Step(0),
        source: state.source.clone(),
    })
}

/// Rounds `value` to `SIGNIFICANT_DIGITS` significant digits, unless the result would not be
/// finite.
fn trim_rounding_error(value: f64) -> f64 {
    match format_significant(value, SIGNIFICANT_DIGITS).parse::<f64>() {
        Ok(rounded) if rounded.is_finite() => rounded,
        _ => value,
    }
}

/// Returns a copy of `state` with `edits` appended. Fails if they no longer fit in a command-line
/// argument.
pub(super) fn with_edits(state: &State, edits: &[Edit]) -> Result<State> {
    let mut state = state.clone();
    state
        .settings
        .edits
        .get_or_insert_default()
        .extend_from_slice(edits);
    // A deletion shifts the later rows up, so the excluded row indices must be renumbered.
    for edit in edits {
        if let Edit::Delete(deleted) = edit {
            state.settings.rows.renumber_after_delete(*deleted);
        }
    }
    check_argument_length(&state.settings, Key::Edits)?;
    Ok(state)
}

/// Fails if the command-line value of `key` is longer than `MAX_ARGUMENT_BYTES`.
fn check_argument_length(settings: &Settings, key: Key) -> Result<()> {
    if settings
        .get(key)
        .is_some_and(|argument| argument.len() > MAX_ARGUMENT_BYTES)
    {
        bail!("that is too much for a command line; save the table or the model, and open that");
    }
    Ok(())
}
