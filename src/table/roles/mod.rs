//! Column roles: feature, class or unused.
//!
//! `infer` assigns each column a `role`, using the rules in `datetime`, `identifier`, `class` and
//! `earlier_output`, which match on its `name`. `overrides` then applies the user's `column_list`s.
//!
//! Every rule requires two pieces of evidence, such as a name and matching values, because dropping
//! a real feature is as harmful as clustering on a row number.

mod class;
mod column_list;
mod datetime;
mod earlier_output;
mod identifier;
mod infer;
mod name;
mod overrides;
mod role;

pub use column_list::ColumnList;
pub(crate) use column_list::{quote_list_item, split_list};
pub(crate) use earlier_output::{CLUSTER_COLUMN, REASON_COLUMN, SCORE_COLUMN};
pub(crate) use infer::infer_roles;
pub(crate) use name::ColumnName;
pub(crate) use overrides::Roles;
pub use overrides::{ClassChoice, Columns, Missing};
pub(crate) use role::ScaleOverride;
pub use role::{Reason, Role, Verdict};
