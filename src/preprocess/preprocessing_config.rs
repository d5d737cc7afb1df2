//! Preprocessing options: the requested scaling, and the configuration that an algorithm resolves
//! it to.

/// How features are scaled to be comparable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaling {
    /// Automatic preprocessing of skewness, extreme values, categorical columns, near-duplicates
    /// and shared units. A small or clean table is scaled as by `Range`, or for Kohonen's network
    /// as by `Standard`.
    Auto,
    /// Min-max scaling: each feature ranges from 0 to 1.
    #[doc(alias("min_max"))]
    Range,
    /// Standardisation: each feature has mean 0 and variance 1.
    #[doc(alias("z_score"))]
    Standard,
    /// The features keep their original units.
    None,
    /// As `Range`, except that binary features are unchanged.
    RangeOrBits,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PreprocessingConfig {
    /// The scaling of a feature that needs no adjustment. It is never `Auto`.
    pub base_scaling: Scaling,
    pub auto_level: AutoLevel,
}

/// How much automatic preprocessing is applied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum AutoLevel {
    None,
    /// No continuous feature is dropped, clipped or down-weighted, since a novelty detector must
    /// see the outliers.
    KeepOutliers,
    Full,
}

impl PreprocessingConfig {
    /// Returns a configuration with `base_scaling` and no automatic preprocessing.
    pub const fn from_scaling(base_scaling: Scaling) -> Self {
        Self {
            base_scaling,
            auto_level: AutoLevel::None,
        }
    }

    pub const fn auto(scaling: Scaling, auto_level: AutoLevel) -> Self {
        Self {
            base_scaling: scaling,
            auto_level,
        }
    }

    /// The `Scaling` option that selects this configuration.
    pub fn to_scaling(self) -> Scaling {
        if self.auto_level == AutoLevel::None {
            self.base_scaling
        } else {
            Scaling::Auto
        }
    }
}
