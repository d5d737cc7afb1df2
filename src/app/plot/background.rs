//! Background colours for decision regions, heat maps and SOM colour ramps.
//!
//! A tinted cell also sets its text colour, so that it is legible even if the terminal's background
//! was misdetected.

use ratatui::style::{Color, Style};

use super::palette::{ColourRole, Rgb, mix_colours};
use super::theme::Theme;
use crate::app::terminal::ColourDepth;
use crate::settings::Background;

/// Orange and blue are distinguishable with the common forms of colour blindness.
const WARM: Rgb = [0xe0, 0x7b, 0x00];
const COOL: Rgb = [0x1e, 0x78, 0xe6];
/// The absolute z-score at which the tint reaches `MAX_HEAT_OPACITY`.
const MAX_Z_SCORE: f64 = 1.6;
const MAX_HEAT_OPACITY: f64 = 0.7;
/// Number of tint levels on each side of the mean. A value that rounds to level 0 has no tint.
const HEAT_STEPS: f64 = 3.0;
/// Opacity of a cluster's colour in its decision region. It is higher with 256 colours, where
/// fainter tints quantise to grey.
const REGION_OPACITY: f64 = 0.17;
const REGION_OPACITY_256_COLOURS: f64 = 0.36;

impl Background {
    fn to_rgb(self) -> Rgb {
        match self {
            Self::Dark => [0x14; 3],
            Self::Light => [0xff; 3],
        }
    }

    /// Returns the primary text colour on this background, and the secondary text colour on a tint.
    fn text_colours(self) -> [Rgb; 2] {
        match self {
            Self::Dark => [[0xff; 3], [0xc6; 3]],
            Self::Light => [[0x00; 3], [0x44; 3]],
        }
    }
}

/// Returns the heat-map colour for `z_score`, or `None` if it is near zero.
pub(crate) fn compute_heat_colour(z_score: f64, background: Background) -> Option<Rgb> {
    let steps = ((z_score.abs() / MAX_Z_SCORE).min(1.0) * HEAT_STEPS).round();
    let colour = if z_score > 0.0 { WARM } else { COOL };
    (steps > 0.0).then(|| {
        mix_colours(
            background.to_rgb(),
            colour,
            MAX_HEAT_OPACITY * steps / HEAT_STEPS,
        )
    })
}

impl Theme {
    pub fn has_background_colours(self) -> bool {
        self.capabilities.colour_depth >= ColourDepth::Indexed
    }

    pub fn heat_style(self, z_score: f64) -> Style {
        self.build_heat_style(z_score, self.background.text_colours()[0])
            .unwrap_or_default()
    }

    /// Returns the heat-map style for the secondary text next to a value.
    pub fn secondary_heat_style(self, z_score: f64) -> Style {
        self.build_heat_style(z_score, self.background.text_colours()[1])
            .unwrap_or(self.style(ColourRole::Faint))
    }

    /// Returns a style with `text_colour` on the heat-map tint for `z_score`, or `None` if that is
    /// near zero or the theme has no background colours.
    fn build_heat_style(self, z_score: f64, text_colour: Rgb) -> Option<Style> {
        let tint = compute_heat_colour(z_score, self.background)
            .filter(|_| self.has_background_colours())?;
        Some(
            Style::new()
                .bg(self.to_terminal_colour(tint))
                .fg(self.with_indexed_colours().to_terminal_colour(text_colour)),
        )
    }

    /// Returns the background colour of a cluster's decision region.
    pub fn region_colour(self, colour_role: ColourRole) -> Option<Color> {
        let opacity = if self.capabilities.colour_depth == ColourDepth::True {
            REGION_OPACITY
        } else {
            REGION_OPACITY_256_COLOURS
        };
        self.blend_with_background(colour_role, opacity)
    }

    /// Blends `colour_role` into the background. Returns `None` if `opacity` is below `MIN_OPACITY`
    /// or the terminal has fewer than 256 colours.
    pub fn blend_with_background(self, colour_role: ColourRole, opacity: f64) -> Option<Color> {
        const MIN_OPACITY: f64 = 0.1;
        let rgb = colour_role
            .to_rgb()
            .filter(|_| self.has_background_colours() && opacity >= MIN_OPACITY)?;
        Some(self.to_terminal_colour(mix_colours(self.background.to_rgb(), rgb, opacity)))
    }

    /// Returns the viridis colour at `level`, from dark blue at 0 to yellow at 1.
    pub fn viridis_colour(self, level: f64) -> Color {
        self.to_terminal_colour(colorous::VIRIDIS.eval_continuous(level).into_array())
    }

    /// Returns the text colour with the highest contrast on the background.
    pub fn max_contrast_colour(self) -> Color {
        self.with_indexed_colours()
            .to_terminal_colour(self.background.text_colours()[0])
    }
}
