/// The result of a call to the driver or to NVRTC.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why such a call failed. Each variant becomes the one of `gpured::Error` that has its name and fields.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "`gpured::Error` describes them")]
pub enum Error {
    #[error("{reason}")]
    Unavailable { reason: String },
    #[error("cannot allocate {requested} bytes on {device}")]
    OutOfMemory { device: String, requested: u128, free: Option<usize>, total: Option<usize> },
    #[error("{reason}")]
    Unsupported { reason: String },
    #[error("{call} failed: {message}")]
    Cuda { call: &'static str, message: String },
}
