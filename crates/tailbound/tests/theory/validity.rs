//! No bound is below the exact error, and one with too small a constant is caught.
//!
//! Nothing is simulated, so there are no false alarms: the seed only chooses the cases.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use tailbound::Result;
use tailbound::bound::{self, PowerTail, Profile, Split, Tail, TailProfile, paper};
use tailbound::plan::{Bound, Criterion, Delta, Estimator, FiniteChain, Goal, Groups, Problem};
use tailbound::quantity::Confidence;

use crate::exact::{Case, Law};
use crate::{Random, analyze, assert_close, schedule};

/// For each statement, the exact value, the bound on it and the case's seed.
#[derive(Default)]
struct Ledger {
    claims: BTreeMap<&'static str, Vec<(f64, f64, u64)>>,
    seed: u64,
}

impl Ledger {
    fn claim(&mut self, name: &'static str, exact: f64, bound: f64) {
        self.claims.entry(name).or_default().push((exact, bound, self.seed));
    }

    /// The claims that fail when the bound is multiplied by `factor`, beyond the oracle's rounding.
    fn failures(&self, name: &str, factor: f64) -> Vec<(f64, f64, u64)> {
        let holds = |exact: f64, bound: f64| exact <= factor * bound * (1.0 + 1e-10) + 1e-12;
        self.claims[name].iter().copied().filter(|claim| !holds(claim.0, claim.1)).collect()
    }
}

static LEDGER: LazyLock<Ledger> = LazyLock::new(|| {
    let mut ledger = Ledger::default();
    for seed in 0..3000 {
        let random = &mut Random::new(seed);
        let case = Case::random(random);
        ledger.seed = seed;
        sharp_bounds(&case, random, &mut ledger).unwrap();
        paper_bounds(&case, random, &mut ledger).unwrap();
        plans(&case, random, &mut ledger).unwrap();
    }
    ledger
});

fn clipped(split: Split) -> Estimator {
    Estimator { clip: Some(split.level), shift: split.shift, groups: 1 }
}

fn tails(law: &Law, random: &mut Random) -> Result<[Tail; 3]> {
    let moment = law.moment(random.pick(&[1.05, 1.3, 1.5, 1.8, 2.0]));
    let power = law.power_tail(random.pick(&[1.2, 1.5, 2.0, 3.0, 30.0]));
    Ok([Tail::Moment(moment), Tail::Power(power), Tail::profile(Arc::new(law.clone()))?])
}

/// A burn-in, draws and chains that are few enough to sum over.
fn layout(random: &mut Random) -> (f64, f64, f64) {
    let burn_in = random.pick(&[0.0, 0.0, 1.0, 2.0, 5.0, 20.0, 200.0]);
    let chains = random.pick(&[1.0, 1.0, 2.0, 4.0]);
    (burn_in, random.scale(1.0, 40.0 / chains).floor(), chains)
}

fn sharp_bounds(case: &Case, random: &mut Random, ledger: &mut Ledger) -> Result<()> {
    let (chain, law) = (&case.constants, case.integrand());
    let (burn_in, draws, chains) = layout(random);
    let (run, visits) = (schedule(burn_in, draws, chains), case.visits(burn_in, draws, chains));
    let (plain, tails) = (visits.error(Estimator::MEAN), tails(&law, random)?);
    let [Tail::Moment(moment), Tail::Power(power), Tail::Profile(_)] = tails else {
        unreachable!()
    };
    let (exponent, is_stationary) = (moment.exponent(), case.start == case.stationary);

    let first = case.after(&case.start, burn_in as u64);
    let density = |offset: f64| case.law_of(|x| first[x] / case.stationary[x] - offset);
    let q = 1.0 / exponent.rate();
    ledger.claim("Γ", density(0.0).lp(q), bound::start_factor(chain, exponent, burn_in)?);
    ledger.claim("η", density(1.0).lp(q), bound::start_deviation(chain, exponent, burn_in)?);
    ledger.claim("tv", density(1.0).lp(1.0) / 2.0, bound::start_total_variation(chain, burn_in)?);

    if is_stationary {
        let deviation = case.law_of(|x| case.values[x] - case.mean()).lp(2.0);
        let factor = bound::variance_factor(chain.gap, run).sqrt();
        ledger.claim("S0", plain.lp(2.0), factor * deviation);
        ledger.claim(
            "S1",
            plain.lp(exponent.get()),
            bound::stationary_error(chain.gap, moment, run),
        );
    }
    let (error, profile) = (plain.lp(1.0), Profile::new(Arc::new(law))?);
    ledger.claim("S2", error, bound::mean_error(chain, moment, run)?);
    ledger.claim("S2, simple", error, bound::mean_error_simple(chain, moment, run)?);
    ledger.claim("S4", error, bound::tail_error(chain, power, None, run)?);
    ledger.claim("S7", error, bound::profile_error(chain, &profile, run)?);

    let failure = random.pick(&[0.01, 0.05, 0.2, 0.5, 0.9]);
    let confidence = Confidence::from_failure(failure)?;
    if let Ok(radius) = bound::plain_radius(chain, moment, run, confidence) {
        ledger.claim("S5(c)", plain.radius(failure), radius);
    }
    for (tail, name) in tails.iter().zip(["S5(a), norm", "S5(a), power tail", "S5(a), profile"]) {
        if let Ok(split) = bound::clipped_radius(chain, tail, run, confidence) {
            ledger.claim(name, visits.error(clipped(split)).radius(failure), split.bound);
            if split.shift != 0.0 {
                let unshifted = visits.error(Estimator { shift: 0.0, ..clipped(split) });
                ledger.claim(UNSHIFTED, unshifted.radius(failure), split.bound);
            }
        }
        let split = bound::clipped_mean_error(chain, tail, run)?;
        ledger.claim("S5(b), mean", visits.error(clipped(split)).lp(1.0), split.bound);
        if is_stationary {
            let split = bound::clipped_rmse(chain.gap, tail, run);
            ledger.claim("S5(b), square", visits.error(clipped(split)).lp(2.0), split.bound);
        }
    }
    Ok(())
}

