//! Coordinates in which a tuned sampler sees the target as round, centred and without edges.
//!
//! A position z gives u = location + factor × z, and u gives the point through a logarithm or a
//! logit in each coordinate that has limits.

use fearless_simd::{Level, dispatch, prelude::*};

use super::accept::{apply, update};
use super::fit::Ellipsoid;
use crate::lanes::{Register, math, splat};
use crate::model::Model;

#[derive(Clone, Debug)]
pub(super) struct Chart {
    pub limits: Vec<(f64, f64)>,
    pub shape: Ellipsoid,
}

impl Chart {
    pub fn new(model: &Model, shape: Ellipsoid) -> Self {
        Self { limits: model.parameters().iter().flat_map(|own| own.limits()).collect(), shape }
    }

    /// Writes the point at `position`, and returns the log Jacobian up to a constant.
    pub fn map(&self, level: Level, position: &[Register], point: &mut [Register]) -> Register {
        let mut log_jacobian = splat(0.0);
        dispatch!(level, simd => for (row, x) in point.iter_mut().enumerate() {
            *x = splat(self.shape.location[row]);
            let entries = &self.shape.factor[row];
            for (z, &entry) in position[row + 1 - entries.len()..].iter().zip(entries) {
                update(simd, x, z, #[inline(always)] |u, z| z.mul_add(entry, u));
            }
            constrain(simd, self.limits[row], x, &mut log_jacobian);
        });
        log_jacobian
    }

    /// The u of a point inside the limits.
    pub fn unconstrain(&self, point: &[f64]) -> Vec<f64> {
        let one = |(&x, &(lower, upper)): (&f64, &(f64, f64))| match (
            lower.is_finite(),
            upper.is_finite(),
        ) {
            (false, false) => x,
            (true, false) => (x - lower).ln(),
            (false, true) => (upper - x).ln(),
            (true, true) => ((x - lower) / (upper - x)).ln(),
        };
        point.iter().zip(&self.limits).map(one).collect()
    }
}

#[inline(always)]
fn constrain<S: Simd>(simd: S, (lower, upper): (f64, f64), x: &mut Register, total: &mut Register) {
    match (lower.is_finite(), upper.is_finite()) {
        (false, false) => {}
        (true, true) => {
            update(
                simd,
                total,
                x,
                #[inline(always)]
                |total, u| total - u.abs() - math::log1p_exp(-u.abs()) * 2.0,
            );
            // Measured from the nearer limit, so that a pole at either is resolved alike.
            apply(
                simd,
                x,
                #[inline(always)]
                |u| {
                    let distance = math::inv_logit(-u.abs()) * (upper - lower);
                    u.simd_lt(0.0).select(distance + lower, -distance + upper)
                },
            );
        }
        (has_lower, _) => {
            let (limit, sign) = if has_lower { (lower, 1.0) } else { (upper, -1.0) };
            update(
                simd,
                total,
                x,
                #[inline(always)]
                |total, u| total + u,
            );
            apply(
                simd,
                x,
                #[inline(always)]
                |u| math::exp(u).mul_add(sign, limit),
            );
        }
    }
}
