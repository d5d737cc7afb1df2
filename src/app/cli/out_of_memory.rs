//! Handles allocation failure: restores the terminal, prints one message, saves pending edits and
//! exits with the error status.

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::console::{ERROR_EXIT_STATUS, print_to_stderr};
use crate::app::error::{Error, Result};
use crate::app::tui::{restore_terminal, save_recovery_file};
use crate::output::lock_commits;

/// Memory reserved for saving manual edits after an allocation failure. It is never written, so it
/// uses only address space.
const RESERVE_BYTES: usize = 4 << 20;
/// Time allowed for saving the edits, after which `SIGALRM` terminates the process.
#[cfg(unix)]
const EXIT_TIMEOUT_SECONDS: u32 = 10;

static RESERVE: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static IS_EXITING: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_THIS_THREAD_EXITING: Cell<bool> = const { Cell::new(false) };
}

/// Allocates the memory reserve and starts the thread pool, both of which could fail once a table
/// has filled the memory.
pub(super) fn reserve_memory_and_threads() -> Result<()> {
    let reserve = Vec::with_capacity(RESERVE_BYTES);
    if let Ok(mut guard) = RESERVE.lock() {
        *guard = reserve;
    }
    let threads = rayon::ThreadPoolBuilder::new().build_global();
    threads.map_err(io::Error::other).map_err(Error::io(
        "start threads; RAYON_NUM_THREADS=1 asks for fewer",
    ))
}

/// Exits the process. The allocator calls this on the thread whose allocation failed.
#[cold]
pub fn out_of_memory() -> ! {
    if !IS_THIS_THREAD_EXITING.replace(true) {
        while IS_EXITING.swap(true, Ordering::SeqCst) {
            std::thread::sleep(std::time::Duration::MAX);
        }
        // Guard against deadlock: another failed thread may hold a lock that the clean-up needs.
        #[cfg(unix)]
        nix::unistd::alarm::set(EXIT_TIMEOUT_SECONDS);
        let _ = std::panic::catch_unwind(clean_up_before_exit);
    }
    std::process::exit(ERROR_EXIT_STATUS.into())
}

/// Frees the memory reserve, restores the terminal, prints the error and saves unsaved edits. Then
/// blocks all further file commits, permanently.
fn clean_up_before_exit() {
    if let Ok(mut reserve) = RESERVE.lock() {
        *reserve = Vec::new();
    }
    restore_terminal();
    let _ = io::stderr()
        .write_all(b"alike: out of memory; use fewer rows or columns, or allow alike more\n");
    if let Some(notice) = save_recovery_file() {
        print_to_stderr(&notice);
    }
    std::mem::forget(lock_commits());
}
