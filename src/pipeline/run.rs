//! The public `Run`: a steppable training run.

use std::io::{self, Write};
use std::sync::Arc;

use crate::Result;
use crate::cluster::{Algorithm, ClusterNames, Label, Stop};
use crate::dataset::Dataset;
use crate::error::Parameter;
use crate::explain::Step;
use crate::model::{Extras, Model, OutlierScores, OutputColumns};
use crate::numeric::count_cluster_sizes;
use crate::outliers::OutlierDetector;
use crate::output::{escape_formula, write_csv_record};
use crate::preprocess::unscale_row;
use crate::profile::{Profile, ProfileDetail};
use crate::selection::{ClusterEvaluator, Sweep};
use crate::settings::Settings;
use crate::table::{CellStyle, CellWriter};
use crate::text::format_exact;
use crate::timeline::{Position, Timeline};

/// A training run, which can be stepped, rewound and finished.
///
/// Its state is determined by the data, the parameters and the step number alone.
///
/// ```
/// use alike::{Dataset, Event, KMeans};
///
/// let data = Dataset::from_rows(&[1.0, 2.0, 8.0, 9.0], 1)?;
/// let mut run = KMeans::new().k(2).start(&data)?;
/// let mut moves = Vec::new();
/// while let Some(step) = run.step()? {
///     if let Event::Assign { moved, .. } = step.event {
///         moves.push(moved);
///     }
/// }
/// assert_eq!(moves, [4, 0]);
///
/// run.seek(1)?;
/// assert_eq!(run.model().prototypes(), [[1.0], [9.0]]);
/// # Ok::<(), alike::Error>(())
/// ```
pub struct Run {
    pub(crate) timeline: Timeline,
    settings: Settings,
    /// The sweep that chose k or the algorithm, if one did.
    pub(crate) sweep: Option<Arc<Sweep>>,
    evaluator: Arc<ClusterEvaluator>,
    pub(crate) outlier_detector: Arc<OutlierDetector>,
}

impl Run {
    /// Creates a run whose settings are `user_settings` with the timeline's resolved algorithm,
    /// hyperparameters and scaling.
    pub(super) fn from_timeline(
        timeline: Timeline,
        user_settings: &Settings,
        sweep: Option<Arc<Sweep>>,
        evaluator: Arc<ClusterEvaluator>,
        outlier_detector: Arc<OutlierDetector>,
    ) -> Self {
        let config = &timeline.config;
        let mut settings = Settings {
            algorithm: Some(config.algorithm),
            hyperparameters: config.hyperparameters.clone(),
            ..user_settings.clone()
        };
        if config.algorithm.has_parameter(Parameter::Scale) {
            settings.scale = Some(config.preprocessing.to_scaling());
        }
        Self {
            timeline,
            settings,
            sweep,
            evaluator,
            outlier_detector,
        }
    }

    /// Takes one step and describes it, unless the run has ended.
    pub fn step(&mut self) -> Result<Option<Step>> {
        let event = self.timeline.step_with_event()?;
        Ok(event.map(|event| Step::new(&self.timeline, self.steps(), event)))
    }

    /// Goes forward or back to a step, or to the end if that comes first.
    pub fn seek(&mut self, step: u64) -> Result<()> {
        self.timeline.seek(Position::Step(step))
    }

    /// Runs to the end.
    pub fn finish(&mut self) -> Result<()> {
        self.timeline.seek(Position::End)
    }

    /// How many steps have been taken.
    #[doc(alias("step_count"))]
    pub fn steps(&self) -> u64 {
        self.timeline.step()
    }

    /// How many epochs are complete.
    #[doc(alias("epoch_count"))]
    pub fn epochs(&self) -> usize {
        self.timeline.status().epoch_count
    }

    /// Why the run ended, if it has.
    #[doc(alias("stop_reason"))]
    pub fn stopped(&self) -> Option<Stop> {
        self.timeline.stop_reason()
    }

    /// The algorithm that is running.
    pub fn algorithm(&self) -> Algorithm {
        self.timeline.config.algorithm
    }

    /// The settings in force, defaults and a chosen k included.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The training data.
    pub fn dataset(&self) -> &Dataset {
        self.timeline.data()
    }

    /// The sweep that chose k or the algorithm, if either was not given.
    pub fn sweep(&self) -> Option<&Sweep> {
        self.sweep.as_deref()
    }

    /// The model at the current step.
    pub fn model(&self) -> Model {
        Model {
            inlier_model: self.outlier_detector.get_model(&self.timeline.watch).ok(),
            ..self.build_model_without_outliers()
        }
    }

