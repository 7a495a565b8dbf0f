//! The rarer instructions, which are run from their IR.

use martite_ir::{Address, Failure, Form, Heap, Op, Value, enclosing_function};
use martite_model::{Basic, ExprKind, Span};

use crate::access::Slice;
use crate::bytecode::{CaptureSite, Code, OtherSite, Register, Registers, Width, lane_size, register_size};
use crate::fault::{Outcome, Stop, fault};
use crate::machine::Machine;
use crate::memory::{Kind, Pointer, start_of};
use crate::number;

#[derive(Clone, Copy)]
struct Operands<'a> {
    site: &'a OtherSite,
    registers: Registers,
}

impl Operands<'_> {
    fn locate(self, value: Value) -> (Register, Form) {
        let found = self.site.operands.iter().find(|operand| operand.0 == value);
        found.map(|&(_, register, form)| (register, form)).expect("every operand has a register")
    }

    fn word(self, value: Value) -> u64 {
        self.registers.get(self.locate(value).0)
    }

    fn value(self, value: Value) -> u128 {
        let (register, form) = self.locate(value);
        self.registers.value(register, form)
    }

    fn address(self, address: Address) -> Pointer {
        self.word(address.base).wrapping_add(address.offset)
    }

    /// A number has the same value in every lane.
    fn lane(self, value: Value, index: u32) -> (Basic, u128) {
        match self.locate(value) {
            (register, Form::Vector(lane, _)) => {
                (lane, Width::of(lane).wrap(self.registers.get(register + index * lane_size(lane))).into())
            }
            (_, Form::Number(basic)) => (basic, self.value(value)),
            _ => (Basic::Ulong, self.value(value)),
        }
    }
}

