//! The pipeline from a source and settings to a run. Each stage is cached until a setting that it
//! depends on changes.

use std::convert::Infallible;
use std::sync::Arc;

use super::initial_prototypes;
use super::initial_prototypes::InitFile;
use super::plan::{Plan, Strictness};
use super::row_subset::RowSubset;
use super::run::Run;
use crate::cache::{ArcKey, Cached};
use crate::cluster::{Algorithm, Hyperparameters, InitialWeights, Join, KSource, Label};
use crate::dataset::{Dataset, Schema};
use crate::error::{ColumnError, Parameter, ParameterError};
use crate::model::Model;
use crate::outliers::OutlierDetector;
use crate::preprocess::PreprocessingConfig;
use crate::selection::{ClusterEvaluator, Sweep, SweepTarget};
use crate::settings::{InitSource, Key, ParentCluster, RowSelection, Settings};
use crate::table::{CANVAS_AXIS_RANGE, Columns, Edit, Reading, Source, Table};
use crate::timeline::Timeline;
use crate::{Error, Result, Watch};

/// The settings that a run inherits from its initial model: the algorithm and its decision rule.
const INHERITED_KEYS: [Key; 8] = [
    Key::Algorithm,
    Key::Rho,
    Key::Alpha,
    Key::Beta,
    Key::Bits,
    Key::Grid,
    Key::Normalise,
    Key::Scale,
];

#[derive(Default)]
pub(crate) struct Pipeline {
    table: Option<LoadedTable>,
    /// Each file is read once, as it may change or be overwritten.
    init_files: Vec<(Source, InitFile)>,
    converted: Cached<(ArcKey<Table>, Schema), Option<Arc<Table>>>,
    edited: Cached<(ArcKey<Table>, Vec<Edit>), Table>,
    cluster_members: Cached<(ArcKey<Table>, ParentCluster), Vec<bool>>,
    row_subset: Cached<(ArcKey<Table>, RowSelection), RowSubset>,
    reference_dataset: Cached<DatasetKey, Dataset>,
    dataset: Cached<DatasetKey, Dataset>,
    outlier_detector: Cached<ArcKey<Dataset>, OutlierDetector>,
    evaluator: Cached<(ArcKey<Dataset>, Hyperparameters), ClusterEvaluator>,
    k_sweep: Cached<(ArcKey<ClusterEvaluator>, SweepTarget), Sweep>,
    /// Separate from `k_sweep`, so that changing k does not evict the sweep on screen.
    algorithm_sweep: Cached<(ArcKey<ClusterEvaluator>, SweepTarget), Sweep>,
    rho_sweep: Cached<(ArcKey<Dataset>, Algorithm, Hyperparameters), Sweep>,
}

#[derive(Clone)]
struct LoadedTable {
    source: Source,
    reading: Reading,
    table: Arc<Table>,
}

#[derive(PartialEq)]
struct DatasetKey {
    table: ArcKey<Table>,
    columns: Columns,
    /// `None` keeps the initial model's scaling.
    preprocessing: Option<PreprocessingConfig>,
    model: Option<ArcKey<Model>>,
}

impl Pipeline {
    /// Returns a pipeline for a second run, which shares only the files already read.
    pub fn fork(&self) -> Self {
        Self {
            table: self.table.clone(),
            init_files: self.init_files.clone(),
            ..Self::default()
        }
    }

    /// Reads `source`, reusing the cached table or its bytes where possible.
    pub fn load_table(
        &mut self,
        source: &Source,
        reading: &Reading,
        watch: &Watch,
    ) -> Result<Arc<Table>> {
        let table = match self
            .table
            .as_ref()
            .filter(|cached| cached.source == *source)
        {
            Some(cached) if cached.reading == *reading => return Ok(cached.table.clone()),
            // A union does not retain its files' bytes, so it is read again unless it came from a
            // pipe.
            Some(cached) if !cached.table.storage.metadata().is_union() || source.is_pipe() => {
                cached
                    .table
                    .reread(reading, watch)
                    .map_err(|error| error.with_context(&source.title()))?
            }
            _ => Table::read_with_progress(source, reading, watch)?,
        };
        let table = Arc::new(table);
        self.table = Some(LoadedTable {
            source: source.clone(),
            reading: reading.clone(),
            table: table.clone(),
        });
        Ok(table)
    }

