//! The result of an evaluation, read out of memory as a constant that keeps its objects' sharing and cycles.

use std::cell::Cell;

use martite_ir::Form;
use martite_model::{Basic, BitField, Expr, ExprKind, Object, Span, Text, Type, TypeKind, Var, VarFlags};
use rustc_hash::FxHashMap;

use crate::access::Slice;
use crate::bytecode::unpair;
use crate::fault::{Outcome, fault};
use crate::machine::Machine;
use crate::memory::{Kind, Pointer, offset_of, start_of};
use crate::number;

/// A static array that is at least this long, and all one value, is given as that value.
const SHORTEST_FILL: u64 = 64;

struct Exporter<'a, 'm> {
    machine: &'a mut Machine<'m>,
    span: Span,
    objects: FxHashMap<(Pointer, Type), &'static Object>,
    /// Objects whose values are still to be read, so that a long list needs no deep recursion.
    unread: Vec<(Pointer, &'static Object, bool)>,
    /// Slices and associative arrays; `None` while one is being read.
    arrays: FxHashMap<(Slice, Type), Option<ExprKind>>,
}

impl Machine<'_> {
    pub(crate) fn export(&mut self, address: Pointer, ty: Type, span: Span) -> Outcome<Expr> {
        let (objects, arrays) = Default::default();
        let mut exporter = Exporter { machine: self, span, objects, unread: Vec::new(), arrays };
        let value = exporter.value(address, ty)?;
        while let Some((address, object, is_instance)) = exporter.unread.pop() {
            let values = match object.ty.as_class().filter(|_| is_instance) {
                Some(class) => {
                    exporter.machine.all_fields(class).and_then(|fields| exporter.fields(address, &fields))?
                }
                None => vec![Some(exporter.value(address, object.ty)?)],
            };
            object.values.set(exporter.machine.model.slice(&values));
        }
        Ok(value)
    }
}

fn not_constant<T>(what: &str) -> Outcome<T> {
    fault("ctfe-result", format!("{what} cannot be the result of compile-time evaluation"))
}

impl Exporter<'_, '_> {
    fn expr(&self, ty: Type, kind: ExprKind) -> Expr {
        self.machine.model.expr(self.span, ty, kind)
    }

    fn size(&self, size: u64) -> Expr {
        self.expr(self.machine.model.size_t(), ExprKind::Int(size))
    }

    fn value(&mut self, address: Pointer, ty: Type) -> Outcome<Expr> {
        let model = self.machine.model;
        let kind = match ty.base_kind() {
            TypeKind::Basic(Basic::Void) | TypeKind::Noreturn => ExprKind::Int(0),
            TypeKind::Basic(basic) => self.number(address, basic)?,
            TypeKind::Pointer(pointee) => {
                self.machine.load_pointer(address).and_then(|it| self.pointer(it, pointee))?
            }
            TypeKind::Class(_) => self.machine.load_pointer(address).and_then(|it| self.reference(it))?,
            TypeKind::Slice(element) => {
                let slice = self.machine.load_slice(address)?;
                self.shared(slice, ty, |exporter| exporter.slice(slice, element))?
            }
            TypeKind::Assoc { key, value } => {
                let start = self.machine.load_pointer(address)?;
                self.shared(Slice { length: 0, start }, ty, |exporter| exporter.assoc(start, key, value))?
            }
            TypeKind::Array(element, length) => self.static_array(Slice { length, start: address }, element)?,
            TypeKind::Vector(array) => self.value(address, array)?.kind,
            TypeKind::Struct(aggregate) => {
                let layout = self.machine.ask(|checker| checker.layout(aggregate))?;
                ExprKind::StructLiteral(model.slice(&self.fields(address, layout.fields)?))
            }
            TypeKind::Delegate(_) => self.delegate(address)?,
            TypeKind::Null => ExprKind::Null,
            _ => return not_constant("a value of this type"),
        };
        Ok(self.expr(ty, kind))
    }

