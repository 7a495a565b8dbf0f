// `null` beside an array is an element if it can be one.
bool check()
{
    string[] words = ["a"];
    words ~= null;
    assert(words.length == 2 && words[1] is null);
    assert((words ~ null).length == 3 && (null ~ words)[1] == "a");
    words ~= [];
    assert(words.length == 2);

    int[] numbers = [1];
    assert(numbers ~ null == [1]);

    typeof(null) nothing;
    assert(nothing != "a" && "" == nothing);
    return true;
}

static assert(check());
void main() { assert(check()); }
