//! One line of styled text. Whatever is added to it is made visible first, so it is always safe to print and its
//! width is known.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthChar;

use super::hidden::{belongs_in_prose, is_hidden, spell};

const TAB_STOP: usize = 4;
/// A longer run of spaces is counted instead of shown, so that padding cannot push text out of sight.
const MOST_SPACES: usize = 64;
/// A taller stack of accents would be drawn over the lines around it.
const MOST_ACCENTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Dim,
    Strong,
    Slanted,
    /// The one of several that is chosen.
    Picked,
    Good,
    Warn,
    Bad,
    Accent,
    /// Stands for characters that are not shown as they are.
    Spelled,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Dim => Style::new().dimmed(),
            Self::Strong => Style::new().bold(),
            Self::Slanted => Style::new().italic(),
            Self::Picked => Style::new().invert(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Warn => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
            Self::Accent => AnsiColor::Cyan.on_default(),
            Self::Spelled => AnsiColor::Magenta.on_default().invert(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line(Vec<(char, Tone)>);

impl Line {
    pub fn of(tone: Tone, text: impl AsRef<str>) -> Self {
        Self::default().and(tone, text)
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::of(Tone::Plain, text)
    }

    pub fn blank(width: usize) -> Self {
        Self(vec![(' ', Tone::Plain); width])
    }

    /// Like [`Line::of`], but keeps the invisible characters that ordinary writing needs.
    pub fn prose(tone: Tone, text: &str) -> Self {
        Self::default().extended(tone, text, belongs_in_prose)
    }

    /// Adds text in which every character matters, such as a command or a path.
    pub fn and(self, tone: Tone, text: impl AsRef<str>) -> Self {
        self.extended(tone, text.as_ref(), |_, _| false)
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    fn extended(mut self, tone: Tone, text: &str, keeps: fn(Option<char>, char) -> bool) -> Self {
        let (mut before, mut column, mut spaces) = (None, 0, 0);
        for character in text.chars() {
            match character {
                ' ' => spaces += 1,
                '\t' => spaces += TAB_STOP - (column + spaces) % TAB_STOP,
                _ => {
                    column += spaces + cell_width(character);
                    self.push_spaces(tone, std::mem::take(&mut spaces));
                    if (is_hidden(character) && !keeps(before, character)) || self.would_overstack(character) {
                        self.push(Tone::Spelled, &spell(character));
                    } else {
                        self.0.push((character, tone));
                    }
                }
            }
            before = Some(character);
        }
        self.push_spaces(tone, spaces);
        self
    }

    fn would_overstack(&self, character: char) -> bool {
        cell_width(character) == 0 && self.0.iter().rev().take(MOST_ACCENTS).all(|(below, _)| cell_width(*below) == 0)
    }

    fn push(&mut self, tone: Tone, text: &str) {
        self.0.extend(text.chars().map(|character| (character, tone)));
    }

    fn push_spaces(&mut self, tone: Tone, count: usize) {
        if count > MOST_SPACES {
            self.push(Tone::Spelled, &format!("[{count} spaces]"));
        } else {
            self.0.extend(std::iter::repeat_n((' ', tone), count));
        }
    }

    /// Gives `tone` to the plain text between each pair of `mark`s, and dims the marks.
    pub fn toned_between(mut self, mark: &str, tone: Tone) -> Self {
        let length = mark.chars().count();
        let find = |cells: &[(char, Tone)], from: usize| {
            let is_mark = |window: &[(char, Tone)]| window.iter().map(|cell| cell.0).eq(mark.chars());
            Some(from + cells[from..].windows(length).position(is_mark)?)
        };
        let mut from = 0;
        while let Some(open) = find(&self.0, from)
            && let Some(close) = find(&self.0, open + length)
        {
            from = close + length;
            for (index, cell) in (open..).zip(&mut self.0[open..from]).filter(|(_, cell)| cell.1 == Tone::Plain) {
                cell.1 = if (open + length..close).contains(&index) { tone } else { Tone::Dim };
            }
        }
        self
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(character, _)| cell_width(*character)).sum()
    }

    /// At least `width` wide.
    pub fn padded(self, width: usize) -> Self {
        let missing = width.saturating_sub(self.width());
        self.then(Self::blank(missing))
    }

    /// At most `width` wide, with an ellipsis if there was more.
    pub fn cut(mut self, width: usize) -> Self {
        if self.width() > width {
            self.0.truncate(fitting(&self.0, width.saturating_sub(1)));
            self.0.push(('…', Tone::Dim));
        }
        self
    }

    /// Breaks it into rows of at most `width`, after a space where there is one. No character is dropped.
    pub fn rows(&self, width: usize) -> Vec<Self> {
        let mut rows = Vec::new();
        let mut rest = self.0.as_slice();
        loop {
            let fits = fitting(rest, width).max(1);
            if fits >= rest.len() {
                rows.push(Self(rest.to_vec()));
                return rows;
            }
            let space = rest[..fits].iter().rposition(|(character, _)| *character == ' ');
            let (row, after) = rest.split_at(space.filter(|at| *at >= fits / 2).map_or(fits, |at| at + 1));
            rows.push(Self(row.to_vec()));
            rest = after;
        }
    }

    /// Rows that start with `first` and then with `next`, so that none of the text reaches the margin.
    pub fn behind(&self, first: &Self, next: &Self, width: usize) -> Vec<Self> {
        let rows = self.rows(width.saturating_sub(first.width().max(next.width()))).into_iter().enumerate();
        rows.map(|(index, row)| if index == 0 { first } else { next }.clone().then(row)).collect()
    }

    /// Rows under a label that only the first of them carries.
    pub fn hanging(&self, label: &Self, width: usize) -> Vec<Self> {
        self.behind(label, &Self::blank(label.width()), width)
    }

    /// Each stretch of one tone.
    pub fn runs(&self) -> impl Iterator<Item = (Tone, String)> {
        self.0.chunk_by(|left, right| left.1 == right.1).map(|run| (run[0].1, run.iter().map(|cell| cell.0).collect()))
    }

    pub fn paint(&self, colour: bool) -> String {
        let mut text = String::with_capacity(self.0.len());
        for (tone, words) in self.runs() {
            let style = if colour { tone.style() } else { Style::new() };
            text.push_str(&format!("{style}{words}{style:#}"));
        }
        text
    }
}

fn cell_width(character: char) -> usize {
    // The emoji selector widens the character before it.
    if character == '\u{FE0F}' { 1 } else { character.width().unwrap_or(1) }
}

/// How many of the cells fit in `width` columns.
fn fitting(cells: &[(char, Tone)], width: usize) -> usize {
    let mut used = 0;
    let overflows = |(character, _): &(char, Tone)| {
        used += cell_width(*character);
        used > width
    };
    cells.iter().position(overflows).unwrap_or(cells.len())
}

#[cfg(test)]
pub fn text_of(lines: &[Line]) -> String {
    lines.iter().map(|line| line.paint(false).trim_end().to_owned() + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_character_gets_through_that_a_terminal_would_obey_or_hide() {
        let every: String = (char::MIN..=char::MAX).collect();
        assert!(!Line::plain(every).paint(false).chars().any(is_hidden));
        assert_eq!(Line::plain("ls\x1b[8m\r\n\u{202E}a\tb").paint(false), "ls\\x1b[8m\\r\\n\\u{202e}a   b");
    }

    #[test]
    fn accents_cannot_pile_up() {
        let piled = Line::plain(format!("e{}", "\u{301}".repeat(5)));
        assert_eq!(piled.paint(false), format!("e{}\\u{{301}}", "\u{301}".repeat(4)));
    }

    #[test]
    fn only_a_closed_pair_of_marks_gives_a_tone() {
        let wanted = Line::plain("a ").and(Tone::Dim, "**").and(Tone::Strong, "b").and(Tone::Dim, "**");
        assert_eq!(Line::plain("a **b** **c").toned_between("**", Tone::Strong), wanted.and(Tone::Plain, " **c"));
    }

    #[test]
    fn padding_is_counted() {
        assert_eq!(Line::plain(format!("ls{}; rm x", " ".repeat(900))).paint(false), "ls[900 spaces]; rm x");
    }

    #[test]
    fn rows_fit_and_lose_nothing() {
        let line = Line::plain("a few words, 日本語のテキスト and averyveryverylongword");
        for width in 2..30 {
            let rows = line.rows(width);
            assert!(rows.iter().all(|row| row.width() <= width));
            assert_eq!(rows.into_iter().fold(Line::default(), Line::then), line);
        }
    }
}