    fn number(&mut self, address: Pointer, basic: Basic) -> Outcome<ExprKind> {
        let (model, part) = (self.machine.model, basic.component());
        let first = self.machine.load(address, Form::number(basic))?;
        Ok(if basic.is_complex() {
            let second = address + self.machine.size_of(model.basic(part))?;
            let parts = [first, self.machine.load(second, Form::number(basic))?];
            ExprKind::Complex(model.alloc(parts.map(|bits| number::to_real(bits, part))))
        } else if basic.is_floating() {
            ExprKind::Float(model.alloc(number::to_real(first, part)))
        } else {
            ExprKind::Int(first as u64)
        })
    }

    fn fields(&mut self, address: Pointer, fields: &[Var]) -> Outcome<Vec<Option<Expr>>> {
        let has_unions = fields.iter().any(|field| field.is(VarFlags::OVERLAPPED));
        let active = if has_unions { Some(self.machine.active_fields(address, fields)?) } else { None };
        let mut values = Vec::with_capacity(fields.len());
        for (index, field) in fields.iter().enumerate() {
            let (address, ty) = (address + field.offset.get(), field.ty());
            values.push(match (field.bit_field.get(), ty.basic()) {
                _ if active.as_ref().is_some_and(|active| !active[index]) => None,
                (Some(BitField { width: 0, .. }), _) => None,
                (Some(bits @ BitField { width, .. }), Some(basic)) => {
                    let mut at_top = 0;
                    for (offset, piece, position) in bits.pieces() {
                        let byte =
                            self.machine.load(address + offset, Form::number(martite_model::Basic::Ubyte))? as u64;
                        at_top |= (byte >> piece.shift & piece.mask()) << position << (64 - width);
                    }
                    let bits = if basic.is_unsigned() {
                        at_top >> (64 - width)
                    } else {
                        (at_top as i64 >> (64 - width)) as u64
                    };
                    Some(self.expr(ty, ExprKind::Int(bits)))
                }
                _ => Some(self.value(address, ty)?),
            });
        }
        Ok(values)
    }

    fn shared(&mut self, key: Slice, ty: Type, read: impl FnOnce(&mut Self) -> Outcome<ExprKind>) -> Outcome<ExprKind> {
        if key.start == 0 && key.length == 0 {
            return Ok(ExprKind::Null);
        }
        match self.arrays.insert((key, ty), None) {
            Some(None) => not_constant("an array that contains itself"),
            known => {
                let kind = known.flatten().map_or_else(|| read(self), Ok)?;
                self.arrays.insert((key, ty), Some(kind));
                Ok(kind)
            }
        }
    }

    fn text(&mut self, start: Pointer, size: u64) -> Outcome<ExprKind> {
        if size > martite_model::LONGEST_TEXT {
            return fault(
                "ctfe-limit",
                format!(
                    "a string that leaves compile-time evaluation may have at most {} bytes",
                    martite_model::LONGEST_TEXT
                ),
            );
        }
        let model = self.machine.model;
        self.machine.source(start, size)?;
        let bytes = match self.machine.state.memory.kind(start) {
            _ if size == 0 => &[],
            Some(Kind::Text(literal)) => &literal[offset_of(start) as usize..][..size as usize],
            _ => model.slice(self.machine.bytes(start, size)?),
        };
        Ok(ExprKind::String(model.alloc(Text { bytes, is_committed: true, is_hex: false })))
    }

    fn elements(&mut self, slice: Slice, element: Type) -> Outcome<ExprKind> {
        let size = self.machine.size_of(element)?;
        if element.is_character() && element.as_enum().is_none() {
            return self.text(slice.start, slice.length.saturating_mul(size));
        }
        self.machine.source(slice.start, slice.length.saturating_mul(size))?;
        if slice.length > martite_model::LONGEST_LITERAL {
            return fault(
                "ctfe-limit",
                format!(
                    "an array that leaves compile-time evaluation may have at most {} elements",
                    martite_model::LONGEST_LITERAL
                ),
            );
        }
        let element = if element.is_void() { self.machine.model.basic(Basic::Ubyte) } else { element };
        let values = (0..slice.length).map(|index| self.value(slice.start + index * size, element));
        let values = values.collect::<Outcome<Vec<_>>>()?;
        Ok(ExprKind::ArrayLiteral(self.machine.model.slice(&values)))
    }

