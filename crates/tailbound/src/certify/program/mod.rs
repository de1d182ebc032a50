//! Formulas as scalar steps in a normal form, so that different spellings meet.
//!
//! Sums are flattened and constants folded, exactly or to an enclosure. Every rewrite keeps the value
//! at almost every point of the program's box, and never makes an undefined value defined.

mod gradient;
mod lower;
mod simplify;
mod squares;
mod value;

use std::collections::{BTreeSet, HashMap};

pub(super) use lower::Lowering;
pub(super) use value::{Size, Status, Value};

use super::number::{Fraction, Number};
use crate::expr::NodeId;
use crate::interval::Interval;

/// A step's position in its program. Operands come first.
pub(super) type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Function {
    Exp,
    Log,
    Abs,
    Sin,
    Cos,
    Tanh,
    Lgamma,
}

/// A comparison with 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sign {
    Positive,
    NonNegative,
    Zero,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Input(usize),
    /// A constant plus multiples of other steps, none of them a sum. With no terms, a constant.
    Sum(Number, Vec<(Number, Id)>),
    Infinity,
    Undefined,
    /// Anything, perhaps undefined.
    Unknown,
    Product(Id, Id),
    Power(Id, Number),
    Apply(Function, Id),
    Max(Id, Id),
    LogSumExp(Id, Id),
    Test(Sign, Id),
    Select(Id, Id, Id),
}

impl Step {
    pub fn operands(&self) -> impl Iterator<Item = Id> {
        let (terms, others) = match *self {
            Self::Sum(_, ref terms) => (&terms[..], [None; 3]),
            Self::Power(x, _) | Self::Apply(_, x) | Self::Test(_, x) => {
                (&[][..], [Some(x), None, None])
            }
            Self::Product(x, y) | Self::Max(x, y) | Self::LogSumExp(x, y) => {
                (&[][..], [Some(x), Some(y), None])
            }
            Self::Select(test, x, y) => (&[][..], [Some(test), Some(x), Some(y)]),
            _ => (&[][..], [None; 3]),
        };
        terms.iter().map(|term| term.1).chain(others.into_iter().flatten())
    }

    fn with_operands(&self, new: impl Fn(Id) -> Id) -> Self {
        match *self {
            Self::Sum(constant, ref terms) => {
                Self::Sum(constant, terms.iter().map(|&(factor, x)| (factor, new(x))).collect())
            }
            Self::Product(x, y) => Self::Product(new(x), new(y)),
            Self::Power(x, exponent) => Self::Power(new(x), exponent),
            Self::Apply(function, x) => Self::Apply(function, new(x)),
            Self::Max(x, y) => Self::Max(new(x), new(y)),
            Self::LogSumExp(x, y) => Self::LogSumExp(new(x), new(y)),
            Self::Test(sign, x) => Self::Test(sign, new(x)),
            Self::Select(test, x, y) => Self::Select(new(test), new(x), new(y)),
            _ => self.clone(),
        }
    }

    /// What identifies the step. Numbers that are only enclosed may differ unseen, so have no key.
    fn key(&self) -> Option<Key> {
        let (tag, numbers) = match *self {
            Self::Input(coordinate) => (coordinate, Vec::new()),
            Self::Sum(constant, ref terms) => {
                let numbers = terms.iter().map(|term| term.0).chain([constant]);
                (0, numbers.map(Number::fraction).collect::<Option<_>>()?)
            }
            Self::Power(_, exponent) => (0, vec![exponent.fraction()?]),
            Self::Apply(function, _) => (function as usize, Vec::new()),
            Self::Test(sign, _) => (sign as usize, Vec::new()),
            _ => (0, Vec::new()),
        };
        Some((std::mem::discriminant(self), tag, self.operands().collect(), numbers))
    }
}

type Key = (std::mem::Discriminant<Step>, usize, Vec<Id>, Vec<Fraction>);

/// What holds of a step throughout the box.
#[derive(Clone, Debug)]
struct Facts {
    /// For a function that is analytic everywhere, its value at one point.
    probe: Option<Interval>,
    /// Whether its form alone shows that it vanishes on a null set only.
    rarely_zero: bool,
    source: Option<NodeId>,
}

/// Steps over a box of inputs.
#[derive(Clone, Debug)]
pub(super) struct Program {
    inputs: Vec<Interval>,
    /// The inputs before this one vary independently.
    independent: usize,
    steps: Vec<Step>,
    facts: Vec<Facts>,
    /// Each step's value over the whole box.
    values: Vec<Value>,
    known: HashMap<Key, Id>,
    /// The operations stored so far.
    size: usize,
    /// The graph node that new steps are attributed to.
    source: Option<NodeId>,
}

impl Program {
    pub fn new(inputs: Vec<Interval>, independent: usize) -> Self {
        let (steps, facts, values, known) = Default::default();
        Self { inputs, independent, steps, facts, values, known, size: 0, source: None }
    }

