//! Checks declared constants against the run.
//!
//! Only bounded statistics are tested, with a Chernoff bound that holds for any stationary chain
//! with the declared gap. If every declared constant is true, the chance that any test objects is
//! below one in a million: a tenth for the chains not having settled, and 3e-7 each for the tails,
//! the crossings and the acceptance rate.

use super::Histogram;
use super::histogram::BINS;
use super::layout::Layout;
use super::tally::Sizes;
use crate::bound::{ChainConstants, start_total_variation};
use crate::lanes::{Register, lane};
use crate::model::DeclaredTail;
use crate::numeric::{last_true, least_whole, minimize};

const UNSETTLED: f64 = 1e-7;
const FALSE_ALARM: f64 = 3e-7;
/// States of each chain of the first block that the test of crossings looks at.
pub(super) const GAP_SNAPSHOTS: u64 = 512;
/// Levels whose crossings are counted, as quantiles.
const QUANTILES: [f64; 5] = [0.5, 0.1, 0.9, 0.01, 0.99];

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Audit {
    gap: f64,
    /// Kept draws after which all chains are stationary, but for probability [`UNSETTLED`].
    pub settled: u64,
    /// If the gap is declared: the lag at which it promises that correlation has halved.
    pub gap_spacing: Option<u64>,
}

/// ln P(mean ≥ `observed`), at most, for `count` values in [0, 1] of mean at most `mean`, from
/// stationary chains with this gap.
///
/// The moment generating function is at most ρ(t)^count, where ρ(t) is the top eigenvalue for the
/// two-state chain λI + (1 − λ)π tilted by eᵗ (León and Perron, 2004; Fan, Jiang and Sun, 2021, for
/// chains that are not reversible). With ρ = 1 + r: r² + (gap − b E) r = gap × mean × E, where
/// E = eᵗ − 1 and b = λ + gap × mean.
fn ln_chance(observed: f64, mean: f64, count: f64, gap: f64) -> f64 {
    if observed <= mean {
        return 0.0;
    }
    let exponent = |ln_tilt: f64| {
        let (tilt, excess) = (ln_tilt.exp(), ln_tilt.exp().exp_m1());
        let (linear, constant) = (gap - (1.0 - gap + gap * mean) * excess, gap * mean * excess);
        let root = (linear * linear + 4.0 * constant).sqrt();
        let r = if linear > 0.0 { 2.0 * constant / (linear + root) } else { (root - linear) / 2.0 };
        count * (r.ln_1p() - tilt * observed)
    };
    minimize(-40.0, 4.0, 44, 1e-2, exponent).value.min(0.0)
}

/// The gap of every `lag`-th state.
fn thinned(gap: f64, lag: u64) -> f64 {
    -(lag as f64 * (-gap).ln_1p()).exp_m1()
}

impl Audit {
    pub fn new(chain: &ChainConstants, is_gap_declared: bool, layout: &Layout) -> Self {
        let is_settled = |steps| {
            start_total_variation(chain, steps)
                .is_ok_and(|tv| tv * layout.chains() as f64 <= UNSETTLED)
        };
        let settled =
            least_whole(layout.burn_in, 1e18, is_settled).unwrap_or(1e18) - layout.burn_in;
        let halving = (-std::f64::consts::LN_2 / chain.gap.ln_contraction()).ceil().max(1.0);
        let gap_spacing = is_gap_declared.then_some(halving as u64);
        Self { gap: chain.gap.get(), settled: settled as u64, gap_spacing }
    }

    /// A Metropolis chain on a continuous space moves from almost every point with probability at
    /// least its gap, so its moves outnumber a binomial's.
    pub fn acceptance(&self, accepted: f64, steps: f64) -> Option<String> {
        let chance = ln_chance(1.0 - accepted / steps, 1.0 - self.gap, steps, 1.0);
        (self.gap_spacing.is_some() && chance < FALSE_ALARM.ln()).then(|| {
            format!(
                "the declared gap is {}, but a gap cannot exceed the acceptance rate, which is {:.4}",
                self.gap,
                accepted / steps
            )
        })
    }

