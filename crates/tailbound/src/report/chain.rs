//! A finite chain's constants as text.
