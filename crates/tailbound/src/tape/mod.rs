//! The block interpreter.
