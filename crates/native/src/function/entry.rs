//! A function's edges: how it takes its parameters and gives its result. Thunks and gates are here too.

use martite_ir::{self as ir, Op};
use martite_machine::{
    self as machine, AtomicOp, Callee, Comparison, FunctionBuilder, Instruction, Ordering, Parameter, Passing, Symbol,
    Type, Value,
};
use martite_model::{
    self as model, Asm, BoundsChecks, Checked, Context, Func, FuncKind, Linkage, Span, Storage, TypeKind,
};
use smallvec::SmallVec;

use super::{Held, Translator, is_open};
use crate::abi::{Convention, Shape};
use crate::emitter::Emitter;
use crate::item::{Home, Item};

/// Whether several modules may call the static constructor or destructor, of which only one should get through.
pub(crate) fn has_gate(func: Func) -> bool {
    use FuncKind::*;
    matches!(func.kind, StaticConstructor | StaticDestructor | SharedStaticConstructor | SharedStaticDestructor)
        && func.instance().is_some()
}

/// Adds `change` to a gate's count, and gives the count before that.
pub(crate) fn count_at_gate(builder: &mut FunctionBuilder, gate: Symbol, change: i32) -> Value {
    let (address, operand) = (builder.address_of(gate), builder.constant(Type::I32, change as u128));
    let (op, ordering) = (AtomicOp::Add, Ordering::Sequential);
    builder.compute(Type::I32, |result| Instruction::AtomicUpdate { result, op, address, operand, ordering })
}

/// The runtime and the C library take a status from `main`, even if it is declared to give none.
fn gives_status(func: Func) -> bool {
    let is_c_main =
        func.name.as_str() == "main" && func.linkage.get() == Linkage::C && func.extras().mangled_name.is_none();
    func.is_d_main() || is_c_main && matches!(func.owner(), Some(model::Symbol::Module(_)))
}

/// If the function has assembly in DMD's style, whether that makes it `naked`.
fn raw_assembly(source: &ir::Function) -> Option<bool> {
    let instructions = source.blocks.iter().flat_map(|block| &block.instructions);
    instructions
        .filter_map(|it| if let Op::Asm(&Asm::Intel { is_naked, .. }, _) = it.op { Some(is_naked) } else { None })
        .max()
}

/// Nested code shares a frame with the library's copy of the function, and raw assembly is never inlined.
fn can_be_borrowed(source: &ir::Function) -> bool {
    source.captured.is_empty() && raw_assembly(source).is_none()
}

