//! Readers of sampler output, tables and model files.
