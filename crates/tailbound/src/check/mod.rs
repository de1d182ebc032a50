//! From existing draws to error bars.
