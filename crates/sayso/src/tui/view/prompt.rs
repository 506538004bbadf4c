//! Draws the prompt that is being written, what could finish it, and the line under it with the model and the meters.

use sayso_core::agent::BUILTIN;
use sayso_core::api::{ContextUse, Session, SessionStatus};
use sayso_core::outside::DEFAULT_MODEL;
use sayso_core::policy::ApprovalPolicy;

use super::{around, rule};
use crate::terminal::line::{Line, Tone};
use crate::terminal::screen::Footer;
use crate::terminal::words;
use crate::tui::app::App;
use crate::tui::complete::Menu;

const MENU_ROWS: usize = 8;
const BAR_CELLS: u64 = 5;
const NEARLY_FULL_PERCENT: u64 = 70;

/// At most `height` rows, of which one is a rule.
pub fn draw(app: &mut App, width: usize, height: usize) -> Footer {
    let placeholder = placeholder(app);
    let composer = &mut app.composer;
    composer.width = width - 3;
    let (rows, (row, column)) = composer.field.rows(composer.width);
    let count = rows.len();
    let (rows, first) = around(rows, row, height.saturating_sub(1).max(1));

    let images = composer.images.iter().map(|image| format!("[{}]", image.media_type)).collect::<Vec<_>>().join(" ");
    let place = if rows.len() < count { format!("row {} of {count}", row + 1) } else { String::new() };
    let label = if composer.is_searching { "Search the history" } else { &images };
    let mut drawn = vec![rule(Line::of(Tone::Accent, label), Line::of(Tone::Dim, place), width)];
    let marks = std::iter::once(Line::of(Tone::Accent, if first == 0 { "> " } else { "  " }))
        .chain(std::iter::repeat(Line::blank(2)));
    drawn.extend(marks.zip(rows).map(|(mark, row)| mark.then(row)));
    if composer.field.text().is_empty() && !composer.is_searching {
        drawn[1] = drawn[1].clone().and(Tone::Dim, placeholder).cut(width);
    }
    Footer { rows: drawn, cursor: Some((1 + row - first, 2 + column)) }
}

fn placeholder(app: &App) -> &'static str {
    match &app.chat.session {
        Some(session) if session.parent_id.is_some() => "A subagent's session: only its parent directs it",
        Some(session) if session.status == SessionStatus::Closed => "This session is closed; /new starts another",
        _ if app.chat.log.turn.is_some() => "Add to the queue, or steer",
        _ => "Say what to do",
    }
}

pub fn menu(menu: &Menu, width: usize, height: usize) -> Vec<Line> {
    let described = menu.items.iter().filter(|item| !item.detail.is_empty());
    let column = described.map(|item| item.label.len() + 2).max().unwrap_or(0);
    let rows = menu.items.iter().enumerate().map(|(index, item)| {
        let (mark, tone) = if index == menu.selected { ("❯ ", Tone::Accent) } else { ("  ", Tone::Plain) };
        Line::of(tone, mark).then(Line::prose(tone, &item.label).padded(column)).and(Tone::Dim, item.detail).cut(width)
    });
    around(rows.collect(), menu.selected, MENU_ROWS.min(height)).0
}

pub fn status(app: &App, width: usize) -> Line {
    let (next, session) = (&app.next, app.chat.session.as_ref());
    let agent = Some(session.map_or(app.next_agent(), |open| &open.agent)).filter(|agent| *agent != BUILTIN);
    let default = app.chat.default_model.as_ref().and_then(Option::as_deref).filter(|_| agent.is_none());
    let model = session.map(|open| open.model.as_str()).or(next.model.as_deref()).or(default);
    let policy = session.map(|open| open.approval_policy).or(next.approval_policy).unwrap_or_default();
    let is_planning = session.map_or(next.plan_mode == Some(true), |open| open.plan_mode);

    // What matters most comes first, as the end may be cut.
    let facts = [
        is_planning.then(|| Line::of(Tone::Accent, "plan mode")),
        Some(Line::of(if policy == ApprovalPolicy::Yolo { Tone::Bad } else { Tone::Dim }, words::name(policy))),
        agent.map(|agent| Line::of(Tone::Dim, agent)),
        model.filter(|model| *model != DEFAULT_MODEL).map(|model| Line::of(Tone::Dim, model)),
        session.and_then(|open| open.branch.as_ref()).map(|branch| Line::of(Tone::Dim, branch)),
    ];
    rule(dotted(facts), dotted([session.and_then(|open| open.context).map(context), session.and_then(cost)]), width)
}

fn dotted(facts: impl IntoIterator<Item = Option<Line>>) -> Line {
    facts.into_iter().flatten().reduce(|left, right| left.and(Tone::Dim, " · ").then(right)).unwrap_or_default()
}

fn context(ContextUse { used_tokens, window_tokens }: ContextUse) -> Line {
    let percent = (used_tokens.saturating_mul(100) / window_tokens.max(1)).min(100);
    let (full, tone) =
        ((percent * BAR_CELLS + 50) / 100, if percent >= NEARLY_FULL_PERCENT { Tone::Warn } else { Tone::Dim });
    let bar = "■".repeat(full as usize) + &"□".repeat((BAR_CELLS - full) as usize);
    Line::of(tone, format!("{bar} {percent}% of {}", words::tokens(window_tokens)))
}

/// Tokens stand in where the price is unknown.
fn cost(session: &Session) -> Option<Line> {
    let tokens = session.usage.input_tokens.saturating_add(session.usage.output_tokens);
    let spent = match (session.usage.cost_usd, session.budget_usd) {
        (spent, Some(budget)) => format!("{} of {}", words::dollars(spent.unwrap_or(0.0)), words::dollars(budget)),
        (Some(spent), None) => words::dollars(spent),
        (None, None) if tokens > 0 => format!("{} tokens", words::tokens(tokens)),
        (None, None) => return None,
    };
    Some(Line::of(Tone::Dim, spent))
}
