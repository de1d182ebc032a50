//! Poles on curved surfaces.
//!
//! Where a formula D is strictly monotone along an axis of a box, D can replace that axis. The set
//! where D lies in an interval then has at most that length, times the box's cross-section, over the
//! least slope. So ±D serves as a small variable, with all else enclosed as usual.

use super::view::Orders;
use super::{Cell, View};
use crate::certify::number::Number;
use crate::certify::orders::{Corner, Series};
use crate::certify::program::{Function, Id, Program, Status, Step, Value};
use crate::interval::Interval;

/// D is a multiple of a variable between 0 and this, which keeps that variable's L away from 0.
const REACH: f64 = 0.125;

/// The step whose zero makes a root unbounded or doubtful, unless that is a coordinate's own.
pub(super) fn vanishing(program: &Program, root: Id, values: &[Value]) -> Option<Id> {
    let pole = program
        .origin(root, values, |value| value.status != Status::Defined || !value.range.is_bounded());
    let (Step::Power(mut id, _) | Step::Apply(Function::Log, mut id)) = *program.step(pole) else {
        return None;
    };
    loop {
        values[id].range.contains(0.0).then_some(())?;
        id = match *program.step(id) {
            Step::Input(_) => return None,
            Step::Apply(Function::Abs, x) | Step::Power(x, _) => x,
            Step::Product(x, y) => {
                if values[x].range.contains(0.0) {
                    x
                } else {
                    y
                }
            }
            Step::Sum(constant, ref terms) if constant.is_zero() && terms.len() == 1 => terms[0].1,
            _ => return Some(id),
        };
    }
}

impl Cell {
    /// The view of a bounded box in orders of a step that vanishes in it.
    pub(super) fn view_across_surface(
        &self,
        surface: Id,
        inputs: &[Interval],
        values: &mut [Value],
    ) -> Option<View> {
        let patch = &self.chart.patch;
        let (program, axes) = (&patch.region.program, 0..self.sides.len());

        let order = &patch.order[..=patch.order.binary_search(&surface).ok()?];
        program.run(order, inputs, values);
        let (range, gradient) = (values[surface].range, program.gradient(order, surface, values)?);
        let rise = |axis: usize| gradient[axis].abs().lo() * inputs[axis].width();
        let across = axes
            .clone()
            .max_by(|&x, &y| rise(x).total_cmp(&rise(y)))
            .filter(|&axis| rise(axis) > 0.0 && range.is_bounded())?;
        let section: Interval = axes
            .clone()
            .filter(|&axis| axis != across)
            .map(|axis| Interval::point(inputs[axis].width()))
            .product();

        // Opposite signs at two inner points put every small value of D on a tube between them.
        let mut at = |share: f64| {
            let mut point = inputs.to_vec();
            for axis in axes.clone() {
                let step = share * gradient[axis].middle().signum() * inputs[axis].width();
                point[axis] = (inputs[axis].middle() + step).into();
            }
            program.run(order, &point, values);
            values[surface].range
        };
        let is_roomy =
            axes.clone().all(|axis| inputs[axis].width() > 1e-9 * inputs[axis].magnitude());
        let crosses = is_roomy && at(-0.49).hi() < 0.0 && at(0.49).lo() > 0.0;

        let (corner, scale) = (Corner::new([REACH]), range.magnitude() / REACH);
        (scale < 1e300).then_some(())?;
        let mut sides = Vec::new();
        for sign in [1.0, -1.0].into_iter().filter(|&sign| (range * sign).hi() > 0.0) {
            let series = Series::monomial(Interval::point(sign * scale).into(), &[1]);
            sides.extend(self.view_in_orders(&corner, inputs, values, |id| {
                (id == surface).then(|| series.clone())
            }));
        }
        let count = sides.len() as f64;
        let mut view = sides.into_iter().reduce(View::hull)?;
        let element = Series::constant((section * scale * count / gradient[across].abs()).ln());
        let element = element.plus(&Series::logarithm(0, -Number::ONE), &corner);
        view.orders = view.orders.map(|orders| Orders {
            mass: orders.density.plus(&element, &corner),
            surface: Some(program.source(surface)),
            ..orders
        });
        view.is_inside &= crosses;
        (view.status == Status::Defined).then_some(view)
    }
}

impl View {
    /// What holds on both of two parts of a cell, which are in orders of the same corner.
    fn hull(self, other: Self) -> Self {
        let orders = self.orders.zip(other.orders).map(|(one, two)| Orders {
            density: one.density.hull(&two.density, &one.corner),
            size: one.size.hull(&two.size, &one.corner),
            ..one
        });
        Self {
            is_inside: self.is_inside && other.is_inside,
            density: self.density.hull(other.density),
            integrand: self.integrand.hull(other.integrand),
            status: self.status.max(other.status),
            cost: self.cost + other.cost,
            orders,
            ..self
        }
    }
}
