//! Changes of variables that bring poles onto the axes, or leave fewer axes.

use std::collections::{BTreeMap, HashMap};

use super::landmarks::Landmarks;
use super::{Axis, Region};
use crate::certify::number::Number;
use crate::certify::program::{Function, Id, Program, Step};
use crate::certify::{round_to, short};
use crate::interval::Interval;

/// Which affine formulas become coordinates.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::certify) enum Straighten {
    /// The integrand's poles.
    Poles,
    /// Those, the density's poles, and then any that the density reads. This shows up ridges.
    All,
}

/// `constant + Σ factor·axis`
type Form = (Number, Vec<(Number, usize)>);

impl Region {
    /// The region with slanted poles turned into coordinates, if it has any.
    pub fn straightened(&self, which: Straighten) -> Option<Self> {
        let (mut result, mut taken): (Option<Self>, Vec<usize>) = (None, Vec::new());
        loop {
            let region = result.as_ref().unwrap_or(self);
            let roots = [region.integrand, region.density];
            let mut landmarks =
                Landmarks::find(region, &roots[..if which == Straighten::All { 2 } else { 1 }]);
            if which == Straighten::All {
                let operands = region
                    .program
                    .reachable(&roots[1..])
                    .into_iter()
                    .flat_map(|id| region.program.step(id).operands());
                landmarks.planes.extend(operands.filter(|&id| {
                    region.program.as_affine(id).is_some_and(|form| form.1.len() > 1)
                }));
            }
            let choose = |&id: &Id| {
                let form = region
                    .program
                    .as_affine(id)
                    .filter(|form| form.1.iter().all(|term| term.1 < region.dimension()))?;
                let is_free = |&&(factor, axis): &&(Number, usize)| {
                    !factor.range.contains(0.0)
                        && landmarks.points[axis].is_empty()
                        && !taken.contains(&axis)
                };
                let width =
                    |term: &(Number, usize)| (term.0.range * region.axes[term.1].range()).width();
                let pivot =
                    form.1.iter().filter(is_free).max_by(|x, y| width(x).total_cmp(&width(y)))?.1;
                Some((region.with_axis(pivot, &form, Some(id)), pivot))
            };
            let Some((next, pivot)) = landmarks.planes.iter().find_map(choose) else {
                return result;
            };
            taken.push(pivot);
            result = Some(next);
        }
    }

    /// The region sheared so that the draws are uncorrelated, along axes without limits or poles.
    pub(super) fn decorrelated(&self) -> Option<Self> {
        let landmarks = Landmarks::find(self, &[self.integrand, self.density]);
        let is_free = |&axis: &usize| {
            self.axes[axis].range() == Interval::ENTIRE && landmarks.points[axis].is_empty()
        };
        let (free, mut done): (Vec<usize>, Vec<usize>) = (0..self.dimension()).partition(is_free);
        let mut result: Option<Self> = None;
        for axis in free {
            let region = result.as_ref().unwrap_or(self);
            let slope = |&other: &usize| {
                let [(centre, spread), (other_centre, other_spread)] =
                    [region.placement(axis)?, region.placement(other)?];
                let mut sums = [0.0; 3];
                for draw in &region.draws {
                    let (y, x) = (
                        (draw[axis] - centre) / spread,
                        (draw[other] - other_centre) / other_spread,
                    );
                    let weight = 1.0 / (4.0 + x * x + y * y);
                    sums = [
                        sums[0] + weight * x * y,
                        sums[1] + weight * x * x,
                        sums[2] + weight * y * y,
                    ];
                }
                let slope = sums[0] / sums[1] * spread / other_spread;
                (sums[0].powi(2) > 0.2 * sums[1] * sums[2])
                    .then(|| (-Number::decimal(round_to(slope, slope.abs() / 1000.0)), other))
            };
            let mut terms: Vec<_> = done.iter().filter_map(slope).collect();
            if !terms.is_empty() {
                terms.push((Number::ONE, axis));
                result = Some(region.with_axis(axis, &(Number::ZERO, terms), None));
            }
            done.push(axis);
        }
        result
    }

