//! Writes archives. The same files always give the same bytes: there are no owners and no true times in them.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use rustix::fs::OFlags;
use sayso_core::api::{Problem, path_to_text};
use tar::{EntryType, Header};

use super::unpack::leaves;
use crate::files::{open_file, resolve};
use crate::snapshot::fault::{Fault, Result};
use crate::snapshot::node::{Kind, Node, join, on_disk};
use crate::snapshot::scan::{Ground, Matchers, Tracked, walk};

/// The start of 2000. `tar` warns of files from 1970, and zip tools refuse them.
const TIME: u64 = 946_684_800;
const LEVEL: u32 = 2;
const BLOCK_BYTES: usize = 64 * 1024;
const MAX_SHORT_LINK_BYTES: usize = 100;

pub struct Packer<W: Write>(tar::Builder<Blocks<W>>);

impl<W: Write> Packer<W> {
    pub fn new(out: W) -> Self {
        Self(tar::Builder::new(Blocks { out: GzEncoder::new(out, Compression::new(LEVEL)), pending: Vec::new() }))
    }

    /// A link's content is its target.
    pub fn add(&mut self, path: &[u8], node: &Node, content: impl Read) -> Result<()> {
        let (name, mut content) = (OsStr::from_bytes(path), content.take(node.size));
        let mut header = header(node.mode);
        let added = if node.kind == Kind::Link {
            let mut target = Vec::new();
            content.read_to_end(&mut target)?;
            self.name_target(&mut header, &target).and_then(|()| self.0.append_data(&mut header, name, io::empty()))
        } else {
            header.set_entry_type(if node.is_folder() { EntryType::Directory } else { EntryType::Regular });
            header.set_size(node.size);
            self.0.append_data(&mut header, name, &mut content)
        };
        let is_whole = content.limit() == 0;
        let checked = added.and_then(|()| if is_whole { Ok(()) } else { Err(io::Error::other("it shrank meanwhile")) });
        checked.map_err(|cause| Fault::at(path, cause))
    }

    /// The library would tidy the target as a path, and so change it.
    fn name_target(&mut self, link: &mut Header, target: &[u8]) -> io::Result<()> {
        link.set_entry_type(EntryType::Symlink);
        if target.len() > MAX_SHORT_LINK_BYTES {
            let mut long = header(0o644);
            long.set_entry_type(EntryType::GNULongLink);
            long.set_size(target.len() as u64 + 1);
            self.0.append_data(&mut long, "@LongLink", target.chain(&[0][..]))?;
        }
        link.set_link_name_literal(&target[..target.len().min(MAX_SHORT_LINK_BYTES)])
    }

    pub fn finish(self) -> io::Result<W> {
        let Blocks { mut out, pending } = self.0.into_inner()?;
        out.write_all(&pending)?;
        out.finish()
    }
}

fn header(mode: u16) -> Header {
    let mut header = Header::new_gnu();
    header.set_mode(mode.into());
    header.set_mtime(TIME);
    header.set_uid(0);
    header.set_gid(0);
    header.set_size(0);
    header
}

/// Feeds the compressor blocks of one size, since what it writes may depend on how its input was cut.
struct Blocks<W: Write> {
    out: GzEncoder<W>,
    pending: Vec<u8>,
}

impl<W: Write> Write for Blocks<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() == BLOCK_BYTES {
            self.out.write_all(&self.pending)?;
            self.pending.clear();
        }
        let taken = bytes.len().min(BLOCK_BYTES - self.pending.len());
        self.pending.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Debug, Default)]
pub struct Packed {
    pub file_count: u64,
    pub total_bytes: u64,
    /// Links that leave the folder, and what is too large or unreadable.
    pub left_out: Vec<String>,
}

/// Packs a folder for an upload, less `.git`, what git ignores, Sayso's state and the usual places of credentials.
/// If it fails, what was written must be thrown away.
pub fn pack(folder: &Path, out: impl Write) -> std::result::Result<Packed, Problem> {
    Ok(pack_real(&folder.canonicalize().map_err(Fault::from)?, out)?)
}

fn pack_real(root: &Path, out: impl Write) -> Result<Packed> {
    let secrets = std::env::home_dir().map(|home| crate::sandbox::secrets(&home, root).collect::<Vec<_>>());
    let state = std::env::var_os("SAYSO_HOME").and_then(|home| PathBuf::from(home).canonicalize().ok());
    let hidden = secrets.into_iter().flatten().chain(state).map(|path| resolve(&path).real).collect();
    let listings =
        walk(&Ground { root, heed_parents: true, hidden, uploaded: Tracked::default() }, &Matchers::default())?;
    let (mut packer, mut packed) = (Packer::new(out), Packed::default());
    let was_listed = |path: &Vec<u8>| listings.binary_search_by(|listing| listing.path.cmp(path)).is_ok();
    for listing in &listings {
        for found in listing.entries.iter().filter(|found| found.node.kind != Kind::Ignored) {
            let path = join(&listing.path, &found.name);
            match open(root, &path, found.node).filter(|(node, _)| !node.is_folder() || was_listed(&path)) {
                Some((node, content)) => {
                    packer.add(&path, &node, content)?;
                    packed.file_count += u64::from(node.has_content());
                    packed.total_bytes += node.size;
                }
                None => packed.left_out.push(path_to_text(&path)),
            }
        }
    }
    packer.finish()?.flush()?;
    Ok(packed)
}

fn open(root: &Path, path: &[u8], node: Node) -> Option<(Node, Box<dyn Read>)> {
    let real = on_disk(root, path);
    match node.kind {
        Kind::Folder => Some((node, Box::new(io::empty()))),
        Kind::File => {
            let file = open_file(&real, OFlags::RDONLY).ok()?;
            let size = file.metadata().ok().filter(|metadata| metadata.is_file())?.len();
            Some((Node { size, ..node }, Box::new(file)))
        }
        Kind::Link if !leaves(root, path) => {
            let target = real.read_link().ok()?.into_os_string().into_encoded_bytes();
            Some((Node { size: target.len() as u64, ..node }, Box::new(io::Cursor::new(target))))
        }
        Kind::Link | Kind::Absent | Kind::Ignored | Kind::Skipped => None,
    }
}
