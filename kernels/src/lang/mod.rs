/// What translated Rust needs before it: Rust's types, and their operations with Rust's results.
pub const LANGUAGE: &str = concat!(include_str!("base.cuh"), include_str!("integer.cuh"), include_str!("float.cuh"));
