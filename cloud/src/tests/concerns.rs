use serde_json::{Value, json};

use super::argv;
use super::resources::after;
use crate::command::Command;
use crate::concerns::foreign;
use crate::{Planned, policy_widening};

/// Whether `change` alters nothing but what `creation` made.
fn stays_within(creation: &str, output: Value, change: &str) -> bool {
    let ledger = after(creation, output);
    let owned: Vec<_> = ledger.resources.iter().collect();
    foreign(&Command::parse(&argv(change)).unwrap(), &owned).is_some_and(|names| names.is_empty())
}

#[test]
fn a_name_is_the_projects_own_only_for_that_kind_of_resource() {
    let with_role = |line| stays_within("aws iam create-role", json!({ "Role": { "RoleName": "shop" } }), line);
    assert!(with_role("aws iam update-role --role-name shop --description x"));
    assert!(with_role("aws iam put-role-policy --role-name shop --policy-name p"));
    for line in [
        "aws iam update-role --role-name other --description shop",
        "aws iam update-user --user-name shop",
        "aws iam put-role-policy --role-name other --policy-name shop",
        "aws iam put-role-policy --role-name shop --role-na other --policy-name p",
        "aws iam update-role --role-name shop --cli-input-json {}",
        "aws lambda update-function-configuration --function-name shop",
        "aws s3 cp ./a s3://shop/a",
        "aws ec2 enable-ebs-encryption-by-default",
    ] {
        assert!(!with_role(line), "{line}");
    }
}

#[test]
fn attaching_a_policy_does_not_make_it_the_projects_own() {
    let attach = "aws iam attach-role-policy --role-name r --policy-arn arn:p";
    assert!(!stays_within(attach, json!(""), "aws iam create-policy-version --policy-arn arn:p"));
}

#[test]
fn each_grammar_tells_its_own_resources_from_namesakes() {
    let site = json!({ "id": "/subscriptions/s/resourceGroups/g/providers/Microsoft.Web/sites/shop" });
    for (creation, output, own, older) in [
        (
            "aws s3 mb s3://shop",
            json!("make_bucket: shop"),
            "aws s3 sync ./a s3://shop/a",
            "aws s3 sync ./a s3://shop2",
        ),
        ("az webapp create -g g -n shop", site, "az webapp restart -g g -n shop", "az webapp restart -g h -n shop"),
        (
            "gcloud compute instances create web --zone a",
            json!([]),
            "gcloud compute instances stop web --zone a",
            "gcloud compute instances stop web --zone b",
        ),
        (
            "tccli cvm RunInstances",
            json!({ "InstanceIdSet": ["ins-1"] }),
            r#"tccli cvm StopInstances --InstanceIds '["ins-1"]'"#,
            r#"tccli cvm StopInstances --InstanceIds '["ins-1","ins-2"]'"#,
        ),
        (
            "kubectl apply -n shop -f ./a",
            json!("deployment.apps/web created"),
            "kubectl set image deployment/web app=v2 -n shop",
            "kubectl set image deployment/web app=v2 -n bank",
        ),
    ] {
        assert!(stays_within(creation, output.clone(), own), "{own}");
        assert!(!stays_within(creation, output, older), "{older}");
    }
}

#[test]
fn a_policy_widens_access_unless_it_names_its_resources_and_stays_in_the_account() {
    let widens = |mut statement: Value| {
        statement["Effect"] = "Allow".into();
        policy_widening(&json!({ "Policy": json!({ "Statement": [statement] }).to_string() }), "111").is_some()
    };
    assert!(!widens(json!({ "Action": "dynamodb:*", "Resource": "arn:aws:dynamodb:r:111:table/shop" })));
    assert!(!widens(json!({ "Action": ["logs:PutLogEvents"], "Resource": "*" })));
    assert!(!widens(json!({ "Action": "sts:AssumeRole", "Principal": { "Service": "lambda.amazonaws.com" } })));
    assert!(widens(json!({ "Action": "*", "Resource": "arn:aws:s3:::shop" })));
    assert!(widens(json!({ "Action": "s3:GetObject", "Resource": ["*"] })));
    assert!(widens(json!({ "Action": "s3:GetObject", "Principal": "*" })));
    assert!(widens(json!({ "Action": "sts:AssumeRole", "Principal": { "AWS": "arn:aws:iam::222:root" } })));
}

#[test]
fn a_listed_command_covers_itself_once_and_a_placeholder_only_an_id_of_the_projects() {
    let mut planned = Planned(vec![argv("aws ec2 create-subnet --vpc-id=<vpc>")]);
    let covers = |planned: &Planned, line| planned.covers(&argv(line), |id| id == "vpc-own");
    assert!(covers(&planned, "aws ec2 create-subnet --vpc-id=vpc-own"));
    assert!(!covers(&planned, "aws ec2 create-subnet --vpc-id=vpc-older"));
    assert!(!covers(&planned, "aws ec2 create-subnet --vpc-id=vpc-own --more"));
    planned.use_up(&argv("aws ec2 create-subnet --vpc-id=vpc-own"));
    assert!(!covers(&planned, "aws ec2 create-subnet --vpc-id=vpc-own"));
}
