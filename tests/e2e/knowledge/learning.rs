//! From one session to the next.

use super::*;

const PNPM: &str = "Install packages with pnpm, never npm.";

#[test]
fn a_correction_is_in_the_next_prompt_and_not_in_another_projects() {
    let stage = Stage::new();
    stage.exec("Add left-pad");
    stage.project.hwcode("exec --resume latest 'No: we install packages with pnpm here, never npm.'").succeeds();
    let session = stage.project.logged("session.started")[0]["id"].clone();
    assert!(stage.reviews().is_empty(), "a short command sends no review");

    stage.review([rule(PNPM, "install packages with pnpm")]);

    stage.prompt().has(PNPM);
    stage.prompt_in("../other").lacks("pnpm");
    assert_eq!(stage.knowledge("list --json").json()[0]["sources"][0]["session"], session);
    stage.knowledge("list").has(PNPM).has(session.as_str().unwrap());
}

#[test]
fn only_what_is_new_is_reviewed_and_nothing_new_is_no_request() {
    let stage = Stage::new();
    stage.exec("FIRST request");
    stage.review([]);

    stage.knowledge("review").has("nothing is new");
    stage.project.hwcode("exec --resume latest 'SECOND request'").succeeds();
    stage.review([]);

    let reviews = stage.reviews();
    assert_eq!(reviews.len(), 2);
    reviews[1].to_string().has("SECOND").lacks("FIRST");
}

#[test]
fn a_long_session_is_reviewed_page_by_page_and_each_line_once() {
    let stage = Stage::new();
    stage.exec("start");
    for number in 0..5 {
        stage.project.hwcode(&format!("exec --resume latest 'mark{number} {}'", "word ".repeat(1100))).succeeds();
    }

    stage.knowledge("review");

    assert_eq!(stage.reviews().len(), 2);
    let all = json!(stage.reviews()).to_string();
    assert!((0..5).all(|number| all.matches(&format!("mark{number}")).count() == 1));
}

#[test]
fn only_what_is_plainly_about_the_user_reaches_other_projects() {
    let stage = Stage::new();
    let everywhere = |text| with(rule(text, text), "scope", "user");

    stage.teach("In all my projects, keep replies brief", everywhere("keep replies brief"));
    stage.teach("Deploy from the release branch", everywhere("Deploy from the release branch"));

    stage.prompt_in("../other").has("keep replies brief").lacks("release branch");
    stage.prompt().has("keep replies brief").has("release branch");
}

#[test]
fn a_linked_worktree_shares_its_repositorys_knowledge_and_a_forged_one_does_not() {
    let stage = Stage::in_project(Project::new().in_git());
    stage.teach_rule(PNPM);

    stage.project.sh("git worktree add -q ../branch && cp ../branch/.git ../other/.git");

    stage.prompt_in("../branch").has(PNPM);
    stage.prompt_in("../other").lacks(PNPM);
}

#[test]
fn topics_show_only_their_keywords_and_are_looked_up_in_english_and_chinese() {
    let stage = Stage::new();
    let (english, chinese) =
        ("Reset the schema, then replay the seed fixtures", "发布之前先清理缓存，再重新生成签名证书");
    stage.exec(&format!("{english}. {chinese}"));
    stage.review([topic("database migrations", english, english), topic("发布流程", chinese, chinese)]);

    stage.prompt().has("database migrations").has("发布流程").lacks("seed fixtures").lacks("签名");
    stage.agent([lookup("how do I migrate?"), lookup("证书怎么生成"), lookup("kubernetes")]).exec("go");

    let results = stage.model.results();
    results[0].has(english).lacks(chinese);
    results[1].has(chinese).lacks(english);
    results[2].has("No note matches");
    stage.knowledge("search 签名").has("发布流程");
    stage.project.launch("knowledge search migrations").inside("../other").run().has("No topic matches");
}

#[test]
fn a_repeat_reinforces_a_revision_replaces_and_a_conflict_waits() {
    let stage = Stage::new();
    let id = stage.teach_rule("Indent Python files with tabs");

    assert_eq!(stage.teach_rule("indent python files with TABS."), id);
    assert_eq!(stage.knowledge(&format!("show {id} --json")).json()["seen"], 2);

    let spaces = "Indent Python files with spaces";
    assert_eq!(stage.teach(spaces, with(rule(spaces, spaces), "replaces", id))["outcome"], "replaced");
    stage.reviews().last().unwrap()["known"].to_string().has("with tabs");
    stage.prompt().has(spaces).lacks("tabs");

    let held = stage.teach_rule("Indent Python files with yapf");
    stage.prompt().has(spaces).lacks("yapf");
    stage.knowledge("pending").has("yapf").has(spaces);
    assert!(stage.project.exists(&format!("{STORE}/pending/{held}.json")));

    stage.knowledge(&format!("resolve {held} accept"));
    stage.prompt().has("yapf").lacks(spaces);
}

