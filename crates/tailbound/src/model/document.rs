//! TOML values that know where they were written.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::expr::{Source, Syntax};
use crate::{Error, Result, did_you_mean};

pub(super) fn parse(source: &Source) -> Result<Spanned<DeValue<'_>>> {
    let table = DeTable::parse(source.text()).map_err(|error| {
        let place = source.part(error.span().unwrap_or(0..0));
        let line = source.text()[..error.span().map_or(0, |span| span.start)].rsplit('\n').next();
        let quotes = ['“', '”', '‘', '’'];
        let hint = if place.text().contains(quotes) || line.is_some_and(|l| l.contains(quotes)) {
            "; use plain quotes, \"like these\""
        } else {
            ""
        };
        place.error(format!("this is not valid TOML: {}{hint}", error.message()))
    })?;
    Ok(Spanned::new(0..0, DeValue::Table(table.into_inner())))
}

/// A value with its key.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    file: &'a Source,
    pub name: &'a str,
    key: std::ops::Range<usize>,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Entry<'a> {
    pub fn root(file: &'a Source, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { file, name: "", key: 0..0, value }
    }

    pub fn key_place(&self) -> Source {
        self.file.part(self.key.clone())
    }

    /// An error that points at the value.
    pub fn error(&self, message: impl AsRef<str>) -> Error {
        self.file.part(self.value.span()).error(message)
    }

    /// An error that says what the value must be.
    pub fn must_be(&self, requirement: &str) -> Error {
        self.error(format!("`{}` must be {requirement}", self.name))
    }

    pub fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    /// A table's entries, in the file's order.
    pub fn entries(&self) -> Result<Vec<Self>> {
        let table = self.value.get_ref().as_table();
        let table = table.ok_or_else(|| self.must_be("a table, written `{ key = value }`"))?;
        let entry = |(key, value): (&'a Spanned<std::borrow::Cow<'a, str>>, _)| Self {
            file: self.file,
            name: key.get_ref(),
            key: key.span(),
            value,
        };
        Ok(table.iter().map(entry).collect())
    }

    /// A table's entries under these keys. Any other key is an error.
    pub fn fields<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<Self>; N]> {
        let mut fields = [const { None }; N];
        for entry in self.entries()? {
            let position = keys.iter().position(|key| *key == entry.name);
            let position = position.ok_or_else(|| entry.unknown_key(&keys))?;
            fields[position] = Some(entry);
        }
        Ok(fields)
    }

    pub fn unknown_key(&self, keys: &[&str]) -> Error {
        let mut hint = did_you_mean(self.name, keys.iter().copied());
        if hint.is_empty() {
            hint = format!("; the keys here are {}", keys[..keys.len().min(12)].join(", "));
        }
        self.key_place().error(format!("unknown key `{}`{hint}", self.name))
    }

    /// An array's elements.
    pub fn elements(&self) -> Option<Vec<Self>> {
        let array = self.value.get_ref().as_array()?;
        Some(array.iter().map(|value| Self { value, ..self.clone() }).collect())
    }

    /// An array's elements, or the single value.
    pub fn one_or_many(&self) -> Vec<Self> {
        self.elements().unwrap_or_else(|| vec![self.clone()])
    }

    pub fn as_text(&self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn text(&self) -> Result<&'a str> {
        self.as_text().ok_or_else(|| self.must_be("text between quotes"))
    }

    /// A number, which may be infinite but not NaN. `true` and `false` are not numbers.
    pub fn number(&self) -> Result<f64> {
        let number = match self.value.get_ref() {
            DeValue::Float(number) => number.as_str().parse().ok(),
            DeValue::Integer(number) if number.radix() == 10 => number.as_str().parse().ok(),
            _ => None,
        };
        number.filter(|number: &f64| !number.is_nan()).ok_or_else(|| self.must_be("a number"))
    }

    /// A formula; a bare number counts as one.
    pub fn expression(&self) -> Result<Syntax> {
        let written = self.file.part(self.value.span());
        let text = match self.as_text() {
            Some(text) => text.to_owned(),
            None => format!("{:?}", self.number().map_err(|_| self.must_be("a quoted formula"))?),
        };
        // Escapes and line continuations make the text differ from the file.
        let source = match written.text().find(&text) {
            Some(start) => written.part(start..start + text.len()),
            None => Source::new(&format!("`{}` of {}", self.name, self.file.name()), &text),
        };
        Syntax::parse(&source)
    }
}
