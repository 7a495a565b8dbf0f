//! The members of a module, an aggregate or an instance, and expanding `static if`, `static foreach` and mixins among
//! them on demand.

use crate::prelude::*;

/// What a scope holds, in source order.
#[derive(Clone, Copy)]
pub(crate) enum Item {
    Symbol(Symbol),
    Block(&'static Block),
    /// An anonymous struct or union.
    Group(&'static Group),
    /// The cells say whether it has been carried out.
    StaticAssert(&'static (Scope, Span, &'static ast::StaticAssert, Cell<bool>)),
    Pragma(&'static (Scope, &'static ast::Pragma, Cell<bool>)),
    Import(&'static (Scope, Span, Module)),
    /// The head of a block in a C++ namespace.
    NamespaceBlock(&'static (Scope, &'static ast::Decl)),
}

/// A declaration whose members are known only after something is evaluated.
pub(crate) struct Block {
    pub origin: Origin,
    pub decl: &'static ast::Decl,
    pub items: Facet<&'static [Item]>,
}

pub(crate) struct Group {
    pub origin: Origin,
    pub is_union: bool,
    pub items: &'static [Item],
}

#[derive(Default)]
pub(crate) struct Members {
    items: Cell<&'static [Item]>,
    blocks: Cell<&'static [&'static Block]>,
    /// The blocks before this one have been started.
    cursor: Cell<u32>,
    /// The first block that is being expanded. A lookup from inside it sees only the blocks before it.
    running: Cell<Option<u32>>,
    /// They count when an unnamed mixin is numbered.
    pub omitted_unittests: Cell<u32>,
    /// Of a module, which blocks could declare what.
    index: Cell<Option<&'static BlockIndex>>,
}

#[derive(Default)]
struct BlockIndex {
    by_name: FxHashMap<Name, SmallVec<[u32; 2]>>,
    /// Mixins could declare anything.
    any_name: Vec<u32>,
    imports: Vec<u32>,
}

impl Members {
    #[inline]
    pub(crate) fn has_unexpanded_blocks(&self) -> bool {
        (self.cursor.get() as usize) < self.blocks.get().len()
    }

    pub(crate) fn is_expanding(&self) -> bool {
        self.running.get().is_some()
    }

    pub(crate) fn running_block(&self) -> Option<&'static Block> {
        self.running.get().map(|position| self.blocks.get()[position as usize])
    }

    /// For members that have no D syntax.
    pub(crate) fn extend(&self, model: &Model, more: impl IntoIterator<Item = Item>) {
        let items: Vec<Item> = self.items().iter().copied().chain(more).collect();
        self.items.set(model.slice(&items));
    }

    pub(crate) fn items(&self) -> &'static [Item] {
        self.items.get()
    }
}

/// The blocks among `items`, not counting those inside other blocks.
pub(super) fn blocks_of(items: &[Item], out: &mut Vec<&'static Block>) {
    for item in items {
        match item {
            Item::Block(block) => out.push(block),
            Item::Group(group) => blocks_of(group.items, out),
            _ => {}
        }
    }
}

fn flatten(items: &[Item], out: &mut Vec<Item>) {
    for &item in items {
        match item {
            Item::Block(block) => flatten(block.items.get().unwrap_or_default(), out),
            Item::Group(group) => flatten(group.items, out),
            _ => out.push(item),
        }
    }
}

/// Calls `visit` on each declaration that `decl` could make, whatever its conditions turn out to be.
pub(crate) fn visit_possible(decl: &ast::Decl, visit: &mut dyn FnMut(&ast::Decl)) {
    let (first, second): (&[ast::Decl], &[ast::Decl]) = match decl.kind {
        ast::DeclKind::Block(inner) | ast::DeclKind::StaticForeach(&ast::StaticForeachDecl { body: inner, .. }) => {
            (inner, &[])
        }
        ast::DeclKind::Conditional(conditional) => (conditional.then, conditional.otherwise),
        ast::DeclKind::Aggregate(&ast::Aggregate { name: None, members: Some(inner), .. }) => (inner, &[]),
        _ => return visit(decl),
    };
    first.iter().chain(second).for_each(|inner| visit_possible(inner, visit));
}

