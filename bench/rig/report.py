"""Prints the figures, and picks out the slowest rows and those that grow faster than their job."""

from .figures import SIZES, Cell, Results, Row
from .wire import Json

# Ten times the input may cost this many times the processor time, which leaves room for caches and sorting.
LINEAR, FLAT = 15, 3
# Less than this is noise.
NOTICEABLE_MS = 10
SLOWEST = 15
NAME_WIDTH, CELL_WIDTH = 58, 25


def number(ms: float) -> str:
    return f"{ms:,.0f}" if ms >= 100 else f"{ms:.1f}"


def figures(cell: Cell | None) -> str:
    return f"{number(cell.wall_ms):>8} {number(cell.cpu_ms):>8} {cell.mib:5.0f}" if cell else ""


def line(name: str, columns: list[str], rest: str = "") -> str:
    return (f"{name[:NAME_WIDTH]:{NAME_WIDTH}}" + "".join(f"{it:>{CELL_WIDTH}}" for it in columns) + rest).rstrip()


def largest(row: Row) -> Cell:
    return next(row.cells[size] for size in reversed(SIZES) if size in row.cells)


def growth(row: Row) -> float | None:
    if "tenth" not in row.cells or "large" not in row.cells:
        return None
    return row.cells["large"].cpu_ms / max(row.cells["tenth"].cpu_ms, 0.1)


def grows_too_fast(row: Row) -> bool:
    times = growth(row)
    return bool(times and times > (FLAT if row.is_flat else LINEAR) and largest(row).cpu_ms > NOTICEABLE_MS)


def remarks(results: Results, row: Row) -> str:
    text = f"  x{times:.1f}" if (times := growth(row)) else ""
    if other := results.rows.get((row.scene, row.beside)):
        ours, theirs = largest(row), largest(other)
        shares = f"{ours.wall_ms / theirs.wall_ms:.2f} and {ours.cpu_ms / theirs.cpu_ms:.2f}"
        text += f"  {shares} times `{row.beside}`"
    return text


def print_heading() -> None:
    print("Each size has the median wall time and the mean processor time in ms, and hwcode's peak memory in MiB.")
    print("xN is the growth in processor time from a tenth of the large input to all of it.")


def print_scene(results: Results, scene: str) -> None:
    print("\n" + line(scene, [results.inputs.get(scene, {}).get(size, "") for size in SIZES]))
    for row in results.rows.values():
        if row.scene == scene:
            print(line(f"  {row.action}", [figures(row.cells.get(size)) for size in SIZES], remarks(results, row)))
    for figure, values in results.notes.get(scene, {}).items():
        print(line(f"  {figure}", [values.get(size, "") for size in SIZES]))


def print_summary(results: Results) -> None:
    others = {(row.scene, row.beside) for row in results.rows.values()}
    ours = [row for key, row in results.rows.items() if key not in others]
    ours.sort(key=lambda row: -largest(row).wall_ms)
    lists = {
        "The slowest": ours[:SLOWEST],
        "Grow faster than their input": [row for row in ours if grows_too_fast(row) and not row.is_flat],
        "Grow, although their job does not": [row for row in ours if grows_too_fast(row) and row.is_flat],
    }
    for title, rows in lists.items():
        print(f"\n{title}:" + ("" if rows else " none"))
        for row in rows:
            print(f"  {row.scene:22}" + line(row.action, [figures(largest(row))], remarks(results, row)))
    for failure in results.failures:
        print(f"\nFAILED {failure}")


def as_json(results: Results) -> Json:
    rows = [
        {"scene": row.scene, "action": row.action, "growth": growth(row), "grows_too_fast": grows_too_fast(row)}
        | {size: {"wall_ms": it.wall_ms, "cpu_ms": it.cpu_ms, "mib": it.mib} for size, it in row.cells.items()}
        for row in results.rows.values()
    ]
    return {"inputs": results.inputs, "rows": rows, "notes": results.notes, "failures": results.failures}
