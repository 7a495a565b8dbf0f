//! Implicit conversions that depend on the two types alone.

use super::MAX_ALIAS_THIS_STEPS;
use crate::prelude::*;

impl Sema {
    /// Whether a place of type `from` can be viewed as one of type `to`.
    pub(crate) fn const_converts(&mut self, from: Type, to: Type) -> Match {
        if from == to {
            return Match::Exact;
        }
        if from.is_noreturn() {
            return self.direct_type_match(from, to);
        }
        if !from.qualifiers.converts_to(to.qualifiers) {
            return Match::None;
        }
        let is_view = to.qualifiers.contains(Qualifiers::CONST);
        match (from.kind, to.kind) {
            (left, right) if left == right => Match::Const,
            (TypeKind::Struct(_), TypeKind::Struct(_)) | (TypeKind::Enum(_), TypeKind::Enum(_)) => {
                Match::Const.when(self.is_same_c_tag(from, to))
            }
            (TypeKind::Pointer(left), TypeKind::Pointer(right)) | (TypeKind::Slice(left), TypeKind::Slice(right))
                if is_view && !left.is_function() && left.is_noreturn() == right.is_noreturn() =>
            {
                self.const_converts(left, right).min(Match::Const)
            }
            (TypeKind::Array(left, length), TypeKind::Array(right, other)) if length == other => {
                self.const_converts(left, right).min(Match::Const)
            }
            (TypeKind::Assoc { .. }, TypeKind::Assoc { .. }) if is_view => self.assoc_match(from, to),
            (TypeKind::Class(derived), TypeKind::Class(base)) => {
                let is_read_only = !to.is_mutable() && !to.qualifiers.contains(Qualifiers::INOUT);
                Match::Convert.when(is_read_only && self.is_base_at_same_address(derived, base))
            }
            (TypeKind::Function(_), TypeKind::Function(_)) => Match::Const.when(self.function_type_converts(from, to)),
            _ => Match::None,
        }
    }

    pub(crate) fn type_converts(&mut self, from: Type, to: Type) -> Match {
        let mut source = from;
        for _ in 0..MAX_ALIAS_THIS_STEPS {
            let level = self.direct_type_match(source, to);
            if level.is_some() || source.aggregate().is_none() {
                return if from.as_enum().is_some() && source != from { level.min(Match::Convert) } else { level };
            }
            // A struct is not turned into itself by way of something else.
            if source.as_struct().is_some() && source.as_struct() == to.as_struct() {
                break;
            }
            match self.alias_this_type(source) {
                Some(next) if next != from && next != source => source = next,
                _ => break,
            }
        }
        Match::None
    }

    /// Without `alias this`.
    pub(crate) fn direct_type_match(&mut self, from: Type, to: Type) -> Match {
        if from == to {
            return Match::Exact;
        }
        let keeps_qualifiers = from.qualifiers.converts_to(to.qualifiers);
        match (from.kind, to.kind) {
            (TypeKind::Basic(left), TypeKind::Basic(right)) if left == right => {
                let changes_sharing = (from.qualifiers ^ to.qualifiers).contains(Qualifiers::SHARED);
                if keeps_qualifiers || !changes_sharing { Match::Const } else { Match::Convert }
            }
            (TypeKind::Basic(left), TypeKind::Basic(right)) => Match::Convert.when(basic_converts(left, right)),
            (TypeKind::Basic(left), TypeKind::Vector(_)) => {
                let lane = to.lanes().and_then(|lanes| lanes.0.basic());
                Match::Convert.when(lane.is_some_and(|lane| left != Basic::Void && basic_converts(left, lane)))
            }
            (TypeKind::Enum(left), TypeKind::Enum(right)) if left == right => Match::Const,
            (TypeKind::Struct(_) | TypeKind::Enum(_), _) if keeps_qualifiers && self.is_same_c_tag(from, to) => {
                Match::Const
            }
            (TypeKind::Enum(left), _) if let Some(base) = left.base.get() => {
                self.direct_type_match(self.m.qualify(base, from.qualifiers), to).min(Match::Convert)
            }
            (TypeKind::Basic(_), TypeKind::Enum(right)) if stands_for_c_type(right) && to.base() != to => {
                self.direct_type_match(from, to.base()).min(Match::Convert)
            }
            (TypeKind::Noreturn, TypeKind::Noreturn) => Match::Const,
            (TypeKind::Noreturn, _) => Match::Convert,
            (TypeKind::Null, TypeKind::Null | TypeKind::Pointer(_) | TypeKind::Slice(_) | TypeKind::Assoc { .. })
            | (TypeKind::Null, TypeKind::Class(_) | TypeKind::Delegate(_)) => Match::Const,
            (TypeKind::Pointer(left), TypeKind::Pointer(right)) if left.is_function() && right.is_void() => {
                Match::Convert
            }
            (TypeKind::Pointer(left), TypeKind::Pointer(right))
            | (TypeKind::Delegate(left), TypeKind::Delegate(right))
                if left.is_function() =>
            {
                Match::Const
                    .when(left == right)
                    .or_else(|| Match::Convert.when(self.function_type_converts(left, right)))
            }
            (TypeKind::Pointer(left), TypeKind::Pointer(right)) | (TypeKind::Slice(left), TypeKind::Slice(right)) => {
                self.referent_match(left, right).min(Match::Const)
            }
            (TypeKind::Array(left, _), TypeKind::Slice(right)) => self.referent_match(left, right).min(Match::Convert),
            (TypeKind::Array(left, length), TypeKind::Array(right, other)) if length == other => {
                match (self.direct_type_match(left, right), left.as_class().zip(right.as_class())) {
                    (Match::Convert, Some((derived, base))) => {
                        Match::Convert.when(self.is_base_at_same_address(derived, base))
                    }
                    (Match::Convert, _)
                        if left.innermost().basic().is_some() && left.innermost().kind == right.innermost().kind =>
                    {
                        Match::Convert
                    }
                    (level, _) => Match::Const
                        .when(level >= Match::Const && (left.kind != TypeKind::Null || left.kind == right.kind)),
                }
            }
            (TypeKind::Assoc { .. }, TypeKind::Assoc { .. }) if keeps_qualifiers => self.assoc_match(from, to),
            (TypeKind::Vector(left), TypeKind::Vector(right)) => {
                let is_untyped =
                    right.element().is_some_and(Type::is_void) && self.known_size(left) == self.known_size(right);
                Match::Const.when(left == right).or_else(|| Match::Convert.when(is_untyped))
            }
            (TypeKind::Vector(array), TypeKind::Array(..)) => self.direct_type_match(array, to).min(Match::Convert),
            (TypeKind::Struct(left), TypeKind::Struct(right)) if left == right => {
                if keeps_qualifiers {
                    Match::Const
                } else {
                    self.fieldwise_match(left, from, to)
                }
            }
            (TypeKind::Class(left), TypeKind::Class(right)) if keeps_qualifiers => {
                if left == right {
                    Match::Const
                } else {
                    Match::Convert.when(self.is_derived(left, right))
                }
            }

            (TypeKind::Tuple(left), TypeKind::Tuple(right)) if left.len() == right.len() => {
                let levels = left.iter().zip(right).map(|(left, right)| self.type_converts(left.ty, right.ty));
                levels.min().unwrap_or(Match::Exact)
            }
            _ => Match::None,
        }
    }

