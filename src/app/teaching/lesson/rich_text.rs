//! A lesson's text, parsed from Markdown into paragraphs, headings and list items with emphasis.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RichText(pub Vec<Block>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Block {
    pub kind: BlockKind,
    pub runs: Vec<TextRun>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BlockKind {
    Heading,
    Paragraph,
    /// A list item. `depth` is its nesting level, 0 for a top-level list.
    Item {
        number: Option<u64>,
        depth: usize,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TextRun {
    pub text: String,
    pub is_emphasised: bool,
}

impl RichText {
    /// Makes each line a paragraph, without interpreting markup.
    pub fn from_plain_text(text: &str) -> Self {
        Self(text.trim().lines().map(Block::from_plain_text).collect())
    }

    /// Parses Markdown. Unsupported markup, such as links and HTML tags, is reduced to its text.
    pub fn from_markdown(text: &str) -> Self {
        let mut rich_text = Self::default();
        // The next item number of each open list, or `None` for a bullet list.
        let mut lists: Vec<Option<u64>> = Vec::new();
        let mut emphasis_depth = 0;
        for event in Parser::new(text.trim()) {
            // The first paragraph of a list item continues the item's block.
            let is_block_empty = rich_text
                .0
                .last()
                .is_some_and(|block| block.runs.is_empty());
            match event {
                Event::Start(Tag::Heading { .. }) => rich_text.start_block(BlockKind::Heading),
                Event::Start(Tag::Paragraph | Tag::CodeBlock(_) | Tag::HtmlBlock)
                | Event::HardBreak
                    if !is_block_empty =>
                {
                    rich_text.start_block(BlockKind::Paragraph)
                }
                Event::Start(Tag::List(first)) => lists.push(first),
                Event::End(TagEnd::List(_)) => _ = lists.pop(),
                Event::Start(Tag::Item) => {
                    let depth = lists.len() - 1;
                    let number = lists[depth];
                    lists[depth] = number.map(|number| number + 1);
                    rich_text.start_block(BlockKind::Item { number, depth });
                }
                Event::Start(Tag::Emphasis | Tag::Strong) => emphasis_depth += 1,
                Event::End(TagEnd::Emphasis | TagEnd::Strong) => emphasis_depth -= 1,
                Event::Text(text)
                | Event::Code(text)
                | Event::Html(text)
                | Event::InlineHtml(text) => {
                    rich_text.append_text(&text.replace('\n', " "), emphasis_depth > 0)
                }
                Event::SoftBreak => rich_text.append_text(" ", emphasis_depth > 0),
                _ => {}
            }
        }
        rich_text
    }

    /// Escapes one line of `text` so that Markdown renders it literally.
    pub(super) fn escape_markdown(text: &str) -> String {
        if Self::from_markdown(text) == Self::from_plain_text(text) {
            return text.into();
        }
        let escape_character = |character: char| {
            character
                .is_ascii_punctuation()
                .then_some('\\')
                .into_iter()
                .chain([character])
        };
        text.chars().flat_map(escape_character).collect()
    }

    fn start_block(&mut self, kind: BlockKind) {
        self.0.push(Block {
            kind,
            runs: Vec::new(),
        });
    }

    /// Appends `text` to the last block, extending its last run if the emphasis matches. Does
    /// nothing if there is no block.
    fn append_text(&mut self, text: &str, is_emphasised: bool) {
        let Some(Block { runs, .. }) = self.0.last_mut() else {
            return;
        };
        match runs.last_mut() {
            Some(last) if last.is_emphasised == is_emphasised => last.text += text,
            _ => runs.push(TextRun {
                text: text.into(),
                is_emphasised,
            }),
        }
    }
}

impl Block {
    pub fn from_plain_text(text: &str) -> Self {
        Self {
            kind: BlockKind::Paragraph,
            runs: vec![TextRun {
                text: text.into(),
                is_emphasised: false,
            }],
        }
    }
    /// Returns the indent and bullet or number of a list item, or an empty string for other blocks.
    pub fn format_list_marker(&self) -> String {
        match self.kind {
            BlockKind::Item { number, depth } => {
                let bullet = number.map_or("•".into(), |number| format!("{number}."));
                format!("{}{bullet} ", "  ".repeat(depth))
            }
            BlockKind::Heading | BlockKind::Paragraph => String::new(),
        }
    }

    pub fn to_plain_text(&self) -> String {
        self.runs.iter().map(|run| &*run.text).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_numbered_and_markup_can_be_escaped() {
        let rich_text = RichText::from_markdown("# A\n\nb *c*\nd\n\n3. e\n   - f\n4. <g>");
        let lines = Vec::from_iter(
            rich_text
                .0
                .iter()
                .map(|block| block.format_list_marker() + &block.to_plain_text()),
        );
        assert_eq!(lines, ["A", "b c d", "3. e", "  • f", "4. <g>"]);
        assert!(rich_text.0[1].runs[1].is_emphasised);
        for text in [
            "w*x*y",
            "1. first",
            "# 3",
            "a &amp; [b](c)",
            "plain, (2, 5).",
        ] {
            assert_eq!(
                RichText::from_markdown(&RichText::escape_markdown(text)),
                RichText::from_plain_text(text)
            );
        }
    }
}
