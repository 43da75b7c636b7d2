#!/usr/bin/env python3
"""Measures what an agent adds around the model, for hwcode and its peers side by side. Linux only.

    cargo build --release
    npm install --prefix /tmp/peers @earendil-works/pi-coding-agent @openai/codex opencode-ai
    bench/overhead.py --peers /tmp/peers

Pi needs Node.js 22.19 or newer on PATH. The model is a script that answers at once, so every figure is the agent's
own. The floor is this machine with no agent: an empty process for a launch, a bare round trip on loopback with
requests of hwcode's sizes for a step, and `bash -c echo` on top of that for a shell step.
"""

import json
import statistics
from collections import defaultdict
from contextlib import ExitStack

from rig import agents
from rig.checks import Failed
from rig.options import existing, parse_and_isolate, parser_for, positive, scratch
from rig.trials import Desk, Figures

FLOOR = "floor"
# By figure, then by agent.
Medians = dict[str, dict[str, float]]


def measure(desks: list[Desk], runs: int) -> Medians:
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def keep(name: str, figures: Figures) -> None:
        for figure, value in figures.items():
            samples[figure][name].append(value)

    # The agents take turns, so that a noisy minute is noisy for all. Round 0 only warms caches.
    for round_number in range(runs + 1):
        for desk in desks:
            try:
                figures = desk.launch()
                if round_number:
                    keep(desk.agent.name, figures | desk.reads() | desk.commands())
                    keep(FLOOR, desk.floor() if desk is desks[0] else {})
            except Failed as failure:
                raise SystemExit(f"{desk.agent.name} was not measured: {failure}") from None
    return {
        figure: {name: statistics.median(values) for name, values in row.items()} for figure, row in samples.items()
    }


def table(title: str, names: list[str], medians: Medians) -> str:
    rows = [[title, *names], ["---", *["---:"] * len(names)]]
    for figure, row in medians.items():
        decimals = 2 if figure.endswith("ms") else 1 if figure.endswith("MiB") else 0
        rows.append([figure, *(f"{row[name]:,.{decimals}f}" if name in row else "" for name in names)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--peers", type=existing, help="where the peers are installed; without it, hwcode runs alone")
    parser.add_argument("--only", nargs="+", choices=agents.PEERS, default=list(agents.PEERS), help="these peers")
    parser.add_argument("--steps", type=positive, default=200, help="tool calls in a trial (default: 200)")
    parser.add_argument("--runs", type=positive, default=3, help="trials of each kind (default: 3)")
    options = parse_and_isolate(parser)
    chosen = [agents.hwcode(options.hwcode)]
    if options.peers:
        chosen += [agents.PEERS[name](options.peers / "node_modules") for name in options.only]
    with scratch() as folder, ExitStack() as stack:
        desks = [stack.enter_context(Desk(agent, folder / agent.name, options.steps)) for agent in chosen]
        medians = measure(desks, options.runs)
    title = f"Median of {options.runs} runs of {options.steps} steps"
    print(table(title, [*(agent.name for agent in chosen), FLOOR], medians))
    if options.json:
        options.json.write_text(json.dumps(medians, indent=1))


if __name__ == "__main__":
    main()
