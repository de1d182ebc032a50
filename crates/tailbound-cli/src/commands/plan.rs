//! `tailbound plan`.

use clap::ArgGroup;
use tailbound::bound::{ChainConstants, Tail};
use tailbound::plan::{Comparison, Goal, Groups, Problem};
use tailbound::quantity::{Ergodicity, SpectralGap, StartRatio};
use tailbound::{Error, Result};

use super::flags::{self, Guarantee};
use crate::output::{self, Format, Status};
use crate::pictures::PictureFlags;

/// The burn-in and sample size that guarantee an error, from a chain's constants
#[derive(Clone, Debug, clap::Args)]
#[command(
    allow_negative_numbers = true,
    group(ArgGroup::new("goal").args(["error", "steps", "draws"]).required(true)),
    after_help = "Example:\n  tailbound plan --p 1.5 --norm 1 --gap 0.01 --start-ratio 1e30 --error 0.1"
)]
pub struct Arguments {
    /// The order of a finite moment of f, above 1
    #[arg(long, help_heading = "The integrand")]
    pub p: Option<f64>,
    /// A bound on the p-norm of f under the target
    #[arg(long, value_name = "F", help_heading = "The integrand")]
    pub norm: Option<f64>,
    /// Instead of a norm: P(|f| > t) ≤ (S/t)^K for every t
    #[arg(long, value_name = "K", help_heading = "The integrand")]
    pub tail_index: Option<f64>,
    /// The S of --tail-index
    #[arg(long, value_name = "S", help_heading = "The integrand")]
    pub tail_scale: Option<f64>,
    /// The spectral gap, 1 − ‖P − π‖ as an operator norm on L2(π)
    #[arg(long, value_name = "G", help_heading = "The chain")]
    pub gap: f64,
    /// A bound on |dν/dπ − 1| for the start's law ν; 0 for a stationary start
    #[arg(long, value_name = "D", help_heading = "The chain")]
    pub start_ratio: Option<f64>,
    /// The same as a power of ten, for ratios beyond 1e308
    #[arg(long, value_name = "LOG10", conflicts_with = "start_ratio", help_heading = "The chain")]
    pub log10_start_ratio: Option<f64>,
    /// Uniform ergodicity: j steps from anywhere end within M·A^j of π in total variation
    #[arg(long, value_name = "A", requires = "ergodicity_constant", help_heading = "The chain")]
    pub alpha: Option<f64>,
    /// The M of --alpha
    #[arg(long, value_name = "M", requires = "alpha", help_heading = "The chain")]
    pub ergodicity_constant: Option<f64>,
    /// The chain is reversible
    #[arg(long, help_heading = "The chain")]
    pub reversible: bool,
    /// Find the fewest steps for this error
    #[arg(long, value_name = "E", help_heading = "The goal")]
    pub error: Option<f64>,
    /// Find the least error for this budget, over all chains and with their burn-in
    #[arg(long, value_name = "N", value_parser = flags::large_count, help_heading = "The goal")]
    pub steps: Option<f64>,
    /// Find the error for this many kept draws per chain
    #[arg(long, value_name = "N", value_parser = flags::large_count, help_heading = "The goal")]
    pub draws: Option<f64>,
    /// The burn-in before --draws [default: the one that suits them]
    #[arg(long, value_name = "N0", value_parser = flags::large_count, help_heading = "The goal",
          conflicts_with_all = ["error", "steps"])]
    pub burn_in: Option<f64>,
    /// Independent chains, in each group if there are groups
    #[arg(long, value_name = "M", default_value = "1", value_parser = flags::positive_count)]
    pub chains: u64,
    /// Take the median of this odd number of groups; 1 forbids it [default: the best number]
    #[arg(long, value_name = "G")]
    pub groups: Option<u32>,
    /// The kind of guarantee.
    #[command(flatten)]
    pub guarantee: Guarantee,
    /// Where the pictures go
    #[command(flatten)]
    pub pictures: PictureFlags,
}

impl Arguments {
    fn tail(&self) -> Result<Tail> {
        match (self.p, self.norm, self.tail_index, self.tail_scale) {
            (Some(p), Some(norm), None, None) => Tail::norm(p, norm),
            (None, None, Some(index), Some(scale)) => Tail::power(index, scale),
            _ => Err(Error::input(
                "describe f by one pair of flags: --p with --norm, or --tail-index with --tail-scale",
            )),
        }
    }

    fn chain(&self) -> Result<ChainConstants> {
        let start_ratio = match (self.start_ratio, self.log10_start_ratio) {
            (Some(ratio), _) => Some(StartRatio::new(ratio)?),
            (_, log10) => log10.map(StartRatio::from_log10).transpose()?,
        };
        let uniform = self.alpha.zip(self.ergodicity_constant);
        let ergodicity = uniform.map(|(alpha, size)| Ergodicity::new(alpha, size)).transpose()?;
        let gap = SpectralGap::new(self.gap)?;
        if start_ratio.is_none() && ergodicity.is_none() {
            return Err(Error::input(
                "say how the chain starts: give --start-ratio (0 for a start from the target \
                 itself), or --alpha and --ergodicity-constant, which cover any start",
            ));
        }
        Ok(ChainConstants { gap, start_ratio, ergodicity, reversible: self.reversible })
    }

    fn goal(&self) -> Result<Goal> {
        match (self.error, self.steps, self.draws, self.burn_in) {
            (Some(error), None, None, None) => Ok(Goal::Error(error)),
            (None, Some(steps), None, None) => Ok(Goal::Budget(steps)),
            (None, None, Some(draws), None) => Ok(Goal::Draws(draws)),
            (None, None, Some(draws), Some(burn_in)) => Ok(Goal::Fixed { burn_in, draws }),
            _ => Err(Error::input("give one of --error, --steps and --draws")),
        }
    }
}

/// The plan that the flags ask for, beside those of the other bounds.
///
/// # Errors
/// When a value is out of range or a hypothesis of the bound is missing.
pub fn plan(arguments: &Arguments) -> Result<Comparison> {
    let problem = Problem {
        tail: arguments.tail()?,
        chain: arguments.chain()?,
        criterion: arguments.guarantee.criterion(),
        bound: arguments.guarantee.bound()?,
        chains: arguments.chains,
        groups: arguments.groups.map_or(Groups::Best, Groups::Exactly),
    };
    problem.compare(arguments.goal()?)
}

pub(crate) fn execute(arguments: &Arguments, format: Format) -> Result<Status> {
    let result = plan(arguments)?;
    output::emit(&result, format)?;
    arguments.pictures.write(&result)?;
    Ok(Status::Answered)
}
