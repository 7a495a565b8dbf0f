//! Conversions: which ones D allows, and the nodes that carry them out.

mod cast;
mod coerce;
mod common_type;
mod condition;
mod covariance;
mod implicit;
mod string;
mod types;
mod unique;
mod value_range;

pub(crate) use string::{code_unit, unit_size};
pub(crate) use value_range::integer_value;

/// How well a value fits a type, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    None,
    Convert,
    /// Only qualifiers differ.
    Const,
    Exact,
}

impl Match {
    /// This level if `condition` holds, and no match otherwise.
    pub(crate) fn when(self, condition: bool) -> Match {
        if condition { self } else { Match::None }
    }

    pub(crate) fn is_some(self) -> bool {
        self != Match::None
    }

    pub(crate) fn or_else(self, other: impl FnOnce() -> Match) -> Match {
        if self.is_some() { self } else { other() }
    }
}

/// How many `alias this` steps one conversion may take, which also ends cycles of them.
const MAX_ALIAS_THIS_STEPS: usize = 32;
