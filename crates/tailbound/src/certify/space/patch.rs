//! A region made ready to evaluate, in offsets from one origin so that nothing cancels there.

use std::cell::RefCell;
use std::collections::HashMap;

use super::{Axis, Region};
use crate::certify::number::Number;
use crate::certify::program::{Id, Sign, Size, Status, Step, Value};
use crate::interval::Interval;

pub(in crate::certify) struct Patch {
    pub(super) region: Region,
    pub(super) origins: Vec<Number>,
    /// The steps that the formulas need.
    pub(super) order: Vec<Id>,
    /// The operations in one evaluation.
    pub cost: usize,
    /// The range to which the constraints confine a step.
    confined: Vec<Option<Interval>>,
    pub(super) values: RefCell<Vec<Value>>,
}

impl Patch {
    pub fn new(region: Region) -> Self {
        let order = region.program.reachable(&region.roots());
        Self {
            origins: Vec::new(),
            cost: region.program.cost(&order),
            confined: confinements(&region, &order),
            values: region.program.values().to_vec().into(),
            order,
            region,
        }
    }

    pub(super) fn shifted(region: &Region, origins: Vec<Number>) -> Self {
        let shift = |(axis, &origin): (&Axis, &Number)| Axis {
            lower: axis.lower.map(|at| at - origin),
            upper: axis.upper.map(|at| at - origin),
            ..axis.clone()
        };
        let axes = region.axes.iter().zip(&origins).map(shift).collect();
        let shifted = region.rewritten(axes, region.spares(), |program, _, step| match step {
            Step::Input(axis) if axis < origins.len() => {
                let offset = program.input(axis);
                program.shift(offset, origins[axis])
            }
            _ => program.make(step),
        });
        Self { origins, ..Self::new(shifted) }
    }

    /// Encloses every step over the part of a box that meets the constraints. `refine` may sharpen
    /// each value as it is found.
    ///
    /// Says whether the whole box meets them, or `None` if the target has no mass in it.
    pub(super) fn run(
        &self,
        inputs: &[Interval],
        values: &mut [Value],
        mut refine: impl FnMut(Id, &mut [Value]),
    ) -> Option<bool> {
        let mut is_inside = true;
        for &id in &self.order {
            values[id] = self.region.program.evaluate(id, inputs, values);
            refine(id, values);
            let value = &mut values[id];
            if let Some(confined) = self.confined[id].filter(|_| value.is_real()) {
                let range = value
                    .range
                    .intersect(confined)
                    .filter(|&range| range != Interval::ZERO || !value.nonzero)?;
                is_inside &= range == value.range;
                *value = Value { range, ..*value }.settled();
            }
        }
        for constraint in self.region.constraints.iter().map(|&id| values[id]) {
            let truth = constraint.truth().filter(|_| constraint.status == Status::Defined);
            (truth != Some(false)).then_some(())?;
            is_inside &= truth.is_some();
        }
        let density = values[self.region.density];
        let is_void = density.status == Status::Defined
            && density.size == Size::Infinite
            && density.is_negative();
        (!is_void).then_some(is_inside)
    }

    /// The density and the integrand at a point, if it is certainly in the support.
    pub fn at(&self, point: &[f64]) -> Option<(Interval, Value)> {
        let inputs: Vec<Interval> = point.iter().copied().map(Interval::point).collect();
        self.region
            .axes
            .iter()
            .zip(&inputs)
            .all(|(axis, &value)| axis.holds(value))
            .then_some(())?;
        let values = &mut self.values.borrow_mut();
        let is_inside = self.run(&inputs, values, |_, _| {})?;
        let density = values[self.region.density];
        (is_inside && density.is_real()).then_some((density.range, values[self.region.integrand]))
    }

    pub(super) fn originals(&self, inputs: &[Interval]) -> Vec<f64> {
        let (program, values) = (&self.region.program, &mut self.values.borrow_mut());
        program.run(&program.reachable(&self.region.originals), inputs, values);
        self.region.originals.iter().map(|&id| values[id].range.middle()).collect()
    }
}

/// A constraint `c + S ≥ 0` bounds every sum whose terms are a multiple of those of S.
fn confinements(region: &Region, order: &[Id]) -> Vec<Option<Interval>> {
    let program = &region.program;
    let atoms = |terms: &[(Number, Id)]| terms.iter().map(|term| term.1).collect::<Vec<_>>();
    let mut margins: HashMap<_, Vec<_>> = HashMap::new();
    for &constraint in &region.constraints {
        if let Step::Test(Sign::Positive | Sign::NonNegative, margin) = *program.step(constraint) {
            let (constant, terms) = program.as_sum(margin);
            margins.entry(atoms(&terms)).or_default().push((margin, constant, terms));
        }
    }
    let mut confined = vec![None; program.values().len()];
    for &id in order.iter().filter(|_| !margins.is_empty()) {
        let (own_constant, own) = program.as_sum(id);
        for (margin, constant, terms) in margins.get(&atoms(&own)).into_iter().flatten().take(16) {
            let Some(first) = terms.first().filter(|term| !term.0.range.contains(0.0)) else {
                continue;
            };
            let ratio = own[0].0 * first.0.recip();
            let range = if *margin == id {
                Interval::NON_NEGATIVE
            } else if terms.iter().zip(&own).all(|(term, own)| own.0.equals(term.0 * ratio)) {
                ratio.range * Interval::NON_NEGATIVE + (own_constant - ratio * *constant).range
            } else {
                continue;
            };
            confined[id] = Some(range.tighten(confined[id].unwrap_or(range)));
        }
    }
    confined
}
