//! User-assigned cluster names.

use std::collections::BTreeMap;
use std::fmt;

use crate::table::{quote_list_item, split_list};

/// Names keyed by 1-based cluster number. The text form is `small,large` or `3=large`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ClusterNames(BTreeMap<usize, String>);

impl ClusterNames {
    /// Parses a comma-separated list. An item without a number names the cluster after the previous
    /// item's.
    pub fn parse(text: &str) -> Self {
        let mut names = Self::default();
        let mut number = 0usize;
        for item in split_list(text) {
            let numbered = item.split_once('=').and_then(|(number, name)| {
                let number = number.trim().parse().ok().filter(|number| *number > 0)?;
                Some((number, name))
            });
            let (item_number, name) = numbered.unwrap_or((number.saturating_add(1), &item));
            names.set(item_number, name);
            number = item_number;
        }
        names
    }

    pub fn get(&self, number: usize) -> Option<&str> {
        self.0.get(&number).map(String::as_str)
    }

    /// Sets a cluster's name. An empty `name` removes it.
    pub fn set(&mut self, number: usize, name: &str) {
        match name.trim() {
            "" => self.0.remove(&number),
            name => self.0.insert(number, name.into()),
        };
    }

    /// The highest number that has a name.
    pub fn max_number(&self) -> Option<usize> {
        self.0.keys().next_back().copied()
    }
}

impl fmt::Display for ClusterNames {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let item = |(number, name)| quote_list_item(&format!("{number}={name}"));
        f.write_str(&Vec::from_iter(self.0.iter().map(item)).join(","))
    }
}
