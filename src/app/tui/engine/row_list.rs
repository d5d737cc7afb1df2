//! Filters and sorts the rows that the dataset pane lists.

use std::sync::Arc;

use rayon::prelude::*;

use super::request::Job;
use super::snapshot::RunSnapshot;
use crate::app::error::Result;
use crate::cache::Cached;
use crate::dataset::Dataset;
use crate::error::ListUse;
use crate::metrics::compute_centroids;
use crate::numeric::{PENDING, squared_distance};
use crate::settings::{Settings, Sort, SortBy};
use crate::table::Table;

#[derive(Clone, Default, PartialEq)]
struct RowQuery {
    sort: Option<Sort>,
    search_text: Option<String>,
    /// A 1-based cluster number.
    cluster_filter: Option<usize>,
}

#[derive(Default)]
pub(super) struct RowListCache(Cached<(Job, RowQuery, Option<u64>), Vec<u32>>);

impl RowListCache {
    /// Returns the row indices to list, or `None` for all rows in table order.
    pub fn list_rows(
        &mut self,
        job: &Job,
        table: &Table,
        data: &Dataset,
        run_snapshot: Option<&RunSnapshot>,
        settings: &Settings,
    ) -> Result<Option<Arc<Vec<u32>>>> {
        let explorer = &settings.explorer;
        let query = RowQuery {
            sort: explorer.sort.clone(),
            search_text: explorer.find.clone(),
            cluster_filter: settings.plot_settings.only,
        };
        let selected_rows = data
            .selection()
            .and_then(|selection| selection.selected_rows.as_deref());
        // Rows excluded one by one stay listed, so that they can be included again.
        let visible_rows = selected_rows
            .filter(|_| settings.rows.filter.is_some() || settings.rows.within.is_some());
        if query == RowQuery::default() && visible_rows.is_none() {
            return Ok(None);
        }
        let depends_on_labels = query.cluster_filter.is_some()
            || matches!(
                query.sort,
                Some(Sort {
                    by: SortBy::Cluster | SortBy::Fit,
                    ..
                })
            );
        let step = if depends_on_labels {
            run_snapshot.map(|run_snapshot| run_snapshot.step)
        } else {
            None
        };
        let builder = RowListBuilder {
            table,
            data,
            run_snapshot,
            visible_rows,
            excluded_rows: settings.rows.excluded.as_deref().unwrap_or_default(),
        };
        self.0
            .get_or_try_insert((job.clone(), query.clone(), step), || builder.build(&query))
            .map(Some)
    }
}

struct RowListBuilder<'a> {
    table: &'a Table,
    data: &'a Dataset,
    run_snapshot: Option<&'a RunSnapshot>,
    /// If set, only these rows and `excluded_rows` are listed.
    visible_rows: Option<&'a [u32]>,
    excluded_rows: &'a [usize],
}

impl RowListBuilder<'_> {
    /// Returns the row's cluster label, or `None` if the row is unused or not yet assigned.
    fn find_label(&self, row: usize) -> Option<usize> {
        let label = self.run_snapshot?.labels[self.data.used.point(row)?];
        (label != PENDING).then_some(label as usize)
    }

    /// Returns the indices of the table rows that pass the filters, sorted as `query` requests.
    /// Missing values sort last, and ties keep table order.
    fn build(&self, query: &RowQuery) -> Result<Vec<u32>> {
        let matches = query
            .search_text
            .as_deref()
            .map(|needle| self.table.mark_rows_containing(needle));
        let is_listed = |&row: &u32| {
            query
                .cluster_filter
                .is_none_or(|only| self.find_label(row as usize) == Some(only - 1))
                && matches.as_ref().is_none_or(|matches| matches[row as usize])
                && (self
                    .visible_rows
                    .is_none_or(|visible_rows| visible_rows.binary_search(&row).is_ok())
                    || self.excluded_rows.contains(&(row as usize)))
        };
        let mut rows: Vec<u32> = (0..self.table.len() as u32)
            .into_par_iter()
            .filter(is_listed)
            .collect();
        if let Some(sort) = &query.sort {
            let keys = self.compute_sort_keys(&sort.by)?;
            let sign = if sort.is_reversed { -1.0 } else { 1.0 };
            // Missing values sort last in both directions. Adding 0 normalises −0 to 0.
            let key = |row: u32| (keys[row as usize].is_nan(), sign * keys[row as usize] + 0.0);
            rows.par_sort_unstable_by(|&a, &b| {
                key(a)
                    .partial_cmp(&key(b))
                    .filter(|order| order.is_ne())
                    .unwrap_or(a.cmp(&b))
            });
        }
        Ok(rows)
    }

    /// Returns a numeric sort key for each row, or NaN for a row that has none.
    fn compute_sort_keys(&self, sort_by: &SortBy) -> Result<Vec<f64>> {
        let rows = 0..self.table.len();
        Ok(match (sort_by, self.run_snapshot) {
            (SortBy::Column(column), _) => self
                .table
                .compute_sort_keys(column.find(&self.table.names(), ListUse::Sort)?[0]),
            (SortBy::Fit, Some(run_snapshot)) => {
                let points = &self.data.points;
                let centroids =
                    compute_centroids(&run_snapshot.network, points, &run_snapshot.labels);
                let squared_error =
                    |row: usize| match (self.data.used.point(row), self.find_label(row)) {
                        (Some(point), Some(label)) if label < centroids.len() => {
                            squared_distance(&points.row(point), centroids.row(label))
                        }
                        (_, Some(_unknown)) => f64::MAX,
                        _ => f64::NAN,
                    };
                // Negate, so that the worst-fitting rows come first.
                rows.map(|row| -squared_error(row)).collect()
            }
            _ => rows
                .map(|row| self.find_label(row).map_or(f64::NAN, |label| label as f64))
                .collect(),
        })
    }
}
