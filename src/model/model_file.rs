//! JSON serialisation and validation of a model. `docs/model-format.md` describes the file.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::classifier::Model;
use crate::cluster::{ALPHA_RANGE, BETA_RANGE, BITS_RANGE, DecisionRule, FittedModel, UNIT_RANGE};
use crate::dataset::Schema;
use crate::error::{Flaw, ModelError};
use crate::numeric::Matrix;
use crate::outliers::OutlierModel;
use crate::output::Compression;
use crate::preprocess::{Feature, FeatureEncoding, Scaling};
use crate::settings::Settings;
use crate::{Error, Result, limits, output};

const FORMAT: &str = "alike-model";
/// Version 2 only adds fields, so a version 1 file is read without conversion.
const VERSION: u64 = 2;
/// Large enough for a merged model with the maximum number of weights. It stores up to two values
/// per weight, each on an indented line of at most 40 bytes.
const MAX_FILE_BYTES: u64 = 2 * 40 * limits::MAX_WEIGHTS as u64;
/// Bytes read to detect a model file, allowing for leading white space.
const DETECTION_PREFIX_BYTES: u64 = 4096;

/// The serialised form of a model. Every way of loading a model validates it through `into_model`.
#[derive(Serialize, Deserialize)]
struct ModelFile<'a> {
    #[serde(flatten)]
    header: FormatHeader,
    settings: BTreeMap<String, String>,
    features: Cow<'a, [Feature]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<Cow<'a, Schema>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "donors")]
    imputation_centroids: Option<Cow<'a, Matrix>>,
    #[serde(rename = "network")]
    fitted: Cow<'a, FittedModel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "usual")]
    inlier_model: Option<Cow<'a, OutlierModel>>,
}

#[derive(Serialize, Deserialize)]
struct FormatHeader {
    format: Option<String>,
    version: Option<u64>,
}

impl FormatHeader {
    fn validate(&self) -> Result<(), ModelError> {
        match (self.format.as_deref(), self.version) {
            (Some(FORMAT), Some(1..=VERSION)) => Ok(()),
            (Some(FORMAT), Some(version)) if version > VERSION => Err(ModelError::Newer {
                found: version,
                known: VERSION,
            }),
            _ => Err(ModelError::NotAModel),
        }
    }
}

impl ModelFile<'_> {
    /// Validates the header, settings and model, and fills in the scaling that a version 1 file
    /// omits.
    fn into_model(self) -> Result<Model> {
        self.header.validate()?;
        let read_setting = |settings: Settings, (name, value): (&String, &String)| {
            settings.with(name.parse()?, value)
        };
        let settings = self
            .settings
            .iter()
            .try_fold(Settings::new(), read_setting)
            .map_err(|error| match error {
                Error::Flag(error) => ModelError::Setting(error).into(),
                other => other,
            })?;
        let mut model = Model {
            settings,
            features: self.features.into_owned(),
            schema: self.table.map(Cow::into_owned),
            imputation_centroids: self.imputation_centroids.map(Cow::into_owned),
            fitted: self.fitted.into_owned(),
            inlier_model: self
                .inlier_model
                .map(|inlier_model| inlier_model.into_owned().into()),
        };
        if let Some(defect) = find_model_defect(&model) {
            return Err(ModelError::Flaw(defect).into());
        }
        // An empty JSON array does not record the matrix's column count.
        if model.fitted.len() == 0 {
            model.fitted.weights =
                Matrix::new(model.fitted.rule.weights_per_neuron(model.features.len()));
        }
        if let Some(centroids) = model
            .imputation_centroids
            .as_mut()
            .filter(|centroids| centroids.is_empty())
        {
            *centroids = Matrix::new(model.features.len());
        }
        // Version 1 did not store the scaling for ART1, which was always range scaling.
        if self.header.version == Some(1) {
            model.settings.scale.get_or_insert(Scaling::Range);
        }
        Ok(model)
    }
}

