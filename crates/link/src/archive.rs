//! Static libraries.

use std::io::Cursor;
use std::path::Path;

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};

use crate::output::{Files, cannot_write};

/// An object file in an archive.
pub struct Member {
    pub name: String,
    pub contents: Vec<u8>,
}

/// Writes a GNU archive with a symbol index and no timestamps.
pub fn write_archive(files: &Files, path: &Path, members: Vec<Member>) -> Result<(), String> {
    let members: Vec<_> =
        members.into_iter().map(|it| NewArchiveMember::new(it.contents, &DEFAULT_OBJECT_READER, it.name)).collect();
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(&mut archive, &members, ArchiveKind::Gnu, false, None)
        .map_err(|error| cannot_write(path, error))?;
    files.write(path, archive.get_ref())
}
