//! Each set of fixtures against the summary that R's posterior gave for it.

use std::path::PathBuf;

use serde_json::Value;
use tailbound_io::{ReadOptions, read_draws};

use crate::support::*;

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

#[test]
fn the_same_draws_are_identical_through_every_format() {
    let stan = read(&[fixture("cmdstan_default")]);
    let one_based = [
        "r_posterior/write_csv.csv",
        "r_posterior/write_csv2.csv",
        "r_posterior/write_csv_no_rownames.csv",
    ];
    for file in one_based {
        assert_eq!(read(&[fixture(file)]).variables(), stan.variables(), "{file}");
    }
    let folder = Folder::new();
    for file in [
        "pandas/draws.csv",
        "pandas/draws_interleaved.csv",
        "pandas/draws.parquet",
        "pandas/draws_indexed_zstd.parquet",
        "numpy/draws.npz",
        "numpy/draws_compressed.npz",
    ] {
        let packed = folder.file("packed.gz", gzip(&std::fs::read(fixture(file)).unwrap()));
        for draws in [read(&[fixture(file)]), read(&[packed])] {
            for variable in draws.variables() {
                let name = variable.name.replace("[1]", "[2]").replace("[0]", "[1]");
                assert_eq!(variable.values, values(&stan, &name), "{file} {name}");
            }
        }
    }
    for file in ["sigma2", "sigma2_fortran"] {
        let draws = read(&[fixture(&format!("numpy/{file}.npy"))]);
        assert_eq!(values(&draws, file), values(&stan, "sigma2"));
    }
}

#[test]
fn zarr_gives_what_netcdf_gives_or_says_how_to_get_it() {
    let netcdf = read(&[fixture("numpyro_netcdf/fit.nc")]);
    for store in ["numpyro_zarr/fit_v2.zarr", "numpyro_zarr/fit_v3.zarr"] {
        let zarr = read_draws(&[fixture(store)], &ReadOptions::default());
        if cfg!(feature = "zarr") {
            let zarr = zarr.unwrap();
            assert_eq!(zarr.variables(), netcdf.variables());
            assert_eq!(zarr.context().energy, netcdf.context().energy);
            assert_eq!(zarr.context().divergent, netcdf.context().divergent);
        } else {
            refused(zarr, &[store, "--features zarr"]);
        }
    }
}

/// Other projects' test files, which are not in this repository; see `docs/formats.md`.
#[test]
#[ignore = "needs the folder that TAILBOUND_PUBLIC_DRAWS names"]
fn public_files_have_their_chains_draws_and_means() {
    let folder = PathBuf::from(std::env::var_os("TAILBOUND_PUBLIC_DRAWS").unwrap());
    let open =
        |files: &str| read(&files.split(' ').map(|file| folder.join(file)).collect::<Vec<_>>());
    // Counts leave out `lp__` and the weights.
    let expected = [
        (
            "stan/bern1.csv stan/bern2.csv stan/bern3.csv stan/bern4.csv",
            (4, 1000, 1),
            "theta",
            0.25129741,
        ),
        ("stan/bernoulli_warmup.csv", (1, 1000, 1), "theta", 0.253718),
        ("stan/bernoulli_thin.csv", (1, 1000, 1), "theta", 0.24680321),
        ("stan/bernoulli_variational.csv", (1, 1000, 1), "theta", 0.24762167),
        ("cmdstan/bernoulli_chain_1.csv", (1, 1000, 1), "theta", 0.256552),
        ("cmdstan/eight_schools_output.csv", (1, 1000, 10), "tau", 4.6689712),
        ("cmdstanpy/multidim_vars.csv", (1, 20, 63), "y_rep[1,2,1]", 0.85),
        ("cmdstanpy/no_param_hmc_sample.csv", (1, 100, 83), "y_sim[1]", 2329.51),
        ("cmdstanpy/bernoulli-pathfinder.csv", (1, 1000, 1), "theta", 0.24893731),
        ("arviz/blocker.1.csv arviz/blocker.2.csv", (2, 1000, 48), "d", -0.25418456),
        ("arviz/centered_eight.nc", (4, 500, 10), "tau", 4.1242228),
        ("qmcpack/vmc.s000.scalar.dat", (1, 100, 11), "IonIon", -12.775667474),
        ("anesthetic/cb.1.txt", (1, 5446, 7), "x0", 0.07701997),
    ];
    for (files, shape, name, reference) in expected {
        let draws = open(files);
        let variables = names(&draws).iter().filter(|&&name| name != "lp__").count();
        assert_eq!((draws.chains(), draws.draws_per_chain(), variables), shape, "{files}");
        assert!((mean(values(&draws, name)) - reference).abs() < 1e-6, "{files}");
        assert_eq!(draws.context().warnings, [""; 0], "{files}");
    }
    let divergences = |file| open(file).context().divergent.iter().filter(|&&flag| flag).count();
    assert_eq!(divergences("cmdstan/eight_schools_output.csv"), 7);
    assert_eq!(divergences("arviz/centered_eight.nc"), 48);
    let blocks = open("qmcpack/vmc.s000.scalar.dat");
    assert!((mean(&values(&blocks, "LocalEnergy")[5..]) + 10.45972798).abs() < 1e-8);
}
