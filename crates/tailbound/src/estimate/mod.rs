//! From a model to an error bar.
