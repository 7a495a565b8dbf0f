//! Runs one input as if in a process of its own: the compiler frees nothing, so all that it allocates is freed at once.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

use libmimalloc_sys as mi;

/// As the driver's.
const STACK: usize = 2 << 30;

thread_local! {
    /// Null on any thread but an input's. An allocator can be told of a heap in no other way.
    static HEAP: Cell<*mut mi::mi_heap_t> = const { Cell::new(std::ptr::null_mut()) };
}

struct PerInput;

#[global_allocator]
static ALLOCATOR: PerInput = PerInput;

// SAFETY: mimalloc honours each layout, and frees a block of any heap.
unsafe impl GlobalAlloc for PerInput {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match HEAP.get() {
            heap if heap.is_null() => unsafe { mi::mi_malloc_aligned(layout.size(), layout.align()).cast() },
            heap => unsafe { mi::mi_heap_malloc_aligned(heap, layout.size(), layout.align()).cast() },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        unsafe { mi::mi_free(block.cast()) }
    }
}

/// `run` must leave nothing that it allocates within reach of later inputs.
pub fn isolated(run: impl FnOnce() + Send) {
    let body = || {
        // SAFETY: the heap is this thread's, and nothing refers to its blocks once `run` is over.
        HEAP.set(unsafe { mi::mi_heap_new() });
        run();
        unsafe { mi::mi_heap_destroy(HEAP.take()) };
    };
    std::thread::scope(|scope| drop(std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, body).unwrap()));
}

pub fn leak<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}
