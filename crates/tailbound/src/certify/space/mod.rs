//! Integration problems, and their division into cells.
//!
//! A cell is a box of variables t, mapped to the coordinates by x = origin + scale·∏ tᵉ with whole
//! exponents. Poles and infinity then lie on faces t = 0, where values are taken in orders.

mod cell;
mod landmarks;
mod patch;
mod reduce;
mod region;
mod roots;
mod surface;
#[cfg(test)]
mod tests;
mod view;

pub(super) use cell::Cell;
pub(super) use patch::Patch;
pub(super) use reduce::Straighten;
pub(super) use region::{Axis, Region};
pub(super) use view::{Orders, View};
