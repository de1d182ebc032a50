//! Natural logarithms.

use std::f64::consts::FRAC_1_SQRT_2;

use fearless_simd::{f64x8, mask64x8, prelude::*, u64x8};

use super::{constant, out_of_line, polynomial};
use crate::lanes::coefficients::{ATANH, LN_2_PARTS};

const ONE: u64 = 1f64.to_bits();
const ROOT_HALF: u64 = FRAC_1_SQRT_2.to_bits();
const MANTISSA: u64 = (1 << 52) - 1;
const TWO_TO_52: f64 = (1u64 << 52) as f64;

/// Bits whose exponent field holds the k with x/2ᵏ in [√½, √2).
#[inline(always)]
fn recentre<S: Simd>(x: f64x8<S>) -> u64x8<S> {
    x.to_bits() + (ONE - ROOT_HALF)
}

#[inline(always)]
fn exponent<S: Simd>(recentred: u64x8<S>) -> f64x8<S> {
    f64x8::from_bits((recentred >> 52) | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0)
}

/// Splits a positive normal number into 2ᵏ (1 + f) with 1 + f in [√½, √2). Returns k and f.
#[inline(always)]
fn reduce<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let recentred = recentre(x);
    (exponent(recentred), f64x8::from_bits((recentred & MANTISSA) + ROOT_HALF) - 1.0)
}

/// k ln 2 + ln(1 + f), from ln(1 + f) = 2 atanh(s) and 2s = f − sf, where s = f/(2 + f).
#[inline(always)]
fn assemble<S: Simd>(k: f64x8<S>, f: f64x8<S>) -> f64x8<S> {
    let s = f / (f + 2.0);
    let z = s * s;
    let small = s.mul_add(polynomial(z, &ATANH).mul_sub(z, f), k * LN_2_PARTS[1]);
    k.mul_add(LN_2_PARTS[0], small + f)
}

/// The lanes that [`ln_core`] accepts.
#[inline(always)]
pub(super) fn is_positive_normal<S: Simd>(x: f64x8<S>) -> mask64x8<S> {
    x.simd_ge(f64::MIN_POSITIVE) & x.simd_le(f64::MAX)
}

/// [`ln`] of a positive normal number, unchecked: any other argument gives an arbitrary value.
#[inline(always)]
pub fn ln_core<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let (k, f) = reduce(x);
    assemble(k, f)
}

/// The natural logarithm, within 1 ulp.
#[inline(always)]
pub fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    if is_positive_normal(x).all_true() { ln_core(x) } else { ln_anywhere(x) }
}

out_of_line! {
    fn ln_anywhere(x) {
        let tiny = x.simd_lt(f64::MIN_POSITIVE);
        let (k, f) = reduce(tiny.select(x * TWO_TO_52, x));
        let value = assemble(tiny.select(k - 52.0, k), f);
        let limit = x.simd_eq(0.0).select(constant(x, f64::NEG_INFINITY), constant(x, f64::NAN));
        x.simd_le(0.0).select(limit, x.simd_le(f64::MAX).select(value, x))
    }
}

/// The lanes that [`ln_1p_core`] accepts. In the others, forming 1 + x loses nothing.
#[inline(always)]
fn is_moderate<S: Simd>(x: f64x8<S>) -> mask64x8<S> {
    x.simd_gt(-1.0) & x.simd_lt(1e300)
}

#[inline(always)]
fn ln_1p_core<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let recentred = recentre(x + 1.0);
    // Taking f = 2⁻ᵏ x + (2⁻ᵏ − 1) from x itself keeps the bits that 1 + x rounds away.
    let power = f64x8::from_bits(u64x8::splat(x.simd, 2 * ONE) - (recentred & !MANTISSA));
    assemble(exponent(recentred), x.mul_add(power, power - 1.0)).copysign(x)
}

/// ln(1 + x), within 2 ulp.
#[inline(always)]
pub fn ln_1p<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    if is_moderate(x).all_true() { ln_1p_core(x) } else { ln_1p_anywhere(x) }
}

out_of_line! {
    fn ln_1p_anywhere(x) {
        is_moderate(x).select(ln_1p_core(x), ln(x + 1.0))
    }
}
