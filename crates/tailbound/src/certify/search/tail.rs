//! The tail of an integrand, cell by cell.

use super::{Goal, Grade, Obstacle, ln_sum, refine};
use crate::certify::orders::{Corner, Series};
use crate::certify::profile::{Pareto, Piece};
use crate::certify::program::Status;
use crate::certify::space::{Cell, Orders, View};
use crate::interval::Interval;
use crate::numeric::last_true;

/// The clipping levels that the cells are fitted to, in units of the integrand's spread.
const LEVELS: [f64; 2] = [30.0, 3000.0];
/// The share of the bound that may still be in doubt when the search stops.
const TOLERANCE: f64 = 0.15;
/// A tail with this many moments counts as light.
const LIGHT: f64 = 64.0;
/// The moments tried where the integrand grows faster than any power.
const MOMENTS: [f64; 10] = [8.0, 3.0, 2.0, 1.7, 1.45, 1.3, 1.2, 1.1, 1.04, 1.01];

/// Pieces that together bound the law of an integrand.
pub(in crate::certify) struct Tail {
    pub pieces: Vec<Piece>,
    /// Every lower moment is finite. Infinite for a light tail.
    pub index: f64,
    pub is_tight: bool,
}

struct Bound {
    piece: Piece,
    /// For each level, the logarithms of the piece's share in the cost, and of the part in doubt.
    costs: [(f64, f64); LEVELS.len()],
    /// Where the integrand is unbounded.
    orders: Option<Orders>,
    /// Whether a blow-up may show a higher tail index.
    is_tangled: bool,
}

struct Tails {
    spread: f64,
    log_totals: [f64; LEVELS.len()],
}

impl Goal for Tails {
    type Bound = Option<Bound>;

    fn bound(&mut self, cell: &Cell, view: &View) -> Option<Bound> {
        let (log_mass, range) = (view.log_mass(), view.integrand.range);
        (view.status == Status::Defined
            && view.integrand.is_real()
            && log_mass.hi() < f64::INFINITY)
            .then_some(())?;
        let mut piece = Piece {
            log_mass: log_mass.hi(),
            above: range.hi().max(0.0),
            below: (-range.lo()).max(0.0),
            pareto: None,
        };
        let levels = LEVELS.map(|level| level * self.spread);
        let least = Piece { above: range.abs().lo(), below: 0.0, ..piece };
        let mut certain = levels.map(|level| least.cost(level) * (-log_mass.width()).exp());
        let orders = view.orders.as_ref().filter(|_| !range.is_bounded());
        if !range.is_bounded() {
            let candidates = paretos(orders?, piece.log_mass)
                .into_iter()
                .map(|pareto| Piece { pareto: Some(pareto), ..piece });
            piece = candidates.min_by(|x, y| x.cost(levels[1]).total_cmp(&y.cost(levels[1])))?;
            let share = certain_share(orders?, piece.pareto?.index);
            certain = levels.map(|level| share * piece.cost(level));
        }
        let cost = |level: usize| {
            let cost = piece.cost(levels[level]).min(f64::MAX);
            (piece.log_mass + cost.ln(), piece.log_mass + (cost - certain[level]).max(0.0).ln())
        };
        let is_tangled =
            orders.is_some_and(|orders| orders.tangle.is_some()) && cell.blow_ups() < 2;
        Some(Bound { piece, costs: std::array::from_fn(cost), orders: orders.cloned(), is_tangled })
    }

    /// A heavy power tail stays as heavy however close to the pole one looks, once the density is flat.
    fn fades(&self, bound: &Option<Bound>, orders: &Orders) -> bool {
        let is_heavy = bound
            .as_ref()
            .and_then(|bound| bound.piece.pareto)
            .is_some_and(|pareto| pareto.index < 3.0);
        !is_heavy || slack(&orders.density, &orders.corner).is_none_or(|slack| slack > 0.5)
    }

    fn priority(&self, bound: &Option<Bound>) -> f64 {
        let Some(bound) = bound else { return f64::INFINITY };
        let doubts = bound.costs.iter().zip(self.log_totals).map(|(cost, total)| cost.1 - total);
        doubts.fold(if bound.is_tangled { 0.0 } else { f64::NEG_INFINITY }, f64::max).min(f64::MAX)
    }

    fn review(&mut self, bounds: &[&Option<Bound>]) -> Grade {
        let bounds = bounds.iter().copied().flatten();
        let total =
            |level: usize| ln_sum(bounds.clone().map(|bound| bound.costs[level].0)).max(f64::MIN);
        self.log_totals = std::array::from_fn(total);
        let doubt = |level: usize| {
            ln_sum(bounds.clone().map(|bound| bound.costs[level].1)) - self.log_totals[level]
        };
        let least = if bounds.clone().any(|bound| bound.is_tangled) { 0.5 } else { 0.0 };
        Grade::new(
            (0..LEVELS.len()).map(|level| doubt(level).exp()).fold(least, f64::max),
            TOLERANCE,
            0.92,
        )
    }
}

