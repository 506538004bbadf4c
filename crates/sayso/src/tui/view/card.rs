//! Draws a request. What is asked scrolls; its access, its rule and the choices stay in view.

use sayso_core::interaction::Request;

use super::{Hints, around, rule};
use crate::terminal::line::{Line, Tone};
use crate::terminal::request;
use crate::terminal::screen::Footer;
use crate::tui::app::{App, Screen};
use crate::tui::card::{Card, Guard};
use crate::tui::scroll::Rows;

/// The columns of a rule that hold no words.
const HEADING_MARGIN: usize = 9;

/// At most `height` rows. `behind` is how many more requests wait.
pub fn draw(app: &mut App, behind: usize, width: usize, height: usize) -> (Footer, Hints) {
    let Some(card) = &mut app.card else { return Default::default() };
    if card.guard == Guard::Unseen {
        card.wait_for_stillness(app.now);
    }
    let id = &card.interaction().session_id;
    let asker = app.board.session(id).or(app.chat.session.as_ref().filter(|open| open.session_id == id.root()));
    let least = asker.map(request::least_access).unwrap_or_default();
    let (heading, mut details) = request::surroundings(card.interaction(), least, width);
    let goal = asker.filter(|asker| asker.parent_id.is_some()).and_then(|asker| asker.title.as_deref());
    details.extend(goal.iter().flat_map(|goal| request::detail("Its goal", Line::prose(Tone::Plain, goal), width)));

    let (foot, mut hints) = foot(card, app.screen, width, height / 2);
    let (options, pointed) = card.options(width);
    let mut room = height.saturating_sub(1 + foot.rows.len());
    let (all_options, (options, _)) = (options.len(), around(options, pointed.unwrap_or(0), room - room / 3));
    room -= options.len();
    // Details that would crowd out what is asked scroll after it.
    let most_pinned = (room / 2 + 1).min(room.saturating_sub(3));
    let scrolling: Rows =
        if details.len() > most_pinned { std::mem::take(&mut details).into() } else { Rows::default() };
    let more = if behind > 0 { format!("{behind} more waiting") } else { String::new() };
    // So does a heading that its rule has no room for.
    let whole = Line::of(Tone::Strong, &heading);
    let whole = if whole.width() + more.len() + HEADING_MARGIN > width {
        whole.hanging(&Line::blank(2), width)
    } else {
        Vec::new()
    };
    let blocks = [whole.into(), card.body(width), scrolling];
    let length: usize = blocks.iter().map(|block| block.len()).sum();
    room = room.saturating_sub(details.len());
    let is_cut = length > room;
    card.is_cut = is_cut;
    let window = card.scroll.window(blocks.len(), room.saturating_sub(is_cut.into()), |index| blocks[index].clone());

    let heading = Line::of(Tone::Warn, "? ").and(Tone::Strong, heading);
    let mut rows = vec![rule(heading, Line::of(Tone::Warn, &more), width)];
    rows.extend(window.rows);
    if is_cut {
        let sides = [(window.has_above, "↑ more above"), (window.has_below, "↓ more below")];
        let sides: Vec<&str> = sides.into_iter().filter_map(|(has, side)| has.then_some(side)).collect();
        rows.push(Line::of(Tone::Warn, format!("  {} · {length} rows in all", sides.join(" · "))));
        let is_question = matches!(card.interaction().request, Request::Question { .. });
        hints.insert(0, (if is_question { "PgUp PgDn" } else { "↑↓ PgUp PgDn" }, "read"));
    }
    hints.extend((options.len() < all_options).then_some(("↓", "more options")));
    rows.extend(options.into_iter().chain(details));
    let cursor = foot.cursor.map(|(row, column)| (rows.len() + row, column));
    rows.extend(foot.rows);
    (Footer { rows, cursor }, hints)
}

/// The choices appear only once they count.
fn foot(card: &Card, screen: Screen, width: usize, height: usize) -> (Footer, Hints) {
    let say = |line: Line| (Footer { rows: vec![Line::blank(2).then(line)], cursor: None }, Vec::new());
    let offer = |key| Line::of(Tone::Accent, format!("[{key}]")).and(Tone::Plain, " answer it");
    match (card.guard, card.has_focus) {
        _ if card.sent.is_some() => say(Line::of(Tone::Dim, "Sending…")),
        (_, false) if screen == Screen::Inbox => say(offer("Enter")),
        (Guard::Unseen | Guard::Until(_), _) => say(Line::default()),
        (Guard::Down, false) => say(offer("Tab")),
        (Guard::Down, true) => {
            let Footer { rows, cursor } = card.footer(width);
            let (rows, first) = around(rows, cursor.map_or(0, |(row, _)| row), height.max(3));
            (Footer { rows, cursor: cursor.map(|(row, column)| (row - first, column)) }, card.hints().to_vec())
        }
    }
}
