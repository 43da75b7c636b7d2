"""`grep` and `glob` beside ripgrep, which also says what they must find."""

import shlex

from rig.checks import require
from rig.figures import FILES, scene
from rig.stage import Agent, Stage
from rig.trees import enter_repository
from rig.wire import Reply, call

RG = "rg --no-config --hidden -g !.git"
# The tools give this many lines at most.
MOST = 200


def compare(agent: Agent, action: str, reply: Reply, arguments: str) -> None:
    stage, name = agent.stage, f"rg {arguments}"
    theirs = stage.other(f"{RG} {arguments}", name)
    ours = agent.steps(action, reply, "", beside=name).splitlines()
    found = [line for line in ours if (stage.project / line.partition(":")[0][:200]).is_file()]
    wanted = min(theirs.count("\n"), MOST)
    require(wanted and len(found) == wanted, f"{action} gave {len(found)} lines, and ripgrep {wanted}: {ours[-1]}")


@scene("tools.search", FILES)
def search(stage: Stage) -> None:
    enter_repository(stage)
    # Whoever came first would otherwise read the files from the disk.
    stage.execute([*RG.split(), "needle_7"])
    agent = Agent(stage)
    patterns = {
        "a rare word": "needle_7_in",
        "a common word": "return",
        "a rare pattern": "needle_[0-9]+_in_the_hay",
        "a common pattern": r"\w+_lock\(&\w+",
        "a pattern with no literal": r"^[a-z]{6}_\d_[a-z]{2}_",
    }
    for kind, pattern in patterns.items():
        compare(agent, f"grep, {kind}", call("grep", pattern=pattern), f"-n {shlex.quote(pattern)}")
    compare(agent, "grep, in any case", call("grep", pattern="NEEDLE_7_IN", ignore_case=True), "-ni NEEDLE_7_IN")
    compare(agent, "grep, in some files", call("grep", pattern="needle_7", glob="*.txt"), "-n -g *.txt needle_7")
    compare(agent, "glob, a rare name", call("glob", pattern="needle.*"), "--files -g needle.*")
    compare(agent, "glob, a common name", call("glob", pattern="*.c"), "--files -g *.c")
    agent.end()
