//! What can be said of the density and the integrand on one cell.

use super::Cell;
use super::surface::vanishing;
use crate::certify::number::Number;
use crate::certify::orders::{Arithmetic, Corner, Growth, Series};
use crate::certify::program::{Id, Size, Status, Step, Value};
use crate::expr::NodeId;
use crate::interval::Interval;

/// About how many plain operations one operation in orders costs.
const ORDERS_COST: usize = 12;
/// The same for the bookkeeping around a cell.
const CELL_COST: usize = 60;

/// Bounds that hold almost everywhere on the part of a cell that meets the constraints.
pub(in crate::certify) struct View {
    /// Whether that part is the whole cell.
    pub is_inside: bool,
    pub density: Value,
    pub integrand: Value,
    /// Whether all is defined. It is `Undefined` only on a set of positive mass.
    pub status: Status,
    /// The formula that may be undefined, or else the first that is unbounded.
    pub culprit: Option<NodeId>,
    /// The log density at one point, or near one, to judge the bounds by.
    pub sample: Option<f64>,
    /// The best variable to cut, where the gradients show it.
    pub steepest: Option<usize>,
    pub orders: Option<Orders>,
    /// The operations spent.
    pub cost: usize,
    pub(super) log_volume: Interval,
    /// The average of the log density over the cell's volume.
    pub(super) average: Option<Interval>,
}

/// The formulas on a cell that has symbols.
#[derive(Clone)]
pub(in crate::certify) struct Orders {
    pub corner: Corner,
    pub density: Series,
    /// The log density of the mass over the symbols' logarithms.
    pub mass: Series,
    /// The logarithm of the integrand's absolute value.
    pub size: Series,
    /// Symbols whose sizes some operation needed to compare.
    pub tangle: Option<usize>,
    /// If the one symbol is a formula that vanishes on a surface, its node. The mass's lower bound
    /// then holds only up to a positive factor.
    pub surface: Option<Option<NodeId>>,
}

impl View {
    /// An upper bound on the log density.
    pub fn ceiling(&self) -> f64 {
        let in_orders = self
            .orders
            .as_ref()
            .map_or(f64::INFINITY, |orders| orders.density.supremum(&orders.corner));
        if self.status == Status::Defined {
            self.density.range.hi().min(in_orders)
        } else {
            f64::INFINITY
        }
    }

    /// Whether the orders bound the density and the integrand by powers.
    fn is_asymptotic(&self) -> bool {
        self.status == Status::Defined
            && self.orders.as_ref().is_some_and(|orders| {
                [&orders.mass, &orders.size]
                    .iter()
                    .all(|series| series.majorant(&orders.corner).is_some())
            })
    }

    /// The logarithm of the integral of the density.
    pub fn log_mass(&self) -> Interval {
        if self.status != Status::Defined {
            return Interval::ENTIRE;
        }
        if let Some(Orders { corner, mass, .. }) = &self.orders {
            let upper = mass.majorant(corner).and_then(|bound| bound.log_integral(corner));
            return Interval::new(f64::NEG_INFINITY, upper.unwrap_or(f64::INFINITY));
        }
        let mut range = self.density.range;
        if let Some(average) =
            self.average.filter(|_| self.is_inside && range.is_bounded() && range.lo() < range.hi())
        {
            // Jensen's inequality below, and the chord of the exponential above.
            let (least, most) = (Interval::point(range.lo()), Interval::point(range.hi()));
            let share =
                ((Interval::point(average.hi()) - least) / (most - least)).tighten(Interval::UNIT);
            let chord = most + (share + (Interval::ONE - share) * (least - most).exp()).ln();
            range = range.tighten(Interval::new(average.lo(), chord.hi()));
        }
        let mass = range + self.log_volume;
        if self.is_inside { mass } else { Interval::new(f64::NEG_INFINITY, mass.hi()) }
    }
}

