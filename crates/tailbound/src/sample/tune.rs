//! The warm-up: from dispersed starts to a sampler that suits the target.
//!
//! Each chain first climbs to a mode on its own, one coordinate at a time. Then all chains share a
//! chart that is fitted to them again and again until it settles. Everything is frozen before any
//! draw is kept.

use std::sync::Arc;

use super::chart::Chart;
use super::density::Density;
use super::fit::{Ellipsoid, median};
use super::metropolis::Block;
use super::moves::Move;
use super::{Chains, Metropolis, Sampler, Start, rows};
use crate::lanes::{LANES, Stream, lane, set_lane, splat};
use crate::model::{Law, Model, SamplerKind};
use crate::{Error, Result};

/// Sweeps of the climb. A step can grow or shrink twofold in each, so scales of 1e±9 are in reach.
const SWEEPS: u64 = 64;
/// The climb moves the coordinates in at most this many parts, so that its steps do not multiply.
const MOST_PARTS: usize = 32;
/// Times that the chains are recorded in each window.
const RECORDS: u64 = 24;
/// The acceptance rate that steps are tuned to; efficiency is flat from 0.15 to 0.5.
const TARGET_RATE: f64 = 0.3;

/// Chains that have found the target's mass, and what they learnt about it.
pub(crate) struct Warmup {
    model: Arc<Model>,
    sampler: Metropolis,
    stream: Stream,
    walk: f64,
    slide: f64,
    /// Points from the last window. The last [`LANES`] are where the chains stand.
    pub points: Vec<Vec<f64>>,
    /// Steps made by each chain.
    pub steps: u64,
}

/// A step moved towards the target rate, given how many of the lanes accepted it.
fn retuned(step: f64, accepted: u64, gain: f64) -> f64 {
    step * (gain * (accepted as f64 / LANES as f64 - TARGET_RATE)).exp()
}

impl Warmup {
    /// Whether the model leaves the shape of its proposals to be fitted.
    pub fn is_needed(model: &Model) -> bool {
        model.sampler().is_none_or(|own| match own.kind {
            SamplerKind::Independence => own.proposal.is_none(),
            SamplerKind::RandomWalk => own.step.is_none(),
            SamplerKind::Pcn => false,
        })
    }

    /// Warms up in at most `limit` steps of each chain. `proceed` is asked between steps.
    pub fn new(
        model: &Arc<Model>,
        stream: Stream,
        limit: u64,
        proceed: &dyn Fn() -> Result<()>,
    ) -> Result<Self> {
        let dimension = model.dimension();
        let start = Start::At(vec![vec![0.0; dimension]; LANES].into());
        let mut sampler =
            Metropolis::new(Density::new(model, None, None, &[])?, Move::Walk(1.0), start);
        sampler.chart = Some(Chart::new(model, Ellipsoid::unit(dimension)));
        // A costly density gets the steps that it usually needs, a cheap one as many as help.
        let affordable = (1e9 / sampler.cost()) as u64;
        let limit = limit.min(affordable.max(2000 + 200 * dimension as u64));
        let walk = 2.38 / (dimension as f64).sqrt();
        let (model, points) = (model.clone(), Vec::new());
        let mut warmup =
            Self { model, sampler, stream, walk, slide: walk.min(0.9), points, steps: 0 };
        // A chain that the model fixes in full needs nothing; one that lacks a start only a climb.
        if Self::fixed_start(&warmup.model).is_none() {
            let parts = dimension.min(MOST_PARTS) as u64;
            warmup.climb((SWEEPS * parts).min(limit / 2), proceed)?;
        }
        if !Self::is_needed(&warmup.model) {
            return Ok(warmup);
        }

        let (mut window, mut calm, mut level) = (96 + 6 * dimension as u64, 0, f64::NEG_INFINITY);
        while calm < 3 && limit - warmup.steps >= 8 {
            let (size, before) = (warmup.refit(), level);
            level = warmup.adapt(window.min(limit - warmup.steps), proceed)?;
            let drift = (level - before).abs() / (dimension as f64).sqrt();
            calm = if size < 0.1 && drift < 0.15 { calm + 1 } else { 0 };
            window += window / 4;
            // An improper or many-moded target never settles; the checks of the run will say so.
            if window > 200 * (96 + 6 * dimension as u64) {
                break;
            }
        }
        warmup.refit();
        Ok(warmup)
    }

