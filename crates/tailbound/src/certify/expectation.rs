//! From an integrand to its proved tail, or to the proof that it has no mean.

use std::sync::Arc;

use super::group::{GroupProof, find_fault};
use super::law::placed;
use super::number::Number;
use super::orders::SYMBOLS;
use super::profile::{Piece, ProvedTail};
use super::program::Id;
use super::search::{Fault, Tail, tail};
use super::space::{Patch, Region, Straighten};
use super::target::Target;
use super::{Proof, TailFinding, round_to, wording};
use crate::Result;
use crate::interval::Interval;

/// With more axes than this, bounding the weight over those that f does not read comes first.
const FEW_AXES: usize = 3;
/// The most terms of a sum that are bounded one by one.
const MOST_TERMS: usize = 200;
/// The clipping level, in spreads, at which rival bounds are compared.
const USUAL_LEVEL: f64 = 1000.0;

pub(super) struct Examiner<'a> {
    pub target: &'a Target<'a>,
    /// Rough draws of each group.
    pub draws: Vec<&'a [Vec<f64>]>,
    /// Of each group, if tails are wanted.
    pub proofs: Option<Vec<&'a GroupProof>>,
}

/// An integrand, with the coordinates that it reads and their groups.
struct Integrand {
    id: Id,
    coordinates: Vec<usize>,
    groups: Vec<usize>,
    /// A centre and the usual distance from it.
    place: (f64, f64),
}

