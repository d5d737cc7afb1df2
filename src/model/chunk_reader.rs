//! Reads and preprocesses a table chunk by chunk, with memory use that is independent of the row
//! count.

use std::collections::HashMap;

use super::prediction_stats::PredictionStats;
use super::range_check::RangeCheck;
use crate::dataset::{ImputationMethod, RawValues, Schema, schema};
use crate::huge_page_buffer::HugePageBuffer;
use crate::numeric::Points;
use crate::preprocess::{
    CentroidImputer, Feature, FeatureEncoding, Preprocessor, RowMap, encode, scaling,
};
use crate::table::scan::row_scan;
use crate::table::{
    CellStyle, ChunkPosition, ColumnStats, DecimalMark, FormatInferrer, IndexedRows, Input, Layout,
    Reading, ScanResult, ScanStats, Text, count_line_breaks,
};
use crate::watch::Stage;
use crate::{Result, Watch};

/// The bytes read per chunk: enough to divide among threads, and small enough to hold in memory.
const CHUNK_BYTES: usize = 4 << 20;

/// The input that a model requires. Models in older formats have no schema.
#[derive(Clone, Copy)]
pub(super) struct ModelInputSpec<'a> {
    pub features: &'a [Feature],
    pub schema: Option<&'a Schema>,
    pub imputer: Option<&'a CentroidImputer>,
    /// The features that outlier scores are computed from.
    pub outlier_features: &'a [Feature],
}

/// Yields a table as batches of points. For each chunk, call `next_batch` and then `advance`.
pub(super) struct ChunkReader<'a> {
    input: Input<'a>,
    spec: ModelInputSpec<'a>,
    parser: ChunkParser,
    /// The text of the next chunk, if it has been read.
    next_chunk: Option<TextChunk>,
    pub stats: PredictionStats,
}

/// One preprocessed chunk of a table, ready for prediction.
pub(super) struct Batch {
    pub points: Points,
    /// Each point's raw values of the outlier features.
    pub raw_values: RawValues,
    pub rows: IndexedRows,
    pub scan_stats: ScanStats,
    /// The row of each point.
    pub used: RowMap,
    pub style: CellStyle,
}

impl<'a> ChunkReader<'a> {
    /// Reads the first chunk, and detects the table's layout from it. `columns` are the columns to
    /// append to the output.
    pub fn open(
        mut input: Input<'a>,
        read_options: &Reading,
        spec: ModelInputSpec<'a>,
        watch: &Watch,
    ) -> Result<Self> {
        let chunk = TextChunk::read(&mut input, Vec::new(), watch)?;
        Ok(Self {
            parser: ChunkParser::new(&chunk.text, read_options, spec)?,
            next_chunk: Some(chunk),
            stats: PredictionStats {
                ranges: RangeCheck::new(spec.outlier_features, spec.features, spec.schema),
                notes: input.source_info.metadata.notes.clone(),
                ..PredictionStats::default()
            },
            input,
            spec,
        })
    }

    /// Parses, preprocesses and scales the next chunk, and updates `stats`. Returns `None` at the
    /// end of the input.
    pub fn next_batch(&mut self, watch: &Watch) -> Result<Option<Batch>> {
        let Some(chunk) = self.next_chunk.take() else {
            return Ok(None);
        };
        let ModelInputSpec {
            features,
            imputer,
            outlier_features,
            ..
        } = self.spec;
        let rows = self.parser.index_rows(chunk, watch)?;
        let (
            ScanResult {
                numbers,
                stats: scan_stats,
            },
            style,
        ) = self.parser.scan_rows(&rows, features, watch)?;
        let ChunkParser {
            feature_columns,
            outlier_columns,
            ..
        } = &self.parser;
        let mut raw_values = encode::encode_chunk(
            &rows,
            &scan_stats,
            numbers.clone(),
            outlier_features,
            outlier_columns,
        )?;
        let present = Vec::from_iter(feature_columns.iter().copied().map(Some));
        let mut values = encode::encode_chunk(&rows, &scan_stats, numbers, features, &present)?;
        let imputation = ImputationMethod::from_features(features, imputer.is_some());
        self.stats.count_unexpected_cells(
            &rows,
            &scan_stats,
            &values,
            features,
            imputation,
            feature_columns,
        );
        let used = Preprocessor::new(features, imputer)
            .preprocess_or_drop_rows(&mut values, &scan_stats)?;
        if values.len() < rows.len() {
            self.stats.count_unlabelled(&rows, &scan_stats, &used);
            used.retain_used_rows(&mut raw_values);
        }
        self.stats.ranges.add_rows(&raw_values);
        scaling::scale_values(&mut values, features);
        Ok(Some(Batch {
            points: Points::new(values),
            raw_values: raw_values.into(),
            rows,
            scan_stats,
            used,
            style,
        }))
    }

