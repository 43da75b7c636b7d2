//! Passwords that only their place gives away: after a label, in an address, or as a program's option.
//!
//! These patterns would mangle code that the model must edit, so they are for what leaves a session.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// A value that is spelled out, and is no variable, option or placeholder.
const LITERAL: &str = r#"[^\s"'`$<{\[\\*-][^\s"'`\\]*"#;
/// The rest of a command, up to one of its options.
const UP_TO: &str = r"(?: [^\n|;&]*?)? ";

/// Programs, and their option that takes a password.
const OPTIONS: [(&str, &str); 9] = [
    (r"(?:mysql|mariadb)[a-z-]*|7z[a-z]?|unrar", "-p"),
    (r"login|mongo[a-z]*", "-p +"),
    (r"redis-cli|valkey-cli", "(?:-a|--pass) +"),
    (r"sqlcmd|bcp|zip|unzip", "-P +"),
    (r"ldap[a-z]+", "-w +"),
    (r"curl", r#"(?:-u *|--user[ =])["']?[^\s:]+:"#),
    (r"smbclient", r"-U *[^\s%]+%"),
    (r"openssl", "pass:"),
    (r"keytool", "-(?:store|key)pass +"),
];

/// The first group is what comes before the password, and the second, if any, what follows it.
const LABELS: [&str; 8] = [
    r"(://)[^\s/:@\[]*:[^\s/@$<{\[][^\s/@]*(@)",
    r"(?i-u:\b((?:bearer|basic|authorization: *token) +)[a-z0-9._~+/=-]{16,})",
    // A value with a digit, or a long one in quotes. The name of a variable is neither.
    r#"(?i-u:((?:api[_-]?key|secret|token|password|passwd)(?:[_-](?:access|key|secret))*["']? *[=:] *["']?|--(?:api-key|token) +["']?)[a-z_./+-]*[0-9][a-z0-9_./+=!@#$%^&*-]{6,})"#,
    r#"(?i-u:((?:api[_-]?key|secret|password|passwd)(?:[_-]key)?["']? *[=:] *["'])[a-z_./+-]{12,}(["']))"#,
    // As in a shell or a .env file.
    r#"((?:_KEY|SECRET|TOKEN)=["']?)[A-Za-z0-9_+-][A-Za-z0-9_./+=!@#$%^&*-]{7,}"#,
    r#"(?i:(identified (?:with [a-z0-9_]+ )?by '|(?:user|role) [^\n;']*password ')[^'\n$<{\[][^'\n]*('))"#,
    r"(?i:((?:password|passphrase)(?: (?:for|of|on|to) [^\n.]{1,40}?)? is |密码[是为：])[a-z_!@#%^&*+-]*[0-9][a-z0-9_!@#$%^&*+-]*)",
    r"()(?-u:\b)(?:eyJ[A-Za-z0-9_-]{8,}(?:\.[A-Za-z0-9_-]+){2}|(?:sk|pk|rk)[-_][A-Za-z_-]*[0-9][A-Za-z0-9_-]{12,})",
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let options = OPTIONS.iter().map(|(programs, option)| format!(r"(?-u:\b)(?:{programs}){UP_TO}{option}"));
    let anywhere = ["sshpass +-p *", "--password[ =]", "(?:PASSWORD|PASSWD|MYSQL_PWD|SSHPASS)="].map(String::from);
    let before = format!("(?:{})", options.chain(anywhere).collect::<Vec<_>>().join("|"));
    // In quotes, a password may hold spaces.
    let values = [r#"(BEFORE')[^'\n$<{\[][^'\n]*(')"#, r#"(BEFORE")[^"\n$<{\[][^"\n]*(")"#].map(String::from);
    let values = values.into_iter().chain([format!("(BEFORE){LITERAL}")]).map(|it| it.replace("BEFORE", &before));
    let sources = values.chain(LABELS.map(String::from));
    sources.map(|source| crate::pattern(&source)).collect()
});

/// Puts `[secret]` in the place of each. A text that has none is returned as it is.
pub fn mask_passwords(text: &str) -> Cow<'_, str> {
    PATTERNS.iter().fold(Cow::Borrowed(text), |text, pattern| match pattern.replace_all(&text, "${1}[secret]${2}") {
        Cow::Owned(masked) => Cow::Owned(masked),
        Cow::Borrowed(_) => text,
    })
}
