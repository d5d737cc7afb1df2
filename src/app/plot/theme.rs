//! Maps colour roles to the styles and symbols that the terminal supports.

use ratatui::style::{Color, Modifier, Style};

use super::palette::{ColourRole, GREY, Rgb};
use crate::app::terminal::{Capabilities, ColourDepth};
use crate::settings::{Background, MarkerStyle, Settings};

/// The palette for 16-colour terminals. Yellow is hard to see on white, dark blue on black, and
/// green next to red, so those come late or are omitted.
const ANSI_16_PALETTE: [Color; 8] = [
    Color::LightBlue,
    Color::Red,
    Color::Cyan,
    Color::Magenta,
    Color::Green,
    Color::Yellow,
    Color::Reset,
    Color::LightRed,
];

const SYMBOLS: [char; 11] = ['●', '▲', '■', '×', '○', '▼', '□', '+', '△', '◇', '▽'];
const ASCII_SYMBOLS: [char; 11] = ['o', 'x', '#', 'v', '=', 's', '%', 'z', 'n', 'w', '&'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Theme {
    pub capabilities: Capabilities,
    pub marker_style: MarkerStyle,
    pub background: Background,
}

impl Theme {
    /// Takes the marker style and background from `settings` if they are set, and otherwise derives
    /// them from `capabilities`.
    pub fn new(capabilities: Capabilities, settings: &Settings) -> Self {
        let marker_style = settings.plot_settings.marks.unwrap_or(match capabilities {
            Capabilities {
                has_unicode: false, ..
            } => MarkerStyle::Ascii,
            Capabilities {
                colour_depth: ColourDepth::None,
                ..
            } => MarkerStyle::Symbols,
            Capabilities {
                has_braille: false, ..
            } => MarkerStyle::Blocks,
            _ if settings.is_presenting() => MarkerStyle::Symbols,
            _ => MarkerStyle::Braille,
        });
        let background = settings
            .plot_settings
            .background
            .unwrap_or(capabilities.background);
        Self {
            capabilities,
            marker_style,
            background,
        }
    }

    pub fn is_ascii(self) -> bool {
        self.marker_style == MarkerStyle::Ascii
    }

    /// Returns the style for `colour_role`. In monochrome it sets no colour, because a colour
    /// change resets bold and reverse on some terminals.
    pub fn style(self, colour_role: ColourRole) -> Style {
        let Some(rgb) = colour_role.to_rgb() else {
            return Style::new();
        };
        match self.capabilities.colour_depth {
            ColourDepth::None => Style::new(),
            ColourDepth::Sixteen => Style::new().fg(to_ansi_16_colour(colour_role)),
            ColourDepth::Indexed | ColourDepth::True => {
                Style::new().fg(self.to_terminal_colour(rgb))
            }
        }
    }

    /// Returns the nearest colour on a terminal with at least 256 colours.
    pub fn to_terminal_colour(self, rgb @ [red, green, blue]: Rgb) -> Color {
        // `GREY` is exactly one of the 256 colours, whose escape code is shorter.
        if self.capabilities.colour_depth == ColourDepth::True && rgb != GREY {
            return Color::Rgb(red, green, blue);
        }
        Color::Indexed(anstyle_lossy::rgb_to_xterm((red, green, blue).into()).index())
    }

    /// Returns the RGB value that a terminal colour represents, or `None` for the default colour.
    pub fn convert_to_rgb(colour: Color) -> Option<Rgb> {
        match colour {
            Color::Reset => None,
            Color::Rgb(red, green, blue) => Some([red, green, blue]),
            Color::Indexed(index) => {
                let rgb = anstyle_lossy::xterm_to_rgb(index.into(), anstyle_lossy::palette::VGA);
                Some([rgb.r(), rgb.g(), rgb.b()])
            }
            _ => match ANSI_16_PALETTE
                .iter()
                .position(|candidate| *candidate == colour)
            {
                Some(index) => ColourRole::Palette(index as u32).to_rgb(),
                None => Some(GREY),
            },
        }
    }

    /// Limits the theme to 256 colours, whose escape codes are shorter, for cells that are redrawn
    /// often.
    pub fn with_indexed_colours(self) -> Self {
        Self {
            capabilities: Capabilities {
                colour_depth: self.capabilities.colour_depth.min(ColourDepth::Indexed),
                ..self.capabilities
            },
            ..self
        }
    }

    pub fn bold_style(self, colour_role: ColourRole) -> Style {
        self.style(colour_role).add_modifier(Modifier::BOLD)
    }

    pub fn reversed_style(self, colour_role: ColourRole) -> Style {
        self.bold_style(colour_role)
            .add_modifier(Modifier::REVERSED)
    }

    /// Returns the plot symbol for rows with this `colour_role`.
    pub fn symbol(self, colour_role: ColourRole) -> char {
        match (colour_role, colour_role.palette_index(), self.marker_style) {
            (ColourRole::Unknown, ..) => '?',
            (_, Some(index), MarkerStyle::Ascii) => ASCII_SYMBOLS[index % ASCII_SYMBOLS.len()],
            (_, Some(index), MarkerStyle::Symbols) => SYMBOLS[index % SYMBOLS.len()],
            (ColourRole::Bad, _, MarkerStyle::Ascii) => 'X',
            (.., MarkerStyle::Symbols) if self.capabilities.colour_depth != ColourDepth::None => {
                '●'
            }
            (ColourRole::Bad, _, MarkerStyle::Symbols) => '×',
            (.., MarkerStyle::Ascii) => ':',
            (.., MarkerStyle::Symbols) => '•',
            _ => '■',
        }
    }
}

fn to_ansi_16_colour(colour_role: ColourRole) -> Color {
    match colour_role {
        ColourRole::Palette(_) | ColourRole::Gradient(_) => {
            ANSI_16_PALETTE[colour_role.palette_index().unwrap_or(0) % ANSI_16_PALETTE.len()]
        }
        ColourRole::Accent => ANSI_16_PALETTE[0],
        ColourRole::Faint => Color::DarkGray,
        ColourRole::Good => Color::Green,
        ColourRole::Bad => Color::Red,
        ColourRole::Default | ColourRole::Unknown => Color::Reset,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::plot::palette::PALETTE;
    use crate::numeric::{dot, squared_distance};

    fn to_linear_rgb(colour: [u8; 3]) -> [f64; 3] {
        colour
            .map(|channel| f64::from(channel) / 255.0)
            .map(|channel| {
                if channel <= 0.04045 {
                    channel / 12.92
                } else {
                    ((channel + 0.055) / 1.055).powf(2.4)
                }
            })
    }

    fn multiply_matrix_vector(matrix: [[f64; 3]; 3], vector: [f64; 3]) -> [f64; 3] {
        matrix.map(|row| dot(&row, &vector))
    }

    /// Converts linear RGB to Ottosson's Oklab, in which about 0.02 is a just-noticeable
    /// difference.
    fn to_oklab(linear: [f64; 3]) -> [f64; 3] {
        let cones = multiply_matrix_vector(
            [
                [0.4122, 0.5363, 0.0514],
                [0.2119, 0.6807, 0.1074],
                [0.0883, 0.2817, 0.6300],
            ],
            linear.map(|channel| channel.max(0.0)),
        );
        multiply_matrix_vector(
            [
                [0.2105, 0.7936, -0.0041],
                [1.9780, -2.4286, 0.4506],
                [0.0259, 0.7828, -0.8087],
            ],
            cones.map(f64::cbrt),
        )
    }

    /// Returns the palette in true colour, and quantised to 256 colours.
    fn build_palettes() -> [[[u8; 3]; 8]; 2] {
        let theme = Theme::new(Capabilities::ALL, &Settings::new()).with_indexed_colours();
        [
            PALETTE,
            PALETTE.map(|rgb| Theme::convert_to_rgb(theme.to_terminal_colour(rgb)).unwrap()),
        ]
    }

    #[test]
    fn palette_has_enough_contrast_on_black_and_white() {
        for colour in build_palettes().concat() {
            let luminance = dot(&to_linear_rgb(colour), &[0.2126, 0.7152, 0.0722]);
            assert!(
                (luminance + 0.05) / 0.05 >= 3.0 && 1.05 / (luminance + 0.05) >= 2.4,
                "{colour:?}"
            );
        }
    }

    #[test]
    fn palette_is_distinguishable_with_protanopia_and_deuteranopia() {
        // Machado, Oliveira and Fernandes (2009), at full severity.
        let protan = [
            [0.1523, 1.0526, -0.2049],
            [0.1145, 0.7863, 0.0992],
            [-0.0039, -0.0481, 1.0520],
        ];
        let deutan = [
            [0.3673, 0.8606, -0.2280],
            [0.2801, 0.6725, 0.0474],
            [-0.0118, 0.0429, 0.9689],
        ];
        for (palette, vision) in build_palettes()
            .into_iter()
            .flat_map(|palette| [(palette, protan), (palette, deutan)])
        {
            let perceived = palette
                .map(|colour| to_oklab(multiply_matrix_vector(vision, to_linear_rgb(colour))));
            for (a, b) in (0..perceived.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                assert!(
                    squared_distance(&perceived[a], &perceived[b]).sqrt() > 0.07,
                    "{:?} and {:?}",
                    palette[a],
                    palette[b]
                );
            }
        }
    }
}