impl BlockIndex {
    fn new(blocks: &[&Block]) -> Self {
        let mut index = Self::default();
        for (position, block) in (0..).zip(blocks) {
            visit_possible(block.decl, &mut |decl| index.add(position, decl));
        }
        index.any_name.dedup();
        index.imports.dedup();
        index
    }

    fn add(&mut self, position: u32, decl: &ast::Decl) {
        let mut names = SmallVec::<[Name; 2]>::new();
        match decl.kind {
            ast::DeclKind::Import(import) => {
                self.imports.push(position);
                names.push(import.rename.unwrap_or(import.path[0]));
                names.extend(import.bindings.iter().map(|binding| binding.rename.unwrap_or(binding.name)));
            }
            ast::DeclKind::Variable(variable) => names.extend(variable.name),
            ast::DeclKind::Function(function) => names.push(function.name),
            ast::DeclKind::Aggregate(aggregate) => names.extend(aggregate.name),
            ast::DeclKind::Enum(&ast::Enum { name: Some(name), .. }) => names.push(name),
            ast::DeclKind::Enum(anonymous) => {
                names.extend(anonymous.members.into_iter().flatten().map(|member| member.name))
            }
            ast::DeclKind::Alias(alias) => names.push(alias.name),
            ast::DeclKind::Template(template) => names.push(template.name),
            ast::DeclKind::TemplateMixin(_) | ast::DeclKind::Mixin(_) => self.any_name.push(position),
            _ => {}
        }
        names.into_iter().for_each(|name| self.by_name.entry(name).or_default().push(position));
    }
}

impl Sema {
    /// Declares what is unconditional among `decls`. Clashes are logged.
    pub(crate) fn declare_members(&mut self, scope: Scope, attrs: Attrs, decls: &'static [ast::Decl]) {
        let members = scope.members().expect("only a scope of members takes them");
        let mut items = members.items.get().to_vec();
        self.declare_all(Origin { scope, attrs }, decls, &mut items);
        let mut blocks = Vec::new();
        blocks_of(&items, &mut blocks);
        members.items.set(self.m.slice(&items));
        members.blocks.set(self.m.slice(&blocks));
        if scope.parent().is_none() && !blocks.is_empty() {
            members.index.set(Some(self.m.alloc(BlockIndex::new(&blocks))));
        }
    }

    /// Expands the blocks that could declare `name`; with no name, those that could import.
    pub(crate) fn expand_for(
        &mut self,
        scope: Scope,
        members: &Members,
        name: Option<Name>,
        from_outside: bool,
    ) -> Checked<()> {
        let Some(index) = members.index.get() else {
            return if members.is_expanding() { Ok(()) } else { self.expand_in_order(scope, members) };
        };
        let named = name.map_or(&index.imports[..], |name| index.by_name.get(&name).map_or(&[], |positions| positions));
        let blocks = members.blocks.get();
        let limit = members.running.get().filter(|_| !from_outside).unwrap_or(u32::MAX);
        let is_due = |&position: &u32| position < limit && blocks[position as usize].items.is_untouched();
        let mut due: SmallVec<[u32; 4]> = named.iter().chain(&index.any_name).copied().filter(is_due).collect();
        due.sort_unstable();
        due.into_iter().filter(is_due).try_for_each(|position| self.expand_at(scope, members, position))
    }

    pub(crate) fn expand_imports(&mut self, scope: Scope, members: &Members, from_outside: bool) -> Checked<()> {
        if members.has_unexpanded_blocks() { self.expand_for(scope, members, None, from_outside) } else { Ok(()) }
    }

    fn expand_in_order(&mut self, scope: Scope, members: &Members) -> Checked<()> {
        let mut result = Ok(());
        if members.cursor.get() == 0 && members.has_unexpanded_blocks() {
            self.expand_argument_structs(scope);
        }
        while members.has_unexpanded_blocks() {
            let position = members.cursor.get();
            result = result.and(self.expand_at(scope, members, position));
            if members.blocks.get()[position as usize].items.is_untouched() {
                // It met something that is still in progress, and will be tried again.
                break;
            }
            members.cursor.set(position + 1);
        }
        result
    }

