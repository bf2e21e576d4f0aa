//! The types and back ends of gpured.

pub mod lang;
pub mod operator;
