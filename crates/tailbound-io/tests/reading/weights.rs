//! Weights are honoured or refused by name.

use tailbound::draws::Weights;
use tailbound_io::{ReadOptions, WeightColumn, WeightKind};

use crate::support::*;

#[test]
fn repeat_counts_are_expanded_whatever_is_selected() {
    let options = ReadOptions { weights: WeightColumn::Named("weight".into()), ..only(&["x"]) };
    let draws = try_text("x,weight,y\n1,3,0\n2,0,0\n4,1,0\n", &options).unwrap();
    assert_eq!((values(&draws, "x"), &draws.context().weights), (&[1.0, 1.0, 1.0, 4.0][..], &None));
    said(&draws.context().notes, "repeat counts");
}

#[test]
fn block_weights_weight_the_mean() {
    let draws =
        text("#  index  LocalEnergy  BlockWeight\n 0  -21.497437216  32\n 1  -21.533011570  12\n");
    let Some(Weights::Block(weights)) = &draws.context().weights else {
        panic!("no block weights")
    };
    let weighted: f64 = values(&draws, "LocalEnergy")
        .iter()
        .zip(weights)
        .map(|(x, weight)| x * weight / 44.0)
        .sum();
    assert!((weighted + 21.507139).abs() < 1e-6);
    said(&draws.context().notes, "block weights");
}

#[test]
fn log_weights_follow_their_rows_and_do_not_overflow() {
    let draws = text("x,.log_weight,.chain\n1,5000,2\n2,-Inf,1\n3,4999,2\n4,5000,1\n");
    assert_eq!(values(&draws, "x"), [2.0, 4.0, 1.0, 3.0]);
    assert_eq!(
        draws.context().weights,
        Some(Weights::Importance(vec![0.0, 1.0, 1.0, (-1_f64).exp()]))
    );
}

#[test]
fn options_settle_what_a_name_leaves_open() {
    let table = "x,weight,n\n1,0.5,2\n2,0.25,1\n";
    let with = |weights, weight_kind| {
        try_text(table, &ReadOptions { weights, weight_kind, ..ReadOptions::default() })
    };
    refused(with(WeightColumn::Customary, None), &["--weights weight or --weights none"]);
    let named = with(WeightColumn::Named("weight".into()), None).unwrap();
    assert_eq!(named.context().weights, Some(Weights::Importance(vec![0.5, 0.25])));
    assert_eq!(names(&with(WeightColumn::Absent, None).unwrap()), ["x", "weight", "n"]);
    let blocks = with(WeightColumn::Named("n".into()), Some(WeightKind::Block)).unwrap();
    assert_eq!(
        (names(&blocks), &blocks.context().weights),
        (vec!["x", "weight"], &Some(Weights::Block(vec![2.0, 1.0])))
    );
    refused(with(WeightColumn::Named("wieght".into()), None), &["did you mean `weight`"]);
    refused(
        with(WeightColumn::Customary, Some(WeightKind::Repeat)),
        &["row 1", "0.5", "whole number"],
    );
}

#[test]
fn a_parameter_may_be_called_weight() {
    for table in
        ["weight,.chain\n1,1\n2,1\n", "lp__,weight\n0,1\n0,2\n", "x,weight\n0,-1\n0,-2\n0,3\n"]
    {
        assert!(
            names(&text(table)).contains(&"weight") && text(table).context().weights.is_none(),
            "{table}"
        );
    }
}

#[test]
fn impossible_weights_are_refused() {
    let refuses = |table: &str, words| refused(try_text(table, &ReadOptions::default()), words);
    let named = ReadOptions { weights: WeightColumn::Named("weight".into()), ..Default::default() };
    refused(try_text("x,weight\n1,1\n2,-1\n", &named), &["draws.csv row 2", "`weight` is -1"]);
    refuses("x,BlockWeight\n1,1\n2,NA\n", &["row 2", "`BlockWeight`"]);
    refuses("x,BlockWeight\n1,0\n2,0\n", &["all zero"]);
    refused(try_text("x,weight\n1,1e15\n", &named), &["`weight`", "limit"]);
    refuses("x,weight,log_weight\n1,1,0\n", &["`weight`, `log_weight`", "--weights"]);
}
