//! Sine and cosine.

use std::f64::consts::FRAC_1_PI;

use fearless_simd::{f64x8, prelude::*};

use super::{ROUNDER, constant, polynomial};
use crate::lanes::Pack;
use crate::lanes::coefficients::{PI_PARTS, SIN};

/// Up to here, multiples of the leading parts of π are exact.
const RANGE: f64 = 1e6;

const SIGN: u64 = 1 << 63;

/// sin(r) for |r| ≤ π/2.
#[inline(always)]
pub(super) fn reduced_sin<S: Simd>(r: f64x8<S>) -> f64x8<S> {
    let z = r * r;
    polynomial(z, &SIN).mul_add(z * r, r)
}

/// sin(x − kπ), for the whole or half number k nearest to x/π.
#[inline(always)]
fn sin_after<S: Simd>(x: f64x8<S>, k: f64x8<S>) -> f64x8<S> {
    let r = k.mul_add(-PI_PARTS[2], k.mul_add(-PI_PARTS[1], k.mul_add(-PI_PARTS[0], x)));
    // Rounding past ±1 would turn sqrt(1 − sin²x) or ln(1 − cos x) into NaN.
    let (sine, one) = (reduced_sin(r), constant(x, 1.0));
    let capped = sine.simd_gt(one).select(one, sine);
    capped.simd_lt(-one).select(-one, capped)
}

/// The sine, within 3 ulp and never outside [−1, 1].
///
/// Finite lanes beyond 10⁶ in magnitude fall back on scalar code.
#[inline(always)]
pub fn sin<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let shifted = x.abs().mul_add(FRAC_1_PI, ROUNDER);
    let sign = (shifted.to_bits() << 63) ^ (x.to_bits() & SIGN);
    let value = f64x8::from_bits(sin_after(x.abs(), shifted - ROUNDER).to_bits() ^ sign);
    if x.abs().simd_gt(RANGE).any_true() { repair(x, value, f64::sin) } else { value }
}

/// The cosine, within 3 ulp and never outside [−1, 1].
///
/// Finite lanes beyond 10⁶ in magnitude fall back on scalar code.
#[inline(always)]
pub fn cos<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // cos(x) = (−1)ⁿ sin(x − (n − ½)π)
    let shifted = x.abs().mul_add(FRAC_1_PI, 0.5) + ROUNDER;
    let sine = sin_after(x.abs(), (shifted - ROUNDER) - 0.5);
    let value = f64x8::from_bits(sine.to_bits() ^ (shifted.to_bits() << 63));
    if x.abs().simd_gt(RANGE).any_true() { repair(x, value, f64::cos) } else { value }
}

/// Recomputes the huge lanes. The vector code has already turned infinities into NaN.
#[inline(always)]
fn repair<S: Simd>(x: f64x8<S>, value: f64x8<S>, scalar: fn(f64) -> f64) -> f64x8<S> {
    let mut values = Pack::store(value);
    repair_lanes(&Pack::store(x), &mut values, scalar);
    values.load(x.simd)
}

#[cold]
#[inline(never)]
fn repair_lanes(arguments: &Pack, values: &mut Pack, scalar: fn(f64) -> f64) {
    for (value, x) in values.0.iter_mut().zip(arguments.0) {
        if x.abs() > RANGE && x.is_finite() {
            *value = scalar(x);
        }
    }
}
