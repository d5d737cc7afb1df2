//! Maps line numbers in a union of files to line numbers in the source files.

use std::sync::Arc;

use crate::note::Note;

#[derive(Clone, Debug, Default)]
pub(crate) struct LineMap(Vec<LineRun>);

/// Consecutive lines of the union that are consecutive in one file too.
#[derive(Clone, Debug)]
pub(crate) struct LineRun {
    pub union_line: usize,
    pub file: Arc<str>,
    pub file_line: usize,
}

impl LineMap {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Runs must be added in the order of their `union_line`.
    pub(crate) fn push(&mut self, run: LineRun) {
        self.0.push(run);
    }

    /// Returns the source file and line of a union `line`, or `None` if the table is not a union.
    pub fn locate(&self, line: usize) -> Option<(&str, usize)> {
        let run = self.0[..self.0.partition_point(|run| run.union_line <= line)].last()?;
        Some((&run.file, run.file_line + (line - run.union_line)))
    }

    /// Rewrites the line number in `note` to refer to its source file.
    pub fn relocate(&self, mut note: Note) -> Note {
        let Some(line) = note.line_mut() else {
            return note;
        };
        let Some((file, file_line)) = self.locate(*line) else {
            return note;
        };
        *line = file_line;
        note.with_file(file)
    }
}
