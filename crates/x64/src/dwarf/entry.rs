//! The shapes that entries in `.debug_info` take, and a buffer of entries whose references are filled in later.

use gimli::constants::*;
use martite_machine::TypeId;

use crate::bytes::Bytes;

type Attributes = &'static [(DwAt, DwForm)];

const NAME: (DwAt, DwForm) = (DW_AT_name, DW_FORM_string);
const TYPE: (DwAt, DwForm) = (DW_AT_type, DW_FORM_ref4);
const SIZE: (DwAt, DwForm) = (DW_AT_byte_size, DW_FORM_udata);
const FILE: (DwAt, DwForm) = (DW_AT_decl_file, DW_FORM_data4);
const LINE: (DwAt, DwForm) = (DW_AT_decl_line, DW_FORM_udata);
const LOCATION: (DwAt, DwForm) = (DW_AT_location, DW_FORM_exprloc);
const OFFSET: (DwAt, DwForm) = (DW_AT_data_member_location, DW_FORM_udata);
const RANGES: (DwAt, DwForm) = (DW_AT_ranges, DW_FORM_sec_offset);
const START: (DwAt, DwForm) = (DW_AT_low_pc, DW_FORM_addr);
const LENGTH: (DwAt, DwForm) = (DW_AT_high_pc, DW_FORM_data4);
const FRAME: (DwAt, DwForm) = (DW_AT_frame_base, DW_FORM_exprloc);
const EXTERNAL: (DwAt, DwForm) = (DW_AT_external, DW_FORM_flag_present);

macro_rules! shapes {
    ($($shape:ident: $tag:ident, $children:ident, $attributes:expr;)*) => {
        #[derive(Clone, Copy)]
        pub(super) enum Shape { $($shape),* }

        const SHAPES: &[(DwTag, DwChildren, Attributes)] = &[$(($tag, $children, &$attributes)),*];
    };
}

shapes! {
    Unit: DW_TAG_compile_unit, DW_CHILDREN_yes, [
        (DW_AT_producer, DW_FORM_string), (DW_AT_language, DW_FORM_data2), NAME, (DW_AT_comp_dir, DW_FORM_string),
        (DW_AT_stmt_list, DW_FORM_sec_offset), START, RANGES,
    ];
    Module: DW_TAG_module, DW_CHILDREN_yes, [NAME];
    Function: DW_TAG_subprogram, DW_CHILDREN_yes, [NAME, FILE, LINE, START, LENGTH, FRAME, EXTERNAL, TYPE];
    Procedure: DW_TAG_subprogram, DW_CHILDREN_yes, [NAME, FILE, LINE, START, LENGTH, FRAME, EXTERNAL];
    Scope: DW_TAG_lexical_block, DW_CHILDREN_yes, [RANGES];
    Parameter: DW_TAG_formal_parameter, DW_CHILDREN_no, [NAME, LINE, TYPE, LOCATION];
    Local: DW_TAG_variable, DW_CHILDREN_no, [NAME, LINE, TYPE, LOCATION];
    Global: DW_TAG_variable, DW_CHILDREN_no, [NAME, FILE, LINE, TYPE, EXTERNAL, LOCATION];
    Void: DW_TAG_unspecified_type, DW_CHILDREN_no, [NAME];
    Basic: DW_TAG_base_type, DW_CHILDREN_no, [NAME, SIZE, (DW_AT_encoding, DW_FORM_data1)];
    Pointer: DW_TAG_pointer_type, DW_CHILDREN_no, [TYPE];
    Reference: DW_TAG_reference_type, DW_CHILDREN_no, [TYPE];
    Alias: DW_TAG_typedef, DW_CHILDREN_no, [NAME, TYPE];
    Array: DW_TAG_array_type, DW_CHILDREN_yes, [TYPE, (DW_AT_GNU_vector, DW_FORM_flag)];
    Length: DW_TAG_subrange_type, DW_CHILDREN_no, [(DW_AT_count, DW_FORM_udata)];
    Struct: DW_TAG_structure_type, DW_CHILDREN_yes, [NAME, SIZE];
    Union: DW_TAG_union_type, DW_CHILDREN_yes, [NAME, SIZE];
    Class: DW_TAG_class_type, DW_CHILDREN_yes, [NAME, SIZE];
    Opaque: DW_TAG_structure_type, DW_CHILDREN_no, [NAME, (DW_AT_declaration, DW_FORM_flag_present)];
    Base: DW_TAG_inheritance, DW_CHILDREN_no, [TYPE, OFFSET];
    Field: DW_TAG_member, DW_CHILDREN_no, [NAME, TYPE, OFFSET];
    BitField: DW_TAG_member, DW_CHILDREN_no, [
        NAME, TYPE, (DW_AT_data_bit_offset, DW_FORM_udata), (DW_AT_bit_size, DW_FORM_udata),
    ];
    Enum: DW_TAG_enumeration_type, DW_CHILDREN_yes, [NAME, TYPE, SIZE, (DW_AT_enum_class, DW_FORM_flag_present)];
    Member: DW_TAG_enumerator, DW_CHILDREN_no, [NAME, (DW_AT_const_value, DW_FORM_sdata)];
    Signature: DW_TAG_subroutine_type, DW_CHILDREN_yes, [TYPE];
    ParameterType: DW_TAG_formal_parameter, DW_CHILDREN_no, [TYPE];
}

pub(super) fn write_abbreviations(out: &mut Vec<u8>) {
    for (&(tag, children, attributes), code) in SHAPES.iter().zip(1u8..) {
        out.push(code);
        out.put_unsigned(tag.0);
        out.push(children.0);
        for (name, form) in attributes {
            out.put_unsigned(name.0);
            out.put_unsigned(form.0);
        }
        out.put_u16(0);
    }
    out.push(0);
}

/// A field whose value is known only once the object is laid out.
#[derive(Clone, Copy)]
pub(super) enum Blank {
    Type(TypeId),
    File,
    /// The function's.
    Address,
    /// An offset within the function's lists of ranges.
    Ranges(u32),
}

#[derive(Default)]
pub(super) struct Entries {
    pub bytes: Vec<u8>,
    pub blanks: Vec<(u32, Blank)>,
}

impl Entries {
    pub fn open(&mut self, shape: Shape) -> &mut Self {
        self.bytes.push(shape as u8 + 1);
        self
    }

    /// Ends a list of children.
    pub fn close(&mut self) {
        self.bytes.push(0);
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.bytes.put_string(text);
        self
    }

    pub fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        self.bytes.put_unsigned(number);
        self
    }

    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }

    pub fn blank(&mut self, blank: Blank) -> &mut Self {
        self.blanks.push((self.bytes.len() as u32, blank));
        self.raw(if matches!(blank, Blank::Address) { &[0; 8] } else { &[0; 4] })
    }

    pub fn ty(&mut self, ty: TypeId) -> &mut Self {
        self.blank(Blank::Type(ty))
    }
}