    pub fn inputs(&self) -> &[Interval] {
        &self.inputs
    }

    pub fn step(&self, id: Id) -> &Step {
        &self.steps[id]
    }

    /// A step's value over the whole box.
    pub fn value(&self, id: Id) -> Value {
        self.values[id]
    }

    /// Every step's value over the whole box.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The graph node that a step was first made for.
    pub fn source(&self, id: Id) -> Option<NodeId> {
        self.facts[id].source
    }

    pub fn as_constant(&self, id: Id) -> Option<Number> {
        match self.step(id) {
            Step::Sum(constant, terms) if terms.is_empty() => Some(*constant),
            _ => None,
        }
    }

    /// Any step as a constant plus multiples of steps that are not sums.
    pub fn as_sum(&self, id: Id) -> (Number, Vec<(Number, Id)>) {
        match self.step(id) {
            Step::Sum(constant, terms) => (*constant, terms.clone()),
            _ => (Number::ZERO, vec![(Number::ONE, id)]),
        }
    }

    /// A constant plus multiples of inputs, if the step is that.
    pub fn as_affine(&self, id: Id) -> Option<(Number, Vec<(Number, usize)>)> {
        let (constant, terms) = self.as_sum(id);
        let input = |(factor, x)| match *self.step(x) {
            Step::Input(coordinate) => Some((factor, coordinate)),
            _ => None,
        };
        Some((constant, terms.into_iter().map(input).collect::<Option<_>>()?))
    }

    /// The roots and all that they read, operands first.
    pub fn reachable(&self, roots: &[Id]) -> Vec<Id> {
        let (mut pending, mut found) = (roots.iter().copied().collect::<BTreeSet<_>>(), Vec::new());
        while let Some(id) = pending.pop_last() {
            pending.extend(self.step(id).operands());
            found.push(id);
        }
        found.reverse();
        found
    }

    /// The inputs that the roots read, in order.
    pub fn reads(&self, roots: &[Id]) -> Vec<usize> {
        let input = |id| match *self.step(id) {
            Step::Input(coordinate) => Some(coordinate),
            _ => None,
        };
        let mut inputs: Vec<usize> = self.reachable(roots).into_iter().filter_map(input).collect();
        inputs.sort_unstable();
        inputs
    }

    /// The operations in these steps.
    pub fn cost(&self, steps: &[Id]) -> usize {
        steps.iter().map(|&id| 1 + self.step(id).operands().count()).sum()
    }

    /// Copies roots from another program. `make` gets each old step's position, and the step with
    /// its operands already copied.
    pub fn import(
        &mut self,
        from: &Self,
        roots: &[Id],
        mut make: impl FnMut(&mut Self, Id, Step) -> Id,
    ) -> Vec<Id> {
        let mut copies = HashMap::new();
        for id in from.reachable(roots) {
            self.source = from.source(id);
            let step = from.step(id).with_operands(|operand| copies[&operand]);
            copies.insert(id, make(self, id, step));
        }
        self.source = None;
        roots.iter().map(|root| copies[root]).collect()
    }

    /// Stores a step as it is, or finds it.
    fn store(&mut self, step: Step) -> Id {
        let key = step.key();
        if let Some(&id) = key.as_ref().and_then(|key| self.known.get(key)) {
            return id;
        }
        let id = self.steps.len();
        let probe = self.probe(&step);
        let slanted = |&(factor, x): &(Number, Id)| {
            !factor.range.contains(0.0) && matches!(self.step(x), Step::Input(_))
        };
        let is_plane =
            matches!(&step, Step::Sum(_, terms) if !terms.is_empty() && terms.iter().all(slanted));
        // An analytic function that is not zero everywhere is zero almost nowhere.
        let rarely_zero = is_plane || probe.is_some_and(|value| !value.contains(0.0));
        self.size += 1 + step.operands().count();
        self.known.extend(key.map(|key| (key, id)));
        self.steps.push(step);
        self.facts.push(Facts { probe, rarely_zero, source: self.source });
        self.values.push(self.evaluate(id, &self.inputs, &self.values));
        id
    }

    fn probe(&self, step: &Step) -> Option<Interval> {
        let at = |id: Id| self.facts[id].probe;
        match *step {
            Step::Input(coordinate) if coordinate < self.independent => {
                Some(Interval::point((coordinate as f64 + 2.1).sqrt().fract()))
            }
            Step::Sum(constant, ref terms) => terms
                .iter()
                .try_fold(constant.range, |sum, &(factor, x)| Some(sum + factor.range * at(x)?)),
            Step::Product(x, y) => Some(at(x)? * at(y)?),
            Step::Power(x, exponent) => {
                Some(at(x)?.powi(exponent.as_whole().filter(|&power| power > 0)?))
            }
            Step::Apply(Function::Log | Function::Abs | Function::Lgamma, _) => None,
            Step::Apply(function, x) => Some(function.range(at(x)?)),
            _ => None,
        }
    }
}
