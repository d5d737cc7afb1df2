//! The declaration of every setting. Flags, the parameter bar, `:` commands, lessons and the
//! printed command line are all generated from this table, and no other code parses or formats
//! settings.

use super::field::{AnyField, Field};
use super::sections::{ParentCluster, PinnedResult};
use super::text_parsers;
use super::text_parsers::{TextParser, from_str_parser};
use super::value_parser::{
    FloatRange, GridParser, Increment, IntRange, KeywordParser, MergeModeParser, OverlayListParser,
    ParseError, list_variants,
};
use crate::cluster::{
    ALPHA_RANGE, Algorithm, BETA_RANGE, BITS_RANGE, EPOCHS_RANGE, NEIGHBOUR_COUNT_RANGE,
    PROTOTYPE_COUNT_RANGE, RADIUS_RANGE, SHRINKAGE_RANGE, UNIT_RANGE,
};
use crate::error::Parameter;
use crate::preprocess::Scaling;
use crate::table::{DecimalMark, Missing};
use crate::timeline::Position;

/// The headings that the help lists settings under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum Group {
    Algorithm,
    Columns,
    Rows,
    Reading,
    Plot,
    Explorer,
}

struct Flag {
    name: &'static str,
    group: Group,
    parameter: Option<Parameter>,
    help: &'static str,
    field: &'static dyn AnyField,
}

/// Each entry has a key, its flag name, its field, its value parser and its help text. The parser
/// holds the valid range. `as Parameter` marks a key that sets the [`Parameter`] of the same name.
macro_rules! flags {
    ($($group:ident {
        $($key:ident $(as $parameter:ident)? $name:literal $($field:ident).+ = $parser:expr, $help:literal;)*
    })*) => {
        /// Names a setting.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Key { $($(#[doc = $help] $key,)*)* }

        impl Key {
            pub(crate) const ALL: &[Self] = &[$($(Self::$key,)*)*];
        }

        impl From<Parameter> for Key {
            fn from(parameter: Parameter) -> Self {
                match parameter { $($($($parameter::$key => Self::$key,)?)*)* }
            }
        }

        static FLAGS: &[Flag] = &[$($(Flag {
            name: $name,
            group: Group::$group,
            parameter: [$($parameter::$key)?].first().copied(),
            help: $help,
            field: &Field {
                parser: $parser,
                get: |settings| &settings.$($field).+,
                get_mut: |settings| &mut settings.$($field).+,
            },
        },)*)*];
    };
}

const ON_OFF: KeywordParser<bool> = KeywordParser(|| vec![("on", true), ("off", false)]);
const YES_NO: KeywordParser<bool> = KeywordParser(|| vec![("yes", true), ("no", false)]);
const SCALES: KeywordParser<Scaling> = KeywordParser(|| {
    vec![
        ("auto", Scaling::Auto),
        ("range", Scaling::Range),
        ("standard", Scaling::Standard),
        ("none", Scaling::None),
    ]
});
const MISSING_POLICIES: KeywordParser<Missing> = KeywordParser(|| {
    vec![
        ("keep", Missing::Keep),
        ("skip", Missing::Skip),
        ("mean", Missing::Mean),
    ]
});
const DECIMAL_MARKS: KeywordParser<DecimalMark> =
    KeywordParser(|| vec![(".", DecimalMark::Point), (",", DecimalMark::Comma)]);
const PIN: TextParser<Box<PinnedResult>> = TextParser {
    placeholder: "FLAGS",
    separator: None,
    parse: |text| Ok(Box::new(text.parse()?)),
    format: |pin| pin.settings.format_flags(pin.position),
};

const WITHIN: TextParser<Box<ParentCluster>> = TextParser {
    placeholder: "'N FLAGS'",
    separator: None,
    parse: |text| {
        let (cluster, flags) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        let Some(cluster) = cluster.parse().ok().filter(|cluster| *cluster > 0) else {
            return Err(ParseError::Expected(
                "a cluster's number, and any flags, as in '2 -k 3'".into(),
            ));
        };
        Ok(Box::new(ParentCluster {
            cluster,
            settings: flags.parse()?,
        }))
    },
    format: |within| {
        format!(
            "{} {}",
            within.cluster,
            within.settings.format_flags(Position::End)
        )
        .trim_end()
        .into()
    },
};

