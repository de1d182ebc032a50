//! Burn-in and sample size from a bound, and the error from a burn-in and sample size.
//!
//! ```
//! use tailbound::bound::{ChainConstants, Tail};
//! use tailbound::plan::{Criterion, Goal, Problem};
//! use tailbound::quantity::{SpectralGap, StartRatio};
//!
//! let chain = ChainConstants::new(SpectralGap::new(0.01)?, StartRatio::new(1e30)?);
//! let problem = Problem::new(chain, Tail::norm(1.5, 1.0)?, Criterion::MeanError);
//! let plan = problem.plan(Goal::Error(0.1))?;
//! assert_eq!(plan.total_steps, 405_271.0);
//! assert!(problem.plan(Goal::Budget(405_271.0))?.error <= 0.1);
//! # Ok::<(), tailbound::Error>(())
//! ```

mod comparison;
mod curves;
mod estimator;
#[cfg(feature = "spectral")]
mod finite;
mod limit;
mod outcome;
mod paper;
mod problem;
mod route;
mod sharp;

pub use comparison::Comparison;
pub use curves::{Curve, DeltaCurve};
pub use estimator::Estimator;
#[cfg(feature = "spectral")]
pub use finite::FiniteChain;
pub use limit::{Limit, Scope};
pub use outcome::{Plan, Theorem};
pub use problem::{Bound, Criterion, Delta, Goal, Groups, Problem};
