//! Adds the true mean to the plots of the Stan example: `stan_figure FIGURE.svg`, from the
//! repository's root.

use std::error::Error;
use std::path::PathBuf;

use tailbound::check::{Options, check};
use tailbound_io::{ReadOptions, read_draws, write_file};
use tailbound_report::{Colour, Illustrated, Plot};

fn main() -> Result<(), Box<dyn Error>> {
    let figure = std::env::args_os().nth(1).ok_or("usage: stan_figure FIGURE.svg")?;
    let files =
        [1, 2, 3, 4].map(|chain| PathBuf::from(format!("examples/stan/output_{chain}.csv")));
    let selection =
        ReadOptions { variables: Some(vec!["sigma2".into()]), ..ReadOptions::default() };
    let result = check(read_draws(&files, &selection)?, &Options::default())?;
    let mut plots: Vec<Plot> = result.plots().into_iter().map(|(_, plot)| plot).collect();
    plots[0].level("true mean", Colour::Green, 56_600.0);
    Ok(write_file(figure, Plot::grid(&plots[..2], 2))?)
}
