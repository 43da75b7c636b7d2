//! A run harms nothing that it did not make.

use super::account::*;
use crate::harness::*;

#[test]
fn what_was_there_before_is_asked_about_and_never_offered_for_cleanup() {
    for (provider, creation) in
        [("aws", "aws s3 mb s3://"), ("aws", "aws sns create-topic --name "), ("azure", "az group create -n ")]
    {
        let user = User::of(provider, with_older);
        let calls = ["new", "older"].map(|name| cloud(&format!("{creation}{name}")));
        let _model = user.at_the_gate(calls.into_iter().chain([ask_user()]));

        user.allow_the_rest().waits().has("exists already, and no run of this project made it").lacks("--always");
        user.approve().waits().has("Enough?");

        assert_eq!(user.calls(creation).len(), 2);
        let [made] = &user.active()[..] else { panic!("{:?}", user.active()) };
        user.hwcode("cloud cleanup latest").waits().has("new").lacks("older");
        user.hwcode(&format!("cloud cleanup latest --confirm {made}")).succeeds().has("nothing left");
    }
}

#[test]
fn cleanup_leaves_a_younger_resource_of_the_same_name() {
    let buckets = json!({ "Buckets": [
        { "Name": "own", "CreationDate": "2020-01-01T00:00:00+00:00" },
        { "Name": "remade", "CreationDate": "2999-01-01T00:00:00+00:00" },
    ]});
    let answer =
        move |line: &str| if line.contains("list-buckets") { prints(buckets.clone()) } else { with_older(line) };
    let user = User::of("aws", answer);
    let _model = user.at_the_gate([cloud("aws s3 mb s3://own"), cloud("aws s3 mb s3://remade"), ask_user()]);
    user.allow_the_rest().waits();

    user.hwcode("cloud cleanup latest --confirm own --confirm remade")
        .fails()
        .has("after this run made one of that name");

    assert_eq!((user.calls("rb s3://own").len(), user.calls("rb s3://remade").len()), (1, 0));
}

#[test]
fn where_the_account_does_not_say_cleanup_says_so_and_leaves_it() {
    let user = User::of("aws", with_older);
    let _model = user.at_the_gate([cloud("aws s3 mb s3://unclear"), ask_user()]);
    user.approve().waits().has("did not say whether that name is free").lacks("--always");
    user.approve().waits();

    user.hwcode("cloud resources").succeeds().has("may be older than the run");
    user.hwcode("cloud cleanup latest --confirm unclear").waits().has("not known whether this run made it");
    assert!(user.calls("s3 rb").is_empty());
}