fn find_model_defect(
    Model {
        features,
        schema,
        imputation_centroids,
        fitted,
        inlier_model,
        ..
    }: &Model,
) -> Option<Flaw> {
    let has_wrong_shape =
        |centroids: &Matrix| !centroids.is_empty() && centroids.width() != features.len();
    if let Some(defect) = find_fitted_model_defect(fitted, features.len()) {
        Some(defect)
    } else if imputation_centroids.as_ref().is_some_and(has_wrong_shape) {
        Some(Flaw::Shape)
    } else if !features.iter().all(Feature::is_valid) {
        Some(Flaw::Scale)
    } else if schema.as_ref().is_some_and(|schema| !schema.is_valid()) {
        Some(Flaw::Table)
    } else if inlier_model
        .as_ref()
        .is_some_and(|inlier_model| !inlier_model.is_valid())
    {
        Some(Flaw::Usual)
    } else if has_duplicate_features(features) {
        Some(Flaw::RepeatedFeature)
    } else {
        None
    }
}

fn find_fitted_model_defect(
    FittedModel {
        rule,
        lattice,
        weights,
        ..
    }: &FittedModel,
    feature_count: usize,
) -> Option<Flaw> {
    let has_shape =
        || weights.is_empty() || weights.width() == rule.weights_per_neuron(feature_count);
    if !is_rule_valid(rule, weights, feature_count) {
        Some(Flaw::Rule)
    } else if feature_count == 0 || weights.len() > limits::MAX_PROTOTYPES || !has_shape() {
        Some(Flaw::Shape)
    } else if !weights
        .values()
        .iter()
        .all(|weight| weight.abs() <= 2.0 * limits::MAX_MAGNITUDE)
    {
        Some(Flaw::Weight)
    } else if lattice
        .is_some_and(|lattice| lattice.rows.checked_mul(lattice.columns) != Some(weights.len()))
    {
        Some(Flaw::Lattice)
    } else if let DecisionRule::Merged(merged) = rule {
        find_fitted_model_defect(&merged.base_model, feature_count)
    } else {
        None
    }
}

/// Whether the parameters of `rule` are in range and consistent with `weights` and `feature_count`.
fn is_rule_valid(rule: &DecisionRule, weights: &Matrix, feature_count: usize) -> bool {
    match rule {
        DecisionRule::Art1 { rho, beta, code } => {
            UNIT_RANGE.contains(rho)
                && BETA_RANGE.contains(beta)
                && BITS_RANGE.contains(&code.bits)
                && code.is_binary.len() == feature_count
                && weights.values().iter().all(|&bit| bit == 0.0 || bit == 1.0)
        }
        DecisionRule::FuzzyArt { rho, alpha } => {
            let has_divisor = |row: &[f64]| alpha + row.iter().sum::<f64>() >= 0.0;
            UNIT_RANGE.contains(rho)
                && ALPHA_RANGE.contains(alpha)
                && weights.rows().all(has_divisor)
        }
        DecisionRule::Mixture(mixture) => {
            mixture.components.len() == weights.len() && mixture.is_valid(feature_count)
        }
        DecisionRule::Merged(merged) => merged.is_valid(weights.len()),
        DecisionRule::Nearest | DecisionRule::DotProduct { .. } => true,
    }
}

/// Whether two features have the same column and, if they are one-hot, the same level.
fn has_duplicate_features(features: &[Feature]) -> bool {
    let mut seen = HashSet::new();
    !features.iter().all(|feature| {
        let level = if let FeatureEncoding::OneHot(level) = &feature.encoding {
            Some(level)
        } else {
            None
        };
        seen.insert((&feature.column, level))
    })
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let file = ModelFile {
            header: FormatHeader {
                format: Some(FORMAT.into()),
                version: Some(VERSION),
            },
            settings: self
                .settings
                .iter()
                .map(|(key, value)| (key.name().into(), value))
                .collect(),
            features: Cow::Borrowed(&self.features),
            table: self.schema.as_ref().map(Cow::Borrowed),
            imputation_centroids: self.imputation_centroids.as_ref().map(Cow::Borrowed),
            fitted: Cow::Borrowed(&self.fitted),
            inlier_model: self.inlier_model.as_deref().map(Cow::Borrowed),
        };
        file.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ModelFile::deserialize(deserializer)?
            .into_model()
            .map_err(serde::de::Error::custom)
    }
}

