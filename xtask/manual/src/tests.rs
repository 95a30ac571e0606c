use super::*;

fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

#[test]
fn no_link_of_the_manual_is_broken_and_the_readme_lists_every_topic() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    build(root, tempfile::tempdir().unwrap().path()).unwrap();
    let contents = contents(&read_pages(root).unwrap());
    let (_, unlisted) = contents.split_once("\n---\n").unwrap();
    assert!(!unlisted.contains("(<docs/"), "add these to the README's table:\n{unlisted}");
}

#[test]
fn the_contents_follow_the_groups_and_rows_of_the_readme() {
    let readme = "# Top\n**Not a group.** Prose.\n\n| [a use](docs/c.md) | in no group |\n\
        ### Empty\n## Section\n| [another](docs/b.md) | in none |\n### Guides\n| Page | Topic |\n|---|---|\n\
        | [Z](docs/guides/z.md) | see [A](docs/a.md) |\n\n**Inside**\n\n| Page | Topic |\n|---|---|\n\
        | [A](docs/a.md), [B](docs/b.md) | two |\n| **Last** | |\n| [C](docs/c.md) | one |";
    let files = ["docs/a.md", "docs/b.md", "docs/c.md", "docs/guides/z.md", "SECURITY.md"];
    let root =
        tree(&[&files.map(|file| (file, "# Own title"))[..], &[("README.md", readme)]].concat());
    let expected = "[Introduction](README.md)\n\n# Guides\n- [Z](<docs/guides/z.md>)\n\n\
        # Inside\n- [A](<docs/a.md>)\n- [B](<docs/b.md>)\n\n# Last\n- [C](<docs/c.md>)\n\n---\n\
        - [Own title](<SECURITY.md>)\n";
    assert_eq!(contents(&read_pages(root.path()).unwrap()), expected);
}

#[test]
fn links_anchors_and_images_follow_the_pages_into_html() {
    let root = tree(&[
        ("README.md", "# Top\n[z](docs/in/z.md#use-1) [w](https://example.org/a.md) --all"),
        ("docs/a.md", "\u{feff}# A & `B`\r\n[up](../README.md) ![chart](chart.svg)\r\n"),
        ("docs/in/z.md", "# Z\n## Use\n## Use\n| x |\n|---|\n| [a](../a.md#a--b) |"),
        ("docs/chart.svg", "<svg/>"),
        ("unlinked.txt", ""),
    ]);
    let out = root.path().join("out");
    build(root.path(), &out).unwrap();
    for (file, part) in [
        ("index.html", r#"<a href="docs/in/z.html#use-1">z</a>"#),
        ("index.html", r#"<a href="https://example.org/a.md">w</a> --all"#),
        ("README.html", r#"<h1 id="top">"#),
        ("docs/a.html", r#"<a href="../README.html">up</a>"#),
        ("docs/a.html", r#"src="chart.svg""#),
        ("docs/in/z.html", r#"<td><a href="../a.html#a--b">"#),
        ("docs/chart.svg", "<svg/>"),
    ] {
        let text = fs::read_to_string(out.join(file)).unwrap();
        assert!(text.contains(part), "{file} lacks {part}:\n{text}");
    }
    assert!(!out.join("unlinked.txt").exists());
}

#[test]
fn every_broken_link_is_named_with_its_line() {
    let root = tree(&[
        ("README.md", "# Top\n\n[a](docs/gone.md)\n[b](docs/a.md#limts)\n[c](docs)"),
        ("docs/a.md", "# Limits\n`[not a link](gone.md)` [d](#top)\n[e](../../README.md)"),
    ]);
    let error = build(root.path(), &root.path().join("out")).unwrap_err().to_string();
    let places = Vec::from_iter(error.lines().filter_map(|line| Some(line.split_once(": ")?.0)));
    assert_eq!(places, ["README.md:3", "README.md:4", "README.md:5", "docs/a.md:2", "docs/a.md:3"]);
    assert!(error.contains("`docs/a.md#limts` names no heading of docs/a.md"), "{error}");
}
