//! Defers termination signals while an output file is being replaced.

use std::io;

/// Blocks the termination signals, and starts a thread that re-raises each one once no save is in
/// progress. Call this before any other thread starts, because threads inherit the signal mask.
#[cfg(unix)]
pub(super) fn defer_signals_during_saves() -> io::Result<()> {
    use nix::sys::signal::{SigSet, Signal, raise};

    use crate::output::lock_commits;

    let termination_signals = SigSet::from_iter([
        Signal::SIGHUP,
        Signal::SIGINT,
        Signal::SIGQUIT,
        Signal::SIGTERM,
    ]);
    termination_signals.thread_block()?;
    // No handler is installed, so a signal that `nohup` ignores stays ignored.
    let forward_signals = move || -> nix::Result<()> {
        loop {
            let signal = termination_signals.wait()?;
            let _save_lock = lock_commits();
            termination_signals.thread_unblock()?;
            raise(signal)?;
            termination_signals.thread_block()?;
        }
    };
    std::thread::Builder::new().spawn(forward_signals).map(drop)
}

#[cfg(not(unix))]
pub(super) fn defer_signals_during_saves() -> io::Result<()> {
    Ok(())
}
