//! HTTP/1.1 on a bare socket. Tests must control each byte and each close, which a client library hides.

use std::io::{self, BufRead, BufReader, Read};

#[derive(Clone, Debug, Default)]
pub struct Headers(Vec<(String, String)>);

impl Headers {
    /// Names match in any case.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.0.retain(|(own, _)| !own.eq_ignore_ascii_case(name));
        self.0.push((name.to_owned(), value.to_owned()));
    }

    pub(crate) fn set_default(&mut self, name: &str, value: &str) {
        if self.get(name).is_none() {
            self.set(name, value);
        }
    }

    /// The whole head of a message, up to and with its blank line.
    pub(crate) fn under(&self, start_line: &str) -> Vec<u8> {
        let lines: String = self.0.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        format!("{start_line}\r\n{lines}\r\n").into_bytes()
    }
}

/// Reads a message's start line and headers.
pub(crate) fn read_head(reader: &mut impl BufRead) -> io::Result<(String, Headers)> {
    let start_line = read_line(reader)?;
    let mut headers = Vec::new();
    while let Some((name, value)) = read_line(reader)?.split_once(':') {
        headers.push((name.to_owned(), value.trim().to_owned()));
    }
    Ok((start_line, Headers(headers)))
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    if reader.read_line(&mut line)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(line.trim_end().to_owned())
}

/// One piece of a chunked body. An empty one ends the body.
pub(crate) fn chunk(bytes: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()
}

/// A message's body, without its framing. One that breaks off is an error.
pub(crate) struct Body<R> {
    reader: R,
    left: u64,
    more_chunks: bool,
    in_chunk: bool,
}

impl<R: BufRead> Body<R> {
    pub(crate) fn new(reader: R, headers: &Headers) -> Self {
        let left = headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        Self { reader, left, more_chunks: headers.get("transfer-encoding") == Some("chunked"), in_chunk: false }
    }

    pub(crate) fn into_bytes(mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn open_chunk(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.in_chunk, true) {
            read_line(&mut self.reader)?;
        }
        self.left = u64::from_str_radix(&read_line(&mut self.reader)?, 16).map_err(io::Error::other)?;
        if self.left == 0 {
            self.more_chunks = false;
            read_line(&mut self.reader)?;
        }
        Ok(())
    }
}

impl<R> Body<BufReader<R>> {
    /// Whether more has been received than the line break that ends a chunk.
    pub(crate) fn has_more_at_hand(&self) -> bool {
        self.reader.buffer().len() > "\r\n".len()
    }
}

impl<R: BufRead> Read for Body<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left == 0 && self.more_chunks {
            self.open_chunk()?;
        }
        if self.left == 0 || buffer.is_empty() {
            return Ok(0);
        }
        match (&mut self.reader).take(self.left).read(buffer)? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            count => {
                self.left -= count as u64;
                Ok(count)
            }
        }
    }
}
