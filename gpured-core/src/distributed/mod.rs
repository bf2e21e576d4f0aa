//! Calls whose items do not all lie on one device at once.

pub mod partial;
pub mod streamed;
