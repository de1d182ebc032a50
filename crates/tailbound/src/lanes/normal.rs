//! Normal draws, after Marsaglia and Tsang, *The ziggurat method for generating random variables*
//! (2000).
//!
//! A stack of equal-area rectangles covers the curve exp(−z²/2). A draw picks a layer and a point
//! across it. Vector code accepts the 99.6% of points that are plainly under the curve, and scalar
//! code settles the rest.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};
use std::sync::LazyLock;

use fearless_simd::{f64x8, prelude::*, u64x8};
use pxfm::{f_erfc, f_exp, f_log};
use rand_xoshiro::{Xoshiro256PlusPlus, rand_core::Rng};

use super::{PACKS, Pack, Stream};

const LAYERS: usize = 1024;

/// Where the tail begins. The layers would just reach the peak at 4.03885; a little less leaves
/// room to round their widths up.
const TAIL: f64 = 4.0388;

/// The bits of a uniform on (2, 4) that are not random. The last puts it on a cell's midpoint.
const FIXED_BITS: u64 = 2f64.to_bits() | 1;

static ZIGGURAT: LazyLock<Ziggurat> = LazyLock::new(Ziggurat::new);

struct Ziggurat {
    /// Half-widths of the layers. The low 32 bits of each are the high bits of an inner limit,
    /// within which the whole layer is under the curve, so that one load fetches both numbers.
    /// The method stays exact, because a layer may be wider than it needs to be.
    widths: [f64; LAYERS],
    /// Layer i spans the heights i to i + 1.
    heights: [f64; LAYERS + 1],
    /// The part of the base layer from [`TAIL`] to here has the area of the tail.
    tail_end: f64,
}

impl Ziggurat {
    /// Uses correctly rounded functions, so that every platform builds the same table.
    fn new() -> Self {
        let (mut widths, mut heights) = ([0.0; LAYERS], [0.0; LAYERS + 1]);
        heights[1] = f_exp(-TAIL * TAIL / 2.0);
        let tail_end = TAIL + FRAC_PI_2.sqrt() * f_erfc(TAIL * FRAC_1_SQRT_2) / heights[1];
        widths[0] = widen(tail_end, TAIL);
        let area = widths[0] * heights[1];
        for layer in 1..LAYERS {
            let needed = curve_width(heights[layer]);
            // Widening lowers the layer's top, so this inner limit stays safe.
            widths[layer] = widen(needed, curve_width(heights[layer] + area / needed));
            heights[layer + 1] = heights[layer] + area / widths[layer];
        }
        Self { widths, heights, tail_end }
    }

    /// Finishes the draw that begins with `word`.
    #[inline(never)]
    fn settle(&self, mut word: u64, spare: &mut Xoshiro256PlusPlus) -> f64 {
        loop {
            let layer = word as usize % LAYERS;
            let width = self.widths[layer];
            let z = (f64::from_bits((word >> 12) | FIXED_BITS) - 3.0) * width;
            if z.abs() < f64::from_bits(width.to_bits() << 32) {
                return z;
            }
            if layer == 0 && z.abs() >= TAIL {
                if z.abs() < self.tail_end {
                    return tail(spare).copysign(z);
                }
            } else {
                let (bottom, top) = (self.heights[layer], self.heights[layer + 1]);
                if bottom + uniform(spare) * (top - bottom) < (-z * z / 2.0).exp() {
                    return z;
                }
            }
            word = spare.next_u64();
        }
    }
}

/// The half-width of the curve at `height`.
fn curve_width(height: f64) -> f64 {
    (-2.0 * f_log(height)).max(0.0).sqrt()
}

/// A number just above `needed` whose low 32 bits are the high bits of `inner`.
fn widen(needed: f64, inner: f64) -> f64 {
    f64::from_bits((((needed.to_bits() >> 32) + 1) << 32) | (inner.to_bits() >> 32))
}

fn uniform(spare: &mut Xoshiro256PlusPlus) -> f64 {
    ((spare.next_u64() >> 12) as f64 + 0.5) * f64::EPSILON
}

/// A normal draw given that it exceeds [`TAIL`], by rejection from an exponential.
#[cold]
fn tail(spare: &mut Xoshiro256PlusPlus) -> f64 {
    loop {
        let excess = -f_log(uniform(spare)) / TAIL;
        if -2.0 * f_log(uniform(spare)) > excess * excess {
            return TAIL + excess;
        }
    }
}

/// Fills `out` with draws of standard deviation `scale`.
#[inline(always)]
pub(super) fn fill<S: Simd>(simd: S, stream: &mut Stream, out: &mut [Pack], scale: f64) {
    let ziggurat = &*ZIGGURAT;
    let mut words = [[0; 8]; PACKS];
    for out in out.chunks_mut(PACKS) {
        let mut generator = stream.generator(simd);
        for words in &mut words[..out.len()] {
            *words = generator.bits().to_array();
        }
        drop(generator);
        let mut misses = [0; PACKS];
        for ((pack, words), misses) in out.iter_mut().zip(&words).zip(&mut misses) {
            let width = f64x8::from_fn(simd, |lane| ziggurat.widths[words[lane] as usize % LAYERS]);
            let bits = u64x8::load_array(simd, *words);
            let z = (f64x8::from_bits((bits >> 12) | FIXED_BITS) - 3.0) * width;
            *misses = z.abs().simd_ge(f64x8::from_bits(width.to_bits() << 32)).to_bitmask() as u8;
            *pack = Pack::store(z * scale);
        }
        let mut misses = u128::from_le_bytes(misses);
        while misses != 0 {
            let index = misses.trailing_zeros() as usize;
            let z = ziggurat.settle(words[index / 8][index % 8], stream.scalar());
            out[index / 8].0[index % 8] = z * scale;
            misses &= misses - 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// These conditions make the method exact.
    #[test]
    fn equal_layers_cover_the_curve_and_inner_limits_lie_under_it() {
        let Ziggurat { widths, heights, tail_end } = &*ZIGGURAT;
        let curve = |z: f64| (-z * z / 2.0).exp();
        assert!(heights[LAYERS] >= 1.0 && heights[LAYERS - 1] < 1.0);
        assert!(widths[0] >= *tail_end);
        for (layer, width) in widths.iter().enumerate() {
            let area = width * (heights[layer + 1] - heights[layer]);
            assert!((area / (widths[0] * heights[1]) - 1.0).abs() < 1e-12, "layer {layer}");
            assert!(layer == 0 || curve(*width) <= heights[layer], "layer {layer}");
            let inner = f64::from_bits(width.to_bits() << 32);
            assert!(inner == 0.0 || curve(inner) >= heights[layer + 1], "layer {layer}");
        }
    }
}
