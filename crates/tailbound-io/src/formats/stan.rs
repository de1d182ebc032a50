//! What the comments and sampler columns of a Stan CSV file say about its rows.

use tailbound::draws::Origin;

/// The settings of a run of CmdStan or RStan.
#[derive(Default)]
pub(super) struct Run {
    /// Whether Stan's own comments are present, so that a missing footer means something.
    pub configured: bool,
    pub origin: Origin,
    /// Rows of warm-up at the top of the table.
    pub warmup_rows: usize,
    /// Rows that a finished run has after them.
    pub kept_rows: Option<usize>,
    pub max_depth: Option<f64>,
    /// Variational inference puts its mean in the first row.
    pub leads_with_mean: bool,
}

impl Run {
    pub(super) fn new(preamble: &[String], columns: &[String]) -> Self {
        // Keys repeat in later sections, and the first is the sampler's.
        let setting = |key: &str| {
            let mut pairs = preamble.iter().filter_map(|line| line.split_once('='));
            pairs.find(|(name, _)| name.trim() == key)?.1.split_whitespace().next()
        };
        let number = |key: &str| setting(key)?.parse::<f64>().ok().map(|number| number as usize);
        let has = |name: &str| columns.iter().any(|column| column == name);
        let configured = ["stan_version_major", "num_samples", "save_warmup", "sampler_t"]
            .iter()
            .any(|key| setting(key).is_some());

        let method = match setting("method").filter(|_| configured) {
            Some("sample" | "sampling" | "generate_quantities") => None,
            Some(method) => Some(method),
            None if has("log_g__") => Some("variational"),
            None if has("lp_approx__") => Some("pathfinder"),
            None if has("log_q__") => Some("laplace"),
            None => None,
        };
        if let Some(method) = method {
            return Self {
                configured,
                origin: Origin::NotMcmc { method: method.to_owned() },
                leads_with_mean: configured && method == "variational",
                ..Self::default()
            };
        }
        if !configured || setting("method") == Some("generate_quantities") {
            return Self { configured, ..Self::default() };
        }
        let thin = number("thin").unwrap_or(1).max(1);
        let warmup = number("num_warmup").or(number("warmup")).unwrap_or(0);
        let kept = number("num_samples").or_else(|| number("iter")?.checked_sub(warmup));
        // Without a step size this is `fixed_param`, which writes no warm-up whatever is set.
        let is_fixed = setting("algorithm")
            .is_some_and(|name| name.eq_ignore_ascii_case("fixed_param"))
            || (has("accept_stat__") && !has("stepsize__"));
        let saved = setting("save_warmup")
            .is_some_and(|flag| flag == "1" || flag.eq_ignore_ascii_case("true"));
        Self {
            configured,
            warmup_rows: if saved && !is_fixed { warmup.div_ceil(thin) } else { 0 },
            kept_rows: kept.map(|kept| kept.div_ceil(thin)),
            max_depth: number("max_depth").or(number("max_treedepth")).map(|depth| depth as f64),
            ..Self::default()
        }
    }
}

/// Whether these are the columns of a diagnostic file: parameters, momenta and gradients.
pub(super) fn is_diagnostic(columns: &[String]) -> bool {
    let model: Vec<&String> = columns.iter().filter(|name| !name.ends_with("__")).collect();
    let size = model.len() / 3;
    size > 0
        && model.len() == 3 * size
        && (0..size).all(|at| {
            model[size + at].strip_prefix("p_") == Some(model[at])
                && model[2 * size + at].strip_prefix("g_") == Some(model[at])
        })
}
