//! Runtime dispatch of SIMD kernels.

/// Runs an expression that is generic over `simd` at the [level](super::vector_level) in use.
macro_rules! vectorised {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::numeric::vector_level(), $simd => $body)
    };
}
pub(crate) use vectorised;

#[cfg(test)]
mod tests {
    use std::process::Command;

    use fearless_simd::{Level, Simd, dispatch};

    use crate::numeric::simd::level::{CAP_VARIABLE, list_supported_levels};

    const EXPECTED_LEVEL: &str = "ALIKE_TEST_EXPECTED_LEVEL";

    /// The level is chosen once per process, so this test runs itself in a subprocess for each
    /// level name.
    #[test]
    fn the_environment_caps_the_level() {
        if let Ok(expected) = std::env::var(EXPECTED_LEVEL) {
            assert_eq!(format!("{:?}", vectorised!(simd => simd.level())), expected);
            return;
        }
        let unknown_names = [("", Level::new()), ("mmx", Level::new())];
        for (name, level) in list_supported_levels().into_iter().chain(unknown_names) {
            // A build for a particular processor never goes below that one's level.
            let expected = dispatch!(level, simd => simd.level());
            let output = Command::new(std::env::current_exe().unwrap())
                .arg("the_environment_caps_the_level")
                .env(CAP_VARIABLE, name)
                .env(EXPECTED_LEVEL, format!("{expected:?}"))
                .output()
                .unwrap();
            let report = String::from_utf8_lossy(&output.stdout);
            assert!(
                output.status.success() && report.contains(" 1 passed"),
                "{name}: {report}"
            );
        }
    }
}
