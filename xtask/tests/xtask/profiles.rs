use crate::mock::{Mock, assert_says};
use xtask::configure::{Request, wizard};
use xtask::profile;

#[test]
fn every_shipped_profile_is_valid_and_described() {
    let names = profile::names();
    for name in ["default", "standalone", "minimal", "amdapp", "nvidia", "intel", "parallella"] {
        assert!(names.iter().any(|known| known == name), "{name}");
    }
    for name in names {
        let profile = profile::load(&name, &profile::folder());
        assert!(
            profile.layer.problems.is_empty() && profile.layer.unknown.is_empty(),
            "{profile:?}"
        );
        assert!(!profile.description.is_empty());
    }
}

#[test]
fn later_layers_override_earlier_ones() {
    let mock = Mock::complete();
    mock.file(
        "/site/base.toml",
        "extends = 'nvidia'\n[options]\nwith-threads = 2\nprefix = 'sdk'\nenable-profiling = true",
    );
    mock.file(
        "/site/mine.toml",
        "extends = 'base'\n[options]\nwith-threads = 3\nenable-static = true",
    );
    let plan = mock.plan(&["--profile", "site/mine.toml", "--disable-static"]);
    assert_eq!(plan["platforms"][0], "nvidia");
    assert_eq!(plan["options"]["with-threads"], 3);
    assert_eq!(plan["options"]["enable-profiling"], true);
    assert_eq!(plan["options"]["enable-static"], false);
    assert_eq!(plan["layout"]["prefix"], mock.text("/site/sdk"));
}

#[test]
fn a_profile_saved_on_windows_reads_the_same() {
    let mock = Mock::complete();
    mock.file("/p.toml", "\u{feff}version = 1\r\n[options]\r\nprefix = \"/opt/é\"\r\n");
    assert_eq!(mock.plan(&["--profile=p.toml"])["layout"]["prefix"], "/opt/é");
}

#[test]
fn mistakes_get_their_place_and_the_nearest_name() {
    let mock = Mock::complete();
    assert_says(&mock.refusal(&["--profile", "nvida"]), &["the nearest is `nvidia`"]);
    for (text, parts) in [
        ("[options]\n  enable-statik = true", ["p.toml:2:3", "`enable-static`"]),
        ("[options]\nthreads = 2", ["p.toml:2:1", "`with-threads`"]),
        ("[options]\ndisable-wfv = true", ["p.toml:2:1", "`enable-wfv`"]),
        ("[options]\nwith-threads = -1", ["p.toml:2:1", "a number from 0"]),
        ("[options]\nprefix = 1.5", ["p.toml:2:10", "a string"]),
        ("[option]", ["p.toml:1:2", "`options`"]),
        ("prefix = '/x'", ["p.toml:1:1", "[options]"]),
        ("extends = 'minimall'", ["p.toml:1:11", "`minimal`"]),
        ("extends = 'p.toml'", ["p.toml:1:11", "extends itself"]),
        ("formats = ['dep']", ["p.toml:1:12", "`deb`"]),
        ("version = 2", ["p.toml:1:11", "version 1"]),
        ("\n[options", ["p.toml:2:", "not valid TOML"]),
        (
            "[[download]]\nprovides = 'llvm'\nurl = 'x'\nsha256 = 'ab'",
            ["p.toml:1:1", "64 hexadecimal"],
        ),
    ] {
        mock.file("/p.toml", text);
        assert_says(&mock.refusal(&["--profile", "p.toml"]), &parts);
    }
}

#[test]
fn the_wizard_s_profile_gives_the_same_plan() {
    let mock = Mock::complete();
    let words = ["--prefix=/opt/\"my\" sdk", "--disable-wfv", "--with-threads=2"];
    let request = Request::new("intel", words.map(String::from).into());
    mock.file("/saved.toml", wizard::as_profile(&request).unwrap());
    let mut direct = mock.plan(&[&words[..], &["--profile=intel"]].concat());
    direct["profile"] = "saved.toml".into();
    assert_eq!(mock.plan(&["--profile=saved.toml"]), direct);
}
