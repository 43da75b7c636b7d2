//! One phase of a workflow file.

use hwcode_core::did_you_mean;
use hwcode_guard::Ceiling;

use super::extend::WORK;
use super::find::LARGEST_FILE;
use super::reader::{Keys, Reader};
use super::sources::locate;
use super::yaml::{Node, Shape};
use super::{Allow, Each, Fields, Gate, Phase, Route, Target, Work, vocabulary};

const COMMAND_SECONDS: u64 = 3600;

impl Reader<'_> {
    pub(super) fn read_phase(&mut self, node: &Node, following: Target) -> Phase {
        let keys = self.keys(node, vocabulary::PHASE);
        if let Some(key) = keys.key("insert") {
            self.problem(key, "`insert` has no effect here", "it places a new phase in a workflow that has `extends`");
        }
        let work = self.work(&keys);
        let checks = keys.get("checks").map(|node| self.checks(node)).unwrap_or_default();
        let after = keys.get("after").map(|node| self.named_checks(node)).unwrap_or_default();
        let again_last = self.again(&keys);
        Phase {
            again_last,
            keeps_finished: again_last,
            found: self.given_by(checks.iter().chain(&after), &keys),
            after,
            description: keys.get("description").map(|node| self.text(node)).unwrap_or_default(),
            each: keys.get("each").map(|node| self.each(node)),
            allow: keys.get("allow").map(|node| self.allow(node)).unwrap_or_default(),
            outputs: self.outputs(&keys, &work),
            checks,
            on_fail: keys.get("on_fail").map(|node| self.on_fail(node)),
            gate: keys.get("gate").map(|node| self.gate(node)),
            freeze: self.globs(keys.get("freeze"), None),
            freeze_except: self.globs(keys.get("freeze_except"), Some("scope")),
            next: match keys.get("next") {
                Some(node) => self.next(node),
                None => vec![Route { condition: None, to: following }],
            },
            budget: keys.get("budget").map(|node| self.budget(node)).unwrap_or_default(),
            work,
        }
    }

    fn work(&mut self, keys: &Keys<'_>) -> Work {
        let mut kinds = WORK.iter().filter_map(|&kind| Some((kind, keys.key(kind)?, keys.get(kind)?)));
        let first = kinds.next();
        let kind = first.map_or("", |(kind, ..)| kind);
        for (other, key, _) in kinds {
            self.problem(key, format!("this phase has both `{kind}` and `{other}`"), "split it into two phases");
        }
        let for_agent = (matches!(kind, "prompt" | "template"), "`prompt` or `template`");
        let for_command = (kind == "run", "`run`");
        for (name, (fits, owner)) in
            [("model", for_agent), ("context", for_agent), ("secrets", for_command), ("timeout", for_command)]
        {
            if let Some(key) = keys.key(name).filter(|_| !fits) {
                self.problem(
                    key,
                    format!("`{name}` has no effect here"),
                    format!("it belongs to a phase with {owner}"),
                );
            }
        }
        match first {
            None => Work::None,
            Some(("ask", ..)) => Work::Form,
            Some(("run", _, node)) => Work::Command {
                script: self.command(node, None),
                secrets: keys.get("secrets").map(|node| self.texts(node, Self::secret)).unwrap_or_default(),
                seconds: keys.get("timeout").and_then(|node| self.seconds(node)).unwrap_or(COMMAND_SECONDS),
            },
            Some((kind, _, node)) => Work::Agent {
                prompt: if kind == "prompt" { self.template(node, None) } else { self.template_file(node) },
                model: keys.get("model").map(|node| self.text(node)),
                fresh: keys.get("context").is_some_and(|node| {
                    self.word(node, "context", &[("fresh", true), ("shared", false)]).unwrap_or_default()
                }),
            },
        }
    }

    fn template_file(&mut self, node: &Node) -> String {
        let name = self.text(node);
        if node.scalar().is_none() || self.included > LARGEST_FILE {
            return String::new();
        }
        match self.files.template(&name, locate(&self.sources, node.span.start).0) {
            Ok(text) => {
                if text.trim().is_empty() {
                    self.problem(node, format!("`{name}` is empty"), "write the phase's prompt in it");
                }
                self.included += text.len();
                if self.included > LARGEST_FILE {
                    self.problem(
                        node,
                        "the workflow's templates pass 1 MB here",
                        "let the agent read long files itself",
                    );
                }
                self.inspect_template(node, &text, None);
                text
            }
            Err(why) => {
                self.problem(node, format!("cannot read the template `{name}`"), why);
                String::new()
            }
        }
    }

    fn secret(&mut self, node: &Node) -> String {
        let name = self.text(node);
        if name.starts_with(|first: char| first.is_ascii_digit())
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            self.problem(node, format!("`{name}` cannot name a variable"), "give its name alone, such as NPM_TOKEN");
        }
        name
    }

    fn outputs(&mut self, keys: &Keys<'_>, work: &Work) -> Fields {
        if let (Some(key), Work::None | Work::Form) = (keys.key("outputs"), work) {
            self.problem(key, "nothing gives these outputs", "they come from `prompt`, `template` or `run`");
        }
        if let (Some(form), Work::Form) = (keys.get("ask"), work) {
            if matches!(form.shape, Shape::Null) {
                self.problem(form, "this form has no field", "add one, such as `title: text`");
            }
            return self.fields(form, true);
        }
        let Some(node) = keys.get("outputs") else { return Fields::new() };
        self.fields(node, false)
    }

    fn each(&mut self, node: &Node) -> Each {
        match &node.shape {
            Shape::List(items) => Each::Items(items.iter().map(Node::to_json).collect()),
            _ => Each::Expression(self.expression(node)),
        }
    }

    fn again(&mut self, keys: &Keys<'_>) -> bool {
        let Some(node) = keys.get("again") else { return false };
        if keys.get("each").is_none() {
            self.problem(node, "`again` has no effect here", "it belongs to a phase with `each`");
        }
        self.word(node, "`again`", &[("last", true), ("all", false)]).unwrap_or_default()
    }

    fn allow(&mut self, node: &Node) -> Allow {
        let keys = self.keys(node, vocabulary::ALLOW);
        Allow {
            write: self.globs(keys.get("write"), Some("scope")),
            git: keys.get("git").is_some_and(|node| self.boolean(node)),
            network: keys.get("network").and_then(|node| self.network(node)),
            tools: keys.get("tools").map(|node| self.texts(node, Self::tool)),
        }
    }

    pub(super) fn network(&mut self, node: &Node) -> Option<Ceiling> {
        if matches!(node.shape, Shape::List(_)) || node.scalar().is_some_and(|text| text.contains('.')) {
            return Some(Ceiling::Hosts(self.texts(node, Self::host)));
        }
        self.word(node, "network", &[("none", Ceiling::None), ("local", Ceiling::Local), ("any", Ceiling::Any)])
    }

    fn host(&mut self, node: &Node) -> String {
        let host = self.text(node).to_lowercase();
        if !host.chars().all(|c| c.is_ascii_alphanumeric() || ".-*:".contains(c)) {
            self.problem(node, format!("`{host}` is not a host"), "give the name alone, such as example.com");
        }
        host
    }

    pub(super) fn tool(&mut self, node: &Node) -> String {
        let name = self.text(node);
        if node.scalar().is_some() && !self.registry.knows_tool(&name) {
            let meant =
                if ["bash", "sh", "run", "exec"].contains(&name.to_lowercase().as_str()) { "shell" } else { &name };
            self.problem(node, format!("there is no tool `{name}`"), did_you_mean(meant, self.registry.tool_names()));
        }
        name
    }

    pub(super) fn on_fail(&mut self, node: &Node) -> Target {
        let target = self.target(node);
        if target == Target::Done {
            self.problem(node, "a failure cannot complete the run", "name a phase, or `failed`");
        }
        target
    }

    fn gate(&mut self, node: &Node) -> Gate {
        let usual = format!("Approve `{}`?", self.phase);
        if let Some(text) = node.scalar() {
            let word = text.to_lowercase();
            if matches!(word.as_str(), "no" | "false" | "off" | "none") {
                self.problem(node, format!("this gate would ask \"{text}\""), "for no gate, leave `gate` out");
            }
            let ask = if matches!(word.as_str(), "yes" | "true" | "on") { usual } else { self.template(node, None) };
            return Gate { ask, ..Gate::default() };
        }
        let keys = self.keys(node, vocabulary::GATE);
        if let (Some(_), Some(changes)) = (keys.get("show"), keys.get("changes")) {
            self.problem(changes, "this gate has both `show` and `changes`", "keep one of them");
        }
        Gate {
            ask: match keys.get("ask") {
                Some(node) => self.template(node, None),
                None => usual,
            },
            show: self.globs(keys.get("show"), None),
            may_change: self.globs(keys.get("may_change"), None),
            changes: self.globs(keys.get("changes"), None),
        }
    }

    fn next(&mut self, node: &Node) -> Vec<Route> {
        let Shape::List(entries) = &node.shape else {
            return vec![Route { condition: None, to: self.target(node) }];
        };
        if entries.is_empty() {
            self.problem(node, "`next` leads nowhere", "name a phase, `done` or `failed`");
        }
        let mut routes = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            let route = self.route(entry);
            match (&route.condition, index + 1 == entries.len()) {
                (Some(_), true) => {
                    self.problem(entry, "the last route must have no `if`", "add `- to: PHASE` for every other case");
                }
                (None, false) => self.problem(entry, "the routes after this one are never taken", "give it an `if`"),
                _ => {}
            }
            routes.push(route);
        }
        routes
    }

    fn route(&mut self, node: &Node) -> Route {
        if node.scalar().is_some() {
            return Route { condition: None, to: self.target(node) };
        }
        let keys = self.keys(node, vocabulary::ROUTE);
        if keys.get("to").is_none() {
            self.problem(node, "this route has no `to`", "add `to: PHASE`");
        }
        Route {
            condition: keys.get("if").map(|node| self.expression(node)),
            to: keys.get("to").map_or(Target::Failed, |node| self.target(node)),
        }
    }
}
