//! The logistic function and its integral.
//!
//! Both need a division anyway, so they take exp(−|x|) as a ratio of two short polynomials.

use fearless_simd::{f64x8, prelude::*};

use super::exponential::{NORMAL_RANGE, exp, reduce, scale};
use super::{constant, out_of_line, polynomial};
use crate::lanes::coefficients::{ATANH_WIDE, EXP_EVEN, EXP_ODD};

/// exp(−|x|) as a numerator and a denominator, for |x| below [`RANGE`].
#[inline(always)]
fn decay<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let (r, shifted) = reduce(-x.abs());
    let z = r * r;
    let even = z.mul_add(EXP_EVEN[0], EXP_EVEN[1]).mul_add(z, EXP_EVEN[2]);
    let odd = z.mul_add(EXP_ODD[0], EXP_ODD[1]).mul_add(z, EXP_ODD[2]);
    (scale(odd.mul_add(r, even), shifted), odd.mul_add(-r, even))
}

/// Leaves room to halve exp(−|x|) without underflow.
const RANGE: f64 = NORMAL_RANGE - 2.0;

#[inline(always)]
fn inv_logit_core<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let (numerator, denominator) = decay(x);
    x.simd_lt(0.0).select(numerator, denominator) / (numerator + denominator)
}

/// 1/(1 + exp(−x)), within 4 ulp.
#[inline(always)]
pub fn inv_logit<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    if x.abs().simd_lt(RANGE).all_true() { inv_logit_core(x) } else { inv_logit_anywhere(x) }
}

out_of_line! {
    fn inv_logit_anywhere(x) {
        let limit = x.simd_gt(0.0).select(constant(x, 1.0), exp(x));
        x.abs().simd_lt(RANGE).select(inv_logit_core(x), limit)
    }
}

/// max(x, 0) + ln(1 + e) with e = exp(−|x|), from ln(1 + e) = 2 atanh(e/(2 + e)).
#[inline(always)]
fn log1p_exp_core<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let (numerator, denominator) = decay(x);
    let s = numerator / denominator.mul_add(2.0, numerator);
    let z = s * s;
    polynomial(z, &ATANH_WIDE).mul_add(z, 2.0).mul_add(s, x.max(0.0))
}

/// ln(1 + exp(x)), within 5 ulp.
#[inline(always)]
pub fn log1p_exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    if x.abs().simd_lt(RANGE).all_true() { log1p_exp_core(x) } else { log1p_exp_anywhere(x) }
}

out_of_line! {
    fn log1p_exp_anywhere(x) {
        x.abs().simd_lt(RANGE).select(log1p_exp_core(x), x.simd_gt(0.0).select(x, exp(x)))
    }
}
