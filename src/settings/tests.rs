use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use hwcode_core::Fault;
use hwcode_guard::{Preset, SecretString};
use hwcode_sandbox::{Mode, Network};
use secrecy::ExposeSecret;
use serde_json::Value;
use tempfile::TempDir;

use super::layers::Loaded;
use super::value::Kind;
use super::*;

struct Machine {
    _scratch: TempDir,
    places: Places,
}

impl Machine {
    fn new() -> Machine {
        let scratch = TempDir::new().unwrap();
        let (home, project) = (scratch.path().join("home"), scratch.path().join("project"));
        let places = Places { state: home.join(".hwcode"), home, cwd: project.clone(), project };
        Machine { _scratch: scratch, places }
    }

    fn user(self, text: &str) -> Machine {
        write(&self.places.user_settings(), text);
        self
    }

    fn project(self, text: &str) -> Machine {
        write(&self.places.project_settings().unwrap(), text);
        self
    }

    fn load(&self, set: &[&str]) -> Result<Loaded, Fault> {
        load(&self.places, &Overrides { set: set.iter().map(|pair| (*pair).into()).collect(), ..Default::default() })
    }

    /// Returns the user's file afterwards.
    fn set(&self, key: &str, value: &str) -> Result<String, Fault> {
        set(&self.places, Target::User, key, value).map(|(path, _)| fs::read_to_string(path).unwrap())
    }

