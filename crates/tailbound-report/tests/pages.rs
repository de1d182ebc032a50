//! Pages of large and awkward results. `test_browser.py` tests them in a browser.

use tailbound::check::{Check, Options, check};
use tailbound::draws::{Context, Draws, Variable};
use tailbound_report::Illustrated;

fn uniform(at: usize) -> f64 {
    ((at as f64 + 1.0).sin() * 1e5).rem_euclid(1.0)
}

fn checked(chains: usize, variables: impl IntoIterator<Item = (String, Vec<f64>)>) -> Check {
    let variables = variables.into_iter().map(|(name, values)| Variable { name, values });
    let draws = Draws::new(chains, variables.collect(), Context::default()).unwrap();
    check(draws, &Options::default()).unwrap()
}

fn wide_page(name: impl Fn(usize) -> String) -> (String, usize) {
    let values = |at: usize| (0..40).map(|draw| 1e-3 * (uniform(40 * at + draw) - 0.5)).collect();
    let page = checked(2, (0..50_000).map(|at| (name(at), values(at)))).page();
    let rows = page.split("id=\"rows\"").nth(1).unwrap().split("</div>").next().unwrap();
    let count = rows.matches('\n').count();
    (page, count)
}

#[test]
fn fifty_thousand_variables_are_all_listed_within_five_megabytes() {
    let (page, rows) =
        wide_page(|at| format!("posterior_predictive_draw[{},{}]", at / 200, at % 200));
    assert!(page.len() < 5_000_000, "{} bytes", page.len());
    assert_eq!(rows, 50_000);
}

#[test]
fn rows_that_do_not_fit_are_owned_up_to() {
    let (page, rows) = wide_page(|at| format!("{}{at}", "<long>".repeat(15)));
    assert!(page.len() < 5_000_000, "{} bytes", page.len());
    assert!(page.contains(&format!("The {rows} of 50000 variables that most need attention")));
}

#[test]
fn a_long_run_gives_small_plots_that_reach_its_one_extreme() {
    let mut values: Vec<f64> = (0..1_000_000).map(uniform).collect();
    values[654_321] = 7000.0;
    let plots = checked(4, [("x".into(), values)]).plots();
    let names: Vec<&str> = plots.iter().map(|(name, _)| name.as_str()).collect();
    assert_eq!(names, ["01-x-mean", "01-x-tail", "01-x-trace"]);
    assert!(plots.iter().all(|(_, plot)| plot.svg().len() < 20_000));
    // Without the extreme, these axes would end at 1.
    assert!(
        plots[1].1.svg().contains(">10000</text>") && plots[2].1.svg().contains(">6000</text>")
    );
}

#[test]
fn awkward_draws_give_finite_coordinates() {
    let shapes: [fn(usize) -> f64; 9] = [
        |_| 0.0,
        |_| f64::NAN,
        |at| if at % 7 == 3 { f64::INFINITY } else { uniform(at) },
        |at| (2.0 * uniform(at) - 1.0) * f64::MAX,
        |at| uniform(at) * 1e-320,
        |at| 1e9 + uniform(at) * 1e-6,
        |at| f64::from(uniform(at) < 0.02),
        |at| (1400.0 * (uniform(at) - 0.5)).exp(),
        |at| at as f64,
    ];
    for (chains, length) in [(1, 1), (2, 3), (2, 10), (1, 21), (4, 300), (100, 12)] {
        let variable = |shape: fn(usize) -> f64| (0..chains * length).map(shape).collect();
        let result = checked(chains, (0..).map(|at| format!("x{at}")).zip(shapes.map(variable)));
        assert!(result.page().contains("x8") && !result.fragment().contains("<script"));
        for (name, plot) in result.plots() {
            let svg = plot.svg().replace("NaN or infinite", "");
            assert!(!svg.contains("NaN") && !svg.contains("inf"), "{name} of {chains} × {length}");
        }
    }
}