    fn static_array(&mut self, slice: Slice, element: Type) -> Outcome<ExprKind> {
        let size = self.machine.size_of(element)?;
        if slice.length >= SHORTEST_FILL
            && !element.is_character()
            && element.basic().is_some_and(|basic| basic != Basic::Void)
            && self.machine.equal_bytes(slice.start, slice.start + size, (slice.length - 1) * size)?
        {
            return Ok(ExprKind::ArrayFill(self.value(slice.start, element)?));
        }
        self.elements(slice, element)
    }

    fn slice(&mut self, slice: Slice, element: Type) -> Outcome<ExprKind> {
        let model = self.machine.model;
        let is_elsewhere = match self.machine.state.memory.kind(slice.start) {
            Some(&Kind::Global(var)) => !self.machine.ask(|checker| checker.is_readable_at_compile_time(var)),
            Some(&Kind::Array(actual)) if element.is_void() && !actual.is_arithmetic() && !actual.is_void() => true,
            kind => kind.is_none(),
        };
        if !is_elsewhere {
            return self.elements(slice, element);
        }
        let start = self.pointer(slice.start, element).map(|kind| self.expr(model.pointer_to(element), kind))?;
        Ok(ExprKind::Slice(start, Some(model.alloc([self.size(0), self.size(slice.length)]))))
    }

    fn assoc(&mut self, array: Pointer, key: Type, value: Type) -> Outcome<ExprKind> {
        let offset = self.machine.shape(array)?.value_offset;
        let entries = self.machine.entries(array)?.into_iter();
        let pairs = entries.map(|entry| Ok((self.value(entry, key)?, self.value(entry + offset, value)?)));
        let pairs = pairs.collect::<Outcome<Vec<_>>>()?;
        Ok(ExprKind::AssocLiteral(self.machine.model.slice(&pairs)))
    }

    fn object(&mut self, address: Pointer, ty: Type, is_instance: bool) -> ExprKind {
        let key = if is_instance { ty } else { self.machine.model.pointer_to(ty) };
        ExprKind::Object(self.objects.entry((address, key)).or_insert_with(|| {
            let object = self.machine.model.alloc(Object { ty, values: Cell::new(&[]) });
            self.unread.push((address, object, is_instance));
            object
        }))
    }

    fn reference(&mut self, object: Pointer) -> Outcome<ExprKind> {
        match self.machine.state.memory.kind(object) {
            None => Ok(if object == 0 { ExprKind::Null } else { ExprKind::Int(object) }),
            Some(&Kind::TypeInfo(ty)) => Ok(ExprKind::TypeInfo(ty)),
            Some(_) => self.machine.class_of(object).map(|class| self.object(object, class.ty(), true)),
        }
    }

    fn pointer(&mut self, pointer: Pointer, pointee: Type) -> Outcome<ExprKind> {
        let model = self.machine.model;
        let (start, size) = (start_of(pointer), self.machine.state.memory.size(pointer));
        let whole = match self.machine.state.memory.kind(pointer) {
            None => return Ok(if pointer == 0 { ExprKind::Null } else { ExprKind::Int(pointer) }),
            // The context of a nested struct is left behind, as the call that it belongs to is.
            Some(Kind::Frame(_)) if pointee.is_void() => return Ok(ExprKind::Null),
            Some(&Kind::Function(func)) => return Ok(ExprKind::FunctionAddress(func)),
            Some(&Kind::Global(var)) if !var.is_automatic() => self.expr(var.ty(), ExprKind::Var(var)),
            Some(Kind::Text(_) | Kind::Array(_)) if pointee.is_character() && !pointee.is_mutable() => {
                return self.text(pointer, size.saturating_sub(offset_of(pointer)));
            }
            Some(Kind::Text(_)) => self.pointee(start, model.array_of(model.basic(Basic::Char), size)),
            Some(&Kind::Array(element)) => {
                let length = size / self.machine.size_of(element)?.max(1);
                self.pointee(start, model.array_of(element, length))
            }
            Some(&Kind::Value(Some(ty))) => self.pointee(start, ty),
            Some(Kind::Value(None)) if !pointee.is_void() => return Ok(self.object(pointer, pointee, false)),
            Some(Kind::Instance | Kind::TypeInfo(_)) => return self.pointer_into_object(pointer, pointee),
            Some(_) => return not_constant("a pointer to a local variable"),
        };
        self.address_within(whole, offset_of(pointer), pointee)
    }

