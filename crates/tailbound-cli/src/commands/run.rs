//! `tailbound run`.

use std::path::PathBuf;

use tailbound::Result;
use tailbound::estimate::{DEFAULT_STEPS, Job, Monitor, Options, Run, Target};
use tailbound::model::{Model, Supplied};
use tailbound::plan::Criterion;

use super::flags;
use crate::output::{self, Format, Status};
use crate::progress::Progress;

/// Compute a model's expectations, with guaranteed intervals where the constants are known
#[derive(Clone, Debug, clap::Args)]
#[command(after_help = "Example:\n  tailbound run examples/singular.toml --error 0.01")]
pub struct Arguments {
    /// The model file
    pub model: PathBuf,
    /// Run until every interval's half-width, or mean error, is at most this
    #[arg(long, group = "target", value_name = "E", value_parser = flags::positive, allow_negative_numbers = true)]
    pub error: Option<f64>,
    /// The same as a share of each expectation's size, such as 0.01
    #[arg(long, group = "target", value_name = "R", value_parser = flags::positive, allow_negative_numbers = true)]
    pub relative_error: Option<f64>,
    /// Run this many steps over all chains [default: 1e8]
    #[arg(long, group = "target", value_name = "N", value_parser = flags::positive_count, allow_negative_numbers = true)]
    pub steps: Option<u64>,
    /// The kind of guarantee
    #[command(flatten)]
    pub guarantee: flags::Guarantee,
    /// The seed, which fixes the result on any number of threads
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Show the plan and its expected time, and sample nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Go ahead with a run that takes over an hour
    #[arg(long)]
    pub allow_long: bool,
    /// Prove nothing: what is not declared is estimated from the draws
    #[arg(long)]
    pub no_proof: bool,
    /// Write a thinned sample: NetCDF for ArviZ if the name ends in .nc, else CSV
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    pub save_draws: Option<PathBuf>,
}

impl Arguments {
    /// The library's settings.
    ///
    /// # Errors
    /// When the flags contradict each other.
    pub fn options(&self) -> Result<Options> {
        let target =
            self.error.map(Target::Error).or(self.relative_error.map(Target::RelativeError));
        Ok(Options {
            target: target.unwrap_or(Target::Steps(self.steps.unwrap_or(DEFAULT_STEPS))),
            level: self.guarantee.level,
            mean_error: self.guarantee.criterion() == Criterion::MeanError,
            bound: self.guarantee.bound()?,
            seed: self.seed,
            prove: !self.no_proof,
            allow_long: self.allow_long,
            keep_draws: self.save_draws.is_some(),
        })
    }
}

/// Plans a model and, unless the run is dry, samples it.
///
/// # Errors
/// Those of [`Job::new`] and [`Job::run`].
pub fn run(arguments: &Arguments, model: Model, monitor: &dyn Monitor) -> Result<Run> {
    let job = Job::new(model, &arguments.options()?, monitor)?;
    if arguments.dry_run { job.dry_run() } else { job.run(monitor) }
}

/// Writes the files that the flags ask for.
///
/// # Errors
/// When one cannot be written.
pub fn save(arguments: &Arguments, run: &Run) -> Result<()> {
    match (&arguments.save_draws, &run.sample) {
        (Some(path), Some(sample)) => tailbound_io::write_draws(path, sample),
        _ => Ok(()),
    }
}

pub(crate) fn execute(arguments: &Arguments, format: Format) -> Result<Status> {
    let model = tailbound_io::read_model(&arguments.model, Supplied::default())?;
    let run = run(arguments, model, &Progress::default())?;
    // The result comes first, so that a file that cannot be written does not lose it.
    output::emit(&run, format)?;
    save(arguments, &run)?;
    Ok(if run.has_failed() { Status::Failed } else { Status::Answered })
}
