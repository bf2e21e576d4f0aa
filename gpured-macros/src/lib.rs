//! The procedural macros of gpured.
