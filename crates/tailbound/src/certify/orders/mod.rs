//! Arithmetic in orders of magnitude, for cells that touch a pole or reach infinity.
//!
//! Such a cell has small variables t in (0, h]. A value is a short sum of terms I·∏ tᵃ·|log t|ᵇ with
//! intervals I, times the exponential of another such sum.

mod growth;
mod monomial;
mod series;

pub(super) use growth::{Arithmetic, Growth};
pub(super) use monomial::{Corner, SYMBOLS};
pub(super) use series::Series;
