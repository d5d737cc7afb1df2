//! Pen-and-paper exercises, different for each student and of equal difficulty.
//!
//! | File | Job |
//! |---|---|
//! | `generate` | Generates random tasks until one is acceptable |
//! | `constraints` | Decides whether a task is acceptable |
//! | `questions` | Derives the questions and answers from a run |
//! | `markdown` | Formats the task and its solution |
//! | `grading` | Parses a student's answers, and finds the first wrong one |

mod constraints;
mod generate;
mod grading;
mod markdown;
mod questions;

pub(crate) use constraints::Topic;
pub(crate) use generate::Exercise;
pub(crate) use grading::Grade;
