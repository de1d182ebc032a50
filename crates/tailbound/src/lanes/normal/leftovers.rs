//! Draws from the part of the normal law that the layers leave uncovered.

use fearless_simd::{f64x8, prelude::*};

use super::ziggurat::ZIGGURAT;
use crate::lanes::generator::{Generator, State};
use crate::lanes::{LANES, PACKS, Pack, math, splat};

/// A stock of leftover draws. Making them in bulk keeps rejection out of the branch predictor.
#[derive(Clone, Debug)]
pub(in crate::lanes) struct Leftovers {
    /// Used from the end.
    stock: [Leftover; LANES],
    count: usize,
}

#[derive(Clone, Copy, Debug)]
struct Leftover {
    /// How many draws from the layers come before this one.
    gap: usize,
    value: f64,
}

impl Leftovers {
    pub(in crate::lanes) const EMPTY: Self =
        Self { stock: [Leftover { gap: 0, value: 0.0 }; LANES], count: 0 };

    /// Overwrites each lane of `out`, independently, with the probability of a leftover draw.
    #[inline(always)]
    pub(super) fn scatter<S: Simd>(
        &mut self,
        simd: S,
        state: &mut State,
        out: &mut [Pack],
        scale: f64,
    ) {
        let mut position = 0;
        loop {
            while self.count == 0 {
                self.restock(simd, state);
            }
            let next = &mut self.stock[self.count - 1];
            position += next.gap;
            let Some(pack) = out.get_mut(position / 8) else {
                next.gap = position - 8 * out.len();
                return;
            };
            pack.0[position % 8] = next.value * scale;
            position += 1;
            self.count -= 1;
        }
    }

    /// Draws a register of points from the cover, and keeps those under the curve: about half.
    #[inline(always)]
    fn restock<S: Simd>(&mut self, simd: S, state: &mut State) {
        let ziggurat = &*ZIGGURAT;
        let mut generator = Generator::new(simd, state);
        let mut words = [[0; 8]; PACKS];
        let [mut values, mut heights, mut gaps] = [splat(0.0); 3];
        for pack in 0..PACKS {
            words[pack] = generator.bits().to_array();
            values[pack] = Pack::store(generator.uniform());
            heights[pack] = Pack::store(generator.uniform());
            gaps[pack] = Pack::store(generator.uniform());
        }
        for ((words, values), heights) in words.iter().zip(&mut values).zip(&mut heights) {
            for ((word, value), height) in words.iter().zip(&mut values.0).zip(&mut heights.0) {
                (*value, *height) = ziggurat.cover_point(*word, *value, *height);
            }
        }
        for pack in 0..PACKS {
            let z = values[pack].load(simd);
            heights[pack] = Pack::store(heights[pack].load(simd) - math::exp_core(z * z * -0.5));
            values[pack] = Pack::store(z.copysign(f64x8::from_bits(generator.bits())));
            gaps[pack] = Pack::store(math::ln_core(gaps[pack].load(simd)) / ziggurat.log_coverage);
        }
        let mut count = 0;
        for ((values, excesses), gaps) in values.iter().zip(&heights).zip(&gaps) {
            for lane in 0..8 {
                self.stock[count] =
                    Leftover { gap: gaps.0[lane] as u32 as usize, value: values.0[lane] };
                count += usize::from(excesses.0[lane] < 0.0);
            }
        }
        self.count = count;
    }
}

/// Leftovers are too rare for tests of the whole law to see a small fault in them. Each test here
/// has a false-alarm rate below 10⁻⁶.
#[cfg(test)]
mod tests {
    use std::f64::consts::SQRT_2;

    use fearless_simd::{Level, dispatch};
    use rand_xoshiro::SplitMix64;
    use rand_xoshiro::rand_core::{Rng, SeedableRng};

    use super::*;

    fn state() -> State {
        let mut seeds = SplitMix64::seed_from_u64(5);
        State([[(); 8]; 4].map(|words| words.map(|()| seeds.next_u64())))
    }

    #[test]
    fn leftovers_complete_the_layers_to_a_normal_law() {
        let (mut leftovers, mut state, mut values) = (Leftovers::EMPTY, state(), Vec::new());
        while values.len() < 2_000_000 {
            dispatch!(Level::new(), simd => leftovers.restock(simd, &mut state));
            values.extend(leftovers.stock[..leftovers.count].iter().map(|draw| draw.value));
        }
        let (widths, coverage) = (&ZIGGURAT.widths, ZIGGURAT.log_coverage.exp());
        for z in (-100..=100).map(|step| f64::from(step) / 20.0) {
            let below = |width: &f64| (0.5 + 0.5 * z / width).clamp(0.0, 1.0);
            let layers = widths.iter().map(below).sum::<f64>() / widths.len() as f64;
            let expected = (pxfm::f_erfc(-z / SQRT_2) / 2.0 - coverage * layers) / (1.0 - coverage);
            let count = values.len() as f64;
            let found = values.iter().filter(|value| **value < z).count() as f64;
            let deviation = (count * expected * (1.0 - expected)).sqrt();
            assert!((found - count * expected).abs() < 6.5 * deviation, "below {z}: {found}");
        }
    }

    #[test]
    fn every_lane_of_a_short_fill_is_overwritten_at_the_leftover_rate() {
        const FILLS: u32 = 10_000_000;
        let (mut leftovers, mut state, mut counts) = (Leftovers::EMPTY, state(), [0.0; 8]);
        dispatch!(Level::new(), simd => for _ in 0..FILLS {
            let mut out = [Pack([0.0; 8])];
            leftovers.scatter(simd, &mut state, &mut out, 1.0);
            for (count, value) in counts.iter_mut().zip(out[0].0) {
                *count += f64::from(value != 0.0);
            }
        });
        let expected = -f64::from(FILLS) * ZIGGURAT.log_coverage.exp_m1();
        assert!(counts.iter().all(|count| (count - expected).abs() < 5.5 * expected.sqrt()));
        let total: f64 = counts.iter().sum();
        assert!((total - 8.0 * expected).abs() < 5.5 * (8.0 * expected).sqrt());
    }
}
