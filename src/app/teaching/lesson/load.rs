//! Loads and parses a built-in lesson or a lesson file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use super::built_in::BuiltInLesson;
use super::expand::SlideBuilder;
use super::field_parser::FieldParser;
use super::format::{LessonFile, VERSION, VersionHeader, apply_version_1_defaults};
use super::rich_text::RichText;
use super::slides::{Chapter, Lesson};
use crate::app::error::{Error, Result, bail};
use crate::text::quote_text;

/// Size limit of a text file. It is far above any hand-written file, and stops an endless stream
/// from filling the memory.
const MAX_FILE_BYTES: u64 = 16_000_000;

impl Lesson {
    /// Opens the built-in lesson called `name`, or else the file at that path.
    pub fn open(name: &Path) -> Result<Self> {
        Self::parse(&Self::load_source(name)?, name.parent().unwrap_or(name))
            .map_err(|error| error.with_context(&name.display().to_string()))
    }

    /// Returns the TOML of the built-in lesson or file `name`.
    pub fn load_source(name: &Path) -> Result<String> {
        match BuiltInLesson::find_by_name(name) {
            Some(lesson) => Ok(lesson.build_source()),
            None if !name.exists() => bail!(
                "there is no lesson or file {}; alike lesson lists the lessons",
                quote_text(&name.to_string_lossy())
            ),
            None => read_text_file(name),
        }
    }

    /// Parses a lesson's TOML. Relative paths in it are resolved against `directory`.
    pub fn parse(text: &str, directory: &Path) -> Result<Self> {
        let parser = FieldParser { text, directory };
        // A file without a `version` field is version 1.
        let version = parser
            .parse_field(
                &parser.parse_toml::<VersionHeader>()?.version,
                validate_version,
            )?
            .unwrap_or(1);
        let file: LessonFile = parser.parse_toml()?;
        if file.page.is_empty() {
            bail!("line 1: a lesson needs at least one [[page]]");
        }
        let parse_caption = if version == 1 {
            RichText::from_plain_text
        } else {
            RichText::from_markdown
        };
        let mut slides = SlideBuilder::new(&parser, parse_caption).build_slides(&file.page)?;
        if version == 1 {
            for slide in &mut slides {
                apply_version_1_defaults(&mut slide.state.settings);
            }
        }
        let chapters = (1..)
            .zip(&file.page)
            .filter_map(|(first_page, page_fields)| {
                let title = page_fields.get_ref().chapter.clone()?;
                Some(Chapter { title, first_page })
            });
        Ok(Self {
            chapters: chapters.collect(),
            title: file.title.unwrap_or_else(|| "Lesson".into()),
            slides,
            page_count: file.page.len(),
        })
    }
}

fn validate_version(version: &i64) -> Result<i64> {
    if !(1..=VERSION).contains(version) {
        bail!("this alike reads lessons of version 1 to {VERSION}, not {version}; upgrade alike");
    }
    Ok(*version)
}

/// Reads a text file smaller than `MAX_FILE_BYTES`, decoding it according to its byte-order mark,
/// if any.
pub(crate) fn read_text_file(path: &Path) -> Result<String> {
    let mut text = String::new();
    File::open(path)
        .and_then(|file| {
            DecodeReaderBytes::new(file)
                .take(MAX_FILE_BYTES)
                .read_to_string(&mut text)
        })
        .map_err(Error::io(format!("read {}", path.display())))?;
    if text.len() as u64 == MAX_FILE_BYTES {
        bail!(
            "{} is larger than the limit of {MAX_FILE_BYTES} bytes",
            path.display()
        );
    }
    Ok(text.trim_start_matches('\u{feff}').into())
}
