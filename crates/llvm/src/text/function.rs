//! Writes functions, their instructions and their terminators.

use std::fmt::{self, Display, Formatter};

use martite_machine::{
    Access, Address, AtomicOp, BinaryOp, Comparison, Conversion, Definition, Function, FunctionAttributes, Inlining,
    Instruction, Position, Symbol, Terminator, Type, UnaryOp, Value, ValueKind,
};

use super::UnitWriter;
use super::debug::Node;
use super::spelling::{Constant, Escaped, Name, PassingAttribute, ResultType, Results, Ty, ordering};
use crate::units::Placement;

/// A value without its type.
#[derive(Clone, Copy)]
pub(super) enum Operand<'a> {
    Numbered(u32),
    Named(&'a str, u32),
    Temporary(u32),
    Constant(Type, [u64; 2]),
    Global(Name),
    Undefined,
}

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Operand::Numbered(number) => write!(f, "%v{number}"),
            // The dot keeps it apart from other names, and the number from a namesake.
            Operand::Named(name, number) => write!(f, "%\"{}.{number}\"", Escaped(name.as_bytes())),
            Operand::Temporary(number) => write!(f, "%t{number}"),
            Operand::Constant(ty, bits) => Constant(ty, bits).fmt(f),
            Operand::Global(name) => name.fmt(f),
            Operand::Undefined => f.write_str("undef"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Typed<'a>(pub Type, pub Operand<'a>);

impl Display for Typed<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", Ty(self.0), self.1)
    }
}

pub(super) struct FunctionWriter<'w, 'a> {
    pub unit: &'w mut UnitWriter<'a>,
    pub function: &'a Function,
    operands: Vec<Operand<'a>>,
    temporaries: u32,
    /// By the scopes of the function's source. Empty if it is not described.
    scopes: Vec<Node>,
    location: Option<(Position, Node)>,
}

/// Writes one instruction.
macro_rules! line {
    ($writer:ident, $($format:tt)*) => {
        $writer.line(format_args!($($format)*))
    };
}

impl<'a> UnitWriter<'a> {
    pub(super) fn write_function(&mut self, definition: &Definition, placement: Placement, function: &'a Function) {
        let operand = |(index, &(ty, kind)): (usize, &(Type, ValueKind))| match kind {
            ValueKind::Parameter | ValueKind::Computed | ValueKind::Slot { .. } => Operand::Numbered(index as u32),
            ValueKind::Constant(bits) => Operand::Constant(ty, bits),
            ValueKind::Symbol(symbol) => Operand::Global(self.name(symbol)),
            ValueKind::Undefined => Operand::Undefined,
        };
        let mut operands: Vec<_> = function.values.iter().enumerate().map(operand).collect();
        for (value, name) in &function.value_names {
            operands[value.0 as usize] = Operand::Named(name, value.0);
        }
        let (linkage, visibility) = self.open_definition(definition, placement);
        let (signature, name) = (&function.signature, self.name(definition.symbol));
        put!(self.out, "define {linkage}{visibility}{} {name}(", Results(&signature.results));
        let mut separator = "";
        for (parameter, operand) in signature.parameters.iter().zip(&operands) {
            put!(self.out, "{separator}{} {}{operand}", Ty(parameter.ty), PassingAttribute(parameter.passing));
            separator = ", ";
        }
        if signature.variadic_after.is_some() {
            put!(self.out, "{separator}...");
        }
        self.out.push_str(") ");
        // Variables that stay in memory keep their values across a `longjmp`.
        let may_resume = function
            .calls()
            .any(|call| matches!(call.callee, martite_machine::Callee::Direct(callee) if callee.returns_twice()));
        self.write_function_attributes(&function.attributes, may_resume);
        self.write_section(definition, placement, " ", ".text");
        if let Some(personality) = function.personality.map(|symbol| self.name(symbol)) {
            put!(self.out, " personality ptr {personality}");
        }
        let described = self.metadata.as_mut().zip(function.source.as_ref());
        let scopes = described.map(|(metadata, source)| metadata.function(source)).unwrap_or_default();
        if let Some(scope) = scopes.first() {
            put!(self.out, " !dbg !{scope}");
        }
        self.out.push_str(" {\n");
        FunctionWriter { unit: self, function, operands, temporaries: 0, scopes, location: None }.write_blocks();
        self.out.push_str("}\n");
    }

