//! Maps rows to colours by cluster, by class or by misclassification.

use std::sync::Arc;

use super::cluster_colours::ClusterColours;
use super::palette::{ColourRole, PALETTE};
use super::projection::Projection2d;
use crate::dataset::ClassLabels;
use crate::numeric::{UNKNOWN, find_first_max};
use crate::profile::Agreement;
use crate::text::format_count;

/// A category code for each point, and the colour of each code.
pub(crate) struct ColourMapping {
    pub codes: Arc<Vec<u32>>,
    pub colour_roles: Vec<ColourRole>,
    pub legend: Vec<(ColourRole, String)>,
}

impl ColourMapping {
    pub fn from_clusters(labels: Arc<Vec<u32>>, cluster_colours: &ClusterColours) -> Self {
        // Count clusters from the labels, since rows can have labels before there are prototypes.
        let cluster_count = labels
            .iter()
            .map(|&label| if label < UNKNOWN { label + 1 } else { 0 })
            .max()
            .unwrap_or(0);
        Self {
            codes: labels,
            colour_roles: (0..cluster_count)
                .map(|cluster| cluster_colours.get_colour_role(cluster))
                .collect(),
            legend: Vec::new(),
        }
    }

    /// Colours rows by class, with a legend. If the classes outnumber the palette, their centroids
    /// in `projection` determine which share a colour.
    pub fn from_classes(class: &ClassLabels, projection: &Projection2d) -> Self {
        let class_count = class.values.len();
        let mut cluster_colours = ClusterColours::default();
        if class_count > PALETTE.len() {
            cluster_colours = cluster_colours.assign_distinct_colours(
                &projection.compute_centroids(&class.codes, class_count),
                projection,
            );
        }
        let colour_roles: Vec<ColourRole> = (0..class_count as u32)
            .map(|code| cluster_colours.get_colour_role(code))
            .collect();
        Self {
            codes: Arc::new(class.codes.clone()),
            legend: colour_roles
                .iter()
                .copied()
                .zip(class.values.iter().cloned())
                .collect(),
            colour_roles,
        }
    }

    /// Highlights the rows whose class differs from the majority class of their cluster.
    pub fn from_misclassifications(
        class: &ClassLabels,
        labels: &[u32],
        cluster_count: usize,
    ) -> Self {
        let find_majority_class = |counts: &Vec<usize>| {
            find_first_max((0..).zip(counts.iter().map(|&count| count as f64)))
                .map(|(class, _)| class)
        };
        let majority_classes: Vec<Option<u32>> = Agreement::new(class, labels, cluster_count)
            .cross_table
            .iter()
            .take(cluster_count)
            .map(find_majority_class)
            .collect();
        let is_misclassified = |(&label, &code): (&u32, &u32)| {
            code != ClassLabels::MISSING
                && majority_classes
                    .get(label as usize)
                    .is_some_and(|majority_classes| *majority_classes != Some(code))
        };
        let codes: Vec<u32> = labels
            .iter()
            .zip(&class.codes)
            .map(is_misclassified)
            .map(u32::from)
            .collect();
        let error_count = codes.iter().sum::<u32>() as usize;
        let legend = vec![(
            ColourRole::Bad,
            format!(
                "{} not of their cluster's {}",
                format_count(error_count, "row"),
                class.name
            ),
        )];
        Self {
            codes: Arc::new(codes),
            colour_roles: vec![ColourRole::Faint, ColourRole::Bad],
            legend,
        }
    }

    /// Returns the colour for `code`. One without an entry is faint, unless it is `UNKNOWN`.
    pub fn get_colour_role(&self, code: u32) -> ColourRole {
        self.colour_roles
            .get(code as usize)
            .copied()
            .unwrap_or(if code == UNKNOWN {
                ColourRole::Unknown
            } else {
                ColourRole::Faint
            })
    }
}
