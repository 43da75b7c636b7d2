//! The head of a request to the proxy, and where it asks to go.

use std::io::{self, Read};

use url::Url;

const LONGEST_HEAD: usize = 32 * 1024;

pub(super) struct Destination {
    pub host: String,
    pub port: u16,
    /// The head of a plain request, as its server wants it. A tunnel has none.
    pub opening: Option<String>,
}

impl Destination {
    pub fn of(head: &str) -> Option<Destination> {
        let (request, headers) = head.split_once("\r\n")?;
        let [method, target, version] = request.split(' ').collect::<Vec<_>>()[..] else { return None };
        let url = Url::parse(&if method == "CONNECT" { format!("http://{target}") } else { target.to_owned() }).ok()?;
        let is_hop =
            |line: &&str| ["proxy-", "connection:"].iter().any(|name| line.to_ascii_lowercase().starts_with(name));
        let opening = (method != "CONNECT").then(|| {
            let (path, kept) =
                (&url[url::Position::BeforePath..], headers.split_inclusive('\n').filter(|line| !is_hop(line)));
            format!("{method} {path} {version}\r\nConnection: close\r\n{}", kept.collect::<String>())
        });
        let host = url.host_str()?.trim_matches(['[', ']']).to_owned();
        Some(Destination { host, port: url.port_or_known_default()?, opening })
    }
}

/// A byte at a time, so that nothing after the head is taken from the stream.
pub(super) fn read_head(mut stream: impl Read) -> io::Result<String> {
    let (mut head, mut byte) = (Vec::new(), [0]);
    while !head.ends_with(b"\r\n\r\n") {
        if head.len() == LONGEST_HEAD {
            return Err(io::Error::other("the head of the request is too long"));
        }
        stream.read_exact(&mut byte)?;
        head.extend(byte);
    }
    String::from_utf8(head).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_goes_to_the_host_in_its_address_whatever_else_it_names() {
        let head = "GET http://good.test:1@Other.test/a?b HTTP/1.1\r\nHost: good.test\r\nProxy-Connection: x\r\n\r\n";
        let Destination { host, port, opening } = Destination::of(head).unwrap();
        assert_eq!((host.as_str(), port), ("other.test", 80));
        assert_eq!(opening.unwrap(), "GET /a?b HTTP/1.1\r\nConnection: close\r\nHost: good.test\r\n\r\n");
        assert!(Destination::of("GET /a HTTP/1.1\r\nHost: good.test\r\n\r\n").is_none());
    }
}
