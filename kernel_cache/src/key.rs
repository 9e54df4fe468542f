//! The name of an entry: a hash of all that decides the compiler's output.

use std::fmt;
use std::fs::File;
use std::io;
use std::path::Path;

use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache, elf};

/// Tells one build of the compiler from another, wherever it is moved: the linker's hash of the
/// executable, which covers LLVM too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildId(Vec<u8>);

impl BuildId {
    /// Reads it from the headers of `executable`. `None` if that is not an ELF file that has one.
    pub fn of(executable: &Path) -> io::Result<Option<Self>> {
        Ok(Self::from_notes(&ReadCache::new(File::open(executable)?)))
    }

    // `object::File` would first read the section and symbol tables.
    fn from_notes(file: &ReadCache<File>) -> Option<Self> {
        let header = elf::FileHeader64::<Endianness>::parse(file).ok()?;
        let endian = header.endian().ok()?;
        let segments = header.program_headers(endian, file).ok()?;
        segments
            .iter()
            .filter_map(|segment| segment.notes(endian, file).ok()?)
            .flat_map(|notes| notes.map_while(Result::ok))
            .find(|note| {
                note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID
            })
            .map(|note| Self(note.desc().to_vec()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(pub(crate) blake3::Hash);

impl Key {
    /// `ptx` is every piece of the module that `kernel` reaches, in a fixed order.
    pub fn new<'a>(
        compiler: &BuildId,
        target: &str,
        kernel: &str,
        ptx: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let mut hasher = blake3::Hasher::new();
        // With its length, so that text cannot move between fields unnoticed.
        let mut add = |field: &[u8]| {
            hasher.update(&(field.len() as u64).to_le_bytes()).update(field);
        };
        add(&compiler.0);
        add(target.as_bytes());
        add(kernel.as_bytes());
        ptx.into_iter().for_each(|piece| add(piece.as_bytes()));
        Self(hasher.finalize())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_input_changes_the_key() {
        let (ours, other) = (BuildId(vec![1]), BuildId(vec![2]));
        let key = Key::new(&ours, "gfx1100", "k", ["ab", "c"]);
        assert_eq!(key, Key::new(&ours, "gfx1100", "k", ["ab", "c"]));
        for different in [
            Key::new(&other, "gfx1100", "k", ["ab", "c"]),
            Key::new(&ours, "gfx1101", "k", ["ab", "c"]),
            Key::new(&ours, "gfx1100", "l", ["ab", "c"]),
            Key::new(&ours, "gfx1100", "k", ["ab", "d"]),
            Key::new(&ours, "gfx1100", "k", ["a", "bc"]),
            Key::new(&ours, "gfx1100", "ka", ["b", "c"]),
        ] {
            assert_ne!(key, different);
        }
    }
}
