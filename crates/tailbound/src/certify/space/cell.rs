//! A box of variables, its map to the coordinates, and the two ways to divide it.

use std::rc::Rc;

use super::Patch;
use crate::certify::number::Number;
use crate::certify::orders::{SYMBOLS, Series};
use crate::certify::short;
use crate::interval::Interval;

const MOST_BLOW_UPS: usize = 8;

/// The map from variables t in the unit cube to offsets `scale·∏ t^power` from the patch's origin.
///
/// The matrix of powers has determinant ±1. Without one, the variables are the coordinates.
#[derive(Clone)]
pub(super) struct Chart {
    pub patch: Rc<Patch>,
    pub scales: Vec<Number>,
    /// By axis, then by variable.
    pub powers: Vec<[i32; SYMBOLS]>,
    /// The variables whose face t = 0 may hold a pole or infinity.
    pub marked: Vec<bool>,
    pub blow_ups: usize,
}

#[derive(Clone)]
pub(in crate::certify) struct Cell {
    pub(super) chart: Rc<Chart>,
    pub(super) sides: Vec<Interval>,
    /// How often each variable has been cut.
    pub cuts: Vec<u16>,
    pub depth: usize,
}

impl Cell {
    pub(super) fn whole(chart: Chart) -> Self {
        let dimension = chart.scales.len();
        Self {
            chart: chart.into(),
            sides: vec![Interval::UNIT; dimension],
            cuts: vec![0; dimension],
            depth: 0,
        }
    }

    pub(super) fn plain(patch: Patch) -> Self {
        let sides = patch.region.program.inputs()[..patch.region.dimension()].to_vec();
        let chart = Chart {
            patch: patch.into(),
            scales: Vec::new(),
            powers: Vec::new(),
            marked: Vec::new(),
            blow_ups: 0,
        };
        Self { chart: chart.into(), cuts: vec![0; sides.len()], sides, depth: 0 }
    }

    /// Whether this is a box of coordinates, which may stick out of the region by a rounding error.
    pub fn is_plain(&self) -> bool {
        self.chart.powers.is_empty()
    }

    /// The operations in the quickest look at the cell.
    pub fn cost(&self) -> usize {
        self.chart.patch.cost + 30
    }

    /// Whether some coordinate varies by little more than a rounding error.
    pub fn is_sliver(&self) -> bool {
        let origin = |axis: usize| {
            self.chart.patch.origins.get(axis).map_or(0.0, |origin| origin.range.magnitude())
        };
        self.inputs()[..self.sides.len()]
            .iter()
            .enumerate()
            .any(|(axis, input)| input.width() < 1e-12 * origin(axis).max(input.abs().lo()))
    }

    pub fn blow_ups(&self) -> usize {
        self.chart.blow_ups
    }

    /// The variables that reach a marked face.
    pub fn symbols(&self) -> Vec<usize> {
        (0..self.chart.marked.len()).filter(|&variable| self.is_symbol(variable)).collect()
    }

    pub fn reaches_infinity(&self, variable: usize) -> bool {
        self.is_symbol(variable) && self.chart.powers.iter().any(|row| row[variable] < 0)
    }

    /// The power of a variable in the part of the density that is a radius's Jacobian.
    pub fn radial_power(&self, variable: usize) -> f64 {
        let (region, origins) = (&self.chart.patch.region, &self.chart.patch.origins);
        let power = |axis: usize| {
            let power = f64::from(self.chart.powers[axis][variable]);
            if power < 0.0 || origins[axis].is_zero() {
                power * region.axes[axis].directions as f64
            } else {
                0.0
            }
        };
        (0..self.chart.powers.len()).map(power).sum()
    }

    fn is_symbol(&self, variable: usize) -> bool {
        self.chart.marked.get(variable) == Some(&true) && self.sides[variable].lo() == 0.0
    }

    /// The power of a variable in the Jacobian.
    pub(super) fn jacobian_power(&self, variable: usize) -> i64 {
        self.chart.powers.iter().map(|row| i64::from(row[variable])).sum::<i64>() - 1
    }

    /// The product over the variables of what `factor` makes of each and its power in an axis.
    fn offset(&self, axis: usize, factor: impl Fn(usize, i64) -> Interval) -> Interval {
        let powers = self.chart.powers[axis].iter().enumerate().filter(|(_, power)| **power != 0);
        powers.map(|(variable, &power)| factor(variable, power.into())).product()
    }

