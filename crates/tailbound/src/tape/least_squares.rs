//! A sum of squared residuals in a few steps, however many rows there are.
//!
//! If the residual is A s, for data A and k scalars s, then |A s| = |R s| with R the k × k factor
//! of A = Q R. Unlike the expansion into AᵀA, this loses no digits to cancellation.

use indexmap::IndexMap;

use super::simplify::Simplifier;
use crate::expr::{Binary, Matrix, Node, NodeId};

/// Limits on the work and memory of the factorisation.
const MOST_COLUMNS: usize = 128;
const MOST_ENTRIES: usize = 4_000_000;

/// The columns of A, by the scalar that each multiplies.
type Columns = IndexMap<NodeId, Vec<f64>>;

impl Simplifier {
    /// A short vector whose sum of squares is Σ weights × residual², if there is one.
    pub fn least_squares(&mut self, weights: Option<NodeId>, residual: NodeId) -> Option<NodeId> {
        let rows = self.graph.shape(residual).length();
        let weights =
            weights.map_or_else(|| vec![1.0; rows], |data| self.graph.evaluate(data, &[]));
        // A negative weight gives NaN here, which the factorisation refuses.
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let (mut columns, one) = (Columns::new(), self.graph.number(1.0));
        let mut products = 0;
        self.expand(residual, &roots, one, &mut columns, &mut products)?;
        if columns.len() * (columns.len() + 2) >= rows * products {
            return None;
        }
        let scalars = self.plain(Node::Stack(columns.keys().copied().collect()));
        let factor = triangular_factor(columns.into_values().collect())?;
        Some(self.plain(Node::MatrixProduct(factor.into(), scalars)))
    }

    /// Adds data × scalar × x to the columns, and counts the products per row that this replaces.
    fn expand(
        &mut self,
        x: NodeId,
        data: &[f64],
        scalar: NodeId,
        columns: &mut Columns,
        products: &mut usize,
    ) -> Option<()> {
        let times = |values: &[f64]| -> Vec<f64> {
            data.iter().zip(values.iter().cycle()).map(|(a, b)| a * b).collect()
        };
        *products += 1;
        match self.graph.node(x).clone() {
            _ if !self.spend() => None,
            Node::Number(value) => add_column(columns, scalar, times(&[value])),
            Node::Data(values) => add_column(columns, scalar, times(&values)),
            _ if self.is_scalar(x) => add_column(columns, self.multiply(scalar, x), data.to_vec()),
            Node::Binary(Binary::Add, left, right) => {
                self.expand(left, data, scalar, columns, products)?;
                self.expand(right, data, scalar, columns, products)
            }
            Node::Binary(Binary::Multiply, left, right) => {
                if let Some(values) = self.graph.constant(left) {
                    return self.expand(right, &times(&values), scalar, columns, products);
                }
                let (factor, vector) =
                    if self.is_scalar(left) { (left, right) } else { (right, left) };
                let scalar = self.is_scalar(factor).then(|| self.multiply(scalar, factor))?;
                self.expand(vector, data, scalar, columns, products)
            }
            Node::MatrixProduct(matrix, vector) => (0..matrix.columns()).try_for_each(|column| {
                *products += 1;
                let element = self.element(vector, column);
                let values = times(&matrix.column(column).collect::<Vec<_>>());
                add_column(columns, self.multiply(scalar, element), values)
            }),
            Node::Gather(vector, positions) => {
                let picked: indexmap::IndexSet<usize> = positions.iter().copied().collect();
                picked.into_iter().try_for_each(|position| {
                    let picks: Vec<f64> =
                        positions.iter().map(|&at| f64::from(at == position)).collect();
                    let element = self.element(vector, position);
                    add_column(columns, self.multiply(scalar, element), times(&picks))
                })
            }
            _ => None,
        }
    }
}

fn add_column(columns: &mut Columns, scalar: NodeId, values: Vec<f64>) -> Option<()> {
    let total = columns.entry(scalar).or_insert_with(|| vec![0.0; values.len()]);
    total.iter_mut().zip(&values).for_each(|(total, value)| *total += value);
    (columns.len() <= MOST_COLUMNS && columns.len() * values.len() <= MOST_ENTRIES).then_some(())
}

/// R by modified Gram–Schmidt, which is backward stable for R whatever the rank (Björck, 1967).
/// `None` if the data are so large or small that their squares lose digits.
fn triangular_factor(mut columns: Vec<Vec<f64>>) -> Option<Matrix> {
    let in_range = |value: &f64| *value == 0.0 || (1e-100..1e100).contains(&value.abs());
    if !columns.iter().flatten().all(in_range) {
        return None;
    }
    let dot = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(a, b)| a * b).sum::<f64>();
    let size = columns.len();
    let mut factor = vec![0.0; size * size];
    for row in 0..size {
        let (pivot, later) = columns[row..].split_first_mut()?;
        let norm = dot(pivot, pivot).sqrt();
        if norm < 1e-140 {
            continue;
        }
        pivot.iter_mut().for_each(|value| *value /= norm);
        factor[row * size + row] = norm;
        for (column, entry) in later.iter_mut().zip(&mut factor[row * size + row + 1..]) {
            *entry = dot(pivot, column);
            column.iter_mut().zip(&*pivot).for_each(|(value, unit)| *value -= *entry * unit);
        }
    }
    Matrix::new(size, factor)
}
