//! Aligned columns and wrapped sentences for a terminal.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

/// The width that tables and sentences are made to fit.
pub const WIDTH: usize = 100;

/// Text with every character that could steer a terminal written as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let escape = |c: char| if steers(c) { c.escape_default().to_string() } else { c.to_string() };
    Cow::Owned(text.chars().map(escape).collect())
}

/// The side of its column that a cell keeps to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// For words.
    Left,
    /// For numbers.
    Right,
}

/// Lays rows out in columns two spaces apart, one line each.
pub fn columns(alignment: &[Align], rows: &[Vec<String>]) -> String {
    let mut widths = vec![0; alignment.len()];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = printable(cell).width().max(*width);
        }
    }
    let mut text = String::new();
    for row in rows {
        for ((cell, width), align) in row.iter().zip(&widths).zip(alignment) {
            let cell = printable(cell);
            let padding = width - cell.width();
            let before = if *align == Align::Right { padding } else { 0 };
            text.extend(std::iter::repeat_n(' ', before));
            text.push_str(&cell);
            text.extend(std::iter::repeat_n(' ', padding - before + 2));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

/// Wraps sentences to [`WIDTH`], with `indent` before every line but the first.
pub fn paragraph(sentences: &str, indent: &str) -> String {
    let (mut text, mut used) = (String::new(), 0);
    for word in printable(sentences).split(' ').filter(|word| !word.is_empty()) {
        if used > 0 && used + 1 + word.width() > WIDTH {
            text.push('\n');
            text.push_str(indent);
            used = indent.width();
        } else if used > 0 {
            text.push(' ');
            used += 1;
        }
        text.push_str(word);
        used += word.width();
    }
    text + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_align_by_display_width_and_escape_control_characters() {
        let rows = [vec!["名".into(), "1.5".into()], vec!["\u{1b}[2J".into(), "10.25".into()]];
        let expected = "名           1.5\n\\u{1b}[2J  10.25\n";
        assert_eq!(columns(&[Align::Left, Align::Right], &rows), expected);
    }

    #[test]
    fn paragraphs_fit_the_width() {
        let text = paragraph(&"word ".repeat(30), "  ");
        let lengths: Vec<usize> = text.lines().map(str::len).collect();
        assert_eq!(lengths, [99, 51]);
    }
}
