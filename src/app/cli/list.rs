//! Lists the built-in samples and lessons.

use crate::app::teaching::LESSONS;
use crate::table::SAMPLES;

/// Returns one line per lesson, with its name and title.
pub(super) fn list_lessons() -> impl Iterator<Item = String> {
    LESSONS
        .iter()
        .map(|lesson| format!("{:<16}{}", lesson.name, lesson.title))
}

/// Returns one line per sample and lesson, with the command that opens it.
pub(super) fn list_samples_and_lessons() -> impl Iterator<Item = String> {
    let samples = SAMPLES
        .iter()
        .map(|sample| format!("alike sample:{:<16}{}", sample.name, sample.about));
    samples.chain(list_lessons().map(|line| format!("alike lesson {line}")))
}
