//! From the paths that a user gives to draws.

use std::path::Path;

use tailbound::draws::Draws;
use tailbound::{Error, Result};

use crate::formats::delimited;
use crate::source::{Kind, Source, shown};
use crate::{Frame, ReadOptions};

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
    let size = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
    let mut later_bytes: u64 = paths.iter().map(|path| size(path.as_ref())).sum();
    for path in paths {
        let path = path.as_ref();
        later_bytes = later_bytes.saturating_sub(size(path));
        let read = |source: Source| match source.kind {
            Kind::Text => delimited::read(path, source, later_bytes, &mut frame),
            _ => Err(Error::input("this format is not read")),
        };
        Source::open(path).and_then(read).map_err(|error| error.at(shown(path)))?;
    }
    frame.finish()
}
