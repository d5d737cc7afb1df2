//! The HTML template shared by reports and handouts. Its content security policy blocks scripts and
//! network requests.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::text::escape_controls;

const STYLE: &str = include_str!("style.css");

/// Wraps `body` in a complete HTML page. The `style` CSS follows the shared style sheet.
pub(super) fn render_document(title: &str, style: &'static str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (escape_controls(title)) }
                style { (PreEscaped(STYLE)) (PreEscaped(style)) }
            }
            body {
                (body)
                footer.faint { "Made with alike " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string() + "\n"
}
