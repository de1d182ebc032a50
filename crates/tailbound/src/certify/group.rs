//! The constants of one group: its mass, and the ceiling of its weight against a reference law.

use super::law::{Factors, placed};
use super::number::Number;
use super::orders::SYMBOLS;
use super::program::Id;
use super::proposal::{self, Candidate};
use super::random::Random;
use super::search::{Fault, hunt, mass, supremum};
use super::space::{Patch, Region, Straighten};
use super::target::Target;
use super::{Proof, wording};
use crate::Result;
use crate::interval::Interval;
use crate::model::Factor;
use crate::numeric::last_true;

/// The chance that some Chernoff bound is wrong.
pub(super) const FAILURE: f64 = 1e-12;
const MOST_DRAWS: usize = 20_000;
const KEPT_DRAWS: usize = 400;
/// The most fitted proposals that are put to the proof.
const MOST_TRIALS: usize = 3;
/// The natural law is quicker to sample, so a fitted one must lower log W by this much.
const HANDICAP: f64 = 0.3;

/// What may be spent on one group, and how tight its bounds need be.
#[derive(Clone, Copy)]
pub(super) struct Share {
    /// Operations for each search.
    pub work: usize,
    /// In each logarithm.
    pub tolerance: f64,
    pub failure: f64,
}

/// Where a group's reference law comes from.
pub(super) enum Choice<'a> {
    Fixed(&'a Factors),
    /// Any, with this one preferred.
    Free(Option<&'a Factors>),
}

pub(super) struct GroupProof {
    /// The logarithm of the integral of its density.
    pub log_mass: Interval,
    /// Whether the lower limit may come from a Chernoff bound.
    pub is_sampled: bool,
    /// A law, and a bound on the log weight against it.
    pub reference: Proof<(Vec<Factor>, f64)>,
    pub draws: Vec<Vec<f64>>,
}

pub(super) struct Prover<'a> {
    pub target: &'a Target<'a>,
    pub group: usize,
    pub share: Share,
}

