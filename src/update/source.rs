//! Where releases come from: a folder on the web that holds `SHA256SUMS` and the archives that it lists.

use std::time::Duration;

use hwcode_core::Fault;
use hwcode_model::http;
use reqwest::{Url, redirect};
use semver::Version;

const LARGEST_LIST: usize = 1 << 20;
const LARGEST_ARCHIVE: usize = 200 << 20;
const MOST_REDIRECTS: usize = 5;
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

const MARK: &[u8] = b"hwcode-release-source=";
const ADDRESS_AT: usize = MARK.len();
const ADDRESS_ROOM: usize = 512;

/// `packaging/stamp.py` writes the address after the mark, in the built file. So no setting or variable can change
/// it, and a plain `cargo build` has none.
static STAMP: [u8; ADDRESS_AT + ADDRESS_ROOM] = {
    let mut stamp = [0; ADDRESS_AT + ADDRESS_ROOM];
    stamp.split_at_mut(ADDRESS_AT).0.copy_from_slice(MARK);
    stamp
};

pub struct Source {
    folder: String,
}

#[derive(Debug, PartialEq)]
pub struct Release {
    pub version: Version,
    file: String,
    sha256: String,
}

/// In npm's words, which name the archives too.
pub fn platform() -> String {
    let system = std::env::consts::OS.replace("macos", "darwin");
    format!("{system}-{}", std::env::consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64"))
}

impl Source {
    pub fn of_this_build() -> Option<Source> {
        // The compiler must not assume that the stamp is still blank.
        let address = std::hint::black_box(&STAMP)[ADDRESS_AT..].split(|byte| *byte == 0).next()?;
        let folder = str::from_utf8(address).ok()?.trim_end_matches('/');
        (!folder.is_empty()).then(|| Source { folder: folder.to_owned() })
    }

    pub fn address(&self) -> &str {
        &self.folder
    }

    pub async fn latest(&self) -> Result<Release, Fault> {
        let (list, platform) = (self.get("SHA256SUMS", LARGEST_LIST).await?, platform());
        latest_in(&String::from_utf8_lossy(&list), &platform).ok_or_else(|| {
            Fault::new(format!("{}/SHA256SUMS lists no release for {platform}", self.folder))
                .hint("try again later, or build hwcode from its source code")
        })
    }

    /// The release's archive, only if it has the listed checksum.
    pub async fn download(&self, release: &Release) -> Result<Vec<u8>, Fault> {
        let archive = self.get(&release.file, LARGEST_ARCHIVE).await?;
        let sha256 = hwcode_snapshot::digest(&archive);
        if !sha256.eq_ignore_ascii_case(&release.sha256) {
            return Err(Fault::new(format!("the download of {} is corrupt", release.file))
                .cause(format!("its SHA-256 is {sha256}, and the release lists {}", release.sha256))
                .hint("nothing was changed; run `hwcode update` again"));
        }
        Ok(archive)
    }

    async fn get(&self, file: &str, limit: usize) -> Result<Vec<u8>, Fault> {
        let address = format!("{}/{file}", self.folder);
        let failed = |cause: String| {
            Fault::new(format!("cannot download {address}"))
                .cause(cause)
                .hint("nothing was changed; check your connection, then run `hwcode update` again")
        };
        let broken = |error: reqwest::Error| failed(http::root_cause(error));
        let url = Url::parse(&address).ok().filter(|url| may_fetch(url, url));
        let url = url.ok_or_else(|| failed("it is not an https address".to_owned()))?;
        let first = url.clone();
        let redirects = redirect::Policy::custom(move |attempt| {
            if attempt.previous().len() <= MOST_REDIRECTS && may_fetch(&first, attempt.url()) {
                attempt.follow()
            } else {
                attempt.error("it redirects too often, or to an address that is not https")
            }
        });
        let client = http::client_builder_for(&url).redirect(redirects).read_timeout(LONGEST_SILENCE);
        let mut response = client.build().map_err(broken)?.get(url).send().await.map_err(broken)?;
        if !response.status().is_success() {
            return Err(failed(format!("the server answered {}", response.status())));
        }
        let body = http::body_within(&mut response, limit).await.map_err(broken)?;
        if body.len() <= limit { Ok(body) } else { Err(failed(format!("it is larger than {} MiB", limit >> 20))) }
    }
}

/// The checksums are only as good as the connection, so plain HTTP is for a source on this machine alone.
fn may_fetch(source: &Url, url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && http::is_loopback(source) && http::is_loopback(url))
}

/// `list` is what `sha256sum` prints. A version with a suffix such as `-rc.1` is never offered.
pub(super) fn latest_in(list: &str, platform: &str) -> Option<Release> {
    let ending = format!("-{platform}.tar.gz");
    let releases = list.trim_start_matches('\u{feff}').lines().filter_map(|line| {
        let (sha256, file) = line.trim().split_once(' ')?;
        let file = file.trim_start_matches([' ', '*']);
        let version = Version::parse(file.strip_prefix("hwcode-")?.strip_suffix(ending.as_str())?).ok()?;
        version.pre.is_empty().then(|| Release { version, file: file.to_owned(), sha256: sha256.to_owned() })
    });
    releases.max_by(|one, other| one.version.cmp(&other.version))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_is_the_highest_finished_version_for_this_platform() {
        let list = "\u{feff}aa *hwcode-1.10.0-linux-x64.tar.gz\r\n\r\nbb  hwcode-1.9.0-linux-x64.tar.gz\n\
            cc  hwcode-2.0.0-rc.1-linux-x64.tar.gz\ndd  hwcode-3.0.0-darwin-x64.tar.gz\n\
            ee  hwcode-4.0.0/../other-linux-x64.tar.gz\nff  hwcode-linux-x64-5.0.0.tgz\n";
        let file = "hwcode-1.10.0-linux-x64.tar.gz".to_owned();
        let latest = Release { version: Version::new(1, 10, 0), file, sha256: "aa".to_owned() };
        assert_eq!(latest_in(list, "linux-x64"), Some(latest));
        assert_eq!(latest_in(list, "linux-arm64"), None);
    }

    #[test]
    fn plain_http_never_leaves_this_machine() {
        let allows = |source, url| may_fetch(&Url::parse(source).unwrap(), &Url::parse(url).unwrap());
        assert!(allows("https://a.example", "https://b.example") && allows("http://127.0.0.1", "http://127.0.0.1"));
        assert!(!allows("http://a.example", "http://a.example") && !allows("https://a.example", "http://a.example"));
        assert!(!allows("https://a.example", "http://127.0.0.1") && !allows("http://127.0.0.1", "http://a.example"));
    }
}
