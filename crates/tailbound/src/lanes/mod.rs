//! Vector functions and random streams.