impl Machine<'_> {
    #[inline(never)]
    pub(crate) fn run_other(&mut self, code: &Code, site: &OtherSite, registers: Registers, span: Span) -> Outcome<()> {
        let operands = Operands { site, registers };
        match site.result {
            Some((register, Form::Vector(lane, count))) => {
                let mut bytes = Vec::new();
                for index in 0..count {
                    let value = match site.op {
                        Op::Load(from) => {
                            self.load(operands.address(from) + u64::from(index * lane_size(lane)), Form::Number(lane))?
                        }
                        Op::Compare(..) => self.arithmetic(operands, index, lane)?.wrapping_neg(),
                        _ => self.arithmetic(operands, index, lane)?,
                    };
                    bytes.extend_from_slice(&value.to_le_bytes()[..lane_size(lane) as usize]);
                }
                bytes.resize(register_size(Form::Vector(lane, count)) as usize, 0);
                registers.copy_from(register, bytes.as_ptr(), bytes.len());
            }
            Some((register, form)) => registers.set_value(register, form, self.compute(code, operands, form)?),
            None => self.perform(operands, span)?,
        }
        Ok(())
    }

    fn arithmetic(&mut self, operands: Operands<'_>, index: u32, result: Basic) -> Outcome<u128> {
        let lane = |value| operands.lane(value, index);
        Ok(match operands.site.op {
            Op::Unary(op, operand) => number::unary(op, result, lane(operand).1),
            Op::Binary(op, left, right) => number::binary(op, result, lane(left).1, lane(right).1)?,
            Op::Compare(comparison, left, right) => {
                number::compare(comparison, lane(left).0, lane(left).1, lane(right).1).into()
            }
            Op::Convert(operand) => {
                if operands.locate(operand).1 == Form::Pointer
                    && self.state.memory.kind(operands.word(operand)).is_some()
                {
                    return fault("ctfe-pointer-cast", "a pointer cannot be cast to an integer at compile time");
                }
                number::convert(lane(operand).1, lane(operand).0, result)
            }
            _ => return unavailable("this vector operation"),
        })
    }

    fn compute(&mut self, code: &Code, operands: Operands<'_>, form: Form) -> Outcome<u128> {
        let word = |value| operands.word(value);
        Ok(u128::from(match (&operands.site.op, form) {
            (&Op::Load(from), _) => return self.load(operands.address(from), form),
            (Op::Unary(..) | Op::Convert(_), Form::Number(basic)) => return self.arithmetic(operands, 0, basic),
            (Op::Heap(heap), _) => return self.heap_operation(heap, operands),
            (&Op::Constant(expr), _) => return self.static_value(expr),
            (&Op::EqualBytes { left, right, size }, _) => self.equal_bytes(word(left), word(right), word(size))?.into(),
            (&Op::Index { base, index, scale }, _) => word(base).wrapping_add(word(index).wrapping_mul(scale)),
            (&Op::Distance { left, right, scale }, _) => {
                if self.state.memory.number(word(left)) != self.state.memory.number(word(right)) {
                    return fault("ctfe-bad-access", "pointers into different blocks of memory cannot be subtracted");
                }
                (word(left).wrapping_sub(word(right)) as i64 / scale as i64) as u64
            }
            (&Op::Global(var) | &Op::Unavailable(var), _) => self.global_pointer(var),
            (&Op::Virtual(method, object), _) => self.overrider(word(object), method)?,
            (&Op::OpenFrame { outer, result }, _) => {
                self.open_frame(code, word(outer), result.map(|result| word(result.1)))?
            }
            (&Op::OuterFrame { frame, inner, outer }, _) => {
                let mut between =
                    std::iter::successors(Some(inner), |&it| enclosing_function(it)).take_while(|&it| it != outer);
                between
                    .try_fold(word(frame), |frame, _| if frame == 0 { Ok(0) } else { self.read::<Pointer>(frame) })?
            }
            (&Op::CastObject { object, to, .. }, _) => {
                if word(object) != 0 && self.is_instance(word(object), to)? {
                    word(object)
                } else {
                    0
                }
            }
            (&Op::ClassInfo(object, _), _) => {
                self.class_of(word(object)).and_then(|class| self.type_info(class.ty()))?
            }
            (Op::Landing { catches, .. }, _) => self.land(catches.len())?,
            (&Op::Catches(exception, class), _) => self.is_instance(word(exception), class)?.into(),
            (&Op::BeginCatch(exception, _), _) => {
                self.interrupted.pop();
                word(exception)
            }
            // Nothing can be read through it.
            (Op::StartVariadic, _) => 0,
            _ => return unavailable("a function with C-style or D-style variadic arguments"),
        }))
    }

    fn perform(&mut self, operands: Operands<'_>, span: Span) -> Outcome<()> {
        let word = |value| operands.word(value);
        match operands.site.op {
            Op::Store(to, value) => match operands.locate(value).1 {
                Form::Vector(lane, count) => (0..count).try_for_each(|index| {
                    let address = operands.address(to) + u64::from(index * lane_size(lane));
                    self.store(address, Form::Number(lane), operands.lane(value, index).1)
                }),
                form => self.store(operands.address(to), form, operands.value(value)),
            },
            Op::Fill { to, byte, size } => {
                self.bytes_mut(operands.address(to), word(size)).map(|it| it.fill(word(byte) as u8))
            }
            Op::Initialize(to, ty) => self.initialize(operands.address(to), ty),
            Op::StoreConstant(to, constant) => self.store_constant(operands.address(to), constant),
            Op::Heap(ref heap) => self.heap_operation(heap, operands).map(drop),
            Op::ObjectInvariant(object) => self.run_invariants(word(object)),
            Op::Finalize(object) => self.finalize(word(object)),
            Op::CheckCopy { to, from, element_size } => {
                check_copy(operands.value(to).into(), operands.value(from).into(), element_size)
            }
            Op::Fail(Failure::Throw(object)) => {
                self.class_of(word(object))?;
                self.throw_span = span;
                Err(Box::new(Stop::Thrown(word(object))))
            }
            Op::Fail(Failure::Assert(Some(message), _)) => {
                fault("ctfe-assert", self.text(operands.value(message).into())?)
            }
            Op::Fail(Failure::Assert(None, condition)) => {
                let text = if matches!(condition.kind, ExprKind::Int(_)) {
                    "0"
                } else {
                    self.model.sources.text(condition.span)
                };
                fault("ctfe-assert", format!("`assert({text})` failed"))
            }
            Op::Fail(Failure::SliceCast { .. }) => {
                fault("ctfe-bounds", "the array's size is not a multiple of its new element's size")
            }
            Op::Fail(Failure::Switch) => fault("ctfe-switch", "no case of the `final switch` matches"),
            Op::Fail(Failure::MissingKey) => fault("ctfe-bounds", "the key is not in the associative array"),
            Op::Probe(martite_ir::Probe::Line(module))
                if self.model.options.coverage.is_some_and(|it| it.counts_evaluation) =>
            {
                let count = self.cache().line_counts.entry((module, span)).or_default();
                *count = count.saturating_add(1);
                Ok(())
            }
            Op::EndCatch | Op::Probe(_) => Ok(()),
            _ => unavailable("an `asm` statement"),
        }
    }

    fn heap_operation(&mut self, heap: &Heap, operands: Operands<'_>) -> Outcome<u128> {
        self.collect_if_needed();
        let word = |value| operands.word(value);
        Ok(u128::from(match *heap {
            Heap::NewValue(ty) => self.size_of(ty).and_then(|size| self.allocate(Kind::Value(Some(ty)), size))?,
            Heap::NewArray { ty, length, is_initialized } => {
                return self.new_array(ty, word(length), is_initialized).map(u128::from);
            }
            Heap::NewObject(class, martite_ir::Placement::At(address)) => {
                self.initialize_object(word(address), class).map(|()| word(address))?
            }
            Heap::NewObject(class, _) => self.new_object(class)?,
            Heap::Extend { ty, target, count } => self.extend(ty, word(target), word(count))?,
            Heap::SetLength { ty, target, length } => self.set_length(ty, word(target), word(length)).map(|()| 0)?,
            Heap::AppendCodePoint { ty, target, code_point } => {
                self.append_code_point(ty, word(target), word(code_point) as u32).map(|()| 0)?
            }
            Heap::AssocNew(ty) => self.new_assoc(ty)?,
            Heap::AssocLiteral { ty, keys, values } => {
                self.assoc_literal(ty, operands.value(keys).into(), operands.value(values).into())?
            }
            Heap::AssocLength { array, .. } => self.assoc_length(word(array))?,
            Heap::AssocEqual { left, right, .. } => self.assoc_equal(word(left), word(right))?.into(),
            Heap::AssocFind { array, key, .. } => self.assoc_find(word(array), word(key.address))?,
            Heap::AssocRemove { array, key, .. } => self.assoc_remove(word(array), word(key.address))?.into(),
            Heap::AssocSlot { ty, target, key, found } => {
                let array = self.assoc_at(ty, word(target))?;
                let (value, was_there) = self.assoc_slot(array, word(key.address))?;
                self.write(word(found), was_there).map(|()| value)?
            }
        }))
    }

    fn open_frame(&mut self, code: &Code, outer: Pointer, result: Option<Pointer>) -> Outcome<Pointer> {
        self.collect_if_needed();
        let frame = self.allocate(Kind::Frame(code.frame), code.frame_size.into())?;
        self.write(frame, outer)?;
        if let Some((result, (_, place))) = result.zip(code.frame.iter().find(|(_, place)| place.is_indirect)) {
            self.write(frame + u64::from(place.offset), result)?;
        }
        Ok(frame)
    }

    #[inline]
    pub(crate) fn captured(&mut self, frame: Pointer, site: &CaptureSite) -> Outcome<Pointer> {
        let place = site.place.get().filter(|_| frame != 0).or_else(|| match self.state.memory.kind(frame) {
            Some(Kind::Frame(places)) => places.iter().find(|(var, _)| *var == site.var).map(|&(_, place)| place),
            _ => None,
        });
        // Evaluation may start inside the function that owns the variable, which then may still be a constant.
        let Some(place) = place else { return Ok(self.global_pointer(site.var)) };
        site.place.set(Some(place));
        let address = start_of(frame) + u64::from(place.offset);
        if place.is_indirect { self.read(address) } else { Ok(address) }
    }
}

fn check_copy(to: Slice, from: Slice, element_size: u64) -> Outcome<()> {
    if to.length != from.length {
        return fault("ctfe-bounds", format!("cannot copy {} elements into {}", from.length, to.length));
    }
    if to.start.abs_diff(from.start) < to.length.saturating_mul(element_size) {
        return fault("ctfe-bounds", "overlapping slices cannot be copied");
    }
    Ok(())
}

pub(crate) fn unavailable<T>(what: &str) -> Outcome<T> {
    fault("ctfe-unavailable", format!("{what} cannot be evaluated at compile time"))
}
