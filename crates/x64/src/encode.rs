//! The encodings of the few x86-64 instructions that the back end uses.

use crate::bytes::Bytes;

/// A general register by its number, or an SSE register by its number plus 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register(pub u8);

pub(crate) const RAX: Register = Register(0);
pub(crate) const RCX: Register = Register(1);
pub(crate) const RDX: Register = Register(2);
pub(crate) const RSP: Register = Register(4);
pub(crate) const RBP: Register = Register(5);
pub(crate) const RSI: Register = Register(6);
pub(crate) const RDI: Register = Register(7);
pub(crate) const R8: Register = Register(8);
pub(crate) const R9: Register = Register(9);
pub(crate) const R10: Register = Register(10);
pub(crate) const R11: Register = Register(11);
pub(crate) const XMM14: Register = Register::sse(14);
pub(crate) const XMM15: Register = Register::sse(15);

impl Register {
    pub const fn sse(number: u8) -> Register {
        Register(16 + number)
    }

    pub fn is_sse(self) -> bool {
        self.0 >= 16
    }

    pub fn bit(self) -> u32 {
        1 << self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label(pub u32);

/// What a ModRM byte can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    Register(Register),
    Memory(Register, i32),
    /// A base, and an index that is shifted left by up to three bits.
    Indexed(Register, Register, u8),
    /// Only for instructions that take no immediate.
    At(Label),
    /// Relative to the next instruction, by a distance that the linker fills in.
    Relocated,
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Operand::Register(register)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Width {
    Byte = 1,
    Word = 2,
    Double = 4,
    Quad = 8,
}

impl Width {
    pub fn bits(self) -> u32 {
        self as u32 * 8
    }

    /// The cheapest width that holds this one, where the upper bits do not matter.
    pub fn at_least_double(self) -> Width {
        self.max(Width::Double)
    }
}

/// The numbers are the hardware's; a condition's opposite differs in the lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Condition(u8);

impl Condition {
    pub const OVERFLOW: Condition = Condition(0);
    pub const BELOW: Condition = Condition(2);
    pub const EQUAL: Condition = Condition(4);
    pub const ABOVE: Condition = Condition(7);
    pub const SIGN: Condition = Condition(8);
    pub const PARITY: Condition = Condition(10);
    pub const LESS: Condition = Condition(12);
    pub const GREATER: Condition = Condition(15);

    pub const fn not(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add = 0,
    Or = 1,
    And = 4,
    Subtract = 5,
    Xor = 6,
    Compare = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shift {
    RotateLeft = 0,
    Left = 4,
    RightUnsigned = 5,
    Right = 7,
}

/// The instructions with one explicit operand. Multiplying and dividing also use RAX and RDX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Not = 2,
    Negate = 3,
    MultiplyUnsigned = 4,
    Multiply = 5,
    DivideUnsigned = 6,
    Divide = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

const UNBOUND: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Assembler {
    pub bytes: Vec<u8>,
    labels: Vec<u32>,
    /// The 32-bit fields that wait for a label's distance from their end.
    pending: Vec<(u32, Label)>,
}

impl Assembler {
    /// The first `labels` labels exist already.
    pub fn new(labels: usize, capacity: usize) -> Self {
        Assembler { bytes: Vec::with_capacity(capacity), labels: vec![UNBOUND; labels], pending: Vec::new() }
    }

    pub fn here(&self) -> u32 {
        self.bytes.len() as u32
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(UNBOUND);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.here();
    }

    pub fn offset_of(&self, label: Label) -> u32 {
        self.labels[label.0 as usize]
    }

    pub fn finish(mut self) -> Box<[u8]> {
        for (at, label) in self.pending {
            self.bytes.patch_u32(at as usize, self.labels[label.0 as usize].wrapping_sub(at + 4));
        }
        self.bytes.into()
    }

    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn distance_to(&mut self, label: Label) {
        self.pending.push((self.here(), label));
        self.bytes.put_u32(0);
    }

    /// `rex` is 0, or the prefix that is needed whatever the registers. An opcode above 255 starts with 0F.
    fn encode(&mut self, mut rex: u8, opcode: u16, register: u8, operand: Operand) {
        let (base, index) = match operand {
            Operand::Register(base) | Operand::Memory(base, _) => (base.0, 0),
            Operand::Indexed(base, index, _) => (base.0, index.0),
            Operand::At(_) | Operand::Relocated => (0, 0),
        };
        rex |= (register & 8) >> 1 | (index & 8) >> 2 | (base & 8) >> 3;
        if rex != 0 {
            self.bytes.push(rex | 0x40);
        }
        if opcode > 0xFF {
            self.bytes.push(0x0F);
        }
        let (opcode, register, base) = (opcode as u8, (register & 7) << 3, base & 7);
        match operand {
            Operand::Register(_) => self.raw(&[opcode, 0xC0 | register | base]),
            Operand::Memory(_, offset) => {
                let is_short = i8::try_from(offset).is_ok();
                // With no offset, the number of RBP would mean something else.
                let mode = if offset == 0 && base != RBP.0 {
                    0
                } else if is_short {
                    0x40
                } else {
                    0x80
                };
                self.raw(&[opcode, mode | register | base]);
                if base == RSP.0 {
                    self.bytes.push(0x24);
                }
                match mode {
                    0 => {}
                    0x40 => self.bytes.push(offset as u8),
                    _ => self.bytes.put_u32(offset as u32),
                }
            }
            Operand::Indexed(.., shift) => {
                self.raw(&[opcode, 0x44 | register, shift << 6 | (index & 7) << 3 | base, 0])
            }
            Operand::At(label) => {
                self.raw(&[opcode, register | 5]);
                self.distance_to(label);
            }
            Operand::Relocated => self.raw(&[opcode, register | 5, 0, 0, 0, 0]),
        }
    }

    /// An integer instruction, by the opcode of its wider forms. That of its byte form is one less.
    pub fn integer(&mut self, width: Width, opcode: u16, register: Register, operand: impl Into<Operand>) {
        let (rex, opcode) = match width {
            // Without a prefix, SIL and DIL would be DH and BH.
            Width::Byte => (0x40, opcode - 1),
            Width::Word => {
                self.bytes.push(0x66);
                (0, opcode)
            }
            Width::Double => (0, opcode),
            Width::Quad => (0x48, opcode),
        };
        self.encode(rex, opcode, register.0, operand.into());
    }

    /// An SSE instruction: its prefix or 0, then the byte after 0F.
    pub fn sse(&mut self, prefix: u8, opcode: u8, register: Register, operand: impl Into<Operand>) {
        self.sse_with_integer(prefix, opcode, Width::Double, register, operand);
    }

    /// An SSE instruction whose integer operand has the given width.
    pub fn sse_with_integer(
        &mut self,
        prefix: u8,
        opcode: u8,
        width: Width,
        register: Register,
        operand: impl Into<Operand>,
    ) {
        if prefix != 0 {
            self.bytes.push(prefix);
        }
        self.encode(
            if width == Width::Quad { 0x48 } else { 0 },
            0x0F00 | u16::from(opcode),
            register.0,
            operand.into(),
        );
    }

    /// An instruction on memory whose ModRM byte extends its opcode, as those of the x87 do.
    pub fn extended(&mut self, (opcode, extension): (u16, u8), operand: impl Into<Operand>) {
        self.encode(0, opcode, extension, operand.into());
    }

    fn immediate(&mut self, width: Width, value: i32) {
        self.raw(&value.to_le_bytes()[..width.min(Width::Double) as usize]);
    }

    /// Between two registers of one class.
    pub fn copy(&mut self, to: Register, from: Register) {
        match to.is_sse() {
            _ if to == from => {}
            true => self.sse(0, 0x28, to, from),
            false => self.integer(Width::Quad, 0x8B, to, from),
        }
    }

    /// Fills the whole register. Like the other moves, it leaves the flags alone.
    pub fn load(&mut self, width: Width, sign: Sign, to: Register, from: impl Into<Operand>) {
        let (rex, opcode) = match (width, sign) {
            (Width::Byte, Sign::Unsigned) => (0x40, 0x0FB6),
            (Width::Word, Sign::Unsigned) => (0, 0x0FB7),
            (Width::Double, Sign::Unsigned) => (0, 0x8B),
            (Width::Byte, Sign::Signed) => (0x48, 0x0FBE),
            (Width::Word, Sign::Signed) => (0x48, 0x0FBF),
            (Width::Double, Sign::Signed) => (0x48, 0x63),
            (Width::Quad, _) => (0x48, 0x8B),
        };
        self.encode(rex, opcode, to.0, from.into());
    }

    pub fn load_word(&mut self, to: Register, from: impl Into<Operand>) {
        self.load(Width::Quad, Sign::Unsigned, to, from);
    }

    pub fn store(&mut self, width: Width, to: Operand, from: Register) {
        self.integer(width, 0x89, from, to);
    }

    /// Of 4, 8 or 16 bytes.
    pub fn load_sse(&mut self, size: u32, to: Register, from: Operand) {
        self.sse(sse_move_prefix(size), 0x10, to, from);
    }

    pub fn store_sse(&mut self, size: u32, to: Operand, from: Register) {
        self.sse(sse_move_prefix(size), 0x11, from, to);
    }

    pub fn store_immediate(&mut self, width: Width, to: Operand, value: i32) {
        self.integer(width, 0xC7, Register(0), to);
        self.immediate(width, value);
    }

    pub fn load_immediate(&mut self, to: Register, value: u64) {
        if let Ok(value) = u32::try_from(value) {
            if to.0 >= 8 {
                self.bytes.push(0x41);
            }
            self.bytes.push(0xB8 | to.0 & 7);
            self.bytes.put_u32(value);
        } else if let Ok(value) = i32::try_from(value as i64) {
            self.store_immediate(Width::Quad, to.into(), value);
        } else {
            self.raw(&[0x48 | to.0 >> 3, 0xB8 | to.0 & 7]);
            self.bytes.put_u64(value);
        }
    }

    pub fn load_address(&mut self, to: Register, of: Operand) {
        self.integer(Width::Quad, 0x8D, to, of);
    }

    pub fn arithmetic(&mut self, op: Arithmetic, width: Width, left: Register, right: impl Into<Operand>) {
        self.integer(width, (op as u16) << 3 | 3, left, right);
    }

    pub fn arithmetic_immediate(&mut self, op: Arithmetic, width: Width, left: impl Into<Operand>, right: i32) {
        let is_short = width != Width::Byte && i8::try_from(right).is_ok();
        self.integer(width, if is_short { 0x83 } else { 0x81 }, Register(op as u8), left);
        self.immediate(if is_short { Width::Byte } else { width }, right);
    }

    pub fn test(&mut self, width: Width, register: Register) {
        self.integer(width, 0x85, register, register);
    }

    /// Not of bytes.
    pub fn multiply(&mut self, width: Width, left: Register, right: impl Into<Operand>) {
        self.integer(width, 0x0FAF, left, right);
    }

    pub fn unary(&mut self, op: Unary, width: Width, operand: impl Into<Operand>) {
        self.integer(width, 0xF7, Register(op as u8), operand);
    }

    pub fn shift(&mut self, op: Shift, width: Width, register: Register, count: u8) {
        self.integer(width, 0xC1, Register(op as u8), register);
        self.bytes.push(count);
    }

    pub fn shift_by_cl(&mut self, op: Shift, width: Width, register: Register) {
        self.integer(width, 0xD3, Register(op as u8), register);
    }

    /// Writes the register's lowest byte.
    pub fn set_if(&mut self, condition: Condition, to: Register) {
        self.encode(0x40, 0x0F90 | u16::from(condition.0), 0, to.into());
    }

    pub fn move_if(&mut self, condition: Condition, to: Register, from: impl Into<Operand>) {
        self.integer(Width::Quad, 0x0F40 | u16::from(condition.0), to, from);
    }

    /// The distance of a jump of two bytes, if that reaches the label.
    fn short_distance(&self, label: Label) -> Option<u8> {
        let target = Some(self.offset_of(label)).filter(|&target| target != UNBOUND)?;
        i8::try_from(i64::from(target) - i64::from(self.here() + 2)).ok().map(|distance| distance as u8)
    }

    pub fn jump(&mut self, label: Label) {
        match self.short_distance(label) {
            Some(distance) => self.raw(&[0xEB, distance]),
            None => {
                self.bytes.push(0xE9);
                self.distance_to(label);
            }
        }
    }

    pub fn jump_if(&mut self, condition: Condition, label: Label) {
        match self.short_distance(label) {
            Some(distance) => self.raw(&[0x70 | condition.0, distance]),
            None => {
                self.raw(&[0x0F, 0x80 | condition.0]);
                self.distance_to(label);
            }
        }
    }

    /// Skips what `body` writes when the condition holds.
    pub fn unless(&mut self, condition: Condition, body: impl FnOnce(&mut Self)) {
        let end = self.label();
        self.jump_if(condition, end);
        body(self);
        self.bind(end);
    }

    pub fn jump_through(&mut self, target: Register) {
        self.extended((0xFF, 4), target);
    }

    pub fn call_through(&mut self, target: Register) {
        self.extended((0xFF, 2), target);
    }

    /// Makes the next instruction atomic.
    pub fn lock(&mut self) {
        self.bytes.push(0xF0);
    }

    pub fn trap(&mut self) {
        self.raw(&[0x0F, 0x0B]);
    }
}

fn sse_move_prefix(size: u32) -> u8 {
    match size {
        4 => 0xF3,
        8 => 0xF2,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(write: impl FnOnce(&mut Assembler)) -> Box<[u8]> {
        let mut assembler = Assembler::default();
        write(&mut assembler);
        assembler.finish()
    }

    #[test]
    fn the_irregular_operands_are_encoded_as_the_manual_says() {
        assert_eq!(*bytes(|it| it.load_word(R8, Operand::Memory(RBP, 0))), [0x4C, 0x8B, 0x45, 0]);
        assert_eq!(*bytes(|it| it.store(Width::Byte, Operand::Memory(RSP, 0), RSI)), [0x40, 0x88, 0x34, 0x24]);
        assert_eq!(
            *bytes(|it| it.load_sse(8, XMM15, Operand::Memory(RAX, 128))),
            [0xF2, 0x44, 0x0F, 0x10, 0xB8, 128, 0, 0, 0]
        );
        assert_eq!(*bytes(|it| it.load_immediate(R9, u64::MAX)), [0x49, 0xC7, 0xC1, 0xFF, 0xFF, 0xFF, 0xFF]);
    }
}
