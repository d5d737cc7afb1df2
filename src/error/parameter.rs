//! Errors in an algorithm's parameters or initial prototypes.

use crate::limits;
use crate::text::{format_count, format_quoted_names, format_thousands, quote_text};

/// Names one of the algorithms' parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Parameter {
    /// The number of clusters or neurons.
    K,
    /// ART's vigilance.
    Rho,
    /// Fuzzy ART's choice parameter.
    Alpha,
    /// ART1's choice parameter, or Fuzzy ART's learning rate.
    Beta,
    /// The initial neighbourhood radius.
    Radius,
    /// The initial learning rate of a competitive layer.
    Rate,
    /// The lattice of a competitive layer.
    Grid,
    /// The neighbourhood function.
    Neighbourhood,
    /// Whether the rate and the radius shrink.
    Decay,
    /// Whether a map's lattice is closed.
    Ring,
    /// Whether weights and rows are scaled to length 1.
    Normalise,
    /// The number of bits in which ART1 encodes a continuous feature.
    Bits,
    /// The maximum number of ART categories.
    MaxCategories,
    /// A Gaussian mixture's shrinkage towards the pooled covariance.
    Pooling,
    /// How many neighbours of each row can link two prototypes.
    Neighbours,
    /// The number of clusters that neurons are merged into.
    Join,
    /// The initialisation method.
    Init,
    /// The initial prototypes.
    Start,
    /// The order of the rows.
    Order,
    /// The maximum number of passes over the rows.
    Epochs,
    /// The seed of every random choice.
    Seed,
    /// The feature scaling.
    Scale,
}

/// Why an algorithm cannot run with these parameters on these rows.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ParameterError {
    /// A value lies outside its range.
    #[error("{parameter} must be from {least} to {most}, not {value}")]
    OutOfRange {
        /// The parameter.
        parameter: Parameter,
        /// What was given.
        value: f64,
        /// The low end of the range.
        least: f64,
        /// The high end.
        most: f64,
    },
    /// A parameter that has no default was not given.
    #[error("{0} needs a value")]
    Missing(Parameter),
    /// The algorithm has no such parameter.
    #[error("{algorithm} does not use {parameter}")]
    Unused {
        /// Its name.
        algorithm: &'static str,
        /// What was given.
        parameter: Parameter,
    },
    /// Fuzzy ART's learning rate is above 1.
    #[error("the learning rate of fuzzy-art must be at most 1, not {0}")]
    RateAboveOne(f64),
    /// Fuzzy ART was given the standard scale.
    #[error("fuzzy-art needs features from 0 to 1")]
    StandardScale,
    /// Fuzzy ART was given a feature that leaves the range from 0 to 1.
    #[error("fuzzy-art needs features from 0 to 1, but {} goes from {least} to {most}", quote_text(.feature))]
    OutsideUnitRange {
        /// Its name.
        feature: String,
        /// Its minimum, formatted for display.
        least: String,
        /// Its maximum, formatted for display.
        most: String,
    },
    /// Two parameters each fix the number of prototypes, and disagree.
    #[error("{first} gives {}, but {second} asks for {second_count}", format_count(*.first_count, "prototype"))]
    CountsDiffer {
        /// The parameter that takes precedence.
        first: Parameter,
        /// Its number of prototypes.
        first_count: usize,
        /// The other.
        second: Parameter,
        /// Its number.
        second_count: usize,
    },
    /// There are fewer distinct rows than clusters.
    #[error("k is {k}, but the table has only {}", format_count(*.distinct, "distinct row"))]
    TooFewRows {
        /// The requested number of clusters.
        k: usize,
        /// The number of distinct rows.
        distinct: usize,
    },
    /// The dataset has no rows.
    #[error("there are no rows yet")]
    NoRows,
    /// The network would exceed the size limits.
    #[error(
        "{} prototypes of {} numbers exceed the limits of {} prototypes and {} weights",
        format_thousands(*.prototypes), format_thousands(*.width), format_thousands(limits::MAX_PROTOTYPES), format_thousands(limits::MAX_WEIGHTS)
    )]
    TooLarge {
        /// How many it would have.
        prototypes: usize,
        /// The weights of each.
        width: usize,
    },
}

/// Why the initial prototypes are invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// There are none.
    #[error("the start has no prototypes")]
    Empty,
    /// Their lengths differ.
    #[error("every point must have as many numbers as the first")]
    Ragged,
    /// A point has a NaN or an infinity.
    #[error("every number of the start must be finite")]
    NotFinite,
    /// Their length differs from the number of features.
    #[error("the start has {given} numbers in each point, but there are {features} features")]
    Width {
        /// The numbers in each point.
        given: usize,
        /// The numbers in each row.
        features: usize,
    },
    /// The point with this number, counted from 1, cannot be scaled to length 1.
    #[error("point {0} of the start is at the origin, so it has no direction")]
    AtOrigin(usize),
    /// The initial model's templates use a different binary encoding.
    #[error("art1 can only continue from an art1 model with the same bits")]
    OtherCode,
    /// A hyperbox is so large that the sum of its weights would be negative.
    #[error("a box in the start is larger than the whole range of the features")]
    BoxTooLarge,
    /// The text is neither a list of points nor a readable file.
    #[error("{} is neither points, as in '2,10;5,8', nor a file that can be read", quote_text(.0))]
    NotFound(String),
    /// A table of points lacks some of the features with these names.
    #[error("the table needs a column for each feature: {}", format_quoted_names(.0, 12))]
    LacksColumns(Vec<String>),
    /// This many rows of a table of points have a missing value.
    #[error("{} lack a number for some feature", format_count(*.0, "row"))]
    Gaps(usize),
}
