//! Types in mangled names.

use super::Mangler;
use crate::{Checked, Linkage, Param, Qualifiers, Signature, Storage, Type, TypeKind, Variadic};

/// In the order of [`Basic::ALL`](crate::Basic::ALL).
const BASIC_LETTERS: &[u8; 22] = b"vbghstiklmauwfdeopjqrc";

impl Mangler<'_> {
    /// Writes the qualifiers too, unless they are the `implied` ones of the type around it.
    pub(super) fn ty(&mut self, ty: Type, implied: Qualifiers) -> Checked<()> {
        let qualifiers = if let TypeKind::Function(signature) = ty.kind { signature.this } else { ty.qualifiers };
        if qualifiers != implied {
            self.qualifiers(qualifiers);
        }
        if let TypeKind::Basic(basic) = ty.kind {
            self.out.push(BASIC_LETTERS[basic as usize].into());
            return Ok(());
        }
        let here = self.out.len();
        match *self.types.entry(ty).or_insert(here) {
            first if first < here => self.back_reference(first),
            _ => self.spell_out(ty)?,
        }
        Ok(())
    }

    fn spell_out(&mut self, ty: Type) -> Checked<()> {
        self.out.push_str(match ty.kind {
            TypeKind::Null => "n",
            TypeKind::Noreturn => "Nn",
            TypeKind::Pointer(_) => "P",
            TypeKind::Slice(_) => "A",
            TypeKind::Array(..) => "G",
            TypeKind::Assoc { .. } => "H",
            TypeKind::Vector(_) => "Nh",
            TypeKind::Struct(_) => "S",
            TypeKind::Class(_) => "C",
            TypeKind::Enum(_) => "E",
            TypeKind::Delegate(_) => "D",
            TypeKind::Tuple(_) => "B",
            TypeKind::Basic(_) | TypeKind::Function(_) | TypeKind::Inferred => "",
        });
        match ty.kind {
            TypeKind::Pointer(next) | TypeKind::Slice(next) | TypeKind::Delegate(next) | TypeKind::Vector(next) => {
                self.ty(next, ty.qualifiers)
            }
            TypeKind::Array(element, length) => {
                self.write(length);
                self.ty(element, ty.qualifiers)
            }
            TypeKind::Assoc { key, value } => {
                self.ty(key, Qualifiers::MUTABLE)?;
                self.ty(value, ty.qualifiers)
            }
            TypeKind::Struct(aggregate) | TypeKind::Class(aggregate) => self.qualified_name(aggregate.into()),
            TypeKind::Enum(declaration) => self.qualified_name(declaration.into()),
            TypeKind::Function(signature) => {
                self.signature_head(signature, signature.attributes)?;
                self.ty(signature.result, Qualifiers::MUTABLE)
            }
            TypeKind::Tuple(params) => self.parameters(params, Variadic::None, Storage::empty()),
            TypeKind::Basic(_) | TypeKind::Null | TypeKind::Noreturn | TypeKind::Inferred => Ok(()),
        }
    }

    pub(super) fn qualifiers(&mut self, qualifiers: Qualifiers) {
        use Qualifiers as Q;
        for (qualifier, code) in [(Q::SHARED, "O"), (Q::INOUT, "Ng"), (Q::CONST, "x"), (Q::IMMUTABLE, "y")] {
            if qualifiers.contains(qualifier) {
                self.out.push_str(code);
            }
        }
    }

    fn flags(&mut self, storage: Storage, codes: &[(Storage, &str)]) {
        self.out.extend(codes.iter().filter(|(flag, _)| storage.contains(*flag)).map(|(_, code)| *code));
    }

    /// A function type without its result.
    pub(super) fn signature_head(&mut self, signature: &Signature, attributes: Storage) -> Checked<()> {
        use Storage as S;
        self.out.push(match signature.linkage {
            Linkage::D => 'F',
            Linkage::C => 'U',
            Linkage::Windows => 'W',
            Linkage::Cpp => 'R',
            Linkage::ObjectiveC => 'Y',
        });
        self.flags(
            attributes,
            &[(S::PURE, "Na"), (S::NOTHROW, "Nb"), (S::REF, "Nc"), (S::PROPERTY, "Nd"), (S::NOGC, "Ni")],
        );
        match attributes.contains(S::RETURN_SCOPE) {
            true => self.out.push_str("NjNl"),
            false => self.flags(attributes, &[(S::SCOPE, "Nl"), (S::RETURN, "Nj")]),
        }
        self.flags(attributes, &[(S::LIVE, "Nm"), (S::TRUSTED, "Ne"), (S::SAFE, "Nf")]);
        // `return` on a value says nothing if the result cannot hold an address.
        let has_return =
            signature.params.iter().any(|param| param.storage.contains(S::RETURN) && !param.is_reference());
        let is_idle = has_return && !signature.result.is_void() && !self.may_return_address(signature)?;
        self.parameters(signature.params, signature.variadic, if is_idle { S::RETURN } else { S::empty() })
    }

    /// Parameters that are passed by value leave out the `idle` storage classes.
    fn parameters(&mut self, params: &[Param], variadic: Variadic, idle: Storage) -> Checked<()> {
        use Storage as S;
        for (index, param) in params.iter().enumerate() {
            let mut storage = if param.is_reference() { param.storage } else { param.storage - idle };
            // A typesafe variadic parameter is `scope` without saying so.
            if variadic == Variadic::Typesafe && index + 1 == params.len() {
                storage -= S::SCOPE;
            }
            match storage.contains(S::RETURN | S::SCOPE) && (storage.contains(S::RETURN_SCOPE) || !param.is_reference())
            {
                true => self.out.push_str("NkM"),
                false => self.flags(storage, &[(S::SCOPE, "M"), (S::RETURN, "Nk")]),
            }
            self.flags(storage, &[(S::IN, "I"), (S::OUT, "J"), (S::REF, "K"), (S::LAZY, "L")]);
            self.ty(param.ty, if storage.contains(S::IN) { Qualifiers::CONST } else { Qualifiers::MUTABLE })?;
        }
        self.out.push(match variadic {
            Variadic::None => 'Z',
            Variadic::Untyped => 'Y',
            Variadic::Typesafe => 'X',
        });
        Ok(())
    }
}
