//! Every setting: its type, its meaning, and what a project may do to it.

use serde_json::Value;

use super::problem::did_you_mean;
use super::value::Kind;

/// What a project may do to a setting before the user has trusted its file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InProject {
    Harmless,
    /// An earlier choice, a smaller number, or a part of the list.
    Stricter,
    Never,
    /// Not even once it is trusted.
    UsersOwn,
}

pub struct Field {
    pub key: &'static str,
    pub kind: Kind,
    pub in_project: InProject,
    pub meaning: &'static str,
}

const fn field(key: &'static str, kind: Kind, in_project: InProject, meaning: &'static str) -> Field {
    Field { key, kind, in_project, meaning }
}

use InProject::{Harmless, Never, Stricter, UsersOwn};
use Kind::{Address, Choice, Flag, List, Number, Paths, Rules, Text, Variable, Whole};

const POSITIVE: Kind = Whole { least: 1 };

/// Choices are listed from the strictest to the freest.
#[rustfmt::skip]
pub static FIELDS: &[Field] = &[
    field("preset", Choice(&["read-only", "ask", "auto", "full-auto"]), Stricter, "How much runs without asking"),
    field("model.provider", Text, Never, "Who serves the model, as `hwcode login` set it; empty for model.base_url alone"),
    field("model.base_url", Address, Never, "The model server, such as http://127.0.0.1:8080/v1"),
    field("model.model", Text, Harmless, "The model's name on that server"),
    field("model.api_key_env", Variable, Never, "The variable that holds the key; empty for none"),
    field("model.api", Choice(&["chat", "responses", "anthropic"]), Never, "The wire protocol; a provider brings its own"),
    field("model.temperature", Number, Harmless, "Sampling temperature; the server's own if unset"),
    field("model.max_tokens", POSITIVE, Harmless, "The most tokens in one reply; the server's own if unset"),
    field("model.thinking", Choice(&["off", "low", "medium", "auto", "high", "xhigh"]), Harmless, "How hard the model thinks"),
    field("model.prompt_cache", Flag, Never, "Ask for prompt caching, where the protocol needs asking"),
    field("model.vision", Flag, Harmless, "Send images, even if the model is not known to accept them"),
    field("model.retries", Whole { least: 0 }, Harmless, "How often a failed request is sent again"),
    field("model.stall_seconds", POSITIVE, Harmless, "How long the server may stay silent"),
    field("model.allow_truncation", Flag, Stricter, "Carry on when the server drops part of the prompt"),
    field("model.context_window", POSITIVE, Harmless, "How many tokens the model can hold; the server's figure wins if it is smaller"),
    field("model.input_price", Number, Never, "Dollars for a million input tokens; no cost is shown if unset"),
    field("model.cached_price", Number, Never, "Dollars for a million cached input tokens; the input price if unset"),
    field("model.output_price", Number, Never, "Dollars for a million output tokens"),
    field("model.others", List, Harmless, "More models on that server, which /model offers"),
    field("allowance.monthly_tokens", Whole { least: 0 }, Never, "The most tokens that all your sessions use in a month"),
    field("allowance.monthly_dollars", Number, Never, "The most that all your sessions spend in a month"),
    field("sandbox.mode", Choice(&["namespaces", "auto", "landlock", "off"]), Stricter, "What confines commands"),
    field("sandbox.network", Choice(&["none", "local", "any"]), Stricter, "What commands reach without asking"),
    field("sandbox.env", List, Stricter, "Variables that commands get although they look secret"),
    field("sandbox.read", List, Stricter, "Hidden paths that may be read"),
    field("sandbox.journal_megabytes", POSITIVE, Never, "How much a turn may destroy before you are asked; 2000 if unset"),
    field("sandbox.sockets", List, Stricter, "Host sockets that commands may connect to"),
    field("guard.allow", Rules, Stricter, "Rules for what runs unasked, such as \"run npm test\" or \"host docs.rs\""),
    field("guard.ask", Rules, Harmless, "Rules for what always asks, such as \"run git push\""),
    field("guard.deny", Rules, Harmless, "Rules for what is refused, such as \"read data/customers\""),
    field("guard.taint", Flag, Never, "Whether untrusted content makes secrets and the network need approval"),
    field("guard.secret_files", Paths, Harmless, "More files that hold secrets, such as \"config/prod/*\""),
    field("guard.runs_later", Paths, Harmless, "More files and folders that are acted on outside the sandbox"),
    field("session.shell_timeout_seconds", POSITIVE, Harmless, "A command's time-out when the model names none"),
    field("session.auto_compact", Flag, Harmless, "Summarise older messages when the context fills"),
    field("session.compact_at", Number, Harmless, "The share of the context window at which that starts"),
    field("session.compact_keep", Number, Harmless, "The share that recent messages may keep, word for word"),
    field("session.compact_target", Number, Harmless, "The share that the context lands within"),
    field("session.max_steps", POSITIVE, Stricter, "The most model requests in one turn outside a workflow"),
    field("knowledge.enabled", Flag, Stricter, "Learn from your sessions, and give what was learned to the agent"),
    field("knowledge.daily_tokens", Whole { least: 0 }, Stricter, "The most tokens that reviews use in a day; 0 for no reviews"),
    field("knowledge.review_seconds", Number, UsersOwn, "How often sessions are looked at for a review"),
    field("cloud.aws_endpoint", Address, UsersOwn, "Where AWS commands go, in place of the provider's own"),
    field("cloud.azure_endpoint", Address, UsersOwn, "Where Azure commands go, in place of the provider's own"),
    field("cloud.google_endpoint", Address, UsersOwn, "Where Google Cloud commands go, in place of the provider's own"),
    field("cloud.huawei_endpoint", Address, UsersOwn, "Where Huawei Cloud commands go, in place of the provider's own"),
    field("cloud.alibaba_endpoint", Address, UsersOwn, "Where Alibaba Cloud commands go, in place of the provider's own"),
    field("cloud.tencent_endpoint", Address, UsersOwn, "Where Tencent Cloud commands go, in place of the provider's own"),
    field("cloud.env", List, UsersOwn, "Variables that cloud CLIs get, such as HTTPS_PROXY"),
    field("cloud.deploy_commands", List, UsersOwn, "Deploy tools and scripts that the cloud tool may run, such as sam"),
    field("cloud.timeout_seconds", POSITIVE, UsersOwn, "How long one cloud command may take"),
    field("terraform.program", Choice(&["auto", "terraform", "tofu"]), UsersOwn, "Which program plans and applies"),
    field("terraform.providers", List, UsersOwn, "Providers that may be used besides the usual ones, such as cloudflare/*"),
    field("terraform.modules", List, UsersOwn, "Module sources that may be used besides the usual ones"),
    field("terraform.relax", Kind::SomeOf(hwcode_terraform::Rule::RELAXABLE), UsersOwn, "Rules of the Terraform policy that refuse nothing"),
    field("web.search", Choice(&["off", "searxng", "brave", "tavily"]), UsersOwn, "The service behind web_search"),
    field("web.search_url", Address, UsersOwn, "Your SearXNG, or another address for Brave or Tavily"),
    field("web.search_key_env", Variable, UsersOwn, "The variable that holds its key; BRAVE_API_KEY or TAVILY_API_KEY if empty"),
    field("web.browser", Text, UsersOwn, "The browser tool's program, or \"off\"; looked for if empty"),
    field("update.automatic", Flag, UsersOwn, "Install a newer release that the daily check finds"),
    field("images.base_url", Address, UsersOwn, "An OpenAI-compatible server that makes pictures for the web chat"),
    field("images.model", Text, UsersOwn, "The image model's name on that server"),
    field("images.api_key_env", Variable, UsersOwn, "The variable that holds its key; empty for none"),
    field("images.price", Number, UsersOwn, "What one picture costs in dollars, for the allowance"),
    field("screen.theme", Choice(&["auto", "dark", "light"]), Harmless, "The screen's colours"),
    field("screen.language", Choice(&["auto", "en", "zh"]), Harmless, "The language of the screen's own words"),
    field("screen.mouse", Flag, Harmless, "Whether the screen takes the wheel, clicks and drags"),
    field("screen.notify", Flag, Harmless, "Whether a wait rings the bell"),
    field("screen.hidden_commands", List, Harmless, "Slash commands that completion leaves out"),
    field("welcome.logo", Text, Harmless, "The welcome's logo: 1 to 6 letters"),
    field("welcome.colors", List, Harmless, "Theme colours for its letters, in turn"),
    field("welcome.tagline", Text, Harmless, "A line under the logo"),
];

