//! Clustering algorithms that can be stepped and rewound. This is the library behind the `alike`
//! program.
//!
//! Build a [`Dataset`] and pass it to an algorithm's builder. The builder's `fit` returns a
//! [`Fit`], which has the labels, the prototypes and a [`Model`] that predicts labels for new rows.
//! Its `start` returns a [`Run`], which steps forward and back and reports an [`Event`] for each
//! step.
//!
//! ```
//! use alike::{Dataset, Label, Refined};
//!
//! let rows = [[1.0, 10.0], [1.2, 11.0], [0.9, 12.0], [8.0, 50.0], [8.4, 52.0], [7.9, 55.0]];
//! let data = Dataset::from_rows(rows.as_flattened(), 2)?.with_names(["width", "height"])?;
//! let fit = Refined::new().k(2).fit(&data)?;
//!
//! assert_eq!(fit.sizes(), [3, 3]);
//! assert_eq!(fit.model().classify_all(&[1.1, 9.0, f64::NAN, 9.0])?, [fit.labels()[0], Label::None]);
//! # Ok::<(), alike::Error>(())
//! ```
//!
//! # Algorithms
//!
//! | Builder | Algorithm |
//! |---|---|
//! | [`Chosen`] | Automatic selection among `Refined`, `Mixture` and `Linked` |
//! | [`Refined`] | Breathing k-means |
//! | [`Mixture`] | A Gaussian mixture with full covariances, fitted by EM |
//! | [`Linked`] | Vector quantisation, then merging on a mutual nearest-neighbour graph |
//! | [`KMeans`] | k-means by Lloyd's algorithm |
//! | [`KCentroids`] | k-means initialised by a round-robin partition |
//! | [`Kohonen`] | Kohonen's network: competitive learning by dot product |
//! | [`Som`] | The self-organising map |
//! | [`Art1`], [`FuzzyArt`] | Adaptive resonance theory, for binary and for continuous inputs |
//!
//! The builders scale the features, and report prototypes in original units. Work runs on rayon's
//! current thread pool, and results are bit-identical on any number of threads.
//!
//! # Tables and settings
//!
//! [`Table::read`] detects a file's format, encoding, delimiter and column types, and
//! [`Dataset::from_table`] selects and encodes its features. [`Settings`] parses the program's
//! command-line flags.
//!
//! ```
//! use alike::{Label, Run, Settings, Table};
//!
//! let settings: Settings = "-a kmeans --start '2,10;5,8;1,2' --scale none".parse()?;
//! let table = Table::read("sample:eight-points", &settings)?;
//! let mut run = Run::new(table, &settings)?;
//!
//! // Any step can be reached by its index, and has a description.
//! run.seek(2)?;
//! let step = run.step()?.expect("the run has more steps");
//! assert_eq!(step.text, "to the means: 2 → (6, 6), 3 → (1.5, 3.5); SSE 37");
//!
//! run.finish()?;
//! assert_eq!(run.labels()?[..3], [Label::Cluster(1), Label::Cluster(3), Label::Cluster(2)]);
//! assert_eq!(run.model().classify(&[7.5, 4.0])?, Label::Cluster(2));
//! # Ok::<(), alike::Error>(())
//! ```
//!
//! # Cargo features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `app` | Yes | The command-line program and the terminal interface. It enables `formats` |
//! | `formats` | Yes | Reading Parquet, workbooks, JSON tables and zip; reading and writing gzip and Zstandard |
//! | `ndarray` | No | `Dataset::from_array` and `Model::classify_array`, for ndarray 0.17 |
//!
//! With `default-features = false` the crate still has every algorithm, and reads slices, delimited
//! text, ARFF, the built-in samples and uncompressed model files. A table in a format that needs
//! `formats` fails with [`ReadError::FeatureDisabled`].

#![forbid(unsafe_code)]
#![warn(missing_docs)]
// Much of the crate is used only by the program. The default build detects code that is really
// dead.
#![cfg_attr(not(feature = "app"), allow(dead_code, unused_imports))]

mod api;
#[cfg(feature = "app")]
mod app;
mod cache;
mod cluster;
mod dataset;
mod error;
mod explain;
mod huge_page_buffer;
mod limits;
mod metrics;
mod model;
mod note;
mod numeric;
mod outliers;
mod output;
mod parallel;
mod pipeline;
mod preprocess;
mod profile;
mod selection;
mod settings;
mod table;
mod text;
mod timeline;
mod watch;

pub use api::{
    Art1, Chosen, Fit, FuzzyArt, KCentroids, KMeans, Kohonen, Linked, Mixture, Refined, Som,
};
#[cfg(feature = "app")]
#[doc(hidden)]
pub use app::{main, out_of_memory};
pub use cluster::{
    Algorithm, Bridge, Decay, Event, Follower, Join, Label, Lattice, Neighbourhood, Outcome, Phase,
    RowOrder, Search, Seeding, Stop,
};
pub use dataset::{Dataset, Selection};
pub use error::{
    ColumnError, Error, Extreme, FlagError, Flaw, ListUse, ModelError, Parameter, ParameterError,
    ReadError, Result, StartError, Unread,
};
pub use explain::Step;
pub use metrics::{EpochError, ErrorMeasure, Map};
pub use model::{Bounds, Extras, Model};
pub use note::Note;
pub use numeric::Matrix;
pub use outliers::{OddCell, OddRow, OddRows};
pub use pipeline::Run;
pub use preprocess::{Feature, Scaling};
pub use profile::{Agreement, Cluster, Profile, Spread, Statistics, Trait};
pub use selection::{Alternative, Because, Candidate, Evidence, Standing, Structure, Sweep};
pub use settings::{Key, Settings};
pub use table::{
    Cells, ClassChoice, ColumnList, Columns, DecimalMark, Delimiter, Edit, Encoding, GapCodes,
    Missing, Reading, Reason, Role, Source, Table, Verdict,
};
pub use watch::{Progress, Stage, Watch};
