//! Labels a table with a model: reads a chunk, predicts its labels, and writes its rows.

use std::io::Write;
use std::sync::Arc;

use super::chunk_reader::{Batch, ChunkReader, ModelInputSpec};
use super::classifier::Model;
use super::output_columns::{Extras, OutlierScores, OutputColumns};
use super::prediction_stats::PredictionStats;
use crate::error::ModelError;
use crate::outliers::OutlierModel;
use crate::table::write::labelled;
use crate::table::{Input, Reading, Source, write_with_formula_escaping};
use crate::{Error, Result, Watch};

const WRITE_ACTION: &str = "write the labelled table";

impl Model {
    /// Writes a table with each row's label added. Columns are matched by name, and memory does not
    /// grow with the rows.
    #[doc(alias("predict_table"))]
    pub fn label_table(
        &self,
        source: impl Into<Source>,
        reading: &impl AsRef<Reading>,
        out: &mut dyn Write,
    ) -> Result<()> {
        self.label_table_with(Extras::None, source, reading, out)
    }

    /// [`label_table`](Self::label_table), with more columns.
    pub fn label_table_with(
        &self,
        extras: Extras,
        source: impl Into<Source>,
        reading: &impl AsRef<Reading>,
        out: &mut dyn Write,
    ) -> Result<()> {
        self.label_stream(
            &source.into(),
            reading.as_ref(),
            extras,
            out,
            &Watch::default(),
        )
        .map(drop)
    }

    /// Labels `source` batch by batch, writes the table to `out`, and returns the counts of rows
    /// that need a warning.
    pub(crate) fn label_stream(
        &self,
        source: &Source,
        reading: &Reading,
        extras: Extras,
        out: &mut dyn Write,
        watch: &Watch,
    ) -> Result<PredictionStats> {
        if self.fitted.len() == 0 {
            return Err(ModelError::Untrained.into());
        }
        let imputer = self.build_imputer();
        let inlier_model = self
            .inlier_model
            .clone()
            .unwrap_or_else(|| Arc::new(OutlierModel::from_bounds(&self.features)));
        let spec = ModelInputSpec {
            imputer: imputer.as_ref(),
            features: &self.features,
            schema: self.schema.as_ref(),
            outlier_features: &inlier_model.features,
        };
        let label_input = |input: Input| {
            let format = input.source_info.source_format;
            let reader = ChunkReader::open(input, reading, spec, watch)?;
            write_with_formula_escaping(out, format, |out| {
                self.label_batches(reader, &inlier_model, extras, out, watch)
            })
        };
        source
            .open(reading, watch, |opened| opened.with_text(label_input))
            .map_err(|error| source.add_error_context(error))
    }

    fn label_batches(
        &self,
        mut reader: ChunkReader,
        inlier_model: &OutlierModel,
        extras: Extras,
        out: &mut dyn Write,
        watch: &Watch,
    ) -> Result<PredictionStats> {
        let names = &self.settings.names.clone().unwrap_or_default();
        let mut is_header_written = false;
        while let Some(batch) = reader.next_batch(watch)? {
            let Batch {
                points,
                raw_values,
                rows,
                scan_stats,
                used,
                style,
            } = &batch;
            let columns = OutputColumns {
                names,
                extras,
                label_codes: &self.fitted.classify(points, watch)?,
                scores: Some(OutlierScores::new(
                    inlier_model,
                    raw_values,
                    &self.fitted,
                    &self.features,
                    points,
                    extras,
                )),
            };
            reader.stats.count_outliers(rows, used, &columns);
            if !is_header_written {
                labelled::write_header(out, &rows.text, &rows.layout, *style, extras.columns())
                    .map_err(Error::map_io(WRITE_ACTION))?;
                is_header_written = true;
            }
            labelled::write_rows(out, rows, scan_stats, *style, |row, cells| {
                columns.write_cells(used.point(row), cells)
            })
            .map_err(Error::map_io(WRITE_ACTION))?;
            // Free the scores before the next chunk is read.
            drop(columns);
            reader.advance(batch, watch)?;
        }
        Ok(reader.stats)
    }
}
