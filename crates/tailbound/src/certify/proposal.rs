//! Proposals fitted to rough draws. Nothing here needs to be right: each is then put to the proof.

use super::round_to;
use super::space::{Patch, Region};
use crate::model::{Distribution, Factor};

/// From light to heavy. Tails as heavy as the target's are often exactly one of these.
const DEGREES: [f64; 11] = [30.0, 12.0, 7.0, 5.0, 4.0, 3.0, 2.0, 1.5, 1.0, 0.5, 0.25];
const WIDTHS: [f64; 8] = [0.6, 0.75, 0.9, 1.0, 1.15, 1.35, 1.7, 2.5];
/// The most coordinates that get a full scale matrix, or a factor each.
const MOST_FITTED: usize = 12;

/// A law, and the highest log weight that it was seen to give.
pub(super) struct Candidate {
    pub factors: Vec<Factor>,
    pub estimate: f64,
}

/// Points in the bulk, far out and close to the limits, where a weight may be large.
pub(super) fn probes(region: &Region) -> Vec<Vec<f64>> {
    if region.cost() > 20_000 {
        return Vec::new();
    }
    let axes = 0..region.dimension();
    let Some(places) = axes.clone().map(|axis| region.placement(axis)).collect::<Option<Vec<_>>>()
    else {
        return Vec::new();
    };
    let centre: Vec<f64> = places.iter().map(|place| place.0).collect();
    let mut points: Vec<Vec<f64>> =
        region.draws.iter().take(100).cloned().chain([centre.clone()]).collect();
    let mut rays: Vec<Vec<f64>> = region.draws.iter().take(12).cloned().collect();
    let moved = |axis: usize, to: f64| [&centre[..axis], &[to], &centre[axis + 1..]].concat();
    for axis in axes.take(MOST_FITTED) {
        let ((middle, spread), range) = (places[axis], region.axes[axis].range());
        rays.extend([moved(axis, middle - spread), moved(axis, middle + spread)]);
        for limit in [range.lo(), range.hi()].into_iter().filter(|limit| limit.is_finite()) {
            points.extend([1e-2, 1e-10].map(|share| moved(axis, limit + share * (middle - limit))));
        }
    }
    for (ray, stretch) in rays
        .iter()
        .flat_map(|ray| [2.0, 3.0, 5.0, 10.0, 40.0, 1e3, 1e8].map(|stretch| (ray, stretch)))
    {
        points.push(
            ray.iter().zip(&centre).map(|(x, centre)| centre + stretch * (x - centre)).collect(),
        );
    }
    points
}

/// The form of one factor, whose width and degrees of freedom are still free.
enum Form {
    Bell {
        first: usize,
        location: Vec<f64>,
        whitening: Vec<Vec<f64>>,
    },
    /// For a density with a pole at 0.
    Gamma {
        axis: usize,
        shape: f64,
        mean: f64,
    },
}

impl Form {
    fn factor(&self, degrees: f64, width: f64) -> Factor {
        let short = |value: f64| round_to(value, value.abs() / 1e4);
        match self {
            Self::Bell { location, whitening, .. } if location.len() == 1 => {
                Factor::Scalar(Distribution::StudentT {
                    degrees,
                    location: location[0],
                    scale: short(width / whitening[0][0]),
                })
            }
            Self::Bell { location, whitening, .. } => {
                let whitening = whitening
                    .iter()
                    .map(|row| row.iter().map(|entry| short(entry / width)).collect())
                    .collect();
                Factor::StudentT { degrees, location: location.clone(), whitening }
            }
            &Self::Gamma { shape, mean, .. } => Factor::Scalar(Distribution::Gamma {
                shape,
                rate: short(shape / mean / width.powi(2)),
            }),
        }
    }

    /// What the density depends on at a point.
    fn distance(&self, point: &[f64]) -> f64 {
        match self {
            Self::Bell { first, location, whitening } => {
                squared_distance(&point[*first..], location, whitening)
            }
            Self::Gamma { axis, .. } => point[*axis],
        }
    }

