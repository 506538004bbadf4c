//! Writes HTML as Markdown for a model to read. It builds no tree, so time and memory are linear however tags nest.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use url::Url;

/// Links grow when they are made absolute.
const MAX_TEXT_BYTES: usize = 32 * 1024 * 1024;
const MAX_INDENTS: usize = 8;
const UNSEEN: &str = "script style noscript template svg iframe noembed select";
const PARAGRAPHS: &str = "p title blockquote table dl figure section article main header footer nav aside form hr";
const LINES: &str = "div li tr dt dd br summary caption figcaption";

pub fn of_html(html: &str, base: &Url) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut writer = Writer::default();
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        match token {
            Token::StartTag(tag) => writer.open(&String::from_utf8_lossy(&tag.name), &tag, base),
            Token::EndTag(tag) => writer.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) if writer.unseen.is_none() => writer.text(&String::from_utf8_lossy(&text.value)),
            _ => {}
        }
        if writer.written.len() > MAX_TEXT_BYTES {
            writer.written.push_str("\n[The rest of the page is left out.]");
            break;
        }
    }
    writer.written
}

/// Breaks, spaces and opening marks wait for a word, so that empty elements leave no trace.
#[derive(Default)]
struct Writer {
    written: String,
    breaks: usize,
    has_space: bool,
    /// What opens the next line: a heading's or a list item's mark.
    lead: String,
    /// The element that is being passed over, and how many of its name are open.
    unseen: Option<(String, usize)>,
    /// The last item's number in each open list that has numbers.
    lists: Vec<Option<u64>>,
    link: Option<Span>,
    code: Option<Span>,
    is_verbatim: bool,
}

struct Span {
    closing: String,
    has_begun: bool,
}

impl Writer {
    fn open(&mut self, name: &str, tag: &StartTag<()>, base: &Url) {
        if let Some((unseen, depth)) = &mut self.unseen {
            *depth += usize::from(unseen == name && !tag.self_closing);
            return;
        }
        let attribute =
            |name: &str| tag.attributes.get(name.as_bytes()).map(|text| String::from_utf8_lossy(&text.value));
        self.set_off(name);
        match name {
            _ if is_among(UNSEEN, name) && !(name == "svg" && tag.self_closing) => self.unseen = Some((name.into(), 1)),
            "pre" if !self.is_verbatim => {
                self.word("```\n");
                self.is_verbatim = true;
            }
            "br" if self.is_verbatim => self.written.push('\n'),
            _ if self.is_verbatim => {}
            "ul" | "ol" => self.lists.push((name == "ol").then_some(0)),
            "li" => self.lead = self.item_mark(),
            "td" | "th" if self.breaks == 0 => self.text(" | "),
            "code" if self.code.is_none() => self.code = Some(Span { closing: "`".to_owned(), has_begun: false }),
            "a" => {
                self.close("a");
                let target =
                    attribute("href").filter(|href| !href.starts_with('#')).and_then(|href| base.join(&href).ok());
                let target = target.filter(|url| matches!(url.scheme(), "http" | "https" | "mailto"));
                self.link = target.map(|url| Span { closing: format!("]({url})"), has_begun: false });
            }
            "img" => {
                let described = attribute("alt").filter(|alt| !alt.trim().is_empty());
                described.iter().for_each(|alt| self.text(&format!("(image: {})", alt.trim())));
            }
            _ => heading_level(name).into_iter().for_each(|level| self.lead = format!("{} ", "#".repeat(level))),
        }
    }

    fn close(&mut self, name: &str) {
        if let Some((unseen, depth)) = &mut self.unseen {
            *depth -= usize::from(unseen == name);
            self.unseen.take_if(|(_, depth)| *depth == 0);
            return;
        }
        let mut span = None;
        match name {
            "pre" if self.is_verbatim => {
                self.is_verbatim = false;
                self.written.push_str(if self.written.ends_with('\n') { "```" } else { "\n```" });
            }
            "div" if self.is_verbatim && !self.written.ends_with('\n') => self.written.push('\n'),
            _ if self.is_verbatim => {}
            "ul" | "ol" => drop(self.lists.pop()),
            "a" => span = self.link.take(),
            "code" => span = self.code.take(),
            _ if name == "li" || heading_level(name).is_some() => self.lead.clear(),
            _ => {}
        }
        self.written.extend(span.filter(|span| span.has_begun).map(|span| span.closing));
        self.set_off(name);
    }

    fn set_off(&mut self, name: &str) {
        let breaks = match name {
            _ if self.is_verbatim => 0,
            "ul" | "ol" | "p" if !self.lists.is_empty() => 1,
            "ul" | "ol" | "pre" => 2,
            _ if is_among(PARAGRAPHS, name) || heading_level(name).is_some() => 2,
            _ => usize::from(is_among(LINES, name)),
        };
        self.breaks = self.breaks.max(breaks);
    }