impl Prover<'_> {
    /// The group's unnormalised law, with its part of the pilot.
    pub fn density(&self, pilot: &[Vec<f64>]) -> Region {
        let (mut region, coordinates) = self.target.joint(&[self.group], None);
        let part = |draw: &Vec<f64>| {
            coordinates.iter().map(|&at| draw.get(at).copied().filter(|x| x.is_finite())).collect()
        };
        region.draws = pilot
            .iter()
            .step_by(pilot.len().div_ceil(KEPT_DRAWS).max(1))
            .filter_map(part)
            .collect();
        Random::new(0, 0).shuffle(&mut region.draws);
        region
    }

    /// Fails if the density is proved to be improper or undefined.
    pub fn screen(&self, region: &Region) -> Result<()> {
        let far: Vec<usize> = (0..region.dimension())
            .filter(|&axis| !region.axes[axis].range().is_bounded())
            .collect();
        let fault = find_fault(region, region.density, &far, self.share.work);
        fault.map_or(Ok(()), |fault| Err(wording::bad_density(self.target.model, &fault)))
    }

    pub fn prove(
        &self,
        mut region: Region,
        choice: &Choice,
        random: &mut Random,
    ) -> Result<GroupProof> {
        let log_mass = self.integrate(&mut region, random);
        if log_mass.hi() == f64::INFINITY {
            self.screen(&region)?;
        } else if log_mass.hi() <= -1e308 {
            return Err(wording::empty());
        }
        let reference = match *choice {
            Choice::Fixed(factors) => self
                .ceiling(factors, &region.draws, false)
                .map(|ceiling| (factors.to_vec(), ceiling)),
            Choice::Free(natural) => self.choose(&region, natural),
        };
        let mut proof = GroupProof { log_mass, is_sampled: false, reference, draws: region.draws };
        if let Ok((factors, ceiling)) = &proof.reference {
            proof.log_mass =
                Interval::new(log_mass.lo(), log_mass.hi().min(*ceiling).max(log_mass.lo()));
            let weight = self.target.weight(self.group, factors);
            if let Some(constant) =
                weight.program.as_constant(weight.density).filter(|_| self.stays_inside(factors))
            {
                proof.log_mass = constant.range;
            }
            let wants_draws = proof.draws.is_empty();
            if proof.log_mass.width() > 0.3 || wants_draws {
                let (least, draws) = self.chernoff(weight, factors, *ceiling, random);
                proof.is_sampled = proof.log_mass.width() > 0.3;
                if proof.is_sampled {
                    proof.log_mass = proof.log_mass.max(least.into());
                }
                if wants_draws {
                    proof.draws = draws;
                }
            }
        }
        Ok(proof)
    }

    /// Integrates over cells. Their draws replace the region's if they have found all the mass.
    fn integrate(&self, region: &mut Region, random: &mut Random) -> Interval {
        let mut known = Interval::ENTIRE;
        for _ in 0..2 {
            let Some(Ok(found)) = mass(region, 2.0 * self.share.tolerance, self.share.work, random)
            else {
                break;
            };
            known = known.tighten(found.log_integral);
            let was_blind = region.draws.is_empty();
            if was_blind || found.log_integral.width() < 1.0 {
                region.draws = found.draws;
            }
            if !was_blind || known.width() < 0.5 {
                break;
            }
        }
        known
    }

    /// An upper bound on the log weight, or on minus it.
    pub fn ceiling(&self, factors: &Factors, draws: &[Vec<f64>], negated: bool) -> Proof<f64> {
        let weight = Region { draws: draws.to_vec(), ..self.target.weight(self.group, factors) };
        self.bound(&if negated { weight.negated() } else { weight }, negated).map(Interval::hi)
    }

    fn bound(&self, weight: &Region, negated: bool) -> Proof<Interval> {
        let bound = supremum(weight, self.share.tolerance, self.share.work);
        bound.map_err(|obstacle| {
            wording::unbounded_weight(self.target.model, &obstacle, weight.dimension(), negated)
        })
    }

    fn choose(&self, region: &Region, natural: Option<&Factors>) -> Proof<(Vec<Factor>, f64)> {
        let probes = proposal::probes(region);
        let mut candidates =
            proposal::fit(region, &self.target.groups[self.group].coordinates, &probes);
        candidates.sort_by(|x, y| x.estimate.total_cmp(&y.estimate));
        if let Some(factors) = natural {
            let patch = Patch::new(self.target.weight(self.group, factors));
            let heights = probes.iter().filter_map(|point| Some(patch.at(point)?.0.lo()));
            let estimate = heights.fold(f64::NEG_INFINITY, f64::max) - HANDICAP;
            let position = candidates.partition_point(|other| other.estimate < estimate);
            candidates.insert(position, Candidate { factors: factors.to_vec(), estimate });
        }
        let (mut best, mut reason) = (None, None);
        let (mut trials, mut failed, mut to_beat) = (0, f64::INFINITY, f64::INFINITY);
        for Candidate { factors, estimate } in candidates {
            let is_natural = natural == Some(&factors);
            // After a failure, only much heavier tails are worth another try.
            let is_spent =
                !is_natural && (trials == MOST_TRIALS || degrees(&factors) > failed / 2.0);
            if is_spent || estimate + HANDICAP >= to_beat {
                continue;
            }
            trials += usize::from(!is_natural);
            let weight =
                Region { draws: region.draws.clone(), ..self.target.weight(self.group, &factors) };
            match self.bound(&weight, false) {
                Ok(found) => {
                    // Another law's proof would be about as loose, unless this one is very loose.
                    let handicap = if is_natural { HANDICAP } else { 0.0 };
                    to_beat = to_beat.min(found.lo().max(found.hi() - 2.0) - handicap - 0.2);
                    if best.as_ref().is_none_or(|(_, ceiling)| found.hi() < *ceiling) {
                        best = Some((factors, found.hi()));
                    }
                }
                Err(why) => {
                    failed = if is_natural { failed } else { degrees(&factors) };
                    reason = Some(why);
                }
            }
        }
        best.ok_or_else(|| reason.unwrap_or_else(|| wording::no_proposal(region)))
    }

    /// Whether every draw from the law meets the limits and the constraints.
    fn stays_inside(&self, factors: &Factors) -> bool {
        let group = &self.target.groups[self.group];
        let is_within = |(first, factor): (usize, &Factor)| {
            let (from, to) = support(factor);
            let mut limits = group.coordinates[first..][..factor.dimension()]
                .iter()
                .map(|&at| self.target.limits[at]);
            limits.all(|(lower, upper)| lower <= from && to <= upper)
        };
        !group.is_constrained() && placed(factors).all(is_within)
    }

    /// A lower bound on the log mass from independent draws, and those that rejection sampling keeps.
    ///
    /// w/W lies in [0, 1], so its sample mean m exceeds a true mean p with chance at most exp(−n·KL(m‖p)).
    fn chernoff(
        &self,
        weight: Region,
        factors: &Factors,
        ceiling: f64,
        random: &mut Random,
    ) -> (f64, Vec<Vec<f64>>) {
        let (dimension, patch) = (weight.dimension(), Patch::new(weight));
        let count = (2 * self.share.work / (patch.cost + 4 * dimension + 10)).clamp(1, MOST_DRAWS);
        let (mut total, mut kept, mut point) = (Interval::ZERO, Vec::new(), Vec::new());
        for _ in 0..count {
            point.clear();
            factors.iter().for_each(|factor| random.draw(factor, &mut point));
            let share = patch
                .at(&point)
                .map_or(0.0, |(log_weight, _)| (log_weight - ceiling).exp().lo().min(1.0));
            total = total + share;
            if random.uniform() < share && kept.len() < KEPT_DRAWS {
                kept.push(point.clone());
            }
        }
        let mean = Interval::point((total / count as f64).lo());
        let needed = (-Interval::around(self.share.failure).ln() / count as f64).hi();
        let rest = Interval::ONE - mean;
        let is_excluded = |p: f64| {
            (mean * (mean / p).ln() + rest * (rest / (Interval::ONE - p)).ln()).lo() >= needed
        };
        let least = if mean.lo() > 0.0 { last_true(0.0, mean.lo(), is_excluded) } else { 0.0 };
        ((Interval::point(least).ln() + ceiling).lo(), kept)
    }

    /// A bound on log dν/dπ, where ν is a law conditioned on the support.
    ///
    /// With w the weight against that law, dν/dπ = Z/(w·ν(support)). If the law covers the support,
    /// Z ≤ ν(support)·sup w.
    pub fn start_ratio(
        &self,
        factors: &Factors,
        covers: bool,
        proof: &GroupProof,
        random: &mut Random,
    ) -> Proof<Interval> {
        let within = |region: Region| {
            region.within(
                &placed(factors).map(|(axis, factor)| (axis, support(factor))).collect::<Vec<_>>(),
            )
        };
        let depth =
            self.bound(&within(self.target.weight(self.group, factors).negated()), true)?.hi();
        let mut spread = if covers {
            self.ceiling(factors, &proof.draws, false).unwrap_or(f64::INFINITY)
        } else {
            f64::INFINITY
        };
        let inside = if self.stays_inside(factors) {
            0.0
        } else {
            let mut law = self.target.region(
                &self.target.groups[self.group].coordinates,
                &[self.group],
                None,
            );
            law.density = law.program.constant(Number::ZERO);
            let terms: Vec<_> = placed(factors)
                .map(|(first, factor)| (Number::ONE, law.factor(factor, first)))
                .collect();
            law.add(&terms);
            // The formula for a ball is wrong outside it.
            let is_sound =
                covers || factors.iter().all(|factor| !matches!(factor, Factor::Ball { .. }));
            let found = mass(&within(law), self.share.tolerance, self.share.work, random)
                .and_then(Result::ok)
                .filter(|_| is_sound);
            found.map_or(f64::NEG_INFINITY, |found| found.log_integral.lo())
        };
        spread = spread.min((proof.log_mass - inside).hi());
        (spread < f64::INFINITY)
            .then(|| Interval::point(spread) + depth)
            .ok_or_else(|| wording::NO_START_MASS.to_owned())
    }
}

