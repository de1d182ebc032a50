//! From the paths that a user gives to draws.

use std::path::{Path, PathBuf};

use tailbound::draws::Draws;
use tailbound::{Error, Result};

#[cfg(feature = "zarr")]
use crate::formats::zarr::read as read_zarr;
use crate::formats::{coda, delimited, hdf5, numpy, parquet};
use crate::guard::guarded;
use crate::source::{Kind, OnDisk, Source, shown};
use crate::{Frame, ReadOptions, paths};

/// Reads draws from files of any known format, from folders of them, or from `-`, which is
/// standard input. Formats are told by content; `docs/formats.md` lists them.
///
/// ```
/// use tailbound_io::{ReadOptions, read_draws};
///
/// let options = ReadOptions { variables: Some(vec!["M".into()]), ..ReadOptions::default() };
/// let draws = read_draws(&["tests/fixtures/cmdstan_default/output_1.csv"], &options)?;
/// assert_eq!(draws.draws_per_chain(), 200);
/// assert_eq!(draws.variables()[1].name, "M[2,1]");
/// # Ok::<(), tailbound::Error>(())
/// ```
///
/// # Errors
/// When a file cannot be read or is ambiguous, the files disagree, or a variable is unknown.
pub fn read_draws(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Draws> {
    let mut frame = Frame::new(options);
    let given: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
    let files = paths::expand(&given, &mut frame.context.notes)?;
    let coda_sets = paths::coda_sets(&files);
    if coda_sets.is_empty() {
        read_files(&files, &mut frame)?;
    }
    for (index, chains) in coda_sets {
        coda::read(&index, &chains, &mut frame)?;
    }
    frame.finish()
}

fn read_files(files: &[PathBuf], frame: &mut Frame) -> Result<()> {
    let size = |path: &PathBuf| path.metadata().map_or(0, |metadata| metadata.len());
    let mut later_bytes: u64 = files.iter().map(size).sum();
    let mut arrays = Vec::new();
    for path in files {
        later_bytes = later_bytes.saturating_sub(size(path));
        let name = shown(path);
        let mut read = || {
            if paths::is_zarr(path) {
                return guarded(|| read_zarr(path, &name, frame));
            }
            let source = Source::open(path)?;
            check_options(source.kind, frame.options)?;
            let read_binary = match source.kind {
                Kind::Text => return delimited::read(path, source, later_bytes, frame),
                Kind::Npy => return OnDisk::new(path, source).map(|file| arrays.push(file)),
                Kind::MatrixMarket => {
                    return Err(Error::input(
                        "this is a matrix, not draws; give it to `tailbound chain`",
                    ));
                }
                Kind::Zip => numpy::read_npz,
                Kind::Hdf5 => hdf5::read,
                Kind::Parquet => parquet::read,
            };
            guarded(|| read_binary(OnDisk::new(path, source)?.path(), &name, frame))
        };
        read().map_err(|error| error.at(&name))?;
    }
    if arrays.is_empty() { Ok(()) } else { numpy::read_npy(&arrays, frame) }
}

/// An option that the format has no use for would otherwise seem to have been obeyed.
fn check_options(kind: Kind, options: &ReadOptions) -> Result<()> {
    match kind {
        Kind::Text | Kind::Parquet if options.axes.is_some() => Err(Error::input(
            "--axes is for arrays, and this is a table, whose rows are draws; leave it out",
        )),
        Kind::Npy | Kind::Zip if options.group.is_some() => Err(Error::input(
            "a NumPy file has no groups; choose arrays with --variables, not --group",
        )),
        _ => Ok(()),
    }
}

#[cfg(not(feature = "zarr"))]
fn read_zarr(_: &Path, _: &str, _: &mut Frame) -> Result<()> {
    Err(Error::input(
        "this is a Zarr store, and this build has no Zarr reader; use the Python package, which has \
         one, or build with `cargo install --path crates/tailbound-cli --features zarr`",
    ))
}
