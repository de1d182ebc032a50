//! Truncated and damaged copies of the fixtures. `TAILBOUND_DAMAGE_ROUNDS` asks for more of them.

use std::path::{Path, PathBuf};

use tailbound_io::{ReadOptions, read_draws};

use crate::support::*;

const BINARY: [&str; 14] = [
    "numpyro_netcdf/fit.nc",
    "emcee/chain.h5",
    "numpy/draws.npz",
    "numpy/draws_compressed.npz",
    "numpy/lambda_3d.npy",
    "pandas/draws.parquet",
    "pandas/draws_indexed_zstd.parquet",
    "forms/turned.nc",
    "forms/labelled.nc",
    "forms/stacked.nc",
    "forms/run1.h5",
    "forms/plain.h5",
    "forms/types.npz",
    "forms/mixed.parquet",
];

fn rounds() -> usize {
    std::env::var("TAILBOUND_DAMAGE_ROUNDS").map_or(100, |rounds| rounds.parse().unwrap())
}

/// Copies with one byte changed, at places spread evenly by the golden ratio.
fn flipped(bytes: &[u8], rounds: usize) -> impl Iterator<Item = Vec<u8>> {
    (1..=rounds).map(|round| {
        let mut copy = bytes.to_vec();
        let at = ((round as f64 * 0.618_033_988_75).fract() * bytes.len() as f64) as usize;
        copy[at] ^= [0xff, 0x01, 0x80, 0x10, 0x06][round % 5];
        copy
    })
}

/// Any answer but a panic will do, since a changed value cannot always be noticed.
fn survives(path: &Path) {
    if let Err(error) = read_draws(&[path], &ReadOptions::default()) {
        let message = error.to_string();
        // Only the Parquet library is known to fail assertions, which the reader reports as damage.
        let asserted = message.contains("structure is inconsistent");
        assert!(!asserted || message.contains(".parquet: column"), "a reader panicked: {message}");
        assert!(message.contains(path.to_str().unwrap()), "{message}");
    }
}

#[test]
fn a_truncated_binary_file_is_refused_by_name() {
    let folder = Folder::new();
    let packed = gzip(&std::fs::read(fixture("cmdstan_default/output_1.csv")).unwrap());
    for bytes in
        BINARY.map(|name| std::fs::read(fixture(name)).unwrap()).into_iter().chain([packed])
    {
        for end in (0..40).map(|part| part * bytes.len() / 40).chain([3, 9, 20, bytes.len() - 1]) {
            refused(
                read_draws(&[folder.file("cut", &bytes[..end])], &ReadOptions::default()),
                &["cut: "],
            );
        }
    }
}

#[test]
fn no_changed_byte_causes_a_panic() {
    let folder = Folder::new();
    for name in
        BINARY.into_iter().chain(["cmdstan_warmup_thin/output_1.csv", "r_posterior/write_csv2.csv"])
    {
        for copy in flipped(&std::fs::read(fixture(name)).unwrap(), rounds()) {
            survives(&folder.file(name, copy));
        }
    }
}

#[test]
fn checksums_catch_changed_values() {
    let folder = Folder::new();
    for name in ["numpy/draws.npz", "numpy/draws_compressed.npz"] {
        let mut bytes = std::fs::read(fixture(name)).unwrap();
        bytes[3000] ^= 1;
        refused(
            read_draws(&[folder.file(name, bytes)], &ReadOptions::default()),
            &[name, "`mu`", "damaged"],
        );
    }
}

#[test]
fn a_header_cannot_claim_more_than_the_file_holds() {
    for shape in ["4, 1000000000000", "4294967296, 4294967296, 2", "0, 5", "99999999999, 0", ""] {
        refused(try_text(npy(shape, &[1.0]), &ReadOptions::default()), &["draws.csv"]);
    }
    refused(try_text(npy("1,", &[1.0, 2.0]), &ReadOptions::default()), &["more data follow"]);
    refused(
        try_text(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", &ReadOptions::default()),
        &["npy header"],
    );
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
        .into_iter()
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect()
}

#[test]
fn damage_to_any_file_of_a_folder_is_survived_and_truncation_refused() {
    let stores = [
        "numpyro_zarr/fit_v2.zarr",
        "numpyro_zarr/fit_v3.zarr",
        "forms/aborted.zarr",
        "forms/labelled.zarr",
    ];
    for set in stores.into_iter().filter(|_| cfg!(feature = "zarr")).chain(["jags_coda"]) {
        let (folder, source) = (Folder::new(), fixture(set));
        let copy = |file: &PathBuf| {
            folder.file(
                file.strip_prefix(&source).unwrap().to_str().unwrap(),
                std::fs::read(file).unwrap(),
            )
        };
        let files: Vec<_> = files_under(&source).iter().map(copy).collect();
        let is_needed = |file: &&PathBuf| {
            ["CODA", "posterior/M/"].iter().any(|part| file.to_str().unwrap().contains(part))
        };
        for file in files.iter().filter(is_needed) {
            let bytes = std::fs::read(file).unwrap();
            for copy in flipped(&bytes, rounds() / 5) {
                std::fs::write(file, copy).unwrap();
                survives(folder.0.path());
            }
            std::fs::write(file, &bytes[..bytes.len() / 2]).unwrap();
            let result = read_draws(&[folder.0.path()], &ReadOptions::default());
            refused(result, &[folder.0.path().to_str().unwrap()]);
            std::fs::write(file, bytes).unwrap();
        }
    }
}