    /// The start law of a sampler that has nothing to tune, unless a climb would serve it better.
    fn fixed_start(model: &Model) -> Option<Law> {
        let own = model.sampler()?;
        let is_complete = own.proposal.is_some() || own.step.is_some();
        let is_local = own.kind == SamplerKind::RandomWalk;
        own.start.clone().filter(|_| is_complete && (own.has_written_start || !is_local))
    }

    fn chart(&self) -> &Chart {
        self.sampler.chart.as_ref().expect("the warm-up has a chart")
    }

    fn ends(&self) -> &[Vec<f64>] {
        &self.points[self.points.len() - LANES..]
    }

    /// Moves each chain up its own hill, with its own step for each part of the coordinates.
    fn climb(&mut self, steps: u64, proceed: &dyn Fn() -> Result<()>) -> Result<()> {
        let mut block = Block::new(&self.sampler, self.stream.clone(), LANES, true, true)?;
        disperse(&mut block, &self.model, proceed)?;
        let (dimension, parts) = (self.model.dimension(), self.model.dimension().min(MOST_PARTS));
        let mut scales = vec![splat(1.0); parts];
        for axis in (0..parts).cycle().take(steps as usize) {
            proceed()?;
            let part = axis * dimension / parts..(axis + 1) * dimension / parts;
            let (stream, position, proposal, _) = block.parts();
            proposal.copy_from_slice(position);
            stream.fill_normal(&mut proposal[part.clone()], 1.0);
            for (new, old) in proposal[part.clone()].iter_mut().zip(&position[part]) {
                for at in 0..LANES {
                    set_lane(new, at, lane(old, at) + lane(&scales[axis], at) * lane(new, at));
                }
            }
            block.evaluate(true)?;
            block.decide(&mut []);
            for at in 0..LANES {
                let factor = if lane(&block.accepted, at) > 0.0 { 2.0 } else { 0.6 };
                let scale = factor * lane(&scales[axis], at);
                set_lane(&mut scales[axis], at, scale);
            }
            block.take_events();
        }
        regroup(&mut block)?;
        self.points = rows(&block.point).collect();
        self.stream = block.stream;
        self.steps += steps;
        Ok(())
    }

    /// Fits the chart to the recent points, and says by how many deviations it changed.
    fn refit(&mut self) -> f64 {
        let free: Vec<Vec<f64>> = self.points.iter().map(|x| self.chart().unconstrain(x)).collect();
        let mut change = f64::INFINITY;
        if let Some(shape) = Ellipsoid::fit(&free) {
            let shift = shape.whiten(&self.chart().shape.location);
            let shift = (shift.iter().map(|z| z * z).sum::<f64>() / shift.len() as f64).sqrt();
            change = (shift / 2.0).max((shape.log_size() - self.chart().shape.log_size()).abs());
            self.sampler.chart = Some(Chart::new(&self.model, shape));
        }
        let positions: Vec<Vec<f64>> = free.iter().map(|u| self.chart().shape.whiten(u)).collect();
        self.sampler.start = Start::At(positions[positions.len() - LANES..].to_vec().into());
        self.sampler.moves = vec![Move::Difference(positions.into())];
        change
    }

