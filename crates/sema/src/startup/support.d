/// What start-up and teardown need at run time, on the C library alone. All of it is templates, so it is in a program
/// only if that uses it. Callbacks are `void function()`, passed as `void*`.
module __martite_startup;

import ldc.attributes : assumeUsed, hidden, section;
import ldc.intrinsics;

private extern (C) nothrow @nogc
{
    void* malloc(Word);
    void free(void*);
    void abort();
    int usleep(uint);
    int sched_yield();
    int dprintf(int, const(char)*, ...);
    void _d_assert_msg(immutable(char)[], immutable(char)[], uint);
    int __cxa_atexit(void*, void*, void*);
    int __cxa_thread_atexit_impl(void*, void*, void*);
    extern __gshared ubyte __dso_handle;
}

private alias Word = typeof(int.sizeof);

version (D_ModuleInfo)
    private enum hasRuntime = is(ModuleInfo);
else
    private enum hasRuntime = false;

private template spin()
{
    shared Word isHeld;

    void lock() nothrow @nogc
    {
        while (llvm_atomic_rmw_xchg(&isHeld, Word(1), AtomicOrdering.Acquire))
            sched_yield();
    }

    void unlock() nothrow @nogc => llvm_atomic_store(Word(0), &isHeld, AtomicOrdering.Release);
}

// A guard is a word: unbuilt, built, or the address of the thread that is building its variable.

private enum : Word { unbuilt, built }

private template thisThread()
{
    shared(Word)* awaitedGuard;

    Word id() nothrow @nogc => cast(Word) &awaitedGuard;
}

/// Whether this thread holds the guard, or what its holder waits for, and so on.
private bool waitsForThisThread()(shared(Word)* guard) nothrow @nogc
{
    for (; guard; guard = *cast(shared(Word)**) *guard)
    {
        if (*guard <= built || *guard == thisThread!().id)
            return *guard > built;
    }
    return false;
}

pragma(inline, true) bool isBuilt()(void* guard) @trusted nothrow @nogc
    => llvm_atomic_load(cast(shared(Word)*) guard, AtomicOrdering.Acquire) == built;

/// Waits for any other thread, and says whether this one must build the variable.
bool enter()(void* address, immutable(char)[] complaint, immutable(char)[] file, uint line) @trusted nothrow @nogc
{
    auto guard = cast(shared(Word)*) address;
    for (uint pause = 1;; pause = pause < 1000 ? pause * 2 : pause)
    {
        spin!().lock();
        const state = *guard, isStuck = waitsForThisThread(guard);
        thisThread!().awaitedGuard = state > built && !isStuck ? guard : null;
        if (state == unbuilt)
            llvm_atomic_store(thisThread!().id, guard);
        spin!().unlock();
        if (state <= built)
            return state == unbuilt;
        if (isStuck)
            report(complaint, file, line);
        usleep(pause);
    }
}

private void report()(immutable(char)[] complaint, immutable(char)[] file, uint line) nothrow @nogc
{
    static if (hasRuntime)
        _d_assert_msg(complaint, file, line);
    else
        dprintf(2, "%s(%u): %s\n", file.ptr, line, complaint.ptr);
    abort();
}

/// Gives up the guard, if this thread still holds it.
void leave()(void* address, bool isDone) @trusted nothrow @nogc
{
    auto guard = cast(shared(Word)*) address;
    spin!().lock();
    if (*guard == thisThread!().id)
        llvm_atomic_store(Word(isDone ? built : unbuilt), guard);
    spin!().unlock();
}

// With druntime, destructors must run before its collector ends, which is before the C library's exit handlers do.
// So each executable or shared library keeps its own lists, and has a ModuleInfo that works through them.

private struct Task
{
    Task* next;
    /// Null in the mark that a module leaves before its own variables.
    void function() run;
}

private template list(immutable(char)[] name)
{
    static if (name == "threadExits")
        @hidden Task* top;
    else
        @hidden __gshared Task* top;

    @hidden void push(void* callback) nothrow @nogc
    {
        auto task = cast(Task*) malloc(Task.sizeof);
        if (!task)
            abort();
        spin!().lock();
        *task = Task(top, cast(void function()) callback);
        top = task;
        spin!().unlock();
        // This use brings the ModuleInfo into the object.
        cast(void) llvm_atomic_load(cast(shared(Word)*) &image!().reference, AtomicOrdering.Monotonic);
    }

    /// Says whether it has stopped at a mark.
    @hidden bool runToMark()
    {
        while (true)
        {
            spin!().lock();
            auto task = top;
            top = task ? task.next : null;
            spin!().unlock();
            auto run = task ? task.run : null;
            const isTask = task !is null;
            free(task);
            if (!run)
                return isTask;
            run();
        }
    }

    @hidden void runAll()
    {
        while (runToMark()) {}
    }
}

private alias exits(bool perThread) = list!(perThread ? "threadExits" : "exits");

private template image()
{
    struct Info
    {
        uint flags, index;
        void function() threadDestructor, constructor, destructor;
        char[18] name;
    }

    // druntime constructs a standalone module before those that it orders, and destroys it after them.
    enum uint standalone = 0x4, threadDestructor = 0x10, constructor = 0x20, destructor = 0x40, current = 0x8000_0000;

    @hidden __gshared Info info = Info(standalone | threadDestructor | constructor | destructor | current, 0,
        &exits!true.runAll, &runScheduled, &exits!false.runAll, "__martite_startup\0");
    @hidden @assumeUsed @section("__minfo") __gshared Info* reference = &info;

    @hidden void runScheduled()
    {
        Task* reversed;
        for (auto top = &list!"scheduled".top; *top;)
        {
            auto task = *top;
            *top = task.next;
            task.next = reversed;
            reversed = task;
        }
        list!"scheduled".top = reversed;
        list!"scheduled".runAll();
    }
}

/// The loader calls this in order of priority, and druntime runs the callbacks in that order once it has started.
@hidden void schedule()(void* callback) => list!"scheduled".push(callback);

@hidden void atExit(bool perThread)(void* callback) @trusted nothrow @nogc
{
    static if (hasRuntime)
        exits!perThread.push(callback);
    else
    {
        static if (perThread)
            alias register = __cxa_thread_atexit_impl;
        else
            alias register = __cxa_atexit;
        if (register(callback, null, &__dso_handle) != 0)
            abort();
    }
}

@hidden void mark(bool perThread)() => exits!perThread.push(null);
@hidden void destroyToMark(bool perThread)() => cast(void) exits!perThread.runToMark();
