//! Draws the state. Text reaches a frame only as a [`Line`], so no escape in it reaches the terminal.

mod card;
mod chat;
mod help;
mod lists;
mod prompt;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::{Color, Style};

use super::app::{App, Screen};
use super::card::Card;
use crate::terminal::line::{Line, Tone};
use crate::terminal::screen::Footer;

const SMALLEST: (u16, u16) = (30, 10);

type Hints = Vec<(&'static str, &'static str)>;

/// The part of the screen between the tabs and the hints.
#[derive(Default)]
struct Page {
    content: Footer,
    hints: Hints,
}

pub fn draw(frame: &mut Frame<'_>, app: &mut App) {
    let (area, colour) = (frame.area(), app.setting.has_colour);
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        // Nobody may answer what they cannot see.
        app.card.iter_mut().for_each(Card::raise_guard);
        return paint(frame, area, &Line::plain("The window is too small.").rows(area.width.into()), colour);
    }
    let parts = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)];
    let [top, middle, bottom] = Layout::vertical(parts).areas(area.inner(Margin::new(1, 0)));
    let (width, height) = (usize::from(middle.width), usize::from(middle.height));
    let Page { content, hints } = match app.screen {
        Screen::Chat => chat::page(app, width, height),
        Screen::Sessions => lists::sessions(app, width, height),
        Screen::Inbox => lists::inbox(app, width, height),
        Screen::Changes => lists::changes(app, width, height),
        Screen::Help => help::page(app, width, height),
    };
    paint(frame, top, &[tabs(app, width)], colour);
    paint(frame, middle, &content.rows, colour);
    paint(frame, bottom, &[last_row(app, &hints, width)], colour);
    if let Some((row, column)) = content.cursor.filter(|(row, column)| *row < height && *column <= width) {
        frame.set_cursor_position((middle.x + column as u16, middle.y + row as u16));
    }
}

/// For the terminal's tab.
pub fn title(app: &App) -> Line {
    Line::plain(if app.waiting_here().is_empty() { "sayso: " } else { "? sayso: " }).then(subject(app))
}

fn subject(app: &App) -> Line {
    let title = app.chat.session.as_ref().and_then(|session| session.title.as_deref());
    Line::prose(Tone::Plain, title.unwrap_or(&app.setting.folder))
}

fn tabs(app: &App, width: usize) -> Line {
    let waiting = app.board.requests().len() as u64 + app.board.newer_requests;
    let names = [
        (Screen::Help, "help"),
        (Screen::Sessions, "sessions"),
        (Screen::Inbox, "inbox"),
        (Screen::Changes, "changes"),
    ];
    let mut tabs = Line::default();
    for ((screen, name), number) in names.into_iter().zip(1..) {
        let is_calling = screen == Screen::Inbox && waiting > 0;
        let tone = match () {
            () if screen == app.screen => Tone::Picked,
            () if is_calling => Tone::Warn,
            () => Tone::Dim,
        };
        let count = if is_calling { format!(" {waiting}") } else { String::new() };
        if width >= 60 || tone != Tone::Dim {
            tabs = tabs.and(tone, format!(" F{number} {name}{count} "));
        }
    }
    let name = Line::of(Tone::Strong, "sayso ").then(subject(app)).cut(width.saturating_sub(tabs.width() + 2));
    spread(name.then(Line::blank(1)), tabs, '─', width)
}

fn last_row(app: &App, hints: &Hints, width: usize) -> Line {
    match (&app.flash, &app.setting.server) {
        (Some((flash, _)), _) => flash.clone().cut(width),
        (None, Some(server)) if app.is_offline => {
            Line::of(Tone::Bad, format!("Offline, and nothing is lost. Reconnecting to {server}")).cut(width)
        }
        (None, None) if app.is_offline => {
            Line::of(Tone::Bad, "Offline, and nothing is lost. Waiting for the daemon: `sayso restart`").cut(width)
        }
        (None, _) => hints.iter().fold(Line::default(), |row, (key, meaning)| {
            let hint = Line::plain(key).and(Tone::Dim, format!(" {meaning}"));
            if row.width() + hint.width() > width { row } else { row.then(hint).then(Line::blank(2)) }
        }),
    }
}

/// The one at each edge, with `fill` between them. The left gives way.
fn spread(left: Line, right: Line, fill: char, width: usize) -> Line {
    let left = left.cut(width.saturating_sub(right.width() + 1));
    let gap = width.saturating_sub(left.width() + right.width());
    let filling = if fill == ' ' { Line::blank(gap) } else { Line::of(Tone::Dim, fill.to_string().repeat(gap)) };
    left.then(filling).then(right)
}

/// A line across the screen, with words set into it.
fn rule(left: Line, right: Line, width: usize) -> Line {
    let set = |words: Line| if words.width() == 0 { words } else { Line::blank(1).then(words).then(Line::blank(1)) };
    spread(Line::of(Tone::Dim, "─").then(set(left)), set(right).and(Tone::Dim, "─"), '─', width)
}

/// At most `most` of the rows, with the row `at` among them, and how many were dropped before.
fn around(mut rows: Vec<Line>, at: usize, most: usize) -> (Vec<Line>, usize) {
    let first = (at + 1).saturating_sub(most);
    rows.truncate(first + most);
    (rows.split_off(first.min(rows.len())), first)
}

/// Puts `below` at the foot of a page whose head is `above`.
fn stack(mut above: Vec<Line>, below: Footer, height: usize) -> Footer {
    above.resize(height.saturating_sub(below.rows.len()), Line::default());
    let cursor = below.cursor.map(|(row, column)| (above.len() + row, column));
    Footer { rows: [above, below.rows].concat(), cursor }
}

fn paint(frame: &mut Frame<'_>, area: Rect, rows: &[Line], has_colour: bool) {
    for (row, place) in rows.iter().zip(area.rows()) {
        let spans = row.runs().map(|(tone, text)| ratatui::text::Span::styled(text, style(tone, has_colour)));
        frame.render_widget(spans.collect::<ratatui::text::Line<'_>>(), place);
    }
}

/// Only the terminal's own sixteen colours, so that it suits any theme.
fn style(tone: Tone, has_colour: bool) -> Style {
    let coloured = |colour| if has_colour { Style::new().fg(colour) } else { Style::new() };
    match tone {
        Tone::Plain => Style::new(),
        Tone::Dim => Style::new().dim(),
        Tone::Strong => Style::new().bold(),
        Tone::Slanted => Style::new().italic(),
        Tone::Picked => Style::new().reversed(),
        Tone::Good => coloured(Color::Green),
        Tone::Warn => coloured(Color::Yellow),
        Tone::Bad => coloured(Color::Red),
        Tone::Accent => coloured(Color::Cyan),
        Tone::Spelled => coloured(Color::Magenta).reversed(),
    }
}
