/// The built-in functions of GNU C that D can express. All are templates, so that no library has to define them.
module __c_builtins;

import ldc.intrinsics;
import stdarg = core.stdc.stdarg;

alias __va_start = stdarg.va_start;
alias __va_copy = stdarg.va_copy;
alias __va_arg = stdarg.va_arg;

// Where D's `va_list` points at a record, C's is an array of that one record.
static if (is(stdarg.va_list == Record*, Record) && is(Record == struct))
    alias __builtin_va_list = Record[1];
else
    alias __builtin_va_list = stdarg.va_list;

alias __builtin_trap = llvm_trap;
alias __builtin_unreachable = llvm_trap;
alias __builtin_frame_address = llvm_frameaddress;
alias __builtin_return_address = llvm_returnaddress;

pragma(inline, true):

void __builtin_prefetch(Hints...)(const void* address, Hints hints) {}
void* __builtin_assume_aligned(Hints...)(const void* address, Hints hints) => cast(void*) address;

// Bits

private alias Sized(string suffix : "") = uint;
private alias Sized(string suffix : "l") = size_t;
private alias Sized(string suffix : "ll") = ulong;

static foreach (suffix; ["", "l", "ll"])
    mixin("int __builtin_clz", suffix, "(T)(T x) => cast(int) llvm_ctlz(cast(Sized!`", suffix, "`) x, true);",
        "int __builtin_ctz", suffix, "(T)(T x) => cast(int) llvm_cttz(cast(Sized!`", suffix, "`) x, true);",
        "int __builtin_popcount", suffix, "(T)(T x) => cast(int) llvm_ctpop(cast(Sized!`", suffix, "`) x);",
        "int __builtin_parity", suffix, "(T)(T x) => __builtin_popcount", suffix, "(x) & 1;",
        "int __builtin_ffs", suffix, "(T)(T x) => x ? __builtin_ctz", suffix, "(x) + 1 : 0;");

ushort __builtin_bswap16(T)(T x) => llvm_bswap(cast(ushort) x);
uint __builtin_bswap32(T)(T x) => llvm_bswap(cast(uint) x);
ulong __builtin_bswap64(T)(T x) => llvm_bswap(cast(ulong) x);

// Arithmetic that says whether the exact result fits. It works on a sign and a magnitude, as the types may all differ.

private ulong magnitude(T)(T x) => x < 0 ? -cast(ulong) x : x;

private bool store(R)(bool isNegative, ulong size, bool isHuge, R* result)
{
    *result = cast(R) (isNegative ? -size : size);
    return isHuge || size > magnitude(isNegative ? R.min : R.max);
}

private bool storeSum(R)(bool isNegative, ulong size, bool otherIsNegative, ulong other, R* result)
{
    if (isNegative == otherIsNegative)
        return store(isNegative, size + other, size + other < size, result);
    return size < other ? store(otherIsNegative, other - size, false, result) : store(isNegative, size - other, false, result);
}

bool __builtin_add_overflow(A, B, R)(A a, B b, R* result) => storeSum(a < 0, magnitude(a), b < 0, magnitude(b), result);
bool __builtin_sub_overflow(A, B, R)(A a, B b, R* result) => storeSum(a < 0, magnitude(a), b > 0, magnitude(b), result);

bool __builtin_mul_overflow(A, B, R)(A a, B b, R* result)
{
    const product = llvm_umul_with_overflow(magnitude(a), magnitude(b));
    return store((a < 0) != (b < 0), product.result, product.overflow, result);
}

static foreach (op; ["add", "sub", "mul"])
    static foreach (form; [["s", ""], ["s", "l"], ["s", "ll"], ["u", ""], ["u", "l"], ["u", "ll"]])
        mixin("bool __builtin_", form[0], op, form[1], "_overflow(A, B, R)(A a, B b, R* result)",
            " => __builtin_", op, "_overflow(cast(R) a, cast(R) b, result);");

// Floating point

int isnan(T)(T x) => x != x;
int finite(T)(T x) => llvm_fabs(x) < T.infinity;
int __builtin_isinf_sign(T)(T x) => (x == T.infinity) - (x == -T.infinity);
int __builtin_isnormal(T)(T x) => finite(x) && llvm_fabs(x) >= T.min_normal;
int __builtin_signbit(T)(T x) => llvm_copysign(T(1), x) < 0;
int __builtin_isgreater(A, B)(A a, B b) => a > b;
int __builtin_isgreaterequal(A, B)(A a, B b) => a >= b;
int __builtin_isless(A, B)(A a, B b) => a < b;
int __builtin_islessequal(A, B)(A a, B b) => a <= b;
int __builtin_islessgreater(A, B)(A a, B b) => a < b || a > b;
int __builtin_isunordered(A, B)(A a, B b) => a != a || b != b;
int __builtin_fpclassify(T)(int nan, int infinite, int normal, int subnormal, int zero, T x)
    => isnan(x) ? nan : !finite(x) ? infinite : x == 0 ? zero : __builtin_isnormal(x) ? normal : subnormal;