    fn write_function_attributes(&mut self, attributes: &FunctionAttributes, may_resume: bool) {
        // What a numbered group says would prevail over what follows here.
        if attributes.has_raw_assembly || !attributes.llvm.is_empty() {
            self.write_common_attributes();
        } else {
            self.out.push_str("#0");
        }
        let is_left_alone = attributes.never_optimize || attributes.has_raw_assembly || may_resume;
        self.out.push_str(match attributes.inlining {
            _ if is_left_alone => " optnone noinline",
            _ if attributes.naked => " noinline",
            Inlining::Allowed => "",
            Inlining::Always => " alwaysinline",
            Inlining::Never => " noinline",
        });
        let size = self.size_attributes();
        let flags = [
            (!is_left_alone, size),
            (attributes.has_raw_assembly && !attributes.naked, " noredzone \"frame-pointer\"=\"all\""),
            (attributes.cold, " cold"),
            (attributes.naked, " naked"),
        ];
        self.out.extend(flags.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text));
        for (key, value) in &attributes.llvm {
            put!(self.out, " \"{}\"=\"{}\"", Escaped(key.as_bytes()), Escaped(value.as_bytes()));
        }
    }
}

impl<'a> FunctionWriter<'_, 'a> {
    pub fn operand(&self, value: Value) -> Operand<'a> {
        self.operands[value.0 as usize]
    }

    pub fn typed(&self, value: Value) -> Typed<'a> {
        Typed(self.function.type_of(value), self.operand(value))
    }

    pub fn next_number(&mut self) -> u32 {
        self.temporaries += 1;
        self.temporaries
    }

    pub fn temporary(&mut self) -> Operand<'a> {
        Operand::Temporary(self.next_number())
    }

    pub fn line(&mut self, text: fmt::Arguments<'_>) {
        put!(self.unit.out, "{text}");
        self.end_line();
    }

    pub fn end_line(&mut self) {
        if let Some((_, node)) = self.location {
            put!(self.unit.out, ", !dbg !{node}");
        }
        self.unit.out.push('\n');
    }

    /// A call must have a location, but other code before the first line is best left to the prologue.
    fn move_to(&mut self, mut position: Position, needs_location: bool) {
        let (Some(source), Some(metadata)) = (&self.function.source, &mut self.unit.metadata) else { return };
        if position.line == 0 && needs_location {
            position.line = source.line;
        }
        if position.line == 0 {
            self.location = None;
        } else if self.location.is_none_or(|(current, _)| current != position) {
            self.location =
                Some((position, metadata.location(self.scopes[source.scope_at(position) as usize], position)));
        }
    }

    /// Writes records that belong to the instruction after them.
    fn declare_variables(&mut self) {
        let (Some(source), Some(metadata)) = (&self.function.source, &mut self.unit.metadata) else { return };
        for (variable, number) in source.variables.iter().zip(1..) {
            let description = metadata.variable(source, variable, number, self.scopes[variable.scope as usize]);
            put!(self.unit.out, "#dbg_declare(ptr {}, {description})\n", self.operands[variable.slot.0 as usize]);
        }
    }

    fn write_blocks(&mut self) {
        let function = self.function;
        for (index, block) in function.blocks.iter().enumerate() {
            put!(self.unit.out, "b{index}:\n");
            if index == 0 {
                for (operand, (_, kind)) in self.operands.iter().zip(&function.values) {
                    if let ValueKind::Slot { size, align } = kind {
                        put!(self.unit.out, "{operand} = alloca [{size} x i8], align {align}\n");
                    }
                }
                self.declare_variables();
            }
            for (instruction, position) in &block.instructions {
                self.move_to(*position, matches!(instruction, Instruction::Call(_)));
                self.write_instruction(instruction);
            }
            self.move_to(block.terminator.1, false);
            self.write_terminator(&block.terminator.0);
        }
    }

    fn pointer(&mut self, address: Address) -> Operand<'a> {
        let base = self.operand(address.base);
        if address.offset == 0 {
            return base;
        }
        let pointer = self.temporary();
        line!(self, "{pointer} = getelementptr inbounds i8, ptr {base}, i64 {}", address.offset);
        pointer
    }

    pub fn extract(&mut self, results: &[Value], ty: impl Display, whole: Operand<'a>) {
        for (index, &result) in results.iter().enumerate() {
            let result = self.operand(result);
            line!(self, "{result} = extractvalue {ty} {whole}, {index}");
        }
    }

    fn combine(&mut self, values: &[Value], ty: impl Display) -> Operand<'a> {
        let mut whole = Operand::Undefined;
        for (index, &value) in values.iter().enumerate() {
            let (next, value) = (self.temporary(), self.typed(value));
            line!(self, "{next} = insertvalue {ty} {whole}, {value}, {index}");
            whole = next;
        }
        whole
    }

    fn fast_math(&self, ty: Type) -> &'static str {
        if self.function.attributes.fast_math && ty.is_float() { " fast" } else { "" }
    }

    fn write_instruction(&mut self, instruction: &'a Instruction) {
        let Typed(ty, result) =
            instruction.results().first().map_or(Typed(Type::Bool, Operand::Undefined), |&value| self.typed(value));
        match *instruction {
            Instruction::Load { address, align, access, .. } => {
                let (pointer, (before, after)) = (self.pointer(address), access_words(access));
                let invariance = if access == Access::Invariant { ", !invariant.load !{}" } else { "" };
                line!(self, "{result} = load {before}{}, ptr {pointer} {after}, align {align}{invariance}", Ty(ty));
            }
            Instruction::Store { value, address, align, access } => {
                let (pointer, value, (before, after)) =
                    (self.pointer(address), self.typed(value), access_words(access));
                line!(self, "store {before}{value}, ptr {pointer} {after}, align {align}");
            }
            Instruction::Copy { to, from, size, align } => {
                let (to, from, size) = (self.operand(to), self.operand(from), self.typed(size));
                let name = self.unit.intrinsic("void", format_args!("llvm.memcpy.p0.p0.{}", Ty(size.0)), || {
                    format!("ptr, ptr, {}, i1", Ty(size.0))
                });
                line!(self, "call void @{name}(ptr align {align} {to}, ptr align {align} {from}, {size}, i1 false)");
            }
            Instruction::Fill { to, byte, size, align } => {
                let (to, byte, size) = (self.operand(to), self.typed(byte), self.typed(size));
                let name = self.unit.intrinsic("void", format_args!("llvm.memset.p0.{}", Ty(size.0)), || {
                    format!("ptr, i8, {}, i1", Ty(size.0))
                });
                line!(self, "call void @{name}(ptr align {align} {to}, {byte}, {size}, i1 false)");
            }
            Instruction::Index { base, index, scale, .. } => {
                let (base, index) = (self.typed(base), self.typed(index));
                match scale {
                    1 => line!(self, "{result} = getelementptr inbounds i8, {base}, {index}"),
                    _ => line!(self, "{result} = getelementptr inbounds [{scale} x i8], {base}, {index}"),
                }
            }
            Instruction::ThreadLocal { symbol, .. } => self.query(result, "ptr", "llvm.threadlocal.address.p0", symbol),
            Instruction::Selector { symbol, .. } => self.query(result, "i32", "llvm.eh.typeid.for.p0", symbol),
            Instruction::Allocate { size, .. } => {
                let size = self.typed(size);
                line!(self, "{result} = alloca i8, {size}, align 16");
            }
            Instruction::Unary { op, operand, .. } => {
                let (operand, fast) = (self.operand(operand), self.fast_math(ty));
                match op {
                    UnaryOp::Negate if ty.is_float() => line!(self, "{result} = fneg{fast} {} {operand}", Ty(ty)),
                    UnaryOp::Negate => line!(self, "{result} = sub {} zeroinitializer, {operand}", Ty(ty)),
                    UnaryOp::Complement if ty == ty.element() => line!(self, "{result} = xor {} {operand}, -1", Ty(ty)),
                    UnaryOp::Complement => {
                        line!(self, "{result} = xor {} {operand}, splat ({} -1)", Ty(ty), Ty(ty.element()));
                    }
                }
            }
            Instruction::Binary { op, left, right, .. } => {
                let (left, right, fast) = (self.typed(left), self.operand(right), self.fast_math(ty));
                line!(self, "{result} = {}{fast} {left}, {right}", binary_word(op, ty));
            }
            Instruction::Compare { comparison, left, right, .. } => {
                let (left, right) = (self.typed(left), self.operand(right));
                line!(self, "{result} = {} {left}, {right}", comparison_words(comparison, left.0));
            }
            Instruction::Convert { conversion, operand, .. } => self.convert(Typed(ty, result), conversion, operand),
            Instruction::Select { condition, if_true, if_false, .. } => {
                let [condition, if_true, if_false] = [condition, if_true, if_false].map(|value| self.typed(value));
                line!(self, "{result} = select {condition}, {if_true}, {if_false}");
            }
            Instruction::Call(ref call) => self.write_call(call),
            Instruction::AtomicUpdate { op, address, operand, ordering: order, .. } => {
                let (address, operand) = (self.typed(address), self.typed(operand));
                line!(self, "{result} = atomicrmw {} {address}, {operand} {}", atomic_word(op, ty), ordering(order));
            }
            Instruction::CompareExchange { results, address, expected, replacement, orderings, weak } => {
                let [address, expected, replacement] = [address, expected, replacement].map(|value| self.typed(value));
                let (pair, [success, failure]) = (self.temporary(), orderings.map(ordering));
                let weak = if weak { " weak" } else { "" };
                line!(self, "{pair} = cmpxchg{weak} {address}, {expected}, {replacement} {success} {failure}");
                self.extract(&results, format_args!("{{ {}, i1 }}", Ty(ty)), pair);
            }
            Instruction::Fence { ordering: order, single_thread } => {
                let scope = if single_thread { "syncscope(\"singlethread\") " } else { "" };
                line!(self, "fence {scope}{}", ordering(order));
            }
            Instruction::StartVariadic { record } => {
                let name = self.unit.intrinsic("void", format_args!("llvm.va_start.p0"), || "ptr".into());
                let record = self.typed(record);
                line!(self, "call void @{name}({record})");
            }
            Instruction::Landing { results, ref catches } => self.write_landing(results, catches),
        }
    }

    /// Calls an intrinsic that tells something about a symbol.
    fn query(&mut self, result: Operand<'a>, ty: &str, intrinsic: &str, symbol: Symbol) {
        let name = self.unit.intrinsic(ty, format_args!("{intrinsic}"), || "ptr".into());
        let symbol = self.unit.name(symbol);
        line!(self, "{result} = call {ty} @{name}(ptr {symbol})");
    }

    fn convert(&mut self, Typed(ty, result): Typed<'a>, conversion: Conversion, operand: Value) {
        let (operand, to) = (self.typed(operand), Ty(ty));
        let word = match conversion {
            Conversion::Truncate => "trunc",
            Conversion::ZeroExtend => "zext",
            Conversion::SignExtend => "sext",
            Conversion::FloatTruncate => "fptrunc",
            Conversion::FloatExtend => "fpext",
            Conversion::FloatToSigned => "fptosi",
            Conversion::FloatToUnsigned => "fptoui",
            Conversion::SignedToFloat => "sitofp",
            Conversion::UnsignedToFloat => "uitofp",
            Conversion::PointerToInteger => "ptrtoint",
            Conversion::IntegerToPointer => "inttoptr",
            Conversion::Reinterpret => "bitcast",
            Conversion::Splat => {
                let Type::Vector(_, count) = ty else { unreachable!("a splat gives a vector") };
                let first = self.temporary();
                line!(self, "{first} = insertelement {to} poison, {operand}, i32 0");
                return line!(
                    self,
                    "{result} = shufflevector {to} {first}, {to} poison, <{count} x i32> zeroinitializer"
                );
            }
        };
        line!(self, "{result} = {word} {operand} to {to}");
    }

    fn write_landing(&mut self, results: [Value; 2], catches: &[Symbol]) {
        let pair = self.temporary();
        // Without `cleanup`, LLVM takes it that the last class matches if the others do not.
        put!(self.unit.out, "{pair} = landingpad {{ ptr, i32 }} cleanup");
        for &symbol in catches {
            let name = self.unit.name(symbol);
            put!(self.unit.out, " catch ptr {name}");
        }
        self.end_line();
        self.extract(&results, "{ ptr, i32 }", pair);
    }

    fn write_terminator(&mut self, terminator: &Terminator) {
        match *terminator {
            Terminator::Jump(target) => line!(self, "br label %b{}", target.0),
            Terminator::Branch { condition, if_true, if_false } => {
                let condition = self.typed(condition);
                line!(self, "br {condition}, label %b{}, label %b{}", if_true.0, if_false.0);
            }
            Terminator::Switch { value, ref cases, default } => {
                let value = self.typed(value);
                put!(self.unit.out, "switch {value}, label %b{} [\n", default.0);
                for &(case, target) in cases {
                    let case = self.typed(case);
                    put!(self.unit.out, "{case}, label %b{}\n", target.0);
                }
                line!(self, "]");
            }
            Terminator::Return(ref values) => {
                let ty = ResultType(&self.function.signature.results);
                let whole = match values[..] {
                    [] => return line!(self, "ret void"),
                    [only] => self.operand(only),
                    _ => self.combine(values, &ty),
                };
                line!(self, "ret {ty} {whole}");
            }
            Terminator::Resume(values) => {
                let pair = self.combine(&values, "{ ptr, i32 }");
                line!(self, "resume {{ ptr, i32 }} {pair}");
            }
            Terminator::Trap => {
                let name = self.unit.intrinsic("void", format_args!("llvm.trap"), String::new);
                line!(self, "call void @{name}()");
                line!(self, "unreachable");
            }
            Terminator::Unreachable => line!(self, "unreachable"),
        }
    }
}

