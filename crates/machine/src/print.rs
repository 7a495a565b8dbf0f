//! The stable text form of a program.

use std::fmt::{self, Display, Formatter};

use crate::{
    Address, Body, Callee, Data, Definition, Function, Instruction, Parameter, Passing, Program, Signature, Terminator,
    Type, Value, ValueKind,
};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Type::Vector(lane, count) => write!(f, "{}x{count}", lane.scalar()),
            scalar => f.write_str(&format!("{scalar:?}").to_lowercase()),
        }
    }
}

impl Display for Parameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.passing {
            Passing::Plain => write!(f, "{}", self.ty),
            passing => write!(f, "{} {passing:?}", self.ty),
        }
    }
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rest = if self.variadic_after.is_some() { " ..." } else { "" };
        write!(f, "({}{rest}) -> ({})", list(self.fixed_parameters()), list(&self.results))
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.definitions.iter().try_for_each(|definition| writeln!(f, "{definition}"))?;
        for (title, entries) in [("constructor", &self.constructors), ("destructor", &self.destructors)] {
            entries
                .iter()
                .try_for_each(|entry| writeln!(f, "{title} {} @{}", entry.priority, entry.function.name()))?;
        }
        Ok(())
    }
}

impl Display for Definition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?} @{}", self.linkage, self.symbol.kind(), self.symbol.name())?;
        if let Some(section) = &self.section {
            write!(f, " in {section:?}")?;
        }
        match &self.body {
            Body::Function(function) => write!(f, "{function}"),
            Body::Data(data) => write!(f, "{data}"),
            Body::Taken(_) => writeln!(f, ": compiled"),
        }
    }
}

impl Display for Data {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, ": {:?}, size {}, align {}", self.mutability, self.size, self.align)?;
        writeln!(f, "    \"{}\"", self.bytes.escape_ascii())?;
        self.relocations
            .iter()
            .try_for_each(|it| writeln!(f, "    {}: @{}{:+}", it.offset, it.target.name(), it.addend))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.signature)?;
        for (index, (_, kind)) in self.values.iter().enumerate() {
            if let ValueKind::Slot { size, align } = kind {
                writeln!(f, "    v{index} = slot {size}, align {align}")?;
            }
        }
        for (index, block) in self.blocks.iter().enumerate() {
            writeln!(f, "  b{index}:")?;
            for (instruction, _) in &block.instructions {
                writeln!(f, "    {}", self.show_instruction(instruction))?;
            }
            writeln!(f, "    {}", self.show_terminator(&block.terminator.0))?;
        }
        Ok(())
    }
}

impl Function {
    fn show_value(&self, value: Value) -> String {
        match self.values.get(value.0 as usize) {
            Some((ty, ValueKind::Constant([low, high]))) => {
                format!("{ty} {}", u128::from(*high) << 64 | u128::from(*low))
            }
            Some((_, ValueKind::Symbol(symbol))) => format!("@{}", symbol.name()),
            Some((ty, ValueKind::Undefined)) => format!("{ty} undefined"),
            _ => format!("v{}", value.0),
        }
    }

    fn show_values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.show_value(value)))
    }

    pub(crate) fn show_instruction(&self, instruction: &Instruction) -> String {
        let memory = |address: &Address, align| format!("offset {} align {align}", address.offset);
        let operation = match instruction {
            Instruction::Load { address, align, access, .. } => format!("Load {access:?} {}", memory(address, align)),
            Instruction::Store { address, align, access, .. } => format!("Store {access:?} {}", memory(address, align)),
            Instruction::Copy { align, .. } => format!("Copy align {align}"),
            Instruction::Fill { align, .. } => format!("Fill align {align}"),
            Instruction::Index { scale, .. } => format!("Index scale {scale}"),
            Instruction::ThreadLocal { symbol, .. } => format!("ThreadLocal @{}", symbol.name()),
            Instruction::Allocate { .. } => "Allocate".into(),
            Instruction::Unary { op, .. } => format!("{op:?}"),
            Instruction::Binary { op, .. } => format!("{op:?}"),
            Instruction::Compare { comparison, .. } => format!("{comparison:?}"),
            Instruction::Convert { conversion, .. } => format!("{conversion:?}"),
            Instruction::Select { .. } => "Select".into(),
            Instruction::Call(call) => match &call.callee {
                Callee::Direct(symbol) => format!("Call @{}", symbol.name()),
                Callee::Indirect(_) => "CallLast".into(),
                Callee::Intrinsic(name) => format!("Intrinsic {name}"),
                Callee::Assembly(code) => format!("Assembly {:?} {:?}", code.template, code.constraints),
                Callee::Llvm(code) => format!("Llvm {:?}", code.body),
            },
            Instruction::AtomicUpdate { op, ordering, .. } => format!("Atomic{op:?} {ordering:?}"),
            Instruction::CompareExchange { orderings, weak, .. } => {
                format!("CompareExchange {orderings:?}{}", if *weak { " weak" } else { "" })
            }
            Instruction::Fence { ordering, .. } => format!("Fence {ordering:?}"),
            Instruction::StartVariadic { .. } => "StartVariadic".into(),
            Instruction::Landing { catches, .. } => {
                format!("Landing [{}]", list(catches.iter().map(|it| it.name())))
            }
            Instruction::Selector { symbol, .. } => format!("Selector @{}", symbol.name()),
        };
        let results = list(instruction.results().iter().map(|&value| format!("v{}: {}", value.0, self.type_of(value))));
        let equals = if results.is_empty() { "" } else { " = " };
        let unwind = instruction.unwind().map(|pad| format!(" unwind b{}", pad.0)).unwrap_or_default();
        format!("{results}{equals}{operation} ({}){unwind}", self.show_values(&instruction.operands()))
    }

    pub(crate) fn show_terminator(&self, terminator: &Terminator) -> String {
        let operands = self.show_values(terminator.operands());
        match terminator {
            Terminator::Jump(target) => format!("Jump b{}", target.0),
            Terminator::Branch { if_true, if_false, .. } => {
                format!("Branch ({operands}) b{} b{}", if_true.0, if_false.0)
            }
            Terminator::Switch { cases, default, .. } => {
                let cases = list(cases.iter().map(|&(value, to)| format!("{}: b{}", self.show_value(value), to.0)));
                format!("Switch ({operands}) [{cases}] b{}", default.0)
            }
            Terminator::Return(_) => format!("Return ({operands})"),
            Terminator::Resume(_) => format!("Resume ({operands})"),
            Terminator::Trap => "Trap".into(),
            Terminator::Unreachable => "Unreachable".into(),
        }
    }
}
