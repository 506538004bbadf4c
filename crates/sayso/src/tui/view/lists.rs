//! Draws the screens beside the session: the roster, the inbox and the changes.

use std::ops::Range;

use sayso_core::api::Session;
use sayso_core::interaction::Interaction;

use super::{Page, card, rule, stack};
use crate::commands::{session_folder, session_status};
use crate::terminal::line::{Line, Tone};
use crate::terminal::screen::Footer;
use crate::terminal::table::table;
use crate::terminal::{request, words};
use crate::tui::app::App;

const INBOX_ROWS: usize = 6;
/// Below this width, a list has only the columns that matter most.
const NARROW: usize = 60;

pub fn sessions(app: &mut App, width: usize, height: usize) -> Page {
    let sessions = app.board.roster(app.roster.search.text());
    let at = sessions.iter().position(|one| Some(&one.session_id) == app.roster.picked.as_ref()).unwrap_or(0);
    // From here on the mark stays on its session, however the list shifts.
    app.roster.picked = sessions.get(at).map(|one| one.session_id.clone());
    let (shown, open) = (page_of(at, sessions.len(), height - 4), app.session_id());
    let row = |one: &&Session| {
        let title = Line::prose(
            if open.as_ref() == Some(&one.session_id) { Tone::Strong } else { Tone::Plain },
            one.title.as_deref().unwrap_or_default(),
        );
        let cost = Line::of(Tone::Dim, one.usage.cost_usd.map(words::dollars).unwrap_or_default());
        let branch = Line::of(Tone::Dim, if one.parent_id.is_some() { "↳ " } else { "" });
        [
            session_status(one),
            Line::of(Tone::Dim, words::age(one.updated_at)),
            cost,
            session_folder(one),
            branch.then(title),
        ]
    };
    let rows = match sessions.is_empty() {
        true if app.roster.search.text().is_empty() => vec![Line::default(), Line::plain("  No sessions yet.")],
        true => vec![Line::default(), Line::plain("  No session has these words.")],
        false if width < NARROW => {
            let brief = sessions[shown.clone()].iter().map(row).map(|[status, _, _, _, title]| [status, title]);
            marked(table(["STATUS", "TITLE"], brief, width - 2), at - shown.start)
        }
        false => marked(
            table(["STATUS", "AGE", "COST", "FOLDER", "TITLE"], sessions[shown.clone()].iter().map(row), width - 2),
            at - shown.start,
        ),
    };
    let older = if app.board.older_sessions > 0 {
        format!(", and {} older: /resume ID", app.board.older_sessions)
    } else {
        String::new()
    };
    let count = Line::of(Tone::Dim, words::count(sessions.len(), "session") + &older);
    let (typed, (row, column)) = app.roster.search.rows(width - 11);
    let search = vec![rule(Line::default(), count, width), Line::of(Tone::Accent, "Search: ").then(typed[row].clone())];
    let content = stack(rows, Footer { rows: search, cursor: Some((1, 8 + column)) }, height);
    Page { content, hints: vec![("↑↓", "pick"), ("Enter", "open"), ("Esc", "back")] }
}

pub fn inbox(app: &mut App, width: usize, height: usize) -> Page {
    let requests = app.board.requests();
    if requests.is_empty() {
        let rows = vec![Line::default(), Line::plain("  Nothing waits for you.")];
        return Page { content: Footer { rows, cursor: None }, hints: vec![("Esc", "back")] };
    }
    let is_answering = app.card.as_ref().is_some_and(|card| card.has_focus);
    let at = requests.iter().position(|one| Some(&one.interaction_id) == app.picked.as_ref()).unwrap_or(0);
    let shown = page_of(at, requests.len(), if is_answering { 1 } else { INBOX_ROWS.min(height / 4) });
    let row = |one: &Interaction| {
        let session = app.board.session(&one.session_id.root());
        let title = session.and_then(|session| session.title.as_deref()).unwrap_or(one.session_id.short());
        let folder = session.map(session_folder).unwrap_or_default();
        [
            Line::of(Tone::Dim, words::age(one.created_at)),
            folder,
            Line::prose(Tone::Plain, title),
            request::summary(one),
        ]
    };
    let listed = requests[shown.clone()].iter().map(row);
    let listed = match width {
        ..NARROW => table(["AGE", "REQUEST"], listed.map(|[age, _, _, request]| [age, request]), width - 2),
        _ => table(["AGE", "FOLDER", "SESSION", "REQUEST"], listed, width - 2),
    };
    let mut rows = marked(listed, at - shown.start);
    let behind = requests.len() - 1;
    let (asked, card_hints) = card::draw(app, behind, width, height - rows.len() - 1);
    let cursor = asked.cursor.map(|(row, column)| (rows.len() + row, column));
    rows.extend(asked.rows);
    let hints = if is_answering {
        card_hints
    } else {
        vec![("↑↓", "pick"), ("Enter", "answer"), ("o", "open its session"), ("Esc", "back")]
    };
    Page { content: Footer { rows, cursor }, hints }
}

pub fn changes(app: &mut App, width: usize, height: usize) -> Page {
    let mut rows = vec![Line::default()];
    let mut hints = vec![("Esc", "back")];
    if app.chat.session.is_some() {
        rows.extend(app.changes.window(width, height - 2).rows);
        hints.splice(..0, [("↑↓ PgUp PgDn", "scroll"), ("n p", "next and previous file"), ("r", "compare again")]);
    } else {
        rows.push(Line::plain("  There is no session yet, and so no change."));
    }
    Page { content: Footer { rows, cursor: None }, hints }
}

/// The page of a list that holds the item `at`.
fn page_of(at: usize, count: usize, size: usize) -> Range<usize> {
    let first = at - at % size.max(1);
    first..count.min(first + size.max(1))
}

/// A table under a gap, with a mark at one of its items.
fn marked(table: Vec<Line>, at: usize) -> Vec<Line> {
    let rows = table.into_iter().enumerate();
    let rows = rows.map(|(index, row)| Line::of(Tone::Accent, if index == at + 1 { "❯ " } else { "  " }).then(row));
    std::iter::once(Line::default()).chain(rows).collect()
}
