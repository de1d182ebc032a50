//! The `[data]` section.

use super::Names;
use super::document::Entry;
use crate::expr::{Matrix, Node, Value};
use crate::{Error, Result, did_you_mean};

/// A named piece of data.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    /// A scalar.
    Number(f64),
    /// A vector.
    Vector(Vec<f64>),
    /// A matrix.
    Matrix(Matrix),
    /// A column that holds text or gaps. Using it is an error with this message.
    Unusable(String),
}

type Columns = Vec<(String, Datum)>;

pub(super) fn read(
    section: Option<&Entry>,
    given: Columns,
    read_columns: &mut dyn FnMut(&str) -> Result<Columns>,
    names: &mut Names,
) -> Result<()> {
    let entries = section.map_or(Ok(Vec::new()), Entry::entries)?;
    let (files, values): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.name == "file");
    for file in files.iter().flat_map(|entry| entry.one_or_many()) {
        for (name, datum) in read_file(&file, read_columns)? {
            names.reserve(&name, &file.key_place())?;
            define(name, datum, names);
        }
    }
    // Data given by the caller replace what the file says.
    let replaced: Vec<String> = given.iter().map(|(name, _)| name.clone()).collect();
    for (name, datum) in given {
        define(name, datum, names);
    }
    let (tables, inline): (Vec<&Entry>, Vec<_>) = values.iter().partition(|entry| entry.is_table());
    for entry in inline.into_iter().chain(tables) {
        if replaced.iter().any(|name| name == entry.name) {
            continue;
        }
        names.reserve(entry.name, &entry.key_place())?;
        let datum = if entry.is_table() {
            read_matrix(entry, read_columns, names)?
        } else {
            read_inline(entry)?
        };
        define(entry.name.to_owned(), datum, names);
    }
    Ok(())
}

fn read_file(
    entry: &Entry,
    read_columns: &mut dyn FnMut(&str) -> Result<Columns>,
) -> Result<Columns> {
    read_columns(entry.text()?).map_err(|error| entry.error(error.to_string()))
}

fn define(name: String, datum: Datum, names: &mut Names) {
    let finite = |values: &[f64]| values.iter().all(|value| value.is_finite());
    let value = match datum {
        Datum::Number(value) if value.is_finite() => Value::Node(names.graph.number(value)),
        Datum::Vector(values) if values.is_empty() => Value::Unusable(format!("`{name}` is empty")),
        Datum::Vector(values) if finite(&values) => {
            Value::Node(names.graph.add(Node::Data(values.into())))
        }
        Datum::Matrix(matrix) if (0..matrix.rows()).all(|row| finite(matrix.row(row))) => {
            Value::Matrix(matrix.into(), None)
        }
        Datum::Unusable(reason) => Value::Unusable(reason),
        _ => Value::Unusable(format!("`{name}` has missing or infinite values; data are finite")),
    };
    names.scope.insert(name, value);
}

fn finite_number(entry: &Entry) -> Result<f64> {
    let number = entry.number().ok().filter(|number| number.is_finite());
    number.ok_or_else(|| entry.must_be("a finite number, or an array of numbers or of rows"))
}

fn read_inline(entry: &Entry) -> Result<Datum> {
    let Some(elements) = entry.elements() else { return finite_number(entry).map(Datum::Number) };
    let Some(columns) = elements.first().and_then(Entry::elements).map(|row| row.len()) else {
        return elements.iter().map(finite_number).collect::<Result<_>>().map(Datum::Vector);
    };
    let mut values = Vec::new();
    for row in &elements {
        let cells = row.elements().filter(|cells| cells.len() == columns);
        let short = || row.error(format!("every row needs {columns} numbers, as the first has"));
        for cell in cells.ok_or_else(short)? {
            values.push(finite_number(&cell)?);
        }
    }
    Matrix::new(columns, values).map(Datum::Matrix).ok_or_else(|| entry.must_be("not empty"))
}

/// Reads `X = { file = "x.csv" }` or `X = { columns = ["a", "b"] }`, or both keys together.
fn read_matrix(
    entry: &Entry,
    read_columns: &mut dyn FnMut(&str) -> Result<Columns>,
    names: &Names,
) -> Result<Datum> {
    let [file, chosen] = entry.fields(["file", "columns"])?;
    let mut own = Names::default();
    if let Some(file) = &file {
        for (name, datum) in read_file(file, read_columns)? {
            define(name, datum, &mut own);
        }
    }
    let source = if file.is_some() { &own } else { names };
    let column = |name: &str, place: &Entry| -> Result<Vec<f64>, Error> {
        let hint = || did_you_mean(name, source.scope.keys().map(String::as_str));
        let unknown = || place.error(format!("there is no column `{name}`{}", hint()));
        let id = source.scope.get(name).ok_or_else(unknown)?.node();
        Ok(source.graph.evaluate(id.map_err(|reason| place.error(reason))?, &[]))
    };
    let columns: Vec<Vec<f64>> = match chosen {
        Some(list) => list.one_or_many().iter().map(|at| column(at.text()?, at)).collect(),
        None => own.scope.keys().map(|name| column(name, entry)).collect::<Result<_>>(),
    }?;
    let rows = columns.first().map_or(0, Vec::len);
    let matrix = Matrix::new(rows, columns.concat());
    let matrix = matrix.filter(|_| columns.iter().all(|column| column.len() == rows));
    let matrix = matrix.ok_or_else(|| entry.must_be("one or more columns of equal length"))?;
    Ok(Datum::Matrix(matrix.transposed()))
}
