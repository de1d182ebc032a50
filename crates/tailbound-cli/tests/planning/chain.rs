//! `tailbound chain`.

use crate::{assert_close, joined, json, refuses, run};

/// π = (3/4, 1/4), and the second eigenvalue is 0.6.
const TWO_STATES: (&str, &str) = ("k.csv", "0.9,0.1\n0.3,0.7\n");
const FLIP: (&str, &str) = ("k.csv", "0,1\n1,0\n");

#[test]
fn two_states_have_their_closed_forms() {
    let chain = json("chain k.csv", &[TWO_STATES]);
    assert!(chain["states"] == 2 && chain["reversible"] == true && chain["start"] == 2);
    for (name, expected) in [("gap", 0.4), ("alpha", 0.6), ("start_ratio", 3.0)] {
        assert_close(&chain[name], expected, 1e-12);
    }
    assert_close(&chain["stationary"][0], 0.75, 1e-15);
    assert!((0.75..=1.0).contains(&chain["ergodicity_constant"].as_f64().unwrap()));
}

#[test]
fn transposing_laziness_and_thinning_change_the_chain() {
    let columns = ("k.csv", "0.9,0.3\n0.1,0.7\n");
    refuses("chain k.csv", &[columns], 2, &["k.csv", "row 1 sums to 1.2", "--transpose"]);
    assert_eq!(json("chain k.csv --transpose", &[columns]), json("chain k.csv", &[TWO_STATES]));
    for (flags, gap) in [("--lazy", 0.2), ("--thin 3", 0.784), ("--lazy --thin 2", 0.36)] {
        assert_close(&json(&format!("chain k.csv {flags}"), &[TWO_STATES])["gap"], gap, 1e-12);
    }
}

#[test]
fn each_faulty_matrix_gets_its_cause_and_a_way_out() {
    for (matrix, status, words) in [
        ("0,1\n1,0\n", 1, ["periodic with period 2", "--lazy"]),
        (
            "1,0\n0.5,0.5\n",
            1,
            ["reducible: state 2 cannot be reached from state 1", "closed class"],
        ),
        ("9,1\n3,7\n", 2, ["row 1 sums to 10", "divide each row by its sum"]),
        ("0.33,0.66\n0.5,0.5\n", 2, ["row 1 sums to 0.99", "more digits"]),
        ("-1,1\n2,-2\n", 2, ["row 1, column 1 is -1", "rate matrix"]),
        ("0.5,0.5,0\n0.5,0,0.5\n", 2, ["2 by 3", "square"]),
    ] {
        refuses("chain k.csv", &[("k.csv", matrix)], status, &words);
    }
    let large = "%%MatrixMarket matrix coordinate real general\n5001 5001 1\n1 1 1\n";
    refuses("chain k.mtx", &[("k.mtx", large)], 2, &["5001", "5000"]);
    refuses("chain k.csv --thin 2", &[FLIP], 1, &["thinned by 2", "reducible"]);
    assert_close(&json("chain k.csv --lazy", &[FLIP])["gap"], 1.0, 1e-12);
}

#[test]
fn a_zero_gap_is_a_warning_until_a_plan_needs_it() {
    let output = run("chain shift_register.csv", &[]);
    assert!(output.status.success() && joined(&output.stderr).contains("--thin 2"));
    let (line, values) =
        ("chain shift_register.csv --values f.csv --error 0.1", [("f.csv", "0\n0\n2\n2\n")]);
    refuses(line, &values, 1, &["the gap is 0", "--thin 2", "--lazy"]);
    // Independent draws of variance 1 need 1/(0.05 × 0.1²) by Chebyshev's inequality.
    assert_close(&json(&format!("{line} --thin 2"), &values)["plan"]["draws"], 2000.0, 1e-3);
}

#[test]
fn a_plan_works_in_both_directions_and_matches_values_by_label() {
    let line = "chain weather.csv --start storm --chains 4 --values";
    let chain = json(&format!("{line} damage.csv --error 0.1"), &[]);
    assert!(chain["start"] == 4 && chain["plan"]["estimator"] == "mean");
    let budget = json(&format!("{line} damage.csv --steps {}", chain["plan"]["total_steps"]), &[]);
    assert_close(&budget["plan"]["error"], 0.1, 1e-5);
    let shuffled = ("f.csv", "state,damage\nstorm,1000\nsun,0\nrain,1\ncloud,0\n");
    assert_eq!(json(&format!("{line} f.csv --error 0.1"), &[shuffled]), chain);
}

#[test]
fn a_constant_function_and_a_single_state_need_one_draw() {
    let line = "chain k.csv --values f.csv --error 0.1 --start stationary";
    assert_eq!(json(line, &[TWO_STATES, ("f.csv", "3\n3\n")])["plan"]["total_steps"], 1);
    assert_eq!(json(line, &[("k.csv", "1\n"), ("f.csv", "3\n")])["plan"]["total_steps"], 1);
}

#[test]
fn faulty_plans_are_refused() {
    refuses("chain weather.csv --error 0.1", &[], 2, &["--values"]);
    refuses("chain weather.csv --start strom", &[], 2, &["did you mean `storm`"]);
    let line = "chain weather.csv --values f.csv --error 0.1";
    refuses(line, &[("f.csv", "1\n2\n")], 2, &["2 values for 4 states"]);
    let theorem1 = "chain weather.csv --values damage.csv --error 0.1 --bound theorem1";
    refuses(theorem1, &[], 2, &["Theorem 1 needs a reversible chain"]);
}