    /// Local moves at three scales and along each axis, Gaussian and heavy-tailed global ones, and one between modes.
    /// The Cauchy jump gives the cycle a spectral gap on most targets with heavy tails.
    fn cycle(&self) -> Vec<Move> {
        let (walk, slide) = (Move::Walk(self.walk), Move::Slide(self.slide));
        let others = [
            Move::Jump(6.0),
            Move::Walk(self.walk / 4.0),
            Move::Jump(1.0),
            self.sampler.moves[0].clone(),
            Move::Leap(self.walk * 4.0),
            Move::Jump(2.5),
            self.sampler.moves[0].clone(),
        ];
        let repeats = (self.model.dimension() / 2).min(3);
        let along = self
            .chart()
            .shape
            .axes()
            .map_or(Vec::new(), |axes| vec![Move::Axis(axes.into()); repeats]);
        let round = |other| [&[walk.clone(), other, slide.clone()], &along[..]].concat();
        others.into_iter().flat_map(round).collect()
    }

    /// Runs one window while tuning the steps, and returns the median log density at its end.
    fn adapt(&mut self, steps: u64, proceed: &dyn Fn() -> Result<()>) -> Result<f64> {
        let (cycle, untuned) = (self.cycle(), self.walk);
        let mut block = Block::new(&self.sampler, self.stream.clone(), LANES, true, true)?;
        // Memory for the records is held to about 16 MB.
        let records = RECORDS.min(16_000 / self.model.dimension() as u64).max(1);
        let spacing = (steps / (2 * records)).max(1);
        self.points.clear();
        let mut levels = Vec::new();
        for (step, turn) in (0..steps).zip((0..cycle.len()).cycle()) {
            proceed()?;
            let gain = 8.0 / (4.0 + step as f64).sqrt();
            if matches!(cycle[turn], Move::Walk(step) if step == untuned) {
                block.step(&Move::Walk(self.walk), &mut [])?;
                self.walk = retuned(self.walk, block.take_events().accepted, gain);
            } else if matches!(cycle[turn], Move::Slide(_)) {
                block.step(&Move::Slide(self.slide), &mut [])?;
                self.slide = retuned(self.slide, block.take_events().accepted, gain).min(1.0);
            } else {
                block.step(&cycle[turn], &mut [])?;
                block.take_events();
            }
            let left = steps - 1 - step;
            if left.is_multiple_of(spacing) && left / spacing < records {
                regroup(&mut block)?;
                self.points.extend(rows(&block.point));
                levels.extend(rows(&block.current).flatten());
            }
        }
        self.stream = block.stream;
        self.steps += steps;
        Ok(median(levels))
    }

    /// A frozen sampler for the expectations at `wanted`, whose chains go on from the warm-up's.
    /// What the model's `[sampler]` fixes is kept, and only the rest is tuned.
    pub fn sampler(&self, wanted: &[usize]) -> Result<Metropolis> {
        let settings = self.model.sampler();
        let start = match Self::fixed_start(&self.model) {
            Some(law) => Start::Law(law),
            None => Start::At(self.ends().to_vec().into()),
        };
        let moves = match settings.map(|own| (own.kind, own.step, &own.proposal)) {
            Some((SamplerKind::Independence, _, Some(proposal))) => {
                return Metropolis::independence(&self.model, wanted, proposal, false, start);
            }
            Some((SamplerKind::RandomWalk, Some(step), _)) => {
                return Metropolis::random_walk(&self.model, wanted, step, start);
            }
            Some((SamplerKind::Pcn, step, _)) => {
                let step = step.map_or_else(|| self.pcn_step(), Ok)?;
                return Metropolis::pcn(&self.model, wanted, step, start);
            }
            Some((SamplerKind::Independence, ..)) => [6.0, 1.0, 2.5].map(Move::Jump).to_vec(),
            Some((SamplerKind::RandomWalk, ..)) => vec![Move::Walk(self.walk)],
            None => self.cycle(),
        };
        let density = Density::new(&self.model, None, None, wanted)?.into();
        Ok(Metropolis { density, moves, ..self.sampler.clone() })
    }

    fn pcn_step(&self) -> Result<f64> {
        let sampler =
            Metropolis::pcn(&self.model, &[], 0.5, Start::At(self.ends().to_vec().into()))?;
        let mut block = Block::new(&sampler, self.stream.clone(), LANES, false, true)?;
        let (mut next, mut tuned) = (sampler.moves[0].clone(), 0.5);
        for round in 0..100 {
            if let Move::CrankNicolson { step, .. } = &mut next {
                *step = tuned;
            }
            block.step(&next, &mut [])?;
            let gain = 8.0 / (4.0 + f64::from(round)).sqrt();
            tuned = retuned(tuned, block.take_events().accepted, gain).min(1.0);
        }
        Ok(tuned)
    }
}

