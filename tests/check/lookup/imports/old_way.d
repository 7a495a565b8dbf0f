module imports.old_way;

deprecated public import imports.new_way : Moved;
