//! Hints for errors and notes about reading a table and selecting its columns.

use crate::error::{ColumnError, ListUse, ReadError, Unread};
use crate::note::Note;
use crate::text::{escape_controls, format_list, quote_text};

/// Formats `error`, with a hint on the flag or conversion command that resolves it, if there is
/// one.
pub(crate) fn format_read_error(error: &ReadError) -> String {
    let hint = match error {
        ReadError::BadDelimiter { .. } => return format!("--{error}"),
        ReadError::UnknownEncoding { .. } => {
            return format!("--{error}; try windows-1252, windows-1250 or utf-16le");
        }
        ReadError::NotText => "give --encoding utf-16le if it is UTF-16",
        ReadError::Unread { format } => {
            return match suggest_conversion_command(*format) {
                Some(command) => format!("{error}; try: {command} | alike -"),
                None => format!("{error}; export the table as CSV"),
            };
        }
        ReadError::NotOneTable { members } if !members.is_empty() => {
            "try: unzip -p FILE NAME | alike -"
        }
        ReadError::UnsupportedCompression { .. } => {
            "unpack it, or save it with another compression"
        }
        ReadError::HeaderChanges { .. } => {
            "name the files themselves, as in alike fit A B, to join them by column name"
        }
        ReadError::DifferentTables { .. } => "name only the files of one table",
        ReadError::NoSheets => "leave --sheet out",
        ReadError::NoRows => "if that line is data, give --header no",
        ReadError::BrokenCharacter { .. } => "check --encoding",
        ReadError::Misaligned { .. } => {
            "quote the cells that hold the delimiter, or give --delimiter"
        }
        ReadError::AmbiguousMark { .. } | ReadError::MarkChanges { .. } => {
            "give --decimal . or --decimal ,"
        }
        ReadError::TooManyBytes => "fit on a subset, and label the whole table with predict",
        _ => return error.to_string(),
    };
    format!("{error}; {hint}")
}

/// Returns a shell command that converts a file of this unsupported `format` to a text table on
/// standard output.
fn suggest_conversion_command(format: Unread) -> Option<String> {
    let pandas = |read_call: &str| {
        format!("python3 -c 'import pandas; print(pandas.{read_call}.to_csv(index=False))'")
    };
    Some(match format {
        Unread::Sqlite => "sqlite3 -csv -header FILE 'select * from TABLE'".into(),
        Unread::DuckDb => "duckdb -csv FILE 'select * from TABLE'".into(),
        Unread::Xz | Unread::Lzma => "xz -dc FILE".into(),
        Unread::UnixCompress => "gzip -dc FILE".into(),
        Unread::SasTransport => pandas("read_sas(\"FILE\", format=\"xport\")"),
        Unread::Orc => pandas("read_orc(\"FILE\")"),
        Unread::Avro => {
            "python3 -c 'import polars; print(polars.read_avro(\"FILE\").write_csv())'".into()
        }
        Unread::DeltaLake => {
            "python3 -c 'import polars; print(polars.read_delta(\"FILE\").write_csv())'".into()
        }
        Unread::RData => "Rscript -e 'write.csv(get(load(\"FILE\")[1]))'".into(),
        Unread::Access => "mdb-export FILE TABLE".into(),
        // Loading a pickle runs its code, so no command is suggested for it.
        Unread::Pickle
        | Unread::Matlab
        | Unread::NetCdf
        | Unread::OfficeDocument
        | Unread::Image => return None,
        Unread::Bzip2 => "bzip2 -dc FILE".into(),
        Unread::Lz4 => "lz4 -dc FILE".into(),
        Unread::SevenZip => "7z e -so FILE NAME".into(),
        Unread::Rar => "unrar p -inul FILE NAME".into(),
        Unread::Tar => "tar -xOf FILE NAME".into(),
        Unread::Arrow => pandas("read_feather(\"FILE\")"),
        Unread::NumPy => {
            "python3 -c 'import numpy, sys; numpy.savetxt(sys.stdout, numpy.load(\"FILE\"))'".into()
        }
        Unread::Hdf5 => pandas("read_hdf(\"FILE\")"),
        Unread::Spss => pandas("read_spss(\"FILE\")"),
        Unread::Stata => pandas("read_stata(\"FILE\")"),
        Unread::Sas => pandas("read_sas(\"FILE\")"),
        Unread::Rds => "Rscript -e 'write.csv(readRDS(\"FILE\"))'".into(),
        Unread::Pdf => "pdftotext -layout FILE -".into(),
        Unread::Markup => pandas("read_html(\"FILE\")[0]"),
    })
}

