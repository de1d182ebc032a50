//! `tailbound run`.

use tailbound::{Error, Result};

use crate::output::{Format, Status};

/// Not built yet
#[derive(clap::Args)]
pub struct Arguments {}

pub(crate) fn execute(_: &Arguments, _: Format) -> Result<Status> {
    Err(Error::input("`run` is not built yet"))
}
