mod classes;
mod concerns;
mod masking;
mod resources;

fn argv(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}

#[test]
fn every_description_can_be_read_and_every_deletion_in_it_asks() {
    for (program, _) in crate::catalog::DESCRIPTIONS {
        let cli = crate::catalog::cli(program).unwrap();
        assert_eq!(cli.program, program);
        for recipe in &cli.resources {
            let deletion = &recipe.delete;
            let line = format!("{program} {}", deletion.split(';').next().unwrap().replace("{id}", "x"));
            let class = crate::classify(&argv(&line)).class;
            assert!(class.changes(), "{line} is {class}");
            if let Some(find) = &recipe.find {
                let line = format!("{program} {}", find.split(" | ").next().unwrap());
                assert!(!crate::classify(&argv(&line)).class.changes(), "{line}");
            }
        }
    }
    assert!(crate::PROVIDERS.iter().all(|provider| !provider.access().fields.is_empty()));
}