    fn pointee(&mut self, address: Pointer, ty: Type) -> Expr {
        let object = self.object(address, ty, false);
        self.expr(ty, ExprKind::Deref(self.expr(self.machine.model.pointer_to(ty), object)))
    }

    fn pointer_into_object(&mut self, pointer: Pointer, pointee: Type) -> Outcome<ExprKind> {
        let (class, offset) = (self.machine.class_of(start_of(pointer))?, offset_of(pointer));
        let object = self.reference(start_of(pointer)).map(|kind| self.expr(class.ty(), kind))?;
        match self.machine.all_fields(class)?.into_iter().rfind(|field| field.offset.get() <= offset) {
            Some(field) => self.address_within(
                self.expr(field.ty(), ExprKind::Field(object, field)),
                offset - field.offset.get(),
                pointee,
            ),
            None => Ok(ExprKind::Cast(object)),
        }
    }

    /// The address of the part of `place` that starts at `offset`, preferring one of the type that is pointed to.
    fn address_within(&mut self, place: Expr, offset: u64, pointee: Type) -> Outcome<ExprKind> {
        let model = self.machine.model;
        let address = if let ExprKind::Deref(pointer) = place.kind { pointer.kind } else { ExprKind::AddressOf(place) };
        if offset == 0 && model.deeply_unqualified(place.ty) == model.deeply_unqualified(pointee) {
            return Ok(address);
        }
        let part = match place.ty.base_kind() {
            TypeKind::Array(element, _) => {
                let size = self.machine.size_of(element)?.max(1);
                Some((self.expr(element, ExprKind::Index(place, self.size(offset / size))), offset % size))
            }
            TypeKind::Struct(aggregate) => {
                let fields = self.machine.ask(|checker| checker.layout(aggregate))?.fields;
                let field = fields.iter().rfind(|field| field.offset.get() <= offset);
                field.map(|&field| (self.expr(field.ty(), ExprKind::Field(place, field)), offset - field.offset.get()))
            }
            _ => None,
        };
        match part {
            Some((part, offset)) => self.address_within(part, offset, pointee),
            None if offset == 0 => Ok(ExprKind::Cast(self.expr(model.pointer_to(place.ty), address))),
            None => {
                let byte = model.basic(Basic::Ubyte);
                let bytes =
                    self.expr(model.pointer_to(byte), ExprKind::Cast(self.expr(model.pointer_to(place.ty), address)));
                self.address_within(self.expr(byte, ExprKind::Index(bytes, self.size(offset))), 0, pointee)
            }
        }
    }

    fn delegate(&mut self, address: Pointer) -> Outcome<ExprKind> {
        let (context, function) = unpair(self.machine.load(address, Form::Delegate)?);
        let func = match self.machine.state.memory.kind(function) {
            Some(&Kind::Function(func)) => func,
            _ if function == 0 => return Ok(ExprKind::Null),
            _ => return not_constant("a delegate that is not of a function"),
        };
        let this = match (func.this_aggregate(), self.machine.state.memory.kind(context)) {
            (Some(class), Some(_)) if class.is_reference() => {
                Some(self.reference(context).map(|kind| self.expr(class.ty(), kind))?)
            }
            (Some(aggregate), Some(_)) => {
                let (ty, model) = (aggregate.ty(), self.machine.model);
                let pointer = self.pointer(context, ty).map(|kind| self.expr(model.pointer_to(ty), kind))?;
                Some(self.expr(ty, ExprKind::Deref(pointer)))
            }
            (None, Some(Kind::Frame([_, ..]))) => return not_constant("a delegate with captured variables"),
            _ => None,
        };
        Ok(ExprKind::Delegate { func, this, is_virtual: false })
    }
}
