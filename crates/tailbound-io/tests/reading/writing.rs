//! Saved draws come back as they were, and files appear whole.

use tailbound::draws::{Context, Draws, Variable, Weights};
use tailbound_io::{write_draws, write_file};

use crate::support::*;

#[test]
fn saved_draws_are_read_back_exactly() {
    let series = |(at, name): (usize, &str)| Variable {
        name: name.into(),
        values: vec![at as f64, 0.1 + 0.2, 1e-310, -1e200, f64::INFINITY, 1.0 / 3.0],
    };
    let all = ["weight", "iteration", "x[1]", "x[2]", "M[2,1]", "M[1,2]", "P(\"a\" > 0, b)"];
    for weights in [None, Some(Weights::Block(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]))] {
        let variables = all.into_iter().enumerate().map(series).collect();
        let draws = Draws::new(2, variables, Context { weights, ..Context::default() }).unwrap();
        let folder = Folder::new();
        for name in ["draws.csv", "draws.nc"] {
            let path = folder.file(name, "old");
            write_draws(&path, &draws).unwrap();
            let back = read(&[path]);
            assert_eq!((back.chains(), back.variables().len()), (2, all.len()), "{name}");
            assert!(all.iter().all(|name| values(&back, name) == values(&draws, name)), "{name}");
            assert_eq!(back.context().weights, draws.context().weights);
        }
    }
}

#[test]
fn writing_replaces_a_file_and_leaves_nothing_else() {
    let folder = Folder::new();
    let path = folder.file("report.html", "old and longer");
    let earlier = std::fs::File::open(&path).unwrap();
    write_file(&path, "new").unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "new");
    assert_eq!(std::io::read_to_string(earlier).unwrap(), "old and longer");
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 1);
    refused(write_file(folder.0.path().join("absent/x"), ""), &["cannot write", "absent"]);
}
