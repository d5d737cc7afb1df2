//! `alike exercise`: prints a student's task or its solution, or grades an answer file.

use std::process::ExitCode;

use serde_json::json;

use super::console::{print_lines, write_json, write_to_stdout};
use super::parsed_args::{ExerciseArguments, Format};
use crate::app::error::Result;
use crate::app::teaching::{Exercise, Grade, read_text_file};

/// Grades the answer file if one is given, and otherwise prints the task or its solution. The exit
/// code is 1 if an answer is wrong.
pub(super) fn run_exercise(arguments: &ExerciseArguments) -> Result<ExitCode> {
    let exercise = Exercise::new(arguments.topic, &arguments.student, arguments.seed)?;
    if let Some(path) = &arguments.answers_path {
        let grade = exercise.grade_answers(&read_text_file(path)?);
        return print_grade(
            &grade.map_err(|error| error.with_context(&path.display().to_string()))?,
            arguments.format,
        );
    }
    match arguments.format {
        Format::Json => write_to_stdout(|out| {
            let task = json!({
                "algorithm": exercise.topic.to_string(),
                "student": exercise.student,
                "table": exercise.to_csv(),
                "flags": exercise.list_flags(),
                "labels": exercise.labels(),
            });
            write_json(out, &task)
        })?,
        Format::Text if arguments.shows_solution => {
            print_lines(exercise.format_solution().lines())?
        }
        Format::Text => print_lines(exercise.format_task().lines())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints `grade`, and returns a failure status if it has a mistake.
fn print_grade(grade: &Grade, format: Format) -> Result<ExitCode> {
    match format {
        Format::Json => write_to_stdout(|out| {
            write_json(
                out,
                &json!({ "steps": grade.step_count, "mistake": grade.mistake }),
            )
        })?,
        Format::Text => print_lines(grade.to_string().lines())?,
    }
    Ok(if grade.mistake.is_some() {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}
