//! Any text as a model file, compiled if it is one.
#![no_main]

use tailbound::model::Model;
use tailbound::tape::Tape;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(model) = Model::parse(text) {
        let (mut graph, log_weight) = model.log_weight(model.natural_law().as_ref());
        let mut roots = vec![model.restrict(&mut graph, log_weight, None)];
        roots.extend(model.expectations().iter().map(|expectation| expectation.node));
        let _ = Tape::compile(&graph, model.dimension(), &roots);
    }
});
