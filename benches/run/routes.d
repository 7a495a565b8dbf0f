// Containers: shortest paths with a heap, an associative array and growing slices.
import std.container : BinaryHeap;
import std.stdio : writeln;

struct Cell { short row, column; }
struct Visit { int cost; Cell cell; }

enum side = 700;

Cell[] neighbours(Cell cell)
{
    Cell[] found;
    static foreach (step; [[0, 1], [1, 0], [0, -1], [-1, 0]])
        if (uint(cell.row + step[0]) < side && uint(cell.column + step[1]) < side)
            found ~= Cell(cast(short)(cell.row + step[0]), cast(short)(cell.column + step[1]));
    return found;
}

void main()
{
    int[Cell] best;
    auto queue = BinaryHeap!(Visit[], "a.cost > b.cost")([Visit()]);
    while (!queue.empty)
    {
        const visit = queue.front;
        queue.removeFront();
        if (visit.cell in best)
            continue;
        best[visit.cell] = visit.cost;
        foreach (next; neighbours(visit.cell))
            if (next !in best)
                queue.insert(Visit(visit.cost + 1 + (next.row * 31 + next.column * 17) % 9, next));
    }
    writeln(best[Cell(side - 1, side - 1)]);
}