impl Model {
    /// Reads a model from a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with_limit(path.as_ref(), MAX_FILE_BYTES)
    }

    fn load_with_limit(path: &Path, max_bytes: u64) -> Result<Self> {
        // One more byte distinguishes a file at the limit from a longer one.
        let json = read_if_model(path, max_bytes + 1)
            .map_err(Error::map_io(format!("read {}", path.display())))?;
        let model = if json.len() as u64 > max_bytes {
            Err(ModelError::TooLarge { max_bytes }.into())
        } else {
            Self::from_json(&json)
        };
        model.map_err(|error| error.with_context(&path.display().to_string()))
    }

    /// Parses a model. Returns an error if it is corrupt or has a newer format version.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        if !has_model_prefix(json) {
            return Err(ModelError::NotAModel.into());
        }
        let json = strip_bom(json);
        // Another version may have other fields, so the header is parsed first.
        serde_json::from_slice::<FormatHeader>(json)
            .map_err(ModelError::Json)?
            .validate()?;
        serde_json::from_slice::<ModelFile>(json)
            .map_err(ModelError::Json)?
            .into_model()
    }

    /// Writes the model as JSON.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }

    /// Saves the model atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        output::write_file(path.as_ref(), output::Overwrite::Allowed, |out| {
            self.write(out)
        })
    }
}

/// Detects a model file by its content, not by its extension.
pub(crate) fn is_model_file(path: &Path) -> bool {
    path.is_file()
        && open_decompressed(path)
            .and_then(read_prefix)
            .is_ok_and(|bytes| has_model_prefix(&bytes))
}

/// Opens `path`, decompressing it if its extension names a compression format.
fn open_decompressed(path: &Path) -> io::Result<Box<dyn Read>> {
    let compression = Compression::from_path(path).unwrap_or(Compression::None);
    compression.decode(File::open(path)?)
}

fn read_prefix(file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(DETECTION_PREFIX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads up to `max_bytes` of the file if it starts like a model, otherwise only its prefix.
fn read_if_model(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut file = open_decompressed(path)?.take(max_bytes);
    let mut bytes = read_prefix(&mut file)?;
    if has_model_prefix(&bytes) {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn has_model_prefix(bytes: &[u8]) -> bool {
    strip_bom(bytes).trim_ascii_start().starts_with(b"{")
}

/// Strips the UTF-8 byte-order mark that editors on Windows add.
fn strip_bom(json: &[u8]) -> &[u8] {
    json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Dataset, Join, Lattice, Som};

    /// Returns a merged model, whose weights have the deepest indentation in the file.
    fn fit_merged_model() -> Model {
        let data = Dataset::from_rows(&[0.0, 1.0, 2.0, 7.0, 8.0, 9.0], 1).unwrap();
        let som = Som::new()
            .lattice(Lattice {
                rows: 1,
                columns: 3,
            })
            .epochs(2);
        som.join(Join::Into(2)).fit(&data).unwrap().model().clone()
    }

    #[test]
    fn size_limit_allows_the_maximum_weight_count() {
        let mut json = Vec::new();
        fit_merged_model().write(&mut json).unwrap();
        let max_indentation = (str::from_utf8(&json).unwrap().lines())
            .map(|line| line.len() - line.trim_start().len())
            .max()
            .unwrap();
        let line_bytes = max_indentation + "-2.2250738585072014e-308,\n".len();
        assert!(2 * line_bytes as u64 * limits::MAX_WEIGHTS as u64 <= MAX_FILE_BYTES);
    }

    #[test]
    fn file_above_the_size_limit_is_reported_as_too_large() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("model.json");
        fit_merged_model().save(&path).unwrap();
        let file_bytes = path.metadata().unwrap().len();
        assert!(Model::load_with_limit(&path, file_bytes).is_ok());
        let message = Model::load_with_limit(&path, 999).unwrap_err().to_string();
        assert!(
            message.ends_with("the model file exceeds the limit of 999 bytes"),
            "{message}"
        );
    }
}
