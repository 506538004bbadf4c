//! `read_file`. It reads no more than it shows, so a file's size does not matter.

use std::fmt::Write;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use rustix::fs::OFlags;
use sayso_core::image;
use sayso_core::tool::{Outcome, ReadFile, ToolResult};

use super::{BOM, Call, PAGE_BYTES, cannot, count, glob, open_regular};

const MAX_LINE_BYTES: usize = 8 * 1024;
/// How far to look for the end of a line that is too long to show.
const MAX_SKIP_BYTES: u64 = 16 * 1024 * 1024;
/// A NUL this early marks a binary file, as it does for git.
const SNIFF_BYTES: usize = 8000;
const BUFFER_BYTES: usize = 64 * 1024;

pub fn run(call: &Call<'_>, input: &ReadFile) -> Result<ToolResult, String> {
    if call.real.is_dir() {
        return glob::list_folder(call);
    }
    let name = call.reach.show(&call.real);
    let read = || {
        let file = open_regular(&call.reach, &call.real, OFlags::RDONLY)?;
        let size = file.metadata()?.len();
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
        let start = reader.fill_buf()?;
        if start.is_empty() {
            return Ok(ToolResult::new(Outcome::Ok, "[The file is empty.]"));
        }
        if start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff") {
            return Err(io::Error::other("it is in UTF-16. Convert it with a command such as `iconv -f UTF-16`"));
        }
        if start[..start.len().min(SNIFF_BYTES)].contains(&0) {
            if image::media_type(start).is_some() {
                return picture(&name, reader);
            }
            let told = format!("it is a binary file of {size} bytes. Look at it with a command such as `file` or `od`");
            return Err(io::Error::other(told));
        }
        if start.starts_with(BOM.as_bytes()) {
            reader.consume(BOM.len());
        }
        let first = input.offset.unwrap_or(1).max(1);
        skip_to(call, &mut reader, first)?;
        page(&mut reader, first, input.limit.filter(|limit| *limit > 0).unwrap_or(u64::MAX), size)
    };
    read().map_err(|cause| cannot("read", &name, &cause))
}

