//! Agreement with R's posterior 1.6.1 on every set of fixtures.

use serde_json::Value;
use tailbound::check::{Options, check};
use tailbound::summary::{Series, Verdict};
use tailbound_io::{ReadOptions, read_draws};

use crate::fixtures;

const FIELDS: [&str; 11] = [
    "mean",
    "sd",
    "median",
    "mad",
    "q5",
    "q95",
    "mcse_mean",
    "ess_mean",
    "ess_bulk",
    "ess_tail",
    "rhat",
];

fn agree(ours: Option<f64>, reference: &Value) -> bool {
    match (ours, reference.as_f64()) {
        (Some(ours), Some(reference)) => (ours - reference).abs() <= 1e-6 * reference.abs(),
        (ours, reference) => ours == reference,
    }
}

#[test]
fn diagnostics_match_posterior() {
    let expected = std::fs::read_to_string(fixtures().join("expected.json")).unwrap();
    let expected: Value = serde_json::from_str(&expected).unwrap();
    let (mut compared, mut faults) = (0, Vec::new());
    for (set_name, set) in expected["sets"].as_object().unwrap() {
        let files = set["files"].as_array().unwrap().iter();
        let mut files: Vec<_> = files.map(|file| fixtures().join(file.as_str().unwrap())).collect();
        // Other sets list the same draws in several formats.
        if !set_name.starts_with("cmdstan") && set_name != "jags_coda" {
            files.truncate(1);
        }
        let draws = read_draws(&files, &ReadOptions::default()).unwrap();
        let result = check(draws, &Options::default()).unwrap();
        assert_eq!(
            [result.chains, result.draws],
            [&set["chains"], &set["draws"]].map(|n| n.as_u64().unwrap() as usize)
        );
        for (name, reference) in set["variables"].as_object().unwrap() {
            // posterior overflows and underflows on these; and draws that are not finite get no
            // statistics here.
            if matches!(&**name, "huge.1" | "tiny.1")
                || !reference["mean"].is_f64() && !reference["mean"].is_i64()
            {
                continue;
            }
            // Names differ between tools, so a variable is known by its mean and spread.
            let is_it = |row: &tailbound::check::Summary| {
                agree(row.mean, &reference["mean"]) && agree(row.sd, &reference["sd"])
            };
            let Some(at) = result.variables.iter().position(is_it) else {
                faults.push(format!("{set_name}: nothing has the mean and sd of {name}"));
                continue;
            };
            let row = &result.variables[at];
            let ours = serde_json::to_value(row).unwrap();
            let mut pairs: Vec<_> =
                FIELDS.iter().map(|&field| (field, ours[field].as_f64())).collect();
            // Version 1.6.1 rounds the tail's length up and switches rule by the number of draws.
            let values = &result.kept.variables()[at].values;
            let total = values.len() as f64;
            let length =
                |ess: f64| if total > 225.0 { 3.0 * total / ess.sqrt() } else { total / 5.0 };
            let series = Series::new(values, result.chains).unwrap();
            let khat =
                row.ess_tail.and_then(|ess| series.pareto_khat_of(length(ess).ceil() as usize));
            pairs.push(("pareto_khat", khat));
            assert_ne!(row.verdict, Verdict::NonFinite);
            for (field, ours) in pairs {
                compared += 1;
                if !agree(ours, &reference[field]) {
                    faults.push(format!(
                        "{set_name} {name} {field}: {ours:?}, not {}",
                        reference[field]
                    ));
                }
            }
        }
    }
    println!("{compared} values compared");
    assert!(faults.is_empty() && compared > 1900, "{faults:#?}");
}
