//! A model's target as a product over groups of coordinates that are independent of one another.

use std::collections::HashMap;

use super::law::{Factors, placed, sum_of_squares};
use super::number::Number;
use super::program::{Id, Lowering, Program, Sign, Step};
use super::space::{Axis, Region};
use crate::model::{Distribution, Domain, Factor, Law, Model};
use crate::numeric::DisjointSets;

/// Coordinates, with the terms of the log density and the constraints that read them.
#[derive(Default)]
pub(super) struct Group {
    pub coordinates: Vec<usize>,
    terms: Vec<(Number, Id)>,
    constraints: Vec<Id>,
}

impl Group {
    pub fn is_constrained(&self) -> bool {
        !self.constraints.is_empty()
    }
}

pub(super) struct Target<'a> {
    pub model: &'a Model,
    pub program: Program,
    /// The part of the log density that is in no group.
    pub constant: Number,
    pub groups: Vec<Group>,
    pub group_of: Vec<usize>,
    /// `None` for one that is too large.
    pub integrands: Vec<Option<Id>>,
    pub limits: Vec<(f64, f64)>,
    axes: Vec<Axis>,
    priors: Vec<Option<Distribution>>,
}

impl<'a> Target<'a> {
    /// No factor of the given laws is split between groups. `None` if the density is too large.
    pub fn new(model: &'a Model, laws: &[&Law]) -> Option<Self> {
        let (mut names, mut axes, mut priors) =
            (model.coordinate_names().into_iter(), Vec::new(), Vec::new());
        for parameter in model.parameters() {
            let is_round =
                matches!(parameter.domain, Domain::Ball(_)) && parameter.shape.length() > 1;
            axes.extend(
                parameter
                    .limits()
                    .into_iter()
                    .zip(&mut names)
                    .map(|(limits, name)| Axis::new(name, limits, is_round)),
            );
            priors.extend(
                (0..parameter.shape.length())
                    .map(|position| parameter.prior.as_ref().map(|prior| prior[position])),
            );
        }
        let mut program = Program::new(axes.iter().map(Axis::range).collect(), axes.len());
        let (graph, mut lowering) = (model.graph(), Lowering::default());
        let density = lowering.lower(&mut program, graph, model.log_density())?[0];
        let mut conditions = Vec::new();
        for parameter in model.parameters() {
            if let Domain::Ball(radius) = parameter.domain
                && axes[parameter.offset].implied
            {
                let (inputs, radius) =
                    (lowering.lower(&mut program, graph, parameter.node)?, Number::decimal(radius));
                let room = sum_of_squares(&mut program, radius * radius, -Number::ONE, &inputs);
                conditions.push(program.make(Step::Test(Sign::Positive, room)));
            }
        }
        for &constraint in model.constraints() {
            conditions.extend(lowering.lower(&mut program, graph, constraint)?);
        }
        let integrands = model
            .expectations()
            .iter()
            .map(|own| Some(lowering.lower(&mut program, graph, own.node)?[0]))
            .collect();
        let ((constant, terms), constraints) =
            (program.as_sum(density), conjuncts(&program, conditions));

        let mut links = DisjointSets::new(axes.len());
        for (offset, factor) in laws.iter().flat_map(|law| law.factors()) {
            (1..factor.dimension()).for_each(|position| _ = links.join(offset, offset + position));
        }
        let mut read = vec![None; program.values().len()];
        for id in program.reachable(
            &terms.iter().map(|term| term.1).chain(constraints.clone()).collect::<Vec<_>>(),
        ) {
            read[id] = match *program.step(id) {
                Step::Input(coordinate) => Some(coordinate),
                ref step => step.operands().filter_map(|x| read[x]).reduce(|one, other| {
                    links.join(one, other);
                    links.first(one)
                }),
            };
        }
        let (mut groups, mut group_of) = (Vec::<Group>::new(), Vec::new());
        for coordinate in 0..axes.len() {
            let group = group_of.get(links.first(coordinate)).copied().unwrap_or(groups.len());
            groups.resize_with(groups.len().max(group + 1), Group::default);
            groups[group].coordinates.push(coordinate);
            group_of.push(group);
        }
        let group = |id: Id| read[id].map_or(0, |coordinate| group_of[coordinate]);
        terms.into_iter().for_each(|term| groups[group(term.1)].terms.push(term));
        constraints
            .into_iter()
            .for_each(|constraint| groups[group(constraint)].constraints.push(constraint));
        let limits = model.parameters().iter().flat_map(|parameter| parameter.limits()).collect();
        Some(Self { model, program, constant, groups, group_of, integrands, limits, axes, priors })
    }

