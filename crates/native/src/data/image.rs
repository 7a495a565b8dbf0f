//! The bytes and pointers of one piece of data, little-endian.

use martite_machine::{Data, Mutability, Relocation, Symbol};

use crate::abi::Extent;

/// An address that is known once the program is linked: an offset from a symbol, or from zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub target: Option<Symbol>,
    pub offset: u64,
}

impl Pointer {
    pub const NULL: Pointer = Pointer { target: None, offset: 0 };

    pub fn plus(self, bytes: u64) -> Pointer {
        Pointer { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl From<Symbol> for Pointer {
    fn from(symbol: Symbol) -> Self {
        Pointer { target: Some(symbol), offset: 0 }
    }
}

impl From<Option<Symbol>> for Pointer {
    fn from(target: Option<Symbol>) -> Self {
        Pointer { target, offset: 0 }
    }
}

/// It starts as all zeros, and stores only as far as it has been written.
pub(crate) struct Image {
    pub extent: Extent,
    word_size: u64,
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
}

impl Image {
    pub fn new(extent: Extent, word_size: u64) -> Self {
        Image { extent, word_size, bytes: Vec::new(), relocations: Vec::new() }
    }

    pub fn has_pointers(&self) -> bool {
        !self.relocations.is_empty()
    }

    pub fn is_zero(&self) -> bool {
        !self.has_pointers() && self.bytes.iter().all(|&byte| byte == 0)
    }

    fn range(&mut self, offset: u64, length: usize) -> &mut [u8] {
        let end = offset as usize + length;
        if self.bytes.len() < end {
            self.bytes.resize(end, 0);
        }
        &mut self.bytes[offset as usize..end]
    }

    pub fn write_bytes(&mut self, offset: u64, bytes: &[u8]) {
        self.range(offset, bytes.len()).copy_from_slice(bytes);
    }

    /// Sets the bits that are set in the low `size` bytes of `bits`, so that bit fields can share their bytes.
    pub fn write_bits(&mut self, offset: u64, size: u64, bits: u128) {
        let used = (u128::BITS - bits.leading_zeros()).div_ceil(8).min(size as u32) as usize;
        if used != 0 {
            self.range(offset, used).iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, new)| *byte |= new);
        }
    }

    pub fn write_pointer(&mut self, offset: u64, pointer: impl Into<Pointer>) {
        match pointer.into() {
            Pointer { target: Some(target), offset: addend } => {
                self.relocations.push(Relocation { offset, target, addend: addend as i64 });
            }
            Pointer { target: None, offset: address } => self.write_bits(offset, self.word_size, address.into()),
        }
    }

    pub fn write_slice(&mut self, offset: u64, length: u64, pointer: impl Into<Pointer>) {
        self.write_bits(offset, self.word_size, length.into());
        self.write_pointer(offset + self.word_size, pointer);
    }

    /// Writes the pointer that is at `index` in a table of them.
    pub fn write_entry(&mut self, index: usize, pointer: impl Into<Pointer>) {
        self.write_pointer(index as u64 * self.word_size, pointer);
    }

    pub fn write_image(&mut self, offset: u64, part: &Image) {
        self.write_bytes(offset, &part.bytes);
        let moved = |relocation: &Relocation| Relocation { offset: offset + relocation.offset, ..*relocation };
        self.relocations.extend(part.relocations.iter().map(moved));
    }

    pub fn into_data(mut self, mutability: Mutability) -> Data {
        self.relocations.sort_by_key(|relocation| relocation.offset);
        let Extent { size, align } = self.extent;
        Data { size, align, mutability, bytes: self.bytes, relocations: self.relocations }
    }
}
