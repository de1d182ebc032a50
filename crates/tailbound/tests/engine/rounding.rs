//! Models whose formulas are right over the reals but not in double precision: each gets the right
//! answer or a refusal. The true values are by quadrature, and each interval has level 0.9999.

use tailbound::estimate::{Options, Target};
use tailbound::quantity::Confidence;

use crate::{assert_says, run, try_run};

fn model(parameters: &str, log_density: &str, f: &str) -> String {
    format!(
        "parameters = {{ {parameters} }}\ndata.y = [3, 4, 2, 5, 3, 4, 3, 2, 6, 4]\n\
         model.log_density = '{log_density}'\nexpect.f = '{f}'"
    )
}

fn options(prove: bool) -> Options {
    let level = Confidence::new(0.9999).unwrap();
    Options { target: Target::Steps(8_000_000), level, prove, ..Options::default() }
}

#[test]
fn familiar_spellings_are_made_stable() {
    let counts = "m.prior = 'exponential(0.1)', phi = { lower = 0, prior = 'cauchy(0, 5)' }";
    let cases = [
        (
            model("x.prior = 'cauchy(0, 2.5)'", "3*(x - log(1 + exp(x)))", "min(abs(x), 1000)"),
            15.306,
        ),
        (
            model("x.prior = 'cauchy(0, 2.5)'", "3*log(exp(x)/(1 + exp(x)))", "min(abs(x), 1000)"),
            15.306,
        ),
        (model(counts, "neg_binomial_2_lpmf(y | m, phi)", "m"), 3.7159),
        // Half of this prior lies below the least double, which is harmless if f is flat there.
        (
            model("x.prior = 'gamma(0.001, 0.001)'", "-x", "1000*x")
                + "\nsampler.kind = 'independence'",
            1.0 / 1.001,
        ),
    ];
    for (text, truth) in cases {
        let f = &run(&text, &options(true)).results[0];
        assert!(f.lower < truth && truth < f.upper && f.error < 0.5 * truth, "{text}\n{f:?}");
    }
}

#[test]
fn what_rounding_ruins_is_refused() {
    let unit = "x = { lower = 0, upper = 1 }";
    let cases = [
        (model("x = { lower = 0, upper = 1e-7 }", "0", "(1 - cos(x))/x^2"), true, "`1 - cos(x)`"),
        (model("x.prior = 'gamma(0.001, 0.001)'", "0", "x^0.001"), true, "at x = "),
        (model("x.prior = 'cauchy(0, 2.5)'", "x - log(2*cosh(x))", "x > 100"), true, "`cosh(x)`"),
        (model(unit, "beta_lpdf(x | 10.05, 0.05)", "x"), false, "at x = 0.99999"),
        (model(unit, "log(x^720*(1 - x)^414)", "x"), false, "x^720*(1 - x)^414"),
    ];
    for (text, prove, words) in cases {
        let message = try_run(&text, &options(prove)).expect_err(&text).to_string();
        assert_says(&message, "rounding ruins");
        assert_says(&message, words);
    }
}
