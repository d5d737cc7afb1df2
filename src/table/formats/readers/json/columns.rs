//! The tree of keys that name the columns of a JSON table.
//!
//! A column is identified by its path of keys, and not by its name. So `"a.b"` and `"a": {"b"}` are
//! two columns, and a long key is stored once however many keys lie under it.

use foldhash::HashMap;

/// Every nested column repeats its parents' keys in its name, so those are truncated to this
/// length.
const MAX_PARENT_KEY_CHARACTERS: usize = 64;

/// The index of a node. The first nodes are roots, which keep keys of different origins apart.
pub(super) type NodeIndex = usize;
pub(super) const FIELD_ROOT: NodeIndex = 0;
pub(super) const ITEM_ROOT: NodeIndex = 1;
pub(super) const SEPARATE_COLUMN_ROOT: NodeIndex = 2;
const ROOT_COUNT: usize = 3;

#[derive(Default)]
struct Node {
    parent: NodeIndex,
    key: String,
    children: HashMap<String, NodeIndex>,
    /// Set once a scalar has been seen at this path.
    column: Option<usize>,
    /// The last row that had this key, and how many times it had it.
    occurrences: (usize, usize),
}

pub(super) struct ColumnTree {
    nodes: Vec<Node>,
    /// The node of each column, in the order in which they were first seen.
    columns: Vec<NodeIndex>,
    /// Records usually list their keys in the same order, so the node after this one is tried
    /// first.
    last_found: NodeIndex,
    /// The current row, from 1.
    row: usize,
}

impl Default for ColumnTree {
    fn default() -> Self {
        Self {
            nodes: Vec::from_iter((0..ROOT_COUNT).map(|_| Node::default())),
            columns: Vec::new(),
            last_found: ROOT_COUNT - 1,
            row: 0,
        }
    }
}

impl ColumnTree {
    pub fn column_count(&self) -> usize {
        self.columns.len()
    }

    pub fn begin_row(&mut self) {
        self.last_found = ROOT_COUNT - 1;
        self.row += 1;
    }

    /// Returns the node for a `key` of the current row. A key that the row repeats gets a suffix,
    /// as in `x_2`.
    pub fn visit_key(&mut self, parent: NodeIndex, key: &str) -> NodeIndex {
        let node = self.find_or_insert(parent, key);
        let (row, count) = self.nodes[node].occurrences;
        let count = if row == self.row { count + 1 } else { 1 };
        self.nodes[node].occurrences = (self.row, count);
        if count == 1 {
            node
        } else {
            self.visit_key(parent, &format!("{key}_{count}"))
        }
    }

    fn find_or_insert(&mut self, parent: NodeIndex, key: &str) -> NodeIndex {
        let next = self.last_found + 1;
        self.last_found = if self
            .nodes
            .get(next)
            .is_some_and(|node| node.parent == parent && node.key == key)
        {
            next
        } else if let Some(&existing) = self.nodes[parent].children.get(key) {
            existing
        } else {
            let index = self.nodes.len();
            self.nodes[parent].children.insert(key.into(), index);
            self.nodes.push(Node {
                parent,
                key: key.into(),
                ..Node::default()
            });
            index
        };
        self.last_found
    }

    /// Returns the column index of a node, adding a column if the node has none.
    pub fn get_column(&mut self, node: NodeIndex) -> usize {
        *self.nodes[node].column.get_or_insert_with(|| {
            self.columns.push(node);
            self.columns.len() - 1
        })
    }

    /// Adds the columns of `other`, and returns the index here of each of them.
    pub fn merge(&mut self, other: &Self) -> Vec<usize> {
        let mut node_map = Vec::from_iter(0..ROOT_COUNT);
        for node in &other.nodes[ROOT_COUNT..] {
            node_map.push(self.find_or_insert(node_map[node.parent], &node.key));
        }
        Vec::from_iter(
            other
                .columns
                .iter()
                .map(|&node| self.get_column(node_map[node])),
        )
    }

    /// The keys of a column's path joined by dots, as in `place.lat`. `rename` is given each
    /// key with its parent, and may replace it.
    pub fn get_name(
        &self,
        column: usize,
        rename: impl Fn(NodeIndex, &str) -> Option<String>,
    ) -> String {
        let mut keys = Vec::new();
        let mut index = self.columns[column];
        while index >= ROOT_COUNT {
            let Node { parent, key, .. } = &self.nodes[index];
            let max_characters = if keys.is_empty() {
                usize::MAX
            } else {
                MAX_PARENT_KEY_CHARACTERS
            };
            keys.push(
                rename(*parent, key).unwrap_or_else(|| key.chars().take(max_characters).collect()),
            );
            index = *parent;
        }
        keys.reverse();
        keys.join(".")
    }
}
