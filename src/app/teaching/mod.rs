//! Lessons and generated exercises.

mod exercise;
mod lesson;

pub(crate) use exercise::{Exercise, Grade, Topic};
pub(crate) use lesson::{
    AnimationSpec, Block, BlockKind, LESSONS, Lesson, Slide, SlideKind, read_text_file,
};