    fn item_mark(&mut self) -> String {
        let indent = "  ".repeat(self.lists.len().saturating_sub(1).min(MAX_INDENTS));
        let Some(Some(number)) = self.lists.last_mut() else { return format!("{indent}- ") };
        *number += 1;
        format!("{indent}{number}. ")
    }

    fn text(&mut self, text: &str) {
        if self.is_verbatim {
            return self.written.push_str(text);
        }
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            self.has_space |= index > 0;
            if !word.is_empty() {
                self.word(word);
            }
        }
    }

    fn word(&mut self, word: &str) {
        match (std::mem::take(&mut self.breaks), std::mem::take(&mut self.has_space)) {
            _ if self.written.is_empty() => {}
            (0, has_space) => self.written.extend(has_space.then_some(' ')),
            (breaks, _) => self.written.extend(std::iter::repeat_n('\n', breaks)),
        }
        self.written.push_str(&std::mem::take(&mut self.lead));
        for (span, opening) in [(&mut self.link, '['), (&mut self.code, '`')] {
            if let Some(span) = span.as_mut().filter(|span| !span.has_begun) {
                span.has_begun = true;
                self.written.push(opening);
            }
        }
        self.written.push_str(word);
    }
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|one| one == name)
}

fn heading_level(name: &str) -> Option<usize> {
    name.strip_prefix('h')?.parse().ok().filter(|level| (1..=6).contains(level))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    fn markdown(html: &str) -> String {
        super::of_html(html, &"https://a.test/docs/page".parse().unwrap())
    }

    #[test]
    fn a_page_keeps_its_words_and_structure_and_loses_the_rest() {
        for (html, expected) in [
            ("<title>T</title><h2>A  <b>b</b>c</h2><p>x &amp;\n y<p>z<br>w", "T\n\n## A bc\n\nx & y\n\nz\nw"),
            ("a<script>if (1<2) '<p>'</script><style>p{}</style><!-- c --><svg><svg></svg>s</svg><svg/>b", "ab"),
            ("<a href=../x> <code>f</code></a><a href=/e></a> <a href=#t>top</a>", "[`f`](https://a.test/x) top"),
            ("<ol><li>a<ul><li><p>b</p></ul><li>c</ol>d", "1. a\n  - b\n2. c\n\nd"),
            ("a<pre><code>if x:\n  <a href=y>y</a> &lt; 1</code></pre>b", "a\n\n```\nif x:\n  y < 1\n```\n\nb"),
            ("<table><tr><th>a<th>b<tr><td>1<td><img alt=yes src=y></table>", "a | b\n1 | (image: yes)"),
        ] {
            assert_eq!(markdown(html), expected);
        }
    }

    #[test]
    fn nesting_has_no_limit() {
        assert_eq!(markdown(&format!("{}x", "<div><ul><li>".repeat(20_000))).trim(), "- x");
    }

    const TAGS: &str = "p div a code pre ul ol li h1 h7 table tr td br img b blockquote";

    proptest! {
        #![proptest_config(Config { cases: 96, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn whatever_the_tags_the_words_that_a_reader_sees_are_kept_in_order(
            parts in vec((select(TAGS.split(' ').collect::<Vec<_>>()), 0..6_u8, prop::char::range('一', '龥')), 0..40),
        ) {
            let (mut html, mut seen) = (String::new(), String::new());
            for (tag, kind, word) in parts {
                html += &match kind {
                    0 | 1 => format!("<{tag} href=x title='> 隐'>{word}"),
                    2 => format!("</{tag}> {word}"),
                    3 => format!("<{tag}/>&#{};", u32::from(word)),
                    4 => format!("<script>'<{tag}>隐'</script><!-- <{tag}>隐 -->{word}"),
                    _ => format!("<svg><svg><{tag}></svg>隐</svg>{word}"),
                };
                seen.push(word);
            }
            let written = markdown(&html);
            prop_assert_eq!(written.chars().filter(|c| !c.is_ascii()).collect::<String>(), seen);
            prop_assert!(written.len() <= 2 * html.len() && !written.contains('<'), "{}", written);
        }

        #[test]
        fn a_link_leads_only_to_the_web_or_to_mail(
            parts in vec(select(&["java", "script:", "data:", "http:", "//", "a", "\t", " ", "&#10;", "é", "#"]), 0..6),
        ) {
            let written = markdown(&format!("<a href='{}'>x</a>", parts.concat()));
            let is_link = written.starts_with("[x](http") && !written.contains(char::is_whitespace);
            prop_assert!(written == "x" || is_link, "{}", written);
        }
    }
}
