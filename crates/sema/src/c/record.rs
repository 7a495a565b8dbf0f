//! Structs and unions: their fields, and where the System V ABI puts them.

use super::{C, Site, Source, c};
use crate::decl::members::{Group, Item};
use crate::prelude::*;

/// How the name of a tag with neither a name nor a typedef starts.
pub(super) const UNNAMED: &str = "__tag";

pub(super) struct Record {
    pub members: Members,
    pub is_transparent: bool,
    /// The size and the alignment. Working them out gives each field its type and its place.
    extent: Facet<(u64, u32)>,
}

/// Those of a record, or of an anonymous one inside it. D sees the fields of both as the outer record's own.
#[derive(Clone, Copy)]
pub(super) struct Members {
    pub is_union: bool,
    definition: c::TagDefinition,
    /// One for each of the definition's fields, but for unnamed bit fields.
    pub list: &'static [Member],
}

#[derive(Clone, Copy)]
pub(super) enum Member {
    Field(Var),
    Anonymous(&'static Members),
}

impl Member {
    pub fn has(self, name: Name) -> bool {
        match self {
            Member::Field(field) => field.name == name,
            Member::Anonymous(inner) => inner.list.iter().any(|member| member.has(name)),
        }
    }

    fn move_by(self, bytes: u64) {
        match self {
            Member::Field(field) => field.offset.update(|offset| offset + bytes),
            Member::Anonymous(inner) => inner.list.iter().for_each(|member| member.move_by(bytes)),
        }
    }
}

impl C<'_> {
    pub(super) fn tag_symbol(&mut self, tag: &'static c::Tag) -> Symbol {
        let ((site, symbols), key) = (self.home(tag.is_local), std::ptr::from_ref(tag).cast());
        if let Some(&known) = symbols.borrow().get(&key) {
            return known;
        }
        let name = tag.name.or(tag.typedef.get().map(|typedef| typedef.0)).unwrap_or_else(|| {
            let module = site.scope.module;
            let count = self.sema.count_name(module.into(), self.m.name(UNNAMED));
            self.m.name(&format!("{UNNAMED}{count}_{}", module.name))
        });
        let symbol = match tag.kind {
            c::TagKind::Enum => self.new_enum(site, name, tag).into(),
            _ => self.new_record(site, name, tag).into(),
        };
        symbols.borrow_mut().insert(key, symbol);
        symbol
    }

    fn new_record(&mut self, site: Site, name: Name, tag: &'static c::Tag) -> Aggregate {
        let kind = if tag.kind == c::TagKind::Union { ast::AggregateKind::Union } else { ast::AggregateKind::Struct };
        let members = tag.definition.get().map(|_| &[][..]);
        let outline = self.m.alloc(ast::Aggregate { span: tag.span, kind, name: Some(name), bases: &[], members });
        let aggregate = self.sema.new_aggregate(Origin { scope: site.scope, attrs: Attrs::NONE }, name, outline);
        aggregate.linkage.set(Linkage::C);
        aggregate.add_storage(Storage::STATIC);
        let scope = site.scope.enter_members(self.m, aggregate.into());
        self.sema.aggregate_state(aggregate).scope.set(Some(scope));
        let (members, items) = self.declare_fields(site, scope, tag);
        scope.members().expect("a record has members").extend(self.m, items);
        let flags = tag.typedef.get().map(|typedef| typedef.1).unwrap_or_default() | members.definition.attrs.flags;
        let record =
            Record { members, is_transparent: flags.contains(c::Flags::TRANSPARENT_UNION), extent: Facet::default() };
        self.sema.c.sources.insert(aggregate.into(), (site, Source::Record(self.m.alloc(record))));
        aggregate
    }