impl Cell {
    /// `None` if the target has no mass here.
    pub fn view(&self) -> Option<View> {
        let (patch, inputs, symbols) = (&self.chart.patch, self.inputs(), self.symbols());
        let values = &mut patch.values.borrow_mut();
        let is_inside = patch.run(&inputs, values, |_, _| {})?;
        let mut view = self.plain_view(is_inside, values);
        let is_bounded = inputs.iter().all(|input| input.is_bounded());
        let is_settled = view.ceiling() < f64::INFINITY && view.integrand.range.is_bounded();
        if !symbols.is_empty() && !is_bounded {
            return self.view_at_faces(&inputs, &symbols, values);
        }
        if is_bounded && !is_settled && !self.is_plain() {
            let is_tame =
                view.density.status == Status::Defined && view.density.range.hi() < f64::INFINITY;
            let root = if is_tame { patch.region.integrand } else { patch.region.density };
            let surface = vanishing(&patch.region.program, root, values);
            let across = |values: &mut [Value]| self.view_across_surface(surface?, &inputs, values);
            if !symbols.is_empty() {
                let faces = self.view_at_faces(&inputs, &symbols, values)?;
                let is_tangled =
                    faces.orders.as_ref().is_some_and(|orders| orders.tangle.is_some());
                if faces.is_asymptotic() || (is_tangled && self.blow_ups() < 2) {
                    return Some(faces);
                }
                return Some(
                    across(values)
                        .filter(View::is_asymptotic)
                        .map_or(faces, |across| View { cost: 2 * across.cost, ..across }),
                );
            }
            return Some(across(values).unwrap_or(View {
                log_volume: self.log_volume(&[]),
                cost: 3 * view.cost,
                ..view
            }));
        }
        view.log_volume = self.log_volume(&[]);
        if view.status == Status::Defined {
            self.sharpen(&mut view, &inputs, values);
        }
        Some(view)
    }

    fn plain_view(&self, is_inside: bool, values: &[Value]) -> View {
        let patch = &self.chart.patch;
        let region = &patch.region;
        let (density, integrand) = (values[region.density], values[region.integrand]);
        let mut roots = region.constraints.iter().chain([&region.density, &region.integrand]);
        let doubtful = roots.find(|&&root| values[root].status != Status::Defined);
        let is_undefined = density.status == Status::Undefined
            || (density.is_real() && integrand.status == Status::Undefined);
        let (status, culprit) = match doubtful {
            Some(&root) if is_inside && is_undefined => (
                Status::Undefined,
                Some(
                    region.program.origin(root, values, |value| value.status == Status::Undefined),
                ),
            ),
            Some(&root) => (
                Status::Doubtful,
                Some(region.program.origin(root, values, |value| value.status != Status::Defined)),
            ),
            None => (Status::Defined, None),
        };
        View {
            is_inside,
            density,
            integrand,
            status,
            culprit: culprit.and_then(|id| region.program.source(id)),
            sample: None,
            steepest: None,
            orders: None,
            cost: CELL_COST + patch.cost,
            log_volume: Interval::ENTIRE,
            average: None,
        }
    }

    /// The mean value theorem about the centroid, whose error is of second order in the cell's size.
    fn sharpen(&self, view: &mut View, inputs: &[Interval], values: &mut [Value]) {
        let patch = &self.chart.patch;
        let (region, program, axes) = (&patch.region, &patch.region.program, 0..self.sides.len());
        if !view.is_inside {
            // The theorem needs the formulas on the whole box.
            program.run(&patch.order, inputs, values);
        }
        let gradients = [region.density, region.integrand]
            .map(|root| program.gradient(&patch.order, root, values));
        let centroid = self.centroid();
        let centre_is_inside =
            view.is_inside || patch.run(&centroid, values, |_, _| {}) == Some(true);
        program.run(&patch.order, &centroid, values);
        view.cost += 3 * patch.cost;
        let centres = [values[region.density], values[region.integrand]];
        view.sample = (centre_is_inside && centres[0].is_real()).then_some(centres[0].range.hi());

        let mut weights = vec![0.0; axes.len()];
        for (position, value) in [&mut view.density, &mut view.integrand].into_iter().enumerate() {
            let Some(gradient) =
                gradients[position].as_ref().filter(|_| centres[position].is_real())
            else {
                continue;
            };
            let change: Interval =
                axes.clone().map(|axis| gradient[axis] * (inputs[axis] - centroid[axis])).sum();
            value.range = value.range.tighten(centres[position].range + change);
            let unit = if position == 0 {
                1.0
            } else {
                2.0 / value.range.magnitude().max(f64::MIN_POSITIVE)
            };
            axes.clone().for_each(|axis| weights[axis] += unit * gradient[axis].magnitude());
        }
        if let Some(gradient) =
            gradients[0].as_ref().filter(|_| centres[0].is_real() && !self.is_plain())
        {
            // The offsets average to 0, and in size to at most half the range, or a quarter if uniform.
            let error = |axis: usize| {
                Interval::point(gradient[axis].width()) * inputs[axis].width()
                    / if self.is_uniform(axis) { 8.0 } else { 4.0 }
            };
            let error = axes.map(error).sum::<Interval>().hi();
            view.average = Some(centres[0].range + Interval::new(-error, error));
        }
        let is_smooth = gradients.iter().all(Option::is_some) && view.density.size == Size::Finite;
        if is_smooth && view.is_inside {
            view.steepest = self.steepest(inputs, &weights);
        }
    }

