//! The plain phantom-visit interval, written apart from the library as a baseline for widths and
//! unbounded shares: one threshold rule, and each tail fitted alone.

const Z: f64 = 1.959_963_984_540_054;

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<8>(), b[..length].as_chunks::<8>());
    let sums = (a.iter().zip(b))
        .fold([0.0; 8], |sums, (a, b)| std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]));
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// For chains of even length.
fn autocorrelation_time(values: &[f64], chains: usize) -> f64 {
    let half = values.len() / chains / 2;
    let means: Vec<f64> = values.chunks(half).map(mean).collect();
    let centred: Vec<Vec<f64>> = values
        .chunks(half)
        .zip(&means)
        .map(|(x, mean)| x.iter().map(|x| x - mean).collect())
        .collect();
    let covariance =
        |lag| centred.iter().map(|x| dot(x, &x[lag..])).sum::<f64>() / values.len() as f64;
    let (variance, overall) = (covariance(0), mean(&means));
    let between = means.iter().map(|mean| (mean - overall).powi(2)).sum::<f64>();
    let total = variance + between / (means.len() - 1) as f64;
    let within = variance * half as f64 / (half - 1) as f64;
    let rho = |lag| if lag == 0 { 1.0 } else { 1.0 - (within - covariance(lag)) / total };
    let pairs = (0..half - 1).step_by(2).scan(f64::INFINITY, |least, lag| {
        let pair = rho(lag) + rho(lag + 1);
        *least = least.min(pair);
        (pair > 0.0).then_some(*least)
    });
    (2.0 * pairs.sum::<f64>() - 1.0).max(1.0 / (values.len() as f64).log10())
}

/// Zhang and Stephens' (shape, scale).
fn fit_pareto(y: &[f64]) -> (f64, f64) {
    let log_product =
        |theta: f64, run: &[f64]| run.iter().map(|y| 1.0 + theta * y).product::<f64>().ln();
    let shape =
        |theta| y.chunks(24).map(|run| log_product(theta, run)).sum::<f64>() / y.len() as f64;
    let points = 30 + y.len().isqrt();
    let grid: Vec<(f64, f64)> = (0..points)
        .map(|j| ((points as f64 / (j as f64 + 0.5)).sqrt() - 1.0) / (3.0 * y[y.len() / 4]))
        .map(|theta| theta - 1.0 / y[y.len() - 1])
        .map(|theta| (theta, shape(theta)))
        .filter(|&(_, shape)| shape >= -0.5 && shape != 0.0)
        .map(|(theta, shape)| (theta, y.len() as f64 * ((theta / shape).ln() - shape)))
        .collect();
    let peak = grid.iter().map(|point| point.1).fold(f64::NEG_INFINITY, f64::max);
    let weights = || grid.iter().map(|&(theta, likelihood)| (theta, (likelihood - peak).exp()));
    let theta = weights().map(|(t, w)| t * w).sum::<f64>() / weights().map(|(_, w)| w).sum::<f64>();
    (shape(theta), shape(theta) / theta)
}

/// The phantom of the right tail of centred draws.
fn phantom(x: &[f64], chains: usize) -> f64 {
    let n = x.len() as f64;
    let mut k = (n / 5.0).min(3.0 * n.powf(2.0 / 3.0)) as usize;
    let mut all = x.to_vec();
    all.select_nth_unstable_by(x.len() - k - 1, f64::total_cmp);
    let top = &mut all[x.len() - k - 1..];
    top.sort_unstable_by(f64::total_cmp);
    let (last, high) = (k, top[k - k / 4]);
    let marks: Vec<f64> = x.iter().map(|&x| f64::from(x > high || x == top[last])).collect();
    let tau = autocorrelation_time(&marks, chains).max(1.0);
    // Each fit is (threshold, shape, scale, visits).
    let mut fits: Vec<[f64; 4]> = Vec::new();
    loop {
        let above = &top[top.partition_point(|&x| x <= top[last - k])..];
        if above.is_empty() || !fits.is_empty() && (above.len() as f64) < 10.0 * tau {
            break;
        }
        let next = above.iter().find(|&&x| x > above[0]).unwrap_or(&f64::INFINITY);
        let half = (next - above[0]).min(above[0] - top[last - k]) / 2.0;
        let (shape, scale) =
            fit_pareto(&above.iter().map(|x| x - above[0] + half).collect::<Vec<_>>());
        fits.push([above[0] - half, shape, scale, above.len() as f64 / tau]);
        k = above.len() / 2;
    }
    let at = |fit: &[f64; 4], z: f64| (1.0 + fit[1]) * (z / fit[3].sqrt()).exp() - 1.0;
    let stands = |&i: &usize| {
        fits[i + 1..].iter().all(|h| at(h, -4.0) <= fits[i][1].max(0.0) && fits[i][1] <= at(h, 4.0))
    };
    let Some(fit) = (0..fits.len()).find(stands).map(|i| fits[i]) else {
        return top[last].max(0.0) * tau / n;
    };
    let (shape, [threshold, estimate, scale, visits]) = (at(&fit, Z), fit);
    let scale = scale * (1.0 + estimate) / (1.0 + shape);
    let beyond = threshold + scale * (visits.max(1.0).powf(shape) / (1.0 - shape) - 1.0) / shape;
    if shape >= 1.0 { f64::INFINITY } else { beyond.max(0.0) * tau / n }
}

/// The lower and upper limit at 95%.
pub fn interval(values: &[f64], chains: usize) -> [f64; 2] {
    let (centre, n) = (mean(values), values.len() as f64);
    let right: Vec<f64> = values.iter().map(|x| x - centre).collect();
    let left: Vec<f64> = right.iter().map(|x| -x).collect();
    let usual =
        Z * (dot(&right, &right) / (n - 1.0) * autocorrelation_time(&right, chains) / n).sqrt();
    [centre - usual - phantom(&left, chains), centre + usual + phantom(&right, chains)]
}