alias __builtin_isnan = isnan;
alias __builtin_isfinite = finite;
alias __builtin_isinf = __builtin_isinf_sign;
alias __builtin_signbitf = __builtin_signbit;
alias __builtin_signbitl = __builtin_signbit;

// Atomics. Every order that a caller may ask for is met by the strongest.

private template Bits(T)
{
    static foreach (Integer; imported!"core.internal.traits".AliasSeq!(ubyte, ushort, uint, ulong))
        static if (Integer.sizeof == T.sizeof)
            alias Bits = Integer;
}

private shared(Bits!T)* cell(T)(T* address) => cast(shared(Bits!T)*) address;
private Bits!T bits(T)(T value) => *cast(Bits!T*) &value;
private T from(T)(Bits!T value) => *cast(T*) &value;

T __atomic_load_n(T)(T* address, int order) => from!T(llvm_atomic_load(cell(address)));
void __atomic_load(T, R)(T* address, R* result, int order) { *result = from!R(llvm_atomic_load(cell(address))); }
void __atomic_store_n(T, V)(T* address, V value, int order) { llvm_atomic_store(bits(cast(T) value), cell(address)); }
void __atomic_store(T, V)(T* address, V* value, int order) => __atomic_store_n(address, *value, order);
T __atomic_exchange_n(T, V)(T* address, V value, int order) => from!T(llvm_atomic_rmw_xchg(cell(address), bits(cast(T) value)));
void __atomic_exchange(T, V)(T* address, V* value, T* result, int order) { *result = __atomic_exchange_n(address, *value, order); }
bool __atomic_test_and_set(T)(T* address, int order) => __atomic_exchange_n(cast(ubyte*) address, 1, order) != 0;
void __atomic_clear(T)(T* address, int order) => __atomic_store_n(cast(ubyte*) address, 0, order);
void __atomic_thread_fence()(int order) => llvm_memory_fence();
void __atomic_signal_fence()(int order) => llvm_memory_fence();

bool __atomic_compare_exchange_n(T, V)(T* address, T* expected, V value, int isWeak, int onSuccess, int onFailure)
{
    const outcome = llvm_atomic_cmp_xchg(cell(address), bits(*expected), bits(cast(T) value));
    if (!outcome.exchanged)
        *expected = from!T(outcome.previousValue);
    return outcome.exchanged;
}

bool __atomic_compare_exchange(T, V)(T* address, T* expected, V* value, int isWeak, int onSuccess, int onFailure)
    => __atomic_compare_exchange_n(address, expected, *value, isWeak, onSuccess, onFailure);

static foreach (op; [["add", "+"], ["sub", "-"], ["and", "&"], ["or", "|"], ["xor", "^"]])
    mixin("T __atomic_fetch_", op[0], "(T, V)(T* address, V value, int order = 0)",
        " => from!T(llvm_atomic_rmw_", op[0], "(cell(address), cast(Bits!T) value));",
        "T __atomic_", op[0], "_fetch(T, V)(T* address, V value, int order = 0)",
        " => from!T(cast(Bits!T) (bits(__atomic_fetch_", op[0], "(address, value))", op[1], "cast(Bits!T) value));",
        "alias __sync_fetch_and_", op[0], " = __atomic_fetch_", op[0], ";",
        "alias __sync_", op[0], "_and_fetch = __atomic_", op[0], "_fetch;");

void __sync_synchronize()() => llvm_memory_fence();
T __sync_lock_test_and_set(T, V)(T* address, V value) => __atomic_exchange_n(address, value, 0);
void __sync_lock_release(T)(T* address) => __atomic_store_n(address, 0, 0);
T __sync_val_compare_and_swap(T, E, V)(T* address, E expected, V value)
    => from!T(llvm_atomic_cmp_xchg(cell(address), bits(cast(T) expected), bits(cast(T) value)).previousValue);
bool __sync_bool_compare_and_swap(T, E, V)(T* address, E expected, V value)
    => __sync_val_compare_and_swap(address, expected, value) == cast(T) expected;
