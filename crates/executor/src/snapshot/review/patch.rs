//! Writes what `git diff --binary --full-index` would, for `git apply`.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::ZlibEncoder;
use sayso_core::api::quote_path;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::lines::{Lines, texts};
use super::pairs::Pair;
use crate::snapshot::fault::Result;
use crate::snapshot::node::{Kind, Node, hex};
use crate::snapshot::scan::Repository;
use crate::snapshot::site::Site;
use crate::snapshot::store::Handle;

const BASE85: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// A binary line starts with the letter at its number of bytes.
const LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

type BlobId = fn(&Handle, &Node) -> Result<String>;

pub fn write(site: &Site, pairs: &[Pair], out: &mut impl Write) -> Result<()> {
    let repository = if site.place.workspace.is_git { Repository::around } else { Repository::at }(site.root);
    let id: BlobId =
        if repository.is_some_and(|found| found.uses_sha256()) { blob_id::<Sha256> } else { blob_id::<Sha1> };
    for pair in pairs {
        if pair.before.has_content() && pair.after.has_content() && pair.before.kind != pair.after.kind {
            for (before, after) in [(pair.before, Node::ABSENT), (Node::ABSENT, pair.after)] {
                let half = Pair { path: pair.path.clone(), old_path: None, before, after, similarity: 0 };
                write_file(&site.handle, &half, id, out)?;
            }
        } else {
            write_file(&site.handle, pair, id, out)?;
        }
    }
    Ok(())
}

fn write_file(handle: &Handle, pair: &Pair, id: BlobId, out: &mut impl Write) -> Result<()> {
    let (old_path, Pair { path, before, after, .. }) = (pair.old_path.as_ref().unwrap_or(&pair.path), pair);
    let (old_mode, new_mode) = (git_mode(before), git_mode(after));
    if old_mode == new_mode && before.hash == after.hash && pair.old_path.is_none() {
        return Ok(());
    }
    writeln!(out, "diff --git {} {}", spell("a/", old_path), spell("b/", path))?;
    match () {
        () if before.is_absent() => writeln!(out, "new file mode {new_mode}")?,
        () if after.is_absent() => writeln!(out, "deleted file mode {old_mode}")?,
        () if old_mode != new_mode => writeln!(out, "old mode {old_mode}\nnew mode {new_mode}")?,
        () => {}
    }
    if pair.old_path.is_some() {
        let (from, to) = (spell("", old_path), spell("", path));
        writeln!(out, "similarity index {}%\nrename from {from}\nrename to {to}", pair.similarity)?;
    }
    if before.hash == after.hash {
        return Ok(());
    }
    let kept_mode = if old_mode == new_mode { format!(" {new_mode}") } else { String::new() };
    writeln!(out, "index {}..{}{kept_mode}", id(handle, before)?, id(handle, after)?)?;
    let Some([old, new]) = texts(handle, pair)? else {
        writeln!(out, "GIT binary patch")?;
        return [after, before].into_iter().try_for_each(|node| write_literal(handle, node, out));
    };
    if old != new {
        writeln!(out, "--- {}\n+++ {}", label("a/", old_path, before), label("b/", path, after))?;
        Lines::compare(&old, &new).write_hunks(out)?;
    }
    Ok(())
}

/// Git knows only whether a file can be run.
fn git_mode(node: &Node) -> &'static str {
    match node.kind {
        Kind::File if node.mode & 0o100 != 0 => "100755",
        Kind::File => "100644",
        Kind::Link => "120000",
        Kind::Absent | Kind::Folder | Kind::Ignored | Kind::Skipped => "000000",
    }
}

fn spell(prefix: &str, path: &[u8]) -> String {
    let whole = [prefix.as_bytes(), path].concat();
    let quoted = quote_path(&whole);
    if quoted.len() == whole.len() + 2 { String::from_utf8_lossy(&whole).into_owned() } else { quoted }
}

/// A tab marks where a name with spaces ends.
fn label(prefix: &str, path: &[u8], node: &Node) -> String {
    if node.is_absent() {
        "/dev/null".to_owned()
    } else {
        spell(prefix, path) + if path.contains(&b' ') { "\t" } else { "" }
    }
}

fn content(handle: &Handle, node: &Node) -> Result<Box<dyn Read + Send>> {
    if node.is_absent() { Ok(Box::new(io::empty())) } else { handle.lock()?.content(node) }
}

fn blob_id<D: Digest>(handle: &Handle, node: &Node) -> Result<String> {
    if node.is_absent() {
        return Ok("00".repeat(<D as Digest>::output_size()));
    }
    let (mut digest, mut content) = (D::new_with_prefix(format!("blob {}\0", node.size)), content(handle, node)?);
    let mut block = [0; 32 * 1024];
    loop {
        match content.read(&mut block)? {
            0 => return Ok(hex(&digest.finalize())),
            length => digest.update(&block[..length]),
        }
    }
}

fn write_literal(handle: &Handle, node: &Node, out: &mut impl Write) -> Result<()> {
    writeln!(out, "literal {}", node.size)?;
    let mut deflated = io::BufReader::new(ZlibEncoder::new(content(handle, node)?, Compression::default()));
    let (mut bytes, mut line) = (Vec::new(), Vec::new());
    while deflated.by_ref().take(LENGTHS.len() as u64).read_to_end(&mut bytes)? > 0 {
        line.push(LENGTHS[bytes.len() - 1]);
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        for number in bytes.as_chunks().0.iter().copied().map(u32::from_be_bytes) {
            line.extend((0..5).rev().map(|place| BASE85[(number / 85_u32.pow(place) % 85) as usize]));
        }
        line.push(b'\n');
        out.write_all(&line)?;
        bytes.clear();
        line.clear();
    }
    Ok(writeln!(out)?)
}
