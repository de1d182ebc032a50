//! A density and an integrand over a few coordinates.

use crate::certify::number::Number;
use crate::certify::program::{Id, Program, Sign, Step};
use crate::interval::Interval;

/// One coordinate, which lies strictly between its limits.
#[derive(Clone, Debug)]
pub(in crate::certify) struct Axis {
    pub name: String,
    pub lower: Option<Number>,
    pub upper: Option<Number>,
    /// Whether the constraints alone keep it within its limits.
    pub implied: bool,
    /// For a radius, the dimension of its sphere.
    pub directions: usize,
}

impl Axis {
    /// The limits stand for their shortest decimals.
    pub fn new(name: String, (lower, upper): (f64, f64), implied: bool) -> Self {
        let [lower, upper] =
            [lower, upper].map(|limit| limit.is_finite().then(|| Number::limit(limit)));
        Self { name, lower, upper, implied, directions: 0 }
    }

    /// An interval that holds the axis.
    pub fn range(&self) -> Interval {
        Interval::new(
            self.lower.map_or(f64::NAN, |limit| limit.range.lo()),
            self.upper.map_or(f64::NAN, |limit| limit.range.hi()),
        )
    }

    /// Whether every value of an interval is certainly inside.
    pub fn holds(&self, values: Interval) -> bool {
        values.is_bounded()
            && self.lower.is_none_or(|limit| limit.range.hi() < values.lo())
            && self.upper.is_none_or(|limit| limit.range.lo() > values.hi())
    }

    /// A point inside, away from the round numbers where poles tend to lie.
    pub fn anchor(&self) -> f64 {
        let range = self.range();
        let step = 0.618 * range.width().min(1.0);
        if range.contains(0.0) && range.contains(1.0) {
            step
        } else if range.lo() > -range.hi() {
            range.lo() + step
        } else {
            range.hi() - step
        }
    }
}

/// The program's inputs are the axes, and then spare inputs that are never divided.
#[derive(Clone, Debug)]
pub(in crate::certify) struct Region {
    pub program: Program,
    pub axes: Vec<Axis>,
    /// The logarithm of a density, or of a weight.
    pub density: Id,
    /// Whether a change of variables must add its Jacobian, as it must not to a weight.
    pub is_measure: bool,
    pub integrand: Id,
    pub constraints: Vec<Id>,
    /// The coordinates that the region first had.
    pub originals: Vec<Id>,
    /// Rough draws from the target. They only guide where cells are put.
    pub draws: Vec<Vec<f64>>,
}

impl Region {
    /// Lebesgue measure on the axes, with the integrand 1.
    pub fn new(axes: Vec<Axis>) -> Self {
        let mut program = Program::new(axes.iter().map(Axis::range).collect(), axes.len());
        let (density, integrand) = (program.constant(Number::ZERO), program.constant(Number::ONE));
        let originals = (0..axes.len()).map(|axis| program.input(axis)).collect();
        Self {
            program,
            axes,
            density,
            is_measure: true,
            integrand,
            constraints: Vec::new(),
            originals,
            draws: Vec::new(),
        }
    }

    pub fn dimension(&self) -> usize {
        self.axes.len()
    }

    pub fn spares(&self) -> &[Interval] {
        &self.program.inputs()[self.dimension()..]
    }

    /// The constraints, the density and the integrand.
    pub fn roots(&self) -> Vec<Id> {
        [&self.constraints[..], &[self.density, self.integrand]].concat()
    }

    /// The operations in one evaluation.
    pub fn cost(&self) -> usize {
        self.program.cost(&self.program.reachable(&self.roots()))
    }

    /// Adds multiples of steps to the density.
    pub fn add(&mut self, terms: &[(Number, Id)]) {
        self.density =
            self.program.sum(Number::ZERO, &[terms, &[(Number::ONE, self.density)]].concat());
    }

    /// The same, with the density's sign changed.
    pub fn negated(&self) -> Self {
        let mut region = self.clone();
        region.density = region.program.scale(-Number::ONE, self.density);
        region
    }

    /// The same formulas in other variables, as `make` rewrites each step. The draws are dropped.
    pub(super) fn rewritten(
        &self,
        axes: Vec<Axis>,
        spares: &[Interval],
        make: impl FnMut(&mut Program, Id, Step) -> Id,
    ) -> Self {
        let inputs = axes.iter().map(Axis::range).chain(spares.iter().copied());
        let mut program = Program::new(inputs.collect(), axes.len());
        let mut constraints =
            program.import(&self.program, &[self.roots(), self.originals.clone()].concat(), make);
        let rest = constraints.split_off(self.constraints.len());
        let (density, integrand, originals) = (rest[0], rest[1], rest[2..].to_vec());
        Self {
            program,
            axes,
            density,
            is_measure: self.is_measure,
            integrand,
            constraints,
            originals,
            draws: Vec::new(),
        }
    }

    /// Keeps a step within the limits of an axis that it has replaced.
    pub(super) fn confine(&mut self, step: Id, axis: &Axis) {
        for (sign, limit) in [(Number::ONE, axis.lower), (-Number::ONE, axis.upper)] {
            if let Some(limit) = limit.filter(|_| !axis.implied) {
                let margin = self.program.sum(-sign * limit, &[(sign, step)]);
                self.constraints.insert(0, self.program.make(Step::Test(Sign::Positive, margin)));
            }
        }
    }

    /// The median of the draws along an axis, and their spread.
    pub fn placement(&self, axis: usize) -> Option<(f64, f64)> {
        let mut values: Vec<f64> = self.draws.iter().map(|draw| draw[axis]).collect();
        values.sort_by(f64::total_cmp);
        let quantile = |share: f64| values.get((share * values.len() as f64) as usize).copied();
        let (centre, spread) = (quantile(0.5)?, (quantile(0.84)? - quantile(0.16)?) / 2.0);
        (spread > 1e-12 * centre.abs() && (1e-100..1e100).contains(&spread))
            .then_some((centre, spread))
    }
}
