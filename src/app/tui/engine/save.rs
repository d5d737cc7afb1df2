//! Writes the explorer's output files, using the same code as the command-line commands.

use std::path::PathBuf;

use super::executor::{ActiveJob, Engine};
use super::request::Request;
use crate::Watch;
use crate::app::error::{Result, bail};
use crate::app::overwrite_check::OutputType;
use crate::app::plot::{Figure, svg};
use crate::app::report::Report;
use crate::app::state::State;
use crate::app::teaching::Lesson;
use crate::model::Extras;
use crate::output::{Destination, Overwrite, write_file};
use crate::watch::Stage;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::app::tui) enum ExportKind {
    Labels(Extras),
    Report,
    Prototypes,
    Model,
    Plot,
    Screen(Box<ratatui::buffer::Buffer>),
    /// The table with the manual edits applied.
    Table,
    /// A lesson's page, with its caption.
    LessonPage(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::app::tui) struct SaveRequest {
    pub export_kind: ExportKind,
    pub path: PathBuf,
    /// `Denied` until the user has agreed to replace the file.
    pub overwrite: Overwrite,
}

impl SaveRequest {
    /// Rejects a path that refers to an input file, standard output or the terminal.
    pub fn validate_path(&self, state: &State) -> Result<()> {
        let destination = Destination::from_path(&self.path);
        if destination.is_stdout() || destination.is_terminal() {
            bail!("the explorer is using the screen; give a file's name");
        }
        let content = match self.export_kind {
            ExportKind::Model => OutputType::Model,
            ExportKind::Labels(_) | ExportKind::Prototypes | ExportKind::Table => OutputType::Table,
            ExportKind::Report => OutputType::Report,
            _ => OutputType::Other,
        };
        state.check_output_path(&self.path, content)
    }
}

impl Engine {
    /// Writes the output for the state in `request`, and returns a confirmation message.
    pub fn save(
        &mut self,
        request: &Request,
        save_request: &SaveRequest,
        watch: &Watch,
    ) -> Result<String> {
        let state = &request.state;
        let SaveRequest {
            export_kind,
            path,
            overwrite,
        } = save_request;
        save_request.validate_path(state)?;
        watch.report_progress(Stage::Saving, None)?;
        match (export_kind, &mut self.active_job) {
            (ExportKind::LessonPage(caption), active_job) => {
                let sweep = active_job
                    .as_ref()
                    .and_then(|active_job| active_job.run.as_ref()?.sweep());
                return Ok(format!(
                    "added page {} to {}",
                    Lesson::append_page(path, &state.with_sweep_choice(sweep), caption)?,
                    path.display()
                ));
            }
            (ExportKind::Screen(cells), _) => {
                write_file(path, *overwrite, |out| svg::write_cells(out, cells))
            }
            (
                ExportKind::Table,
                Some(ActiveJob {
                    plan: Some(plan), ..
                }),
            ) => write_file(path, *overwrite, |out| {
                plan.data
                    .selection()
                    .map_or(Ok(()), |selection| selection.table.write(out))
            }),
            (ExportKind::Labels(extras), Some(ActiveJob { run: Some(run), .. })) => {
                write_file(path, *overwrite, |out| {
                    run.write_labelled_with(*extras, out)
                })
            }
            (ExportKind::Report, Some(ActiveJob { run: Some(run), .. }))
                if run.timeline.fitted_model().len() > 0 =>
            {
                let profile = run.profile()?;
                let report = Report::new(state, run, &profile)?;
                write_file(path, *overwrite, |out| report.write(path, out))
            }
            (ExportKind::Prototypes, Some(ActiveJob { run: Some(run), .. })) => {
                write_file(path, *overwrite, |out| run.write_prototypes(out))
            }
            (ExportKind::Model, Some(ActiveJob { run: Some(run), .. }))
                if run.timeline.fitted_model().len() > 0 =>
            {
                write_file(path, *overwrite, |out| run.model().write(out))
            }
            (ExportKind::Plot, Some(ActiveJob { run: Some(run), .. })) => {
                let figure = Figure::new(
                    run,
                    &state.source,
                    &state.settings.plot_settings,
                    &self.cluster_colours,
                    svg::CANVAS,
                )?;
                write_file(path, *overwrite, |out| figure.write_svg(out))
            }
            _ => bail!("nothing has been learned yet"),
        }?;
        let unfinished_run = self.active_run(watch).filter(|run| {
            run.stopped().is_none()
                && matches!(
                    export_kind,
                    ExportKind::Labels(_)
                        | ExportKind::Prototypes
                        | ExportKind::Model
                        | ExportKind::Report
                )
        });
        let caveat = unfinished_run.map(|run| {
            format!(
                ", as it is after {} of an unfinished run",
                crate::text::format_count(run.steps() as usize, "step")
            )
        });
        Ok(format!(
            "saved {}{}",
            path.display(),
            caveat.unwrap_or_default()
        ))
    }
}