/// Puts every chain at its own point of positive density: from the start law where there is one,
/// and otherwise around the chart's origin, at more and more scales until the support is found.
fn disperse(block: &mut Block, model: &Model, proceed: &dyn Fn() -> Result<()>) -> Result<()> {
    const SCALES: [f64; 8] = [2.0, 0.3, 10.0, 0.03, 100.0, 1e3, 1e-3, 1e5];
    let written = model.sampler().and_then(|own| own.start.clone());
    let drawer = written.or_else(|| model.natural_law()).as_ref().map(super::draw::Drawer::new);
    let chart = block.sampler.chart.as_ref().expect("the warm-up has a chart");
    let mut found: Vec<Vec<f64>> = Vec::new();
    for round in 0..40_000 {
        proceed()?;
        let (stream, _, proposal, _) = block.parts();
        match &drawer {
            Some(drawer) if round < 20 || round % 2 == 0 => {
                drawer.draw(stream, proposal);
                let free: Vec<Vec<f64>> = rows(proposal).map(|x| chart.unconstrain(&x)).collect();
                for (at, position) in free.iter().enumerate() {
                    proposal.iter_mut().zip(position).for_each(|(z, &u)| set_lane(z, at, u));
                }
            }
            _ if round < 20 => {
                // An eighth of the chains start far out and an eighth very far, for distant modes.
                stream.fill_normal(proposal, SCALES[0]);
                for (pack, factor) in [(0, 10.0), (1, 10.0), (2, 200.0), (3, 200.0)] {
                    let open = proposal
                        .iter_mut()
                        .zip(&chart.limits)
                        .filter(|(_, (lower, upper))| lower.is_infinite() && upper.is_infinite());
                    open.for_each(|(z, _)| z[pack].0 = z[pack].0.map(|z| factor * z));
                }
            }
            _ => stream.fill_normal(proposal, SCALES[round / 2 % 8]),
        }
        let trials: Vec<Vec<f64>> = rows(proposal).collect();
        block.evaluate(true)?;
        let is_inside = |&(at, _): &(usize, _)| lane(block.proposed(), at) > f64::NEG_INFINITY;
        found.extend(trials.into_iter().enumerate().filter(is_inside).map(|(_, z)| z));
        if found.len() >= LANES || (round >= 200 && !found.is_empty()) {
            return block.place(&found.iter().cycle().take(LANES).cloned().collect::<Vec<_>>());
        }
        if round as f64 * block.sampler.density.tape.cost() > 1e8 {
            break;
        }
    }
    Err(Error::input(
        "no point with a positive density was found; check that the constraints leave some volume, \
         and narrow `lower` and `upper`, or give a `start` in [sampler]",
    ))
}

/// Moves chains that are stuck far below the others, in modes with no mass, to the others.
fn regroup(block: &mut Block) -> Result<()> {
    let levels: Vec<f64> = rows(&block.current).flatten().collect();
    let mut sorted = levels.clone();
    sorted.sort_by(f64::total_cmp);
    // A mode this much lower would have to be 150 times as wide in every direction to matter.
    let floor = sorted[LANES - 1] - 30.0 - 5.0 * block.position.len() as f64;
    if sorted[0] >= floor {
        return Ok(());
    }
    let positions: Vec<Vec<f64>> = rows(&block.position).collect();
    let mut sound = (0..LANES).filter(|&at| levels[at] >= floor).cycle();
    let choose = |at: usize| if levels[at] >= floor { at } else { sound.next().unwrap_or(at) };
    let chosen: Vec<Vec<f64>> = (0..LANES).map(choose).map(|at| positions[at].clone()).collect();
    block.place(&chosen)
}
