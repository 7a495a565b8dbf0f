//! Types: from their syntax, and their sizes, default values and properties.

mod default;
mod layout;
mod property;
mod resolve;

pub(crate) use resolve::basic_of;
