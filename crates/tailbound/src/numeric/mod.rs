//! Searches, sums and scalar special functions.