    /// Enclosures of the program's inputs.
    pub(super) fn inputs(&self) -> Vec<Interval> {
        let mut inputs = self.inputs_from(|variable, power| self.sides[variable].powi(power));
        let limits = self.chart.patch.region.program.inputs();
        inputs.iter_mut().zip(limits).for_each(|(input, &limits)| *input = input.tighten(limits));
        inputs
    }

    fn inputs_from(&self, factor: impl Fn(usize, i64) -> Interval) -> Vec<Interval> {
        let axis = |axis| {
            if self.is_plain() {
                factor(axis, 1)
            } else {
                self.chart.scales[axis].range * self.offset(axis, &factor)
            }
        };
        (0..self.sides.len())
            .map(axis)
            .chain(self.chart.patch.region.spares().iter().copied())
            .collect()
    }

    /// An axis in orders of the symbols.
    pub(super) fn series(&self, axis: usize, symbols: &[usize]) -> Series {
        let ordinary = |variable, power| {
            if symbols.contains(&variable) {
                Interval::ONE
            } else {
                self.sides[variable].powi(power)
            }
        };
        let powers: Vec<i32> =
            symbols.iter().map(|&variable| self.chart.powers[axis][variable]).collect();
        Series::monomial(self.chart.scales[axis] * self.offset(axis, ordinary).into(), &powers)
    }

    /// The integral of a power of a variable over its side.
    fn moment(&self, variable: usize, power: i64) -> Interval {
        let side = self.sides[variable];
        let (lo, hi) = (Interval::point(side.lo()), Interval::point(side.hi()));
        let integral = match power {
            _ if power < 0 && side.lo() == 0.0 => return Interval::NON_NEGATIVE,
            0 => return hi - lo,
            -1 => (hi / lo).ln(),
            _ => (hi.powi(power + 1) - lo.powi(power + 1)) / (power + 1) as f64,
        };
        integral.tighten((hi - lo) * side.powi(power))
    }

    /// The logarithm of the volume, without the integrals over the symbols that are named.
    pub(super) fn log_volume(&self, symbols: &[usize]) -> Interval {
        if self.is_plain() {
            return Interval::new(
                f64::NEG_INFINITY,
                self.sides
                    .iter()
                    .map(|side| Interval::point(side.width()).ln())
                    .sum::<Interval>()
                    .hi(),
            );
        }
        let integral = |variable| {
            if symbols.contains(&variable) {
                Interval::ONE
            } else {
                self.moment(variable, self.jacobian_power(variable))
            }
        };
        (0..self.sides.len())
            .map(|index| self.chart.scales[index].range.abs() * integral(index))
            .product::<Interval>()
            .ln()
    }

    /// Enclosures of the inputs at the centre of volume, or in a plain box at some point.
    pub(super) fn centroid(&self) -> Vec<Interval> {
        self.inputs_from(|variable, power| {
            if self.is_plain() {
                return self.sides[variable].middle().into();
            }
            let base = self.jacobian_power(variable);
            (self.moment(variable, base + power) / self.moment(variable, base))
                .tighten(self.sides[variable].powi(power))
        })
    }

    /// Whether an axis is uniformly distributed over its range when the point is so over the cell.
    pub(super) fn is_uniform(&self, axis: usize) -> bool {
        self.chart.powers.get(axis).is_some_and(|row| {
            let mut used = row.iter().enumerate().filter(|(_, power)| **power != 0);
            matches!((used.next(), used.next()), (Some((variable, 1)), None) if self.jacobian_power(variable) == 0)
        })
    }

    /// The variable that moves the axes most, when each axis has this weight per unit of length.
    pub(super) fn steepest(&self, inputs: &[Interval], weights: &[f64]) -> Option<usize> {
        let effect = |variable: usize| {
            let side = self.sides[variable];
            if self.is_plain() {
                return weights[variable] * side.width();
            }
            let moved = |(axis, row): (usize, &[i32; SYMBOLS])| {
                weights[axis] * inputs[axis].magnitude() * f64::from(row[variable].abs())
            };
            self.chart.powers.iter().enumerate().map(moved).sum::<f64>() * side.width() / side.hi()
        };
        let effects = (0..self.sides.len()).map(|variable| (variable, effect(variable)));
        effects
            .filter(|(_, effect)| *effect > 0.0)
            .max_by(|x, y| x.1.total_cmp(&y.1))
            .map(|(variable, _)| variable)
    }

