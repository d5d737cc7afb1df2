//! Tests that writing an output preserves existing stream contents, input files, links, ownership
//! and permissions.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

use crate::support::{
    BINARY, assert_rejected, build_shell_command, format_csv, make_blobs, run_with_stdin,
};

const LABELLED_TABLE: &str = "x,cluster\n1,1\n9,1\n";
const NOBODY_ID: u32 = 65534;

/// A temporary directory that contains the table `t.csv`.
struct TestDirectory(TempDir);

impl TestDirectory {
    fn new() -> Self {
        let directory = Self(tempfile::tempdir().unwrap());
        directory.write_file("t.csv", "x\n1\n9\n");
        directory
    }

    fn join_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write_file(&self, name: &str, text: &str) {
        fs::write(self.join_path(name), text).unwrap();
    }

    fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.join_path(name)).unwrap()
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.join_path(name), Permissions::from_mode(mode)).unwrap();
    }

    fn list_file_names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Runs a shell script in this directory. In the script, `fit` runs `alike fit t.csv -k 1`.
    fn run_script(&self, script: &str) -> Output {
        run_with_stdin(
            build_shell_command(
                &self.0,
                &format!("fit() {{ \"$0\" fit t.csv -k 1 \"$@\"; }}; {script}"),
            ),
            "",
        )
    }

    #[track_caller]
    fn assert_script_succeeds(&self, script: &str) {
        let output = self.run_script(script);
        assert!(
            output.status.success(),
            "{script}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    /// Writes the labels to `name` without root privileges. Root ignores permissions, so it
    /// switches to the user `nobody`.
    fn save_unprivileged(&self, name: &str) -> Output {
        let mut command = Command::new(BINARY);
        if geteuid().is_root() {
            // That user may lack access to the build directory, so copy the binary.
            self.assert_script_succeeds("[ -e alike ] || cp \"$0\" alike");
            self.set_mode("", 0o777);
            command = Command::new(self.join_path("alike"));
            command.uid(NOBODY_ID).gid(NOBODY_ID);
        }
        command
            .args(["fit", "t.csv", "-k", "1", "--labels", name])
            .current_dir(&self.0);
        run_with_stdin(command, "")
    }
}

#[test]
fn an_open_stream_is_written_to_and_never_replaced() {
    let directory = TestDirectory::new();
    symlink("/dev/stdout", directory.join_path("link")).unwrap();
    for script in [
        "fit --labels /dev/stdout >> log",
        "fit --labels /proc/self/fd/1 >> log",
        "fit --labels link >> log",
        "fit --labels log >> log",
        "fit --labels /dev/stderr 2>> log",
        "fit --labels /dev/fd/3 3>> log",
        "{ echo before >&3; fit --labels /dev/fd/3; } 3> log",
        "mkfifo pipe; cat pipe >> log & fit --labels pipe; wait; test -p pipe",
    ] {
        directory.write_file("log", "before\n");
        directory.assert_script_succeeds(script);
        assert_eq!(
            directory.read_file("log"),
            format!("before\n{LABELLED_TABLE}"),
            "{script}"
        );
    }
    directory.assert_script_succeeds("fit --labels /dev/null --model /dev/null --json > /dev/null");
    assert_rejected(
        &directory.run_script("fit --labels /dev/stdout --model -"),
        "two outputs go to standard output",
    );
    assert_rejected(
        &directory.run_script("fit --labels /dev/fd/9"),
        "cannot write /dev/fd/9",
    );
}

#[test]
fn broken_pipe_does_not_affect_other_outputs() {
    let directory = TestDirectory::new();
    for stream in ["-", "/dev/stdout"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let script = format!(
            "\"$0\" fit t.csv -k 1 --model {stream} --prototypes p.csv --labels /dev/fd/3 3> l.csv"
        );
        assert!(
            build_shell_command(&directory.0, &script)
                .stdout(writer)
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(directory.read_file("l.csv"), LABELLED_TABLE);
        assert_eq!(directory.read_file("p.csv"), "cluster,rows,x\n1,2,5\n");
    }
}

#[test]
fn repeated_output_flag_writes_both_files() {
    let directory = TestDirectory::new();
    directory.assert_script_succeeds("fit --labels a.csv --labels b.csv && ln a.csv c.csv");
    assert_eq!(
        [directory.read_file("a.csv"), directory.read_file("b.csv")],
        [LABELLED_TABLE; 2]
    );
    assert_rejected(
        &directory.run_script("fit --labels a.csv --model c.csv"),
        "two outputs go to",
    );
}

#[test]
fn start_file_is_overwritten_only_when_a_model_replaces_a_model() {
    let directory = TestDirectory::new();
    directory.assert_script_succeeds(
        "fit --model m.json && cp m.json m.model && printf 'x\\n4\\n' > points.json",
    );
    let model = directory.read_file("m.json");
    for script in [
        "fit --start m.json --labels m.json",
        "fit --start m.json --prototypes m.json",
        "\"$0\" plot t.csv --start m.json --svg m.json",
        "fit --start points.json --model points.json",
        "\"$0\" predict t.csv --model m.json >> m.json",
        "\"$0\" predict t.csv --model m.json >> t.csv",
        "\"$0\" fit --labels t.csv < t.csv",
    ] {
        assert_rejected(&directory.run_script(script), "never overwritten");
    }
    assert_eq!(directory.read_file("m.json"), model);
    directory.assert_script_succeeds("fit --start m.model --model m.model");
}

#[test]
fn a_replaced_file_keeps_its_links_and_its_owner() {
    let directory = TestDirectory::new();
    for old_content in ["old", &"longer than the new content\n".repeat(9)] {
        directory.write_file("a.csv", old_content);
        directory.assert_script_succeeds("ln -f a.csv b.csv && fit --labels a.csv");
        assert_eq!(
            [directory.read_file("a.csv"), directory.read_file("b.csv")],
            [LABELLED_TABLE; 2]
        );
    }

    directory.assert_script_succeeds(
        "ln -s missing.csv dangling.csv && umask 027 && fit --labels dangling.csv",
    );
    assert!(directory.join_path("dangling.csv").is_symlink());
    assert_eq!(directory.read_file("missing.csv"), LABELLED_TABLE);
    assert_eq!(
        directory
            .join_path("missing.csv")
            .metadata()
            .unwrap()
            .mode()
            & 0o777,
        0o640
    );

    let owner = if geteuid().is_root() {
        NOBODY_ID
    } else {
        geteuid().as_raw()
    };
    directory.write_file("owned.csv", "old");
    chown(directory.join_path("owned.csv"), Some(owner), None).unwrap();
    directory.assert_script_succeeds("fit --labels owned.csv");
    assert_eq!(
        directory.join_path("owned.csv").metadata().unwrap().uid(),
        owner
    );
    assert_eq!(directory.read_file("owned.csv"), LABELLED_TABLE);
}

#[test]
fn permissions_are_respected_and_errors_name_the_unwritable_path() {
    let directory = TestDirectory::new();
    directory.write_file("theirs.csv", "old");
    directory.set_mode(
        "theirs.csv",
        if geteuid().is_root() { 0o644 } else { 0o464 },
    );
    assert_rejected(
        &directory.save_unprivileged("theirs.csv"),
        "cannot write theirs.csv: Permission denied",
    );
    assert_eq!(directory.read_file("theirs.csv"), "old");

    directory.set_mode("theirs.csv", 0o666);
    assert!(directory.save_unprivileged("theirs.csv").status.success());
    assert_eq!(
        directory.join_path("theirs.csv").metadata().unwrap().uid(),
        geteuid().as_raw()
    );

    directory.assert_script_succeeds(
        "mkdir shut && echo old > shut/open.csv && chmod 666 shut/open.csv && chmod 555 shut",
    );
    assert_rejected(
        &directory.save_unprivileged("shut/new.csv"),
        "cannot write in the directory",
    );
    assert!(
        directory
            .save_unprivileged("shut/open.csv")
            .status
            .success()
    );
    assert_eq!(directory.read_file("shut/open.csv"), LABELLED_TABLE);
    directory.set_mode("shut", 0o755);
    assert_rejected(&directory.run_script("fit --labels new/"), "cannot write");
}

#[test]
fn signal_during_a_save_leaves_no_partial_or_temporary_file() {
    let directory = TestDirectory::new();
    directory.write_file(
        "t.csv",
        &format_csv(&make_blobs(&vec![vec![0.0; 4]], 100_000, 1)),
    );
    let save_and_signal = |shell_prefix: &str, signal| {
        directory.write_file("out.csv.gz", "old");
        let script =
            format!("{shell_prefix} exec \"$0\" fit t.csv -a kmeans -k 1 --labels out.csv.gz");
        let mut child = build_shell_command(&directory.0, &script)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let is_unlinked_temporary =
            |target: PathBuf| target.starts_with(&directory.0) && !target.exists();
        let descriptors = format!("/proc/{}/fd", child.id());
        while !fs::read_dir(&descriptors)
            .unwrap()
            .flatten()
            .flat_map(|descriptor| descriptor.path().read_link())
            .any(is_unlinked_temporary)
        {
            assert_eq!(
                child.try_wait().unwrap(),
                None,
                "the process exited before its temporary file was seen"
            );
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        child.wait().unwrap()
    };
    for signal in [Signal::TERM, Signal::HUP, Signal::KILL] {
        assert_eq!(save_and_signal("", signal).signal(), Some(signal.as_raw()));
        assert_eq!(directory.list_file_names(), ["out.csv.gz", "t.csv"]);
        let remaining_bytes = fs::read(directory.join_path("out.csv.gz")).unwrap();
        let is_complete_gzip = std::io::copy(
            &mut flate2::read::GzDecoder::new(&remaining_bytes[..]),
            &mut std::io::sink(),
        )
        .is_ok();
        assert!(remaining_bytes == b"old" || is_complete_gzip);
    }
    assert!(save_and_signal("trap '' HUP;", Signal::HUP).success());
}
