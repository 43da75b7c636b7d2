use super::account::*;
use crate::harness::*;

const SECRET: &str = "Stored-Secret-4711-xyz";

#[test]
fn a_generated_password_reaches_each_cli_by_a_private_file_or_stdin_and_never_the_model() {
    for (provider, line) in [
        ("aws", "aws rds create-db-instance --master-user-password {{secret:db}}"),
        ("aws", "kubectl create secret generic db --from-literal=password={{secret:db}}"),
        ("aws", "helm install web repo/web --set db.password={{secret:db}}"),
        ("azure", "az webapp config appsettings set --settings A=1 DB={{secret:db}}"),
        ("google", "gcloud sql users create app --password={{secret:db}}"),
        ("alibaba", "aliyun rds CreateAccount --AccountPassword {{secret:db}}"),
        ("huawei", "hcloud RDS CreateInstance --cli-jsonInput=./config/in.json"),
        ("tencent", "tccli cdb CreateAccounts --cli-input-json file://config/in.json"),
        ("aws", "docker login -u AWS --password {{secret:db}} registry"),
    ] {
        let user = User::of(provider, |_| prints(json!({})));
        let input = write("config/in.json", r#"{"password": "{{secret:db}}"}"#);
        user.results_of([cloud("secret generate db"), input, cloud(line)]);
        let password = user.hwcode("cloud secret latest db").succeeds().stdout.trim().to_owned();
        let call = user.calls("").pop().unwrap();
        assert_eq!(password.len(), 24);
        if line.starts_with("docker") {
            assert_eq!(user.hwcode("cloud secret latest db --json").json()["value"], password);
        }
        if line.starts_with("docker") { call["stdin"].as_str().unwrap() } else { file_given_to(&call) }.has(&password);
        line_of(&call).lacks(&password);
        assert_eq!(user.project.sh(&format!("grep -rlF {password} .. || true")), "", "{line}");
    }
}

#[test]
fn a_secret_that_could_travel_only_as_an_argument_does_not() {
    let user = User::of("tencent", |_| json!({}));
    let calls = ["secret generate db", "tccli cdb CreateAccounts --Password {{secret:db}}"];
    user.results_of(calls.map(cloud))[1].has("Not run").has("--cli-input-json");
}

#[test]
fn each_use_of_a_handle_asks_where_it_goes_even_in_a_read_or_after_a_yes_for_the_run() {
    let user = User::of("aws", with_older);
    let calls = [
        "aws s3 mb s3://x",
        "secret generate db",
        "aws ssm put-parameter --value {{secret:db}}",
        "aws ec2 describe-vpcs --filters {{secret:db}}",
    ];
    let _model = user.at_the_gate(calls.map(cloud));
    user.approve().waits();
    user.hwcode("runs approve latest --always").waits().has("sends the secret `db` to --value");
    user.approve().waits().has("sends the secret `db` to --filters");
}

#[test]
fn no_query_or_format_gets_a_secret_past_its_handle() {
    let user = User::of("aws", |line| match line.contains("lambda") {
        true => prints(json!({ "Environment": { "Variables": { "COPY": SECRET, "DB_PASSWORD": SECRET } } })),
        false => json!({ "stdout": "plain-token-from-ecr" }),
    });
    let results = user.results_of([
        cloud("aws lambda get-function-configuration --query Environment.Variables.COPY --output text"),
        cloud("aws lambda get-function-configuration --que 'reverse(Environment.Variables.DB_PASSWORD)'"),
        cloud("aws ecr get-login-password"),
    ]);
    assert_eq!(results, ["\"{{secret:db-password}}\"", "\"}}drowssap-bd:terces{{\"", "{{secret:login-password}}"]);
    assert!(user.calls("--").is_empty());
    user.project.log_text().lacks(SECRET).lacks("plain-token-from-ecr");
}

#[test]
fn a_password_written_to_the_apps_settings_stays_hidden_in_later_processes() {
    let user = User::of("aws", |_| prints(json!({})));
    user.project.write("config/app.env", "PORT=80\r\nDB=old\r\n");
    let results = user.results_of([
        cloud("secret generate db"),
        cloud("secret write config/app.env DB=postgres://app:{{secret:db}}@db"),
        cloud("secret write app.py DB={{secret:db}}"),
        cloud("aws s3 mb s3://a-question-and-so-a-new-process"),
        shell("cat config/app.env"),
    ]);
    let password = user.hwcode("cloud secret latest db").stdout.trim().to_owned();
    assert_eq!(user.project.read("config/app.env"), format!("PORT=80\r\nDB=postgres://app:{password}@db\r\n"));
    results[2].has("Not written");
    results[4].has("[redacted:secret:db]");
    user.project.log_text().lacks(&password);
    assert_eq!(user.project.read(".gitignore"), "/config/app.env\n");
    assert_eq!(user.project.sh(&format!("grep -rlF {password} ..")), "../project/config/app.env\n");
}

#[test]
fn a_password_is_not_written_to_a_file_that_git_tracks() {
    let user = User::of("aws", |_| prints(json!({})));
    user.project.write("config/app.env", "PORT=80\n");
    user.project.sh("git init -q && git add config");

    let results = user.results_of([cloud("secret generate db"), cloud("secret write config/app.env DB={{secret:db}}")]);

    results[1].has("Git tracks config/app.env");
    assert_eq!(user.project.read("config/app.env"), "PORT=80\n");
}
