//! The serde schema of a lesson file.

use serde::{Deserialize, Serialize};
use toml::{Spanned, Value};

use crate::cluster::Algorithm;
use crate::model::is_model_file;
use crate::preprocess::Scaling;
use crate::settings::{InitSource, Settings};
use crate::table::{Missing, Source};

/// The current format version. Version 1 has different defaults, and its captions are plain text
/// rather than Markdown.
pub(super) const VERSION: i64 = 2;

/// Formats the TOML that precedes the pages: the version and the title.
pub(super) fn format_header(title: &str) -> String {
    format!("version = {VERSION}\ntitle = {}\n", Value::from(title))
}

/// Sets each unset option to the default that applies in a version 1 lesson.
pub(super) fn apply_version_1_defaults(settings: &mut Settings) {
    settings.columns.missing.get_or_insert(Missing::Skip);
    // A `--start` model specifies its own algorithm and scaling.
    let has_model = matches!(&settings.start, Some(InitSource::File(Source::File(path))) if is_model_file(path));
    if !has_model {
        let algorithm = *settings.algorithm.get_or_insert(Algorithm::Refined);
        let is_centred = algorithm == Algorithm::Kohonen;
        settings.scale.get_or_insert(if is_centred {
            Scaling::Standard
        } else {
            Scaling::Range
        });
    }
    if let Some(pin) = &mut settings.explorer.pin {
        apply_version_1_defaults(&mut pin.settings);
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LessonFile {
    #[expect(dead_code, reason = "read first, through `VersionHeader`")]
    version: Option<i64>,
    pub title: Option<String>,
    #[serde(default)]
    pub page: Vec<Spanned<Page>>,
}

/// Only the version field, so that it can be read from a file of any later format.
#[derive(Deserialize)]
pub(super) struct VersionHeader {
    pub version: Option<Spanned<i64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Page {
    pub chapter: Option<String>,
    pub caption: Option<String>,
    pub text: Option<String>,
    pub data: Option<Spanned<String>>,
    pub settings: Option<Spanned<String>>,
    pub with: Option<Spanned<String>>,
    pub step: Option<Spanned<Value>>,
    pub view: Option<Spanned<String>>,
    pub from: Option<u64>,
    pub play: Option<Spanned<f64>>,
    pub every: Option<Spanned<u64>>,
    pub answer: Option<String>,
    pub answer_step: Option<Spanned<Value>>,
    pub answer_with: Option<Spanned<String>>,
}

/// The fields of a page that the explorer writes.
#[derive(Serialize)]
pub(super) struct NewPage<'a> {
    pub caption: &'a str,
    pub data: String,
    pub settings: String,
    pub step: Option<u64>,
}
