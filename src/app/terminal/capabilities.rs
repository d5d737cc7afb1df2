//! Detects the terminal's capabilities from environment variables only, without querying the
//! terminal.

use std::sync::LazyLock;

use crate::settings::Background;

/// Substrings of `TERM` that indicate support for 256 colours.
const TERM_PATTERNS_256_COLOURS: [&str; 6] =
    ["256", "kitty", "alacritty", "ghostty", "foot", "wezterm"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ColourDepth {
    None,
    Sixteen,
    Indexed,
    True,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Capabilities {
    pub colour_depth: ColourDepth,
    pub has_unicode: bool,
    pub has_braille: bool,
    pub background: Background,
}

impl Capabilities {
    pub const ALL: Self = Self {
        colour_depth: ColourDepth::True,
        has_unicode: true,
        has_braille: true,
        background: Background::Dark,
    };

    /// Returns the capabilities for the process's environment, cached after the first call.
    pub fn detect() -> Self {
        static CAPABILITIES: LazyLock<Capabilities> = LazyLock::new(|| {
            Capabilities::from_variables(|name| {
                std::env::var(name).ok().filter(|value| !value.is_empty())
            })
        });
        *CAPABILITIES
    }

    /// Infers the capabilities from the environment variables that `get_variable` looks up by name.
    pub fn from_variables(get_variable: impl Fn(&str) -> Option<String>) -> Self {
        let term = get_variable("TERM").unwrap_or_default();
        // SSH often passes no locale, and the client terminal is then almost certainly UTF-8.
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
            .into_iter()
            .find_map(&get_variable);
        let has_unicode =
            !is_legacy_terminal(&term) && locale.is_none_or(|locale| is_utf8(&locale));
        // GNU screen 4 inherits `COLORTERM` from the outer terminal, but does not support true
        // colour.
        let is_in_screen = get_variable("STY").is_some()
            || (term.starts_with("screen") && get_variable("TMUX").is_none());
        let colour_depth = detect_colour_depth(&term, &get_variable);
        let colour_depth = if is_in_screen {
            colour_depth.min(ColourDepth::Indexed)
        } else {
            colour_depth
        };
        // The fonts of the Linux console and the legacy Windows console have no braille.
        let is_old_windows = cfg!(windows) && term.is_empty() && colour_depth != ColourDepth::True;
        let has_braille = has_unicode && term != "linux" && !is_old_windows;
        // `COLORFGBG` has the form `0;15`. Its last field is the background's index among the 16
        // colours.
        let is_light = get_variable("COLORFGBG")
            .is_some_and(|pair| pair.ends_with(";7") || pair.ends_with(";15"));
        Self {
            colour_depth,
            has_unicode,
            has_braille,
            background: if is_light {
                Background::Light
            } else {
                Background::Dark
            },
        }
    }
}

/// Whether the `TERM` value is `dumb`, `ansi` or a DEC model such as `vt100`.
fn is_legacy_terminal(term: &str) -> bool {
    let is_dec = term
        .strip_prefix("vt")
        .is_some_and(|model| model.starts_with(|c: char| c.is_ascii_digit()));
    term == "dumb" || term == "ansi" || is_dec
}

fn detect_colour_depth(term: &str, get_variable: impl Fn(&str) -> Option<String>) -> ColourDepth {
    let is_monochrome = (is_legacy_terminal(term) && term != "ansi") || term.ends_with("-mono");
    let has_true_colour = matches!(
        get_variable("COLORTERM").as_deref(),
        Some("truecolor" | "24bit")
    ) || term.ends_with("direct")
        || get_variable("WT_SESSION").is_some();
    if is_monochrome || get_variable("NO_COLOR").is_some() {
        ColourDepth::None
    } else if has_true_colour {
        ColourDepth::True
    } else if TERM_PATTERNS_256_COLOURS
        .iter()
        .any(|pattern| term.contains(pattern))
    {
        ColourDepth::Indexed
    } else {
        ColourDepth::Sixteen
    }
}

/// Whether `locale` implies UTF-8. A name without a character set, such as `en_IN`, is assumed to;
/// `@euro` means Latin-9.
fn is_utf8(locale: &str) -> bool {
    let name = locale.to_lowercase().replace('-', "");
    let names_a_character_set =
        name == "c" || name == "posix" || name.contains('.') || name.ends_with("@euro");
    name.contains("utf8") || !names_a_character_set
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detect_with_variables(variables: &str) -> Capabilities {
        let pairs = || variables.split(' ').filter_map(|pair| pair.split_once('='));
        Capabilities::from_variables(|requested| {
            pairs()
                .find(|(name, _)| *name == requested)
                .map(|(_, value)| value.into())
        })
    }

    #[test]
    fn true_colour_is_disabled_in_gnu_screen_but_not_tmux() {
        assert_eq!(
            detect_with_variables("TERM=screen COLORTERM=truecolor").colour_depth,
            ColourDepth::Indexed
        );
        assert_eq!(
            detect_with_variables("TERM=xterm-256color STY=1.pts COLORTERM=truecolor").colour_depth,
            ColourDepth::Indexed
        );
        assert_eq!(
            detect_with_variables("TERM=screen TMUX=/tmp/s COLORTERM=truecolor").colour_depth,
            ColourDepth::True
        );
    }

    #[test]
    fn unicode_is_disabled_only_for_legacy_terminals_and_non_utf8_locales() {
        for variables in [
            "TERM=vte-256color",
            "LANG=en_IN",
            "LANG=sr_RS@latin",
            "LC_CTYPE=UTF-8",
            "LANG=C.utf8",
        ] {
            assert!(detect_with_variables(variables).has_unicode, "{variables}");
        }
        for variables in [
            "TERM=vt220",
            "LANG=POSIX",
            "LANG=en_US.ISO-8859-1",
            "LANG=de_DE@euro",
        ] {
            assert!(!detect_with_variables(variables).has_unicode, "{variables}");
        }
        assert_eq!(
            detect_with_variables("TERM=vte-256color").colour_depth,
            ColourDepth::Indexed
        );
    }
}
