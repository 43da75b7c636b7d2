//! The plan's gate covers the commands that it lists, and a later run is not asked what the first one settled.

use super::account::*;
use crate::harness::terminal::ENTER;
use crate::harness::*;

fn listing(commands: &[&str]) -> Reply {
    finish("The plan.").with("outputs", json!({ "commands": commands }))
}

#[test]
fn the_gate_covers_each_listed_command_once_and_nothing_that_must_ask() {
    let listed = [
        "aws ec2 create-vpc --cidr-block 10.0.0.0/16",
        "aws ec2 create-tags --resources <vpc> --tags Key=a",
        "aws s3 mb s3://older",
        "aws s3 rb s3://older",
    ];
    let tagging = || cloud("aws ec2 create-tags --resources vpc-1 --tags Key=a");
    let user = User::of("aws", with_older);
    let work =
        [cloud(listed[0]), tagging(), tagging(), cloud("aws s3 mb s3://unlisted"), cloud(listed[2]), cloud(listed[3])];
    let _model = user.project.model([finish("Looked."), listing(&listed)].into_iter().chain(work));
    let gate = user.hwcode(&user.start_line()).waits();
    listed.iter().for_each(|line| _ = gate.has(line));

    user.approve().waits().has("--resources vpc-1");
    assert_eq!((user.calls("create-vpc").len(), user.calls("create-tags").len()), (1, 1));
    for asked in ["s3://unlisted", "exists already", "it deletes"] {
        user.approve().waits().has(asked);
    }
}

#[test]
fn a_plan_that_was_sent_back_covers_nothing_and_one_that_cannot_run_reaches_no_gate() {
    let user = User::of("aws", with_older);
    let plans = [listing(&["aws s3 ls --profile x"]), listing(&["aws s3 mb s3://a"]), listing(&["aws s3 mb s3://b"])];
    let _model = user.project.model([finish("Looked.")].into_iter().chain(plans).chain([cloud("aws s3 mb s3://a")]));
    user.hwcode(&user.start_line()).waits().has("chooses other credentials");
    user.hwcode("runs revise latest 'Another name'").waits();

    user.approve().waits().has("s3://a");
    assert!(user.calls("s3 mb").is_empty());
}

#[test]
fn on_the_screen_a_first_deploy_takes_seven_answers_and_a_later_one_three() {
    let user = User::newcomer();
    let deploy = |request: &str, answers: &[(&str, &str)]| {
        let work =
            [cloud("aws ec2 create-vpc"), finish("Made."), cloud("aws s3 ls"), finish("Seen."), finish("All up.")];
        let _model = user.project.model([finish("Looked."), listing(&["aws ec2 create-vpc"])].into_iter().chain(work));
        let mut screen = user.launch_locked("").in_terminal(120, 50);
        screen.shows("Describe a task").enter(&format!("/hwcode-cloud {request}"));
        for (question, typed) in answers {
            screen.until(question, |it| it.text().contains(question) && it.text().contains("Enter"));
            screen.press(typed).press(ENTER);
        }
        screen.shows("Carry out this plan").choose("Approve").shows("hwcode cloud cleanup");
    };
    let keys = [("Access key ID", "AKIAEXAMPLE"), ("Secret access key", CANARY), ("Region [", "")];
    let password = [("New master password", PASSWORD), ("same again", PASSWORD)];

    deploy("Deploy this to AWS", &[&[("Lock the work", "")], &keys[..], &password].concat());
    deploy("Deploy it again", &[("Lock the work", ""), ("Master password", PASSWORD)]);

    assert_eq!(user.calls("create-vpc").len(), 2);
}
