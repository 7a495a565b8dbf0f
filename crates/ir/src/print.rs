//! The IR as stable text.

use std::fmt::{self, Display, Formatter};

use crate::{Address, BlockId, Failure, Form, Function, Heap, Op, Origin, Terminator, Value};

impl Display for Form {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Form::Number(basic) => f.write_str(basic.keyword()),
            Form::Pointer => f.write_str("pointer"),
            Form::Slice => f.write_str("slice"),
            Form::Delegate => f.write_str("delegate"),
            Form::Vector(lane, count) => write!(f, "{}x{count}", lane.keyword()),
            Form::Exception => f.write_str("exception"),
        }
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let hidden = [("result ", self.result_address), ("context ", self.context), ("types ", self.type_list)];
        let inputs: Vec<String> = (hidden.into_iter().chain(self.params.iter().map(|&param| ("", param))))
            .filter_map(|(role, value)| Some(format!("{role}{}: {}", self.text_of(value?), self.form(value?))))
            .collect();
        writeln!(f, "function {}({})", self.func.map_or("<expression>", |func| func.name.as_str()), inputs.join(", "))?;
        for (index, slot) in self.slots.iter().enumerate() {
            let name = slot.var.map_or(String::new(), |var| format!(" {}", var.name));
            writeln!(f, "  slot ${index}{name}: {} bytes, aligned to {}", slot.size, slot.align)?;
        }
        for id in self.live_blocks(|_| None) {
            writeln!(f, "{id}:")?;
            for instruction in &self.block(id).instructions {
                f.write_str("  ")?;
                if let Some(result) = instruction.result {
                    write!(f, "{}: {} = ", self.text_of(result), self.form(result))?;
                }
                f.write_str(&self.op_text(&instruction.op))?;
                match instruction.unwind {
                    Some(pad) => writeln!(f, " unwind {pad}")?,
                    None => writeln!(f)?,
                }
            }
            writeln!(f, "  {}", self.terminator_text(&self.block(id).terminator))?;
        }
        Ok(())
    }
}

impl Function {
    fn text_of(&self, value: Value) -> String {
        match self.origin(value) {
            Origin::Computed | Origin::Parameter => format!("%{}", value.0),
            Origin::Int(bits) => (bits as i64).to_string(),
            Origin::Float(real) => format!("{real:?}"),
            Origin::Zero => "zero".to_owned(),
            Origin::Slot(slot) => format!("${}", slot.0),
            Origin::Function(func) => format!("@{}", func.name),
        }
    }

    fn address_text(&self, address: Address) -> String {
        match address.offset {
            0 => format!("[{}]", self.text_of(address.base)),
            offset => format!("[{} + {offset}]", self.text_of(address.base)),
        }
    }

