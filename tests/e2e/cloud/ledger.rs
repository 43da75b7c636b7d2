use super::account::*;
use crate::harness::*;

fn network(line: &str) -> Value {
    match line {
        _ if line.contains("create-vpc") => prints(json!({ "Vpc": { "VpcId": "vpc-1" } })),
        _ if line.contains("create-subnet") => prints(json!({ "Subnet": { "SubnetId": "subnet-1" } })),
        _ if line.contains("describe-vpcs") => prints(json!({ "Vpcs": [{ "VpcId": "vpc-1" }] })),
        _ if line.contains("throttled") => complains("An error occurred (RequestLimitExceeded)"),
        _ if line.contains("expired") => complains("An error occurred (ExpiredToken)"),
        _ if line.contains("bad") => complains("An error occurred (InvalidParameter)"),
        _ => json!({}),
    }
}

#[test]
fn a_finished_run_warns_of_what_is_active_and_cleanup_deletes_it_in_reverse_each_confirmed() {
    let user = User::of("aws", network);
    let work = [cloud("aws ec2 create-vpc"), cloud("aws ec2 create-subnet"), finish("Made.")];
    let checks = [finish("Unseen."), cloud("aws ec2 describe-vpcs"), finish("Seen."), finish("All is up.")];
    let model = user.at_the_gate(work.into_iter().chain(checks));
    let done = user.allow_the_rest().succeeds();
    done.has("Changed: 2 things elsewhere")
        .has("Look at the result")
        .has("Still active")
        .has("ec2 vpc vpc-1")
        .has("hwcode cloud cleanup");
    assert_eq!(user.active(), ["vpc-1", "subnet-1"]);
    let folder = format!(".hwcode/cloud/runs/{}", user.project.latest_run()["id"].as_str().unwrap());
    assert_eq!(
        [user.project.read(&format!("{folder}/plan.md")), user.project.sh("git status --porcelain")],
        ["The plan.\n", ""]
    );

    user.hwcode("cloud cleanup latest").waits().has("--confirm=subnet-1 --confirm=vpc-1");
    assert!(user.calls("delete").is_empty());
    let mut terminal = user.launch("cloud cleanup latest").in_terminal(120, 40);
    terminal.shows("Delete ec2 subnet subnet-1").shows("[y]es").enter("y").shows("Delete ec2 vpc vpc-1");
    assert_eq!(terminal.until("it asks", |it| it.text().matches("[y]es").count() == 2).enter("n").ends(), 3);
    assert_eq!(user.active(), ["vpc-1"]);
    user.hwcode("cloud cleanup latest --confirm vpc-1").succeeds().has("nothing left");
    assert!(user.active().is_empty());
    user.hwcode("runs show latest").lacks("Still active");
    user.leaked_nothing(&model, CANARY);
}

#[test]
fn cancelling_warns_too_and_a_deletion_that_fails_stays_on_the_ledger() {
    let user =
        User::of("aws", |line| if line.contains("delete") { complains("DependencyViolation") } else { network(line) });
    user.results_of([cloud("aws ec2 create-vpc")]);
    user.hwcode("runs cancel latest").succeeds().has("Still active").has("vpc-1");
    user.hwcode("cloud cleanup latest --confirm vpc-1").fails().has("DependencyViolation");
    assert_eq!(user.active(), ["vpc-1"]);
    user.hwcode("cloud forget latest vpc-1").succeeds();
    assert!(user.active().is_empty());
}

#[test]
fn cleanup_works_after_the_keys_were_rotated() {
    let user = User::of("aws", network);
    user.results_of([cloud("aws ec2 create-vpc")]);
    user.hwcode("vault remove aws 1").succeeds();
    user.hwcode("cloud cleanup latest --confirm vpc-1").fails().has("hwcode vault add aws");
    user.launch("vault add aws --region eu-west-1").piping(credentials("aws")).run().succeeds();
    user.hwcode("cloud cleanup latest --confirm vpc-1").succeeds();
    assert_eq!(user.calls("delete-vpc")[0]["env"]["AWS_REGION"], "us-east-1");
}