    /// Returns the file that `settings.start` names, which is read only once, or `None` if it names
    /// no file.
    fn load_init_file(&mut self, settings: &Settings, watch: &Watch) -> Result<Option<InitFile>> {
        let Some(InitSource::File(source)) = &settings.start else {
            return Ok(None);
        };
        if let Some((_, file)) = self.init_files.iter().find(|(cached, _)| cached == source) {
            return Ok(Some(file.clone()));
        }
        let file = InitFile::read(source, watch)?;
        self.init_files.push((source.clone(), file.clone()));
        Ok(Some(file))
    }

    /// Converts the table to the units of the initial model's `schema`, if any, and applies the
    /// edits.
    fn convert_and_edit_table(
        &mut self,
        table: &Arc<Table>,
        schema: Option<&Schema>,
        settings: &Settings,
        watch: &Watch,
    ) -> Result<Arc<Table>> {
        let mut table = table.clone();
        if let Some(schema) = schema {
            let convert = || {
                schema
                    .convert_units(&table, watch)
                    .map(|converted| converted.map(Arc::new))
            };
            if let Some(converted) = &*self
                .converted
                .get_or_try_insert((ArcKey::new(&table), schema.clone()), convert)?
            {
                table = converted.clone();
            }
        }
        match &settings.edits {
            Some(edits) => self
                .edited
                .get_or_try_insert((ArcKey::new(&table), edits.clone()), || {
                    table.apply_edits(edits, watch)
                }),
            None => Ok(table),
        }
    }

    /// Returns the unedited dataset, whose scaling an edited table keeps. `None` if it has too few
    /// rows to estimate one.
    fn get_reference_dataset(
        &mut self,
        table: &Arc<Table>,
        columns: &Columns,
        preprocessing: PreprocessingConfig,
        watch: &Watch,
    ) -> Result<Option<Arc<Dataset>>> {
        /// With fewer rows, a column is often constant or binary by chance.
        const MIN_ROWS: usize = 3;
        let is_canvas = self
            .table
            .as_ref()
            .is_some_and(|read| read.source == Source::canvas());
        if table.len() < MIN_ROWS && !is_canvas {
            return Ok(None);
        }
        let key = DatasetKey {
            table: ArcKey::new(table),
            columns: columns.clone(),
            preprocessing: Some(preprocessing),
            model: None,
        };
        let build_dataset = || {
            let corners =
                CANVAS_AXIS_RANGE.map(|end| Edit::Add(vec![Some(end); table.columns.len()]));
            let table = if is_canvas {
                Arc::new(table.apply_edits(&corners, watch)?)
            } else {
                table.clone()
            };
            Dataset::new(table, columns, preprocessing, watch)
        };
        self.reference_dataset
            .get_or_try_insert(key, build_dataset)
            .map(Some)
    }

    /// Returns the rows that `selection` keeps, or `None` if it is the default of all rows.
    fn select_rows(
        &mut self,
        table: &Arc<Table>,
        selection: &RowSelection,
        watch: &Watch,
    ) -> Result<Option<Arc<RowSubset>>> {
        if *selection == RowSelection::default() {
            return Ok(None);
        }
        let mut members = None;
        if let Some(within) = selection.within.as_deref() {
            let mut outer = self.fork();
            let key = (ArcKey::new(table), within.clone());
            members = Some(self.cluster_members.get_or_try_insert(key, || {
                outer.compute_cluster_membership(within, table, watch)
            })?);
        }
        let build_subset = || {
            RowSubset::from_selection(
                table,
                selection,
                members.as_deref().map(Vec::as_slice),
                watch,
            )
        };
        self.row_subset
            .get_or_try_insert((ArcKey::new(table), selection.clone()), build_subset)
            .map(Some)
    }

    /// Fits the outer clustering, and returns whether each row is in the selected cluster. `table`
    /// already has its edits applied.
    fn compute_cluster_membership(
        &mut self,
        within: &ParentCluster,
        table: &Arc<Table>,
        watch: &Watch,
    ) -> Result<Vec<bool>> {
        let settings = Settings {
            edits: None,
            ..within.settings.without_display()
        };
        let mut run = self.create_run(table, &settings, Strictness::Strict, watch)?;
        run.finish()?;
        let cluster = within.cluster;
        let cluster_count = run.timeline.fitted_model().len();
        if cluster > cluster_count {
            return Err(ColumnError::NoSuchGroup {
                group: cluster,
                groups: cluster_count,
            }
            .into());
        }
        Ok(run
            .labels()?
            .into_iter()
            .map(|label| label == Label::Cluster(cluster))
            .collect())
    }

