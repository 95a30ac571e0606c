//! A signed release: its checksums, its linters' verdicts, and installing from its repositories.

use crate::root::Root;
use crate::support::{Succeed, Tier, VERSION, assert_says, children, kept, workspace};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

const TARGET: &str = "linux-x86_64";

pub struct Release(PathBuf);

impl Release {
    /// Of the working tree as it is. The commit and the tag go to a repository of the test's own.
    pub fn once(tier: &Tier) -> &'static Self {
        static MADE: OnceLock<Release> = OnceLock::new();
        MADE.get_or_init(|| {
            tier.configure(TARGET);
            let folder = kept("release");
            let _ = std::fs::remove_dir_all(&folder);
            std::fs::create_dir_all(&folder).unwrap();
            let profile = format!("version = 1\nextends = '{TARGET}'\nformats = ['deb', 'rpm']");
            std::fs::write(folder.join("profile.toml"), profile).unwrap();
            // The path of gpg's socket must be short.
            let script = r#"export GNUPGHOME=$(mktemp -d) GIT_DIR=$PWD/git GIT_WORK_TREE=$1
                trap 'gpgconf --kill gpg-agent; rm -r "$GNUPGHOME"' EXIT
                gpg --batch --passphrase '' --quick-generate-key test@packages.invalid rsa3072 sign
                git init; git config user.name Test; git config user.email test@packages.invalid
                git add --all; git commit --message Test
                "$2" release --profiles ./profile.toml --out . --gpg-key test@packages.invalid"#;
            let mut shell = crate::support::user_command("sh");
            shell.current_dir(&folder).args(["-ec", script, "sh"]).arg(workspace());
            shell.arg(tier.xtask(TARGET).get_program()).text();
            Self(folder.join(format!("v{VERSION}")))
        })
    }

    /// A bare root that has the release in `/tmp/release`, and its repositories among apt's.
    pub fn debian_root(&self, tier: &Tier) -> Root {
        let root = Root::copy_of_bare(&tier.scratch.join("root"));
        root.add("release", &children(&self.0));
        let key = "[signed-by=/tmp/release/coprthr.asc]";
        let list = format!(
            "deb {key} file:/tmp/release/{TARGET} ./\ndeb-src {key} file:/tmp/release/source ./\n"
        );
        std::fs::write(root.0.join("etc/apt/sources.list.d/coprthr.list"), list).unwrap();
        root
    }

    fn run(&self, script: &str) -> String {
        Command::new("sh").current_dir(&self.0).args(["-ec", script]).text()
    }
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn lintian_and_rpmlint_find_no_error_in_a_release() {
    let tier = Tier::enter("linters");
    let release = Release::once(&tier);
    release.run("lintian --fail-on error */*.deb */debug/*.deb");
    // A file of symbols alone names no library, and rpmlint takes that for a fault in any.
    let filter = "Filters = ['(shared-library-without-dependency-information|statically-linked-binary) /usr/lib/debug/']";
    let config = tier.scratch.join("rpmlint.toml");
    std::fs::write(&config, filter).unwrap();
    let scratch = tier.scratch.display();
    let said = release.run(&format!(
        "export HOME='{scratch}'; echo '%_dbpath {scratch}/db' >~/.rpmmacros
        rpm --import coprthr.asc; rpmlint --config ~/rpmlint.toml */*.rpm */debug/*.rpm"
    ));
    assert_says(&said, &["11 packages", " 0 errors"]);
}

#[test]
#[ignore = "needs installed-sdk, slow-tier, root"]
fn apt_installs_from_the_signed_repository() {
    let tier = Tier::enter("apt");
    let root = Release::once(&tier).debian_root(&tier);
    root.install(
        "libcoprthr-dev coprthr-compiler coprthr-tools libcoprthr2-dbgsym gfortran gpgv gpg",
    );
    assert_says(&root.run("clinfo --list; cldoctor"), &["coprthr", "a kernel ran"]);
    let fortran = "cd /usr/share/coprthr/examples/fortran
        gfortran saxpy.f90 -I/usr/include $(pkg-config --libs stdcl) -o /tmp/saxpy; /tmp/saxpy";
    root.run(fortran);
    let line = "library=/usr/lib/x86_64-linux-gnu/libstdcl.so.2
        addr2line -e $library $(nm -D $library | awk '/ T clopen/ { print $1 }')";
    assert_says(&root.run(line), &["sdk/libs/libstdcl/src/"]);

    let files =
        root.run("dpkg -L libcoprthr2 | xargs sh -c 'find \"$@\" -maxdepth 0 ! -type d' sh");
    assert!(files.lines().all(|file| file.ends_with(".so.2") || file.contains("/libcoprthr2/")));
    assert_says(&root.run("dpkg --status libcoprthr2"), &["Multi-Arch: same"]);
    root.run("cd /root; apt-get source --download-only coprthr; test -f coprthr_*.orig.tar.gz");
    let sums = "cd /tmp/release; gpg --dearmor <coprthr.asc >/tmp/key.gpg
        gpgv --keyring /tmp/key.gpg SHA256SUMS.asc SHA256SUMS; sha256sum --check SHA256SUMS";
    assert_says(&root.run(sums), &["linux-x86_64/InRelease: OK", "sbom.cdx.json: OK"]);

    let damaged = "sed -i s/Origin/Label/ /tmp/release/*/InRelease; rm /var/lib/apt/lists/_tmp*
        ! apt-get update 2>&1";
    assert_says(&root.run(damaged), &["BADSIG"]);
    std::fs::remove_dir_all(&root.0).unwrap();
}

/// Debian's dnf, in a Debian root, whose shell and `useradd` the packages' scripts run with.
#[test]
#[ignore = "needs installed-sdk, slow-tier, root"]
fn dnf_installs_from_the_signed_repository_beside_fedoras_filesystem() {
    let tier = Tier::enter("dnf");
    let release = Release::once(&tier);
    let root = release.debian_root(&tier);
    root.install("dnf rpm clang-19 opencl-c-headers");
    root.add("base", &[filesystem(release, &tier.scratch)]);
    let repository = format!(
        "[coprthr]\nname=coprthr\nbaseurl=file:///tmp/release/{TARGET}\ngpgcheck=1\nrepo_gpgcheck=1\n\
         gpgkey=file:///tmp/release/coprthr.asc\n"
    );
    std::fs::write(root.0.join("tmp/base/coprthr.repo"), repository).unwrap();
    let dnf = |words: &str| {
        root.run(&format!("dnf -y --releasever=1 --setopt=reposdir=/tmp/base {words} 2>&1"))
    };
    dnf("--disablerepo=coprthr install /tmp/base/*.rpm");
    let said =
        dnf("install coprthr-libs coprthr-devel coprthr-tools coprthr-server coprthr-debuginfo");
    assert_says(&said, &["Key imported successfully", "coprthr-compiler"]);
    assert!(!said.contains("scriptlet failed"), "{said}");
    assert_eq!(root.run("rpm --verify --all; stat -c %a /usr/lib"), "555\n");
    let owned =
        root.run("rpm -qa 'coprthr*' --qf '[%{FILEMODES:perms} %{FILENAMES}\\n]' | grep ^d");
    assert!(owned.lines().all(|line| line.contains("/coprthr") || line.ends_with("/CLETE")));
    assert_says(&root.run("id _clrpcd"), &["video"]);
    // Debian's dynamic loader does not search lib64.
    assert_says(&root.run("LD_LIBRARY_PATH=/usr/lib64 cldoctor"), &["a kernel ran"]);

    dnf("remove 'coprthr*'");
    assert_eq!(root.run("find /etc /usr -name '*coprthr*' ! -path '/etc/apt/*'"), "");
    std::fs::remove_dir_all(&root.0).unwrap();
}

fn filesystem(release: &Release, scratch: &Path) -> PathBuf {
    let required = release.run(&format!("rpm -qp --nosignature --requires {TARGET}/*.rpm"));
    let of_glibc = ["libc.", "libm.", "libdl.", "libpthread.", "librt.", "libutil.", "ld-linux"];
    let libraries =
        required.lines().filter(|line| of_glibc.iter().any(|name| line.starts_with(name)));
    let mut rpmbuild = Command::new("rpmbuild");
    rpmbuild.arg("--define").arg(format!("_topdir {}", scratch.display()));
    rpmbuild.arg("--define").arg(format!("libraries {}", Vec::from_iter(libraries).join(" ")));
    rpmbuild.arg("-bb").arg(workspace().join("tests/packages/filesystem.spec")).text();
    scratch.join("RPMS/x86_64/filesystem-1-1.x86_64.rpm")
}
