//! Model files, and the data files that they name.

use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use tailbound::model::{Datum, Model, Supplied};
use tailbound::{Error, Result};

use crate::read_table;

/// The longest model file. Long data belong in a table of their own.
const MOST_BYTES: u64 = 32 << 20;

/// Reads a model file. The files in its `[data]` are relative to its folder.
///
/// # Errors
/// When a file cannot be read, or the model is not valid.
pub fn read_model(path: &Path, supplied: Supplied) -> Result<Model> {
    let text = read_model_text(path)?;
    parse_model(
        &path.display().to_string(),
        &text,
        path.parent().unwrap_or(Path::new("")),
        supplied,
    )
}

pub(crate) fn read_model_text(path: &Path) -> Result<String> {
    let cannot =
        |cause: std::io::Error| Error::input(format!("cannot read {}: {cause}", path.display()));
    let file = std::fs::File::open(path).map_err(cannot)?.take(MOST_BYTES + 1);
    let mut text = String::new();
    DecodeReaderBytes::new(file).read_to_string(&mut text).map_err(cannot)?;
    if text.len() as u64 > MOST_BYTES {
        let message = "a model file may be up to 32 MB; put long data in a table, with `file`";
        return Err(Error::input(message).at(path.display()));
    }
    Ok(text)
}

/// Reads a model's text, which is called `name` in messages and whose data files are in `folder`.
///
/// # Errors
/// As for [`read_model`].
pub fn parse_model(name: &str, text: &str, folder: &Path, supplied: Supplied) -> Result<Model> {
    Model::parse_with(name, text, supplied, |file| read_columns(&folder.join(file)))
}

pub(crate) fn read_columns(path: &Path) -> Result<Vec<(String, Datum)>> {
    let table = read_table(path)?;
    let column = |name: &str| match table.column(name) {
        Ok(values) => (name.to_owned(), Datum::Vector(values.to_vec())),
        Err(error) => (name.to_owned(), Datum::Unusable(error.to_string())),
    };
    Ok(table.names().map(column).collect())
}
