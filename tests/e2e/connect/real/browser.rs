//! The browser tool, with pages in a network of the test's own.

use crate::harness::*;
use crate::network::{Hosts, LOCAL_SERVICE, STRANGER, in_own_network};

const SHOP: &str = r#"<!doctype html><meta charset=utf-8><title>Shop</title><h1>Cart</h1>
<form onsubmit="list.append(item.value + ' in ' + size.value); return false">
<label>Item <input id=item value=old></label> <select id=size><option>S<option>L</select></form>
<button onclick="confirm('Sure?') && checkOut()">Pay</button><p hidden>unseen</p><ul id=list></ul>
<script>console.log('ready', { items: 0 })</script>"#;

fn browser(action: &str) -> Reply {
    call("browser", json!({ "action": action }))
}

fn open(url: &str) -> Reply {
    browser("open").with("url", url)
}

fn script(code: &str) -> Reply {
    browser("script").with("text", code)
}

fn local(name: &str) -> Reply {
    open(&format!("{LOCAL_SERVICE}/{name}"))
}

fn page(hosts: &Hosts, name: &str, html: &str) {
    hosts.serve(name, "200 OK\r\nContent-Type: text/html", html);
}

/// Every way out that a page has, to `host`. It ends once they have all been tried.
fn calling(host: &str) -> String {
    format!(
        "new Image().src = 'http://{host}/image'; navigator.sendBeacon('http://{host}/beacon'); window.open('http://{host}/window');
        new Worker(URL.createObjectURL(new Blob([`fetch('http://{host}/worker')`])));
        {{ const peer = new RTCPeerConnection({{ iceServers: [{{ urls: 'stun:{STRANGER}:53' }}] }});
           peer.createDataChannel('a'); await peer.setLocalDescription(); }}
        await new Promise((done) => (new WebSocket('ws://{host}/socket').onerror = done));
        await fetch('http://{host}/fetch', {{ mode: 'no-cors' }}).catch(() => {{}}); 'tried'"
    )
}

