//! Column roles, and the reasons for them.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::text::format_count;

/// What a column is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Used for clustering.
    Feature,
    /// Ground-truth labels that clusters are compared with. Never used for clustering.
    Class,
    /// Not used.
    #[doc(alias("Unused"))]
    LeftOut,
}

/// A column's role, and why it has it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[doc(alias("RoleAssignment"))]
pub struct Verdict {
    /// What the column is used for.
    pub role: Role,
    /// Why it has that role.
    pub reason: Reason,
}

impl Verdict {
    pub(crate) fn feature(reason: Reason) -> Self {
        Self {
            role: Role::Feature,
            reason,
        }
    }

    pub(crate) fn class(reason: Reason) -> Self {
        Self {
            role: Role::Class,
            reason,
        }
    }

    pub(crate) fn unused(reason: Reason) -> Self {
        Self {
            role: Role::LeftOut,
            reason,
        }
    }
}

/// Why a column has its role. It displays and serialises as a few words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("RoleReason"))]
pub enum Reason {
    /// It is numeric.
    Numbers,
    /// It is binary, with only 0 and 1.
    Bits,
    /// It holds yes and no, or true and false.
    YesNo,
    /// It is categorical, and is one-hot encoded because the table has no numeric features.
    OneHot,
    /// It is categorical, and is significantly associated with another column.
    RelatedCategory,
    /// No test finds a significant association with another feature, and it is unimodal.
    Unrelated,
    /// It was selected as a feature that gets only the base scaling.
    AsIs,
    /// It was selected as a log-transformed feature.
    Logged,
    /// It is constant, but is a pixel of a bitmap.
    ConstantBit,
    /// The table has no rows yet.
    ToBeDrawn,
    /// All of its cells are missing.
    Empty,
    /// More than half of its cells are missing.
    MostlyEmpty,
    /// It is constant.
    Constant,
    /// It holds dates or times.
    Dates,
    /// It holds years.
    Years,
    /// It identifies the rows.
    Id,
    /// Its numbers are nominal codes, such as postal codes.
    Code,
    /// It holds durations.
    Durations,
    /// It holds the labels of an ordinal rating scale.
    Ratings,
    /// It is the last column that an ARFF file declares to hold categories.
    LastNominal,
    /// The file declares it to be the class.
    DeclaredClass,
    /// The file declares that it is not a feature.
    DeclaredExcluded,
    /// It holds formulas that were saved without their results.
    UncachedFormulas,
    /// It names the file or the list that each row came from.
    Source,
    /// An earlier run of alike added it: cluster labels, or outlier scores and their reasons.
    EarlierOutput,
    /// It holds row numbers.
    RowNumber,
    /// It holds text that seldom repeats.
    FreeText,
    /// It holds both text and numbers.
    TextAndNumbers,
    /// It is categorical text.
    Category {
        /// The number of distinct values.
        levels: usize,
    },
    /// The file declares its numbers to be codes for categories.
    CodedCategory,
    /// Its name is that of a class.
    NamedLikeClass,
    /// It is named like a class, but another column was chosen as the class, or none was.
    NamedLikeAnswer,
    /// It is a first or last column of a few integer codes, in a table without a header.
    CodesAtEdge,
    /// It would be the class, but has too many values.
    TooManyValues,
    /// It was chosen as a feature.
    Chosen,
    /// Other columns were chosen as the features.
    NotChosen,
    /// It is in the list of columns to ignore.
    Ignored,
    /// It was chosen as the class.
    ChosenClass,
    /// Another class was chosen, or none.
    NotChosenClass,
    /// A model has a feature from it.
    InModel,
    /// A model has no feature from it.
    NotInModel,
}

/// The user's override of one column's automatic preprocessing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ScaleOverride {
    AsIs,
    Log,
}

impl Reason {
    pub(crate) fn scale_override(self) -> Option<ScaleOverride> {
        match self {
            Self::AsIs => Some(ScaleOverride::AsIs),
            Self::Logged => Some(ScaleOverride::Log),
            _ => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Numbers => "numbers",
            Self::Bits => "0 and 1",
            Self::YesNo => "yes and no, as 1 and 0",
            Self::OneHot => "one-hot encoded, as the table has no numbers",
            Self::RelatedCategory => "categories related to other columns",
            Self::Unrelated => "tests as unrelated to every other feature",
            Self::AsIs => "named in --as-is",
            Self::Logged => "named in --log",
            Self::ConstantBit => "constant, but part of a bitmap",
            Self::ToBeDrawn => "to be drawn by hand",
            Self::Empty => "empty",
            Self::MostlyEmpty => "mostly empty",
            Self::Constant => "constant",
            Self::Dates => "dates or times",
            Self::Years => "years",
            Self::Id => "an ID",
            Self::Code => "a code",
            Self::Durations => "durations",
            Self::Ratings => "rating labels, numbered from 1",
            Self::LastNominal => "the last nominal attribute",
            Self::DeclaredClass => "declared as the class",
            Self::DeclaredExcluded => "declared as no feature",
            Self::UncachedFormulas => "formulas with no saved result",
            Self::Source => "where each row came from",
            Self::EarlierOutput => "added by an earlier run",
            Self::RowNumber => "a row number",
            Self::FreeText => "names or free text",
            Self::TextAndNumbers => "text with numbers among it",
            Self::Category { levels } => {
                return write!(f, "text with {}", format_count(*levels, "value"));
            }
            Self::CodedCategory => "text with codes for its values",
            Self::NamedLikeClass => "named like a class",
            Self::NamedLikeAnswer => "named like a target variable",
            Self::CodesAtEdge => "a few integer codes in the first or last column",
            Self::TooManyValues => "too many values for a class",
            Self::Chosen => "named in --columns",
            Self::NotChosen => "not in --columns",
            Self::Ignored => "named in --ignore",
            Self::ChosenClass => "named in --class",
            Self::NotChosenClass => "not the --class",
            Self::InModel => "in the model",
            Self::NotInModel => "not in the model",
        })
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
