//! The exponential and the functions that are one step from it.

use std::f64::consts::LOG2_E;

use fearless_simd::{f64x8, prelude::*, u64x8};

use super::{ROUNDER, constant, out_of_line, polynomial};
use crate::lanes::coefficients::{EXP, LN_2_PARTS};

/// Below this magnitude the exponential is a normal number.
pub(super) const NORMAL_RANGE: f64 = 708.0;

/// Beyond this magnitude, 1 is lost beside exp(|x|).
const SATURATION: f64 = 40.0;

/// Splits `x` into k ln 2 + r with |r| ≤ ln(2)/2. Returns r, and k + [`ROUNDER`].
#[inline(always)]
pub(super) fn reduce<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let shifted = x.mul_add(LOG2_E, ROUNDER);
    let k = shifted - ROUNDER;
    (k.mul_add(-LN_2_PARTS[1], k.mul_add(-LN_2_PARTS[0], x)), shifted)
}

/// Multiplies by 2ᵏ, given k + [`ROUNDER`], where the product is a normal number.
#[inline(always)]
pub(super) fn scale<S: Simd>(value: f64x8<S>, shifted: f64x8<S>) -> f64x8<S> {
    let exponent: u64x8<S> = shifted.to_bits() << 52;
    f64x8::from_bits(value.to_bits() + exponent)
}

#[inline(always)]
fn reduced_exp_m1<S: Simd>(r: f64x8<S>) -> f64x8<S> {
    polynomial(r, &EXP).mul_add(r * r, r)
}

/// [`exp`] for |x| ≤ 708, unchecked: any other argument, NaN included, gives an arbitrary value.
#[inline(always)]
pub fn exp_core<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let (r, shifted) = reduce(x);
    scale(reduced_exp_m1(r) + 1.0, shifted)
}

/// The exponential, within 1 ulp.
#[inline(always)]
pub fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    if x.abs().simd_lt(NORMAL_RANGE).all_true() { exp_core(x) } else { exp_anywhere(x) }
}

out_of_line! {
    fn exp_anywhere(x) {
        // Lanes that vanish or overflow compute exp(0): underflow is slow on many processors.
        let within = x.abs().simd_lt(746.0);
        let zero = constant(x, 0.0);
        let (r, shifted) = reduce(within.select(x, zero));
        // 2ᵏ may not be a number, but its two halves are.
        let half = (shifted - ROUNDER).mul_add(0.5, ROUNDER);
        let rest = (shifted - half) + ROUNDER;
        let value = scale(reduced_exp_m1(r) + 1.0, half) * scale(constant(x, 1.0), rest);
        within.select(value, x.simd_lt(0.0).select(zero, x * f64::INFINITY))
    }
}

/// exp(x) − 1 for |x| ≤ 708 or NaN, up to the sign of zero.
#[inline(always)]
fn exp_m1_core<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let (r, shifted) = reduce(x);
    let power = scale(constant(x, 1.0), shifted);
    power.mul_add(reduced_exp_m1(r), power - 1.0)
}

/// exp(x) − 1, within 3 ulp.
#[inline(always)]
pub fn exp_m1<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let floored = x.simd_lt(-SATURATION).select(constant(x, -SATURATION), x);
    let value = exp_m1_core(floored).copysign(x);
    let huge = x.simd_gt(NORMAL_RANGE);
    if huge.any_true() { huge.select(exp_anywhere(x), value) } else { value }
}

/// The hyperbolic tangent, within 3 ulp.
#[inline(always)]
pub fn tanh<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let twice = x.abs() * 2.0;
    let excess = exp_m1_core(twice.simd_gt(SATURATION).select(constant(x, SATURATION), twice));
    (excess / (excess + 2.0)).copysign(x)
}
