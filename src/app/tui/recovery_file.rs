//! Saves manual edits to a recovery file when the program exits without being able to print the
//! command line.

use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use crate::app::state::State;
use crate::app::teaching::Lesson;
use crate::output::{Overwrite, write_file};
use crate::table::Table;
use crate::text::quote_shell_argument;

const NOTICES_FILE_NAME: &str = "notice";

/// A state with edits that have not been saved to any file.
pub(super) struct UnsavedEdits {
    pub state: State,
    pub table: Option<Arc<Table>>,
}

/// Global, because any thread may be the one that panics or receives a signal.
static UNSAVED_EDITS: Mutex<Option<UnsavedEdits>> = Mutex::new(None);

/// Stores `unsaved` in the global `UNSAVED_EDITS`, and returns the previous value.
fn replace_unsaved_edits(unsaved: Option<UnsavedEdits>) -> Option<UnsavedEdits> {
    std::mem::replace(
        &mut UNSAVED_EDITS.lock().unwrap_or_else(PoisonError::into_inner),
        unsaved,
    )
}

/// Registers the edits that [`save_recovery_file`] will write.
pub(super) fn register_unsaved_edits(unsaved: Option<UnsavedEdits>) {
    replace_unsaved_edits(unsaved);
}

/// Returns `$XDG_STATE_HOME/alike`, or `~/.local/state/alike` by default.
fn find_state_directory() -> Option<PathBuf> {
    let state_home = std::env::var_os("XDG_STATE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    Some(
        state_home
            .or_else(|| Some(std::env::home_dir()?.join(".local/state")))?
            .join("alike"),
    )
}

/// Saves the registered edits as a one-page lesson, or as a CSV table if that fails (as for piped
/// input). Records a notice for the next start and returns it.
pub(crate) fn save_recovery_file() -> Option<String> {
    let UnsavedEdits { state, table } = replace_unsaved_edits(None)?;
    let directory = find_state_directory()?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&directory).ok()?;
    let seconds = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_secs();
    let mut path = directory.join(format!("unsaved-{seconds}-{}.toml", std::process::id()));
    let mut command = "alike lesson";
    if Lesson::append_page(&path, &state, "Your edits, as they were when alike ended.").is_err() {
        let table = table?;
        command = "alike";
        path.set_extension("csv");
        write_file(&path, Overwrite::Allowed, |out| table.write(out)).ok()?;
    }
    let notice = format!(
        "unsaved edits were kept: {command} {}",
        quote_shell_argument(&path, true)
    );
    let mut notices_file = File::options()
        .create(true)
        .append(true)
        .open(directory.join(NOTICES_FILE_NAME))
        .ok()?;
    write!(notices_file, "\n{notice}").ok()?;
    Some(notice)
}

/// Returns the messages about recovery files that earlier sessions left in the state directory, or
/// none if they cannot be read.
pub(super) fn read_notices() -> Vec<String> {
    let text = find_state_directory()
        .and_then(|directory| fs::read_to_string(directory.join(NOTICES_FILE_NAME)).ok())
        .unwrap_or_default();
    text.lines()
        .filter(|line| !line.is_empty())
        .map(String::from)
        .collect()
}

/// Deletes the notices file if it holds exactly the notices in `shown`, which are printed on exit.
pub(super) fn clear_notices(shown: &[String]) {
    if let Some(directory) = find_state_directory()
        && read_notices() == shown
    {
        let _ = fs::remove_file(directory.join(NOTICES_FILE_NAME));
    }
}
