//! Converts panics in third-party format readers, which may panic on a damaged file, into errors.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::ReadError;

thread_local! {
    static IS_CATCHING_PANIC: Cell<bool> = const { Cell::new(false) };
}

/// Runs `call`, and reports an error or a panic as a damaged file of this `kind`. The reader must
/// not be used after a failure.
pub(super) fn catch_reader_panic<T, E: ToString>(
    kind: &'static str,
    call: impl FnOnce() -> Result<T, E>,
) -> Result<T, ReadError> {
    IS_CATCHING_PANIC.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(call));
    IS_CATCHING_PANIC.set(false);
    match outcome {
        Ok(result) => result.map_err(ReadError::map_damaged(kind)),
        Err(_) => Err(ReadError::map_damaged(kind)(
            "its structure is inconsistent",
        )),
    }
}

/// Whether a panic on this thread will be converted to an error, so that the panic hook need not
/// report it.
pub(crate) fn is_catching_panic() -> bool {
    IS_CATCHING_PANIC.get()
}
