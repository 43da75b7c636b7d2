"""Knowledge among many topics: the commands, the screen, the two tools, the launch, the prompt and recall."""

import json

from rig.figures import TOPICS, scene
from rig.inputs import labelled_topics, many_topics, teach
from rig.screen import ESCAPE, Screen, lacks
from rig.stage import Agent, Stage, rounds
from rig.wire import call


def recall(stage: Stage) -> None:
    agent = Agent(stage, "exec --quiet 'Remember: we install packages with pnpm'")
    hits: dict[str, list[bool]] = {"all": [], "English": [], "Chinese": []}
    for topic in labelled_topics():
        for query in topic.queries:
            found = agent.step("hwcode_knowledge_lookup", call("hwcode_knowledge_lookup", query=query), "")
            for group in ("all", "English" if query.isascii() else "Chinese"):
                hits[group].append(f"## {topic.title} [" in found)
    agent.do(call("hwcode_knowledge_lookup", query="alembic migration"), "## Adding a migration")
    for group, found_it in hits.items():
        stage.note(f"recall at 3, model-labelled, {group}", f"{sum(found_it) / len(found_it):.0%} of {len(found_it)}")
    agent.step(
        "hwcode_knowledge_remember",
        call("hwcode_knowledge_remember", rule="We install packages with pnpm"),
        "Remembered",
    )
    agent.end()


@scene("commands.knowledge", TOPICS)
def among_many(stage: Stage) -> None:
    many_topics(stage)
    stage.look("knowledge list", "topic")
    items = json.loads(stage.look("knowledge list --json", "Adding a migration"))
    topic = next(item["id"] for item in items if "Adding a migration" in json.dumps(item))
    stage.look(f"knowledge show {topic}", "autogenerate", name="knowledge show")
    stage.look("knowledge search alembic migration", "Adding a migration")
    stage.look("knowledge status", "tokens")
    stage.change("knowledge remember Indent Python files with tabs", "Remembered", name="knowledge remember")
    conflict = "Indent Python files with yapf"
    teach(stage, {conflict: [{"kind": "rule", "text": conflict}]})
    stage.change("knowledge review", "may conflict", name="knowledge review, of one session")
    stage.look("knowledge pending", "yapf")
    held = json.loads(stage.run("knowledge pending --json"))[0]["id"]
    stage.change(f"knowledge resolve {held} accept", "", name="knowledge resolve")
    stage.look("knowledge history", f"settled {held}")
    stage.change("knowledge rollback", "generation")

    screen = Screen(stage).takes_a_key(flat=True)
    screen.enter("/knowledge", "  topic  ").do(ESCAPE, lacks("Esc closes"))
    screen.enter("/knowledge search alembic migration", "Adding a migration", "/knowledge search")
    screen.do(ESCAPE, lacks("Esc closes")).quit()

    prompts = {}
    for _ in rounds():
        for name, option in (("exec, to the first request", ""), ("the same, with knowledge off", "false")):
            agent = Agent(stage, f"exec --quiet --set knowledge.enabled={option or 'true'} go", name, flat=True)
            prompts[option] = len(agent.request.history[0]["content"].encode())
            agent.end()
    stage.note("share of the system prompt, bytes", prompts[""] - prompts["false"])
    recall(stage)
    stage.change(f"knowledge forget {topic}", "forgotten", name="knowledge forget")