impl Examiner<'_> {
    /// Fails if the integrand is proved to be undefined on a part of the support.
    pub fn examine(&self, position: usize, work: usize) -> Result<TailFinding> {
        let model = self.target.model;
        let subject = wording::subject(model, position);
        let Some(id) = self.target.integrands[position] else {
            return Ok(TailFinding::Unproved(wording::too_large(&subject)));
        };
        let integrand = self.integrand(id);
        let reason = match &self.proofs {
            Some(proofs) => match self.prove(&integrand, proofs, &subject, work) {
                Ok(proved) => return Ok(TailFinding::Proved(Arc::new(proved))),
                Err(reason) => reason,
            },
            None => wording::NOT_ASKED.to_owned(),
        };
        let value = self.target.program.value(id);
        if value.is_real() && value.range.is_bounded() {
            return Ok(TailFinding::Unproved(reason));
        }
        let groups = if integrand.groups.is_empty() { &[0] } else { &integrand.groups[..] };
        let (mut region, coordinates) = self.target.joint(groups, Some(id));
        region.draws = self.draws(&coordinates);
        let is_far = |&axis: &usize| {
            !region.axes[axis].range().is_bounded()
                && integrand.coordinates.binary_search(&coordinates[axis]).is_ok()
        };
        let far: Vec<usize> = (0..coordinates.len()).filter(is_far).collect();
        match find_fault(&region, region.integrand, &far, work) {
            Some(Fault::Undefined { culprit, place }) => {
                Err(wording::undefined(model, culprit, &subject, &place))
            }
            Some(fault) => Ok(TailFinding::NoMean(wording::no_mean(model, &subject, &fault))),
            None => Ok(TailFinding::Unproved(reason)),
        }
    }

    /// Joint draws of some coordinates, or none if one of their groups has none.
    fn draws(&self, coordinates: &[usize]) -> Vec<Vec<f64>> {
        let column = |&coordinate: &usize| {
            let group = self.target.group_of[coordinate];
            (
                group,
                self.target.groups[group].coordinates.partition_point(|&other| other < coordinate),
            )
        };
        let columns: Vec<(usize, usize)> = coordinates.iter().map(column).collect();
        let count = columns.iter().map(|column| self.draws[column.0].len()).min().unwrap_or(1);
        // Alike groups share their draws, so each starts at a place of its own.
        let entry = |row: usize, (group, axis): (usize, usize)| {
            self.draws[group][(row + 37 * group) % self.draws[group].len()][axis]
        };
        (0..count).map(|row| columns.iter().map(|&column| entry(row, column)).collect()).collect()
    }

    fn integrand(&self, id: Id) -> Integrand {
        let coordinates = self.target.program.reads(&[id]);
        let mut groups: Vec<usize> =
            coordinates.iter().map(|&coordinate| self.target.group_of[coordinate]).collect();
        groups.sort_unstable();
        groups.dedup();
        let patch = Patch::new(self.target.region(&coordinates, &[], Some(id)));
        let at = |draw: &Vec<f64>| {
            patch
                .at(draw)
                .map(|(_, value)| value)
                .filter(|value| value.is_real() && value.range.magnitude() < 1e100)
        };
        let draws = if self.proofs.is_some() { self.draws(&coordinates) } else { Vec::new() };
        let mut values: Vec<f64> = draws
            .iter()
            .take(20 + 1_000_000 / patch.cost)
            .filter_map(at)
            .map(|value| value.range.middle())
            .collect();
        values.sort_by(f64::total_cmp);
        let kept = &values[values.len() / 100..values.len() - values.len() / 100];
        let mean = kept.iter().sum::<f64>() / kept.len().max(1) as f64;
        let spread =
            kept.iter().map(|value| (value - mean).abs()).sum::<f64>() / kept.len().max(1) as f64;
        let place = if spread > 1e-12 * mean.abs() + 1e-100 {
            (round_to(mean, spread / 10.0), spread)
        } else {
            (mean, mean.abs().max(1.0))
        };
        Integrand { id, coordinates, groups, place }
    }

    fn prove(
        &self,
        integrand: &Integrand,
        proofs: &[&GroupProof],
        subject: &str,
        work: usize,
    ) -> Proof<ProvedTail> {
        self.check_rounded_limits(integrand, subject)?;
        let whole = self.whole(integrand, proofs, subject, work);
        // Where the density or the integrand had to be flattened, a sum may do better in parts.
        let is_rough = whole
            .as_ref()
            .map_or(true, |tail| !tail.is_tight && integrand.coordinates.len() > FEW_AXES);
        let parts = is_rough.then(|| self.term_by_term(integrand, proofs, work)).flatten();
        let whole =
            whole.map(|tail| ProvedTail::new(&tail.pieces, integrand.place, tail.index, false));
        let level = USUAL_LEVEL * integrand.place.1;
        let proved = match (whole, parts) {
            (Ok(whole), Some(parts)) if whole.cost(level) <= parts.cost(level) => whole,
            (whole, parts) => parts.map_or(whole, Ok)?,
        };
        if proved.is_usable() { Ok(proved) } else { Err(wording::too_loose(subject)) }
    }

    /// A limit such as `pi` is rounded, and so may cut off a pole that the user meant to be there.
    fn check_rounded_limits(&self, integrand: &Integrand, subject: &str) -> Proof<()> {
        const MOST_LIMITS: usize = 24;
        let program = &self.target.program;
        let sides = |&coordinate: &usize| {
            [self.target.limits[coordinate].0, self.target.limits[coordinate].1]
                .map(|limit| (coordinate, limit))
        };
        let is_vague = |&(_, limit): &(usize, f64)| {
            limit.is_finite() && Number::is_rounded(limit) && Number::simple(limit).is_none()
        };
        for (coordinate, limit) in
            integrand.coordinates.iter().flat_map(sides).filter(is_vague).take(MOST_LIMITS)
        {
            let (mut inputs, mut values) = (program.inputs().to_vec(), program.values().to_vec());
            let inner = self.draws(&integrand.coordinates).into_iter().next().unwrap_or_default();
            integrand
                .coordinates
                .iter()
                .zip(inner)
                .for_each(|(&other, value)| inputs[other] = value.into());
            inputs[coordinate] = Interval::new(1.0 - 1e-15, 1.0 + 1e-15) * limit;
            program.run(&program.reachable(&[integrand.id]), &inputs, &mut values);
            if !values[integrand.id].range.is_bounded() {
                return Err(wording::rounded_limit(subject, limit));
            }
        }
        Ok(())
    }

    /// Tries the ways to bound the law of the integrand's coordinates, best first.
    fn whole(
        &self,
        integrand: &Integrand,
        proofs: &[&GroupProof],
        subject: &str,
        work: usize,
    ) -> Proof<Tail> {
        let is_read = |&group: &usize| {
            self.target.groups[group]
                .coordinates
                .iter()
                .all(|at| integrand.coordinates.binary_search(at).is_ok())
        };
        let dominated: Vec<usize> = integrand
            .groups
            .iter()
            .copied()
            .filter(|group| !is_read(group) && proofs[*group].reference.is_ok())
            .collect();
        let mut regions = Vec::new();
        if integrand.groups.iter().all(|&group| proofs[group].log_mass.lo() > f64::NEG_INFINITY)
            && !integrand.groups.is_empty()
        {
            regions.push(self.marginal(integrand, proofs, &[]));
            regions.extend(
                (!dominated.is_empty()).then(|| self.marginal(integrand, proofs, &dominated)),
            );
        }
        let mut reason = if regions.is_empty() {
            wording::no_mass(subject)
        } else {
            wording::too_many_axes(subject, integrand.coordinates.len())
        };
        let (mut ways, mut last_resorts) = (Vec::new(), Vec::new());
        for region in regions {
            match region.radial() {
                Some((radial, true)) => ways.push(radial),
                radial => {
                    last_resorts.extend(radial.map(|(radial, _)| radial));
                    ways.push(region);
                }
            }
        }
        ways.sort_by_key(|region| region.dimension() > FEW_AXES);
        let (spread, mut found) = (integrand.place.1, Vec::<Tail>::new());
        let ways = ways
            .iter()
            .map(|region| (region, false))
            .chain(last_resorts.iter().map(|region| (region, true)));
        for (attempt, (region, is_last_resort)) in
            ways.filter(|(region, _)| region.dimension() <= SYMBOLS).enumerate()
        {
            if found.iter().any(|tail| tail.is_tight || is_last_resort) {
                break;
            }
            let search =
                |region: &Region| tail(region.cells(Straighten::Poles, work), spread, work);
            match search(region).or_else(|obstacle| {
                search(&region.straightened(Straighten::All).ok_or(obstacle.clone())?)
                    .map_err(|_| obstacle)
            }) {
                Ok(tail) => found.push(tail),
                Err(obstacle) if attempt == 0 => {
                    reason = wording::unbounded_tail(self.target.model, subject, &obstacle)
                }
                Err(_) => {}
            }
        }
        let value = self.target.program.value(integrand.id);
        let range = value.range - integrand.place.0;
        if value.is_real() && range.is_bounded() {
            let piece = Piece {
                log_mass: 0.0,
                above: range.hi().max(0.0),
                below: (-range.lo()).max(0.0),
                pareto: None,
            };
            found.push(Tail { pieces: vec![piece], index: f64::INFINITY, is_tight: false });
        }
        let cost = |tail: &Tail| {
            tail.pieces
                .iter()
                .map(|piece| piece.log_mass.exp() * piece.cost(USUAL_LEVEL * spread))
                .sum::<f64>()
                .abs()
        };
        let index = found.iter().map(|tail| tail.index).fold(1.0, f64::max);
        found
            .into_iter()
            .min_by(|x, y| cost(x).total_cmp(&cost(y)))
            .map(|best| Tail { index, ..best })
            .ok_or(reason)
    }

    /// A region with f − c, and a density at least that of the target's marginal. The `dominated`
    /// groups keep only the coordinates that f reads, under (W/Z) times their reference law.
    fn marginal(
        &self,
        integrand: &Integrand,
        proofs: &[&GroupProof],
        dominated: &[usize],
    ) -> Region {
        let target = self.target;
        let whole: Vec<usize> = integrand
            .groups
            .iter()
            .copied()
            .filter(|group| dominated.binary_search(group).is_err())
            .collect();
        let own =
            || whole.iter().flat_map(|&group| target.groups[group].coordinates.iter().copied());
        let mut coordinates: Vec<usize> =
            own().chain(integrand.coordinates.iter().copied()).collect();
        coordinates.sort_unstable();
        coordinates.dedup();
        let axis = |coordinate: usize| coordinates.binary_search(&coordinate).ok();
        let mut region = target.region(&coordinates, &whole, Some(integrand.id));
        target.add_priors(
            &mut region,
            own().filter_map(|coordinate| Some((coordinate, axis(coordinate)?))),
        );
        let mut terms = Vec::new();
        let mut constant: Interval = integrand
            .groups
            .iter()
            .map(|&group| -Interval::point(proofs[group].log_mass.lo()))
            .sum();
        for &group in dominated {
            let (factors, ceiling) =
                proofs[group].reference.as_ref().expect("a dominated group has a reference");
            constant = constant + *ceiling;
            for (first, factor) in placed(factors) {
                let kept = |position: usize| {
                    Some((position, axis(target.groups[group].coordinates[first + position])?))
                };
                let kept: Vec<_> = (0..factor.dimension()).filter_map(kept).collect();
                if !kept.is_empty() {
                    terms.push((Number::ONE, region.marginal(factor, &kept)));
                }
            }
        }
        region.add(&terms);
        region.density = region.program.shift(region.density, constant.into());
        region.integrand =
            region.program.shift(region.integrand, Interval::point(-integrand.place.0).into());
        region.draws = self.draws(&coordinates);
        region
    }

    /// For convex φ and shares λ that add up to 1, Jensen gives E φ(Σ Yᵢ) ≤ Σ λᵢ E φ(Yᵢ/λᵢ).
    fn term_by_term(
        &self,
        integrand: &Integrand,
        proofs: &[&GroupProof],
        work: usize,
    ) -> Option<ProvedTail> {
        let (constant, terms) = self.target.program.as_sum(integrand.id);
        (2..=MOST_TERMS).contains(&terms.len()).then_some(())?;
        let (mut parts, mut centre) = (Vec::new(), constant.range);
        for &(factor, id) in &terms {
            let term = self.integrand(id);
            centre = centre + factor.range * term.place.0;
            parts.push((
                factor.range,
                factor.range.magnitude() * term.place.1 + 1e-100,
                self.whole(&term, proofs, "", 2 * work / terms.len()).ok()?,
            ));
        }
        // The centre's rounding error is one more term.
        let error = (centre - centre.middle()).magnitude();
        let rounding = Piece { log_mass: 0.0, above: error, below: error, pareto: None };
        let spread = parts.iter().map(|part| part.1).sum::<f64>();
        parts.push((
            Interval::ONE,
            error + 1e-12 * spread,
            Tail { pieces: vec![rounding], index: f64::INFINITY, is_tight: true },
        ));
        let total: Interval = parts.iter().map(|part| Interval::point(part.1)).sum();
        let mut pieces = Vec::new();
        for (factor, weight, tail) in &parts {
            let share = Interval::point(*weight) / total;
            for piece in &tail.pieces {
                pieces.push(piece.mixed(share, *factor / share)?);
            }
        }
        let index = parts.iter().map(|part| part.2.index).fold(f64::INFINITY, f64::min);
        error.is_finite().then(|| ProvedTail::new(&pieces, (centre.middle(), spread), index, true))
    }
}
