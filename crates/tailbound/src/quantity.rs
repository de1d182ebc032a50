//! Validated numbers.
