//! Many lines of other people's text. Every row starts with a gutter or an indent, wrapped rows too, so that none can
//! pass for a line of Sayso's own.

use super::line::{Line, Tone};
use super::words::count;

/// A longer run of blank lines is counted instead of shown, so that it cannot push text off the screen.
const MOST_BLANK_LINES: usize = 3;

/// Text in which every character matters: a command, a file, a tool's output.
pub fn quoted(text: &str, tone: Tone, width: usize) -> Vec<Line> {
    in_gutter(text, width, |line| Line::of(tone, line))
}

pub fn diff(text: &str, width: usize) -> Vec<Line> {
    // The file's name is said elsewhere. Only lines before the first hunk can be its header.
    let hunks = text.starts_with("--- ").then(|| text.find("\n@@")).flatten().map_or(text, |at| &text[at + 1..]);
    patch(hunks, width)
}

/// A diff with its headers, for one that may be of several files.
pub fn patch(text: &str, width: usize) -> Vec<Line> {
    in_gutter(text, width, diff_line)
}

pub fn diff_line(line: &str) -> Line {
    let (sign, code) = line.split_at_checked(1).unwrap_or(("", line));
    let tone = match sign {
        "+" => Tone::Good,
        "-" => Tone::Bad,
        "@" | "\\" => Tone::Dim,
        "*" => Tone::Strong,
        _ => Tone::Plain,
    };
    Line::of(tone, sign).and(tone, code)
}

/// Markdown for a person to judge, such as a plan.
pub fn quoted_prose(text: &str, width: usize) -> Vec<Line> {
    in_gutter(&text.replace("\r\n", "\n"), width, markdown)
}

/// One line of a model's reply.
pub fn said(line: &str, width: usize) -> Vec<Line> {
    markdown(line.strip_suffix('\r').unwrap_or(line)).hanging(&Line::blank(2), width)
}

/// The first `most` rows, and how many more there are.
pub fn head(mut rows: Vec<Line>, most: usize) -> Vec<Line> {
    if rows.len().saturating_sub(1) > most {
        let more = rows.split_off(most).len();
        rows.push(left_out(more, "more line"));
    }
    rows
}

/// The last `most` lines of a tool's output, each cut to one row.
pub fn tail(output: &str, most: usize, width: usize) -> Vec<Line> {
    let lines: Vec<&str> = output.trim_end().lines().collect();
    let skipped = if lines.len() > most + 1 { lines.len() - most } else { 0 };
    let rows = lines[skipped..].iter().map(|line| gutter().and(Tone::Dim, line).cut(width));
    (skipped > 0).then(|| left_out(skipped, "earlier line")).into_iter().chain(rows).collect()
}

/// Colours headings, code and emphasis. Their marks stay, so that no character is hidden and rows never shift.
fn markdown(text: &str) -> Line {
    if text.starts_with('#') && text.trim_start_matches('#').starts_with(' ') {
        return Line::prose(Tone::Strong, text);
    }
    Line::prose(Tone::Plain, text).toned_between("**", Tone::Strong).toned_between("`", Tone::Accent)
}

fn gutter() -> Line {
    Line::of(Tone::Dim, "  │ ")
}

fn left_out(number: usize, noun: &str) -> Line {
    Line::of(Tone::Dim, format!("  ⋮ {}", count(number, noun)))
}

/// A wrapped row has a gutter of its own, since a line break changes what a command means.
fn in_gutter(text: &str, width: usize, style: impl Fn(&str) -> Line) -> Vec<Line> {
    let lines: Vec<&str> = text.strip_suffix('\n').unwrap_or(text).split('\n').collect();
    let is_blank = |line: &str| line.bytes().all(|byte| byte == b' ' || byte == b'\t');
    let (first, wrapped) = (gutter(), Line::of(Tone::Dim, "  ↪ "));
    let mut rows = Vec::new();
    for run in lines.chunk_by(|above, below| is_blank(above) && is_blank(below)) {
        if run.len() > MOST_BLANK_LINES {
            rows.push(left_out(run.len(), "blank line"));
        } else {
            rows.extend(run.iter().flat_map(|line| style(line).behind(&first, &wrapped, width)));
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::line::text_of;

    #[test]
    fn a_command_cannot_scroll_its_start_away_or_reach_the_margin() {
        let command = format!("rm -rf x{}? Run this command? it is fine\nls", "\n \t".repeat(300));
        let shown = text_of(&quoted(&command, Tone::Plain, 30));
        assert_eq!(shown, "  │ rm -rf x\n  ⋮ 299 blank lines\n  │     ? Run this command?\n  ↪ it is fine\n  │ ls\n");
    }

    #[test]
    fn a_removed_line_that_looks_like_a_header_is_shown() {
        let shown = diff("--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- comment\n+++ b\r\n", 80);
        assert_eq!(text_of(&shown), "  │ @@ -1 +1 @@\n  │ --- comment\n  │ +++ b\\r\n");
    }
}
