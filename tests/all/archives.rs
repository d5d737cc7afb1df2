//! Tests selection of the table among the members of a zip archive.

use crate::formats::write_zip;
use crate::support::{
    assert_rejected, build_command, format_csv, join_notes, make_blobs, run_for_json,
    run_with_stdin,
};

/// Returns a CSV table of 20 rows in two blobs.
fn make_table() -> String {
    format_csv(&make_blobs(&vec![vec![0.0, 0.0], vec![9.0, 9.0]], 10, 1))
}

#[test]
fn zip_table_is_read_and_other_members_are_listed_in_a_note() {
    let table = make_table();
    let prose = "This file describes the survey.\nIt was made in spring, by post.\nAsk us.\nThank you for reading it all.\n".repeat(40);
    let codebook = "name,meaning\nv0,width\nv1,mass\n";
    for (table_name, other_name, other_content) in [
        ("data.txt", "codebook.csv", codebook),
        ("data/export", "data\\spalten.csv", codebook),
        ("metadata.csv", "notes.txt", &prose),
        ("licenses.csv", "LICENSE", &prose),
    ] {
        let result = run_for_json(
            "fit - -k 2",
            write_zip(&[
                (other_name, other_content.as_bytes()),
                (table_name, table.as_bytes()),
            ]),
        );
        assert_eq!(result["rows"], 20, "{table_name}");
        let expected = format!(
            "read \"{table_name}\", and not \"{}\"",
            other_name.replace('\\', "/")
        );
        assert_eq!(join_notes(&result), expected);
    }
    let result = run_for_json(
        "fit - -k 2",
        write_zip(&[("license_plates.txt", table.as_bytes())]),
    );
    assert_eq!(
        (result["rows"].as_u64(), &*join_notes(&result)),
        (Some(20), "")
    );
}

#[test]
fn zip_member_selection_uses_both_size_and_name() {
    let table = make_table();
    let codebook = format!(
        "variable,label\n{}",
        "v0,A long description of this variable\n".repeat(300)
    );
    let count_rows =
        |members: &[(&str, &[u8])]| run_for_json("fit - -k 2", write_zip(members))["rows"].clone();
    assert_eq!(
        count_rows(&[
            ("survey.csv", table.as_bytes()),
            ("field_descriptions.csv", codebook.as_bytes())
        ]),
        20
    );
    assert_eq!(
        count_rows(&[
            ("lookup.csv", b"id,x\n1,2\n3,4\n"),
            ("metadata.csv", table.as_bytes())
        ]),
        20
    );
    let ambiguous = write_zip(&[
        ("daten.csv", table.as_bytes()),
        ("Codebuch.csv", codebook.as_bytes()),
    ]);
    assert_rejected(
        &run_with_stdin(build_command("fit -"), ambiguous),
        "more than one table",
    );
}

/// Returns a zip archive in which the 16-bit field at `offset` of the local header, and the same
/// field of the central directory, is set to `value`.
fn make_patched_zip(offset: usize, value: u8) -> Vec<u8> {
    let mut bytes = write_zip(&[("table.csv", make_table().as_bytes())]);
    let central_header_offset = bytes
        .windows(4)
        .rposition(|window| window == b"PK\x01\x02")
        .unwrap();
    bytes[offset] = value;
    bytes[central_header_offset + 2 + offset] = value;
    bytes
}

#[test]
fn encrypted_or_bzip2_zip_is_reported_as_unsupported() {
    let (flags_offset, method_offset) = (6, 8);
    assert_rejected(
        &run_with_stdin(build_command("fit -"), make_patched_zip(flags_offset, 1)),
        "zip file is encrypted",
    );
    assert_rejected(
        &run_with_stdin(build_command("fit -"), make_patched_zip(method_offset, 12)),
        "is compressed with bzip2",
    );
}
