//! Eight xoshiro256++ generators, stepped together.

use fearless_simd::{f64x8, prelude::*, u64x8};

/// The four state words of each of eight generators.
#[repr(align(64))]
#[derive(Clone, Debug, Default)]
pub(super) struct State(pub [[u64; 8]; 4]);

/// The vector state of a [`Stream`](super::Stream), held in processor registers for one loop.
///
/// The algorithm is xoshiro256++ (Blackman and Vigna, *Scrambled linear pseudorandom number
/// generators*, 2021). Dropping the generator puts its state back, so no draw is ever repeated.
///
/// Keep indexing and calls that can panic out of the loop: the compiler then holds the state in
/// memory, ready for that drop, and a draw takes twice as long.
pub struct Generator<'a, S: Simd> {
    words: [u64x8<S>; 4],
    home: &'a mut State,
}

impl<'a, S: Simd> Generator<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, home: &'a mut State) -> Self {
        let words = [
            u64x8::load_array(simd, home.0[0]),
            u64x8::load_array(simd, home.0[1]),
            u64x8::load_array(simd, home.0[2]),
            u64x8::load_array(simd, home.0[3]),
        ];
        Self { words, home }
    }

    /// The next word of each generator, the same on every instruction set.
    #[inline(always)]
    pub fn bits(&mut self) -> u64x8<S> {
        let [a, b, c, d] = self.words;
        let sum = a + d;
        let (c, d) = (c ^ a, d ^ b);
        self.words = [a ^ d, b ^ c, c ^ (b << 17), (d << 45) | (d >> 19)];
        ((sum << 23) | (sum >> 41)) + a
    }

    /// Uniform on the midpoints of 2⁵² equal cells of (0, 1), so never 0, ½ or 1.
    #[inline(always)]
    pub fn uniform(&mut self) -> f64x8<S> {
        f64x8::from_bits((self.bits() >> 12) | 1f64.to_bits()) - (1.0 - f64::EPSILON / 2.0)
    }
}

impl<S: Simd> Drop for Generator<'_, S> {
    #[inline(always)]
    fn drop(&mut self) {
        let [a, b, c, d] = self.words;
        self.home.0 = [a.to_array(), b.to_array(), c.to_array(), d.to_array()];
    }
}
