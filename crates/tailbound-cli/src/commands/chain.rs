//! `tailbound chain`.

use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::ArgGroup;
use tailbound::plan::{FiniteChain, Goal};
use tailbound::spectral::{Kernel, MAX_STATES};
use tailbound::{Error, Result};
use tailbound_io::{Matrix, read_matrix};

use super::flags::{self, Guarantee};
use crate::output::{self, Format, Status};

/// The gap, ergodicity constants and stationary law of a transition matrix
#[derive(Clone, Debug, clap::Args)]
#[command(
    allow_negative_numbers = true,
    group(ArgGroup::new("goal").args(["error", "steps"])),
    after_help = "Examples:\n  tailbound chain kernel.csv\n  \
                  tailbound chain kernel.csv --values f.csv --start 1 --error 0.1"
)]
pub struct Arguments {
    /// CSV, Matrix Market or npy; row x holds the probabilities of the moves from state x
    pub matrix: PathBuf,
    /// The columns hold the moves instead
    #[arg(long)]
    pub transpose: bool,
    /// Use the lazy chain (I + K)/2, which stays put half of the time
    #[arg(long)]
    pub lazy: bool,
    /// Keep every J-th step; the plan then counts kept steps
    #[arg(long, value_name = "J")]
    pub thin: Option<NonZeroU16>,
    /// A state's label, its number counting from 1, or `stationary` [default: the worst state]
    #[arg(long, value_name = "STATE")]
    pub start: Option<String>,
    /// Plan for the function with these values, one per state
    #[arg(long, value_name = "FILE")]
    pub values: Option<PathBuf>,
    /// Find the fewest steps for this error
    #[arg(long, value_name = "E")]
    pub error: Option<f64>,
    /// Find the least error for this budget, over all chains and with their burn-in
    #[arg(long, value_name = "N", value_parser = flags::large_count)]
    pub steps: Option<f64>,
    /// Independent chains
    #[arg(long, value_name = "M", default_value = "1", value_parser = flags::positive_count)]
    pub chains: u64,
    /// The kind of guarantee.
    #[command(flatten)]
    pub guarantee: Guarantee,
}

/// The constants of the chain with this `matrix`, and a plan if there are `values`.
///
/// # Errors
/// When the matrix is no transition matrix, the chain is reducible or periodic, or no plan exists.
pub fn chain(arguments: &Arguments, matrix: Matrix, values: Option<Matrix>) -> Result<FiniteChain> {
    let goal = arguments.error.map(Goal::Error).or(arguments.steps.map(Goal::Budget));
    if goal.is_some() != values.is_some() {
        return Err(Error::input("a plan needs both --values and one of --error and --steps"));
    }
    let bound = arguments.guarantee.bound()?;
    let analysis = kernel(arguments, matrix)
        .and_then(|kernel| {
            // Thinning a periodic chain can make it reducible, which the file itself is not.
            kernel.analyze().map_err(|error| match arguments.thin {
                Some(every) => error.at(format_args!("thinned by {every}")),
                None => error,
            })
        })
        .map_err(|error| error.at(arguments.matrix.display()))?;
    let start = match arguments.start.as_deref() {
        None => Some(analysis.rarest_state()),
        Some("stationary") => analysis.state("stationary").ok(),
        Some(name) => Some(analysis.state(name).map_err(|error| error.at("--start"))?),
    };
    let chain = FiniteChain::new(analysis, start)?;
    let Some((values, goal)) = values.zip(goal) else { return Ok(chain) };
    let values = in_state_order(values, chain.analysis.labels.as_deref())?;
    chain.with_plan(&values, arguments.guarantee.criterion(), bound, arguments.chains, goal)
}

fn kernel(arguments: &Arguments, Matrix { rows, values, labels, .. }: Matrix) -> Result<Kernel> {
    let kernel = if arguments.transpose {
        Kernel::from_columns(rows, &values, labels)?
    } else {
        Kernel::new(rows, values, labels)?
    };
    let kernel = if arguments.lazy { kernel.lazy() } else { kernel };
    Ok(match arguments.thin {
        Some(every) => kernel.thinned(every),
        None => kernel,
    })
}

/// The values as one list, matched to the states by label where both have labels.
fn in_state_order(table: Matrix, states: Option<&[String]>) -> Result<Vec<f64>> {
    let Matrix { rows, columns, values, labels } = table;
    if rows.min(columns) > 1 {
        return Err(Error::input(format!(
            "--values is {rows} by {columns}, but must be one column or one row of numbers"
        )));
    }
    match states.zip(labels) {
        Some((states, labels)) if states != labels && [rows, values.len()] == [states.len(); 2] => {
            let value = |state: &String| {
                let row = labels.iter().position(|label| label == state).ok_or_else(|| {
                    Error::input(format!(
                        "--values has no row for the state `{state:.40}`; label its rows like the \
                         matrix's, or not at all"
                    ))
                })?;
                Ok(values[row])
            };
            states.iter().map(value).collect()
        }
        _ => Ok(values),
    }
}

pub(crate) fn execute(arguments: &Arguments, format: Format) -> Result<Status> {
    let matrix = read_matrix(&arguments.matrix, MAX_STATES)?;
    let values = arguments.values.as_ref().map(|path| read_matrix(path, MAX_STATES)).transpose()?;
    output::emit(&chain(arguments, matrix, values)?, format)?;
    Ok(Status::Answered)
}