    fn log_density(&self, degrees: f64, width: f64) -> Box<dyn Fn(f64) -> f64> {
        match self {
            Self::Bell { whitening, .. } => {
                let (size, power) =
                    (whitening.len() as f64, (degrees + whitening.len() as f64) / 2.0);
                let determinant: f64 =
                    whitening.iter().map(|row| (row[row.len() - 1] / width).ln()).sum();
                let constant = pxfm::f_lgamma(power)
                    - pxfm::f_lgamma(degrees / 2.0)
                    - size / 2.0 * (degrees * std::f64::consts::PI).ln()
                    + determinant;
                Box::new(move |square| {
                    constant - power * (1.0 + square / (width * width * degrees)).ln()
                })
            }
            &Self::Gamma { shape, mean, .. } => {
                let rate = shape / mean / width.powi(2);
                let constant = shape * rate.ln() - pxfm::f_lgamma(shape);
                Box::new(move |x| constant + (shape - 1.0) * x.ln() - rate * x)
            }
        }
    }
}

fn squared_distance(point: &[f64], location: &[f64], whitening: &[Vec<f64>]) -> f64 {
    let whitened = |row: &Vec<f64>| {
        row.iter()
            .zip(point)
            .zip(location)
            .map(|((entry, x), centre)| entry * (x - centre))
            .sum::<f64>()
    };
    whitening.iter().map(|row| whitened(row).powi(2)).sum()
}

/// The inverse of a Cholesky factor, by orthogonalising the coordinates one after another.
fn whiten(scatter: &[Vec<f64>]) -> Option<Vec<Vec<f64>>> {
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for (axis, own) in scatter.iter().enumerate() {
        let (mut row, mut variance) = ([vec![0.0; axis], vec![1.0]].concat(), own[axis]);
        for earlier in &rows {
            let covariance: f64 = earlier.iter().zip(own).map(|(x, y)| x * y).sum();
            if covariance.powi(2) > 0.01 * variance {
                row.iter_mut().zip(earlier).for_each(|(entry, other)| *entry -= covariance * other);
                variance -= covariance.powi(2);
            }
        }
        (variance > 1e-12 * own[axis] && variance < 1e200).then_some(())?;
        rows.push(row.iter().map(|entry| entry / variance.sqrt()).collect());
    }
    Some(rows)
}

/// A few steps of EM for a Student t with five degrees of freedom, over consecutive axes.
fn bell(region: &Region, first: usize, size: usize) -> Option<Form> {
    let places: Vec<(f64, f64)> =
        (first..first + size).map(|axis| region.placement(axis)).collect::<Option<_>>()?;
    let mut location: Vec<f64> = places.iter().map(|place| place.0).collect();
    let mut whitening: Vec<Vec<f64>> =
        (0..size).map(|axis| [vec![0.0; axis], vec![places[axis].1.recip()]].concat()).collect();
    for _ in 0..4 {
        let weigh = |draw: &Vec<f64>| {
            (5.0 + squared_distance(&draw[first..], &location, &whitening)).recip()
        };
        let weights: Vec<f64> = region.draws.iter().map(weigh).collect();
        let mean = |of: &dyn Fn(&[f64]) -> f64| {
            region
                .draws
                .iter()
                .zip(&weights)
                .map(|(draw, weight)| weight * of(&draw[first..]))
                .sum::<f64>()
                / weights.iter().sum::<f64>()
        };
        location = (0..size).map(|axis| mean(&|draw| draw[axis])).collect();
        let row = |i: usize| {
            (0..=i)
                .map(|j| mean(&|draw| (draw[i] - location[i]) * (draw[j] - location[j])))
                .collect()
        };
        whitening = whiten(&(0..size).map(row).collect::<Vec<_>>())?;
    }
    let finest = |axis: usize| {
        whitening[axis..].iter().map(|row| row[axis].abs()).fold(0.0, f64::max).recip()
    };
    let location = (0..size).map(|axis| round_to(location[axis], finest(axis) / 10.0)).collect();
    Some(Form::Bell { first, location, whitening })
}

