// What an evaluation keeps survives the collection of what it drops.

struct Node { string label; Node* next; }

size_t churn()
{
    Node* kept;
    string[int] labels;
    string text;
    foreach (i; 0 .. 6000)
    {
        text = text ~ "ab";
        if (i % 100 == 0)
        {
            kept = new Node(text[$ - 2 .. $] ~ "c", kept);
            labels[i] = kept.label ~ "d";
        }
    }
    size_t total;
    for (; kept; kept = kept.next) total += kept.label == "abc";
    foreach (label; labels) total += label == "abcd";
    return total;
}

static assert(churn() == 120);