flags! {
    Algorithm {
        Algorithm "algorithm" algorithm = text_parsers::ALGORITHM,
            "The algorithm; chosen among refined, mixture and linked if not given";
        K as Parameter "k" hyperparameters.k = IntRange(PROTOTYPE_COUNT_RANGE),
            "The number of clusters or neurons; chosen from the data if not given";
        Rho as Parameter "rho" hyperparameters.rho = FloatRange(UNIT_RANGE, Increment::Fixed(0.05)),
            "ART's vigilance: the similarity that a row needs to join a category";
        Alpha as Parameter "alpha" hyperparameters.alpha = FloatRange(ALPHA_RANGE, Increment::Tenfold),
            "Fuzzy ART's choice parameter";
        Beta as Parameter "beta" hyperparameters.beta = FloatRange(BETA_RANGE, Increment::Fixed(0.1)),
            "ART1's choice parameter, and Fuzzy ART's learning rate";
        Radius as Parameter "radius" hyperparameters.radius = FloatRange(RADIUS_RANGE, Increment::Fixed(0.5)),
            "The initial neighbourhood radius; 0 is winner takes all";
        Rate as Parameter "rate" hyperparameters.rate = FloatRange(UNIT_RANGE, Increment::Fixed(0.05)),
            "The initial learning rate of kohonen and som";
        Grid as Parameter "grid" hyperparameters.grid = GridParser,
            "A lattice of neurons, in place of a chain of k; 8x8 for a som that has neither";
        Ring as Parameter "ring" hyperparameters.ring = ON_OFF,
            "Join the ends of a som's chain, or the sides of its grid";
        Neighbourhood as Parameter "neighbourhood" hyperparameters.neighbourhood = KeywordParser(list_variants),
            "How the update falls off with lattice distance from the winner";
        Decay as Parameter "decay" hyperparameters.decay = KeywordParser(list_variants),
            "Whether the rate and the radius shrink over the run";
        Normalise as Parameter "normalise" hyperparameters.normalise = ON_OFF,
            "Whether kohonen scales weights and rows to length 1";
        Bits as Parameter "bits" hyperparameters.bits = IntRange(BITS_RANGE),
            "The number of bits in which ART1 encodes a continuous feature";
        MaxCategories as Parameter "max-categories" hyperparameters.max_categories = IntRange(PROTOTYPE_COUNT_RANGE),
            "The maximum number of categories that ART creates";
        Pooling as Parameter "pooling" hyperparameters.pooling = FloatRange(SHRINKAGE_RANGE, Increment::Fixed(5.0)),
            "A mixture's shrinkage towards the pooled covariance, in rows per dimension";
        Neighbours as Parameter "neighbours" hyperparameters.neighbours = IntRange(NEIGHBOUR_COUNT_RANGE),
            "Neighbours per row in the graph that links prototypes; fewer give fewer links";
        Join as Parameter "join" hyperparameters.join = MergeModeParser,
            "Merge the neurons or categories into N clusters, which become the labels";
        Init as Parameter "init" hyperparameters.init = KeywordParser(list_variants),
            "How the initial prototypes are chosen";
        Start as Parameter "start" start = text_parsers::START,
            "The initial prototypes: points such as '2,10;5,8', a table, or a model";
        Order as Parameter "order" hyperparameters.order = KeywordParser(list_variants),
            "The order in which rows are presented";
        Epochs as Parameter "epochs" hyperparameters.epochs = IntRange(EPOCHS_RANGE),
            "The maximum number of passes over the rows";
        Seed as Parameter "seed" hyperparameters.seed = IntRange(0..=u64::MAX),
            "The seed of every random choice";
    }
    Columns {
        Scale as Parameter "scale" scale = SCALES,
            "How features are scaled";
        Columns "columns" columns.features = text_parsers::COLUMN_LIST,
            "The features, by name or position from 1";
        Ignore "ignore" columns.ignore = text_parsers::COLUMN_LIST,
            "Columns not to use as features";
        AsIs "as-is" columns.as_is = text_parsers::COLUMN_LIST,
            "Columns to use as features, which --scale auto leaves as they are";
        Log "log" columns.log = text_parsers::COLUMN_LIST,
            "Columns to use as features, which --scale auto log-transforms";
        Class "class" columns.class = text_parsers::CLASS,
            "The column to compare the clusters with, or none";
        Missing "missing" columns.missing = MISSING_POLICIES,
            "Impute missing values from similar rows, skip their rows, or impute the column's mean";
    }
    Rows {
        Where "where" rows.filter = text_parsers::FILTER,
            "Use only the rows that pass a filter, such as 'price > 1000 and cut = Ideal'";
        Aside "aside" rows.excluded = text_parsers::ROWS,
            "Rows to exclude, by their numbers";
        Within "within" rows.within = WITHIN,
            "Use only cluster N of the result that these flags give, such as '2 -k 3'";
        Names "names" names = text_parsers::CLUSTER_NAMES,
            "The clusters' names, which become their labels, such as small,large or 2=large";
        RowNames "row-names" columns.row_names = text_parsers::ONE_COLUMN,
            "The column that names the rows; inferred if not given";
        Edits "edits" edits = text_parsers::EDITS,
            "Changes to the rows, such as 'add 1,2;move 5 3,4;delete 7'; the file stays as it is";
    }
    Reading {
        Sheet "sheet" reading.sheet = TextParser { placeholder: "NAME", ..text_parsers::PLAIN_TEXT },
            "A workbook's sheet, by name or number; the largest if not given";
        Delimiter "delimiter" reading.delimiter = from_str_parser("CHAR"),
            "What separates cells: a character, tab or space";
        Decimal "decimal" reading.decimal = DECIMAL_MARKS,
            "The decimal mark";
        Header "header" reading.header = YES_NO,
            "Whether the first row names the columns";
        Encoding "encoding" reading.encoding = from_str_parser("NAME"),
            "The file's encoding, such as windows-1250";
        Gaps "gaps" reading.gaps = text_parsers::MISSING_VALUE_CODES,
            "More missing-value codes for every column, such as 98,99,refused";
    }
    Plot {
        Axes "axes" plot_settings.axes = text_parsers::AXES,
            "The two features to plot, in place of principal components";
        Plane "plane" plot_settings.plane = KeywordParser(list_variants),
            "Plot the principal components, or the plane that best separates the clusters";
        Window "window" plot_settings.window = text_parsers::WINDOW,
            "The part of the plane to plot";
        Show "show" plot_settings.overlays = OverlayListParser,
            "Overlays on the plot; guides if not given";
        Colour "colour" plot_settings.colour = KeywordParser(list_variants),
            "What the rows' colours stand for";
        Only "only" plot_settings.only = IntRange(PROTOTYPE_COUNT_RANGE),
            "Show this cluster alone";
        Probe "probe" plot_settings.probe = text_parsers::PROBE,
            "A row to ask the network about, in the file's units";
        Marks "marks" plot_settings.marks = KeywordParser(list_variants),
            "What the plot is drawn with";
        Paper "paper" plot_settings.background = KeywordParser(list_variants),
            "The terminal's background, for the tint of regions; by COLORFGBG, or else dark";
    }
    Explorer {
        View "view" explorer.view = KeywordParser(list_variants),
            "The view to open";
        Present "present" explorer.present = ON_OFF,
            "The presentation layout, for a lecture room";
        Pin "pin" explorer.pin = PIN,
            "The result to compare with, such as '-a kmeans -k 4'";
        Sort "sort" explorer.sort = text_parsers::SORT,
            "Sort the dataset by a column, by cluster or by fit; a leading - reverses it";
        Find "find" explorer.find = text_parsers::PLAIN_TEXT,
            "List only the rows that contain this text";
        BitmapWidth "bitmap-width" explorer.bitmap_width = IntRange(1..=4096),
            "Pixels in one line of a bitmap";
        Mouse "mouse" explorer.mouse = ON_OFF,
            "Take clicks, drags and the wheel, which stops the terminal selecting text";
    }
}

