//! Times single plans for `benchmarks/plan.py`. Prints a name, seconds and total steps per line.

use std::hint::black_box;
use std::time::Instant;

use tailbound::bound::{ChainConstants, Tail};
use tailbound::plan::{Bound, Criterion, Delta, Goal, Problem};
use tailbound::quantity::{Confidence, SpectralGap, StartRatio};

fn main() -> tailbound::Result<()> {
    let chain = ChainConstants::new(SpectralGap::new(0.01)?, StartRatio::new(1e30)?);
    let (norm, power) = (Tail::norm(1.5, 1.0)?, Tail::power(1.5, 1.0)?);
    let (mean, theorem2) = (Criterion::MeanError, Bound::Theorem2(Delta::Optimal));
    let level = |failure| Confidence::from_failure(failure).map(Criterion::Confidence);
    let (error, budget) = (Goal::Error(0.1), Goal::Budget(1e8));
    for (name, tail, criterion, bound, goal) in [
        ("sharp, mean error", &norm, mean, Bound::Sharp, error),
        ("sharp, 95%", &norm, level(0.05)?, Bound::Sharp, error),
        ("Theorem 2", &norm, mean, theorem2, error),
        ("(10)", &norm, mean, Bound::Eq10(Delta::Optimal), error),
        ("sharp, best median at 1e-6", &norm, level(1e-6)?, Bound::Sharp, error),
        ("sharp, budget", &norm, mean, Bound::Sharp, budget),
        ("sharp, given draws", &norm, mean, Bound::Sharp, Goal::Draws(1e6)),
        ("sharp, power tail, mean error", &power, mean, Bound::Sharp, error),
        ("sharp, power tail, 95%", &power, level(0.05)?, Bound::Sharp, error),
        ("Theorem 2, budget", &norm, mean, theorem2, budget),
        ("Theorem 2, power tail", &power, mean, theorem2, error),
    ] {
        let problem = Problem { bound, ..Problem::new(chain, tail.clone(), criterion) };
        let mut seconds = [(); 101].map(|()| {
            let start = Instant::now();
            drop(black_box(black_box(&problem).plan(goal)));
            start.elapsed().as_secs_f64()
        });
        seconds.sort_by(f64::total_cmp);
        println!("{name}\t{}\t{}", seconds[50], problem.plan(goal)?.total_steps);
    }
    Ok(())
}