/// Formats `error`, naming the flag that caused it or that resolves it.
pub(crate) fn format_column_error(error: &ColumnError) -> String {
    match error {
        ColumnError::NoSuchColumn { used_for, .. } => {
            format!("{}: {error}", get_flag_name(*used_for))
        }
        ColumnError::NotAFeature { .. } => format!("--axes: {error}; --columns chooses them"),
        ColumnError::LogNeedsAuto => "--log needs --scale auto".into(),
        ColumnError::SeveralClasses => "--class takes one column".into(),
        ColumnError::ClassIsFeature { column } => {
            format!(
                "{} cannot be both the --class and one of the --columns",
                quote_text(column)
            )
        }
        ColumnError::TooManyClasses { .. } => format!("--{error}"),
        ColumnError::BadEdit { .. }
        | ColumnError::NoSuchRow { .. }
        | ColumnError::EditTooWide { .. } => {
            format!("--edits: {error}")
        }
        ColumnError::BadFilter { .. }
        | ColumnError::NotComparable { .. }
        | ColumnError::NotADate { .. }
        | ColumnError::AmbiguousDates { .. } => {
            format!("--where: {error}")
        }
        ColumnError::NoRowToSetAside { .. } => format!("--aside: {error}"),
        ColumnError::NoRowChosen => {
            "no row is left to cluster; check --where, --aside and --within".into()
        }
        ColumnError::NoFeatures { columns, reasons } => {
            let column_reasons = columns
                .iter()
                .zip(reasons)
                .map(|(name, reason)| format!("{} ({reason})", quote_text(name)));
            format!(
                "{error}: {}; name the ones to use as features with --columns",
                format_list(column_reasons, 6)
            )
        }
        ColumnError::TooManyCategories { .. } => format!("{error}; leave it out of --columns"),
        ColumnError::TooManyCodedCells => format!("{error}; name fewer --columns"),
        ColumnError::AllRowsHaveGaps { .. } => {
            format!("{error}; give --missing mean, or --ignore that column")
        }
        ColumnError::Unscalable { .. } => format!("{error}; give --scale range"),
        _ => error.to_string(),
    }
}

/// Formats `note`, with a hint on the flag that changes the reported behaviour, if there is one.
pub(crate) fn format_note(note: &Note) -> String {
    match note {
        Note::InFile { file, note: inner } => {
            format!("{}: {}", escape_controls(file), self::format_note(inner))
        }
        Note::NamesNotUtf8 => format!("{note}; --encoding, such as windows-1252, decodes them"),
        Note::Sheet { .. } => format!("{note}; --sheet picks another"),
        Note::RowsWithGaps { .. } => format!("{note}; --missing keep imputes missing values"),
        Note::MostlyEmptyRows { .. } => format!("{note}; --missing mean keeps them"),
        _ => note.to_string(),
    }
}

fn get_flag_name(used_for: ListUse) -> &'static str {
    match used_for {
        ListUse::Features => "--columns",
        ListUse::Ignore => "--ignore",
        ListUse::Class => "--class",
        ListUse::AsIs => "--as-is",
        ListUse::Log => "--log",
        ListUse::Axes => "--axes",
        ListUse::Sort => "--sort",
        ListUse::RowNames => "--row-names",
        ListUse::Filter => "--where",
    }
}
