module imports.kit.part;

struct Part {}
