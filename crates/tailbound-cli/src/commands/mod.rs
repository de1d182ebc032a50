//! One module per subcommand: its flags, and the calls that they turn into.

pub mod chain;
pub mod check;
pub mod flags;
pub mod merge;
pub mod plan;
pub mod run;
