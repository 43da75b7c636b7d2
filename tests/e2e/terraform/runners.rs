use super::hosts::*;
use crate::harness::*;

#[test]
fn each_hop_is_confirmed_before_it_gets_a_login_or_leads_to_the_next() {
    let project = with_hosts(Project::new());
    let [jump, prod] = ["jump", "prod"].map(|host| fingerprint(&project, host));

    project.hwcode(ADD).fails().has(format!("--fingerprint {jump}")).lacks(&prod);
    project.hwcode(&format!("{ADD} --fingerprint {prod}")).fails().has("may be another host");
    assert_eq!((logins(&project, "jump"), project.exists("../prod/log")), (0, false));
    project.hwcode(&format!("{ADD} --fingerprint {jump}")).fails().has(format!("--fingerprint {prod}"));
    assert_eq!(logins(&project, "prod"), 0);

    add_confirmed(&project).run().succeeds().has("is ready: tofu");
    project.hwcode("cloud runner list").succeeds().has(&jump).has(&prod);
    assert_eq!(project.hwcode("cloud runner list --json").succeeds().json()[0]["hops"][1]["fingerprint"], prod);
    assert_eq!(project.hwcode("cloud runner check prod --json").succeeds().json()["runner"]["name"], "prod");
    project.hwcode("cloud runner remove prod").succeeds();
    project.hwcode("cloud runner check prod").is_invalid().has("there is no Runner `prod`");
}

#[test]
fn a_host_that_openssh_knows_is_confirmed_like_a_new_one_and_another_key_stops() {
    let project = with_hosts(Project::new());
    let port = "$(ssh -G -F ~/.ssh/config jump | sed -n 's/^port //p')";
    project.sh(&format!(
        "cd ~/.ssh; echo \"[127.0.0.1]:{port} $(cat ../../jump/key.pub)\" >known_hosts; ssh-keygen -Hf known_hosts"
    ));

    let mut terminal = project.launch(ADD).in_terminal(160, 30);
    terminal.shows("the same as in ~/.ssh/known_hosts").shows("[y]es").enter("y");
    terminal.shows("It is new here").until("it asks again", |it| it.text().matches("[y]es").count() == 2).enter("n");
    terminal.shows("nothing was saved");

    swap_key(&project, "jump");
    add_confirmed(&project).run().fails().has("is not the one in ~/.ssh/known_hosts");
    assert_eq!(logins(&project, "jump"), 1);
}

#[test]
fn the_agents_keys_are_all_tried() {
    let project = with_hosts(Project::new());
    project.sh("mv ~/.ssh/work ../right && ssh-keygen -q -t ed25519 -N '' -f ../wrong");
    add_confirmed(&project).run().fails().has("did not accept a login").has("ssh-add");

    let [jump, prod] = ["jump", "prod"].map(|host| fingerprint(&project, host));
    let add = format!("\"$HWCODE\" {ADD} --fingerprint {jump} --fingerprint {prod}");
    project.sh(&format!("ssh-agent -a ../a sh -c 'ssh-add ../wrong ../right && {add}'")).has("is ready");
}

#[test]
fn each_lack_has_its_own_message() {
    let project = with_hosts(Project::new());
    project.hwcode("cloud runner add prod --provider aws").is_invalid().has("no declared workload identity");
    for (program, message) in [("sha256sum", "`sha256sum`"), ("tar", "`tar`"), ("tofu", "Terraform or OpenTofu")] {
        project.sh(&format!("rm ../prod/bin/{program}"));
        add_confirmed(&project).run().fails().has(format!("the Runner `prod` lacks {message}"));
    }
    project.hwcode("cloud runner list").succeeds().has("There are no Runners");
}

#[test]
fn a_host_behind_a_proxy_command_is_pinned_like_any_other() {
    let project = with_hosts(Project::new());
    project.sh("sed -i 's/ProxyJump jump/ProxyCommand ssh -F .ssh\\/config -i .ssh\\/work -o UserKnownHostsFile=.ssh\\/seen -o StrictHostKeyChecking=no -W %h:%p jump/' ~/.ssh/config");

    project.hwcode(&format!("{ADD} --fingerprint {}", fingerprint(&project, "prod"))).succeeds().has("is ready");

    assert_eq!([logins(&project, "jump"), logins(&project, "prod")], [1, 1]);
    swap_key(&project, "prod");
    project.hwcode("cloud runner check prod").fails().has("has changed");
    project.sh("rm ~/.ssh/work");
    project.hwcode("cloud runner check prod").fails().has("its ProxyCommand says").has("Permission denied");
}