#[test]
fn vibe_checks_the_page_that_it_has_built_and_is_not_tainted() {
    in_own_network(|_| {
        let project = Project::new().with_settings("model.vision = true");
        let model = project.model([
            write("index.html", SHOP),
            shell("python3 -m http.server 8000 >/dev/null 2>&1 & until curl -so /dev/null localhost:8000; do sleep 0.05; done"),
            open("localhost:8000"),
            browser("type").with("target", "#size").with("text", "L"),
            browser("type").with("target", 1).with("text", "茶\n"),
            browser("click").with("target", "3"),
            script("fetch('/').then((answer) => ({ status: answer.status }))"),
            browser("console"),
            browser("screenshot"),
            finish("Built."),
        ]);

        project.hwcode("run vibe --input test=true 'a shop'").succeeds();

        model.requests()[0].prompt().has("`browser`");
        let results = model.results();
        results[2]
            .has("Title: Shop")
            .has("# Cart")
            .has(r#"[1 text "Item" = "old"]"#)
            .has("[3 button: Pay]")
            .lacks("unseen");
        results[4].has("茶 in L");
        results[5].has("Sure? (accepted)").has("Uncaught ReferenceError: checkOut is not defined");
        assert_eq!(results[6], r#"{"status":200}"#);
        results[7].has("Console log: ready {items: 0}").has("checkOut");
        model.last_request().body.has("data:image/png;base64,iVBOR");
        assert!(project.logged("session.tainted").is_empty());
        assert_eq!(project.sh("ls -A . ~"), format!(".:\nindex.html\n\n{}:\n.hwcode\n", project.home().display()));
    });
}

#[test]
fn a_page_of_the_models_gets_no_further_than_a_command() {
    in_own_network(|hosts| {
        page(hosts, "app", "<a href='http://public.test/link'>Out</a>");
        for mode in BACKENDS {
            let project = Project::new().with_settings(mode);
            let calls = [
                local("app"),
                script(&calling("public.test")),
                script(&calling(STRANGER)),
                browser("click").with("target", "a"),
            ];

            let results = project.results_of("--preset full-auto", calls);

            results[1].has("tried").has("Not reached: public.test needs approval");
            results[3].has("public.test needs approval");
            assert!(hosts.arrivals().has("GET /app").lines().all(|line| line.starts_with(LOCAL_SERVICE)));
            assert!(project.logged("session.tainted").is_empty());
        }
    });
}

#[test]
fn a_local_page_taints_once_it_has_left_this_machine_and_then_a_rule_opens_no_more() {
    in_own_network(|hosts| {
        page(hosts, "app", "Here");
        let project = Project::new().with_settings("guard.allow = ['host public.test']");

        let results = project.results_of("", [local("app"), script(&calling("public.test"))]);

        hosts.arrivals().has("GET /fetch").has("GET /socket").has("GET /image");
        results[1].lacks("public.test needs");
        assert_eq!(project.logged("session.tainted")[0]["source"], "browser (public.test)");
        let once = || script("await fetch('http://public.test/again', { mode: 'no-cors' })");
        project.results_of("", [local("app"), once(), once()])[2].has("public.test needs approval");
        assert_eq!(hosts.arrivals().matches("GET /again").count(), 1);
    });
}

#[test]
fn a_strangers_page_loads_from_the_public_web_only_and_gets_no_input_unasked() {
    in_own_network(|hosts| {
        let images = [
            "cdn.test/fine",
            "intranet.test/no",
            "loop.test:3128/no",
            &format!("{STRANGER}/no"),
            &format!("{LOCAL_SERVICE}/no"),
        ];
        page(hosts, "news", &images.map(|image| format!("<img src='http://{image}'>News")).concat());
        let project = Project::new();
        let calls =
            [open("http://public.test/news"), script("1"), browser("click").with("target", "img"), browser("read")];

        let results = project.results_of("--preset full-auto", calls);

        results[0].has("News").has("intranet.test is at 10.77.0.2");
        for result in &results[1..3] {
            result.has("needs approval").has("untrusted content from browser");
        }
        results[3].has("News");
        hosts.arrivals().has("GET /fine").lacks("GET /no");

        page(hosts, "blank", "<script>location = 'about:blank'</script>");
        project.results_of("", [open("http://public.test/blank"), script("1")])[1].has("to reach public.test");
    });
}

#[test]
fn a_yes_to_typing_is_for_that_site_and_a_local_pages_data_does_not_follow_to_it() {
    in_own_network(|hosts| {
        page(
            hosts,
            "app",
            "<script>window.name = 'kept'; onpagehide = () => navigator.sendBeacon('http://public.test/left')</script>",
        );
        page(hosts, "form", "<body onload=\"document.body.append('name: ' + window.name + '.')\">");
        let project = Project::new().with_workflow("w", "phases: { go: { prompt: go } }");
        let model = project.model([
            local("app"),
            open("http://public.test/form"),
            script(&calling("cdn.test")),
            finish("Done."),
        ]);
        project.hwcode("run w").waits().has("to reach public.test");
        model.results()[1].has("name: .");
        hosts.arrivals().lacks("/left");

        let model = project.model([open("http://public.test/form"), script(&calling("cdn.test")), say("Done.")]);
        project.launch("exec go").in_terminal(120, 40).shows("[y]es").enter("y").shows("Done.");

        model.results()[1].has("tried").has("cdn.test needs approval");
        hosts.arrivals().lacks("cdn.test");
    });
}

#[test]
fn the_browser_obeys_each_phases_network_and_ends_with_its_phase() {
    in_own_network(|hosts| {
        page(hosts, "news", "<img src='http://cdn.test/image'>News");
        let phases = "phases:
  listed: { prompt: go, allow: { network: [public.test] } }
  offline: { prompt: go, allow: { network: none } }";
        let project = Project::new()
            .with("a.html", format!("<img src='http://{LOCAL_SERVICE}/image'>A file"))
            .with_workflow("w", phases);
        project.trust();
        let model = project.model([
            open("http://public.test/news"),
            open("http://cdn.test/news"),
            finish("Next."),
            browser("read"),
            local("news"),
            open("a.html"),
            finish("Done."),
        ]);

        project.hwcode("run w").succeeds();

        let results = model.results();
        results[0].has("News").has("cdn.test is outside this phase's network");
        results[1].has("may reach only public.test");
        results[3].has("No page is open");
        results[4].has("has no network");
        results[5].has("A file");
        hosts.arrivals().lacks("/image");
    });
}

#[test]
fn a_file_page_shows_no_secret() {
    in_own_network(|_| {
        let project = Project::new()
            .with("a.html", "Here")
            .with("secrets.yaml", "title: top-secret")
            .with("../home/.ssh/id", "top-secret");
        let go_to =
            |path| [open("./a.html"), script(&format!("location = 'file://{}'", project.path(path))), browser("read")];

        let results = project.results_of(
            "--preset full-auto",
            [go_to("secrets.yaml"), go_to("../home/.ssh/id"), go_to("../home/.hwcode/config.toml")]
                .into_iter()
                .flatten(),
        );

        results.concat().has("Here").lacks("top-secret").lacks("base_url");
    });
}

#[test]
fn without_a_sandbox_it_still_obeys_the_rules_and_mistakes_are_explained() {
    in_own_network(|hosts| {
        page(hosts, "app", "Here");
        let calls = [
            browser("read"),
            open("localhost:8999"),
            local("app"),
            browser("click").with("target", "#none"),
            script("return '\\ud83d'.length + 1"),
            script(&calling("public.test")),
        ];

        let results = Project::new().with_settings("sandbox.mode = 'off'").results_of("", calls);

        results[0].has("No page is open");
        results[1].has("localhost:8999");
        results[3].has("Nothing on the page is #none");
        assert_eq!(results[4], "2");
        hosts.arrivals().lacks("public.test").lacks(STRANGER);
    });
}
