//! On random formulas and random cells, no value lies outside what the cell's view claims.
//!
//! Nor do the findings built on the views contradict plain Monte Carlo. The reference is the graph itself, evaluated as written at single points.

use super::{Cell, Straighten, View};
use crate::certify::orders::Series;
use crate::certify::program::{Size, Status, Value};
use crate::certify::random::Random;
use crate::certify::target::Target;
use crate::certify::{Chain, Request, TailFinding, certify};
use crate::expr::{Binary, Evaluator, Node, NodeId, Unary};
use crate::model::Model;

const LEAVES: [&str; 14] = [
    "x",
    "y",
    "x",
    "y",
    "(x - 0.7)",
    "(x - y)",
    "(1 - y)",
    "(2*x + y - pi/4)",
    "(x^2 + y^2)",
    "1",
    "0.5",
    "-2",
    "0",
    "3",
];
const FORMS: [&str; 42] = [
    "(A + B)",
    "(A + B)",
    "(A - B)",
    "(A - B)",
    "(A*B)",
    "(A*B)",
    "(A/B)",
    "(A/B)",
    "(A)^2",
    "(A)^3",
    "(A)^5",
    "(A)^-1",
    "(A)^-2",
    "abs(A)",
    "abs(A)^(-2/3)",
    "abs(A)^1.5",
    "abs(A)^sqrt(2)",
    "abs(A)^(B)",
    "sqrt(A)",
    "sqrt(1 + (A)^2)",
    "exp(A)",
    "exp(-abs(A))",
    "expm1(A)",
    "log(A)",
    "log(abs(A))",
    "log1p((A)^2)",
    "sin(A)",
    "(1 - cos(A))",
    "tanh(A)",
    "lgamma(abs(A))",
    "inv_logit(A)",
    "log1p_exp(A)",
    "log_sum_exp(A, B)",
    "max(A, B)",
    "min(A, B)",
    "max(A, 0)",
    "(A < B ? A : B^2)",
    "(A > 0)",
    "(x > 0 ? A : -inf)",
    "(exp(A) + exp(B))",
    "normal_lpdf([1, 2.5, -1, 0.3] | A + [1, 2, 3, 5]*y, 1 + (B)^2)",
    "-sum(exp([1, -1, 2]*A))",
];
const LIMITS: [&str; 5] = [
    "{}",
    "{ lower = 0 }",
    "{ lower = -1, upper = 1 }",
    "{ lower = 0, upper = 1 }",
    "{ upper = 0.7 }",
];
const CONSTRAINTS: [&str; 6] = ["", "", "", "'x + y < 1'", "'x^2 + y^2 <= 1'", "'abs(y) < x^2'"];

fn pick<T: Clone>(random: &mut Random, choices: &[T]) -> T {
    choices[(random.uniform() * choices.len() as f64) as usize].clone()
}

fn formula(random: &mut Random, depth: usize) -> String {
    if depth == 0 || random.uniform() < 0.15 {
        return pick(random, &LEAVES).into();
    }
    let form = pick(random, &FORMS);
    form.replace('A', &formula(random, depth - 1)).replace('B', &formula(random, depth - 1))
}

/// A node's value, unless overflow, underflow or cancellation may have spoilt it.
fn reference(model: &Model, root: NodeId, point: &[f64]) -> Option<f64> {
    let graph = model.graph();
    let mut evaluator = Evaluator::new(graph, &[root]);
    evaluator.visit(point);
    let is_spoilt = |id: NodeId| {
        let operands = graph.node(id).operands();
        let sizes = || {
            operands
                .iter()
                .flat_map(|&x| evaluator.value(x))
                .map(|x| x.abs())
                .filter(|x| x.is_finite())
        };
        let (value, largest) = (evaluator.value(id), sizes().fold(0.0, f64::max));
        let is_extreme = |x: &f64| x.is_finite() && *x != 0.0 && !(1e-60..1e60).contains(&x.abs());
        let is_repeated = operands.len() == 2 && operands[0] == operands[1];
        value.iter().any(is_extreme)
            || match graph.node(id) {
                Node::Binary(Binary::Add | Binary::Subtract, ..) => {
                    !is_repeated && value.iter().any(|x| x.abs() < 1e-6 * largest)
                }
                Node::Binary(Binary::Less, ..) => {
                    !is_repeated
                        && sizes().count() == 2
                        && sizes().all(|size| size > (1.0 - 1e-6) * largest)
                }
                Node::Binary(Binary::Power, ..) => {
                    sizes().all(|x| x > 0.0)
                        && sizes().count() == 2
                        && (value[0] == 0.0 || value[0].is_infinite())
                }
                Node::Unary(Unary::Log | Unary::Lgamma, _)
                | Node::Binary(Binary::LogSumExp, ..) => value[0].abs() < 1e-6,
                Node::Unary(Unary::Sin | Unary::Cos, _) => largest > 1e4,
                Node::Unary(Unary::Exp | Unary::Expm1 | Unary::InvLogit | Unary::Log1pExp, _) => {
                    largest > 300.0
                }
                _ => false,
            }
    };
    (!graph.reachable(&[root]).into_iter().any(is_spoilt)).then(|| evaluator.value(root)[0])
}

