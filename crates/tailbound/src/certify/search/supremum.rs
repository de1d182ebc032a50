//! An upper bound on a log weight.

use super::{Goal, Obstacle, refine};
use crate::certify::space::{Cell, Region, Straighten, View};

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

    fn priority(&self, bound: &f64) -> f64 {
        *bound
    }

    fn review(&mut self, bounds: &[&f64]) -> bool {
        bounds.iter().all(|&&bound| bound <= self.attained + self.tolerance)
    }
}

/// A bound on the region's log density almost everywhere, which is thereby shown to be defined.
pub(in crate::certify) fn supremum(
    region: &Region,
    tolerance: f64,
    work: usize,
) -> Result<f64, Obstacle> {
    let search = |region: &Region| {
        let mut goal = Supremum { attained: f64::NEG_INFINITY, tolerance };
        let (cover, _) = refine(&mut goal, region.cells(Straighten::Poles, work), work)?;
        Ok(cover.iter().map(|leaf| leaf.1).fold(f64::NEG_INFINITY, f64::max))
    };
    if let Some(constant) =
        region.program.as_constant(region.density).filter(|_| region.constraints.is_empty())
    {
        return Ok(constant.range.hi());
    }
    match region.radial() {
        Some((radial, true)) => search(&radial),
        Some((radial, false)) => {
            search(region).or_else(|obstacle| search(&radial).map_err(|_: Obstacle| obstacle))
        }
        None => search(region),
    }
}
