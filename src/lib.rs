//! A safe, complete BLAS for NVIDIA GPUs and the CPU.