    /// The two parts on either side of a value of one variable, unless floats cannot tell them apart.
    pub fn cut(&self, variable: usize) -> Option<Vec<Self>> {
        let (lo, hi) = (self.sides[variable].lo(), self.sides[variable].hi());
        let at = if self.is_symbol(variable) {
            hi / f64::from(2 << (self.cuts[variable] / 3).min(7))
        } else if !self.is_plain() && lo > 0.0 && hi >= 4.0 * lo {
            lo * 2_f64.powi((hi / lo).log2() as i32 / 2)
        } else if lo.is_finite() == hi.is_finite() {
            self.sides[variable].middle()
        } else if lo.is_finite() {
            lo + lo.abs().max(1.0)
        } else {
            hi - hi.abs().max(1.0)
        };
        let part = |side| {
            let mut part = self.clone();
            part.sides[variable] = side;
            (part.cuts[variable], part.depth) = (self.cuts[variable] + 1, self.depth + 1);
            part
        };
        (lo < at && at < hi && (self.is_plain() || at > 1e-60))
            .then(|| vec![part(Interval::new(lo, at)), part(Interval::new(at, hi))])
    }

    /// The sectors in which each of some symbols, given as a mask, is the largest of them.
    ///
    /// There the others are that one times new variables between 0 and 1.
    pub fn blow_up(&self, mask: usize) -> Option<Vec<Self>> {
        let chosen: Vec<usize> = self
            .symbols()
            .into_iter()
            .enumerate()
            .filter(|(symbol, _)| mask >> symbol & 1 == 1)
            .map(|(_, variable)| variable)
            .collect();
        let sector = |&largest: &usize| {
            let (mut chart, mut cell) = (Chart::clone(&self.chart), self.clone());
            for (row, scale) in chart.powers.iter_mut().zip(&mut chart.scales) {
                for &variable in &chosen {
                    *scale = *scale
                        * Interval::point(self.sides[variable].hi())
                            .powi(row[variable].into())
                            .into();
                }
                row[largest] = chosen.iter().map(|&variable| row[variable]).sum();
            }
            for &variable in &chosen {
                (cell.sides[variable], cell.cuts[variable]) = (Interval::UNIT, 0);
            }
            chart.blow_ups += 1;
            Self { chart: chart.into(), depth: self.depth + 1, ..cell }
        };
        (self.blow_ups() < MOST_BLOW_UPS).then(|| chosen.iter().map(sector).collect())
    }

    /// The region's first coordinates at these shares of the sides, with this direction as the spares.
    pub fn original_point(&self, shares: &[f64], direction: &[f64]) -> Vec<f64> {
        let at = |variable: usize| {
            self.sides[variable].lo() + shares[variable] * self.sides[variable].width()
        };
        let mut inputs =
            self.inputs_from(|variable, power| Interval::point(at(variable)).powi(power));
        inputs.splice(self.sides.len().., direction.iter().copied().map(Interval::point));
        self.chart.patch.originals(&inputs)
    }

    /// Where the cell lies as these variables tend to 0, and whether that is at infinity.
    pub fn place(&self, variables: &[usize]) -> (String, bool) {
        const SHOWN: usize = 6;
        let (patch, inputs) = (&self.chart.patch, self.inputs());
        let (mut poles, mut far, mut near) = (Vec::new(), Vec::new(), Vec::new());
        for (axis, own) in patch.region.axes.iter().enumerate() {
            let origin = patch.origins.get(axis).map_or(0.0, |origin| origin.range.middle());
            let power: i32 =
                variables.iter().map(|&variable| self.chart.powers[axis][variable]).sum();
            if power > 0 {
                poles.push(format!("{} = {}", own.name, short(origin)));
            } else if power < 0 || (variables.is_empty() && !inputs[axis].is_bounded()) {
                let sign = if inputs[axis].lo() > f64::NEG_INFINITY {
                    ""
                } else if inputs[axis].hi() < f64::INFINITY {
                    "-"
                } else {
                    "±"
                };
                far.push(format!("{} → {sign}∞", own.name));
            } else {
                near.push(format!("{} = {}", own.name, short(origin + inputs[axis].middle())));
            }
        }
        let list = |parts: &[String]| parts[..parts.len().min(SHOWN)].join(", ");
        match (poles.is_empty(), far.is_empty()) {
            (true, true) => (format!("near {}", list(&near)), false),
            (false, true) => (format!("at {}", list(&poles)), false),
            (true, false) => (format!("as {}", list(&far)), true),
            (false, false) => (format!("as {} along {}", list(&far), list(&poles)), true),
        }
    }
}
