//! Going past the sandbox: one host, a registry, a local port.

use super::ASKED;
use super::network::{KNOWN, LOCAL_SERVICE, STRANGER, in_own_network};
use crate::harness::*;

const PAGE: &str = "To reproduce this";
const FETCH_BOTH: &str = "curl -sm5 10.77.0.3; curl -sm5 10.77.0.2";

/// Its `bin/npm` stands in for the real one, which also takes its proxy from the environment.
fn with_registry() -> Project {
    let project = Project::new().with("bin/npm", "#!/bin/sh\ncurl -sm5 10.77.0.3/left-pad\n");
    project.sh("chmod +x bin/npm");
    project
        .with("../home/.npmrc", format!("registry=http://{KNOWN}/\n"))
        .with_workflow("w", "phases: { go: { prompt: go } }")
}

#[test]
fn a_yes_to_one_host_opens_that_host_alone_and_taints() {
    in_own_network(|hosts| {
        for backend in BACKENDS {
            let project = Project::new().with_settings(backend).with("get.sh", FETCH_BOTH);
            let project = project.with_workflow("w", "phases: { go: { prompt: go } }");
            let asking = shell("sh get.sh").with("host", KNOWN).with("reason", "to read the issue");
            let model = project.model([asking, finish("Done.")]);

            project.hwcode("run w").waits().has(format!("to reach {KNOWN}")).has("to read the issue");
            project.hwcode("runs approve latest").succeeds();

            model.results()[0].has(PAGE).has(format!("Not reached: {STRANGER}"));
            hosts.arrivals().has(KNOWN).lacks(STRANGER);
            assert_eq!(project.logged("session.tainted")[0]["source"], KNOWN);
        }
    });
}

#[test]
fn an_install_takes_one_answer_which_can_be_remembered_and_then_neither_asks_nor_taints() {
    in_own_network(|_| {
        let project = with_registry();
        let model = project.model([shell("bin/npm install"), finish("Done.")]);

        project.hwcode("run w").waits().has(format!("fetch packages from {KNOWN}, registry.npmjs.org"));
        project.hwcode("runs approve latest --remember").succeeds();
        model.results()[0].has(PAGE);

        project.results_of("", [shell("bin/npm install left-pad")])[0].has(PAGE);
        assert!(project.logged("session.tainted").is_empty());
        project.results_of("--untrusted", [shell("bin/npm ci")])[0].has(PAGE);
        // The answer was about packages, and about this project.
        project.results_of("", [shell(&format!("curl {KNOWN}")), shell("bin/npm test")]).concat().lacks(PAGE);
        project.hwcode("trust").succeeds().has(format!("Remembered: packages from {KNOWN}"));
        project.hwcode("trust --revoke").succeeds();
        project.results_of("", [shell("bin/npm install")])[0].has(ASKED);
    });
}

#[test]
fn a_registry_that_the_repository_adds_is_asked_about() {
    in_own_network(|hosts| {
        let project =
            with_registry().with_settings(&format!("guard.allow = ['host {KNOWN}', 'host registry.npmjs.org']"));
        project.results_of("", [shell("bin/npm install")])[0].has(PAGE);

        project.write(".npmrc", format!("registry=http://{STRANGER}/\n"));

        project.results_of("", [shell("bin/npm install")])[0].has(ASKED).has(STRANGER);
        hosts.arrivals().lacks(STRANGER);
    });
}

#[test]
fn a_phases_list_of_hosts_holds_its_own_commands_and_the_models() {
    in_own_network(|hosts| {
        for backend in BACKENDS {
            let allow = format!("allow: {{ network: [{KNOWN}] }}");
            let phases = format!("phases: {{ get: {{ run: sh get.sh, {allow} }}, go: {{ prompt: go, {allow} }} }}");
            let project = Project::new().with_settings(backend).with("get.sh", FETCH_BOTH).with_workflow("w", &phases);
            project.trust();
            let model = project.model([
                shell(&format!("curl {STRANGER}")),
                shell("sh get.sh").with("network", true),
                finish("Done."),
            ]);

            project.hwcode("run w").waits();
            hosts.arrivals().has(KNOWN).lacks(STRANGER);
            project.hwcode("runs approve latest").succeeds();

            model.results()[0].has(format!("may reach only {KNOWN}"));
            hosts.arrivals().has(KNOWN).lacks(STRANGER);
        }
    });
}