fn paper_bounds(case: &Case, random: &mut Random, ledger: &mut Ledger) -> Result<()> {
    let (chain, law) = (&case.constants, case.integrand());
    let (burn_in, draws, chains) = layout(random);
    let error = |burn_in| case.visits(burn_in, draws, chains).error(Estimator::MEAN);
    let run = |burn_in| schedule(burn_in, draws, chains);
    let (p, p1, p2) =
        (random.between(1.01, 2.0), random.between(1.0, 2.0), random.between(2.01, 4.0));
    let (moment, delta) = (law.moment(p), (p - 1.0) * random.scale(0.01, 0.99));

    let own = paper::theorem2_burn_in(chain, delta)?.ceil();
    let theorem2 = paper::theorem2(chain, moment, delta, run(own))?;
    ledger.claim("Theorem 2", error(own).lp(1.0), theorem2);
    let finer = paper::finer_burn_in(chain, delta)?.ceil();
    ledger.claim("Theorem 2", error(finer).lp(1.0), theorem2);

    let plain = error(burn_in);
    ledger.claim("(10)", plain.lp(1.0), paper::eq10(chain, moment, delta, run(burn_in))?);
    let proposition5 = paper::proposition5(chain, p2, run(burn_in))?;
    ledger.claim("Proposition 5", plain.lp(2.0), proposition5 * law.lp(p2));
    ledger.claim("Lemma 6", plain.lp(1.0), paper::lemma6(chain, p1, burn_in)? * law.lp(p1));
    let between = random.between(p1, p2);
    let lemma7 = paper::lemma7(chain, [p1, p2], between, run(burn_in))?;
    ledger.claim("Lemma 7", plain.lp(lemma7.target), lemma7.norm * law.lp(between));
    let moved = case.law_of(|x| {
        let row = case.after(&case.matrix[x], draws as u64 - 1);
        (0..3).map(|y| row[y] * case.values[y]).sum::<f64>() - case.mean()
    });
    ledger.claim("(11)", moved.lp(p1), paper::eq11(chain.gap, p1, draws)? * law.lp(p1));

    if let Ok(own) = paper::theorem1_burn_in(chain) {
        ledger.claim("Theorem 1", error(own).lp(1.0), paper::theorem1(chain, moment, run(own))?);
    }
    if let Ok(eq6) = paper::eq6(chain, moment, run(burn_in)) {
        ledger.claim("(6)", plain.lp(p), eq6);
        let proposition3 = paper::proposition3(chain, run(burn_in))?;
        ledger.claim("Proposition 3", plain.lp(2.0), proposition3 * law.lp(2.0));
        ledger.claim("Lemma 4", plain.lp(1.0), paper::lemma4(chain, burn_in)? * law.lp(1.0));
    }
    Ok(())
}

