//! From a decision to what the kernel enforces, so that a script is held as a plain command is.

use std::path::{Path, PathBuf};

use hwcode_sandbox::{Globs, Hold, Layer, Network, Policy, Restraints, Scope, host_matches};

use super::{Door, READ_ONLY};
use crate::address::local_port;
use crate::{Ceiling, Grant, Preset, Rule, runs_later};

impl Door<'_> {
    /// The rights are applied again here, so a grant from before they narrowed cannot lift them.
    pub fn policy(&self, grant: &Grant) -> Policy {
        if let Some(network) = &grant.service {
            return self.service_policy(network, &grant.registries);
        }
        let mut policy = Policy::new(self.rights.root.clone(), self.rights.scope.clone());
        let usual = self.sandbox.settings().network;
        policy.network = match &self.rights.network {
            Some(Ceiling::None) => Network::None,
            Some(Ceiling::Any) | None if grant.network => Network::Any,
            Some(Ceiling::Any) | None if !self.is_tainted() => usual,
            _ => usual.min(Network::Local),
        };
        if self.preset == Preset::ReadOnly {
            policy.scope = Scope::nothing(READ_ONLY);
        } else {
            policy.outside.clone_from(&grant.outside);
        }
        let is_closed = |path: &PathBuf| !grant.opened.iter().any(|opened| opened.starts_with(path));
        let mut restraints =
            Restraints { hosts: self.hosts(grant), opened: grant.opened.clone(), ..Restraints::default() };
        for rule in self.safeguards.settings.deny.iter().chain(&self.safeguards.settings.ask) {
            let is_denied = self.safeguards.settings.deny.contains(rule);
            match (rule, self.path_of(rule).filter(|path| is_denied || is_closed(path))) {
                (Rule::Read(_), Some(path)) => restraints.hidden.push(path),
                (_, Some(path)) => match self.hold_on(&path, rule) {
                    Some(hold) => policy.scope.holds.push(hold),
                    None => restraints.read_only.push(path),
                },
                _ => {}
            }
        }
        let leaves = grant.network || !grant.hosts.is_empty() || !grant.registries.is_empty();
        let ends_tainted = self.is_tainted() || (self.safeguards.settings.taint && grant.taints.is_some());
        restraints.for_one_call = !grant.opened.is_empty() || (leaves && ends_tainted);
        if self.is_tainted() {
            let project = self.real_project();
            restraints.hidden.extend(self.secret_files().map(|(path, _)| path).filter(is_closed));
            let later = runs_later::at_top(&project, &self.safeguards.settings.runs_later);
            restraints.read_only.extend(later.into_iter().filter(is_closed));
            let by_rule = self.allowed_hosts().filter_map(|host| local_port(host));
            restraints.ports = Some(self.taint.ports().iter().chain(&grant.ports).copied().chain(by_rule).collect());
        }
        Policy { restraints, ..policy }
    }

    /// For a workflow's own commands and checks, which never ask and so have what their phase lists.
    pub fn workflow_policy(&self) -> Policy {
        // They may run the model's code, so a model that may have been misled costs them the open network.
        let is_held = self.is_tainted() && self.taint.has_met_model();
        let network = match &self.rights.network {
            _ if self.sandbox.settings().network == Network::None => false,
            Some(Ceiling::Any) => !is_held,
            ceiling => matches!(ceiling, Some(Ceiling::Hosts(_))),
        };
        let grant = Grant { network, registries: self.registries_of_checks(), ..Grant::default() };
        Policy { layer: Layer::Checks, ..self.policy(&grant) }
    }

    /// Those that the proxy lets through.
    fn hosts(&self, grant: &Grant) -> Vec<String> {
        let usual = self.sandbox.settings().network;
        let by_rule = self
            .allowed_hosts()
            .filter(|host| local_port(host).is_none() && !self.is_tainted() && usual != Network::None);
        let mut hosts: Vec<_> = grant.hosts.iter().chain(&grant.registries).chain(by_rule).cloned().collect();
        match &self.rights.network {
            Some(Ceiling::None | Ceiling::Local) => hosts.clear(),
            Some(Ceiling::Hosts(listed)) if grant.network || (usual == Network::Any && !self.is_tainted()) => {
                hosts.clone_from(listed)
            }
            Some(Ceiling::Hosts(listed)) => {
                hosts.retain(|host| listed.iter().any(|pattern| host_matches(pattern, host)))
            }
            Some(Ceiling::Any) | None => {}
        }
        // The proxy knows no exceptions, so a pattern that takes in a restricted host is left to the door.
        let rules = &self.safeguards.settings;
        let touches = |host: &str, rule: &Rule| matches!(rule, Rule::Host(it) if host_matches(it, host) || host_matches(host, it));
        let was_asked = |host: &String| grant.hosts.contains(host) || grant.registries.contains(host);
        hosts.retain(|host| was_asked(host) || !rules.deny.iter().chain(&rules.ask).any(|rule| touches(host, rule)));
        hosts
    }

    fn allowed_hosts(&self) -> impl Iterator<Item = &String> {
        self.safeguards
            .settings
            .allow
            .iter()
            .filter_map(|rule| if let Rule::Host(host) = rule { Some(host) } else { None })
    }

    /// Inside the root a rule holds as a freeze does.
    fn hold_on(&self, path: &Path, rule: &Rule) -> Option<Hold> {
        let root = self.sandbox.locate(&self.rights.root, &self.rights.root, Path::new(".")).real;
        let pattern = if root.starts_with(path) {
            "**".to_owned()
        } else {
            Globs::escape(path.strip_prefix(root).ok()?.to_str()?)
        };
        Some(Hold {
            globs: Globs::new([pattern]).ok()?,
            except: Globs::default(),
            reason: format!("closed by the user's rule `{rule}`"),
        })
    }
}
