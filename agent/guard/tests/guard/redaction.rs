use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use hwcode_guard::{Redactor, mask_passwords};

const KEY: &str = "sk-dummy-0123456789";

fn redactor(pairs: &[(&str, &str)]) -> Redactor {
    Redactor::new(pairs.iter().map(|(name, value)| ((*name).to_owned(), (*value).into())))
}

#[test]
fn known_values_become_their_names() {
    let url = "postgres://app:hunter2@db/shop";
    let redactor = redactor(&[("API_KEY", KEY), ("DATABASE_URL", url), ("DB_PASSWORD", "hunter22")]);
    let clean = redactor.redact(&format!("é{KEY} {url} hunter22")).into_owned();
    assert_eq!(clean, "é[redacted:API_KEY] [redacted:DATABASE_URL] [redacted:DB_PASSWORD]");
}

#[test]
fn a_file_gets_back_the_secret_that_it_held() {
    let redactor = redactor(&[("KEY", KEY), ("KEY", "another-dummy-42")]);
    let original = format!("A={KEY}\nB=another-dummy-42\n");
    let edited = redactor.redact(&original).into_owned() + "C=1\n";
    assert_eq!(redactor.restore(&edited, &original).unwrap(), original.clone() + "C=1\n");
}

#[test]
fn a_secret_cannot_be_moved_to_a_file_that_did_not_hold_it() {
    let redactor = redactor(&[("KEY", KEY)]);
    let refusal = redactor.restore("key = [redacted:KEY]", "key = none").unwrap_err();
    assert!(refusal.contains("does not hold") && !refusal.contains(KEY));
    // A page that only talks about placeholders can still be edited.
    assert_eq!(redactor.restore("see [redacted:KEY]!", "see [redacted:KEY]").unwrap(), "see [redacted:KEY]!");
}

#[test]
fn a_stream_gives_the_same_text_however_it_is_cut() {
    let redactor = redactor(&[("KEY_A", "abababab"), ("KEY_B", "ababababcc"), ("KEY_C", "bccaébcca")]);
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2_000 {
        let pieces = ["ab", "abab", "cc", "bcca", "é", "aébcca", "\n"];
        let text: String = (0..random.usize(..20)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let mut stream = redactor.stream();
        let mut clean: Vec<u8> = text.as_bytes().chunks(random.usize(1..12)).flat_map(|c| stream.push(c)).collect();
        clean.extend(stream.finish());
        assert_eq!(String::from_utf8(clean).unwrap(), redactor.redact(&text), "{text}");
    }
}

#[test]
fn a_stream_holds_back_only_what_could_begin_a_secret() {
    assert_eq!(redactor(&[("KEY", KEY)]).stream().push(b"ready\nsk-du"), b"ready\n");
}

#[test]
fn an_encoded_value_is_found_at_any_offset_and_across_lines_and_chunks() {
    let value = "dummy/pass word+0123456789?>~abcdefghij";
    let redactor = redactor(&[("KEY", value)]);
    let mut texts = vec!["dummy%2Fpass%20word%2B0123456789%3F%3E~abcdefghij".to_owned()];
    for offset in 0..80 {
        for engine in [STANDARD, URL_SAFE] {
            let encoded = engine.encode(format!("{}{value}\n", "x".repeat(offset)));
            texts.push(encoded.as_bytes().chunks(64).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n"));
        }
    }
    for text in texts {
        let clean = redactor.redact(&text);
        assert!(clean.contains("[redacted:KEY:encoded:"), "{text}");
        assert_eq!(streamed(&redactor, &text), clean);
        assert_eq!(redactor.restore(&clean, &text).unwrap(), text);
    }
}

#[test]
fn keys_of_a_known_shape_go_and_their_lookalikes_stay() {
    let (redactor, random) = (redactor(&[]), "a1B2c3D4".repeat(6));
    let pem = format!("-----BEGIN RSA PRIVATE KEY-----\n{random}\n{random}==");
    for key in [format!("ghp_{random}"), format!("AKIA{}", "A1".repeat(8)), format!("sk-proj-{random}"), pem] {
        let text = format!("key=\"{key}\"\n");
        let clean = redactor.redact(&text);
        assert!(clean.starts_with("key=\"[redacted:") && clean.ends_with("]\"\n"), "{clean}");
        assert_eq!(streamed(&redactor, &text), clean);
        assert_eq!(redactor.restore(&clean, &text).unwrap(), text);
        assert!(redactor.restore(&clean, "").is_err());
    }
    let code = format!(
        "task-{random} sk-a-very-long-class-name-that-is-no-key-at-all npm_config_registry ghp_{} \
         \"-----BEGIN PRIVATE KEY-----\" -----BEGIN CERTIFICATE-----\n{random}",
        "x".repeat(36)
    );
    assert_eq!(redactor.redact(&code), code);
}

/// A byte at a time.
fn streamed(redactor: &Redactor, text: &str) -> String {
    let mut stream = redactor.stream();
    let mut clean: Vec<u8> = text.bytes().flat_map(|byte| stream.push(&[byte])).collect();
    clean.extend(stream.finish());
    String::from_utf8(clean).unwrap()
}

#[test]
fn a_password_is_known_by_its_place() {
    for place in [
        "mysql -u root -p% shop",
        "mysqldump -h db -p'%' shop",
        "sshpass -p % ssh host",
        "docker login -u me -p \"%\" host",
        "redis-cli -h db -a % ping",
        "curl -s -u me:% http://host",
        "sqlcmd -S db -U sa -P %",
        "openssl pkcs12 -passin pass:%",
        "tool --password=% run",
        "PGPASSWORD=% psql",
        "CREATE USER a IDENTIFIED BY '%';",
        "ALTER ROLE a WITH PASSWORD '%';",
    ] {
        let masked = place.replace('%', "[secret]");
        assert_eq!(mask_passwords(&place.replace('%', "Swordfish")), masked);
        assert_eq!(mask_passwords(&masked), masked);
    }
    for plain in [
        "mysql -u root -p shop",
        "mysql -P 3306 --port 3306 -p\"$DB_PASSWORD\"; mkdir -pv a",
        "docker run -p 80:80 app && ssh -p 22 host",
        "docker login --password-stdin",
        "PGPASSWORD=$(cat file) psql",
        "the password is required",
    ] {
        assert_eq!(mask_passwords(plain), plain);
    }
}
