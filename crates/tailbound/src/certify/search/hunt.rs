//! The search for a cell on which an integral diverges, or a formula is undefined.

use std::cmp::Ordering;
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
        /// The formula that vanishes there, if the place is on a curved surface.
        surface: Option<NodeId>,
        is_far: bool,
        /// The power of the distance that the integrand is the inverse of, if it is exactly one.
        order: Option<f64>,
        /// How the density behaves there: whether it falls, stays positive or rises without bound.
        trend: Ordering,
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
            // A rounded limit may let in a sliver that the user meant to exclude.
            if cell.is_sliver() {
                continue;
            }
            return Some(Fault::Undefined { culprit: view.culprit, place: cell.place(&[]).0 });
        }
        if view.status == Status::Defined
            && view.orders.is_none()
            && view.ceiling() < f64::INFINITY
            && view.integrand.range.is_bounded()
            || cell.is_plain() && view.status == Status::Defined
        {
            continue;
        }
        if let Some(orders) = view.orders.as_ref().filter(|_| view.status == Status::Defined) {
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
            Advice::Try(Some(mask)) if cell.cuts[least_cut(&cell)] > 0 => cell.blow_up(mask),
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
    let variable = orders.surface.is_none().then(|| cell.symbols()[symbol]);
    let (place, is_far) = cell.place(variable.as_slice());
    let order = orders.size.majorant(corner).zip(orders.size.negated().majorant(corner));
    let order =
        order.filter(|(upper, lower)| (upper.slopes[symbol] + lower.slopes[symbol]).abs() < 1e-9);
    let fall = orders
        .density
        .negated()
        .majorant(corner)
        .map_or(f64::INFINITY, |bound| bound.slopes[symbol]);
    let trend = variable.map_or(0.0, |variable| cell.radial_power(variable)).partial_cmp(&fall)?;
    Some(Fault::Diverges {
        place,
        surface: orders.surface.flatten(),
        is_far,
        order: order.map(|(upper, _)| upper.slopes[symbol]),
        trend,
    })
}