/// Limits that hold each of a factor's coordinates.
pub(super) fn support(factor: &Factor) -> (f64, f64) {
    match *factor {
        Factor::Scalar(distribution) => distribution.support(),
        Factor::Ball { radius, .. } => (-radius, radius),
        Factor::StudentT { .. } => (f64::NEG_INFINITY, f64::INFINITY),
    }
}

fn degrees(factors: &Factors) -> f64 {
    let of = |factor: &Factor| match *factor {
        Factor::Scalar(crate::model::Distribution::StudentT { degrees, .. })
        | Factor::StudentT { degrees, .. } => degrees,
        _ => 0.0,
    };
    factors.iter().map(of).fold(0.0, f64::max)
}

/// Hunts in the whole region if it is small, and then in slices: through the axes where `root` may
/// have a pole, and along each of those that are `far`.
pub(super) fn find_fault(region: &Region, root: Id, far: &[usize], work: usize) -> Option<Fault> {
    const MOST_SLICES: usize = 12;
    let (cost, dimension) = (region.cost(), region.dimension());
    // A large formula gets a few dozen cells, which most faults need.
    let work = (work / 6).max((400 * cost).min(4 * work));
    let search = |region: &Region, work| {
        (cost < work / 8).then(|| hunt(region.cells(Straighten::Poles, work), work))?
    };
    let slices = |region: &Region, poles: &[usize], far: &[usize]| {
        let singles = poles.chunks(1).take(MOST_SLICES / 2).chain(far.chunks(1));
        let slices = std::iter::once(poles).filter(|poles| poles.len() > 1).chain(singles);
        let slices: Vec<_> = slices
            .filter(|slice| slice.len() < dimension && slice.len() <= SYMBOLS)
            .take(MOST_SLICES.min(1 + work / (100 * cost)))
            .collect();
        slices
            .iter()
            .find_map(|slice| search(&region.pinned(slice)?, 2 * work / slices.len().max(2)))
    };
    let radial = || {
        let (radial, is_exact) = region
            .radial()
            .filter(|(radial, _)| radial.dimension() <= SYMBOLS && cost < work / 50)?;
        search(&if is_exact { radial } else { radial.narrowed() }, work)
    };
    let straight = || {
        let straight = (2..=MOST_SLICES)
            .contains(&dimension)
            .then(|| region.straightened(Straighten::All))
            .flatten()?;
        let free: Vec<usize> =
            (0..dimension).filter(|&axis| !straight.axes[axis].range().is_bounded()).collect();
        slices(&straight, &[], &free).or_else(|| search(&straight, work))
    };
    (cost < work / 8).then_some(())?;
    search(region, work)
        .or_else(radial)
        .or_else(|| slices(region, &region.pole_axes(root), far))
        .or_else(|| (cost < work / 200).then(straight)?)
}
