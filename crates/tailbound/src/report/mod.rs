//! Results as a table for people, and as JSON and CSV for programs.

#[cfg(feature = "spectral")]
mod chain;
mod check;
pub mod number;
mod plan;
mod run;
pub mod sheet;
pub mod text;

use serde::Serialize;

/// A result that can be shown in each output format.
pub trait Report: Serialize {
    /// The result for a person to read, ending in a newline. Warnings are not part of it.
    fn table(&self) -> String;

    /// The result as rows and columns.
    fn sheet(&self) -> sheet::Sheet;

    /// What the user should know besides the result; the command sends these to standard error.
    fn warnings(&self) -> &[String] {
        &[]
    }

    /// Strict JSON at full precision. An unbounded limit or an undefined statistic is `null`.
    fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }
}
