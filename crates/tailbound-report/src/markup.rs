//! Text within HTML and SVG.

use tailbound::report::text::printable;

/// `text` as the content of an element or of a quoted attribute, in HTML or XML.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in printable(text).chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            // XML forbids these two.
            '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// `text` with its middle left out if it has more than `most` characters.
pub fn shorten(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return text.to_owned();
    }
    text.chars()
        .take(most / 2 - 1)
        .chain(['…'])
        .chain(text.chars().skip(length - most / 2))
        .collect()
}

/// One element for each of the texts.
pub fn elements(tag: &str, texts: &[impl AsRef<str>]) -> String {
    texts.iter().map(|text| format!("<{tag}>{}</{tag}>", escape(text.as_ref()))).collect()
}

/// A table whose rows are named by their first cell. The columns with digits keep to the right.
pub fn table(header: &[String], rows: &[Vec<String>]) -> String {
    let is_number = |cell: &str| {
        let start = cell.trim_start_matches(['-', '>', '±', '≥', '≤', '[', ' ']);
        start.is_empty() || start == "inf" || start.starts_with(|c: char| c.is_ascii_digit())
    };
    let class = |column: usize| {
        let is_numeric = !header.is_empty() && rows.iter().all(|row| is_number(&row[column]));
        if is_numeric && column > 0 { " class=\"number\"" } else { "" }
    };
    let classes: Vec<&str> = (0..rows.first().map_or(header.len(), Vec::len)).map(class).collect();
    let line = |cells: &[String], tag: &str| {
        let cell = |(column, (cell, class)): (usize, (&String, &&str))| {
            let tag = if column == 0 { "th" } else { tag };
            format!("<{tag}{class}>{}</{tag}>", escape(cell))
        };
        format!(
            "<tr>{}</tr>\n",
            cells.iter().zip(&classes).enumerate().map(cell).collect::<String>()
        )
    };
    let head = if header.is_empty() { String::new() } else { line(header, "th") };
    let body: String = rows.iter().map(|row| line(row, "td")).collect();
    format!(
        "<div class=\"scroll\"><table><thead>{head}</thead><tbody>\n{body}</tbody></table></div>\n"
    )
}

/// The warnings in a box, if there are any.
pub fn warnings(warnings: &[String]) -> String {
    const MOST: usize = 50;
    if warnings.is_empty() {
        return String::new();
    }
    let mut shown = warnings[..warnings.len().min(MOST)].to_vec();
    shown.extend((warnings.len() > MOST).then(|| format!("And {} more.", warnings.len() - MOST)));
    format!("<ul class=\"warnings\" aria-label=\"Warnings\">{}</ul>\n", elements("li", &shown))
}
