/// What translated Rust needs before it: Rust's types, and their operations with Rust's results.
pub const LANGUAGE: &str = include_str!("base.cuh");
