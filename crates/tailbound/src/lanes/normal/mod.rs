//! Normal draws from a ziggurat whose layers lie inside the curve.
//!
//! As in McFarland, *A modified ziggurat algorithm for generating exponentially and normally
//! distributed pseudorandom numbers* (2016), the normal law is a mixture. With probability 99.77%
//! a draw is uniform across one of 1,024 equal-area layers, and needs no test. Otherwise it comes
//! from what the layers leave uncovered. So the vector loop fills every lane from the layers, and
//! lanes chosen by geometric gaps are then overwritten from a stock of such leftover draws. The
//! method is exact up to rounding.

mod leftovers;
mod ziggurat;

use fearless_simd::{f64x8, prelude::*};

use super::Pack;
use super::generator::{Generator, State};
pub(super) use leftovers::Leftovers;
use ziggurat::{LAYERS, ZIGGURAT};

/// Random words wait in the output, this many packs ahead of their use. Scalar loads can then
/// read the layer numbers without a stall, while the vector units make the next words.
const LEAD: usize = 8;

/// Fills `out` with draws of standard deviation `scale`.
#[inline(always)]
pub(super) fn fill<S: Simd>(
    simd: S,
    state: &mut State,
    leftovers: &mut Leftovers,
    out: &mut [Pack],
    scale: f64,
) {
    let widths = &ZIGGURAT.widths;
    let mut generator = Generator::new(simd, state);
    for pack in out.iter_mut().take(LEAD) {
        *pack = Pack::store(f64x8::from_bits(generator.bits()));
    }
    let mut rest = &mut *out;
    while let Some([pack, .., ahead]) = rest.first_chunk_mut::<{ LEAD + 1 }>() {
        *ahead = Pack::store(f64x8::from_bits(generator.bits()));
        *pack = Pack::store(within_layer(simd, widths, pack) * scale);
        rest = &mut rest[1..];
    }
    drop(generator);
    for pack in rest {
        *pack = Pack::store(within_layer(simd, widths, pack) * scale);
    }
    leftovers.scatter(simd, state, out, scale);
}

/// The low bits of each word choose a layer, and the high bits a point across it, never 0.
#[inline(always)]
fn within_layer<S: Simd>(simd: S, widths: &[f64; LAYERS], words: &Pack) -> f64x8<S> {
    let width = f64x8::from_fn(simd, |lane| widths[words.0[lane].to_bits() as usize % LAYERS]);
    let midpoint = (words.load(simd).to_bits() >> 12) | (2f64.to_bits() | 1);
    (f64x8::from_bits(midpoint) - 3.0) * width
}
