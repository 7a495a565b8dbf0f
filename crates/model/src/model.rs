//! The arena, and the tables shared by every phase on the checker's thread.

use std::cell::Cell;

use bumpalo::Bump;
use martite_diagnostics::SourceMap;
use martite_syntax::Interner;

use crate::{Name, Options, TypeTable};

pub struct Model {
    pub options: &'static Options,
    pub sources: &'static SourceMap,
    pub names: &'static Interner,
    pub timeline: crate::Timeline,
    pub(crate) types: TypeTable,
    arena: &'static Bump,
    declarations: Cell<u32>,
}

/// The arena's first chunk. Only the part that is used is ever backed by memory.
const FIRST_CHUNK: usize = 256 << 20;
const HUGE_PAGE: usize = 2 << 20;

/// Page faults cost a large build a fifth of its time, so all but the start of the arena asks for huge pages.
fn new_arena() -> Bump {
    let arena = Bump::with_capacity(FIRST_CHUNK);
    #[cfg(target_os = "linux")]
    {
        // A chunk is filled from its end.
        let end = std::ptr::from_mut(arena.alloc(0u8));
        let start = end.wrapping_sub(FIRST_CHUNK - HUGE_PAGE).map_addr(|address| address.next_multiple_of(HUGE_PAGE));
        // SAFETY: the range lies within the chunk, and the advice changes no contents. A refusal costs only speed.
        unsafe { libc::madvise(start.cast(), FIRST_CHUNK - 3 * HUGE_PAGE, libc::MADV_HUGEPAGE) };
    }
    arena
}

impl Model {
    pub fn new(options: &'static Options, sources: &'static SourceMap, names: &'static Interner) -> &'static Self {
        let arena: &'static Bump = Box::leak(Box::new(new_arena()));
        let types = TypeTable::new(arena);
        let timeline = crate::Timeline::new(options.timeline_granularity);
        Box::leak(Box::new(Self { options, sources, names, timeline, types, arena, declarations: Cell::new(0) }))
    }

    /// Moves `value` into the arena. Its destructor never runs.
    pub fn alloc<T>(&self, value: T) -> &'static T {
        self.arena.alloc(value)
    }

    pub fn slice<T: Copy>(&self, items: &[T]) -> &'static [T] {
        self.arena.alloc_slice_copy(items)
    }

    pub fn collect<T, I>(&self, items: I) -> &'static [T]
    where
        I: IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    {
        self.arena.alloc_slice_fill_iter(items)
    }

    pub fn text(&self, text: &str) -> &'static str {
        self.arena.alloc_str(text)
    }

    pub fn name(&self, text: &str) -> Name {
        self.names.intern(text)
    }

    pub(crate) fn next_declaration_id(&self) -> u32 {
        self.declarations.replace(self.declarations.get() + 1)
    }
}
