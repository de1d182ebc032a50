//! Each sampler and each law against moments known in closed form.
//!
//! Every interval here has level 1 − 1e-5, and there are fewer than 100, so a correct engine fails
//! for about one choice of seeds in a thousand.

use std::f64::consts::{E, PI};

use tailbound::estimate::{Options, Target};
use tailbound::quantity::Confidence;

use crate::{assert_says, run, try_run, unproved};

/// Runs a model without an `[expect]` section, and checks that each interval covers and is narrow.
#[track_caller]
fn assert_moments(model: &str, moments: &[(&str, f64)]) {
    let lines: String = moments.iter().map(|(f, _)| format!("'{f}' = '{f}'\n")).collect();
    let level = Confidence::new(1.0 - 1e-5).unwrap();
    let options = Options { level, ..unproved(Target::Steps(4_000_000), 7) };
    let found = run(&format!("{model}\n[expect]\n{lines}"), &options);
    for (result, (_, truth)) in found.results.iter().zip(moments) {
        let is_narrow = result.error < 0.03 * truth.abs().max(1.0);
        assert!(result.lower < *truth && *truth < result.upper && is_narrow, "{truth}: {result:?}");
    }
}

#[test]
fn independence_metropolis_on_a_box_a_ball_and_a_half_line() {
    let sampler = "sampler.kind = 'independence'";
    let beta = format!(
        "{sampler}\nparameters.x = {{ lower = 0, upper = 1 }}\nmodel.log_density = 'log(x) + 2*log1m(x)'"
    );
    assert_moments(&beta, &[("x", 0.4), ("x^2", 0.2)]);
    let ball = format!(
        "{sampler}\nparameters.x = {{ dim = 4, radius = 2 }}\nmodel.log_density = 'log(norm(x))'"
    );
    assert_moments(&ball, &[("norm(x)", 5.0 / 3.0), ("x[4]^2", 5.0 / 7.0), ("x[1]*x[2]", 0.0)]);
    let gamma = format!(
        "{sampler}\nsampler.proposal = 'student_t(3, 1, 2)'\nparameters.x.lower = 0\nmodel.log_density = '2*log(x) - 2*x'"
    );
    assert_moments(&gamma, &[("x", 1.5), ("1/sqrt(x)", (PI / 2.0).sqrt() * 0.75)]);
}

#[test]
fn every_prior_is_both_drawn_and_written_down_correctly() {
    let model = "
        [parameters]
        a.prior = 'normal(1, 2)'
        b.prior = 'student_t(9, -1, 0.5)'
        c.prior = 'uniform(2, 5)'
        d.prior = 'exponential(2)'
        e.prior = 'lognormal(0, 0.5)'
        f = { dim = 2, prior = 'gamma([0.5, 3], 2)' }
        g = { lower = 0, prior = 'normal(0, 1)' }
        [model]
        log_density = 0";
    let moments = [
        ("a^2", 5.0),
        ("b^2", 1.0 + 0.25 * 9.0 / 7.0),
        ("c", 3.5),
        ("d", 0.5),
        ("e", E.powf(0.125)),
        ("f[1]", 0.25),
        ("f[2]^2", 3.0),
        ("g", (2.0 / PI).sqrt()),
    ];
    // The independence sampler only draws from the priors, and the tuned one only evaluates them.
    assert_moments(&format!("{model}\n[sampler]\nkind = 'independence'"), &moments);
    assert_moments(model, &moments);
}

#[test]
fn pcn_on_a_conjugate_normal() {
    let model = "parameters.x = { dim = 2, prior = 'normal([1, -2], [2, 1])' }
                 model.log_density = 'normal_lpdf([3, 0] | x, [2, 1])'
                 sampler.kind = 'pcn'";
    let moments = [("x[1]", 2.0), ("(x[1] - 2)^2", 2.0), ("x[2]", -1.0), ("(x[2] + 1)^2", 0.5)];
    assert_moments(&format!("{model}\nsampler.step = 0.4"), &moments);
    assert_moments(model, &moments);
}

#[test]
fn random_walk_on_a_simplex() {
    // Dirichlet(2, 1, 1, 1).
    let model = "parameters.x = { dim = 3, lower = 0 }
                 model = { log_density = 'log(x[1])', constraints = ['sum(x) <= 1'] }
                 sampler.kind = 'random-walk'";
    let moments = [("10*x[1]", 4.0), ("10*x[3]", 2.0), ("30*x[1]*x[2]", 2.0)];
    assert_moments(&format!("{model}\nsampler.step = 0.2"), &moments);
    assert_moments(model, &moments);
}

#[test]
fn the_tuned_sampler_finds_a_far_narrow_ridge() {
    let model = "parameters = { x = {}, y = {} }
                 model.log_density = 'normal_lpdf(x | 5e4, 100) + normal_lpdf(y | -x/1000, 1e-4)'";
    assert_moments(model, &[("x/100 - 500", 0.0), ("(10*y + 500)^2", 1.000_001)]);
}

#[test]
fn the_tuned_sampler_weighs_two_distant_modes() {
    let model = "parameters.x = { dim = 2, lower = -20, upper = 20 }
                 model.log_density = 'log_mix(0.2, normal_lpdf(x | -8, 0.3), normal_lpdf(x | 8, 0.3))'";
    assert_moments(model, &[("x[1] < 0", 0.2)]);
}

#[test]
fn nan_inside_the_support_stops_the_run_and_outside_it_does_not() {
    let model = |density: &str, f: &str, rest: &str| {
        let text = format!(
            "parameters.x = {{ lower = -1, upper = 9 }}\nexpect.f = '{f}'\nmodel.log_density = '{density}'\n{rest}"
        );
        try_run(&text, &unproved(Target::Steps(100_000), 1))
    };
    for sampler in
        ["", "sampler.kind = 'independence'", "sampler = { kind = 'random-walk', step = 2 }"]
    {
        let message = model("2*log(x) - x", "x", sampler).unwrap_err().to_string();
        assert_says(&message, "`log(x)` is NaN at x = -0.");
        let message = model("-x", "1 + sqrt(x)", sampler).unwrap_err().to_string();
        assert_says(&message, "`sqrt(x)` is NaN at x = -0.");
        let fenced =
            model("2*log(x) - x", "sqrt(x)", &format!("model.constraints = ['x > 0']\n{sampler}"));
        assert!(fenced.unwrap().results[0].error < 0.1);
    }
}

#[test]
fn an_empty_support_is_an_error() {
    let text = "parameters.x = { lower = 0, upper = 1 }
                model = { log_density = 0, constraints = ['x > 2'] }
                expect.f = 'x'";
    let message = try_run(text, &unproved(Target::Steps(100_000), 1)).unwrap_err().to_string();
    assert_says(&message, "no point with a positive density");
}
