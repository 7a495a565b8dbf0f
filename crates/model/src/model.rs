//! The arena, and the tables shared by every phase on the checker's thread.

use std::cell::Cell;

use bumpalo::Bump;
use martite_diagnostics::SourceMap;
use martite_syntax::Interner;

use crate::arena::Arena;
use crate::{Name, Options, TypeTable};

pub struct Model {
    pub options: &'static Options,
    pub sources: &'static SourceMap,
    pub names: &'static Interner,
    pub timeline: crate::Timeline,
    pub focus: &'static martite_diagnostics::Focus,
    pub(crate) types: TypeTable,
    arena: &'static Bump,
    pages: Arena,
    declarations: Cell<u32>,
}

impl Model {
    pub fn new(options: &'static Options, sources: &'static SourceMap, names: &'static Interner) -> &'static Self {
        let pages = Arena::new();
        let arena = pages.bump;
        let types = TypeTable::new(arena);
        let timeline = crate::Timeline::new(options.timeline_granularity);
        let focus = sources.focuses.own();
        Box::leak(Box::new(Self {
            options,
            sources,
            names,
            timeline,
            focus,
            types,
            arena,
            pages,
            declarations: Cell::new(0),
        }))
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
        // Declarations are made often enough, and cost enough, for this to be the place.
        self.pages.look_ahead();
        self.declarations.replace(self.declarations.get() + 1)
    }
}
