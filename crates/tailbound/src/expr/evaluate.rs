//! The plain evaluator: one point, one node at a time. It defines what a graph means.

use std::collections::HashMap;

use super::{Graph, Node, NodeId};

impl Node {
    /// The node's elements at a point, given those of its operands.
    pub(crate) fn apply<'a>(&self, point: &[f64], value: impl Fn(NodeId) -> &'a [f64]) -> Vec<f64> {
        let rows = 0..self.operands().iter().map(|&x| value(x).len()).max().unwrap_or(1);
        let at = |values: &[f64], row: usize| values[row.min(values.len() - 1)];
        match self {
            Self::Number(number) => vec![*number],
            Self::Pi => vec![std::f64::consts::PI],
            Self::Data(values) => values.to_vec(),
            Self::Input { offset, shape } => point[*offset..][..shape.length()].to_vec(),
            Self::Unary(operation, x) => value(*x).iter().map(|&x| operation.apply(x)).collect(),
            Self::Binary(operation, x, y) => {
                let (x, y) = (value(*x), value(*y));
                rows.map(|row| operation.apply(at(x, row), at(y, row))).collect()
            }
            Self::Select(condition, then, otherwise) => {
                let (condition, then, otherwise) =
                    (value(*condition), value(*then), value(*otherwise));
                let choose = |row| match at(condition, row) {
                    0.0 => at(otherwise, row),
                    test if test.is_nan() => test,
                    _ => at(then, row),
                };
                rows.map(choose).collect()
            }
            Self::Reduce(operation, x) => vec![operation.apply(value(*x))],
            Self::Element(x, position) => vec![value(*x)[*position]],
            Self::Gather(x, positions) => {
                let x = value(*x);
                positions.iter().map(|&position| x[position]).collect()
            }
            Self::Stack(elements) => elements.iter().map(|&x| value(x)[0]).collect(),
            Self::MatrixProduct(matrix, x) => {
                let x = value(*x);
                let dot = |row| matrix.row(row).iter().zip(x).map(|(a, b)| a * b).sum();
                (0..matrix.rows()).map(dot).collect()
            }
        }
    }
}

impl Graph {
    fn values(&self, root: NodeId, point: &[f64]) -> HashMap<NodeId, Vec<f64>> {
        let mut values: HashMap<NodeId, Vec<f64>> = HashMap::new();
        for id in self.reachable(&[root]) {
            let value = self.node(id).apply(point, |operand| &values[&operand]);
            values.insert(id, value);
        }
        values
    }

    /// A node's elements at a point.
    ///
    /// # Panics
    /// If the point has fewer coordinates than the node reads.
    pub fn evaluate(&self, root: NodeId, point: &[f64]) -> Vec<f64> {
        self.values(root, point).remove(&root).expect("the root is reachable")
    }

    /// A node's elements, if they do not depend on the point.
    pub fn constant(&self, id: NodeId) -> Option<Vec<f64>> {
        self.is_constant(id).then(|| self.evaluate(id, &[]))
    }

    /// If `root` is NaN at the point, the node that made it so from defined operands, and whether
    /// any of those operands is infinite.
    pub fn origin_of_nan(&self, root: NodeId, point: &[f64]) -> Option<(NodeId, bool)> {
        let values = self.values(root, point);
        let at = |id: NodeId, row: usize| values[&id][row.min(values[&id].len() - 1)];
        let first_nan = |id: NodeId| values[&id].iter().position(|value| value.is_nan());
        let (mut id, mut row) = (root, first_nan(root)?);
        loop {
            let read = match self.node(id) {
                &Node::Select(condition, then, otherwise) => {
                    let branch = if at(condition, row) == 0.0 { otherwise } else { then };
                    vec![(condition, row), (branch, row)]
                }
                Node::Element(x, position) => vec![(*x, *position)],
                Node::Gather(x, positions) => vec![(*x, positions[row.min(positions.len() - 1)])],
                Node::Stack(elements) => vec![(elements[row.min(elements.len() - 1)], 0)],
                Node::Reduce(_, x) | Node::MatrixProduct(_, x) => {
                    (0..values[x].len()).map(|row| (*x, row)).collect()
                }
                node => node.operands().into_iter().map(|x| (x, row)).collect(),
            };
            match read.iter().find(|&&(x, row)| at(x, row).is_nan()) {
                Some(&operand) => (id, row) = operand,
                None => return Some((id, read.iter().any(|&(x, row)| at(x, row).is_infinite()))),
            }
        }
    }
}
