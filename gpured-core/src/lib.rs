//! The types and back ends of gpured.
