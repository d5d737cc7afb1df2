//! The built-in sample datasets. `samples/README.md` has their sources and licences.

use crate::Result;
use crate::error::ReadError;

pub(crate) struct Sample {
    pub name: &'static str,
    pub about: &'static str,
    pub text: &'static str,
}

macro_rules! samples {
    ($($name:literal $about:literal,)*) => {
        &[$(Sample { name: $name, about: $about, text: include_str!(concat!("../../../samples/", $name, ".csv")) }),*]
    };
}

pub(crate) const SAMPLES: &[Sample] = samples![
    "penguins" "344 penguins of three species",
    "iris" "150 irises of three species",
    "wine" "178 wines from three cultivars",
    "digits" "1,797 handwritten digits, 8×8",
    "letters" "noisy 5×7 letters, for ART1",
    "blobs" "five round blobs",
    "rings" "two rings, one inside the other",
    "uneven" "one large blob and two small ones",
    "noise" "uniform noise, with no clusters",
    "rays" "three blobs, two on one ray",
    "people" "heights and incomes, in different units",
    "eight-points" "the textbook k-means exercise",
    "four-patterns" "the textbook ART1 exercise",
    "directions" "four directions, for kohonen",
    "boxes" "five points, for fuzzy-art",
    "crowds" "eighteen named points, for k-means",
    "colours" "red, green and blue, for a map to sort",
    "towns" "sixteen towns, for a ring to visit",
    "canvas" "an empty plane to draw on",
];

/// The minimum and maximum of both axes of the empty `canvas` sample.
pub(crate) const CANVAS_AXIS_RANGE: [f64; 2] = [0.0, 10.0];

pub(crate) fn find_sample(name: &str) -> Result<&'static Sample> {
    if let Some(sample) = SAMPLES.iter().find(|sample| sample.name == name) {
        return Ok(sample);
    }
    let known_names = SAMPLES.iter().map(|sample| sample.name).collect();
    Err(ReadError::UnknownSample {
        name: name.into(),
        known: known_names,
    }
    .into())
}