    /// For what a pointer or a slice leads to.
    fn referent_match(&mut self, from: Type, to: Type) -> Match {
        if !from.qualifiers.converts_to(to.qualifiers) {
            // druntime takes a pointer to any associative array as a `V[K]*`.
            let keeps_values = matches!(to.kind, TypeKind::Assoc { value, .. } if !value.is_mutable());
            if keeps_values { self.assoc_match(from, to) } else { Match::None }
        } else if to.is_void() && !from.is_void() {
            Match::Convert
        } else {
            self.const_converts(from, to)
        }
    }

    fn assoc_match(&mut self, from: Type, to: Type) -> Match {
        let (TypeKind::Assoc { key, value }, TypeKind::Assoc { key: to_key, value: to_value }) = (from.kind, to.kind)
        else {
            return Match::None;
        };
        Match::Const.when(self.const_converts(key, to_key).is_some() && self.const_converts(value, to_value).is_some())
    }

    /// A copy of a struct may change qualifiers if each field may. In a union, one member is enough.
    fn fieldwise_match(&mut self, aggregate: Aggregate, from: Type, to: Type) -> Match {
        let Some(layout) = self.attempt(|sema| sema.layout(aggregate)) else { return Match::None };
        let mut level = Match::Const;
        for group in layout.fields.chunk_by(|left, right| left.offset == right.offset && right.is(VarFlags::OVERLAPPED))
        {
            // Of fields that overlap, the first decides, unless the preview gives each a say.
            let voters = if self.m.options.previews.contains(Previews::FIX_IMMUTABLE_CONV) { group.len() } else { 1 };
            let levels = group.iter().take(voters).map(|field| {
                self.type_converts(
                    self.m.qualify(field.ty(), from.qualifiers),
                    self.m.qualify(field.ty(), to.qualifiers),
                )
            });
            level = level.min(levels.min().unwrap_or(Match::Exact));
        }
        level
    }

    pub(crate) fn known_size(&mut self, ty: Type) -> Option<u64> {
        self.attempt(|sema| sema.size_of(ty))
    }

    /// Whether `class` is `ancestor` or inherits from it.
    pub(crate) fn is_derived(&mut self, class: Aggregate, ancestor: Aggregate) -> bool {
        if class == ancestor {
            return true;
        }
        if self.aggregate_state(class).bases.is_untouched() && self.attempt(|sema| sema.bases(class)).is_none() {
            return false;
        }
        let interfaces = if ancestor.is_interface() { class.interfaces.get() } else { &[] };
        class.base.get().iter().chain(interfaces).any(|&base| self.is_derived(base, ancestor))
    }

    /// Whether a reference to `class` is, bit for bit, one to `base`.
    pub(crate) fn is_base_at_same_address(&mut self, class: Aggregate, base: Aggregate) -> bool {
        let mut first_bases = std::iter::successors(Some(class), |it| it.interfaces.get().first().copied());
        self.is_derived(class, base)
            && (!base.is_interface() || class.is_interface() && first_bases.any(|it| it == base))
    }
}

fn basic_converts(from: Basic, to: Basic) -> bool {
    match (from, to) {
        (Basic::Void, _) | (_, Basic::Void | Basic::Bool) => false,
        _ if from.is_integral() => to.is_real() || to.is_integral() && from.bits() <= to.bits(),
        _ => {
            from.is_real() && to.is_real()
                || from.is_imaginary() && to.is_imaginary()
                || from.is_complex() && to.is_complex()
        }
    }
}

/// The runtime declares enums such as `__c_long` for C types that D lacks. They convert as their base does.
pub(super) fn stands_for_c_type(declaration: Enum) -> bool {
    declaration.name.as_str().starts_with("__c_")
}