    /// With gap g at the traces' lag, a set of mass a is entered or left with probability at least
    /// 2 g a (1 − a). The sets are chosen on an eighth of the chains and tested on the rest.
    pub fn crossings(&self, traces: &[Vec<Register>], lanes: usize) -> Option<String> {
        let (lag, choosers) = (self.gap_spacing?, lanes / 8);
        let traces = &traces[..traces.len() / 2 * 2];
        if choosers == 0 || traces.is_empty() {
            return None;
        }
        let (gap, count) = (thinned(self.gap, lag), (traces.len() * (lanes - choosers)) as f64);
        let limit = (FALSE_ALARM / (3 * QUANTILES.len() * traces[0].len()) as f64).ln();
        for series in 0..traces[0].len() {
            let chosen = |state: &Vec<Register>| {
                (0..choosers).map(|at| lane(&state[series], at)).collect::<Vec<_>>()
            };
            let mut values: Vec<f64> = traces.iter().flat_map(chosen).collect();
            values.sort_unstable_by(f64::total_cmp);
            for level in QUANTILES.map(|quantile| values[(quantile * values.len() as f64) as usize])
            {
                let (mut above, mut crossed) = (0.0, 0.0);
                for pair in traces.chunks(2) {
                    for at in choosers..lanes {
                        let [first, second] =
                            [0, 1].map(|time| lane(&pair[time][series], at) > level);
                        above += f64::from(first) + f64::from(second);
                        crossed += f64::from(first != second);
                    }
                }
                let (mass, seen) = (above / count, 2.0 * crossed / count);
                if seen >= 2.0 * gap * mass * (1.0 - mass) {
                    continue;
                }
                // The least mass that each side of the level can have.
                let [upper, lower] = [mass, 1.0 - mass].map(|share| {
                    last_true(0.0, share, |mass| ln_chance(share, mass, count, gap) < limit)
                });
                let promised = 2.0 * gap * (upper * (1.0 - upper)).min(lower * (1.0 - lower));
                if ln_chance(1.0 - seen, 1.0 - promised, count / 2.0, gap) < limit {
                    return Some(format!(
                        "the chains mix more slowly than the declared gap of {} allows: over {lag} \
                         steps they cross a level {:.2} times as often as they would have to",
                        self.gap,
                        seen / promised
                    ));
                }
            }
        }
        None
    }

    /// Tests one of `tests` declared tails, on the thinned values and on the peaks of chunks of
    /// `chunk` steps. A sum over peaks is at most the sum over all draws, and sees the rarest.
    pub fn tail(
        &self,
        declared: DeclaredTail,
        sizes: &Sizes,
        chunk: u64,
        tests: usize,
    ) -> Option<String> {
        let limit = (FALSE_ALARM / (2 * BINS * tests) as f64).ln();
        exceeds(declared, &sizes.thinned, thinned(self.gap, chunk), limit)
            .or_else(|| exceeds(declared, &sizes.peaks, self.gap, limit))
    }
}

/// At each level L, a norm bounds the mean of min(|f|/L, 1)^p, and a power tail that of |f| ≥ L.
/// The objection at the level with the strongest evidence, if that passes the limit.
fn exceeds(declared: DeclaredTail, sizes: &Histogram, gap: f64, limit: f64) -> Option<String> {
    let count = sizes.total() as f64;
    let (mut at_or_above, mut below, mut previous) =
        (sizes.bins().map(|bin| bin.1 as f64).sum::<f64>(), 0.0, 0.0);
    let mut strongest = (limit, None);
    for (level, size) in sizes.bins() {
        let (observed, allowed) = match declared {
            DeclaredTail::Norm { p, norm } => {
                below *= (previous / level).powf(p);
                ((below + at_or_above) / count, (norm / level).powf(p))
            }
            DeclaredTail::Power { index, scale } => {
                (at_or_above / count, (scale / level).powf(index))
            }
        };
        let chance = ln_chance(observed, allowed, count, gap);
        if chance < strongest.0 {
            strongest = (chance, Some((level, observed, allowed)));
        }
        (at_or_above, below, previous) = (at_or_above - size as f64, below + size as f64, level);
    }
    let (level, observed, allowed) = strongest.1?;
    Some(match declared {
        DeclaredTail::Norm { p, norm } => format!(
            "the declared {p}-norm is {norm}, but the draws' is {:?} even when clipped at {level:?}",
            short(level * observed.powf(p.recip())),
            level = short(level)
        ),
        DeclaredTail::Power { .. } => format!(
            "the declared tail allows a share {allowed:.2e} of the draws to exceed {level:?} in \
             size, but {observed:.2e} do",
            level = short(level)
        ),
    })
}

/// A number to four digits, for a message.
fn short(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_correlation_the_bound_is_the_binomial_chernoff_bound() {
        let divergence = 0.3 * (0.3_f64 / 0.2).ln() + 0.7 * (0.7_f64 / 0.8).ln();
        assert!((ln_chance(0.3, 0.2, 1000.0, 1.0) / (-1000.0 * divergence) - 1.0).abs() < 1e-3);
    }

    #[test]
    fn the_bound_holds_for_the_worst_two_state_chain() {
        // The exact law of the number of visits, by dynamic programming over (state, visits).
        let (steps, mass, gap) = (400, 0.1, 0.2);
        let mut law = vec![[0.0; 2]; steps + 1];
        (law[0][0], law[1][1]) = (1.0 - mass, mass);
        for _ in 1..steps {
            let mut next = vec![[0.0; 2]; steps + 1];
            for visits in 0..steps {
                let [out, inside] = law[visits];
                let enters = gap * mass * out + (1.0 - gap + gap * mass) * inside;
                next[visits + 1][1] += enters;
                next[visits][0] += out + inside - enters;
            }
            law = next;
        }
        for visits in [80, 160, 240] {
            let exact = law[visits..].iter().flatten().sum::<f64>().ln();
            let bound = ln_chance(visits as f64 / steps as f64, mass, steps as f64, gap);
            assert!(exact <= bound && bound < exact + 4.0, "{visits}: {exact} and {bound}");
        }
    }
}
