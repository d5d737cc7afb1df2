//! Finds the content of a zip file: a workbook, or one table among other members.

use std::io::{self, Read, Seek};

use zip::{CompressionMethod, ZipArchive};

use crate::error::{ReadError, Unread};
use crate::limits;
use crate::note::Note;
use crate::table::formats::magic::{FileType, is_tabular};
use crate::table::formats::member_name::{MemberKind, is_documentation, is_hidden};

const FORMAT_NAME: &str = "zip file";
/// The number of leading bytes examined to distinguish a table from prose.
const SNIFFED_BYTES: u64 = 1 << 14;
/// A member this many times as large as every other table is the data; the others are taken as its
/// documentation.
const DOMINANT_SIZE_RATIO: u64 = 4;

#[derive(Clone, Copy)]
pub(crate) enum WorkbookKind {
    Xls,
    Xlsx,
    Xlsb,
    Ods,
}

pub(crate) enum ArchiveContent {
    Workbook(WorkbookKind),
    /// The index of the table member, with a note that lists the skipped members.
    Table(usize, Option<Note>),
}

struct Member {
    index: usize,
    /// With `/` as its separator.
    path: String,
    size: u64,
}

pub(crate) fn open_archive<R: Read + Seek>(file: R) -> Result<ZipArchive<R>, ReadError> {
    ZipArchive::new(file).map_err(ReadError::map_damaged(FORMAT_NAME))
}

/// Detects whether `zip` is a workbook or contains one table.
pub(crate) fn detect_content<R: Read + Seek>(
    zip: &mut ZipArchive<R>,
) -> Result<ArchiveContent, ReadError> {
    let workbook_parts = [
        ("xl/workbook.xml", WorkbookKind::Xlsx),
        ("xl/workbook.bin", WorkbookKind::Xlsb),
        ("META-INF/manifest.xml", WorkbookKind::Ods),
    ];
    if let Some((_, kind)) = workbook_parts
        .iter()
        .find(|(part, _)| find_part(zip, part).is_some())
    {
        check_sizes(zip)?;
        return Ok(ArchiveContent::Workbook(*kind));
    }
    if find_part(zip, "[Content_Types].xml").is_some() {
        return Err(ReadError::Unread {
            format: Unread::OfficeDocument,
        });
    }
    let members = list_members(zip)?;
    let table = choose_table(zip, &members)?;
    let others = members.iter().filter(|member| member.index != table.index);
    let skipped = Vec::from_iter(others.map(|member| member.path.clone()));
    let note = (!skipped.is_empty()).then(|| Note::Skipped {
        opened: vec![table.path.clone()],
        skipped,
    });
    Ok(ArchiveContent::Table(table.index, note))
}

fn get_path<R: Read + Seek>(zip: &ZipArchive<R>, index: usize) -> Option<String> {
    Some(zip.name_for_index(index)?.ok()?.replace('\\', "/"))
}

/// The index of a workbook's part. Part names match in any case and with either path separator.
pub(super) fn find_part<R: Read + Seek>(zip: &ZipArchive<R>, part: &str) -> Option<usize> {
    (0..zip.len())
        .find(|&index| get_path(zip, index).is_some_and(|path| path.eq_ignore_ascii_case(part)))
}

/// Lists the members, except directories and hidden files.
fn list_members<R: Read + Seek>(zip: &mut ZipArchive<R>) -> Result<Vec<Member>, ReadError> {
    let mut members = Vec::new();
    for index in 0..zip.len() {
        if let Some(path) = get_path(zip, index).filter(|path| !is_hidden(path)) {
            let size = zip
                .by_index_raw(index)
                .map_err(ReadError::map_damaged(FORMAT_NAME))?
                .size();
            members.push(Member { index, path, size });
        }
    }
    Ok(members)
}

