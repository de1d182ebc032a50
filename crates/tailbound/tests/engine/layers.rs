//! Modules import one way.

use std::path::{Path, PathBuf};

/// What each module may import, besides `error`, `evidence` and `quantity`.
///
/// Two absences matter most. `certify` has neither `lanes` nor `tape`, so nothing approximate can
/// enter a proof. `bound` has no `summary`, so a fitted tail cannot pass for a known one.
const ALLOWED: &[(&str, &[&str])] = &[
    ("numeric", &[]),
    ("interval", &[]),
    ("lanes", &[]),
    ("expr", &[]),
    ("draws", &[]),
    ("bound", &["numeric"]),
    ("model", &["expr"]),
    ("tape", &["expr", "lanes"]),
    ("spectral", &["numeric"]),
    ("summary", &["numeric", "lanes", "draws"]),
    ("plan", &["bound", "numeric", "spectral"]),
    ("certify", &["model", "expr", "interval", "bound", "numeric"]),
    ("sample", &["model", "expr", "tape", "lanes", "numeric"]),
    ("check", &["draws", "summary", "expr", "bound", "plan", "numeric"]),
    (
        "estimate",
        &[
            "model", "expr", "certify", "sample", "lanes", "summary", "bound", "plan", "numeric",
            "draws",
        ],
    ),
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

#[test]
fn modules_import_only_from_lower_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let modules: Vec<&str> = ALLOWED.iter().map(|(name, _)| *name).chain(["report"]).collect();
    let mut faults = Vec::new();
    for (module, allowed) in ALLOWED {
        for file in sources(&root.join(module)) {
            let text = std::fs::read_to_string(&file).unwrap();
            for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
                for other in
                    modules.iter().filter(|other| *other != module && !allowed.contains(other))
                {
                    let mut paths = line.split("crate::").skip(1);
                    let names = |path: &str| {
                        path.split([':', ',', '{', '}', ';', ' ']).any(|word| word == *other)
                    };
                    if paths.any(|path| {
                        path.starts_with(&format!("{other}::"))
                            || path.starts_with('{') && names(path)
                    }) {
                        faults.push(format!("{}: {line}", file.display()));
                    }
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