    /// Resolves the algorithm, settings, dataset and initial weights for a run.
    pub fn build_plan(
        &mut self,
        table: &Arc<Table>,
        user_settings: &Settings,
        strictness: Strictness,
        watch: &Watch,
    ) -> Result<Plan> {
        let file = self.load_init_file(user_settings, watch)?;
        let model = if let Some(InitFile::Model(model)) = &file {
            Some(model)
        } else {
            None
        };
        // A `linked` model cannot initialise `linked`, but its centroids can initialise k-means.
        let model_algorithm = model
            .map(|model| model.algorithm())
            .filter(|algorithm| algorithm.accepts_parameter(Parameter::Start));
        let requested_algorithm = user_settings
            .algorithm
            .or(model_algorithm)
            .or(user_settings.infer_algorithm());
        let algorithm = requested_algorithm.unwrap_or_default();
        if strictness == Strictness::Strict {
            user_settings.check_used_by(algorithm)?;
        }
        let continued = model.filter(|model| model.algorithm() == algorithm);
        let inherited = continued.map(|model| {
            model
                .settings
                .filter_keys(|key| INHERITED_KEYS.contains(&key))
        });
        let settings = user_settings
            .with_defaults(&inherited.unwrap_or_default())
            .filter_keys(|key| key.applies_to(algorithm));

        let unedited = table;
        let table = self.convert_and_edit_table(
            table,
            model.and_then(|model| model.schema.as_ref()),
            &settings,
            watch,
        )?;
        let algorithm_preprocessing = algorithm.preprocessing_config(settings.scale);
        // ART categories are valid only on the scale that they were learned on.
        let keeps_scale = continued.is_some() && algorithm.creates_categories();
        let preprocessing = if keeps_scale {
            None
        } else {
            Some(algorithm_preprocessing)
        };
        let columns = &settings.columns;
        let subset = self.select_rows(&table, &settings.rows, watch)?;
        let training_table = subset
            .as_ref()
            .map_or(&table, |subset| &subset.table)
            .clone();
        let key = DatasetKey {
            table: ArcKey::new(&training_table),
            columns: columns.clone(),
            preprocessing,
            model: model.map(ArcKey::new),
        };
        let has_only_edits = settings.edits.is_some() && model.is_none() && subset.is_none();
        let reference = if has_only_edits {
            self.get_reference_dataset(unedited, columns, algorithm_preprocessing, watch)?
        } else {
            None
        };
        let data = self.dataset.get_or_try_insert(key, || {
            let data = match (model, reference) {
                (Some(model), _) => Dataset::from_model_features(
                    training_table,
                    columns,
                    model.features.clone(),
                    preprocessing,
                    watch,
                )?,
                (_, Some(before)) => before.rebuild_after_edits(
                    training_table,
                    columns,
                    algorithm_preprocessing,
                    watch,
                )?,
                _ => Dataset::new(training_table, columns, algorithm_preprocessing, watch)?,
            };
            match subset {
                Some(subset) => data.into_subset_of(table, subset.row_indices.clone(), columns),
                None => Ok(data),
            }
        })?;

        let initial_weights = match (&settings.start, &file) {
            (None, _) => None,
            (Some(InitSource::Points(points)), _) => {
                Some(initial_prototypes::convert_points(points)?)
            }
            (_, Some(InitFile::Model(model))) if keeps_scale => {
                Some(InitialWeights::Model(model.fitted.base_model().clone()))
            }
            (_, Some(InitFile::Model(model))) => {
                Some(initial_prototypes::convert_model(model, algorithm))
            }
            (_, Some(InitFile::Table(table))) => Some(
                initial_prototypes::convert_table(table, &data, watch).map_err(
                    |error| match error {
                        Error::Interrupted => error,
                        _ => Error::StartTable(Box::new(error)),
                    },
                )?,
            ),
            (_, None) => None,
        };
        Ok(Plan {
            algorithm,
            is_auto_algorithm: requested_algorithm.is_none(),
            data,
            settings,
            initial_weights,
            strictness,
        })
    }

    pub fn create_run(
        &mut self,
        table: &Arc<Table>,
        settings: &Settings,
        strictness: Strictness,
        watch: &Watch,
    ) -> Result<Run> {
        let plan = self.build_plan(table, settings, strictness, watch)?;
        self.create_run_from_plan(&plan, watch)
    }

