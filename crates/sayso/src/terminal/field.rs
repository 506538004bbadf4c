//! Text that a person edits, with the usual keys of a shell. The cursor moves by what looks like one character.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::keys::Key;
use super::line::{Line, Tone};
use super::screen::Footer;

const UNDO_STEPS: usize = 100;

#[derive(Debug, Default)]
pub struct Field {
    text: String,
    /// A byte offset.
    cursor: usize,
    /// What Ctrl-Y puts back.
    killed: String,
    earlier: Vec<(String, usize)>,
    /// A word is undone as a whole.
    is_within_word: bool,
}

impl Field {
    pub fn holding(text: &str) -> Self {
        Self { text: text.to_owned(), cursor: text.len(), ..Self::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn before_cursor(&self) -> &str {
        &self.text[..self.cursor]
    }

    pub fn press(&mut self, key: Key) {
        let (at, continues_word) = (self.cursor, std::mem::take(&mut self.is_within_word));
        match key {
            Key::Char(character) => {
                self.replace(at..at, character.encode_utf8(&mut [0; 4]));
                self.earlier.pop_if(|_| continues_word);
                self.is_within_word = character != ' ';
            }
            Key::Ctrl('j') => self.replace(at..at, "\n"),
            Key::Paste(text) => self.replace(at..at, pasted(&text).trim_end_matches('\n')),
            Key::Backspace => self.replace(self.left()..at, ""),
            Key::Delete | Key::Ctrl('d') => self.replace(at..self.right(), ""),
            Key::Left | Key::Ctrl('b') => self.cursor = self.left(),
            Key::Right | Key::Ctrl('f') => self.cursor = self.right(),
            Key::Alt('b') => self.cursor = self.word_start(is_letter),
            Key::Alt('f') => self.cursor = self.word_end(),
            Key::Home | Key::Ctrl('a') => self.cursor = self.line().start,
            Key::End | Key::Ctrl('e') => self.cursor = self.line().end,
            // At a line's edge these take the line break, so that repeating them goes on.
            Key::Ctrl('u') => self.kill(self.line().start.min(self.left())..at),
            Key::Ctrl('k') => self.kill(at..self.line().end.max(self.right())),
            Key::Ctrl('w') => self.kill(self.word_start(|grapheme| !grapheme.trim().is_empty())..at),
            Key::Alt('\x7f') => self.kill(self.word_start(is_letter)..at),
            Key::Alt('d') => self.kill(at..self.word_end()),
            Key::Ctrl('y') => self.replace(at..at, &self.killed.clone()),
            Key::Ctrl('_') => self.earlier.pop().into_iter().for_each(|state| (self.text, self.cursor) = state),
            _ => {}
        }
    }

    /// Leaves the cursor after the new text.
    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        if range.is_empty() && text.is_empty() {
            return;
        }
        self.earlier.drain(..self.earlier.len().saturating_sub(UNDO_STEPS));
        self.earlier.push((self.text.clone(), self.cursor));
        self.cursor = range.start + text.len();
        self.text.replace_range(range, text);
        self.is_within_word = false;
    }

    fn kill(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.killed = self.text[range.clone()].to_owned();
            self.replace(range, "");
        }
    }

    fn left(&self) -> usize {
        self.cursor - self.before_cursor().graphemes(true).next_back().map_or(0, str::len)
    }

    fn right(&self) -> usize {
        self.cursor + self.text[self.cursor..].graphemes(true).next().map_or(0, str::len)
    }

    fn line(&self) -> Range<usize> {
        let end = self.text[self.cursor..].find('\n').map_or(self.text.len(), |length| self.cursor + length);
        self.before_cursor().rfind('\n').map_or(0, |at| at + 1)..end
    }

    fn word_start(&self, belongs: fn(&str) -> bool) -> usize {
        self.cursor - word_length(self.before_cursor().graphemes(true).rev(), belongs)
    }

    fn word_end(&self) -> usize {
        self.cursor + word_length(self.text[self.cursor..].graphemes(true), is_letter)
    }

    /// Moves the cursor by one row as drawn, and says whether there was such a row.
    pub fn move_row(&mut self, step: isize, width: usize) -> bool {
        let rows = self.wrap(width);
        let (row, column) = self.place(&rows);
        let Some(target) = row.checked_add_signed(step).filter(|target| *target < rows.len()) else { return false };
        let Range { start, end } = rows[target];
        let is_wrapped = rows.get(target + 1).is_some_and(|next| next.start == end);
        let mut used = 0;
        let stop = self.text[start..end].grapheme_indices(true).find(|(at, grapheme)| {
            used += columns(grapheme);
            used > column || is_wrapped && start + at + grapheme.len() == end
        });
        self.cursor = stop.map_or(end, |(at, _)| start + at);
        true
    }

    /// The rows, and the row and column of the cursor.
    pub fn rows(&self, width: usize) -> (Vec<Line>, (usize, usize)) {
        let rows = self.wrap(width);
        let draw =
            |row: &Range<usize>| self.text[row.clone()].graphemes(true).map(cell).fold(Line::default(), Line::then);
        (rows.iter().map(draw).collect(), self.place(&rows))
    }

