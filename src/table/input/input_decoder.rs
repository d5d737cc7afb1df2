//! Decodes a file into a table's text or a Parquet reader, removing each layer of compression and
//! archiving.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::sync::Arc;

use encoding_rs::UTF_8;

use crate::error::ReadError;
use crate::note::Note;
use crate::table::csv::{ConvertedTable, Input, Reading, SourceInfo};
use crate::table::formats::{
    self, ColumnarFile, Content, EncodedInput, FileFormat, FileType, magic, starts_like_json,
};
use crate::{Error, Result, Watch};

/// A compressed table in a zip file has three layers. The limit stops an archive that contains
/// itself.
const MAX_NESTING_DEPTH: usize = 4;

pub(crate) enum DecodedInput<'a> {
    Text(Input<'a>),
    Parquet(Box<dyn ColumnarFile>),
}

pub(crate) struct InputDecoder<'a> {
    /// The description of this read for error messages.
    pub action: String,
    pub options: &'a Reading,
    pub watch: &'a Watch,
}

/// The consumer of the decoded table. It is a callback because the input may borrow from an
/// archive.
type InputCallback<'a, T> = Box<dyn FnOnce(DecodedInput) -> Result<T> + 'a>;

/// One layer of compression or archiving.
struct Layer<'a> {
    reader: Box<dyn Read + 'a>,
    /// A handle to the same bytes, if this is the outermost layer and a seekable file.
    file: Option<File>,
    /// The number of layers already removed.
    depth: usize,
}

impl InputDecoder<'_> {
    /// Decodes `file`, and passes the result to `consume`. Only a regular file at offset 0 is
    /// available for random access; any other is read as a stream.
    pub fn decode_file<T>(
        &self,
        file: File,
        consume: impl FnOnce(DecodedInput) -> Result<T>,
    ) -> Result<T> {
        // A path such as /dev/stdin may open a file at a non-zero position.
        let is_regular = file.metadata().is_ok_and(|metadata| metadata.is_file())
            && (&file).stream_position().is_ok_and(|offset| offset == 0);
        let copy = is_regular
            .then(|| file.try_clone())
            .transpose()
            .map_err(self.make_io_error_mapper())?;
        self.decode_layer(
            Layer {
                reader: Box::new(file),
                file: copy,
                depth: 0,
            },
            Box::new(consume),
        )
    }

    pub fn decode_stream<T>(
        &self,
        reader: impl Read,
        consume: impl FnOnce(DecodedInput) -> Result<T>,
    ) -> Result<T> {
        self.decode_layer(
            Layer {
                reader: Box::new(reader),
                file: None,
                depth: 0,
            },
            Box::new(consume),
        )
    }

    fn make_io_error_mapper(&self) -> impl FnOnce(io::Error) -> Error {
        Error::map_io(self.action.clone())
    }

    /// Detects the type of `layer`, unwraps it recursively, and passes the table to `consume`.
    fn decode_layer<T>(&self, layer: Layer, consume: InputCallback<T>) -> Result<T> {
        let Layer {
            mut reader,
            file,
            depth,
        } = layer;
        let mut first_bytes = Vec::new();
        reader
            .by_ref()
            .take(magic::SNIFFED_BYTES)
            .read_to_end(&mut first_bytes)
            .map_err(self.make_io_error_mapper())?;
        let reader = first_bytes.as_slice().chain(reader);
        let format = match FileType::detect(&first_bytes) {
            _ if depth > MAX_NESTING_DEPTH => return Err(ReadError::UnknownBinary.into()),
            FileType::EncryptedParquet => {
                let kind = "Parquet file";
                return Err(ReadError::Encrypted { kind }.into());
            }
            FileType::Unsupported(format) => return Err(ReadError::Unread { format }.into()),
            FileType::Encoded(FileFormat::Parquet) | FileType::Text
                if self.options.sheet.is_some() =>
            {
                return Err(ReadError::NoSheets.into());
            }
            FileType::Encoded(format) => format,
            FileType::Text => {
                let source_info = SourceInfo::detect(&first_bytes, self.options);
                let encoding = source_info.encoding.unwrap_or(UTF_8);
                if !starts_like_json(encoding.decode(&first_bytes).0.as_bytes()) {
                    return consume(self.open_text(source_info, reader, file)?);
                }
                FileFormat::Json(encoding)
            }
        };
        let input = EncodedInput {
            format,
            reader: Box::new(reader),
            file,
            action: &self.action,
            options: self.options,
            watch: self.watch,
        };
        formats::decode(input, |content| match content {
            Content::Stream(reader, note) => self.decode_layer(
                Layer {
                    reader,
                    file: None,
                    depth: depth + 1,
                },
                Box::new(|decoded| consume(decoded.with_notes(note))),
            ),
            Content::Csv(converted) => consume(self.wrap_converted(converted)),
            Content::Parquet(file) => consume(DecodedInput::Parquet(file)),
        })
    }

    /// Wraps delimited text as an input that starts after its byte-order mark.
    fn open_text<'a>(
        &self,
        source_info: SourceInfo,
        mut reader: impl Read + 'a,
        file: Option<File>,
    ) -> Result<DecodedInput<'a>> {
        let mut byte_order_mark = source_info.byte_order_mark.clone();
        reader
            .read_exact(&mut byte_order_mark)
            .map_err(self.make_io_error_mapper())?;
        let size = file
            .as_ref()
            .and_then(|file| file.metadata().ok())
            .map_or(0, |metadata| metadata.len() as usize);
        let mut input = Input::new(Box::new(reader), size, self.action.clone(), source_info);
        input.file = file;
        Ok(DecodedInput::Text(input))
    }

    pub(super) fn wrap_converted(
        &self,
        ConvertedTable {
            csv,
            source_format,
            metadata,
        }: ConvertedTable,
    ) -> DecodedInput<'static> {
        let size = csv.len();
        let source_info = SourceInfo {
            source_format,
            metadata: Arc::new(metadata),
            ..SourceInfo::default()
        };
        DecodedInput::Text(Input::new(
            Box::new(Cursor::new(csv)),
            size,
            self.action.clone(),
            source_info,
        ))
    }
}

impl DecodedInput<'_> {
    /// Adds `notes` before those of the inner layers.
    pub(super) fn with_notes(mut self, notes: impl IntoIterator<Item = Note>) -> Self {
        let source_info = match &mut self {
            Self::Text(input) => &mut input.source_info,
            Self::Parquet(file) => file.source_info_mut(),
        };
        Arc::make_mut(&mut source_info.metadata)
            .notes
            .splice(..0, notes);
        self
    }

    /// Passes the table to `consume` as a stream of text.
    pub fn with_text<T>(self, consume: impl FnOnce(Input) -> Result<T>) -> Result<T> {
        match self {
            Self::Text(input) => consume(input),
            Self::Parquet(file) => consume(file.stream_csv()),
        }
    }
}
