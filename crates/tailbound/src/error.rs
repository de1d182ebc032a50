//! The one error type, and the spelling suggestions that messages share.

use std::fmt;

/// A result whose error is tailbound's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, as far as a caller needs to tell cases apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Bad usage or input. The command exits with status 2.
    Input,
    /// The input is well formed, but what was asked for does not exist. Status 1.
    NoAnswer,
    /// The caller asked for the work to stop.
    Interrupted,
}

/// An error whose message names the place, the value, the requirement and the remedy.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// Bad usage or input.
    pub fn input(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Input, message: message.into() }
    }

    /// What was asked for does not exist.
    pub fn no_answer(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::NoAnswer, message: message.into() }
    }

    /// The caller asked for the work to stop.
    pub fn interrupted() -> Self {
        Self { kind: ErrorKind::Interrupted, message: "interrupted".into() }
    }

    /// Puts a place, such as a file's name, before the message.
    #[must_use]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// What kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The end of a message about an unknown name: the closest known name, or nothing if none is close.
///
/// ```
/// let hint = tailbound::did_you_mean("sigam", ["mu", "sigma"]);
/// assert_eq!(hint, "; did you mean `sigma`?");
/// ```
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    let tolerance = (typed.chars().count() + 1) / 3;
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(typed.len()) <= 4 * tolerance && name.len() <= 200)
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= tolerance)
        .min_by_key(|&(distance, _)| distance)
        .map_or_else(String::new, |(_, name)| format!("; did you mean `{name}`?"))
}
