use crate::*;

#[test]
fn the_last_noun_of_a_name_says_what_its_value_is() {
    let namings = [
        (Naming::Password, "DB_PASSWORD PGPASSWORD MYSQL_PWD clientSecret spring.datasource.password DB_PASS_PROD"),
        (Naming::Key, "OPENAI_API_KEY gh_token npm_config__authToken SECRET_KEY_BASE SecretAccessKey API_KEY_2 GH_PAT"),
        (Naming::Related, "TOKEN_GITHUB PASSWORD_MIN_LENGTH AUTH_URL key"),
        (Naming::Plain, "APP_MODE KEYBOARD TOKENIZERS_PARALLELISM DJANGO_SETTINGS_MODULE COMPASS_THEME"),
        (Naming::Harmless, "PATH PWD GIT_AUTHOR_NAME CLIENT_ID NextToken STRIPE_PUBLISHABLE_KEY GIT_CONFIG_KEY_0"),
    ];
    for (naming, names) in namings {
        names.split(' ').for_each(|name| assert_eq!(Naming::of(name), naming, "{name}"));
    }
}

#[test]
fn a_variable_is_withheld_unless_it_is_plainly_a_setting() {
    for (name, value) in [("TOKEN_GITHUB", "abc"), ("DB_PASSWORD", "1234"), ("AWS_SESSION_TOKEN", "x")] {
        assert!(is_secret_variable(name, value), "{name}");
    }
    let settings =
        [("TOKEN_TTL", "15m"), ("MAX_TOKENS", "4096"), ("AUTH_URL", "http://localhost/"), ("USE_AUTH", "true")];
    for (name, value) in settings {
        assert!(!is_secret_variable(name, value), "{name}");
    }
}

fn values(file_name: &str, text: &str) -> Vec<String> {
    let marked = |secret: Secret| format!("{}{}", secret.only_after.unwrap_or_default(), secret.value);
    secrets_in_file(file_name, text, Source::SecretFile).into_iter().map(marked).collect()
}

