//! Splits each object into units that LLVM compiles independently, and decides each definition's linkage there.
//!
//! Definitions are ordered so that callees come just before their first caller, and that order is cut into runs of
//! equal size. A small function that the object need not export has no home: each unit that calls it gets a private
//! copy, which vanishes once it is inlined. Other small definitions are lent to the units that use them.

use martite_machine::{Body, Definition, Global, Inlining, Linkage, Mutability, ObjectId, Program, Symbol, Use};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Settings;

/// The size, with its small callees inlined, up to which a function is copied between units.
const SMALL_FUNCTION: usize = 300;
/// The size in bytes up to which read-only data is lent, so that loads from it fold.
const SMALL_DATA: u64 = 256;
/// Below this many instructions, a second unit costs more than it saves.
const SMALLEST_SPLIT: usize = 3_000;
/// Larger units copy less and inline better; smaller ones share the cores more evenly.
const OPTIMIZED_UNIT: usize = 30_000;
const UNOPTIMIZED_UNIT: usize = 20_000;

/// A definition's place in the program.
type Index = usize;

/// How a unit holds a definition, in LLVM's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    External,
    Weak,
    WeakOdr,
    LinkOnceOdr,
    Internal,
    Literal,
    AvailableExternally,
}

pub(crate) struct Unit {
    pub object: ObjectId,
    pub members: Vec<(Index, Placement)>,
    /// Private symbols that several units use, and that therefore get a hidden name of the object's own.
    pub promoted: FxHashSet<Symbol>,
    /// Whether it lists the object's constructors and destructors.
    pub is_first: bool,
    pub size: usize,
}

/// Who uses whom.
pub(crate) struct Graph<'a> {
    pub program: &'a Program,
    index_of: FxHashMap<Symbol, Index>,
    uses: Vec<Vec<(Index, Use)>>,
    pub globals: FxHashMap<Symbol, &'a Global>,
    sizes: Vec<usize>,
}

/// What is known of a definition within one object.
#[derive(Clone, Copy, Default)]
struct Facts {
    inlined_size: usize,
    is_small: bool,
    address_taken: bool,
    /// Must exist even if nothing in the object uses it.
    is_root: bool,
    home: Option<usize>,
    used_away_from_home: bool,
}

impl<'a> Graph<'a> {
    pub fn new(program: &'a Program) -> Self {
        let definitions = &program.definitions;
        let index_of: FxHashMap<_, _> = definitions.iter().enumerate().map(|(index, it)| (it.symbol, index)).collect();
        let uses_of = |definition: &Definition| {
            let mut uses = Vec::new();
            definition.for_each_use(|symbol, how| uses.extend(index_of.get(&symbol).map(|&index| (index, how))));
            uses
        };
        let size_of = |definition: &Definition| match &definition.body {
            Body::Function(function) => function.size(),
            Body::Data(data) => 1 + data.bytes.len() / 512,
            Body::Taken(_) => unreachable!("another back end has it"),
        };
        let (uses, sizes) = (definitions.iter().map(uses_of).collect(), definitions.iter().map(size_of).collect());
        let globals = program.debug.globals.iter().map(|global| (global.symbol, global)).collect();
        Graph { program, index_of, globals, uses, sizes }
    }

    pub fn definition(&self, symbol: Symbol) -> Option<&'a Definition> {
        self.index_of.get(&symbol).map(|&index| &self.program.definitions[index])
    }

    pub fn split(&self, settings: &Settings) -> Vec<Unit> {
        let mut roots = vec![Vec::new(); self.program.objects.len()];
        for (index, definition) in self.program.definitions.iter().enumerate() {
            if let Some(owner) = definition.owner {
                roots[owner.0 as usize].push(index);
            }
        }
        let mut startups = vec![Vec::new(); roots.len()];
        for startup in self.program.constructors.iter().chain(&self.program.destructors) {
            startups[startup.object.0 as usize].extend(self.index_of.get(&startup.function));
        }
        let split_one = |(object, (roots, startups)): (usize, (&Vec<Index>, &Vec<Index>))| {
            let object = ObjectId(object as u32);
            Splitter { graph: self, settings, object, order: Vec::new(), facts: FxHashMap::default() }
                .split(roots, startups)
        };
        roots.iter().zip(&startups).enumerate().flat_map(split_one).collect()
    }
}

struct Splitter<'a> {
    graph: &'a Graph<'a>,
    settings: &'a Settings,
    object: ObjectId,
    /// The object's definitions, each after those that it uses.
    order: Vec<Index>,
    facts: FxHashMap<Index, Facts>,
}