impl Key {
    /// The settings of the terminal and presentation setup, which a lesson's pages do not store.
    pub(crate) const TERMINAL_KEYS: [Self; 4] =
        [Self::Marks, Self::Paper, Self::Present, Self::Mouse];

    fn declaration(self) -> &'static Flag {
        &FLAGS[self as usize]
    }

    pub(super) fn field(self) -> &'static dyn AnyField {
        self.declaration().field
    }

    /// The flag's name, without dashes.
    pub fn name(self) -> &'static str {
        self.declaration().name
    }

    /// Returns the caption of a parameter of `algorithm`, for the parameter bar and traces.
    pub(crate) fn caption(self, algorithm: Algorithm) -> &'static str {
        match self {
            Self::Rho => "ρ vigilance",
            Self::Alpha => "α choice",
            Self::Beta if algorithm == Algorithm::Art1 => "β choice",
            Self::Beta => "β rate",
            Self::Rate => "η rate",
            Self::MaxCategories => "max",
            _ => self.name(),
        }
    }

    pub(crate) fn group(self) -> Group {
        self.declaration().group
    }

    pub(crate) fn parameter(self) -> Option<Parameter> {
        self.declaration().parameter
    }

    pub(crate) fn help(self) -> &'static str {
        self.declaration().help
    }

    pub(crate) fn placeholder(self) -> String {
        self.field().placeholder()
    }

    /// Returns the values that tab completion offers.
    pub(crate) fn completions(self) -> Vec<&'static str> {
        self.field().completions()
    }

    pub(crate) fn short_flag(self) -> Option<char> {
        match self {
            Self::Algorithm => Some('a'),
            Self::K => Some('k'),
            _ => None,
        }
    }

    /// The flag as it is typed.
    pub(crate) fn flag(self) -> String {
        self.short_flag().map_or_else(
            || format!("--{}", self.name()),
            |letter| format!("-{letter}"),
        )
    }

    /// Whether its value names columns.
    pub(crate) fn is_column_valued(self) -> bool {
        use Key::*;
        matches!(
            self,
            Columns | Ignore | AsIs | Log | Class | Where | RowNames | Axes | Sort
        )
    }

    /// Whether the clustering depends on it.
    pub(crate) fn affects_result(self) -> bool {
        !matches!(self.group(), Group::Plot | Group::Explorer) && self != Self::Names
    }

    /// Whether it decides which rows and cells the table has.
    pub(crate) fn affects_table(self) -> bool {
        self.group() == Group::Reading || self == Self::Edits
    }

    /// False for a parameter of other algorithms.
    pub(crate) fn applies_to(self, algorithm: Algorithm) -> bool {
        self.parameter()
            .is_none_or(|parameter| algorithm.accepts_parameter(parameter))
    }

    /// Returns the settings that become invalid when this one changes.
    pub(crate) fn dependents(self) -> &'static [Self] {
        match self {
            Self::K => &[Self::Grid, Self::Start, Self::Only],
            Self::Grid => &[Self::K, Self::Start, Self::Only],
            Self::Start => &[Self::K, Self::Grid, Self::Only],
            Self::Init | Self::Bits => &[Self::Start],
            // β has another meaning in each network that has one.
            Self::Algorithm => &[Self::Beta, Self::Only],
            Self::Axes | Self::Plane => &[Self::Window],
            // The remaining rows may all have one class, and the class column is then dropped.
            Self::Where | Self::Within => &[
                Self::Colour,
                Self::Start,
                Self::Axes,
                Self::Window,
                Self::Probe,
                Self::Only,
            ],
            Self::Join => &[Self::Only],
            Self::Scale => &[Self::Log],
            Self::Columns
            | Self::Ignore
            | Self::AsIs
            | Self::Log
            | Self::Delimiter
            | Self::Header => &[
                Self::Start,
                Self::Axes,
                Self::Window,
                Self::Probe,
                Self::Only,
            ],
            Self::Sheet => &[
                Self::Columns,
                Self::Ignore,
                Self::AsIs,
                Self::Log,
                Self::Class,
                Self::Edits,
                Self::Where,
                Self::Aside,
                Self::Within,
                Self::RowNames,
                Self::Sort,
                Self::Start,
                Self::Axes,
                Self::Window,
                Self::Probe,
                Self::Only,
            ],
            Self::Class => &[Self::Colour],
            _ => &[],
        }
    }
}
