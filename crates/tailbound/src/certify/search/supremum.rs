//! An upper bound on a log weight.

use super::{Goal, Grade, Obstacle, refine};
use crate::certify::space::{Cell, Orders, Region, Straighten, View};
use crate::interval::Interval;

struct Supremum {
    /// The highest value seen, below which no bound can go.
    attained: f64,
    tolerance: f64,
}

impl Goal for Supremum {
    type Bound = f64;

    fn bound(&mut self, _: &Cell, view: &View) -> f64 {
        self.attained = self.attained.max(view.sample.unwrap_or(f64::NEG_INFINITY));
        view.ceiling()
    }

    fn fades(&self, _: &f64, orders: &Orders) -> bool {
        orders
            .density
            .majorant(&orders.corner)
            .is_some_and(|bound| bound.slopes.iter().any(|&slope| slope < 0.0))
    }

    fn priority(&self, bound: &f64) -> f64 {
        *bound
    }

    fn review(&mut self, bounds: &[&f64]) -> Grade {
        let highest = bounds.iter().fold(f64::NEG_INFINITY, |highest, bound| highest.max(**bound));
        Grade::new(highest - self.attained, self.tolerance, 0.5)
    }
}

/// From about the highest value seen up to a bound on the region's log density almost everywhere,
/// which is thereby shown to be defined.
pub(in crate::certify) fn supremum(
    region: &Region,
    tolerance: f64,
    work: usize,
) -> Result<Interval, Obstacle> {
    let search = |region: &Region| {
        let mut goal = Supremum { attained: f64::NEG_INFINITY, tolerance };
        let (cover, _) = refine(&mut goal, region.cells(Straighten::Poles, work), work)?;
        let bound = cover.iter().map(|leaf| leaf.1).fold(f64::NEG_INFINITY, f64::max);
        Ok(Interval::new(goal.attained.min(bound), bound))
    };
    if let Some(constant) =
        region.program.as_constant(region.density).filter(|_| region.constraints.is_empty())
    {
        return Ok(constant.range);
    }
    match region.radial() {
        Some((radial, true)) => search(&radial),
        Some((radial, false)) => {
            search(region).or_else(|obstacle| search(&radial).map_err(|_: Obstacle| obstacle))
        }
        None => search(region),
    }
}
