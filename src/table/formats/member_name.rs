//! Classifies a file in an archive or a directory by its name.

#[rustfmt::skip]
const TABLE_EXTENSIONS: &[&str] = &[
    "csv", "tsv", "tab", "data", "dat", "arff", "parquet", "pq", "xlsx", "xlsm", "xlsb", "xls",
    "ods", "jsonl", "ndjson", "gz", "zst",
];
#[rustfmt::skip]
const NON_TABLE_EXTENSIONS: &[&str] = &[
    "md", "rst", "pdf", "doc", "docx", "rtf", "html", "htm", "xml", "png", "jpg", "jpeg", "svg",
    "py", "r", "ipynb", "sh", "sql", "yml", "yaml", "toml", "names", "bib", "crc", "bak", "tmp",
];
/// A file whose name contains one of these words is documentation, not the table.
#[rustfmt::skip]
const DOCUMENTATION_WORDS: &[&str] = &[
    "readme", "license", "licence", "copying", "citation", "metadata", "codebook", "dictionary",
    "schema", "variables", "description", "descriptions", "datapackage", "manifest",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MemberKind {
    Table,
    Other,
    /// Such as `.txt`, `.json` or no extension: the content must decide.
    Unknown,
}

impl MemberKind {
    pub fn from_path(path: &str) -> Self {
        let name = get_file_name(path).to_ascii_lowercase();
        match name.rsplit_once('.') {
            Some((_, extension)) if TABLE_EXTENSIONS.contains(&extension) => Self::Table,
            Some((_, extension)) if NON_TABLE_EXTENSIONS.contains(&extension) => Self::Other,
            _ => Self::Unknown,
        }
    }
}

fn get_file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Whether `path` is a directory entry, a dot file, an Office lock file, or a marker such as
/// Spark's `_SUCCESS`.
pub(crate) fn is_hidden(path: &str) -> bool {
    let name = get_file_name(path);
    let is_marker = name.starts_with('_') && MemberKind::from_path(name) != MemberKind::Table;
    name.is_empty() || name.starts_with('.') || name.starts_with("~$") || is_marker
}

pub(crate) fn is_documentation(path: &str) -> bool {
    let name = get_file_name(path).to_ascii_lowercase();
    let mut words = name.split(|letter: char| !letter.is_ascii_alphabetic());
    words.any(|word| DOCUMENTATION_WORDS.contains(&word))
}
