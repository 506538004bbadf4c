//! Draws the list of keys and commands.

use super::Page;
use crate::terminal::line::{Line, Tone};
use crate::terminal::screen::Footer;
use crate::tui::app::App;
use crate::tui::command::COMMANDS;
use crate::tui::scroll::Rows;

const WRITING: &[(&str, &str)] = &[
    ("Enter", "Send; during a turn, add to the queue"),
    ("Ctrl-S", "Steer: the running turn reads it at its next step"),
    ("Ctrl-J, \\ Enter", "New line; Shift-Enter and Alt-Enter too"),
    ("↑ ↓, Ctrl-R", "Go through the earlier prompts, or search them"),
    ("@", "Name a file"),
    ("Ctrl-G", "Write in $VISUAL or $EDITOR"),
    ("Ctrl-A E, Alt-B F", "Move to the line's start or end, or by a word"),
    ("Ctrl-U K W Y _", "Cut to the start, the end or a word; put back; undo"),
];
const SESSION: &[(&str, &str)] = &[
    ("Esc", "Cancel the running turn"),
    ("Tab", "Go between the prompt and a request that waits"),
    ("Shift-Tab", "Turn plan mode on or off"),
    ("Ctrl-O", "Unfold or fold output, diffs and thinking"),
    ("PgUp PgDn, wheel", "Scroll; hold Shift to select text"),
    ("F2 F3 F4, Ctrl-T", "Sessions, inbox and changes, or each in turn"),
    ("Ctrl-C", "Clear the prompt, or else cancel; twice, quit"),
    ("Ctrl-D", "Quit; a running turn goes on"),
    ("Ctrl-Z, Ctrl-L", "Suspend; draw the screen again"),
];

pub fn page(app: &mut App, width: usize, height: usize) -> Page {
    let keys = |keys: &[(&str, &'static str)]| keys.iter().map(|(key, meaning)| (key.to_string(), *meaning)).collect();
    let commands = COMMANDS.iter().map(|command| (format!("/{} {}", command.word, command.argument), command.about));
    let sections: [(&str, Vec<(String, &str)>); 3] =
        [("Writing", keys(WRITING)), ("The session", keys(SESSION)), ("Commands", commands.collect())];
    let mut rows = Vec::new();
    for (heading, items) in sections {
        rows.extend([Line::default(), Line::of(Tone::Strong, heading)]);
        for (key, meaning) in items {
            let label = Line::blank(2).then(Line::of(Tone::Accent, key + "  ").padded(21));
            rows.extend(Line::plain(meaning).hanging(&label, width));
        }
    }
    let rows: Rows = rows.into();
    let window = app.help.window(1, height - 1, |_| rows.clone());
    let scroll = ("↑↓ PgUp PgDn", if window.has_below { "more below" } else { "scroll" });
    Page { content: Footer { rows: window.rows, cursor: None }, hints: vec![scroll, ("Esc", "back")] }
}