/// Pareto laws with a mean, each of which bounds the integrand's size under this much mass.
fn paretos(orders: &Orders, log_mass: f64) -> Vec<Pareto> {
    let power = power_pareto(orders);
    if power.is_some() && certain_share(orders, 1.0) > 0.0 {
        return power.into_iter().collect();
    }
    // Markov's inequality, from the highest two moments that are finite.
    let markov = |&index: &f64| {
        let moment =
            orders.mass.plus(&orders.size.scaled(Interval::point(index).into()), &orders.corner);
        let log_moment = moment.majorant(&orders.corner)?.log_integral(&orders.corner)?;
        Pareto::new(((Interval::point(log_moment) - log_mass) / index).exp().hi(), index)
    };
    MOMENTS.iter().filter_map(markov).take(2).chain(power).collect()
}

/// Under the mass's majorant the logarithms L are independent exponentials, and the integrand's
/// majorant is a product of independent Pareto variables, one for each symbol.
fn power_pareto(Orders { corner, mass, size, .. }: &Orders) -> Option<Pareto> {
    let (mass, size) = (mass.majorant(corner)?, size.majorant(corner)?);
    let rising = (0..corner.symbols()).filter(|&symbol| size.slopes[symbol] > 0.0);
    let mut indices: Vec<f64> = rising
        .map(|symbol| (Interval::point(-mass.slopes[symbol]) / size.slopes[symbol]).lo())
        .collect();
    indices.sort_by(f64::total_cmp);
    let mut index = indices.first().map_or(LIGHT, |least| least.min(LIGHT));
    if let Some(next) = indices.get(1) {
        index = index.min(1.0 + 0.9 * (next - 1.0));
    }
    (index > 1.0).then_some(())?;
    // P(XY > t) ≤ E(Yᵏ)/tᵏ when X has index k or more, and E(Yᵏ) = j/(j − k) for index j.
    let moments: Interval = indices
        .iter()
        .skip(1)
        .map(|&other| Interval::point(other) / (Interval::point(other) - index))
        .product();
    Pareto::new((moments.ln() / index + size.start).exp().hi(), index)
}

/// The distance between the bounds on a logarithm, if they are of the same power.
fn slack(series: &Series, corner: &Corner) -> Option<f64> {
    let (upper, lower) = (series.majorant(corner)?, series.negated().majorant(corner)?);
    let is_power =
        upper.slopes.iter().zip(lower.slopes).all(|(upper, lower)| (upper + lower).abs() < 1e-9);
    is_power.then_some(upper.start + lower.start)
}

/// Roughly, the share of a power tail's bound that no division can remove.
fn certain_share(Orders { corner, mass, size, .. }: &Orders, index: f64) -> f64 {
    slack(mass, corner)
        .zip(slack(size, corner))
        .map_or(0.0, |(mass, size)| (-mass - index.min(2.0) * size).exp().min(1.0))
}

/// The lesser of `most` and an index below which every moment over the cell is finite.
///
/// The cell falls into parts by which symbols are extremely small. The others then lie in a compact
/// set, so only the slopes along those symbols matter.
fn index_within(orders: &Orders, most: f64) -> f64 {
    (1..1_usize << orders.corner.symbols()).fold(most, |most, mask| {
        let deep: Corner = orders.corner.deepened(mask);
        let is_finite = |power: f64| {
            let moment = orders
                .mass
                .plus(&orders.size.scaled(Interval::point(power).into()), &deep)
                .majorant(&deep);
            moment.is_some_and(|bound| {
                (0..deep.symbols())
                    .all(|symbol| mask >> symbol & 1 == 0 || bound.slopes[symbol] < 0.0)
            })
        };
        if is_finite(most) { most } else { last_true(1.0, most, is_finite) }
    })
}

/// Bounds the integrand under a density that is at least the target's. `spread` is its usual size.
pub(in crate::certify) fn tail(
    cells: Vec<Cell>,
    spread: f64,
    work: usize,
) -> Result<Tail, Obstacle> {
    let mut goal = Tails { spread, log_totals: [0.0; LEVELS.len()] };
    let (cover, is_tight) = refine(&mut goal, cells, work)?;
    let bounds = cover.into_iter().map(|(cell, bound)| bound.ok_or_else(|| Obstacle::at(&cell)));
    let bounds: Vec<Bound> = bounds.collect::<Result<_, _>>()?;
    let index =
        bounds.iter().fold(LIGHT, |most, bound| match (&bound.orders, bound.piece.pareto) {
            (Some(orders), Some(pareto)) if pareto.index < most => {
                index_within(orders, most).max(pareto.index)
            }
            _ => most,
        });
    let index = if index < LIGHT { index } else { f64::INFINITY };
    Ok(Tail { pieces: bounds.into_iter().map(|bound| bound.piece).collect(), index, is_tight })
}