    /// The field under a line of help.
    pub fn footer(&self, help: &str, width: usize) -> Footer {
        let mark = Line::of(Tone::Accent, "  > ");
        let mut rows = Line::of(Tone::Dim, help).hanging(&Line::blank(2), width);
        let (typed, (row, column)) = self.rows(width.saturating_sub(mark.width()));
        let cursor = Some((rows.len() + row, mark.width() + column));
        let margins = std::iter::once(mark.clone()).chain(std::iter::repeat(Line::blank(mark.width())));
        rows.extend(margins.zip(typed).map(|(margin, row)| margin.then(row)));
        Footer { rows, cursor }
    }

    /// The bytes of each row, broken after a space where there is one.
    fn wrap(&self, width: usize) -> Vec<Range<usize>> {
        let (mut rows, mut start, mut used, mut gap) = (Vec::new(), 0, 0, None);
        for (at, grapheme) in self.text.grapheme_indices(true) {
            if grapheme.ends_with('\n') {
                rows.push(start..at);
                (start, used, gap) = (at + grapheme.len(), 0, None);
                continue;
            }
            let needed = columns(grapheme);
            while used > 0 && used + needed > width {
                let (end, taken) = gap.take().unwrap_or((at, used));
                rows.push(start..end);
                (start, used) = (end, used - taken);
            }
            used += needed;
            if grapheme == " " {
                gap = Some((at + 1, used));
            }
        }
        rows.push(start..self.text.len());
        rows
    }

    fn place(&self, rows: &[Range<usize>]) -> (usize, usize) {
        let row = rows.iter().rposition(|row| row.start <= self.cursor).unwrap_or(0);
        (row, self.text[rows[row].start..self.cursor].graphemes(true).map(columns).sum())
    }
}

/// Terminals send a pasted line break as a carriage return.
pub fn pasted(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn is_letter(grapheme: &str) -> bool {
    grapheme.starts_with(char::is_alphanumeric)
}

/// The bytes up to the far end of the next word.
fn word_length<'a>(graphemes: impl Iterator<Item = &'a str>, belongs: fn(&str) -> bool) -> usize {
    let mut has_begun = false;
    let within = graphemes.take_while(|grapheme| {
        has_begun |= belongs(grapheme);
        !has_begun || belongs(grapheme)
    });
    within.map(str::len).sum()
}

fn cell(grapheme: &str) -> Line {
    Line::prose(Tone::Plain, grapheme)
}

fn columns(grapheme: &str) -> usize {
    if matches!(grapheme.as_bytes(), [b' '..=b'~']) { 1 } else { cell(grapheme).paint(false).width() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::line::text_of;

    /// The text after these keys, with `|` for the cursor.
    fn after(text: &str, keys: impl IntoIterator<Item = Key>) -> String {
        let mut field = Field::holding(text);
        keys.into_iter().for_each(|key| field.press(key));
        format!("{}|{}", field.before_cursor(), &field.text[field.cursor..])
    }

    #[test]
    fn the_cursor_follows_edits_across_wrapped_rows() {
        let mut field = Field::holding("cargo test --all 日本");
        for key in [Key::Ctrl('w'), Key::Char('é'), Key::Home, Key::Delete, Key::End, Key::Left] {
            field.press(key);
        }
        assert_eq!(field.text(), "argo test --all é");
        assert_eq!(field.footer("Edit", 16).cursor, Some((2, 10)));
    }

    #[test]
    fn a_flag_a_family_and_an_accented_letter_are_each_one_character() {
        let text = "a🇫🇷👨\u{200D}👩\u{200D}👧e\u{301}";
        assert_eq!(after(text, [Key::Backspace, Key::Backspace, Key::Left]), "a|🇫🇷");
        assert_eq!(Field::holding(text).rows(20).1, (0, 6));
    }

    #[test]
    fn words_and_lines_are_cut_put_back_and_undone() {
        assert_eq!(after("see src/main.rs", [Key::Alt('\x7f'), Key::Alt('b'), Key::Alt('d')]), "see src/|.");
        assert_eq!(after("one\ntwo", [Key::Ctrl('u'), Key::Home, Key::Backspace]), "one|");
        assert_eq!(after("a b", [Key::Ctrl('w'), Key::Home, Key::Ctrl('y'), Key::Alt('f')]), "ba| ");
        assert_eq!(after("", "one two".chars().map(Key::Char).chain([Key::Ctrl('_')])), "one |");
        assert_eq!(after("gone", [Key::Ctrl('u'), Key::Ctrl('_')]), "gone|");
    }

    #[test]
    fn up_and_down_go_by_drawn_rows_and_wide_characters_never_straddle() {
        let mut field = Field::holding("日本語のテ\nabc");
        assert_eq!(text_of(&field.rows(7).0), "日本語\nのテ\nabc\n");
        assert!(field.move_row(-1, 7) && field.move_row(-1, 7) && !field.move_row(-1, 7));
        assert_eq!(field.before_cursor(), "日");
    }
}
