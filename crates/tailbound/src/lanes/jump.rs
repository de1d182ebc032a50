//! Jumping ahead in xoshiro256++.
//!
//! The generator's step is a linear map T over GF(2), so Tⁿ is a polynomial in T of degree below
//! 256 (Haramoto and others, *Efficient jump ahead for F₂-linear random number generators*, 2008).

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::coefficients::LONG_JUMPS;

/// Advances by `count` · 2¹⁹² steps, with one tabulated polynomial per bit of `count`.
///
/// The library's `jump_ce` derives its polynomial on every call, which costs as much as a hundred
/// thousand Metropolis steps.
pub(super) fn long_jumps(mut generator: Xoshiro256PlusPlus, count: u64) -> Xoshiro256PlusPlus {
    for (bit, polynomial) in LONG_JUMPS.iter().enumerate() {
        if count >> bit & 1 == 1 {
            generator = apply(polynomial, generator);
        }
    }
    generator
}

fn apply(polynomial: &[u64; 4], mut generator: Xoshiro256PlusPlus) -> Xoshiro256PlusPlus {
    let mut sum = [0; 32];
    for degree in 0..256 {
        if polynomial[degree / 64] >> (degree % 64) & 1 == 1 {
            sum.iter_mut().zip(generator.state()).for_each(|(sum, byte)| *sum ^= byte);
        }
        generator.next_u64();
    }
    Xoshiro256PlusPlus::from_seed(sum)
}
