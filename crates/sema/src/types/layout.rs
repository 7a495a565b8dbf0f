//! Sizes, alignments and offsets.

use crate::decl::members::Item;
use crate::prelude::*;

/// No type is larger, so that offsets fit in every back end.
const MAX_SIZE: u64 = i32::MAX as u64;

/// A struct or a union whose fields are being placed.
struct Placement {
    is_union: bool,
    /// Where the next field may start, in bits.
    next: u64,
    size: u64,
    align: u32,
    placed: Vec<Var>,
}

impl Placement {
    fn new(is_union: bool, start: u64) -> Self {
        Self { is_union, next: start * 8, size: start, align: 1, placed: Vec::new() }
    }

    fn reserve(&mut self, size: u64, align: u32) -> u64 {
        let offset = if self.is_union { 0 } else { self.next.div_ceil(8).next_multiple_of(align.into()) };
        self.extend((offset + size) * 8, align);
        offset
    }

    fn extend(&mut self, end: u64, align: u32) {
        self.next = end;
        self.size = self.size.max(end.div_ceil(8));
        self.align = self.align.max(align);
    }
}

impl Sema {
    pub(crate) fn size_and_alignment(&mut self, span: Span, ty: Type) -> Checked<(u64, u32)> {
        let target = &self.m.options.target;
        let pointer = target.pointer_size;
        Ok(match ty.base_kind() {
            TypeKind::Basic(basic) => {
                let (size, align) = match basic.component() {
                    Basic::Float => (4, 4),
                    Basic::Real => (target.real_size, target.real_align),
                    other => (other.bits() / 8, other.bits() / 8),
                };
                (u64::from(size) << u8::from(basic.is_complex()), align)
            }
            TypeKind::Noreturn => (0, 1),
            TypeKind::Null | TypeKind::Pointer(_) | TypeKind::Class(_) | TypeKind::Assoc { .. } => {
                (pointer.into(), pointer)
            }
            TypeKind::Slice(_) | TypeKind::Delegate(_) => (u64::from(pointer) * 2, pointer),
            TypeKind::Array(element, length) => {
                let (size, align) = self.size_and_alignment(span, element)?;
                match size.checked_mul(length) {
                    Some(size) if size <= MAX_SIZE => (size, align),
                    _ => fail!(self, span, "type-too-large", "`{ty}` is larger than {MAX_SIZE} bytes"),
                }
            }
            TypeKind::Vector(array) => {
                let size = self.size_and_alignment(span, array)?.0.next_power_of_two();
                (size, size as u32)
            }
            TypeKind::Struct(aggregate) if !aggregate.is_opaque => {
                self.layout_of(aggregate).map(|layout| (layout.size, layout.align))?
            }
            _ => fail!(self, span, "no-size", "the size of `{ty}` is not known"),
        })
    }

    pub(crate) fn holds_pointers(&mut self, ty: Type) -> Checked<bool> {
        Ok(match ty.base_kind() {
            TypeKind::Pointer(_)
            | TypeKind::Slice(_)
            | TypeKind::Class(_)
            | TypeKind::Assoc { .. }
            | TypeKind::Delegate(_) => true,
            TypeKind::Array(element, length) => length > 0 && (element.is_void() || self.holds_pointers(element)?),
            TypeKind::Struct(aggregate) if !aggregate.is_opaque => match self.aggregate_state(aggregate).layout.get() {
                Some(layout) => layout.has_pointers,
                None if self.aggregate_state(aggregate).fields.is_running() => true,
                None if self.is_incomplete(aggregate) => {
                    let fields = self.fields(aggregate)?;
                    self.any_holds_pointers(
                        fields.iter().filter(|field| field.ty().innermost().as_struct() != Some(aggregate)),
                    )?
                }
                None => self.layout_of(aggregate)?.has_pointers,
            },
            _ => false,
        })
    }