fn picture(name: &str, reader: impl Read) -> io::Result<ToolResult> {
    let mut bytes = Vec::new();
    reader.take(image::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let image = image::from_bytes(&bytes).map_err(io::Error::other)?;
    let told = format!("[{name} is an image: {}, {} bytes.]", image.media_type, bytes.len());
    Ok(ToolResult { images: vec![image], ..ToolResult::new(Outcome::Ok, told) })
}

fn skip_to(call: &Call<'_>, reader: &mut BufReader<File>, first: u64) -> io::Result<()> {
    let (mut line, mut is_in_a_line) = (1, false);
    while !call.is_stopped() {
        let buffer = reader.fill_buf()?;
        if buffer.is_empty() && first > 1 {
            let lines = count(line as usize - usize::from(!is_in_a_line), "line");
            return Err(io::Error::other(format!("`offset` is {first}, and it has {lines}")));
        }
        if line == first {
            break;
        }
        let end = memchr::memchr(b'\n', buffer);
        let length = end.map_or(buffer.len(), |end| end + 1);
        reader.consume(length);
        is_in_a_line = end.is_none();
        line += u64::from(end.is_some());
    }
    Ok(())
}

fn page(reader: &mut BufReader<File>, first: u64, limit: u64, size: u64) -> io::Result<ToolResult> {
    let mut result = ToolResult::new(Outcome::Ok, "");
    for number in first.. {
        let Some(line) = Line::read(reader)? else { break };
        let shown = line.numbered(number);
        let is_full = result.output.len() + shown.len() > PAGE_BYTES;
        if is_full || number - first == limit {
            result.truncated |= is_full;
            let _ = write!(result.output, "[There is more: the file has {size} bytes. Go on with offset={number}.]");
            break;
        }
        result.output.push_str(&shown);
        result.truncated |= line.left_out > 0;
        if line.left_out >= MAX_SKIP_BYTES {
            let _ = write!(result.output, "[The file has {size} bytes. Read further with a command.]");
            break;
        }
    }
    Ok(result)
}

struct Line {
    start: Vec<u8>,
    left_out: u64,
}

impl Line {
    fn read(reader: &mut BufReader<File>) -> io::Result<Option<Self>> {
        let mut start = Vec::new();
        // The line's ending does not count.
        if reader.take(MAX_LINE_BYTES as u64 + 2).read_until(b'\n', &mut start)? == 0 {
            return Ok(None);
        }
        let mut left_out = 0;
        if start.pop_if(|last| *last == b'\n').is_some() {
            start.pop_if(|last| *last == b'\r');
        } else {
            left_out = reader.take(MAX_SKIP_BYTES).skip_until(b'\n')? as u64;
        }
        left_out += start.len().saturating_sub(MAX_LINE_BYTES) as u64;
        start.truncate(MAX_LINE_BYTES);
        Ok(Some(Self { start, left_out }))
    }

    fn numbered(&self, number: u64) -> String {
        let text = String::from_utf8_lossy(&self.start);
        if self.left_out == 0 {
            return format!("{number}\t{text}\n");
        }
        let whole_characters = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
        format!("{number}\t{whole_characters}[... this line is cut at {MAX_LINE_BYTES} bytes ...]\n")
    }
}

#[cfg(test)]
mod tests {
    use sayso_core::tool::MODEL_OUTPUT_BYTES;
    use serde_json::json;

    use crate::tools::scratch::Scratch;

    #[test]
    fn lines_are_numbered_and_can_be_picked() {
        let scratch = Scratch::new();
        scratch.write("f", b"\xef\xbb\xbfa\r\n\xff\nc");
        assert_eq!(scratch.ok("read_file", json!({"path": "f"})), "1\ta\n2\t\u{fffd}\n3\tc\n");
        assert_eq!(scratch.ok("read_file", json!({"path": "f", "offset": 3, "limit": 1})), "3\tc\n");
        let first = scratch.ok("read_file", json!({"path": "f", "offset": 0, "limit": 1}));
        assert_eq!(first, "1\ta\n[There is more: the file has 9 bytes. Go on with offset=2.]");
        scratch.fails("read_file", json!({"path": "f", "offset": 4}), "it has 3 lines");
        scratch.write("f", "a\n");
        scratch.fails("read_file", json!({"path": "f", "offset": 2}), "it has 1 line.");
    }

    #[test]
    fn following_the_hints_gives_every_line_once() {
        let scratch = Scratch::new();
        scratch.write("f", (1..=20_000).map(|number| format!("line {number}\n")).collect::<String>());
        let (mut offset, mut seen) = (1_u64, String::new());
        loop {
            let part = scratch.run("read_file", json!({"path": "f", "offset": offset}));
            assert!(part.output.len() <= MODEL_OUTPUT_BYTES);
            let (lines, hint) = part.output.rsplit_once('\n').unwrap();
            seen += &format!("{lines}\n");
            assert_eq!(part.truncated, !hint.is_empty());
            let Some((_, next)) = hint.split_once("offset=") else { break };
            offset = next.trim_end_matches(".]").parse().unwrap();
        }
        assert_eq!(seen, (1..=20_000).map(|number| format!("{number}\tline {number}\n")).collect::<String>());
    }

    #[test]
    fn a_long_line_is_cut_and_the_next_is_still_shown() {
        let scratch = Scratch::new();
        scratch.write("f", format!("{}\nnext\n", "€".repeat(100_000)));
        let result = scratch.run("read_file", json!({"path": "f"}));
        assert!(result.truncated && result.output.ends_with("€[... this line is cut at 8192 bytes ...]\n2\tnext\n"));
    }

    #[test]
    fn a_picture_is_known_by_its_bytes_and_not_by_its_name() {
        let scratch = Scratch::new();
        let gif = b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
        scratch.write("dot.png", gif);
        assert_eq!(scratch.run("read_file", json!({"path": "dot.png"})).images[0].media_type, "image/gif");
        scratch.write("huge", [&gif[..], &vec![0; 4 << 20]].concat());
        scratch.fails("read_file", json!({"path": "huge"}), "limit of 3932160 bytes");
        scratch.write("notes.gif", "GIF89a is a format");
        assert_eq!(scratch.ok("read_file", json!({"path": "notes.gif"})), "1\tGIF89a is a format\n");
    }

    #[test]
    fn what_is_not_text_is_named_for_what_it_is() {
        let scratch = Scratch::new();
        scratch.bash(r"printf 'a\0b' > binary; printf '\xff\xfea\0' > wide; mkfifo pipe; ln -s loop loop; : > empty");
        for (path, told) in [
            ("binary", "binary file of 3 bytes"),
            ("wide", "UTF-16"),
            ("pipe", "named pipe"),
            ("/dev/zero", "device"),
            ("loop", "loop of symbolic links"),
            ("absent", "absent does not exist"),
            ("binary/x", "not a folder"),
        ] {
            scratch.fails("read_file", json!({"path": path}), told);
        }
        assert_eq!(scratch.ok("read_file", json!({"path": "empty"})), "[The file is empty.]");
        assert!(scratch.ok("read_file", json!({"path": "."})).starts_with(".git/\nbinary\nempty\nloop\npipe\nwide\n"));
    }
}