#[test]
fn a_revision_may_keep_the_words_of_what_it_revises() {
    let stage = Stage::new();
    let id = stage.teach_rule("Run the slow browser suite with cypress");
    let steps = "Drain the queue, stop the worker, copy the volume, start the worker";
    let note = stage.teach(steps, topic("backups", steps, steps))["id"].clone();
    stage.agent([lookup("backups")]).exec("We moved to playwright. For backups, compress the volume too");

    stage.review([
        with(rule("Run the slow browser suite with playwright", "We moved to playwright"), "replaces", id.clone()),
        with(topic("backups", &format!("{steps}. Compress it."), "compress the volume"), "replaces", note),
    ]);

    stage.knowledge("search compress --json").has("Drain the queue");
    // Nothing in "We moved to playwright" ties it to the old rule, but the new rule's own words do.
    stage.prompt().has("suite with playwright").lacks("cypress").lacks(&id[..6]);
}

#[test]
fn a_session_keeps_the_generation_that_it_started_with() {
    let stage = Stage::new();
    let [old, new] = ["Deploy with the old script", "Deploy with the new pipeline"];
    let id = stage.teach(old, topic("deploying", old, old))["id"].clone();
    let first = stage.project.logged("session.started")[0]["id"].as_str().unwrap().to_owned();
    stage.exec(new);
    stage.review([with(topic("deploying", new, new), "replaces", id)]);

    stage.agent([lookup("deploy")]).project.hwcode("exec --resume latest more").succeeds();
    stage.model.results()[0].has(old).lacks(new);
    stage.agent([lookup("deploy")]).project.hwcode(&format!("exec --resume {first} more")).succeeds();
    stage.model.results()[0].has("No note matches");
    stage.agent([lookup("deploy")]).exec("a new session");
    stage.model.results()[0].has(new).lacks(old);
}

#[test]
fn remember_this_works_at_once_and_revises_by_id() {
    let stage = Stage::new();

    stage.agent([remember(PNPM)]).exec("Remember this: install packages with pnpm, never npm");

    let prompt = stage.prompt();
    let id = &prompt.has(PNPM).split_once(PNPM).unwrap().1[2..8];
    stage
        .agent([remember("Install packages with bun").with("replaces_id", id)])
        .exec("From now on install packages with bun");
    stage.prompt().has("with bun").lacks("pnpm");
    assert!(stage.reviews().is_empty());
}

#[test]
fn a_check_can_teach_a_rule_and_the_agents_own_command_only_a_topic() {
    let phases = "phases:\n  work:\n    prompt: Work.\n    checks:\n      - must_pass: test -d .hwcode\n    gate: { ask: Fine? }\n";
    let stage = Stage::in_project(Project::new().with_workflow("job", phases).trusted());
    stage.agent([shell("true lint"), shell("false deploy")]).project.hwcode("run job 'Sign every commit'").waits();
    stage.project.hwcode("runs revise latest 'Keep functions short'").waits();

    stage.review([
        rule("Sign every commit", "Sign every commit"),
        rule("Keep functions short", "Keep functions short"),
        rule("Check with test -d .hwcode", "test -d .hwcode"),
        rule("Always true lint", "true lint"),
        rule("Always false deploy", "false deploy"),
    ]);

    stage.prompt().has("- Sign every commit").has("- Keep functions").has("- Check with").lacks("- Always");
    stage.knowledge("list").has("topic  Always true lint").lacks("deploy");
}

#[test]
fn a_malformed_review_changes_nothing_and_blocks_no_other_session() {
    let stage = Stage::new();
    let good = rule("Sign every commit", "Sign every commit");
    let malformed =
        [say("Sure! Here you go."), say(r#"{"lessons": [{"kind": "rule""#), lessons([good.clone(), json!(7)])];
    (0..3).for_each(|_| drop(stage.exec("Sign every commit")));

    stage.reviewer(malformed.clone()).project.hwcode("knowledge review").fails().has("malformed");
    assert!(!stage.project.exists(&format!("{STORE}/current")));

    stage.exec(PNPM);
    stage.reviewer(malformed).reviewer([lessons([rule(PNPM, PNPM)])]).project.hwcode("knowledge review").fails();
    stage.prompt().has(PNPM).lacks("Sign");
    stage.knowledge("status").has("malformed");

    stage.review([good]);
    stage.prompt().has("Sign every commit");
    stage.knowledge("status").lacks("malformed");
}

#[test]
fn a_rule_stays_in_its_project_unless_the_user_names_them_all_and_the_reply_says_which() {
    let stage = Stage::new();
    let cases = [
        ("Remember that CI always deploys main to shop-prod", "CI always deploys main to shop-prod", false),
        ("Remember: I prefer short answers", "I prefer short answers", false),
        ("記住：以後用 pnpm", "以後用 pnpm", false),
        ("For all of my projects: sign commits", "sign commits", true),
        ("記住：所有專案都要寫測試", "都要寫測試", true),
    ];
    for (words, rule, is_everywhere) in cases {
        stage.agent([remember(rule)]).exec(words);

        stage.model.results()[0].has(if is_everywhere { "holds for all projects" } else { "this project only" });
        stage.prompt().has(rule);
        assert_eq!(stage.prompt_in("../other").contains(rule), is_everywhere, "{words}");
    }
}
