// flags: -wi

static if (true)
    extern (C):
    static if (false) int one;
    else int other; // warning: dangling-else
