//! The CUDA templates of gpured, as text.

mod lang;

pub use lang::LANGUAGE;
