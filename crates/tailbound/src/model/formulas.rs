//! The `[model]` and `[expect]` sections.

use indexmap::IndexMap;

use super::document::Entry;
use super::{Expectation, MAX_DIMENSION, Names, element_names};
use crate::expr::{Binary, Node, NodeId, Shape, Syntax, Value};
use crate::{Result, did_you_mean};

pub(super) struct Formulas {
    pub log_density: NodeId,
    pub constraints: Vec<NodeId>,
    pub expectations: Vec<Expectation>,
    pub warnings: Vec<String>,
}

pub(super) fn read(model: &Entry, expect: &Entry, names: &mut Names) -> Result<Formulas> {
    let (mut definitions, mut conditions) = (IndexMap::new(), Vec::new());
    for entry in model.entries()? {
        if entry.name == "constraints" {
            conditions =
                entry.one_or_many().iter().map(Entry::expression).collect::<Result<_>>()?;
        } else if !did_you_mean(entry.name, ["constraints"]).is_empty()
            && entry.name.to_lowercase().starts_with("constr")
        {
            // Taken for a definition, it would leave the model without its constraints.
            return Err(entry.unknown_key(&["constraints"]));
        } else {
            names.reserve(entry.name, &entry.key_place())?;
            definitions.insert(entry.name, entry.expression()?);
        }
    }
    let Some(density) = definitions.get("log_density") else {
        let entries = model.entries()?;
        let close = |entry: &&Entry| !did_you_mean(entry.name, ["log_density"]).is_empty();
        return Err(match entries.iter().find(close) {
            Some(entry) => entry.unknown_key(&["log_density"]),
            None => model.key_place().error("[model] needs `log_density`; \"0\" leaves the priors"),
        });
    };
    define(&definitions, names)?;
    let log_density = lower(density, names)?;
    if let Shape::Vector(length) = names.graph.shape(log_density) {
        let message = format!("`log_density` is a vector of {length}; put `sum(...)` around it");
        return Err(density.source.error(message));
    }

    let mut constraints = Vec::new();
    for condition in &conditions {
        constraints.push(lower_constraint(condition, names)?);
    }
    let (mut expectations, mut integrands) = (Vec::new(), Vec::new());
    for entry in expect.entries()? {
        integrands.push(entry.expression()?);
        let whole = lower(&integrands[integrands.len() - 1], names)?;
        let shape = names.graph.shape(whole);
        if expectations.len() + shape.length() > MAX_DIMENSION {
            return Err(entry.error(format!("a model may have {MAX_DIMENSION} expectations")));
        }
        for (position, name) in element_names(entry.name, shape).into_iter().enumerate() {
            let node = match shape {
                Shape::Scalar => whole,
                Shape::Vector(_) => names.graph.add(Node::Element(whole, position)),
            };
            expectations.push(Expectation { name, node, declared: None });
        }
    }
    if expectations.is_empty() {
        return Err(expect.key_place().error("[expect] is empty; add a line such as `f = \"x\"`"));
    }

    let all = definitions.values().chain(&conditions).chain(&integrands);
    let used: std::collections::HashSet<&str> =
        all.flat_map(Syntax::names).map(|(name, _)| name).chain(["log_density"]).collect();
    let unused = definitions.keys().filter(|name| !used.contains(**name));
    let warnings = unused.map(|name| format!("`{name}` is defined but never used.")).collect();
    Ok(Formulas { log_density, constraints, expectations, warnings })
}

fn lower(syntax: &Syntax, names: &mut Names) -> Result<NodeId> {
    names.graph.lower(syntax, &names.scope)?.node().map_err(|reason| syntax.source.error(reason))
}

fn lower_constraint(syntax: &Syntax, names: &mut Names) -> Result<NodeId> {
    let id = lower(syntax, names)?;
    if !names.graph.is_condition(id) {
        return Err(syntax.source.error("a constraint is a comparison, such as `sum(x) <= 1`"));
    }
    if let Node::Binary(Binary::Equal, x, _) = *names.graph.node(id)
        && !names.graph.is_condition(x)
        && !names.graph.is_constant(id)
    {
        let message = "an equality leaves no volume to sample; solve it for one parameter";
        return Err(syntax.source.error(message));
    }
    Ok(id)
}

/// Lowers the definitions, each after those that it reads.
fn define(definitions: &IndexMap<&str, Syntax>, names: &mut Names) -> Result<()> {
    // Listing the names at once lets a misspelling of a later one get its suggestion.
    for name in definitions.keys() {
        names.scope.insert((*name).to_owned(), Value::Unusable(String::new()));
    }
    let (mut entered, mut done) = (vec![false; definitions.len()], vec![false; definitions.len()]);
    for first in 0..definitions.len() {
        let mut path = vec![(first, definitions[first].names())];
        while let Some((current, reads)) = path.last_mut() {
            let current = *current;
            entered[current] = true;
            let pending = reads.find_map(|(name, place)| {
                definitions.get_index_of(name).filter(|&at| !done[at]).map(|at| (at, name, place))
            });
            match pending {
                Some((next, name, place)) if entered[next] => {
                    return Err(place.error(format!("`{name}` is defined in terms of itself")));
                }
                Some((next, ..)) => path.push((next, definitions[next].names())),
                None => {
                    let (name, syntax) = definitions.get_index(current).expect("it is listed");
                    names.scope[*name] = names.graph.lower(syntax, &names.scope)?;
                    done[current] = true;
                    path.pop();
                }
            }
        }
    }
    Ok(())
}