impl Emitter<'_> {
    /// `None` if the function is only declared.
    pub fn function_body(&mut self, func: Func, home: Home) -> Checked<Option<machine::Body>> {
        if !func.has_body {
            return Ok(None);
        }
        self.refuse_intrinsic_with_body(func)?;
        let source = self.lower(func)?.filter(|source| home != Home::Elsewhere || can_be_borrowed(source));
        source.map(|source| self.translate(func, &source, 0)).transpose()
    }

    fn lower(&mut self, func: Func) -> Checked<Option<ir::Function>> {
        self.checker.frame(func)?;
        let mut source = martite_lower::lower_function(self.checker, func)?;
        // Without druntime nothing is thrown.
        if let (Some(source), true) = (&mut source, self.model.options.better_c) {
            source.blocks.iter_mut().flat_map(|block| &mut block.instructions).for_each(|it| it.unwind = None);
        }
        Ok(source)
    }

    /// Takes `offset` from `this`, calls the method, and adds `shift` to a result that is not null.
    pub fn thunk_body(&mut self, method: Func, offset: u64, shift: i64) -> Checked<machine::Body> {
        let Convention { result, signature, .. } = self.convention(method.signature(), true, std::iter::empty())?;
        if signature.variadic_after.is_some() {
            // Variadic arguments cannot be handed on, so the thunk is a copy of the method.
            return match self.lower(method)? {
                Some(source) => self.translate(method, &source, offset),
                None => Err(self.error("variadic-thunk", "a variadic method needs a body to implement an interface")),
            };
        }
        let mut builder = FunctionBuilder::new(signature.clone(), self.target.word);
        let mut arguments: Vec<Value> = builder.parameters().collect();
        let this = &mut arguments[usize::from(result.is_returned_in_memory())];
        *this = builder.pointer(machine::Address::from(*this).plus(offset.wrapping_neg()));
        let mut results =
            builder.call(Callee::Direct(self.symbol(Item::Function(method))?), signature, &arguments, None);
        if shift != 0 {
            let (null, moved) =
                (builder.null(), builder.pointer(machine::Address::from(results[0]).plus(shift as u64)));
            let is_null = builder.compare(machine::Comparison::Equal, results[0], null);
            results[0] = builder.select(is_null, null, moved);
        }
        builder.return_values(&results);
        Ok(machine::Body::Function(Box::new(builder.finish())))
    }

    /// Where code stands in a file. For the text of a mixin, that is where the mixin stands.
    pub fn written_location(&self, mut span: Span) -> martite_diagnostics::Location {
        while let Some(site) = self.model.sources.source(span).and_then(|source| source.mixin_site()) {
            span = site;
        }
        self.model.sources.location(span)
    }

    /// `this_offset` is how far the function's `this` argument points past the object's start.
    fn translate(&mut self, func: Func, source: &ir::Function, this_offset: u64) -> Checked<machine::Body> {
        let model = self.model;
        let is_safe =
            self.checker.function_type(func)?.signature().is_some_and(|it| it.attributes.contains(Storage::SAFE));
        let raw_assembly = raw_assembly(source);
        let is_naked =
            raw_assembly == Some(true) || self.attributes_of(func.into())?.iter().any(|attribute| attribute.is_naked());
        let mut convention =
            self.convention(func.signature(), func.context.get() != Context::None, std::iter::empty())?;
        if gives_status(func) && convention.result == Shape::Nothing {
            convention.signature.results.push(Parameter::plain(Type::I32));
        }
        if self.settings.optimizes {
            self.mark_references(func, &mut convention)?;
        }
        let mut translator = Translator {
            builder: FunctionBuilder::new(convention.signature, self.target.word),
            emitter: self,
            source,
            func,
            values: vec![None; source.values.len()],
            slots: vec![None; source.slots.len()],
            blocks: vec![None; source.blocks.len()],
            forwarded: Vec::new(),
            padded_slots: Default::default(),
            result: convention.result,
            checks_bounds: match model.options.checks.bounds {
                BoundsChecks::On => true,
                BoundsChecks::SafeOnly => is_safe,
                BoundsChecks::Off => false,
            },
            is_naked,
            unwind: None,
            description: None,
        };
        let attributes = &mut translator.builder.function.attributes;
        (attributes.naked, attributes.has_raw_assembly) = (is_naked, raw_assembly.is_some());
        translator.receive_parameters(&convention.arguments, this_offset)?;
        if translator.emitter.settings.debug_info.is_some() {
            translator.start_description()?;
        }
        if has_gate(func) {
            translator.pass_gate()?;
        }
        translator.translate_blocks(&source.live_blocks(|gate| Some(is_open(model, gate))))?;
        Ok(translator.finish())
    }

    /// Tells the optimiser how much it may read through each `ref` parameter.
    fn mark_references(&mut self, func: Func, convention: &mut Convention) -> Checked<()> {
        let params = func.signature().params;
        let mut end = convention.signature.parameters.len();
        for (param, shape) in params.iter().rev().zip(convention.arguments.iter().rev()) {
            end -= shape.parameter_count();
            let has_size = match param.ty.innermost().kind {
                TypeKind::Struct(aggregate) => !aggregate.is_opaque,
                kind => !matches!(kind, TypeKind::Enum(_) | TypeKind::Function(_)),
            };
            if param.is_reference() && !param.is_lazy() && has_size {
                let size = self.checker.size_of(param.ty)?;
                if size != 0 {
                    convention.signature.parameters[end].passing = Passing::Reference { size };
                }
            }
        }
        Ok(())
    }
}

