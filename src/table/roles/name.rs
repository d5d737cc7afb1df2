//! Splits a column name into words.

use crate::table::scan::Column;

/// The lower-case words of a name: `sampleID` and `sample_id` are both `sample`, `id`.
pub(crate) struct ColumnName {
    pub words: Vec<String>,
}

impl ColumnName {
    /// A column that the file does not name has no words.
    pub fn from_column(column: &Column) -> Self {
        if !column.is_named {
            return Self { words: Vec::new() };
        }
        Self::parse(&column.name)
    }

    /// Whether `name` is a generated name: `column1`, `column2`, …
    pub fn is_generated(name: &str) -> bool {
        name.strip_prefix("column")
            .is_some_and(|position| position.parse::<usize>().is_ok())
    }

    /// Splits `name` at punctuation and camel-case boundaries.
    pub fn parse(name: &str) -> Self {
        let mut spaced = String::new();
        let mut previous = ' ';
        for (offset, character) in name.char_indices() {
            // As in `IDNumber`, but not `IDs`.
            let mut following = name[offset..].chars().skip(1);
            let begins_word = previous.is_uppercase()
                && [following.next(), following.next()]
                    .iter()
                    .all(|next| next.is_some_and(char::is_lowercase));
            if character.is_uppercase() && (previous.is_lowercase() || begins_word) {
                spaced.push(' ');
            }
            spaced.extend(character.to_lowercase());
            previous = character;
        }
        let words =
            spaced.split(|character: char| !character.is_alphanumeric() && character != '#');
        Self {
            words: words
                .filter(|word| !word.is_empty())
                .map(String::from)
                .collect(),
        }
    }

    /// Whether any of its words is among `options`.
    pub fn has_any_word(&self, options: &[&str]) -> bool {
        self.words
            .iter()
            .any(|word| options.contains(&word.as_str()))
    }

    /// Whether its words, joined by spaces, equal one of `options`.
    pub fn equals_any(&self, options: &[&str]) -> bool {
        options.contains(&self.words.join(" ").as_str())
    }

    /// The first word, or an empty string.
    pub fn first_word(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// The last word, or an empty string.
    pub fn last_word(&self) -> &str {
        self.words.last().map_or("", String::as_str)
    }
}
