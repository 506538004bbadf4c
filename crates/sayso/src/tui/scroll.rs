//! A window on a long run of blocks of rows. Only the blocks in view are laid out, so its cost is that of the screen.

use std::rc::Rc;

use crate::terminal::keys::Key;
use crate::terminal::line::Line;

const WHEEL_ROWS: isize = 3;

pub type Rows = Rc<[Line]>;

#[derive(Default)]
pub struct Scroll {
    /// The block and the row within it that come first.
    top: (usize, usize),
    /// Rows to move by at the next drawing, which alone knows the blocks' heights.
    owed: isize,
    height: usize,
    /// Whether it stays at the end once it is there.
    is_sticky: bool,
    is_at_end: bool,
}

pub struct Window {
    pub rows: Vec<Line>,
    pub has_above: bool,
    pub has_below: bool,
}

impl Scroll {
    pub fn following() -> Self {
        Self { is_sticky: true, is_at_end: true, ..Self::default() }
    }

    /// Takes the keys that never edit text, and says whether this was one.
    pub fn turn(&mut self, key: &Key) -> bool {
        let page = self.height.saturating_sub(2).max(1) as isize;
        self.owed += match key {
            Key::PageUp => -page,
            Key::PageDown => page,
            Key::WheelUp => -WHEEL_ROWS,
            Key::WheelDown => WHEEL_ROWS,
            _ => return false,
        };
        true
    }

    /// Takes the keys of a pager.
    pub fn press(&mut self, key: &Key) -> bool {
        match key {
            Key::Up => self.owed -= 1,
            Key::Down => self.owed += 1,
            Key::Home => self.go_to(0),
            Key::End => self.go_to(usize::MAX),
            _ => return self.turn(key),
        }
        true
    }

    pub fn go_to(&mut self, block: usize) {
        (self.top, self.owed, self.is_at_end) = ((block, 0), 0, false);
    }

    pub fn first_block(&self) -> usize {
        self.top.0
    }

    /// Keeps the view still when blocks are put in front.
    pub fn shift(&mut self, blocks: usize) {
        self.top.0 = self.top.0.saturating_add(blocks);
    }

    pub fn window(&mut self, count: usize, height: usize, mut block: impl FnMut(usize) -> Rows) -> Window {
        let mut length = |index| block(index).len();
        let end = back((count, 0), height, &mut length);
        let start = if self.is_sticky && self.is_at_end || self.top >= end {
            end
        } else {
            (self.top.0, self.top.1.min(length(self.top.0).saturating_sub(1)))
        };
        self.top = match std::mem::take(&mut self.owed) {
            rows @ ..0 => back(start, rows.unsigned_abs(), &mut length),
            rows => forward(start, rows.unsigned_abs(), end, &mut length),
        };
        (self.height, self.is_at_end) = (height, self.top == end);
        let has_above = self.top.1 > 0 || (0..self.top.0).rev().any(|index| length(index) > 0);

        let (mut rows, mut skipped) = (Vec::new(), self.top.1);
        for index in self.top.0..count {
            if rows.len() == height {
                break;
            }
            rows.extend(block(index).iter().skip(std::mem::take(&mut skipped)).take(height - rows.len()).cloned());
        }
        Window { rows, has_above, has_below: !self.is_at_end }
    }
}

fn back(
    (mut index, mut row): (usize, usize),
    mut rows: usize,
    length: &mut impl FnMut(usize) -> usize,
) -> (usize, usize) {
    while rows > row && index > 0 {
        rows -= row;
        index -= 1;
        row = length(index);
    }
    (index, row.saturating_sub(rows))
}

fn forward(
    from: (usize, usize),
    rows: usize,
    end: (usize, usize),
    length: &mut impl FnMut(usize) -> usize,
) -> (usize, usize) {
    let (mut index, mut row) = (from.0, from.1 + rows);
    while index < end.0 && row >= length(index) {
        row -= length(index);
        index += 1;
    }
    (index, row).min(end)
}
