//! Turns a response into what the model is shown: a picture, or one part of a text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use reqwest::{StatusCode, Url};
use sayso_core::image;
use sayso_core::text::first_line;
use sayso_core::tool::{MODEL_OUTPUT_BYTES, Outcome, ToolResult};

use super::markdown;
use crate::process::remark;

pub const MAX_BODY_BYTES: usize = 10 * 1024 * 1024;
/// With the remarks that follow it, the model still gets a part whole.
const PART_BYTES: usize = MODEL_OUTPUT_BYTES - 4096;
/// As far as browsers look for a declared encoding.
const SNIFF_BYTES: usize = 1024;

pub struct Page {
    pub url: Url,
    pub was_redirected: bool,
    pub status: StatusCode,
    /// In lower case.
    pub content_type: String,
    /// More than [`MAX_BODY_BYTES`] if it is not all there.
    pub body: Vec<u8>,
}

impl Page {
    pub fn show(&self, offset: u64) -> ToolResult {
        let mut result = self.content(offset).unwrap_or_else(|problem| ToolResult::new(Outcome::Error, problem));
        if self.was_redirected {
            remark(&mut result, &format!("Redirected to {}", self.url));
        }
        if !self.status.is_success() {
            result.outcome = Outcome::Error;
            remark(&mut result, &format!("HTTP {}", self.status));
        }
        result
    }

    fn content(&self, offset: u64) -> Result<ToolResult, String> {
        let start = &self.body[..self.body.len().min(SNIFF_BYTES)];
        if start.contains(&0) && image::media_type(start).is_some() {
            let image = image::from_bytes(&self.body).map_err(|fault| format!("Cannot show it: {fault}."))?;
            return Ok(ToolResult { images: vec![image], ..ToolResult::new(Outcome::Ok, "[An image.]") });
        }
        let start = String::from_utf8_lossy(start).to_ascii_lowercase();
        let kind = self.content_type.split(';').next().unwrap_or_default().trim();
        let is_html = matches!(kind, "text/html" | "application/xhtml+xml")
            || kind.is_empty() && ["<!doctype html", "<html"].iter().any(|tag| start.contains(tag));
        let text = self.decode(if is_html { &start } else { "" });
        if text.starts_with("%PDF-") || text.chars().take(SNIFF_BYTES).any(|character| character == '\0') {
            return Err(format!("It is not text, but `{}`. Download it with a command.", first_line(kind, 80)));
        }
        let mut part = part(&if is_html { markdown::of_html(&text, &self.url).into() } else { text }, offset)?;
        if self.body.len() > MAX_BODY_BYTES {
            part.truncated = true;
            remark(&mut part, &format!("Only the first {} MiB of the page were read.", MAX_BODY_BYTES >> 20));
        }
        Ok(part)
    }

    /// A BOM comes first, then the header, then what the markup says of itself.
    fn decode(&self, markup: &str) -> Cow<'_, str> {
        let body = &self.body[..self.body.len().min(MAX_BODY_BYTES)];
        let guess = || match str::from_utf8(body) {
            Err(fault) if fault.error_len().is_some() => WINDOWS_1252,
            Ok(_) | Err(_) => UTF_8,
        };
        // Markup that could be read as ASCII is not in UTF-16, whatever it says.
        let declared = charset(&self.content_type).or_else(|| charset(markup).map(Encoding::output_encoding));
        declared.unwrap_or_else(guess).decode(body).0
    }
}

fn charset(text: &str) -> Option<&'static Encoding> {
    let value = text.split_once("charset=")?.1.trim_start_matches(['"', '\'', ' ']);
    Encoding::for_label_no_replacement(value.split(['"', '\'', ' ', ';', '>', '/']).next()?.as_bytes())
}

fn part(text: &str, offset: u64) -> Result<ToolResult, String> {
    if text.trim().is_empty() {
        return Ok(ToolResult::new(Outcome::Ok, "[The page has no text. Scripts are not run.]"));
    }
    if offset >= text.len() as u64 {
        return Err(format!("`offset` is {offset}, and the page's text has {} bytes.", text.len()));
    }
    let start = text.floor_char_boundary(offset as usize);
    if text.len() - start <= PART_BYTES {
        return Ok(ToolResult::new(Outcome::Ok, &text[start..]));
    }
    let most = &text[start..text.floor_char_boundary(start + PART_BYTES)];
    let length = most.rfind('\n').filter(|at| *at > PART_BYTES / 2).map_or(most.len(), |at| at + 1);
    let mut result = ToolResult { truncated: true, ..ToolResult::new(Outcome::Ok, &most[..length]) };
    let next = start + length;
    remark(&mut result, &format!("There is more: the text has {} bytes. Go on with offset={next}.", text.len()));
    Ok(result)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;

    fn page(content_type: &str, body: &[u8]) -> Page {
        let (url, content_type) = ("http://a.test".parse().unwrap(), content_type.to_owned());
        Page { url, was_redirected: false, status: StatusCode::OK, content_type, body: body.to_vec() }
    }

    #[test]
    fn text_is_decoded_as_a_browser_would() {
        for (content_type, body, shown) in [
            ("text/plain; charset=\"shift_jis\"", &b"\x93\xfa\x96\x7b"[..], "日本"),
            ("text/html", b"<meta charset=KOI8-R><p>\xc4\xc1", "да"),
            ("text/html; charset=utf-8", "<meta charset=koi8-r>é".as_bytes(), "é"),
            ("text/plain; charset=utf-8", b"\xff\xfea\0", "a"),
            ("text/plain", b"caf\xe9 <b>", "café <b>"),
            ("", b"<!DOCTYPE html><p>a", "a"),
            ("application/pdf", b"%PDF-1.7", "It is not text, but `application/pdf`. Download it with a command."),
        ] {
            assert_eq!(page(content_type, body).show(0).output, shown);
        }
    }

    #[test]
    fn following_the_hints_gives_all_of_the_text_once() {
        let text: String = (0..20_000).map(|number| format!("ligne numéro {number}\n")).collect();
        let (page, mut offset, mut seen) = (page("text/plain", text.as_bytes()), 0, String::new());
        loop {
            let part = page.show(offset).output;
            assert!(part.len() <= MODEL_OUTPUT_BYTES);
            seen += part.split('[').next().unwrap();
            let Some((_, next)) = part.split_once("offset=") else { break };
            offset = next.trim_end_matches(".]").parse().unwrap();
        }
        assert_eq!(seen, text);
        assert_eq!(page.show(u64::MAX).outcome, Outcome::Error);
    }

    proptest! {
        #![proptest_config(Config { cases: 32, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_part_may_start_at_any_offset_and_says_truly_where_the_next_does(
            unit in vec(select(&["a", "é", "日", "🦀", "\n"]), 1..6),
            offset in 0..PART_BYTES,
        ) {
            let unit = format!("é{}", unit.concat());
            let text = unit.repeat(2 * PART_BYTES / unit.len() + 9);
            let shown = part(&text, offset as u64).unwrap().output;
            let next: usize = shown.split_once("offset=").unwrap().1.trim_end_matches(".]").parse().unwrap();
            prop_assert!(next > offset && shown.len() <= MODEL_OUTPUT_BYTES);
            let rest = shown.strip_prefix(&text[text.floor_char_boundary(offset)..next]).unwrap();
            prop_assert!(rest.trim_start().starts_with("[There is more"), "{}", rest);
        }
    }
}