    fn secrets(&self, dotenv: &str, env: &[(&str, &str)]) -> Secrets {
        write(&self.places.dotenv(), dotenv);
        let env = env.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
        Secrets::among(env, &self.places, &self.load(&["model.api_key_env=LLM"]).unwrap().settings).unwrap()
    }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn exposed(secret: Option<SecretString>) -> Option<String> {
    secret.map(|secret| secret.expose_secret().to_owned())
}

#[test]
fn each_layer_overrides_the_one_before_and_is_named_as_the_origin() {
    let machine = Machine::new()
        .user("[model]\nmodel = 'user'\nretries = 1\nvision = true\nmax_tokens = 1\n[profiles.big]\nmodel = { retries = 2, max_tokens = 2, model = 'profile' }")
        .project("model.max_tokens = 3\nmodel.model = 'project'");
    let overrides =
        Overrides { profile: Some("big".into()), set: vec!["model.model=4.1".into()], ..Default::default() };
    let Loaded { settings: Settings { model, .. }, origins, notices, .. } = load(&machine.places, &overrides).unwrap();
    assert_eq!((model.vision, model.retries, model.max_tokens, model.model.as_str()), (true, 2, Some(3), "4.1"));
    assert!(matches!(origins["model.vision"], Origin::User { line: 4, .. }));
    assert!(matches!(origins["model.retries"], Origin::Profile { line: 7, .. }));
    assert!(matches!(origins["model.max_tokens"], Origin::Project { line: 1, .. }));
    assert_eq!(origins["model.model"], Origin::CommandLine { flag: "--set" });
    assert!(notices.is_empty());

    let missing = load(&machine.places, &Overrides { profile: Some("bog".into()), ..Default::default() }).unwrap_err();
    assert!(missing.usage && missing.hint.unwrap().ends_with("has big"));
}

#[test]
fn a_project_may_tighten() {
    let machine = Machine::new()
        .user("preset = 'full-auto'\nsandbox = { mode = 'off', env = ['A', 'B'] }")
        .project("preset = 'ask'\n[sandbox]\nmode = 'auto'\nnetwork = 'none'\nenv = ['A']");
    let Loaded { settings: Settings { preset, sandbox, .. }, notices, .. } = machine.load(&[]).unwrap();
    assert_eq!((preset, sandbox.mode, sandbox.network), (Preset::Ask, Mode::Auto, Network::None));
    assert_eq!((sandbox.env, notices), (vec!["A".to_owned()], vec![]));
}

#[test]
fn whatever_a_project_would_widen_is_left_out_with_a_notice() {
    for line in [
        "preset = 'full-auto'",
        "sandbox = 'off'",
        "sandbox.mode = 'landlock'",
        "sandbox.network = 'any'",
        "sandbox.env = ['TOKEN']",
        "sandbox.read = ['~/.ssh']",
        "sandbox.sockets = ['/run/x.sock']",
        "model.base_url = 'https://example.com'",
        "model.api_key_env = 'OTHER_KEY'",
        "session.max_steps = 999999",
        "profiles.mine.preset = 'ask'",
    ] {
        let loaded = Machine::new().project(line).load(&[]).unwrap();
        assert_eq!(loaded.settings, Settings::default(), "{line}");
        assert!(loaded.notices.len() == 1 && loaded.notices[0].contains("is left out"), "{line}");
    }
}

#[test]
fn in_the_home_folder_the_users_file_is_not_also_a_projects() {
    let mut machine = Machine::new().user("preset = 'full-auto'\n[profiles.a]");
    machine.places = machine.places.at(&machine.places.home);
    assert_eq!(machine.load(&[]).unwrap().notices, Vec::<String>::new());
}

#[test]
fn all_faults_of_a_file_come_at_once_with_line_caret_and_suggestion() {
    let text = "preset = 'atuo'\n[model]\nbase_ulr = 'x'\nretries = 'many'\npreset = 'ask'\n[sandbx]";
    let fault = Machine::new().user(text).load(&[]).unwrap_err();
    assert!(fault.usage);
    for expected in [
        "^^^^^^ did you mean `auto`?",
        "config.toml:3:1",
        "^^^^^^^^ did you mean `model.base_url`?",
        "^^^^^^ expected a whole number",
        "did you mean `preset`, above every [table]?",
        "did you mean `sandbox`?",
    ] {
        assert!(fault.what.contains(expected), "{expected} is not in\n{}", fault.what);
    }
}

#[test]
fn a_key_pasted_into_the_settings_is_not_echoed() {
    for line in ["model.api_key_env = 'sk-dummy'", "model.api_key = 'sk-dummy'", "model.api_key_env = sk-dummy"] {
        let fault = Machine::new().user(line).load(&[]).unwrap_err();
        assert!(fault.usage && !format!("{fault:?}").contains("dummy"), "{fault:?}");
    }
}

#[test]
fn a_broken_huge_or_newer_file_is_refused_and_left_alone() {
    let huge = "# padding\n".repeat(30_000);
    for (text, expected) in [("\n[model", "config.toml:2:"), (&huge, "larger than"), ("version = 2", "unknown version")]
    {
        let machine = Machine::new().user(text);
        for fault in [machine.load(&[]).unwrap_err(), machine.set("preset", "ask").unwrap_err()] {
            assert!(fault.usage && fault.to_string().contains(expected), "{fault:?}");
        }
        assert_eq!(fs::read_to_string(machine.places.user_settings()).unwrap(), text);
    }
}

#[test]
fn typed_values_need_no_toml() {
    let set = ["sandbox=off", "sandbox.env=A, B", "sandbox.read=['a,b']", "model.temperature=0", "model.vision=True"];
    let Settings { model, sandbox, .. } = Machine::new().load(&set).unwrap().settings;
    assert_eq!((sandbox.mode, sandbox.env.len(), sandbox.read.len()), (Mode::Off, 2, 1));
    assert_eq!((model.temperature, model.vision), (Some(0.0), true));
    for wrong in ["preset", "model=x", "model.retries=-1", "model.temperature=nan", "sandbox.env=[1]", "=1"] {
        assert!(Machine::new().load(&[wrong]).unwrap_err().usage, "{wrong}");
    }
}

#[test]
fn the_list_of_fields_matches_the_structs() {
    // Optional keys are serialised only when set, so take the names from serde's complaint about an unknown one.
    let names_in = |tree: Value| {
        let error = serde_json::from_value::<Settings>(tree).unwrap_err().to_string();
        error.split('`').skip(3).step_by(2).map(str::to_owned).collect::<Vec<_>>()
    };
    let defaults = Settings::default().tree();
    let keys = names_in(serde_json::json!({ "?": 0 })).into_iter().flat_map(|top| match defaults[&top].is_object() {
        true => names_in(serde_json::json!({ &top: { "?": 0 } })).iter().map(|name| format!("{top}.{name}")).collect(),
        false => vec![top],
    });
    assert_eq!(keys.collect::<BTreeSet<_>>(), FIELDS.iter().map(|field| field.key.to_owned()).collect());

    let first_column = include_str!("../../docs/settings.md").lines().filter_map(|row| row.split('|').nth(1));
    let manual: String = first_column.collect();
    for field in FIELDS {
        assert!(manual.contains(&format!("`{}`", field.key)), "{} is not in the manual", field.key);
        let samples: &[&str] = match field.kind {
            Kind::Choice(choices) | Kind::SomeOf(choices) => choices,
            Kind::Address => &["http://localhost"],
            Kind::Flag => &["true"],
            Kind::Whole { .. } | Kind::Number => &["1000000000"],
            Kind::Text | Kind::Variable | Kind::List | Kind::Paths => &["text"],
            Kind::Rules => &["run make"],
        };
        for sample in samples {
            Machine::new().load(&[&format!("{}={sample}", field.key)]).unwrap();
        }
    }
}

#[test]
fn set_keeps_comments_line_ends_and_the_byte_order_mark() {
    let saved = "\u{feff}# mine\r\npreset  = 'ask' # careful\r\n\r\n[model]\r\n# local\r\nmodel = 'a'\r\n";
    let machine = Machine::new().user(saved);
    assert_eq!(machine.load(&[]).unwrap().settings.preset, Preset::Ask);
    assert_eq!(machine.set("preset", "auto").unwrap(), saved.replace("'ask'", "\"auto\""));
    assert!(machine.set("model.retries", "2").unwrap().ends_with("# local\r\nmodel = 'a'\r\nretries = 2\r\n"));
}

#[test]
fn set_turns_the_short_form_of_sandbox_into_keys_when_it_must() {
    let machine = Machine::new().user("# in CI\nsandbox = 'off' # why\n");
    assert_eq!(machine.set("sandbox", "landlock").unwrap(), "# in CI\nsandbox = \"landlock\" # why\n");
    let expected = "# in CI\nsandbox.mode = \"landlock\" # why\nsandbox.env = [\"A\"]\n";
    assert_eq!(machine.set("sandbox.env", "A").unwrap(), expected);
}

#[test]
fn set_mends_a_file_one_key_at_a_time_and_writes_no_wrong_value() {
    let machine = Machine::new().user("preset = 1\nmodel = { retries = 'x' }\n");
    assert!(machine.set("preset", "never").unwrap_err().usage);
    machine.set("preset", "ask").unwrap();
    machine.set("model.retries", "1").unwrap();
    assert_eq!(machine.load(&[]).unwrap().settings.model.retries, 1);
}

#[test]
fn set_makes_a_private_folder_and_writes_through_a_symlink() {
    let machine = Machine::new();
    set(&machine.places, Target::Profile("big"), "model.model", "b").unwrap();
    let (path, kept) = (machine.places.user_settings(), machine.places.home.join("dotfile"));
    assert_eq!(machine.places.state.metadata().unwrap().permissions().mode() & 0o777, 0o700);

    fs::rename(&path, &kept).unwrap();
    symlink("../dotfile", &path).unwrap();
    machine.set("preset", "ask").unwrap();
    assert!(path.is_symlink());
    assert_eq!(
        fs::read_to_string(kept).unwrap().replace("\n\n", "\n"),
        "preset = \"ask\"\n[profiles.big.model]\nmodel = \"b\"\n"
    );
}

#[test]
fn the_key_comes_from_the_environment_before_dotenv() {
    let key = |dotenv, env| exposed(Machine::new().secrets(dotenv, env).variable("LLM"));
    assert_eq!(key("LLM=file", &[("LLM", "shell")]).unwrap(), "shell");
    assert_eq!(key("LLM=file", &[("LLM", "")]).unwrap(), "file");
    assert_eq!(key("OTHER=x", &[]), None);
}

#[test]
fn dotenv_is_read_as_people_write_it() {
    for text in [
        "LLM=ab$cd#e",
        "\u{feff}LLM=ab$cd#e\r\n",
        "# note\n\n  export LLM = ab$cd#e  # mine\n",
        "LLM=\"ab$cd#e\" # mine",
        "LLM=old\nLLM='ab$cd#e'\nPEM=\"one\nLLM=inside\"\n",
        "not an assignment\nBROKEN=\"open\nLLM=\"ab$cd#e\"",
    ] {
        assert_eq!(exposed(Machine::new().secrets(text, &[]).variable("LLM")).unwrap(), "ab$cd#e", "{text}");
    }
}

#[test]
fn secret_variables_are_hidden_and_redacted_and_settings_are_not() {
    let key = "k8Jq2xVb7LmN4pQr9sTw";
    let env = [("LOADED", key), ("MODE", "testing"), ("GH_TOKEN", "canary-0123"), ("EDITOR", "vi")];
    let secrets = Machine::new().secrets(&format!("LOADED={key}\nMODE=testing"), &env);
    assert_eq!(secrets.hidden_names(), ["LOADED", "LLM"]);
    assert_eq!(secrets.redactor().redact("canary-0123 testing"), "[redacted:GH_TOKEN] testing");
}