/// The words before the type and after the pointer.
fn access_words(access: Access) -> (&'static str, &'static str) {
    match access {
        Access::Plain | Access::Invariant => ("", ""),
        Access::Volatile => ("volatile ", ""),
        Access::Atomic(order) => ("atomic ", ordering(order)),
    }
}

fn binary_word(op: BinaryOp, ty: Type) -> &'static str {
    let either = |integer, float| if ty.is_float() { float } else { integer };
    match op {
        BinaryOp::Add => either("add", "fadd"),
        BinaryOp::Subtract => either("sub", "fsub"),
        BinaryOp::Multiply => either("mul", "fmul"),
        BinaryOp::Divide => either("sdiv", "fdiv"),
        BinaryOp::Remainder => either("srem", "frem"),
        BinaryOp::DivideUnsigned => "udiv",
        BinaryOp::RemainderUnsigned => "urem",
        BinaryOp::And => "and",
        BinaryOp::Or => "or",
        BinaryOp::Xor => "xor",
        BinaryOp::ShiftLeft => "shl",
        BinaryOp::ShiftRight => "ashr",
        BinaryOp::ShiftRightUnsigned => "lshr",
    }
}

fn comparison_words(comparison: Comparison, ty: Type) -> &'static str {
    let either = |integer, float| if ty.is_float() { float } else { integer };
    match comparison {
        Comparison::Equal => either("icmp eq", "fcmp oeq"),
        Comparison::NotEqual => either("icmp ne", "fcmp une"),
        Comparison::Less => either("icmp slt", "fcmp olt"),
        Comparison::LessOrEqual => either("icmp sle", "fcmp ole"),
        Comparison::Greater => either("icmp sgt", "fcmp ogt"),
        Comparison::GreaterOrEqual => either("icmp sge", "fcmp oge"),
        Comparison::Below => "icmp ult",
        Comparison::BelowOrEqual => "icmp ule",
        Comparison::Above => "icmp ugt",
        Comparison::AboveOrEqual => "icmp uge",
    }
}

fn atomic_word(op: AtomicOp, ty: Type) -> &'static str {
    match op {
        AtomicOp::Exchange => "xchg",
        AtomicOp::Add => binary_word(BinaryOp::Add, ty),
        AtomicOp::Subtract => binary_word(BinaryOp::Subtract, ty),
        AtomicOp::And => "and",
        AtomicOp::Nand => "nand",
        AtomicOp::Or => "or",
        AtomicOp::Xor => "xor",
        AtomicOp::Max => "max",
        AtomicOp::Min => "min",
        AtomicOp::MaxUnsigned => "umax",
        AtomicOp::MinUnsigned => "umin",
    }
}
