//! Constants among template arguments.

use super::Mangler;
use crate::display::utf8_text;
use crate::{Basic, Checked, Diagnostic, Expr, ExprKind, Type};

impl Mangler<'_> {
    pub(super) fn value(&mut self, value: Expr) -> Checked<()> {
        match value.kind {
            ExprKind::Int(bits) => self.integer(bits),
            ExprKind::Float(real) => self.write(format_args!("e{}", real.mangle())),
            ExprKind::Complex([re, im]) => self.write(format_args!("c{}c{}", re.mangle(), im.mangle())),
            ExprKind::Null => self.out.push('n'),
            ExprKind::String(text)
                if let Some(unit) =
                    value.ty.next().and_then(Type::basic).filter(|unit| unit.bits() > 8 && !unit.is_character()) =>
            {
                let units = text.bytes.chunks(unit.bits() as usize / 8);
                self.write(format_args!("A{}", units.len()));
                units.for_each(|bytes| {
                    self.integer(unit.wrap(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))))
                });
            }
            ExprKind::String(text) => self.string(text.bytes, value.ty),
            ExprKind::ArrayLiteral(elements) => {
                self.write(format_args!("A{}", elements.len()));
                elements.iter().try_for_each(|&element| self.value(element))?;
            }
            ExprKind::ArrayFill(element) => {
                let length = value.ty.array_length().or(value.ty.lanes().map(|lanes| lanes.1)).unwrap_or(0);
                self.write(format_args!("A{length}"));
                (0..length).try_for_each(|_| self.value(element))?;
            }
            ExprKind::AssocLiteral(pairs) => {
                self.write(format_args!("A{}", pairs.len()));
                pairs.iter().flat_map(|&(key, value)| [key, value]).try_for_each(|part| self.value(part))?;
            }
            ExprKind::StructLiteral(fields) => {
                self.write(format_args!("S{}", fields.len()));
                for field in fields {
                    match *field {
                        Some(field) => self.value(field)?,
                        None => self.out.push('v'),
                    }
                }
            }
            ExprKind::Init => {
                let default = self.checker.default_value(value.ty)?;
                self.value(default)?;
            }
            ExprKind::FunctionAddress(func) | ExprKind::Delegate { func, this: None, .. } => {
                self.out.push('f');
                self.symbol(func.into())?;
            }
            ExprKind::Cast(inner) | ExprKind::Paint(inner) => self.value(inner)?,
            _ => {
                let message = format!("`{value}` cannot be a template argument, because it has no mangled form");
                return Err(self.checker.report(Diagnostic::error(value.span, "bad-template-value", message)));
            }
        }
        Ok(())
    }

    fn integer(&mut self, bits: u64) {
        if (bits as i64) < 0 {
            self.write(format_args!("N{}", bits.wrapping_neg()))
        } else {
            self.write(format_args!("i{bits}"))
        }
    }

    fn string(&mut self, units: &[u8], ty: Type) {
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        let width = match ty.next().and_then(Type::basic) {
            Some(Basic::Wchar) => 'w',
            Some(Basic::Dchar) => 'd',
            _ => 'a',
        };
        let bytes = utf8_text(units, ty);
        self.write(format_args!("{width}{}_", bytes.len()));
        self.out.extend(bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|it| char::from(DIGITS[it as usize])));
    }
}
