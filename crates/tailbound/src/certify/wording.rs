//! What the user is told: the expression, the place, and what would make a proof possible.

use std::cmp::Ordering;

use super::orders::SYMBOLS;
use super::search::{Fault, Obstacle};
use super::short;
use super::space::Region;
use crate::Error;
use crate::expr::NodeId;
use crate::model::Model;

pub(super) const NOT_ASKED: &str = "no proof was sought for this sampler; leave out `[sampler]`, or declare its `gap` in `[assume]`";
pub(super) const NO_START_MASS: &str =
    "the start's share of the support could not be bounded; start from a law that lies within it";
pub(super) const NOT_COVERED: &str =
    "the proposal does not cover the parameters' domains, so the chain has no gap; widen it";
pub(super) const NO_MASS: &str = "the density's integral could not be bounded away from 0, as too few draws from the proposal reach its bulk; use priors or limits closer to where the mass lies";
pub(super) const PCN_BOUNDED: &str = "pCN's gap is proved only for normal priors without limits or constraints; use `kind = \"independence\"`";
pub(super) const TINY_GAP: &str = "the weight varies so much that the proved gap is below 1e-300; leave out `[sampler]` to have a proposal fitted";

pub(super) const HUGE_CONSTANT: &str = "`log_density` is so far from 0 that its changes are lost in rounding; leave out its constant terms";

const REWRITE: &str = "a proof needs";

fn quoted(model: &Model, node: Option<NodeId>) -> Option<String> {
    let text = model.graph().text(node?)?.split_whitespace().collect::<Vec<_>>().join(" ");
    (text.chars().count() <= 80).then(|| format!("`{text}`"))
}

/// An expectation's formula, or its name if that is long or only a parameter's.
pub(super) fn subject(model: &Model, position: usize) -> String {
    let expectation = &model.expectations()[position];
    quoted(model, Some(expectation.node)).unwrap_or_else(|| format!("`{}`", expectation.name))
}

pub(super) fn too_large(subject: &str) -> String {
    format!(
        "{subject} takes more than 200,000 operations, too many to enclose; write it in sufficient statistics of the data"
    )
}

pub(super) fn too_loose(subject: &str) -> String {
    format!("the bound on the tail of {subject} is beyond the range of a float; rescale it")
}

pub(super) fn rounded_limit(subject: &str, limit: f64) -> String {
    format!(
        "{subject} may have a pole within a rounding error of the limit {limit}; rescale the parameter so that this limit is a round number"
    )
}

pub(super) fn no_mass(subject: &str) -> String {
    format!(
        "the tail of {subject} needs a lower bound on the density's integral, and none was found; priors under which `log_density` is bounded above give one"
    )
}

pub(super) fn too_many_axes(subject: &str, read: usize) -> String {
    if read <= SYMBOLS {
        return format!(
            "the tail of {subject} depends on more than {SYMBOLS} coordinates that the density couples; priors under which `log_density` is bounded above would leave only its own"
        );
    }
    format!(
        "{subject} reads {read} coordinates; {REWRITE} it to be bounded, to read at most {SYMBOLS} or a sum of their squares, or to be a sum of such terms"
    )
}

fn doubt(model: &Model, obstacle: &Obstacle, otherwise: &str) -> Option<String> {
    let formula = quoted(model, obstacle.undefined?).unwrap_or_else(|| otherwise.to_owned());
    Some(format!(
        "{formula} could not be shown to be defined {}; limits or constraints that keep its arguments valid would show it",
        obstacle.place
    ))
}

pub(super) fn unbounded_tail(model: &Model, subject: &str, obstacle: &Obstacle) -> String {
    doubt(model, obstacle, subject).unwrap_or_else(|| {
        let remedy = if obstacle.is_far { "the density to decay like a power, an exponential or a Gaussian along every ray, and faster than it grows" } else { "each pole to lie at a point or on a smooth surface, with an order below the limit for a mean" };
        format!("the tail of {subject} could not be bounded {}; {REWRITE} {remedy}", obstacle.place)
    })
}

pub(super) fn unbounded_weight(
    model: &Model,
    obstacle: &Obstacle,
    dimension: usize,
    from_below: bool,
) -> String {
    doubt(model, obstacle, "`log_density`").unwrap_or_else(|| {
        let remedy = if from_below {
            "`log_density` to be bounded on both sides; the independence sampler needs only an upper bound"
        } else if obstacle.is_far || dimension > SYMBOLS {
            "a proposal with tails at least as heavy as the target's, such as a `prior` for each parameter under which `log_density` is bounded above"
        } else {
            "a bounded density, or its pole at 0 written as a `gamma` prior"
        };
        let side = if from_below { "below" } else { "above" };
        format!("the ratio of the density to the sampler's law could not be bounded {side} {}; {REWRITE} {remedy}", obstacle.place)
    })
}

pub(super) fn no_proposal(region: &Region) -> String {
    let axis =
        region.axes.iter().find(|axis| !axis.range().is_bounded()).unwrap_or(&region.axes[0]);
    format!(
        "no proposal could be fitted to `{}` and the coordinates that the density couples to it; {REWRITE} a `prior` or limits for each parameter, under which `log_density` is bounded above",
        axis.name
    )
}

pub(super) fn undefined(
    model: &Model,
    culprit: Option<NodeId>,
    otherwise: &str,
    place: &str,
) -> Error {
    let formula = quoted(model, culprit).unwrap_or_else(|| otherwise.to_owned());
    let message = format!(
        "{formula} is undefined on part of the support, {place}; add limits or constraints that keep its arguments valid"
    );
    culprit.map_or_else(|| Error::input(&message), |node| model.graph().error_at(node, &message))
}

pub(super) fn bad_density(model: &Model, fault: &Fault) -> Error {
    let why = match fault {
        Fault::Undefined { culprit, place } => {
            return undefined(model, *culprit, "`log_density`", place);
        }
        Fault::Diverges {
            place, is_far: true, trend: Ordering::Equal | Ordering::Greater, ..
        } => {
            format!("it does not decay {place}; add a prior or limits")
        }
        Fault::Diverges { place, is_far: true, .. } => {
            format!("it decays too slowly {place}; add a prior or limits")
        }
        Fault::Diverges { place, .. } => {
            format!("its pole {place} is too strong; weaken it, or move a limit away from it")
        }
    };
    Error::input(format!("the density is improper, as its integral is infinite: {why}"))
}

pub(super) fn empty() -> Error {
    Error::input(
        "the density is 0 wherever the limits and constraints hold, or they exclude every point; loosen them",
    )
}

pub(super) fn unread(name: &str) -> Error {
    Error::input(format!(
        "the density is improper: `{name}` is unbounded, and `log_density` never reads it; give it a prior or limits, or remove it"
    ))
}

pub(super) fn no_mean(model: &Model, subject: &str, fault: &Fault) -> String {
    match fault {
        Fault::Diverges { place, surface, is_far: false, order, trend } => {
            let order = order
                .filter(|order| *order > 0.0)
                .map_or_else(String::new, |order| format!(" of order {}", short(order)));
            let density = match trend {
                Ordering::Less => "does not vanish fast enough",
                Ordering::Equal => "is positive",
                Ordering::Greater => "has a pole too",
            };
            let surface = quoted(model, *surface)
                .map_or_else(String::new, |text| format!(" at the zeros of {text}"));
            format!("{subject} has a pole{order}{surface} {place}, where the density {density}")
        }
        Fault::Diverges { place, .. } | Fault::Undefined { place, .. } => {
            format!("{subject} grows too fast {place} for the density's decay")
        }
    }
}
