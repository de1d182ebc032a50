//! Powers with a variable exponent.

use fearless_simd::{f64x8, prelude::*};

use super::exponential::{NORMAL_RANGE, exp, exp_core};
use super::logarithm::{is_positive_normal, ln, ln_core};
use super::{constant, out_of_line};

/// xʸ as exp(y ln |x|), within 2 + 3|y ln |x|| ulp, with IEEE 754's rules for negative bases,
/// zeros, infinities and NaN. In particular x⁰ and 1ʸ are 1 even for NaN.
#[inline(always)]
pub fn pow<S: Simd>(x: f64x8<S>, y: f64x8<S>) -> f64x8<S> {
    let logarithm = y * ln_core(x);
    let usual = is_positive_normal(x) & logarithm.abs().simd_lt(NORMAL_RANGE);
    if usual.all_true() { exp_core(logarithm) } else { pow_anywhere(x, y) }
}

out_of_line! {
    fn pow_anywhere(x, y) {
        let is_one = y.simd_eq(0.0) | x.simd_eq(1.0) | (x.simd_eq(-1.0) & y.is_infinite());
        let magnitude = is_one.select(constant(x, 1.0), exp(y * ln(x.abs())));
        let whole = y.floor().simd_eq(y);
        let odd = whole & !(y * 0.5).floor().simd_eq(y * 0.5);
        let complex = x.simd_lt(0.0) & x.is_finite() & !whole;
        complex.select(constant(x, f64::NAN), odd.select(magnitude.copysign(x), magnitude))
    }
}
