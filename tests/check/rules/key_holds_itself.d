struct Key { Key inner; bool opEquals(ref const Key) const => true; } // error: circular-reference
int[Key] table;
