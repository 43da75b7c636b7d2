use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::{ExposeSecret, Profile, Vault, VaultError};

const PASSWORD: &str = "correct horse";
const KEY: &str = "canary-0123456789";

fn profile(region: &str) -> Profile {
    Profile::new("aws".into(), region.into(), String::new(), [("secret".to_owned(), KEY.into())].into())
}

fn vault_with_one_profile() -> (TempDir, PathBuf, Vault) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cloud/credentials.enc");
    let vault = Vault::create(&path, &PASSWORD.into()).unwrap();
    vault.add(profile("eu-west-1")).unwrap();
    (folder, path, vault)
}

#[test]
fn a_profile_comes_back_and_is_never_readable_on_disk() {
    let (_folder, path, _) = vault_with_one_profile();
    let profiles = Vault::open(&path, &PASSWORD.into()).unwrap().profiles().unwrap();
    assert_eq!(profiles[0].fields["secret"].expose_secret(), KEY);
    assert!(!format!("{profiles:?}").contains(KEY));

    let on_disk = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
    assert!(!on_disk.contains(KEY) && !on_disk.contains("eu-west-1"));
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&path), mode(path.parent().unwrap())), (0o600, 0o700));
}

#[test]
fn the_same_contents_never_give_the_same_bytes() {
    let (_folder, path, vault) = vault_with_one_profile();
    let before = fs::read(&path).unwrap();
    vault.remove("no such id").unwrap();
    assert_ne!(fs::read(&path).unwrap(), before);
}

#[test]
fn a_wrong_password_says_so_and_changes_nothing() {
    let (_folder, path, _) = vault_with_one_profile();
    let before = fs::read(&path).unwrap();
    let error = Vault::open(&path, &"wrong horse".into()).err().unwrap();
    assert!(matches!(error, VaultError::WrongPassword(_)));
    assert!(error.hint().unwrap().contains("start a new vault"));
    assert!(matches!(Vault::create(&path, &"wrong horse".into()), Err(VaultError::Exists(_))));
    assert_eq!(fs::read(&path).unwrap(), before);
}

#[test]
fn any_flipped_or_missing_byte_is_damage_and_not_a_wrong_password() {
    let (_folder, path, vault) = vault_with_one_profile();
    let whole = fs::read(&path).unwrap();
    let flipped = ("hwcode-vault 1\n".len()..whole.len()).map(|at| {
        let mut bytes = whole.clone();
        bytes[at] ^= 1;
        bytes
    });
    for bytes in flipped.chain((0..whole.len()).map(|end| whole[..end].to_vec())) {
        fs::write(&path, &bytes).unwrap();
        assert!(matches!(Vault::open(&path, &PASSWORD.into()), Err(VaultError::Damaged(_))));
        assert!(vault.add(profile("us-east-1")).is_err());
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn a_forged_checksum_does_not_get_past_the_cipher() {
    let (_folder, path, vault) = vault_with_one_profile();
    let mut bytes = fs::read(&path).unwrap();
    bytes.truncate(bytes.len() - 32);
    bytes[60] ^= 1;
    bytes.extend(Sha256::digest(&bytes));
    fs::write(&path, bytes).unwrap();
    assert!(vault.profiles().is_err());
}

#[test]
fn a_file_of_another_format_is_left_alone() {
    let (_folder, path, vault) = vault_with_one_profile();
    for bytes in ["hwcode-vault 2\nwhatever comes then", "{\"ciphertext\": \"\"}"] {
        fs::write(&path, bytes).unwrap();
        assert!(matches!(Vault::exists(&path), Err(VaultError::UnknownFormat(_))));
        assert!(matches!(vault.add(profile("us-east-1")), Err(VaultError::UnknownFormat(_))));
        assert_eq!(fs::read_to_string(&path).unwrap(), bytes);
    }
}

#[test]
fn writers_at_the_same_time_lose_no_profile() {
    let (_folder, _, vault) = vault_with_one_profile();
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| vault.add(profile("us-east-1")).unwrap());
        }
    });
    assert_eq!(vault.profiles().unwrap().len(), 17);
}

#[test]
fn a_new_password_keeps_profiles_and_sealed_data_and_shuts_out_the_old_one() {
    let (_folder, path, vault) = vault_with_one_profile();
    let sealed = vault.sealing_key().seal("run 1", b"kept");
    assert!(matches!(vault.change_password(&"short".into()), Err(VaultError::ShortPassword)));
    vault.change_password(&"battery staple".into()).unwrap();

    assert!(matches!(vault.add(profile("us-east-1")), Err(VaultError::PasswordChanged)));
    let reopened = Vault::open(&path, &"battery staple".into()).unwrap();
    assert_eq!(reopened.profiles().unwrap().len(), 1);
    assert_eq!(**reopened.sealing_key().unseal("run 1", &sealed).unwrap(), *b"kept");
    assert!(reopened.sealing_key().unseal("run 2", &sealed).is_none());
}