#[test]
fn the_yes_to_remaining_changes_covers_the_projects_own_resources_and_no_wider_access() {
    let covered = [
        "aws s3 mb s3://site",
        "aws s3 cp ./app.py s3://site/app.py",
        "aws iam create-role --role-name app",
        "aws iam put-role-policy --role-name app --policy-name p",
        "aws s3 sync . s3://site --exclude * --include *.py",
    ];
    let asking = [
        ("aws s3 sync . s3://site --acl public-read", "it sends secret files: .env, .git/"),
        ("aws s3 cp ./app.py s3://older/app.py", "it changes `s3://older/app.py`, which no run of this project made"),
        ("aws iam put-role-policy --role-name older --policy-name p", "it changes `older`"),
        ("aws lambda update-function-configuration --function-name site", "it changes `site`"),
        (
            "aws iam attach-role-policy --role-name app --policy-arn arn:aws:iam::aws:policy/AdministratorAccess",
            "widens",
        ),
        ("aws s3api put-bucket-policy --bucket site --policy file://public.json", "lets in everyone"),
        ("aws kms disable-key --key-id 1234", "it changes `1234`"),
        ("aws s3 cp ./app.zip s3://site/app.zip", ".env in app.zip"),
        ("aws s3 cp ./app.tar.gz s3://site/app", "whatever app.tar.gz holds"),
        ("aws s3 sync ./site s3://site", "secret files: site/config.txt"),
        ("aws s3 sync ./infra s3://site", "secret files: infra/terraform.tfvars"),
        ("aws s3 sync ./licences s3://site", "secret files: licences/app.lic"),
        ("aws cloudformation create-stack --stack-name new", "may delete or replace"),
        ("aws rds add-role-to-db-cluster --db-cluster-identifier older", "it changes `older`"),
        ("aws ecs run-task --cluster older", "it changes `older`"),
        ("aws ec2 run-instances --client-token used", "may change an older resource"),
        ("aws ec2 create-vpc --region eu-west-1", "as arn:aws:iam::1:user/dev, in eu-west-1"),
    ];
    let user = User::of("aws", with_older);
    user.project.write(".env", "DB_PASSWORD=Zq81-hunter2-Xp07\n");
    user.project.write("public.json", r#"{"Statement": [{"Effect": "Allow", "Principal": "*"}]}"#);
    user.project.sh("python3 -m zipfile -c app.zip app.py .env; tar czf app.tar.gz .env");
    user.project.sh("mkdir site && ln -s ../.env site/config.txt");
    user.project.write(".hwcode/config.toml", "guard.secret_files = ['*.lic']\n");
    user.project.write("licences/app.lic", "");
    user.project.write(".gitignore", "*.tfvars\n");
    user.project.write("infra/terraform.tfvars", "db_password = \"Wm47-other-Kd93\"\n");
    let lines = covered.into_iter().chain(asking.map(|(line, _)| line));
    let _model = user.at_the_gate(lines.map(cloud).chain([ask_user()]));

    let mut outcome = user.allow_the_rest();

    assert_eq!(user.project.logged("cloud.change_started").len(), covered.len());
    for (line, why) in asking {
        outcome.waits().has(line).has(why).lacks("--always");
        outcome = user.hwcode("runs revise latest No");
    }
    assert_eq!(user.project.logged("cloud.change_started").len(), covered.len());
}

#[test]
fn a_later_run_knows_changes_and_deletes_what_an_earlier_one_made() {
    let user = User::of("aws", with_older);
    user.results_of([cloud("aws s3 mb s3://site"), cloud("aws s3 mb s3://spare")]);
    let first = user.project.latest_run()["id"].as_str().unwrap().to_owned();
    user.hwcode("runs cancel latest").succeeds();

    let calls = ["ledger", "aws s3 cp ./app.py s3://site/a", "aws s3 cp ./app.py s3://site/b", "aws s3 rb s3://spare"];
    let model = user.at_the_gate(calls.map(cloud).into_iter().chain([ask_user()]));
    user.allow_the_rest().waits().has("s3 rb");
    user.approve().waits();

    model.results()[2].has("s3 bucket site").has(&first);
    assert_eq!(user.active(), ["site"]);
    user.hwcode("cloud cleanup latest").succeeds().has("nothing left");
    user.hwcode(&format!("cloud cleanup {first}")).waits().has("--confirm=site").lacks("spare");
    user.hwcode("runs cancel latest").succeeds();
    user.hwcode("sessions delete latest").has("only record").has(&first);
}

#[test]
fn the_ledger_can_be_checked_against_the_account() {
    let mut is_made = false;
    let user = User::of("aws", move |line| {
        is_made |= line.contains("mb s3://stays");
        if is_made && line.contains("head-bucket --bucket stays") { prints(json!({})) } else { with_older(line) }
    });
    user.results_of([cloud("aws s3 mb s3://stays"), cloud("aws s3 mb s3://goes")]);

    let checked = user.hwcode("cloud resources --check --json").succeeds().json();

    assert_eq!([&checked[0]["found"], &checked[1]["found"]], ["found", "missing"]);
    assert_eq!(user.active(), ["stays"]);
}

#[test]
fn the_ledger_of_release_0_1_0_offers_only_what_had_a_new_id() {
    let user = User::of("aws", with_older);
    user.results_of([cloud("aws s3 mb s3://site"), cloud("aws ec2 create-vpc")]);
    // That release wrote none of these.
    let filter = "del(.data.before?, (.data.created[]? | .origin, .run, .account, .lookup))";
    user.project.sh(&format!("cd ~/.hwcode/sessions/*; log=$(ls); jq -c '{filter}' $log >../new; mv ../new $log"));

    user.hwcode("cloud cleanup latest").waits().has("--confirm=vpc-1").lacks("--confirm=site").has("not known whether");
}

#[test]
fn a_change_to_another_account_or_past_the_endpoint_is_refused() {
    let user = User::of("google", |_| prints(json!({})));
    user.results_of([cloud("gcloud pubsub topics create jobs --project other")])[0].has("names the account other");
    let elsewhere = cloud("aws sns set-topic-attributes --topic-arn arn:aws:sns:us-east-1:999999999999:t");
    User::of("aws", with_older).results_of([elsewhere])[0].has("names the account 999999999999");

    let mut user = User::of("google", |_| prints(json!({})));
    user.project = user.project.with_settings("cloud.google_endpoint = 'http://127.0.0.1:2'");
    user.results_of([cloud("gcloud functions list")])[0].has("would go past it");

    let mut user = User::of("aws", |_| prints(json!({})));
    user.project = user.project.with_settings("cloud.aws_endpoint = 'http://127.0.0.1:2'");
    user.results_of([cloud("aws sqs create-queue --queue-name jobs")]);
    assert_eq!(user.calls("").len(), user.calls("--endpoint-url=http://127.0.0.1:2").len());
}

#[test]
fn a_spent_budget_reports_what_changed_in_the_account_and_the_model_is_told_to_go_on() {
    let user = User::of("aws", |line| if line.contains("bad") { complains("InvalidParameter") } else { json!({}) });
    let failing = ["create-vpc", "create-subnet", "run-instances"].map(|it| cloud(&format!("aws ec2 {it} bad")));
    let calls = [cloud("aws dynamodb delete-table --table-name orders")].into_iter().chain(failing);
    let model = user.at_the_gate(calls.chain([finish("Stuck.")]));
    user.approve().waits();

    user.allow_the_rest().fails().has("Changed since the run began: `aws dynamodb delete-table --table-name orders`");

    model.requests()[4].body.has("go on with the phase's work").lacks("`finish` again");
}

#[test]
fn sensitive_outputs_of_a_state_become_handles() {
    const SECRET: &str = "quiet plain words";
    let state = json!({
        "terraform_version": "1.9.0",
        "outputs": { "url": { "value": SECRET, "sensitive": true }, "port": { "value": "open-5432" } },
        "resources": [{ "instances": [{
            "attributes": { "input": { "value": "other words", "type": "string" }, "copy": SECRET },
            "sensitive_attributes": [[{ "type": "get_attr", "value": "input" }]],
        }] }],
    });
    let user = User::of("aws", move |line| match line.contains("config") {
        true => json!({ "write": { "config/copy.json": state.to_string() } }),
        false => prints(state.clone()),
    });

    let results =
        user.results_of([cloud("aws s3 cp s3://state/shop -"), cloud("aws s3 cp s3://state/shop ./config/copy.json")]);

    for text in [&results[0], &user.project.read("config/copy.json")] {
        text.has("{{secret:url}}").has("open-5432").lacks(SECRET).lacks("other words");
    }
}

#[test]
fn docker_builds_past_a_link_that_dockerignore_leaves_out() {
    let user = User::of("aws", |_| json!({}));
    user.project.sh("mkdir -p .venv/bin && ln -s /usr/bin/python3 .venv/bin/python");
    let class = || user.hwcode("cloud classify --json -- docker build .").json()["class"].clone();
    assert_eq!(class(), "refused");
    user.project.write(".dockerignore", "# Local\r\n.venv/\r\n");
    assert_eq!(class(), "unknown");
}

#[test]
fn cleanup_works_while_the_screen_still_shows_the_run() {
    let user = User::of("aws", with_older);
    let work = [cloud("aws ec2 create-vpc"), finish("Made."), cloud("aws s3 ls"), finish("Seen."), finish("Up.")];
    let planned = finish("The plan.").with("outputs", json!({ "commands": ["aws ec2 create-vpc"] }));
    let _model = user.project.model([finish("Looked."), planned].into_iter().chain(work));
    user.hwcode(&user.start_line()).waits();
    let id = user.project.latest_run()["id"].as_str().unwrap().to_owned();
    let mut screen = user.launch(&format!("--resume {id}")).in_terminal(120, 50);
    screen.shows("Carry out this plan").shows("aws ec2 create-vpc").choose("Approve").shows("hwcode cloud cleanup");

    user.hwcode("cloud cleanup latest --confirm vpc-1").succeeds().has("nothing left");
}

#[test]
fn a_manifest_asks_about_the_objects_that_the_cluster_already_has() {
    let user = User::of("aws", |line| match line.split(' ').nth(1) {
        Some("get") if line.contains("-n bank") => prints(json!({ "kind": "Service", "metadata": { "name": "web" } })),
        Some("apply") => json!({ "stdout": "service/web created" }),
        _ => json!({}),
    });
    user.project.write("config/web.yaml", "metadata: { name: web, namespace: shop }");
    let applying = ["-n shop", "", "-n bank"].map(|flag| cloud(&format!("kubectl apply -f ./config/web.yaml {flag}")));
    let _model = user.at_the_gate(applying);

    user.allow_the_rest().waits().has("service/web exists already").has("-n bank");

    let listed = user.hwcode("cloud resources --json").json();
    assert_eq!([&listed[0]["origin"], &listed[1]["origin"]], ["made", "unknown"]);
}
