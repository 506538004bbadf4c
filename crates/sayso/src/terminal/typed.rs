//! Asks for one thing on the terminal: a secret, or a yes.

use super::field::Field;
use super::keyboard::Keyboard;
use super::keys::Key;
use super::line::{Line, Tone};
use super::screen::{Footer, Screen};
use super::signals::Signals;
use crate::failure::{Exit, Failure, Result};

/// What is typed is never shown. `None` if there is no terminal.
pub async fn secret(question: &str) -> Result<Option<String>> {
    line(question, |text| "•".repeat(text.chars().count().min(24))).await
}

/// Only `y` or `yes`, and then Enter, is a yes. Any other answer fails with `refusal`, and no terminal fails too.
pub async fn confirm(question: &str, refusal: &str) -> Result {
    match line(&format!("{question} [y/N]"), str::to_owned).await? {
        Some(answer) if matches!(answer.to_lowercase().as_str(), "y" | "yes") => Ok(()),
        Some(_) => Err(Failure::failed(refusal)),
        None => {
            Err(Failure::new(Exit::Waiting, "needs_input", format!("there is no terminal to ask on, so {refusal}"))
                .advise("pass --yes to consent"))
        }
    }
}

async fn line(question: &str, shown: fn(&str) -> String) -> Result<Option<String>> {
    let mut signals = Signals::catch()?;
    let Some(mut keyboard) = Keyboard::open() else { return Ok(None) };
    keyboard.discard_typed();
    let (mut screen, mut field) = (Screen::new(), Field::default());
    loop {
        let rows =
            Line::of(Tone::Strong, question).and(Tone::Plain, format!(" {}", shown(field.text()))).rows(screen.width());
        screen.draw(Vec::new(), Footer { rows, cursor: None });
        let key = tokio::select! {
            key = keyboard.next() => key,
            _ = signals.next() => None,
        };
        match key {
            None | Some(Key::Escape | Key::Ctrl('d')) => return Err(Failure::silent(Exit::Interrupted)),
            Some(Key::Enter) => return Ok(Some(field.text().trim().to_owned())),
            Some(key) => field.press(key),
        }
    }
}
