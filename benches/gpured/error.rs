//! The benchmark only prints its errors, so any kind will do.

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
