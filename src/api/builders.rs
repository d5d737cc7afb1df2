//! A builder for each algorithm. `docs/algorithms.md` has their exact rules.

use std::sync::Arc;

use super::fit::Fit;
use crate::cluster::{Algorithm, Decay, Join, Lattice, Neighbourhood, RowOrder, Seeding};
use crate::dataset::Dataset;
use crate::pipeline::{Pipeline, Plan, Run, Strictness, initial_prototypes};
use crate::preprocess::Scaling;
use crate::selection::Sweep;
use crate::settings::{InitSource, Settings};
use crate::{Result, Watch};

/// The state common to all builders.
#[derive(Clone, Debug, Default)]
struct BuilderState {
    settings: Settings,
    watch: Watch,
}

impl BuilderState {
    /// Validates the settings and scales `data`. If `requested` is `None`, the algorithm is
    /// selected automatically.
    fn build_plan(&self, requested: Option<Algorithm>, data: &Dataset) -> Result<Plan> {
        let algorithm = requested.unwrap_or_default();
        let settings = self.settings.clone();
        settings.check_ranges()?;
        let initial_weights = match &settings.start {
            Some(InitSource::Points(points)) => Some(initial_prototypes::convert_points(points)?),
            _ => None,
        };
        let data =
            Arc::new(data.rescale(algorithm.preprocessing_config(settings.scale), &self.watch)?);
        Ok(Plan {
            algorithm,
            is_auto_algorithm: requested.is_none(),
            data,
            settings,
            initial_weights,
            strictness: Strictness::Strict,
        })
    }

    fn create_run(&self, algorithm: Option<Algorithm>, data: &Dataset) -> Result<Run> {
        Pipeline::default().create_run_from_plan(&self.build_plan(algorithm, data)?, &self.watch)
    }
}