    fn any_holds_pointers<'a>(&mut self, fields: impl Iterator<Item = &'a Var>) -> Checked<bool> {
        for field in fields {
            if self.holds_pointers(field.ty())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline]
    pub(crate) fn layout_of(&mut self, aggregate: Aggregate) -> Checked<&'static Layout> {
        let state = self.aggregate_state(aggregate);
        if state.layout.is_untouched() {
            if let Some(block) = state.scope.get().and_then(Scope::members).and_then(|members| members.running_block())
            {
                self.wait_for(&block.items, aggregate.into(), "size")?;
            }
            // Expanding the members may ask for the size, which is then no cycle.
            self.fields(aggregate)?;
        }
        self.compute(&state.layout, aggregate, "size", |sema| sema.build_layout(aggregate))
    }

    fn build_layout(&mut self, aggregate: Aggregate) -> Checked<&'static Layout> {
        if aggregate.is_opaque && !aggregate.is_reference() {
            fail!(self, aggregate.span, "no-size", "`{}` is only declared, so its size is not known", aggregate.name);
        }
        if self.aggregate_state(aggregate).origin.scope.module.is_c.get() {
            return self.c_layout(aggregate);
        }
        let pointer = self.m.options.target.pointer_size;
        let mut placement = Placement::new(aggregate.kind == AggregateKind::Union, 0);
        let mut interface_pointers = Vec::new();
        let mut has_pointers = false;
        if aggregate.is_reference() {
            has_pointers = self.place_class_header(aggregate, &mut placement, &mut interface_pointers)?;
        }
        let scope = self.aggregate_scope(aggregate)?;
        self.place_items(scope.members().map_or(&[], |members| members.items()), &mut placement)?;
        let context_field = self.context_field(aggregate)?;
        if let Some(field) = context_field.filter(|field| field.parent == Some(aggregate.into())) {
            field.offset.set(placement.reserve(pointer.into(), pointer));
            field.index.set(placement.placed.len() as u32);
            placement.placed.push(field);
        }
        let Placement { mut size, mut align, placed, .. } = placement;
        if !aggregate.is_reference() {
            align = aggregate.extras().align.unwrap_or(if size == 0 { 1 } else { align });
            size = size.max((aggregate.linkage.get() != Linkage::C).into()).next_multiple_of(align.into());
        }
        if size > MAX_SIZE {
            fail!(self, aggregate.span, "type-too-large", "`{}` is larger than {MAX_SIZE} bytes", aggregate.name);
        }
        has_pointers |= self.any_holds_pointers(placed.iter())?;
        let (fields, interface_pointers) = (self.m.slice(&placed), self.m.slice(&interface_pointers));
        Ok(self.m.alloc(Layout { size, align, fields, context_field, interface_pointers, has_pointers }))
    }

    /// Places what comes before a class's fields, and says whether that holds pointers for the GC.
    fn place_class_header(
        &mut self,
        class: Aggregate,
        placement: &mut Placement,
        pointers: &mut Vec<(Aggregate, u64)>,
    ) -> Checked<bool> {
        self.bases(class)?;
        let pointer = self.m.options.target.pointer_size;
        let base = class.base.get().map(|base| self.layout_of(base)).transpose()?;
        let start = match base {
            Some(base) => base.size,
            None if class.is_interface() || class.is_cpp() && !class.interfaces.get().is_empty() => 0,
            None => u64::from(pointer) << u8::from(!class.is_cpp()),
        };
        placement.extend(start * 8, base.map_or(pointer, |base| base.align));
        for &interface in class.interfaces.get() {
            let inner = self.layout_of(interface)?;
            let offset = placement.reserve(inner.size, pointer);
            pointers.extend(inner.interface_pointers.iter().map(|&(owner, inside)| (owner, offset + inside)));
        }
        if class.is_interface() {
            // It takes over the pointer of its first base.
            pointers.splice(..pointers.len().min(1), [(class, 0)]);
            placement.size = placement.size.max(pointer.into());
        }
        Ok(base.is_some_and(|base| base.has_pointers))
    }

    fn place_items(&mut self, items: &[Item], placement: &mut Placement) -> Checked<()> {
        for &item in items {
            match item {
                Item::Symbol(Symbol::Var(var)) if var.kind == VarKind::Field => match self.variable_elements(var)? {
                    Some(elements) => {
                        let mut parts = elements.iter().filter_map(|element| {
                            if let Entity::Symbol(part) = element { part.as_var() } else { None }
                        });
                        parts.try_for_each(|part| self.place_field(part, placement))?;
                    }
                    None => self.place_field(var, placement)?,
                },
                Item::Group(group) => {
                    let mut inner = Placement::new(group.is_union, 0);
                    self.place_items(group.items, &mut inner)?;
                    if inner.placed.is_empty() {
                        continue;
                    }
                    let align = group
                        .origin
                        .attrs
                        .rest
                        .align
                        .map_or(Ok(inner.align), |align| self.alignment(group.origin.scope, align))?;
                    let offset = placement.reserve(inner.size, align);
                    inner.placed.iter().for_each(|field| field.offset.set(field.offset.get() + offset));
                    placement.placed.extend(inner.placed);
                }
                _ => self.place_items(self.inner_items(item), placement)?,
            }
        }
        Ok(())
    }

    fn place_field(&mut self, field: Var, placement: &mut Placement) -> Checked<()> {
        let ty = self.type_of_variable(field)?;
        let mark = self.log.mark();
        let (size, natural) = self.size_and_alignment(field.span, ty).inspect_err(|_| self.blame(mark, field.span))?;
        let align = field.extras().align.unwrap_or(natural);
        placement.placed.push(field);
        let Some(&VarState {
            syntax: VarSyntax::Declared(&ast::Variable { bit_width: Some(width), name, .. }),
            origin,
            ..
        }) = self.var_state(field)
        else {
            field.offset.set(placement.reserve(size, align));
            return Ok(());
        };
        let width = self
            .evaluate_expr(origin.scope, width)?
            .as_int()
            .filter(|&width| ty.is_integral() && width <= size * 8 && (width > 0 || name.is_none()));
        let Some(width) = width else {
            fail!(
                self,
                field.span,
                "bad-bit-field",
                "a bit field has an integral type, and from one bit to as many as that has"
            )
        };
        let unit = size * 8;
        let mut start = if placement.is_union { 0 } else { placement.next };
        if width == 0 || start % unit + width > unit {
            start = start.next_multiple_of(unit);
        }
        field.offset.set(start / unit * size);
        field.bit_field.set(Some(BitField { shift: (start % unit) as u8, width: width as u8, is_bytewise: false }));
        placement.extend(start + width, if name.is_some() { align } else { 1 });
        Ok(())
    }

    pub(crate) fn offset_of_interface(&mut self, from: Aggregate, interface: Aggregate) -> Checked<Option<u64>> {
        self.bases(from)?;
        for class in from.lineage() {
            for &(owner, offset) in self.layout_of(class)?.interface_pointers {
                if std::iter::successors(Some(owner), |sharer| sharer.interfaces.get().first().copied())
                    .any(|sharer| sharer == interface)
                {
                    return Ok(Some(offset));
                }
            }
        }
        Ok(None)
    }
}