/// One scale for all axes about a round centre, which keeps a spherical target's symmetry.
fn sphere(region: &Region) -> Option<Form> {
    let places: Vec<(f64, f64)> =
        (0..region.dimension()).map(|axis| region.placement(axis)).collect::<Option<_>>()?;
    let spread = places.iter().map(|place| place.1).sum::<f64>() / places.len() as f64;
    let location = region.symmetry()?;
    let whitening =
        (0..places.len()).map(|axis| [vec![0.0; axis], vec![1.0 / spread]].concat()).collect();
    Some(Form::Bell { first: 0, location, whitening })
}

/// A gamma law with the density's order at 0, if that is a pole on the axis's lower limit.
fn gamma(region: &Region, patch: &Patch, axis: usize) -> Option<Form> {
    let draw = region.draws.first().filter(|_| region.axes[axis].range().lo() == 0.0)?;
    let mean = region.draws.iter().map(|draw| draw[axis]).sum::<f64>() / region.draws.len() as f64;
    let at = |share: f64| {
        Some(patch.at(&[&draw[..axis], &[share * mean], &draw[axis + 1..]].concat())?.0.middle())
    };
    let shape = 1.0 + (at(1e-30)? - at(1e-40)?) / 1e10_f64.ln();
    let shape = ((shape + 1e-7) * 1000.0).floor() / 1000.0;
    (shape > 0.0 && shape < 1.0 && mean > 0.0).then_some(Form::Gamma { axis, shape, mean })
}

/// Candidates for a group whose coordinates have these positions in the model.
pub(super) fn fit(region: &Region, coordinates: &[usize], probes: &[Vec<f64>]) -> Vec<Candidate> {
    let (patch, dimension) = (Patch::new(region.clone()), region.dimension());
    let heights: Vec<(&Vec<f64>, f64)> =
        probes.iter().filter_map(|point| Some((point, patch.at(point)?.0.lo()))).collect();
    if heights.is_empty() {
        return Vec::new();
    }
    let mut families: Vec<Option<Vec<Form>>> = Vec::new();
    if (2..=200).contains(&dimension) && coordinates[dimension - 1] - coordinates[0] < dimension {
        families.push(sphere(region).map(|form| vec![form]));
    }
    if dimension <= MOST_FITTED {
        let has_pole: Vec<bool> =
            (0..dimension).map(|axis| gamma(region, &patch, axis).is_some()).collect();
        let form = |run: &[usize]| {
            gamma(region, &patch, run[0]).or_else(|| bell(region, run[0], run.len()))
        };
        let axes: Vec<usize> = (0..dimension).collect();
        let runs: Vec<_> = axes
            .chunk_by(|&one, &next| {
                coordinates[one] + 1 == coordinates[next] && !has_pole[one] && !has_pole[next]
            })
            .collect();
        families.push(runs.iter().copied().map(form).collect());
        if runs.len() < dimension {
            families.push(axes.chunks(1).map(form).collect());
        }
    }
    let mut candidates = Vec::new();
    for forms in families.into_iter().flatten() {
        let distances: Vec<Vec<f64>> = heights
            .iter()
            .map(|(point, _)| forms.iter().map(|form| form.distance(point)).collect())
            .collect();
        let has_degrees = forms.iter().any(|form| matches!(form, Form::Bell { .. }));
        for &degrees in &DEGREES[..if has_degrees { DEGREES.len() } else { 1 }] {
            let estimate = |width: f64| {
                let densities: Vec<_> =
                    forms.iter().map(|form| form.log_density(degrees, width)).collect();
                let density = |distances: &Vec<f64>| {
                    densities
                        .iter()
                        .zip(distances)
                        .map(|(density, &distance)| density(distance))
                        .sum::<f64>()
                };
                heights
                    .iter()
                    .zip(&distances)
                    .map(|(height, distances)| height.1 - density(distances))
                    .fold(f64::NEG_INFINITY, f64::max)
            };
            let best = WIDTHS
                .iter()
                .map(|&width| (estimate(width), width))
                .min_by(|x, y| x.0.total_cmp(&y.0));
            // Light tails suffer most from what the probes have missed.
            let candidate = |(estimate, width): (f64, f64)| Candidate {
                factors: forms.iter().map(|form| form.factor(degrees, width)).collect(),
                estimate: estimate + degrees / 300.0,
            };
            candidates.extend(best.filter(|best| best.0.is_finite()).map(candidate));
        }
    }
    candidates
}
