//! The search for a cell on which an integral diverges, or a formula is undefined.

use std::collections::VecDeque;

use super::{Advice, depth_limit, least_cut};
use crate::certify::program::Status;
use crate::certify::space::{Cell, Orders, View};
use crate::expr::NodeId;

/// Something that is proved to be wrong on a set of positive measure inside the constraints.
pub(in crate::certify) enum Fault {
    Undefined {
        culprit: Option<NodeId>,
        place: String,
    },
    /// The absolute value of the integrand times the density has no finite integral.
    Diverges {
        place: String,
        is_far: bool,
        /// The power of the distance that the integrand is the inverse of, if it is exactly one.
        order: Option<f64>,
        /// Whether the density stays above some positive number there.
        stays_positive: bool,
    },
}

/// Looks through cells, shallowest first, for about `work` operations.
pub(in crate::certify) fn hunt(cells: Vec<Cell>, work: usize) -> Option<Fault> {
    let (mut pending, mut spent) = (VecDeque::from(cells), 0);
    while let Some(cell) = pending.pop_front().filter(|_| spent < work) {
        spent += cell.cost();
        let Some(view) = cell.view() else { continue };
        spent += view.cost;
        if view.status == Status::Undefined {
            return Some(Fault::Undefined { culprit: view.culprit, place: cell.place(&[]).0 });
        }
        if view.status == Status::Defined {
            let Some(orders) = &view.orders else { continue };
            let (corner, product) =
                (&orders.corner, orders.mass.plus(&orders.size, &orders.corner));
            if product.majorant(corner).is_some_and(|bound| bound.log_integral(corner).is_some()) {
                continue;
            }
            if let Some(fault) = divergence(&cell, &view, orders) {
                return Some(fault);
            }
        }
        let parts = match Advice::new(&cell, &view) {
            Advice::BlowUp(mask) => cell.blow_up(mask),
            _ => None,
        };
        let parts = parts.or_else(|| cell.cut(least_cut(&cell)));
        pending.extend(parts.filter(|_| cell.depth < depth_limit(&cell)).into_iter().flatten());
    }
    None
}

/// By Tonelli, an integral diverges if a lower bound on the integrand does not decay along some L.
fn divergence(cell: &Cell, view: &View, orders: &Orders) -> Option<Fault> {
    (view.is_inside && view.density.is_real() && view.integrand.is_real()).then_some(())?;
    let corner = &orders.corner;
    let decay = orders.mass.plus(&orders.size, corner).negated().majorant(corner)?;
    let symbol = (0..corner.symbols()).find(|&symbol| decay.slopes[symbol] <= 0.0)?;
    let (place, is_far) = cell.place(&[cell.symbols()[symbol]]);
    let order = orders.size.majorant(corner).zip(orders.size.negated().majorant(corner));
    let order =
        order.filter(|(upper, lower)| (upper.slopes[symbol] + lower.slopes[symbol]).abs() < 1e-9);
    let stays_positive =
        orders.density.negated().majorant(corner).is_some_and(|bound| bound.slopes[symbol] <= 0.0);
    Some(Fault::Diverges {
        place,
        is_far,
        order: order.map(|(upper, _)| upper.slopes[symbol]),
        stays_positive,
    })
}
