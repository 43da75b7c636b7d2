//! A workflow as a picture: for the terminal, or as Mermaid or DOT.

use hwcode_core::one_line;
use hwcode_engine::Workflow;
use hwcode_engine::analysis::{Edge, Flow, Way};
use hwcode_engine::definition::Phase;
use serde_json::{Value, json};

use crate::explain::worker;

/// `agent, 2 checks, gate`
fn outline(phase: &Phase) -> String {
    let parts = [
        worker(phase).map(String::from),
        phase.each.as_ref().map(|_| "for each item".into()),
        match phase.checks.len() {
            0 => None,
            1 => Some("1 check".into()),
            count => Some(format!("{count} checks")),
        },
        phase.gate.as_ref().map(|_| "gate".into()),
        (!phase.freeze.is_empty()).then(|| "freeze".into()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Whether a run can take the edge. A phase that only a spent budget leads to runs once, and so never leads to itself.
pub(crate) fn can_be_taken(flow: &Flow<'_>, edge: &Edge<'_>) -> bool {
    let is_entered_otherwise = || edge.to == 0 || flow.edges().any(|it| it.to == edge.to && it.way != Way::Spent);
    edge.way != Way::Spent || edge.from != edge.to || is_entered_otherwise()
}

/// The edges that leave a node, each with its words. Those that would be drawn alike are drawn once.
fn arrows<'f>(flow: &'f Flow<'f>, node: usize) -> Vec<(&'f Edge<'f>, String)> {
    let is_branch = flow.from(node).iter().any(|edge| edge.condition.is_some());
    let mut all: Vec<(&Edge<'_>, String)> = Vec::new();
    for edge in flow.from(node).iter().filter(|edge| can_be_taken(flow, edge)) {
        let label = one_line(&edge.label().unwrap_or_else(|| if is_branch { "else" } else { "" }.into()));
        if !all.iter().any(|(drawn, words)| drawn.to == edge.to && *words == label) {
            all.push((edge, label));
        }
    }
    all
}

pub fn terminal(workflow: &Workflow) -> String {
    let flow = Flow::new(workflow);
    let width = workflow.phases.keys().map(String::len).max().unwrap_or(0);
    let mut lines = Vec::new();
    for (node, (name, phase)) in workflow.phases.iter().enumerate() {
        let mark = if phase.gate.is_some() { '◆' } else { '●' };
        lines.push(format!("{mark} {name:width$}  {}", outline(phase)).trim_end().to_owned());
        let is_straight = |edge: &Edge<'_>| edge.way == Way::Next && edge.to == node + 1;
        let (straight, aside): (Vec<_>, Vec<_>) =
            arrows(&flow, node).into_iter().partition(|(edge, _)| is_straight(edge));
        for (index, (edge, label)) in aside.iter().enumerate() {
            let corner = if straight.is_empty() && index + 1 == aside.len() { '└' } else { '├' };
            let label = if label.is_empty() { String::new() } else { format!(" {label} ") };
            lines.push(format!("{corner}─{label}─▶ {}{}", flow.name(edge.to), if edge.to <= node { " ↑" } else { "" }));
        }
        lines.extend(straight.iter().map(|(_, label)| format!("│ {label}").trim_end().to_owned()));
        lines.push(if straight.is_empty() { "" } else { "▼" }.into());
    }
    lines.push("■ done".into());
    lines.join("\n")
}

/// The phases, and the ends that something leads to.
fn nodes<'f>(flow: &'f Flow<'f>) -> impl Iterator<Item = (usize, Option<&'f Phase>)> {
    let is_drawn = |node: &usize| *node < flow.done() || flow.edges().any(|edge| edge.to == *node);
    (0..flow.done() + 2).filter(is_drawn).map(|node| (node, flow.workflow.phases.get_index(node).map(|(_, it)| it)))
}

pub fn mermaid(workflow: &Workflow) -> String {
    let plain = |c: char| c.is_alphanumeric() || " _-.,'=".contains(c);
    let quoted = |text: &str| {
        text.chars().map(|c| if plain(c) { c.to_string() } else { format!("#{};", u32::from(c)) }).collect::<String>()
    };
    let flow = Flow::new(workflow);
    let mut lines = vec!["flowchart TD".to_owned()];
    for (node, phase) in nodes(&flow) {
        let (name, about) = (flow.name(node), phase.map(outline).unwrap_or_default());
        let text = if about.is_empty() { name.to_owned() } else { format!("{name}<br/>{about}") };
        lines.push(match phase {
            Some(phase) if phase.gate.is_some() => format!("  n{node}{{{{\"{text}\"}}}}"),
            Some(_) => format!("  n{node}[\"{text}\"]"),
            None => format!("  n{node}([\"{text}\"])"),
        });
    }
    for (edge, label) in (0..flow.done()).flat_map(|node| arrows(&flow, node)) {
        let label = if label.is_empty() { label } else { format!("|\"{}\"|", quoted(&label)) };
        lines.push(format!(
            "  n{} {}{label} n{}",
            edge.from,
            if edge.way == Way::Next { "-->" } else { "-.->" },
            edge.to
        ));
    }
    lines.join("\n")
}

pub fn dot(workflow: &Workflow) -> String {
    let flow = Flow::new(workflow);
    let mut lines = vec![format!("digraph \"{}\" {{", workflow.name)];
    for (node, phase) in nodes(&flow) {
        let shape = phase.map_or("oval", |phase| if phase.gate.is_some() { "hexagon" } else { "box" });
        let about = phase.map(|phase| format!("\\n{}", outline(phase))).unwrap_or_default();
        lines.push(format!("  \"{0}\" [shape={shape}, label=\"{0}{about}\"];", flow.name(node)));
    }
    for (edge, label) in (0..flow.done()).flat_map(|node| arrows(&flow, node)) {
        let label = label.replace('\\', "\\\\").replace('"', "\\\"");
        let style = if edge.way == Way::Next { "solid" } else { "dashed" };
        lines.push(format!(
            "  \"{}\" -> \"{}\" [label=\"{label}\", style={style}];",
            flow.name(edge.from),
            flow.name(edge.to)
        ));
    }
    lines.join("\n") + "\n}"
}

pub fn json(workflow: &Workflow) -> Value {
    let flow = Flow::new(workflow);
    let edge = |(edge, label): (&Edge<'_>, String)| json!({ "from": flow.name(edge.from), "to": flow.name(edge.to), "when": label });
    let edges: Vec<_> = (0..flow.done()).flat_map(|node| arrows(&flow, node)).map(edge).collect();
    json!({ "name": workflow.name, "phases": workflow.phases.keys().collect::<Vec<_>>(), "edges": edges })
}
