//! Draws the open session: its transcript, what is under way, the request that waits, and the prompt.

use sayso_core::agent::BUILTIN;
use sayso_core::text::first_line;
use sayso_core::tool::TodoStatus;

use super::{Hints, Page, around, card, prompt, spread, stack};
use crate::follow::desk::{FRAME, SPINNER};
use crate::terminal::line::{Line, Tone};
use crate::terminal::screen::Footer;
use crate::terminal::{block, notice, words};
use crate::tui::app::App;
use crate::tui::entry::Look;

const TODO_ROWS: usize = 5;
const LISTED_ROWS: usize = 3;
const LABEL_CHARS: usize = 300;

pub fn page(app: &mut App, width: usize, height: usize) -> Page {
    let is_answering = app.card.as_ref().is_some_and(|card| card.has_focus);
    let mut below = Footer { rows: vec![prompt::status(app, width)], cursor: None };
    let mut put_above = |part: Footer| {
        let cursor = below.cursor.map(|(row, column)| (row + part.rows.len(), column));
        below = Footer { cursor: part.cursor.or(cursor), rows: [part.rows, std::mem::take(&mut below.rows)].concat() };
        height.saturating_sub(below.rows.len())
    };
    let mut room = height - 1;
    if !is_answering {
        room = put_above(prompt::draw(app, width, height / if app.card.is_some() { 5 } else { 2 }));
        let menu = app.composer.menu.as_ref().map(|menu| prompt::menu(menu, width, room / 2));
        room = menu.map_or(room, |rows| put_above(Footer { rows, cursor: None }));
    }
    let behind = app.waiting_here().len().saturating_sub(1);
    // The agent's last words stay in view above a request.
    let (asked, card_hints) = card::draw(app, behind, width, room - room / 5);
    let mut pinned = if app.card.is_some() { unsent(app, width) } else { under_way(app, width) };
    pinned.truncate(room / if app.card.is_some() { 10 } else { 2 });
    put_above(asked);
    room = put_above(Footer { rows: pinned, cursor: None });

    let hints = if is_answering { card_hints } else { hints(app) };
    Page { content: stack(transcript(app, width, room), below, height), hints }
}

/// Its last row is a gap, or says that there is more.
fn transcript(app: &mut App, width: usize, height: usize) -> Vec<Line> {
    if app.chat.session.is_none() && app.chat.log.entries.is_empty() {
        return welcome(app, width);
    }
    let (look, log) = (Look { width, is_full: app.is_full }, &mut app.chat.log);
    let mut window = app.chat.scroll.window(log.entries.len(), height.saturating_sub(1), |index| log.rows(index, look));
    if !window.has_above {
        app.read_back();
    }
    let more = || spread(Line::default(), Line::of(Tone::Picked, " ↓ more below: PgDn, End "), ' ', width);
    window.rows.extend(window.has_below.then(more));
    window.rows
}

fn welcome(app: &App, width: usize) -> Vec<Line> {
    let place = app.setting.server.as_ref().map(|server| format!(", through {server}")).unwrap_or_default();
    let mut lines =
        vec![Line::default(), Line::plain(format!("A new session in {}{place}.", app.setting.folder)), Line::default()];
    let lacks_model = app.chat.default_model == Some(None) && app.next.model.is_none() && app.next_agent() == BUILTIN;
    let tips: &[(&str, &str)] = if lacks_model {
        lines.extend([Line::of(Tone::Warn, "No model is set up yet."), Line::default()]);
        &[
            ("/login anthropic", "stores a key; so does /login openai"),
            ("/agent NAME", "uses Claude Code, Codex or another agent instead"),
            ("config.toml", "names a local model: see docs/models.md"),
            ("sayso demo", "is a tour that needs no key"),
        ]
    } else {
        &[
            ("/", "lists the commands"),
            ("@", "names a file"),
            ("F2", "resumes an earlier session"),
            ("Ctrl-D", "leaves; the agent works on, and its questions wait"),
        ]
    };
    let column = tips.iter().map(|(key, _)| key.len() + 2).max().unwrap_or(0);
    let tip = |(key, meaning): &(&str, &str)| {
        Line::of(Tone::Dim, meaning).hanging(&Line::blank(2).then(Line::of(Tone::Accent, key).padded(column)), width)
    };
    lines.iter().flat_map(|line| line.hanging(&Line::blank(2), width)).chain(tips.iter().flat_map(tip)).collect()
}

