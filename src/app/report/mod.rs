//! The shareable report. `content` builds it from the same results as the screen, and `html` and
//! `markdown` render it.

mod content;
mod html;
pub(super) mod markdown;

pub(crate) use content::Report;

use std::io::{self, Write};
use std::path::Path;

use crate::output::get_content_extension;

impl Report {
    /// Writes the report as Markdown if `path` ends in `.md` or `.markdown`, and otherwise as HTML.
    pub fn write(&self, path: &Path, out: &mut dyn Write) -> io::Result<()> {
        let is_markdown = matches!(&*get_content_extension(path), "md" | "markdown");
        let page = if is_markdown {
            markdown::render_markdown(self)
        } else {
            html::render_html(self)
        };
        out.write_all(page.as_bytes())
    }
}