fn choose_table<'a, R: Read + Seek>(
    zip: &mut ZipArchive<R>,
    members: &'a [Member],
) -> Result<&'a Member, ReadError> {
    let mut tables = Vec::new();
    for candidate in members {
        let kind = MemberKind::from_path(&candidate.path);
        if kind == MemberKind::Other {
            continue;
        }
        let mut first_bytes = Vec::new();
        let mut reader = open_member(zip, candidate.index)?.take(SNIFFED_BYTES);
        reader
            .read_to_end(&mut first_bytes)
            .map_err(ReadError::map_damaged(FORMAT_NAME))?;
        let is_documentation = is_documentation(&candidate.path);
        if kind == MemberKind::Table
            || (members.len() == 1 && !is_documentation)
            || is_tabular(&first_bytes)
        {
            tables.push(Candidate {
                member: candidate,
                is_documentation,
                is_numeric: could_be_numeric(&first_bytes),
            });
        }
    }
    // Only the largest member, or the largest that is not named as documentation, can outrank the rest.
    let get_largest = |is_included: fn(&Candidate) -> bool| {
        tables
            .iter()
            .filter(|table| is_included(table))
            .max_by_key(|table| table.member.size)
    };
    let outranks_others = |table: &&Candidate| {
        tables
            .iter()
            .all(|other| other.member.index == table.member.index || table.outranks(other))
    };
    let best = [
        get_largest(|table| !table.is_documentation),
        get_largest(|_| true),
    ]
    .into_iter()
    .flatten()
    .find(outranks_others);
    best.map(|table| table.member)
        .ok_or_else(|| ReadError::NotOneTable {
            members: tables
                .iter()
                .map(|table| table.member.path.clone())
                .collect(),
        })
}

/// A member that contains a table.
struct Candidate<'a> {
    member: &'a Member,
    is_documentation: bool,
    is_numeric: bool,
}

impl Candidate<'_> {
    /// Whether `other` is only documentation for this table. Its name or its size must indicate
    /// that, and its content must not contradict it: a codebook in prose may be larger than its
    /// table.
    fn outranks(&self, other: &Self) -> bool {
        let [size, other_size] = [self.member.size, other.member.size.max(1)];
        let by_name = other.is_documentation
            && !self.is_documentation
            && (!other.is_numeric || other_size < size);
        let by_size = other_size <= size / DOMINANT_SIZE_RATIO
            && (self.is_numeric || !(other.is_numeric || self.is_documentation));
        by_name || by_size
    }
}

/// Whether a file that starts with these bytes has a high proportion of digits, or is binary.
fn could_be_numeric(first_bytes: &[u8]) -> bool {
    /// Prose with a few numbers has less than one digit per this many bytes.
    const MAX_BYTES_PER_DIGIT: usize = 6;
    let digit_count = first_bytes
        .iter()
        .filter(|byte| byte.is_ascii_digit())
        .count();
    MAX_BYTES_PER_DIGIT * digit_count > first_bytes.len()
        || FileType::detect(first_bytes) != FileType::Text
}

pub(crate) fn open_member<R: Read + Seek>(
    zip: &mut ZipArchive<R>,
    index: usize,
) -> Result<impl Read, ReadError> {
    let raw = zip
        .by_index_raw(index)
        .map_err(ReadError::map_damaged(FORMAT_NAME))?;
    if raw.encrypted() {
        return Err(ReadError::Encrypted { kind: FORMAT_NAME });
    }
    if let Some(method) = get_unsupported_method_name(raw.compression()) {
        return Err(ReadError::UnsupportedCompression {
            kind: FORMAT_NAME,
            method: method.into(),
        });
    }
    drop(raw);
    zip.by_index(index)
        .map_err(ReadError::map_damaged(FORMAT_NAME))
}

fn get_unsupported_method_name(method: CompressionMethod) -> Option<&'static str> {
    Some(match method {
        CompressionMethod::STORE | CompressionMethod::DEFLATE | CompressionMethod::DEFLATE64 => {
            return None;
        }
        CompressionMethod::BZIP2 => "bzip2",
        CompressionMethod::LZMA => "LZMA",
        CompressionMethod::ZSTD => "Zstandard",
        CompressionMethod::XZ => "xz",
        CompressionMethod::PPMD => "PPMd",
        _ => "an uncommon method",
    })
}

/// Rejects a zip bomb: the workbook reader loads whole parts into memory, so each must decompress
/// to its declared size.
fn check_sizes<R: Read + Seek>(zip: &mut ZipArchive<R>) -> Result<(), ReadError> {
    if zip
        .decompressed_size()
        .is_some_and(|size| size > limits::MAX_BYTES as u128)
    {
        return Err(ReadError::TooManyBytes);
    }
    for index in 0..zip.len() {
        let declared = zip
            .by_index_raw(index)
            .map_err(ReadError::map_damaged(FORMAT_NAME))?
            .size();
        let mut part = open_member(zip, index)?.take(declared.saturating_add(1));
        let size =
            io::copy(&mut part, &mut io::sink()).map_err(ReadError::map_damaged(FORMAT_NAME))?;
        if size != declared {
            return Err(ReadError::map_damaged(FORMAT_NAME)(
                "a part's size differs from its declared size",
            ));
        }
    }
    Ok(())
}