    /// The view in orders of the variables that reach a marked face.
    fn view_at_faces(
        &self,
        inputs: &[Interval],
        symbols: &[usize],
        values: &mut [Value],
    ) -> Option<View> {
        let corner = Corner::new(symbols.iter().map(|&variable| self.sides[variable].hi()));
        let mut view = self.view_in_orders(&corner, inputs, values, |id| {
            match *self.chart.patch.region.program.step(id) {
                Step::Input(axis) if axis < self.sides.len() => Some(self.series(axis, symbols)),
                _ => None,
            }
        })?;
        // With L = −log t, the element tᵖ dt is exp(−(p + 1)L) dL.
        let element = |(symbol, &variable): (usize, &usize)| {
            Series::logarithm(symbol, Number::whole(-1 - self.jacobian_power(variable)))
        };
        let volume = symbols
            .iter()
            .enumerate()
            .map(element)
            .fold(Series::constant(self.log_volume(symbols)), |sum, term| sum.plus(&term, &corner));
        view.orders = view
            .orders
            .map(|orders| Orders { mass: orders.density.plus(&volume, &corner), ..orders });
        Some(view)
    }

    /// Evaluates in orders, with some steps given. The mass is left for the caller to fill in.
    pub(super) fn view_in_orders(
        &self,
        corner: &Corner,
        inputs: &[Interval],
        values: &mut [Value],
        given: impl Fn(Id) -> Option<Series>,
    ) -> Option<View> {
        let patch = &self.chart.patch;
        let (region, program) = (&patch.region, &patch.region.program);
        let (mut arithmetic, mut orders) =
            (Arithmetic::new(corner), vec![Growth::default(); values.len()]);
        let is_inside = patch.run(inputs, values, |id, values| {
            let mut value = values[id];
            let has_orders = value.status == Status::Defined && value.size != Size::Infinite;
            let growth = given(id).map(Growth::from).or_else(|| {
                has_orders.then(|| arithmetic.step(program.step(id), &orders, values))?
            });
            if let Some((range, nonzero)) = growth.as_ref().map(|growth| arithmetic.range(growth)) {
                value = Value {
                    range: value.range.tighten(range),
                    nonzero: value.nonzero || nonzero,
                    ..value
                }
                .settled();
            }
            orders[id] = growth
                .filter(|growth| !growth.is_plain())
                .unwrap_or_else(|| Series::constant(value.range).into());
            values[id] = value;
        })?;
        let mut view = self.plain_view(is_inside, values);
        let density = arithmetic
            .flatten(&orders[region.density])
            .unwrap_or_else(|| Series::constant(view.density.range));
        let edge = |&constraint: &Id| match *program.step(constraint) {
            Step::Test(_, margin) if !is_inside => orders[margin].vanishing_tangle(),
            _ => None,
        };
        let tangle = arithmetic
            .tangle
            .or_else(|| orders[region.integrand].unbounded_tangle())
            .or_else(|| region.constraints.iter().find_map(edge));
        let size = if view.integrand.is_real() {
            arithmetic.log_size(&orders[region.integrand], view.integrand.range)
        } else {
            Series::constant(view.integrand.range.abs().ln())
        };
        let mass = Series::constant(Interval::ENTIRE);
        view.orders =
            Some(Orders { corner: corner.clone(), density, mass, size, tangle, surface: None });
        view.cost += ORDERS_COST * (patch.cost + CELL_COST / 4);
        Some(view)
    }
}
