//! Gamma draws, after Marsaglia and Tsang, *A simple method for generating gamma variables* (2000).

use fearless_simd::{f64x8, prelude::*};

use super::{Pack, Register, Stream, math, set_lane};

/// Fills `out` with draws of a positive, finite shape.
#[inline(always)]
pub(super) fn fill<S: Simd>(simd: S, stream: &mut Stream, out: &mut [Register], shape: f64) {
    // Gamma(a) has the law of Gamma(a + 1) U^(1/a), which covers shapes below 1.
    let boosted = shape < 1.0;
    let d = if boosted { shape + 1.0 } else { shape } - 1.0 / 3.0;
    for register in out {
        let mut rejected = propose(simd, stream, register, d);
        while rejected != 0 {
            let mut spares = [Pack([0.0; 8])];
            let mut usable = !propose(simd, stream, &mut spares, d) as u8;
            while usable != 0 && rejected != 0 {
                let spare = spares[0].0[usable.trailing_zeros() as usize];
                set_lane(register, rejected.trailing_zeros() as usize, spare);
                usable &= usable - 1;
                rejected &= rejected - 1;
            }
        }
        if boosted {
            let mut generator = stream.generator(simd);
            for pack in register {
                let factor = math::exp(math::ln_core(generator.uniform()) / shape);
                *pack = Pack::store((pack.load(simd) * factor).max(f64::MIN_POSITIVE));
            }
        }
    }
}

/// Writes candidates of shape d + ⅓ to at most a register, and returns a bit per rejected lane.
#[inline(always)]
fn propose<S: Simd>(simd: S, stream: &mut Stream, out: &mut [Pack], d: f64) -> u128 {
    stream.fill_normal_packs(out, 1.0);
    let spread = 1.0 / (3.0 * d.sqrt());
    let mut generator = stream.generator(simd);
    let mut rejected = [0; 16];
    for (pack, rejected) in out.iter_mut().zip(&mut rejected) {
        let normal = pack.load(simd);
        let w = normal * spread;
        let positive = w.simd_gt(-1.0);
        // 1 − v + ln v for v = (1 + w)³, in a form that keeps its digits when w is small.
        let logarithm = math::ln_1p(positive.select(w, f64x8::splat(simd, 0.0)));
        let deficit = (logarithm - w) * 3.0 - w * w * (w + 3.0);
        let log_ratio = deficit.mul_add(d, normal * normal * 0.5);
        let accepted = positive & math::ln_core(generator.uniform()).simd_lt(log_ratio);
        let root = w + 1.0;
        *pack = Pack::store(root * root * root * d);
        *rejected = !accepted.to_bitmask() as u8;
    }
    u128::from_le_bytes(rejected)
}
