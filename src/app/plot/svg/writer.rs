//! Writes the SVG elements that the scene and cell renderers share.

use std::io::{self, Write};

use crate::app::plot::palette::{ColourRole, Rgb};
use crate::app::plot::projection::Point2;
use crate::text::escape_controls;

/// The default text colour.
const NEAR_BLACK: [u8; 3] = [0x20; 3];

pub(super) fn format_colour_role(colour_role: ColourRole) -> String {
    format_hex_colour(colour_role.to_rgb())
}

/// Formats `rgb` as `#rrggbb`. `None` stands for the default text colour.
pub(crate) fn format_hex_colour(rgb: Option<Rgb>) -> String {
    let [red, green, blue] = rgb.unwrap_or(NEAR_BLACK);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

pub(super) struct SvgWriter<'a> {
    pub out: &'a mut dyn Write,
}

impl<'a> SvgWriter<'a> {
    /// Writes the opening `svg` tag and a white background. `font` holds the font attributes, which
    /// are written unescaped.
    pub fn begin_document(
        out: &'a mut dyn Write,
        width: f64,
        height: f64,
        font: &str,
    ) -> io::Result<Self> {
        let size = format!(r#"width="{width}" height="{height}" viewBox="0 0 {width} {height}""#);
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" xml:space="preserve" {size} {font} fill="{}">"#,
            format_colour_role(ColourRole::Default)
        )?;
        writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        Ok(Self { out })
    }

    /// Writes a `text` element. `text` is escaped, but `attributes` is not.
    pub fn write_text(&mut self, [x, y]: Point2, attributes: &str, text: &str) -> io::Result<()> {
        let escaped = escape_controls(text)
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        writeln!(
            self.out,
            r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{escaped}</text>"#
        )
    }

    /// Writes an unfilled `path` element with the path data `path`, stroked in the colour of
    /// `colour_role`.
    pub fn write_path(
        &mut self,
        path: &str,
        colour_role: ColourRole,
        attributes: &str,
    ) -> io::Result<()> {
        writeln!(
            self.out,
            r#"<path d="{path}" fill="none" stroke="{}" {attributes}/>"#,
            format_colour_role(colour_role)
        )
    }

    pub fn end_document(self) -> io::Result<()> {
        writeln!(self.out, "</svg>")
    }
}