impl Field {
    /// `sandbox = "off"` is short for `sandbox.mode = "off"`.
    pub fn named(key: &str) -> Option<&'static Field> {
        let key = if key == "sandbox" { "sandbox.mode" } else { key };
        FIELDS.iter().find(|field| field.key == key)
    }

    /// The table, which is empty at the top, and the name in it.
    pub fn place(&self) -> (&'static str, &'static str) {
        self.key.split_once('.').unwrap_or(("", self.key))
    }

    pub fn is_table(key: &str) -> bool {
        !key.is_empty() && FIELDS.iter().any(|field| field.place().0 == key)
    }

    /// Null if it is unset.
    pub fn value_in<'a>(&self, tree: &'a Value) -> &'a Value {
        self.key.split('.').fold(tree, |tree, name| &tree[name])
    }

    pub fn project_may_set(&self, new: &Value, current: &Value) -> bool {
        match self.in_project {
            Harmless => true,
            Never if self.key == "guard.taint" => new == true,
            Stricter => self.kind.is_as_strict(new, current),
            Never | UsersOwn => new == current,
        }
    }

    /// No trust lets a project do this.
    pub fn is_turned_off_by(&self, value: &Value) -> bool {
        matches!((self.key, value), ("guard.taint", Value::Bool(false)))
            || (self.key == "sandbox.mode" && value == "off")
    }

    /// What someone who wrote the unknown `key` probably wanted.
    pub fn suggestion(key: &str) -> String {
        let (table, name) = key.rsplit_once('.').unwrap_or(("", key));
        if matches!(name, "api_key" | "apikey" | "key" | "token") {
            return "settings hold no keys: name a variable in `model.api_key_env`".to_owned();
        }
        let mut in_table = FIELDS.iter().filter(|field| field.place().0 == key);
        let misplaced = FIELDS.iter().find(|field| field.place().1 == name).or_else(|| in_table.next());
        match misplaced {
            Some(field) if field.place().0.is_empty() => format!("did you mean `{}`, above every [table]?", field.key),
            Some(field) => format!("did you mean `{}`?", field.key),
            None => {
                // Among its neighbours by name alone, or the table's name would make all of them look alike.
                let neighbours = FIELDS.iter().filter(|field| field.place().0 == table);
                let tables =
                    FIELDS.iter().map(|field| field.place().0).chain(["profiles"]).filter(|_| table.is_empty());
                let known: Vec<_> = match Field::is_table(table) || table.is_empty() {
                    true => {
                        neighbours.map(|field| (field.place().1, field.key)).chain(tables.map(|t| (t, t))).collect()
                    }
                    false => FIELDS.iter().map(|field| (field.key, field.key)).collect(),
                };
                did_you_mean(if Field::is_table(table) { name } else { key }, known)
                    .unwrap_or_else(|| "`hwcode config fields` lists the settings".to_owned())
            }
        }
    }
}
