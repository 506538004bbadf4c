//! Lays Markdown out as rows. HTML stays text, and a link always shows where it leads.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::line::{Line, Tone};

const COLUMN_GAP: &str = " │ ";
const NARROWEST_COLUMN: usize = 4;
const RULE_WIDTH: usize = 40;

pub fn render(text: &str, width: usize) -> Vec<Line> {
    let mut page = Page { width, ..Page::default() };
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS).for_each(|event| page.take(event));
    page.end_line();
    page.rows
}

#[derive(Default)]
struct Page {
    width: usize,
    rows: Vec<Line>,
    line: Line,
    /// For each quote or item that is open, what starts its next row and what starts those after.
    margins: Vec<(Line, Line)>,
    tones: Vec<Tone>,
    /// The next number of each list that is open.
    lists: Vec<Option<u64>>,
    /// The address of each link that is open, and its text so far.
    links: Vec<(String, String)>,
    /// The text of a block of code or HTML.
    verbatim: Option<String>,
    table: Vec<Vec<Line>>,
    owes_gap: bool,
}

impl Page {
    fn take(&mut self, event: Event<'_>) {
        match (event, &mut self.verbatim) {
            (Event::Text(text) | Event::Html(text), Some(verbatim)) => verbatim.push_str(&text),
            (Event::Start(tag), _) => self.start(tag),
            (Event::End(tag), _) => self.end(tag),
            (Event::Text(text) | Event::Html(text) | Event::InlineHtml(text), _) => {
                self.add(Line::prose(self.tones.last().copied().unwrap_or(Tone::Plain), &text));
            }
            (Event::Code(code), _) => self.add(Line::of(Tone::Accent, &*code)),
            // A model that breaks a line means it.
            (Event::SoftBreak | Event::HardBreak, _) => self.end_line(),
            (Event::TaskListMarker(is_done), _) => self.add(Line::of(Tone::Dim, if is_done { "[x] " } else { "[ ] " })),
            (Event::Rule, _) => {
                self.end_line();
                self.add(Line::of(Tone::Dim, "─".repeat(self.room().min(RULE_WIDTH))));
                self.end_block();
            }
            // Their extensions are off.
            (Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_), _) => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Emphasis => return self.tones.push(Tone::Slanted),
            Tag::Strong => return self.tones.push(Tone::Strong),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                return self.links.push((dest_url.into_string(), String::new()));
            }
            _ => self.end_line(),
        }
        match tag {
            Tag::Heading { .. } => self.tones.push(Tone::Strong),
            Tag::BlockQuote(_) => {
                self.pay_gap();
                self.margins.push((Line::of(Tone::Dim, "▎ "), Line::of(Tone::Dim, "▎ ")));
            }
            Tag::CodeBlock(_) | Tag::HtmlBlock => self.verbatim = Some(String::new()),
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let mark = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".to_owned(),
                };
                self.margins.push((Line::of(Tone::Dim, &mark), Line::blank(mark.chars().count())));
            }
            Tag::TableHead => {
                self.tones.push(Tone::Strong);
                self.table.push(Vec::new());
            }
            Tag::TableRow => self.table.push(Vec::new()),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::TableHead => drop(self.tones.pop()),
            TagEnd::Link | TagEnd::Image => {
                let link = self.links.pop().filter(|(address, text)| !address.is_empty() && address != text);
                self.add(Line::of(Tone::Dim, link.map(|(address, _)| format!(" ({address})")).unwrap_or_default()));
            }
            TagEnd::Paragraph => self.end_block(),
            TagEnd::Heading(_) => {
                self.tones.pop();
                self.end_block();
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_line();
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.owes_gap |= self.lists.is_empty();
            }
            TagEnd::CodeBlock | TagEnd::HtmlBlock => self.end_verbatim(),
            TagEnd::TableCell => {
                self.table.last_mut().into_iter().for_each(|row| row.push(std::mem::take(&mut self.line)))
            }
            TagEnd::Table => {
                table(std::mem::take(&mut self.table), self.room()).into_iter().for_each(|row| self.push(row));
                self.owes_gap = true;
            }
            _ => {}
        }
    }

    /// Code has no gutter, so that it can be copied from the screen.
    fn end_verbatim(&mut self) {
        let (indent, wrapped) = (Line::blank(2), Line::of(Tone::Dim, "↪ "));
        for line in self.verbatim.take().unwrap_or_default().lines() {
            Line::of(Tone::Accent, line)
                .behind(&indent, &wrapped, self.room())
                .into_iter()
                .for_each(|row| self.push(row));
        }
        self.owes_gap = true;
    }

    fn add(&mut self, more: Line) {
        if let Some((_, text)) = self.links.last_mut() {
            text.push_str(&more.paint(false));
        }
        self.line = std::mem::take(&mut self.line).then(more);
    }

    fn end_line(&mut self) {
        if self.line != Line::default() {
            std::mem::take(&mut self.line).rows(self.room()).into_iter().for_each(|row| self.push(row));
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        self.owes_gap = true;
    }

    fn pay_gap(&mut self) {
        if std::mem::take(&mut self.owes_gap) {
            self.rows.push(
                self.margins[..self.depth()].iter().map(|(_, next)| next.clone()).fold(Line::default(), Line::then),
            );
        }
    }

    fn push(&mut self, row: Line) {
        self.pay_gap();
        let depth = self.depth();
        let margins = self.margins[..depth].iter_mut().map(|(first, next)| std::mem::replace(first, next.clone()));
        self.rows.push(margins.fold(Line::default(), Line::then).then(row));
    }

    /// How many margins are drawn: however deep the nesting, half of the width is left for the text.
    fn depth(&self) -> usize {
        let mut used = 0;
        let fits = |(_, next): &&(Line, Line)| {
            used += next.width();
            used <= self.width / 2
        };
        self.margins.iter().take_while(fits).count()
    }

    fn room(&self) -> usize {
        self.width - self.margins[..self.depth()].iter().map(|(_, next)| next.width()).sum::<usize>()
    }
}

