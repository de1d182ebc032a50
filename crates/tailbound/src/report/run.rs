//! A run's results as text.
