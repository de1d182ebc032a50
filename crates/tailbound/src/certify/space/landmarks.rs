//! Where poles may lie. These are guesses: a wrong one wastes cells, and a missing one a proof.

use std::collections::HashSet;

use super::Region;
use crate::certify::number::Number;
use crate::certify::program::{Function, Id, Step};
use crate::certify::round_to;
use crate::interval::Interval;
use crate::numeric::last_true;

const MOST_PER_AXIS: usize = 12;
/// How many curved formulas are searched for zeros, and on how many points.
const SCANS: usize = 8;
const SCAN_POINTS: u32 = 200;

/// The likely zeros of denominators, of bases and of arguments of logarithms and comparisons.
#[derive(Clone)]
pub(super) struct Landmarks {
    /// For each axis, values at which something vanishes.
    pub points: Vec<Vec<Number>>,
    /// Affine steps whose zeros are slanted, or known only to an enclosure.
    pub planes: Vec<Id>,
}

impl Landmarks {
    pub fn none(region: &Region) -> Self {
        Self { points: vec![Vec::new(); region.dimension()], planes: Vec::new() }
    }

    /// Those of earlier roots come first.
    pub fn find(region: &Region, roots: &[Id]) -> Self {
        let (program, mut found) = (&region.program, Self::none(region));
        let (mut seen, mut scans) = (HashSet::new(), 0);
        for &root in roots {
            // An ordering such as x < y shapes a pole only at the corner that it passes through.
            if let Step::Test(_, margin) = *program.step(root)
                && let Some((_, terms)) = program.as_affine(margin).filter(|form| form.0.is_zero())
                && terms
                    .iter()
                    .any(|term| found.points.get(term.1).is_some_and(|points| !points.is_empty()))
            {
                terms.iter().for_each(|term| found.add(region, term.1, Number::ZERO));
            }
            let argument = |id| match *program.step(id) {
                Step::Power(x, power) if power.as_whole().is_none_or(|power| power < 0) => Some(x),
                Step::Apply(Function::Log | Function::Lgamma, x) => Some(x),
                Step::Test(_, x) if program.as_sum(x).1.len() == 1 => Some(x),
                _ => None,
            };
            let mut pending: Vec<Id> =
                program.reachable(&[root]).into_iter().rev().filter_map(argument).collect();
            while let Some(id) = pending.pop() {
                if !program.value(id).range.contains(0.0) || !seen.insert(id) {
                    continue;
                }
                if let Some((constant, terms)) = program.as_affine(id) {
                    found.add_plane(region, id, constant, &terms);
                    continue;
                }
                pending.extend(program.step(id).operands());
                if can_cancel(region, id) && scans < SCANS {
                    scans += 1;
                    let axes = program.reads(&[id]);
                    axes.iter().for_each(|&axis| found.add_limits(region, axis));
                    if let [axis] = axes[..]
                        && axis < region.dimension()
                    {
                        scan(region, id, axis)
                            .into_iter()
                            .for_each(|zero| found.add(region, axis, zero));
                    }
                }
            }
        }
        found
    }

    fn add_plane(&mut self, region: &Region, id: Id, constant: Number, terms: &[(Number, usize)]) {
        let range = region.program.value(id).range;
        let slack = if range.is_bounded() { 1e-12 * range.width() } else { 1e-12 };
        if let [(factor, axis)] = *terms
            && (constant * factor.recip()).fraction().is_some()
        {
            self.add(region, axis, -constant * factor.recip());
        } else if terms.len() > 1 && range.hi().min(-range.lo()) <= slack {
            // The plane only touches the box.
            terms.iter().for_each(|term| self.add_limits(region, term.1));
        } else if terms.iter().all(|term| term.1 < region.dimension()) {
            self.planes.push(id);
        }
    }

    fn add_limits(&mut self, region: &Region, axis: usize) {
        let limits = region.axes.get(axis).map(|own| [own.lower, own.upper]);
        limits.into_iter().flatten().flatten().for_each(|limit| self.add(region, axis, limit));
    }

    fn add(&mut self, region: &Region, axis: usize, point: Number) {
        let Some(points) = self.points.get_mut(axis) else { return };
        let is_new = points.iter().all(|other| other.range.intersect(point.range).is_none());
        if is_new
            && points.len() < MOST_PER_AXIS
            && region.axes[axis].range().intersect(point.range).is_some()
        {
            points.push(point);
        }
    }
}

/// Whether a step can vanish where none of its operands does.
fn can_cancel(region: &Region, id: Id) -> bool {
    match region.program.step(id) {
        Step::Sum(constant, terms) => {
            let ranges =
                terms.iter().map(|&(factor, x)| factor.range * region.program.value(x).range);
            let signs = ranges.fold(constant.range, Interval::hull);
            signs.lo() < 0.0 && signs.hi() > 0.0
        }
        Step::Apply(function, _) => *function == Function::Log,
        _ => false,
    }
}

/// The short decimals at which a formula in one coordinate changes sign.
fn scan(region: &Region, id: Id, axis: usize) -> Vec<Number> {
    let program = &region.program;
    let order = program.reachable(&[id]);
    let Some(span) = region.axes[axis]
        .range()
        .intersect(Interval::new(-50.0, 50.0))
        .filter(|_| program.cost(&order) < 200)
    else {
        return Vec::new();
    };
    let (mut inputs, mut values) = (program.inputs().to_vec(), program.values().to_vec());
    let mut is_positive = |x: f64| {
        inputs[axis] = Interval::point(x);
        program.run(&order, &inputs, &mut values);
        values[id].range.lo() > 0.0
    };
    let grid =
        |point: u32| span.lo() + span.width() * (f64::from(point) + 0.382) / f64::from(SCAN_POINTS);
    let mut zeros = Vec::new();
    for (left, right) in (1..SCAN_POINTS).map(|point| (grid(point - 1), grid(point))) {
        let first = is_positive(left);
        if first != is_positive(right) {
            let zero =
                left + last_true(0.0, right - left, |offset| is_positive(left + offset) == first);
            let short = round_to(zero, 1e-6);
            zeros.extend(((short - zero).abs() < 1e-11).then(|| Number::decimal(short)));
        }
    }
    zeros
}
