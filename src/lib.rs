//! Reductions with your own Rust operators on CUDA GPUs.
