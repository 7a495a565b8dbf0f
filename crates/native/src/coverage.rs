//! `-cov`: a counter for each line of a root module, registered with druntime, which writes the listing.

use martite_diagnostics::Source;
use martite_machine::{
    Body, Callee, Definition, FunctionBuilder, Linkage, Mutability, Parameter, Signature, Symbol, SymbolKind, Type,
};
use martite_model::{Checked, Module, Span};
use rustc_hash::FxHashMap;

use crate::abi::Extent;
use crate::emitter::Emitter;

pub(crate) const COUNTER_SIZE: u64 = 4;

pub(crate) struct CoveredModule {
    source: &'static Source,
    pub counters: Symbol,
    /// A bit for each line that has code.
    code_lines: Symbol,
    has_code: Vec<bool>,
}

impl Emitter<'_> {
    pub fn start_coverage(&mut self, roots: &[Module]) -> Checked<()> {
        if self.model.options.coverage.is_none() {
            return Ok(());
        }
        let sources = self.model.sources.all().into_iter();
        let files: FxHashMap<_, _> = sources.filter_map(|source| Some((source.file_name()?, source))).collect();
        for &module in roots {
            // The module that `-main` adds has no file to list.
            if let Some(&source) = module.path.get().filter(|&path| path != "__main.d").and_then(|it| files.get(it)) {
                let covered = CoveredModule {
                    source,
                    counters: self.added_symbol(module.into(), "__lineCounts", SymbolKind::Data)?,
                    code_lines: self.added_symbol(module.into(), "__codeLines", SymbolKind::Data)?,
                    has_code: vec![false; source.line_count()],
                };
                self.covered.insert(module, covered);
            }
        }
        Ok(())
    }

    /// Notes that there is code at `span`, and gives its line's index. Text from a mixin has none.
    pub fn cover(&mut self, module: Module, span: Span) -> Option<u64> {
        let covered = self.covered.get_mut(&module)?;
        let line = covered.source.line_of(span)?;
        covered.has_code[line] = true;
        Some(line as u64)
    }

    /// A function that hands the module's counters to druntime.
    pub fn coverage_registration(&mut self, module: Module) -> Checked<Option<Symbol>> {
        let (Some(covered), Some(coverage)) = (self.covered.get(&module), self.model.options.coverage) else {
            return Ok(None);
        };
        let (path, lines) = (module.path.get().unwrap_or_default(), covered.has_code.len());
        let (code_lines, counters) = (covered.code_lines, covered.counters);
        let mut builder = FunctionBuilder::new(Signature::default(), self.target.word);
        let mut arguments = Vec::new();
        for (length, data) in [(path.len(), self.text(path)), (lines, code_lines), (lines, counters)] {
            arguments.extend([builder.word(length as u64), builder.address_of(data)]);
        }
        arguments.push(builder.constant(Type::I32, coverage.required_percent.into()));
        let parameters = arguments.iter().map(|&argument| Parameter::plain(builder.type_of(argument))).collect();
        let register = Callee::Direct(self.external_function("_d_cover_register2"));
        builder.call(register, Signature { parameters, ..Signature::default() }, &arguments, None);
        builder.return_values(&[]);
        let symbol = self.added_symbol(module.into(), "__registerCoverage", SymbolKind::Function)?;
        self.define(Definition::new(symbol, Linkage::Private, Body::Function(Box::new(builder.finish()))))?;
        Ok(Some(symbol))
    }

    /// Comes last, when every line with code is known and nothing more will be evaluated.
    pub fn finish_coverage(&mut self, roots: &[Module]) -> Checked<()> {
        let mut evaluated: FxHashMap<(Module, u64), u32> = FxHashMap::default();
        for (module, span, count) in self.evaluator.line_counts() {
            if let Some(line) = self.cover(module, span) {
                let total = evaluated.entry((module, line)).or_default();
                *total = total.saturating_add(count);
            }
        }
        for &module in roots {
            let Some(covered) = self.covered.remove(&module) else { continue };
            let (lines, word) = (covered.has_code.len() as u64, self.target.word_size);
            let mut counters = self.image(Extent { size: lines * COUNTER_SIZE, align: COUNTER_SIZE as u32 });
            for line in 0..lines {
                let count = evaluated.get(&(module, line)).copied().unwrap_or_default();
                counters.write_bits(line * COUNTER_SIZE, COUNTER_SIZE, count.into());
            }
            let mut code_lines = self.table(lines.div_ceil(8 * word) as usize);
            for (flags, index) in covered.has_code.chunks(8).zip(0..) {
                code_lines.write_bits(index, 1, flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u128::from(flag)));
            }
            // Other objects of this run count here too, in their copies of the module's templates.
            for (symbol, image) in [(covered.counters, counters), (covered.code_lines, code_lines)] {
                let data = Definition::new(symbol, Linkage::Strong, Body::Data(image.into_data(Mutability::Writable)));
                self.define(Definition { owner: Some(self.objects[&module]), hidden: true, ..data })?;
            }
        }
        Ok(())
    }
}