#[test]
fn on_an_open_network_a_script_that_reaches_out_taints_and_closes_it() {
    in_own_network(|_| {
        for backend in BACKENDS {
            let project = Project::new().with_settings(backend).with_settings("sandbox.network = 'any'");
            let project = project.with("get.sh", format!("curl -sm5 {KNOWN}"));

            let results = project.results_of("", [shell("true"), shell("sh get.sh"), shell("sh get.sh")]);

            results[1].has(PAGE);
            results[2].lacks(PAGE).has(format!("Not reached: {KNOWN}"));
        }
    });
}

#[test]
fn a_local_port_in_use_stays_open_after_the_taint_and_a_resume_and_no_other_does() {
    in_own_network(|_| {
        let fetch = || shell(&format!("curl -sm5 {LOCAL_SERVICE}"));
        let project = Project::new();
        project.results_of("--untrusted", [fetch()])[0].has("Not reached: localhost:3128");

        project.results_of("", [fetch()])[0].has(PAGE);
        project.results_of("--resume latest --untrusted", [fetch()])[1].has(PAGE);

        let project = project.with_settings("guard.allow = ['host localhost:3128']");
        project.results_of("--untrusted", [fetch()])[0].has(PAGE);
    });
}

#[test]
fn the_proxy_goes_through_the_users_own() {
    in_own_network(|hosts| {
        let project = Project::new().with_settings("guard.allow = ['host docs.test']");
        let _model = project.model([shell("curl -sm5 http://docs.test/"), say("Done.")]);

        let exec = project.launch("exec go").env("HTTPS_PROXY", &format!("http://{LOCAL_SERVICE}"));
        exec.env("NO_PROXY", "127.0.0.1").run().succeeds();

        hosts.arrivals().has("CONNECT docs.test:80");
    });
}

#[test]
fn the_users_own_proxy_on_this_machine_is_no_way_out() {
    in_own_network(|hosts| {
        let by_hand = format!("curl -sm5 -x {LOCAL_SERVICE} http://far.test/; curl -sm5 -x {LOCAL_SERVICE} {KNOWN}");
        for backend in BACKENDS {
            for (variable, scheme) in [("http_proxy", "http://"), ("ALL_PROXY", "socks5h://"), ("HTTP_PROXY", "")] {
                let project = Project::new().with_settings(backend);
                let project = project.with("get.sh", format!("env; curl -sm5 {STRANGER}; {by_hand}"));
                let run = |options: &str| {
                    let model = project.model([shell("sh get.sh"), say("Done.")]);
                    let exec = project.launch(&format!("exec {options} go"));
                    exec.env(variable, &format!("{scheme}{LOCAL_SERVICE}")).run().succeeds();
                    model.results().concat()
                };

                run("").lacks(PAGE).lacks(LOCAL_SERVICE);
                assert_eq!(hosts.arrivals(), "");

                run(&format!("--set 'guard.allow=host {KNOWN}'")).has(PAGE);
                hosts.arrivals().has(KNOWN).lacks(LOCAL_SERVICE).lacks(STRANGER);
            }
        }
    });
}

#[test]
fn a_check_may_download_the_crates_that_the_model_was_allowed_to_until_a_taint() {
    in_own_network(|_| {
        let phases = format!(
            "budget: {{ attempts: 1 }}\nphases: {{ go: {{ prompt: go, checks: [{{ must_pass: curl -fsm5 {KNOWN} }}] }} }}"
        );
        for backend in BACKENDS {
            let project = Project::new().with_settings(backend).with_workflow("w", &phases).with("bin/cargo", "true");
            let project = project.with("../home/.cargo/config.toml", format!("registry = 'sparse+http://{KNOWN}/'"));
            let add = || shell("bin/cargo add itoa");
            let _model = project.model([finish("Done."), add(), finish("Done."), add(), finish("Done.")]);
            project.hwcode("run w").fails();

            project.hwcode("run w").waits().has("fetch packages");
            project.hwcode("runs approve latest").succeeds();
            assert!(project.logged("session.tainted").is_empty());

            project.hwcode("run w --untrusted").waits();
            project.hwcode("runs approve latest --always").fails();
        }
    });
}