impl Splitter<'_> {
    fn definition(&self, index: Index) -> &Definition {
        &self.graph.program.definitions[index]
    }

    fn facts_mut(&mut self, index: Index) -> &mut Facts {
        self.facts.entry(index).or_default()
    }

    fn split(mut self, roots: &[Index], startups: &[Index]) -> Vec<Unit> {
        for &root in roots.iter().chain(startups) {
            self.visit(root);
            self.facts_mut(root).is_root = true;
        }
        let mut members = self.assign_homes();
        for &startup in startups {
            let facts = self.facts_mut(startup);
            facts.used_away_from_home |= facts.home != Some(0);
        }
        for (unit, members) in members.iter_mut().enumerate() {
            self.add_copies(unit, members);
        }
        let is_promoted = |&&index: &&Index| {
            self.definition(index).linkage == Linkage::Private && self.facts[&index].used_away_from_home
        };
        let promoted: FxHashSet<_> =
            self.order.iter().filter(is_promoted).map(|&it| self.definition(it).symbol).collect();
        let finish = |(unit, members): (usize, Vec<Index>)| Unit {
            object: self.object,
            promoted: promoted.clone(),
            is_first: unit == 0,
            size: members.iter().map(|&index| self.graph.sizes[index]).sum(),
            members: members.into_iter().map(|index| (index, self.placement(index, unit))).collect(),
        };
        members.into_iter().enumerate().map(finish).collect()
    }

    /// Adds to `order` what `root` needs. Call graphs can be as deep as they are large, so this does not recurse.
    fn visit(&mut self, root: Index) {
        if self.facts.contains_key(&root) {
            return;
        }
        self.facts_mut(root);
        let mut path = vec![(root, 0)];
        while let Some((index, next)) = path.pop() {
            let Some(&(used, how)) = self.graph.uses[index].get(next) else {
                self.measure(index);
                self.order.push(index);
                continue;
            };
            path.push((index, next + 1));
            let definition = self.definition(used);
            let is_unique = matches!(definition.linkage, Linkage::Strong | Linkage::Replaceable);
            if is_unique && definition.owner != Some(self.object) {
                continue;
            }
            if !self.facts.contains_key(&used) {
                path.push((used, 0));
            }
            self.facts_mut(used).address_taken |= how == Use::Address;
        }
    }

    fn measure(&mut self, index: Index) {
        let inlined = |(used, how): &(Index, Use)| {
            self.facts.get(used).filter(|facts| *how == Use::Call && facts.is_small).map(|facts| facts.inlined_size)
        };
        let inlined_size =
            self.graph.uses[index].iter().filter_map(inlined).fold(self.graph.sizes[index], usize::saturating_add);
        let definition = self.definition(index);
        let optimizes = self.settings.optimizes();
        let is_small = definition.linkage != Linkage::Replaceable
            && match &definition.body {
                Body::Data(data) => optimizes && data.mutability == Mutability::ReadOnly && data.size <= SMALL_DATA,
                Body::Function(function) => match function.attributes.inlining {
                    Inlining::Always => true,
                    Inlining::Never => false,
                    Inlining::Allowed => optimizes && inlined_size <= SMALL_FUNCTION,
                },
                Body::Taken(_) => false,
            };
        let facts = self.facts_mut(index);
        (facts.inlined_size, facts.is_small) = (inlined_size, is_small);
    }

    /// Whether nothing could tell a private copy from the definition itself.
    fn may_be_private(&self, index: Index) -> bool {
        let (definition, facts) = (self.definition(index), &self.facts[&index]);
        self.settings.optimizes()
            && matches!(definition.linkage, Linkage::Mergeable | Linkage::Private)
            && matches!(&definition.body, Body::Function(function) if !function.attributes.has_raw_assembly)
            && !(facts.is_root || facts.address_taken)
    }

    fn needs_home(&self, index: Index) -> bool {
        let is_free = matches!(self.definition(index).linkage, Linkage::Literal | Linkage::Borrowed);
        !(is_free || self.facts[&index].is_small && self.may_be_private(index))
    }

    fn unit_count(&self, size: usize) -> usize {
        if size < SMALLEST_SPLIT || !self.settings.allows_splitting() {
            return 1;
        }
        // An even number keeps the last unit from running alone.
        let unit = if self.settings.optimizes() { OPTIMIZED_UNIT } else { UNOPTIMIZED_UNIT };
        size.div_ceil(unit).next_multiple_of(2)
    }

    fn assign_homes(&mut self) -> Vec<Vec<Index>> {
        let total: usize = self.order.iter().map(|&index| self.graph.sizes[index]).sum();
        let count = self.unit_count(total);
        let mut members = vec![Vec::new(); count];
        let mut before = 0;
        for position in 0..self.order.len() {
            let index = self.order[position];
            if self.needs_home(index) {
                let unit = before * count / total;
                members[unit].push(index);
                self.facts_mut(index).home = Some(unit);
            }
            before += self.graph.sizes[index];
        }
        members
    }

    /// Adds to a unit's own definitions the copies that they need, and notes what they use from other units.
    fn add_copies(&mut self, unit: usize, members: &mut Vec<Index>) {
        let mut held: FxHashSet<Index> = members.iter().copied().collect();
        let mut next = 0;
        while let Some(&user) = members.get(next) {
            next += 1;
            let user_is_function = matches!(self.definition(user).body, Body::Function(_));
            for &(used, _) in &self.graph.uses[user] {
                let Some(facts) = self.facts.get_mut(&used).filter(|facts| facts.home != Some(unit)) else { continue };
                facts.used_away_from_home = true;
                if (facts.home.is_none() || facts.is_small && user_is_function) && held.insert(used) {
                    members.push(used);
                }
            }
        }
    }

    fn placement(&self, index: Index, unit: usize) -> Placement {
        let (definition, facts) = (self.definition(index), &self.facts[&index]);
        let stays_home = !facts.used_away_from_home;
        match definition.linkage {
            Linkage::Literal => Placement::Literal,
            Linkage::Borrowed => Placement::AvailableExternally,
            _ if facts.home.is_none() => Placement::Internal,
            _ if facts.home != Some(unit) => Placement::AvailableExternally,
            Linkage::Strong => Placement::External,
            Linkage::Replaceable => Placement::Weak,
            Linkage::Private if stays_home => Placement::Internal,
            Linkage::Private => Placement::External,
            Linkage::Mergeable if stays_home && self.may_be_private(index) => Placement::Internal,
            Linkage::Mergeable if stays_home && !facts.is_root && self.settings.optimizes() => Placement::LinkOnceOdr,
            Linkage::Mergeable => Placement::WeakOdr,
        }
    }
}