/// Whole plans, with the estimator that each names, and so every conversion on the way.
fn plans(case: &Case, random: &mut Random, ledger: &mut Ledger) -> Result<()> {
    let (burn_in, draws, chains) = layout(random);
    let confidence = Confidence::from_failure(random.pick(&[1e-4, 0.01, 0.05, 0.4]))?;
    let criterion = random.pick(&[Criterion::MeanError, Criterion::Confidence(confidence)]);
    let goals = [Goal::Fixed { burn_in, draws }, Goal::Length(draws), Goal::Draws(draws)];
    let (goal, chains) = (random.pick(&goals), chains as u64);
    let delta = Delta::Fixed(0.04);
    let others =
        [Bound::Plain, Bound::Theorem1, Bound::Eq6, Bound::Theorem2(delta), Bound::Eq10(delta)];
    let median = Groups::Exactly(random.pick(&[3, 5, 9]));
    let routes = [
        ("sharp plan", Bound::Sharp, Groups::Best),
        ("median plan", Bound::Sharp, median),
        ("other plan", random.pick(&others), Groups::Best),
    ];
    let tail = tails(&case.integrand(), random)?[random.pick(&[0, 1, 2])].clone();
    let problem = Problem { chains, ..Problem::new(case.constants, tail, criterion) };
    let mut found: Vec<_> = (routes.into_iter())
        .map(|(name, bound, groups)| {
            (name, Problem { bound, groups, ..problem.clone() }.plan(goal))
        })
        .collect();
    if let Some(state) = case.start.iter().position(|&mass| mass == 1.0) {
        let finite = FiniteChain::new(analyze(&case.matrix), Some(state))?;
        let finite = finite.with_plan(&case.values, criterion, Bound::Sharp, chains, goals[0]);
        found.push(("chain's plan", finite.map(|finite| finite.plan.unwrap().plan)));
    }
    for (name, plan) in found {
        let Ok(plan) = plan else { continue };
        let in_group = plan.chains / f64::from(plan.estimator.groups);
        let error = case.visits(plan.burn_in, plan.draws, in_group).error(plan.estimator);
        let exact = match criterion {
            Criterion::MeanError => error.lp(1.0),
            Criterion::Confidence(confidence) => error.radius(confidence.failure()),
        };
        ledger.claim(name, exact, plan.error);
    }
    Ok(())
}

/// A wrong claim: the radius of a profile, around the clipped mean without its shift.
const UNSHIFTED: &str = "S5(a), profile, without the shift";

/// Each statement, and a factor on its constant that the cases expose as too small.
const TOO_SMALL: [(&str, f64); 29] = [
    ("Γ", 0.99),
    ("η", 0.99),
    ("tv", 0.99),
    ("S0", 0.99),
    ("S1", 0.99),
    ("S2", 0.99),
    ("S2, simple", 0.9),
    ("S4", 0.6),
    ("S5(a), norm", 0.9),
    ("S5(a), power tail", 0.45),
    ("S5(a), profile", 0.99),
    ("S5(b), mean", 0.99),
    ("S5(b), square", 0.99),
    ("S5(c)", 0.9),
    ("S7", 0.99),
    ("Theorem 1", 0.2),
    ("(6)", 0.9),
    ("Proposition 3", 0.85),
    ("Lemma 4", 0.99),
    ("Theorem 2", 0.1),
    ("(10)", 0.4),
    ("Proposition 5", 0.75),
    ("Lemma 6", 0.9),
    ("Lemma 7", 0.35),
    ("(11)", 0.99),
    ("sharp plan", 0.99),
    ("median plan", 0.99),
    ("other plan", 0.99),
    ("chain's plan", 0.99),
];

#[test]
fn no_bound_is_below_the_exact_error() {
    assert_eq!(LEDGER.claims.len(), TOO_SMALL.len() + 1);
    for (name, _) in TOO_SMALL {
        assert!(LEDGER.claims[name].len() >= 300, "{name} was hardly tried");
        assert_eq!(LEDGER.failures(name, 1.0), [], "{name}");
    }
}

#[test]
fn a_constant_that_is_too_small_is_caught() {
    for (name, claims) in &LEDGER.claims {
        let ratios = claims.iter().filter(|claim| claim.0 > 1e-9).map(|claim| claim.0 / claim.1);
        let most = ratios.fold(0.0, f64::max);
        println!("{name}: {} cases, exact / bound up to {most:.4}", claims.len());
    }
    for (name, factor) in TOO_SMALL {
        assert!(!LEDGER.failures(name, factor).is_empty(), "{factor} × {name} went unnoticed");
    }
}

#[test]
fn the_radius_of_a_profile_fails_without_its_shift() {
    assert!(!LEDGER.failures(UNSHIFTED, 1.0).is_empty());
}

/// Three states cannot fill a power tail, so S4 is also compared with the Pareto law that does.
#[test]
fn the_split_of_a_power_tail_is_attained_by_the_pareto_law() -> Result<()> {
    for index in [1.3, 1.999, 2.0, 3.0, 30.0] {
        // The midpoint rule in u, where the value e^(u/k) is exceeded with probability e^−u.
        let atom = |u: f64| (2.0 * (u / index).exp(), 0.002 * (-u).exp());
        let law = Law((0..50_000).map(|cell| atom(0.002 * (f64::from(cell) + 0.5))).collect());
        for weight in [1e-4, 0.1, 3.0] {
            let split = PowerTail::new(index, 2.0)?.split(weight, 1.0)?;
            let cost =
                |level| weight * law.clipped_second_moment(level).sqrt() + law.excess_above(level);
            assert_close(split.bound, cost(split.level), 1e-5);
            assert!(cost(split.level) <= cost(1.2 * split.level));
        }
    }
    Ok(())
}
