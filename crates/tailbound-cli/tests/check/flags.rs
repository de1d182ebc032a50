//! Flags, warnings and exit statuses.

use serde_json::{Value, json};

use crate::{json, run};

const FIT: &str = "cmdstan_default";

fn names(result: &Value) -> Vec<&str> {
    result["variables"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["name"].as_str().unwrap())
        .collect()
}

#[test]
fn the_json_has_its_fixed_fields_and_null_for_an_unbounded_limit() {
    let result = json(&[FIT, "--variables", "wait", "--error", "1"]);
    assert_eq!([&result["chains"], &result["draws"]], [&json!(4), &json!(200)]);
    let row = result["variables"][0].as_object().unwrap();
    let fields = "name mean lower upper verdict evidence sd mad median q5 q95 mcse_mean ess_bulk \
                  ess_tail rhat pareto_khat tail_index warnings draws_needed";
    assert!(fields.split_whitespace().all(|field| row.contains_key(field)));
    assert_eq!([&row["upper"], &row["verdict"]], [&Value::Null, &json!("mean_may_not_exist")]);
}

#[test]
fn every_table_fits_and_ends_in_sentences() {
    for set in [FIT, "cmdstan_nonfinite", "cmdstan_fixed_param", "jags_coda", "emcee/chain.h5"] {
        let table = run(&[set, "--relative-error", "0.01", "-p", "1,25,50,75,99"]).stdout;
        assert!(
            table.lines().all(|line| line.chars().count() <= 100) && table.ends_with(".\n"),
            "{table}"
        );
    }
}

#[test]
fn names_may_hold_commas_and_expressions_read_unselected_variables() {
    assert_eq!(
        names(&json(&[FIT, "--variables", "M[1,2],lambda", "-i", "mu"])),
        ["mu", "lambda[1]", "lambda[2]", "M[1,2]"]
    );
    let result = json(&[
        FIT,
        "--variables",
        "sigma2,square",
        "--expr",
        "square=sigma^2",
        "--expr",
        "mu >= 10",
    ]);
    assert_eq!(names(&result), ["sigma2", "square", "mu >= 10"]);
    let mean = |at: usize| result["variables"][at]["mean"].as_f64().unwrap();
    assert!((mean(0) - mean(1)).abs() < 1e-6 && mean(2) == 445.0 / 800.0);
}

#[test]
fn stansummary_flags_keep_their_meaning() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("summary.csv");
    let arguments = [FIT, "-s", "6", "-p", "2.5,97.5", "-i", "mu", "-c", path.to_str().unwrap()];
    let table = run(&arguments).stdout;
    assert!(table.contains(" 10.0983 ") && table.contains(" 97.5% ") && !table.contains("sigma"));
    let sheet = std::fs::read_to_string(&path).unwrap();
    assert!(
        sheet.lines().count() == 2
            && sheet.contains(",q2.5,")
            && sheet.contains("\nmu,10.09834187")
    );
    assert_eq!(run(&arguments).status, 2, "an existing file is not overwritten");
}

#[test]
fn a_count_and_a_fraction_discard_alike() {
    assert_eq!(json(&[FIT, "--discard", "0.29"]), json(&[FIT, "--discard", "58"]));
    assert_eq!(json(&[FIT, "--discard", "1e2"])["draws"], 100);
}

#[test]
fn faults_of_the_run_are_warnings_that_strict_fails_on() {
    let chain = "cmdstan_default/output_1.csv";
    for (arguments, words) in [
        (&["cmdstan_killed"][..], "unfinished"),
        (&["cmdstan_variational"], "not MCMC"),
        (&["cmdstan_pathfinder"], "not MCMC"),
        (&[chain, chain], "output_1.csv"),
        (&["emcee/chain.h5"], "not mixed"),
    ] {
        let outcome = run(arguments);
        assert!(outcome.status == 0 && outcome.stderr.contains(words), "{}", outcome.stderr);
        assert!(!outcome.stdout.contains("No sign of"));
        assert_eq!(run(&[arguments, &["--strict"]].concat()).status, 1);
    }
    assert_eq!(json(&[chain, chain, chain, chain])["chains"], 1);
}

#[test]
fn divergences_and_low_energy_are_reported() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("draws.csv");
    let write = |is_faulty: bool| {
        let noise = |at: u32| (f64::from(at).sin() * 1e5).fract();
        let row = |at: u32| {
            let energy = if is_faulty { f64::from(at) } else { noise(at + 5000) };
            format!("{},{energy},{}\n", u8::from(is_faulty && at < 7), noise(at))
        };
        let rows: String = (0..1000).map(row).collect();
        std::fs::write(&path, format!("divergent__,energy__,x\n{rows}")).unwrap();
        run(&[path.to_str().unwrap(), "--strict"])
    };
    let faulty = write(true);
    assert!(faulty.stderr.contains("7 of 1000 transitions (0.70%) were divergent"));
    assert!(faulty.status == 1 && faulty.stderr.contains("E-BFMI is below 0.3"));
    let sound = write(false);
    assert_eq!((sound.status, &*sound.stderr), (0, ""));
}

#[test]
fn declared_constants_set_the_evidence_and_a_contradiction_the_status() {
    let declaring =
        |norm| [FIT, "--p", "1.4", "--norm", norm, "--gap", "0.1", "--start-ratio", "0"];
    let result = json(&declaring("sigma2=20"));
    let declared =
        result["variables"].as_array().unwrap().iter().filter(|row| row["evidence"] == "declared");
    assert_eq!(declared.map(|row| &row["name"]).collect::<Vec<_>>(), ["sigma2"]);
    let outcome = run(&declaring("mu=0.001"));
    assert!(outcome.status == 1 && outcome.stderr.contains("contradict"));
    assert_eq!(run(&[FIT, "--tail-index", "wait=0.9"]).status, 1);
    assert!(
        json(&[FIT, "-i", "wait", "--tail-index", "wait=1.5"])["variables"][0]["upper"].is_f64()
    );
}

#[test]
fn bad_flags_say_what_is_wrong() {
    for (flags, words) in [
        (&["--discard", "200"][..], "each chain has only 200"),
        (&["--discard", "1.5"], "whole number"),
        (&["--percentiles", "101"], "from 0 to 100"),
        (&["--level", "95"], "such as 0.95"),
        (&["--error", "0"], "positive"),
        (&["--tail-index", "1.5"], "name the variable"),
        (&["--tail-index", "wiat=1.5"], "did you mean `wait`"),
        (&["--expr", "a=exp(sigam)"], "`sigma`"),
        (&["--expr", "mu=2*sigma"], "already has that name"),
        (&["--p", "1.5", "--norm", "1", "--gap", "0.1"], "--start-ratio"),
        (&["--p", "1.5", "--norm", "1", "--gap", "0.1", "--start-ratio", "0"], "--norm NAME=1"),
    ] {
        let outcome = run(&[&[FIT], flags].concat());
        assert!(outcome.status == 2 && outcome.stderr.contains(words), "{}", outcome.stderr);
    }
}
