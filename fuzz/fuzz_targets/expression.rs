//! Any text as an expression over columns of draws.
#![no_main]

use tailbound::expr::ColumnExpression;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(expression) = ColumnExpression::parse("--expr", text) {
        let _ = expression.evaluate(&[("x[1]", &[1.0]), ("x[2]", &[-2.0]), ("y", &[0.0])]);
    }
});
