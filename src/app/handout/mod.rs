//! Exports a lesson as a self-contained HTML page without scripts. `animation` renders the plots,
//! and `html` lays out the page.

mod animation;
mod html;

pub(crate) use html::render_handout;