    /// A region over some coordinates, in order. It has the terms and the constraints of `groups`,
    /// which must lie within them, but no priors.
    pub fn region(&self, coordinates: &[usize], groups: &[usize], integrand: Option<Id>) -> Region {
        let axis = |&coordinate: &usize| {
            let own = &self.axes[coordinate];
            Axis {
                implied: own.implied && groups.binary_search(&self.group_of[coordinate]).is_ok(),
                ..own.clone()
            }
        };
        let mut region = Region::new(coordinates.iter().map(axis).collect());
        let groups = || groups.iter().map(|&group| &self.groups[group]);
        let terms: Vec<_> = groups().flat_map(|group| group.terms.iter().copied()).collect();
        let roots = terms
            .iter()
            .map(|term| term.1)
            .chain(groups().flat_map(|group| group.constraints.clone()))
            .chain(integrand);
        let axis_of: HashMap<usize, usize> = coordinates.iter().copied().zip(0..).collect();
        let mut copies =
            region.program.import(&self.program, &roots.collect::<Vec<_>>(), |program, _, step| {
                match step {
                    Step::Input(coordinate) => program.input(axis_of[&coordinate]),
                    _ => program.make(step),
                }
            });
        region.integrand = integrand.and_then(|_| copies.pop()).unwrap_or(region.integrand);
        region.constraints = copies.split_off(terms.len());
        region.density = region
            .program
            .sum(Number::ZERO, &terms.iter().map(|term| term.0).zip(copies).collect::<Vec<_>>());
        region
    }

    /// Adds the priors of coordinates, each given with its axis, to a region's density.
    pub fn add_priors(&self, region: &mut Region, places: impl Iterator<Item = (usize, usize)>) {
        let term = |(coordinate, axis): (usize, usize)| {
            Some((Number::ONE, region.factor(&Factor::Scalar(self.priors[coordinate]?), axis)))
        };
        let terms: Vec<_> = places.filter_map(term).collect();
        region.add(&terms);
    }

    /// The unnormalised law of some groups, in order, and its coordinates.
    pub fn joint(&self, groups: &[usize], integrand: Option<Id>) -> (Region, Vec<usize>) {
        let mut coordinates: Vec<usize> =
            groups.iter().flat_map(|&group| self.groups[group].coordinates.clone()).collect();
        coordinates.sort_unstable();
        let mut region = self.region(&coordinates, groups, integrand);
        self.add_priors(&mut region, coordinates.iter().copied().zip(0..));
        (region, coordinates)
    }

    /// A group's log weight against a law. A prior that is also its factor cancels exactly.
    pub fn weight(&self, group: usize, factors: &Factors) -> Region {
        let coordinates = &self.groups[group].coordinates;
        let mut region = Region { is_measure: false, ..self.region(coordinates, &[group], None) };
        let (mut terms, mut axes) = (Vec::new(), Vec::new());
        for (first, factor) in placed(factors) {
            if self.priors[coordinates[first]].map(Factor::Scalar).as_ref() != Some(factor) {
                axes.extend(first..first + factor.dimension());
                terms.push((-Number::ONE, region.factor(factor, first)));
            }
        }
        region.add(&terms);
        self.add_priors(&mut region, axes.into_iter().map(|axis| (coordinates[axis], axis)));
        region
    }

    /// Each group's factors of a law that was given to [`Self::new`], or of the natural one.
    pub fn split<'f>(
        &self,
        factors: impl Iterator<Item = (usize, &'f Factor)>,
    ) -> Vec<Vec<Factor>> {
        let mut parts = vec![Vec::new(); self.groups.len()];
        factors.for_each(|(offset, factor)| parts[self.group_of[offset]].push(factor.clone()));
        parts
    }

    /// For each group, its priors and uniform laws, if every coordinate has one.
    pub fn natural_laws(&self) -> Vec<Option<Vec<Factor>>> {
        let laws: Vec<_> = self
            .model
            .parameters()
            .iter()
            .map(|own| (own.offset, own.natural_law().unwrap_or_default()))
            .collect();
        let factors = laws.iter().flat_map(|(offset, law)| {
            placed(law).map(move |(first, factor)| (offset + first, factor))
        });
        let is_whole = |law: &Vec<Factor>, group: &Group| {
            law.iter().map(Factor::dimension).sum::<usize>() == group.coordinates.len()
        };
        self.split(factors)
            .into_iter()
            .zip(&self.groups)
            .map(|(law, group)| is_whole(&law, group).then_some(law))
            .collect()
    }

    /// Text that two groups share only if every enclosure for one holds for the other.
    pub fn signature(&self, group: usize) -> String {
        let coordinates = &self.groups[group].coordinates;
        let region = self.region(coordinates, &[group], None);
        let steps: Vec<_> = region
            .program
            .reachable(&region.roots())
            .into_iter()
            .map(|id| (id, region.program.step(id)))
            .collect();
        let axis = |&at: &usize| {
            (at - coordinates[0], self.axes[at].lower, self.axes[at].upper, self.priors[at])
        };
        format!(
            "{steps:?}{:?}{:?}",
            region.roots(),
            coordinates.iter().map(axis).collect::<Vec<_>>()
        )
    }
}

/// The conditions with each `a && b` taken apart, and those that always hold left out.
fn conjuncts(program: &Program, mut pending: Vec<Id>) -> Vec<Id> {
    let (mut found, mut seen) = (Vec::new(), std::collections::HashSet::new());
    while let Some(id) = pending.pop() {
        match *program.step(id) {
            _ if !seen.insert(id)
                || program.as_constant(id).is_some_and(|value| !value.range.contains(0.0)) => {}
            Step::Select(first, second, no)
                if program.as_constant(no).is_some_and(Number::is_zero) =>
            {
                pending.extend([first, second])
            }
            _ => found.push(id),
        }
    }
    found.reverse();
    found
}
