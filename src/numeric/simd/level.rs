//! Selects the SIMD instruction set.

use std::sync::LazyLock;

use fearless_simd::Level;

/// The environment variable that caps the SIMD level, by a name from [`list_supported_levels`].
pub(crate) const CAP_VARIABLE: &str = "ALIKE_VECTORS";

static SELECTED_LEVEL: LazyLock<Level> = LazyLock::new(|| {
    let requested = std::env::var(CAP_VARIABLE).unwrap_or_default();
    let cap = list_supported_levels()
        .into_iter()
        .find(|(name, _)| *name == requested);
    cap.map_or_else(Level::new, |(_, level)| level)
});

/// The best level of this processor, unless the environment asks for a lower one.
#[inline(always)]
pub(crate) fn vector_level() -> Level {
    *SELECTED_LEVEL
}

/// Returns the levels that can be requested on this processor, with their names, lowest first.
pub(crate) fn list_supported_levels() -> Vec<(&'static str, Level)> {
    let levels = [
        ("baseline", Some(Level::baseline())),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("sse4.2", Level::new().as_sse4_2().map(Level::Sse4_2)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("avx2", Level::new().as_avx2().map(Level::Avx2)),
    ];
    levels
        .into_iter()
        .filter_map(|(name, level)| Some((name, level?)))
        .collect()
}
