//! The paper's tables, and its auxiliary results against their printed formulas.

use tailbound::Result;
use tailbound::bound::Tail;
use tailbound::bound::paper::{self, OperatorBound, riesz_thorin};
use tailbound::plan::{Bound, Criterion, Delta, Goal, Problem};

use crate::{assert_close, chain, gap, reversible, schedule, unit_norm};

/// p, ε, and "δ* N(δ*) δ̂ N(δ̂)" as printed, but for the three corrections of errata E1 and E2.
const TABLES: [(f64, f64, &str); 6] = [
    (1.1, 0.1, "1.44e-11 9.83e22 8.64e-13 9.83e22"),
    (1.3, 0.1, "8.39e-5 1.88e10 3.06e-5 1.89e10"),
    (1.5, 0.1, "2.31e-3 5.99e7 1.08e-3 6.21e7"),
    (1.3, 0.01, "4.90e-7 3.82e14 1.73e-7 3.82e14"),
    (1.3, 0.2, "3.92e-4 1.01e9 1.48e-4 1.04e9"),
    (1.3, 0.5, "2.84e-3 2.66e7 1.21e-3 2.89e7"),
];

fn table_problem(p: f64, bound: Bound) -> Problem {
    let tail = Tail::Moment(unit_norm(p));
    Problem { bound, ..Problem::new(chain(0.01, 1e30), tail, Criterion::MeanError) }
}

#[test]
fn tables_1_and_2_are_reproduced() {
    for (p, error, expected) in TABLES {
        let cells = [Delta::Optimal, Delta::Heuristic].map(|delta| {
            let plan = table_problem(p, Bound::Theorem2(delta)).plan(Goal::Error(error)).unwrap();
            format!("{:.2e} {:.2e}", plan.delta.unwrap(), plan.total_steps)
        });
        assert_eq!(cells.join(" "), expected);
    }
}

#[test]
fn sharp_needs_140_times_fewer_steps_than_theorem_2() {
    let steps =
        |p, error, bound| table_problem(p, bound).plan(Goal::Error(error)).unwrap().total_steps;
    let gain =
        |p, error, bound| steps(p, error, Bound::Theorem2(Delta::Optimal)) / steps(p, error, bound);
    for (p, error, _) in TABLES {
        assert!(gain(p, error, Bound::Sharp) >= 140.0);
    }
    assert_eq!(gain(1.5, 0.1, Bound::Sharp).round(), 148.0);
    assert_eq!(gain(1.5, 0.1, Bound::Eq10(Delta::Optimal)).round(), 14.0);
}

#[test]
fn auxiliary_results_match_their_printed_formulas() -> Result<()> {
    let (g, d, alpha, m, n0, n) = (0.25, 50.0, 0.8_f64, 3.0, 12.0, 400.0);
    let (p1, p2, p, delta, lambda) = (1.25, 3.0_f64, 1.6, 0.2_f64, 0.75_f64);
    let (chain, run) = (reversible(chain(g, d), alpha, m), schedule(n0, n, 1.0));
    let check = |actual, expected| assert_close(actual, expected, 1e-10);

    let (first, start) = ((2.0 / (n * g)).sqrt(), m * d * alpha.powf(n0));
    check(paper::proposition3(&chain, run)?, first + 2.0 * start.sqrt() / (n * (1.0 - alpha)));
    check(paper::lemma4(&chain, n0)?, 2.0 + 4.0 * start);

    let decay = lambda.powf(2.0 * (p1 - 1.0) / p1 * n0);
    let m1 = 2.0 + 4.0 * d * decay;
    let m2 =
        first + 8.0 * (p2 / (p2 - 2.0) * d).sqrt() * lambda.powf(n0 * (p2 - 2.0) / p2) / (n * g);
    check(paper::lemma6(&chain, p1, n0)?, m1);
    check(paper::proposition5(&chain, p2, run)?, m2);
    check(paper::eq11(gap(g), p1, n0)?, 2f64.powf(2.0 / p1 - 1.0) * decay);

    let lemma7 = paper::lemma7(&chain, [p1, p2], p, run)?;
    let powers = [p1 / (p2 - p1) * (p2 / p - 1.0), p2 / (p2 - p1) * (1.0 - p1 / p)];
    check(lemma7.norm, 2.0 * m1.powf(powers[0]) * m2.powf(powers[1]));
    check(lemma7.source, p);
    check(lemma7.target, 1.0 + p2 * (p - p1) / (p2 * (p + p1) - 2.0 * p * p1));

    let logarithm = (32.0 * (1.0 + delta) / delta * d).ln();
    let finer = (1.0 + delta) / (2.0 * delta) * logarithm / -lambda.ln();
    check(paper::finer_burn_in(&chain, delta)?, finer);
    Ok(())
}

/// (x, y) ↦ (x + y, x − y) has norm 1 from ℓ1 to ℓ∞, √2 on ℓ2, and 2^(1/q) from ℓp to its dual ℓq.
#[test]
fn riesz_thorin_gives_the_hausdorff_young_inequality() {
    let first = OperatorBound { source: 1.0, target: f64::INFINITY, norm: 1.0 };
    let second = OperatorBound { source: 2.0, target: 2.0, norm: 2f64.sqrt() };
    for weight in [0.1, 0.5, 1.0] {
        let between = riesz_thorin(first, second, weight).unwrap();
        assert_close(between.target, 2.0 / weight, 1e-14);
        assert_close(1.0 / between.source + 1.0 / between.target, 1.0, 1e-14);
        assert_close(between.norm, 2f64.powf(1.0 / between.target), 1e-11);
    }
}

#[test]
fn burn_ins_follow_errata_3_and_4_at_the_edges() -> Result<()> {
    let independent = reversible(chain(1.0, 1e6), 0.0, 1e-7);
    assert!(paper::theorem1(&independent, unit_norm(1.5), schedule(0.0, 1e3, 1.0)).is_err());
    assert_close(
        paper::theorem1(&independent, unit_norm(1.5), schedule(1.0, 1e3, 1.0))?,
        0.44,
        1e-10,
    );
    assert_eq!(paper::finer_burn_in(&independent, 0.1)?, 1.0);
    for ratio in [0.0, 1e-9] {
        let close = reversible(chain(0.5, ratio), 0.5, 1.0);
        assert_eq!(paper::theorem1_burn_in(&close)?, 0.0);
        assert_eq!(paper::theorem2_burn_in(&close, 0.1)?, 0.0);
        assert_eq!(paper::finer_burn_in(&close, 0.1)?, 0.0);
    }
    Ok(())
}
