//! Files that appear whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use tailbound::draws::{Draws, Weights};
use tailbound::{Error, Result};

/// Writes `bytes` to `path`, so that a reader or a crash sees the old file or the new one.
///
/// # Errors
/// When the file cannot be written; an earlier one is then untouched.
pub fn write_file(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path.as_ref(), |output| output.write_all(bytes.as_ref()))
}

fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let write = || {
        // A link keeps pointing at the file, and a device or a pipe is not replaced.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let existing = target.metadata().ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            let mut output = BufWriter::new(std::fs::File::create(&target)?);
            return fill(&mut output).and_then(|()| output.flush());
        }
        let folder =
            target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        folder.metadata()?;
        let mut draft =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        if let Some(metadata) = existing {
            draft.as_file().set_permissions(metadata.permissions())?;
        }
        let mut output = BufWriter::new(draft.as_file_mut());
        fill(&mut output)?;
        output.into_inner()?.sync_all()?;
        draft.persist(target).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|cause| Error::input(format!("cannot write {}: {cause}", path.display())))
}

/// Writes draws as CSV, with every digit. The file appears whole or not at all.
///
/// # Errors
/// As for [`write_file`].
pub fn write_draws(path: impl AsRef<Path>, draws: &Draws) -> Result<()> {
    let weights = draws.context().weights.as_ref().map(|weights| match weights {
        Weights::Block(values) => ("block_weight__", values),
        Weights::Importance(values) => ("importance_weight__", values),
    });
    let variables =
        draws.variables().iter().map(|variable| (variable.name.as_str(), &variable.values));
    let columns: Vec<_> = variables.chain(weights).collect();
    write_with(path.as_ref(), |output| {
        write!(output, ".chain,.iteration")?;
        for (name, _) in &columns {
            write!(output, ",\"{}\"", name.replace('"', "\"\""))?;
        }
        let length = draws.draws_per_chain();
        for row in 0..draws.chains() * length {
            write!(output, "\n{},{}", row / length + 1, row % length + 1)?;
            for (_, values) in &columns {
                write!(output, ",{:?}", values[row])?;
            }
        }
        writeln!(output)
    })
}
