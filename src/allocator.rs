//! The system allocator, with a clean exit when an allocation fails.
//!
//! Rust aborts on a failed allocation, which would leave the terminal in raw mode and lose manual
//! edits, and its allocation error hook is unstable. This is the program's only `unsafe` code; the
//! library has none.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

#[global_allocator]
static ALLOCATOR: OomHandlingAllocator = OomHandlingAllocator;

struct OomHandlingAllocator;

/// Returns `pointer` unchanged, or exits with the out-of-memory message if it is null.
#[inline]
fn exit_if_null(pointer: *mut u8) -> *mut u8 {
    if pointer.is_null() {
        alike::out_of_memory();
    }
    pointer
}

// SAFETY: each call forwards its arguments unchanged to `System`, so the caller's guarantees carry
// over. `out_of_memory` exits the process and does not unwind.
unsafe impl GlobalAlloc for OomHandlingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        exit_if_null(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        exit_if_null(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        exit_if_null(unsafe { System.realloc(pointer, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Configures glibc's allocator. Call it before any other thread starts.
pub fn configure_malloc() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        /// Allocations up to this size are reused, because page faults on fresh memory cost more
        /// than filling it.
        const MMAP_THRESHOLD_BYTES: i32 = 32 << 20;
        let has_address_space_limit = rustix::process::getrlimit(rustix::process::Resource::As)
            .current
            .is_some();
        let options: &[(i32, i32)] = if has_address_space_limit {
            // Each thread's arena would reserve 64 MB of address space, which counts against
            // `ulimit -v`.
            &[(libc::M_ARENA_MAX, 1)]
        } else {
            &[
                (libc::M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES),
                (libc::M_TRIM_THRESHOLD, 4 * MMAP_THRESHOLD_BYTES),
            ]
        };
        for &(option, value) in options {
            // SAFETY: it takes no pointers, and no other thread has started.
            unsafe { libc::mallopt(option, value) };
        }
    }
}
