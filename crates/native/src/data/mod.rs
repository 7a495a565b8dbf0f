//! Static data: globals, constants, and the tables that the runtime reads.

mod address;
mod class;
mod constant;
mod image;
mod record;
mod type_info;

use martite_machine::{Body, Data, Definition, Linkage, Mutability, Symbol, SymbolKind};
use martite_model::{Checked, Expr, Qualifiers, Storage, Type, Var};

use crate::abi::Extent;
use crate::emitter::Emitter;
use crate::item::Item;
pub(crate) use image::{Image, Pointer};

/// Up to this size, code that initialises a struct gets its own copy of the bytes, which the optimiser can read.
const COPIED_INITIALIZER: u64 = 1024;

impl Emitter<'_> {
    /// `None` if the item is only declared.
    pub fn data_body(&mut self, item: Item) -> Checked<Option<Data>> {
        use Mutability::{ReadOnly, Writable};
        let (image, mutability) = match item {
            Item::Global(var) => return self.global(var),
            Item::Gate(_) => (self.image(Extent { size: 4, align: 4 }), Writable),
            Item::Initializer(class) if class.is_reference() => (self.instance_image(class, None)?, ReadOnly),
            Item::Initializer(aggregate) => (self.default_image(aggregate.ty())?, ReadOnly),
            Item::Vtable(class) => (self.vtable(class)?, ReadOnly),
            Item::InterfaceRecords(class) => (self.interface_records(class)?, ReadOnly),
            Item::InterfaceTable(class, index) => (self.interface_table(class, index)?, ReadOnly),
            // Objects have a monitor, which any code may lock.
            Item::ClassInfo(class) => (self.class_info(class)?, Writable),
            Item::CppCatchType(class) => (self.cpp_catch_type(class)?, Writable),
            Item::TypeInfo(ty) => (self.type_info_image(ty)?, Writable),
            Item::Object(object) => (self.object_image(object.0)?, Writable),
            Item::Pointee(expr) => (self.constant_image(Expr(expr.0))?, Writable),
            Item::Elements(expr) => {
                let is_immutable = expr.0.ty.next().is_some_and(|it| it.qualifiers.contains(Qualifiers::IMMUTABLE));
                (self.elements_image(Expr(expr.0))?, if is_immutable { ReadOnly } else { Writable })
            }
            Item::Function(_) | Item::Thunk(..) => unreachable!("functions are not data"),
        };
        Ok(Some(image.into_data(mutability)))
    }

    fn global(&mut self, var: Var) -> Checked<Option<Data>> {
        if var.has(Storage::EXTERN) {
            return Ok(None);
        }
        let mut extent = self.extent(var.ty())?;
        extent.align = var.extras().align.unwrap_or(extent.align).max(extent.align);
        let mut image = self.image(extent);
        if let Some(value) = self.checker.initial_value(var)? {
            self.write_constant(&mut image, 0, value)?;
        }
        // Without an initialiser, a static constructor gives even an immutable variable its value.
        let is_final =
            !var.ty().is_mutable() && !var.is_thread_local() && self.checker.is_readable_at_compile_time(var);
        Ok(Some(image.into_data(if is_final { Mutability::ReadOnly } else { Mutability::Writable })))
    }

    pub fn image(&self, extent: Extent) -> Image {
        Image::new(extent, self.target.word_size)
    }

    /// An image that is a number of pointers long.
    pub fn table(&self, words: usize) -> Image {
        self.image(Extent { size: words as u64 * self.target.word_size, align: self.target.word_size as u32 })
    }

    pub fn default_image(&mut self, ty: Type) -> Checked<Image> {
        let value = self.checker.default_value(ty)?;
        self.constant_image(value)
    }

    /// Read-only data whose address means nothing.
    pub fn literal(&mut self, image: Image) -> Symbol {
        let symbol = self.symbols.fresh(".literal", SymbolKind::Data);
        let body = Body::Data(image.into_data(Mutability::ReadOnly));
        self.program.definitions.push(Definition::new(symbol, Linkage::Literal, body));
        symbol
    }

    /// The code units, each of `unit` bytes, and a terminating zero.
    pub fn string(&mut self, bytes: &'static [u8], unit: u64) -> Symbol {
        if let Some(&symbol) = self.memo.strings.get(&(bytes, unit)) {
            return symbol;
        }
        let mut image = self.image(Extent { size: bytes.len() as u64 + unit, align: unit as u32 });
        // With its terminator spelled out, the linker can merge it with an equal string.
        image.write_bytes(0, &[bytes, &[0; 8][..unit as usize]].concat());
        let symbol = self.literal(image);
        self.memo.strings.insert((bytes, unit), symbol);
        symbol
    }

    pub fn text(&mut self, text: &str) -> Symbol {
        self.string(self.model.text(text).as_bytes(), 1)
    }

    /// Where the bytes of a struct's default value can be read.
    pub fn initializer_to_copy(&mut self, ty: Type) -> Checked<Symbol> {
        let Some(aggregate) = ty.as_struct().filter(|_| ty.as_enum().is_none()) else {
            let image = self.default_image(ty)?;
            return Ok(self.literal(image));
        };
        if let Some(&symbol) = self.memo.initializers.get(&aggregate) {
            return Ok(symbol);
        }
        let small = (self.checker.size_of(ty)? <= COPIED_INITIALIZER).then(|| self.default_image(aggregate.ty()));
        // What a default value points at is shared by all, so it must be the one that the struct's own symbol has.
        let symbol = match small.transpose()?.filter(|image| !image.has_pointers()) {
            Some(image) => self.literal(image),
            None => self.symbol(Item::Initializer(aggregate))?,
        };
        self.memo.initializers.insert(aggregate, symbol);
        Ok(symbol)
    }
}