    pub(crate) fn op_text(&self, op: &Op) -> String {
        let (value, at) = (|value| self.text_of(value), |address| self.address_text(address));
        let name = match *op {
            Op::Load(from) => return format!("load {}", at(from)),
            Op::Store(to, stored) => return format!("store {}, {}", at(to), value(stored)),
            Op::Copy { to, from, size } => return format!("copy {}, {}, {}", at(to), at(from), value(size)),
            Op::Fill { to, byte, size } => return format!("fill {}, {}, {}", at(to), value(byte), value(size)),
            Op::Initialize(to, _) => return format!("initialize {}", at(to)),
            Op::StoreConstant(to, _) => return format!("store_constant {}", at(to)),
            Op::Offset(address) => return format!("offset {}", at(address)),
            Op::EqualBytes { .. } => "equal_bytes".to_owned(),
            Op::Index { scale, .. } => format!("index*{scale}"),
            Op::Distance { scale, .. } => format!("distance/{scale}"),
            Op::Global(var) => format!("global {}", var.name),
            Op::Constant(expr) => match expr.kind {
                martite_model::ExprKind::String(text) => format!("constant \"{}\"", text.bytes.escape_ascii()),
                _ => "constant".to_owned(),
            },
            Op::Unary(op, _) => format!("{op:?}").to_lowercase(),
            Op::Binary(op, ..) => format!("{op:?}").to_lowercase(),
            Op::Compare(comparison, ..) => format!("{comparison:?}").to_lowercase(),
            Op::Virtual(method, _) => format!("virtual {}", method.name),
            Op::OuterFrame { outer, .. } => format!("outer_frame {}", outer.name),
            Op::Captured { var, .. } => format!("captured {}", var.name),
            Op::Unavailable(var) => format!("unavailable {}", var.name),
            Op::CastObject { from, to, .. } => format!("cast_object {} to {}", from.name, to.name),
            Op::Catches(_, class) => format!("catches {}", class.name),
            Op::Landing { ref catches, cleanup } => {
                let classes: String = catches.iter().flat_map(|class| [" ", class.name.as_str()]).collect();
                format!("landing{classes}{}", if cleanup { " cleanup" } else { "" })
            }
            Op::Heap(ref heap) => heap_name(heap).to_owned(),
            Op::Convert(_) => "convert".to_owned(),
            Op::Pair(..) => "pair".to_owned(),
            Op::First(_) => "first".to_owned(),
            Op::Second(_) => "second".to_owned(),
            Op::Call(_) => "call".to_owned(),
            Op::StartVariadic => "start_variadic".to_owned(),
            Op::Asm(..) => "asm".to_owned(),
            Op::OpenFrame { .. } => "open_frame".to_owned(),
            Op::ClassInfo(..) => "class_info".to_owned(),
            Op::ObjectInvariant(_) => "object_invariant".to_owned(),
            Op::Finalize(_) => "finalize".to_owned(),
            Op::CheckIndex { .. } => "check_index".to_owned(),
            Op::CheckSlice { .. } => "check_slice".to_owned(),
            Op::CheckCopy { .. } => "check_copy".to_owned(),
            Op::Fail(Failure::Throw(_)) => "throw".to_owned(),
            Op::Fail(Failure::Assert(..)) => "fail_assert".to_owned(),
            Op::Fail(Failure::SliceCast { from, to, .. }) => format!("fail_slice_cast {from} to {to}"),
            Op::Fail(Failure::Switch) => "fail_switch".to_owned(),
            Op::Fail(Failure::MissingKey) => "fail_missing_key".to_owned(),
            Op::BeginCatch(..) => "begin_catch".to_owned(),
            Op::Probe(_) => "probe".to_owned(),
            Op::EndCatch => "end_catch".to_owned(),
        };
        let mut operands = Vec::new();
        op.for_each_operand(|operand| operands.push(value(operand)));
        format!("{name} {}", operands.join(", ")).trim_end().to_owned()
    }

    fn terminator_text(&self, terminator: &Terminator) -> String {
        match *terminator {
            Terminator::Jump(target) => format!("jump {target}"),
            Terminator::Branch { condition, if_true, if_false } => {
                format!("branch {}, {if_true}, {if_false}", self.text_of(condition))
            }
            Terminator::Gate { gate, open, closed } => format!("gate {gate:?}, {open}, {closed}"),
            Terminator::Switch { value, ref cases, default } => {
                let cases: Vec<String> = cases.iter().map(|(case, target)| format!("{case}: {target}")).collect();
                format!("switch {} [{}], {default}", self.text_of(value), cases.join(", "))
            }
            Terminator::Return(Some(value)) => format!("return {}", self.text_of(value)),
            Terminator::Return(None) => "return".to_owned(),
            Terminator::Resume(exception) => format!("resume {}", self.text_of(exception)),
            Terminator::Halt => "halt".to_owned(),
            Terminator::Unreachable => "unreachable".to_owned(),
        }
    }
}

fn heap_name(heap: &Heap) -> &'static str {
    match heap {
        Heap::NewValue(_) => "new_value",
        Heap::NewArray { .. } => "new_array",
        Heap::NewObject(..) => "new_object",
        Heap::Extend { .. } => "extend",
        Heap::SetLength { .. } => "set_length",
        Heap::AppendCodePoint { .. } => "append_code_point",
        Heap::AssocNew(_) => "assoc_new",
        Heap::AssocLiteral { .. } => "assoc_literal",
        Heap::AssocLength { .. } => "assoc_length",
        Heap::AssocEqual { .. } => "assoc_equal",
        Heap::AssocFind { .. } => "assoc_find",
        Heap::AssocRemove { .. } => "assoc_remove",
        Heap::AssocSlot { .. } => "assoc_slot",
    }
}
