//! Proposals. Each leaves its Hastings correction, log q(x | y) − log q(y | x), for the accept step.

use std::sync::Arc;

use fearless_simd::{Level, dispatch, prelude::*};
use rand_xoshiro::rand_core::Rng;

use super::accept::{squared_norm, update};
use super::draw::{Drawer, draw_spherical_t};
use crate::lanes::{Pack, Register, Stream, math, splat};

#[derive(Clone, Debug)]
pub(super) enum Move {
    /// A draw from the law against which the density is taken. With `redraw` the law is
    /// conditioned on the support.
    Independent { law: Drawer, redraw: bool },
    /// pCN for a density taken against independent normals with these means and deviations.
    CrankNicolson { step: f64, normals: Vec<(f64, f64)> },
    /// x + step ξ.
    Walk(f64),
    /// A walk whose steps are meant to overshoot.
    Leap(f64),
    /// pCN for a density taken against volume: √(1 − step²) x + step ξ.
    Slide(f64),
    /// A draw from the spherical Student t with these degrees of freedom.
    Jump(f64),
    /// x plus or minus the difference of two fixed points, which carries a chain between modes
    /// (ter Braak and Vrugt, 2008).
    Difference(Arc<Vec<Vec<f64>>>),
    /// A step along one of these directions, whose size is spread over several powers of ten. Moving
    /// one parameter at a time at any scale is what gets a chain down the neck of a funnel.
    Axis(Arc<Vec<Vec<f64>>>),
}

impl Move {
    /// Whether the move is designed to try points far from any mass.
    pub fn is_far_flung(&self) -> bool {
        matches!(self, Self::Leap(_) | Self::Jump(_) | Self::Difference(_))
    }

    /// Writes a proposal from `current`. `correction` is left alone by moves that have none.
    pub fn propose(
        &self,
        stream: &mut Stream,
        current: &[Register],
        proposal: &mut [Register],
        correction: &mut Register,
    ) {
        let level = stream.level();
        match self {
            Self::Independent { law, .. } => law.draw(stream, proposal),
            Self::CrankNicolson { step, normals } => {
                let kept = (1.0 - step * step).sqrt();
                stream.fill_normal(proposal, *step);
                let coordinates = proposal.iter_mut().zip(current).zip(normals);
                dispatch!(level, simd => for ((y, x), &(mean, sd)) in coordinates {
                    update(simd, y, x, #[inline(always)] |noise, x| {
                        (x - mean).mul_add(kept, noise.mul_add(sd, mean))
                    });
                });
            }
            Self::Walk(step) | Self::Leap(step) => {
                stream.fill_normal(proposal, *step);
                dispatch!(level, simd => add_scaled(simd, proposal, 1.0, current));
            }
            Self::Slide(step) => {
                stream.fill_normal(proposal, *step);
                dispatch!(level, simd => {
                    add_scaled(simd, proposal, (1.0 - step * step).sqrt(), current);
                    *correction = squared_norm(simd, proposal);
                    let before = squared_norm(simd, current);
                    update(simd, correction, &before, #[inline(always)] |new, old| {
                        (new - old) * 0.5
                    });
                });
            }
            &Self::Jump(degrees) => {
                draw_spherical_t(degrees, stream, proposal);
                let power = (degrees + current.len() as f64) / 2.0;
                dispatch!(level, simd => {
                    *correction = squared_norm(simd, proposal);
                    let before = squared_norm(simd, current);
                    update(simd, correction, &before, #[inline(always)] |new, old| {
                        math::ln((new + degrees) / (old + degrees)) * power
                    });
                });
            }
            Self::Difference(archive) => {
                let mut sign = [splat(0.0)];
                stream.fill_uniform(&mut sign, -1.0, 1.0);
                let sign = sign[0].map(|pack| Pack(pack.0.map(f64::signum)));
                let (plus, minus) = (pick(archive, stream), pick(archive, stream));
                let direction = plus.iter().zip(minus).map(|(plus, minus)| plus - minus);
                propose_along(level, direction, &sign, current, proposal);
            }
            Self::Axis(directions) => {
                let (mut length, mut depth) = ([splat(0.0)], [splat(0.0)]);
                stream.fill_normal(&mut length, 2.0);
                stream.fill_exponential(&mut depth);
                dispatch!(level, simd => {
                    update(simd, &mut length[0], &depth[0], #[inline(always)] |length, depth| {
                        length * math::exp_core(depth * -2.0)
                    });
                });
                let direction = pick(directions, stream).iter().copied();
                propose_along(level, direction, &length[0], current, proposal);
            }
        }
    }
}

#[inline(always)]
fn add_scaled<S: Simd>(simd: S, target: &mut [Register], factor: f64, other: &[Register]) {
    for (target, other) in target.iter_mut().zip(other) {
        update(
            simd,
            target,
            other,
            #[inline(always)]
            |y, x| x.mul_add(factor, y),
        );
    }
}

/// One of some fixed vectors, for all lanes. A move keeps the target whichever vector it uses, so
/// sharing the choice leaves the chains uncorrelated.
fn pick<'a>(vectors: &'a [Vec<f64>], stream: &mut Stream) -> &'a [f64] {
    &vectors[stream.scalar().next_u64() as usize % vectors.len()]
}

/// Proposes current + length × direction, which is symmetric if the law of the length is.
fn propose_along(
    level: Level,
    direction: impl Iterator<Item = f64>,
    length: &Register,
    current: &[Register],
    proposal: &mut [Register],
) {
    proposal.copy_from_slice(current);
    dispatch!(level, simd => for (y, entry) in proposal.iter_mut().zip(direction) {
        update(simd, y, length, #[inline(always)] |x, length| length.mul_add(entry, x));
    });
}