fn is_below(small: f64, large: f64) -> bool {
    small <= large || small - large <= 1e-5 * (1.0 + large.abs())
}

fn holds(claim: Value, value: f64) -> bool {
    let size_fits = match claim.size {
        Size::Finite => value.is_finite(),
        Size::PerhapsInfinite => true,
        Size::Infinite => value.is_infinite(),
    };
    size_fits && is_below(claim.range.lo(), value) && is_below(value, claim.range.hi())
}

/// Checks a view at one point of its cell, and says how many claims in orders were checked.
fn check(
    model: &Model,
    cell: &Cell,
    view: Option<&View>,
    constant: f64,
    random: &mut Random,
) -> Result<usize, String> {
    let symbols = cell.symbols();
    let share = |variable: usize| {
        if symbols.contains(&variable) { (-8.0 * random.uniform()).exp() } else { random.uniform() }
    };
    let shares: Vec<f64> = (0..2).map(share).collect();
    let point = cell.original_point(&shares, &[]);
    let at = |root| reference(model, root, &point);
    let is_near = |x: f64, mark: f64| mark != 0.0 && (x - mark).abs() < 1e-9;
    let limits = model.parameters().iter().flat_map(|parameter| parameter.limits());
    let within = limits.zip(&point).all(|((lower, upper), &x)| lower < x && x < upper);
    let (Some(density), Some(integrand)) =
        (at(model.log_density()), at(model.expectations()[0].node))
    else {
        return Ok(0);
    };
    let Some(conditions) =
        model.constraints().iter().map(|&root| at(root)).collect::<Option<Vec<_>>>()
    else {
        return Ok(0);
    };
    let offsets = cell.inputs();
    if point.iter().any(|&x| [0.7, 1.0, -1.0].iter().any(|&mark| is_near(x, mark)))
        || offsets.iter().any(|offset| offset.magnitude() < 1e-7)
    {
        return Ok(0);
    }
    let is_feasible = within && conditions.iter().all(|&condition| condition == 1.0);
    let fail = |what: &str| {
        Err(format!(
            "{what} at {point:?}, where the density is {density} and the integrand {integrand}"
        ))
    };
    let Some(view) = view else {
        return if is_feasible && density != f64::NEG_INFINITY {
            fail("mass was lost")
        } else {
            Ok(0)
        };
    };
    let is_undefined = density.is_nan() || integrand.is_nan();
    let density = density - constant;
    match view.status {
        _ if !is_feasible => return if view.is_inside { fail("not inside") } else { Ok(0) },
        Status::Undefined if !is_undefined => return fail("defined"),
        Status::Defined if is_undefined => return fail("undefined"),
        Status::Defined => {}
        _ => return Ok(0),
    }
    if !holds(view.density, density)
        || !is_below(density, view.ceiling())
        || !holds(view.integrand, integrand)
    {
        return fail(&format!("outside {:?} or {:?}", view.density, view.integrand));
    }
    let Some(orders) = view.orders.as_ref().filter(|orders| orders.surface.is_none()) else {
        return Ok(0);
    };
    let mut checked = 0;
    for (name, series, value) in
        [("density", &orders.density, density), ("size", &orders.size, integrand.abs().ln())]
    {
        for (series, value) in [(Series::clone(series), value), (series.negated(), -value)] {
            let Some(bound) = series.majorant(&orders.corner) else { continue };
            let rise: f64 = symbols
                .iter()
                .zip(bound.slopes)
                .map(|(&variable, slope)| -slope * shares[variable].ln())
                .sum();
            if !is_below(value, bound.start + rise) {
                return fail(&format!("the {name} passes {bound:?} of {series:?}"));
            }
            checked += 1;
        }
    }
    Ok(checked)
}

/// `TAILBOUND_CASES` asks for a longer run.
fn cases(usual: usize) -> usize {
    std::env::var("TAILBOUND_CASES").map_or(usual, |cases| cases.parse().unwrap())
}

