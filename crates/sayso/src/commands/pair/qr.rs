//! Draws a QR code with block characters, two rows of squares to a line.

use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

/// Cameras want dark on light. With no colours to set, the background is taken to be dark, as most are.
pub fn draw(text: &str, can_colour: bool) -> String {
    let Ok(code) = QrCode::with_error_correction_level(text, EcLevel::L) else { return String::new() };
    let drawn = code.render::<Dense1x2>().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    let (white_on_black, plain) = if can_colour { ("\x1b[38;5;231;48;5;16m", "\x1b[0m") } else { ("", "") };
    drawn.lines().map(|line| format!("{white_on_black}{line}{plain}\n")).collect()
}