    /// Returns the current model without its outlier model, which is slow to fit.
    pub(crate) fn build_model_without_outliers(&self) -> Model {
        Model::new(&self.settings, self.dataset(), self.timeline.fitted_model())
    }

    /// Sets the cluster names. They affect no result, so this is allowed at any step.
    pub(crate) fn set_cluster_names(&mut self, names: Option<ClusterNames>) {
        self.settings.names = names;
    }

    pub(crate) fn cluster_names(&self) -> ClusterNames {
        self.settings.names.clone().unwrap_or_default()
    }

    /// A label for each input row, including excluded rows.
    pub fn labels(&mut self) -> Result<Vec<Label>> {
        let label_codes = self.timeline.get_or_compute_labels()?;
        Ok((0..self.dataset().rows())
            .map(|row| get_row_label(self.dataset(), row, &label_codes))
            .collect())
    }

    /// Computes cluster descriptions and validity measures at the current step.
    pub fn profile(&mut self) -> Result<Profile> {
        let labels = self.timeline.get_or_compute_labels()?;
        self.compute_profile(&labels, ProfileDetail::Full)
    }

    /// Computes the profile. `labels` must be those of the current step.
    pub(crate) fn compute_profile(&self, labels: &[u32], depth: ProfileDetail) -> Result<Profile> {
        Profile::compute(
            &self.timeline,
            labels,
            &self.evaluator,
            self.sweep(),
            &self.outlier_detector,
            depth,
        )
    }

    /// Writes the input table with a label column appended. If the dataset was not read from a
    /// table, writes only that column.
    pub fn write_labelled(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.write_labelled_with(Extras::None, out)
    }

    /// [`write_labelled`](Self::write_labelled), with more columns.
    pub fn write_labelled_with(&mut self, extras: Extras, out: &mut dyn Write) -> io::Result<()> {
        let label_codes = self
            .timeline
            .get_or_compute_labels()
            .map_err(io::Error::other)?;
        let data = self.dataset();
        let outlier_data = (extras == Extras::Scores).then(|| {
            self.outlier_detector
                .get_model_and_values(&self.timeline.watch)
        });
        let outlier_data = outlier_data.transpose().map_err(io::Error::other)?;
        let columns = OutputColumns {
            names: &self.cluster_names(),
            extras,
            label_codes: &label_codes,
            scores: outlier_data.as_ref().map(|(inlier_model, outlier_inputs)| {
                OutlierScores::new(
                    inlier_model,
                    outlier_inputs,
                    &self.timeline.fitted_model(),
                    data.features(),
                    &data.points,
                    extras,
                )
            }),
        };
        let write_label =
            |row: usize, cells: &mut CellWriter| columns.write_cells(data.used.point(row), cells);
        if let Some(selection) = data.selection() {
            return selection
                .table
                .write_with_columns(out, extras.columns(), write_label);
        }
        let names = Vec::from_iter(extras.columns().iter().map(|column| column.name));
        let mut text = (names.join(",") + "\n").into_bytes();
        for row in 0..data.rows() {
            let start = text.len();
            write_label(
                row,
                &mut CellWriter {
                    out: &mut text,
                    style: CellStyle::CSV,
                },
            );
            // Remove the leading separator, as no cell precedes it.
            text.remove(start);
            text.push(b'\n');
        }
        out.write_all(&text)
    }

    /// Writes each cluster's size and centre, in original units, as CSV.
    pub fn write_prototypes(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let label_codes = self
            .timeline
            .get_or_compute_labels()
            .map_err(io::Error::other)?;
        let fitted = self.timeline.fitted_model();
        let features = self.dataset().features();
        let names = features.iter().map(|feature| escape_formula(&feature.name));
        write_csv_record(
            out,
            ["cluster".into(), "rows".into()].into_iter().chain(names),
        )?;
        let cluster_names = self.cluster_names();
        for (neuron, size) in count_cluster_sizes(&label_codes, fitted.len())
            .into_iter()
            .enumerate()
        {
            let values = unscale_row(features, &fitted.compute_centre(neuron))
                .into_iter()
                .map(format_exact);
            write_csv_record(
                out,
                [
                    cluster_names
                        .get(neuron + 1)
                        .map_or((neuron + 1).to_string(), escape_formula),
                    size.to_string(),
                ]
                .into_iter()
                .chain(values),
            )?;
        }
        Ok(())
    }
}

fn get_row_label(data: &Dataset, row: usize, label_codes: &[u32]) -> Label {
    data.used
        .point(row)
        .map_or(Label::None, |point| Label::from_code(label_codes[point]))
}

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Run")
            .field("algorithm", &self.algorithm())
            .field("step", &self.steps())
            .finish_non_exhaustive()
    }
}