#[cfg(test)]
mod tests {
    use martite_machine::{Callee, FunctionBuilder, Signature, SymbolKind, SymbolTable, Type};

    use super::Placement::*;
    use super::*;
    use crate::{Optimization, Outputs, Relocation};

    /// A name, a linkage, a size, and the functions that it calls.
    type Sketch = (&'static str, Linkage, usize, &'static [&'static str]);

    fn split(optimization: Optimization, sketches: &[Sketch]) -> Vec<Vec<(&'static str, Placement)>> {
        let mut symbols = SymbolTable::default();
        let mut define = |&(name, linkage, size, callees): &Sketch| {
            let mut builder = FunctionBuilder::new(Signature::default(), Type::I64);
            for &callee in callees.iter().chain(std::iter::repeat_n(&"external", size)) {
                builder.call(
                    Callee::Direct(symbols.intern(callee, SymbolKind::Function)),
                    Signature::default(),
                    &[],
                    None,
                );
            }
            let body = Body::Function(Box::new(builder.finish()));
            let owner = (linkage == Linkage::Strong).then_some(ObjectId(0));
            Definition { owner, ..Definition::new(symbols.intern(name, SymbolKind::Function), linkage, body) }
        };
        let definitions = sketches.iter().map(&mut define).collect();
        let program = Program { objects: vec!["test".into()], definitions, ..Program::default() };
        let settings = Settings {
            optimization,
            outputs: Outputs { object: true, ..Outputs::default() },
            relocation: Relocation::default(),
            for_executable: true,
            units_can_be_merged: true,
            frame_pointers: None,
            verify: true,
            debug_directory: None,
        };
        let named = |(index, placement): (Index, _)| (program.definitions[index].symbol.name(), placement);
        Graph::new(&program)
            .split(&settings)
            .into_iter()
            .map(|unit| unit.members.into_iter().map(named).collect())
            .collect()
    }

    const PROGRAM: &[Sketch] = &[
        ("first", Linkage::Strong, SMALLEST_SPLIT, &["tiny", "exported", "large", "own"]),
        ("second", Linkage::Strong, SMALLEST_SPLIT, &["tiny", "exported", "large"]),
        ("exported", Linkage::Strong, 1, &[]),
        ("tiny", Linkage::Mergeable, 1, &[]),
        ("large", Linkage::Mergeable, SMALL_FUNCTION, &[]),
        ("own", Linkage::Mergeable, SMALL_FUNCTION, &[]),
        ("unused", Linkage::Mergeable, 1, &[]),
    ];

    #[test]
    fn optimised_units_copy_what_is_small_and_hide_what_is_theirs_alone() {
        let first = vec![
            ("exported", External),
            ("large", WeakOdr),
            ("own", Internal),
            ("first", External),
            ("tiny", Internal),
        ];
        let second = vec![("second", External), ("tiny", Internal), ("exported", AvailableExternally)];
        assert_eq!(split(Optimization::Aggressive, PROGRAM), [first, second]);
    }

    #[test]
    fn unoptimised_units_hold_each_definition_once() {
        let first =
            vec![("tiny", WeakOdr), ("exported", External), ("large", WeakOdr), ("own", WeakOdr), ("first", External)];
        assert_eq!(split(Optimization::None, PROGRAM), [first, vec![("second", External)]]);
    }
}