/// Declares a builder with the common methods, and a setter for each listed parameter.
macro_rules! builder {
    (
        $(#[$docs:meta])*
        $name:ident($algorithm:expr) { $($(#[$help:meta])* $setter:ident($kind:ty) => $($field:ident).+;)* }
    ) => {
        $(#[$docs])*
        #[derive(Clone, Debug, Default)]
        #[must_use]
        pub struct $name(BuilderState);

        impl $name {
            /// Creates a builder with default parameters. `fit` and `start` validate the values.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $(#[$help])*
                pub fn $setter(mut self, $setter: $kind) -> Self {
                    self.0.settings.$($field).+ = Some($setter);
                    self
                }
            )*

            /// The random seed, which is 0 by default.
            #[doc(alias("random_state"))]
            pub fn seed(mut self, seed: u64) -> Self {
                self.0.settings.hyperparameters.seed = Some(seed);
                self
            }

            /// Sets the handle that reports progress and can cancel the work from another thread.
            #[doc(alias("progress", "cancel"))]
            pub fn watch(mut self, watch: &Watch) -> Self {
                self.0.watch = watch.clone();
                self
            }

            /// Trains on `data` until the algorithm stops.
            pub fn fit(&self, data: &Dataset) -> Result<Fit> {
                self.0.create_run($algorithm, data)?.into_fit()
            }

            /// A run at step 0, to be stepped and rewound.
            pub fn start(&self, data: &Dataset) -> Result<Run> {
                let mut run = self.0.create_run($algorithm, data)?;
                run.timeline.enable_checkpoints();
                Ok(run)
            }

            /// Scores each number of clusters, or for ART each vigilance, on the preprocessed rows.
            pub fn sweep(&self, data: &Dataset) -> Result<Sweep> {
                let plan = self.0.build_plan($algorithm, data)?;
                Pipeline::default().sweep(&plan, &self.0.watch).map(Arc::unwrap_or_clone)
            }
        }
    };
}

/// Adds a setter for initial prototypes to each listed builder.
macro_rules! impl_prototypes_setter {
    ($($name:ident),*) => {$(
        impl $name {
            /// The initial prototypes, in original units.
            #[doc(alias("initial_prototypes"))]
            pub fn prototypes(mut self, points: impl IntoIterator<Item: AsRef<[f64]>>) -> Self {
                let points = points.into_iter().map(|point| point.as_ref().to_vec());
                self.0.settings.start = Some(InitSource::Points(Vec::from_iter(points)));
                self
            }
        }
    )*};
}

impl_prototypes_setter!(
    KMeans, KCentroids, Refined, Mixture, Kohonen, Som, Art1, FuzzyArt
);

builder! {
    /// Automatic selection: the simplest of [`Refined`], [`Mixture`] and [`Linked`] that fits the
    /// data. Try this builder first.
    ///
    /// ```
    /// use alike::{Algorithm, Chosen, Columns, Dataset, Reading, Table};
    ///
    /// let table = Table::read("sample:rings", &Reading::default())?;
    /// let fit = Chosen::new().fit(&Dataset::from_table(table, &Columns::default())?)?;
    /// assert_eq!((fit.algorithm(), fit.sizes().len()), (Algorithm::Linked, 2));
    /// # Ok::<(), alike::Error>(())
    /// ```
    #[doc(alias("auto", "model selection"))]
    Chosen(None) {
        /// The number of clusters. By default a [`Sweep`] selects it.
        #[doc(alias("n_clusters"))]
        k(usize) => hyperparameters.k;
        /// The feature scaling, which is [`Scaling::Auto`] by default.
        scale(Scaling) => scale;
    }
}

builder! {
    /// A Gaussian mixture with full covariances, fitted by EM. It finds elongated, rotated and
    /// unequal clusters.
    ///
    /// ```
    /// use alike::{Columns, Dataset, Mixture, Reading, Table};
    ///
    /// let table = Table::read("sample:iris", &Reading::default())?;
    /// let fit = Mixture::new().k(3).fit(&Dataset::from_table(table, &Columns::default())?)?;
    /// let species = fit.profile()?.agreement.expect("the irises have a class");
    /// assert!(species.adjusted_rand_index > 0.9);
    /// # Ok::<(), alike::Error>(())
    /// ```
    #[doc(alias("GaussianMixture", "GMM", "expectation maximisation"))]
    Mixture(Some(Algorithm::Mixture)) {
        /// The number of components. By default a [`Sweep`] selects it.
        #[doc(alias("n_components"))]
        k(usize) => hyperparameters.k;
        /// Shrinkage towards the pooled covariance, in pseudo-observations per dimension. It is 5
        /// by default.
        #[doc(alias("covariance_shrinkage"))]
        pooling(f64) => hyperparameters.pooling;
        /// The maximum number of EM iterations, which is 100 by default.
        #[doc(alias("max_iter"))]
        epochs(usize) => hyperparameters.epochs;
        /// The feature scaling, which is [`Scaling::Auto`] by default.
        scale(Scaling) => scale;
    }
}

builder! {
    /// Vector quantisation followed by merging on a mutual nearest-neighbour graph. It finds
    /// clusters of any shape.
    ///
    /// ```
    /// use alike::{Columns, Dataset, Linked, Reading, Table};
    ///
    /// let table = Table::read("sample:rings", &Reading::default())?;
    /// let fit = Linked::new().fit(&Dataset::from_table(table, &Columns::default())?)?;
    /// assert_eq!(fit.sizes().len(), 2);
    /// # Ok::<(), alike::Error>(())
    /// ```
    #[doc(alias("agglomerative", "graph clustering", "nearest-neighbour graph"))]
    Linked(Some(Algorithm::Linked)) {
        /// The number of clusters. By default the graph is cut at every bottleneck and between
        /// disconnected parts.
        #[doc(alias("n_clusters"))]
        k(usize) => hyperparameters.k;
        /// The number of nearest neighbours per row in the graph, which is 15 by default.
        #[doc(alias("n_neighbors"))]
        neighbours(usize) => hyperparameters.neighbours;
        /// The feature scaling, which is [`Scaling::Auto`] by default.
        scale(Scaling) => scale;
    }
}

builder! {
    /// k-means by Lloyd's algorithm: assign each row to the nearest prototype, then move each
    /// prototype to its cluster's mean.
    ///
    /// ```
    /// use alike::{Dataset, KMeans, Scaling};
    ///
    /// let data = Dataset::from_rows(&[0.0, 0.0, 0.0, 2.0, 8.0, 0.0, 8.0, 2.0], 2)?;
    /// let fit = KMeans::new().k(2).scale(Scaling::None).fit(&data)?;
    /// assert_eq!(fit.prototypes(), [[0.0, 1.0], [8.0, 1.0]]);
    /// assert_eq!(fit.sse(), 4.0);
    /// # Ok::<(), alike::Error>(())
    /// ```
    #[doc(alias("k-means", "Lloyd"))]
    KMeans(Some(Algorithm::KMeans)) {
        /// The number of clusters. By default a [`Sweep`] selects it.
        #[doc(alias("n_clusters"))]
        k(usize) => hyperparameters.k;
        /// The initialisation method, which is farthest-first by default.
        #[doc(alias("init"))]
        seeding(Seeding) => hyperparameters.init;
        /// The maximum number of iterations, which is 1,000 by default.
        #[doc(alias("max_iter"))]
        epochs(usize) => hyperparameters.epochs;
        /// The feature scaling, which is [`Scaling::Auto`] by default.
        scale(Scaling) => scale;
    }
}

builder! {
    /// K-centroids: k-means initialised by a round-robin partition of the rows into k clusters.
    ///
    /// ```
    /// use alike::{Dataset, KCentroids, RowOrder};
    ///
    /// let data = Dataset::from_rows(&[1.0, 9.0, 2.0, 8.0, 7.0], 1)?;
    /// let fit = KCentroids::new().k(2).order(RowOrder::File).fit(&data)?;
    /// assert_eq!(fit.sizes(), [2, 3]);
    /// # Ok::<(), alike::Error>(())
    /// ```
    #[doc(alias("k-centroids"))]
    KCentroids(Some(Algorithm::KCentroids)) {
        /// The number of clusters. By default a [`Sweep`] selects it.
        #[doc(alias("n_clusters"))]
        k(usize) => hyperparameters.k;
        /// The row order for the initial partition, which is shuffled by default.
        #[doc(alias("shuffle"))]
        order(RowOrder) => hyperparameters.order;
        /// The maximum number of iterations, which is 1,000 by default.
        #[doc(alias("max_iter"))]
        epochs(usize) => hyperparameters.epochs;
        /// The feature scaling, which is [`Scaling::Auto`] by default.
        scale(Scaling) => scale;
    }
}

builder! {
    /// Breathing k-means (Fritzke, 2020), which adds and removes prototypes to escape local optima.
    /// It finds spherical clusters.
    ///
    /// ```
    /// use alike::{Columns, Dataset, Reading, Refined, Structure, Table};
    ///
    /// let table = Table::read("sample:blobs", &Reading::default())?;
    /// let fit = Refined::new().fit(&Dataset::from_table(table, &Columns::default())?)?;
    /// let sweep = fit.sweep().expect("k was not given");
    /// assert_eq!((sweep.best, sweep.structure), (5, Structure::Clear));
    /// assert!(fit.profile()?.silhouette > Some(0.5));
    /// # Ok::<(), alike::Error>(())
    /// ```
    #[doc(alias("breathing k-means", "BreathingKMeans"))]
    Refined(Some(Algorithm::Refined)) {
        /// The number of clusters. By default a [`Sweep`] selects it.
        #[doc(alias("n_clusters"))]
        k(usize) => hyperparameters.k;
        /// The initialisation method, which is k-means++ by default.
        #[doc(alias("init"))]
        seeding(Seeding) => hyperparameters.init;
        /// The maximum number of iterations and trial moves together, which is 10,000 by default.
        #[doc(alias("max_iter"))]
        epochs(usize) => hyperparameters.epochs;
        /// The feature scaling, which is [`Scaling::Auto`] by default.
        scale(Scaling) => scale;
    }
}

builder! {
    /// Kohonen's network: the neuron with the largest output w·x wins, and turns towards the row.
    /// It clusters rows by direction.
    ///
    /// ```
    /// use alike::{Dataset, Kohonen, Scaling};
    ///
    /// let data = Dataset::from_rows(&[1.0, 0.1, 9.0, 0.5, 0.1, 2.0, 0.3, 7.0], 2)?;
    /// let network = Kohonen::new().prototypes([[1.0, 0.5], [0.5, 1.0]]).scale(Scaling::None);
    /// let fit = network.fit(&data)?;
    /// let clusters: Vec<_> = fit.labels().iter().flat_map(|label| label.index()).collect();
    /// assert_eq!(clusters, [0, 0, 1, 1]);
    /// # Ok::<(), alike::Error>(())
    /// ```
    #[doc(alias("competitive learning", "winner takes all"))]
    Kohonen(Some(Algorithm::Kohonen)) {
        /// Merges the trained neurons into clusters, which become the labels.
        #[doc(alias("merge"))]
        join(Join) => hyperparameters.join;
        /// The number of neurons, in a chain. By default a [`Sweep`] chooses it.
        #[doc(alias("n_clusters"))]
        k(usize) => hyperparameters.k;
        /// A lattice of neurons, instead of a chain.
        #[doc(alias("grid"))]
        lattice(Lattice) => hyperparameters.grid;
        /// The initial neighbourhood radius. The default of 0 is winner-takes-all.
        radius(f64) => hyperparameters.radius;
        /// The initial learning rate, from 0 to 1. It is 0.5 by default.
        #[doc(alias("learning_rate"))]
        rate(f64) => hyperparameters.rate;
        /// Whether weights and rows are scaled to length 1, as they are by default.
        #[doc(alias("normalize"))]
        normalise(bool) => hyperparameters.normalise;
        /// The neighbourhood function, which is Gaussian by default.
        #[doc(alias("neighborhood_function"))]
        neighbourhood(Neighbourhood) => hyperparameters.neighbourhood;
        /// The decay of the learning rate and radius, which is linear by default.
        #[doc(alias("schedule"))]
        decay(Decay) => hyperparameters.decay;
        /// The initialisation method, which is random rows by default.
        #[doc(alias("init"))]
        seeding(Seeding) => hyperparameters.init;
        /// The order of the rows: by default shuffled.
        #[doc(alias("shuffle"))]
        order(RowOrder) => hyperparameters.order;
        /// The number of epochs. The default gives about 500 presentations per neuron.
        #[doc(alias("n_epochs"))]
        epochs(usize) => hyperparameters.epochs;
        /// The feature scaling, which is [`Scaling::Auto`] by default.
        scale(Scaling) => scale;
    }
}

builder! {
    /// The self-organising map: the nearest neuron wins, and it and its lattice neighbours move
    /// towards the row.
    ///
    /// ```
    /// use alike::{Dataset, Lattice, Som};
    ///
    /// let values: Vec<f64> = (0..100).map(f64::from).collect();
    /// let chain = Lattice { rows: 1, columns: 5 };
    /// let fit = Som::new().lattice(chain).fit(&Dataset::from_rows(&values, 1)?)?;
    ///
    /// // Neighbours on the lattice have become neighbours in feature space.
    /// let positions = fit.prototypes().concat();
    /// assert!(positions.is_sorted() || positions.iter().rev().is_sorted());
    /// assert_eq!(fit.profile()?.map.expect("a som has one").topographic_error, 0.0);
    /// # Ok::<(), alike::Error>(())
    /// ```
    #[doc(alias("SelfOrganizingMap", "self-organising map"))]
    Som(Some(Algorithm::Som)) {
        /// Merges the trained neurons into clusters, which become the labels.
        #[doc(alias("merge"))]
        join(Join) => hyperparameters.join;
        /// The lattice of neurons, which is 8 by 8 by default.
        #[doc(alias("grid"))]
        lattice(Lattice) => hyperparameters.grid;
        /// The initial neighbourhood radius: by default half the lattice's longer side.
        radius(f64) => hyperparameters.radius;
        /// The initial learning rate, from 0 to 1. It is 0.5 by default.
        #[doc(alias("learning_rate"))]
        rate(f64) => hyperparameters.rate;
        /// The neighbourhood function, which is Gaussian by default.
        #[doc(alias("neighborhood_function"))]
        neighbourhood(Neighbourhood) => hyperparameters.neighbourhood;
        /// The decay of the learning rate and radius, which is linear by default.
        #[doc(alias("schedule"))]
        decay(Decay) => hyperparameters.decay;
        /// Whether the lattice's columns wrap around. By default they do not.
        #[doc(alias("periodic"))]
        ring(bool) => hyperparameters.ring;
        /// The initialisation method, which is random rows by default.
        #[doc(alias("init"))]
        seeding(Seeding) => hyperparameters.init;
        /// The order of the rows: by default shuffled.
        #[doc(alias("shuffle"))]
        order(RowOrder) => hyperparameters.order;
        /// The number of epochs. The default gives about 500 presentations per neuron.
        #[doc(alias("n_epochs"))]
        epochs(usize) => hyperparameters.epochs;
        /// The feature scaling, which is [`Scaling::Auto`] by default.
        scale(Scaling) => scale;
    }
}

builder! {
    /// ART1: a binary row joins a template that is similar enough, or creates one. Continuous
    /// features are thermometer-coded first.
    ///
    /// ```
    /// use alike::{Art1, Dataset};
    ///
    /// let rows = [[1.0, 1.0, 1.0, 0.0], [1.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
    /// let fit = Art1::new().vigilance(0.6).fit(&Dataset::from_rows(rows.as_flattened(), 4)?)?;
    /// assert_eq!(fit.prototypes(), [[1.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0]]);
    /// # Ok::<(), alike::Error>(())
    /// ```
    #[doc(alias("adaptive resonance theory"))]
    Art1(Some(Algorithm::Art1)) {
        /// Merges the categories into clusters, which become the labels.
        #[doc(alias("merge"))]
        join(Join) => hyperparameters.join;
        /// ρ, the similarity that a row needs to join a category, from 0 to 1. It is 0.6 by default.
        #[doc(alias("rho"))]
        vigilance(f64) => hyperparameters.rho;
        /// β, the choice parameter, which is 1 by default.
        #[doc(alias("beta"))]
        choice(f64) => hyperparameters.beta;
        /// The length of a continuous feature's thermometer code, from 1 to 64 bits. It is 8 by
        /// default.
        bits(usize) => hyperparameters.bits;
        /// The maximum number of categories, which is 10,000 by default.
        max_categories(usize) => hyperparameters.max_categories;
        /// The order of the rows: by default the input order.
        #[doc(alias("shuffle"))]
        order(RowOrder) => hyperparameters.order;
        /// The maximum number of epochs, which is 100 by default.
        #[doc(alias("max_iter"))]
        epochs(usize) => hyperparameters.epochs;
    }
}

builder! {
    /// Fuzzy ART: each category is a hyperbox in feature space, and the vigilance limits its size.
    /// A row that is far from every box is labelled unknown.
    ///
    /// ```
    /// use alike::{Dataset, FuzzyArt, Label};
    ///
    /// let data = Dataset::from_rows(&[0.0, 0.0, 1.0, 1.0, 7.0, 7.0, 8.0, 8.0], 2)?;
    /// let fit = FuzzyArt::new().vigilance(0.75).fit(&data)?;
    /// assert_eq!(fit.boxes()[1].low, [7.0, 7.0]);
    ///
    /// let labels = fit.model().classify_all(&[0.5, 0.5, 4.0, 4.0])?;
    /// assert_eq!(labels, [Label::Cluster(1), Label::Unknown]);
    /// # Ok::<(), alike::Error>(())
    /// ```
    #[doc(alias("fuzzy ART", "adaptive resonance theory"))]
    FuzzyArt(Some(Algorithm::FuzzyArt)) {
        /// Merges the categories into clusters, which become the labels.
        #[doc(alias("merge"))]
        join(Join) => hyperparameters.join;
        /// ρ, the similarity that a row needs to join a category, from 0 to 1. It is 0.6 by default.
        #[doc(alias("rho"))]
        vigilance(f64) => hyperparameters.rho;
        /// α, the choice parameter, which is 0.001 by default.
        #[doc(alias("alpha"))]
        choice(f64) => hyperparameters.alpha;
        /// β, the learning rate, above 0 and up to the default of 1.
        #[doc(alias("learning_rate", "beta"))]
        rate(f64) => hyperparameters.beta;
        /// The maximum number of categories, which is 10,000 by default.
        max_categories(usize) => hyperparameters.max_categories;
        /// The order of the rows: by default the input order.
        #[doc(alias("shuffle"))]
        order(RowOrder) => hyperparameters.order;
        /// The maximum number of epochs, which is 100 by default.
        #[doc(alias("max_iter"))]
        epochs(usize) => hyperparameters.epochs;
        /// The feature scaling. By default features are scaled to [0, 1]. Use [`Scaling::None`] if
        /// they are in that range already.
        scale(Scaling) => scale;
    }
}
