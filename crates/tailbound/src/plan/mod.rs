//! Sample size and burn-in from a bound.