    /// Frees `batch`, and then reads the next chunk.
    pub fn advance(&mut self, batch: Batch, watch: &Watch) -> Result<()> {
        let Batch { rows, .. } = { batch };
        if let Some(carry_over) = self.parser.finish_chunk(rows) {
            self.next_chunk = Some(TextChunk::read(&mut self.input, carry_over, watch)?);
        }
        Ok(())
    }
}

/// The text of one chunk.
struct TextChunk {
    text: Text,
    has_more: bool,
}

impl TextChunk {
    /// Reads a chunk that starts with `carry_over`, the unparsed bytes of the previous one.
    fn read(input: &mut Input, carry_over: Vec<u8>, watch: &Watch) -> Result<Self> {
        watch.report_progress(Stage::Labelling, None)?;
        let target_length = carry_over.len() + CHUNK_BYTES;
        let mut bytes = HugePageBuffer::Heap(carry_over);
        let mut has_more = true;
        while has_more && bytes.len() < target_length {
            has_more = input.read_block(&mut bytes)?;
        }
        Ok(Self {
            text: Text::decode(bytes, input.source_info.clone())?,
            has_more,
        })
    }
}

/// The parser state that is determined from the first chunk and reused for the later ones.
struct ChunkParser {
    layout: Layout,
    position: ChunkPosition,
    /// The column index of each feature.
    feature_columns: Vec<usize>,
    /// The column index of each outlier feature, if the table has that column.
    outlier_columns: Vec<Option<usize>>,
    formats: FormatInferrer,
    column_stats: Vec<ColumnStats>,
}

impl ChunkParser {
    fn new(text: &Text, read_options: &Reading, spec: ModelInputSpec) -> Result<Self> {
        let layout = match spec.schema {
            Some(schema) => schema.detect_layout(text, read_options, spec.features)?,
            None => Layout::infer(text, read_options)?,
        };
        let feature_columns = encode::find_feature_columns(spec.features, &layout.names)?;
        let mut is_needed = vec![false; layout.column_count()];
        let by_name: HashMap<&String, usize> = layout.names.iter().zip(0..).collect();
        let outlier_columns: Vec<Option<usize>> = spec
            .outlier_features
            .iter()
            .map(|feature| by_name.get(&feature.column).copied())
            .collect();
        for &column_index in feature_columns
            .iter()
            .chain(outlier_columns.iter().flatten())
        {
            is_needed[column_index] = true;
        }
        let mut formats = FormatInferrer::new(layout.column_count(), read_options);
        // An ambiguous decimal mark in an unused column must not cause an error.
        for column_index in
            (0..layout.column_count()).filter(|&column_index| !is_needed[column_index])
        {
            formats.set_decimal_mark(column_index, DecimalMark::Point);
        }
        if let Some(schema) = spec.schema {
            schema.apply_formats(&mut formats, &layout);
        }
        Ok(Self {
            position: ChunkPosition::new_first(text, &layout),
            layout,
            feature_columns,
            outlier_columns,
            formats,
            column_stats: Vec::new(),
        })
    }

    fn index_rows(&mut self, chunk: TextChunk, watch: &Watch) -> Result<IndexedRows> {
        self.position.has_more_input = chunk.has_more;
        IndexedRows::build(chunk.text, self.layout.clone(), &self.position, watch)
    }

    /// Parses a chunk's cells, and carries the column statistics over to the next chunk. Fails if
    /// the column of a numeric feature is not numeric.
    fn scan_rows(
        &mut self,
        rows: &IndexedRows,
        features: &[Feature],
        watch: &Watch,
    ) -> Result<(ScanResult, CellStyle)> {
        let formats = self.formats.infer_formats(rows)?;
        let scanned = row_scan::scan_table(rows, &formats, &self.column_stats, watch)?;
        let column_stats = &scanned.stats.column_stats;
        for (feature, &column_index) in features.iter().zip(&self.feature_columns) {
            if feature.encoding == FeatureEncoding::Number {
                schema::check_numeric_column(
                    rows,
                    column_index,
                    &column_stats[column_index],
                    formats[column_index].affixes,
                )?;
            }
        }
        // Row indices restart in each chunk.
        self.column_stats = column_stats
            .iter()
            .map(|stats| ColumnStats {
                first_text_row: None,
                ..stats.clone()
            })
            .collect();
        Ok((scanned, CellStyle::from_rows(rows, &formats)))
    }

    /// Advances past `rows`. Returns the bytes to carry over if another chunk follows.
    fn finish_chunk(&mut self, rows: IndexedRows) -> Option<Vec<u8>> {
        let carry_over = rows.carry_over?;
        self.position.preceding_line_count += count_line_breaks(&rows.text);
        self.layout.data_offset = 0;
        Some(carry_over)
    }
}
