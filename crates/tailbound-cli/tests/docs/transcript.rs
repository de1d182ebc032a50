//! Commands with their output, as a page shows them, and how that is compared with the real one.

use std::ops::Range;

/// A line that stands for any number of lines.
const ELISION: &str = "...";
/// What follows these words, to the end of the sentence, depends on the machine's speed.
const TIMED: [[&str; 2]; 3] = [["expected", "time"], ["take", "about"], ["would", "buy"]];

/// One command of a `console` block.
pub struct Shown {
    pub command: String,
    /// The lines of the page that hold its output.
    pub output: Range<usize>,
    /// The spaces before each line of the block.
    pub indent: usize,
}

/// The commands of a page. One goes on while its lines end in a backslash.
pub fn commands(lines: &[&str]) -> Vec<Shown> {
    let (mut all, mut block, mut goes_on) = (Vec::<Shown>::new(), None, false);
    for (at, line) in lines.iter().enumerate() {
        let text = line.trim_start();
        let Some((indent, first)) = block else {
            block =
                (text.trim_end() == "```console").then_some((line.len() - text.len(), all.len()));
            continue;
        };
        if text.trim_end() == "```" {
            block = None;
        } else if let Some(command) = text.strip_prefix("$ ") {
            all.push(Shown { command: command.into(), output: at + 1..at + 1, indent });
            goes_on = line.ends_with('\\');
        } else {
            assert!(all.len() > first, "line {}: a console block must begin with `$ `", at + 1);
            let last = all.last_mut().unwrap();
            last.output.end = at + 1;
            if goes_on {
                last.command += &format!("\n{line}");
                (last.output.start, goes_on) = (at + 1, line.ends_with('\\'));
            }
        }
    }
    assert!(block.is_none(), "a console block is not closed");
    all
}

fn fits(shown: &[&str], real: &[&str]) -> bool {
    let Some(gap) = shown.iter().position(|piece| *piece == ELISION) else { return shown == real };
    real.starts_with(&shown[..gap])
        && (gap..=real.len()).any(|from| fits(&shown[gap + 1..], &real[from..]))
}

/// The words without the timed ones, if there are any such.
fn untimed<'a>(lines: &[&'a str]) -> Option<Vec<&'a str>> {
    let (mut kept, mut is_timed) = (Vec::new(), false);
    let mut words = lines.iter().flat_map(|line| line.split_whitespace());
    while let Some(word) = words.next() {
        kept.push(word);
        if TIMED.iter().any(|phrase| kept.ends_with(phrase)) {
            is_timed = true;
            words.find(|word| word.ends_with('.'));
        }
    }
    is_timed.then_some(kept)
}

/// Whether the shown lines are the real ones. A time moves the line breaks around it, so output
/// that has one is compared word by word.
pub fn agrees(shown: &[&str], real: &[&str]) -> bool {
    fits(shown, real)
        || untimed(shown).zip(untimed(real)).is_some_and(|(shown, real)| fits(&shown, &real))
}

/// The real lines, elided like the shown ones: each shown part keeps its length, and one between
/// two elisions goes to where it is most alike.
pub fn rewritten<'a>(shown: &[&str], real: &[&'a str]) -> Vec<&'a str> {
    let parts: Vec<&[&str]> = shown.split(|line| *line == ELISION).collect();
    let mut later: usize = parts.iter().map(|part| part.len()).sum();
    if parts.len() == 1 || later > real.len() {
        return real.to_vec();
    }
    let (mut lines, mut from) = (Vec::new(), 0);
    for (position, part) in parts.iter().enumerate() {
        let likeness = |start: &usize| -> usize {
            let common = |(a, b): (&&str, &&str)| {
                a.split_whitespace()
                    .filter(|word| b.split_whitespace().any(|other| other == *word))
                    .count()
            };
            part.iter().zip(&real[*start..]).map(common).sum()
        };
        let latest = real.len() - later;
        let start = match position {
            0 => 0,
            _ if position + 1 == parts.len() => latest,
            _ => (from..=latest).rev().max_by_key(likeness).unwrap(),
        };
        lines.extend((position > 0).then_some(ELISION));
        lines.extend(&real[start..start + part.len()]);
        (from, later) = (start + part.len(), later - part.len());
    }
    lines
}

#[test]
fn commands_are_found_only_in_console_blocks() {
    let page = ["```sh", "$ no", "```", "```console", "$ a \\", "  b", "one", "", "$ c", "```"];
    let found: Vec<_> =
        commands(&page).into_iter().map(|shown| (shown.command, shown.output)).collect();
    assert_eq!(found, [("a \\\n  b".into(), 6..8), ("c".into(), 9..9)]);
}

#[test]
fn only_elided_lines_and_times_may_differ() {
    let real = ["a  1.0", "b  2.0", "c  3.0"];
    assert!(agrees(&real, &real) && agrees(&["...", "b  2.0", "..."], &real));
    for wrong in
        [&["a  1.0", "b  2.0"][..], &["a 1.0", "..."], &["...", "c  3.1"], &["b  2.0", "..."], &[]]
    {
        assert!(!agrees(wrong, &real), "{wrong:?}");
    }
    let timed = ["1e8 steps; expected time 0.1 seconds or", "less. Gap 0.5."];
    assert!(agrees(&["1e8 steps; expected time 2.5 hours. Gap 0.5."], &timed));
    assert!(!agrees(&["1e8 steps; expected time 2.5 hours. Gap 0.6."], &timed));
}

#[test]
fn rewriting_keeps_the_elisions() {
    let real = ["head 2", "x", "middle 2", "y", "z", "end 2"];
    let shown = ["head 1", "...", "middle 1", "...", "end 1"];
    assert_eq!(rewritten(&shown, &real), ["head 2", "...", "middle 2", "...", "end 2"]);
    assert_eq!(rewritten(&["head 1"], &real), real);
}