    fn declare_fields(&mut self, site: Site, scope: Scope, tag: &'static c::Tag) -> (Members, Vec<Item>) {
        let aggregate = scope.owner.as_aggregate().expect("fields are declared in a record");
        let (definition, origin) =
            (tag.definition.get().copied().unwrap_or_default(), Origin { scope, attrs: Attrs::NONE });
        let (mut list, mut items) = (Vec::new(), Vec::new());
        for field in definition.fields {
            match (field.name, field.ty.kind) {
                (Some(name), _) => {
                    let var =
                        Var::new(self.m, self.head(Site { scope, ..site }, name, field.span), VarKind::Field, None);
                    self.sema.attach_variable(var, origin, VarSyntax::C);
                    self.sema.c.sources.insert(var.into(), (site, Source::Field(aggregate)));
                    self.sema.enter(scope, var.into());
                    list.push(Member::Field(var));
                    items.push(Item::Symbol(var.into()));
                }
                (None, c::TypeKind::Tag(inner)) if field.width.is_none() => {
                    let (inner, own) = self.declare_fields(site, scope, inner);
                    list.push(Member::Anonymous(self.m.alloc(inner)));
                    items.push(Item::Group(self.m.alloc(Group {
                        origin,
                        is_union: inner.is_union,
                        items: self.m.slice(&own),
                    })));
                }
                _ => {}
            }
        }
        (Members { is_union: tag.kind == c::TagKind::Union, definition, list: self.m.slice(&list) }, items)
    }

