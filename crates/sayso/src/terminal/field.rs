//! A line of text that a person edits, with the usual keys of a shell.

use super::keys::Key;
use super::line::{Line, Tone};
use super::screen::Footer;

#[derive(Debug, Default)]
pub struct Field {
    before: String,
    after: String,
}

impl Field {
    pub fn holding(text: &str) -> Self {
        Self { before: text.to_owned(), after: String::new() }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.before, self.after)
    }

    pub fn press(&mut self, key: Key) {
        match key {
            Key::Char(character) => self.before.push(character),
            Key::Paste(text) => self.before += text.replace("\r\n", "\n").replace('\r', "\n").trim_end_matches('\n'),
            Key::Backspace => drop(self.before.pop()),
            Key::Delete | Key::Ctrl('d') => drop(self.take_next()),
            Key::Left | Key::Ctrl('b') => self.after.insert_str(0, &String::from_iter(self.before.pop())),
            Key::Right | Key::Ctrl('f') => {
                let next = self.take_next();
                self.before.extend(next);
            }
            Key::Home | Key::Ctrl('a') => self.after.insert_str(0, &std::mem::take(&mut self.before)),
            Key::End | Key::Ctrl('e') => self.before += &std::mem::take(&mut self.after),
            Key::Ctrl('u') => self.before.clear(),
            Key::Ctrl('k') => self.after.clear(),
            Key::Ctrl('w') => self.before.truncate(self.before.trim_end().rfind(' ').map_or(0, |space| space + 1)),
            _ => {}
        }
    }

    fn take_next(&mut self) -> Option<char> {
        (!self.after.is_empty()).then(|| self.after.remove(0))
    }

    /// The field under a line of help.
    pub fn footer(&self, help: &str, width: usize) -> Footer {
        let mark = Line::of(Tone::Accent, "  > ");
        let mut rows = Line::of(Tone::Dim, help).hanging(&Line::blank(2), width);
        let typed = Line::plain(&self.before);
        let (mut row, mut column) = (rows.len(), typed.width());
        rows.extend(typed.and(Tone::Plain, &self.after).hanging(&mark, width));
        while row + 1 < rows.len() && column >= rows[row].width() - mark.width() {
            column -= rows[row].width() - mark.width();
            row += 1;
        }
        Footer { rows, cursor: Some((row, mark.width() + column)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cursor_follows_edits_across_wrapped_rows() {
        let mut field = Field::holding("cargo test --all 日本");
        for key in [Key::Ctrl('w'), Key::Char('é'), Key::Home, Key::Delete, Key::End, Key::Left] {
            field.press(key);
        }
        assert_eq!(field.text(), "argo test --all é");
        assert_eq!(field.footer("Edit", 16).cursor, Some((2, 10)));
    }
}
