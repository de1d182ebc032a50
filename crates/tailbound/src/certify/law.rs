//! The log densities of reference laws and of their marginals, as steps.

use super::number::Number;
use super::program::{Function, Id, Program, Sign, Step};
use super::space::Region;
use crate::expr::{Graph, Node, Shape};
use crate::interval::Interval;
use crate::model::{Distribution, Factor};

/// Independent factors that cover a group's coordinates in order.
pub(super) type Factors = [Factor];

/// Each factor with the position of its first coordinate.
pub(super) fn placed(factors: &Factors) -> impl Iterator<Item = (usize, &Factor)> {
    factors.iter().scan(0, |end, factor| {
        *end += factor.dimension();
        Some((*end - factor.dimension(), factor))
    })
}

impl Region {
    /// The log density of some of a factor's coordinates, given in order as pairs
    /// of a position in the factor and an axis. It is right only inside the factor's support.
    pub fn marginal(&mut self, factor: &Factor, kept: &[(usize, usize)]) -> Id {
        let program = &mut self.program;
        let inputs: Vec<Id> = kept.iter().map(|pair| program.input(pair.1)).collect();
        match *factor {
            Factor::Scalar(distribution) => scalar(program, distribution, kept[0].1),
            Factor::Ball { dimension, radius } => {
                let (term, inside) = ball(program, dimension, Number::decimal(radius), &inputs);
                self.constraints.extend(inside);
                term
            }
            Factor::StudentT { degrees, ref location, ref whitening } => {
                let centred = |(&input, pair): (&Id, &(usize, usize))| {
                    program.shift(input, -Number::decimal(location[pair.0]))
                };
                let offsets: Vec<Id> = inputs.iter().zip(kept).map(centred).collect();
                student_t(
                    program,
                    Number::decimal(degrees),
                    &marginal_whitening(whitening, kept),
                    &offsets,
                )
            }
        }
    }

    /// The same for all of a factor's coordinates, which are the axes from `first` on.
    pub fn factor(&mut self, factor: &Factor, first: usize) -> Id {
        let kept: Vec<_> = (0..factor.dimension()).zip(first..).collect();
        self.marginal(factor, &kept)
    }
}

fn scalar(program: &mut Program, distribution: Distribution, axis: usize) -> Id {
    if let Distribution::Uniform { lower, upper } = distribution {
        return program
            .constant((-(Number::limit(upper) - Number::limit(lower)).range.ln()).into());
    }
    let (mut graph, (name, values)) = (Graph::default(), distribution.call());
    let mut arguments = vec![graph.add(Node::Input { offset: axis, shape: Shape::Scalar })];
    arguments.extend(values.iter().map(|&value| graph.number(value)));
    let root = graph.function(&format!("{name}_lpdf"), &arguments);
    program.formula(&graph, root)
}

pub(super) fn sum_of_squares(
    program: &mut Program,
    constant: Number,
    factor: Number,
    steps: &[Id],
) -> Id {
    let squares: Vec<_> =
        steps.iter().map(|&x| (factor, program.power(x, Number::whole(2)))).collect();
    program.sum(constant, &squares)
}

/// The density is the volume of a slice over that of the ball. With it, the condition that there is a slice.
fn ball(
    program: &mut Program,
    dimension: usize,
    radius: Number,
    inputs: &[Id],
) -> (Id, Option<Id>) {
    let log_unit_volume = |dimension: usize| {
        let half = Interval::point(dimension as f64 / 2.0);
        half * Interval::PI.ln() - (half + 1.0).ln_gamma()
    };
    let hidden = dimension - inputs.len();
    let constant =
        log_unit_volume(hidden) - log_unit_volume(dimension) - radius.range.ln() * dimension as f64;
    if hidden == 0 {
        return (program.constant(constant.into()), None);
    }
    let room = sum_of_squares(program, radius * radius, -Number::ONE, inputs);
    let log = program.apply(Function::Log, room);
    (
        program.sum(constant.into(), &[(Number::ratio(hidden as i64, 2), log)]),
        Some(program.make(Step::Test(Sign::Positive, room))),
    )
}

fn student_t(
    program: &mut Program,
    degrees: Number,
    whitening: &[Vec<Number>],
    offsets: &[Id],
) -> Id {
    let whiten = |row: &Vec<Number>| {
        program.sum(
            Number::ZERO,
            &row.iter().copied().zip(offsets.iter().copied()).collect::<Vec<_>>(),
        )
    };
    let whitened: Vec<Id> = whitening.iter().map(whiten).collect();
    let argument = sum_of_squares(program, Number::ONE, degrees.recip(), &whitened);
    let log = program.apply(Function::Log, argument);
    let (half, dimension) = (Number::ratio(1, 2), Number::whole(offsets.len() as i64));
    let power = (degrees + dimension) * half;
    let determinant: Interval = whitening.iter().map(|row| row[row.len() - 1].range.ln()).sum();
    let constant = power.range.ln_gamma()
        - (degrees * half).range.ln_gamma()
        - (dimension * half).range * (degrees.range * Interval::PI).ln();
    program.sum((constant + determinant).into(), &[(-power, log)])
}

/// Some coordinates of a Student t are one too, with the matching part of its scale matrix.
fn marginal_whitening(whitening: &[Vec<f64>], kept: &[(usize, usize)]) -> Vec<Vec<Number>> {
    let decimals = |row: &Vec<f64>| row.iter().map(|&entry| Number::decimal(entry)).collect();
    if kept.iter().enumerate().all(|(position, pair)| pair.0 == position) {
        return whitening[..kept.len()].iter().map(decimals).collect();
    }
    let whitening: Vec<Vec<Number>> = whitening.iter().map(decimals).collect();
    let rows: Vec<Vec<Number>> = kept.iter().map(|pair| inverse_row(&whitening, pair.0)).collect();
    let dot = |x: &[Number], y: &[Number]| {
        x.iter().zip(y).fold(Number::ZERO, |sum, (&x, &y)| sum + x * y)
    };
    let mut cholesky: Vec<Vec<Number>> = Vec::new();
    for row in &rows {
        let mut own = Vec::new();
        for (other, earlier) in rows.iter().zip(&cholesky) {
            own.push((dot(row, other) - dot(&own, earlier)) * earlier[earlier.len() - 1].recip());
        }
        own.push((dot(row, row) - dot(&own, &own)).pow(Number::ratio(1, 2)));
        cholesky.push(own);
    }
    (0..kept.len()).map(|row| inverse_row(&cholesky, row)).collect()
}

/// One row of the inverse of a lower triangular matrix.
fn inverse_row(matrix: &[Vec<Number>], row: usize) -> Vec<Number> {
    let mut inverse = vec![Number::ZERO; row + 1];
    for column in (0..=row).rev() {
        let wanted = if column == row { Number::ONE } else { Number::ZERO };
        let left = (column + 1..=row)
            .fold(wanted, |left, later| left - inverse[later] * matrix[later][column]);
        inverse[column] = left * matrix[column][column].recip();
    }
    inverse
}
