//! Rows and columns for spreadsheets and data frames.

use serde::Serialize;

/// One value of a [`Sheet`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// A number; NaN stands for an undefined one.
    Number(f64),
    /// Text, which may have come from a user's file.
    Text(String),
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<Option<f64>> for Cell {
    fn from(number: Option<f64>) -> Self {
        Self::Number(number.unwrap_or(f64::NAN))
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl Cell {
    fn csv_field(&self) -> String {
        match self {
            Self::Number(number) if number.is_nan() => String::new(),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e16 => {
                number.to_string()
            }
            Self::Number(number) => format!("{number:?}"),
            Self::Text(text) => {
                let text = super::text::printable(text);
                // A leading apostrophe keeps a spreadsheet from reading the text as a formula.
                let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
                if is_formula { format!("'{text}") } else { text.into_owned() }
            }
        }
    }
}

/// Named columns and rows of values.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Sheet {
    /// The columns' names.
    pub columns: Vec<String>,
    /// One value per column in each row.
    pub rows: Vec<Vec<Cell>>,
}

impl Sheet {
    /// CSV at full precision. An undefined number is an empty field, an unbounded one `inf`.
    pub fn csv(&self) -> String {
        let header: Vec<Cell> = self.columns.iter().map(|name| name.as_str().into()).collect();
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in std::iter::once(&header).chain(&self.rows) {
            writer.write_record(row.iter().map(Cell::csv_field)).expect("rows match the header");
        }
        let bytes = writer.into_inner().expect("writing to memory cannot fail");
        String::from_utf8(bytes).expect("every field is text")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_become_a_formula_and_numbers_keep_every_digit() {
        let sheet = Sheet {
            columns: ["name", "a", "b", "c", "d"].map(String::from).to_vec(),
            rows: vec![vec![
                "=M[1,2]".into(),
                (-0.1 - 0.2).into(),
                None.into(),
                f64::INFINITY.into(),
                4000.0.into(),
            ]],
        };
        assert_eq!(sheet.csv(), "name,a,b,c,d\n\"'=M[1,2]\",-0.30000000000000004,,inf,4000\n");
    }
}
