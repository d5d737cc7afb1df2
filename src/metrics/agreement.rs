//! Agreement between two clusterings: contingency counts, the adjusted Rand index and cluster
//! matching.

use std::collections::{BTreeMap, HashSet};

use crate::numeric::{PENDING, UNKNOWN};

/// Pairs of labels below this are counted in an array, which is quicker than a map.
const DENSE_LABEL_LIMIT: usize = 128;

/// Returns the sparse contingency table: the row count of each label pair. Skips rows that are
/// `PENDING` on either side.
pub(crate) fn count_label_pairs(first: &[u32], second: &[u32]) -> BTreeMap<(u32, u32), usize> {
    let mut dense_counts = vec![0; DENSE_LABEL_LIMIT * DENSE_LABEL_LIMIT];
    let mut pairs = BTreeMap::new();
    for (&a, &b) in first.iter().zip(second) {
        if (a.max(b) as usize) < DENSE_LABEL_LIMIT {
            dense_counts[a as usize * DENSE_LABEL_LIMIT + b as usize] += 1;
        } else if a != PENDING && b != PENDING {
            *pairs.entry((a, b)).or_insert(0) += 1;
        }
    }
    for (cell, count) in dense_counts.into_iter().enumerate() {
        if count > 0 {
            pairs.insert(
                (
                    (cell / DENSE_LABEL_LIMIT) as u32,
                    (cell % DENSE_LABEL_LIMIT) as u32,
                ),
                count,
            );
        }
    }
    pairs
}

/// Returns Hubert and Arabie's adjusted Rand index: 1 for identical partitions, about 0 for
/// independent ones.
pub(crate) fn compute_adjusted_rand_index(contingency: &BTreeMap<(u32, u32), usize>) -> f64 {
    let count_pairs = |count: usize| count as f64 * (count as f64 - 1.0) / 2.0;
    let count_pairs_within = |get_label: fn(&(u32, u32)) -> u32| {
        let mut sizes = BTreeMap::new();
        for (labels, count) in contingency {
            *sizes.entry(get_label(labels)).or_insert(0) += count;
        }
        sizes.into_values().map(count_pairs).sum::<f64>()
    };
    let first_pairs = count_pairs_within(|labels| labels.0);
    let second_pairs = count_pairs_within(|labels| labels.1);
    let shared_pairs = contingency.values().copied().map(count_pairs).sum::<f64>();
    if shared_pairs == first_pairs && shared_pairs == second_pairs {
        return 1.0;
    }
    let expected = first_pairs * second_pairs / count_pairs(contingency.values().sum());
    (shared_pairs - expected) / ((first_pairs + second_pairs) / 2.0 - expected)
}

/// Matches each cluster of `new` to at most one cluster of `old`, greedily by the number of shared
/// rows.
pub(crate) fn match_clusters(old: &[u32], new: &[u32], cluster_count: usize) -> Vec<Option<u32>> {
    let mut pairs: Vec<_> = count_label_pairs(old, new)
        .into_iter()
        .filter(|((old, new), _)| *old < UNKNOWN && (*new as usize) < cluster_count)
        .collect();
    pairs.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let mut matches = vec![None; cluster_count];
    let mut matched_old_clusters = HashSet::new();
    for ((old, new), _) in pairs {
        if matches[new as usize].is_none() && matched_old_clusters.insert(old) {
            matches[new as usize] = Some(old);
        }
    }
    matches
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::assert_close;

    fn compare_labels(first: &[u32], second: &[u32]) -> f64 {
        compute_adjusted_rand_index(&count_label_pairs(first, second))
    }

    #[test]
    fn adjusted_rand_index_subtracts_the_expected_agreement() {
        // Of 15 pairs, 6 share a cluster in the first partition, 3 in the second and 2 in both. The
        // expected count is 6 · 3 / 15 = 1.2, so the index is (2 − 1.2) / ((6 + 3) / 2 − 1.2).
        assert_close(
            &[compare_labels(&[0, 0, 0, 1, 1, 1], &[0, 0, 1, 1, 2, 2])],
            &[8.0 / 33.0],
        );
        // Of 6 pairs, 2, 2 and 0: (0 − 2/3) / (2 − 2/3).
        assert_close(&[compare_labels(&[0, 0, 1, 1], &[0, 1, 0, 1])], &[-0.5]);
    }

    #[test]
    fn adjusted_rand_index_ignores_numbering_and_pending_rows() {
        assert_eq!(
            compare_labels(&[0, 0, 1, 1, 1], &[500, 500, 0, 0, PENDING]),
            1.0
        );
        // With one cluster on both sides, the formula is 0 / 0.
        assert_eq!(compare_labels(&[0, 0, 0], &[1, 1, 1]), 1.0);
    }

    #[test]
    fn clusters_are_matched_one_to_one_by_shared_row_count() {
        // Old cluster 0 shares one row with new cluster 1, and two with new cluster 2.
        let matches = match_clusters(&[0, 0, 0, 1, 1], &[1, 2, 2, 0, 0], 3);
        assert_eq!(matches, [Some(1), None, Some(0)]);
    }
}