impl Translator<'_, '_> {
    fn receive_parameters(&mut self, shapes: &[Shape], this_offset: u64) -> Checked<()> {
        let (source, signature) = (self.source, self.func.signature());
        let mut incoming = self.builder.parameters();
        let result_address = match self.result {
            Shape::Memory(_) | Shape::Indirect(_) => incoming.next(),
            Shape::Parts(_, _, extent) => Some(self.room_for_registers(extent)),
            _ => source.result_address.map(|_| self.builder.slot(0, 1)),
        };
        if let Some(value) = source.result_address {
            self.values[value.0 as usize] = result_address.map(Held::Scalar);
        }
        let context = (self.func.context.get() != Context::None).then_some((source.context, "this"));
        let type_list = signature.is_d_variadic().then_some((source.type_list, "_arguments"));
        let names = self.parameter_names()?;
        let declared = source.params.iter().copied().zip(names.into_iter().chain(std::iter::repeat("")));
        for ((value, name), &shape) in context.into_iter().chain(type_list).chain(declared).zip(shapes) {
            let registers: SmallVec<[Value; 2]> = incoming.by_ref().take(shape.parameter_count()).collect();
            if self.emitter.settings.readable && !name.is_empty() {
                self.builder.function.value_names.extend(registers.iter().map(|&value| (value, name.to_owned())));
            }
            if let Some(value) = value {
                self.values[value.0 as usize] = Some(self.receive(shape, &registers));
            }
        }
        if let (Some(this), true) = (source.context, this_offset != 0) {
            let object = self.pointer(ir::Address::from(this).plus(this_offset.wrapping_neg()))?;
            self.values[this.0 as usize] = Some(object.into());
        }
        Ok(())
    }

    fn parameter_names(&mut self) -> Checked<Vec<&'static str>> {
        let body = if self.emitter.settings.readable { self.emitter.checker.body(self.func)? } else { None };
        Ok(body.map_or(&[][..], |body| body.params).iter().map(|param| param.name.as_str()).collect())
    }

    fn receive(&mut self, shape: Shape, registers: &[Value]) -> Held {
        match shape {
            // Only assembly may touch a naked function's registers.
            Shape::Pair([first, second]) | Shape::StackedPair([first, second]) if self.is_naked => {
                Held::Pair(self.builder.undefined(first), self.builder.undefined(second))
            }
            Shape::Scalar(parameter) if self.is_naked => self.builder.undefined(parameter.ty).into(),
            _ if self.is_naked => self.builder.undefined(Type::Pointer).into(),
            Shape::Nothing => self.builder.slot(0, 1).into(),
            Shape::Scalar(_) | Shape::Memory(_) | Shape::Indirect(_) => registers[0].into(),
            Shape::Pair(_) => Held::Pair(registers[0], registers[1]),
            Shape::StackedPair([first, second]) => self.load((first, Some(second)), registers[0].into()),
            Shape::Parts(first, second, extent) => {
                let room = self.room_for_registers(extent);
                self.store_parts(first, second, registers, room.into());
                room.into()
            }
        }
    }

    /// A constructor gets through first, and a destructor last.
    fn pass_gate(&mut self) -> Checked<Held> {
        let is_constructor = matches!(self.func.kind, FuncKind::StaticConstructor | FuncKind::SharedStaticConstructor);
        let gate = self.emitter.symbol(Item::Gate(self.func))?;
        let before = count_at_gate(&mut self.builder, gate, if is_constructor { 1 } else { -1 });
        let turn = self.builder.constant(Type::I32, (!is_constructor).into());
        let is_not_its_turn = self.builder.compare(Comparison::NotEqual, before, turn);
        self.leave_if(is_not_its_turn, |this| {
            this.builder.return_values(&[]);
            Ok(())
        })
    }

    pub(super) fn returned_values(&mut self, value: Option<ir::Value>) -> Checked<SmallVec<[Value; 2]>> {
        Ok(match (value, self.result, self.source.result_address) {
            (Some(value), ..) => self.held(value)?.values(),
            (None, Shape::Parts(first, second, _), Some(address)) => {
                let address = self.scalar(address)?;
                self.load_parts(first, second, address.into())
            }
            _ => {
                let results = self.builder.function.signature.results.clone();
                results.iter().map(|result| self.builder.constant(result.ty, 0)).collect()
            }
        })
    }
}
