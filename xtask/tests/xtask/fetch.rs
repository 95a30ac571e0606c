use crate::mock::{Mock, assert_says, everything};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use xtask::files;

/// Answers one request for each of `responses`, and returns the address.
fn serve(responses: Vec<Vec<u8>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/headers.tar", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for response in responses {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            stream.write_all(&response).unwrap();
        }
    });
    address
}

fn response(status: &str, length: usize, body: &[u8]) -> Vec<u8> {
    [
        format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n")
            .as_bytes(),
        body,
    ]
    .concat()
}

fn archive_of_headers() -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_size(0);
    header.set_mode(0o644);
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_data(&mut header, "headers-1.0/CL/cl.h", &[][..]).unwrap();
    archive.into_inner().unwrap()
}

#[test]
fn only_a_whole_download_with_the_right_checksum_is_used() {
    let archive = archive_of_headers();
    let whole = archive.len();
    let url = serve(vec![
        response("200 OK", whole, &archive[..100]),
        response("200 OK", whole, &vec![1; whole]),
        response("404 Not Found", 0, b""),
        response("200 OK", whole, &archive),
    ]);
    let mock = Mock::complete();
    files::remove(&mock.path("/usr/include/CL/cl.h")).unwrap();
    let sha256 = files::sha256(&archive);
    mock.file(
        "/p.toml",
        format!("[[download]]\nprovides = 'opencl-headers'\nurl = '{url}'\nsha256 = '{sha256}'"),
    );

    let unasked = mock.run("fetch", &["--profile=p.toml"]);
    assert_says(&unasked.stderr, &["nothing was installed without a yes", "--yes"]);
    assert!(!unasked.has_passed && !mock.path("/cache").exists());

    for cause in ["cut off after 100 bytes", "wrong checksum", "404"] {
        let outcome = mock.run("fetch", &["--profile=p.toml", "--yes"]);
        assert!(!outcome.has_passed);
        assert_says(&outcome.stderr, &[cause, &url]);
        assert_eq!(everything(&mock.path("/cache")), ["downloads"]);
    }

    let outcome = mock.run("fetch", &["--profile=p.toml", "--yes"]);
    assert!(outcome.has_passed, "{}", outcome.stderr);
    assert_eq!(mock.plan(&[])["tools"]["opencl_include"], mock.text("/cache/opencl-headers"));
}

#[test]
fn what_only_root_can_install_is_named_with_its_command() {
    let mock = Mock::complete();
    files::remove(&mock.path("/usr/bin/cc")).unwrap();
    assert_says(
        &mock.run("fetch", &["--user", "--yes"]).stderr,
        &["it needs root", "apt-get install gcc"],
    );
}

/// Has no clang, and this package manager in place of apt.
fn without_clang(manager: &str) -> Mock {
    let mock = Mock::complete();
    files::remove(&mock.path("/usr/lib/llvm-19/bin/clang")).unwrap();
    files::remove(&mock.path("/usr/bin/apt-get")).unwrap();
    mock.program(&format!("/usr/bin/{manager}"), "");
    mock
}

#[test]
fn each_package_manager_has_its_own_command_and_names() {
    for (manager, command) in [
        ("dnf", "dnf install clang llvm-libs`"),
        ("zypper", "zypper install clang19 libLLVM19`"),
        ("pacman", "pacman -S --needed clang llvm-libs`"),
    ] {
        assert_says(&without_clang(manager).refusal(&[]), &[command]);
    }
}

#[test]
fn a_user_gets_clang_from_conda_forge_where_apt_has_none() {
    for manager in ["pacman", "apt-get"] {
        let mock = without_clang(manager);
        mock.script(&format!("/usr/bin/{manager}"), "exit 100");
        let fetch = || mock.run("fetch", &["--user", "--yes", "--without-bundled-llvm"]);
        assert_says(&fetch().stderr, &["put micromamba", "and fetch again"]);

        mock.program("/env/bin/clang-19", "clang version 19.1.7");
        mock.file("/env/lib/libLLVM.so.19.1", "");
        let create = r#"while [ "$1" != --prefix ]; do shift; done
            [ "$3" = clang-19 ] && cp -R "${0%/*}/../../env" "$2""#;
        mock.script("/usr/bin/micromamba", create);
        let outcome = fetch();
        assert!(outcome.has_passed, "{}", outcome.stderr);
        assert_eq!(mock.plan(&[])["tools"]["llvm"]["clang"], mock.text("/cache/llvm/bin/clang-19"));
    }
}
