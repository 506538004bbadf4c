//! Takes over the terminal and gives it back, also on a panic. A frame goes out in one write, so that none flickers.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use ratatui::{Frame, Terminal, TerminalOptions, Viewport};

use crate::terminal::keyboard::Keyboard;
use crate::terminal::line::Line;
use crate::terminal::output;

/// Saves the title, opens the other screen, and asks for kitty's keys, which tell Shift-Enter from Enter.
const ENTER: &str = "\x1b[22;2t\x1b[?1049h\x1b[>5u";
const LEAVE: &str = "\x1b[<u\x1b[0m\x1b[?1049l\x1b[?25h\x1b[23;2t";
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
const TITLE_COLUMNS: usize = 60;

/// Leaving twice would move the cursor back over a panic's message.
static IS_SHOWN: AtomicBool = AtomicBool::new(false);

pub struct Display {
    pub keyboard: Keyboard,
    /// `None` when nothing on the screen can be relied on.
    terminal: Option<Terminal<CrosstermBackend<Pending>>>,
    pending: Pending,
    has_mouse: bool,
    title: Line,
}

#[derive(Clone, Default)]
struct Pending(Rc<RefCell<Vec<u8>>>);

impl Display {
    pub fn open(keyboard: Keyboard) -> Self {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            leave();
            report(panic);
        }));
        let mut display =
            Self { keyboard, terminal: None, pending: Pending::default(), has_mouse: true, title: Line::default() };
        display.take_over();
        display
    }

    pub fn take_over(&mut self) {
        self.keyboard.take_over();
        if !IS_SHOWN.swap(true, Ordering::SeqCst) {
            send(ENTER);
        }
        self.use_mouse(self.has_mouse);
        self.title = Line::default();
        self.forget();
    }

    pub fn hand_back(&self) {
        leave();
        self.keyboard.hand_back();
    }

    /// Makes the next frame a whole one.
    pub fn forget(&mut self) {
        self.terminal = None;
    }

    pub fn use_mouse(&mut self, has_mouse: bool) {
        self.has_mouse = has_mouse;
        send(if has_mouse { MOUSE_ON } else { MOUSE_OFF });
    }

    pub fn ring(&self) {
        send("\x07");
    }

    /// Through the terminal, so that it reaches the clipboard of the machine at which the person sits.
    pub fn copy(&self, text: &str) {
        send(&format!("\x1b]52;c;{}\x07", STANDARD.encode(text)));
    }

    pub fn draw(&mut self, title: Line, paint: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        let mut start = String::from("\x1b[?2026h");
        let terminal = match &mut self.terminal {
            Some(terminal) => terminal,
            None => {
                start += "\x1b[0m\x1b[2J";
                // With a fixed area, ratatui asks the terminal nothing, and so reads none of the person's keys.
                let (width, height) = output::size_of(io::stdout());
                let [width, height] = [width + 1, height].map(|side| u16::try_from(side).unwrap_or(1));
                let options = TerminalOptions { viewport: Viewport::Fixed(Rect::new(0, 0, width, height)) };
                self.terminal.insert(Terminal::with_options(CrosstermBackend::new(self.pending.clone()), options)?)
            }
        };
        terminal.draw(paint)?;
        if title != self.title {
            start += &format!("\x1b]2;{}\x07", title.clone().cut(TITLE_COLUMNS).paint(false));
            self.title = title;
        }
        send(&format!("{start}{}\x1b[?2026l", String::from_utf8_lossy(&self.pending.0.take())));
        Ok(())
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        leave();
        // What was typed for this screen is not for the shell.
        self.keyboard.discard_typed();
    }
}

fn leave() {
    if IS_SHOWN.swap(false, Ordering::SeqCst) {
        send(&format!("{MOUSE_OFF}{LEAVE}"));
    }
}

/// A terminal that refuses has hung up, and the next read says so.
fn send(text: &str) {
    let _ = output::print_raw(text.as_bytes());
}

impl Write for Pending {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