    pub(super) fn record(&self, aggregate: Aggregate) -> Option<&'static Record> {
        if let Some(&(_, Source::Record(record))) = self.sema.c.sources.get(&aggregate.into()) {
            Some(record)
        } else {
            None
        }
    }

    /// Of a struct that `__import` brings, so that braces can initialise it.
    pub(super) fn members_of_d_struct(&mut self, aggregate: Aggregate) -> Checked<Members> {
        let list = self.m.collect(self.sema.fields(aggregate)?.iter().map(|&field| Member::Field(field)));
        Ok(Members { is_union: aggregate.kind == AggregateKind::Union, definition: c::TagDefinition::default(), list })
    }

    fn extent(&mut self, aggregate: Aggregate) -> Checked<(u64, u32)> {
        let (record, site) = (self.record(aggregate).expect("it was declared in C"), self.site);
        self.sema.compute(&record.extent, aggregate, "size", |sema| sema.c_at(site).place_members(record.members))
    }

    pub(super) fn field_type(&mut self, field: Var, aggregate: Aggregate) -> Checked<Type> {
        self.extent(aggregate).map(|_| field.ty())
    }

    pub(super) fn layout(&mut self, aggregate: Aggregate) -> Checked<&'static Layout> {
        let ((size, align), fields) = (self.extent(aggregate)?, self.sema.fields(aggregate)?);
        self.size_of(aggregate.span, self.m.array_of(self.m.basic(Basic::Ubyte), size))?;
        let mut has_pointers = false;
        for field in fields {
            has_pointers |= self.sema.holds_pointers(field.ty())?;
        }
        Ok(self.m.alloc(Layout { size, align, fields, context_field: None, interface_pointers: &[], has_pointers }))
    }

    /// Gives the size and the alignment. Positions are counted in bits.
    fn place_members(&mut self, Members { is_union, definition, list }: Members) -> Checked<(u64, u32)> {
        let (mut next, mut end, mut align) = (0, 0, 1);
        let (mut members, mut bit_fields, mut outcome) = (list.iter().copied(), Vec::new(), Ok(()));
        for field in definition.fields {
            let member = (field.name.is_some() || field.width.is_none()).then(|| members.next()).flatten();
            match self.place_member(field, member, definition, if is_union { 0 } else { next }) {
                Ok((bits, own_align)) => {
                    (next, end, align) = (bits.end, end.max(bits.end), align.max(own_align));
                    if let (Some(Member::Field(var)), Some(_)) = (member, field.width) {
                        bit_fields.push((var, bits));
                    }
                }
                Err(reported) => outcome = Err(reported),
            }
        }
        outcome?;
        let align = align.max(self.requested_alignment(definition.attrs.list)?.unwrap_or(1));
        let size = u64::div_ceil(end, 8).next_multiple_of(align.into());
        bit_fields.into_iter().try_for_each(|(field, bits)| self.choose_unit(field, bits, size))?;
        Ok((size, align))
    }

    /// Gives the bits that it covers, and the alignment that it asks of the record.
    fn place_member(
        &mut self,
        field: &'static c::Field,
        member: Option<Member>,
        record: c::TagDefinition,
        next: u64,
    ) -> Checked<(std::ops::Range<u64>, u32)> {
        let (ty, size, natural) = match member {
            Some(Member::Anonymous(&inner)) => {
                self.place_members(inner).map(|(size, align)| (self.m.void(), size, align))?
            }
            _ => {
                let ty = self.resolve(field.ty)?;
                if ty.is_void() || ty.is_function() {
                    fail!(self, field.span, "bad-variable-type", "a field cannot have the type `{ty}`");
                }
                (ty, self.size_of(field.span, ty)?, self.alignment(field.ty)?)
            }
        };
        let is_packed = record.attrs.has(c::Flags::PACKED) || field.attrs.has(c::Flags::PACKED);
        let requested = self.requested_alignment(field.attrs.list)?;
        let align =
            requested.unwrap_or(1).max(if is_packed { 1 } else { natural }).min(record.pack.unwrap_or(u32::MAX));
        if let Some(Member::Field(var)) = member {
            var.ty.set(Some(ty));
            var.offset.set(0);
            var.extras
                .set((align != natural).then(|| self.m.alloc(Extras { align: Some(align), ..Extras::default() })));
        }
        let Some(width) = field.width else {
            let offset = next.div_ceil(8).next_multiple_of(align.into());
            member.inspect(|member| member.move_by(offset));
            return Ok((offset * 8..(offset + size) * 8, align));
        };
        let width = self.integer(width)?;
        if !ty.is_integral() || width > (size * 8).into() || width < field.name.is_some().into() {
            fail!(
                self,
                field.span,
                "bad-bit-field",
                "a bit field has an integral type, and from one bit to as many as that has"
            );
        }
        let (width, unit) = (width as u64, u64::from(natural) * 8);
        let next = next.next_multiple_of(requested.map_or(1, |bytes| u64::from(bytes) * 8));
        let may_straddle = is_packed || record.pack.is_some();
        let start = if width == 0 || !may_straddle && next % unit + width > size * 8 {
            next.next_multiple_of(unit)
        } else {
            next
        };
        Ok((start..start + width, if field.name.is_some() { align } else { 1 }))
    }

    /// A bit field is read through the aligned integer of its type, if that covers it and lies inside the record.
    fn choose_unit(&mut self, field: Var, bits: std::ops::Range<u64>, record_size: u64) -> Checked<()> {
        let declared = field.ty();
        let size = self.size_of(field.span, declared)?;
        // Plain `char` and enums may count with another sign than their types have in D.
        if self.is_unsigned_bit_field(declared)? != declared.is_unsigned() {
            let integers = [
                [Basic::Byte, Basic::Ubyte],
                [Basic::Short, Basic::Ushort],
                [Basic::Int, Basic::Uint],
                [Basic::Long, Basic::Ulong],
            ];
            let integer = self.m.basic(integers[size.ilog2() as usize][usize::from(!declared.is_unsigned())]);
            field.ty.set(Some(self.m.qualify(integer, declared.qualifiers)));
        }
        let aligned = bits.start / 8 / size * size;
        let is_bytewise = bits.end > (aligned + size) * 8 || aligned + size > record_size;
        let offset = if is_bytewise { bits.start / 8 } else { aligned };
        field.offset.set(offset);
        field.bit_field.set(Some(BitField {
            shift: (bits.start - offset * 8) as u8,
            width: (bits.end - bits.start) as u8,
            is_bytewise,
        }));
        Ok(())
    }

    fn is_unsigned_bit_field(&mut self, ty: Type) -> Checked<bool> {
        let Some(declaration) = ty.as_enum() else { return Ok(self.as_number(ty).is_unsigned()) };
        let members = self.sema.enum_members(declaration)?;
        Ok(members.iter().all(|member| self.sema.c.enumerators.get(member).is_some_and(|&value| value >= 0)))
    }
}
