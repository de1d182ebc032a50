//! Each set of fixtures against the summary that R's posterior gave for it.

use serde_json::Value;

use crate::support::{fixture, mean, read, values};

/// Sets whose files are one run's chains; each file of another set holds the whole run.
fn is_one_run(set: &str) -> bool {
    set.starts_with("cmdstan") || set == "jags_coda"
}

/// Our name for what the reference calls `name`.
fn our_name(file: &str, name: &str) -> String {
    let special = [
        ("zv.1.real", "zv[1].real"),
        ("zv.1.imag", "zv[1].imag"),
        ("zv.2.real", "zv[2].real"),
        ("zv.2.imag", "zv[2].imag"),
        ("t:1", "t.1"),
        ("t:2.1", "t.2[1]"),
        ("t:2.2", "t.2[2]"),
        ("at.1:1", "at[1].1"),
        ("at.1:2", "at[1].2"),
        ("at.2:1", "at[2].1"),
        ("at.2:2", "at[2].2"),
    ];
    if let Some((_, ours)) = special.iter().find(|(theirs, _)| *theirs == name) {
        return (*ours).into();
    }
    match name.split_once('.') {
        Some((base, indices)) if indices.starts_with(|c: char| c.is_ascii_digit()) => {
            format!("{base}[{}]", indices.replace('.', ","))
        }
        _ if file.ends_with(".npy") => {
            let stem = file.trim_start_matches("numpy/").trim_end_matches(".npy");
            format!("{stem}{}", name.find('[').map_or("", |at| &name[at..]))
        }
        _ if file.starts_with("numpyro") && !name.starts_with('M') => {
            name.replace("[0]", "[north]").replace("[1]", "[south]")
        }
        _ => name.into(),
    }
}

#[test]
fn every_set_has_its_chains_draws_and_means() {
    let expected: Value =
        serde_json::from_slice(&std::fs::read(fixture("expected.json")).unwrap()).unwrap();
    for (set, reference) in expected["sets"].as_object().unwrap() {
        let files: Vec<&str> =
            reference["files"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
        for run in files.chunks(if is_one_run(set) { files.len() } else { 1 }) {
            if run[0].ends_with(".zarr") && !cfg!(feature = "zarr") {
                continue;
            }
            let draws = read(&run.iter().map(|file| fixture(file)).collect::<Vec<_>>());
            let variables = reference["variables"].as_object().unwrap();
            assert_eq!(draws.chains(), reference["chains"], "{run:?}");
            assert_eq!(draws.draws_per_chain(), reference["draws"], "{run:?}");
            assert_eq!(draws.variables().len(), variables.len(), "{run:?}");
            for (name, summary) in variables {
                let found = mean(values(&draws, &our_name(run[0], name)));
                let agrees = match (summary["mean"].as_f64(), summary["mean"].as_str()) {
                    (Some(mean), _) => (found - mean).abs() <= 1e-11 * mean.abs(),
                    (_, Some("inf")) => found == f64::INFINITY,
                    (_, Some("-inf")) => found == f64::NEG_INFINITY,
                    _ => found.is_nan(),
                };
                assert!(agrees, "{run:?} {name}: {found} against {}", summary["mean"]);
            }
        }
    }
}