#[test]
fn views_enclose_random_formulas() {
    let cases = cases(1500);
    let (mut checked, mut failures) = (0, Vec::new());
    for case in 0..cases {
        let random = &mut Random::new(1, case);
        let text = format!(
            "parameters = {{ x = {}, y = {} }}\nmodel = {{ log_density = '{}', constraints = [{}] }}\nexpect.f = '{}'",
            pick(random, &LIMITS),
            pick(random, &LIMITS),
            formula(random, case % 4),
            pick(random, &CONSTRAINTS),
            formula(random, 3 - case % 3),
        );
        let model = Model::parse(&text).unwrap();
        let target = Target::new(&model, &[]).unwrap();
        // The reference would lose the rest of the density beside a huge constant.
        if target.constant.range.width() > 1e-9 {
            continue;
        }
        let (mut region, _) =
            target.joint(&(0..target.groups.len()).collect::<Vec<_>>(), target.integrands[0]);
        region.is_measure = false;
        let roots = region
            .cells(if case % 2 == 0 { Straighten::All } else { Straighten::Poles }, 1_000_000);
        for _ in 0..6 {
            let mut cell = pick(random, &roots);
            for _ in 0..7 {
                let view = cell.view();
                for _ in 0..2 {
                    match check(
                        &model,
                        &cell,
                        view.as_ref(),
                        target.constant.range.middle(),
                        random,
                    ) {
                        Ok(count) => checked += count,
                        Err(why) => failures.push((case, format!("{text}\n{why}"))),
                    }
                }
                let blown_up = (cell.symbols().len() == 2 && random.uniform() < 0.25)
                    .then(|| cell.blow_up(3))
                    .flatten();
                let Some(parts) = blown_up.or_else(|| cell.cut(pick(random, &[0, 1]))) else {
                    break;
                };
                cell = parts[usize::from(random.uniform() < 0.3)].clone();
            }
        }
    }
    failures.dedup_by_key(|failure| failure.0);
    failures.iter().take(12).for_each(|failure| println!("{}\n", failure.1));
    assert!(failures.is_empty(), "{} formulas have a value outside its enclosure", failures.len());
    assert!(checked > 20 * cases, "only {checked} bounds in orders were checked");
}

/// Each comparison allows seven standard errors, so the whole test errs about once in 1e8 seeds.
#[test]
fn findings_agree_with_monte_carlo() {
    const DRAWS: usize = 20_000;
    const LAWS: [&str; 5] = [
        "{ lower = -1, upper = 1 }",
        "{ lower = 0, upper = 1 }",
        "{ prior = 'normal(0, 1)' }",
        "{ prior = 'gamma(0.5, 1)' }",
        "{ prior = 'student_t(3, 0.5, 1)' }",
    ];
    let (cases, mut counts) = (cases(24), [0; 2]);
    for case in 0..cases {
        let random = &mut Random::new(2, case);
        let pole = pick(random, &["A", "abs(A)^-0.6", "abs(A)^-0.3", "1/A", "log(abs(A))"]);
        let text = format!(
            "parameters = {{ x = {}, y = {} }}\nmodel = {{ log_density = 'tanh({})', constraints = [{}] }}\nexpect.f = '{}'",
            pick(random, &LAWS),
            pick(random, &LAWS),
            formula(random, case % 3),
            pick(random, &CONSTRAINTS),
            pole.replace('A', &format!("({})", formula(random, 2))),
        );
        let model = Model::parse(&text).unwrap();
        let law = model.natural_law().unwrap();
        let request =
            Request { chain: Chain::Independence(law.clone()), tails: true, ..Request::default() };
        let walk = certify(&model, &Request { chain: Chain::Unneeded, ..Request::default() });
        let Ok(findings) = certify(&model, &request) else { continue };
        let (mut graph, weight) = model.log_weight(Some(&law));
        let roots = [model.restrict(&mut graph, weight, None), model.expectations()[0].node];
        let mut evaluator = Evaluator::new(&graph, &roots);
        let mut draw = |_| {
            let mut point = Vec::new();
            law.0.iter().for_each(|factor| random.draw(factor, &mut point));
            evaluator.visit(&point);
            (evaluator.value(roots[0])[0].exp(), evaluator.value(roots[1])[0])
        };
        let draws: Vec<(f64, f64)> =
            (0..DRAWS).map(&mut draw).filter(|draw| draw.0 > 0.0).collect();
        // Weights lie between 0 and e, so their sum has a variance of at most e times its mean.
        let limits =
            |sum: f64| [-1.0, 1.0].map(|sign| sum + sign * (7.0 * (3.0 * sum).sqrt() + 60.0));
        let most = limits(draws.iter().map(|draw| draw.0).sum())[1];
        if let Ok(reference) = &findings.reference {
            assert!(
                draws.iter().all(|draw| is_below(draw.0.ln(), reference.log_ceiling)),
                "{text}"
            );
            assert!(reference.log_mass.exp() <= most / DRAWS as f64, "{text}");
            counts[0] += 1;
        }
        let TailFinding::Proved(tail) = &findings.tails[0] else { continue };
        assert!(walk.is_ok_and(|walk| matches!(walk.tails[0], TailFinding::Unproved(_))), "{text}");
        for level in (-6..20).map(|power| 2_f64.powi(power)) {
            let beyond = draws.iter().filter(|draw| (draw.1 - tail.centre()).abs() > level * 1.001);
            assert!(
                tail.exceedance(level) >= limits(beyond.map(|draw| draw.0).sum())[0] / most,
                "{text}\n{level}"
            );
        }
        counts[1] += 1;
    }
    println!("{counts:?} of {cases} models had a gap and a tail");
    assert!(counts.iter().all(|&count| 4 * count >= cases), "too few proofs to check: {counts:?}");
}