    /// A struct that is an argument of an aggregate's template is older than the instance, and may hold it. So its
    /// conditions are decided first, while those of the instance can still be.
    fn expand_argument_structs(&mut self, scope: Scope) {
        let (Symbol::Aggregate(_), Some(Symbol::Instance(instance))) = (scope.owner, scope.owner.parent) else {
            return;
        };
        let structs = instance.arguments.iter().filter_map(|argument| argument.as_type()?.as_struct());
        for argument in structs.filter(|argument| !argument.is_opaque && !scope.module.is_runtime.get()) {
            self.attempt(|sema| {
                let inner = sema.aggregate_scope(argument)?;
                inner
                    .members()
                    .filter(|members| !members.is_expanding())
                    .map_or(Ok(()), |members| sema.expand_in_order(inner, members))
            });
        }
    }

    /// Expands every block that is not being expanded, and repeats the errors of those that failed.
    pub(crate) fn expand_all(&mut self, scope: Scope) -> Checked<()> {
        let Some(members) = scope.members().filter(|members| !members.is_expanding()) else { return Ok(()) };
        let started = 0..members.cursor.get();
        let earlier = started.map(|position| self.expand_at(scope, members, position)).fold(Ok(()), Result::and);
        earlier.and(self.expand_in_order(scope, members))
    }

    /// A name that is missing only because the condition around it is being decided may be there next time.
    pub(crate) fn note_undecided_name(&mut self, scope: Scope, name: Name) {
        let aggregates = scope.chain().filter(|level| matches!(level.owner, Symbol::Aggregate(_)));
        for block in aggregates.filter_map(|level| level.members()?.running_block()) {
            let mut index = BlockIndex::default();
            visit_possible(block.decl, &mut |decl| index.add(0, decl));
            if index.by_name.contains_key(&name) {
                self.depend_on_running(&block.items);
            }
        }
    }

    /// Expands, out of turn, the blocks that `matters`.
    pub(crate) fn expand_ahead(&mut self, scope: Scope, matters: impl Fn(&ast::Decl) -> bool) -> Checked<()> {
        let Some(members) = scope.members() else { return Ok(()) };
        for (position, block) in (0..).zip(members.blocks.get()) {
            let mut is_due = matters(block.decl);
            visit_possible(block.decl, &mut |decl| is_due |= matters(decl));
            if is_due && block.items.is_untouched() {
                self.expand_at(scope, members, position)?;
            }
        }
        Ok(())
    }

    fn expand_at(&mut self, scope: Scope, members: &Members, position: u32) -> Checked<()> {
        let block = members.blocks.get()[position as usize];
        if block.items.is_running() {
            return Ok(());
        }
        let outer = members.running.replace(Some(position));
        let in_module = u32::from(scope.parent().is_none());
        self.modules.running_blocks += in_module;
        let result = self.expand_block(block);
        self.modules.running_blocks -= in_module;
        members.running.set(outer);
        result
    }

    pub(super) fn expand_block(&mut self, block: &'static Block) -> Checked<()> {
        let expand = |sema: &mut Self| {
            let mut items = Vec::new();
            sema.declare_block(block, &mut items)?;
            Ok(sema.m.slice(&items))
        };
        self.compute(&block.items, block.origin.scope.owner, "list of members", expand).map(drop)
    }

    /// What is declared so far, with blocks and anonymous aggregates opened up.
    pub(crate) fn items_of(&self, scope: Scope) -> Vec<Item> {
        let mut items = Vec::new();
        flatten(scope.members().map_or(&[], Members::items), &mut items);
        items
    }

    /// The members that the source declares, in its order, those of mixins included.
    pub(crate) fn declared_members(&mut self, owner: Symbol) -> Checked<Vec<Symbol>> {
        if let Symbol::Enum(declaration) = owner {
            return Ok(self.enum_members(declaration)?.iter().map(|&member| member.into()).collect());
        }
        let Some(scope) = self.member_scope(owner)? else { return Ok(Vec::new()) };
        self.expand_all(scope)?;
        let mut symbols = Vec::new();
        for item in self.items_of(scope) {
            match item {
                Item::Symbol(inner @ (Symbol::Instance(_) | Symbol::Namespace(_))) => {
                    symbols.extend(self.declared_members(inner)?)
                }
                Item::Symbol(symbol) => symbols.push(symbol),
                _ => {}
            }
        }
        Ok(symbols)
    }
}
