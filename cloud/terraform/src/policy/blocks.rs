//! Blocks that run programs, make requests, or decide where state and credentials go.

use super::tree::Node;
use super::{Checker, Module, Parsed, Rule};

/// Arguments of a provider or a backend that choose another server, or another identity.
const REDIRECTING: [&str; 14] = [
    "endpoint",
    "proxy",
    "address",
    "host",
    "url",
    "conn_str",
    "insecure",
    "ca_bundle",
    "profile",
    "credentials",
    "assume_role",
    "impersonate",
    "_file",
    "_path",
];
/// What tells one state from another, across the backends.
const STATE_NAMES: [&str; 10] = [
    "bucket",
    "storage_account_name",
    "container_name",
    "prefix",
    "key",
    "path",
    "schema_name",
    "namespace",
    "secret_suffix",
    "address",
];

/// Each block that a provider serves: its kind, its type and its body.
pub(super) fn served(top: &Node) -> impl Iterator<Item = (&'static str, &str, &Node)> {
    let scopes = std::iter::once(top).chain(top.labelled("check").map(|(_, body)| body));
    scopes.flat_map(|scope| {
        ["resource", "data", "ephemeral", "action"].into_iter().flat_map(move |kind| {
            let of_type = move |(name, all)| Node::fields(all).map(move |(_, body)| (kind, name, body));
            scope.labelled(kind).flat_map(of_type)
        })
    })
}

impl Checker<'_> {
    pub(super) fn blocks(&mut self, module: &Module, file: &Parsed) {
        let (path, top) = (file.path, &file.document.top);
        for body in served(top).map(|(_, _, body)| body).chain(top.all("removed")) {
            for (name, node) in body.labelled("provisioner") {
                let message = format!("provisioner `{name}` acts outside the plan; use a resource, or user data");
                self.refuse(Rule::Provisioners, path, node.line, message);
            }
        }
        for (kind, name, body) in served(top) {
            let backend = body.get("backend").filter(|_| name == "terraform_remote_state");
            if matches!(name, "external" | "local_command") {
                self.refuse(Rule::External, path, body.line, format!("{kind} `{name}` runs a program"));
            } else if name == "http" || backend.and_then(Node::literal) == Some("http") {
                self.refuse(Rule::Http, path, body.line, format!("{kind} `{name}` can send anything anywhere"));
            } else if backend.is_some() {
                self.programs(path, body, "exec");
                self.caution(path, body.line, "it reads another configuration's state".into());
            } else if name.starts_with("helm_") {
                self.programs(path, body, "postrender");
            }
            self.file_arguments(module, path, name, body);
        }
        for (name, body) in top.labelled("provider") {
            self.programs(path, body, "exec");
            self.computed_cluster(path, body);
            self.redirections(path, &format!("provider `{name}`"), body);
        }
        for settings in top.all("terraform") {
            settings.all("encryption").for_each(|encryption| self.programs(path, encryption, "external"));
            if module.key.is_empty() {
                self.backend(file, settings);
            }
        }
    }

    fn programs(&mut self, path: &str, body: &Node, block: &str) {
        body.walk(&mut |key, node| {
            if key == block {
                self.refuse(Rule::External, path, node.line, format!("`{block}` runs a program"));
            }
        });
    }

    /// Helm takes its cluster as a value, so an `exec` can come from elsewhere, or have a computed name.
    fn computed_cluster(&mut self, path: &str, provider: &Node) {
        let is_computed = |(key, _): (&str, &Node)| key.is_empty() || key.contains('{');
        for node in provider.all("kubernetes").filter(|it| !it.text.is_empty() || it.fields().any(is_computed)) {
            let message = "`kubernetes` is computed, so it could hold an `exec`; write out its arguments here";
            self.refuse(Rule::External, path, node.line, message.into());
        }
    }

    fn redirections(&mut self, path: &str, whose: &str, body: &Node) {
        body.walk(&mut |key, node| {
            let is_harmless = key.starts_with("skip_") || key.ends_with("path_style");
            if !is_harmless && REDIRECTING.iter().any(|word| key.contains(word)) {
                let value = node.literal().map_or(String::new(), |value| format!(" to {value:.200}"));
                let message = format!("{whose} sets `{key}`{value}, which decides where it connects, or as whom");
                self.caution(path, node.line, self.policy.redactor.redact(&message).into_owned());
            }
        });
    }

    fn backend(&mut self, file: &Parsed, settings: &Node) {
        let hosted = settings.all("cloud").map(|body| ("cloud", body));
        let given = std::mem::take(&mut self.backend_config);
        for (name, body) in settings.labelled("backend").chain(hosted) {
            let why = match name {
                "inmem" => Some("keeps no state"),
                "cloud" | "remote" => Some("runs plans elsewhere, where their files cannot be verified"),
                _ => None,
            };
            if let Some(why) = why {
                self.refuse(
                    Rule::Backend,
                    file.path,
                    body.line,
                    format!("backend `{name}` {why}; use one such as `s3`"),
                );
                continue;
            }
            let given = given.iter().map(|(path, document)| (path.as_str(), &document.top));
            let layers: Vec<(&str, &Node)> = [(file.path, body)].into_iter().chain(given).collect();
            for (path, layer) in &layers {
                self.programs(path, layer, "exec");
                self.redirections(path, &format!("backend `{name}`"), layer);
            }
            let value = |key: &str| {
                let node = layers.iter().rev().find_map(|(_, layer)| layer.get(key))?;
                Some(node.literal().unwrap_or("(computed)").to_owned())
            };
            if !file.is_shadowed {
                let place: Vec<_> = STATE_NAMES.into_iter().filter_map(value).collect();
                let backend = format!("{name} {}", place.join("/")).replace(char::is_control, " ");
                self.report.backend = Some(backend).filter(|_| name != "local");
                self.report.state_path = value("path");
                self.report.workspaces_path = value("workspace_dir");
            }
        }
        self.backend_config = given;
    }
}