    /// Selects k and the algorithm where `plan` leaves them open, and returns the run at step 0.
    pub fn create_run_from_plan(&mut self, plan: &Plan, watch: &Watch) -> Result<Run> {
        let mut config = plan.to_run_config()?;

        let k_source = plan.algorithm.descriptor().k_source;
        if k_source != KSource::Learned {
            config.hyperparameters.k = plan.resolve_prototype_count()?;
        }
        let sweep = match config.hyperparameters.k {
            None if k_source == KSource::Sweep => Some(self.sweep_k(plan, watch)?),
            Some(k) if plan.is_auto_algorithm => {
                let evaluator = self.get_evaluator(plan)?;
                let query = SweepTarget::AlgorithmForK(k);
                let run_sweep = || Sweep::search_k(&evaluator, query, watch);
                Some(
                    self.algorithm_sweep
                        .get_or_try_insert((ArcKey::new(&evaluator), query), run_sweep)?,
                )
            }
            _ => None,
        };
        if let Some(sweep) = &sweep {
            config.algorithm = sweep.algorithm;
            config.hyperparameters.k.get_or_insert(sweep.best);
        }
        if config.hyperparameters.join == Some(Join::Auto) {
            config.hyperparameters.join = Some(Join::Into(
                self.get_sweep_for_target(plan, SweepTarget::Both, watch)?
                    .best,
            ));
        }
        // k may now be the number of initial prototypes, which no parser has checked.
        let resolved = Settings {
            hyperparameters: config.hyperparameters.clone(),
            ..Settings::new()
        };
        resolved.check_ranges()?;
        Ok(Run::from_timeline(
            Timeline::new(config, watch)?,
            &plan.settings,
            sweep,
            self.get_evaluator(plan)?,
            self.get_outlier_detector(plan),
        ))
    }

    pub fn get_outlier_detector(&mut self, plan: &Plan) -> Arc<OutlierDetector> {
        let create = || Ok::<_, Infallible>(OutlierDetector::new(&plan.data));
        let Ok(detector) = self
            .outlier_detector
            .get_or_try_insert(ArcKey::new(&plan.data), create);
        detector
    }

    fn get_evaluator(&mut self, plan: &Plan) -> Result<Arc<ClusterEvaluator>> {
        if plan.data.rows_used() == 0 {
            return Err(ParameterError::NoRows.into());
        }
        let hyperparameters = &plan.settings.hyperparameters;
        let key = (
            ArcKey::new(&plan.data),
            ClusterEvaluator::select_hyperparameters(hyperparameters),
        );
        self.evaluator.get_or_try_insert(key, || {
            Ok(ClusterEvaluator::new(&plan.data, hyperparameters))
        })
    }

    fn get_sweep_for_target(
        &mut self,
        plan: &Plan,
        query: SweepTarget,
        watch: &Watch,
    ) -> Result<Arc<Sweep>> {
        let evaluator = self.get_evaluator(plan)?;
        self.k_sweep
            .get_or_try_insert((ArcKey::new(&evaluator), query), || {
                Sweep::search_k(&evaluator, query, watch)
            })
    }

    /// Returns the cached or newly computed sweep over k, which also selects the algorithm if that
    /// is automatic.
    pub fn sweep_k(&mut self, plan: &Plan, watch: &Watch) -> Result<Arc<Sweep>> {
        let query = if plan.is_auto_algorithm {
            SweepTarget::Both
        } else {
            SweepTarget::KForAlgorithm(plan.algorithm)
        };
        self.get_sweep_for_target(plan, query, watch)
    }

    /// Sweeps ρ for an algorithm that has a vigilance, and k for the others.
    pub fn sweep(&mut self, plan: &Plan, watch: &Watch) -> Result<Arc<Sweep>> {
        let k_sweep = self.sweep_k(plan, watch)?;
        if !plan.algorithm.has_parameter(Parameter::Rho) {
            return Ok(k_sweep);
        }
        let config = plan.to_run_config()?;
        let key = (
            ArcKey::new(&plan.data),
            plan.algorithm,
            Hyperparameters {
                rho: None,
                ..config.hyperparameters.clone()
            },
        );
        self.rho_sweep
            .get_or_try_insert(key, || Sweep::search_rho(&config, &k_sweep, watch))
    }
}
