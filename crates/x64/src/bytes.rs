//! Appending numbers and strings in the forms that ELF and DWARF use.

pub(crate) trait Bytes {
    fn put_u16(&mut self, value: u16);
    fn put_u32(&mut self, value: u32);
    fn put_u64(&mut self, value: u64);
    fn put_unsigned(&mut self, value: impl Into<u64>);
    fn put_signed(&mut self, value: impl Into<i64>);
    /// The text up to any zero in it, then a zero.
    fn put_string(&mut self, text: &str);
    fn pad_to(&mut self, align: usize, byte: u8);
    fn patch_u32(&mut self, at: usize, value: u32);
    /// Fills in the length field at `at` with the number of bytes after it.
    fn close_length(&mut self, at: usize);
}

impl Bytes for Vec<u8> {
    fn put_u16(&mut self, value: u16) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn put_u32(&mut self, value: u32) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn put_u64(&mut self, value: u64) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn put_unsigned(&mut self, value: impl Into<u64>) {
        leb128::write::unsigned(self, value.into()).expect("a vector takes any write");
    }

    fn put_signed(&mut self, value: impl Into<i64>) {
        leb128::write::signed(self, value.into()).expect("a vector takes any write");
    }

    fn put_string(&mut self, text: &str) {
        self.extend_from_slice(text.split_once('\0').map_or(text, |(start, _)| start).as_bytes());
        self.push(0);
    }

    fn pad_to(&mut self, align: usize, byte: u8) {
        self.resize(self.len().next_multiple_of(align), byte);
    }

    fn patch_u32(&mut self, at: usize, value: u32) {
        self[at..at + 4].copy_from_slice(&value.to_le_bytes());
    }

    fn close_length(&mut self, at: usize) {
        self.patch_u32(at, (self.len() - at - 4) as u32);
    }
}
