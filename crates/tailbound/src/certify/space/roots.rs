//! The first cells of a region: every landmark is on a face, and cones reach infinity.

use std::collections::HashMap;
use std::rc::Rc;

use super::cell::Chart;
use super::landmarks::Landmarks;
use super::{Cell, Patch, Region, Straighten};
use crate::certify::number::Number;
use crate::certify::orders::SYMBOLS;
use crate::certify::round_to;

const MOST_ROOTS: usize = 1500;
/// Larger formulas could be evaluated in orders only a few times.
const MOST_OPERATIONS: usize = 30_000;

/// The values `origin + scale·z` of one axis, for z from 0 to 1 or to infinity.
#[derive(Clone, Copy)]
struct Segment {
    /// Which of the axis's break points the origin is.
    position: usize,
    origin: Number,
    scale: Number,
    is_marked: bool,
    is_unbounded: bool,
}

impl Region {
    /// Cells that cover the region, as many as `work` operations can look at a few times.
    ///
    /// With too many axes or operations for that, there is one plain box.
    pub fn cells(&self, which: Straighten, work: usize) -> Vec<Cell> {
        if self.dimension() <= SYMBOLS && self.cost() <= MOST_OPERATIONS {
            let straight = self.straightened(which);
            let region = straight.as_ref().unwrap_or(self);
            let sheared = region.decorrelated();
            let region = sheared.as_ref().unwrap_or(region);
            let mut roots = region.roots();
            roots.reverse();
            let most = (work / region.cost() / 4).clamp(32, MOST_ROOTS);
            for roots in [&roots[..], &roots[..1], &[]] {
                let points = Landmarks::find(region, roots).points.into_iter().enumerate();
                let segments: Vec<_> =
                    points.map(|(axis, points)| region.segments(axis, points)).collect();
                let boxes: usize = segments.iter().map(Vec::len).product();
                let unbounded = |own: &Vec<Segment>| {
                    boxes / own.len() * own.iter().filter(|segment| segment.is_unbounded).count()
                };
                if boxes + segments.iter().map(unbounded).sum::<usize>() <= most {
                    return region.charted(&segments, boxes);
                }
            }
        }
        vec![Cell::plain(Patch::new(self.clone()))]
    }

    fn segments(&self, axis: usize, landmarks: Vec<Number>) -> Vec<Segment> {
        let own = &self.axes[axis];
        let is_marked = |limit: Number| {
            landmarks.iter().any(|point| point.range.intersect(limit.range).is_some())
        };
        let mut breaks: Vec<(Number, bool)> = [own.lower, own.upper]
            .into_iter()
            .flatten()
            .map(|limit| (limit, is_marked(limit)))
            .collect();
        breaks.extend(
            landmarks.iter().filter(|point| own.holds(point.range)).map(|&point| (point, true)),
        );
        let (centre, spread) = self.placement(axis).unwrap_or((0.0, 1.0));
        let (near, reach) = (Number::decimal(round_to(centre, spread)), 8.0 * spread);
        let distance = |point: Number| (point.range.middle() - centre).abs();
        if own.holds(near.range) && breaks.iter().all(|point| distance(point.0) > reach) {
            breaks.push((near, false));
        }
        breaks.sort_by(|x, y| x.0.range.lo().total_cmp(&y.0.range.lo()));

        let from = |position: usize, scale, is_unbounded| {
            let (origin, is_marked) = breaks[position];
            Segment { position, origin, scale, is_marked, is_unbounded }
        };
        let mut segments = Vec::new();
        for (left, pair) in breaks.windows(2).enumerate() {
            let length = pair[1].0 - pair[0].0;
            if pair[0].1 && pair[1].1 {
                let half = length * Number::ratio(1, 2);
                segments.extend([from(left, half, false), from(left + 1, -half, false)]);
            } else if pair[0].1 || (!pair[1].1 && distance(pair[0].0) <= distance(pair[1].0)) {
                segments.push(from(left, length, false));
            } else {
                segments.push(from(left + 1, -length, false));
            }
        }
        for (limit, position, sign) in [(own.lower, 0, -1.0), (own.upper, breaks.len() - 1, 1.0)] {
            if limit.is_none() {
                let beyond =
                    (sign * (centre - breaks[position].0.range.middle())).max(0.0) + 4.0 * spread;
                segments.push(from(
                    position,
                    Number::decimal(sign * round_to(beyond, beyond / 2.0)),
                    true,
                ));
            }
        }
        segments
    }

    /// Each product of segments has a core, where every z is below 1, and a cone for each unbounded
    /// axis, where that axis has the largest z and this is above 1.
    fn charted(&self, segments: &[Vec<Segment>], boxes: usize) -> Vec<Cell> {
        let (mut patches, mut cells) = (HashMap::new(), Vec::new());
        let dimension = self.dimension();
        for mut index in 0..boxes {
            let mut pick = |own: &Vec<Segment>| {
                let segment = own[index % own.len()];
                index /= own.len();
                segment
            };
            let chosen: Vec<Segment> = segments.iter().map(&mut pick).collect();
            let positions: Vec<usize> = chosen.iter().map(|segment| segment.position).collect();
            let shifted = || {
                Rc::new(Patch::shifted(self, chosen.iter().map(|segment| segment.origin).collect()))
            };
            let core = Chart {
                patch: patches.entry(positions).or_insert_with(shifted).clone(),
                scales: chosen.iter().map(|segment| segment.scale).collect(),
                powers: (0..dimension)
                    .map(|axis| std::array::from_fn(|variable| i32::from(variable == axis)))
                    .collect(),
                marked: chosen.iter().map(|segment| segment.is_marked).collect(),
                blow_ups: 0,
            };
            let unbounded: Vec<usize> =
                (0..dimension).filter(|&axis| chosen[axis].is_unbounded).collect();
            for &largest in &unbounded {
                let mut cone = core.clone();
                for &axis in &unbounded {
                    (cone.powers[axis][largest], cone.marked[axis]) = (-1, true);
                }
                cells.push(Cell::whole(cone));
            }
            cells.push(Cell::whole(core));
        }
        cells
    }
}