#[test]
fn a_reference_to_a_secret_holds_none() {
    for text in
        [r#"{"command": "create --string '{\"password\":\"{{secret:db}}\"}'"}"#, "create\t--password {{secret:db}}"]
    {
        let found = secrets_in_file("ledger.json", text, Source::Private);
        assert_eq!(found.into_iter().map(|secret| secret.value).collect::<Vec<_>>(), [""; 0], "{text}");
    }
}

#[test]
fn a_password_is_found_in_any_format() {
    let files = [
        (".env", "export DB_PASSWORD='%' # mine"),
        (".env", "CONNECTION=Server=db;Password=%;Port=1"),
        (".env", "# OLD_PASSWORD=%"),
        ("a.yml", "db: { user: app, password: % }"),
        ("a.yml", "- name: DB_PASSWORD\n  value: %"),
        ("a.yml", "password: >-\n  %\n"),
        ("a.json", r#"{"db":{"user":"app","password":"%"}}"#),
        ("a.xml", "<server><id>a</id><password>%</password></server>"),
        ("a.config", r#"<add key="SmtpPassword" value="%" />"#),
        ("a.php", "define( 'DB_PASSWORD', '%' );"),
        ("a.plist", "<key>API_SECRET</key>\n<string>%</string>"),
        ("a.yml", "command: redis-server --requirepass % --port 1"),
        ("a.json", r#""Smtp:Password": "%","#),
        ("a.xml", r#"<property name="connection.password">%</property>"#),
        ("a.mk", "pgpass := %"),
        ("a.csv", "User name,Password\napp,%"),
        (".netrc", "machine a login b password %"),
        (".pgpass", "db:5432:*:app:%"),
        ("db_password", "%\n"),
    ];
    for (name, text) in files {
        assert_eq!(values(name, &text.replace('%', "Hunter-22x")), ["Hunter-22x"], "{text}");
    }
}

#[test]
fn a_password_that_code_may_spell_too_is_one_only_after_its_name() {
    let text =
        "DB_USER=storefront\nDB_PASSWORD=storefront\nA_PASS=root\nB_PASS=correcthorsebattery\nSORT_KEY=tenant_id";
    assert_eq!(
        values(".env", text),
        ["A_PASS=root", "SORT_KEY=tenant_id", "DB_PASSWORD=storefront", "correcthorsebattery"]
    );
}

#[test]
fn ordinary_settings_are_no_secrets() {
    let text = "DEBUG=true\nPORT=3000\nDJANGO_SETTINGS_MODULE=storefront.settings\nDB_PASSWORD=password\n\
        API_URL=http://localhost:3000/api\nTITLE=My Very Fine Shop\nKEY_FILE=/etc/ssl/shop.pem\nAPI_KEY=your-key-here\n\
        TOKEN=${OTHER}\nLLM=gpt-4o-mini-2024-07-18\nCLIENT_ID=9f8e7d6c-5b4a-4392-8a1b-0c9d8e7f6a5b\n\
        DATABASE_URL=postgres://app:app@db/shop\n# The password: ask the team for it\nJWT_ALGORITHM=HS256";
    assert_eq!(values(".env", text), [""; 0]);
}

#[test]
fn code_among_settings_is_no_secret() {
    let text = "const Token = model('Token', tokenSchema);\ncheck(\"SECRET_KEY\", self.SECRET_KEY)\npassword: env.DB_PASS2\n\
        RewriteRule .* - [E=HTTP_AUTHORIZATION:%{HTTP:Authorization}]";
    assert!(secrets_in_file("config.js", text, Source::Private).is_empty());
    assert!(
        secrets_in_file("config.js", "expect(has(`apiKey:`)).toBe(true);\napiKey: (\n  ).toBe(true);", Source::Shared)
            .is_empty()
    );
}

#[test]
fn a_sentence_that_tells_a_password_is_known_from_one_that_speaks_of_it() {
    let told = "The staging password is correcthorsebattery|The password for the staging db is swordfish.|\
        staging password: swordfish|Log in with password hunter22|Use hunter22 as the admin password|\
        The API key is a1b2c3d4e5|数据库密码是hunter22|測試機的密碼是 swordfish，別忘了|密码：123456|口令改为芝麻开门";
    let spoken_of = "The password is required|The password is in 1Password|The password is hashed with argon2|\
        A password must have at least 8 characters|The token is valid for an hour|The password is $DB_PASSWORD|\
        Hash passwords with argon2|记住：用户密码至少8位|密碼長度至少12個字元|密码是bcrypt加密的|密码是必须填写的|Tests pass on python3";
    told.split('|').for_each(|text| assert_eq!(passwords_in(text).len(), 1, "{text}"));
    spoken_of.split('|').for_each(|text| assert_eq!(passwords_in(text), [""; 0], "{text}"));
}

#[test]
fn shaped_secrets_come_in_order_and_do_not_overlap() {
    let key = format!("ghp_{}", "a1B2c3".repeat(6));
    let text = format!("Bearer {key} at https://app:hunter2@db/?sig=abc1");
    let found: Vec<_> = find_shaped(&text).into_iter().map(|(range, _)| &text[range]).collect();
    assert_eq!(found, [&key, "hunter2", "abc1"]);
}

#[test]
fn no_cut_of_a_hard_text_panics() {
    let text = "é“a”='é\\\" <é>é</ ://é:é@é # a:\n- é\n(\"é\",\"é 密码是é password is “é”,\"a,b\",PASS=\"é\r\nmachine password é";
    let cuts = || (0..=text.len()).filter(|at| text.is_char_boundary(*at));
    for part in cuts().flat_map(|at| [&text[..at], &text[at..]]) {
        for name in [".env", "a.csv", ".pgpass"] {
            secrets_in_file(name, part, Source::SecretFile);
        }
        for (name, is_secret_file) in [(".env", true), ("a.py", true), ("a.md", false)] {
            assert!(doubtful_values(name, part, &[], is_secret_file).iter().all(|it| part.contains(&it.value)));
        }
        assert!(passwords_in(part).iter().all(|password| part.contains(password)));
        assert!(variables_in(&mask_passwords(part)).count() <= 1);
    }
}
