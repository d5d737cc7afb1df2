//! Lessons: sequences of explorer states with captions, stored as TOML. `docs/teaching.md`
//! describes the format.

mod append;
mod built_in;
mod expand;
mod field_parser;
mod format;
mod load;
mod rich_text;
mod slides;

pub(crate) use built_in::LESSONS;
pub(crate) use load::read_text_file;
pub(crate) use rich_text::{Block, BlockKind};
pub(crate) use slides::{AnimationSpec, Lesson, Slide, SlideKind};