fn under_way(app: &App, width: usize) -> Vec<Line> {
    let log = &app.chat.log;
    let mut rows: Vec<Line> = activity(app).into_iter().collect();
    let subagents = app.session_id().map(|id| app.board.subagents(&id)).unwrap_or_default();
    let subagents = subagents.iter().map(|child| {
        let tokens = format!(" {} tokens", words::tokens(child.usage.input_tokens + child.usage.output_tokens));
        let goal = Line::prose(Tone::Plain, child.title.as_deref().unwrap_or_default());
        spread(
            Line::of(Tone::Dim, format!("  ↳ {} ", child.session_id.short())).then(goal),
            Line::of(Tone::Dim, tokens),
            ' ',
            width,
        )
    });
    rows.extend(block::head(subagents.collect(), LISTED_ROWS));
    rows.extend(unsent(app, width));

    if let Some(next) =
        log.todos.iter().position(|todo| todo.status != TodoStatus::Completed).filter(|_| log.turn.is_some())
    {
        let items = log.todos.iter().map(|todo| notice::todo(todo, usize::MAX).remove(0).cut(width)).collect();
        let last = (next + TODO_ROWS - 2).min(log.todos.len() - 1);
        rows.extend(around(items, last, TODO_ROWS).0);
    }
    rows
}

/// The prompts that the model has yet to get.
fn unsent(app: &App, width: usize) -> Vec<Line> {
    let log = &app.chat.log;
    let steering = log.steering.iter().map(|(_, text)| ("steering", text));
    let queued = log.queued.iter().map(|(_, text)| ("queued", text));
    let unsent = app.outbox.iter().map(|unsent| ("sending", &unsent.prompt.prompt));
    let row = |(state, text): (&str, &String)| {
        Line::of(Tone::Dim, format!("  {state}: "))
            .then(Line::prose(Tone::Plain, &first_line(text, LABEL_CHARS)))
            .cut(width)
    };
    block::head(steering.chain(queued).chain(unsent).map(row).collect(), LISTED_ROWS)
}

fn activity(app: &App) -> Option<Line> {
    let (log, session) = (&app.chat.log, app.chat.session.as_ref()?);
    let words = match (&log.turn, session.waiting_for) {
        (Some(turn), _) if turn.is_cancelling => "Cancelling".to_owned(),
        (Some(_), Some(missing)) => format!("Waiting for the {}", words::name(missing)),
        _ if log.is_compacting => "Summarising".to_owned(),
        (Some(_), None) => log.activity().to_owned(),
        (None, _) => return None,
    };
    if !app.is_working() || app.is_offline {
        return Some(Line::of(Tone::Warn, "· ").and(Tone::Plain, words));
    }
    let frame = (app.now - app.started).as_millis() / FRAME.as_millis();
    let age = log.turn.as_ref().and_then(|turn| turn.started_at).map(words::age).unwrap_or_default();
    let spinner = Line::of(Tone::Accent, SPINNER[frame as usize % SPINNER.len()]);
    Some(spinner.and(Tone::Plain, format!(" {words} ")).and(Tone::Dim, age))
}

fn hints(app: &App) -> Hints {
    let (log, composer) = (&app.chat.log, &app.composer);
    let fold = ("Ctrl-O", if app.is_full { "fold" } else { "unfold" });
    match (log.turn.is_some(), composer.is_empty()) {
        _ if composer.menu.is_some() => vec![("↑↓", "pick"), ("Tab", "complete"), ("Enter", "take"), ("Esc", "close")],
        (true, false) if app.card.is_some() => {
            vec![("Tab", "answer"), ("Enter", "queue"), ("Ctrl-S", "reject with this"), ("Esc", "cancel")]
        }
        (true, false) => vec![("Enter", "queue"), ("Ctrl-S", "steer now"), ("Esc", "cancel"), ("Ctrl-J", "new line")],
        (true, true) if app.card.is_some() => {
            vec![("Tab", "answer"), ("Esc", "cancel"), fold, ("Ctrl-D", "leave; it is kept")]
        }
        (true, true) if !log.queued.is_empty() => vec![("Esc", "cancel"), ("↑", "take the queued prompt back"), fold],
        (true, true) => vec![("Esc", "cancel"), fold, ("Ctrl-D", "leave it running")],
        (false, false) => {
            vec![("Enter", "send"), ("Ctrl-J", "new line"), ("Ctrl-G", "editor"), ("Shift-Tab", "plan mode")]
        }
        (false, true) => vec![("/", "commands"), ("@", "files"), ("↑", "history"), ("Shift-Tab", "plan mode"), fold],
    }
}