    /// Replaces the axis `pivot` by an affine form, which is the step `equal` if one is given.
    fn with_axis(&self, pivot: usize, (constant, terms): &Form, equal: Option<Id>) -> Self {
        let range = terms
            .iter()
            .fold(constant.range, |sum, term| sum + term.0.range * self.axes[term.1].range());
        let [lower, upper] = [range.lo(), range.hi()]
            .map(|limit| limit.is_finite().then(|| Interval::point(limit).into()));
        let mut axes = self.axes.clone();
        axes[pivot] = Axis {
            name: self.describe(*constant, terms),
            lower,
            upper,
            implied: false,
            directions: 0,
        };
        let inverse =
            terms.iter().find(|term| term.1 == pivot).map_or(Number::ONE, |term| term.0.recip());
        let old_axis = |program: &mut Program| {
            let term = |&(factor, axis): &(Number, usize)| {
                (if axis == pivot { inverse } else { -factor * inverse }, program.input(axis))
            };
            let terms: Vec<_> = terms.iter().map(term).collect();
            program.sum(-*constant * inverse, &terms)
        };
        let mut region = self.rewritten(axes, self.spares(), |program, id, step| match step {
            _ if Some(id) == equal => program.input(pivot),
            Step::Input(axis) if axis == pivot => old_axis(program),
            _ => program.make(step),
        });
        let old = old_axis(&mut region.program);
        region.confine(old, &self.axes[pivot]);
        if self.is_measure {
            region.density = region.program.shift(region.density, inverse.range.abs().ln().into());
        }
        region.draws.clone_from(&self.draws);
        for draw in &mut region.draws {
            draw[pivot] = terms.iter().fold(constant.range.middle(), |sum, term| {
                sum + term.0.range.middle() * draw[term.1]
            });
        }
        region
    }

