//! Semantic colour roles, and the palette that they map to.

pub(crate) type Rgb = [u8; 3];

/// A semantic colour. The terminal theme or the SVG writer maps it to an actual colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ColourRole {
    /// The palette colour and symbol with this index.
    Palette(u32),
    /// A position (x, y) in a 2-D colour gradient. Nearby positions have similar colours.
    Gradient([u8; 2]),
    Default,
    Faint,
    Accent,
    Good,
    Bad,
    Unknown,
}

/// Mid-tones that are legible on both dark and light backgrounds, and distinguishable with
/// red–green colour blindness. Each is exactly one of the xterm 256 colours.
pub(super) const PALETTE: [Rgb; 8] = [
    [0x00, 0x87, 0xff],
    [0xd7, 0x87, 0x00],
    [0x00, 0xaf, 0x87],
    [0xd7, 0x00, 0x5f],
    [0xd7, 0x87, 0xd7],
    [0x87, 0x5f, 0x87],
    [0xd7, 0x00, 0xd7],
    [0x87, 0x5f, 0x00],
];
pub(super) const GREY: Rgb = [0x80; 3];
const GREEN: Rgb = [0x00, 0xa0, 0x78];
const RED: Rgb = [0xee, 0x3c, 0x28];
/// Corner colours of the 2-D gradient: the top pair, then the bottom pair.
const GRADIENT_CORNERS: [[Rgb; 2]; 2] = [
    [[0x00, 0x87, 0xff], [0xe6, 0x1e, 0xb4]],
    [[0x00, 0xbe, 0x64], [0xf0, 0x96, 0x00]],
];
/// Minimum Chebyshev distance from the gradient's centre, which is as grey as a guide line.
const MIN_GRADIENT_OFFSET: f64 = 0.3;

/// Interpolates linearly from `from` (`fraction` 0) to `to` (`fraction` 1).
pub(super) fn mix_colours(from: Rgb, to: Rgb, fraction: f64) -> Rgb {
    [0, 1, 2].map(|channel| {
        (f64::from(from[channel]) * (1.0 - fraction) + f64::from(to[channel]) * fraction).round()
            as u8
    })
}

impl ColourRole {
    /// Returns the gradient colour at (x, y), each in 0..=1, with y increasing downward.
    pub(super) fn from_position(fractions: [f64; 2]) -> Self {
        Self::Gradient(fractions.map(|fraction| (fraction * f64::from(u8::MAX)) as u8))
    }

    /// Returns `None` for the roles that use the default text colour.
    pub fn to_rgb(self) -> Option<Rgb> {
        match self {
            ColourRole::Palette(index) => Some(PALETTE[index as usize % PALETTE.len()]),
            ColourRole::Gradient(position) => Some(compute_gradient_colour(position)),
            ColourRole::Accent => Some(PALETTE[0]),
            ColourRole::Faint => Some(GREY),
            ColourRole::Good => Some(GREEN),
            ColourRole::Bad => Some(RED),
            ColourRole::Default | ColourRole::Unknown => None,
        }
    }

    /// Returns the index into a small set of colours or symbols. The gradient is quantised to a 3×3
    /// grid.
    pub(super) fn palette_index(self) -> Option<usize> {
        let to_third = |fraction: u8| usize::from(fraction) * 3 / 256;
        match self {
            ColourRole::Palette(index) => Some(index as usize),
            ColourRole::Gradient([x, y]) => Some(3 * to_third(y) + to_third(x)),
            _ => None,
        }
    }
}

/// Interpolates bilinearly between `GRADIENT_CORNERS`, after moving `position` away from the grey
/// centre.
fn compute_gradient_colour(position: [u8; 2]) -> Rgb {
    // No byte maps to exactly 0.5, so `radius` is never zero.
    let offsets = position.map(|fraction| f64::from(fraction) / f64::from(u8::MAX) - 0.5);
    let radius = offsets[0].abs().max(offsets[1].abs());
    let remapped_radius = MIN_GRADIENT_OFFSET + radius * (1.0 - 2.0 * MIN_GRADIENT_OFFSET);
    let [x, y] = offsets.map(|offset| 0.5 + offset * remapped_radius / radius);
    let [upper, lower] = GRADIENT_CORNERS.map(|[left, right]| mix_colours(left, right, x));
    mix_colours(upper, lower, y)
}
