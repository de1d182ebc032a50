//! Functions written in the caller's own language.

use std::fmt;

use crate::Result;

/// Scalar functions of the parameters that a model's formulas can use by name, for a density or an
/// integrand that no formula can express. They are called only inside the support.
///
/// Nothing can be proved about them, so results are `declared` or `estimated`.
///
/// ```
/// use std::sync::Arc;
/// use tailbound::estimate::{Job, Options, Target};
/// use tailbound::model::{Functions, Model};
///
/// struct Gaussian;
///
/// impl Functions for Gaussian {
///     fn names(&self) -> Vec<String> {
///         vec!["energy".into(), "square".into()]
///     }
///
///     fn evaluate(&self, point: &[f64], values: &mut [f64]) {
///         values.copy_from_slice(&[point[0].powi(2) / 2.0, point[0].powi(2)]);
///     }
/// }
///
/// let text = r#"
///     parameters.x = {}
///     model.log_density = "-energy"
///     expect.variance = "square"
/// "#;
/// let model = Model::with_functions(text, Arc::new(Gaussian))?;
/// let options = Options { target: Target::Steps(1_000_000), ..Options::default() };
/// let variance = &Job::new(model, &options, &())?.run(&())?.results[0];
/// assert!((variance.estimate - 1.0).abs() < 0.02);
/// # Ok::<(), tailbound::Error>(())
/// ```
pub trait Functions: Send + Sync {
    /// The name of each function.
    fn names(&self) -> Vec<String>;

    /// Writes each function's value at a point, whose coordinates are the parameters' in order.
    fn evaluate(&self, point: &[f64], values: &mut [f64]);

    /// Evaluates at `count` points, at least one. `points` and `values` hold one row for each.
    /// Override this where many points at once are cheaper, or where evaluation can fail.
    ///
    /// # Errors
    /// Any error ends the run, and is returned from it.
    fn evaluate_many(&self, count: usize, points: &[f64], values: &mut [f64]) -> Result<()> {
        let rows = values.chunks_mut(values.len() / count);
        for (point, values) in points.chunks(points.len() / count).zip(rows) {
            self.evaluate(point, values);
        }
        Ok(())
    }
}

impl fmt::Debug for dyn Functions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Functions").field(&self.names()).finish()
    }
}
