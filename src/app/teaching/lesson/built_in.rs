//! The built-in lessons. Each is a sequence of chapters, and `lecture` has all of them.

use std::path::Path;

use super::format::format_header;

pub(crate) struct BuiltInLesson {
    pub name: &'static str,
    pub title: &'static str,
    /// The TOML of each chapter. A chapter's first plot page must set its own data and settings.
    chapters: &'static [&'static str],
}

macro_rules! lessons {
    ($($name:literal $title:literal: $($chapter:literal)+;)*) => {
        &[$(BuiltInLesson {
            name: $name,
            title: $title,
            chapters: &[$(include_str!(concat!("chapters/", $chapter, ".toml"))),+],
        }),*]
    };
}

pub(crate) const LESSONS: &[BuiltInLesson] = lessons![
    "lecture" "Unsupervised learning: the whole lecture":
        "opening" "teacher" "networks" "use" "likeness" "layer" "running" "normalisation" "winner"
        "sharing" "neighbourhood" "maps" "told" "stranger" "who-wins" "k-means" "starts" "sides"
        "resonance" "asking" "art1-weights" "art1" "fuzzy-art" "unknown" "closing";
    "like-with-like" "Like with like: learning without a teacher": "teacher" "likeness";
    "kohonen" "Kohonen's network: the winner takes all": "running" "winner";
    "normalisation" "Normalisation: why the longest vector wins": "normalisation";
    "neighbourhood" "The neighbourhood: dead neurons, chains and grids": "neighbourhood" "maps";
    "who-wins" "Who wins: the angle, not the distance": "who-wins";
    "k-means" "k-means, step by step": "k-means" "sides";
    "starts" "Starts, local optima and the way out": "starts";
    "art1" "ART1: resonance, reset and a new neuron": "art1";
    "i-dont-know" "I don't know: one stranger, two networks": "stranger" "unknown";
    "fuzzy-art" "Fuzzy ART: categories as boxes": "fuzzy-art";
];

impl BuiltInLesson {
    pub(super) fn find_by_name(name: &Path) -> Option<&'static Self> {
        LESSONS
            .iter()
            .find(|lesson| name.as_os_str() == lesson.name)
    }

    /// Returns the lesson's TOML: the header, followed by its chapters.
    pub(super) fn build_source(&self) -> String {
        format!(
            "{}\n{}",
            format_header(self.title),
            self.chapters.join("\n")
        )
    }
}
