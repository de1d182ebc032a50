//! An upper bound on the operator norm of a matrix.
//!
//! Lanczos iteration proposes a value and a Cholesky factorisation confirms that no eigenvalue lies
//! beyond it. Where either fails, all eigenvalues are computed, which is several times slower.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Col, Mat, Side};

use super::{margin, unconverged};
use crate::Result;
use crate::numeric::last_true;

/// Below this size all eigenvalues are as quick to find as one.
const SMALL: usize = 150;

/// ‖B‖ for any B, as the root of ‖BᵀB‖. `apply` computes BᵀBx, if that is much quicker than a dense
/// product.
pub(super) fn general(
    matrix: &Mat<f64>,
    apply: Option<impl Fn(&Col<f64>) -> Col<f64>>,
) -> Result<f64> {
    let (n, full) = (matrix.nrows(), BlockStructure::Rectangular);
    let mut gram = Mat::zeros(n, n);
    let (lower, threads) = (BlockStructure::TriangularLower, faer::get_global_parallelism());
    triangular::matmul(
        &mut gram,
        lower,
        Accum::Replace,
        matrix.transpose(),
        full,
        matrix,
        full,
        1.0,
        threads,
    );
    for column in 1..n {
        (0..column).for_each(|row| gram[(row, column)] = gram[(column, row)]);
    }
    Ok(symmetric(&gram, 0.0, apply)?.sqrt())
}

/// ‖S‖ for a symmetric S whose eigenvalues lie between `floor` and 1. `apply` computes Sx, if that
/// is much quicker than a dense product.
pub(super) fn symmetric(
    matrix: &Mat<f64>,
    floor: f64,
    apply: Option<impl Fn(&Col<f64>) -> Col<f64>>,
) -> Result<f64> {
    let n = matrix.nrows();
    let estimate = match apply {
        _ if n < SMALL => None,
        Some(apply) => lanczos(n, 3 * n, apply),
        None => lanczos(n, n / 5, |x| matrix * x),
    };
    let with_margin = |norm: f64| norm * (1.0 + margin(n));
    if let Some(norm) = estimate.map(|norm| with_margin(norm) + 4.0 * resolution(norm))
        && is_below(matrix, 1.0, norm)
        && (-floor <= norm || is_below(matrix, -1.0, norm))
    {
        return Ok(with_margin(norm));
    }
    let eigenvalues = matrix.self_adjoint_eigenvalues(Side::Lower).map_err(unconverged)?;
    Ok(with_margin(eigenvalues[n - 1].max(-eigenvalues[0]).abs()))
}

/// How closely a norm is wanted: to eleven digits of it and of the gap, where rounding allows.
fn resolution(norm: f64) -> f64 {
    norm * (1e-11 * (1.0 - norm)).max(4.0 * f64::EPSILON)
}

/// Whether bound·I − sign·S is positive definite.
fn is_below(matrix: &Mat<f64>, sign: f64, bound: f64) -> bool {
    let (n, threads) = (matrix.nrows(), faer::get_global_parallelism());
    let mut shifted = matrix * faer::Scale(-sign);
    (0..n).for_each(|index| shifted[(index, index)] += bound);
    let mut scratch =
        MemBuffer::new(cholesky_in_place_scratch::<f64>(n, threads, Default::default()));
    let stack = MemStack::new(&mut scratch);
    cholesky_in_place(shifted.as_mut(), Default::default(), threads, stack, Default::default())
        .is_ok()
}

/// The largest eigenvalue in size, from below, if it settles within `limit` products.
fn lanczos(size: usize, limit: usize, apply: impl Fn(&Col<f64>) -> Col<f64>) -> Option<f64> {
    // Any start will do that has no symmetry in common with the chain.
    let start = Col::from_fn(size, |index| ((index * index + 1) as f64).sin());
    let (mut vector, mut previous) = (&start / start.norm_l2(), Col::zeros(size));
    let (mut tridiagonal, mut coupling) = (Vec::new(), 0.0);
    let (mut estimate, mut next_check) = (0.0, 8);
    for step in 1..=limit {
        let mut image = apply(&vector) - coupling * &previous;
        let diagonal: f64 = vector.transpose() * &image;
        image -= diagonal * &vector;
        tridiagonal.push([diagonal, coupling]);
        coupling = image.norm_l2();
        if step == next_check || coupling < 1e-150 {
            let improved = tridiagonal_norm(&tridiagonal);
            if improved - estimate <= resolution(improved) || coupling < 1e-150 {
                return Some(improved);
            }
            (estimate, next_check) = (improved, step + 6 + step / 16);
        }
        previous = std::mem::replace(&mut vector, image / coupling);
    }
    None
}

/// The norm of a tridiagonal matrix given as [diagonal, coupling to the row before], by Sturm's test.
fn tridiagonal_norm(rows: &[[f64; 2]]) -> f64 {
    let is_exceeded = |bound: f64| {
        let (mut upper, mut lower) = (1.0, 1.0);
        rows.iter().any(|[diagonal, coupling]| {
            upper = bound - diagonal - coupling * coupling / upper;
            lower = bound + diagonal - coupling * coupling / lower;
            upper <= 0.0 || lower <= 0.0
        })
    };
    last_true(0.0, 2.0, is_exceeded)
}
