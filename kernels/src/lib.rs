//! The CUDA templates of gpured, as text.
