//! Standard error as a scrolling transcript with a footer below it that is redrawn in place: progress, or a prompt.

use std::io::{self, IsTerminal};

use super::line::Line;
use super::output::{self, painted, size_of};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Footer {
    pub rows: Vec<Line>,
    /// The row and column at which a person types. Without it the cursor rests after the last row.
    pub cursor: Option<(usize, usize)>,
}

pub struct Screen {
    is_live: bool,
    colour: bool,
    drawn: Footer,
}

impl Screen {
    pub fn new() -> Self {
        let stderr = io::stderr();
        let is_live = output::is_capable(&stderr) && !output::is_diverted();
        Self { is_live, colour: output::has_colour(&stderr), drawn: Footer::default() }
    }

    /// Whether a footer can be redrawn.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    pub fn width(&self) -> usize {
        size_of(io::stderr()).0
    }

    pub fn height(&self) -> usize {
        size_of(io::stderr()).1
    }

    /// Adds `lines` for good and replaces the footer, in one write so that nothing flickers.
    pub fn draw(&mut self, lines: Vec<Line>, footer: Footer) {
        let footer = self.fitted(footer);
        if lines.is_empty() && footer == self.drawn {
            return;
        }
        let mut text = self.eraser() + &painted(lines, self.colour);
        text += &footer.rows.iter().map(|row| row.paint(self.colour)).collect::<Vec<_>>().join("\n");
        if let (Some((row, column)), true) = (footer.cursor, self.is_live) {
            text += &format!("{}\x1b[{}G", up(footer.rows.len() - 1 - row), column + 1);
        }
        output::tell_raw(&text);
        self.drawn = footer;
    }

    /// What has scrolled off the top cannot be erased, so a footer keeps to the screen, around its cursor.
    fn fitted(&self, mut footer: Footer) -> Footer {
        let (width, height) = size_of(io::stderr());
        let most = if self.is_live { height.saturating_sub(1).max(1) } else { usize::from(io::stderr().is_terminal()) };
        let end = footer.cursor.map_or(footer.rows.len(), |(row, _)| (row + 1).max(most).min(footer.rows.len()));
        let start = end.saturating_sub(most);
        footer.rows = footer.rows.drain(start..end).map(|row| row.cut(width)).collect();
        footer.cursor = footer.cursor.filter(|_| start < end).map(|(row, column)| (row - start, column));
        footer
    }

    fn eraser(&self) -> String {
        let Some(last) = self.drawn.rows.last() else { return String::new() };
        if !self.is_live {
            return format!("\r{}\r", " ".repeat(last.width()));
        }
        // A terminal that has been made narrower has wrapped the rows since they were drawn.
        let columns = self.width() + 1;
        let (row, column) = self.drawn.cursor.unwrap_or((self.drawn.rows.len() - 1, last.width()));
        let above: usize = self.drawn.rows[..row].iter().map(|row| row.width().div_ceil(columns).max(1)).sum();
        format!("\r{}\x1b[J", up(above + column / columns))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.draw(Vec::new(), Footer::default());
    }
}

fn up(rows: usize) -> String {
    if rows == 0 { String::new() } else { format!("\x1b[{rows}A") }
}
