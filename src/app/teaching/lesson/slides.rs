//! A parsed lesson, as a sequence of slides.

use std::time::Duration;

use super::rich_text::RichText;
use crate::app::state::State;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Lesson {
    pub title: String,
    /// One slide per click: a question makes two, and a page with `every` makes several.
    pub slides: Vec<Slide>,
    pub page_count: usize,
    pub chapters: Vec<Chapter>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Chapter {
    pub title: String,
    /// The chapter's first page, 1-based.
    pub first_page: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Slide {
    /// The page number, 1-based.
    pub page: usize,
    /// The caption, or the text of a page that has no plot.
    pub content: RichText,
    pub kind: SlideKind,
    pub state: State,
    /// The animation that leads to `state` when the user advances to this slide.
    pub animation: Option<AnimationSpec>,
    /// Whether the next slide shows the answer.
    pub is_question: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SlideKind {
    Plot,
    /// Only the first `visible_block_count` blocks are drawn. The others still take up space, so
    /// that the layout does not shift when they appear.
    Text {
        visible_block_count: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AnimationSpec {
    /// The training step at which the animation starts.
    pub start_step: u64,
    pub duration: Duration,
}

impl AnimationSpec {
    /// Whether this is a full playback rather than a short transition.
    pub fn is_replayable(self) -> bool {
        self != Self::short_transition(self.start_step)
    }
    /// A 500 ms transition: long enough to see, and too short to wait for.
    pub fn short_transition(start_step: u64) -> Self {
        Self {
            start_step,
            duration: Duration::from_millis(500),
        }
    }
}

impl Lesson {
    /// Whether the lesson needs chapter titles and navigation. With one or two chapters, its own
    /// title is enough.
    pub fn has_many_chapters(&self) -> bool {
        self.chapters.len() > 2
    }
    pub fn find_chapter_index(&self, page: usize) -> Option<usize> {
        self.chapters
            .iter()
            .rposition(|chapter| chapter.first_page <= page)
    }
}
