//! Results as a web page, as a notebook's output, and as SVG figures.
//!
//! Every result of `check`, `run` and `plan` is [`Illustrated`]. This crate writes no files.
//!
//! ```
//! use tailbound::bound::{ChainConstants, Tail};
//! use tailbound::plan::{Criterion, Goal, Problem};
//! use tailbound::quantity::{SpectralGap, StartRatio};
//! use tailbound_report::Illustrated;
//!
//! let chain = ChainConstants::new(SpectralGap::new(0.01)?, StartRatio::new(1e30)?);
//! let problem = Problem::new(chain, Tail::norm(1.5, 1.0)?, Criterion::MeanError);
//! let result = problem.compare(Goal::Error(0.1))?;
//! assert!(result.page().starts_with("<!doctype html>"));
//! let (name, plot) = &result.plots()[0];
//! assert_eq!(name, "plan-error");
//! assert!(plot.svg().contains("Theorem 2"));
//! # Ok::<(), tailbound::Error>(())
//! ```

mod check;
mod document;
mod markup;
mod plan;
mod plot;
mod run;

use document::{Describe, Medium};
pub use plot::{Axis, Colour, Plot, Stroke};

/// A result that has pictures.
pub trait Illustrated: Describe {
    /// One self-contained HTML page of at most 5 MB, for light and dark screens and for print.
    fn page(&self) -> String {
        self.describe(Medium::Page).page()
    }

    /// A shorter piece of HTML without scripts, which takes its colours from the notebook around it.
    fn fragment(&self) -> String {
        self.describe(Medium::Notebook).fragment()
    }

    /// The page's plots, each with a distinct name that is safe as a file's.
    fn plots(&self) -> Vec<(String, Plot)> {
        self.describe(Medium::Figures).into_plots()
    }
}

impl<T: Describe> Illustrated for T {}
