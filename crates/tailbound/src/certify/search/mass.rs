//! The integral of a density, and rough draws from it.

use super::{Goal, Grade, Obstacle, ln_sum, refine};
use crate::certify::random::Random;
use crate::certify::space::{Cell, Region, Straighten, View};
use crate::interval::Interval;

const DRAWS: usize = 400;

/// What the cells show of a density.
pub(in crate::certify) struct Mass {
    pub log_integral: Interval,
    /// Draws from the lower bound on the density.
    pub draws: Vec<Vec<f64>>,
}

struct Tolerance(f64);

impl Goal for Tolerance {
    type Bound = Interval;

    fn bound(&mut self, _: &Cell, view: &View) -> Interval {
        view.log_mass()
    }

    fn priority(&self, mass: &Interval) -> f64 {
        mass.hi() + (-(-mass.width()).exp_m1()).ln()
    }

    fn review(&mut self, masses: &[&Interval]) -> Grade {
        let doubt = ln_sum(masses.iter().map(|mass| mass.hi()))
            - ln_sum(masses.iter().map(|mass| mass.lo()));
        Grade::new(doubt, self.0, 1.5)
    }
}

/// Encloses the integral, or gives `None` if there are too many axes to try.
pub(in crate::certify) fn mass(
    region: &Region,
    tolerance: f64,
    work: usize,
    random: &mut Random,
) -> Option<Result<Mass, Obstacle>> {
    let radial = region.radial().filter(|(_, is_exact)| *is_exact);
    let region = radial.as_ref().map_or(region, |(radial, _)| radial);
    let cells = region.cells(Straighten::Poles, work);
    if cells.iter().any(Cell::is_plain) {
        return None;
    }
    Some(refine(&mut Tolerance(tolerance), cells, work).map(|(cover, _)| {
        let total = |limit: fn(Interval) -> f64| {
            let largest = cover.iter().map(|leaf| limit(leaf.1)).fold(f64::MIN, f64::max);
            let shares = cover.iter().map(|leaf| (Interval::point(limit(leaf.1)) - largest).exp());
            shares.sum::<Interval>().ln() + largest
        };
        let log_integral = Interval::new(total(Interval::lo).lo(), total(Interval::hi).hi());
        let mut draws = Vec::new();
        if log_integral.is_bounded() {
            let mut due = random.uniform();
            for (cell, mass) in &cover {
                due += DRAWS as f64 * (mass.lo() - log_integral.lo()).exp();
                while due >= 1.0 && draws.len() < DRAWS {
                    let shares: Vec<f64> = region.axes.iter().map(|_| random.uniform()).collect();
                    draws.push(
                        cell.original_point(&shares, &random.direction(region.spares().len())),
                    );
                    due -= 1.0;
                }
            }
            random.shuffle(&mut draws);
        }
        Mass { log_integral, draws }
    }))
}
