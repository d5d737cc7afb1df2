//! Rejects output paths that refer to an input file, under any name or link, or that have a
//! misleading extension.

use std::path::Path;

use super::error::{Error, Result, bail};
use super::state::State;
use crate::model::is_model_file;
use crate::output::{Compression, Destination, get_content_extension};
use crate::settings::InitSource;
use crate::table::Source;

/// The type of an output file, which determines the checks on its path.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OutputType {
    /// A model may overwrite the `--start` model that its training continued from.
    Model,
    Table,
    Report,
    Handout,
    Other,
}

impl State {
    /// Rejects an `output` that would modify the input table or the `--start` file, or whose
    /// extension does not match its format.
    pub fn check_output_path(&self, output: &Path, output_type: OutputType) -> Result<()> {
        for input in self.source.list_paths() {
            reject_input_overwrite(&input, output)?;
            if output_type == OutputType::Table && input.is_dir() && is_in_directory(output, &input)
            {
                bail!(
                    "{} would be read as a part of the table {}; save it in another directory",
                    output.display(),
                    input.display()
                );
            }
        }
        match &self.settings.start {
            Some(InitSource::File(Source::File(start)))
                if output_type == OutputType::Model && is_model_file(start) => {}
            Some(InitSource::File(Source::File(start))) => reject_input_overwrite(start, output)?,
            _ => {}
        }
        check_extension(output, output_type)
    }
}

/// Whether `output` resolves to a file directly inside `directory`, not in a subdirectory.
fn is_in_directory(output: &Path, directory: &Path) -> bool {
    match Destination::from_path(output) {
        Destination::File(path) => path.parent() == directory.canonicalize().ok().as_deref(),
        _ => false,
    }
}

/// Rejects an `output` whose extension implies a format or compression that alike does not write
/// for `output_type`.
pub(crate) fn check_extension(output: &Path, output_type: OutputType) -> Result<()> {
    #[rustfmt::skip]
    const UNSUPPORTED_EXTENSIONS: &[&str] = &[
        "xlsx", "xlsm", "xlsb", "xls", "ods", "parquet", "pq", "feather", "arrow", "avro", "orc",
        "dta", "sav", "rds", "npy", "sqlite", "zip", "tar",
    ];
    const NON_TABLE_EXTENSIONS: [&str; 3] = ["json", "jsonl", "ndjson"];
    let extension = get_content_extension(output);
    const NON_REPORT_EXTENSIONS: [&str; 6] = ["pdf", "doc", "docx", "pptx", "csv", "json"];
    if output_type == OutputType::Report && NON_REPORT_EXTENSIONS.contains(&&*extension) {
        bail!(
            "{}: a report is .html or .md, and a browser prints the first as PDF",
            output.display()
        );
    }
    if output_type == OutputType::Handout
        && (NON_REPORT_EXTENSIONS.contains(&&*extension) || extension == "md")
    {
        bail!(
            "{}: a handout is .html, and a browser prints that as PDF",
            output.display()
        );
    }
    let is_table = output_type == OutputType::Table;
    if UNSUPPORTED_EXTENSIONS.contains(&&*extension)
        || (is_table && NON_TABLE_EXTENSIONS.contains(&&*extension))
    {
        let hint = if is_table {
            "name it .csv, which any spreadsheet opens"
        } else {
            "choose another name"
        };
        bail!(
            "{}: alike does not write this as .{extension}; {hint}",
            output.display()
        );
    }
    Compression::from_path(output)
        .map(drop)
        .map_err(Error::io(format!("write {}", output.display())))
}

/// Returns an error if writing to `output` would modify `input`.
pub(crate) fn reject_input_overwrite(input: &Path, output: &Path) -> Result<()> {
    let destination = Destination::from_path(output);
    if !destination.would_modify(input) {
        return Ok(());
    }
    if destination.is_stdout() {
        bail!(
            "standard output goes to an input, which is never overwritten; send it to another file"
        );
    }
    bail!(
        "{} is an input, which is never overwritten; choose another name",
        output.display()
    )
}
