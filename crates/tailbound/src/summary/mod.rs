//! Statistics of one variable's draws.