    fn describe(&self, constant: Number, terms: &[(Number, usize)]) -> String {
        let mut text = String::new();
        let named = terms.iter().map(|term| (term.0, self.axes[term.1].name.as_str()));
        for (factor, name) in named.chain((!constant.is_zero()).then_some((constant, ""))) {
            let (is_negative, size) = (factor.range.hi() < 0.0, short(factor.range.abs().middle()));
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())]
                [usize::from(is_negative)];
            let name = if name.contains(' ') { format!("({name})") } else { name.to_owned() };
            text += &match (size.as_str(), name.as_str()) {
                (_, "") => size,
                ("1", _) => name,
                _ => format!("{size}*{name}"),
            };
        }
        text
    }

    /// The axis and the centre of a step `(x - centre)^2`.
    fn as_square(&self, id: Id) -> Option<(usize, Number)> {
        let Step::Power(base, power) = *self.program.step(id) else { return None };
        let (offset, terms) =
            self.program.as_affine(base).filter(|_| power.as_whole() == Some(2))?;
        let [(factor, axis)] = terms[..] else { return None };
        (factor.equals(Number::ONE) && offset.fraction().is_some() && axis < self.dimension())
            .then_some((axis, -offset))
    }

    /// The most squares that any sum under the root adds with one factor: by axis, each step and centre.
    fn sphere(&self, root: Id) -> Option<BTreeMap<usize, (Id, Number)>> {
        let mut spheres: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for id in self.program.reachable(&[root]) {
            let Step::Sum(_, terms) = self.program.step(id) else { continue };
            for &(factor, x) in terms {
                if let Some((axis, centre)) = self.as_square(x) {
                    spheres
                        .entry((id, factor.range.lo().to_bits()))
                        .or_default()
                        .insert(axis, (x, centre));
                }
            }
        }
        spheres.into_values().filter(|sphere| sphere.len() > 1).max_by_key(BTreeMap::len)
    }

    /// The centre of a sum of squares over all the axes, if the density has one.
    pub fn symmetry(&self) -> Option<Vec<f64>> {
        let sphere = self.sphere(self.density).filter(|sphere| sphere.len() == self.dimension())?;
        Some(
            sphere
                .values()
                .map(|own| round_to(own.1.range.middle(), own.1.range.magnitude() / 1e12))
                .collect(),
        )
    }

    /// The region in polar coordinates about the centre of a sum of squares, and whether its formulas
    /// read the radius alone. The direction's components become spare inputs, which enclose the rest.
    pub fn radial(&self) -> Option<(Self, bool)> {
        let sphere = self
            .roots()
            .into_iter()
            .rev()
            .find_map(|root| self.sphere(root))
            .filter(|_| self.spares().is_empty())?;
        let kept: Vec<usize> =
            (0..self.dimension()).filter(|axis| !sphere.contains_key(axis)).collect();
        let directions: HashMap<usize, usize> =
            sphere.keys().copied().zip(kept.len() + 1..).collect();
        let mut axes: Vec<Axis> = kept.iter().map(|&axis| self.axes[axis].clone()).collect();
        axes.push(self.radius_axis(&sphere));
        let old_axis = |program: &mut Program, axis: usize| match kept.binary_search(&axis) {
            Ok(position) => program.input(position),
            Err(_) => {
                let (radius, direction) =
                    (program.input(kept.len()), program.input(directions[&axis]));
                let offset = program.product(radius, direction);
                program.shift(offset, sphere[&axis].1)
            }
        };
        let is_square = |id| {
            self.as_square(id)
                .is_some_and(|(axis, _)| sphere.get(&axis).is_some_and(|own| own.0 == id))
        };
        let spares = vec![Interval::new(-1.0, 1.0); sphere.len()];
        let mut region = self.rewritten(axes, &spares, |program, id, step| {
            match (step, self.program.step(id)) {
                (Step::Input(axis), _) => old_axis(program, axis),
                (Step::Sum(constant, mut terms), Step::Sum(_, old)) => {
                    let factors: Vec<Number> =
                        old.iter().filter(|term| is_square(term.1)).map(|term| term.0).collect();
                    if factors.len() == sphere.len() {
                        // Σ aᵢ(xᵢ − cᵢ)² lies between the least and the greatest aᵢ times the radius squared.
                        let factor = factors.iter().copied().fold(factors[0], Number::hull);
                        if factor.range.width() <= 1e-12 * factor.range.magnitude() {
                            let (mut old, radius) = (old.iter(), program.input(kept.len()));
                            terms.retain(|_| old.next().is_some_and(|term| !is_square(term.1)));
                            terms.push((factor, program.power(radius, Number::whole(2))));
                        }
                    }
                    program.sum(constant, &terms)
                }
                (step, _) => program.make(step),
            }
        });
        for &axis in sphere.keys() {
            let old = old_axis(&mut region.program, axis);
            region.confine(old, &self.axes[axis]);
        }
        if self.is_measure {
            let half = Interval::point(sphere.len() as f64 / 2.0);
            let area = Interval::point(2.0).ln() + half * Interval::PI.ln() - half.ln_gamma();
            let radius = region.program.input(kept.len());
            let log = region.program.apply(Function::Log, radius);
            let jacobian =
                region.program.sum(area.into(), &[(Number::whole(sphere.len() as i64 - 1), log)]);
            region.add(&[(Number::ONE, jacobian)]);
        }
        let polar = |draw: &Vec<f64>| {
            let squares =
                sphere.iter().map(|(&axis, own)| (draw[axis] - own.1.range.middle()).powi(2));
            kept.iter().map(|&axis| draw[axis]).chain([squares.sum::<f64>().sqrt()]).collect()
        };
        region.draws = self.draws.iter().map(polar).collect();
        let is_exact =
            region.program.reads(&region.roots()).iter().all(|&input| input <= kept.len());
        Some((region, is_exact))
    }

    fn radius_axis(&self, sphere: &BTreeMap<usize, (Id, Number)>) -> Axis {
        let offsets =
            sphere.iter().map(|(&axis, own)| (self.axes[axis].range() - own.1.range).powi(2));
        let farthest = offsets.sum::<Interval>().sqrt().hi();
        let mut upper = farthest.is_finite().then(|| Number::decimal((farthest * 1.001).ceil()));
        // A constraint c − Σ (xᵢ − cᵢ)² > 0 over at least these axes ends the radius at √c.
        for &constraint in &self.constraints {
            let Step::Test(_, margin) = *self.program.step(constraint) else { continue };
            let (constant, terms) = self.program.as_sum(margin);
            let all_squares = terms
                .iter()
                .all(|&(factor, x)| factor.equals(-Number::ONE) && self.as_square(x).is_some());
            if all_squares
                && constant.range.lo() > 0.0
                && sphere
                    .values()
                    .all(|own| terms.binary_search_by_key(&own.0, |term| term.1).is_ok())
            {
                upper = Some(constant.pow(Number::ratio(1, 2)));
            }
        }
        let mut parts: Vec<String> = sphere
            .iter()
            .take(4)
            .map(|(&axis, own)| self.describe(-own.1, &[(Number::ONE, axis)]))
            .collect();
        parts.extend((sphere.len() > 4).then(|| "...".to_owned()));
        Axis {
            name: format!("norm([{}])", parts.join(", ")),
            lower: Some(Number::ZERO),
            upper,
            implied: false,
            directions: sphere.len() - 1,
        }
    }

    /// The region cut down to these limits on some axes.
    pub fn within(&self, limits: &[(usize, (f64, f64))]) -> Self {
        let mut axes = self.axes.clone();
        for &(axis, limits) in limits {
            let (own, new) = (&mut axes[axis], Axis::new(String::new(), limits, false));
            let (lower, upper) =
                (new.range().lo() > own.range().lo(), new.range().hi() < own.range().hi());
            (own.lower, own.upper) = (
                if lower { new.lower } else { own.lower },
                if upper { new.upper } else { own.upper },
            );
            own.implied &= !lower && !upper;
        }
        self.rewritten(axes, self.spares(), |program, _, step| program.make(step))
    }

    /// Of a region in polar coordinates, the part within a narrow cone of directions.
    pub fn narrowed(&self) -> Self {
        let component = (self.spares().len() as f64).sqrt().recip();
        let spares = vec![Interval::new(0.999 * component, 1.001 * component); self.spares().len()];
        let narrow =
            self.rewritten(self.axes.clone(), &spares, |program, _, step| program.make(step));
        Self { draws: self.draws.clone(), ..narrow }
    }

    /// The axes along which a formula may have a pole.
    pub fn pole_axes(&self, root: Id) -> Vec<usize> {
        let landmarks = Landmarks::find(self, &[root]);
        let slanted =
            landmarks.planes.iter().filter_map(|&id| self.program.reads(&[id]).first().copied());
        let mut axes: Vec<usize> = (0..self.dimension())
            .filter(|&axis| !landmarks.points[axis].is_empty())
            .chain(slanted)
            .collect();
        axes.sort_unstable();
        axes.dedup();
        axes
    }

    /// The part of the region where all axes but those kept, which are in order, lie in a thin box.
    pub fn pinned(&self, kept: &[usize]) -> Option<Self> {
        let others: Vec<usize> =
            (0..self.dimension()).filter(|axis| !kept.contains(axis)).collect();
        let pin = |&axis: &usize| {
            let thin = |at: f64| {
                Some(Interval::new(at, at + 1e-9 * at.abs().max(1e-100)))
                    .filter(|&thin| self.axes[axis].holds(thin))
            };
            self.draws
                .last()
                .and_then(|draw| thin(draw[axis]))
                .or_else(|| thin(self.axes[axis].anchor()))
        };
        let spares: Vec<Interval> =
            others.iter().map(pin).collect::<Option<_>>().filter(|_| self.spares().is_empty())?;
        let axes = kept.iter().map(|&axis| self.axes[axis].clone()).collect();
        let mut region = self.rewritten(axes, &spares, |program, _, step| match step {
            Step::Input(axis) => program.input(
                kept.binary_search(&axis).unwrap_or_else(|before| kept.len() + axis - before),
            ),
            _ => program.make(step),
        });
        region.draws =
            self.draws.iter().map(|draw| kept.iter().map(|&axis| draw[axis]).collect()).collect();
        Some(region)
    }
}