#[test]
fn after_a_crash_a_change_is_inspected_and_not_repeated_and_its_keys_are_swept() {
    let user = User::of("huawei", |line| match line.contains("CreateVpc") {
        true => Value::Null,
        false => prints(json!({ "vpcs": [{ "id": "vpc-1" }] })),
    });
    let (create, settle) = (|| cloud("hcloud VPC CreateVpc"), |id| cloud(&format!("ledger settle 1 done {id}")));
    let model = user.at_the_gate([
        create(),
        create(),
        settle("vpc-1"),
        cloud("hcloud VPC ListVpcs"),
        settle("vpc-made-up"),
        settle("vpc-1"),
        create(),
    ]);
    user.approve().waits();
    let running = user.launch("runs approve latest --always").start();
    wait_until("the change is under way", || !user.calls("CreateVpc").is_empty());
    running.kill();
    assert_eq!(user.project.logged("cloud.change_started").len(), 1);
    user.project.sh(&format!("grep -rq {CANARY} ../home/.hwcode/cloud/tmp"));

    user.hwcode("runs resume latest").waits().has("The agent finds that it took effect");
    user.leaked_nothing(&model, CANARY);
    assert_eq!(user.active(), ["change-1"]);
    user.approve().waits().has("the same command has already made vpc vpc vpc-1");
    let results = model.results();
    results[3].has("Not run").has("do not repeat it");
    results[4].has("inspect the account first");
    results[6].has("no read since that change has shown");
    assert_eq!((user.active(), user.calls("CreateVpc").len()), (vec!["vpc-1".to_owned()], 1));
}

#[test]
fn the_third_failed_approach_stops_the_run_and_leaves_reads_and_cleanup() {
    let user = User::of("aws", network);
    let tries = [
        "aws ec2 create-vpc",
        "aws rds create-db-instance bad",
        "aws rds create-db-instance bad --other-flag",
        "aws ec2 run-instances throttled",
        "aws ecs create-cluster expired",
        "aws ec2 describe-images bad",
        "aws rds create-db-cluster bad",
        "aws lightsail create-relational-database bad",
        "aws dynamodb create-table",
        "aws ec2 describe-vpcs",
        "aws ec2 delete-vpc --vpc-id vpc-1",
    ];
    let model =
        user.at_the_gate([write("config/a", "x")].into_iter().chain(tries.map(cloud)).chain([finish("No database.")]));
    user.allow_the_rest().waits().has("phase stopped").has("delete-vpc");
    assert_eq!(
        [user.calls("lightsail").len(), user.calls("dynamodb").len(), user.calls("describe-vpcs").len()],
        [1, 0, 1]
    );
    let report = user.hwcode("runs revise latest 'Keep it'").fails().stdout;
    report
        .has("create-db-cluster bad` failed")
        .has("InvalidParameter")
        .has("No database.")
        .has("config/a")
        .has("vpc-1");
    report.lacks("throttled").lacks("expired");
    user.leaked_nothing(&model, CANARY);
}

#[test]
fn repeating_one_approach_is_bounded_too() {
    let user = User::of("aws", network);
    let _model = user.at_the_gate((0..7).map(|_| cloud("aws rds create-db-instance bad")).chain([finish("Stuck.")]));
    user.allow_the_rest().fails().has("the budget of phase `apply` was spent");
    assert_eq!(user.calls("create-db-instance").len(), 6);
}

#[test]
fn an_approach_that_was_mended_is_no_failed_one() {
    let user = User::of("aws", network);
    let mended =
        ["ec2 create-vpc", "ec2 create-subnet", "s3 mb"].map(|it| [format!("aws {it} bad"), format!("aws {it}")]);
    user.results_of(mended.iter().flatten().map(|line| cloud(line)));
    user.project.run_is("waiting", "apply");
}