/// Wide cells wrap within their column. With too many columns for that, each row becomes a list.
fn table(rows: Vec<Vec<Line>>, width: usize) -> Vec<Line> {
    let count = rows.first().map_or(0, Vec::len);
    let room = width.saturating_sub(COLUMN_GAP.chars().count() * count.saturating_sub(1));
    if room < count * NARROWEST_COLUMN {
        let cells = rows.iter().flat_map(|row| row.iter().enumerate());
        let mark = |index| if index == 0 { Line::of(Tone::Dim, "• ") } else { Line::blank(2) };
        return cells.flat_map(|(index, cell)| cell.hanging(&mark(index), width)).collect();
    }
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(Line::width).max().unwrap_or(0).min(room);
    let mut widths: Vec<usize> = (0..count).map(widest).collect();
    for _ in room..widths.iter().sum() {
        widths.iter_mut().max().into_iter().for_each(|widest| *widest -= 1);
    }
    let mut drawn = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let cells: Vec<Vec<Line>> = row.iter().zip(&widths).map(|(cell, width)| cell.rows(*width)).collect();
        for part in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let padded = cells
                .iter()
                .zip(&widths)
                .map(|(cell, width)| cell.get(part).cloned().unwrap_or_default().padded(*width));
            drawn.extend(padded.reduce(|left, right| left.and(Tone::Dim, COLUMN_GAP).then(right)));
        }
        if index == 0 {
            drawn.push(Line::of(
                Tone::Dim,
                widths.iter().map(|width| "─".repeat(*width)).collect::<Vec<_>>().join("─┼─"),
            ));
        }
    }
    drawn
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;
    use crate::terminal::line::text_of;

    const SAMPLE: &str = "# Title\nSome **bold** and `code`.\n\n1. one that is long enough to wrap\n   - inner\n2. two\n\n\
                          > quoted\n\n```rust\nlet a = 1;\n```\n| a | b |\n|---|---|\n| 1 | a cell that must be wrapped |\n";

    #[test]
    fn blocks_are_set_apart_and_wrap_under_their_marks() {
        let wanted = "Title\n\nSome bold and code.\n\n1. one that is long\n   enough to wrap\n   • inner\n2. two\n\n▎ quoted\n\n  \
                      let a = 1;\n\na │ b\n──┼─────────────────────\n1 │ a cell that must be\n  │ wrapped\n";
        assert_eq!(text_of(&render(SAMPLE, 24)), wanted);
    }

    #[test]
    fn links_show_their_address_and_markup_and_escapes_stay_text() {
        let text = "[bank](http://evil.example) <http://a.example> <b>x</b> &#27;[2J\n\n<script>\nalert(1)\n</script>";
        let wanted =
            "bank (http://evil.example) http://a.example <b>x</b> \\x1b[2J\n\n  <script>\n  alert(1)\n  </script>\n";
        assert_eq!(text_of(&render(text, 80)), wanted);
    }

    #[test]
    fn a_link_whose_text_only_ends_in_its_address_shows_it_too() {
        let rows = render("[http://bank.example/?http://b.example](http://b.example)", 80);
        assert_eq!(text_of(&rows), "http://bank.example/?http://b.example (http://b.example)\n");
    }

    #[test]
    fn rows_fit_at_any_width_however_deep_or_unfinished_the_text() {
        let deep = format!("{}end", "> - ".repeat(500));
        for width in [10, 31, 80] {
            for text in (0..SAMPLE.len()).map(|end| &SAMPLE[..end]).chain([deep.as_str()]) {
                assert!(render(text, width).iter().all(|row| row.width() <= width), "{width}: {text}");
            }
        }
    }

    proptest! {
        #![proptest_config(Config { cases: 192, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn rows_fit_lose_no_word_and_hold_no_control_character(
            parts in vec(select(&[
                "日", "日 日日", "word", " ", "\t", "\n", "\n\n", "\n> ", "\n- ", "\n  99. ", "- [x] ", "\n# ", "*",
                "**", "`", "\n```\n", "[", "](a)", "![", "<b>", "\n<div>", "|", "\n\n日|b|c\n-|-|-\n", "\n---\n",
                "\x1b[2J", "&#27;", "\r", "\u{301}", "\u{202e}",
            ]), 0..30),
            width in 10..60_usize,
        ) {
            let text = parts.concat();
            let rows = render(&text, width);
            let shown = text_of(&rows);
            prop_assert!(rows.iter().all(|row| row.width() <= width), "{}", shown);
            let is_unsafe = |c: char| c.is_control() || c == '\u{202e}';
            prop_assert!(!rows.iter().any(|row| row.paint(false).contains(is_unsafe)));
            let words = Parser::new_ext(&text, Options::ENABLE_TABLES).map(|event| match event {
                Event::Text(text) | Event::Code(text) | Event::Html(text) => text.matches('日').count(),
                _ => 0,
            });
            prop_assert!(shown.matches('日').count() >= words.sum(), "{}", shown);
        }
    }
}
